"""The cheapest polyline through a fixed corridor: taut across even ground, refracted where the weight changes."""

import math

import numpy as np

from fieldcraft.jit.decorators import kernel
from fieldcraft.navmesh.mesh import Mesh, head, tail
from fieldcraft.primitives.geometry import Point, distance, distance_squared, dot, lerp, orient, sub
from fieldcraft.primitives.tables import Table, position, row_type

KNOT = row_type(
    x=np.float64,
    y=np.float64,
    weight=np.float64,  # of the leg to the next knot
    gate=np.int64,
    place=np.float64,  # on its gate: a knot strictly between 0 and 1 can slide, any other is held
    span_x=np.float64,  # the gate as a vector; this and the rest are Newton's working values
    span_y=np.float64,
    pivot=np.float64,
    coupling=np.float64,
    step=np.float64,
)

_DAMPING = 0.003  # a leg's stiffness along itself, which truly has none
_NEWTON_STEPS = 4
_STEP_SHARES = (1.0, 0.3, 0.1, 0.02, 0.003)
_SNAP = 1e-3  # a knot that slides this near to the end of its gate goes all the way
_SETTLED = 1e-5  # a relative gain that is not worth another step


@kernel
def slides(knots: Table, k: int) -> bool:
    free: bool = 0.0 < knots[k].place < 1.0
    return free


@kernel
def _tie(knots: Table, k: int, p: Point, weight: float, gate: int, place: float) -> int:
    knot = knots[k]
    knot.x, knot.y, knot.weight, knot.gate, knot.place = p[0], p[1], weight, gate, place
    return k + 1


@kernel
def _gate_point(edges: Table, e: int, place: float) -> Point:
    return head(edges, e) if place == 1.0 else lerp(tail(edges, e), head(edges, e), place)


@kernel
def pull_taut(mesh: Mesh, gates: Table, count: int, start: Point, face: int, goal: Point, knots: Table) -> int:
    """Knots at the ends, on each border, and at the corners between them. Returns how many."""
    edges, weight, near = mesh.edges, mesh.weights[face], 4.0 * mesh.frame[0].tolerance
    size, first = _tie(knots, 0, start, weight, -1, 0.0), 0
    for k in range(count):
        e = gates[k].edge
        beyond = mesh.weights[edges[edges[e].twin].face]
        if beyond != weight:
            p = _gate_point(edges, e, gates[k].place)
            if k > first:
                size = _funnel(edges, gates, first, k, p, near, knots, size)
            size, first, weight = _tie(knots, size, p, beyond, k, gates[k].place), k + 1, beyond
    size = _funnel(edges, gates, first, count, goal, near, knots, size)
    return _tie(knots, size, goal, 0.0, count, 0.0)


@kernel
def _funnel(edges: Table, gates: Table, first: int, last: int, end: Point, near: float, knots: Table, size: int) -> int:
    """Add the corners of the shortest way from the latest knot through gates[first:last] to `end`."""
    apex = left = right = position(knots[size - 1])
    weight = knots[size - 1].weight
    k = left_gate = right_gate = first
    while k <= last:
        r, l = (tail(edges, gates[k].edge), head(edges, gates[k].edge)) if k < last else (end, end)  # noqa: E741
        bend = -1.0
        if left == apex and right == apex:  # a corner that is all but at the apex has no direction to speak of
            if 0.0 < distance_squared(apex, r) <= near * near:
                bend, right, right_gate = 0.0, r, k
            elif 0.0 < distance_squared(apex, l) <= near * near:
                bend, left, left_gate = 1.0, l, k
        if k == last and distance_squared(apex, end) <= near * near:
            break
        if bend < 0.0 and r != right and orient(apex, right, r) >= 0.0:
            if _is_left_of(apex, left, r):
                bend = 1.0
            else:
                right, right_gate = r, k
        if bend < 0.0 and l != left and orient(apex, left, l) <= 0.0:
            if _is_left_of(apex, l, right) and (k > first or left != apex):
                bend = 0.0
            else:
                left, left_gate = l, k
        if bend >= 0.0:
            apex, k = (left, left_gate) if bend == 1.0 else (right, right_gate)
            size = _tie(knots, size, apex, weight, k, bend)
            left = right = apex
        k += 1
    return size


@kernel
def _is_left_of(apex: Point, p: Point, q: Point) -> bool:
    """Whether q is left of the ray through p. Straight behind does not count: an apex may lie on the gate itself."""
    return orient(apex, p, q) > max(0.0, -1e-6 * dot(sub(p, apex), sub(q, apex)))


@kernel
def cost_between(knots: Table, first: int, last: int) -> float:
    cost = 0.0
    for k in range(first, last):
        length = distance(position(knots[k]), position(knots[k + 1]))
        if length > 0.0:  # a leg of no length may pass between two blocked faces
            cost += knots[k].weight * length
    return cost


@kernel
def refract(edges: Table, gates: Table, knots: Table, size: int) -> float:
    """Slide the knots on borders towards Snell's law, each chain between two held knots by itself. Returns the gain."""
    gain, first = 0.0, 0
    for last in range(1, size):
        if not slides(knots, last):
            if last > first + 1:
                gain += _relax_chain(edges, gates, knots, first, last)
            first = last
    return gain


@kernel
def _relax_chain(edges: Table, gates: Table, knots: Table, first: int, last: int) -> float:
    before = cost = cost_between(knots, first, last)
    for _ in range(_NEWTON_STEPS):
        if _newton_step(edges, gates, knots, first, last) < _SETTLED * cost:
            break
        tried = cost
        for share in _STEP_SHARES:
            tried = _slide(edges, gates, knots, first, last, share)
            if tried < cost:
                break
        if not tried < cost:
            _slide(edges, gates, knots, first, last, 0.0)
            break
        cost = tried
        for k in range(first + 1, last):
            gates[knots[k].gate].place = knots[k].place
    return before - cost


@kernel
def _slide(edges: Table, gates: Table, knots: Table, first: int, last: int, share: float) -> float:
    """Put the knots a share of their steps from where the gates have them. Returns the chain's cost."""
    for k in range(first + 1, last):
        gate, step = gates[knots[k].gate], share * knots[k].step
        place = gate.place + step
        place = 0.0 if step < 0.0 and place < _SNAP else 1.0 if step > 0.0 and place > 1.0 - _SNAP else place
        knots[k].place = place
        knots[k].x, knots[k].y = _gate_point(edges, gate.edge, place)
    return cost_between(knots, first, last)


@kernel
def _newton_step(edges: Table, gates: Table, knots: Table, first: int, last: int) -> float:
    """Solve the chain's tridiagonal system into `step`. Returns about twice the gain to expect."""
    for k in range(first, last + 1):
        knot = knots[k]
        knot.span_x, knot.span_y, knot.pivot, knot.coupling, knot.step = 0.0, 0.0, 1e-300, 0.0, 0.0
        if slides(knots, k):
            a, b = tail(edges, gates[knot.gate].edge), head(edges, gates[knot.gate].edge)
            knot.span_x, knot.span_y = b[0] - a[0], b[1] - a[1]
    expected = 0.0
    for k in range(first, last):
        here, there = knots[k], knots[k + 1]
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
        knots[k].step -= knots[k].coupling * knots[k + 1].step
    return expected if expected < math.inf else 0.0
