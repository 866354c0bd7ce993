"""One step of many matches, in one call: commands in, ticks, then observations and rewards out."""

from typing import NamedTuple

import numpy as np

from fieldcraft.brain.blackboard import BY_HAND, OVER
from fieldcraft.brain.vocabulary import NEAREST_ALLY
from fieldcraft.crowd.state import ABSENT, DRIVEN, IDLE, CrowdState
from fieldcraft.env.compass import Compass
from fieldcraft.env.desks import Desk
from fieldcraft.env.observing import Features
from fieldcraft.env.rewards import credit_tick, settle
from fieldcraft.game.simulation.state import DECISION, World, log_event, view_of
from fieldcraft.game.simulation.tick import Rig
from fieldcraft.jit.addresses import call, fetch
from fieldcraft.jit.decorators import entry, kernel
from fieldcraft.navmesh.mesh import NONE
from fieldcraft.primitives.tables import Floats, Row, Table, row_type
from fieldcraft.tactics.positioning.footwork import DEFAULT_FOOTWORK

# How far a match is through its step. One that waits for Python is left to consult its teams, or to empty a recording.
RESTING, TO_ACT, TO_PLAY, TO_CONSULT, TO_MAKE_ROOM, TO_REPORT = range(6)
PROGRESS = row_type(stage=np.int64, ticks_left=np.int64, desk=np.int64, over=np.bool_)

_FOOTWORK = np.array([*DEFAULT_FOOTWORK.values()])


class Game(NamedTuple):
    """A match's own tables."""

    world: World
    flock: CrowdState
    frames: Table


class Routine(NamedTuple):
    """The same for every match. The learners are the first bots of each side that has any, red's first."""

    run_ticks: int  # these three are addresses
    decode_side: int
    observe_side: int
    first_side: int
    end_side: int
    learners: int  # of a side
    ticks: int
    turn: float
    has_controllers: bool  # a Python team plays
    weights: Table


class Sheets(NamedTuple):
    """A row for each match."""

    games: Table  # the slots of a shelf
    progress: Table
    accounts: Table  # [match, bot]
    actions: Floats  # [match, learner, ...], as are the next two
    observations: Features
    rewards: Floats


@entry
def step_matches(sheets: Sheets, desks: Table, routine: Routine, likes: tuple[Game, Desk], first: int, end: int) -> int:
    """Take each of these matches as far through its step as it can go. Returns how many wait for Python."""
    waiting = 0
    for k in range(first, end):
        progress = sheets.progress[k]
        if progress.stage == RESTING:
            continue
        game, desk = fetch(sheets.games, k, likes[0]), fetch(desks, progress.desk, likes[1])
        if progress.stage == TO_ACT:
            _act(game, desk, routine, sheets.actions[k])
            progress.stage, progress.ticks_left = TO_CONSULT if routine.has_controllers else TO_PLAY, routine.ticks
        while progress.stage == TO_PLAY:
            _play(game, desk.rig, routine, progress, sheets.accounts[k])
        if progress.stage == TO_REPORT:
            _report(game.world, desk.compass, routine, sheets, k)
            progress.stage, progress.over = RESTING, game.world.situation[0].phase == OVER
        waiting += progress.stage != RESTING
    return waiting


@kernel
def _act(game: Game, desk: Desk, routine: Routine, actions: Floats) -> None:
    world, count = game.world, routine.learners
    for side in range(routine.first_side, routine.end_side):
        row, first = (side - routine.first_side) * count, side * world.situation[0].team_size
        own = actions[row : row + count]
        call(routine.decode_side, view_of(world, side), desk.compass, own, routine.turn, desk.commands)
        for me in range(count):
            if desk.commands[me].control == BY_HAND:
                _drive(world.bots[first + me], game.flock.agents[first + me], desk.commands[me])
            elif _order(world.bots[first + me], game.flock.agents[first + me], desk.commands[me]):
                _record_order(world, side, first + me)


@kernel
def _drive(bot: Row, agent: Row, command: Row) -> None:
    """As `orders.drive` does from Python."""
    bot.control, bot.enemy, bot.rule, bot.place_x, bot.place_y = BY_HAND, command.enemy, NONE, command.x, command.y
    agent.aim_x, agent.aim_y = command.move_x, command.move_y
    if agent.state != ABSENT:
        agent.state, agent.leader = DRIVEN, NONE


@kernel
def _order(bot: Row, agent: Row, command: Row) -> bool:
    """As `orders.order` does from Python. Returns whether the order is a new one."""
    same = bot.control == command.control and bot.behaviour == command.behaviour and bot.target == command.target
    same = same and bot.subject == command.subject and bot.enemy == command.enemy
    bot.control, bot.behaviour, bot.target = command.control, command.behaviour, command.target
    bot.subject, bot.enemy, bot.rule, bot.via = command.subject, command.enemy, NONE, NONE
    bot.place_x, bot.place_y, bot.place_face = command.x, command.y, command.face
    bot.has_footwork = command.footwork
    for term in range(len(_FOOTWORK)):
        bot.footwork[term] = _FOOTWORK[term]
    if agent.state == DRIVEN:
        agent.state = IDLE
    return not same


@kernel
def _record_order(world: World, side: int, number: int) -> None:
    bot, ledger, size = world.bots[number], world.ledger[0], world.situation[0].team_size
    if ledger.recording and bot.alive and ledger.events < len(world.events):
        about = NONE if bot.enemy == NONE else (1 - side) * size + bot.enemy
        if bot.subject != NONE:
            about = (side if bot.target == NEAREST_ALLY else 1 - side) * size + bot.subject
        log_event(world, DECISION, number, about, float(world.sides[side].triggers))
        world.events[ledger.events - 1].tick += 1  # a decision belongs to the tick that it steers


@kernel
def _play(game: Game, rig: Rig, routine: Routine, progress: Row, accounts: Table) -> None:
    """One tick, as the events of only the latest are kept."""
    world = game.world
    if world.situation[0].phase != OVER:  # a Python team may just have forfeited
        if call(routine.run_ticks, world, game.flock, rig, game.frames, 1) > 0:
            progress.stage = TO_MAKE_ROOM
            return
        credit_tick(world, routine.weights[0], accounts)
    progress.ticks_left -= 1
    if progress.ticks_left == 0 or world.situation[0].phase == OVER:
        progress.stage = TO_REPORT
    elif routine.has_controllers:
        progress.stage = TO_CONSULT


@kernel
def _report(world: World, compass: Compass, routine: Routine, sheets: Sheets, k: int) -> None:
    count = routine.learners
    for side in range(routine.first_side, routine.end_side):
        row, first = (side - routine.first_side) * count, side * world.situation[0].team_size
        own = sheets.observations[k][row : row + count]
        call(routine.observe_side, view_of(world, side), compass, own)
        for me in range(count):
            account = sheets.accounts[k, first + me]
            sheets.rewards[k, row + me] = settle(world, first + me, own[me], routine.weights[0], account)
