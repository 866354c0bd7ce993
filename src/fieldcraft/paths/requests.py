"""This module carries out a Navigator's path requests, singly or in batches.

It handles their options, and goals that are more than one point: anywhere within a range, or the nearest of many.
"""

import math
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

import numpy as np

from fieldcraft.core.checks import as_index
from fieldcraft.core.system import core_count
from fieldcraft.navmesh.mesh import NONE, Mesh
from fieldcraft.navmesh.nearest import component_at, nearest_border
from fieldcraft.navmesh.queries import snapped
from fieldcraft.paths.checks import as_flag, as_length
from fieldcraft.paths.field_dstar.planner import FieldPlanner
from fieldcraft.paths.nav_data import NavData
from fieldcraft.paths.planners import Planner
from fieldcraft.paths.route import PARTIAL, Route, Routes, Status, no_route
from fieldcraft.primitives.geometry import Point
from fieldcraft.primitives.tables import Floats

# The queries that make it worth starting a thread.
_SEARCHES_A_THREAD, _LOOKUPS_A_THREAD = 32, 256
_MOST_AT_ONCE = 4096  # so that threads finish together, and Ctrl-C is heard


class PathOptions(NamedTuple):
    planner: Planner
    partial: bool
    snap: bool
    within: float
    steps: int | None


def as_options(planner: Planner, partial: Any, snap: Any, within: Any, max_steps: Any) -> PathOptions:
    return PathOptions(
        planner,
        as_flag(partial, "partial"),
        as_flag(snap, "snap"),
        0.0 if within is None else as_length(within, "within"),
        None if max_steps is None else as_index(max_steps, "max_steps", least=1),
    )


def find_route(nav_data: NavData, start: Point, goal: Point, options: PathOptions) -> Route:
    planner, mesh = options.planner, nav_data.mesh
    if options.snap:
        start, goal = snapped(mesh, start), goal if options.within else snapped(mesh, goal)
    if options.within:
        route = approach(nav_data, planner, start, goal, options.within, options.steps)
    else:
        route = planner.route(start, goal, options.steps)
    if options.partial and not route and NONE != (component := component_at(mesh, *start)) != component_at(mesh, *goal):
        nearly = planner.route(start, nearest_border(mesh, *goal, component)[2], options.steps)
        if nearly:
            nearly._steps += route._steps
            route, nearly.status = nearly, Status.PARTIAL
    return route


def find_routes(nav_data: NavData, starts: Floats, goals: Floats, options: PathOptions, threads: int | None) -> Routes:
    if threads is None:
        is_quick = options.planner is nav_data.exact and nav_data.exact.index is not None
        threads = min(core_count(), len(starts) // (_LOOKUPS_A_THREAD if is_quick else _SEARCHES_A_THREAD))
    if threads <= 1 or len(starts) <= 1:
        return _find_in_turn(nav_data, starts, goals, options)
    size = min(_MOST_AT_ONCE, -(-len(starts) // (4 * threads)))
    with ThreadPoolExecutor(threads, "fieldcraft") as pool:
        batches = pool.map(
            lambda i: _find_in_turn(nav_data, starts[i : i + size], goals[i : i + size], options),
            range(0, len(starts), size),
        )
        return Routes._joined(list(batches))


def _find_in_turn(nav_data: NavData, starts: Floats, goals: Floats, options: PathOptions) -> Routes:
    def one_by_one(starts: Floats, goals: Floats) -> Routes:
        pairs = zip(starts.tolist(), goals.tolist(), strict=True)
        return Routes._of(find_route(nav_data, tuple(start), tuple(goal), options) for start, goal in pairs)

    if options.within:
        return one_by_one(starts, goals)
    routes = options.planner.routes(starts, goals, options.steps)
    if (options.partial or options.snap) and len(failed := np.flatnonzero(routes._codes > PARTIAL)):
        return routes._mended(failed, one_by_one(starts[failed], goals[failed]))
    return routes


def approach(nav_data: NavData, planner: Planner, start: Point, goal: Point, reach: float, steps: int | None) -> Route:
    """A route to some point within `reach` of the goal, in a straight line and whatever lies between."""
    if math.dist(start, goal) <= reach:
        return nav_data.exact.route(start, start, None)
    rounding = 4 * math.ulp(reach + abs(goal[0]) + abs(goal[1]))
    reach = max(reach - rounding, reach / 2)  # so that the end passes the caller's own test
    crossings = _rim_crossings(nav_data.cached("walls", lambda: _walls(nav_data.mesh)), goal, reach, nav_data.mesh)
    if isinstance(planner, FieldPlanner):
        return planner.within(start, goal, reach, crossings, steps)
    if hasattr(planner, "best_end") and (end := planner.best_end(start, goal, reach, crossings, steps)):
        return planner.route(start, end, steps)
    direct, _ = nav_data.exact.route_to_any(start, goal, crossings, reach, steps)
    if planner is nav_data.exact or direct.status is not Status.COMPLETE:
        return direct
    return planner.route(start, tuple(direct.points[-1].tolist()), steps)


def nearest_of(nav_data: NavData, planner: Planner, start: Point, goals: Floats) -> tuple[int | None, Route]:
    """Which goal is the cheapest to reach, and the route there."""
    if not len(goals):
        return None, no_route(Status.UNREACHABLE)
    if planner is nav_data.exact:
        centre = (goals.min(axis=0) + goals.max(axis=0)) / 2
        spread = float(np.hypot(*(goals - centre).T).max())
        route, target = nav_data.exact.route_to_any(start, tuple(centre), goals, -spread, None)
        return (target if route else None), route
    if isinstance(planner, FieldPlanner):
        target, route = planner.nearest(start, goals)
        return (target if route else None), route
    bounds = np.hypot(*(goals - start).T) * nav_data.mesh.weights.min(initial=1.0)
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
    walls = mesh.edges[(mesh.edges["twin"] == NONE) & (mesh.edges["component"] != NONE)]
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
