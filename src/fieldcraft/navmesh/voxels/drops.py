"""This module finds the drops of a navmesh: places where a body can walk off a ledge and fall onto ground below."""

import math
from collections import defaultdict
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fieldcraft.jit.decorators import entry, kernel
from fieldcraft.levels.data import Link
from fieldcraft.navmesh.heights import height_at, locate_within
from fieldcraft.navmesh.mesh import NONE, Mesh, head, tail, wall_normal
from fieldcraft.navmesh.voxels.spans import Heightfield
from fieldcraft.primitives.geometry import Point, along, lerp
from fieldcraft.primitives.tables import Ints, Row, Table, row_type

DROP = row_type(start=(np.float64, 3), end=(np.float64, 3), component=np.int32, end_component=np.int32)
_PITCH = 0.25  # in heights: between the places that are tried along a wall
_LEAP = 0.25  # in heights: how much further out than it must a body may step
_APART = 2.0  # in heights: between drops that join the same two parts, at the least
_MOST = 256  # drops, or one for each _GROUND square heights if that is more
_GROUND = 25.0
_NEAR_LEDGE = 3.0  # in heights: the geometry that is kept, beyond the floors


class SolidSpans(NamedTuple):
    """What is kept of a heightfield for finding drops."""

    grid: Table
    starts: Ints  # the spans of column c are rows starts[c] to starts[c + 1]
    bounds: NDArray[np.float32]  # low and high


def solid_spans(field: Heightfield, columns: Ints) -> SolidSpans:
    """Those in the box round `columns`."""
    grid = field.grid.copy()
    margin = math.ceil(_NEAR_LEDGE * grid[0].height / grid[0].cell)
    y, x = np.divmod(columns, grid[0].columns)
    left, bottom = max(int(x.min()) - margin, 0), max(int(y.min()) - margin, 0)
    box = field.lowest.reshape(grid[0].rows, -1)[bottom : y.max() + margin, left : x.max() + margin]
    grid["left"] += left * grid[0].cell
    grid["bottom"] += bottom * grid[0].cell
    grid["rows"], grid["columns"] = box.shape
    starts, bounds = np.zeros(box.size + 1, np.int32), np.empty((field.pool[0], 2), np.float32)
    _pack(box.flatten(), field.spans, starts, bounds)
    return SolidSpans(grid, starts, bounds[: starts[-1]].copy())


@entry
def _pack(lowest: Ints, spans: Table, starts: Ints, bounds: NDArray[np.float32]) -> None:
    count = 0
    for column in range(len(lowest)):
        s = lowest[column]
        while s != NONE:
            bounds[count, 0], bounds[count, 1], count = spans[s].low, spans[s].high, count + 1
            s = spans[s].next
        starts[column + 1] = count


def find_drops(mesh: Mesh, solids: SolidSpans, radius: float, max_drop: float) -> Table:
    """Every drop that a body of this radius has room for, a few to the metre of ledge."""
    pitch = _PITCH * float(solids.grid[0].height)
    walls = mesh.edges["length"][mesh.edges["twin"] == NONE]
    found = np.zeros(int((walls / pitch + 2).sum()), DROP)
    return found[: _find(mesh, solids, float(radius), float(max_drop), pitch, found)]


