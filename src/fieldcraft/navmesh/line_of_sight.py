"""This module tests line of sight by a straight walk through the triangles (Devillers, Pion and Teillaud, 2002).

It asks only whether the way is clear, which takes two side tests for each face, and leaves the hard cases to `raycast`.
Using `raycast` for all takes 1.2 times as long (`python -m benchmarks.field twins`).
"""

import math
from typing import NamedTuple

import numpy as np

from fieldcraft.jit.decorators import kernel
from fieldcraft.navmesh.locate import locate
from fieldcraft.navmesh.mesh import NONE, Mesh, head, tail
from fieldcraft.navmesh.raycast import plain_exit, raycast
from fieldcraft.primitives.geometry import Point, cross, distance, orient, sub
from fieldcraft.primitives.tables import Row, Table, position, wide


class Sightline(NamedTuple):
    clear: bool
    share: float  # of the way, that was covered
    face: int  # holds the point reached
    wall: int  # as in a `RayHit`


@kernel
def relocate(mesh: Mesh, before: int, p: Point) -> int:
    """As `locate`, and quicker for a point that is still in the face that it was in before."""
    edges, inside = mesh.edges, before != NONE
    for e in range(3 * before, 3 * before + 3 * inside):
        inside &= orient(tail(edges, e), head(edges, e), p) > mesh.frame[0].tolerance * edges[e].length
    return before if inside else locate(mesh, p)


@kernel
def line_of_sight(mesh: Mesh, face: int, p: Point, q: Point) -> Sightline:
    """As `raycast`, to which it leaves a ray that comes within the tolerance of a corner."""
    return line_of_sight_from(mesh, face, NONE, p, q)


@kernel
def common_exit(mesh: Mesh, face: int, p: Point, right: Point, left: Point) -> int:
    """The furthest edge that all rays from p to the line between `right` and `left` come to, or NONE."""
    rightmost, leftmost = sub(right, p), sub(left, p)
    near = _margin(mesh, rightmost) + _margin(mesh, leftmost)
    e = plain_exit(mesh.edges, face, p, rightmost, near)
    if e == NONE or cross(leftmost, sub(head(mesh.edges, e), p)) <= near:
        return NONE
    return common_exit_from(mesh, e, p, right, left)


@kernel
def common_exit_from(mesh: Mesh, e: int, p: Point, right: Point, left: Point) -> int:
    """As `common_exit`, for rays that are known to come to edge e."""
    edges, rightmost, leftmost = mesh.edges, sub(right, p), sub(left, p)
    near, a, b = _margin(mesh, rightmost) + _margin(mesh, leftmost), tail(edges, e), head(edges, e)
    while True:
        edge = _edge(edges, e)
        if max(orient(a, b, right), orient(a, b, left)) >= -mesh.frame[0].tolerance * edge.length or _stops(mesh, edge):
            return e
        entered = _edge(edges, edge.twin)
        apex = position(_edge(edges, entered.prev))
        if cross(leftmost, sub(apex, p)) > near:
            e, b = wide(entered.next), apex
        elif cross(rightmost, sub(apex, p)) < -near:
            e, a = wide(entered.prev), apex
        else:
            return e


@kernel
def _edge(edges: Table, e: int) -> Row:
    """A walk waits for each edge in turn, and an unsigned index spares it the test for a negative one."""
    return edges[np.uint64(e)]


@kernel
def _stops(mesh: Mesh, edge: Row) -> bool:
    return bool(edge.twin == NONE or mesh.weights[np.uint32(_edge(mesh.edges, edge.twin).face)] == math.inf)


@kernel
def _margin(mesh: Mesh, way: Point) -> float:
    """Of a cross product with `way`: what may be within twice the tolerance of the ray."""
    return float(2.0 * mesh.frame[0].tolerance * (abs(way[0]) + abs(way[1])))


@kernel
def line_of_sight_from(mesh: Mesh, face: int, reached: int, p: Point, q: Point) -> Sightline:
    """As `line_of_sight`, for a ray that is known to come to the edge `reached`, unless that is NONE."""
    edges, way, tolerance = mesh.edges, sub(q, p), mesh.frame[0].tolerance
    near = _margin(mesh, way)
    e = plain_exit(edges, face, p, way, near) if reached == NONE else reached
    if e != NONE:
        a, b = position(_edge(edges, e)), position(_edge(edges, _edge(edges, e).next))
        while True:
            edge, short = _edge(edges, e), orient(a, b, q)
            if short >= -tolerance * edge.length:
                return Sightline(True, 1.0, wide(edge.face), NONE)
            if _stops(mesh, edge):
                before = orient(a, b, p)
                return Sightline(False, max(0.0, before / (before - short)), wide(edge.face), e)
            entered = _edge(edges, edge.twin)
            apex = position(_edge(edges, entered.prev))
            side = cross(way, sub(apex, p))
            if side > near:
                e, b = wide(entered.next), apex
            elif side < -near:
                e, a = wide(entered.prev), apex
            else:
                break
    ray = raycast(mesh, face, p, q)
    return Sightline(ray.clear, 1.0 if ray.clear else ray.reach / distance(p, q), ray.face, ray.wall)
