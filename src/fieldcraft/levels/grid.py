"""Turns arrays of walkable cells and costs into the polygons of a level."""

from typing import Any

import numpy as np
import shapely
from numpy.typing import ArrayLike, NDArray
from shapely import MultiPolygon

from fieldcraft.core.checks import MAX_COORDINATE
from fieldcraft.core.errors import LevelError
from fieldcraft.levels import limits
from fieldcraft.levels.shapes import ValidPolygons, rounded
from fieldcraft.levels.tracing import trace_cells


def grid_shapes(
    walkable: ArrayLike, cell_size: float, costs: ArrayLike | None
) -> tuple[ValidPolygons, list[tuple[ValidPolygons, float]]]:
    """The floor and the terrain of `Level.from_grid`."""
    numbers = _table(walkable, "walkable")
    if np.isnan(numbers).any():
        raise LevelError("walkable holds NaN. Use true or 1 where bots may walk, and false or 0 elsewhere.")
    if not 1e-9 <= cell_size <= MAX_COORDINATE / max(numbers.shape):
        raise LevelError(f"cell_size {cell_size:g} is out of range: keep the level within ±{MAX_COORDINATE:g}.")
    cells = numbers != 0
    terrain = []
    if costs is not None:
        weights = _table(costs, "costs").astype(float)
        if weights.shape != cells.shape:
            raise LevelError(f"costs has the shape {weights.shape}, but walkable has {cells.shape}. They must match.")
        for y, x in np.argwhere(cells & ~(weights > 0))[:1]:
            raise LevelError(f"costs[{y}, {x}] is {weights[y, x]:g}. The cost of a walkable cell must be above zero.")
        cells &= np.isfinite(weights)
        terrain = _terrain(np.where(cells, weights, 1.0), cell_size)
    if not cells.any():
        raise LevelError("No cell of the grid is walkable.")
    return ValidPolygons(rounded(_placed(trace_cells(cells), cell_size))), terrain


def _placed(cells: MultiPolygon, cell_size: float, left: float = 0.0, top: float = 0.0) -> MultiPolygon:
    """Polygons in cells, as polygons in the level's units; `left` and `top` are in cells."""
    if (cell_size, left, top) == (1, 0, 0):
        return cells
    return shapely.transform(cells, lambda points: (points + np.array([left, top])) * cell_size)


def _table(values: ArrayLike, name: str) -> NDArray[Any]:
    try:
        table = np.asarray(values)
    except ValueError:
        raise LevelError(f"The rows of {name} must all have the same length.") from None
    if table.ndim != 2 or table.dtype.kind not in "biuf" or not table.size:
        raise LevelError(
            f"{name} must be a 2-D array of numbers or booleans, indexed [y, x], not {table.dtype} {table.shape}."
        )
    limits.check_limit(table.size, limits.CELLS, f"cells in {name}")
    return table


def _terrain(weights: NDArray[np.float64], cell_size: float) -> list[tuple[ValidPolygons, float]]:
    rows, columns = np.nonzero(weights != 1)
    order = np.argsort(weights[rows, columns], kind="stable")
    rows, columns = rows[order], columns[order]
    costs, starts = np.unique(weights[rows, columns], return_index=True)
    limits.check_limit(len(costs), limits.COSTS, "different costs", "Round them, with np.round(costs, 1).")
    terrain = []
    for cost, y, x in zip(costs.tolist(), np.split(rows, starts)[1:], np.split(columns, starts)[1:], strict=True):
        left, top = x.min(), y.min()
        if len(x) == 1:
            shape = MultiPolygon([shapely.box(0, 0, 1, 1)])
        else:
            shape = trace_cells(weights[top : y.max() + 1, left : x.max() + 1] == cost)
        terrain.append((ValidPolygons(_placed(shape, cell_size, left, top)), cost))
    return terrain
