"""The planner spends one step's budget on a crowd's requests: the longest waiting first, and one search for a group."""

from typing import Any

import numpy as np

from fieldcraft.crowd.navmeshes import AgentNavmeshes
from fieldcraft.crowd.planning import requests
from fieldcraft.crowd.planning.congestion import new_bottlenecks
from fieldcraft.crowd.planning.portal_search import new_portal_search
from fieldcraft.crowd.roster import Roster
from fieldcraft.crowd.state import ABSENT, WAYPOINT
from fieldcraft.crowd.steering.formations import assign_slots
from fieldcraft.jit.decorators import Direct
from fieldcraft.navmesh.mesh import NONE
from fieldcraft.navmesh.nearest import component_at, nearest_border
from fieldcraft.navmesh.queries import cast_rays, snapped
from fieldcraft.paths.navigator import Navigator
from fieldcraft.paths.route import Status
from fieldcraft.primitives.geometry import Point
from fieldcraft.primitives.tables import Floats, Ints

_LEAST_BUDGET, _BUDGET_EACH = 16_000, 24
_GROUP = 8  # so many with one goal share a search
_CALL_STEPS = 300  # what asking the Navigator costs, beside its search
_POLYANYA_STEP, _FIELD_STEP = 2, 4  # what one step of each costs
_ANY_STEPS = 2**40
_RECOUNT_SECONDS = 0.5

_PENDING, _ADOPT = Direct(requests.pending_work), Direct(requests.adopt_points)
_LOCALLY, _BYPASSES = Direct(requests.serve_locally), Direct(requests.serve_bypasses)
_START, _CONTINUE = Direct(requests.start_search), Direct(requests.continue_search)


