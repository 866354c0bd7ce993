"""The planner spends one step's budget on a crowd's requests: the longest waiting first, and one search for a group."""

from typing import Any

import numpy as np

from fieldcraft.crowd.links import CrowdLinks
from fieldcraft.crowd.navmeshes import AgentNavmeshes
from fieldcraft.crowd.places import nearest_on, parts_under, place_at
from fieldcraft.crowd.planning import requests
from fieldcraft.crowd.planning.congestion import new_bottlenecks
from fieldcraft.crowd.planning.given_routes import CALL_STEPS, GivenRoutes
from fieldcraft.crowd.planning.portal_search import new_portal_search
from fieldcraft.crowd.roster import Roster
from fieldcraft.crowd.state import ABSENT, CROSSING, WAYPOINT
from fieldcraft.crowd.steering.formations import assign_slots
from fieldcraft.jit.decorators import Direct
from fieldcraft.navmesh.mesh import NONE
from fieldcraft.paths.route import Status
from fieldcraft.primitives.geometry import Point3
from fieldcraft.primitives.tables import Floats, Ints, Row

_LEAST_BUDGET, _BUDGET_EACH = 16_000, 24
_GROUP = 8  # so many with one goal share a search
_POLYANYA_STEP, _FIELD_STEP = 2, 4  # what one step of each costs
_RECOUNT_SECONDS = 0.5

_PENDING, _ADOPT = Direct(requests.pending_work), Direct(requests.adopt_points)
_LOCALLY, _BYPASSES = Direct(requests.serve_locally), Direct(requests.serve_bypasses)
_START, _CONTINUE = Direct(requests.start_search), Direct(requests.continue_search)


