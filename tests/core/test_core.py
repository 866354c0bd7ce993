import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fieldcraft.jit.decorators import kernel
from fieldcraft.primitives import heap, rng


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


def test_the_generator_is_splitmix64():
    state = rng.seeded(1234567)
    published = [6457827717110365317, 3203168211198807973, 9817491932198370423]
    assert [rng.uniform(state) for _ in published] == [(word >> 11) * 2.0**-53 for word in published]


def test_kernels_run_without_reference_counts():
    """`_nrt` is private to Numba. Were it ignored, this would compile and every kernel would be slower."""

    @kernel
    def allocates():
        return np.zeros(3)[0]

    with pytest.raises(Exception, match=r"NRT|Only accept returning of array"):
        allocates()
