"""This module holds what all planners share: queries as table rows, buffers for each thread, and answers as routes."""

import math
from abc import ABC, abstractmethod
from typing import Any, Generic, TypeVar

import numpy as np

from fieldcraft.jit.decorators import kernel
from fieldcraft.navmesh.places import Location
from fieldcraft.paths.route import COMPLETE, STATUSES, Route, Routes
from fieldcraft.primitives.geometry import distance, distance_squared, nearest_on_segment
from fieldcraft.primitives.tables import Floats, Row, Table, point, put, row_type

S = TypeVar("S")

UNLIMITED = 2**62

# All floats, so that Python can fill and read a row through a memoryview, which is the quickest way there is.
QUERY = row_type(
    start_x=np.float64,
    start_y=np.float64,
    goal_x=np.float64,
    goal_y=np.float64,
    status=np.float64,
    count=np.float64,  # of points
    length=np.float64,
    cost=np.float64,
    steps=np.float64,  # of search
    start_z=np.float64,  # on a scene these choose the storeys
    goal_z=np.float64,
)


@kernel
def conclude(request: Row, status: int, points: Floats, count: int, cost: float) -> None:
    """Fill in the answer. A count of 0 means that there is no way."""
    request.status, request.count = status, count
    request.length, request.cost = (0.0, cost) if count else (math.inf, math.inf)
    for k in range(1, count):
        request.length += distance(point(points, k - 1), point(points, k))


class QueryBuffers(Generic[S]):
    """The buffers that one query at a time works in."""

    def __init__(self, scratch: S) -> None:
        self.scratch = scratch
        self.points = np.empty((256, 2))
        self.request = np.zeros(1, QUERY)
        self.row: Any = self.request.view(np.float64).data


class BatchPlanner(ABC, Generic[S]):
    """Single routes and batches, from any number of threads, through one kernel.

    On a scene the ends have heights, but the routes are in plan.
    """

    def __init__(self) -> None:
        self._idle_buffers: list[QueryBuffers[S]] = []  # those not in use; taking one and putting it back are atomic

    @abstractmethod
    def _new_scratch(self) -> S:
        """What one query at a time needs beside its buffers."""

    @abstractmethod
    def _solve(self, scratch: S, requests: Table, points: Floats, steps: int, *options: Any) -> int:
        """Answer `requests` in order while their routes fit in `points`, end to end. Returns how many did."""

    def route(self, start: Location, goal: Location, max_steps: int | None = None) -> Route:
        return self._route(start, goal, max_steps)

    def routes(self, starts: Floats, goals: Floats, max_steps: int | None = None) -> Routes:
        return self._routes(starts, goals, max_steps)

    def _route(self, start: Location, goal: Location, max_steps: int | None, *options: Any) -> Route:
        buffers = self._take_buffers()
        route = self._route_at(buffers, start, goal, max_steps, options)
        self._idle_buffers.append(buffers)
        return route

    def _route_at(
        self, buffers: QueryBuffers[S], start: Location, goal: Location, max_steps: int | None, options: tuple[Any, ...]
    ) -> Route:
        row = buffers.row
        if len(start) == 2:
            row[0], row[1] = start
            row[2], row[3] = goal
        else:
            row[0], row[1], row[9] = start
            row[2], row[3], row[10] = goal
        row[8] = 0.0
        self._answer(buffers, buffers.request, max_steps, options)
        return Route(STATUSES[int(row[4])], buffers.points[: int(row[5])].copy(), row[6], row[7], _steps=int(row[8]))

    def _routes(self, starts: Floats, goals: Floats, max_steps: int | None, *options: Any) -> Routes:
        table = np.zeros((len(starts), QUERY.itemsize // 8))
        table[:, :2], table[:, 2:4], table[:, 9], table[:, 10] = (
            starts[:, :2],
            goals[:, :2],
            starts[:, -1],
            goals[:, -1],
        )
        requests, buffers = table.view(QUERY).ravel(), self._take_buffers()
        if len(buffers.points) < 2**14:
            buffers.points = np.empty((2**14, 2))
        done, points = 0, [np.empty((0, 2))]
        while done < len(requests):
            count = self._answer(buffers, requests[done:], max_steps, options)
            points.append(buffers.points[: int(table[done : done + count, 5].sum())].copy())
            done += count
        self._idle_buffers.append(buffers)
        codes, counts, lengths, costs, steps = table[:, 4:9].T.copy()
        return Routes(codes.astype(np.int8), lengths, costs, np.concatenate(points), counts, steps)

    def _take_buffers(self) -> QueryBuffers[S]:
        try:
            return self._idle_buffers.pop()
        except IndexError:
            return QueryBuffers(self._new_scratch())

    def _answer(
        self, buffers: QueryBuffers[S], requests: Table, max_steps: int | None, options: tuple[Any, ...]
    ) -> int:
        steps = UNLIMITED if max_steps is None else max_steps
        while not (count := self._solve(buffers.scratch, requests, buffers.points, steps, *options)):
            buffers.points = np.empty((8 * len(buffers.points), 2))
        return count


@kernel
def reverse(points: Floats, first: int, end: int) -> None:
    for k in range((end - first) // 2):
        early, late = point(points, first + k), point(points, end - 1 - k)
        put(points, first + k, late)
        put(points, end - 1 - k, early)


@kernel
def finish(query: Row, points: Floats, first: int, end: int, tolerance: float) -> int:
    """Record points[first:end] as the answer, less the points at which it does not bend. Returns the new end."""
    kept, length = first + 1, 0.0
    for i in range(first + 1, end):
        last, p = point(points, kept - 1), point(points, i)
        if i == end - 1 or distance_squared(p, nearest_on_segment(p, last, point(points, i + 1))) > tolerance**2:
            length += distance(last, p)
            kept = put(points, kept, p)
    query.status, query.count, query.length, query.cost = COMPLETE, kept - first, length, length
    return kept
