"""The triangles of a mesh merged into convex polygons, called rooms, so that a cone of sight has fewer sides to cross.

A room's sides are consecutive rows, anticlockwise. Rooms that hang off the rest like the twigs of a tree are pockets:
a shortest path enters one only to start or end there.
"""

from typing import NamedTuple

import numpy as np

from fieldcraft.core.geometry import Point, add, cross, left_of, orient, sub, unit
from fieldcraft.core.kernel import entry, kernel
from fieldcraft.core.tables import Ints, Row, Table, row_type
from fieldcraft.mesh.mesh import NONE, Mesh, head, tail

SIDE = row_type(
    x=np.float64,  # the tail; `tail`, `head` and `inset` work on sides as they do on a mesh's edges
    y=np.float64,
    length=np.float64,
    vertex=np.int32,
    twin=np.int32,
    next=np.int32,
    beyond=np.int32,  # the room across it; NONE on a wall
)
ROOM = row_type(first=np.int32, end=np.int32, way_out=np.int32)  # way_out: NONE unless the room is in a pocket
CORNER = row_type(
    x=np.float64,
    y=np.float64,
    out_x=np.float64,  # unit vectors along its two walls: the floor spreads anticlockwise from `out` to `back`
    out_y=np.float64,
    back_x=np.float64,
    back_y=np.float64,
    side=np.int32,  # the wall along `out`; NONE where the floor spans under half a turn, so no path bends
    room=np.int32,  # the room of that side
)

_STRAIGHT = 1e-9  # the sine below which two walls count as one


class Rooms(NamedTuple):
    sides: Table
    rooms: Table
    corners: Table  # a row for each vertex of the mesh
    of_face: Ints


def merge_faces(mesh: Mesh) -> Rooms:
    edges = mesh.edges
    inner = np.flatnonzero(edges["twin"] > np.arange(len(edges)))
    longest_first = inner[np.argsort(-edges["length"][inner], kind="stable")].astype(np.int32)
    faces = len(mesh.weights)
    made = Rooms(
        np.empty(len(edges), SIDE),
        np.empty(faces, ROOM),
        np.zeros(len(mesh.vertices), CORNER),
        np.empty(faces, np.int32),
    )
    made.corners["x"], made.corners["y"], made.corners["side"] = mesh.vertices["x"], mesh.vertices["y"], NONE
    following, previous = edges["next"].copy(), edges["prev"].copy()
    sides, rooms = _merge(edges, longest_first, following, previous, np.full(len(edges), NONE, np.int32), made)
    return made._replace(sides=made.sides[:sides], rooms=made.rooms[:rooms])


@kernel
def grazes(corner: Row, heading: Point, tolerance: float) -> bool:
    """Whether a line with this heading touches the corner with both of its walls to one side."""
    out, back = cross((corner.out_x, corner.out_y), heading), cross((corner.back_x, corner.back_y), heading)
    return (min(out, back) >= -tolerance) | (max(out, back) <= tolerance)


@kernel
def bends_right(corner: Row, heading: Point) -> bool:
    """Whether the walls lie to the right of a line that grazes the corner."""
    out, back = (corner.out_x, corner.out_y), (corner.back_x, corner.back_y)
    into_wall = add(add(out, back), left_of(sub(back, out)))  # one term vanishes at a needle, the other at a flat wall
    return cross(into_wall, heading) > 0.0


@entry
def _merge(edges: Table, order: Ints, following: Ints, previous: Ints, side_of: Ints, made: Rooms) -> tuple[int, int]:
    """Fill in `made`; returns how many sides and rooms there are."""
    for e in order:
        twin = edges[e].twin
        if _stays_convex(edges, previous[e], following[twin]) and _stays_convex(edges, previous[twin], following[e]):
            for gone, other in ((e + 0, twin + 0), (twin + 0, e + 0)):
                following[previous[gone]], previous[following[other]] = following[other], previous[gone]
            following[e] = following[twin] = NONE
    side_count, room_count = _number(edges, following, side_of, made)
    for e in range(len(edges)):
        if following[e] != NONE and edges[e].twin != NONE:
            side = made.sides[side_of[e]]
            side.twin, side.beyond = side_of[edges[e].twin], made.of_face[edges[edges[e].twin].face]
        elif following[e] != NONE:
            _describe_corner(edges, e, side_of[e], made)
    _find_pockets(made, room_count, previous)
    return side_count, room_count


@kernel
def _stays_convex(edges: Table, arriving: int, leaving: int) -> bool:
    return (
        edges[arriving].twin != leaving
        and orient(tail(edges, arriving), tail(edges, leaving), head(edges, leaving)) >= 0
    )


@kernel
def _number(edges: Table, following: Ints, side_of: Ints, made: Rooms) -> tuple[int, int]:
    sides, rooms = 0, 0
    for first in range(len(edges)):
        if following[first] != NONE and side_of[first] == NONE:
            room, e = made.rooms[rooms], first
            room.first, room.way_out = sides, NONE
            while side_of[e] == NONE:
                side_of[e], side = sides, made.sides[sides]
                side.x, side.y, side.length, side.vertex = edges[e].x, edges[e].y, edges[e].length, edges[e].vertex
                side.next, side.twin, side.beyond = sides + 1, NONE, NONE
                made.of_face[edges[e].face] = rooms
                spoke = edges[e].next
                while spoke != following[e]:  # the faces between this side and the next
                    made.of_face[edges[edges[spoke].twin].face] = rooms
                    spoke = edges[edges[spoke].twin].next
                sides, e = sides + 1, following[e]
            made.sides[sides - 1].next, room.end = room.first, sides
            rooms += 1
    return sides, rooms


@kernel
def _describe_corner(edges: Table, wall: int, side: int, made: Rooms) -> None:
    arriving = edges[wall].prev
    while edges[arriving].twin != NONE:
        arriving = edges[edges[arriving].twin].prev
    here = tail(edges, wall)
    out, back = unit(sub(head(edges, wall), here)), unit(sub(tail(edges, arriving), here))
    sine = cross(out, back)
    if sine < 0.0 or (sine < _STRAIGHT and out[0] * back[0] + out[1] * back[1] < 0.0):
        corner = made.corners[edges[wall].vertex]
        corner.out_x, corner.out_y = out
        corner.back_x, corner.back_y = back
        corner.side, corner.room = side, made.of_face[edges[wall].face]


@kernel
def _find_pockets(made: Rooms, count: int, exits: Ints) -> None:
    """Peel off, again and again, the rooms that have one way out."""
    for r in range(count):
        exits[r] = 0
        for e in range(made.rooms[r].first, made.rooms[r].end):
            exits[r] += made.sides[e].beyond != NONE
    for first in range(count):
        r = first
        while exits[r] == 1:
            e = made.rooms[r].first
            while made.sides[e].beyond == NONE or exits[made.sides[e].beyond] == 0:
                e += 1
            exits[r], made.rooms[r].way_out = 0, made.sides[e].beyond
            r = made.sides[e].beyond
            exits[r] -= 1
