"""This module is the priority queue: a binary min-heap (Williams, 1964) in a table whose size the caller keeps.

A caller either skips an outdated entry when it comes out, or passes `nodes`, a table with a row for each value, whose
`slot` then follows that value's entry so that its key can be lowered in place.
"""

import numpy as np

from fieldcraft.jit.decorators import kernel
from fieldcraft.primitives.tables import Table, row_type

HEAP_ENTRY = row_type(key=np.float64, value=np.int64)


@kernel
def push(heap: Table, size: int, key: float, value: int) -> int:
    """Add an entry, for which there must be room. Returns the new size."""
    sift_up(heap, None, size, key, value)
    return size + 1


@kernel
def pop(heap: Table, size: int) -> int:
    """Remove the least entry, which is heap[0]. Returns the new size."""
    sift_down(heap, None, size - 1)
    return size - 1


@kernel
def sift_up(heap: Table, nodes: Table | None, hole: int, key: float, value: int) -> None:
    """Put an entry at `hole`, or as far above it as its key belongs."""
    while hole > 0:
        parent = (hole - 1) >> 1
        if heap[parent].key <= key:
            break
        _place(heap, nodes, hole, heap[parent].key, heap[parent].value)
        hole = parent
    _place(heap, nodes, hole, key, value)


@kernel
def sift_down(heap: Table, nodes: Table | None, last: int) -> None:
    """Replace heap[0] by heap[last], and let that sink among the entries before `last`."""
    key, value = heap[last].key, heap[last].value
    hole, child = 0, 1
    while child < last:
        child += heap[child + 1].key < heap[child].key  # heap[last] still holds the entry being placed
        if key <= heap[child].key:
            break
        _place(heap, nodes, hole, heap[child].key, heap[child].value)
        hole, child = child, 2 * child + 1
    _place(heap, nodes, hole, key, value)


@kernel
def _place(heap: Table, nodes: Table | None, slot: int, key: float, value: int) -> None:
    heap[slot].key, heap[slot].value = key, value
    if nodes is not None:
        nodes[value].slot = slot
