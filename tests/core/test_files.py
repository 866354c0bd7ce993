import os

import pytest

import fieldcraft as fc
from fieldcraft.core import files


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
    for text in ["", "é", "€5", "“œuf” – ×2", "#" * 9999 + "ß", '<?xml encoding="koi8-r"?>ñ', "\x1b[1m é"]:
        assert files.decode_text(text.encode(encoding)) == text


def test_any_bytes_are_some_text():
    assert files.decode_text(b"\xfe\xff" + "地図".encode("utf-16-be")) == "地図"
    assert files.decode_text(b"name = \x81\xe9").startswith("name = ")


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
