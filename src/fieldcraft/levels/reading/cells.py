"""Holds the cells of tile maps and images as arrays, and traces them into polygons once their kinds are known."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from shapely import MultiPolygon

from fieldcraft.levels.reading.curves import Matrix, moved, transformed
from fieldcraft.levels.tracing import Points, smoothed, trace_cells


@dataclass(frozen=True, eq=False)
class GridCells:
    """The cells of a grid that hold one value. They are traced only once it is known which values go together."""

    grid: NDArray[Any]
    value: int
    frame: Matrix  # from cells to the level's coordinates
    bend: Callable[[MultiPolygon], MultiPolygon] | None = None  # from an outline of squares to one of hexagons


class CellMask(NamedTuple):
    cells: NDArray[np.bool_]
    frame: Matrix
    bend: Callable[[MultiPolygon], MultiPolygon] | None

    def traced(self, smooth: bool) -> MultiPolygon:
        outline = trace_cells(self.cells)
        return transformed(self.bend(outline) if self.bend else smoothed(outline) if smooth else outline, self.frame)

    def cell_size(self) -> float | None:
        """The side of the cells, if they are upright squares and one has a corner at (0, 0)."""
        (size, skew, x), (other_skew, height, y) = self.frame[:2].tolist()
        aligned = all(abs(start / size - round(start / size)) < 1e-6 for start in (x, y)) if size > 0 else False
        return size if aligned and size == abs(height) and skew == other_skew == 0 and not self.bend else None


def by_grid(shapes: Iterable[object]) -> list[tuple[GridCells, list[int]]]:
    """The cells among `shapes`: one from each grid, with all the values that are taken from that grid."""
    groups: dict[tuple[int, bytes], list[GridCells]] = defaultdict(list)
    for shape in shapes:
        if isinstance(shape, GridCells):
            groups[id(shape.grid), shape.frame.tobytes()].append(shape)
    return [(group[0], [cells.value for cells in group]) for group in groups.values()]


def masks(shapes: Iterable[object]) -> list[CellMask]:
    """The cells among `shapes`, as one mask for each frame."""
    found: dict[tuple[bytes, tuple[int, ...]], CellMask] = {}
    for first, values in by_grid(shapes):
        cells, key = np.isin(first.grid, values), (first.frame.tobytes(), first.grid.shape)
        found[key] = CellMask(cells | found[key].cells if key in found else cells, first.frame, first.bend)
    return list(found.values())


def in_cells(shapes: Iterable[object], points: Points) -> NDArray[np.bool_]:
    """Which of `points` lie in the cells among `shapes`. Hexagons count as the bricks that they are held as."""
    found = np.zeros(len(points), bool)
    for first, values in by_grid(shapes):
        x, y = np.floor((points - first.frame[:2, 2]) @ np.linalg.inv(first.frame[:2, :2]).T).T
        on = (x >= 0) & (y >= 0) & (x < first.grid.shape[1]) & (y < first.grid.shape[0])
        found[on] |= np.isin(first.grid[y[on].astype(np.intp), x[on].astype(np.intp)], values)
    return found


def corners_of(cells: GridCells) -> Points:
    """The corners of the whole grid, in the level's coordinates."""
    height, width = cells.grid.shape
    return moved(np.array([(0, 0), (width, 0), (width, height), (0, height)], float), cells.frame)
