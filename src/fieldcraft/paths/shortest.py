"""This module answers shortest-path queries: from the hub labels if they are baked, and by Polyanya otherwise."""

import contextlib
import math
import threading
from functools import cached_property
from typing import Any

import numpy as np

from fieldcraft.jit.decorators import Direct, entry, pinned
from fieldcraft.navmesh.heights import locate_at
from fieldcraft.navmesh.mesh import NONE, Mesh
from fieldcraft.navmesh.places import Location
from fieldcraft.navmesh.polygons import ConvexPolygons, merge_faces
from fieldcraft.navmesh.polylines import MOST_SKIPS, polyline_cost
from fieldcraft.navmesh.raycast import raycast
from fieldcraft.paths.batches import QUERY, UNLIMITED, BatchPlanner, QueryBuffers
from fieldcraft.paths.hub_labels.index import HubIndex, bake_index
from fieldcraft.paths.hub_labels.lookup import NEEDS_SEARCH, look_up_all, new_lookup
from fieldcraft.paths.landmarks.bounds import NO_LANDMARKS
from fieldcraft.paths.landmarks.placing import Landmarks
from fieldcraft.paths.polyanya import NO_SPACE, search_all
from fieldcraft.paths.polyanya_scratch import PolyanyaScratch, follow_changes, new_search
from fieldcraft.paths.route import Route, Routes
from fieldcraft.primitives.tables import Floats, Ints, Table, point

_SPARE = 4096  # rows that a search starts with, beyond what one step can need
_WHILE_LEARNING = 32  # queries at a time, so that a long batch gains by the landmarks that it pays for
_NO_TARGETS = np.empty((0, 2))


class _Scratch:
    """Unless they are baked it does not hold the polygons, so that it can outlive them."""

    def __init__(self) -> None:
        self.spare, self.most_rows = _SPARE, [0, 0, 0]
        self.search: PolyanyaScratch | None = None
        self.baked: tuple[Any, ...] = ()  # the tables of a look-up, pinned

    def equip_search(self, convex: ConvexPolygons, room: int) -> PolyanyaScratch:
        self.search, self.most_rows = new_search(convex, self.spare, room), [len(table) + room for table in convex[:3]]
        self.pinned_search = pinned(self.search)
        self.steps = self.search.state["steps"].data  # of the latest query, and quicker to read than its row
        return self.search

    def equip_baked(self, mesh: Mesh, convex: ConvexPolygons, index: HubIndex) -> tuple[Any, ...]:
        self.baked = pinned(mesh), pinned(convex), pinned(index), pinned(new_lookup(convex, index))
        return self.baked


