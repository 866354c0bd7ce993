"""On a first run, compiling on another core, beside the tick, what the replay page and the next levels will need."""

import contextlib
from collections.abc import Iterator
from typing import Any

from fieldcraft.core.errors import FileError
from fieldcraft.core.system import can_start_python, core_count


@contextlib.contextmanager
def rest_compiled_meanwhile() -> Iterator[None]:
    """Does nothing unless something in the block has to be compiled. What is left over is compiled when needed."""
    from numba.core import event

    from fieldcraft.warming.elsewhere import rehearsing

    class Starter(event.Listener):  # type: ignore[misc]
        is_due = can_start_python() and core_count() > 1

        def on_start(self, _: Any) -> None:
            if self.is_due:
                self.is_due = False
                with contextlib.suppress(OSError, FileError):
                    children.enter_context(rehearsing(["analysis", "paths"]))

        def on_end(self, _: Any) -> None:
            pass

    with contextlib.ExitStack() as children, event.install_listener("numba:compile", Starter()):
        yield
