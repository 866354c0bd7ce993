"""This module validates the arguments that only a Navigator takes."""

import math
import numbers
import reprlib
from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypeAlias

import numpy as np

from fieldcraft.core.checks import MAX_COORDINATE, as_point, as_points, as_positive
from fieldcraft.core.errors import ArgumentError
from fieldcraft.levels.level import Level
from fieldcraft.primitives.tables import Floats
from fieldcraft.scenes.scene import Scene

Costs: TypeAlias = tuple[float, ...]  # one for each entry of the level's terrain; on a scene, none if they are its own


def as_flag(value: Any, name: str) -> bool:
    if value is not False and value is not True and not isinstance(value, np.bool_):
        raise ArgumentError(f"{name} must be True or False, not {reprlib.repr(value)}.")
    return bool(value)


def as_length(value: Any, name: str) -> float:
    """`value` as a distance on a level: zero or more, and small enough to square."""
    length = as_positive(value, name, or_zero=True)
    if length > 4 * MAX_COORDINATE:
        raise ArgumentError(f"{name} must be at most {4 * MAX_COORDINATE:g}, not {length:g}.")
    return length


def as_pairs(
    starts: Any, ends: Any, name: str, read: Callable[[Any, str], Floats] = as_points
) -> tuple[Floats, Floats]:
    """New arrays of as many starts as ends, which are called `name`. A single one of either serves for all."""
    starts, ends = read(starts, "starts"), read(ends, name)
    if len(starts) != len(ends) and 1 not in (len(starts), len(ends)):
        raise ArgumentError(
            f"There are {len(starts)} starts and {len(ends)} {name}. Give as many of each, or a single one of either."
        )
    starts, ends = np.broadcast_arrays(starts, ends)
    return starts.copy(), ends.copy()


def as_view(facing: Any, angle: Any) -> tuple[float, float]:
    """The heading and the width of a view cone, in radians."""
    if facing is None or angle is None:
        raise ArgumentError("A view cone needs both a facing and an angle, such as facing=(1, 0), angle=90.")
    (x, y), degrees = as_point(facing, "facing"), as_positive(angle, "angle", or_zero=True)
    if x == y == 0.0:
        raise ArgumentError("facing must be a direction, such as (1, 0), not (0, 0).")
    if degrees > 360.0:
        raise ArgumentError(f"angle is the whole width of the view in degrees, at most 360, not {degrees:g}.")
    return math.atan2(y, x), math.radians(degrees)


def as_kinds(value: Any, name: str) -> frozenset[str] | None:
    """None, one kind of link or many, as a set."""
    if value is None:
        return None
    kinds = [value] if isinstance(value, str) or not isinstance(value, Iterable) else list(value)
    if not all(isinstance(kind, str) for kind in kinds):
        raise ArgumentError(f"{name} must be kinds of link, such as ['jump', 'drop'], not {reprlib.repr(value)}.")
    return frozenset(kinds)


def as_costs(level: Level | Scene, changes: Mapping[int, float] | None) -> Costs:
    if isinstance(level, Scene):
        if changes is None or changes == {}:  # working out a scene's terrain takes a mesh
            return ()
        if level._ground.slope_cost:
            raise ArgumentError(
                f"terrain_costs cannot change {level.name}, whose costs depend on its slopes. Load it again with "
                "another `terrain`, or without `slope_cost`."
            )
    costs = [cost for _, cost in level.terrain]
    if not isinstance(changes, Mapping | None):
        raise ArgumentError(f"terrain_costs must map places in level.terrain to costs, not {reprlib.repr(changes)}.")
    for index, cost in (changes or {}).items():
        if not isinstance(index, numbers.Integral) or not 0 <= index < len(costs):
            known = f"Its keys are places in level.terrain, 0 to {len(costs) - 1}." if costs else "It has none."
            raise ArgumentError(f"terrain_costs: {level.name} has no terrain {reprlib.repr(index)}. {known}")
        is_forbidden = isinstance(cost, numbers.Real) and cost == math.inf
        costs[index] = math.inf if is_forbidden else as_positive(cost, f"terrain_costs[{index}]")
    return tuple(costs)
