"""A* along mesh edges with Cook's heuristic, which counts the players within a thick line to the goal.

It cannot know that a wall hides the line from a threat, or that the route will go round, so it may overestimate. With
no players to count it is the admissible heuristic, which lets one search measure both.
"""

import math

import numpy as np

from fieldcraft.jit.decorators import entry, kernel
from fieldcraft.navmesh.carving import locate_piece
from fieldcraft.navmesh.mesh import NONE, Mesh, tail, turn
from fieldcraft.paths.field_dstar.route import connected
from fieldcraft.paths.route import COMPLETE, OUTSIDE, PARTIAL, STATUSES, UNREACHABLE, Route, no_route
from fieldcraft.primitives.geometry import Point, cross, distance, dot, sub, unit
from fieldcraft.primitives.heap import HEAP_ENTRY, pop, push
from fieldcraft.primitives.tables import Ints, Row, Table, position, row_type
from fieldcraft.tactics.routing.costs import LADDER, force_of

_VISIT = row_type(cost=np.float64, guess=np.float64, parent=np.int32, state=np.int32)
_UNSEEN, _OPEN, _CLOSED = range(3)
_FELT = 0.5  # the share of a player's force that a route through its range is guessed to feel


def search_edges(
    mesh: Mesh,
    siblings: Ints,
    start: Point,
    goal: Point,
    steps: int | None,
    slope: float,
    players: Table,
    weighting: Table,
) -> tuple[Route, int]:
    """The route, and how many vertices were expanded. `slope` is the heuristic's cost for a unit of distance."""
    visits, heap = np.zeros(len(mesh.vertices), _VISIT), np.empty(2 * len(mesh.edges) + 4, HEAP_ENTRY)
    budget = len(visits) + 1 if steps is None else steps
    status, vertex, cost, expansions = _search(
        mesh, siblings, visits, heap, start, goal, budget, slope, players, weighting
    )
    if status > PARTIAL:
        return no_route(STATUSES[status]), expansions
    parents, chain = visits["parent"], []
    while vertex != NONE:
        chain.append(vertex)
        vertex = int(parents[vertex])
    way = [start, *mesh.vertices[chain[::-1]][["x", "y"]].tolist(), *[goal] * (status == COMPLETE)]
    points = np.array([p for k, p in enumerate(way) if k == 0 or p != way[k - 1] or len(way) == 2])
    return Route(STATUSES[status], points, float(np.hypot(*np.diff(points, axis=0).T).sum()), cost), expansions


@kernel
def thick_line(p: Point, goal: Point, slope: float, players: Table, weighting: Row) -> float:
    """The straight way, and each player's force over the part of it that lies within that player's range."""
    length, heading = distance(p, goal), unit(sub(goal, p))
    guess = length
    for k in range(len(players)):
        offset = sub(position(players[k]), p)
        ahead, aside = dot(heading, offset), cross(heading, offset)
        if abs(aside) < players[k].range:
            half = math.sqrt(players[k].range ** 2 - aside * aside)
            inside = max(0.0, min(length, ahead + half) - max(0.0, ahead - half))
            guess += _FELT * force_of(players[k], weighting) * inside
    return slope * max(guess, LADDER[0] * length)


@entry
def _search(
    mesh: Mesh,
    siblings: Ints,
    visits: Table,
    heap: Table,
    start: Point,
    goal: Point,
    budget: int,
    slope: float,
    players: Table,
    weighting: Table,
) -> tuple[int, int, float, int]:
    """The status, the route's last vertex, its cost, and the expansions. No vertex is expanded twice."""
    edges, face, goal_face = mesh.edges, locate_piece(mesh, siblings, start), locate_piece(mesh, siblings, goal)
    if not connected(mesh, face, goal_face):
        return OUTSIDE if min(face, goal_face) == NONE else UNREACHABLE, NONE, math.inf, 0
    if face == goal_face:
        return COMPLETE, NONE, mesh.weights[face] * distance(start, goal), 0
    guide, size = (goal, slope, players, weighting[0]), 0
    for e in range(3 * face, 3 * face + 3):
        size = _offer(edges[e], visits, heap, size, mesh.weights[face] * distance(start, tail(edges, e)), NONE, guide)
    best, last, least_gap, nearest, expansions = math.inf, NONE, distance(start, goal), NONE, 0
    while size > 0 and heap[0].key < best:
        v = heap[0].value
        size = pop(heap, size)
        if visits[v].state == _CLOSED:
            continue
        if expansions == budget:
            if last != NONE:
                break
            return PARTIAL, nearest, 0.0 if nearest == NONE else visits[nearest].cost, expansions
        visits[v].state, expansions = _CLOSED, expansions + 1
        spoke = first = mesh.vertices[v].edge
        here, gap = visits[v].cost, distance(tail(edges, spoke), goal)
        if gap < least_gap:
            least_gap, nearest = gap, v
        while spoke != NONE:
            weight, onward, back = mesh.weights[edges[spoke].face], edges[spoke].next, edges[spoke].prev
            size = _offer(edges[onward], visits, heap, size, here + weight * edges[spoke].length, v, guide)
            size = _offer(edges[back], visits, heap, size, here + weight * edges[back].length, v, guide)
            if edges[spoke].face == goal_face and here + weight * gap < best:
                best, last = here + weight * gap, v
            spoke = turn(edges, spoke, first)
    return UNREACHABLE if last == NONE else COMPLETE, last, best, expansions


@kernel
def _offer(
    corner: Row, visits: Table, heap: Table, size: int, cost: float, parent: int, guide: tuple[Point, float, Table, Row]
) -> int:
    visit = visits[corner.vertex]
    if visit.state == _UNSEEN:
        goal, slope, players, weighting = guide
        visit.state, visit.cost, visit.guess = (
            _OPEN,
            math.inf,
            thick_line(position(corner), goal, slope, players, weighting),
        )
    if visit.state == _CLOSED or cost >= visit.cost:
        return size
    visit.cost, visit.parent = cost, parent
    return push(heap, size, cost + visit.guess, corner.vertex)
