"""This module merges triangles into convex polygons (Hertel and Mehlhorn, 1983), so a search crosses fewer sides.

A polygon's sides are consecutive rows, anticlockwise. Polygons that hang off the rest as a tree are dead ends: a
shortest path enters one only to start or end there. The others come first, and so share the processor's cache.
"""

from typing import NamedTuple

import numpy as np

from fieldcraft.jit.decorators import entry, kernel
from fieldcraft.navmesh.mesh import NONE, Mesh, head, tail
from fieldcraft.primitives.geometry import Point, add, cross, dot, left_of, orient, sub, unit
from fieldcraft.primitives.tables import Ints, Row, Table, row_type

SIDE = row_type(
    x=np.float64,  # the tail; `tail`, `head` and `inset` work on sides as they do on a mesh's edges
    y=np.float64,
    length=np.float64,
    corner=np.uint32,  # unsigned indices spare the test for a negative one
    next=np.uint32,
    twin=np.int32,
    beyond=np.int32,  # the polygon across it; NONE on a wall
)
POLYGON = row_type(first=np.int32, end=np.int32, way_out=np.int32)  # way_out: NONE unless the polygon is in a dead end
CORNER = row_type(  # one for each vertex of the mesh
    x=np.float64,
    y=np.float64,
    out_x=np.float64,  # unit vectors along its two walls: the floor spreads anticlockwise from `out` to `back`
    out_y=np.float64,
    back_x=np.float64,
    back_y=np.float64,
    side=np.int32,  # the wall along `out`; NONE where the floor spans under half a turn, so no path bends
    polygon=np.int32,  # the polygon of that side
    vertex=np.int32,
    juts=np.bool_,  # the floor spans half a turn even without the dead ends
)
RING_LINK = row_type(next=np.int32, prev=np.int32, side=np.int32)  # for a half-edge; no next once it is merged away
_FACE = row_type(exits=np.int32, way_out=np.int32)  # way_out: an edge

_STRAIGHT = 1e-9  # the sine below which two walls count as one


class ConvexPolygons(NamedTuple):
    sides: Table
    polygons: Table
    corners: Table
    of_face: Ints


def merge_faces(mesh: Mesh) -> ConvexPolygons:
    edges, faces, vertices = mesh.edges, len(mesh.weights), len(mesh.vertices)
    inner = np.flatnonzero(edges["twin"] > np.arange(len(edges)))
    longest_first = inner[np.argsort(-edges["length"][inner], kind="stable")].astype(np.int32)
    made = ConvexPolygons(
        np.empty(3 * faces, SIDE), np.empty(faces, POLYGON), np.zeros(vertices, CORNER), np.empty(faces, np.int32)
    )
    scratch = np.empty(len(edges), RING_LINK), np.empty(faces, _FACE), np.full(vertices, NONE, np.int32)
    sides, polygons = _merge(edges, longest_first, mesh.cells[mesh.cells[0] :], *scratch, made)
    return made._replace(sides=made.sides[:sides], polygons=made.polygons[:polygons])


@kernel
def next_spoke(convex: ConvexPolygons, spoke: int, polygon: int) -> tuple[int, int]:
    """The next side anticlockwise that leaves the tail of `spoke`, and its polygon; NONE at a wall."""
    arriving = convex.sides[spoke - 1 if spoke > convex.polygons[polygon].first else convex.polygons[polygon].end - 1]
    return arriving.twin + 0, arriving.beyond + 0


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
def _merge(
    edges: Table, order: Ints, by_place: Ints, links: Table, faces: Table, corner_of: Ints, made: ConvexPolygons
) -> tuple[int, int]:
    """Fill in `made`, merging across the edges in `order`; returns how many sides and polygons there are."""
    _find_dead_ends(edges, faces)
    for e in range(len(edges)):
        links[e].next, links[e].prev, links[e].side = edges[e].next, edges[e].prev, NONE
    for e in order:
        if _in_dead_end(edges, faces, e) == _in_dead_end(edges, faces, edges[e].twin):
            merge_across(edges, links, e)

    sides = polygons = corners = 0
    for dead_ends in range(2):
        for face in by_place:
            for e in range(3 * face, 3 * face + 3):
                if links[e].next != NONE and links[e].side == NONE and _in_dead_end(edges, faces, e) == dead_ends:
                    sides, corners = add_polygon(edges, links, corner_of, made, e, polygons, sides, corners)
                    polygons += 1
    for e in range(len(edges)):
        if links[e].next != NONE and edges[e].twin != NONE:
            side = made.sides[links[e].side]
            side.twin, side.beyond = links[edges[e].twin].side, made.of_face[edges[edges[e].twin].face]
            if faces[edges[e].face].way_out == e:
                made.polygons[made.of_face[edges[e].face]].way_out = side.beyond
    for e in range(len(edges)):
        if edges[e].twin == NONE:
            corner = made.corners[corner_of[edges[e].vertex]]
            if describe_corner(corner, edges, made, e):
                corner.side, corner.polygon = links[e].side, made.of_face[edges[e].face]
    return sides, polygons