class CrowdPlanner:
    """Attributes:
    spent: the steps of search so far.
    unwalked: for each row whose given route is cut, the points beyond the cut.
    """

    def __init__(self, roster: Roster, navmeshes: AgentNavmeshes, budget: int | None) -> None:
        self._roster, self._navmeshes, self._budget = roster, navmeshes, budget
        self._search = new_portal_search(1)
        self._under_way: tuple[int, Point, bool] | None = None  # its ground, its aim, and whether that is out of reach
        self._has_changed = self._has_rested = self._planned_now = False
        self._restarts = self._calls = self.spent = 0
        self._bottlenecks, self._counted = new_bottlenecks(), -np.inf
        self._lead = np.zeros(64, WAYPOINT)
        self.unwalked: dict[int, Floats] = {}

    def meshes_changed(self) -> None:
        """A search that is under way starts again, with more steps, so that endless changes cannot starve it."""
        if self._under_way is not None:
            self._under_way, self._restarts = None, min(self._restarts + 1, 20)
            self._roster.state.agents["in_search"] = False
        self._has_changed = True
        self.make_room()

    def make_room(self) -> None:
        """Fit the search's tables to the largest mesh."""
        self._fit(max((len(mesh.weights) for mesh in self._navmeshes.current), default=0))

    def _fit(self, faces: int) -> None:
        if faces > len(self._search.seeds):
            self._search, self._under_way = new_portal_search(faces + faces // 4), None
            self._roster.state.agents["in_search"] = False

    def __getstate__(self) -> dict[str, Any]:
        """A search on terrain begins again, because the copy of the Navigator numbers the faces of its mesh anew."""
        is_kept = self._under_way is not None and self._navmeshes.meshes.spans[self._under_way[0]]["uniform"]
        return vars(self) if is_kept else {**vars(self), "_search": len(self._search.seeds), "_under_way": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        if isinstance(state["_search"], int):
            self._search = new_portal_search(state["_search"])

    def end_step(self) -> None:
        self._has_rested, self._has_changed = self._has_rested and self._planned_now, False
        self._planned_now = False

    def plan(self, clock: float) -> None:
        self._has_rested, self._has_changed = self._has_changed and not self._has_rested, False
        self._planned_now = True
        if self._has_rested:  # cutting the meshes has taken this step's share, though never twice running
            return
        roster, meshes = self._roster, self._navmeshes.meshes
        budget = self._budget or max(_LEAST_BUDGET, _BUDGET_EACH * len(roster.handles))
        steps = allowed = min(budget << max(0, self._restarts - 1), 2**60)
        kinds, self._calls = _PENDING.call(roster.state.agents), self._calls + 1
        first = self._calls * 7919 % len(roster.state.agents)  # so that no row is always served last
        if kinds & requests.SPOT_OR_DETOUR:
            share = -(-steps // 2) if kinds & requests.ROUTE else steps
            tables = roster.state, roster.outlines, roster.lattice, roster.scratch.listed, self._lead
            steps -= share - _LOCALLY.call(meshes, *tables, first, share)
        if kinds & requests.ROUTE:
            steps = self._find_routes(max(steps, 1), allowed)
        if kinds & requests.BYPASS and steps > 0 and self._under_way is None:
            recount = clock >= self._counted + _RECOUNT_SECONDS
            self._counted = clock if recount else self._counted
            queues = roster.state, self._bottlenecks, self._search, self._navmeshes.cheapest, clock, recount
            steps = _BYPASSES.call(meshes, *queues, first, steps)
            roster.widen(self._search.state[0].width)
        self.spent += allowed - steps

    def _find_routes(self, steps: int, budget: int) -> int:
        """Returns the steps that are left."""
        if self._under_way is not None and (steps := self._continue(steps)) <= 0:
            return steps
        agents = self._roster.state.agents
        rows = np.flatnonzero(agents["wants_route"])
        rows = rows[(agents["state"][rows] != ABSENT) | agents["is_guide"][rows]]
        urgency = agents["asked"][rows] + 100 * agents["routeless"][rows]
        rows = rows[np.argsort(-urgency, kind="stable")].astype(np.int32)
        orders = self._orders(rows)
        sizes = np.bincount(orders)
        for row, order in zip(rows.tolist(), orders.tolist(), strict=True):
            agent = agents[row]
            while agent["wants_route"] and steps > 0:
                if agent["given"]:
                    steps -= self.mend(row, self._rest_of(row))
                elif sizes[order] >= _GROUP or agent["sliced"] or (agent["area_end"] and not agent["placed"]):
                    self._start(row, rows[orders == order])
                    steps = self._continue(steps - _CALL_STEPS)
                    if self._under_way is None and agent["wants_route"]:  # the search had no way for it
                        self._adopt(row, np.array([[agent["x"], agent["y"]]]), is_cut_off=True)
                else:
                    steps -= self._find_route(row, budget)
            if steps <= 0:
                break
        return steps

    def _orders(self, rows: Ints) -> Any:
        """A number for each row, equal for those that one search can serve."""
        if len(rows) < 2:
            return np.arange(len(rows))
        agents = self._roster.state.agents
        area = np.where(agents["placed"][rows], 0, agents["area_end"][rows])
        x, y = (np.where(area, 0.0, agents[name][rows]) for name in ("aim_x", "aim_y"))
        keys = np.array([x, y, area, np.where(agents["given"][rows], -1 - rows, agents["ground"][rows])])
        order = np.lexsort(keys)
        numbers = np.zeros(len(rows), np.intp)
        numbers[order[1:]] = np.diff(keys[:, order]).any(axis=0).cumsum()
        return numbers

    def _find_route(self, row: int, budget: int) -> int:
        """By the Navigator's own planner, unless that takes more than the whole budget. Returns the steps taken."""
        agent = self._roster.state.agents[row]
        ground = agent["ground"]
        nav, here = self._navmeshes.navs[ground], (float(agent["x"]), float(agent["y"]))
        aim = self._navmeshes.beside((float(agent["aim_x"]), float(agent["aim_y"])), ground)
        is_even = self._navmeshes.meshes.spans[ground]["uniform"]
        most = max(1, budget // _POLYANYA_STEP) if is_even else budget
        route = nav.path(here, aim, partial=True, snap=True, max_steps=most)
        if route.status is Status.PARTIAL and route._steps >= most:
            agent["sliced"] = True
        else:
            self._adopt(row, route.points if route else np.array([here]), route.status is not Status.COMPLETE)
        return _CALL_STEPS + int(route._steps) * (_POLYANYA_STEP if is_even else _FIELD_STEP)

    def _adopt(self, row: int, points: Floats, is_cut_off: bool) -> None:
        self._roster.widen(len(points) + requests.SPARE_WAYPOINTS)
        is_new_guide = self._is_new_guide(row)
        _ADOPT.call(self._roster.state, row, np.array(points, float, order="C"), is_cut_off)
        if is_new_guide:
            assign_slots(self._roster.state, row)

    def _is_new_guide(self, row: int) -> bool:
        agent = self._roster.state.agents[row]
        return bool(agent["is_guide"] and agent["routeless"])

    def _start(self, row: int, rows: Ints) -> None:
        """One search for those of `rows` that are on the same part of the floor as `row`."""
        agents, outlines = self._roster.state.agents, self._roster.outlines
        agent = agents[row]
        ground, aim = int(agent["ground"]), (float(agent["aim_x"]), float(agent["aim_y"]))
        mesh = self._navmeshes.for_search(ground)
        self._fit(len(mesh.weights))
        if agent["is_guide"]:
            agent["x"], agent["y"] = snapped(mesh, (float(agent["x"]), float(agent["y"])))
        part, rows = component_at(mesh, agent["x"], agent["y"]), rows[agents["wants_route"][rows]]
        faces = cast_rays(mesh, np.column_stack([agents["x"][rows], agents["y"][rows]]))[0]
        rows = rows[(rows == row) | ((faces != NONE) & (mesh.edges["component"][3 * faces] == part))]
        tables, cheapest = (mesh, agents, rows, outlines, self._search), self._navmeshes.cheapest
        to_area = bool(agent["area_end"] and not agent["placed"])
        if to_area:
            _START.call(*tables, aim, cheapest, True)
            if (self._search.seeds["stamp"] == self._search.state[0].stamp).any():
                self._under_way = ground, aim, False
                return
        goal = self._navmeshes.beside(aim, ground)
        is_apart = component_at(mesh, *goal) != part
        _START.call(*tables, nearest_border(mesh, *goal, part)[2] if is_apart else goal, cheapest, False)
        self._under_way = ground, aim, bool(is_apart or to_area)

    def _continue(self, steps: int) -> int:
        """Returns the steps that are left, which are none unless the search is over."""
        assert self._under_way is not None
        ground, aim, is_cut_off = self._under_way
        state, roster = self._search.state[0], self._roster
        new_guides = [row for row in roster.guides if self._is_new_guide(row)]
        state.steps = max(steps, 1)
        while not _CONTINUE.call(self._navmeshes.for_search(ground), roster.state, self._search, aim, is_cut_off):
            if state.width <= roster.state.routes.shape[1]:
                break
            roster.widen(state.width)
        else:
            self._under_way, self._restarts = None, 0
        for row in new_guides:
            if not self._is_new_guide(row):
                assign_slots(roster.state, row)
        return int(state.steps)

    def _rest_of(self, row: int) -> Floats:
        agent, route = self._roster.state.agents[row], self._roster.state.routes[row]
        ahead = route[agent["corner"] : agent["corners"]]
        return self.unwalked.pop(row) if row in self.unwalked else np.column_stack([ahead["x"], ahead["y"]])

    def mend(self, row: int, points: Floats) -> int:
        """Give an agent a route through the caller's points, with a search for each leg that is barred.

        Returns the steps taken.
        """
        agent = self._roster.state.agents[row]
        ground = agent["ground"]
        nav, mesh = self._navmeshes.navs[ground], self._navmeshes.current[ground]
        way, wanted = [np.array([[agent["x"], agent["y"]]])], points
        points = _clear_of_walls(
            nav, points, cast_rays(mesh, points)[0], self._navmeshes.beside(tuple(points[-1]), ground)
        )
        starts = np.vstack([way[0], points[:-1]])
        steps, done = _CALL_STEPS + 4 * len(points), 0
        for k in np.flatnonzero(cast_rays(mesh, starts, points)[1] < np.inf).tolist():
            # With a cap, the count of steps does not depend on earlier searches.
            leg = nav.path(starts[k], points[k], partial=True, snap=True, max_steps=_ANY_STEPS)
            way += [points[done:k], leg.points[1:]]
            steps, done = steps + _CALL_STEPS + leg._steps, k + 1
            if leg.status is not Status.COMPLETE:
                self.unwalked[row] = np.vstack([points[k:-1], wanted[-1:]])
                break
        else:
            way.append(points[done:])
        self._adopt(row, np.vstack(way), row in self.unwalked)
        return steps


def _clear_of_walls(nav: Navigator, points: Floats, faces: Ints, end: Point) -> Floats:
    """Move the points that are too near a wall for this agent, and leave out those that an obstacle covers."""
    points, kept = points.copy(), np.ones(len(points), np.bool_)
    for k in np.flatnonzero(faces[:-1] == NONE).tolist():
        clear = nav.snap(points[k])
        kept[k], points[k] = np.hypot(*(points[k] - clear)) <= 1.5 * nav.radius, clear
    points[-1] = end
    return points[kept]
