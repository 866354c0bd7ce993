"""This module defines the tactical weights of a walking mesh's faces, and the detours that items are worth.

A face weighs terrain × (1 + exposure + lack of cover) × (1 + threats − allies). Each factor is rounded to a rung of a
short ladder, because a route is straightened sooner across a few even patches than across a gradient. Allies attract by
a discount, which is bounded, and items as via points, so no weight comes near zero.
"""

import numpy as np

from fieldcraft.jit.decorators import kernel
from fieldcraft.primitives.geometry import Point, distance_squared
from fieldcraft.primitives.tables import Floats, Ints, Row, position, row_type
from fieldcraft.tactics.influences import ALLY, THREAT, danger
from fieldcraft.tactics.spatial.spot_graph import SpotGraph

CONSIDERATIONS = {
    "threats": "the surcharge on ground under an enemy's full fire: 4 makes it five times as dear",
    "allies": "the discount on ground near an ally, from 0 to 0.5",
    "items": "the metres of detour that a wholly needed item is worth",
    "exposure": "the surcharge on the ground that is seen from the most places",
    "cover": "the surcharge on ground with no wall near",
}
WEIGHTING = row_type(**dict.fromkeys(CONSIDERATIONS, np.float64))

LADDER = (0.5, 0.75, 1.0, 1.5, 2.0, 3.0, 4.0, 6.0, 8.0, 12.0, 16.0, 24.0, 32.0, 48.0, 64.0)
# The rung for each eighth from 0 up: every point halfway between two rungs is a whole number of eighths.
_RUNGS = np.array(LADDER)[np.searchsorted(4 * np.add(LADDER[:-1], LADDER[1:]), np.arange(8 * LADDER[-1] + 1), "right")]
_LINGER_METRES = 10.0  # so that an item at the bot's feet does not outweigh every other


def calm_factors(graph: SpotGraph, spots: Ints, weighting: Row) -> Floats:
    """What exposure and lack of cover multiply the ground at these spots by, with nobody about.

    They are rungs from 1 up: only differences steer a route, and a common surcharge would blunt the heuristic.
    """
    exposure, cover = (graph.spots[name][spots].astype(float) for name in ("exposure", "cover"))
    factors = 1.0 + weighting["exposure"] * exposure + weighting["cover"] * (1.0 - cover)
    return np.asarray(_RUNGS[(8.0 * (factors / factors.min()).clip(0.0, LADDER[-1])).astype(int)])


@kernel
def caution(health: float, ammunition: float) -> float:
    """What the weight of threats is multiplied by, given the share that a bot has left of each."""
    return 1.0 + ((1.0 - min(health, 1.0)) + (1.0 - ammunition)) / 2.0


@kernel
def force_of(source: Row, weighting: Row) -> float:
    """What a player adds to the factor of the ground at its feet."""
    weight = weighting.threats if source.kind == THREAT else -weighting.allies if source.kind == ALLY else 0.0
    force: float = weight * source.strength if source.range > 0.0 else 0.0
    return force


@kernel
def felt(source: Row, p: Point) -> float:
    """How much of a player's force reaches a point that it has a clear line to."""
    if source.kind == THREAT:
        return danger(source, p)
    return 1.0 if distance_squared(p, position(source)) <= source.range * source.range else 0.0


@kernel
def rung(factor: float) -> float:
    """The nearest number on LADDER."""
    return float(_RUNGS[int(8.0 * min(max(factor, 0.0), LADDER[-1]))])


@kernel
def detour_rate(worth: float, there: float, onward: float, direct: float, scale: float) -> float:
    """By how much an item's worth exceeds its detour, for the time it takes to reach. The highest above 0 is taken.

    `there`, `onward` and `direct` are the costs of the ways to the item, from it to the goal, and straight to the goal.
    """
    return (worth - max(0.0, there + onward - direct)) / (there + _LINGER_METRES * scale)
