"""This module says what a shot is worth at a distance, and when a body has partial cover.

The match rolls its dice by these kernels, and footwork and position queries plan by them.
"""

import math
from typing import TypeAlias

import numpy as np

from fieldcraft.jit.decorators import kernel
from fieldcraft.navmesh.line_of_sight import line_of_sight
from fieldcraft.primitives.geometry import Point3, along, distance_squared, left_of, sub, unit
from fieldcraft.primitives.tables import Row, position
from fieldcraft.tactics.occluders import Occluders, has_solids, has_walls, in_plan, lifted, passes_solids

# The fields of any row that describes a kind of combat, and their values in the two kinds.
COMBAT_FIELDS = {"damage_falloff": np.float64, "accuracy_falloff": np.int64, "cover_factor": np.float64}
COMBATS = {
    "classic": {"damage_falloff": 0.5, "accuracy_falloff": 0, "cover_factor": 1.0},
    "tactical": {"damage_falloff": 0.0, "accuracy_falloff": 2, "cover_factor": 0.5},
}

_SHOULDER = 0.8  # radii: a scene's walls are only known to within a cell, so a body's very edge may be inside one

Falloff: TypeAlias = tuple[float, int]  # of damage, and of accuracy


@kernel
def falloff_of(combat: Row) -> Falloff:
    return combat.damage_falloff, combat.accuracy_falloff


@kernel
def hit_chance(apart: float, reach: float, power: int) -> float:
    """(1 − (apart / reach)²) to a power from 0 to 3, within reach. Products are the same on every machine."""
    left = 1.0 - apart * apart * (1.0 / (reach * reach))
    return (left if power & 1 else 1.0) * (left * left if power & 2 else 1.0)


@kernel
def shot_value(apart: float, reach: float, falloff: Falloff) -> float:
    """The mean damage of a shot at a body in the open, as a share of that at no distance."""
    return (1.0 - apart * (falloff[0] / reach)) * hit_chance(apart, reach, falloff[1]) if apart <= reach else 0.0


@kernel
def is_partly_hidden(sight: Occluders, face: int, eye: Point3, head: Point3, feet: float, radius: float) -> bool:
    """Whether the ray to either edge of a body is blocked, or the one to its waist. `face` is the `eye_face`."""
    here, body = in_plan(eye), in_plan(head)
    across = left_of(unit(sub(body, here)))
    for side in (radius, -radius):
        if has_walls(sight) and not line_of_sight(sight.mesh, face, here, along(body, across, side)).clear:
            return True
    if not has_solids(sight):
        return False
    for side in (_SHOULDER * radius, -_SHOULDER * radius):
        if not passes_solids(sight, eye, lifted(along(body, across, side), head[2])):
            return True
    return is_hidden_to_the_waist(sight, eye, head, feet)


@kernel
def is_hidden_to_the_waist(sight: Occluders, eye: Point3, head: Point3, feet: float) -> bool:
    return not passes_solids(sight, eye, (head[0], head[1], 0.5 * (head[2] + feet)))


@kernel
def distance_between(a: Row, b: Row) -> float:
    """In space, of two rows with an x, a y and a z."""
    return math.sqrt(distance_squared(position(a), position(b)) + (a.z - b.z) ** 2)
