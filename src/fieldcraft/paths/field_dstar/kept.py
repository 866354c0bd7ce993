"""A wave on a sheet of its own, which outlives changes to the ground and moves of the goal."""

import cmath
import math
from collections.abc import Hashable
from typing import Any

import numpy as np
from shapely import MultiPolygon

from fieldcraft.jit.direct import Direct
from fieldcraft.navmesh.mesh import NONE, Mesh
from fieldcraft.paths.batches import UNLIMITED, Planner
from fieldcraft.paths.field_dstar.queries import DOWN_TO_GOAL, ONE_GOAL, TARGET, answer_all
from fieldcraft.paths.field_dstar.repair import forget, settle
from fieldcraft.paths.field_dstar.route import new_search
from fieldcraft.paths.field_dstar.sheet import Sheet
from fieldcraft.paths.field_dstar.trail import NO_TRAIL, NOWHERE, REMAINING, find_join, mark
from fieldcraft.paths.field_dstar.wave import Wave, new_wave
from fieldcraft.paths.route import Route, Status
from fieldcraft.primitives.geometry import Point
from fieldcraft.primitives.tables import Floats, Table

_FURTHEST_DRIFT = 0.2  # of a route's cost: an old field is no help towards a goal that has moved further
_GOOD_ENOUGH = 1.005  # of the least that a way to a moved goal can cost
_SHORT = 1e-6  # of a leg
_ALIGNED = 1e-3  # radians
_END_DRIFTS, _END_LEGS = 4.0, 2  # a new end replaces this many times the drift, and this many legs more
_END_OF_TRAIL, _NO_GUIDE = np.zeros((1, NO_TRAIL.shape[1])), np.zeros(0)
_FIND_JOIN, _MARK = Direct(find_join), Direct(mark)
_ANSWER_ALL, _FORGET, _SETTLE = Direct(answer_all), Direct(forget), Direct(settle)


