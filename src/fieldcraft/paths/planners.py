"""This module looks up the planners by name."""

import reprlib
from collections.abc import Callable
from typing import Any, Protocol

from fieldcraft.core.errors import ArgumentError, suggest
from fieldcraft.navmesh.places import Location
from fieldcraft.paths.astar.edges import edge_planner
from fieldcraft.paths.astar.grid import grid_planner
from fieldcraft.paths.field_dstar.planner import field_planner
from fieldcraft.paths.nav_data import NavData
from fieldcraft.paths.route import Route, Routes
from fieldcraft.primitives.tables import Floats


class Planner(Protocol):
    """Finds routes on one ground, for any number of threads. `steps` caps the work for each.

    On a scene the ends have heights, with z up, and the routes are in plan.
    """

    def route(self, start: Location, goal: Location, steps: int | None, /) -> Route: ...

    def routes(self, starts: Floats, goals: Floats, steps: int | None, /) -> Routes: ...


PLANNERS: dict[str, Callable[[NavData], Planner]] = {
    "shortest": lambda nav_data: nav_data.exact,
    "field": field_planner,
    "edges": edge_planner,
    "edges-dijkstra": lambda nav_data: edge_planner(nav_data, heuristic=False),
    "grid": grid_planner,
    "grid-4": lambda nav_data: grid_planner(nav_data, diagonals=False),
}


def planner_for(nav_data: NavData, name: Any) -> Planner:
    if name is None:
        return field_planner(nav_data) if nav_data.weighted else nav_data.exact
    if type(name) is str and name == "shortest":  # a baked query is quick enough to feel the look-up
        return nav_data.exact
    if not isinstance(name, str) or name not in PLANNERS:
        raise ArgumentError(f"There is no planner {reprlib.repr(name)}. {suggest(str(name), PLANNERS)}")
    return PLANNERS[name](nav_data)
