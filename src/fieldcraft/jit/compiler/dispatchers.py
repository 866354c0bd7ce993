"""What `@kernel` and `@entry` make of a function."""

import functools
from collections.abc import Callable
from typing import Any

import numba
from numba.core import imputils, types
from numba.core.registry import CPUDispatcher

from fieldcraft.jit.compiler.pipeline import EntryCompiler, HelperCompiler
from fieldcraft.jit.widening import WideningDispatcher


def entry(function: Callable[..., Any], options: dict[str, Any]) -> Any:
    dispatcher = numba.njit(function, pipeline_class=EntryCompiler, nogil=True, **options)
    dispatcher.__class__ = _Entry
    return dispatcher


class Helper:
    """Makes its dispatcher only when asked for it: with the entry points in the cache, most never are."""

    def __init__(self, function: Callable[..., Any], options: dict[str, Any]) -> None:
        functools.update_wrapper(self, function)
        self.py_func, self._options = function, options

    @functools.cached_property
    def _dispatcher(self) -> Any:
        dispatcher = numba.njit(self.py_func, pipeline_class=HelperCompiler, no_cpython_wrapper=True, **self._options)
        dispatcher.__class__ = _Linked
        return dispatcher

    @property
    def _numba_type_(self) -> Any:
        return types.Dispatcher(self._dispatcher)

    @functools.cached_property
    def _callable(self) -> Any:
        return entry(self.py_func, self._options)

    def __call__(self, *args: Any, **kws: Any) -> Any:
        return self._callable(*args, **kws)  # the dispatcher has no wrapper, and would crash the interpreter


def _offer(result: Any) -> None:
    """Let other kernels call this one. Numba would file it under the types that stand in for its bundles."""
    call = imputils.user_function(result.fndesc, [result.library])
    result.target_context._defns[result.entry_point].append(call, tuple(result.signature.args))


class _Entry(CPUDispatcher):  # type: ignore[misc]
    def add_overload(self, result: Any) -> None:
        super().add_overload(result)
        if tuple(result.fndesc.argtypes) != tuple(result.signature.args):
            _offer(result)


class _Linked(WideningDispatcher):
    def add_overload(self, result: Any) -> None:
        def key() -> None:
            """Stands in for the machine code that a helper does not have."""

        result = self.overloads[tuple(result.signature.args)] = result._replace(entry_point=key)
        _offer(result)
