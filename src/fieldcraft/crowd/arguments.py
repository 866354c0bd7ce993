"""This module validates the arguments that only a `Crowd` takes."""

import math
import numbers
import reprlib
from collections.abc import Hashable
from typing import Any

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from fieldcraft.core.checks import as_index, as_positive
from fieldcraft.core.errors import ArgumentError
from fieldcraft.crowd.floors import Floor
from fieldcraft.crowd.frame import CrowdFrame
from fieldcraft.levels.shapes import merged
from fieldcraft.paths.route import Route
from fieldcraft.primitives.geometry import Point, Point3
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


def as_capacity(value: Any) -> float:
    return math.inf if isinstance(value, float) and value == math.inf else as_index(value, "capacity", least=1)


def as_traits(speed: Any, acceleration: Any, turn_rate: Any, priority: Any, facing: Point | None) -> dict[str, float]:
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
        traits["facing_x"], traits["facing_y"] = facing
    return traits


def _as_limit(value: Any, name: str) -> float:
    return math.inf if isinstance(value, float) and value == math.inf else as_positive(value, name)


def is_area(goal: Any) -> bool:
    """A Shapely shape, or a ring of points, as opposed to one point."""
    if type(goal) is tuple and len(goal) > 1 and type(goal[0]) is float:
        return False
    if isinstance(goal, BaseGeometry):
        return True
    return isinstance(goal, list | tuple | np.ndarray) and np.iterable(goal) and len(goal) > 0 and np.iterable(goal[0])


def as_area(goal: Any, frame: CrowdFrame, floor: Floor, within: float, margin: float) -> tuple[Floats, Point3]:
    """The sides of an area as `crowd.areas` reads them, and a point in it.

    It is grown by `within`, and then shrunk by `margin` if that leaves any, so that agents end well inside.
    """
    shape, low, high = (goal, 0.0, 0.0) if frame.is_flat else _in_plan(goal, frame)
    area: BaseGeometry = merged(shape, "goal")
    if area.is_empty:
        raise ArgumentError("The goal has no area. Give a point, or a polygon.")
    area, heights = area.buffer(within) if within else area, (low - floor.reach, high + floor.reach)
    if not floor.meets(area, *heights):
        raise ArgumentError("The goal is an area that has no floor in it.")
    while (inner := area.buffer(-margin, join_style="mitre")).is_empty:
        margin /= 2
    points, rings = shapely.get_coordinates(shapely.get_rings(shapely.get_parts(inner)), return_index=True)
    sides = np.hstack([points[:-1], points[1:], np.tile(heights, (len(points) - 1, 1))])
    inside = inner.representative_point()
    return sides[rings[:-1] == rings[1:]], (inside.x, inside.y, 0.5 * (low + high))


def _in_plan(goal: Any, frame: CrowdFrame) -> tuple[Floats, float, float]:
    """A ring of points in space as one in plan, with its least and greatest height."""
    if isinstance(goal, BaseGeometry):
        raise ArgumentError("On a scene an area is a list of its corners (x, y, z), which tell its storey.")
    corners = frame.points(goal, "goal")
    return corners[:, :2], float(corners[:, 2].min()), float(corners[:, 2].max())


def as_waypoints(route: Any, frame: CrowdFrame) -> Floats:
    if isinstance(route, Route) and not route:
        raise ArgumentError(f"The route is {route.status}, so it has no points to follow.")
    points = frame.points(route.points if isinstance(route, Route) else route, "route")
    if not len(points):
        raise ArgumentError("The route has no points to follow.")
    return points
