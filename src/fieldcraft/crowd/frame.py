"""This module checks the points that a `Crowd` is given, and turns them between the caller's frame and its own."""

import math
from typing import Any

import numpy as np

from fieldcraft.core.errors import ArgumentError
from fieldcraft.levels.level import Level
from fieldcraft.paths.route import Route
from fieldcraft.primitives.geometry import Point, Point3
from fieldcraft.primitives.tables import Floats
from fieldcraft.scenes.points import inner_point, inner_points, outer_point, outer_points
from fieldcraft.scenes.scene import Scene


class CrowdFrame:
    """It is the inner frame, in which every point has a height. On a flat level that is 0."""

    def __init__(self, level: Level | Scene) -> None:
        self._level, self.is_flat = level, isinstance(level, Level)
        self.axes = 2 if self.is_flat else 3

    def point(self, value: Any, name: str) -> Point3:
        return inner_point(self._level, value, name)

    def points(self, value: Any, name: str) -> Floats:
        """A new (n, 3) array."""
        return self._lifted(inner_points(self._level, value, name))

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
        return outer_points(self._level, points)

    def outward_point(self, point: Point3) -> tuple[float, ...]:
        return outer_point(self._level, point)

    def text(self, point: Point3) -> str:
        return f"({', '.join(f'{value:g}' for value in self.outward_point(point))})"
