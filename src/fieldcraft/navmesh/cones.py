"""Cones of sight, carried from room to room. Shortest paths, the bake and visibility polygons all stand on them.

A cone includes its two rays, so a vertex on one is seen, but a cone without width goes no further. Each function here
appends to a `View` and returns its new counts of cones and of vertices seen; it needs space for one of each a side.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fieldcraft.jit.decorators import kernel
from fieldcraft.navmesh.locate import NOISE
from fieldcraft.navmesh.mesh import NONE, head, inset, tail
from fieldcraft.navmesh.polygons import Rooms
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

CONE = row_type(
    right_x=np.float64,  # unit vectors
    right_y=np.float64,
    left_x=np.float64,
    left_y=np.float64,
    side=np.uint32,  # where it leaves its room: the tail is on its right
    root=np.int32,  # for the caller
)
SEEN = row_type(distance=np.float64, corner=np.uint32)

# A cone enters room r if gates[r] >= key. The last gate, gates[NONE], stands for the walls.
WALLS_TOO, ALL_ROOMS, ALWAYS = -1, 0, 2**62


class View(NamedTuple):
    cones: Table
    seen: Table
    gates: NDArray[np.int64]
    bends: NDArray[np.int64]  # likewise for each corner: a path through the open rooms can bend at it


def new_view(rooms: Rooms, spare: int) -> View:
    """A view with `spare` rows more than one call can fill. Its pockets are shut to any key above ALL_ROOMS."""
    gates = np.append(np.where(rooms.rooms["way_out"] == NONE, ALWAYS, ALL_ROOMS), WALLS_TOO).astype(np.int64)
    bends = np.where(rooms.corners["juts"], ALWAYS, np.where(rooms.corners["side"] == NONE, WALLS_TOO, ALL_ROOMS))
    size = len(rooms.sides) + spare
    return View(np.empty(size, CONE), np.empty(size, SEEN), gates, bends.astype(np.int64))


@kernel
def open_pocket(layout: Rooms, view: View, room: int, key: int) -> None:
    """Let `key` through from the outside to `room`."""
    while view.gates[room] < key:
        view.gates[room] = key
        for e in range(layout.rooms[room].first, layout.rooms[room].end):
            if ALL_ROOMS <= view.bends[layout.sides[e].corner] < key:
                view.bends[layout.sides[e].corner] = key
        room = layout.rooms[room].way_out


@kernel
def rooms_at(layout: Rooms, room: int, p: Point, tolerance: float, found: Ints, first: int) -> int:
    """List `room`, which holds p, and the others that p is on the outline of, from found[first]. Returns the end."""
    found[first], done, end = room, first, first + 1
    while done < end:
        for e in range(layout.rooms[found[done]].first, layout.rooms[found[done]].end):
            beyond = layout.sides[e].beyond
            if _touches(layout.sides, e, p, tolerance) and beyond != NONE:
                k = first
                while k < end and found[k] != beyond:
                    k += 1
                if k == end:
                    found[end] = beyond
                    end += 1
        done += 1
    return end


@kernel
def within_cone(right: Point, left: Point, offset: Point, tolerance: float) -> bool:
    return (cross(right, offset) >= -tolerance) & (cross(left, offset) <= tolerance)


@kernel
def meeting(a: Point, ab: Point, ray: Point) -> float:
    """How far from a, as a share of ab, a ray from the origin meets it."""
    share = cross(a, ray) / cross(ray, ab)
    return min(share, 1.0) if share > 0.0 else 0.0


@kernel
def shine(
    layout: Rooms, view: View, key: int, room: int, eye: Point, tolerance: float, cones: int, seen: int
) -> tuple[int, int]:
    """Look all round from a point of `room`."""
    sides = layout.sides
    for e in range(layout.rooms[room].first, layout.rooms[room].end):
        to_tail = sub(tail(sides, e), eye)
        seen = _see(view.seen, seen, sides[e].corner, norm(to_tail))
        if (
            view.gates[sides[e].beyond] >= key
            and inset(sides, e, eye) > NOISE * tolerance
            and (sides[e].beyond == NONE or not _touches(sides, e, eye, tolerance))
        ):
            cones = _add(view.cones, cones, e, unit(to_tail), unit(sub(head(sides, e), eye)))
    return cones, seen


@kernel
def spread(
    sides: Table, view: View, key: int, cone: Row, eye: Point, tolerance: float, cones: int, seen: int
) -> tuple[int, int]:
    """Carry `cone` across the room beyond its side. Its row may be the next to be written."""
    right, left, noise = (cone.right_x, cone.right_y), (cone.left_x, cone.left_y), NOISE * tolerance
    entrance = sides[cone.side].twin
    e, edge = sides[entrance].next, right  # `edge` is the right ray of the next cone
    while e != entrance:
        following = sides[e].next
        offset = sub(tail(sides, following), eye)
        past_right, past_left = cross(right, offset), cross(left, offset)
        if past_right >= -noise:
            ray = left
            if past_left <= noise and following != entrance:
                reach = norm(offset)
                seen = _see(view.seen, seen, sides[following].corner, reach)
                if past_left < -noise:
                    ray = scale(offset, 1.0 / reach)
            if past_right > noise:
                if view.gates[sides[e].beyond] >= key and cross(edge, ray) > 0.0:
                    cones = _add(view.cones, cones, e, edge, ray)
                edge = ray
            if past_left > noise:
                break
        e = following
    return cones, seen


@kernel
def shadow(
    layout: Rooms,
    view: View,
    key: int,
    corner: Row,
    heading: Point,
    to_right: bool,
    tolerance: float,
    cones: int,
    seen: int,
) -> tuple[int, int]:
    """Look from a corner into the wedge between the unit vector `heading` and its wall to the right, or to the left."""
    sides, eye = layout.sides, (corner.x, corner.y)
    spoke, room = corner.side, corner.room
    a = sub(head(sides, spoke), eye)
    passed = (
        to_right and cross(heading, a) > 0.0 and dot(heading, a) > 0.0
    )  # the walk round the corner is past `heading`
    is_open = False
    while spoke != NONE:
        was_open, is_open = is_open, view.gates[room] >= key
        if is_open and not was_open and (to_right or passed):
            seen = _see(view.seen, seen, sides[sides[spoke].next].corner, norm(a))
        e = sides[spoke].next
        while sides[e].next != spoke:
            if passed and to_right:
                return cones, seen
            b = sub(head(sides, e), eye)
            is_wide = cross(a, b) > NOISE * tolerance * sides[e].length
            holds = not passed and cross(heading, a) <= 0.0 < cross(heading, b) and (is_wide or dot(heading, b) > 0.0)
            passed |= holds
            if is_open and (to_right or passed or sides[sides[e].next].twin == NONE):
                seen = _see(view.seen, seen, sides[sides[e].next].corner, norm(b))
                if is_wide and (to_right or passed) and view.gates[sides[e].beyond] >= key:
                    right = heading if holds and not to_right else unit(a)
                    left = heading if holds and to_right else unit(b)
                    if cross(right, left) > 0.0:
                        cones = _add(view.cones, cones, e, right, left)
            a, e = b, sides[e].next
        spoke, room = sides[e].twin, sides[e].beyond
    return cones, seen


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
def _add(cones: Table, count: int, side: int, right: Point, left: Point) -> int:
    cone = cones[count]
    cone.right_x, cone.right_y = right
    cone.left_x, cone.left_y = left
    cone.side = side
    return count + 1
