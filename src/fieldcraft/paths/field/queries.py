"""Whole Field D* queries for Python to call: in batches, to many goals, within a budget, or on a kept wave."""

import math

import numpy as np

from fieldcraft.core.geometry import Point, add, along, distance, left_of, lerp, sub, unit
from fieldcraft.core.kernel import entry, kernel
from fieldcraft.core.tables import Floats, Ints, Row, Table, row_type
from fieldcraft.mesh.mesh import NONE, Mesh, tail, turn
from fieldcraft.mesh.rays import trace
from fieldcraft.paths.batches import conclude
from fieldcraft.paths.exact.queries import point, put, reverse
from fieldcraft.paths.field.corridor import best_exit
from fieldcraft.paths.field.interpolation import to_corner
from fieldcraft.paths.field.painting import locate_piece
from fieldcraft.paths.field.repair import settle
from fieldcraft.paths.field.route import FieldSearch, connected, follow_field, straight_cost, write_line
from fieldcraft.paths.field.wave import Wave, aim, drop_aim, restart, seed, spread
from fieldcraft.paths.route import COMPLETE, OUTSIDE, PARTIAL, UNREACHABLE

TARGET = row_type(x=np.float64, y=np.float64, face=np.int64, estimate=np.float64)

# The wave is rooted at the start and seeks the request's goal; or it seeks every row of `targets`; or it is a kept one,
# rooted at the goal, and seeks the start.
ONE_GOAL, MANY_GOALS, KEPT = range(3)

_RIVAL = 1.05  # the field cannot rank targets whose costs are this close, so each of them gets a route
_SECOND_LOOK = 0.01  # the share of a route's cost that its last face must hold for other ways out of it to be tried
_CLEARANCE = 64.0  # in tolerances


@entry
def answer_all(
    mesh: Mesh,
    siblings: Ints,
    search: FieldSearch,
    requests: Table,
    points: Floats,
    targets: Table,
    mode: int,
    budget: int,
    cheapest: float,
) -> int:
    """Answer `requests` in order while their routes fit in `points`, end to end. Returns how many did.

    Afterwards the first target's `estimate` holds the index of the one that the last route leads to, or NONE.
    """
    used, search.wave.state[0].cheapest = 0, cheapest
    for k in range(len(requests)):
        count = _answer(mesh, siblings, search, requests[k], points[used:], targets, mode, budget)
        used += count
        if used > len(points):
            return k
    return len(requests)


@kernel
def _answer(
    mesh: Mesh,
    siblings: Ints,
    search: FieldSearch,
    request: Row,
    points: Floats,
    targets: Table,
    mode: int,
    budget: int,
) -> int:
    wave, root, other = search.wave, (request.start_x, request.start_y), (request.goal_x, request.goal_y)
    if mode == KEPT:
        root, other = other, root
    if mode != MANY_GOALS:
        targets[0].x, targets[0].y = other
    root_face = locate_piece(mesh, siblings, root)
    status, lowest = _place_targets(mesh, siblings, root, root_face, targets)
    count, cost, chosen = 0, math.inf, NONE
    if status == COMPLETE:
        for k in range(len(targets)):
            if targets[k].face != NONE:
                straight = straight_cost(mesh, _spot(targets, k), targets[k].face, root, root_face)
                if straight < cost:
                    count, cost, chosen = write_line(_spot(targets, k), root, points), straight, k
        if cost > wave.state[0].cheapest * lowest * (1.0 + 1e-9):
            if mode == KEPT:
                done = settle(mesh, wave, root, root_face, other, targets[0].face, budget)
            else:
                done = _seek(mesh, wave, root, root_face, targets, cost, budget)
            count, cost, chosen = _best_route(mesh, search, root, root_face, targets, points, count, cost, chosen)
            if count == 0 and done:
                status = UNREACHABLE
            elif count == 0 and mode == KEPT:
                status, count, cost = PARTIAL, min(1, write_line(other, other, points)), 0.0
            elif count == 0:
                status = PARTIAL
                count, cost = _best_start(mesh, search, root, root_face, targets, points)
    if count <= len(points):
        if mode != KEPT:
            reverse(points, 0, count)
        first_face = targets[0].face if mode == KEPT else root_face
        _keep_to_cheap_side(mesh, siblings, points, count, first_face)
        conclude(request, status, points, count, cost)
        targets[0].estimate = chosen
    return count


@kernel
def _spot(targets: Table, k: int) -> Point:
    return targets[k].x, targets[k].y


@kernel
def _place_targets(mesh: Mesh, siblings: Ints, root: Point, root_face: int, targets: Table) -> tuple[int, float]:
    """Give a face to each target that may be within reach. Returns the status so far, and the least distance."""
    status, lowest = OUTSIDE, math.inf
    for k in range(len(targets)):
        face = NONE if root_face == NONE else locate_piece(mesh, siblings, _spot(targets, k))
        if connected(mesh, root_face, face):
            status, lowest = COMPLETE, min(lowest, distance(root, _spot(targets, k)))
        elif face != NONE:
            status, face = min(status, UNREACHABLE), NONE
        targets[k].face = face
    return status, lowest


