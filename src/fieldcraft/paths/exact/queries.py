"""The table of queries that the exact planners answer, and the steps that they share at either end of one."""

import math

import numpy as np

from fieldcraft.jit.decorators import entry, kernel
from fieldcraft.navmesh.locate import locate
from fieldcraft.navmesh.mesh import NONE, Mesh
from fieldcraft.navmesh.raycast import raycast
from fieldcraft.paths.route import COMPLETE
from fieldcraft.primitives.geometry import Point, distance, distance_squared, lerp, nearest_on_segment
from fieldcraft.primitives.tables import Floats, Row, Table, row_type

# All floats, so that Python can fill and read a row through a memoryview, which is the quickest way there is.
QUERY = row_type(
    start_x=np.float64,
    start_y=np.float64,
    goal_x=np.float64,
    goal_y=np.float64,
    status=np.float64,
    count=np.float64,  # of points
    length=np.float64,
    cost=np.float64,
)


@kernel
def point(points: Floats, i: int) -> Point:
    return points[i, 0], points[i, 1]


@kernel
def put(points: Floats, i: int, p: Point) -> int:
    """Write p to row i, if there is one. Returns the next row."""
    if i < len(points):
        points[i, 0], points[i, 1] = p
    return i + 1


@kernel
def reverse(points: Floats, first: int, end: int) -> None:
    for k in range((end - first) // 2):
        early, late = point(points, first + k), point(points, end - 1 - k)
        put(points, first + k, late)
        put(points, end - 1 - k, early)


@kernel
def fail(query: Row, status: int) -> None:
    query.status, query.count, query.length, query.cost = status, 0.0, math.inf, math.inf


@kernel
def finish(query: Row, points: Floats, first: int, end: int, tolerance: float) -> int:
    """Record points[first:end] as the answer, less the points at which it does not bend. Returns the new end."""
    kept, length = first + 1, 0.0
    for i in range(first + 1, end):
        last, p = point(points, kept - 1), point(points, i)
        if i == end - 1 or distance_squared(p, nearest_on_segment(p, last, point(points, i + 1))) > tolerance**2:
            length += distance(last, p)
            kept = put(points, kept, p)
    query.status, query.count, query.length, query.cost = COMPLETE, kept - first, length, length
    return kept


@entry
def price(mesh: Mesh, queries: Table, points: Floats, on_trial: bool) -> None:
    """Set each answer's cost from the mesh's weights. One `on_trial`, from another mesh, is infinite if barred."""
    first = 0
    for query in queries:
        end = first + int(query.count)
        if end > first:
            query.cost = _cost(mesh, points, first, end, on_trial)
        first = end


@kernel
def _cost(mesh: Mesh, points: Floats, first: int, end: int, on_trial: bool) -> float:
    face, cost = locate(mesh, point(points, first)), 0.0
    if face == NONE:
        return math.inf
    for i in range(first + 1, end):
        p, q, hop = point(points, i - 1), point(points, i), 8.0 * mesh.frame[0].tolerance
        ray = raycast(mesh, face, p, q)
        while not ray.clear:  # on its own mesh, a ray has snagged on a sliver no wider than the tolerance
            if on_trial:
                return math.inf
            reach = min(ray.reach + hop, distance(p, q))
            cost += ray.cost + (reach - ray.reach) * mesh.weights[ray.face]
            p, hop = (q if reach == distance(p, q) else lerp(p, q, reach / distance(p, q))), 2.0 * hop
            face = locate(mesh, p)
            ray = raycast(mesh, ray.face if face == NONE else face, p, q)
        face, cost = ray.face, cost + ray.cost
    if on_trial and end > first + 1:  # a new obstacle may touch a wall at the goal, and leave it to the other side
        p, q = point(points, end - 2), point(points, end - 1)
        face = locate(mesh, q)
        return cost if face != NONE and raycast(mesh, face, q, p).clear else math.inf
    return cost
