"""This module checks the points that a `Crowd` is given, and turns them between the caller's frame and its own."""

import math
from typing import Any

import numpy as np

from fieldcraft.core.errors import ArgumentError
from fieldcraft.paths.navigator import Navigator
from fieldcraft.paths.route import Route
from fieldcraft.primitives.geometry import Point, Point3
from fieldcraft.primitives.tables import Floats


class CrowdFrame:
    """It is the Navigator's inner frame, but that on a flat level too every point has a height, of 0."""

    def __init__(self, nav: Navigator) -> None:
        self._nav, self._space = nav, nav._space
        self.axes, self.is_flat = self._space.width, self._space.width == 2

    def __reduce__(self) -> tuple[object, ...]:
        return CrowdFrame, (self._nav,)

    def point(self, value: Any, name: str) -> Point3:
        p: Any = self._space.point(value, name)
        return (p[0], p[1], 0.0) if self.is_flat else p

    def points(self, value: Any, name: str) -> Floats:
        """A new (n, 3) array."""
        return self._lifted(self._space.points(value, name))

    def of_route(self, route: Route) -> Floats:
        return self._lifted(route.points) if self.is_flat else self.points(route.points, "route")

    def _lifted(self, given: Floats) -> Floats:
        points = np.zeros((len(given), 3))
        points[:, : self.axes] = given
        return points

    def vector(self, value: Any, name: str) -> Point:
        """Its part along the ground."""
        return self.point(value, name)[:2]

    def direction(self, value: Any, name: str) -> Point:
        x, y = self.vector(value, name)
        if not (length := math.hypot(x, y)):
            raise ArgumentError(f"{name} must be a direction, not {'(0, 0)' if self.is_flat else 'straight up'}.")
        return x / length, y / length

    def outward(self, points: Floats) -> Floats:
        """Rows of as many coordinates as the caller has, in its frame."""
        return self._space.outward_all(points)

    def outward_point(self, point: Point3) -> tuple[float, ...]:
        return point[:2] if self.is_flat else tuple(self._space.outward(point))

    def text(self, point: Point3) -> str:
        return f"({', '.join(f'{value:g}' for value in self.outward_point(point))})"
