import os
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import fieldcraft as fc
from fieldcraft.core import files, heap, kernel_cache, rng
from fieldcraft.core.kernel import kernel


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


def test_the_cache_key_covers_helpers_in_other_files(monkeypatch):
    before, source = kernel_cache.source_digest("fieldcraft.mesh.build"), kernel_cache._source
    monkeypatch.setattr(kernel_cache, "_source", lambda name: source(name) + b"#" * name.endswith("geometry"))
    assert kernel_cache.source_digest.__wrapped__("fieldcraft.mesh.build") != before


def test_a_damaged_cache_is_compiled_again(tmp_path):
    (tmp_path / "doubling.py").write_text(
        "from fieldcraft.core.kernel import entry\n@entry\ndef double(x): return 2 * x\nprint(double(21))"
    )

    def run():
        environment = {**os.environ, "FIELDCRAFT_CACHE": str(tmp_path / "cache")}
        return subprocess.check_output([sys.executable, tmp_path / "doubling.py"], env=environment, text=True)

    assert run() == "42\n"
    stored = list((tmp_path / "cache").rglob("*.nb?"))
    assert stored
    for path in stored:
        path.write_bytes(path.read_bytes()[:40])
    assert run() == "42\n"
    assert all(path.stat().st_size > 40 for path in stored)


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
