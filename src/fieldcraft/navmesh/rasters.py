"""This module packs the heights of a scene's ground in one raster for each layer."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fieldcraft.core.errors import LevelError
from fieldcraft.jit.decorators import entry, kernel
from fieldcraft.navmesh.mesh import LAYER, NONE
from fieldcraft.primitives.tables import Floats, Ints, Row, Table

MAX_SAMPLES = 64_000_000
_LEVEL = 0.05  # in cells: a layer whose heights differ by less needs no more than one of them


class Rasters(NamedTuple):
    """A mesh's `rasters` and `heights`."""

    table: Table
    heights: NDArray[np.float32]


def rasters_of_samples(
    layers: Ints,
    x: Ints,
    y: Ints,
    z: NDArray[np.float32],
    origin: tuple[float, float],
    cell: float,
    step: float,
    reach: float,
) -> Rasters:
    """From samples at `origin` + (x, y) × `cell`, leaving out those whose layer is NONE. Each layer has some."""
    boxes = np.tile([[np.inf], [-np.inf]], (int(layers.max()) + 1, 1, 3))
    _measure(layers, x, y, z, boxes)
    is_level = boxes[:, 1, 2] - boxes[:, 0, 2] < _LEVEL * cell
    sizes = np.where(is_level[:, None], 2, boxes[:, 1, :2] - boxes[:, 0, :2] + 2).astype(np.int64)
    counts = sizes.prod(axis=1)
    if counts.sum() > MAX_SAMPLES:
        raise LevelError(
            f"the ground needs {counts.sum():,} samples of its height, over the limit of {MAX_SAMPLES:,}. "
            f"Use a cell of {1.1 * cell * (counts.sum() / MAX_SAMPLES) ** 0.5:.2g} or more."
        )
    table = np.zeros(len(boxes), LAYER)
    table["left"], table["bottom"] = (boxes[:, 0, :2] * cell + origin).T
    table["columns"], table["rows"] = sizes.T
    table["per_unit"], table["first"], table["step"], table["reach"] = 1 / cell, counts.cumsum() - counts, step, reach
    heights = np.repeat(np.where(is_level, boxes[:, 1, 2], np.nan).astype(np.float32), counts)
    _fill(layers, x, y, z, boxes, is_level, table, heights, np.empty(counts.max(), np.int32))
    return Rasters(table, heights)


@entry
def _measure(layers: Ints, x: Ints, y: Ints, z: NDArray[np.float32], boxes: Floats) -> None:
    for k in range(len(layers)):
        if layers[k] != NONE:
            _widen(boxes, layers[k], 0, float(x[k]))
            _widen(boxes, layers[k], 1, float(y[k]))
            _widen(boxes, layers[k], 2, float(z[k]))


@kernel
def _widen(boxes: Floats, layer: int, axis: int, value: float) -> None:
    if value < boxes[layer, 0, axis]:
        boxes[layer, 0, axis] = value
    if value > boxes[layer, 1, axis]:
        boxes[layer, 1, axis] = value


@entry
def _fill(
    layers: Ints,
    x: Ints,
    y: Ints,
    z: NDArray[np.float32],
    boxes: Floats,
    is_level: NDArray[np.bool_],
    table: Table,
    heights: NDArray[np.float32],
    queue: Ints,
) -> None:
    for k in range(len(layers)):
        layer = layers[k]
        if layer != NONE and not is_level[layer]:
            row, column = y[k] - int(boxes[layer, 0, 1]), x[k] - int(boxes[layer, 0, 0])
            heights[table[layer].first + row * table[layer].columns + column] = z[k]
    for layer in range(len(table)):
        _spread(table[layer], heights, queue)


@kernel
def _spread(raster: Row, heights: NDArray[np.float32], queue: Ints) -> None:
    """Give each empty sample the height of the nearest full one, breadth first."""
    first, columns, count = raster.first, raster.columns, raster.columns * raster.rows
    done, end = 0, 0
    for k in range(count):
        if not np.isnan(heights[first + k]):
            queue[end], end = k, end + 1
    while done < end < count:
        k, done = queue[done], done + 1
        column = k % columns
        for other in (k - 1 if column > 0 else NONE, k + 1 if column + 1 < columns else NONE, k - columns, k + columns):
            if 0 <= other < count and np.isnan(heights[first + other]):
                heights[first + other] = heights[first + k]
                queue[end], end = other, end + 1
