"""This module validates the arguments that only a `Crowd` takes."""

import math
import numbers
import reprlib
from collections.abc import Hashable
from typing import Any

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from fieldcraft.core.checks import as_point, as_positive
from fieldcraft.core.errors import ArgumentError
from fieldcraft.levels.shapes import merged
from fieldcraft.paths.checks import as_points
from fieldcraft.paths.route import Route
from fieldcraft.primitives.geometry import Point
from fieldcraft.primitives.tables import Floats

_HIGHEST_PRIORITY = 10**6


def as_label(group: Any) -> Hashable:
    try:
        hash(group)
    except TypeError:
        raise ArgumentError(
            f"group must be a label such as a string or a number, not a {type(group).__name__}."
        ) from None
    label: Hashable = group
    return label


def as_direction(value: Any, name: str) -> Point:
    x, y = as_point(value, name)
    if not (length := math.hypot(x, y)):
        raise ArgumentError(f"{name} must be a direction, not (0, 0).")
    return x / length, y / length


def as_traits(speed: Any, acceleration: Any, turn_rate: Any, priority: Any, facing: Any) -> dict[str, float]:
    """The values of the columns that these arguments set. None sets nothing."""
    traits = {} if speed is None else {"speed": as_positive(speed, "speed")}
    if acceleration is not None:
        traits["acceleration"] = _as_limit(acceleration, "acceleration")
    if turn_rate is not None:
        traits["turn_rate"] = math.radians(_as_limit(turn_rate, "turn_rate"))
    if priority is not None:
        if not isinstance(priority, numbers.Integral) or abs(int(priority)) > _HIGHEST_PRIORITY:
            raise ArgumentError(
                f"priority must be a whole number within ±{_HIGHEST_PRIORITY:,}, not {reprlib.repr(priority)}."
            )
        traits["base_priority"] = int(priority)
    if facing is not None:
        traits["facing_x"], traits["facing_y"] = as_direction(facing, "facing")
    return traits


def _as_limit(value: Any, name: str) -> float:
    return math.inf if isinstance(value, float) and value == math.inf else as_positive(value, name)


def is_area(goal: Any) -> bool:
    """A Shapely shape, or a ring of points, as opposed to one point."""
    if type(goal) is tuple and len(goal) == 2 and type(goal[0]) is float:
        return False
    if isinstance(goal, BaseGeometry):
        return True
    return isinstance(goal, list | tuple | np.ndarray) and np.iterable(goal) and len(goal) > 0 and np.iterable(goal[0])


def as_area(goal: Any, floor: BaseGeometry, within: float, margin: float) -> tuple[Floats, Point]:
    """The sides of an area as rows of x, y, x, y, and a point in it.

    It is grown by `within`, and then shrunk by `margin` if that leaves any, so that agents end well inside.
    """
    area: BaseGeometry = merged(goal, "goal")
    if area.is_empty:
        raise ArgumentError("The goal has no area. Give a point as (x, y), or a polygon.")
    area = area.buffer(within) if within else area
    if not floor.intersects(area):
        raise ArgumentError("The goal is an area that has no floor in it.")
    while (inner := area.buffer(-margin, join_style="mitre")).is_empty:
        margin /= 2
    points, rings = shapely.get_coordinates(shapely.get_rings(shapely.get_parts(inner)), return_index=True)
    inside = inner.representative_point()
    return np.hstack([points[:-1], points[1:]])[rings[:-1] == rings[1:]], (inside.x, inside.y)


def as_waypoints(route: Any) -> Floats:
    if isinstance(route, Route) and not route:
        raise ArgumentError(f"The route is {route.status}, so it has no points to follow.")
    points = as_points(route.points if isinstance(route, Route) else route, "route")
    if not len(points):
        raise ArgumentError("The route has no points to follow.")
    return points
