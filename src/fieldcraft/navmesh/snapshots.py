"""This module gives out snapshots of tables by copy-on-write, so that one costs nothing unless it outlives a change."""

import weakref
from collections.abc import Iterable

import numpy as np

from fieldcraft.primitives.tables import Table


class Snapshots:
    """For one set of tables, which is always given in the same order."""

    def __init__(self) -> None:
        self._views: list[tuple[int, weakref.ref[Table]]] = []

    def take(self, tables: Iterable[Table], sizes: Iterable[int]) -> list[Table]:
        """The first rows of each table. They will not change, if the owner calls `writable` before it writes."""
        # Made from a buffer, a view is the base of all its own slices, so it lives for as long as any of them does.
        views = [
            np.frombuffer(table[:size].view(np.uint8).data, table.dtype)
            for table, size in zip(tables, sizes, strict=True)
        ]
        self._views = [(k, view) for k, view in self._views if view() is not None]
        self._views += enumerate(map(weakref.ref, views))
        return views

    def writable(self, tables: Iterable[Table]) -> list[Table]:
        """The tables, with a copy in the place of each that somebody still holds a snapshot of.

        The rows of a copy beyond those of the snapshot hold anything.
        """
        tables = list(tables)
        if not self._views:
            return tables
        for k, view in {k: view for k, reference in self._views if (view := reference()) is not None}.items():
            tables[k] = np.empty_like(tables[k])
            tables[k][: len(view)].view(np.uint8)[...] = view.view(np.uint8)
        self._views = []
        return tables
