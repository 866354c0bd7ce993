"""This module runs Field D* for single queries, each of which is a search of its own."""

import functools
import math
import threading
from typing import Any

import numpy as np

from fieldcraft.jit.decorators import Direct
from fieldcraft.navmesh.draping import heights_at
from fieldcraft.navmesh.dynamic import DynamicMesh
from fieldcraft.navmesh.mesh import NONE, Mesh
from fieldcraft.navmesh.places import Location
from fieldcraft.paths.batches import BatchPlanner
from fieldcraft.paths.field_dstar.queries import BACK_TO_START, MANY_GOALS, ONE_GOAL, TARGET, answer_all
from fieldcraft.paths.field_dstar.route import FieldSearch, new_search
from fieldcraft.paths.nav_data import AgentType, NavData
from fieldcraft.paths.route import Route, Routes, Status, no_route
from fieldcraft.primitives.tables import Floats, Ints, Table

_FACES = 3000  # the least that a level is refined to
_ROOM = 0.125  # little, since a search's tables are as long as the mesh's
_RIM_POINTS = 48
_ANSWER_ALL = Direct(answer_all)


def refined_mesh(agent_type: AgentType) -> Mesh:
    """The mesh that Field D* uses for this kind of agent, before any door, obstacle or added terrain."""
    return agent_type.cached("field mesh", lambda: agent_type.mesh(_spacing(agent_type)))


def dynamic_mesh(agent_type: AgentType) -> DynamicMesh:
    """`refined_mesh` to cut shapes into. Their outlines are as finely divided, since interpolation needs that."""
    return DynamicMesh(refined_mesh(agent_type), longest=_spacing(agent_type) or math.inf, room=_ROOM)


def shared_dynamic_mesh(agent_type: AgentType) -> tuple[DynamicMesh, "threading.Lock"]:
    """The one that follows the Navigator's changes for single queries, and its lock."""
    return agent_type.cached("field dynamic mesh", lambda: (dynamic_mesh(agent_type), threading.Lock()))


def _spacing(agent_type: AgentType) -> float | None:
    return agent_type.spacing(max(_FACES, 2 * len(agent_type.terrain)))


def field_planner(nav_data: NavData) -> "FieldPlanner":
    return nav_data.cached("field planner", lambda: _planner_for(nav_data))


def _planner_for(nav_data: NavData) -> "FieldPlanner":
    agent_type = nav_data.agent_type
    if not (nav_data.blockers or nav_data.patches):
        return FieldPlanner(refined_mesh(agent_type))
    dynamic, lock = shared_dynamic_mesh(agent_type)
    with lock:
        dynamic.catch_up(nav_data.blockers, nav_data.patches, nav_data.spans)
        return FieldPlanner(dynamic.snapshot())


