"""These tables hold a squad's state, what its game says of a frame, and what its bots intend."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fieldcraft.brain.blackboard import Blackboard
from fieldcraft.brain.context import BrainScratch, MapData
from fieldcraft.brain.decision.rule_set import RuleSet
from fieldcraft.brain.event_log import EventLog
from fieldcraft.crowd.state import CrowdScratch, CrowdState
from fieldcraft.primitives.tables import Floats, Ints, Table, row_type

SENSE, ACT, STEER = 1, 2, 4  # the stages of a frame
ALERT_KINDS = ("suspicious", "spotted", "lost")
SUSPICIOUS, HAS_SPOTTED, HAS_LOST = range(3)

# The columns of a row of `Percepts.players`. A health of 0 is dead or absent. NaN is for what the game does not say.
X, Y, Z, FACING_X, FACING_Y, HEALTH_LEFT, WEAPON, STRENGTH, REACH, RELOAD, CROUCHING = range(11)
# The columns of a row of `SquadState.intents`.
VX, VY, VZ, FACE_X, FACE_Y, VICTIM, RULE_NUMBER, CROUCHES, LINK_ROW, AWARENESS = range(10)

ALERT = row_type(kind=np.int64, bot=np.int64, enemy=np.int64)
# For each bot: the seconds for which the game has held it back, where its last step began, and when it last wondered.
BODY = row_type(blocked=np.float64, x=np.float64, y=np.float64, wondered=np.int64)


class Percepts(NamedTuple):
    """What the game says of one frame."""

    players: Floats  # [slot, column]: the bots, and then the enemies
    noises: Floats  # [noise, (x, y, z, how far it carries)]
    hits: Floats  # [hit, (bot, enemy)]; either may be NONE
    has_sightings: bool  # in which case `in_view` is filled in already
    dt: float
    turn: tuple[float, float]  # the cosine and sine of the most that a bot turns in this frame


class SquadState(NamedTuple):
    board: Blackboard
    crowd: CrowdState
    enemies: Table  # as they truly are
    bodies: Table
    tracked: Ints  # [bot, enemy]: the tick of the latest sight, or NEVER once it is lost
    stock: Ints
    in_view: NDArray[np.int8]
    intents: Floats
    alerts: Table
    log: EventLog
    frames: Table  # one for each slot, if the squad is recorded


class SquadContext(NamedTuple):
    rule_set: RuleSet
    map_data: MapData
    guides: Floats  # the distance fields that routes follow; of no vertices while those are out of date
    spans: Table
    scratch: BrainScratch
    crowd: CrowdScratch
