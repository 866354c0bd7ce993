"""A binary min-heap in a caller's table. The caller keeps the size; an outdated entry is skipped when it comes out."""

import numpy as np

from fieldcraft.jit.decorators import kernel
from fieldcraft.primitives.tables import Table, row_type

HEAP_ENTRY = row_type(key=np.float64, value=np.int64)


@kernel
def push(heap: Table, size: int, key: float, value: int) -> int:
    """Add an entry, for which there must be room. Returns the new size."""
    hole = size
    while hole > 0:
        parent = (hole - 1) >> 1
        if heap[parent].key <= key:
            break
        heap[hole].key, heap[hole].value = heap[parent].key, heap[parent].value
        hole = parent
    heap[hole].key, heap[hole].value = key, value
    return size + 1


@kernel
def pop(heap: Table, size: int) -> int:
    """Remove the least entry, which is heap[0]. Returns the new size."""
    size -= 1
    key, value = heap[size].key, heap[size].value
    hole, child = 0, 1
    while child < size:
        child += heap[child + 1].key < heap[child].key  # heap[size] still holds the entry being placed
        if key <= heap[child].key:
            break
        heap[hole].key, heap[hole].value = heap[child].key, heap[child].value
        hole, child = child, 2 * child + 1
    heap[hole].key, heap[hole].value = key, value
    return size
