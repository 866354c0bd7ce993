"""Helpers that stop at LLVM IR, so that the entry point that links them optimises everything once.

This about halves a cold compile. It reaches deep into Numba, so it is used only on the versions it was tested with.
"""

import functools
from collections.abc import Callable
from typing import Any

import numba
from numba.core import codegen, compiler, types
from numba.core.registry import CPUDispatcher

SUPPORTED: bool = numba.__version__.startswith("0.68.")


class _HelperLibrary(codegen.JITCodeLibrary):  # type: ignore[misc]
    def _optimize_functions(self, module: Any) -> None:
        """As Numba does, but without setting up the passes anew for every function that is merely declared."""
        module.data_layout = self._codegen._data_layout
        for function in module.functions:
            if not function.is_declaration:
                passes, builder = self._codegen._function_pass_manager()
                passes.run(function, builder)

    def finalize(self) -> None:
        self._finalized = True  # no linking, module passes or machine code

    def _get_module_for_linking(self) -> Any:
        order, seen = [], set()

        def visit(library: Any) -> None:
            if library not in seen:
                seen.add(library)
                if isinstance(library, _HelperLibrary):
                    for callee in library._linking_libraries:
                        visit(callee)
                order.append(library)

        visit(self)
        own_module = codegen.JITCodeLibrary._get_module_for_linking
        module = own_module(order.pop()).clone()
        for library in reversed(order):  # callers first: the linker drops what is not yet referenced
            module.link_in(own_module(library), preserve=True)
        return module


class _HelperCompiler(compiler.Compiler):  # type: ignore[misc]
    def define_pipelines(self) -> Any:
        self.state.flags.no_compile = True
        self.state.library = _HelperLibrary(self.state.targetctx.codegen(), "helper")
        return super().define_pipelines()


def _widened(argument: Any) -> Any:
    plain = types.unliteral(argument)
    return types.int64 if isinstance(plain, types.Integer) and plain.signed else plain


class _Helper(CPUDispatcher):  # type: ignore[misc]
    def get_call_template(self, args: Any, kws: Any) -> Any:
        """One specialisation, whatever constants and integer widths the callers pass."""
        return super().get_call_template(tuple(map(_widened, args)), {k: _widened(v) for k, v in kws.items()})

    def add_overload(self, result: Any) -> None:
        def key() -> None:
            """Stands in for the machine code that a helper does not have."""

        self.targetctx.insert_user_function(key, result.fndesc, [result.library])
        self.overloads[tuple(result.signature.args)] = result._replace(entry_point=key)

    @functools.cached_property
    def _callable(self) -> Any:
        return numba.njit(self.py_func, _nrt=False, error_model=self.targetoptions["error_model"])

    def __call__(self, *args: Any, **kws: Any) -> Any:
        return self._callable(*args, **kws)  # the helper itself has no wrapper, and would crash the interpreter


def helper(function: Callable[..., Any], options: dict[str, Any]) -> Any:
    dispatcher = numba.njit(function, pipeline_class=_HelperCompiler, no_cpython_wrapper=True, **options)
    dispatcher.__class__ = _Helper
    return dispatcher