class KeptField(Planner[None]):
    """For one thread at a time.

    The wave stays rooted where the goal was. When the goal has moved, the cost to the old one less the cost between
    the two is a close lower bound on the cost to the new one. If the old route with a new end all but meets the bound,
    it will do; otherwise the bound guides a narrow search from the agent. Once such searches have taken as many steps
    as the wave holds vertices, it is cheaper to root the wave anew.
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
            self._root, self._guided_steps, self._trail = goal, 0, NO_TRAIL
        is_settled = not math.isnan(self._settle(start, 0.0, UNLIMITED if max_steps is None else max_steps))
        route = self._rejoin(start) if is_settled else None
        if route is None:
            route = self._route(start, goal, None, self._search, DOWN_TO_GOAL)
            self._leave_trail(route.points if is_settled else route.points[:0], _END_OF_TRAIL)
        return route if route or is_settled else Route(Status.PARTIAL, np.array([start]), 0.0, 0.0)

    def _allocate(self) -> None:
        self._search = new_search(self._sheet.mesh)
        self._stack = np.empty(len(self._sheet.mesh.vertices) + 1, np.int32)
        self._search.wave.state["cheapest"] = self._sheet.cheapest
        self._trail, self._changed = NO_TRAIL, NOWHERE
        self._spare_wave: Wave | None = None

    def _repair(self, in_place: bool) -> None:
        if in_place:
            _FORGET.call(self._sheet.mesh, self._sheet.cuts, self._search.wave, self._stack)
            self._search.wave.state["cheapest"] = self._sheet.cheapest
            a, b = self._changed, self._sheet.changed
            self._changed = min(a[0], b[0]), min(a[1], b[1]), max(a[2], b[2]), max(a[3], b[3])
        else:
            self._retired_steps = self.steps
            self._allocate()

    def _settle(self, p: Point, margin: float, budget: int) -> float:
        sheet = self._sheet
        return _SETTLE.call(sheet.mesh, sheet.cuts.siblings, self._search.wave, self._root, p, margin, budget)

    def _rejoin(self, start: Point) -> Route | None:
        """The way to the trail and then along it, if the field still leads there and arrives as it did."""
        trail = self._trail
        join = _FIND_JOIN.call(self._search.wave.costs, trail, start, self._changed)
        if join == NONE:
            return None
        (*before, earlier), (*corner, remaining) = trail[join - 1 : join + 1, : REMAINING + 1].tolist()
        leg = complex(*corner) - complex(*before)
        end = complex(*corner) - _SHORT * leg  # in the face that the trail comes through
        head = self._route(start, (end.real, end.imag), None, self._search, DOWN_TO_GOAL)
        if not head or not _is_aligned(end - complex(*head.points[-2]), leg):
            return None
        points = np.concatenate([head.points[:-1], trail[join:, :2]])
        self._leave_trail(points[: len(head.points)], trail[join:])
        return _route_through(points, head.cost + _SHORT * (earlier - remaining) + remaining)

    def _leave_trail(self, head: Floats, tail: Floats) -> None:
        """Keep a route: new points, the last of which is where the rows of `tail` begin."""
        self._trail, self._changed = NO_TRAIL, NOWHERE
        if len(head) > 1:
            trail = np.empty((len(head) - 1 + len(tail), tail.shape[1]))
            trail[len(head) - 1 :] = tail
            trail[: len(head), :2] = head
            if _MARK.call(self._sheet.mesh, self._sheet.cuts.siblings, self._search.wave.costs, trail, len(head) - 1):
                self._trail = trail

    def _guided_route(self, start: Point, goal: Point) -> Route | None:
        kept = self._search.wave
        size = int(kept.state["seen"][0])
        if self._guided_steps >= size:
            return None
        drift = self._settle(goal, 0.0, size // 8)
        if not drift < math.inf or not drift < _FURTHEST_DRIFT * self._settle(start, 0.0, size // 8) < math.inf:
            return None
        if (route := self._with_new_end(start, goal, drift)) is not None:
            return route
        self._settle(start, 2.0 * drift, UNLIMITED)  # as far as a best way to the new goal can stray
        return self._search_aside(start, goal, kept.costs, drift)

    def _with_new_end(self, start: Point, goal: Point, drift: float) -> Route | None:
        """The way to the old goal with its end replaced, if no other way can be much cheaper."""
        old, trail = self.route(start, self._root), self._trail
        legs = np.flatnonzero(trail[:, REMAINING] > _END_DRIFTS * drift)[:-_END_LEGS]
        if not old or not len(legs):
            return None
        (*corner, earlier), (*after, remaining) = trail[legs[-1] : legs[-1] + 2, : REMAINING + 1].tolist()
        middle = (complex(*corner) + complex(*after)) / 2
        end = self._search_aside((middle.real, middle.imag), goal, _NO_GUIDE, 0.0)
        if end is None or not _is_aligned(complex(*end.points[1]) - middle, complex(*after) - middle):
            return None
        cost = trail[0, REMAINING].item() - (earlier + remaining) / 2 + end.cost
        points = np.concatenate([trail[: legs[-1] + 1, :2], end.points[1:]])
        return _route_through(points, cost) if cost <= _GOOD_ENOUGH * (old.cost - drift) else None

    def _search_aside(self, start: Point, goal: Point, guide: Floats, lead: float) -> Route | None:
        """A search that leaves the kept wave alone."""
        self._spare_wave = wave = self._spare_wave or new_wave(len(self._search.wave.costs), self._sheet.cheapest)
        state = wave.state
        state["guide_lead"], state["expansions"] = lead, 0
        route = self._route(start, goal, None, self._search._replace(wave=wave._replace(guide=guide)), ONE_GOAL)
        steps = int(state["expansions"][0])
        self._guided_steps, self._retired_steps = self._guided_steps + steps, self._retired_steps + steps
        return route if route.status is Status.COMPLETE else None

    def _solve(self, scratch: None, requests: Table, points: Floats, steps: int, *options: Any) -> int:
        sheet, (search, mode) = self._sheet, options
        return _ANSWER_ALL.call(
            sheet.mesh, sheet.cuts.siblings, search, requests, points, self._targets, mode, steps, sheet.cheapest
        )


def _is_aligned(a: complex, b: complex) -> bool:
    return abs(cmath.phase(a * b.conjugate())) <= _ALIGNED


def _route_through(points: Floats, cost: float) -> Route:
    return Route(Status.COMPLETE, points, float(np.abs(np.diff(points.view(complex).ravel())).sum()), cost)
