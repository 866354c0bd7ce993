"""A wave on a sheet of its own, which outlives changes to the ground and moves of the goal."""

import math
from collections.abc import Hashable
from typing import Any

import numpy as np
from shapely import MultiPolygon

from fieldcraft.core.direct import Direct
from fieldcraft.core.geometry import Point
from fieldcraft.core.kernel import entry
from fieldcraft.core.tables import Floats, Ints, Table
from fieldcraft.mesh.mesh import NONE, Mesh
from fieldcraft.paths.batches import UNLIMITED, Planner
from fieldcraft.paths.field.corridor import best_exit
from fieldcraft.paths.field.painting import locate_piece
from fieldcraft.paths.field.queries import KEPT, ONE_GOAL, TARGET, answer_all
from fieldcraft.paths.field.repair import forget, settle
from fieldcraft.paths.field.route import FieldSearch, connected, new_search
from fieldcraft.paths.field.sheet import Sheet
from fieldcraft.paths.field.wave import Wave, new_wave, spread
from fieldcraft.paths.route import Route, Routes, Status

_FURTHEST_DRIFT = 0.2  # of a route's cost: an old field is no help towards a goal that has moved further
_ANSWER_ALL, _FORGET = Direct(answer_all), Direct(forget)


class KeptField(Planner[None]):
    """For one thread at a time.

    The wave stays rooted where the goal was. When the goal has moved, the cost to the old one less the cost between
    the two is a close lower bound on the cost to the new one, and guides a narrow search from the agent. Once such
    searches have taken as many steps as the wave holds vertices, it is cheaper to root the wave anew.
    """

    def __init__(self, base: Mesh) -> None:
        super().__init__(lambda: None)
        self._sheet = Sheet(base, 4096 + len(base.weights) // 8)
        self._targets, self._root = np.zeros(1, TARGET), (math.nan, math.nan)
        self._retired_steps = self._guided_steps = 0
        self._allocate()

    @property
    def steps(self) -> int:
        return self._retired_steps + int(self._search.wave.state["expansions"][0])

    def add(self, key: Hashable, shape: MultiPolygon, weight: float, rank: int) -> None:
        self._repair(self._sheet.add(key, shape, weight, rank))

    def remove(self, key: Hashable) -> None:
        self._repair(self._sheet.remove(key))

    def route(self, start: Point, goal: Point, max_steps: int | None = None) -> Route:
        if goal != self._root:
            route = self._guided_route(start, goal) if max_steps is None else None
            if route is not None:
                return route
            self._root, self._guided_steps = goal, 0
        return self._route(start, goal, max_steps, self._search, KEPT)

    def routes(self, starts: Floats, goals: Floats, max_steps: int | None = None) -> Routes:
        """The goals must all be the same."""
        if len(goals) and (goal := (float(goals[0, 0]), float(goals[0, 1]))) != self._root:
            return Routes._of(self.route((x, y), goal, max_steps) for x, y in starts.tolist())
        return self._routes(starts, goals, max_steps, self._search, KEPT)

    def forget_everything(self) -> None:
        """Make the next query start from nothing."""
        self._root, self._search.wave.state["root_face"] = (math.nan, math.nan), NONE

    def _allocate(self) -> None:
        self._search = new_search(self._sheet.mesh)
        self._stack = np.empty(len(self._sheet.mesh.vertices) + 1, np.int32)
        self._guided: FieldSearch | None = None

    def _repair(self, in_place: bool) -> None:
        if in_place:
            _FORGET.call(self._sheet.mesh, self._sheet.cuts, self._search.wave, self._stack)
        else:
            self._retired_steps = self.steps
            self._allocate()

    def _guided_route(self, start: Point, goal: Point) -> Route | None:
        sheet, kept = self._sheet, self._search.wave
        if math.isnan(self._root[0]) or self._guided_steps >= kept.state["seen"][0]:
            return None
        drift = _prepare_guide(sheet.mesh, sheet.cuts.siblings, kept, self._root, start, goal, sheet.cheapest)
        if drift == math.inf:
            return None
        if self._guided is None:
            self._guided = self._search._replace(
                wave=new_wave(len(kept.costs), sheet.cheapest)._replace(guide=kept.costs)
            )
        state = self._guided.wave.state
        state["guide_lead"], state["expansions"] = drift, 0
        route = self._route(start, goal, None, self._guided, ONE_GOAL)
        steps = int(state["expansions"][0])
        self._guided_steps, self._retired_steps = self._guided_steps + steps, self._retired_steps + steps
        return route if route.status is Status.COMPLETE else None

    def _solve(self, scratch: None, requests: Table, points: Floats, steps: int, *options: Any) -> int:
        sheet, (search, mode) = self._sheet, options
        return _ANSWER_ALL.call(
            sheet.mesh, sheet.cuts.siblings, search, requests, points, self._targets, mode, steps, sheet.cheapest
        )


@entry
def _prepare_guide(
    mesh: Mesh, siblings: Ints, wave: Wave, root: Point, start: Point, goal: Point, cheapest: float
) -> float:
    """Settle the wave wherever a best route from `start` to `goal` might run.

    Returns the cost between its root and `goal`, or infinity if the wave is no use as a guide.
    """
    root_face, start_face = locate_piece(mesh, siblings, root), locate_piece(mesh, siblings, start)
    goal_face = locate_piece(mesh, siblings, goal)
    if not (connected(mesh, root_face, start_face) and connected(mesh, root_face, goal_face)):
        return math.inf
    wave.state[0].cheapest = cheapest
    drift = cost = math.inf
    for p, face in ((goal, goal_face), (start, start_face)):
        settle(mesh, wave, root, root_face, p, face, wave.state[0].seen // 8 if face != start_face else UNLIMITED)
        drift, cost = cost, best_exit(mesh, wave.costs, face, NONE, p, math.inf)[0]
        if cost == math.inf:
            return math.inf
    if drift > _FURTHEST_DRIFT * cost:
        return math.inf
    spread(mesh, wave, cost + 2.0 * drift, UNLIMITED)
    return drift
