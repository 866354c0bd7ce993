"""Does link-time optimisation: helpers stop at LLVM IR, and the entry point that links them optimises it all once."""

from typing import Any

from llvmlite import binding
from numba.core import codegen

_LARGE = 330  # lines of IR. To inline more than this costs compile time and gains nothing.


class _Library(codegen.JITCodeLibrary):  # type: ignore[misc]
    def _optimize_functions(self, module: Any) -> None:
        """Only tidy up. Numba would run most of the optimiser here, and again after linking."""
        module.data_layout = self._codegen._data_layout
        passes = binding.create_new_module_pass_manager()
        passes.add_sroa_pass()
        passes.add_simplify_cfg_pass()
        passes.add_dead_code_elimination_pass()
        passes.run(module, self._codegen._pass_builder())


class HelperLibrary(_Library):
    def finalize(self) -> None:
        """No linking, module passes or machine code."""
        for function in _defined(self._final_module):
            if str(function).count("\n") > _LARGE:
                function.add_function_attribute("noinline")
        self._finalized = True

    def _get_module_for_linking(self) -> Any:
        """For a caller that Numba compiles in its own way."""
        module = self._final_module.clone()
        _link_callees(self, module)
        for function in _defined(module):
            function.linkage = "linkonce_odr"
        return module


class EntryLibrary(_Library):
    def finalize(self) -> None:
        module = self._final_module
        exported = {function.name for function in _defined(module)}
        _link_callees(self, module)
        for function in _defined(module):
            if function.name not in exported:
                # LLVM may now drop unused arguments. So the name must change: the JIT would take this function for
                # any other of its name, internal or not.
                function.linkage, function.name = "internal", f"{function.name}.own"
        passes, builder = self._codegen._module_pass_manager()
        passes.run(module, builder)
        module.verify()
        self._finalize_final_module()


def _defined(module: Any) -> list[Any]:
    return [function for function in module.functions if not function.is_declaration]


def _link_callees(root: _Library, module: Any) -> None:
    """Add to `module` all that `root` calls, directly or not."""
    libraries = [root]
    for library in libraries:
        if library is root or isinstance(library, HelperLibrary):
            libraries += [callee for callee in dict.fromkeys(library._linking_libraries) if callee not in libraries]
    helpers = [library._final_module for library in libraries[1:] if isinstance(library, HelperLibrary)]
    if helpers:
        module.link_in(_merged(helpers))
    for library in libraries[1:]:  # these last, since the linker takes from them only what is referred to
        if not isinstance(library, HelperLibrary):
            module.link_in(library._get_module_for_linking(), preserve=True)


def _merged(modules: list[Any]) -> Any:
    """By halves, because each link reads through the whole of its destination."""
    if len(modules) == 1:
        return modules[0].clone()
    merged = _merged(modules[: len(modules) // 2])
    merged.link_in(_merged(modules[len(modules) // 2 :]))
    return merged
