"""Starting worker processes. Nothing heavy is imported here, so that they can load the library while this one does."""

import contextlib
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from fieldcraft.core.system import DETACHED
from fieldcraft.lab.running import signals

# One thread each, since every core has a worker; and sets in the same order in every process.
_ENVIRONMENT = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "PYTHONHASHSEED": "0"}


class Worker:
    """A new process, and the `cells` that it shares with this one."""

    def __init__(self, announces: bool) -> None:
        with tempfile.NamedTemporaryFile(prefix="fieldcraft-", delete=False) as file:
            file.write(bytes(32))
            file.flush()
            self.cells, self._cells_file = signals.shared_cells(file.file), Path(file.name)  # type: ignore[arg-type]
        paths = filter(None, (os.environ.get("PYTHONPATH"), str(Path(__file__).parents[3])))
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", "fieldcraft.lab.running.worker", file.name, str(announces)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={**os.environ, **_ENVIRONMENT, "PYTHONPATH": os.pathsep.join(paths)},
            **DETACHED,  # Ctrl-C is for us to hear
        )

    def stop(self, grace: float = 0.0) -> int:
        """End it, if it has not ended within `grace` seconds. Returns its exit code."""
        with contextlib.suppress(subprocess.TimeoutExpired):
            self.process.wait(grace)
        self.process.kill()
        code = self.process.wait()
        with contextlib.suppress(OSError):
            assert self.process.stdin is not None
            self.process.stdin.close()
        with contextlib.suppress(OSError):
            self._cells_file.unlink()
        return code


_waiting: list[Worker] = []


def take_worker(announces: bool) -> Worker:
    """One that was started early, if there is any; those announce nothing."""
    if not announces:
        with contextlib.suppress(IndexError):
            return _waiting.pop()
    return Worker(announces)


@contextlib.contextmanager
def started_early(count: int) -> Iterator[None]:
    """Start `count` workers for whoever wants one within the block."""
    try:
        _waiting.extend(Worker(announces=False) for _ in range(count))
        yield
    finally:
        while _waiting:
            unused = _waiting.pop()
            unused.stop()
            assert unused.process.stdout is not None
            unused.process.stdout.close()
