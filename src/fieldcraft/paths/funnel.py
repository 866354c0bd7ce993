"""This module does string pulling: the funnel algorithm (Lee and Preparata, 1984) through a corridor of portals.

The string is taut across ground of equal weight. It gets a waypoint wherever the weight changes, which `refract` then
slides along its portal until the route obeys Snell's law (Mitchell and Papadimitriou, 1991).
"""

import math

import numpy as np

from fieldcraft.jit.decorators import kernel
from fieldcraft.navmesh.mesh import Mesh, head, tail
from fieldcraft.primitives.geometry import Point, distance, distance_squared, dot, lerp, orient, sub
from fieldcraft.primitives.tables import Table, position, row_type

WAYPOINT = row_type(
    x=np.float64,
    y=np.float64,
    weight=np.float64,  # of the leg to the next waypoint
    portal=np.int64,
    place=np.float64,  # on its portal: a waypoint strictly between 0 and 1 can slide, any other is held
    span_x=np.float64,  # the portal as a vector; this and the rest are Newton's working values
    span_y=np.float64,
    pivot=np.float64,
    coupling=np.float64,
    step=np.float64,
)

_DAMPING = 0.003  # a leg's stiffness along itself, which truly has none
_NEWTON_STEPS = 4
_STEP_SHARES = (1.0, 0.3, 0.1, 0.02, 0.003)
_SNAP = 1e-3  # a waypoint that slides this near to the end of its portal goes all the way
_SETTLED = 1e-5  # a relative gain that is not worth another step


@kernel
def slides(waypoints: Table, k: int) -> bool:
    free: bool = 0.0 < waypoints[k].place < 1.0
    return free


@kernel
def _add_waypoint(waypoints: Table, k: int, p: Point, weight: float, portal: int, place: float) -> int:
    waypoint = waypoints[k]
    waypoint.x, waypoint.y, waypoint.weight, waypoint.portal, waypoint.place = p[0], p[1], weight, portal, place
    return k + 1


@kernel
def _portal_point(edges: Table, e: int, place: float) -> Point:
    return head(edges, e) if place == 1.0 else lerp(tail(edges, e), head(edges, e), place)


@kernel
def pull_string(mesh: Mesh, portals: Table, count: int, start: Point, face: int, goal: Point, waypoints: Table) -> int:
    """Knots at the ends, on each border, and at the corners between them. Returns how many."""
    edges, weight, near = mesh.edges, mesh.weights[face], 4.0 * mesh.frame[0].tolerance
    size, first = _add_waypoint(waypoints, 0, start, weight, -1, 0.0), 0
    for k in range(count):
        e = portals[k].edge
        beyond = mesh.weights[edges[edges[e].twin].face]
        if beyond != weight:
            p = _portal_point(edges, e, portals[k].place)
            if k > first:
                size = _funnel(edges, portals, first, k, p, near, waypoints, size)
            size, first, weight = _add_waypoint(waypoints, size, p, beyond, k, portals[k].place), k + 1, beyond
    size = _funnel(edges, portals, first, count, goal, near, waypoints, size)
    return _add_waypoint(waypoints, size, goal, 0.0, count, 0.0)


@kernel
def _funnel(
    edges: Table, portals: Table, first: int, last: int, end: Point, near: float, waypoints: Table, size: int
) -> int:
    """Add the corners of the shortest way from the latest waypoint through portals[first:last] to `end`."""
    apex = left = right = position(waypoints[size - 1])
    weight = waypoints[size - 1].weight
    k = left_portal = right_portal = first
    while k <= last:
        r, l = (tail(edges, portals[k].edge), head(edges, portals[k].edge)) if k < last else (end, end)  # noqa: E741
        bend = -1.0
        if left == apex and right == apex:  # a corner that is all but at the apex has no direction to speak of
            if 0.0 < distance_squared(apex, r) <= near * near:
                bend, right, right_portal = 0.0, r, k
            elif 0.0 < distance_squared(apex, l) <= near * near:
                bend, left, left_portal = 1.0, l, k
        if k == last and distance_squared(apex, end) <= near * near:
            break
        if bend < 0.0 and r != right and orient(apex, right, r) >= 0.0:
            if _is_left_of(apex, left, r):
                bend = 1.0
            else:
                right, right_portal = r, k
        if bend < 0.0 and l != left and orient(apex, left, l) <= 0.0:
            if _is_left_of(apex, l, right) and (k > first or left != apex):
                bend = 0.0
            else:
                left, left_portal = l, k
        if bend >= 0.0:
            apex, k = (left, left_portal) if bend == 1.0 else (right, right_portal)
            size = _add_waypoint(waypoints, size, apex, weight, k, bend)
            left = right = apex
        k += 1
    return size


