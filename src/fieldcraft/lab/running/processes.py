"""Starts worker processes, each with a heartbeat in shared memory that can be read after it has hung or died.

Nothing heavy is imported here, so that workers can load the library while this process does.
"""

import contextlib
import mmap
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from fieldcraft.core.errors import FileError
from fieldcraft.core.system import DETACHED

BEAT, SIDE, DOING, COMPILING = range(4)  # the cells; BEAT changes whenever the clock should start again
IDLE, THINKING, LOADING = range(3)

_LOADING_TIMEOUTS = 4
# One thread each, since every core has a worker; and sets in the same order in every process.
_ENVIRONMENT = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "PYTHONHASHSEED": "0"}
# Its input ends when the process that started it does, however that happens. The worker leads a process group.
_WATCHDOG = "import os, sys; os.read(0, 1); getattr(os, 'killpg', os.kill)(int(sys.argv[1]), 9)"


def shared_cells(file: BinaryIO) -> memoryview:
    return memoryview(mmap.mmap(file.fileno(), 0)).cast("q")


def time_limit(doing: int, timeout: float) -> float:
    """Loading has longer, since it may import a large library."""
    return timeout * _LOADING_TIMEOUTS if doing == LOADING else timeout


class WorkerProcess:
    """A new process, and the `cells` that it shares with this one."""

    def __init__(self, announces: bool) -> None:
        try:
            with tempfile.NamedTemporaryFile(prefix="fieldcraft-", delete=False) as file:
                file.write(bytes(32))
                file.flush()
                self.cells, self._cells_file = shared_cells(file.file), Path(file.name)  # type: ignore[arg-type]
        except OSError as error:
            raise FileError(f"A worker cannot write to the folder for temporary files: {error.strerror}.") from None
        self._watchdog: subprocess.Popen[bytes] | None = None
        paths = filter(None, (os.environ.get("PYTHONPATH"), str(Path(__file__).parents[3])))
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", "fieldcraft.lab.running.worker", file.name, str(announces)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={**os.environ, **_ENVIRONMENT, "PYTHONPATH": os.pathsep.join(paths)},
            **DETACHED,  # Ctrl-C is for us to hear
        )

    def tie_to_parent(self) -> None:
        """Have it killed if this process ends. It cannot see to that itself while a team's code holds its GIL."""
        if self._watchdog is None:
            command, quiet = [sys.executable, "-I", "-S", "-c", _WATCHDOG, str(self.process.pid)], subprocess.DEVNULL
            self._watchdog = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=quiet, stderr=quiet, **DETACHED)

    def stop(self, grace: float = 0.0) -> int:
        """End it, if it has not ended within `grace` seconds. Returns its exit code."""
        with contextlib.suppress(subprocess.TimeoutExpired):
            self.process.wait(grace)
        self.process.kill()
        if self._watchdog is not None:
            self._watchdog.communicate()  # which also ends whatever processes a team has started
        code = self.process.wait()
        with contextlib.suppress(OSError):
            assert self.process.stdin is not None
            self.process.stdin.close()
        with contextlib.suppress(OSError):
            self._cells_file.unlink()
        return code


_waiting: list[WorkerProcess] = []


def take_worker(announces: bool) -> WorkerProcess:
    """One that was started early, if there is any; those announce nothing."""
    if not announces:
        with contextlib.suppress(IndexError):
            return _waiting.pop()
    return WorkerProcess(announces)


@contextlib.contextmanager
def started_early(count: int) -> Iterator[None]:
    """Start `count` workers for whoever wants one within the block."""
    try:
        _waiting.extend(WorkerProcess(announces=False) for _ in range(count))
        yield
    finally:
        while _waiting:
            unused = _waiting.pop()
            unused.stop()
            assert unused.process.stdout is not None
            unused.process.stdout.close()
