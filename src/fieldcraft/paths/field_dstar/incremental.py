"""This module replans incrementally: it keeps a Field D* search through changes to the mesh and moves of the goal.

It also caches the last route. While the far part of that still holds, only the way to that part is worked out again.
"""

import cmath
import math
from collections.abc import Hashable
from typing import Any

import numpy as np
from shapely import MultiPolygon

from fieldcraft.jit.decorators import Direct, entry
from fieldcraft.navmesh.dynamic import DynamicMesh, Span
from fieldcraft.navmesh.locate import locate
from fieldcraft.navmesh.mesh import NONE, Mesh
from fieldcraft.navmesh.places import Location
from fieldcraft.navmesh.raycast import raycast
from fieldcraft.paths.batches import UNLIMITED, BatchPlanner
from fieldcraft.paths.field_dstar.queries import DOWN_TO_GOAL, ONE_GOAL, TARGET, answer_all
from fieldcraft.paths.field_dstar.repair import invalidate, resume_search
from fieldcraft.paths.field_dstar.route import new_search
from fieldcraft.paths.field_dstar.search import CostField, new_field
from fieldcraft.paths.route import Route, Status
from fieldcraft.primitives.geometry import Point, distance, nearest_on_segment
from fieldcraft.primitives.tables import Floats, Table, point

# A cached route has a row for each point: x, y, the cost from there on, a vertex beside it, and that one's cost.
REMAINING, VERTEX, LEVEL = 2, 3, 4
NO_ROUTE = np.zeros((0, 5))

Box = tuple[float, float, float, float]
NOWHERE: Box = (math.inf, math.inf, -math.inf, -math.inf)

_STRAY = 0.05  # of the cost that remains: an agent further from the cached route will hardly come back to it soon
_OVERLAP = 2  # points of the cached route that the new way must be free to move
_UNCHANGED = 1e-4  # relative
_FURTHEST_DRIFT = 0.2  # of a route's cost: an old field is no help towards a goal that has moved further
_GOOD_ENOUGH = 1.005  # of the least that a way to a moved goal can cost
_SHORT = 1e-6  # of a leg
_ALIGNED = 1e-3  # radians
_END_DRIFTS, _END_LEGS = 4.0, 2  # a new end replaces this many times the drift, and this many legs more
_END_ROW, _NO_GUIDE = np.zeros((1, NO_ROUTE.shape[1])), np.zeros(0)


@entry
def annotate_route(mesh: Mesh, costs: Floats, cached: Floats, last: int) -> bool:
    """Fill in the rows before `last`, whose points are set. False if they cannot be followed."""
    face = locate(mesh, point(cached, 0))
    for k in range(last):
        v = mesh.edges[3 * face].vertex
        leg = raycast(mesh, face, point(cached, k), point(cached, k + 1))
        if not leg.clear:
            return False
        cached[k, REMAINING], cached[k, VERTEX], cached[k, LEVEL], face = (leg.cost, v, costs[v], leg.face)
    for k in range(last - 1, -1, -1):
        cached[k, REMAINING] += cached[k + 1, REMAINING]
    return True


@entry
def find_join(costs: Floats, cached: Floats, p: Point, changed: Box) -> int:
    """A point well ahead of p, beyond which neither the ground nor the field has changed; or NONE."""
    nearest, gap, spoilt = 0, math.inf, 0
    for k in range(len(cached) - 1):
        a, b = point(cached, k), point(cached, k + 1)
        away = distance(p, nearest_on_segment(p, a, b))
        if away < gap:
            nearest, gap = k, away
        across = min(a[0], b[0]) <= changed[2] and max(a[0], b[0]) >= changed[0]
        if across and min(a[1], b[1]) <= changed[3] and max(a[1], b[1]) >= changed[1]:
            spoilt = k
    for k in range(max(nearest, spoilt) + 1 + _OVERLAP, len(cached) - 1):
        level = cached[k, LEVEL]
        if level < math.inf and abs(costs[int(cached[k, VERTEX])] - level) <= _UNCHANGED * level:
            return k if gap < _STRAY * cached[k, REMAINING] else NONE
    return NONE


