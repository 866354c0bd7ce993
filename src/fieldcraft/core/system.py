"""Hides what differs between operating systems, and between an interpreter and a frozen program."""

import os
import secrets
import shlex
import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, TypeVar

T = TypeVar("T")

_MOST_THREADS = 4  # each job in hand has memory of its own

# For `subprocess.Popen`: the child does not hear Ctrl-C, and on Windows opens no console of its own.
DETACHED: dict[str, Any] = {"start_new_session": True}
if sys.platform == "win32":
    DETACHED = {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP | subprocess.CREATE_NO_WINDOW}


def core_count() -> int:
    """How many this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def run_all(jobs: Sequence[Callable[[], T]], is_long: bool) -> Iterator[T]:
    """The results in order. Long jobs run on several threads, which helps while they are in kernels or in GEOS."""
    if is_long and core_count() > 1 and jobs:
        with ThreadPoolExecutor(min(core_count(), _MOST_THREADS), "fieldcraft") as pool:
            later = pool.map(lambda job: job(), jobs[1:])
            yield jobs[0]()  # here, since the C library keeps the memory that another thread frees for that thread
            yield from later
    else:
        yield from (job() for job in jobs)


def can_start_python() -> bool:
    """False where `sys.executable` is the game itself, frozen or with Python embedded."""
    return not getattr(sys, "frozen", False) and Path(sys.executable or "").name.lower().startswith("python")


def shell_word(text: str) -> str:
    """`text`, quoted if it must be, for a command that the user is told to type."""
    return subprocess.list2cmdline([text]) if sys.platform == "win32" else shlex.quote(text)


def check_writable(folder: Path) -> None:
    """Raise `OSError` unless a file can be made in `folder`. On Windows, `tempfile` would go on trying other names."""
    trial = folder / f".fieldcraft-{secrets.token_hex(6)}.tmp"
    trial.touch(exist_ok=False)
    trial.unlink()
