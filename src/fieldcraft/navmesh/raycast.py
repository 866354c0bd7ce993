"""This module casts rays by a straight walk from face to face (Devillers, Pion and Teillaud, 2002), and prices them.

The floor includes its outline, so a ray may graze a corner or run along a wall. Blocked faces stop it as walls do.
"""

import math
from typing import NamedTuple

from fieldcraft.jit.decorators import kernel
from fieldcraft.navmesh.mesh import NONE, Mesh, edge_weight, head, tail, turn
from fieldcraft.primitives.geometry import Point, distance, dot, orient, scale, sub
from fieldcraft.primitives.tables import Table, position, wide

GRAZE = 16.0  # in tolerances: how far a route along a wall may stray into it


class RayHit(NamedTuple):
    clear: bool
    reach: float  # the distance covered
    cost: float  # that distance, weighted; along an edge the cheaper side counts
    face: int  # holds the point reached
    wall: int  # the edge that stopped the ray, or one that leaves the corner that did; NONE if clear


@kernel
def raycast(mesh: Mesh, face: int, p: Point, q: Point) -> RayHit:
    """Follow the segment from p, which lies in `face`, towards q."""
    edges, tolerance = mesh.edges, mesh.frame[0].tolerance
    length = distance(p, q)
    near = 2.0 * tolerance
    if length <= tolerance or _well_inside(edges, face, q, near):
        return RayHit(True, length, length * mesh.weights[face], face, NONE)
    direction = scale(sub(q, p), 1.0 / length)
    reach, cost = 0.0, 0.0
    e, at_corner = first_exit(edges, face, p, direction, near)

    for _ in range(len(edges)):  # never exhausted on a sound mesh
        if at_corner:
            weight, t = _corner_weight(mesh, e, p, direction, near), dot(sub(tail(edges, e), p), direction)
        else:
            weight = mesh.weights[edges[e].face]
            e, arrived = _run_on(mesh, e, p, q, direction, tolerance)
            t = length if arrived else _crossing(edges, e, p, direction)
        face = edges[e].face
        if t >= length - tolerance:
            return RayHit(True, length, cost + (length - reach) * weight, wide(face), NONE)
        if t > reach:
            cost += (t - reach) * weight
            reach = t

        onward, at_corner = next_exit(mesh, e, at_corner, p, direction, near)
        if onward == NONE:
            break
        e = onward
    return RayHit(False, reach, cost, wide(face), wide(e))


@kernel
def _well_inside(edges: Table, face: int, q: Point, margin: float) -> bool:
    a, b, c = edges[3 * face], edges[3 * face + 1], edges[3 * face + 2]
    spare = orient(position(a), position(b), q) - margin * a.length
    spare = min(spare, orient(position(b), position(c), q) - margin * b.length)
    return bool(min(spare, orient(position(c), position(a), q) - margin * c.length) > 0.0)


@kernel
def _run_on(mesh: Mesh, e: int, p: Point, q: Point, direction: Point, tolerance: float) -> tuple[int, bool]:
    """Cross edge e and those after it for as long as nothing happens: no wall, corner or change of weight.

    Returns the first edge that is not crossed, and whether q comes before it. Most of a ray's time is spent here.
    """
    edges, weight = mesh.edges, mesh.weights[mesh.edges[e].face]
    for _ in range(len(edges)):
        edge = edges[e]
        if orient(position(edge), head(edges, e), q) >= -tolerance * edge.length:
            return e, True
        if edge.twin == NONE:
            break
        entered = edges[edge.twin]
        side, ahead, behind = _side(edges, entered.prev, p, direction), entered.next, entered.prev
        if abs(side) <= 2.0 * tolerance or mesh.weights[entered.face] != weight:
            break
        e = ahead if side > 0.0 else behind
    return e, False


@kernel
def _side(edges: Table, e: int, p: Point, direction: Point) -> float:
    """How far the tail of e lies to the left of the ray."""
    side: float = direction[0] * (edges[e].y - p[1]) - direction[1] * (edges[e].x - p[0])
    return side


@kernel
def _crossing(edges: Table, e: int, p: Point, direction: Point) -> float:
    """How far along the ray it crosses edge e, whose ends lie on either side of it."""
    following = edges[e].next
    right, left = _side(edges, e, p, direction), _side(edges, following, p, direction)
    start, end = dot(sub(tail(edges, e), p), direction), dot(sub(tail(edges, following), p), direction)
    return start + (end - start) * right / (right - left)


