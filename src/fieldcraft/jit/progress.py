"""Shows how far a compile has come, by counting the kernels that the entry point calls, directly or not."""

import contextlib
import inspect
import os
import threading
from collections.abc import Callable
from typing import Any

from numba.core import event

from fieldcraft.core.progress import progress

_LINE_SECONDS = 4.0


class CompileProgress(event.Listener):  # type: ignore[misc]
    """Listens to Numba, which compiles each helper from within the compile of its caller."""

    def __init__(self) -> None:
        self._depth, self._display = 0, contextlib.ExitStack()
        self._waiting: set[Callable[..., Any]] = set()

    def on_start(self, started: Any) -> None:
        function = started.data["dispatcher"].py_func
        if self._depth == 0 and _is_ours(function):
            self._waiting = kernels_called_by(function)
            what, steps = f"Compiling {function.__name__.strip('_')}", len(self._waiting) + 1
            self._advance = self._display.enter_context(
                progress(what, steps, as_bar=_is_watched(), line_seconds=_LINE_SECONDS)
            )
        self._depth += 1

    def on_end(self, ended: Any) -> None:
        self._depth -= 1
        if self._depth == 0:
            self._waiting.clear()
            self._display.close()
        elif (function := ended.data["dispatcher"].py_func) in self._waiting:
            self._waiting.remove(function)
            self._advance()


def kernels_called_by(root: Callable[..., Any]) -> set[Callable[..., Any]]:
    found, waiting = {root}, [root]
    while waiting:
        caller = waiting.pop()
        for name in caller.__code__.co_names:
            callee: Any = getattr(value := caller.__globals__.get(name), "py_func", value)
            if _is_ours(callee) and callee not in found:
                found.add(callee)
                waiting.append(callee)
    return found - {root}


def _is_ours(function: Any) -> bool:
    return inspect.isfunction(function) and str(function.__module__).startswith("fieldcraft.")


def _is_watched() -> bool:
    """Whether somebody at a terminal waits for this. A worker has no input, and `warm_up` has a thread of its own."""
    at_terminal = all(map(os.isatty, (0, 2)))
    return at_terminal and threading.current_thread() is threading.main_thread()
