"""This module extracts a path corridor, the portals that a route crosses in order, by descending a cost field.

A portal is the half-edge by which the route leaves a face: its tail is on the route's right and its head on the left.
"""

import math

import numpy as np

from fieldcraft.jit.decorators import kernel
from fieldcraft.navmesh.mesh import NONE, Mesh, head, tail, turn
from fieldcraft.paths.field_dstar.interpolation import in_edge_frame, through_edge, to_corner, weight_beyond
from fieldcraft.primitives.geometry import Point, distance, lerp, orient
from fieldcraft.primitives.tables import Floats, Table, row_type

PORTAL = row_type(
    place=np.float64,  # from 0 at the tail to 1 at the head; matters only where the weight changes
    edge=np.int64,
)

_SHORTEST_DIP = 0.01  # of an edge's length


def corridor_capacity(face_count: int) -> int:
    """A descent crosses at most `face_count` edges freely; then it passes each vertex, and so each half-edge, once."""
    return 8 * face_count + 8


@kernel
def add_portal(mesh: Mesh, portals: Table, count: int, e: int, place: float) -> int:
    """Returns the new count. Going straight back undoes the last portal, unless the route ran along cheaper ground."""
    if count > 0 and portals[count - 1].edge == mesh.edges[e].twin:
        cheaper = mesh.weights[mesh.edges[e].face] < weight_beyond(mesh.edges, mesh.weights, e)
        if not cheaper or abs(portals[count - 1].place + place - 1.0) < _SHORTEST_DIP:
            return count - 1
    portals[count].edge, portals[count].place = e, place
    return count + 1


@kernel
def step_round(edges: Table, spoke: int, clockwise: bool) -> tuple[int, int]:
    """One step round the tail of `spoke`: the portal passed, and the next face's spoke, which is NONE at a wall."""
    portal = spoke if clockwise else edges[spoke].prev
    twin = edges[portal].twin
    return portal, edges[twin].next if clockwise and twin != NONE else twin


@kernel
def obstruction(mesh: Mesh, spoke: int, last: int, clockwise: bool) -> int:
    """What lies between two spokes of a vertex, one way round: 0 open ground, 1 a blocked face, 2 a wall."""
    found, first = 0, spoke
    while spoke != last:
        spoke = step_round(mesh.edges, spoke, clockwise)[1]
        if spoke == NONE or spoke == first:  # noqa: SIM109
            return 2
        if mesh.weights[mesh.edges[spoke].face] == math.inf:
            found = 1
    return found


@kernel
def _go_round(mesh: Mesh, portals: Table, count: int, spoke: int, last: int, clockwise: bool) -> int:
    """Add the portals between two spokes of a vertex, the preferred way round if that is no worse than the other."""
    ahead = obstruction(mesh, spoke, last, clockwise)
    if ahead > 0 and obstruction(mesh, spoke, last, not clockwise) < ahead:
        clockwise = not clockwise
    while spoke != last:
        portal, spoke = step_round(mesh.edges, spoke, clockwise)
        count = add_portal(mesh, portals, count, portal, 0.0 if clockwise else 1.0)
    return count


@kernel
def _exit_by(mesh: Mesh, costs: Floats, e: int, p: Point, ceiling: float) -> tuple[float, float, float]:
    """The cost from p through edge e, the place on it, and the cost left there, which must be under `ceiling`."""
    edges = mesh.edges
    weight = mesh.weights[edges[e].face]
    a, b = costs[edges[e].vertex], costs[edges[edges[e].next].vertex]
    beyond = weight_beyond(edges, mesh.weights, e)
    pace = 1.0 / min(weight, beyond, 1.0)  # a field keeps no radii: take the front to be about as flat as it can be
    local = in_edge_frame(edges, e, p)
    cost, _, place = through_edge(edges[e].length, local, weight, beyond, (a, b), (a * pace, b * pace))
    if cost == math.inf:
        return cost, 0.0, 0.0
    left = cost - weight * distance(p, lerp(tail(edges, e), head(edges, e), place))
    return cost if left < ceiling else math.inf, place, left


