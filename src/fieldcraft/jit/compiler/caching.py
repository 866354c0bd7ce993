"""Keeps compiled kernels on disk: one file for each entry point, set of argument types and kind of machine.

Numba's own cache misses an edit to a helper in another file, runs damaged machine code, can mix up the entries of two
processes, and is tied to the folder that the source is in. Here a file's name is a hash of all that its code depends
on, so there is no index to share, and the files can be copied to another machine or carried by a frozen program.
"""

import contextlib
import pickle
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from numba.core import compiler, serialize
from numba.core.caching import NullCache
from numba.core.runtime import rtsys

from fieldcraft.core import cache
from fieldcraft.jit.kernel_cache import CARRIED, announce_compiling, cache_key, kernel_directory

_PORTABLE = ("generic", "")  # the processor and its features under NUMBA_CPU_NAME=generic
used: list[Path] = []  # the files that this process has loaded or saved


class KernelCache(NullCache):  # type: ignore[misc]
    """What Numba asks before it compiles `function`, and tells afterwards."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function

    def _file_name(self, arguments: Sequence[Any], processor: tuple[str, str]) -> str:
        return f"{cache_key(self._function, f'{__package__}.dispatchers', *map(str, arguments), processor)}.bin"

    def load_overload(self, arguments: Sequence[Any], context: Any) -> Any:
        rtsys.initialize(context)  # all that machine code needs; Numba's own cache loads the whole compiler
        for processor in (context.codegen().magic_tuple()[1:], _PORTABLE):
            for folder in (kernel_directory(), CARRIED / kernel_directory().name):
                path = folder / self._file_name(arguments, processor)
                if (content := cache.fetch(path)) is not None:
                    with contextlib.suppress(Exception):  # a pickle from another installation can raise anything
                        loaded = compiler.CompileResult._rebuild(context, *pickle.loads(content))
                        used.append(path)
                        return loaded
        announce_compiling()
        return None

    def save_overload(self, arguments: Sequence[Any], compiled: Any) -> None:
        if compiled.library.has_dynamic_globals:  # addresses in this process
            return
        path = kernel_directory() / self._file_name(arguments, compiled.codegen.magic_tuple()[1:])
        if cache.keep(path, serialize.dumps(compiled._reduce())):
            used.append(path)
