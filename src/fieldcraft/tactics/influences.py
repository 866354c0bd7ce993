"""An influence is a player or a place that bears on a route or on a choice of position."""

import math

import numpy as np

from fieldcraft.jit.decorators import kernel
from fieldcraft.primitives.geometry import Point, dot, sub
from fieldcraft.primitives.tables import Row, row_type

# What `range` means for each kind: a THREAT's weapon; how near an ALLY or a PLACE counts as near; the room that a CLAIM
# (an ally's position or destination) takes up; the asker's own weapon for a TARGET; how far from the position that
# the asker has HELD so far it still gains that one's strength.
THREAT, ALLY, CLAIM, TARGET, PLACE, HELD = range(6)

INFLUENCE = row_type(
    x=np.float64,
    y=np.float64,
    facing_x=np.float64,  # a unit vector, or zero if it is unknown
    facing_y=np.float64,
    strength=np.float64,
    range=np.float64,
    z=np.float64,  # of the ground there
    face=np.int32,
    kind=np.int32,
)

_AHEAD = 0.5  # the cosine of half the angle that a threat watches
_UNWATCHED = 0.4  # the danger outside that angle: it has to turn first


@kernel
def danger(threat: Row, p: Point) -> float:
    """From 0 to 1, at a point that the threat has a clear line to. Like a shot's damage, it halves over the range."""
    offset = sub(p, (threat.x, threat.y))
    squared = dot(offset, offset)
    if squared > threat.range * threat.range:
        return 0.0
    away = math.sqrt(squared)
    level: float = 1.0 - 0.5 * away / threat.range
    facing = (threat.facing_x, threat.facing_y)
    return level * _UNWATCHED if dot(facing, offset) < _AHEAD * away * dot(facing, facing) - 1e-12 else level
