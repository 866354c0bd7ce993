"""The two decorators that own every Numba option.

Kernels run without reference counts, which makes passing tuples of arrays free. In return they cannot allocate, copy
slices, sort, or raise with a run-time value: callers hand in every buffer, and a kernel that runs out returns a status.
"""

from collections.abc import Callable, Iterable
from typing import Any, TypeVar, cast

import numba

from fieldcraft.jit.kernel_cache import KernelCache
from fieldcraft.jit.widening import WideningDispatcher

_TESTED = numba.__version__.startswith("0.68.")  # on any other version, plain `njit` does the work
if _TESTED:
    from fieldcraft.jit.compiler import bundles, dispatchers

F = TypeVar("F", bound=Callable[..., Any])

# No fastmath: a seed must give the same match on every machine.
_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}


def kernel(function: F) -> F:
    """A helper for other kernels. A call from Python compiles it afresh, uncached, so only tests should make one."""
    if numba.config.DISABLE_JIT:
        return function
    if _TESTED:
        return cast(F, dispatchers.Helper(function, _OPTIONS))
    dispatcher = numba.njit(function, **_OPTIONS)
    dispatcher.__class__ = WideningDispatcher
    return cast(F, dispatcher)


def entry(function: F) -> F:
    """A kernel that Python calls: cached on disk, and run with the GIL released. Each compiles all its helpers anew."""
    if numba.config.DISABLE_JIT:
        return function
    dispatcher = dispatchers.entry(function, _OPTIONS) if _TESTED else numba.njit(function, nogil=True, **_OPTIONS)
    dispatcher._cache = KernelCache(function)
    return cast(F, dispatcher)


def passed_as(kinds: Iterable[Any]) -> tuple[Any, ...]:
    """The types in which a kernel's machine code takes arguments of these Numba types."""
    return bundles.by_address(kinds) if _TESTED else tuple(kinds)
