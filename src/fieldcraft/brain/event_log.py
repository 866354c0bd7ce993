"""This module logs what bots decide and do, and fills a recording's frames. Bots are in the host's numbering."""

from typing import NamedTuple

import numpy as np

from fieldcraft.brain.blackboard import BY_HAND
from fieldcraft.crowd.state import ROUTE_WINDOW
from fieldcraft.jit.decorators import kernel
from fieldcraft.navmesh.mesh import NONE
from fieldcraft.primitives.geometry import Point3
from fieldcraft.primitives.tables import Row, Table, row_type
from fieldcraft.tactics.positioning.terms import TERM_COUNT

EVENT_KINDS = ("decision", "shot", "kill", "pickup", "drop", "capture", "item", "respawn")
DECISION, SHOT, KILL, PICKUP, DROP, SCORE, TAKE, RESPAWN = range(8)
# Notes are for replays alone. `other` numbers a new route's WAYPOINTs from 0; or it is the TERM of a picked position,
# the live ZONE (with the side that holds it as `amount`), or a PLAN (with its score, and 1 as `x` if it was chosen).
# `bot` is the enemy that a GUESSED point is about, and the bot that HEARD a noise.
WAYPOINT, TERM, ZONE, PLAN, GUESSED, HEARD = range(8, 14)
MOST_GUESSES_NOTED, LEAST_GUESSES_NOTED = 64, 12  # for all enemies together, and for each
_EVENTS_PER_BOT = 7  # the most that one bot can cause in a tick, items and notes apart

# `other` is the bot aimed at, or the item taken. A decision's `amount` is its triggers; a shot's is its damage.
EVENT = row_type(
    tick=np.int32,
    kind=np.int32,
    bot=np.int32,
    other=np.int32,
    rule=np.int32,
    amount=np.float64,
    x=np.float64,  # where the bot stood
    y=np.float64,
    z=np.float64,
)
FRAME = row_type(
    x=np.float64,
    y=np.float64,
    facing_x=np.float32,
    facing_y=np.float32,
    health=np.float32,  # 0 when it is dead
    behaviour=np.int8,  # NONE when it is driven by hand
    known=np.bool_,  # to the other team
    boosted=np.bool_,
    footwork=np.bool_,  # picked its step, and its route did not
    weapon=np.int8,
    rounds=np.int8,
    adrenaline=np.int8,
    role=np.int16,
    z=np.float32,
    crouching=np.bool_,
    crossing=np.int8,
)
# The rows in use, where those of the latest tick begin, and the tick that new ones belong to.
_CURSOR = row_type(used=np.int64, latest=np.int64, tick=np.int64, recording=np.bool_)


class EventLog(NamedTuple):
    events: Table
    cursor: Table  # one row


def new_log(bots: int, items: int, record: bool) -> EventLog:
    """A recording is emptied when it is half full, so half must hold the busiest tick."""
    notes = (ROUTE_WINDOW + TERM_COUNT + LEAST_GUESSES_NOTED + 1) * bots + 2 * MOST_GUESSES_NOTED + 4
    busiest = _EVENTS_PER_BOT * bots + items + record * notes
    return EventLog(np.empty(busiest * (4 if record else 1), EVENT), np.array([(0, 0, 0, record)], _CURSOR))


@kernel
def log_event(log: EventLog, kind: int, number: int, bot: Row, other: int, amount: float) -> None:
    cursor = log.cursor[0]
    event = log.events[cursor.used]
    event.tick, event.kind, event.bot, event.other = cursor.tick, kind, number, other
    event.rule, event.amount, event.x, event.y, event.z = bot.rule, amount, bot.x, bot.y, bot.z
    cursor.used += 1


@kernel
def log_note(log: EventLog, kind: int, number: int, bot: Row, index: int, amount: float, at: Point3) -> None:
    if log.cursor[0].recording:
        log_event(log, kind, number, bot, index, amount)
        note = log.events[log.cursor[0].used - 1]
        note.x, note.y, note.z = at


@kernel
def record_bot(row: Row, bot: Row, known: bool, tick: int) -> None:
    row.x, row.y, row.facing_x, row.facing_y, row.health = bot.x, bot.y, bot.facing_x, bot.facing_y, bot.health
    row.z, row.crouching, row.crossing = bot.z, bot.crouching, bot.crossing
    row.behaviour = NONE if bot.control == BY_HAND else bot.behaviour
    row.footwork, row.known, row.boosted = bot.opponent != NONE, known, tick < bot.boost_ends
    row.weapon, row.rounds, row.adrenaline, row.role = bot.weapon, bot.rounds[bot.weapon], bot.adrenaline, bot.role
