"""One step of many matches, in one call: commands in, ticks, then observations and rewards out."""

from typing import NamedTuple

import numpy as np

from fieldcraft.brain.blackboard import OVER
from fieldcraft.brain.event_log import DECISION, log_event
from fieldcraft.brain.orders import obey, subject_of
from fieldcraft.env.features import Features
from fieldcraft.env.flow_field import FlowFields
from fieldcraft.env.rewards import collect_reward, credit_tick
from fieldcraft.game.simulation.state import World
from fieldcraft.game.simulation.tick import MatchContext
from fieldcraft.jit.addresses import call, fetch
from fieldcraft.jit.decorators import entry, kernel, prefetch
from fieldcraft.primitives.tables import Floats, Ints, Row, Table, row_type, wide

# How far a match is through its step. One that waits for Python is left to consult its teams, or to empty a recording.
RESTING, TO_ACT, TO_PLAY, TO_CONSULT, TO_MAKE_ROOM, TO_REPORT = range(6)
PROGRESS = row_type(stage=np.int64, ticks_left=np.int64, workspace=np.int64, over=np.bool_)


class Workspace(NamedTuple):
    """What the matches of one thread on one level share."""

    context: MatchContext
    flow: FlowFields
    commands: Table


class MatchTables(NamedTuple):
    """A match's own tables."""

    world: World
    frames: Table


class StepSettings(NamedTuple):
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


class Buffers(NamedTuple):
    """A row for each match."""

    games: Table  # the slots of a `TupleArray`
    order: Ints  # in which each thread takes its matches: by level, whose tables then stay in the processor's cache
    progress: Table
    accounts: Table  # [match, bot]
    actions: Floats  # [match, learner, ...], as are the next two
    observations: Features
    rewards: Floats


@entry
def step_matches(
    buffers: Buffers,
    workspaces: Table,
    step: StepSettings,
    like_game: MatchTables,
    like_workspace: Workspace,
    first: int,
    end: int,
) -> int:
    """Take each of these matches as far through its step as it can go. Returns how many wait for Python."""
    waiting = 0
    for turn in range(first, end):
        k = wide(buffers.order[turn])
        progress = buffers.progress[k]
        if progress.stage == RESTING:
            continue
        game, workspace = fetch(buffers.games, k, like_game), fetch(workspaces, progress.workspace, like_workspace)
        _prefetch_world(fetch(buffers.games, wide(buffers.order[min(turn + 1, end - 1)]), like_game).world)
        if progress.stage == TO_ACT:
            _act(game, workspace, step, buffers.actions[k])
            progress.stage, progress.ticks_left = TO_CONSULT if step.has_controllers else TO_PLAY, step.ticks
        while progress.stage == TO_PLAY:
            _play(game, workspace.context, step, progress, buffers.accounts[k])
        if progress.stage == TO_REPORT:
            _report(game.world, workspace.flow, step, buffers, k)
            progress.stage, progress.over = RESTING, game.world.situation[0].phase == OVER
        waiting += progress.stage != RESTING
    return waiting


@kernel
def _prefetch_world(world: World) -> None:
    """A batch does not fit in the cache, so the next match's rows are fetched while this one plays."""
    for i in range(len(world.bots)):
        prefetch(world.bots[i])
        prefetch(world.crowd.agents[i])
    prefetch(world.situation[0])
    for side in range(2):
        prefetch(world.boards[side].team[0])
        for j in range(len(world.boards[side].enemies)):
            prefetch(world.boards[side].enemies[j])


@kernel
def _act(game: MatchTables, workspace: Workspace, step: StepSettings, actions: Floats) -> None:
    world, count = game.world, step.learners
    for side in range(step.first_side, step.end_side):
        row, first = (side - step.first_side) * count, side * world.situation[0].team_size
        own = actions[row : row + count]
        call(step.decode_side, world.boards[side], workspace.flow, own, step.turn, workspace.commands)
        for me in range(count):
            bot, board, cursor = world.bots[first + me], world.boards[side], world.log.cursor[0]
            is_new = obey(bot, world.crowd.agents[first + me], workspace.commands[me])
            if is_new and cursor.recording and bot.alive and cursor.used < len(world.log.events):
                cursor.tick = world.situation[0].tick + 1  # a decision belongs to the tick that it steers
                log_event(world.log, DECISION, first + me, bot, subject_of(board, bot), float(board.team[0].triggers))


@kernel
def _play(game: MatchTables, context: MatchContext, step: StepSettings, progress: Row, accounts: Table) -> None:
    """One tick, as the events of only the latest are kept."""
    world = game.world
    if world.situation[0].phase != OVER:  # a Python team may just have forfeited
        if call(step.run_ticks, world, context, game.frames, 1) > 0:
            progress.stage = TO_MAKE_ROOM
            return
        credit_tick(world, step.weights[0], accounts)
    progress.ticks_left -= 1
    if progress.ticks_left == 0 or world.situation[0].phase == OVER:
        progress.stage = TO_REPORT
    elif step.has_controllers:
        progress.stage = TO_CONSULT


@kernel
def _report(world: World, flow: FlowFields, step: StepSettings, buffers: Buffers, k: int) -> None:
    count = step.learners
    for side in range(step.first_side, step.end_side):
        row, first = (side - step.first_side) * count, side * world.situation[0].team_size
        own = buffers.observations[k][row : row + count]
        call(step.observe_side, world.boards[side], flow, own)
        for me in range(count):
            account = buffers.accounts[k, first + me]
            buffers.rewards[k, row + me] = collect_reward(world, first + me, own[me], step.weights[0], account)
