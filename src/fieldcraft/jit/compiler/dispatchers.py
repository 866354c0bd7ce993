"""Makes the Numba dispatchers behind `@kernel` and `@entry`. It offers the same names as `fallback`."""

import functools
from collections.abc import Callable
from typing import Any

import numba
from numba.core import imputils, types
from numba.core.registry import CPUDispatcher

from fieldcraft.jit.compiler.by_reference import pinned
from fieldcraft.jit.compiler.caching import KernelCache, used
from fieldcraft.jit.compiler.intrinsics import address_of, call, prefetch
from fieldcraft.jit.compiler.pipeline import EntryCompiler, HelperCompiler

__all__ = ["address_of", "call", "entry", "files_used", "kernel", "pinned", "prefetch"]

# No fastmath: a seed must give the same match on every machine.
_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}


def entry(function: Callable[..., Any], cached: bool = True) -> Any:
    dispatcher = numba.njit(function, pipeline_class=EntryCompiler, nogil=True, **_OPTIONS)
    dispatcher.__class__ = _EntryDispatcher
    if cached:
        dispatcher._cache = KernelCache(function)
    return dispatcher


class _LazyHelper:
    """Makes its dispatcher only when asked for it: with the entry points in the cache, most never are."""

    def __init__(self, function: Callable[..., Any]) -> None:
        functools.update_wrapper(self, function)
        self.py_func = function

    @functools.cached_property
    def _numba_type_(self) -> Any:
        self._kept = numba.njit(self.py_func, pipeline_class=HelperCompiler, no_cpython_wrapper=True, **_OPTIONS)
        self._kept.__class__ = _HelperDispatcher
        return types.Dispatcher(self._kept)  # which refers to it only weakly

    @functools.cached_property
    def _callable(self) -> Any:
        return entry(self.py_func, cached=False)

    def __call__(self, *args: Any, **kws: Any) -> Any:
        return self._callable(*args, **kws)  # the dispatcher has no wrapper, and would crash the interpreter


kernel, files_used = _LazyHelper, used.copy


def _register(result: Any) -> None:
    """Let other kernels call this one. Numba would file it under the types that stand in for its tuples."""
    function = imputils.user_function(result.fndesc, [result.library])
    result.target_context._defns[result.entry_point].append(function, tuple(result.signature.args))


def _widened(argument: Any) -> Any:
    plain = types.unliteral(argument)
    return types.int64 if isinstance(plain, types.Integer) and plain.signed else plain


class _EntryDispatcher(CPUDispatcher):  # type: ignore[misc]
    def add_overload(self, result: Any) -> None:
        super().add_overload(result)
        if tuple(result.fndesc.argtypes) != tuple(result.signature.args):
            _register(result)


class _HelperDispatcher(CPUDispatcher):  # type: ignore[misc]
    def get_call_template(self, args: Any, kws: Any) -> Any:
        """Without widening, a helper that returns an argument in a named tuple may have two types of result."""
        return super().get_call_template(tuple(map(_widened, args)), {k: _widened(v) for k, v in kws.items()})

    def add_overload(self, result: Any) -> None:
        def key() -> None:
            """Stands in for the machine code that a helper does not have."""

        result = self.overloads[tuple(result.signature.args)] = result._replace(entry_point=key)
        _register(result)
