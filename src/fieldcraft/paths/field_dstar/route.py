"""This module finds a Field D* route from any point to any point, for other kernels to call."""

import math
from typing import NamedTuple

import numpy as np
from shapely import MultiPolygon

from fieldcraft.jit.decorators import entry, kernel
from fieldcraft.navmesh.heights import same_place
from fieldcraft.navmesh.mesh import NONE, Mesh, connected
from fieldcraft.navmesh.raycast import raycast
from fieldcraft.navmesh.surfaces import spacing_for
from fieldcraft.paths.batches import UNLIMITED
from fieldcraft.paths.field_dstar.corridor import PORTAL, best_exit, corridor_capacity, descend
from fieldcraft.paths.field_dstar.interpolation import to_corner
from fieldcraft.paths.field_dstar.search import CostField, clear_target, new_field, propagate, restart, seed, set_target
from fieldcraft.paths.field_dstar.smoothing import smooth_route
from fieldcraft.paths.funnel import WAYPOINT
from fieldcraft.primitives.geometry import Point, distance
from fieldcraft.primitives.tables import Floats, Table, put

_DOUBT = 1.01  # a route that costs this much more than the field promised may have set off the wrong way
_SECOND_LOOK = 0.01  # the share of a route's cost that its first face must hold for other ways out to be tried


class FieldSearch(NamedTuple):
    """Scratch for one query at a time."""

    field: CostField
    portals: Table
    spare_portals: Table
    waypoints: Table


def field_spacing(region: MultiPolygon) -> float:
    """The side of the triangles to refine `region` to."""
    return spacing_for(region, 300) if region.area else 1.0


def new_search(mesh: Mesh) -> FieldSearch:
    """Scratch for `mesh`. It notes the least weight: if one falls below that later, call `set_least_weight`."""
    room = corridor_capacity(len(mesh.weights))
    cheapest = float(mesh.weights.min(initial=math.inf))
    field = new_field(len(mesh.vertices), cheapest if cheapest < math.inf else 1.0)
    return FieldSearch(field, np.empty(room, PORTAL), np.empty(room, PORTAL), np.empty(room + 2, WAYPOINT))


@kernel
def set_least_weight(search: FieldSearch, weight: float) -> None:
    """The heuristic is the straight line at this weight, so no face may weigh less."""
    search.field.state[0].cheapest = weight


def solve_field(mesh: Mesh, goal: Point, goal_face: int) -> Floats:
    """The cost to `goal` from every vertex; infinite where there is no way."""
    field = new_field(len(mesh.vertices), 0.0)
    if goal_face != NONE:
        _flood(mesh, field, (float(goal[0]), float(goal[1])), int(goal_face))
    return field.costs


@entry
def _flood(mesh: Mesh, field: CostField, goal: Point, goal_face: int) -> None:
    seed(mesh, field, goal, goal_face)
    propagate(mesh, field, math.inf, UNLIMITED)


@kernel
def find_route(
    mesh: Mesh,
    search: FieldSearch,
    known: Floats,
    start: Point,
    start_face: int,
    goal: Point,
    goal_face: int,
    points: Floats,
) -> int:
    """Write the route, with both its ends, into `points` as far as it fits. Returns its full count; 0 if there is none.

    `known` is `solve_field` for this goal, or empty to have a search made.
    """
    if not connected(mesh, start_face, goal_face):
        return 0
    field = search.field
    bound = straight_cost(mesh, start, start_face, goal, goal_face)
    if bound > field.state[0].cheapest * distance(start, goal) * (1.0 + 1e-9):
        if len(known) == 0:
            restart(field, start, 0.0)
            seed(mesh, field, goal, goal_face)
            propagate(mesh, field, set_target(mesh, field, start, start_face), UNLIMITED)
            clear_target(mesh, field, start_face)
            known = field.costs
        count = follow_field(mesh, search, known, start, start_face, goal, goal_face, points, bound, _DOUBT)[0]
        if count > 0 or bound == math.inf:
            return count
    return write_line(start, goal, points)


@kernel
def write_line(start: Point, goal: Point, points: Floats) -> int:
    return put(points, put(points, 0, start), goal)


@kernel
def straight_cost(mesh: Mesh, start: Point, start_face: int, goal: Point, goal_face: int) -> float:
    """The cost of the straight line; infinite if it is not clear."""
    ray = raycast(mesh, start_face, start, goal)
    if ray.clear and ray.face != goal_face:  # the goal may be where two walls touch, and belong to the far side
        if not same_place(mesh, ray.face, goal_face, goal):
            return math.inf
        ray = raycast(mesh, goal_face, goal, start)
    return ray.cost if ray.clear else math.inf


@kernel
def follow_field(
    mesh: Mesh,
    search: FieldSearch,
    costs: Floats,
    start: Point,
    face: int,
    root: Point,
    root_face: int,
    points: Floats,
    bound: float,
    doubt: float,
) -> tuple[int, float]:
    """Write the straightened route down a field to its root, if it costs under `bound`. Returns its count and cost.

    Where two fronts meet, interpolation promises too little and cannot tell which is the cheaper, but each has a corner
    of the face. So if the route costs over `doubt` times the promise, each corner is tried as the first step.
    """
    _, portals, spare, waypoints = search
    promise, e, place, left = best_exit(mesh, costs, face, NONE, start, math.inf)
    written = 0
    for attempt in range(4):
        if attempt > 0:
            if attempt == 1 and bound <= doubt * promise:
                break
            e, place = 3 * face + attempt - 1, 0.0
            left, toll = costs[mesh.edges[e].vertex], to_corner(mesh.edges, mesh.weights, e, start)[0]
            if toll < _SECOND_LOOK * bound or left - toll > bound:
                continue
        count = (
            descend(mesh, costs, start, e, place, left, root, root_face, portals)
            if max(promise, left) < math.inf
            else NONE
        )
        if count != NONE:
            count, bound = smooth_route(mesh, portals, spare, count, waypoints, start, face, root, points, bound)
            written = count if count > 0 else written
    return written, bound
