"""Says where compiled kernels are kept, and under what names."""

import functools
import hashlib
import logging
import platform
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba

from fieldcraft.core.cache import cache_directory
from fieldcraft.core.digests import source_digest

CARRIED = Path(__file__).parents[1] / "kernels"  # where a frozen program or a wheel from scripts/wheel has its own


def kernel_directory() -> Path:
    """The folder of the kernels that this installation can load."""
    version, python = sys.modules["fieldcraft"].__version__, sys.implementation.cache_tag + getattr(sys, "abiflags", "")
    build = f"{version}-numba{numba.__version__}-{python}-{sys.platform}-{platform.machine().lower()}"
    return cache_directory() / "kernels" / build


def cache_key(function: Callable[..., Any], backend: str, *details: object) -> str:
    """A name that changes with any source or option that the function's machine code depends on."""
    module, line = function.__module__, function.__code__.co_firstlineno
    options = bool(numba.config.BOUNDSCHECK), numba.config.OPT, numba.config.DEBUGINFO_DEFAULT
    key = module, line, source_digest(module), source_digest(backend), options, details
    return f"{function.__name__.strip('_<>')}-{hashlib.sha256(repr(key).encode()).hexdigest()[:20]}"


@functools.cache
def announce_compiling() -> None:
    log, wanted = logging.getLogger("fieldcraft"), kernel_directory().name
    if (carried := [folder.name for folder in CARRIED.glob("*")]) and wanted not in carried:
        log.warning(
            "Fieldcraft was packed with kernels for %s, which do not serve %s. It will compile its own.",
            carried[0],
            wanted,
        )
    log.info("Compiling Fieldcraft's kernels to machine code. This happens once, and can take a minute ...")
