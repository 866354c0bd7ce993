"""This module expands visible intervals from one convex polygon to the next, as in Polyanya (Cui et al., 2017).

An interval is the part of a polygon's side that a root point sees, held as the two rays that bound it. It includes both
rays, so a vertex on one is seen, but an interval without width goes no further. Each function here appends to an
`Expansion` and returns its new counts of intervals and of vertices seen; it needs space for one of each a side.

`visibility.sweep` does the like on triangles, on which Polyanya takes 1.3 times as long (`benchmarks.field twins`).
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fieldcraft.jit.decorators import kernel
from fieldcraft.navmesh.locate import NOISE
from fieldcraft.navmesh.mesh import NONE, head, inset, tail
from fieldcraft.navmesh.polygons import ConvexPolygons
from fieldcraft.primitives.geometry import (
    Point,
    cross,
    distance_squared,
    dot,
    nearest_on_segment,
    norm,
    scale,
    sub,
    unit,
)
from fieldcraft.primitives.tables import Ints, Row, Table, row_type

INTERVAL = row_type(
    right_x=np.float64,  # unit vectors
    right_y=np.float64,
    left_x=np.float64,
    left_y=np.float64,
    side=np.uint32,  # where it leaves its polygon: the tail is on its right
    root=np.int32,  # for the caller
)
SEEN = row_type(distance=np.float64, corner=np.uint32)

# An interval enters polygon r if entry_keys[r] >= key. The last key, entry_keys[NONE], stands for the walls.
# Dead ends are shut to any key above ALL_POLYGONS.
NEVER, ALL_POLYGONS, ALWAYS = -1, 0, 2**62


class Expansion(NamedTuple):
    intervals: Table
    seen: Table
    entry_keys: NDArray[np.int64]
    bend_keys: NDArray[np.int64]  # likewise for each corner: a path through the open polygons can bend at it


def new_expansion(convex: ConvexPolygons, spare: int, room: int = 0) -> Expansion:
    """Tables with `spare` rows more than one call can fill, and keys for `room` more polygons and corners."""
    size = len(convex.sides) + spare
    entry_keys, bend_keys = (np.full(len(table) + room + 1, NEVER, np.int64) for table in convex[1:3])
    entry_keys[: len(convex.polygons)] = np.where(convex.polygons["way_out"] == NONE, ALWAYS, ALL_POLYGONS)
    may_bend = np.where(convex.corners["side"] == NONE, NEVER, ALL_POLYGONS)
    bend_keys[: len(may_bend)] = np.where(convex.corners["juts"], ALWAYS, may_bend)
    return Expansion(np.empty(size, INTERVAL), np.empty(size, SEEN), entry_keys, bend_keys)


@kernel
def reset_keys(convex: ConvexPolygons, expansion: Expansion, polygon: int) -> None:
    """Give a polygon that has changed, and its corners, the keys that `new_expansion` would."""
    expansion.entry_keys[polygon] = ALWAYS if convex.polygons[polygon].way_out == NONE else ALL_POLYGONS
    for e in range(convex.polygons[polygon].first, convex.polygons[polygon].end):
        index = convex.sides[e].corner
        corner = convex.corners[index]
        expansion.bend_keys[index] = ALWAYS if corner.juts else NEVER if corner.side == NONE else ALL_POLYGONS


@kernel
def open_dead_end(convex: ConvexPolygons, expansion: Expansion, polygon: int, key: int) -> None:
    """Let `key` through from the outside to `polygon`."""
    while expansion.entry_keys[polygon] < key:
        expansion.entry_keys[polygon] = key
        for e in range(convex.polygons[polygon].first, convex.polygons[polygon].end):
            if ALL_POLYGONS <= expansion.bend_keys[convex.sides[e].corner] < key:
                expansion.bend_keys[convex.sides[e].corner] = key
        polygon = convex.polygons[polygon].way_out


@kernel
def polygons_at(convex: ConvexPolygons, polygon: int, p: Point, tolerance: float, found: Ints, first: int) -> int:
    """List `polygon`, which holds p, and the others that p is on the outline of, from found[first]. Returns the end."""
    found[first], done, end = polygon, first, first + 1
    while done < end:
        for e in range(convex.polygons[found[done]].first, convex.polygons[found[done]].end):
            beyond = convex.sides[e].beyond
            if _touches(convex.sides, e, p, tolerance) and beyond != NONE:
                k = first
                while k < end and found[k] != beyond:
                    k += 1
                if k == end:
                    found[end] = beyond
                    end += 1
        done += 1
    return end


@kernel
def within_interval(right: Point, left: Point, offset: Point, tolerance: float) -> bool:
    return (cross(right, offset) >= -tolerance) & (cross(left, offset) <= tolerance)


@kernel
def expand_from_point(
    convex: ConvexPolygons,
    expansion: Expansion,
    key: int,
    polygon: int,
    eye: Point,
    tolerance: float,
    intervals: int,
    seen: int,
) -> tuple[int, int]:
    """Look all round from a point of `polygon`."""
    sides = convex.sides
    for e in range(convex.polygons[polygon].first, convex.polygons[polygon].end):
        to_tail = sub(tail(sides, e), eye)
        seen = _see(expansion.seen, seen, sides[e].corner, norm(to_tail))
        if (
            expansion.entry_keys[sides[e].beyond] >= key
            and inset(sides, e, eye) > NOISE * tolerance
            and not _touches(sides, e, eye, tolerance)
        ):
            intervals = _add(expansion.intervals, intervals, e, unit(to_tail), unit(sub(head(sides, e), eye)))
    return intervals, seen


@kernel
def expand_interval(
    sides: Table, expansion: Expansion, key: int, interval: Row, eye: Point, tolerance: float, intervals: int, seen: int
) -> tuple[int, int]:
    """Carry `interval` across the polygon beyond its side. Its row may be the next to be written."""
    right, left, noise = (interval.right_x, interval.right_y), (interval.left_x, interval.left_y), NOISE * tolerance
    entrance = sides[interval.side].twin
    e, edge = sides[entrance].next, right  # `edge` is the right ray of the next interval
    while e != entrance:
        following = sides[e].next
        offset = sub(tail(sides, following), eye)
        past_right, past_left = cross(right, offset), cross(left, offset)
        if past_right >= -noise:
            ray = left
            if past_left <= noise and following != entrance:
                reach = norm(offset)
                seen = _see(expansion.seen, seen, sides[following].corner, reach)
                if past_left < -noise:
                    ray = scale(offset, 1.0 / reach)
            if past_right > noise:
                if expansion.entry_keys[sides[e].beyond] >= key and cross(edge, ray) > 0.0:
                    intervals = _add(expansion.intervals, intervals, e, edge, ray)
                edge = ray
            if past_left > noise:
                break
        e = following
    return intervals, seen


@kernel
def expand_from_corner(
    convex: ConvexPolygons,
    expansion: Expansion,
    key: int,
    corner: Row,
    heading: Point,
    to_right: bool,
    tolerance: float,
    intervals: int,
    seen: int,
) -> tuple[int, int]:
    """Look from a corner into the wedge between the unit vector `heading` and its wall to the right, or to the left."""
    sides, eye = convex.sides, (corner.x, corner.y)
    spoke, polygon = corner.side, corner.polygon
    a = sub(head(sides, spoke), eye)
    passed = to_right and cross(heading, a) > 0.0 and dot(heading, a) > 0.0  # the walk round it is past `heading`
    is_open = False
    while spoke != NONE:
        was_open, is_open = is_open, expansion.entry_keys[polygon] >= key
        if is_open and not was_open and (to_right or passed):
            seen = _see(expansion.seen, seen, sides[sides[spoke].next].corner, norm(a))
        e = sides[spoke].next
        while sides[e].next != spoke:
            if passed and to_right:
                return intervals, seen
            b = sub(head(sides, e), eye)
            is_wide = cross(a, b) > NOISE * tolerance * sides[e].length
            holds = not passed and cross(heading, a) <= 0.0 < cross(heading, b) and (is_wide or dot(heading, b) > 0.0)
            passed |= holds
            if is_open and (to_right or passed or sides[sides[e].next].twin == NONE):
                seen = _see(expansion.seen, seen, sides[sides[e].next].corner, norm(b))
                if is_wide and (to_right or passed) and expansion.entry_keys[sides[e].beyond] >= key:
                    right = heading if holds and not to_right else unit(a)
                    left = heading if holds and to_right else unit(b)
                    if cross(right, left) > 0.0:
                        intervals = _add(expansion.intervals, intervals, e, right, left)
            a, e = b, sides[e].next
        spoke, polygon = sides[e].twin, sides[e].beyond
    return intervals, seen


@kernel
def _touches(sides: Table, e: int, p: Point, tolerance: float) -> bool:
    return (
        inset(sides, e, p) <= tolerance
        and distance_squared(p, nearest_on_segment(p, tail(sides, e), head(sides, e))) <= tolerance * tolerance
    )


@kernel
def _see(seen: Table, count: int, corner: int, reach: float) -> int:
    seen[count].corner, seen[count].distance = corner, reach
    return count + 1


@kernel
def _add(intervals: Table, count: int, side: int, right: Point, left: Point) -> int:
    interval = intervals[count]
    interval.right_x, interval.right_y = right
    interval.left_x, interval.left_y = left
    interval.side = side
    return count + 1
