"""The planners by name."""

import reprlib
from collections.abc import Callable
from typing import Any, Protocol

from fieldcraft.core.errors import ArgumentError, suggest
from fieldcraft.paths.baselines.edges import edge_planner
from fieldcraft.paths.baselines.grid import grid_planner
from fieldcraft.paths.field_dstar.planner import field_planner
from fieldcraft.paths.ground import Ground
from fieldcraft.paths.route import Route, Routes
from fieldcraft.primitives.geometry import Point
from fieldcraft.primitives.tables import Floats


class Planner(Protocol):
    """Finds routes on one ground, for any number of threads. `steps` caps the work for each."""

    def route(self, start: Point, goal: Point, steps: int | None, /) -> Route: ...

    def routes(self, starts: Floats, goals: Floats, steps: int | None, /) -> Routes: ...


PLANNERS: dict[str, Callable[[Ground], Planner]] = {
    "shortest": lambda ground: ground.exact,
    "field": field_planner,
    "edges": edge_planner,
    "edges-dijkstra": lambda ground: edge_planner(ground, heuristic=False),
    "grid": grid_planner,
    "grid-4": lambda ground: grid_planner(ground, diagonals=False),
}


def planner_for(ground: Ground, name: Any) -> Planner:
    if name is None:
        return field_planner(ground) if ground.weighted else ground.exact
    if not isinstance(name, str) or name not in PLANNERS:
        raise ArgumentError(f"There is no planner {reprlib.repr(name)}. {suggest(str(name), PLANNERS)}")
    return PLANNERS[name](ground)
