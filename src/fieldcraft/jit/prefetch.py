"""`prefetch(row)`, for kernels: have the processor start to fetch a row that will soon be needed."""

from typing import Any

import numba
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic

_LINE = 64  # bytes


def _typed(_: Any, row: Any) -> Any:
    def write(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        start, word = builder.bitcast(arguments[0], cgutils.voidptr_t), cgutils.int32_t
        kind = ir.FunctionType(ir.VoidType(), [start.type, word, word, word])
        hint = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        for offset in (*range(0, row.size, _LINE), row.size - 1):
            builder.call(hint, [builder.gep(start, [word(offset)]), word(0), word(3), word(1)])  # read, keep, data
        return context.get_dummy_value()

    return types.none(row), write


prefetch: Any = (lambda row: None) if numba.config.DISABLE_JIT else intrinsic(_typed)