@kernel
def _find_dead_ends(edges: Table, faces: Table) -> None:
    """Peel off, again and again, the faces that have one way out."""
    for face in range(len(faces)):
        faces[face].exits, faces[face].way_out = 0, NONE
        for e in range(3 * face, 3 * face + 3):
            faces[face].exits += edges[e].twin != NONE
    for face in range(len(faces)):
        while faces[face].exits == 1:
            e = 3 * face
            while edges[e].twin == NONE or _in_dead_end(edges, faces, edges[e].twin):
                e += 1
            faces[face].exits, faces[face].way_out = 0, e
            face = edges[edges[e].twin].face
            faces[face].exits -= 1


@kernel
def _in_dead_end(edges: Table, faces: Table, e: int) -> bool:
    inside: bool = faces[edges[e].face].way_out != NONE
    return inside


@kernel
def merge_across(edges: Table, links: Table, e: int) -> None:
    """Join the rings on the two sides of edge e, if that makes a convex one."""
    one, other = links[e], links[edges[e].twin]
    if _stays_convex(edges, one.prev, other.next) and _stays_convex(edges, other.prev, one.next):
        links[one.prev].next, links[other.next].prev = other.next, one.prev
        links[other.prev].next, links[one.next].prev = one.next, other.prev
        one.next = other.next = NONE


@kernel
def _stays_convex(edges: Table, arriving: int, leaving: int) -> bool:
    turn = orient(tail(edges, arriving), tail(edges, leaving), head(edges, leaving))
    return edges[arriving].twin != leaving and turn >= 0.0


@kernel
def add_polygon(
    edges: Table, links: Table, corner_of: Ints, made: ConvexPolygons, e: int, polygon: int, sides: int, corners: int
) -> tuple[int, int]:
    """Number the ring of edges that e is in. Returns the new counts of sides and corners."""
    first = sides
    while links[e].side == NONE:
        edge, side, links[e].side = edges[e], made.sides[sides], sides
        if corner_of[edge.vertex] == NONE:
            corner_of[edge.vertex], corners = corners, corners + 1
        corner = made.corners[corner_of[edge.vertex]]
        corner.x, corner.y, corner.side, corner.vertex = edge.x, edge.y, NONE, edge.vertex
        side.x, side.y, side.length, side.corner = edge.x, edge.y, edge.length, corner_of[edge.vertex]
        side.next, side.twin, side.beyond = sides + 1, NONE, NONE
        made.of_face[edge.face], spoke = polygon, edge.next
        while spoke != links[e].next:  # the faces between this side and the next
            made.of_face[edges[edges[spoke].twin].face], spoke = polygon, edges[edges[spoke].twin].next
        sides, e = sides + 1, links[e].next
    made.sides[sides - 1].next = first
    made.polygons[polygon].first, made.polygons[polygon].end, made.polygons[polygon].way_out = first, sides, NONE
    return sides, corners


@kernel
def describe_corner(corner: Row, edges: Table, convex: ConvexPolygons, wall: int) -> bool:
    """Walk round the tail of `wall`. Returns whether a path can bend there."""
    here, spoke = tail(edges, wall), wall
    out = back = core_out = core_back = unit(sub(head(edges, wall), here))
    has_core = False
    while spoke != NONE:
        behind, back = back, unit(sub(tail(edges, edges[spoke].prev), here))
        if convex.polygons[convex.of_face[edges[spoke].face]].way_out == NONE:
            core_out, core_back, has_core = core_out if has_core else behind, back, True
        spoke = edges[edges[spoke].prev].twin
    corner.out_x, corner.out_y = out
    corner.back_x, corner.back_y = back
    corner.juts = _spans_half_a_turn(core_out, core_back) and _spans_half_a_turn(out, back)
    return _spans_half_a_turn(out, back)


@kernel
def _spans_half_a_turn(first: Point, last: Point) -> bool:
    return cross(first, last) < (_STRAIGHT if dot(first, last) < 0.0 else 0.0)