@kernel
def _is_left_of(apex: Point, p: Point, q: Point) -> bool:
    """Whether q is left of the ray through p. Straight behind does not count: an apex may lie on the portal itself."""
    return orient(apex, p, q) > max(0.0, -1e-6 * dot(sub(p, apex), sub(q, apex)))


@kernel
def cost_between(waypoints: Table, first: int, last: int) -> float:
    cost = 0.0
    for k in range(first, last):
        length = distance(position(waypoints[k]), position(waypoints[k + 1]))
        if length > 0.0:  # a leg of no length may pass between two blocked faces
            cost += waypoints[k].weight * length
    return cost


@kernel
def refract(edges: Table, portals: Table, waypoints: Table, size: int) -> float:
    """Slide the waypoints on borders towards Snell's law, one chain between held ones at a time. Returns the gain."""
    gain, first = 0.0, 0
    for last in range(1, size):
        if not slides(waypoints, last):
            if last > first + 1:
                gain += _relax_chain(edges, portals, waypoints, first, last)
            first = last
    return gain


@kernel
def _relax_chain(edges: Table, portals: Table, waypoints: Table, first: int, last: int) -> float:
    before = cost = cost_between(waypoints, first, last)
    for _ in range(_NEWTON_STEPS):
        if _newton_step(edges, portals, waypoints, first, last) < _SETTLED * cost:
            break
        tried = cost
        for share in _STEP_SHARES:
            tried = _slide(edges, portals, waypoints, first, last, share)
            if tried < cost:
                break
        if not tried < cost:
            _slide(edges, portals, waypoints, first, last, 0.0)
            break
        cost = tried
        for k in range(first + 1, last):
            portals[waypoints[k].portal].place = waypoints[k].place
    return before - cost


@kernel
def _slide(edges: Table, portals: Table, waypoints: Table, first: int, last: int, share: float) -> float:
    """Put the waypoints a share of their steps from where the portals have them. Returns the chain's cost."""
    for k in range(first + 1, last):
        portal, step = portals[waypoints[k].portal], share * waypoints[k].step
        place = portal.place + step
        place = 0.0 if step < 0.0 and place < _SNAP else 1.0 if step > 0.0 and place > 1.0 - _SNAP else place
        waypoints[k].place = place
        waypoints[k].x, waypoints[k].y = _portal_point(edges, portal.edge, place)
    return cost_between(waypoints, first, last)


@kernel
def _newton_step(edges: Table, portals: Table, waypoints: Table, first: int, last: int) -> float:
    """Solve the chain's tridiagonal system into `step`. Returns about twice the gain to expect."""
    for k in range(first, last + 1):
        waypoint = waypoints[k]
        waypoint.span_x, waypoint.span_y, waypoint.pivot, waypoint.coupling, waypoint.step = 0.0, 0.0, 1e-300, 0.0, 0.0
        if slides(waypoints, k):
            a, b = tail(edges, portals[waypoint.portal].edge), head(edges, portals[waypoint.portal].edge)
            waypoint.span_x, waypoint.span_y = b[0] - a[0], b[1] - a[1]
    expected = 0.0
    for k in range(first, last):
        here, there = waypoints[k], waypoints[k + 1]
        dx, dy = there.x - here.x, there.y - here.y
        if dx != 0.0 or dy != 0.0:
            inverse = 1.0 / math.sqrt(dx * dx + dy * dy)
            dx, dy, stiffness = dx * inverse, dy * inverse, here.weight * inverse
            along, across = dx * here.span_x + dy * here.span_y, dx * here.span_y - dy * here.span_x
            next_along, next_across = dx * there.span_x + dy * there.span_y, dx * there.span_y - dy * there.span_x
            here.step += here.weight * along
            there.step -= here.weight * next_along
            here.pivot += stiffness * (across * across + _DAMPING * along * along)
            there.pivot += stiffness * (next_across * next_across + _DAMPING * next_along * next_along)
            coupling = -stiffness * (across * next_across + _DAMPING * along * next_along)
            here.coupling = coupling / here.pivot
            there.pivot -= here.coupling * coupling
            there.step -= here.coupling * here.step
        here.step, expected = here.step / here.pivot, expected + here.step * here.step / here.pivot
    for k in range(last - 2, first, -1):
        waypoints[k].step -= waypoints[k].coupling * waypoints[k + 1].step
    return expected if expected < math.inf else 0.0
