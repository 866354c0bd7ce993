"""Compiles kernels in other processes, which leave them in the cache. Nothing heavy is imported, so callers go on."""

import atexit
import contextlib
import functools
import json
import logging
import os
import subprocess
import sys
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

from fieldcraft.core.cache import cache_directory
from fieldcraft.core.errors import FieldcraftError, FileError
from fieldcraft.core.system import DETACHED, can_start_python, check_writable, core_count
from fieldcraft.warming.parts import chosen_parts, exercise

PORTABLE = {"NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": ""}  # variables that make code for any processor
_POLL_SECONDS = 0.05


def warm_up(*parts: str) -> Future[None]:
    """Get machine code ready in the background, so that no call has to wait for it.

    The first time on a machine this compiles, in a process of its own, so that the game's frames keep coming. Ask the
    result `.done()`, or wait with `.result()`.

    Args:
        *parts: any of "paths", "crowds", "analysis", "tactics", "matches", "squads", "scenes" and "env".
            By default, all there are.
    """
    chosen = chosen_parts(parts)
    future: Future[None] = Future()
    future.set_running_or_notify_cancel()
    stop = threading.Event()
    thread = threading.Thread(target=_get_ready, args=(chosen, future, stop), name="fieldcraft-warm-up", daemon=True)

    @atexit.register
    def leave() -> None:  # the interpreter must not be torn down under the compiler
        stop.set()
        thread.join()

    thread.start()
    return future


def _get_ready(parts: list[str], future: Future[None], stop: threading.Event) -> None:
    try:
        if can_start_python():
            with contextlib.suppress(OSError, FieldcraftError):
                _compile_in_subprocess(parts, stop)
        steps = exercise(parts)  # loads what the other process compiled; if that failed, compiles it here
        while not stop.is_set() and next(steps, steps) is not steps:
            pass
    except Exception as error:
        future.set_exception(error)
    else:
        future.set_result(None)


def compile_on_all_cores(parts: Sequence[str], workers: int | None = None, **variables: str) -> list[Path]:
    """The files that hold the kernels of `parts`, each compiled by a process with these environment `variables`."""
    stop = threading.Event()

    def compile_part(part: str) -> list[Path]:
        if stop.is_set():
            return []
        logging.getLogger("fieldcraft").info("Warming up %s ...", part)
        return _compile_in_subprocess([part], stop, **variables)

    longest_first = sorted(parts, key=lambda part: part != "matches")
    with ThreadPoolExecutor(workers or core_count()) as pool:
        try:
            return sorted({path for files in pool.map(compile_part, longest_first) for path in files})
        finally:
            stop.set()


def portable_kernels(parts: Sequence[str]) -> list[Path]:
    """The files for a wheel or a frozen program to carry. They are kept apart, or this machine would use them too."""
    from fieldcraft.jit.decorators import IS_FALLBACK, TESTED_NUMBA

    if IS_FALLBACK:
        raise FieldcraftError(
            f'Kernels can be packed only with Numba {TESTED_NUMBA}. Install "numba=={TESTED_NUMBA}.*", and unset '
            "FIELDCRAFT_PLAIN_NUMBA and NUMBA_DISABLE_JIT."
        )
    apart = cache_directory().absolute() / "portable"
    return compile_on_all_cores(parts, None, **PORTABLE, FIELDCRAFT_CACHE=str(apart))


@contextlib.contextmanager
def rest_compiled_meanwhile() -> Iterator[None]:
    """If the block has to compile, another core meanwhile compiles what a replay page and other levels will need."""
    from fieldcraft.jit.events import on_compile

    @functools.cache  # once
    def start() -> None:
        if can_start_python() and core_count() > 1:
            with contextlib.suppress(OSError, FileError):
                children.enter_context(compiling_process(["analysis", "paths"]))

    with contextlib.ExitStack() as children, on_compile(start, lambda: None, or_load=False):
        yield


def _compile_in_subprocess(parts: Sequence[str], stop: threading.Event, **variables: str) -> list[Path]:
    """The files that hold the kernels of `parts`; none if `stop` is set first."""
    with compiling_process(parts, **variables) as process:
        while not stop.is_set():
            with contextlib.suppress(subprocess.TimeoutExpired):
                output, errors = process.communicate(timeout=_POLL_SECONDS)
                if process.returncode:
                    last_words = errors.decode(errors="replace").strip().rpartition("\n")[2]
                    raise FieldcraftError(f"Compiling {', '.join(parts)} failed: {last_words or 'it was killed.'}")
                return [*map(Path, json.loads(output))]
    return []


@contextlib.contextmanager
def compiling_process(parts: Sequence[str], **variables: str) -> Iterator["subprocess.Popen[bytes]"]:
    """A process that compiles `parts` and ends with the block. What it has compiled by then is kept."""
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
