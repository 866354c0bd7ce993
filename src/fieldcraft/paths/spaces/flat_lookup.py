"""This module answers the usual query on a baked flat level in few steps, since Python takes as long as the kernel.

The ends need no checks: a number that is not finite, or too large, is off the mesh, and so takes the general way.
"""

from typing import Any

import numpy as np

from fieldcraft.jit.decorators import Direct, pinned
from fieldcraft.navmesh.mesh import Mesh
from fieldcraft.navmesh.polygons import ConvexPolygons
from fieldcraft.paths.batches import QUERY
from fieldcraft.paths.hub_labels.index import HubIndex
from fieldcraft.paths.hub_labels.lookup import look_up_all, new_lookup
from fieldcraft.paths.route import Route, Status
from fieldcraft.primitives.tables import Floats

_POINTS = 2048  # a route with more takes the general way
_COMPLETE = Status.COMPLETE
_LOOK_UP = Direct(look_up_all)


class _FirstRows(dict[float, Floats]):
    """The first rows of an array, by their count. To find a slice again takes a third as long as to make it."""

    def __init__(self, rows: Floats) -> None:
        self._rows = rows

    def __missing__(self, count: float) -> Floats:
        return self.setdefault(count, self._rows[: int(count)])


class FlatLookup:
    """For any number of threads."""

    def __init__(self, mesh: Mesh, convex: ConvexPolygons, index: HubIndex) -> None:
        self._baked = mesh, convex, index
        self._idle: list[tuple[tuple[Any, ...], Any, _FirstRows]] = []

    def route(self, start: Any, goal: Any) -> Route | None:
        """The complete route between two points as a user gave them; None in any other case, mistakes included."""
        if type(start) is not tuple and type(start := listed(start)) is not list:
            return None
        if type(goal) is not tuple and type(goal := listed(goal)) is not list:
            return None
        try:
            arguments, query, first_points = kit = self._idle.pop()
        except IndexError:
            arguments, query, first_points = kit = self._new_kit()
        route = None
        try:
            query[0], query[1] = start
            query[2], query[3] = goal
        except (TypeError, ValueError, OverflowError):
            pass
        else:
            if _LOOK_UP.call(*arguments) > 0 and (count := query[5]):
                route = Route(_COMPLETE, first_points[count].copy(), length := query[6], length)
        self._idle.append(kit)
        return route

    def _new_kit(self) -> tuple[tuple[Any, ...], Any, _FirstRows]:
        request, points, (mesh, convex, index) = np.zeros(1, QUERY), np.empty((_POINTS, 2)), self._baked
        tables = pinned(mesh), pinned(convex), pinned(index), pinned(new_lookup(convex, index))
        return (*tables, request, points), request.view(np.float64).data, _FirstRows(points)


def listed(point: Any) -> Any:
    return point.tolist() if type(point) is np.ndarray else point
