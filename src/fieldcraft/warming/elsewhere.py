"""Rehearsals in other processes, which leave their kernels in the cache."""

import contextlib
import json
import logging
import os
import subprocess
import sys
import threading
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from fieldcraft.core.cache import cache_directory
from fieldcraft.core.errors import FieldcraftError, FileError
from fieldcraft.core.system import DETACHED, check_writable, core_count

PORTABLE = {"NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": ""}  # variables that make code for any processor
_NONE: Mapping[str, str] = {}
_POLL_SECONDS = 0.05


@contextlib.contextmanager
def rehearsing(parts: Sequence[str], variables: Mapping[str, str] = _NONE) -> Iterator["subprocess.Popen[bytes]"]:
    """A process, with these environment `variables`, that ends with the block. What it has compiled by then is kept."""
    folder = Path(variables.get("FIELDCRAFT_CACHE") or cache_directory(), "kernels")
    try:
        folder.mkdir(parents=True, exist_ok=True)
        check_writable(folder)
    except OSError as error:
        raise FileError(
            f"{folder}: compiled kernels cannot be kept here: {error.strerror}. Set FIELDCRAFT_CACHE to another folder."
        ) from None
    environment = {**os.environ, **variables, "PYTHONPATH": os.pathsep.join(map(str, sys.path))}
    command = [sys.executable, "-P", "-m", "fieldcraft.warming.parts", *parts]
    pipe, nothing = subprocess.PIPE, subprocess.DEVNULL
    with subprocess.Popen(command, env=environment, stdin=nothing, stdout=pipe, stderr=pipe, **DETACHED) as process:
        try:
            yield process
        finally:
            process.kill()


def compile_elsewhere(
    parts: Sequence[str], leaving: threading.Event, variables: Mapping[str, str] = _NONE
) -> list[Path]:
    """The files that hold the kernels of `parts`; none if `leaving` is set first."""
    with rehearsing(parts, variables) as process:
        while not leaving.is_set():
            with contextlib.suppress(subprocess.TimeoutExpired):
                output, errors = process.communicate(timeout=_POLL_SECONDS)
                if process.returncode:
                    last_words = errors.decode(errors="replace").strip().rpartition("\n")[2]
                    raise FieldcraftError(f"Compiling {', '.join(parts)} failed: {last_words or 'it was killed.'}")
                return [*map(Path, json.loads(output))]
    return []


def compile_on_all_cores(
    parts: Sequence[str], workers: int | None = None, variables: Mapping[str, str] = _NONE
) -> list[Path]:
    """As `compile_elsewhere`, with a process for each part."""
    leaving = threading.Event()

    def compile_part(part: str) -> list[Path]:
        if leaving.is_set():
            return []
        logging.getLogger("fieldcraft").info("Warming up %s ...", part)
        return compile_elsewhere([part], leaving, variables)

    longest_first = sorted(parts, key=lambda part: part != "matches")
    with ThreadPoolExecutor(workers or core_count()) as pool:
        try:
            return sorted({path for files in pool.map(compile_part, longest_first) for path in files})
        finally:
            leaving.set()
