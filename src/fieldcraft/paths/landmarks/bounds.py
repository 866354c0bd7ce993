"""This module bounds the length of a path from below by landmarks: ALT (Goldberg and Harrelson, 2005).

A landmark is a corner whose walking distance to every vertex is known. By the triangle inequality, two places are at
least as far apart as their distances to it differ. Each search uses the few landmarks that say most about its start.
"""

import math

import numpy as np

from fieldcraft.jit.decorators import kernel
from fieldcraft.navmesh.expansion import ALL_POLYGONS, Expansion, expand_from_point, expand_interval
from fieldcraft.navmesh.mesh import tail
from fieldcraft.navmesh.polygons import ConvexPolygons
from fieldcraft.primitives.geometry import Point, distance
from fieldcraft.primitives.tables import Floats, Ints, Table, row_type

# No way from vertex v to the goal is shorter than sign × distances[landmark, v] - offset. `worth` is that at the start.
BOUND = row_type(sign=np.float64, offset=np.float64, worth=np.float64, landmark=np.uint32)
MOST_BOUNDS = 8
NO_LANDMARKS = np.empty((0, 0))

_SLACK = 8.0  # tolerances, by which a goal may lie off the floor
_MOST_STEPS = 512  # to find what a goal sees: a wider view would cost more than it saves


@kernel
def choose_bounds(
    convex: ConvexPolygons,
    distances: Floats,
    bounds: Table,
    start_polygon: int,
    start: Point,
    goal_polygon: int,
    goal: Point,
    tolerance: float,
) -> int:
    """Fill `bounds` with the best for this search, and return how many there are."""
    count = 0
    for landmark in range(len(distances)):
        near, far = _distance_range(convex, distances, landmark, goal_polygon, goal)
        if far == math.inf:  # the landmark is in another component
            continue
        low, high = _distance_range(convex, distances, landmark, start_polygon, start)
        here = 0.5 * (low + high)
        sign, offset = (1.0, far) if here - far > near - here else (-1.0, -near)
        worth, slot = sign * here - offset, count
        if count < len(bounds):
            count += 1
        else:
            slot = _weakest(bounds)
            if worth <= bounds[slot].worth:
                continue
        bounds[slot].sign, bounds[slot].offset, bounds[slot].worth = sign, offset + _SLACK * tolerance, worth
        bounds[slot].landmark = landmark
    return count


@kernel
def shows_detour(bounds: Table, straight: float) -> bool:
    """Whether the way from the start is known to be longer than the straight line."""
    is_longer = False
    for bound in bounds:
        is_longer |= bound.worth > straight
    return is_longer


@kernel
def tighten_bounds(
    convex: ConvexPolygons,
    expansion: Expansion,
    distances: Floats,
    bounds: Table,
    holders: Ints,
    goal: Point,
    tolerance: float,
) -> None:
    """Use each landmark's true distance to the goal, by the vertices that the goal sees. It lies in `holders`."""
    intervals = seen = steps = 0
    for polygon in holders:
        intervals, seen = expand_from_point(convex, expansion, ALL_POLYGONS, polygon, goal, tolerance, intervals, seen)
    while intervals > 0:
        if steps == _MOST_STEPS or max(intervals, seen) + len(convex.sides) > len(expansion.seen):
            return
        interval, steps = expansion.intervals[intervals - 1], steps + 1
        intervals, seen = expand_interval(
            convex.sides, expansion, ALL_POLYGONS, interval, goal, tolerance, intervals - 1, seen
        )
    for bound in bounds:
        least = math.inf
        for k in range(seen):
            length = distances[bound.landmark, expansion.seen[k].corner] + expansion.seen[k].distance
            least = length if length < least else least
        bound.offset = bound.sign * least + _SLACK * tolerance


@kernel
def lower_bound(distances: Floats, bounds: Table, count: int, vertex: int) -> float:
    """No way from the vertex to the goal is shorter than this."""
    most = 0.0
    for k in range(count):
        least = bounds[k].sign * distances[bounds[k].landmark, vertex] - bounds[k].offset
        most = least if least > most else most  # a distance that is not known is NaN, and so is passed over
    return most


@kernel
def _distance_range(convex: ConvexPolygons, distances: Floats, landmark: int, polygon: int, p: Point) -> Point:
    """The least and the most that the distance from the landmark to p, a point of the polygon, can be."""
    least, most = 0.0, math.inf
    for e in range(convex.polygons[polygon].first, convex.polygons[polygon].end):
        known, rest = distances[landmark, convex.sides[e].corner], distance(tail(convex.sides, e), p)
        least = known - rest if known - rest > least else least
        most = known + rest if known + rest < most else most
    return least, most


@kernel
def _weakest(bounds: Table) -> int:
    weakest = 0
    for k in range(1, len(bounds)):
        weakest = k if bounds[k].worth < bounds[weakest].worth else weakest
    return weakest