@kernel
def best_exit(
    mesh: Mesh, costs: Floats, face: int, came: int, p: Point, ceiling: float
) -> tuple[float, int, float, float]:
    """How to leave a face from p, other than by edge `came`: the cost, an edge, the place on it, and the cost left.

    The place is 0 for the way to the edge's tail.
    """
    best, edge, place, left = math.inf, NONE, 0.0, 0.0
    for e in range(3 * face, 3 * face + 3):
        there = costs[mesh.edges[e].vertex]
        cost = there + to_corner(mesh.edges, mesh.weights, e, p)[0]
        if cost < best:
            best, edge, place, left = cost, e, 0.0, there
        if e != came:
            cost, at, there = _exit_by(mesh, costs, e, p, ceiling)
            if cost < best:
                best, edge, place, left = cost, e, at, there
    return best, edge, place, left


@kernel
def _leave_vertex(
    mesh: Mesh, costs: Floats, v: int, root: Point, root_face: int, ceiling: float
) -> tuple[int, int, float, float]:
    """The spoke of the face to go on through, then an edge, a place and the cost left as in `best_exit`.

    The edge is NONE for the way to the root.
    """
    edges = mesh.edges
    best, chosen, edge, place, left = math.inf, NONE, NONE, 0.0, 0.0
    spoke = first = mesh.vertices[v].edge
    while spoke != NONE:
        weight, far, back = mesh.weights[edges[spoke].face], edges[spoke].next, edges[spoke].prev
        if edges[spoke].face == root_face:
            cost = to_corner(mesh.edges, mesh.weights, spoke, root)[0]
            if cost <= costs[v] * (1.0 + 1e-9):
                return spoke, NONE, 0.0, 0.0
        if weight < math.inf:
            for corner, link in ((far + 0, spoke + 0), (back + 0, back + 0)):
                there = costs[edges[corner].vertex]
                cost = there + weight * edges[link].length
                if cost < best and there < costs[v]:
                    best, chosen, edge, place, left = cost, spoke, corner, 0.0, there
            cost, at, there = _exit_by(mesh, costs, far, tail(edges, spoke), ceiling)
            if cost < best:
                best, chosen, edge, place, left = cost, spoke, far, at, there
        spoke = turn(edges, spoke, first)
    return chosen, edge, place, left


@kernel
def descend(
    mesh: Mesh, costs: Floats, p: Point, e: int, place: float, left: float, root: Point, root_face: int, portals: Table
) -> int:
    """Follow the field from p, with a first step as `best_exit` gives it, down to the root.

    Returns the number of portals, or NONE if the field leads elsewhere.
    """
    edges = mesh.edges
    count, lowest, free_steps = 0, math.inf, len(mesh.weights)
    while count + len(mesh.weights) < len(portals):
        if place > 0.0:
            count = add_portal(mesh, portals, count, e, place)
            p, came = lerp(tail(edges, e), head(edges, e), place), edges[e].twin
            if edges[came].face == root_face:
                return count
            free_steps -= 1
            _, e, place, left = best_exit(mesh, costs, edges[came].face, came, p, left if free_steps > 0 else -math.inf)
            continue

        _, border, at = to_corner(mesh.edges, mesh.weights, e, p)
        if border != NONE:
            count = add_portal(mesh, portals, count, border, at)
            e = step_round(edges, e, border == e)[1]
        if left >= lowest:  # interpolation has led in a circle: from here on, keep to the vertices
            free_steps = 0
        lowest, corner = left, tail(edges, e)
        ceiling = left if free_steps > 0 else -math.inf
        spoke, onward, place, left = _leave_vertex(mesh, costs, edges[e].vertex, root, root_face, ceiling)
        if spoke == NONE:
            return NONE
        border, after = NONE, root
        if onward == NONE:
            _, border, at = to_corner(mesh.edges, mesh.weights, spoke, root)
            if border != NONE:
                spoke = step_round(edges, spoke, border == spoke)[1]
        else:
            after = lerp(tail(edges, onward), head(edges, onward), place)
        count = _go_round(mesh, portals, count, e, spoke, orient(p, corner, after) > 0.0)
        if onward == NONE:
            return count if border == NONE else add_portal(mesh, portals, count, edges[border].twin, 1.0 - at)
        p, e = corner, onward
    return NONE
