"""Compiles kernels through Numba's documented interface alone, for any version that `compiler` does not know.

The results are the same, but they take longer to compile and to run. This also serves under NUMBA_DISABLE_JIT.
"""

import functools
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
import numpy as np
from numba.extending import overload

from fieldcraft.core import cache
from fieldcraft.jit.kernel_cache import announce_compiling, cache_key, kernel_directory

# `_nrt` is documented with `numba.extending.register_jitable`. No fastmath: a seed must give the same match anywhere.
_OPTIONS = {"_nrt": False, "error_model": "numpy"}
_NARROW = numba.int8, numba.int16, numba.int32
_keep_once = functools.cache(cache.keep)
_folders: dict[Any, Path] = {}  # of each cached entry point
_callees: dict[str, Any] = {}
_lock = threading.Lock()


def kernel(function: Callable[..., Any]) -> Any:
    @overload(function, jit_options=_OPTIONS, strict=False)  # type: ignore[untyped-decorator]
    def implementation(*args: Any, **kws: Any) -> Any:
        announce_compiling()
        kinds = {f"_{k}": kind for k, kind in enumerate(args)} | kws
        values = {name: f"int64({name})" if kind in _NARROW else name for name, kind in kinds.items()}
        if list(values.values()) == list(values):
            return function
        passed = ", ".join(f"{name}={value}" if name in kws else value for name, value in values.items())
        return eval(f"lambda {', '.join(values)}: function({passed})", {"function": function, "int64": np.int64})

    return function


def entry(function: Callable[..., Any]) -> Any:
    """Numba's own cache misses an edit to a helper in another file, so each version of the source has a folder."""
    if numba.config.DISABLE_JIT:
        return function
    if not _keep_once(kernel_directory() / "writable", b""):  # or Numba would write into the package
        return numba.njit(function, nogil=True, **_OPTIONS)
    folder = kernel_directory() / cache_key(function, __name__, numba.config.CPU_NAME)
    with _lock:
        usual, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(folder)
        try:
            dispatcher = numba.njit(function, nogil=True, cache=True, **_OPTIONS)
        finally:
            numba.config.CACHE_DIR = usual
    _folders[dispatcher] = folder
    return dispatcher


def pinned(value: Any, laid_out: bytes | None = None) -> Any:
    return value


def files_used() -> list[Path]:
    return [file for entry, folder in _folders.items() if entry.signatures for file in folder.rglob("*.nbc")]


def address_of(function: Any, *examples: object) -> Any:
    """An empty array whose type names the function. `call` links that in, and the caller can still be cached."""
    _callees[name := cache_key(function, __name__)] = function
    return np.zeros(0, [(name, np.int8)])


def call(address: Any, *arguments: object) -> Any:
    return _callees[address.dtype.names[0]](*arguments)


@overload(call, jit_options=_OPTIONS, strict=False)  # type: ignore[untyped-decorator]
def _linked_call(address: Any, *arguments: Any) -> Any:
    (function,) = (_callees[name] for name in address.dtype.fields)
    return lambda address, *arguments: function(*arguments)


@kernel
def prefetch(row: Any) -> None:
    """It is only a hint, and Numba has no way to give it."""
