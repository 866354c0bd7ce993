"""Compiled kernels on disk: one file for each entry point, set of argument types and kind of machine.

Numba's own cache misses an edit to a helper in another file, runs damaged machine code, can mix up the entries of two
processes, and is tied to the folder that the source is in. Here a file's name is a hash of all that its code depends
on, so there is no index to share, and the files can be copied to another machine or carried by a frozen program.
"""

import contextlib
import functools
import hashlib
import logging
import pickle
import platform
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numba
from numba.core import compiler, serialize
from numba.core.caching import NullCache
from numba.core.runtime import rtsys

from fieldcraft.core import cache
from fieldcraft.core.digests import source_digest

CARRIED = Path(__file__).parents[1] / "kernels"  # where a frozen program has its own
PORTABLE = ("generic", "")  # the processor and its features under NUMBA_CPU_NAME=generic


def build_name() -> str:
    """The folder, within a folder of kernels, that holds those which this installation can load."""
    version, python = sys.modules["fieldcraft"].__version__, sys.implementation.cache_tag + getattr(sys, "abiflags", "")
    return f"{version}-numba{numba.__version__}-{python}-{sys.platform}-{platform.machine().lower()}"


def kernel_directory() -> Path:
    return cache.cache_directory() / "kernels" / build_name()


@functools.cache
def _announce_compiling() -> None:
    logging.getLogger("fieldcraft").info(
        "Compiling Fieldcraft's kernels to machine code. This happens once, and can take up to a minute ..."
    )


class KernelCache(NullCache):  # type: ignore[misc]
    """What Numba asks before it compiles `function`, and tells afterwards. `files` are those that it has used."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function
        self.files: list[Path] = []

    def _file_name(self, arguments: Sequence[Any], processor: tuple[str, str]) -> str:
        module, name, config = self._function.__module__, self._function.__name__, numba.config
        options = bool(config.BOUNDSCHECK), config.OPT, config.DEBUGINFO_DEFAULT
        key = module, source_digest(module), [str(argument) for argument in arguments], processor, options
        return f"{name.strip('_')}-{hashlib.sha256(repr(key).encode()).hexdigest()[:20]}.bin"

    def load_overload(self, arguments: Sequence[Any], context: Any) -> Any:
        rtsys.initialize(context)  # all that machine code needs; Numba's own cache loads the whole compiler
        for processor in (context.codegen().magic_tuple()[1:], PORTABLE):
            for folder in (kernel_directory(), CARRIED / build_name()):
                path = folder / self._file_name(arguments, processor)
                if (content := cache.fetch(path)) is not None:
                    with contextlib.suppress(Exception):  # a pickle from another installation can raise anything
                        loaded = compiler.CompileResult._rebuild(context, *pickle.loads(content))
                        self.files.append(path)
                        return loaded
        _announce_compiling()
        return None

    def save_overload(self, arguments: Sequence[Any], compiled: Any) -> None:
        if compiled.library.has_dynamic_globals:  # addresses in this process
            return
        path = kernel_directory() / self._file_name(arguments, compiled.codegen.magic_tuple()[1:])
        if cache.keep(path, serialize.dumps(compiled._reduce())):
            self.files.append(path)