_FIND_JOIN, _ANNOTATE = Direct(find_join), Direct(annotate_route)
_ANSWER_ALL, _INVALIDATE, _RESUME = Direct(answer_all), Direct(invalidate), Direct(resume_search)


class IncrementalPlanner(BatchPlanner[None]):
    """For one thread at a time.

    The field stays rooted where the goal was. When the goal has moved, the cost to the old one less the cost between
    the two is a close lower bound on the cost to the new one. If the old route with a new end all but meets the bound,
    it will do; otherwise the bound guides a narrow search from the agent. Once such searches have taken as many steps
    as the field holds vertices, it is cheaper to root the field anew.
    """

    def __init__(self, dynamic: DynamicMesh) -> None:
        super().__init__()
        self._dynamic = dynamic
        self._targets = np.zeros(1, TARGET)
        self._root: Location = (math.nan, math.nan)
        self._retired_steps = self._guided_steps = 0
        self._allocate()

    @property
    def steps(self) -> int:
        return self._retired_steps + int(self._search.field.state["expansions"][0])

    def add(self, key: Hashable, shape: MultiPolygon, weight: float, rank: int, span: Span | None = None) -> None:
        self._dynamic.add(key, shape, weight, rank, span)
        self._repair()

    def remove(self, key: Hashable) -> None:
        self._dynamic.remove(key)
        self._repair()

    def route(self, start: Location, goal: Location, max_steps: int | None = None) -> Route:
        if goal != self._root:
            route = self._guided_route(start, goal) if max_steps is None else None
            if route is not None:
                return route
            self._root, self._guided_steps, self._cached = goal, 0, NO_ROUTE
        is_settled = not math.isnan(self._resume(start, 0.0, UNLIMITED if max_steps is None else max_steps))
        route = self._rejoin(start) if is_settled else None
        if route is None:
            route = self._route(start, goal, None, self._search, DOWN_TO_GOAL)
            self._cache_route(route.points if is_settled else route.points[:0], _END_ROW)
        return route if route or is_settled else Route(Status.PARTIAL, np.array([start[:2]]), 0.0, 0.0)

    def _allocate(self) -> None:
        self._search = new_search(self._dynamic.mesh)
        self._stack = np.empty(len(self._dynamic.mesh.vertices) + 1, np.int32)
        self._search.field.state["cheapest"] = self._dynamic.cheapest
        self._cached, self._changed = NO_ROUTE, NOWHERE
        self._spare_field: CostField | None = None

    def _repair(self) -> None:
        if len(self._search.field.costs) == len(self._dynamic.mesh.vertices):  # or else the mesh has outgrown the field
            _INVALIDATE.call(self._dynamic.mesh, self._dynamic.cuts, self._search.field, self._stack)
            self._search.field.state["cheapest"] = self._dynamic.cheapest
            a, b = self._changed, self._dynamic.changed
            self._changed = min(a[0], b[0]), min(a[1], b[1]), max(a[2], b[2]), max(a[3], b[3])
        else:
            self._retired_steps = self.steps
            self._allocate()

    def _resume(self, p: Location, margin: float, budget: int) -> float:
        mesh, root = self._dynamic.mesh, self._root
        return _RESUME.call(mesh, self._search.field, root[:2], root[-1], p[:2], p[-1], margin, budget)

    def _rejoin(self, start: Location) -> Route | None:
        """The way to the cached route and then along it, if the field still leads there and arrives as it did."""
        cached = self._cached
        join = _FIND_JOIN.call(self._search.field.costs, cached, start[:2], self._changed)
        if join == NONE:
            return None
        (*before, earlier), (*corner, remaining) = cached[join - 1 : join + 1, : REMAINING + 1].tolist()
        leg = complex(*corner) - complex(*before)
        end = complex(*corner) - _SHORT * leg  # in the face that the cached route comes through
        head = self._route(start, (end.real, end.imag), None, self._search, DOWN_TO_GOAL)
        if not head or not _is_aligned(end - complex(*head.points[-2]), leg):
            return None
        points = np.concatenate([head.points[:-1], cached[join:, :2]])
        self._cache_route(points[: len(head.points)], cached[join:])
        return _route_through(points, head.cost + _SHORT * (earlier - remaining) + remaining)

    def _cache_route(self, head: Floats, tail: Floats) -> None:
        """Keep a route: new points, the last of which is where the rows of `tail` begin."""
        self._cached, self._changed = NO_ROUTE, NOWHERE
        if len(head) > 1 and not len(self._dynamic.mesh.rasters):  # joining a route in plan could mistake its storey
            cached = np.empty((len(head) - 1 + len(tail), tail.shape[1]))
            cached[len(head) - 1 :] = tail
            cached[: len(head), :2] = head
            if _ANNOTATE.call(self._dynamic.mesh, self._search.field.costs, cached, len(head) - 1):
                self._cached = cached

    def _guided_route(self, start: Location, goal: Location) -> Route | None:
        kept = self._search.field
        size = int(kept.state["seen"][0])
        if self._guided_steps >= size:
            return None
        drift = self._resume(goal, 0.0, size // 8)
        if not drift < math.inf or not drift < _FURTHEST_DRIFT * self._resume(start, 0.0, size // 8) < math.inf:
            return None
        if (route := self._with_new_end(start, goal, drift)) is not None:
            return route
        self._resume(start, 2.0 * drift, UNLIMITED)  # as far as a best way to the new goal can stray
        return self._search_aside(start, goal, kept.costs, drift)

    def _with_new_end(self, start: Location, goal: Location, drift: float) -> Route | None:
        """The way to the old goal with its end replaced, if no other way can be much cheaper."""
        old, cached = self.route(start, self._root), self._cached
        legs = np.flatnonzero(cached[:, REMAINING] > _END_DRIFTS * drift)[:-_END_LEGS]
        if not old or not len(legs):
            return None
        (*corner, earlier), (*after, remaining) = cached[legs[-1] : legs[-1] + 2, : REMAINING + 1].tolist()
        middle = (complex(*corner) + complex(*after)) / 2
        end = self._search_aside((middle.real, middle.imag), goal, _NO_GUIDE, 0.0)
        if end is None or not _is_aligned(complex(*end.points[1]) - middle, complex(*after) - middle):
            return None
        cost = cached[0, REMAINING].item() - (earlier + remaining) / 2 + end.cost
        points = np.concatenate([cached[: legs[-1] + 1, :2], end.points[1:]])
        return _route_through(points, cost) if cost <= _GOOD_ENOUGH * (old.cost - drift) else None

    def _search_aside(self, start: Location, goal: Location, guide: Floats, lead: float) -> Route | None:
        """A search that leaves the kept field alone."""
        self._spare_field = field = self._spare_field or new_field(
            len(self._search.field.costs), self._dynamic.cheapest
        )
        state = field.state
        state["guide_lead"], state["expansions"] = lead, 0
        route = self._route(start, goal, None, self._search._replace(field=field._replace(guide=guide)), ONE_GOAL)
        steps = int(state["expansions"][0])
        self._guided_steps, self._retired_steps = self._guided_steps + steps, self._retired_steps + steps
        return route if route.status is Status.COMPLETE else None

    def _new_scratch(self) -> None:
        return None

    def _solve(self, scratch: None, requests: Table, points: Floats, steps: int, *options: Any) -> int:
        dynamic, (search, mode) = self._dynamic, options
        return _ANSWER_ALL.call(dynamic.mesh, search, requests, points, self._targets, mode, steps, dynamic.cheapest)


def _is_aligned(a: complex, b: complex) -> bool:
    return abs(cmath.phase(a * b.conjugate())) <= _ALIGNED


def _route_through(points: Floats, cost: float) -> Route:
    return Route(Status.COMPLETE, points, float(np.abs(np.diff(points.view(complex).ravel())).sum()), cost)
