"""Gives kernels two instructions that Numba lacks: a call by address, and a prefetch."""

from typing import Any

import numba
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic

from fieldcraft.jit.compiler.by_reference import by_reference

_CACHE_LINE = 64  # bytes
_addresses: dict[object, int] = {}  # finding a tuple's type takes milliseconds, so it is done once


def address_of(function: Any, *examples: object) -> int:
    """Where an entry point's machine code for such arguments starts. It is compiled or loaded if need be."""
    if function not in _addresses:
        function.compile(kinds := tuple(map(numba.typeof, examples)))
        compiled = function.overloads[kinds]
        assert types.unliteral(compiled.signature.return_type) == types.int64
        _addresses[function] = compiled.library.get_pointer_to_function(compiled.fndesc.llvm_func_name)
    return _addresses[function]


@intrinsic  # type: ignore[untyped-decorator]
def call(_: Any, address: Any, a: Any, b: Any, c: Any, d: Any = None, e: Any = None, f: Any = None) -> Any:
    """The arguments, three to six, are not in a tuple, as making one would copy them."""
    values = [kind for kind in (a, b, c, d, e, f) if kind is not None]

    def write(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        convention, kinds = context.call_conv, by_reference(values)
        function = builder.inttoptr(arguments[0], convention.get_function_type(types.int64, kinds).as_pointer())
        status, result = convention.call_function(builder, function, types.int64, kinds, arguments[1 : 1 + len(values)])
        with cgutils.if_unlikely(builder, status.is_error):  # a bounds check, where those are on
            convention.return_status_propagate(builder, status)
        return result

    return types.int64(types.intp, *values, *[types.none] * (6 - len(values))), write


@intrinsic  # type: ignore[untyped-decorator]
def prefetch(_: Any, row: Any) -> Any:
    def write(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        start, word = builder.bitcast(arguments[0], cgutils.voidptr_t), cgutils.int32_t
        kind = ir.FunctionType(ir.VoidType(), [start.type, word, word, word])
        hint = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        for offset in (*range(0, row.size, _CACHE_LINE), row.size - 1):
            builder.call(hint, [builder.gep(start, [word(offset)]), word(0), word(3), word(1)])  # read, keep, data
        return context.get_dummy_value()

    return types.none(row), write
