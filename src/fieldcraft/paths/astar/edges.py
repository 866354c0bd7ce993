"""This module runs A* (Hart, Nilsson and Raphael, 1968), or Dijkstra's search, along the edges of a weighted mesh.

The ends are joined to the corners of their faces.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from fieldcraft.jit.decorators import entry, kernel
from fieldcraft.navmesh.heights import locate_at
from fieldcraft.navmesh.mesh import NONE, Mesh, connected, tail, turn
from fieldcraft.paths.batches import BatchPlanner, conclude, reverse
from fieldcraft.paths.field_dstar.planner import field_planner
from fieldcraft.paths.field_dstar.search import IDLE, CostField, dequeue, new_field, promote, restart
from fieldcraft.paths.nav_data import NavData
from fieldcraft.paths.route import COMPLETE, OUTSIDE, PARTIAL, UNREACHABLE, Route
from fieldcraft.primitives.geometry import Point, cross, distance, dot, sub, unit
from fieldcraft.primitives.tables import Floats, Row, Table, point, position, put


class Heuristic(NamedTuple):
    """The straight line to the goal at `slope` for each unit, with a surcharge on the parts of it inside `discs`."""

    slope: float
    discs: Floats = np.zeros((0, 4))  # x, y, radius, and the surcharge as a share of the slope
    floor: float = 0.0  # the least share of the slope that negative surcharges may leave


def edge_planner(nav_data: NavData, heuristic: bool = True) -> "EdgePlanner":
    """The planner on the mesh that Field D* uses, so that the two differ only in how they cross it."""
    field = field_planner(nav_data)
    return nav_data.cached(("edge planner", heuristic), lambda: EdgePlanner(field.mesh, heuristic))


class EdgePlanner(BatchPlanner[CostField]):
    """A* with the straight line over the cheapest ground as its `heuristic`, or Dijkstra without. For any thread."""

    def __init__(self, mesh: Mesh, heuristic: bool = True) -> None:
        super().__init__()
        self.mesh, self._heuristic = mesh, heuristic
        self._plain = Heuristic(_least(mesh.weights) if heuristic else 0.0)

    def route(
        self,
        start: Point,
        goal: Point,
        max_steps: int | None = None,
        weights: Floats | None = None,
        cheapest: float | None = None,
    ) -> Route:
        """The cheapest route, under `weights` in place of the mesh's if they are given; none is below `cheapest`."""
        if weights is None:
            return self._route(start, goal, max_steps)
        least = _least(weights) if cheapest is None else cheapest
        heuristic = Heuristic(least if self._heuristic else 0.0)
        return self._route(start, goal, max_steps, self.mesh._replace(weights=weights), heuristic)

    def route_under(self, heuristic: Heuristic, start: Point, goal: Point, max_steps: int | None) -> tuple[Route, int]:
        """The route that `heuristic` leads to, and how many vertices were expanded."""
        route = self._route(start, goal, max_steps, self.mesh, heuristic)
        return route, route._steps

    def _new_scratch(self) -> CostField:
        return new_field(len(self.mesh.vertices), 0.0)

    def _solve(self, scratch: CostField, requests: Table, points: Floats, steps: int, *options: Any) -> int:
        mesh, heuristic = options or (self.mesh, self._plain)
        return _walk_edges(mesh, scratch, requests, points, steps, heuristic)


def _least(weights: Floats) -> float:
    return float(weights.min(initial=np.finfo(float).max))


@entry
def _walk_edges(
    mesh: Mesh, field: CostField, requests: Table, points: Floats, budget: int, heuristic: Heuristic
) -> int:
    used = 0
    for k in range(len(requests)):
        used += _answer(mesh, field, requests[k], points[used:], budget, heuristic)
        if used > len(points):
            return k
    return len(requests)


