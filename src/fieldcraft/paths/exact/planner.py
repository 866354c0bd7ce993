"""The Python side of the exact planners: their buffers, and turning rows of answers into routes."""

import math
import threading
from functools import cached_property
from typing import Any

import numpy as np

from fieldcraft.core.direct import Direct
from fieldcraft.core.geometry import Point
from fieldcraft.core.tables import Floats, Table
from fieldcraft.mesh.mesh import Mesh
from fieldcraft.mesh.rooms import Rooms, merge_faces
from fieldcraft.paths.exact.index import Index, bake_index
from fieldcraft.paths.exact.lookup import Lookup, look_up_all, new_lookup
from fieldcraft.paths.exact.queries import QUERY, price
from fieldcraft.paths.exact.search import Search, new_search, search_all
from fieldcraft.paths.route import STATUSES, Route, Routes

_UNLIMITED = 2**62
_NO_POINTS = np.empty((0, 2))
_search, _look_up, _price = Direct(search_all), Direct(look_up_all), Direct(price)


class _Desk:
    """The buffers that one query at a time works in."""

    def __init__(self, layout: Rooms) -> None:
        self.layout, self.spare = layout, 4096
        self.points = np.empty((2 * len(layout.corners) + 8192, 2))
        self.query = np.zeros(1, QUERY)
        self.row: Any = self.query.view(np.float64).data

    @cached_property
    def search(self) -> Search:
        return new_search(self.layout, self.spare)

    @cached_property
    def lookup(self) -> Lookup:
        return new_lookup(self.layout)

    def enlarge(self) -> None:
        self.spare *= 4
        del self.search


class ExactPlanner:
    """Shortest paths on one mesh, for any number of threads.

    Attributes:
        guide: a baked planner whose floor includes this one's. Its answers are tried first, and kept if they are clear.
    """

    def __init__(self, mesh: Mesh, weighted: bool) -> None:
        self.mesh, self.weighted = mesh, weighted
        self.index: Index | None = None
        self.guide: ExactPlanner | None = None
        self._desks: list[_Desk] = []  # those not in use; taking one and putting it back are atomic
        self._baking = threading.Lock()

    @cached_property
    def layout(self) -> Rooms:
        return merge_faces(self.mesh)

    def bake(self, budget: float) -> bool:
        with self._baking:
            self.index = self.index or bake_index(self.layout, self.mesh.frame[0].tolerance, budget)
        return self.index is not None

    def route(self, start: Point, goal: Point, steps: int | None) -> Route:
        if (guide := self.guide) is not None and self.index is None:
            route = guide.route(start, goal, None)
            route.cost = self._try_out(route.points)
            if route.cost < math.inf:
                return route
        return self.route_to_any(start, goal, _NO_POINTS, 0.0, steps)[0]

    def route_to_any(
        self, start: Point, centre: Point, targets: Floats, radius: float, steps: int | None
    ) -> tuple[Route, int]:
        """The route, and which target it ends at. See `search_all`."""
        desk = self._take_desk()
        row = desk.row
        row[0], row[1] = start
        row[2], row[3] = centre
        self._answer(desk, desk.query, targets, radius, steps)
        route = Route(STATUSES[int(row[4])], desk.points[: int(row[5])].copy(), row[6], row[7])
        target = 0 if targets is _NO_POINTS else int(desk.search.state[0].target)
        self._desks.append(desk)
        return route, target

    def routes(self, starts: Floats, goals: Floats, steps: int | None) -> Routes:
        if (guide := self.guide) is None or self.index is not None:
            return self._answer_all(starts, goals, steps)
        routes = guide.routes(starts, goals, None)
        queries = np.zeros(len(routes), QUERY)
        queries["count"], queries["cost"] = np.diff(routes._offsets), math.inf
        _price.call(self.mesh, queries, routes._points, True)
        routes.costs = queries["cost"].copy()
        barred = np.flatnonzero(routes.costs == math.inf)
        return routes._mended(barred, self._answer_all(starts[barred], goals[barred], steps))

    def _try_out(self, points: Floats) -> float:
        """The cost of the guide's route; infinite if it is barred."""
        query = np.array([(0, 0, 0, 0, 0, len(points), 0, math.inf)], QUERY)
        _price.call(self.mesh, query, points, True)
        return float(query.item()[-1])

    def _answer_all(self, starts: Floats, goals: Floats, steps: int | None) -> Routes:
        table = np.zeros((len(starts), 8))
        table[:, :2], table[:, 2:4] = starts, goals
        queries, desk = table.view(QUERY).ravel(), self._take_desk()
        done, points = 0, [_NO_POINTS]
        while done < len(queries):
            count = self._answer(desk, queries[done:], _NO_POINTS, 0.0, steps)
            points.append(desk.points[: int(table[done : done + count, 5].sum())].copy())
            done += count
        self._desks.append(desk)
        codes, counts, lengths, costs = table[:, 4:].T.copy()
        return Routes(codes.astype(np.int8), lengths, costs, np.concatenate(points), counts)

    def _take_desk(self) -> _Desk:
        try:
            return self._desks.pop()
        except IndexError:
            return _Desk(self.layout)

    def _answer(self, desk: _Desk, queries: Table, targets: Floats, radius: float, steps: int | None) -> int:
        """Answer at least the first of `queries`, with their points in `desk.points`; returns how many."""
        count = 0
        if self.index is not None and targets is _NO_POINTS:
            count = _look_up.call(self.mesh, self.layout, self.index, desk.lookup, queries, desk.points)
            queries = queries if count else queries[:1]
        while not count:
            count = _search.call(
                self.mesh, self.layout, desk.search, queries, desk.points, targets, radius, steps or _UNLIMITED
            )
            if not count:
                desk.enlarge()
        if self.weighted:
            _price.call(self.mesh, queries[:count], desk.points, False)
        return count
