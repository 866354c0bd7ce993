"""An aimed shot flies the way that its bot faces, and hits the first enemy in its way. No dice are rolled for it.

It is aimed in plan, and finds the right height by itself.
"""

import math

from fieldcraft.brain.blackboard import facing
from fieldcraft.brain.perception.vision import eye_of, is_clear
from fieldcraft.jit.decorators import kernel
from fieldcraft.navmesh.mesh import NONE
from fieldcraft.primitives.geometry import along, cross, dot, left_of, sub
from fieldcraft.primitives.tables import Row, Table, position
from fieldcraft.tactics.occluders import Occluders, lifted
from fieldcraft.tactics.shots import distance_between

TARGET_RADII = 1.5  # a shot that passes this near to a body's middle hits it
_NEAR_MISS_RADII = 5.0  # and one that passes this near counts as fired at it, and so gives the shooter away
_EDGE = 0.9  # radii: how far out on a body a shot can land


@kernel
def trace_shot(bot: Row, bodies: Table, sight: Occluders, radius: float) -> tuple[int, bool]:
    """The enemy that a shot hits, or else the nearest that it narrowly misses, or NONE; and whether it hits."""
    best, hits, nearest = NONE, False, math.inf
    for j in range(len(bodies)):
        body = bodies[j]
        apart = distance_between(bot, body)
        if not body.alive or apart > bot.reach:
            continue
        # Lag compensation: a player aims at where the screen showed an enemy. Walls and range go by where it is now.
        offset = (bot.shown_x, bot.shown_y) if bot.shown == j else sub(position(body), position(bot))
        aside = cross(offset, facing(bot))
        if dot(offset, facing(bot)) <= 0.0 or abs(aside) > _NEAR_MISS_RADII * radius:
            continue
        landing = along(position(body), left_of(facing(bot)), max(-_EDGE * radius, min(_EDGE * radius, aside)))
        strikes = abs(aside) <= TARGET_RADII * radius
        is_better = (strikes and not hits) or (strikes == hits and apart < nearest)
        if is_better and is_clear(sight, bot, lifted(landing, eye_of(sight, body)[2])):
            best, hits, nearest = j, strikes, apart
    return best, hits
