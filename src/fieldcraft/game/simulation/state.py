"""The tables that a match lives in. Bots are numbered over both teams, red first."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fieldcraft.brain.blackboard import OVER, View
from fieldcraft.jit.decorators import kernel
from fieldcraft.navmesh.mesh import Mesh
from fieldcraft.primitives.geometry import Point
from fieldcraft.primitives.rng import Rng
from fieldcraft.primitives.tables import Floats, Ints, Row, Table, row_type

REASONS = ("capture", "elimination", "time_limit", "forfeit", "kill_limit")
CAPTURE, ELIMINATION, TIME_LIMIT, FORFEIT, KILL_LIMIT = range(5)

EVENT_KINDS = ("decision", "shot", "kill", "pickup", "drop", "capture", "item", "respawn")
DECISION, SHOT, KILL, PICKUP, DROP, SCORE, TAKE, RESPAWN = range(8)
# Notes are for replays alone. `other` numbers a new route's waypoints from 0, or the term of a picked position.
WAYPOINT, TERM = range(8, 10)
EVENTS_PER_BOT = 7  # the most that one bot can cause in a tick, items and notes apart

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
)
# What the referee keeps, in one row.
LEDGER = row_type(
    hash=np.uint64,
    winner=np.int64,
    reason=np.int64,
    events=np.int64,  # rows in use
    tick_events=np.int64,  # where those of the latest tick begin
    frames=np.int64,
    flag_noted_x=np.float64,  # where the flag was when it last counted as moved
    flag_noted_y=np.float64,
    started=np.bool_,
    recording=np.bool_,
)
SIDE = row_type(triggers=np.int64, watched=np.bool_)  # watched: hand back to Python whenever a trigger fires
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
)


class World(NamedTuple):
    """Everything that changes in a match, but for the bots' bodies, which are a `CrowdState`."""

    bots: Table
    contacts: Table
    sight: NDArray[np.bool_]  # [bot, enemy within the other team]
    places: Table
    stock: Ints  # for each place, the tick from which its item is there
    news: Table  # [side, place]
    charted: Table  # [side, enemy]: contacts as they were when the side last thought its routes over
    answers: Table  # [bot, position query]
    walks: NDArray[np.float32]  # the arena's own: never written
    situation: Table
    ledger: Table
    sides: Table
    events: Table
    rng: Rng


class Optics(NamedTuple):
    """What stops sight."""

    mesh: Mesh
    opaque: NDArray[np.bool_]  # the raster, [row, column]; empty where sight is exact
    raster: Floats  # its left, bottom and cells in a unit


@kernel
def view_of(world: World, side: int) -> View:
    size = len(world.bots) // 2
    own, other = side * size, (1 - side) * size
    return View(
        side,
        world.bots[own : own + size],
        world.contacts[other : other + size],
        world.sight[own : own + size],
        world.places,
        world.news[side],
        world.walks,
        world.situation,
    )


@kernel
def side_of(world: World, bot: int) -> int:
    return 0 if 2 * bot < len(world.bots) else 1


@kernel
def first_enemy(world: World, bot: int) -> int:
    """Add an enemy's number within its team to this, to number it over both."""
    return len(world.bots) // 2 if 2 * bot < len(world.bots) else 0


@kernel
def fire_trigger(world: World, bot: int, trigger: int) -> None:
    world.sides[side_of(world, bot)].triggers |= trigger


@kernel
def log_event(world: World, kind: int, bot: int, other: int, amount: float) -> None:
    ledger, actor = world.ledger[0], world.bots[bot]
    event = world.events[ledger.events]
    event.tick, event.kind, event.bot, event.other = world.situation[0].tick, kind, bot, other
    event.rule, event.amount, event.x, event.y = actor.rule, amount, actor.x, actor.y
    ledger.events += 1


@kernel
def log_note(world: World, kind: int, bot: int, number: int, amount: float, at: Point) -> None:
    if world.ledger[0].recording:
        log_event(world, kind, bot, number, amount)
        note = world.events[world.ledger[0].events - 1]
        note.x, note.y = at


@kernel
def end_match(world: World, winner: int, reason: int) -> None:
    world.ledger[0].winner, world.ledger[0].reason, world.situation[0].phase = winner, reason, OVER


@kernel
def facing(bot: Row) -> Point:
    return bot.facing_x, bot.facing_y
