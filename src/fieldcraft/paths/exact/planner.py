"""The Python side of the exact planners: their buffers, and turning rows of answers into routes."""

from typing import Any

import numpy as np

from fieldcraft.core.geometry import Point
from fieldcraft.core.tables import Floats, Table
from fieldcraft.mesh.mesh import Mesh
from fieldcraft.mesh.rooms import merge_faces
from fieldcraft.paths.exact.queries import QUERY, price
from fieldcraft.paths.exact.search import new_search, search_all
from fieldcraft.paths.route import STATUSES, Route, Routes

UNLIMITED = 2**62
_NO_TARGETS = np.empty((0, 2))


class _Desk:
    """The buffers that one query at a time works in."""

    def __init__(self, planner: "ExactPlanner") -> None:
        self.spare = 4096
        self.search = new_search(planner.layout, self.spare)
        self.points = np.empty((len(planner.layout.corners) + 2 + 8192, 2))
        self.query = np.zeros(1, QUERY)
        self.row: Any = self.query.view(np.float64).data


class ExactPlanner:
    def __init__(self, mesh: Mesh, weighted: bool) -> None:
        self.mesh, self.weighted = mesh, weighted
        self.layout = merge_faces(mesh)
        self._desks: list[_Desk] = []  # those not in use; taking one and putting it back are atomic

    def route(self, start: Point, goal: Point, steps: int = UNLIMITED) -> Route:
        return self.route_to_any(start, goal, _NO_TARGETS, 0.0, steps)[0]

    def route_to_any(
        self, start: Point, centre: Point, targets: Floats, radius: float, steps: int
    ) -> tuple[Route, int]:
        """The route, and which target it ends at. See `search_all`."""
        desk = self._take_desk()
        row = desk.row
        row[0], row[1] = start
        row[2], row[3] = centre
        self._answer(desk, desk.query, targets, radius, steps)
        route = Route(STATUSES[int(row[4])], desk.points[: int(row[5])].copy(), row[6], row[7])
        target = int(desk.search.state[0].target) if len(targets) else 0
        self._desks.append(desk)
        return route, target

    def routes(self, starts: Floats, goals: Floats, steps: int = UNLIMITED) -> Routes:
        table = np.zeros((len(starts), 8))
        table[:, :2], table[:, 2:4] = starts, goals
        queries, desk = table.view(QUERY).ravel(), self._take_desk()
        done, points = 0, [_NO_TARGETS]
        while done < len(queries):
            count = self._answer(desk, queries[done:], _NO_TARGETS, 0.0, steps)
            points.append(desk.points[: int(table[done : done + count, 5].sum())].copy())
            done += count
        self._desks.append(desk)
        codes, counts, lengths, costs = table[:, 4:].T.copy()
        return Routes(codes.astype(np.int8), lengths, costs, np.concatenate(points), counts)

    def _take_desk(self) -> _Desk:
        try:
            return self._desks.pop()
        except IndexError:
            return _Desk(self)

    def _answer(self, desk: _Desk, queries: Table, targets: Floats, radius: float, steps: int) -> int:
        """Answer at least the first of `queries`, with their points in `desk.points`; returns how many."""
        while not (
            count := search_all(self.mesh, self.layout, desk.search, queries, desk.points, targets, radius, steps)
        ):
            desk.spare *= 4
            desk.search = new_search(self.layout, desk.spare)
        if self.weighted:
            price(self.mesh, queries[:count], desk.points)
        return count
