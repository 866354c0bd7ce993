"""This module answers Field D* queries from Python: in batches, to many goals, within a budget or on a kept field."""

import math

import numpy as np

from fieldcraft.jit.decorators import entry, kernel
from fieldcraft.navmesh.heights import has_heights, locate_at
from fieldcraft.navmesh.locate import locate
from fieldcraft.navmesh.mesh import NONE, Mesh, connected
from fieldcraft.navmesh.raycast import raycast
from fieldcraft.paths.batches import conclude, reverse
from fieldcraft.paths.field_dstar.corridor import best_exit
from fieldcraft.paths.field_dstar.route import FieldSearch, follow_field, straight_cost, write_line
from fieldcraft.paths.field_dstar.search import CostField, clear_target, propagate, restart, seed, set_target
from fieldcraft.paths.route import COMPLETE, OUTSIDE, PARTIAL, UNREACHABLE
from fieldcraft.primitives.geometry import Point, add, along, distance, left_of, lerp, sub, unit
from fieldcraft.primitives.tables import Floats, Table, point, put, row_type

TARGET = row_type(x=np.float64, y=np.float64, z=np.float64, face=np.int64, estimate=np.float64)

# A new search from the start, to the request's goal or to the cheapest row of `targets`; or no search, but a descent of
# the field as it stands, which is rooted at the goal or at the start.
ONE_GOAL, MANY_GOALS, DOWN_TO_GOAL, BACK_TO_START = range(4)

_RIVAL = 1.05  # the field cannot rank targets whose costs are this close, so each of them gets a route
_CLEARANCE = 64.0  # in tolerances


@entry
def answer_all(
    mesh: Mesh,
    search: FieldSearch,
    requests: Table,
    points: Floats,
    targets: Table,
    mode: int,
    budget: int,
    cheapest: float,
) -> int:
    """Answer `requests` in order while their routes fit in `points`, end to end. Returns how many did.

    A search that runs out of budget before it finds a way is PARTIAL, with no points. Afterwards the first target's
    `estimate` holds the index of the one that the last route leads to, or NONE.
    """
    field = search.field
    field.state[0].cheapest = cheapest
    for k in range(len(requests)):
        request, before = requests[k], field.state[0].expansions
        root, other = (request.start_x, request.start_y), (request.goal_x, request.goal_y)
        root_z, other_z = request.start_z, request.goal_z
        if mode == DOWN_TO_GOAL:
            root, other, root_z, other_z = other, root, other_z, root_z
        if mode != MANY_GOALS:
            targets[0].x, targets[0].y, targets[0].z = other[0], other[1], other_z
        root_face = locate_at(mesh, root, root_z)
        status, lowest, cost, chosen = _try_straight(mesh, root, root_face, targets)
        count = 0 if chosen == NONE else write_line(_spot(targets, chosen), root, points)
        if status == COMPLETE and cost > cheapest * lowest * (1.0 + 1e-9):
            done = mode > MANY_GOALS or _seek(mesh, field, root, root_face, other, targets, cost * _RIVAL, budget)
            count, cost, chosen = _best_route(mesh, search, root, root_face, targets, points, count, cost, chosen)
            status = COMPLETE if count > 0 else UNREACHABLE if done else PARTIAL
        if count > len(points):
            return k
        if count > 2 and not has_heights(mesh):
            _keep_to_cheap_side(mesh, points, count, targets[chosen].face)
        if mode != DOWN_TO_GOAL:
            reverse(points, 0, count)
        conclude(request, status, points, count, cost)
        request.steps = field.state[0].expansions - before
        points, targets[0].estimate = points[count:], chosen
    return len(requests)


@kernel
def _spot(targets: Table, k: int) -> Point:
    return targets[k].x, targets[k].y


