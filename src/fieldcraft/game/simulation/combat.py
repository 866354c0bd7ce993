"""Shooting, dying and healing."""

import math

import numpy as np

from fieldcraft.brain import items
from fieldcraft.brain.behaviour.behaviours import wants_to_shoot
from fieldcraft.brain.blackboard import ANY_ENEMY
from fieldcraft.brain.context import Occluders
from fieldcraft.brain.event_log import KILL, SHOT
from fieldcraft.brain.perception.senses import enter_combat, reveal
from fieldcraft.brain.perception.vision import in_cone, in_sight, is_clear
from fieldcraft.brain.vocabulary import ALLY_ELIMINATED
from fieldcraft.crowd.state import ABSENT
from fieldcraft.game.simulation.state import WEAPONS, World, contact_of, fire_trigger, first_enemy, report, side_of
from fieldcraft.jit.decorators import kernel
from fieldcraft.navmesh.mesh import NONE
from fieldcraft.primitives.geometry import distance, sub
from fieldcraft.primitives.rng import uniform
from fieldcraft.primitives.tables import Row, Table, position

_DAMAGE = np.array([weapon.damage for weapon in WEAPONS])
_INTERVAL = np.array([weapon.interval for weapon in WEAPONS])


@kernel
def damage(apart: float, reach: float, least: float, most: float, chance: float) -> float:
    return (reach - apart / 2.0) / reach * (least + (most - least) * chance)


@kernel
def shoot(world: World, occluders: Occluders) -> None:
    """Nobody is removed until all have fired, so the shots are simultaneous."""
    bots, situation = world.bots, world.situation[0]
    for i in range(len(bots)):
        bot = bots[i]
        if bot.alive and situation.tick >= bot.next_shot and wants_to_shoot(world.boards[side_of(world, i)], bot):
            victim = _victim(world, occluders, i)
            if victim != NONE:
                _fire(world, i, victim)


@kernel
def _victim(world: World, occluders: Occluders, shooter: int) -> int:
    """Of the enemies that the shooter is aiming for and can hit: the one that its footwork picked, or the nearest."""
    bot, situation, first = world.bots[shooter], world.situation[0], first_enemy(world, shooter)
    best, nearest = NONE, math.inf
    for j in range(situation.team_size):
        enemy = world.bots[first + j]
        if enemy.alive and (bot.enemy == j or bot.enemy == ANY_ENEMY or bot.opponent != NONE):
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
def _fire(world: World, shooter: int, victim: int) -> None:
    bot, enemy, situation = world.bots[shooter], world.bots[victim], world.situation[0]
    apart = distance(position(bot), position(enemy))
    weapon = items.weapon_for(bot, apart, situation)
    reach = situation.weapon_range[weapon]
    amount = _DAMAGE[weapon] * damage(apart, reach, situation.min_damage, situation.max_damage, uniform(world.rng))
    if weapon > 0:
        bot.rounds[weapon] -= 1
        items.rearm(bot, situation)
    if enemy.health > 0.0:  # the shot that kills gets the credit
        enemy.attacker = shooter - first_enemy(world, victim)
    enemy.health -= amount
    enemy.last_hit = situation.tick
    # An interval that is no whole number of ticks carries its remainder over.
    due = bot.next_shot if situation.tick - bot.next_shot < 1.0 else situation.tick
    bot.next_shot = due + max(1.0, _INTERVAL[weapon] * situation.shot_interval) - 1e-9
    enter_combat(world.boards[side_of(world, shooter)], bot)
    enter_combat(world.boards[side_of(world, victim)], enemy)
    reveal(contact_of(world, shooter), bot, situation.tick, False)
    report(world, SHOT, shooter, victim, amount)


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
            world.bots[killer].kills += 1
            fire_trigger(world, i, ALLY_ELIMINATED)
            report(world, KILL, killer, i, 0.0)


@kernel
def regenerate(bots: Table, situation: Row) -> None:
    for i in range(len(bots)):
        bot = bots[i]
        if bot.alive and situation.tick - bot.last_combat > situation.regen_delay:
            bot.health = max(bot.health, min(situation.max_health, bot.health + situation.regen_rate))
