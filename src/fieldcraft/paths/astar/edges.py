"""Dijkstra and A* along the edges of a weighted mesh. The ends are joined to the corners of their faces."""

import math
from typing import Any

import numpy as np

from fieldcraft.jit.decorators import entry, kernel
from fieldcraft.navmesh.carving import UNCUT, locate_piece
from fieldcraft.navmesh.mesh import NONE, Mesh, tail, turn
from fieldcraft.paths.batches import BatchPlanner, conclude, point
from fieldcraft.paths.field_dstar.planner import field_planner
from fieldcraft.paths.field_dstar.route import connected
from fieldcraft.paths.field_dstar.search import CostField, dequeue, enqueue, new_field, restart
from fieldcraft.paths.nav_data import NavData
from fieldcraft.paths.route import COMPLETE, OUTSIDE, PARTIAL, UNREACHABLE, Route
from fieldcraft.primitives.geometry import Point, distance
from fieldcraft.primitives.tables import Floats, Ints, Row, Table


def edge_planner(nav_data: NavData, heuristic: bool = True) -> "EdgePlanner":
    """The planner on the mesh that Field D* uses, so that the two differ only in how they cross it."""
    field = field_planner(nav_data)
    return nav_data.cached(("edge planner", heuristic), lambda: EdgePlanner(field.mesh, heuristic, field.siblings))


class EdgePlanner(BatchPlanner[CostField]):
    """A* with the straight line over the cheapest ground as its `heuristic`, or Dijkstra without. For any thread."""

    def __init__(self, mesh: Mesh, heuristic: bool = True, siblings: Ints = UNCUT) -> None:
        super().__init__(lambda: new_field(len(mesh.vertices), 0.0))
        self.mesh, self.siblings, self._heuristic = mesh, siblings, heuristic
        self._cheapest = _least(mesh.weights)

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
        return self._route(start, goal, max_steps, self.mesh._replace(weights=weights), least)

    def _solve(self, scratch: CostField, requests: Table, points: Floats, steps: int, *options: Any) -> int:
        mesh, cheapest = options or (self.mesh, self._cheapest)
        return _walk_edges(mesh, self.siblings, scratch, requests, points, steps, cheapest if self._heuristic else 0.0)


def _least(weights: Floats) -> float:
    return float(weights.min(initial=np.finfo(float).max))


@entry
def _walk_edges(
    mesh: Mesh, siblings: Ints, field: CostField, requests: Table, points: Floats, budget: int, cheapest: float
) -> int:
    used, field.state[0].cheapest = 0, cheapest
    for k in range(len(requests)):
        used += _answer(mesh, siblings, field, requests[k], points[used:], budget)
        if used > len(points):
            return k
    return len(requests)


@kernel
def _answer(mesh: Mesh, siblings: Ints, field: CostField, request: Row, points: Floats, budget: int) -> int:
    start, goal = (request.start_x, request.start_y), (request.goal_x, request.goal_y)
    face, goal_face = locate_piece(mesh, siblings, start), locate_piece(mesh, siblings, goal)
    status, last = COMPLETE, NONE
    if not connected(mesh, face, goal_face):
        status = OUTSIDE if min(face, goal_face) == NONE else UNREACHABLE
    elif face != goal_face:
        status, last = _search(mesh, field, start, face, goal, goal_face, budget)
    if status > PARTIAL:
        conclude(request, status, points, 0, math.inf)
        return 0

    count, v = 2 if status == COMPLETE else 1, last
    while v != NONE:
        count, v = count + 1, field.nodes[v].parent
    if count > len(points):
        return count
    points[count - 1, 0], points[count - 1, 1] = goal
    k, v = count - 2 if status == COMPLETE else count - 1, last
    while v != NONE:
        points[k, 0], points[k, 1] = mesh.vertices[v].x, mesh.vertices[v].y
        k, v = k - 1, field.nodes[v].parent
    points[0, 0], points[0, 1] = start
    count = _without_repeats(points, count) if count > 2 else count
    cost = 0.0 if last == NONE else field.costs[last]
    if status == COMPLETE:
        before = start if last == NONE else (mesh.vertices[last].x, mesh.vertices[last].y)
        cost += mesh.weights[goal_face] * distance(before, goal)
    conclude(request, status, points, count, cost)
    return count


@kernel
def _without_repeats(points: Floats, count: int) -> int:
    """An end may lie on a vertex."""
    kept = 1
    for k in range(1, count):
        if point(points, k) != point(points, kept - 1):
            points[kept, 0], points[kept, 1] = point(points, k)
            kept += 1
    return kept


@kernel
def _search(
    mesh: Mesh, field: CostField, start: Point, face: int, goal: Point, goal_face: int, budget: int
) -> tuple[int, int]:
    """The status and the last vertex of the route. Out of budget, that is the one nearest to the goal."""
    edges = mesh.edges
    restart(field, goal, 0.0)
    for e in range(3 * face, 3 * face + 3):
        _offer(edges, field, e, mesh.weights[face] * distance(start, tail(edges, e)), NONE)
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
            _offer(edges, field, edges[spoke].next, field.costs[v] + weight * edges[spoke].length, v)
            _offer(edges, field, back, field.costs[v] + weight * edges[back].length, v)
            if edges[spoke].face == goal_face and field.costs[v] + weight * gap < best:
                best, last = field.costs[v] + weight * gap, v
            spoke = turn(edges, spoke, first)
    return UNREACHABLE if last == NONE else COMPLETE, last


@kernel
def _offer(edges: Table, field: CostField, corner: int, cost: float, parent: int) -> None:
    v = edges[corner].vertex
    if cost < field.costs[v]:
        field.costs[v], field.nodes[v].parent = cost, parent
        enqueue(field, v, tail(edges, corner))
