"""Checks the points that users give for a level of either kind, and turns them to the inner frame and back.

A flat level's points have two coordinates, and a scene's three. Inside, a point has three and a direction lies in plan.
"""

import math
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np

from fieldcraft.core.checks import as_place, as_point, as_points
from fieldcraft.core.errors import ArgumentError
from fieldcraft.levels.level import Level
from fieldcraft.primitives.geometry import Point, Point3
from fieldcraft.primitives.tables import Floats
from fieldcraft.scenes.frames import inward, outward
from fieldcraft.scenes.scene import Scene

Coordinates: TypeAlias = tuple[float, ...]  # two on a flat level, and three on a scene


def as_coordinates(value: Any, name: str) -> Coordinates:
    """A point for a level that is not known yet."""
    try:
        return as_point(value, name)
    except ArgumentError:
        if isinstance(value, Sequence | np.ndarray) and np.shape(np.asarray(value, object)) == (3,):
            return as_place(value, name)
        raise


def inner_point(level: Level | Scene, value: Any, name: str) -> Point3:
    if isinstance(level, Level):
        return (*as_point(value, name), 0.0)
    x, y, z = as_place(value, name)
    return (x, 0.0 - z, y) if level.up == "y" else (x, y, z)


def inner_points(level: Level | Scene, values: Any, name: str) -> Floats:
    """One point or many as a new array, with as many columns as the level's points have coordinates."""
    return as_points(values, name) if isinstance(level, Level) else inward(as_points(values, name, 3), level.up)


def inner_heading(level: Level | Scene, value: Any, name: str) -> Point:
    """The part of a direction that lies in plan."""
    x, y, _ = inner_point(level, value, name)
    return x, y


def inner_facing(level: Level | Scene, value: Any, name: str) -> Point:
    """Of a unit vector: a unit vector in plan, or (0, 0) if it points straight up or down."""
    x, y = inner_heading(level, value, name)
    length = 1.0 if isinstance(level, Level) else math.hypot(x, y) or 1.0
    return x / length, y / length


def outer_point(level: Level | Scene, point: Sequence[Any]) -> Coordinates:
    """Of a point or a direction, which lies in plan if it has two coordinates."""
    if isinstance(level, Level):
        return float(point[0]), float(point[1])
    x, y, z = float(point[0]), float(point[1]), float(point[2]) if len(point) > 2 else 0.0
    return (x, z, 0.0 - y) if level.up == "y" else (x, y, z)


def outer_points(level: Level | Scene, points: Floats) -> Floats:
    """As `outer_point`, for an array whose last axis holds the coordinates."""
    if isinstance(level, Level):
        return np.ascontiguousarray(points[..., :2])
    if points.shape[-1] == 2:
        points = np.concatenate([points, np.zeros_like(points[..., :1])], axis=-1)
    return outward(points, level.up)