class ExactPlanner(BatchPlanner[_Scratch]):
    """Shortest paths on one mesh, for any number of threads.

    Attributes:
        guide: a baked planner whose floor includes this one's. Its answers are tried first, and kept if they are clear.
    """

    def __init__(self, mesh: Mesh, weighted: bool, convex: ConvexPolygons | None = None) -> None:
        super().__init__()
        self.mesh, self.weighted, self._convex = mesh, weighted, convex
        self._room = len(convex.sides) // 2 + _SPARE if convex else 0  # for polygons that will change again
        self.index: HubIndex | None = None
        self.guide: ExactPlanner | None = None
        self._baking, self.landmarks = threading.Lock(), Landmarks()

    @cached_property
    def convex(self) -> ConvexPolygons:
        return self._convex or merge_faces(self.mesh)

    @cached_property
    def _tables(self) -> tuple[Mesh, ConvexPolygons]:
        """Pinned, which makes each call quicker, unless the polygons will change before that has paid."""
        return (self.mesh, self.convex) if self._convex else (pinned(self.mesh), pinned(self.convex))

    def _new_scratch(self) -> _Scratch:
        return _Scratch()

    def inherit(self, idle: list[QueryBuffers[_Scratch]], changed: Ints) -> list[QueryBuffers[_Scratch]]:
        """Take over the buffers of the planner on the last snapshot of the same dynamic polygons.

        New ones would take as long to make as the mesh is large. Returns the list to hand to the next planner.
        """
        convex = self.convex
        with contextlib.suppress(IndexError):
            while True:
                buffers = idle.pop()  # at once, since that planner may still be in use
                search, most_rows = buffers.scratch.search, buffers.scratch.most_rows
                if search and all(len(table) <= most for table, most in zip(convex[:3], most_rows, strict=True)):
                    _follow.call(convex, search, changed)
                    self._idle_buffers.append(buffers)
        return self._idle_buffers

    def bake(self, budget: float) -> bool:
        with self._baking:
            self.index = self.index or bake_index(self.convex, self.mesh.frame[0].tolerance, budget)
        return self.index is not None

    def route(self, start: Location, goal: Location, max_steps: int | None = None) -> Route:
        if (guide := self.guide) is not None and self.index is None:
            route = guide.route(start, goal)
            route.cost = self._try_out(route.points, len(route.points), start[-1], goal[-1]).item()
            if route.cost < math.inf:
                return route
        return self._route(start, goal, max_steps)

    def routes(self, starts: Floats, goals: Floats, max_steps: int | None = None) -> Routes:
        if (guide := self.guide) is None or self.index is not None:
            return self._routes(starts, goals, max_steps)
        routes = guide.routes(starts, goals)
        routes.costs = self._try_out(routes._points, np.diff(routes._offsets), starts[:, -1], goals[:, -1])
        barred = np.flatnonzero(routes.costs == math.inf)
        return routes._mended(barred, self._routes(starts[barred], goals[barred], max_steps))

    def route_to_any(
        self, start: Location, centre: Location, targets: Floats, radius: float, max_steps: int | None
    ) -> tuple[Route, int]:
        """The route, and which target it ends at. See `search_all`."""
        reached: list[int] = []
        return self._route(start, centre, max_steps, targets, radius, reached), reached[-1]

    def _try_out(self, points: Floats, counts: Any, start_z: Any, goal_z: Any) -> Floats:
        """The costs of the guide's routes; infinite for one that is barred."""
        queries = np.zeros(np.size(counts), QUERY)
        queries["count"], queries["cost"], queries["start_z"], queries["goal_z"] = counts, math.inf, start_z, goal_z
        _price.call(self.mesh, queries, points, True)
        return queries["cost"].copy()

    def _solve(self, scratch: _Scratch, requests: Table, points: Floats, steps: int, *options: Any) -> int:
        count, convex = NEEDS_SEARCH, self.convex
        if self.index is not None and not options:
            baked = scratch.baked or scratch.equip_baked(self.mesh, convex, self.index)
            count = _look_up.call(*baked, requests, points)
            requests = requests[:1] if count == NEEDS_SEARCH else requests
        if count == NEEDS_SEARCH:
            targets, radius, reached = options or (_NO_TARGETS, 0.0, None)
            # A cap on the steps must give the same partial route every time, so such a search has no landmarks.
            is_guided = steps == UNLIMITED and not options
            is_learning, is_single = is_guided and not self.landmarks.is_complete, len(requests) == 1
            if is_learning and not is_single:
                requests = requests[:_WHILE_LEARNING]
            landmarks = self.landmarks.distances if is_guided else NO_LANDMARKS
            arguments = requests, points, targets, radius, steps, landmarks
            search = scratch.search or scratch.equip_search(convex, self._room)
            while (count := _search.call(*self._tables, scratch.pinned_search, *arguments)) == NO_SPACE:
                scratch.spare *= 4
                search = scratch.equip_search(convex, self._room)
            if is_learning:
                taken = scratch.steps[0] if is_single else sum(requests["steps"][:count].tolist())
                self.landmarks.earn(self.mesh, convex, taken)
            if reached is not None:
                reached.append(int(search.state[0].target))
        if self.weighted:
            _price.call(self._tables[0], requests if count == len(requests) else requests[:count], points, False)
        return count


@entry
def _price_answers(mesh: Mesh, queries: Table, points: Floats, on_trial: bool) -> None:
    """Set each answer's cost from the mesh's weights. One `on_trial`, from another mesh, is infinite if barred."""
    for query in queries:
        route, points = points[: int(query.count)], points[int(query.count) :]
        if len(route):
            query.cost = polyline_cost(mesh, route, query.start_z, 0 if on_trial else MOST_SKIPS)
        if on_trial and len(route) > 1:  # a new obstacle may touch a wall at the goal, and leave it to the other side
            p, q = point(route, len(route) - 2), point(route, len(route) - 1)
            face = locate_at(mesh, q, query.goal_z)
            if face == NONE or not raycast(mesh, face, q, p).clear:
                query.cost = math.inf


_search, _look_up, _price = Direct(search_all), Direct(look_up_all), Direct(_price_answers)
_follow = Direct(follow_changes)
