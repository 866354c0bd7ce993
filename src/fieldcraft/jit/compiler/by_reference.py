"""Passes a tuple of arrays to a kernel by reference.

Numba would take it apart into seven arguments for each array, at every call. A tuple never changes, so a value that
was read from memory can note that place as its `address`, which can stand for it from then on.
"""

import struct
from collections.abc import Iterable
from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.core.datamodel import models, register_default
from numba.core.pythonapi import NativeValue, unbox

_ITEM_SIZE, DATA, SHAPE = 3, 4, 5  # places in an array's header
_IS_BYTES = 1 << 27  # Py_TPFLAGS_BYTES_SUBCLASS


class Pinned(bytes):
    """A tuple of arrays as compiled code sees it. It keeps the arrays alive."""

    value: tuple[Any, ...]

    def __reduce__(self) -> tuple[Any, ...]:
        return pinned, (self.value,)  # a copy's arrays lie elsewhere


def pinned(value: tuple[Any, ...], laid_out: bytes | None = None) -> Pinned:
    made = Pinned(laid_out or _laid_out(value))
    made.value = value
    return made


def _laid_out(part: Any) -> bytes:
    if isinstance(part, tuple):
        return b"".join(map(_laid_out, part))
    if isinstance(part, np.ndarray):
        header = 0, id(part), part.size, part.itemsize, part.ctypes.data, *part.shape, *part.strides
        return struct.pack(f"{len(header)}n", *header)
    return struct.pack({int: "q", float: "d"}[type(part)], part)


def holds_arrays(kind: Any) -> bool:
    return isinstance(kind, types.BaseTuple) and any(isinstance(k, types.Array) or holds_arrays(k) for k in kind)


def read(builder: Any, address: Any) -> Any:
    value = builder.load(address)
    value.address = address
    return value


def pointer_to(builder: Any, value: Any) -> Any:
    return value.address if hasattr(value, "address") else cgutils.alloca_once_value(builder, value)


def member(builder: Any, value: Any, *path: int) -> Any:
    """A part of a tuple or of an array's header. Nothing else of it is read."""
    if hasattr(value, "address"):
        return read(builder, builder.gep(value.address, [ir.IntType(32)(k) for k in (0, *path)], inbounds=True))
    return builder.extract_value(value, list(path))


class ByReference(types.Type):  # type: ignore[misc]
    """Stands for a tuple of arrays among a kernel's argument types."""

    def __init__(self, target: Any) -> None:
        self.target = target
        super().__init__(f"&{target}")

    @property
    def key(self) -> Any:
        return self.target


def by_reference(kinds: Iterable[Any]) -> tuple[Any, ...]:
    return tuple(ByReference(kind) if holds_arrays(kind) else kind for kind in kinds)


@register_default(ByReference)
class _ByReferenceModel(models.DataModel):  # type: ignore[misc]
    def get_value_type(self) -> Any:
        return self._dmm.lookup(self.fe_type.target).get_value_type()

    def get_argument_type(self) -> Any:
        return self.get_value_type().as_pointer()

    def as_argument(self, builder: Any, value: Any) -> Any:
        return pointer_to(builder, value)

    def from_argument(self, builder: Any, value: Any) -> Any:
        value.add_attribute("noalias")  # no write to an array can change the tuple
        return read(builder, value)


@unbox(ByReference)  # type: ignore[untyped-decorator]
def _from_python(kind: ByReference, source: Any, c: Any) -> Any:
    """Write each array's header straight into its place in the tuple, unless that is `Pinned` already."""
    builder, python = c.builder, c.pyapi
    failure, done = builder.append_basic_block("bad_tuple"), builder.append_basic_block("tuple")

    def require(condition: Any) -> None:
        onward = builder.append_basic_block()
        builder.cbranch(condition, onward, failure)
        builder.position_at_end(onward)

    def fill(address: Any, part: Any, source: Any) -> None:
        if holds_arrays(part):
            length = python.tuple_size(source)
            require(builder.icmp_signed("==", length, length.type(len(part))))
            for k, inner in enumerate(part):
                fill(cgutils.gep_inbounds(builder, address, 0, k), inner, python.tuple_getitem(source, k))
        elif isinstance(part, types.Array):
            error = python.numba_array_adaptor(source, builder.bitcast(address, python.voidptr))
            require(cgutils.is_null(builder, error))
            size = builder.load(cgutils.gep_inbounds(builder, address, 0, _ITEM_SIZE))
            wanted = c.context.get_abi_sizeof(c.context.get_data_type(part.dtype))
            require(builder.icmp_signed("==", size, size.type(wanted)))
        else:
            native = c.unbox(part, source)
            require(builder.not_(native.is_error))
            builder.store(native.value, address)

    whole = cgutils.alloca_once(builder, c.context.get_value_type(kind.target))
    failed = cgutils.alloca_once_value(builder, cgutils.false_bit)
    place = cgutils.alloca_once_value(builder, whole)
    get_flags = python._get_function(ir.FunctionType(python.ulong, [python.pyobj]), name="PyType_GetFlags")
    flags = builder.call(get_flags, [python.get_type(source)])
    with builder.if_then(cgutils.is_not_null(builder, builder.and_(flags, flags.type(_IS_BYTES)))):
        start, size = cgutils.alloca_once(builder, python.cstring), cgutils.alloca_once(builder, python.py_ssize_t)
        python.bytes_as_string_and_size(source, start, size)
        wanted = python.py_ssize_t(c.context.get_abi_sizeof(c.context.get_value_type(kind.target)))
        require(builder.icmp_signed("==", builder.load(size), wanted))
        builder.store(builder.bitcast(builder.load(start), whole.type), place)
        builder.branch(done)
    fill(whole, kind.target, source)
    builder.branch(done)
    with builder.goto_block(failure):
        python.err_set_string("PyExc_TypeError", "a tuple of arrays is not of the type that the kernel takes")
        builder.store(cgutils.true_bit, failed)
        builder.branch(done)
    builder.position_at_end(done)
    return NativeValue(read(builder, builder.load(place)), is_error=builder.load(failed))
