"""Hides what differs between operating systems, and between an interpreter and a frozen program."""

import os
import secrets
import shlex
import subprocess
import sys
from pathlib import Path
from typing import Any

# For `subprocess.Popen`: the child does not hear Ctrl-C, and on Windows opens no console of its own.
DETACHED: dict[str, Any] = {"start_new_session": True}
if sys.platform == "win32":
    DETACHED = {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP | subprocess.CREATE_NO_WINDOW}


def core_count() -> int:
    """How many this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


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
