"""This module keeps an analysis in the cache folder, as each table's count of rows and then the rows themselves."""

import contextlib
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from fieldcraft.core.cache import cache_directory, fetch, keep
from fieldcraft.primitives.tables import Table

MOST_BYTES = 512 * 2**20  # in the folder; the files least lately used go first


def _path(key: str) -> Path:
    return cache_directory() / "analyses" / f"{key}.bin"


def load(key: str, row_types: Sequence[np.dtype[Any]]) -> list[Table] | None:
    """The tables saved under `key`, or None."""
    body = fetch(_path(key))
    if body is None or len(body) < 8 * len(row_types):
        return None
    counts = np.frombuffer(body, np.int64, len(row_types)).tolist()
    sizes = [count * row.itemsize for count, row in zip(counts, row_types, strict=True)]
    cuts = np.cumsum([8 * len(row_types), *sizes]).tolist()
    if cuts[-1] != len(body) or min(counts) < 0:
        return None
    with contextlib.suppress(OSError):
        os.utime(_path(key))
    return [np.frombuffer(body[a:b], row).copy() for a, b, row in zip(cuts, cuts[1:], row_types, strict=False)]


def save(key: str, tables: Sequence[Table]) -> None:
    counts = np.array([len(table) for table in tables], np.int64)
    body = b"".join(table.view(np.uint8).data for table in (counts, *tables))
    if keep(_path(key), body):
        with contextlib.suppress(OSError):  # another process may be trimming too
            _trim(_path(key).parent)


def _trim(folder: Path) -> None:
    files = [(path.stat(), path) for path in folder.glob("*.bin")]
    total = 0
    for rank, (facts, path) in enumerate(sorted(files, key=lambda file: -file[0].st_mtime_ns)):
        total += facts.st_size
        if total > MOST_BYTES and rank > 0:
            path.unlink(missing_ok=True)
