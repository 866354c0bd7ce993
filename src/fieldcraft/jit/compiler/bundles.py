"""Passing a tuple of arrays, a bundle, to a kernel by its address.

Numba would take it apart into seven arguments for each array, at every call. A tuple never changes, so a value that
was read from memory can note that place as its `home`, and the address can stand for it from then on.
"""

from collections.abc import Iterable
from typing import Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.core.datamodel import models, register_default
from numba.core.pythonapi import NativeValue, unbox

_ITEM_SIZE, DATA, SHAPE = 3, 4, 5  # places in an array's header


def is_bundle(kind: Any) -> bool:
    return isinstance(kind, types.BaseTuple) and any(isinstance(part, types.Array) or is_bundle(part) for part in kind)


def read(builder: Any, address: Any) -> Any:
    value = builder.load(address)
    value.home = address
    return value


def address_of(builder: Any, value: Any) -> Any:
    return value.home if hasattr(value, "home") else cgutils.alloca_once_value(builder, value)


def member(builder: Any, value: Any, *path: int) -> Any:
    """A part of a tuple or of an array's header. Nothing else of it is read."""
    if hasattr(value, "home"):
        return read(builder, builder.gep(value.home, [ir.IntType(32)(k) for k in (0, *path)], inbounds=True))
    return builder.extract_value(value, list(path))


class ByAddress(types.Type):  # type: ignore[misc]
    """Stands for a bundle among a kernel's argument types."""

    def __init__(self, bundle: Any) -> None:
        self.bundle = bundle
        super().__init__(f"&{bundle}")

    @property
    def key(self) -> Any:
        return self.bundle


def by_address(kinds: Iterable[Any]) -> tuple[Any, ...]:
    return tuple(ByAddress(kind) if is_bundle(kind) else kind for kind in kinds)


@register_default(ByAddress)
class _ByAddressModel(models.DataModel):  # type: ignore[misc]
    def get_value_type(self) -> Any:
        return self._dmm.lookup(self.fe_type.bundle).get_value_type()

    def get_argument_type(self) -> Any:
        return self.get_value_type().as_pointer()

    def as_argument(self, builder: Any, value: Any) -> Any:
        return address_of(builder, value)

    def from_argument(self, builder: Any, value: Any) -> Any:
        value.add_attribute("noalias")  # no write to an array can change the bundle
        return read(builder, value)


@unbox(ByAddress)  # type: ignore[untyped-decorator]
def _from_python(kind: ByAddress, source: Any, c: Any) -> Any:
    """Write each array's header straight into its place in the bundle."""
    builder, python = c.builder, c.pyapi
    failure, done = builder.append_basic_block("bad_bundle"), builder.append_basic_block("bundle")

    def require(condition: Any) -> None:
        onward = builder.append_basic_block()
        builder.cbranch(condition, onward, failure)
        builder.position_at_end(onward)

    def fill(address: Any, part: Any, source: Any) -> None:
        if is_bundle(part):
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

    home = cgutils.alloca_once(builder, c.context.get_value_type(kind.bundle))
    failed = cgutils.alloca_once_value(builder, cgutils.false_bit)
    fill(home, kind.bundle, source)
    builder.branch(done)
    with builder.goto_block(failure):
        python.err_set_string("PyExc_TypeError", "a tuple of arrays is not of the type that the kernel takes")
        builder.store(cgutils.true_bit, failed)
        builder.branch(done)
    builder.position_at_end(done)
    return NativeValue(read(builder, home), is_error=builder.load(failed))
