"""This module rasterises triangles into a heightfield: for each column of a grid, a list of solid spans from below.

Plan coordinates are in cells, and heights are in the scene's units. Heights are not rounded to voxels.
"""

import math
from typing import NamedTuple

import numpy as np

from fieldcraft.jit.decorators import entry, kernel
from fieldcraft.primitives.geometry import Point3
from fieldcraft.primitives.tables import Floats, Ints, Row, Table, row_type

NONE = -1
FORBIDDEN = 2**15 - 1  # the surface that nobody stands on
SOLID, FLOOR, REACHED = range(3)  # what a span is known to be
NO_TREAD = -1e30

SPAN = row_type(
    low=np.float32,
    high=np.float32,
    tread=np.float32,  # the highest ground within it that is level enough to stand on
    next=np.int32,  # the span above
    surface=np.int16,  # the kind of ground on top. Of two at one height, the greater wins.
    state=np.int16,
)
GRID = row_type(
    left=np.float64,
    bottom=np.float64,
    cell=np.float64,
    columns=np.int64,
    rows=np.int64,
    height=np.float64,  # the headroom that a body needs
    climb=np.float64,
    level=np.float64,  # the cosine of the steepest slope
)
FACET = row_type(
    surface=np.int32,
    first=np.int32,  # the top of a convex solid is filled down to undersides[first:end]
    end=np.int32,
)


class Heightfield(NamedTuple):
    grid: Table  # one row. The outermost columns stay empty, so that every span has four neighbouring columns.
    lowest: Ints  # each column's first span
    spans: Table
    pool: Ints  # how many spans have been taken, which may be more than there are, and the first that is free again


@entry
def rasterise(field: Heightfield, triangles: Floats, facets: Table, undersides: Floats, ring: Floats) -> None:
    """`undersides` has a row (a, b, c, least) for each plane z = ax + by + c. `ring` has room for six points."""
    grid = field.grid[0]
    for t in range(len(triangles)):
        corner, normal = (triangles[t, 0, 0], triangles[t, 0, 1], triangles[t, 0, 2]), _normal(triangles, t)
        low = min(triangles[t, 0, 1], triangles[t, 1, 1], triangles[t, 2, 1])
        high = max(triangles[t, 0, 1], triangles[t, 1, 1], triangles[t, 2, 1])
        for y in range(int(max(low, 1.0)), int(min(high + 1.0, grid.rows - 1.0))):
            size = _clip_to_row(triangles, t, y, ring)
            if size > 0 and field.pool[0] <= len(field.spans):
                _fill_row(field, corner, normal, facets[t], undersides, y, ring, size)


@kernel
def _clip_to_row(triangles: Floats, t: int, y: int, ring: Floats) -> int:
    """Write the outline of the part of triangle t in row y. Returns its number of points."""
    size = 0
    for a in range(3):
        b = (a + 1) % 3
        enter, leave = _within(triangles[t, a, 1], triangles[t, b, 1], y)
        if enter <= leave:
            for axis in range(3):
                start, run = triangles[t, a, axis], triangles[t, b, axis] - triangles[t, a, axis]
                ring[size, axis], ring[size + 1, axis] = start + enter * run, start + leave * run
            size += 2
    return size


@kernel
def _within(a: float, b: float, strip: int) -> tuple[float, float]:
    """The shares of the way from a to b between which it runs from `strip` to `strip` + 1; reversed if it does not."""
    if max(a, b) < strip or min(a, b) > strip + 1:
        return 1.0, 0.0
    if min(a, b) >= strip and max(a, b) <= strip + 1:
        return 0.0, 1.0
    near, far = (strip - a) / (b - a), (strip + 1 - a) / (b - a)
    return max(min(near, far), 0.0), min(max(near, far), 1.0)


