"""On a first run, compiling the analysis for the replay page on another core while the tick compiles on this one."""

import contextlib
import subprocess
import sys
from collections.abc import Iterator
from typing import Any

_REHEARSAL = "import fieldcraft as fc; fc.Analysis(fc.load_level('quarry'), cache=False)"


@contextlib.contextmanager
def analysis_compiled_meanwhile() -> Iterator[None]:
    """Does nothing unless something in the block has to be compiled."""
    from numba.core import event

    children: list[subprocess.Popen[bytes]] = []

    class Starter(event.Listener):  # type: ignore[misc]
        def on_start(self, _: Any) -> None:
            if not children and not getattr(sys, "frozen", False):
                with contextlib.suppress(OSError):
                    quiet = subprocess.DEVNULL
                    command = [sys.executable, "-P", "-c", _REHEARSAL]
                    children.append(subprocess.Popen(command, stdin=quiet, stdout=quiet, stderr=quiet))

        def on_end(self, _: Any) -> None:
            pass

    try:
        with event.install_listener("numba:compile", Starter()):
            yield
    finally:
        for child in children:  # whatever it has not finished is compiled here when it is needed
            child.terminate()
            child.wait()