# `first_exit` and `next_exit` find where the ray leaves a face:
# (e, False) across edge e, (e, True) at the tail of e.


@kernel
def first_exit(edges: Table, face: int, p: Point, direction: Point, near: float) -> tuple[int, bool]:
    e = plain_exit(edges, face, p, direction, near)
    return (_first_corner(edges, face, p, direction, near), True) if e == NONE else (e, False)


@kernel
def next_exit(mesh: Mesh, e: int, at_corner: bool, p: Point, direction: Point, near: float) -> tuple[int, bool]:
    """Where the ray leaves the next face. The edge is NONE if it cannot go on."""
    if at_corner:
        return _leave_corner(mesh, e, p, direction, near)
    return _cross_edge(mesh, e, p, direction, near)


@kernel
def exit_reach(edges: Table, e: int, at_corner: bool, p: Point, direction: Point) -> float:
    """How far along the ray an exit is."""
    return dot(sub(tail(edges, e), p), direction) if at_corner else _crossing(edges, e, p, direction)


@kernel
def plain_exit(edges: Table, face: int, p: Point, direction: Point, near: float) -> int:
    """The edge by which the ray leaves the face, if it passes both ends by more than `near`; or NONE."""
    e = 3 * face
    a, b, c = _side(edges, e, p, direction), _side(edges, e + 1, p, direction), _side(edges, e + 2, p, direction)
    first, second, third = (a < -near) & (b > near), (b < -near) & (c > near), (c < -near) & (a > near)
    return e + second + 2 * third if first | second | third else NONE  # one branch to guess, and an easy one


@kernel
def _first_corner(edges: Table, face: int, p: Point, direction: Point, near: float) -> int:
    """The furthest corner on the ray, or else the nearest to it."""
    corner, furthest, nearest, least = NONE, -math.inf, NONE, math.inf
    for e in range(3 * face, 3 * face + 3):
        side = _side(edges, e, p, direction)
        t = dot(sub(tail(edges, e), p), direction)
        if abs(side) <= near and t > furthest:
            corner, furthest = e, t
        if abs(side) < least:
            nearest, least = e, abs(side)
    return nearest if corner == NONE else corner


@kernel
def _cross_edge(mesh: Mesh, e: int, p: Point, direction: Point, near: float) -> tuple[int, bool]:
    twin = mesh.edges[e].twin
    if twin == NONE or mesh.weights[mesh.edges[twin].face] == math.inf:
        return NONE, False
    entered = mesh.edges[twin]
    side = _side(mesh.edges, entered.prev, p, direction)
    if side > near:
        return entered.next, False
    return entered.prev, side >= -near


@kernel
def _leave_corner(mesh: Mesh, corner: int, p: Point, direction: Point, near: float) -> tuple[int, bool]:
    edges = mesh.edges
    here = dot(sub(tail(edges, corner), p), direction)
    first = mesh.vertices[edges[corner].vertex].edge
    spoke = first
    while spoke != NONE:
        if mesh.weights[edges[spoke].face] < math.inf:
            b, c = edges[spoke].next, edges[spoke].prev
            b_side, c_side = _side(edges, b, p, direction), _side(edges, c, p, direction)
            if b_side < -near and c_side > near:
                return b, False
            if abs(b_side) <= near and dot(sub(tail(edges, b), p), direction) > here:
                return b, True
            if abs(c_side) <= near and dot(sub(tail(edges, c), p), direction) > here:
                return c, True
        spoke = turn(edges, spoke, first)
    return NONE, False


@kernel
def _corner_weight(mesh: Mesh, e: int, p: Point, direction: Point, near: float) -> float:
    """The weight of the leg that ends at the tail of e, which may run along an edge."""
    edges = mesh.edges
    weight: float = mesh.weights[edges[e].face]
    if abs(_side(edges, edges[e].next, p, direction)) <= near:
        weight = min(weight, edge_weight(mesh, e))
    if abs(_side(edges, edges[e].prev, p, direction)) <= near:
        weight = min(weight, edge_weight(mesh, edges[e].prev))
    return weight