class CrowdPlanner:
    """Attributes:
    spent: the steps of search so far.
    given: the routes that are the caller's own.
    """

    def __init__(self, roster: Roster, navmeshes: AgentNavmeshes, links: CrowdLinks, budget: int | None) -> None:
        self._roster, self._navmeshes, self._links, self._budget = roster, navmeshes, links, budget
        self._search = new_portal_search(1)
        self._under_way: tuple[int, Point3, bool] | None = None  # its ground, its aim, and whether that is out of reach
        self._has_changed = self._has_rested = self._planned_now = False
        self._restarts = self._calls = self.spent = 0
        self._bottlenecks, self._counted = new_bottlenecks(), -np.inf
        self._lead = np.zeros(64, WAYPOINT)
        self.given = GivenRoutes(roster, navmeshes, links)

    def meshes_changed(self) -> None:
        self.restart_search()
        self._has_changed = True
        self.make_room()

    def restart_search(self) -> None:
        """A search that is under way starts again, with more steps, so that endless changes cannot starve it."""
        if self._under_way is not None:
            self._under_way, self._restarts = None, min(self._restarts + 1, 20)
            self._roster.state.agents["in_search"] = False

    def make_room(self) -> None:
        """Fit the search's tables to the largest mesh, and to the links."""
        self._fit(max((len(mesh.weights) for mesh in self._navmeshes.current), default=0))

    def _fit(self, faces: int) -> None:
        links = len(self._links.tables.rows)
        if faces > len(self._search.seeds) or links > len(self._search.links):
            self._search, self._under_way = new_portal_search(faces + faces // 4, 2 * links), None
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
        states = agents["state"][rows]
        rows = rows[((states != ABSENT) & (states != CROSSING)) | agents["is_guide"][rows]]
        urgency = agents["asked"][rows] + 100 * agents["routeless"][rows]
        rows = rows[np.argsort(-urgency, kind="stable")].astype(np.int32)
        orders = self._orders(rows)
        sizes = np.bincount(orders)
        for row, order in zip(rows.tolist(), orders.tolist(), strict=True):
            agent = self._roster.plain[row]
            while agent["wants_route"] and steps > 0:
                if agent["given"]:
                    points, link, is_cut_off, spent = self.given.mend(row)
                    self._adopt(row, points, is_cut_off, link)
                    steps -= spent
                elif sizes[order] >= _GROUP or self._needs_portal_search(agent):
                    self._start(row, rows[orders == order])
                    steps = self._continue(steps - CALL_STEPS - len(self._links.tables.rows))
                    if self._under_way is None and agent["wants_route"]:  # the search had no way for it
                        self._adopt(row, np.array([_place_of(agent)]), is_cut_off=True)
                else:
                    steps -= self._find_route(row, budget)
            if steps <= 0:
                break
        return steps

    def _needs_portal_search(self, agent: Row) -> bool:
        """Only that one can stop halfway, seek an area, and weigh the queues at links."""
        to_area = agent["area_end"] and not agent["placed"]
        return bool(agent["sliced"] or to_area or self._links.has_any(agent["ground"]))

    def _orders(self, rows: Ints) -> Any:
        """A number for each row, equal for those that one search can serve."""
        if len(rows) < 2:
            return np.arange(len(rows))
        agents = self._roster.state.agents
        area = np.where(agents["placed"][rows], 0, agents["area_end"][rows])
        x, y, z = (np.where(area, 0.0, agents[name][rows]) for name in ("aim_x", "aim_y", "aim_z"))
        is_alone = agents["given"][rows] | agents["wants_other_link"][rows]
        keys = np.array([x, y, z, area, np.where(is_alone, -1 - rows, agents["ground"][rows])])
        order = np.lexsort(keys)
        numbers = np.zeros(len(rows), np.intp)
        numbers[order[1:]] = np.diff(keys[:, order]).any(axis=0).cumsum()
        return numbers

    def _find_route(self, row: int, budget: int) -> int:
        """By the Navigator's own planner, unless that takes more than the whole budget. Returns the steps taken."""
        agent = self._roster.plain[row]
        ground = agent["ground"]
        nav, frame, here = self._navmeshes.navs[ground], self._navmeshes.frame, _place_of(agent)
        aim = self._navmeshes.beside(_aim_of(agent), ground)
        is_even = self._navmeshes.meshes.spans["uniform"][ground]
        most = max(1, budget // _POLYANYA_STEP) if is_even else budget
        route = nav.path(frame.outward_point(here), frame.outward_point(aim), partial=True, snap=True, max_steps=most)
        if route.status is Status.PARTIAL and route._steps >= most:
            agent["sliced"] = True
        else:
            points = frame.of_route(route) if route else np.array([here])
            self._adopt(row, points, route.status is not Status.COMPLETE)
        return CALL_STEPS + int(route._steps) * (_POLYANYA_STEP if is_even else _FIELD_STEP)

    def _adopt(self, row: int, points: Floats, is_cut_off: bool, link: int = NONE) -> None:
        self._roster.widen(len(points) + requests.SPARE_WAYPOINTS)
        is_new_guide = self._is_new_guide(row)
        _ADOPT.call(self._roster.state, row, np.array(points, float, order="C"), self._links.tables, link, is_cut_off)
        if is_new_guide:
            assign_slots(self._roster.state, row)

    def _is_new_guide(self, row: int) -> bool:
        agent = self._roster.plain[row]
        return bool(agent["is_guide"] and agent["routeless"])

    def _start(self, row: int, rows: Ints) -> None:
        """One search for those of `rows` that are on the same part of the floor as `row`."""
        agents, outlines = self._roster.state.agents, self._roster.outlines
        agent = agents[row]
        ground, aim = int(agent["ground"]), _aim_of(agent)
        mesh = self._navmeshes.for_search(ground)
        self._fit(len(mesh.weights))
        if agent["is_guide"]:
            agent["x"], agent["y"], agent["z"] = nearest_on(mesh, _place_of(agent)) or _place_of(agent)
        part, rows = place_at(mesh, _place_of(agent))[0], rows[agents["wants_route"][rows]]
        if len(rows) > 1:
            places = np.column_stack([agents[name][rows] for name in "xyz"])
            rows = rows[(rows == row) | ((parts_under(mesh, places) == part) & (part != NONE))]
        rows, parts = np.roll(rows, -int((rows == row).argmax())), self._links.parts_reached(mesh, ground, part)
        tables = mesh, agents, rows, outlines, self._search, self._links.tables, np.array(parts, np.int32)
        cheapest = self._navmeshes.cheapest
        to_area = bool(agent["area_end"] and not agent["placed"])
        if to_area:
            _START.call(*tables, aim, cheapest, True)
            if (self._search.seeds["stamp"] == self._search.state[0].stamp).any():
                self._under_way = ground, aim, False
                return
        goal = self._navmeshes.beside(aim, ground)
        is_apart = place_at(mesh, goal)[0] not in parts
        _START.call(*tables, (is_apart and nearest_on(mesh, goal, parts)) or goal, cheapest, False)
        self._under_way = ground, aim, bool(is_apart or to_area)

    def _continue(self, steps: int) -> int:
        """Returns the steps that are left, which are none unless the search is over."""
        assert self._under_way is not None
        ground, aim, is_cut_off = self._under_way
        state, roster = self._search.state[0], self._roster
        new_guides = [row for row in roster.guides if self._is_new_guide(row)]
        state.steps = max(steps, 1)
        while not _CONTINUE.call(
            self._navmeshes.for_search(ground), roster.state, self._search, self._links.tables, aim, is_cut_off
        ):
            if state.width <= roster.state.routes.shape[1]:
                break
            roster.widen(state.width)
        else:
            self._under_way, self._restarts = None, 0
        for row in new_guides:
            if not self._is_new_guide(row):
                assign_slots(roster.state, row)
        return int(state.steps)


def _place_of(agent: Row) -> Point3:
    return float(agent["x"]), float(agent["y"]), float(agent["z"])


def _aim_of(agent: Row) -> Point3:
    return float(agent["aim_x"]), float(agent["aim_y"]), float(agent["aim_z"])
