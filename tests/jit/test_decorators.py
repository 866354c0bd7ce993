"""A kernel must mean what it means in Python. test_fallback.py runs these with the fallback too."""

import gc
from typing import NamedTuple

import numba
import numpy as np
import pytest

from fieldcraft.jit.decorators import IS_FALLBACK, Direct, entry, kernel, prefetch


class Pair(NamedTuple):
    values: np.ndarray
    shift: int


class Nest(NamedTuple):
    pairs: tuple[Pair, Pair]
    grid: np.ndarray
    place: tuple[float, float]


def nest():
    return Nest((Pair(np.arange(5.0), 1), Pair(np.arange(7.0) ** 2, -2)), np.arange(12).reshape(3, 4), (0.5, 0.25))


@kernel
def pick(pair, k):
    return pair.values[k + pair.shift]


@kernel
def shifted(pair, by):
    return Pair(pair.values, pair.shift + by)


@kernel
def wander(nest):
    """Tuples that are made, returned, chosen at run time and carried from one round of a loop to the next."""
    total, last = nest.place[1], nest.pairs[-1]
    for k in range(3):
        fresh = shifted(nest.pairs[k % 2], k)
        total = 3 * total + pick(last, 0) - pick(fresh, -1)
        last = fresh
    return total + pick(last, 1)


@kernel
def shuffle(grid, strided):
    for k in range(-3, 3):
        grid[k, -1] += grid[-1, k] * 2.5
        grid[k][np.uint8(1)] -= strided[k]
    grid[0, 0] = grid[1, 1] > 0


def test_tuples_of_arrays_keep_their_values():
    assert entry(lambda nest: wander(nest))(nest()) == getattr(wander, "py_func", wander)(nest())


def test_indices_count_from_the_end_and_values_are_cast_as_in_numpy():
    ours, theirs, strided = nest().grid, nest().grid, np.arange(9)[::3]
    entry(lambda grid, strided: shuffle(grid, strided))(ours, strided)
    getattr(shuffle, "py_func", shuffle)(theirs, strided)
    assert ours.tolist() == theirs.tolist() != nest().grid.tolist()


@entry
def second(nest):
    return pick(nest.pairs[1], 5)


def test_helpers_and_entries_can_be_called_from_any_compiled_code():
    assert second(nest()) == 9.0
    assert numba.njit(lambda nest: pick(nest.pairs[0], 1) + second(nest))(nest()) == 11.0
    assert entry(lambda nest: second(nest) + 1)(nest()) == 10.0


@pytest.mark.skipif(IS_FALLBACK, reason="its calls go through the dispatcher")
@pytest.mark.parametrize("grid", [None, np.zeros((3, 4), np.int8)])
def test_a_direct_call_refuses_a_tuple_of_another_make(grid):
    direct = Direct(second)
    direct.call(nest())
    for wrong in (nest()._replace(grid=grid), nest()[:2]):
        with pytest.raises((TypeError, ValueError)):
            direct.call(wrong)


def test_compiling_leaves_the_garbage_collector_as_it_was():
    before = gc.get_threshold()
    assert kernel(lambda x: x + 1)(1) == 2
    assert gc.get_threshold() == before


@pytest.mark.parametrize("index", [3, -4])
def test_bounds_checks_reach_reads_and_writes(index, monkeypatch):
    def write(values, k):
        values[k] = 1.0

    monkeypatch.setattr(numba.config, "BOUNDSCHECK", 1)
    for access in (lambda values, k: values[k], write):
        with pytest.raises(IndexError):
            entry(access)(np.zeros(9)[4:7], index)


@kernel
def pair_of(values, shift, step=1):
    return Pair(values, shift) if shift > 0 else Pair(values, shift + step)


@entry
def narrow_shifts(values):
    return pair_of(values, values[0]).shift, pair_of(values, step=values[0], shift=values[0]).shift


def test_a_narrow_integer_arrives_wide():
    assert narrow_shifts(np.array([-3], np.int32)) == (-2, -6)


@entry
def first_x(rows):
    prefetch(rows[0])
    return rows[0].x


def test_a_prefetch_changes_nothing():
    assert first_x(np.array([(2.5, 1)], [("x", float), ("y", int)])) == 2.5


def test_kernels_run_without_reference_counts():
    """`_nrt` is private to Numba. Were it ignored, this would compile and every kernel would be slower."""

    @entry
    def allocates():
        return np.zeros(3)[0]

    with pytest.raises(Exception, match=r"NRT|Only accept returning of array"):
        allocates()
