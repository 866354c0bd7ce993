"""This module carries out a Navigator's path requests, singly or in batches.

It handles their options, and goals that are more than one point: anywhere within a range, or the nearest of many.
"""

import math
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

import numpy as np

from fieldcraft.core.checks import as_index
from fieldcraft.core.errors import ArgumentError
from fieldcraft.core.system import core_count
from fieldcraft.navmesh.mesh import NONE, Mesh
from fieldcraft.navmesh.places import Location, component_of, ground_at, nearest_in
from fieldcraft.navmesh.queries import snapped
from fieldcraft.paths.astar.grid import GridPlanner
from fieldcraft.paths.checks import as_flag, as_length
from fieldcraft.paths.field_dstar.planner import FieldPlanner
from fieldcraft.paths.links.graph import Destination, LinkGraph
from fieldcraft.paths.nav_data import NavData
from fieldcraft.paths.planners import Planner
from fieldcraft.paths.route import PARTIAL, Route, Routes, Status, no_route
from fieldcraft.paths.spaces.rim import rim_on_route, rim_points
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
    links: LinkGraph | None


def as_options(
    planner: Planner, partial: Any, snap: Any, within: Any, max_steps: Any, links: LinkGraph | None
) -> PathOptions:
    if links is not None:
        _check_takes_links(planner)
    return PathOptions(
        planner,
        as_flag(partial, "partial"),
        as_flag(snap, "snap"),
        0.0 if within is None else as_length(within, "within"),
        None if max_steps is None else as_index(max_steps, "max_steps", least=1),
        links,
    )


def _check_takes_links(planner: Planner) -> None:
    if isinstance(planner, GridPlanner):
        raise ArgumentError(
            "The grid planners go from cell to cell, and cannot take links. Use another planner, or leave the links "
            "out with nav.with_links([]) or --link-kinds none."
        )


def find_route(nav_data: NavData, start: Location, goal: Location, options: PathOptions) -> Route:
    """The route as users get it."""
    mesh = nav_data.mesh
    if options.snap:
        start, goal = snapped(mesh, start), goal if options.within else snapped(mesh, goal)
    if options.within or options.links is not None or len(start) > 2:
        route = _route_to(nav_data, start, goal, options.within, options)
    else:
        route = options.planner.route(start, goal, options.steps)
    if options.partial and not route and (component := component_of(mesh, start)) != NONE:
        reached = sorted(options.links.reached(component)) if options.links else [component]
        if component_of(mesh, goal) not in reached:
            nearly = _route_to(nav_data, start, nearest_in(mesh, goal, reached), 0.0, options)
            if nearly:
                nearly._steps += route._steps
                route, nearly.status = nearly, Status.PARTIAL
    return route


def _route_to(nav_data: NavData, start: Location, goal: Location, reach: float, options: PathOptions) -> Route:
    planner, mesh = options.planner, nav_data.mesh
    if not reach and options.links is None:
        return nav_data.space.finished(mesh, planner.route(start, goal, options.steps), start)
    rim = rim_points(mesh, goal, reach) if reach and len(goal) > 2 else None

    def walk(p: Location, steps: int | None) -> Route:
        if rim is not None:
            return _approach_in_space(nav_data, planner, p, goal, reach, rim, steps)
        return approach(nav_data, planner, p, goal, reach, steps) if reach else planner.route(p, goal, steps)

    if options.links is None:
        return nav_data.space.finished(mesh, walk(start, options.steps), start)
    return options.links.route(planner, start, Destination(np.array([goal]), reach, walk), options.steps)


def find_nearest(
    nav_data: NavData, planner: Planner, start: Location, goals: Floats, links: LinkGraph | None
) -> tuple[int | None, Route]:
    """Which goal is the cheapest to reach, and the route there as users get it."""
    if links is None or not len(goals):
        chosen, route = nearest_of(nav_data, planner, start, goals)
        return chosen, nav_data.space.finished(nav_data.mesh, route, start)
    _check_takes_links(planner)
    to = Destination(goals, 0.0, lambda p, _: nearest_of(nav_data, planner, p, goals)[1])
    if not (route := links.route(planner, start, to, None)):
        return None, route
    placed = nav_data.space.outward_all(np.array([snapped(nav_data.mesh, tuple(p)) for p in goals.tolist()]))
    gaps = np.linalg.norm(placed - route.points[-1], axis=1)
    return int(np.lexsort([np.linalg.norm(nav_data.space.outward_all(goals) - placed, axis=1), gaps])[0]), route


def find_routes(nav_data: NavData, starts: Floats, goals: Floats, options: PathOptions, threads: int | None) -> Routes:
    if threads is None and options.links is not None:  # most of the time is then Python's
        threads = 1
    elif threads is None:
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
        return Routes._of((find_route(nav_data, tuple(a), tuple(b), options) for a, b in pairs), starts.shape[1])

    if options.within or options.links is not None:
        return one_by_one(starts, goals)
    routes = nav_data.space.all_finished(nav_data.mesh, options.planner.routes(starts, goals, options.steps), starts)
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


def _approach_in_space(
    nav_data: NavData, planner: Planner, start: Location, goal: Location, reach: float, rim: Floats, steps: int | None
) -> Route:
    """As `approach`, on a scene. It ends at a point of `rim`, or where the way to the goal comes in reach."""
    mesh, space = nav_data.mesh, nav_data.space
    face, component, z = ground_at(mesh, start)
    if face == NONE or math.dist((*start[:2], z), goal) <= reach:
        return nav_data.exact.route(start, start, None)
    direct = planner.route(start, nearest_in(mesh, goal, [component]), steps)
    if direct.status is Status.PARTIAL:
        return direct
    draped = space.points(space.finished(mesh, direct, start).points, "route")
    route = nearest_of(nav_data, planner, start, np.concatenate([rim, rim_on_route(mesh, draped, goal, reach)]))[1]
    route._steps += direct._steps
    return route or no_route(Status.UNREACHABLE)


def nearest_of(nav_data: NavData, planner: Planner, start: Location, goals: Floats) -> tuple[int | None, Route]:
    """Which goal is the cheapest to reach, and the route there."""
    if not len(goals):
        return None, no_route(Status.UNREACHABLE)
    if planner is nav_data.exact:
        centre = (goals.min(axis=0) + goals.max(axis=0)) / 2
        spread = float(np.hypot(*(goals - centre).T[:2]).max())
        route, target = nav_data.exact.route_to_any(start, tuple(centre), goals, -spread, None)
        return (target if route else None), route
    if isinstance(planner, FieldPlanner):
        target, route = planner.nearest(start, goals)
        return (target if route else None), route
    bounds = np.hypot(*(goals - start).T[:2]) * nav_data.mesh.weights.min(initial=1.0)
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