@entry
def _find(mesh: Mesh, solids: SolidSpans, radius: float, max_drop: float, pitch: float, found: Table) -> int:
    count = 0
    for e in range(len(mesh.edges)):
        if mesh.edges[e].twin == NONE:
            places, inward = int(mesh.edges[e].length / pitch) + 1, wall_normal(mesh.edges, e)
            for k in range(places):
                p = lerp(tail(mesh.edges, e), head(mesh.edges, e), (k + 0.5) / places)
                count += _step_off(mesh, solids, e // 3, p, inward, radius, max_drop, found[count])
    return count


@kernel
def _step_off(
    mesh: Mesh, solids: SolidSpans, face: int, p: Point, inward: Point, radius: float, max_drop: float, drop: Row
) -> bool:
    """Walk straight out from a wall, for as long as there is room, to the first place with a clear fall."""
    grid, z = solids.grid[0], height_at(mesh, face, p)
    body = max(radius - 2.0 * grid.cell, 0.0)  # the mesh keeps its radius from a wall only to within these cells
    for k in range(1, int((2.0 * radius + _LEAP * grid.height) / grid.cell) + 6):
        q = along(p, inward, -k * grid.cell)
        if not has_room(solids, q, body, z + grid.climb, z + grid.height):
            return False
        ground = ground_under(solids, q, z + grid.climb)
        if grid.climb < z - ground <= max_drop:
            landing = locate_within(mesh, q, ground, 0.25 * grid.height)
            if landing != NONE and has_room(solids, q, body, ground + max(grid.climb, body), z + grid.height):
                drop.start[0], drop.start[1], drop.start[2] = p[0], p[1], z
                drop.end[0], drop.end[1], drop.end[2] = q[0], q[1], height_at(mesh, landing, q)
                drop.component, drop.end_component = mesh.edges[3 * face].component, mesh.edges[3 * landing].component
                return True
    return False


@kernel
def ground_under(solids: SolidSpans, p: Point, z: float) -> float:
    """p is within the grid."""
    grid, ground = solids.grid[0], -math.inf
    column = int((p[1] - grid.bottom) / grid.cell) * grid.columns + int((p[0] - grid.left) / grid.cell)
    for s in range(solids.starts[column], solids.starts[column + 1]):
        if solids.bounds[s, 1] <= z:
            ground = solids.bounds[s, 1]
    return ground


@kernel
def has_room(solids: SolidSpans, p: Point, radius: float, low: float, high: float) -> bool:
    """Whether an upright cylinder lies within the grid, and holds nothing solid."""
    grid = solids.grid[0]
    x, y, reach = (p[0] - grid.left) / grid.cell, (p[1] - grid.bottom) / grid.cell, radius / grid.cell
    if not (reach <= x < grid.columns - reach and reach <= y < grid.rows - reach):
        return False
    for row in range(int(y - reach), int(y + reach) + 1):
        half = math.sqrt(max(reach * reach - max(abs(row + 0.5 - y) - 0.5, 0.0) ** 2, 0.0))
        first, last = row * grid.columns + int(x - half), row * grid.columns + int(x + half)
        for s in range(solids.starts[first], solids.starts[last + 1]):
            if solids.bounds[s, 0] < high and solids.bounds[s, 1] > low:
                return False
    return True


def thinned(drops: Table, height: float, area: float) -> tuple[Link, ...]:
    """Spaces the drops out until there are few enough. Any two parts of the mesh that a drop joins keep one."""
    most, apart = max(_MOST, area / (_GROUND * height**2)), _APART * height
    rows = zip(*(drops[name].tolist() for name in ("start", "end", "component", "end_component")), strict=True)
    kept = sorted(rows, key=lambda row: -round((row[0][2] - row[1][2]) / height, 1))  # a long fall saves the most
    joined = len({row[2:] for row in kept})
    while True:
        near: dict[tuple[int, ...], list[tuple[list[float], list[float]]]] = defaultdict(list)
        candidates, kept = kept, []
        for start, end, *parts in candidates:
            x, y = int(start[0] // apart), int(start[1] // apart)
            others = (one for i in (x - 1, x, x + 1) for j in (y - 1, y, y + 1) for one in near[i, j, *parts])
            if not any(_is_alike(start, a, apart) and _is_alike(end, b, apart) for a, b in others):
                near[x, y, *parts].append((start, end))
                kept.append((start, end, *parts))
        if len(kept) <= max(most, 1.5 * joined):
            return tuple(Link(tuple(start), tuple(end), kind="drop") for start, end, *_ in kept)
        apart *= 1.25


def _is_alike(a: list[float], b: list[float], apart: float) -> bool:
    """Height counts double, so that a drop does not stand in for one from another storey."""
    return math.hypot(a[0] - b[0], a[1] - b[1], 2.0 * (a[2] - b[2])) < apart
