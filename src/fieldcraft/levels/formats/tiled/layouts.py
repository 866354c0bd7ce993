"""Says where the cells of a Tiled map lie in each orientation, and lays them on a square grid that can be traced."""

import math
from typing import Any

import numpy as np
import shapely
from numpy.typing import NDArray
from shapely import MultiPolygon

from fieldcraft.core.errors import LevelError, suggest
from fieldcraft.levels import limits
from fieldcraft.levels.formats.tiled.documents import Node
from fieldcraft.levels.reading.cells import GridCells
from fieldcraft.levels.reading.curves import affine
from fieldcraft.levels.reading.source_file import whole
from fieldcraft.levels.shapes import polygons_of
from fieldcraft.levels.tracing import Points

_ORIENTATIONS = ("orthogonal", "isometric", "staggered", "hexagonal")


class RectangularLayout:
    """An orthogonal map, or an isometric one as seen from above."""

    is_hexagonal = False

    def __init__(self, width: float, height: float) -> None:
        self.size = np.array([width, height], float)
        self.scale = float(width)

    def cells(self, grid: NDArray[Any], left: int, top: int) -> GridCells:
        """Those that hold 1. `left` and `top` are the column and row of the grid's first cell."""
        width, height = self.size
        return GridCells(grid, 1, affine(width, 0, 0, height, left * width, top * height))

    def corners(self, cells: NDArray[Any]) -> Points:
        """The top left corner of the box round each cell, given by column and row."""
        return np.asarray(cells * self.size)

    def bounding_box(self, left: int, top: int, right: int, bottom: int) -> shapely.Polygon:
        return shapely.box(*self.corners(np.array([(left, top), (right, bottom)])).ravel())


class StaggeredLayout:
    """Hexagons, or with sides of no length diamonds, of which every other row is shifted by half a tile.

    A map that shifts its columns is worked out with x and y swapped.
    """

    def __init__(self, document: Node, width: int, height: int) -> None:
        axis, index = document.get("staggeraxis", "y"), document.get("staggerindex", "odd")
        if axis not in ("x", "y") or index not in ("odd", "even"):
            raise LevelError(f"staggeraxis must be x or y, and staggerindex odd or even, not {axis!r} and {index!r}.")
        self.axes = slice(None, None, -1 if axis == "x" else 1)
        self.to_level = affine(0, 1, 1, 0) if axis == "x" else affine()
        self.is_even = index == "even"
        self.is_hexagonal = document["orientation"] == "hexagonal"
        self.width, self.height = [width & ~1, height & ~1][self.axes]  # Tiled rounds them down
        if not self.width or not self.height:
            raise LevelError("the tiles of a staggered or hexagonal map must be 2 pixels across or more.")
        side = document.get("hexsidelength", 0) if self.is_hexagonal else 0
        self.side = whole(side, "hexsidelength", 0, self.height + 1)
        self.tip = max(self.height - self.side, 0) // 2  # how far a tile reaches into the row before it
        self.pitch = self.tip + self.side
        self.scale = float(self.width) if self.side else math.sqrt(self.width * self.pitch)

    def _shifts(self, rows: NDArray[Any]) -> NDArray[Any]:
        return np.asarray((rows + self.is_even) & 1)

    def corners(self, cells: NDArray[Any]) -> Points:
        columns, rows = cells[:, self.axes].T
        return np.column_stack([(columns + self._shifts(rows) / 2) * self.width, rows * self.pitch])[:, self.axes]

    def bounding_box(self, left: int, top: int, right: int, bottom: int) -> shapely.Polygon:
        corners = np.array([(left, top), (right, bottom)])[:, self.axes] * (self.width, self.pitch)
        (x0, y0), (x1, y1) = (corners + np.array([(0, 0), (self.width / 2, self.tip)]))[:, self.axes].tolist()
        return shapely.box(float(x0), float(y0), float(x1), float(y1))

    def cells(self, grid: NDArray[Any], left: int, top: int) -> GridCells:
        grid, (left, top) = grid.T if self.axes.step < 0 else grid, [left, top][self.axes]
        return (self._bricks if self.side else self._diamonds)(grid, left, top)

    def _bricks(self, grid: NDArray[Any], left: int, top: int) -> GridCells:
        """Hexagons meet as the bricks of a wall do, and a brick is two squares."""
        height, width = grid.shape
        limits.check_limit(height * 2 * width, limits.CELLS, "halves of hexagons")
        bricks = np.zeros((height, 2 * width + 1), grid.dtype)
        for first, shift in enumerate(self._shifts(top + np.arange(2)).tolist()):
            bricks[first::2, shift : shift + 2 * width] = np.repeat(grid[first::2], 2, axis=1)

        def raised(points: Points) -> Points:
            x, y = np.rint(points).astype(np.int64).T
            is_tip = (x + self._shifts(top + y)) & 1
            return np.column_stack([x, y + (1 - is_tip) * self.tip / self.pitch])

        def bend(outline: MultiPolygon) -> MultiPolygon:
            limits.check_limit(outline.length, limits.VERTICES, "corners in the outline")
            return polygons_of(shapely.transform(shapely.segmentize(outline, 1), raised))

        frame = affine(self.width / 2, 0, 0, self.pitch, left * self.width, top * self.pitch)
        return GridCells(bricks, 1, self.to_level @ frame, bend)

    def _diamonds(self, grid: NDArray[Any], left: int, top: int) -> GridCells:
        """Diamonds are the squares of a grid that runs diagonally."""
        rows, columns = np.ogrid[: grid.shape[0], : grid.shape[1]]
        first = int(self._shifts(np.array(top)))
        across = 2 * columns + self._shifts(top + rows) - first  # in half tiles from the first cell
        u, v = (rows + across) // 2, (rows - across) // 2
        lowest = int(v.min())
        shape = int(v.max()) - lowest + 1, int(u.max()) + 1
        limits.check_limit(math.prod(shape), limits.CELLS, "tiles in the diamond round the map")
        squares = np.zeros(shape, grid.dtype)
        squares[v - lowest, u] = grid
        half = self.width / 2
        frame = affine(half, -half, self.pitch, self.pitch, (2 * left + first + 1) * half, top * self.pitch)
        return GridCells(squares, 1, self.to_level @ frame @ affine(y=lowest))


def layout_of(document: Node, width: int, height: int) -> RectangularLayout | StaggeredLayout:
    orientation = document.get("orientation", "orthogonal")
    if orientation not in _ORIENTATIONS:
        raise LevelError(f"a map that is '{orientation}' cannot be read. {suggest(str(orientation), _ORIENTATIONS)}")
    if orientation in ("staggered", "hexagonal"):
        return StaggeredLayout(document, width, height)
    return RectangularLayout(height if orientation == "isometric" else width, height)
