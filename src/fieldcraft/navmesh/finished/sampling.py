"""This module samples the faces of a finished navmesh on a grid, and by that groups them in layers."""

import math
from typing import NamedTuple

import numpy as np

from fieldcraft.jit.decorators import entry, kernel
from fieldcraft.navmesh.mesh import NONE
from fieldcraft.primitives.tables import Floats, Ints, Row, Table, row_type

MARGIN = 1.5  # cells: a face is sampled this far beyond its edges, so that any point in it has four samples round it
_STEEPEST = 2.0  # the gradient at which a face is carried on beyond its edges, at most
_ASKEW = np.array([0.3819, 0.7071])  # spacings: keeps a lattice off the edges of round and diagonal shapes
_SAMPLE = row_type(x=np.int32, y=np.int32, z=np.float32, outside=np.float32, face=np.int32)


class FaceSamples(NamedTuple):
    rows: Table  # those of face f are rows[starts[f]:starts[f + 1]]
    starts: Ints
    rises: Floats  # of each face, from one cell to the next


def sample_faces(triangles: Floats, cell: float) -> FaceSamples:
    """`triangles` are in cells in plan, and more than `MARGIN` from the axes."""
    normals = np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0])
    slopes = np.ascontiguousarray(-normals[:, :2] / normals[:, 2:])
    starts, rises = np.zeros(len(triangles) + 1, np.int32), np.minimum(np.hypot(*slopes.T), _STEEPEST * cell)
    _sample(triangles, slopes, FaceSamples(np.zeros(0, _SAMPLE), starts, rises))
    samples = FaceSamples(np.zeros(starts[-1], _SAMPLE), starts, rises)
    _sample(triangles, slopes, samples)
    return samples


def samples_within(triangles: Floats, spacing: float) -> tuple[Ints, Floats]:
    """The points of a square lattice that lie in each triangle, on its plane: their triangles, and an (n, 3) array."""
    origin = (np.floor(triangles[..., :2].min(axis=(0, 1)) / spacing - MARGIN) - _ASKEW) * spacing
    with np.errstate(all="ignore"):  # a sliver has no slope
        rows = sample_faces((triangles - [*origin, 0.0]) / [spacing, spacing, 1.0], spacing).rows
    rows = rows[(rows["outside"] <= 0.0) & np.isfinite(rows["z"])]
    return rows["face"], np.column_stack([rows["x"] * spacing + origin[0], rows["y"] * spacing + origin[1], rows["z"]])


@entry
def _sample(triangles: Floats, slopes: Floats, samples: FaceSamples) -> None:
    """Counts them, and writes those that there is room for."""
    count = 0
    for f in range(len(triangles)):
        (left, right), (bottom, top) = _extent(triangles, f, 0), _extent(triangles, f, 1)
        low, high = _extent(triangles, f, 2)
        for y in range(int(bottom - MARGIN) + 1, int(top + MARGIN) + 1):
            first, last = _within_margin(triangles, f, y, left - MARGIN, right + MARGIN)
            for x in range(int(first) + 1, int(last) + 1):
                if count < len(samples.rows):
                    row = samples.rows[count]
                    outside = max(0.0, left - x, x - right, bottom - y, y - top)
                    for k in range(3):
                        outside = max(outside, _beyond(triangles, f, k, x, y))
                    z = slopes[f, 0] * (x - triangles[f, 0, 0]) + slopes[f, 1] * (y - triangles[f, 0, 1])
                    slack = outside * samples.rises[f]
                    row.z = min(max(triangles[f, 0, 2] + z, low - slack), high + slack)
                    row.x, row.y, row.outside, row.face = x, y, outside, f
                count += 1
        samples.starts[f + 1] = count


@kernel
def _extent(triangles: Floats, f: int, axis: int) -> tuple[float, float]:
    a, b, c = triangles[f, 0, axis], triangles[f, 1, axis], triangles[f, 2, axis]
    return min(a, b, c), max(a, b, c)


@kernel
def _beyond(triangles: Floats, f: int, k: int, x: int, y: int) -> float:
    """How far (x, y) lies outside the line of edge k."""
    a, b = triangles[f, k, 0], triangles[f, k, 1]
    u, v = triangles[f, (k + 1) % 3, 0] - a, triangles[f, (k + 1) % 3, 1] - b
    return float(((x - a) * v - (y - b) * u) / math.sqrt(u * u + v * v))


@kernel
def _within_margin(triangles: Floats, f: int, y: int, first: float, last: float) -> tuple[float, float]:
    """The part of row y from `first` to `last` that is within the margin of every edge; (0, 0) if none is."""
    for k in range(3):
        start = _beyond(triangles, f, k, 0, y)
        rate = _beyond(triangles, f, k, 1, y) - start
        if rate > 0.0:
            last = min(last, (MARGIN - start) / rate)
        elif rate < 0.0:
            first = max(first, (MARGIN - start) / rate)
    return (first, last) if first <= last else (0.0, 0.0)


def layers_of_faces(samples: FaceSamples, across: Ints, order: Ints, apart: float) -> Ints:
    """Grows a layer from each face of `order` that has none yet. Its faces agree to within `apart` where they meet."""
    columns, rows = int(samples.rows["x"].max()) + 1, int(samples.rows["y"].max()) + 1
    layers, owners = np.full(len(across), NONE, np.int32), np.full((rows, columns), NONE, np.int32)
    _grow(samples, across, order, apart, layers, owners, layers.copy(), np.empty(len(across), np.int32))
    return layers


@entry
def _grow(
    samples: FaceSamples, across: Ints, order: Ints, apart: float, layers: Ints, owners: Ints, tried: Ints, queue: Ints
) -> None:
    layer = 0
    for seed in order:
        if layers[seed] != NONE:
            continue
        queue[0], tried[seed], done, end = seed, layer, 0, 1
        while done < end:
            f, done = queue[done], done + 1
            if _agrees(samples, layers, owners, f, layer, apart):
                layers[f] = layer
                for s in range(samples.starts[f], samples.starts[f + 1]):
                    row = samples.rows[s]
                    owner = _owner(samples, layers, owners, row, layer)
                    if owner == NONE or samples.rows[owner].outside > row.outside:
                        owners[row.y, row.x] = s
                for k in range(3):
                    other = across[f, k]
                    if other != NONE and layers[other] == NONE and tried[other] != layer:
                        queue[end], tried[other], end = other, layer, end + 1
        layer += 1


@kernel
def _owner(samples: FaceSamples, layers: Ints, owners: Ints, row: Row, layer: int) -> int:
    """The sample that the layer has at the place of this one, or NONE."""
    owner = int(owners[row.y, row.x])
    return owner if owner != NONE and layers[samples.rows[owner].face] == layer else NONE


@kernel
def _agrees(samples: FaceSamples, layers: Ints, owners: Ints, f: int, layer: int, apart: float) -> bool:
    for s in range(samples.starts[f], samples.starts[f + 1]):
        row = samples.rows[s]
        owner = _owner(samples, layers, owners, row, layer)
        if owner != NONE:
            other = samples.rows[owner]
            if abs(row.z - other.z) > apart + (row.outside + other.outside) * (
                samples.rises[f] + samples.rises[other.face]
            ):
                return False
    return True
