"""Lets one kernel reach the tables of many matches, and call entry points that are already compiled.

Tables of different sizes cannot be stacked, and linking the tick into a second entry point would compile it all again.
So each tuple of tables is stored as compiled code sees it, and entry points are called by address. No type is checked.
"""

from typing import Any, Generic, TypeVar

import numba
import numpy as np
from numba.extending import intrinsic

from fieldcraft.jit.decorators import Direct, backend, entry

T = TypeVar("T")


def _element(builder: Any, start: Any, index: Any, like: Any) -> Any:
    return builder.gep(builder.inttoptr(start, like.type.as_pointer()), [index], source_etype=like.type)


def _on_stack(builder: Any, value: Any) -> Any:
    with builder.goto_entry_block():  # or a loop would grow the stack
        address = builder.alloca(value.type)
    builder.store(value, address)
    return address


def _typed_store(_: Any, slots: Any, slot: Any, value: Any) -> Any:
    """Returns the address of the next slot. With `slots` at 0 nothing is written, which measures a slot."""

    def write(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        start, index, stored = arguments
        with builder.if_then(builder.icmp_signed("!=", start, start.type(0))):
            builder.store(stored, _element(builder, *arguments))
        return builder.ptrtoint(_element(builder, start, builder.add(index, index.type(1)), stored), start.type)

    return numba.intp(numba.intp, numba.intp, value), write


def _typed_fetch(_: Any, slots: Any, slot: Any, like: Any) -> Any:
    def write(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        value = builder.load(address := _element(builder, *arguments), typ=arguments[2].type)
        value.address = address  # so that `compiler.by_reference` does not copy it
        return value

    return like(numba.intp, numba.intp, like), write


def _typed_member(_: Any, group: Any, slot: Any) -> Any:
    def write(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        whole, index = arguments
        start = getattr(whole, "address", None) or _on_stack(builder, whole)
        zero, last = (context.get_constant(numba.int32, place) for place in (0, len(group) - 1))
        first, slots = (builder.gep(start, [zero, place], inbounds=True) for place in (zero, last))
        like = builder.load(first)
        stored = _element(builder, builder.load(slots), index, like)
        is_first = builder.icmp_signed("==", index, index.type(0))
        value = builder.load(address := builder.select(is_first, first, stored), typ=like.type)
        value.address = address
        return value

    return group[0](group, numba.intp), write


_JIT = not numba.config.DISABLE_JIT
_store: Any = intrinsic(_typed_store)
# For kernels. fetch(slots, slot, like) is what lies in a slot, given any value of the same type.
fetch: Any = intrinsic(_typed_fetch) if _JIT else lambda slots, slot, like: slots[slot]
# member_of(group, slot) is group[0] for slot 0, or else what lies in that slot of group[-1]. A kernel would copy it.
member_of: Any = intrinsic(_typed_member) if _JIT else lambda group, slot: group[-1][slot] if slot else group[0]
# In a kernel, call(address_of(function, *examples), *arguments) runs an entry point that returns an int.
address_of, call = backend.address_of, backend.call


@entry
def store(slots: int, slot: int, value: Any) -> Any:
    return _store(slots, slot, value)


_stores: dict[type, Direct[int]] = {}  # finding a tuple's Numba type takes milliseconds, so it is done once


class TupleArray(Generic[T]):
    """Tuples of one type, in `slots` that a kernel can `fetch` from for as long as this object lives."""

    def __init__(self, values: list[T]) -> None:
        self.values, self._store = list(values), _stores.setdefault(type(values[0]), Direct(store))
        self._memory = np.zeros(len(values) * self._store.call(0, 0, values[0]) if _JIT else 0, np.uint8)
        self.slots: Any = self._memory.ctypes.data if _JIT else self.values
        for slot, value in enumerate(values):
            self.put(slot, value)

    @property
    def like(self) -> T:
        """The first, `pinned`: what a `Direct` call passes for `fetch` to take its type from."""
        first: T = backend.pinned(self.values[0], self._memory[: len(self._memory) // len(self.values)].tobytes())
        return first

    def put(self, slot: int, value: T) -> None:
        self.values[slot] = value
        if _JIT:
            self._store.call(self.slots, slot, value)
