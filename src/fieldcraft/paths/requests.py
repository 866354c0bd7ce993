"""One query or a batch, with its options: what stands between a Navigator and its planners."""

from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

import numpy as np

from fieldcraft.core.checks import as_index
from fieldcraft.core.errors import ArgumentError
from fieldcraft.core.system import core_count
from fieldcraft.navmesh.mesh import NONE
from fieldcraft.navmesh.nearest import component_at, nearest_border
from fieldcraft.paths.checks import as_flag, as_length
from fieldcraft.paths.goals import approach
from fieldcraft.paths.ground import Ground
from fieldcraft.paths.planners import Planner
from fieldcraft.paths.probes import snapped
from fieldcraft.paths.route import PARTIAL, Route, Routes, Status
from fieldcraft.primitives.geometry import Point
from fieldcraft.primitives.tables import Floats

# The queries that make it worth starting a thread.
_SEARCHES_A_THREAD, _LOOKUPS_A_THREAD = 32, 256
_MOST_AT_ONCE = 4096  # so that threads finish together, and Ctrl-C is heard


class Options(NamedTuple):
    planner: Planner
    partial: bool
    snap: bool
    within: float
    steps: int | None


def as_options(planner: Planner, partial: Any, snap: Any, within: Any, max_steps: Any) -> Options:
    return Options(
        planner,
        as_flag(partial, "partial"),
        as_flag(snap, "snap"),
        0.0 if within is None else as_length(within, "within"),
        None if max_steps is None else as_index(max_steps, "max_steps", least=1),
    )


def find_route(ground: Ground, start: Point, goal: Point, options: Options) -> Route:
    planner, mesh = options.planner, ground.mesh
    if options.snap:
        start, goal = snapped(mesh, start), goal if options.within else snapped(mesh, goal)
    if options.within:
        route = approach(ground, planner, start, goal, options.within, options.steps)
    else:
        route = planner.route(start, goal, options.steps)
    if options.partial and not route and NONE != (component := component_at(mesh, *start)) != component_at(mesh, *goal):
        nearly = planner.route(start, nearest_border(mesh, *goal, component)[2], options.steps)
        if nearly:
            route, nearly.status = nearly, Status.PARTIAL
    return route


def find_routes(ground: Ground, starts: Floats, goals: Floats, options: Options, threads: int | None) -> Routes:
    if len(starts) != len(goals) and 1 not in (len(starts), len(goals)):
        raise ArgumentError(
            f"There are {len(starts)} starts and {len(goals)} goals. Give as many of each, or a single one of either."
        )
    starts, goals = (ends.copy() for ends in np.broadcast_arrays(starts, goals))
    if threads is None:
        is_quick = options.planner is ground.exact and ground.exact.index is not None
        threads = min(core_count(), len(starts) // (_LOOKUPS_A_THREAD if is_quick else _SEARCHES_A_THREAD))
    if threads <= 1 or len(starts) <= 1:
        return _find_in_turn(ground, starts, goals, options)
    size = min(_MOST_AT_ONCE, -(-len(starts) // (4 * threads)))
    with ThreadPoolExecutor(threads, "fieldcraft") as pool:
        batches = pool.map(
            lambda i: _find_in_turn(ground, starts[i : i + size], goals[i : i + size], options),
            range(0, len(starts), size),
        )
        return Routes._joined(list(batches))


def _find_in_turn(ground: Ground, starts: Floats, goals: Floats, options: Options) -> Routes:
    def one_by_one(starts: Floats, goals: Floats) -> Routes:
        pairs = zip(starts.tolist(), goals.tolist(), strict=True)
        return Routes._of(find_route(ground, tuple(start), tuple(goal), options) for start, goal in pairs)

    if options.within:
        return one_by_one(starts, goals)
    routes = options.planner.routes(starts, goals, options.steps)
    if (options.partial or options.snap) and len(failed := np.flatnonzero(routes._codes > PARTIAL)):
        return routes._mended(failed, one_by_one(starts[failed], goals[failed]))
    return routes
