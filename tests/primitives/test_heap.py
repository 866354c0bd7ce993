import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from fieldcraft.primitives import heap


@given(st.lists(st.floats(-1e6, 1e6), max_size=60))
def test_the_heap_sorts(keys):
    table, size = np.zeros(len(keys), heap.HEAP_ENTRY), 0
    for item, key in enumerate(keys):
        size = heap.push(table, size, key, item)
    order = []
    while size:
        order.append(keys[table[0].value])
        size = heap.pop(table, size)
    assert order == sorted(keys)
