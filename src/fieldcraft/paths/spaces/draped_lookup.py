"""This module answers the usual query on a baked scene in one call, since each step in Python costs a tenth of it.

The kernel checks the ends, turns them, looks the route up in the hub labels and lays it on the ground.
"""

import struct
from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from fieldcraft.core.checks import MAX_COORDINATE
from fieldcraft.jit.decorators import Direct, entry, pinned
from fieldcraft.navmesh.mesh import Mesh
from fieldcraft.navmesh.polygons import ConvexPolygons
from fieldcraft.paths.batches import QUERY
from fieldcraft.paths.hub_labels.index import HubIndex
from fieldcraft.paths.hub_labels.lookup import Lookup, look_up_all, new_lookup
from fieldcraft.paths.route import COMPLETE, Route, Status
from fieldcraft.paths.spaces.flat_lookup import listed
from fieldcraft.paths.spaces.layered import lay
from fieldcraft.primitives.tables import Floats, Table

_POINTS = 2048  # a route with more takes the general way
_PACK, _COMPLETE = struct.Struct("6d").pack_into, Status.COMPLETE


class _DrapingScratch(NamedTuple):
    mesh: Mesh
    convex: ConvexPolygons
    labels: HubIndex
    lookup: Lookup
    numbers: Floats  # the start and the goal as given, and then the route's length and cost
    request: Table
    plan: Floats
    points: Floats
    is_y_up: int


class DrapedLookup:
    """For any number of threads."""

    def __init__(self, mesh: Mesh, convex: ConvexPolygons, index: HubIndex, is_y_up: bool) -> None:
        self._baked, self._is_y_up = (mesh, convex, index), int(is_y_up)
        self._idle: list[tuple[_DrapingScratch, Any, Callable[[int], Floats]]] = []

    def route(self, start: Any, goal: Any) -> Route | None:
        """The complete route between two points as a user gave them; None in any other case, mistakes included."""
        if type(start) is not tuple and type(start := listed(start)) is not list:
            return None
        if type(goal) is not tuple and type(goal := listed(goal)) is not list:
            return None
        try:
            scratch, numbers, first_points = kit = self._idle.pop()
        except IndexError:
            scratch, numbers, first_points = kit = self._new_kit()
        try:
            (a, b, c), (x, y, z) = start, goal
            _PACK(numbers, 0, a, b, c, x, y, z)
        except (ValueError, struct.error):
            count = 0
        else:
            count = _ANSWER.call(scratch)
        route = Route(_COMPLETE, first_points(count).copy(), numbers[6], numbers[7]) if count else None
        self._idle.append(kit)
        return route

    def _new_kit(self) -> tuple[_DrapingScratch, Any, Callable[[int], Floats]]:
        numbers, points, (mesh, convex, index) = np.zeros(8), np.empty((_POINTS, 3)), self._baked
        buffers = numbers, np.zeros(1, QUERY), np.empty((_POINTS, 2)), points
        scratch = _DrapingScratch(mesh, convex, index, new_lookup(convex, index), *buffers, self._is_y_up)
        return pinned(scratch), numbers.data, cache(lambda count: points[:count])


@entry
def _answer(scratch: _DrapingScratch) -> int:
    """The number of points, or 0 if this is not the usual case."""
    numbers, query = scratch.numbers, scratch.request[0]
    for k in range(6):
        if not abs(numbers[k]) <= MAX_COORDINATE:
            return 0
    across, up, sign = (2, 1, -1.0) if scratch.is_y_up else (1, 2, 1.0)
    query.start_x, query.start_y, query.start_z = numbers[0], 0.0 + sign * numbers[across], numbers[up]
    query.goal_x, query.goal_y, query.goal_z = numbers[3], 0.0 + sign * numbers[3 + across], numbers[3 + up]
    answered = look_up_all(scratch.mesh, scratch.convex, scratch.labels, scratch.lookup, scratch.request, scratch.plan)
    if answered <= 0 or query.status != COMPLETE:
        return 0
    count, numbers[6] = lay(
        scratch.mesh, scratch.plan[: int(query.count)], query.start_z, scratch.is_y_up > 0, scratch.points
    )
    numbers[7] = query.cost
    return count if count <= len(scratch.points) else 0


_ANSWER = Direct(_answer)
