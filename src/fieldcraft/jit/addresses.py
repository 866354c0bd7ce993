"""How one kernel reaches the tables of many matches, and calls entry points that are already compiled.

Tables of different sizes cannot be stacked, and linking the tick into a second entry point would compile it all again.
So a shelf holds each tuple of tables as compiled code sees it, addresses and all, and entry points are called by
address. Nothing here checks a type or keeps an array alive: a `Shelf` does the latter, and callers see to the former.
"""

from typing import Any, Generic, TypeVar

import numba
import numpy as np
from numba.core import cgutils, types
from numba.core.registry import cpu_target
from numba.extending import intrinsic
from numpy.typing import NDArray

from fieldcraft.jit.decorators import entry, passed_as
from fieldcraft.jit.direct import Direct

Table = NDArray[Any]
T = TypeVar("T")


def _slot(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """The address of a shelf's row, as that of a value like the third argument."""
    kind, first = signature.args[0], context.get_constant(types.intp, 0)
    slots = context.make_array(kind)(context, builder, arguments[0])
    start = cgutils.get_item_pointer(context, builder, kind, slots, [arguments[1], first])
    return builder.bitcast(start, context.get_value_type(signature.args[2]).as_pointer())


def _typed_store(_: Any, slots: Any, slot: Any, value: Any) -> Any:
    def write(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        builder.store(arguments[2], _slot(context, builder, signature, arguments))
        return context.get_dummy_value()

    return types.none(slots, types.intp, value), write


def _typed_fetch(_: Any, slots: Any, slot: Any, like: Any) -> Any:
    def write(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        value = builder.load(address := _slot(context, builder, signature, arguments))
        value.home = address  # so that `core.compiler.bundles` leaves it there
        return value

    return like(slots, types.intp, like), write


def _typed_call(_: Any, address: Any, a: Any, b: Any, c: Any, d: Any = None, e: Any = None) -> Any:
    """The arguments are not in a tuple, as making one would copy them."""
    values = [kind for kind in (a, b, c, d, e) if kind is not None]

    def write(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        convention, kinds = context.call_conv, passed_as(values)
        function = builder.inttoptr(arguments[0], convention.get_function_type(types.int64, kinds).as_pointer())
        unpacked = arguments[1 : 1 + len(values)]
        status, result = convention.call_function(builder, function, types.int64, kinds, unpacked)
        with cgutils.if_unlikely(builder, status.is_error):  # a bounds check, where those are on
            convention.return_status_propagate(builder, status)
        return result

    return types.int64(types.intp, *values, *[types.none] * (5 - len(values))), write


def _plain_store(slots: Table, slot: int, value: object) -> None:
    slots[slot, 0] = value


_JIT = not numba.config.DISABLE_JIT
_store: Any = intrinsic(_typed_store) if _JIT else _plain_store
# For kernels. fetch(slots, slot, like) is what lies in a slot, given any value of the same type.
fetch: Any = intrinsic(_typed_fetch) if _JIT else lambda slots, slot, like: slots[slot, 0]
# call(address, *arguments) runs an entry point that takes three to five and returns an int.
call: Any = intrinsic(_typed_call) if _JIT else lambda function, *arguments: function(*arguments)


# Finding a tuple's type takes milliseconds, so it is done once. As with `Direct`, later values must be of the same.
_addresses: dict[object, int] = {}
_shelvers: dict[type, tuple[Direct[None], int]] = {}


def address_of(function: Any, *arguments: object) -> Any:
    """Where an entry point's machine code for such arguments starts. It is compiled or loaded if need be."""
    if not _JIT:
        return function
    if function not in _addresses:
        kinds = tuple(map(numba.typeof, arguments))
        function.compile(kinds)
        compiled = function.overloads[kinds]
        assert types.unliteral(compiled.signature.return_type) == types.int64
        _addresses[function] = compiled.library.get_pointer_to_function(compiled.fndesc.llvm_func_name)
    return _addresses[function]


@entry
def shelve(slots: Table, slot: int, value: Any) -> None:
    _store(slots, slot, value)


class Shelf(Generic[T]):
    """Values of one type, in `slots` that a kernel can `fetch` from."""

    def __init__(self, values: list[T]) -> None:
        if type(values[0]) not in _shelvers:
            context = cpu_target.target_context
            size = context.get_abi_sizeof(context.get_value_type(numba.typeof(values[0])))
            _shelvers[type(values[0])] = Direct(shelve), -(-size // 8)
        self.values, (self._shelve, words) = list(values), _shelvers[type(values[0])]
        self.slots: Table = np.zeros((len(values), words), np.int64 if _JIT else object)
        for slot, value in enumerate(values):
            self.put(slot, value)

    def put(self, slot: int, value: T) -> None:
        self.values[slot] = value
        self._shelve.call(self.slots, slot, value)