@kernel
def _answer(mesh: Mesh, field: CostField, request: Row, points: Floats, budget: int, heuristic: Heuristic) -> int:
    start, goal = (request.start_x, request.start_y), (request.goal_x, request.goal_y)
    face, goal_face = locate_at(mesh, start, request.start_z), locate_at(mesh, goal, request.goal_z)
    status, last = COMPLETE, NONE
    if not connected(mesh, face, goal_face):
        status = OUTSIDE if min(face, goal_face) == NONE else UNREACHABLE
    elif face != goal_face:
        status, last = _search(mesh, field, start, face, goal, goal_face, budget, heuristic)
        request.steps = field.state[0].expansions
    if status > PARTIAL:
        conclude(request, status, points, 0, math.inf)
        return 0

    count, v, later = put(points, 0, goal) if status == COMPLETE else 0, last, goal
    while v != NONE:  # an end may lie on a vertex
        p = position(mesh.vertices[v])
        if p != start and (p != later or count == 0):
            count = put(points, count, p)
        v, later = field.nodes[v].parent, p
    count = put(points, count, start)
    if count > len(points):
        return count
    reverse(points, 0, count)
    cost = 0.0 if last == NONE else field.costs[last]
    if status == COMPLETE:
        cost += mesh.weights[goal_face] * distance(start if last == NONE else position(mesh.vertices[last]), goal)
    conclude(request, status, points, count, cost)
    return count


@kernel
def _search(
    mesh: Mesh,
    field: CostField,
    start: Point,
    face: int,
    goal: Point,
    goal_face: int,
    budget: int,
    heuristic: Heuristic,
) -> tuple[int, int]:
    """The status and the last vertex of the route. Out of budget, that is the one nearest to the goal."""
    edges = mesh.edges
    restart(field, goal, 0.0)
    field.state[0].expansions = 0
    for e in range(3 * face, 3 * face + 3):
        _offer(edges, field, e, mesh.weights[face] * distance(start, tail(edges, e)), NONE, heuristic)
    best, last, least_gap, nearest = math.inf, NONE, distance(start, goal), NONE
    while field.state[0].queued > 0 and field.queue[0].key < best:
        if budget <= 0:
            return (PARTIAL, nearest) if last == NONE else (COMPLETE, last)
        budget -= 1
        field.state[0].expansions += 1
        v = dequeue(field)
        spoke = first = mesh.vertices[v].edge
        gap = distance(tail(edges, spoke), goal)
        if gap < least_gap:
            least_gap, nearest = gap, v
        while spoke != NONE:  # an edge is offered from both its faces, so the cheaper one counts
            weight, back = mesh.weights[edges[spoke].face], edges[spoke].prev
            _offer(edges, field, edges[spoke].next, field.costs[v] + weight * edges[spoke].length, v, heuristic)
            _offer(edges, field, back, field.costs[v] + weight * edges[back].length, v, heuristic)
            if edges[spoke].face == goal_face and field.costs[v] + weight * gap < best:
                best, last = field.costs[v] + weight * gap, v
            spoke = turn(edges, spoke, first)
    return UNREACHABLE if last == NONE else COMPLETE, last


@kernel
def _offer(edges: Table, field: CostField, corner: int, cost: float, parent: int, heuristic: Heuristic) -> None:
    """No vertex is expanded twice, even if the heuristic overestimates."""
    v, state = edges[corner].vertex, field.state[0]
    if cost < field.costs[v] and field.nodes[v].slot != IDLE:
        field.costs[v], field.nodes[v].parent = cost, parent
        promote(field, v, cost + _estimate(heuristic, tail(edges, corner), (state.focus_x, state.focus_y)))


@kernel
def _estimate(heuristic: Heuristic, p: Point, goal: Point) -> float:
    length = guess = distance(p, goal)
    for k in range(len(heuristic.discs)):
        heading, offset, radius = unit(sub(goal, p)), sub(point(heuristic.discs, k), p), heuristic.discs[k, 2]
        ahead, aside = dot(heading, offset), cross(heading, offset)
        if abs(aside) < radius:
            half = math.sqrt(radius * radius - aside * aside)
            guess += heuristic.discs[k, 3] * max(0.0, min(length, ahead + half) - max(0.0, ahead - half))
    return heuristic.slope * max(guess, heuristic.floor * length)
