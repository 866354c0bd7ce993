"""This module has the rules of shooting, dying and healing."""

import math

import numpy as np

from fieldcraft.brain import items
from fieldcraft.brain.behaviour.behaviours import wants_to_shoot
from fieldcraft.brain.blackboard import ANY_ENEMY, Blackboard
from fieldcraft.brain.context import BrainScratch, MapData, Occluders
from fieldcraft.brain.event_log import KILL, SHOT
from fieldcraft.brain.perception.hearing import hear
from fieldcraft.brain.perception.senses import enter_combat, reveal
from fieldcraft.brain.perception.vision import has_cover, in_cone, in_sight, is_clear
from fieldcraft.brain.vocabulary import ALLY_ELIMINATED, SIGHT_CHANGED
from fieldcraft.crowd.state import ABSENT
from fieldcraft.game.simulation.state import WEAPONS, World, contact_of, fire_trigger, first_enemy, report, side_of
from fieldcraft.jit.decorators import kernel
from fieldcraft.navmesh.mesh import NONE, Mesh
from fieldcraft.primitives.geometry import distance, sub
from fieldcraft.primitives.rng import uniform
from fieldcraft.primitives.tables import Row, Table, position
from fieldcraft.tactics.shots import hit_chance

_DAMAGE = np.array([weapon.damage for weapon in WEAPONS])
_INTERVAL = np.array([weapon.interval for weapon in WEAPONS])


@kernel
def damage(apart: float, reach: float, situation: Row, chance: float) -> float:
    least, most = situation.min_damage, situation.max_damage
    return float((reach - apart * situation.damage_falloff) / reach * (least + (most - least) * chance))


@kernel
def shoot(world: World, map_data: MapData, scratch: BrainScratch) -> None:
    """Nobody is removed until all have fired, so the shots are simultaneous."""
    bots, situation = world.bots, world.situation[0]
    for i in range(len(bots)):
        bot = bots[i]
        if bot.alive and situation.tick >= bot.next_shot and wants_to_shoot(world.boards[side_of(world, i)], bot):
            victim = _victim(world, map_data.sight, i)
            if victim != NONE:
                _fire(world, map_data.sight.mesh, i, victim)
                if situation.shot_noise > 0.0:
                    hearers = world.boards[side_of(world, victim)]
                    hear(hearers, map_data, scratch, position(bot), bot.face, situation.shot_noise)


@kernel
def _victim(world: World, occluders: Occluders, shooter: int) -> int:
    """Of the enemies that the shooter is aiming for and can hit: the one that its footwork picked, or the nearest."""
    bot, situation, first = world.bots[shooter], world.situation[0], first_enemy(world, shooter)
    spotted, best, nearest = world.boards[side_of(world, shooter)].sight[shooter % situation.team_size], NONE, math.inf
    for j in range(situation.team_size):
        enemy = world.bots[first + j]
        is_target = enemy.alive and (spotted[j] or situation.spot_time == 0.0)
        if is_target and (bot.enemy == j or bot.enemy == ANY_ENEMY or bot.opponent != NONE):
            p, q = position(bot), position(enemy)
            apart = distance(p, q)
            rank = -1.0 if bot.opponent == j else apart
            if apart > bot.reach or rank > nearest or not in_cone(bot, sub(q, p), apart, situation):
                continue
            # A raster can miss a corner or a thin wall, and no shot may pass through one.
            if in_sight(occluders, bot, q) and (occluders.opaque.size == 0 or is_clear(occluders.mesh, bot, q)):
                best, nearest = first + j, rank
    return best


@kernel
def _fire(world: World, seeing: Mesh, shooter: int, victim: int) -> None:
    bot, enemy, situation = world.bots[shooter], world.bots[victim], world.situation[0]
    apart = distance(position(bot), position(enemy))
    weapon = items.weapon_for(bot, apart, situation)
    reach = situation.weapon_range[weapon]
    amount = _DAMAGE[weapon] * damage(apart, reach, situation, uniform(world.rng))
    chance = hit_chance(apart, reach, situation.accuracy_falloff)
    if situation.cover_factor < 1.0 and has_cover(seeing, bot, enemy, situation):
        chance *= situation.cover_factor
    if weapon > 0:
        bot.rounds[weapon] -= 1
        items.rearm(bot, situation)
    hits = chance >= 1.0 or uniform(world.rng) < chance
    if hits:
        if enemy.health > 0.0:  # the shot that kills gets the credit
            enemy.attacker = shooter - first_enemy(world, victim)
        enemy.health, enemy.last_hit = enemy.health - amount, situation.tick
        enter_combat(world.boards[side_of(world, victim)], enemy)
    # An interval that is no whole number of ticks carries its remainder over.
    due = bot.next_shot if situation.tick - bot.next_shot < 1.0 else situation.tick
    bot.next_shot = due + max(1.0, _INTERVAL[weapon] * situation.shot_interval) - 1e-9
    enter_combat(world.boards[side_of(world, shooter)], bot)
    _give_away(world.boards[side_of(world, victim)], contact_of(world, shooter), bot, hits)
    report(world, SHOT, shooter, victim, amount if hits else 0.0)


@kernel
def _give_away(board: Blackboard, contact: Row, shooter: Row, hits: bool) -> None:
    """A hit has its own trigger. A miss has none, so the team is told if it is news."""
    tick = board.situation[0].tick
    if not hits and contact.tick < tick - 1:
        board.team[0].triggers |= SIGHT_CHANGED
    reveal(contact, shooter, tick, False)
    contact.next_shot = shooter.next_shot


@kernel
def remove_dead(world: World) -> None:
    agents = world.crowd.agents
    for i in range(len(world.bots)):
        bot = world.bots[i]
        bot.ticks_alive += bot.alive
        if bot.alive and bot.health <= 0.0:
            killer = first_enemy(world, i) + bot.attacker
            bot.alive = contact_of(world, i).alive = False
            bot.health, agents[i].state, agents[i].leader = 0.0, ABSENT, NONE
            bot.deaths, bot.respawn = bot.deaths + 1, world.situation[0].tick + world.situation[0].respawn_delay
            contact_of(world, i).respawn = bot.respawn
            world.bots[killer].kills += 1
            fire_trigger(world, i, ALLY_ELIMINATED)
            report(world, KILL, killer, i, 0.0)


@kernel
def regenerate(bots: Table, situation: Row) -> None:
    for i in range(len(bots)):
        bot = bots[i]
        if bot.alive and situation.tick - bot.last_combat > situation.regen_delay:
            bot.health = max(bot.health, min(situation.max_health, bot.health + situation.regen_rate))
