"""Tuples of arrays and entry points, reached by address. test_fallback.py runs these with the fallback too."""

from typing import NamedTuple

import numpy as np

from fieldcraft.jit.addresses import TupleArray, address_of, call, fetch
from fieldcraft.jit.decorators import entry


class Counter(NamedTuple):
    is_on: bool
    counts: np.ndarray
    step: float


@entry
def count(counter, times, log):
    for k in range(len(counter.counts)):
        counter.counts[k] += counter.is_on * counter.step * times
    log[0] += 1
    return len(counter.counts)


@entry
def count_all(address, slots, like, log):
    total = 0
    for slot in range(3):
        total += call(address, fetch(slots, slot, like), 2, log)
    return total


def test_a_kernel_reaches_arrays_of_any_size_and_calls_an_entry_on_each():
    counters, log = [Counter(k != 1, np.zeros(k + 1), k + 0.5) for k in range(3)], np.zeros(1)
    array, address = TupleArray(counters), address_of(count, counters[0], 2, log)
    assert count_all(address, array.slots, counters[0], log) == 6
    assert [counter.counts.tolist() for counter in counters] == [[1], [0, 0], [5, 5, 5]]
    array.put(1, Counter(True, np.zeros(4), 4.0))
    assert count_all(address, array.slots, counters[0], log) == 8
    assert (array.values[1].counts.tolist(), log[0]) == ([8] * 4, 6)
