"""This module says what a shot is worth at a distance, and when a body has partial cover.

The match rolls its dice by these kernels, and footwork and position queries plan by them.
"""

from typing import TypeAlias

import numpy as np

from fieldcraft.jit.decorators import kernel
from fieldcraft.navmesh.line_of_sight import line_of_sight
from fieldcraft.navmesh.mesh import Mesh
from fieldcraft.primitives.geometry import Point, along, left_of, sub, unit
from fieldcraft.primitives.tables import Row

# The fields of any row that describes a kind of combat, and their values in the two kinds.
COMBAT_FIELDS = {"damage_falloff": np.float64, "accuracy_falloff": np.int64, "cover_factor": np.float64}
COMBATS = {
    "classic": {"damage_falloff": 0.5, "accuracy_falloff": 0, "cover_factor": 1.0},
    "tactical": {"damage_falloff": 0.0, "accuracy_falloff": 2, "cover_factor": 0.5},
}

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
def is_partly_hidden(seeing: Mesh, face: int, eye: Point, body: Point, radius: float) -> bool:
    """Whether the ray to either edge of a body is blocked. `face` holds the eye."""
    across = left_of(unit(sub(body, eye)))
    return not (
        line_of_sight(seeing, face, eye, along(body, across, radius)).clear
        and line_of_sight(seeing, face, eye, along(body, across, -radius)).clear
    )
