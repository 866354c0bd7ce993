"""This module tests line of sight by a straight walk through the triangles (Devillers, Pion and Teillaud, 2002).

It asks only whether the way is clear, which takes two side tests for each face, and leaves the hard cases to `raycast`.
Using `raycast` for all takes 1.2 times as long (`python -m benchmarks.field twins`).
"""

import math
from typing import NamedTuple

from fieldcraft.jit.decorators import kernel
from fieldcraft.navmesh.locate import locate
from fieldcraft.navmesh.mesh import NONE, Mesh, head, tail
from fieldcraft.navmesh.raycast import plain_exit, raycast
from fieldcraft.primitives.geometry import Point, cross, distance, orient, sub
from fieldcraft.primitives.tables import wide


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
    edges, rightmost, leftmost = mesh.edges, sub(right, p), sub(left, p)
    near = _margin(mesh, rightmost) + _margin(mesh, leftmost)
    e = plain_exit(edges, face, p, rightmost, near)
    if e == NONE or cross(leftmost, sub(head(edges, e), p)) <= near:
        return NONE
    while True:
        a, b, twin = tail(edges, e), head(edges, e), edges[e].twin
        ends_here = max(orient(a, b, right), orient(a, b, left)) >= -mesh.frame[0].tolerance * edges[e].length
        if ends_here or twin == NONE or mesh.weights[edges[twin].face] == math.inf:
            return e
        apex = sub(tail(edges, edges[twin].prev), p)
        passes_right, passes_left = cross(leftmost, apex) > near, cross(rightmost, apex) < -near
        if passes_right == passes_left:
            return e
        e = wide(edges[twin].next) if passes_right else wide(edges[twin].prev)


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
    while e != NONE:
        a, b, twin = tail(edges, e), head(edges, e), edges[e].twin
        short = orient(a, b, q)
        if short >= -tolerance * edges[e].length:
            return Sightline(True, 1.0, wide(edges[e].face), NONE)
        if twin == NONE or mesh.weights[edges[twin].face] == math.inf:
            before = orient(a, b, p)
            return Sightline(False, max(0.0, before / (before - short)), wide(edges[e].face), e)
        side = cross(way, sub(tail(edges, edges[twin].prev), p))
        e = wide(edges[twin].next) if side > near else wide(edges[twin].prev) if side < -near else NONE
    ray = raycast(mesh, face, p, q)
    return Sightline(ray.clear, 1.0 if ray.clear else ray.reach / distance(p, q), ray.face, ray.wall)
