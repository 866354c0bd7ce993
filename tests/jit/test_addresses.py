"""Tuples of arrays and entry points, reached by address. test_fallback.py runs these with the fallback too."""

import copy
from typing import NamedTuple

import numpy as np

from fieldcraft.jit.addresses import TupleArray, address_of, call, fetch, member_of
from fieldcraft.jit.decorators import Direct, entry, pinned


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


@entry
def weigh(tables, extra):
    (grid, scale), (rows, shift) = tables
    grid[1, 2] += 1
    return grid[1, 2] * scale + len(rows) + rows[-1] + shift + grid.shape[1] + extra


def test_a_pinned_tuple_and_its_copy_each_stand_for_their_own_arrays():
    tables = (np.zeros((2, 3)), 0.5), (np.arange(4, dtype=np.int32), 100)
    direct, kept = Direct(weigh), pinned(tables)
    assert [direct.call(kept, 1000), direct.call(tables, 1000), direct.call(kept, 0)] == [1110.5, 1111.0, 111.5]
    assert direct.call(copy.deepcopy(kept), 0) == 112.0
    assert tables[0][0][1, 2] == 3


@entry
def sizes_of_members(group, out):
    for slot in range(len(out)):
        out[slot] = len(member_of(group, slot).counts)


def test_a_group_holds_its_first_member_itself_and_the_rest_in_slots():
    array, out = TupleArray([Counter(True, np.zeros(k + 1), 0.0) for k in range(3)]), np.zeros(3)
    sizes_of_members((Counter(False, np.zeros(9), 0.0), array.slots), out)
    assert out.tolist() == [9, 2, 3]
