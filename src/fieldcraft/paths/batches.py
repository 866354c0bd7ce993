"""What the planners share on the Python side: queries as rows, buffers for each thread, and answers as routes."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, Generic, TypeVar

import numpy as np

from fieldcraft.jit.decorators import kernel
from fieldcraft.paths.exact.queries import QUERY, point
from fieldcraft.paths.route import STATUSES, Route, Routes
from fieldcraft.primitives.geometry import Point, distance
from fieldcraft.primitives.tables import Floats, Row, Table

S = TypeVar("S")

UNLIMITED = 2**62


@kernel
def conclude(request: Row, status: int, points: Floats, count: int, cost: float) -> None:
    """Fill in the answer. A count of 0 means that there is no way."""
    request.status, request.count = status, count
    request.length, request.cost = (0.0, cost) if count else (np.inf, np.inf)
    for k in range(1, count):
        request.length += distance(point(points, k - 1), point(points, k))


class Desk(Generic[S]):
    """The buffers that one query at a time works in."""

    def __init__(self, scratch: S) -> None:
        self.scratch = scratch
        self.points = np.empty((256, 2))
        self.request = np.zeros(1, QUERY)
        self.row: Any = self.request.view(np.float64).data


class Planner(ABC, Generic[S]):
    """Single routes and batches, from any number of threads, through one kernel."""

    def __init__(self, new_scratch: Callable[[], S]) -> None:
        self._new_scratch = new_scratch
        self._desks: list[Desk[S]] = []  # those not in use; taking one and putting it back are atomic

    @abstractmethod
    def _solve(self, scratch: S, requests: Table, points: Floats, steps: int, *options: Any) -> int:
        """Answer `requests` in order while their routes fit in `points`, end to end. Returns how many did."""

    def route(self, start: Point, goal: Point, max_steps: int | None = None) -> Route:
        return self._route(start, goal, max_steps)

    def routes(self, starts: Floats, goals: Floats, max_steps: int | None = None) -> Routes:
        return self._routes(starts, goals, max_steps)

    def _route(self, start: Point, goal: Point, max_steps: int | None, *options: Any) -> Route:
        desk = self._take_desk()
        route = self._route_at(desk, start, goal, max_steps, options)
        self._desks.append(desk)
        return route

    def _route_at(
        self, desk: Desk[S], start: Point, goal: Point, max_steps: int | None, options: tuple[Any, ...]
    ) -> Route:
        row = desk.row
        row[0], row[1] = start
        row[2], row[3] = goal
        self._answer(desk, desk.request, max_steps, options)
        return Route(STATUSES[int(row[4])], desk.points[: int(row[5])].copy(), row[6], row[7])

    def _routes(self, starts: Floats, goals: Floats, max_steps: int | None, *options: Any) -> Routes:
        table = np.zeros((len(starts), 8))
        table[:, :2], table[:, 2:4] = starts, goals
        requests, desk = table.view(QUERY).ravel(), self._take_desk()
        if len(desk.points) < 2**14:
            desk.points = np.empty((2**14, 2))
        done, points = 0, [np.empty((0, 2))]
        while done < len(requests):
            count = self._answer(desk, requests[done:], max_steps, options)
            points.append(desk.points[: int(table[done : done + count, 5].sum())].copy())
            done += count
        self._desks.append(desk)
        codes, counts, lengths, costs = table[:, 4:].T.copy()
        return Routes(codes.astype(np.int8), lengths, costs, np.concatenate(points), counts)

    def _take_desk(self) -> Desk[S]:
        try:
            return self._desks.pop()
        except IndexError:
            return Desk(self._new_scratch())

    def _answer(self, desk: Desk[S], requests: Table, max_steps: int | None, options: tuple[Any, ...]) -> int:
        steps = UNLIMITED if max_steps is None else max_steps
        while not (count := self._solve(desk.scratch, requests, desk.points, steps, *options)):
            desk.points = np.empty((8 * len(desk.points), 2))
        return count
