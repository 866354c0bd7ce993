"""Tells other packages when Numba is at work, through its documented event API."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from numba.core import event


@contextmanager
def on_compile(start: Callable[[], None], end: Callable[[], None], *, or_load: bool) -> Iterator[None]:
    """Within the block, calls `start` before and `end` after each compile; `or_load` adds loading from the cache."""

    class Listener(event.Listener):  # type: ignore[misc]
        on_start, on_end = staticmethod(lambda _: start()), staticmethod(lambda _: end())

    with event.install_listener("numba:compiler_lock" if or_load else "numba:compile", Listener()):
        yield
