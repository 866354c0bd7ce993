"""Turns functions into kernels, with `compiler` on the versions of Numba that it knows and with `fallback` on others.

Kernels run without reference counts, which makes passing tuples of arrays free. In return they cannot allocate, copy
slices, sort, or raise with a run-time value: callers hand in every buffer, and a kernel that runs out returns a status.
"""

import importlib
import os
from collections.abc import Callable
from typing import Any, Generic, TypeVar, cast

import numba

F = TypeVar("F", bound=Callable[..., Any])
R = TypeVar("R")
T = TypeVar("T", bound=tuple[Any, ...])

TESTED_NUMBA = "0.68"
_ASKED_FOR = os.environ.get("FIELDCRAFT_PLAIN_NUMBA", "") not in ("", "0")
IS_FALLBACK = _ASKED_FOR or bool(numba.config.DISABLE_JIT) or not numba.__version__.startswith(f"{TESTED_NUMBA}.")
# By name, so that an edit to one does not change the cache keys of the other.
backend: Any = importlib.import_module(f"fieldcraft.jit.{'fallback' if IS_FALLBACK else 'compiler.dispatchers'}")

# For kernels: prefetch(row) has the processor start to fetch a row that will soon be needed.
prefetch: Any = backend.prefetch


def kernel(function: F) -> F:
    """A helper for other kernels. It takes signed integers as 64 bits. Only tests should call it from Python."""
    return cast(F, backend.kernel(function))


def entry(function: F) -> F:
    """A kernel that Python calls: cached on disk, and run with the GIL released. Each compiles all its helpers anew."""
    return cast(F, backend.entry(function))


def interpreted(function: F) -> F:
    """A kernel that calls no other, as plain Python: for callers that would not repay compiling it."""
    return cast(F, getattr(function, "py_func", function))


def pinned(value: T) -> T:
    """Stands for a tuple of arrays, ints and floats in `Direct` calls, and nowhere else. They need not unpack it."""
    return cast(T, backend.pinned(value))


class Direct(Generic[R]):
    """Calls an entry point without Numba's dispatcher, which spends up to a microsecond on the type of each array.

    `call` is the machine code for the first call's types. It checks nothing: later calls must pass the same.
    """

    def __init__(self, entry: Callable[..., R]) -> None:
        self._entry: Any = entry
        self.call: Callable[..., R] = entry if IS_FALLBACK else self._first_call

    def _first_call(self, *arguments: Any) -> R:
        values = (cast(Any, given).value if isinstance(given, bytes) else given for given in arguments)
        self.call = self._entry.compile(tuple(map(numba.typeof, values)))
        result: R = self.call(*arguments)
        return result
