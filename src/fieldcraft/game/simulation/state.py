"""This module defines the tables that a match lives in. Bots are numbered over both teams, red first."""

from typing import NamedTuple

import numpy as np

from fieldcraft.brain.blackboard import OVER, Blackboard
from fieldcraft.brain.event_log import EventLog, log_event
from fieldcraft.brain.items import SUPPLIES, Weapon
from fieldcraft.crowd.state import CrowdState
from fieldcraft.jit.decorators import kernel
from fieldcraft.primitives.rng import Rng
from fieldcraft.primitives.tables import Ints, Row, Table, row_type

REASONS = ("capture", "elimination", "time_limit", "forfeit", "kill_limit")
CAPTURE, ELIMINATION, TIME_LIMIT, FORFEIT, KILL_LIMIT = range(5)

RED_BASE, BLUE_BASE, FLAG_HOME, FLAG_NOW, FIRST_ITEM = range(5)  # rows of the places; then items, posts and zones

WEAPONS = (
    Weapon("sidearm"),
    Weapon("rifle", 0.8, 1.2, 0.4, 50),
    Weapon("shotgun", 4.8, 0.5, 1.6, 10),
    Weapon("railgun", 4.0, 1.6, 2.4, 8),
)
ITEMS = (*SUPPLIES, *(weapon.name for weapon in WEAPONS[1:]))

REFEREE = row_type(
    hash=np.uint64,
    winner=np.int64,
    reason=np.int64,
    frames=np.int64,  # rows in use
    flag_noted_x=np.float64,  # where the flag was when it last counted as moved
    flag_noted_y=np.float64,
    started=np.bool_,
    has_model=np.bool_,  # whether to hand back to Python for a team that wants to look ahead
    watched=(np.int8, 2),  # for each side, whether to hand back to Python whenever a trigger fires
)


class World(NamedTuple):
    """Everything that changes in a match. The blackboards share its bots, places and situation."""

    bots: Table
    boards: tuple[Blackboard, Blackboard]
    crowd: CrowdState
    places: Table
    stock: Ints  # for each place, the tick from which its item is there
    situation: Table
    referee: Table  # one row
    log: EventLog
    rng: Rng


@kernel
def side_of(world: World, bot: int) -> int:
    return 0 if 2 * bot < len(world.bots) else 1


@kernel
def first_enemy(world: World, bot: int) -> int:
    """Add an enemy's number within its team to this, to number it over both."""
    return len(world.bots) // 2 if 2 * bot < len(world.bots) else 0


@kernel
def contact_of(world: World, bot: int) -> Row:
    """A bot as the other team knows it."""
    side = side_of(world, bot)
    return world.boards[1 - side].enemies[bot - side * (len(world.bots) // 2)]


@kernel
def fire_trigger(world: World, bot: int, trigger: int) -> None:
    world.boards[side_of(world, bot)].team[0].triggers |= trigger


@kernel
def tell_both(world: World, trigger: int) -> None:
    for side in range(2):
        world.boards[side].team[0].triggers |= trigger


@kernel
def report(world: World, kind: int, bot: int, other: int, amount: float) -> None:
    log_event(world.log, kind, bot, world.bots[bot], other, amount)


@kernel
def end_match(world: World, winner: int, reason: int) -> None:
    world.referee[0].winner, world.referee[0].reason, world.situation[0].phase = winner, reason, OVER
