"""The tick, and the one entry point that runs it."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fieldcraft.brain.blackboard import BY_HAND, OVER, TICK_SECONDS
from fieldcraft.brain.decision.atlas import Atlas, Desk
from fieldcraft.brain.decision.deciding import Doctrine, Mind
from fieldcraft.brain.decision.skirmishing import Skirmish
from fieldcraft.crowd.mesh_set import MeshSet
from fieldcraft.crowd.state import CrowdScratch, CrowdState
from fieldcraft.crowd.stepping import update_goals
from fieldcraft.game.simulation.combat import regenerate, remove_dead, shoot
from fieldcraft.game.simulation.command import command
from fieldcraft.game.simulation.deathmatch import referee_deathmatch
from fieldcraft.game.simulation.flag import referee_flag
from fieldcraft.game.simulation.pickups import collect_items, watch_places
from fieldcraft.game.simulation.sensing import sense
from fieldcraft.game.simulation.state import Optics, World, side_of, view_of
from fieldcraft.game.simulation.walking import Router, move_and_turn, needs_plan, plan, set_goals, weigh_ground
from fieldcraft.jit.decorators import entry, kernel
from fieldcraft.navmesh.mesh import NONE, Mesh
from fieldcraft.primitives.rng import mix
from fieldcraft.primitives.tables import Floats, Table


class Rig(NamedTuple):
    """What a match is played with, as opposed to its state: the map, the teams' rules, and scratch."""

    minds: tuple[Mind, Mind]
    doctrines: tuple[Doctrine, Doctrine]
    atlas: Atlas
    spans: Table  # with the walking mesh, the crowd's `MeshSet`
    opaque: NDArray[np.bool_]  # with the seeing mesh, the `Optics`
    raster: Floats
    respawns: Table
    crowd: CrowdScratch
    router: Router
    desk: Desk
    skirmish: Skirmish


@entry
def run_ticks(world: World, flock: CrowdState, rig: Rig, frames: Table, ticks: int) -> int:
    """Play up to `ticks` ticks; fewer if the match ends or a watched side has a trigger.

    Returns 0, or the ticks still to play if the recording has filled up. `frames` is [tick, bot], and has no rows if
    the match is not recorded. A tick's sensing is done as the one before it ends, so that between ticks the sight table
    fits the positions.
    """
    ledger, situation = world.ledger[0], world.situation[0]
    optics = Optics(rig.atlas.seeing, rig.opaque, rig.raster)
    while True:
        if ledger.started:
            if ticks <= 0 or situation.phase == OVER:
                return 0
            if not ledger.recording:
                ledger.events = 0
            elif ledger.frames == len(frames) or 2 * ledger.events > len(world.events):
                return ticks
            ledger.tick_events = ledger.events
            _decide(world, rig)
            _move(world, flock, rig)
            shoot(world, optics)
            remove_dead(world, flock.agents)
            collect_items(world, optics.mesh)
            if situation.deathmatch:
                referee_deathmatch(world, flock.agents, rig.respawns)
            else:
                referee_flag(world, optics.mesh)
                regenerate(world.bots, situation)
            ticks -= 1
        ledger.started = True
        sense(world, optics)
        watch_places(world, optics)
        ledger.hash = _digest(world.bots, ledger.hash)
        if ledger.recording:
            _record(world, frames[ledger.frames])
            ledger.frames += 1
        for side in range(2):
            if world.sides[side].watched and world.sides[side].triggers != 0:
                return 0


@kernel
def _decide(world: World, rig: Rig) -> None:
    for side in range(2):
        if world.sides[side].triggers != 0:
            command(world, side, rig.minds[side], rig.doctrines[side], rig.atlas, rig.desk)
    world.situation[0].tick += 1
    for k in range(world.ledger[0].tick_events, world.ledger[0].events):
        world.events[k].tick += 1  # decisions belong to the tick that they steer


@kernel
def _move(world: World, flock: CrowdState, rig: Rig) -> None:
    walking, situation = rig.atlas.walking, world.situation[0]
    grounds = MeshSet(walking, rig.spans)
    for side in range(2):
        own = flock.agents[side * situation.team_size : (side + 1) * situation.team_size]
        set_goals(view_of(world, side), own, rig.atlas, rig.skirmish)
    update_goals(grounds, flock, TICK_SECONDS)
    for i in range(len(world.bots)):
        if needs_plan(world.bots[i], flock.agents[i], situation.tick):
            side = side_of(world, i)
            least = weigh_ground(
                view_of(world, side), i % situation.team_size, rig.doctrines[side], rig.atlas, rig.desk
            )
            weights = rig.desk.weights if least > 0.0 else walking.weights
            mesh = Mesh(walking.edges, walking.vertices, weights, walking.cells, walking.frame)
            plan(world, flock, i, mesh, rig.atlas.fields, rig.router, least)
    move_and_turn(world, flock, grounds, rig.crowd)


@kernel
def _digest(bots: Table, digest: np.uint64) -> np.uint64:
    for i in range(len(bots)):
        bot = bots[i]
        for value in (bot.x, bot.y, bot.facing_x, bot.facing_y, bot.health):
            digest = mix(digest ^ np.float64(value).view(np.uint64))
    return digest


@kernel
def _record(world: World, frame: Table) -> None:
    tick = world.situation[0].tick
    for i in range(len(world.bots)):
        bot, row = world.bots[i], frame[i]
        row.x, row.y, row.facing_x, row.facing_y, row.health = bot.x, bot.y, bot.facing_x, bot.facing_y, bot.health
        row.behaviour = NONE if bot.control == BY_HAND else bot.behaviour
        row.footwork = bot.mark != NONE
        row.known, row.boosted = world.contacts[i].tick == tick, tick < bot.boost_ends
        row.weapon, row.rounds, row.adrenaline, row.role = bot.weapon, bot.rounds[bot.weapon], bot.adrenaline, bot.role
