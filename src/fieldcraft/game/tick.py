"""The tick, and the one entry point that runs it."""

import numpy as np

from fieldcraft.core.kernel import entry, kernel
from fieldcraft.core.rng import mix
from fieldcraft.core.tables import Table
from fieldcraft.crowd.state import Flock
from fieldcraft.game.combat import regenerate, remove_dead, shoot
from fieldcraft.game.flag import referee_flag
from fieldcraft.game.sensing import sense
from fieldcraft.game.state import DECISION, EVENTS_PER_BOT, Optics, Terrain, World, log_event, view_of
from fieldcraft.game.walking import Workspace, walk
from fieldcraft.mesh.mesh import NONE
from fieldcraft.teams import vocabulary as words
from fieldcraft.teams.deciding import Mind, decide, survey
from fieldcraft.teams.knowledge import BY_HAND, BY_RULES, OVER


@entry
def run_ticks(
    world: World,
    flock: Flock,
    minds: tuple[Mind, Mind],
    terrain: Terrain,
    optics: Optics,
    work: Workspace,
    frames: Table,
    ticks: int,
) -> int:
    """Play up to `ticks` ticks; fewer if the match ends or a watched side has a trigger.

    Returns 0, or the ticks still to play if the recording has filled up.

    A tick's sensing is done as the one before it ends, so that between ticks the sight table fits the positions.
    `frames` is [tick, bot], and has no rows if the match is not recorded.
    """
    ledger, situation, recording = world.ledger[0], world.situation[0], len(frames) > 0
    while True:
        if ledger.started:
            if ticks <= 0 or situation.phase == OVER:
                return 0
            if not recording:
                ledger.events = 0
            elif ledger.frames == len(frames) or ledger.events + EVENTS_PER_BOT * len(world.bots) > len(world.events):
                return ticks
            ledger.tick_events = ledger.events
            for side in range(2):
                _command(world, minds[side], side)
            situation.tick += 1
            for k in range(ledger.tick_events, ledger.events):
                world.events[k].tick = situation.tick  # decisions belong to the tick that they steer
            walk(world, flock, terrain, work)
            shoot(world, optics)
            remove_dead(world, flock.agents)
            referee_flag(world, optics.mesh)
            regenerate(world.bots, situation)
            ticks -= 1
        ledger.started = True
        sense(world, optics)
        ledger.hash = _digest(world.bots, ledger.hash)
        if recording:
            _record(world.bots, frames[ledger.frames])
            ledger.frames += 1
        for side in range(2):
            if world.sides[side].watched and world.sides[side].triggers != 0:
                return 0


@kernel
def _command(world: World, mind: Mind, side: int) -> None:
    triggers, world.sides[side].triggers = world.sides[side].triggers, 0
    if triggers == 0:
        return
    view, size = view_of(world, side), len(world.bots) // 2
    survey(view, mind, triggers)
    for me in range(size):
        bot = view.allies[me]
        if bot.alive and bot.control == BY_RULES and decide(view, mind, me, triggers):
            other = NONE if bot.enemy == NONE else (1 - side) * size + bot.enemy
            if bot.subject != NONE:
                other = (1 - side if bot.target < words.CARRIER else side) * size + bot.subject
            log_event(world, DECISION, side * size + me, other, float(triggers))


@kernel
def _digest(bots: Table, digest: np.uint64) -> np.uint64:
    for i in range(len(bots)):
        bot = bots[i]
        for value in (bot.x, bot.y, bot.facing_x, bot.facing_y, bot.health):
            digest = mix(digest ^ np.float64(value).view(np.uint64))
    return digest


@kernel
def _record(bots: Table, frame: Table) -> None:
    for i in range(len(bots)):
        bot, row = bots[i], frame[i]
        row.x, row.y, row.facing_x, row.facing_y, row.health = bot.x, bot.y, bot.facing_x, bot.facing_y, bot.health
        row.behaviour = NONE if bot.control == BY_HAND else bot.behaviour
