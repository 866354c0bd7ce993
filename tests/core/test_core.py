import os

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import fieldcraft as fc
from fieldcraft.core import files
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


def test_a_failed_write_leaves_the_old_file_and_no_other(tmp_path, monkeypatch):
    target = tmp_path / "out.txt"
    files.write_atomically(target, "old")

    def full_disk(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(fc.FieldcraftError, match="No space"):
        files.write_atomically(target, "new")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_text_reads_the_same_however_it_was_saved(encoding):
    assert files.decode_text("café\r\nau lait\r\n".encode(encoding)) == "café\nau lait\n"


def test_a_write_waits_for_a_file_that_is_briefly_held_open(tmp_path, monkeypatch):
    """As happens on Windows."""
    refusals, replace = [PermissionError(13, "in use")] * 2, os.replace

    def reluctant(*paths):
        if refusals:
            raise refusals.pop()
        replace(*paths)

    monkeypatch.setattr(os, "replace", reluctant)
    files.write_atomically(tmp_path / "out.txt", "new")
    assert not refusals
    assert [path.read_text() for path in tmp_path.iterdir()] == ["new"]