@kernel
def _fill_row(
    field: Heightfield, corner: Point3, normal: Point3, facet: Row, undersides: Floats, y: int, ring: Floats, size: int
) -> None:
    grid = field.grid[0]
    left, right, least, most = math.inf, -math.inf, math.inf, -math.inf
    for k in range(size):
        left, right = min(left, ring[k, 0]), max(right, ring[k, 0])
        least, most = min(least, ring[k, 2]), max(most, ring[k, 2])
    nx, ny, nz = normal
    is_level = nz != 0.0 and abs(nz) * grid.cell >= grid.level * math.sqrt(nx * nx + ny * ny + (nz * grid.cell) ** 2)
    along, across = (-nx / nz, -ny / nz) if is_level else (0.0, 0.0)
    is_tread = is_level and nz > 0.0 and facet.surface != FORBIDDEN
    for x in range(int(max(left, 1.0)), int(min(right + 1.0, grid.columns - 1.0))):
        if is_level:  # the top is taken at the middle of the cell, which is where the height raster has its sample
            z = corner[2] + along * (x + 0.5 - corner[0]) + across * (y + 0.5 - corner[1])
            high = min(max(z, least), most)
            low = max(high - 0.5 * (abs(along) + abs(across)), least)
        elif x <= left and right <= x + 1:
            low, high = least, most
        else:
            low, high = _heights_in_cell(ring, size, x)
        if low <= high:
            if nz > 0.0 and facet.end > facet.first:
                low = min(low, _underside(undersides, facet, x + 0.5, y + 0.5))
            add_span(field, y * grid.columns + x, low, high, high if is_tread else NO_TREAD, facet.surface)


@kernel
def _normal(triangles: Floats, t: int) -> tuple[float, float, float]:
    x, y, z = triangles[t, 0, 0], triangles[t, 0, 1], triangles[t, 0, 2]
    ax, ay, az = triangles[t, 1, 0] - x, triangles[t, 1, 1] - y, triangles[t, 1, 2] - z
    bx, by, bz = triangles[t, 2, 0] - x, triangles[t, 2, 1] - y, triangles[t, 2, 2] - z
    return ay * bz - az * by, az * bx - ax * bz, ax * by - ay * bx


@kernel
def _heights_in_cell(ring: Floats, size: int, x: int) -> tuple[float, float]:
    low, high = math.inf, -math.inf
    for a in range(size):
        b = a + 1 if a + 1 < size else 0
        enter, leave = _within(ring[a, 0], ring[b, 0], x)
        if enter <= leave:
            rise = ring[b, 2] - ring[a, 2]
            low = min(low, ring[a, 2] + enter * rise, ring[a, 2] + leave * rise)
            high = max(high, ring[a, 2] + enter * rise, ring[a, 2] + leave * rise)
    return low, high


@kernel
def _underside(undersides: Floats, facet: Row, x: float, y: float) -> float:
    z: float = undersides[facet.first, 3]
    for k in range(facet.first, facet.end):
        z = max(z, undersides[k, 0] * x + undersides[k, 1] * y + undersides[k, 2])
    return z


@kernel
def add_span(field: Heightfield, column: int, low: float, high: float, tread: float, surface: int) -> int:
    """Add a span, merged with those that it touches. Returns it, or NONE if there is no room."""
    spans, pool, near = field.spans, field.pool, 0.01 * field.grid[0].cell
    below, above = NONE, int(field.lowest[column])
    while above != NONE and spans[above].low <= high + near:
        span, following = spans[above], int(spans[above].next)
        if span.high < low - near:
            below = above
        else:
            if span.high > high + near or (span.high >= high - near and span.surface > surface):
                surface = int(span.surface)
            low, high, tread = min(low, span.low), max(high, span.high), max(tread, span.tread)
            span.next, pool[1] = pool[1], above
        above = following
    new = int(pool[1])
    if new != NONE:
        pool[1] = spans[new].next
    else:
        new, pool[0] = int(pool[0]), pool[0] + 1
        if new >= len(spans):
            return NONE
    span = spans[new]
    span.low, span.high, span.tread, span.next, span.surface, span.state = low, high, tread, above, surface, SOLID
    if below == NONE:
        field.lowest[column] = new
    else:
        spans[below].next = new
    return new


@kernel
def ceiling(spans: Table, span: int) -> float:
    """Where the open space above a span ends."""
    return math.inf if spans[span].next == NONE else float(spans[spans[span].next].low)


@kernel
def is_open(field: Heightfield, column: int, low: float, high: float) -> bool:
    """Whether nothing solid lies between two heights."""
    span = field.lowest[column]
    while span != NONE and field.spans[span].high <= low:
        span = field.spans[span].next
    return bool(span == NONE or field.spans[span].low >= high)


@kernel
def span_under(field: Heightfield, column: int, z: float) -> int:
    """The highest span whose top is at most z, or NONE."""
    below, span = NONE, int(field.lowest[column])
    while span != NONE and field.spans[span].high <= z:
        below, span = span, int(field.spans[span].next)
    return below


@kernel
def offset(columns: int, direction: int) -> int:
    """From a column to the next one east, north, west or south."""
    step = columns if direction & 1 else 1
    return -step if direction & 2 else step
