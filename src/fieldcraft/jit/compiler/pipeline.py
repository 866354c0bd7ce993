"""Lists the compiler passes for kernels: none of those for closures, `with`, array expressions or reference counts."""

from typing import Any

from numba.core import compiler, typed_passes, untyped_passes
from numba.core.compiler_machinery import PassManager, register_pass

from fieldcraft.jit.compiler.linking import EntryLibrary, HelperLibrary
from fieldcraft.jit.compiler.lowering import Lowering

_TO_TYPED_IR = (
    untyped_passes.TranslateByteCode,
    untyped_passes.FixupArgs,
    untyped_passes.IRProcessing,
    untyped_passes.DeadBranchPrune,
    untyped_passes.GenericRewrites,
    untyped_passes.ReconstructSSA,
    typed_passes.NopythonTypeInference,
    typed_passes.PreLowerStripPhis,
    typed_passes.InlineOverloads,
)
_CALL_TYPES: dict[tuple[Any, ...], Any] = {}


class _MemoizedTyping:
    """Numba's typing context, with a memory: inference asks the same few questions thousands of times."""

    def __init__(self, context: Any) -> None:
        self._context = context

    def __getattr__(self, name: str) -> Any:
        return getattr(self._context, name)

    def resolve_function_type(self, function: Any, args: Any, kws: Any) -> Any:
        if kws:
            return self._context.resolve_function_type(function, args, kws)
        key = function, *args
        if _CALL_TYPES.get(key) is None:
            _CALL_TYPES[key] = self._context.resolve_function_type(function, args, kws)
        return _CALL_TYPES[key]


@register_pass(mutates_CFG=False, analysis_only=False)
class _Lower(typed_passes.BaseNativeLowering):  # type: ignore[misc]
    _name, lowering_class = "fieldcraft_lowering", Lowering


class _Compiler(compiler.CompilerBase):  # type: ignore[misc]
    def _pipelines(self, library: Any) -> list[Any]:
        self.state.typingctx = _MemoizedTyping(self.state.typingctx)
        self.state.library = library(self.state.targetctx.codegen(), self.state.func_id.func_qualname)
        self.state.library.enable_object_caching()
        passes = PassManager("kernel")
        for step in (*_TO_TYPED_IR, _Lower, typed_passes.NoPythonBackend):
            passes.add_pass(step)
        passes.finalize()
        return [passes]


class EntryCompiler(_Compiler):
    def define_pipelines(self) -> list[Any]:
        return self._pipelines(EntryLibrary)

    def compile_extra(self, function: Any) -> Any:
        from fieldcraft.jit.compiler.shortcuts import shortcuts  # most runs compile nothing

        with shortcuts():
            return super().compile_extra(function)


class HelperCompiler(_Compiler):
    def define_pipelines(self) -> list[Any]:
        self.state.flags.no_compile = True
        return self._pipelines(HelperLibrary)