class FieldPlanner(BatchPlanner[tuple[FieldSearch, Table]]):
    """Routes on one weighted mesh, which may be that of a `DynamicMesh`. Any thread may use it."""

    def __init__(self, mesh: Mesh, cheapest: float | None = None) -> None:
        super().__init__()
        self.mesh = mesh
        self._cheapest = float(mesh.weights.min(initial=math.inf)) if cheapest is None else cheapest

    def route(
        self,
        start: Location,
        goal: Location,
        max_steps: int | None = None,
        weights: Floats | None = None,
        cheapest: float | None = None,
    ) -> Route:
        """The cheapest route, under `weights` in place of the mesh's if they are given; none is below `cheapest`."""
        if weights is None:
            return self._search(start, goal, max_steps, None, self.mesh, self._cheapest)
        weights = np.array(weights, np.float64)
        least = weights.min(initial=math.inf) if cheapest is None else cheapest
        return self._search(start, goal, max_steps, None, self.mesh._replace(weights=weights), float(least))

    def routes(self, starts: Floats, goals: Floats, max_steps: int | None = None) -> Routes:
        if max_steps is None:
            return self._routes(starts, goals, None, ONE_GOAL, None, self.mesh, self._cheapest)
        return Routes._of(self.route(a, b, max_steps) for a, b in zip(starts.tolist(), goals.tolist(), strict=True))

    def nearest(self, start: Location, goals: Floats, max_steps: int | None = None) -> tuple[int, Route]:
        """Which of `goals` is the cheapest to reach, or -1, and the route to it, from one search."""
        if len(goals) == 0:
            return NONE, no_route(Status.UNREACHABLE)
        targets = np.zeros(len(goals), TARGET)
        targets["x"], targets["y"], targets["z"] = goals[:, 0], goals[:, 1], goals[:, -1]
        centre = tuple((goals.min(axis=0) + goals.max(axis=0)) / 2)
        route = self._search(start, centre, max_steps, targets, self.mesh, self._cheapest)
        return int(targets["estimate"][0]), route

    def within(
        self, start: Location, goal: Location, reach: float, ends: Floats, max_steps: int | None = None
    ) -> Route:
        """The cheapest route to the circle of radius `reach` about `goal`, from a start outside it.

        `ends` are the points where the circle meets walls, for a narrow way may have no other point of the search.
        """
        centre, step = complex(*goal), math.tau / _RIM_POINTS
        rim = _as_points(centre + reach * np.exp(1j * step * np.arange(_RIM_POINTS)))
        chosen, route = self.nearest(start, np.concatenate([rim, ends]), max_steps)
        if chosen == NONE:
            is_placed = route.status is Status.OUTSIDE and self.route(start, start)
            return no_route(Status.UNREACHABLE) if is_placed else route
        last, before = (complex(*p) - centre for p in route.points[[-1, -2]])
        angles = np.append(np.angle(last) + step * np.linspace(-1.0, 1.0, 12), np.angle(before))
        chosen, closer = self.nearest(start, _as_points(centre + reach * np.exp(1j * angles)), max_steps)
        route._steps = closer._steps = route._steps + closer._steps
        return closer if chosen != NONE and closer.cost < route.cost else route

    def _search(
        self, start: Location, goal: Location, max_steps: int | None, targets: Table | None, mesh: Mesh, cheapest: float
    ) -> Route:
        buffers, mode = self._take_buffers(), ONE_GOAL if targets is None else MANY_GOALS
        route = self._route_at(buffers, start, goal, max_steps, (mode, targets, mesh, cheapest))
        if route.status is Status.PARTIAL:  # lead to the vertex that came nearest
            field = buffers.scratch[0].field
            wanted = [goal] if targets is None else targets[["x", "y", "z"]][targets["face"] != NONE].tolist()
            end = _nearest_reached(mesh, field.seen[: field.state["seen"][0]], start, wanted)
            steps = route._steps
            route = self._route_at(buffers, start, end, None, (BACK_TO_START, None, mesh, cheapest))
            route = route or Route(Status.PARTIAL, np.array([start[:2]], float), 0.0, 0.0)
            route.status, route._steps = Status.PARTIAL, steps
        self._idle_buffers.append(buffers)
        return route

    def _new_scratch(self) -> tuple[FieldSearch, Table]:
        return new_search(self.mesh), np.zeros(1, TARGET)

    def _solve(
        self, scratch: tuple[FieldSearch, Table], requests: Table, points: Floats, steps: int, *options: Any
    ) -> int:
        (search, one_target), (mode, targets, mesh, cheapest) = scratch, options
        targets = one_target if targets is None else targets
        return _ANSWER_ALL.call(mesh, search, requests, points, targets, mode, steps, cheapest)


def _nearest_reached(mesh: Mesh, seen: Ints, start: Location, wanted: list[Location]) -> Location:
    """Of the start and the vertices that a search has seen, the one that is nearest to any of `wanted`."""
    vertices = mesh.vertices[seen]
    reached = np.column_stack([vertices["x"], vertices["y"]])
    if len(start) > 2:
        reached = np.column_stack([reached, heights_at(mesh, mesh.edges["face"][vertices["edge"]], reached)])
    reached = np.vstack([reached, start])
    gaps = (np.hypot.reduce(reached - p[: len(start)], axis=1) for p in wanted)
    return tuple(reached[functools.reduce(np.minimum, gaps).argmin()].tolist())


def _as_points(numbers: Any) -> Floats:
    return np.column_stack([numbers.real, numbers.imag])
