"""Replaces the slowest habits of Numba's front end while an entry point compiles. The machine code is the same.

Numba's compiler lock is held throughout, so no other code is compiled meanwhile.
"""

import contextlib
import functools
import gc
import hashlib
from collections.abc import Iterator
from types import SimpleNamespace
from typing import Any

from llvmlite import binding
from numba.core import base, errors, funcdesc, interpreter, ir, postproc, ssa, transforms, types

_FOR_WITH_AND_DICTS = interpreter.peep_hole_delete_with_exit, interpreter.peep_hole_fuse_dict_add_updates
_NO_COLOURS = SimpleNamespace(**dict.fromkeys(("code", "errmsg", "filename", "indicate", "highlight", "reset"), str))
_CONTAINERS = list, tuple, dict, ir.Inst
_post_process, _run_peepholes = postproc.PostProcessor.run, interpreter.Interpreter.post_process
_rewrite_blocks = ssa._run_block_rewrite
_hashes: dict[int, tuple[int, Any]] = {}  # by identity, with the type itself to keep that unique


@contextlib.contextmanager
def shortcuts() -> Iterator[None]:
    replacements: tuple[tuple[object, str, object], ...] = (
        (ir.Inst, "_rec_list_vars", _variables_in),
        (postproc.PostProcessor, "run", _post_process_lazily),
        (interpreter.Interpreter, "post_process", _run_needed_peepholes),
        (ssa, "_run_block_rewrite", _rewrite_blocks_with_the_variable),
        (base.BaseContext, "mangler", _short_symbol),
        (types.BaseTuple, "__hash__", _remembered_hash),
        (errors, "_termcolor_inst", _NO_COLOURS),  # inference makes thousands of errors, and shows none
        (ir, "_termcolor", _NO_COLOURS),
        (binding.ffi.lib._lock, "_cblist", []),  # two events for each call to LLVM
    )
    with contextlib.ExitStack() as undo:
        for owner, name, replacement in replacements:
            undo.callback(setattr, owner, name, getattr(owner, name))
            setattr(owner, name, replacement)
        # Compiling makes millions of objects, and the garbage collector would look at them over and over.
        undo.callback(gc.set_threshold, *gc.get_threshold())
        gc.set_threshold(gc.get_threshold()[0] and 200_000, 1_000, 1_000)
        yield


def _is_numbas_own(function_ir: Any) -> bool:
    """Numba writes many operations in Python. Those go through all of its passes, and are left alone."""
    return str(function_ir.func_id.modname).startswith(("numba", "<dynamic>"))


def _variables_in(instruction: Any, value: Any) -> list[Any]:
    """Numba's own makes a call for every attribute of every instruction."""
    kind = type(value)
    if kind is not dict and kind is not list and not isinstance(value, _CONTAINERS):
        return [value] if isinstance(value, ir.Var) else []
    if isinstance(value, ir.Inst):
        return list(value.list_vars())
    found = []
    for part in value.values() if isinstance(value, dict) else value:
        if isinstance(part, ir.Var):
            found.append(part)
        elif isinstance(part, _CONTAINERS):
            found += _variables_in(instruction, part)
    return found


def _post_process_lazily(processor: Any, *args: Any, **kws: Any) -> None:
    """Numba works out the lifetime of every variable after most passes. Only the last result is read."""
    function_ir = processor.func_ir
    if _is_numbas_own(function_ir) or function_ir.is_generator or any((*args, *kws.values())):
        _post_process(processor, *args, **kws)
    else:
        function_ir.blocks = transforms.canonicalize_cfg(function_ir.blocks)
        function_ir.variable_lifetime, function_ir.generator_info = postproc.VariableLifetime(function_ir.blocks), None


def _run_needed_peepholes(translator: Any, peepholes: list[Any], function_ir: Any) -> Any:
    if not _is_numbas_own(function_ir):
        peepholes = [peephole for peephole in peepholes if peephole not in _FOR_WITH_AND_DICTS]
    return _run_peepholes(translator, peepholes, function_ir)


def _rewrite_blocks_with_the_variable(blocks: dict[int, Any], states: dict[str, Any], handler: Any) -> dict[int, Any]:
    """SSA construction goes through the whole function twice for each variable that is assigned more than once."""
    known = states["scope"].__dict__.setdefault("names_in_blocks", {})
    for label, block in blocks.items():
        if known.get(label, (None,))[0] is not block:
            known[label] = block, {variable.name for statement in block.body for variable in statement.list_vars()}
    chosen = {label: block for label, block in blocks.items() if states["varname"] in known[label][1]}
    rewritten = _rewrite_blocks(chosen, states, handler)
    known.update((label, (block, known[label][1])) for label, block in rewritten.items())
    return blocks | rewritten  # type: ignore[no-any-return]


def _short_symbol(_: Any, name: str, kinds: Any, *, abi_tags: Any = (), uid: Any = None) -> Any:
    """Numba spells out each argument's type, which for a match's tables takes tens of thousands of letters."""
    return funcdesc.default_mangler(f"{name}.{_digest(tuple(kinds))}", (), abi_tags=abi_tags, uid=uid)


@functools.cache
def _digest(kinds: tuple[Any, ...]) -> str:
    return hashlib.sha256(" ".join(map(str, kinds)).encode()).hexdigest()[:16]


def _remembered_hash(kind: Any) -> int:
    if (known := _hashes.get(id(kind))) is None:
        known = _hashes[id(kind)] = hash(kind.key), kind
    return known[0]