@kernel
def _seek(mesh: Mesh, wave: Wave, root: Point, root_face: int, targets: Table, bound: float, budget: int) -> bool:
    """A new search for the cheapest of `targets`, unless it costs more than `bound`. False if the budget ran out."""
    centre, radius = (0.0, 0.0), 0.0
    for k in range(len(targets)):
        centre = lerp(centre, _spot(targets, k), 1.0 / (k + 1))
    for k in range(len(targets)):
        radius = max(radius, distance(centre, _spot(targets, k)))
    restart(wave, centre, radius)
    seed(mesh, wave, root, root_face)
    bound *= _RIVAL
    for k in range(len(targets)):
        if targets[k].face != NONE:
            bound = min(bound, aim(mesh, wave, _spot(targets, k), targets[k].face))
    done = spread(mesh, wave, bound, budget)
    for k in range(len(targets)):
        if targets[k].face != NONE:
            drop_aim(mesh, wave, targets[k].face)
    return done


@kernel
def _best_route(
    mesh: Mesh,
    search: FieldSearch,
    root: Point,
    root_face: int,
    targets: Table,
    points: Floats,
    count: int,
    cost: float,
    chosen: int,
) -> tuple[int, float, int]:
    """Better the route in `points`, which has this count, cost and target, by one from a target down the field."""
    costs, least = search.wave.costs, cost
    for k in range(len(targets)):
        face = targets[k].face
        estimate = math.inf if face == NONE else best_exit(mesh, costs, face, NONE, _spot(targets, k), math.inf)[0]
        targets[k].estimate, least = estimate, min(least, estimate)
    for k in range(len(targets)):
        p, face = _spot(targets, k), targets[k].face
        if targets[k].estimate == math.inf or (len(targets) > 1 and targets[k].estimate > _RIVAL * least):
            continue
        # Where two fronts meet, interpolation cannot tell which is the cheaper, but each has a corner of the face.
        for attempt in range(4):
            corner = NONE if attempt == 0 else 3 * face + attempt - 1
            if attempt > 0:
                toll = to_corner(mesh.edges, mesh.weights, corner, p)[0]
                if toll < _SECOND_LOOK * cost or costs[mesh.edges[corner].vertex] - toll > cost:
                    continue
            found, price = follow_field(mesh, search, costs, p, face, corner, root, root_face, points, cost)
            if found > 0:
                count, cost, chosen = found, price, k
    return count, cost, chosen


@kernel
def _best_start(
    mesh: Mesh, search: FieldSearch, root: Point, root_face: int, targets: Table, points: Floats
) -> tuple[int, float]:
    """The route from the place that the wave has reached that is nearest to a target."""
    wave, nearest, least = search.wave, NONE, math.inf
    for k in range(len(targets)):
        if targets[k].face != NONE:
            least = min(least, distance(root, _spot(targets, k)))
    for i in range(wave.state[0].seen):
        vertex = mesh.vertices[wave.seen[i]]
        for k in range(len(targets)):
            gap = distance((vertex.x, vertex.y), _spot(targets, k))
            if gap < least and targets[k].face != NONE:
                nearest, least = vertex.edge, gap
    if nearest == NONE:
        return min(1, write_line(root, root, points)), 0.0
    while mesh.weights[mesh.edges[nearest].face] == math.inf:
        nearest = turn(mesh.edges, nearest, NONE)
    p, face = tail(mesh.edges, nearest), mesh.edges[nearest].face
    return follow_field(mesh, search, wave.costs, p, face, NONE, root, root_face, points, math.inf)


@kernel
def _keep_to_cheap_side(mesh: Mesh, siblings: Ints, points: Floats, count: int, face: int) -> None:
    """Move legs that run along a border a hair to its cheaper side, so that rounding cannot put them on the dearer
    one when the caller looks up the ground."""
    hair = _CLEARANCE * mesh.frame[0].tolerance
    away = _cheap_side(mesh, siblings, point(points, 0), point(points, 1), hair) if count > 2 else (0.0, 0.0)
    traced = 0  # `face` holds this point
    for k in range(1, count - 1):
        q, after = point(points, k), point(points, k + 1)
        onward = _cheap_side(mesh, siblings, q, after, hair)
        moved, away = along(q, add(away, onward), hair), onward
        if moved != q:
            while traced < k - 1:
                face, traced = trace(mesh, face, point(points, traced), point(points, traced + 1)).face, traced + 1
            leg = trace(mesh, face, point(points, k - 1), moved)
            if leg.clear and trace(mesh, leg.face, moved, after).clear:
                face, traced = leg.face, put(points, k, moved) - 1


@kernel
def _cheap_side(mesh: Mesh, siblings: Ints, p: Point, q: Point, hair: float) -> Point:
    """The normal of the leg pq towards cheaper ground, or (0, 0) if it does not run along a border."""
    normal = left_of(unit(sub(q, p)))
    for share in (0.5, 0.02, 0.98):
        left = locate_piece(mesh, siblings, along(lerp(p, q, share), normal, 2.0 * hair))
        right = locate_piece(mesh, siblings, along(lerp(p, q, share), normal, -2.0 * hair))
        if min(left, right) != NONE and mesh.weights[left] != mesh.weights[right]:
            return normal if mesh.weights[left] < mesh.weights[right] else (-normal[0], -normal[1])
    return 0.0, 0.0
