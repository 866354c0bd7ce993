"""The table of queries that the exact planners answer, and the steps that they share at either end of one."""

import math

import numpy as np

from fieldcraft.core.geometry import Point, along, distance, distance_squared, left_of, nearest_on_segment, sub
from fieldcraft.core.kernel import entry, kernel
from fieldcraft.core.tables import Floats, Row, Table, row_type
from fieldcraft.mesh.cones import NOISE
from fieldcraft.mesh.locate import locate
from fieldcraft.mesh.mesh import NONE, Mesh, head, inset, tail
from fieldcraft.mesh.rays import trace
from fieldcraft.paths.route import COMPLETE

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
def settle(mesh: Mesh, face: int, p: Point) -> Point:
    """p, which `locate` put in `face`, on the floor for certain: a point within the tolerance may be just outside."""
    edges, tolerance = mesh.edges, mesh.frame[0].tolerance
    for e in range(3 * face, 3 * face + 3):
        depth = inset(edges, e, p)
        if depth <= tolerance:
            for end in (tail(edges, e), head(edges, e)):
                if distance_squared(p, end) <= 16.0 * tolerance * tolerance:
                    return end
            if depth < -0.25 * NOISE * tolerance:
                p = along(p, left_of(sub(head(edges, e), tail(edges, e))), -depth / edges[e].length)
    return p


@kernel
def point(points: Floats, i: int) -> Point:
    return points[i, 0], points[i, 1]


@kernel
def put(points: Floats, i: int, p: Point) -> int:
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
def price(mesh: Mesh, queries: Table, points: Floats) -> int:
    """Set each answer's cost from the mesh's weights. Returns how many answers leave the mesh, which keep no cost."""
    first, strays = 0, 0
    for query in queries:
        end = first + int(query.count)
        if end > first:
            query.cost = _cost(mesh, points, first, end)
            strays += query.cost == math.inf
        first = end
    return strays


@kernel
def _cost(mesh: Mesh, points: Floats, first: int, end: int) -> float:
    face, cost = locate(mesh, point(points, first)), 0.0
    if face == NONE:
        return math.inf
    for i in range(first + 1, end):
        ray = trace(mesh, face, point(points, i - 1), point(points, i))
        if not ray.clear:
            return math.inf
        face, cost = ray.face, cost + ray.cost
    return cost
