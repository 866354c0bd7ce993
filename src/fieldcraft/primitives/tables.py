"""This module defines record arrays: the flat state that kernels work on, one row a bot, a face or a vertex."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from fieldcraft.jit.decorators import kernel
from fieldcraft.primitives.geometry import Point

Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.int32]
Table: TypeAlias = NDArray[Any]
Row: TypeAlias = Any  # a view of one row: assigning to `row.field` changes the table


def row_type(**fields: Any) -> np.dtype[Any]:
    """A dtype whose rows allow `row.field` in a kernel and with the JIT off."""
    return np.dtype((np.record, np.dtype(list(fields.items()), align=True)))


def lengthened(table: Table, rows: int, fill: int = 0) -> Table:
    """A copy with `rows` rows, of which the new ones hold `fill`."""
    longer = (np.empty if fill or rows == len(table) else np.zeros)(rows, table.dtype)
    longer[: len(table)].view(np.uint8)[...] = table.view(np.uint8)  # NumPy copies records a field at a time
    if fill:
        longer[len(table) :] = fill
    return longer


@kernel
def wide(index: int) -> int:
    """A 32-bit field as 64 bits: Numba will not unify named tuples that differ in the width of a member."""
    return index + 0


@kernel
def position(row: Row) -> Point:
    """Of any row with an x and a y."""
    return row.x, row.y


@kernel
def point(points: Floats, i: int) -> Point:
    return points[i, 0], points[i, 1]


@kernel
def put(points: Floats, i: int, p: Point) -> int:
    """Write p to row i, if there is one. Returns the next row."""
    if i < len(points):
        points[i, 0], points[i, 1] = p
    return i + 1
