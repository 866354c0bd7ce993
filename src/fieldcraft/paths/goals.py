"""Goals that are more than one point: anywhere within range of a point, and the nearest of many."""

import math

import numpy as np

from fieldcraft.navmesh.mesh import NONE, Mesh
from fieldcraft.paths.field_dstar.planner import FieldPlanner
from fieldcraft.paths.ground import Ground
from fieldcraft.paths.planners import Planner
from fieldcraft.paths.route import Route, Status, no_route
from fieldcraft.primitives.geometry import Point
from fieldcraft.primitives.tables import Floats


def approach(ground: Ground, planner: Planner, start: Point, goal: Point, reach: float, steps: int | None) -> Route:
    """A route to some point within `reach` of the goal, in a straight line and whatever lies between."""
    if math.dist(start, goal) <= reach:
        return ground.exact.route(start, start, None)
    rounding = 4 * math.ulp(reach + abs(goal[0]) + abs(goal[1]))
    reach = max(reach - rounding, reach / 2)  # so that the end passes the caller's own test
    crossings = _rim_crossings(ground.cached("walls", lambda: _walls(ground.mesh)), goal, reach, ground.mesh)
    if isinstance(planner, FieldPlanner):
        return planner.within(start, goal, reach, crossings, steps)
    if hasattr(planner, "best_end") and (end := planner.best_end(start, goal, reach, crossings, steps)):
        return planner.route(start, end, steps)
    direct, _ = ground.exact.route_to_any(start, goal, crossings, reach, steps)
    if planner is ground.exact or direct.status is not Status.COMPLETE:
        return direct
    return planner.route(start, tuple(direct.points[-1].tolist()), steps)


def nearest_of(ground: Ground, planner: Planner, start: Point, goals: Floats) -> tuple[int | None, Route]:
    """Which goal is the cheapest to reach, and the route there."""
    if not len(goals):
        return None, no_route(Status.UNREACHABLE)
    if planner is ground.exact:
        centre = (goals.min(axis=0) + goals.max(axis=0)) / 2
        spread = float(np.hypot(*(goals - centre).T).max())
        route, target = ground.exact.route_to_any(start, tuple(centre), goals, -spread, None)
        return (target if route else None), route
    if isinstance(planner, FieldPlanner):
        target, route = planner.nearest(start, goals)
        return (target if route else None), route
    bounds = np.hypot(*(goals - start).T) * ground.mesh.weights.min(initial=1.0)
    chosen, best = None, no_route(Status.OUTSIDE)
    for i in np.argsort(bounds, kind="stable").tolist():
        if bounds[i] >= best.cost:
            break
        route = planner.route(start, tuple(goals[i].tolist()), None)
        if route.cost < best.cost:
            chosen, best = i, route
        elif not best and route.status is Status.UNREACHABLE:
            best = route
    return chosen, best


def _walls(mesh: Mesh) -> Floats:
    """Rows of x, y, unit x, unit y and length, with a column for each wall."""
    walls = mesh.edges[mesh.edges["twin"] == NONE]
    x, y, length, ends = walls["x"], walls["y"], walls["length"], mesh.edges[walls["next"]]
    return np.array([x, y, (ends["x"] - x) / length, (ends["y"] - y) / length, length])


def _rim_crossings(walls: Floats, centre: Point, radius: float, mesh: Mesh) -> Floats:
    """Where a circle meets walls. The shortest way into it ends at one of these, or heads for its centre."""
    tolerance = mesh.frame[0].tolerance
    x, y, ux, uy, length = walls
    aside = np.abs(ux * (centre[1] - y) - uy * (centre[0] - x))
    near = aside <= radius + tolerance
    (x, y, ux, uy, length), aside = walls[:, near], aside[near]
    half_chord = np.sqrt(np.maximum((radius - aside) * (radius + aside), 0.0))
    places = ux * (centre[0] - x) + uy * (centre[1] - y) + np.array([-half_chord, half_chord])
    is_on_wall = (places >= -tolerance) & (places <= length + tolerance)
    places = np.clip(places, 0.0, length)
    return np.column_stack([(x + ux * places)[is_on_wall], (y + uy * places)[is_on_wall]])
