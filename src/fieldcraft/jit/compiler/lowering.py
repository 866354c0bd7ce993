"""Lowers Numba's typed IR to LLVM's in few instructions. Whatever has no short cut here is left to Numba."""

import collections
import operator
from typing import Any

from llvmlite.ir import IntType
from numba.core import ir, lowering, types

from fieldcraft.jit.compiler.by_reference import DATA, SHAPE, by_reference, holds_arrays, member, pointer_to, read

# An index is seldom negative. Told so, LLVM branches, and the load need not wait for the test as it does for a select.
_SELDOM = ["branch_weights", IntType(32)(1), IntType(32)(2000)]


class Lowering(lowering.Lower):  # type: ignore[misc]
    def init(self) -> None:
        super().init()
        self.fndesc.argtypes = by_reference(self.fndesc.argtypes)

    def _find_singly_assigned_variable(self) -> None:
        """These need no memory. Numba finds only those that one block keeps to itself."""
        counts: collections.Counter[str] = collections.Counter()
        early = set()
        for label, block in sorted(self.blocks.items()):
            early |= self.func_ir.variable_lifetime.usedefs.usemap[label] - counts.keys()
            counts.update(assignment.target.name for assignment in block.find_insts(ir.Assign))
        self._singly_assigned_vars = {name for name, count in counts.items() if count == 1} - early
        self._blk_local_varmap: dict[str, Any] = {}

    def storevar(self, value: Any, name: str, argidx: int | None = None) -> None:
        if name in self._singly_assigned_vars and holds_arrays(self.typeof(name)):
            value.address = pointer_to(self.builder, value)
        super().storevar(value, name, argidx)

    def lower_expr(self, resty: Any, expr: Any) -> Any:
        if expr.op == "getattr":
            owner = self.typeof(expr.value.name)
            if isinstance(owner, types.BaseNamedTuple) and expr.attr in owner.fields:
                return self._member(expr.value, owner.fields.index(expr.attr), resty)
        elif expr.op == "static_getitem" and isinstance(expr.index, int):
            owner = self.typeof(expr.value.name)
            if isinstance(owner, types.BaseTuple):
                return self._member(expr.value, expr.index % len(owner), resty)
            if isinstance(owner, types.Array) and expr.index_var is not None:
                return self.lower_getitem(resty, expr, expr.value, expr.index_var, self.fndesc.calltypes[expr])
        return super().lower_expr(resty, expr)

    def _member(self, owner: Any, place: int, wanted: Any) -> Any:
        value = member(self.builder, self.loadvar(owner.name), place)
        return self.context.cast(self.builder, value, self.typeof(owner.name)[place], wanted)

    def _as(self, variable: Any, wanted: Any) -> Any:
        return self.context.cast(self.builder, self.loadvar(variable.name), self.typeof(variable.name), wanted)

    def lower_binop(self, resty: Any, expr: Any, op: Any) -> Any:
        """Numba types each operator anew, up to four times, though only a power gains from a constant operand."""
        if op in (operator.pow, operator.ipow):
            return super().lower_binop(resty, expr, op)
        signature = self.fndesc.calltypes[expr]
        operands = self._as(expr.lhs, signature.args[0]), self._as(expr.rhs, signature.args[1])
        function = self.context.typing_context.resolve_value_type(op)
        if signature.args not in function._impl_keys:
            return super().lower_binop(resty, expr, op)
        result = self.context.get_function(function, signature)(self.builder, operands)
        return self.context.cast(self.builder, result, signature.return_type, resty)

    def lower_getitem(self, resty: Any, expr: Any, value: Any, index: Any, signature: Any) -> Any:
        kind = self.typeof(value.name)
        if isinstance(kind, types.UniTuple) and holds_arrays(kind) and not self.context.enable_boundscheck:
            return self._nth(value, index, len(kind))
        if (address := self._element(value, index)) is None:
            return super().lower_getitem(resty, expr, value, index, signature)
        item = self.context.unpack_value(self.builder, self.typeof(value.name).dtype, address)
        return self.context.cast(self.builder, item, signature.return_type, resty)

    def _nth(self, owner: Any, index: Any, count: int) -> Any:
        """Numba would copy every member of the tuple, and then pick one."""
        builder, i = self.builder, self._as(index, types.intp)
        i = builder.select(builder.icmp_signed("<", i, i.type(0)), builder.add(i, i.type(count)), i)
        return read(builder, builder.gep(pointer_to(builder, self.loadvar(owner.name)), [i.type(0), i], inbounds=True))

    def lower_setitem(self, target: Any, index: Any, value: Any, signature: Any) -> None:
        if not isinstance(signature.args[2], types.Number | types.Boolean) or not (at := self._element(target, index)):
            super().lower_setitem(target, index, value, signature)
        else:
            kind = self.typeof(target.name)
            item = self.context.cast(self.builder, self._as(value, signature.args[2]), signature.args[2], kind.dtype)
            self.context.pack_value(self.builder, kind.dtype, item, at)

    def _element(self, array: Any, index: Any) -> Any:
        """The address of array[index], if that is one element of a contiguous array."""
        kind, index_kind, builder = self.typeof(array.name), self.typeof(index.name), self.builder
        several = isinstance(index_kind, types.BaseTuple)
        kinds = list(index_kind) if several else [index_kind]
        plain = type(kind) is types.Array and kind.layout == "C" and kind.aligned and kind.ndim == len(kinds)
        if not plain or not all(isinstance(k, types.Integer) for k in kinds) or self.context.enable_boundscheck:
            return None
        header, indices, offset = self.loadvar(array.name), self.loadvar(index.name), None
        for axis, axis_kind in enumerate(kinds):
            i = builder.extract_value(indices, axis) if several else indices
            i, size = self.context.cast(builder, i, axis_kind, types.intp), member(builder, header, SHAPE, axis)
            if axis_kind.signed and getattr(axis_kind, "literal_value", -1) < 0:
                i = builder.select(builder.icmp_signed("<", i, i.type(0)), builder.add(i, size), i)
                i.set_metadata("prof", builder.module.add_metadata(_SELDOM))
            offset = i if offset is None else builder.add(builder.mul(offset, size), i)
        return builder.gep(member(builder, header, DATA), [offset], inbounds=True)
