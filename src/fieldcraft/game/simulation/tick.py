"""This is the tick of a match, with the one entry point that runs it. A new game mode adds its referee to `_play`."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fieldcraft.brain.behaviour.movement import follow_bodies, plan_routes, set_goals, turn_bots
from fieldcraft.brain.blackboard import OVER, ground_of
from fieldcraft.brain.context import BrainScratch, MapData
from fieldcraft.brain.decision.rule_set import RuleSet
from fieldcraft.brain.decision.thinking import think
from fieldcraft.brain.event_log import record_bot
from fieldcraft.brain.link_map import has_links
from fieldcraft.brain.perception.belief import update_belief
from fieldcraft.brain.perception.hearing import hear, log_noises
from fieldcraft.brain.perception.senses import perceive, watch_places
from fieldcraft.brain.perception.vision import look
from fieldcraft.crowd.crossing import cross_links
from fieldcraft.crowd.mesh_set import MeshSet
from fieldcraft.crowd.state import CrowdScratch, velocity
from fieldcraft.crowd.stepping import move_agents, update_goals
from fieldcraft.game.simulation.combat import regenerate, remove_dead, shoot
from fieldcraft.game.simulation.deathmatch import referee_deathmatch
from fieldcraft.game.simulation.flag import referee_flag
from fieldcraft.game.simulation.hill import referee_hill
from fieldcraft.game.simulation.pickups import collect_items
from fieldcraft.game.simulation.state import World, contact_of, side_of
from fieldcraft.jit.decorators import Direct, entry, kernel
from fieldcraft.primitives.geometry import norm
from fieldcraft.primitives.rng import mix
from fieldcraft.primitives.tables import Table

_STEP_TICKS = 5  # between two footfalls that can be heard


class MatchContext(NamedTuple):
    """What a match is played with, as opposed to its state: the map, the teams' rules, and scratch."""

    rule_sets: tuple[RuleSet, RuleSet]
    map_data: MapData
    spans: Table  # with the walking mesh, the crowd's `MeshSet`
    respawns: Table
    scratch: BrainScratch
    crowd: CrowdScratch
    in_view: NDArray[np.int8]  # [side, bot, enemy]


@entry
def run_ticks(world: World, context: MatchContext, frames: Table, ticks: int) -> int:
    """Play up to `ticks` ticks; fewer if the match ends, a watched side has a trigger, or a side would look ahead.

    Returns 0, or the ticks still to play if the recording has filled up. `frames` is [tick, bot], and has no rows if
    the match is not recorded. A tick's sensing is done as the one before it ends, so that between ticks the sight table
    fits the positions.
    """
    referee, situation, cursor = world.referee[0], world.situation[0], world.log.cursor[0]
    while True:
        if referee.started:
            if ticks <= 0 or situation.phase == OVER:
                return 0
            if not cursor.recording:
                cursor.used = 0
            elif referee.frames == len(frames) or 2 * cursor.used > len(world.log.events):
                return ticks
            cursor.latest, cursor.tick = cursor.used, situation.tick + 1  # decisions belong to the tick that they steer
            _play(world, context)
            ticks -= 1
        referee.started = True
        _sense(world, context)
        referee.hash = _digest(world.bots, referee.hash)
        if cursor.recording:
            for i in range(len(world.bots)):
                known = contact_of(world, i).tick == situation.tick
                record_bot(frames[referee.frames, i], world.bots[i], known, situation.tick)
            referee.frames += 1
        for side in range(2):
            team = world.boards[side].team[0]
            if (referee.watched[side] and team.triggers != 0) or (referee.has_model and team.wants_plan):
                return 0


@kernel
def _play(world: World, context: MatchContext) -> None:
    situation, map_data = world.situation[0], context.map_data
    for side in range(2):
        if world.boards[side].team[0].triggers != 0:
            think(world.boards[side], context.rule_sets[side], map_data, context.scratch, world.log)
    situation.tick += 1
    _move(world, context)
    if situation.step_noise > 0.0:
        _make_steps_heard(world, context)
    shoot(world, map_data, context.scratch)
    remove_dead(world)
    collect_items(world, map_data.sight)
    if situation.deathmatch:
        referee_deathmatch(world, context.respawns)
    elif situation.hill:
        referee_hill(world, map_data.sight, context.respawns)
    else:
        referee_flag(world, map_data.sight)
    if situation.tactical or not situation.deathmatch:
        regenerate(world.bots, situation)


@kernel
def _move(world: World, context: MatchContext) -> None:
    """Both teams are one crowd, so that their bodies collide."""
    crowd, map_data, size, dt = world.crowd, context.map_data, len(world.bots) // 2, world.situation[0].dt
    meshes = MeshSet(map_data.walking, context.spans, 0)
    for side in range(2):
        set_goals(world.boards[side], crowd.agents[side * size : (side + 1) * size], map_data, context.scratch)
    update_goals(meshes, crowd, dt)
    for side in range(2):
        agents, routes = crowd.agents[side * size : (side + 1) * size], crowd.routes[side * size : (side + 1) * size]
        tactical = context.rule_sets[side].tactical
        plan_routes(world.boards[side], agents, routes, tactical, map_data, context.scratch, world.log)
    move_agents(meshes, crowd, context.crowd, dt)
    if has_links(map_data.links):
        cross_links(map_data.links.links, crowd, dt)
    for side in range(2):
        follow_bodies(world.boards[side], crowd.agents[side * size : (side + 1) * size], map_data.links.links)
        turn_bots(world.boards[side], crowd.agents[side * size : (side + 1) * size])


@kernel
def _make_steps_heard(world: World, context: MatchContext) -> None:
    """A step carries in proportion to the bot's speed."""
    situation = world.situation[0]
    for i in range(len(world.bots)):
        bot, hearers = world.bots[i], world.boards[1 - side_of(world, i)]
        if bot.alive and (situation.tick + i % situation.team_size) % _STEP_TICKS == 0:
            carries = situation.step_noise * min(1.0, norm(velocity(world.crowd.agents[i])) / situation.speed)
            hear(hearers, context.map_data, context.scratch, ground_of(bot), bot.face, carries)


@kernel
def _sense(world: World, context: MatchContext) -> None:
    size, occluders, in_view = len(world.bots) // 2, context.map_data.sight, context.in_view
    for i in range(size):
        for j in range(size):
            in_view[0, i, j], in_view[1, j, i] = look(
                world.bots[i], world.bots[size + j], world.situation[0], occluders
            )
    for side in range(2):
        perceive(world.boards[side], world.bots[(1 - side) * size : (2 - side) * size], in_view[side])
        watch_places(world.boards[side], world.stock, occluders)
        if world.boards[side].guesses.size > 0:
            update_belief(world.boards[side], context.map_data, world.log)
        if world.log.cursor[0].recording:
            log_noises(world.boards[side], world.log)


@kernel
def _digest(bots: Table, digest: np.uint64) -> np.uint64:
    for i in range(len(bots)):
        bot = bots[i]
        for value in (bot.x, bot.y, bot.facing_x, bot.facing_y, bot.health):
            digest = mix(digest ^ np.float64(value).view(np.uint64))
    return digest


RUN_TICKS = Direct(run_ticks)