@kernel
def _try_straight(mesh: Mesh, root: Point, root_face: int, targets: Table) -> tuple[int, float, float, int]:
    """Give a face to each target that may be within reach.

    Returns the status so far, the least distance, and the cost and the target of the cheapest clear line.
    """
    status, lowest, cost, chosen = OUTSIDE, math.inf, math.inf, NONE
    for k in range(len(targets)):
        p = _spot(targets, k)
        face = NONE if root_face == NONE else locate_at(mesh, p, targets[k].z)
        if connected(mesh, root_face, face):
            status, lowest = COMPLETE, min(lowest, distance(root, p))
            straight = straight_cost(mesh, p, face, root, root_face)
            if straight < cost:
                cost, chosen = straight, k
        elif face != NONE:
            status, face = min(status, UNREACHABLE), NONE
        targets[k].face = face
    return status, lowest, cost, chosen


@kernel
def _seek(
    mesh: Mesh, field: CostField, root: Point, root_face: int, centre: Point, targets: Table, bound: float, budget: int
) -> bool:
    """A new search for the cheapest of `targets`, unless it costs more than `bound`. False if the budget ran out."""
    radius = 0.0
    for k in range(len(targets)):
        radius = max(radius, distance(centre, _spot(targets, k)))
    restart(field, centre, radius)
    seed(mesh, field, root, root_face)
    for k in range(len(targets)):
        if targets[k].face != NONE:
            bound = min(bound, set_target(mesh, field, _spot(targets, k), targets[k].face))
    done = propagate(mesh, field, bound, budget)
    for k in range(len(targets)):
        if targets[k].face != NONE:
            clear_target(mesh, field, targets[k].face)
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
    costs, least = search.field.costs, cost
    for k in range(len(targets)):
        face = targets[k].face
        estimate = math.inf if face == NONE else best_exit(mesh, costs, face, NONE, _spot(targets, k), math.inf)[0]
        targets[k].estimate, least = estimate, min(least, estimate)
    for k in range(len(targets)):
        p, face = _spot(targets, k), targets[k].face
        if targets[k].estimate == math.inf or (len(targets) > 1 and targets[k].estimate > _RIVAL * least):
            continue
        found, price = follow_field(mesh, search, costs, p, face, root, root_face, points, cost, 0.0)
        if found > 0:
            count, cost, chosen = found, price, k
    return count, cost, chosen


@kernel
def _keep_to_cheap_side(mesh: Mesh, points: Floats, count: int, face: int) -> None:
    """Move legs that run along a border a hair to its cheaper side, so that rounding cannot put them on the dearer
    one when the caller looks up the ground."""
    hair = _CLEARANCE * mesh.frame[0].tolerance
    away = _cheap_side(mesh, point(points, 0), point(points, 1), hair)
    traced = 0  # `face` holds this point
    for k in range(1, count - 1):
        q, after = point(points, k), point(points, k + 1)
        onward = _cheap_side(mesh, q, after, hair)
        moved, away = along(q, add(away, onward), hair), onward
        if moved != q:
            while traced < k - 1:
                face, traced = raycast(mesh, face, point(points, traced), point(points, traced + 1)).face, traced + 1
            leg = raycast(mesh, face, point(points, k - 1), moved)
            if leg.clear and raycast(mesh, leg.face, moved, after).clear:
                face, traced = leg.face, put(points, k, moved) - 1


@kernel
def _cheap_side(mesh: Mesh, p: Point, q: Point, hair: float) -> Point:
    """The normal of the leg pq towards cheaper ground, or (0, 0) if it does not run along a border."""
    normal = left_of(unit(sub(q, p)))
    for share in (0.5, 0.02, 0.98):
        left = locate(mesh, along(lerp(p, q, share), normal, 2.0 * hair))
        right = locate(mesh, along(lerp(p, q, share), normal, -2.0 * hair))
        if min(left, right) != NONE and mesh.weights[left] != mesh.weights[right]:
            return normal if mesh.weights[left] < mesh.weights[right] else (-normal[0], -normal[1])
    return 0.0, 0.0
