"""Shooting, dying and healing."""

import math

from fieldcraft.brain import items
from fieldcraft.brain.blackboard import ANY_ENEMY
from fieldcraft.brain.decision.targets import in_combat
from fieldcraft.brain.vocabulary import ALLY_ELIMINATED, COMBAT_ENTERED
from fieldcraft.crowd.state import ABSENT
from fieldcraft.game.simulation.behaviours import wants_to_shoot
from fieldcraft.game.simulation.rays import in_sight, is_clear
from fieldcraft.game.simulation.sensing import in_cone, reveal
from fieldcraft.game.simulation.state import (
    KILL,
    SHOT,
    Optics,
    World,
    fire_trigger,
    first_enemy,
    log_event,
    side_of,
    view_of,
)
from fieldcraft.jit.decorators import kernel
from fieldcraft.navmesh.mesh import NONE
from fieldcraft.primitives.geometry import distance, sub
from fieldcraft.primitives.rng import uniform
from fieldcraft.primitives.tables import Row, Table, position


@kernel
def damage(apart: float, reach: float, least: float, most: float, chance: float) -> float:
    return (reach - apart / 2.0) / reach * (least + (most - least) * chance)


@kernel
def shoot(world: World, optics: Optics) -> None:
    """Nobody is removed until all have fired, so the shots are simultaneous."""
    bots, situation = world.bots, world.situation[0]
    for i in range(len(bots)):
        bot = bots[i]
        if bot.alive and situation.tick >= bot.next_shot and wants_to_shoot(view_of(world, side_of(world, i)), bot):
            victim = _victim(world, optics, i)
            if victim != NONE:
                _fire(world, i, victim)


@kernel
def _victim(world: World, optics: Optics, shooter: int) -> int:
    """Of the enemies that the shooter is aiming for and can hit: the one that its footwork picked, or the nearest."""
    bot, situation, first = world.bots[shooter], world.situation[0], first_enemy(world, shooter)
    best, nearest = NONE, math.inf
    for j in range(situation.team_size):
        enemy = world.bots[first + j]
        if enemy.alive and (bot.enemy == j or bot.enemy == ANY_ENEMY or bot.mark != NONE):
            p, q = position(bot), position(enemy)
            apart = distance(p, q)
            rank = -1.0 if bot.mark == j else apart
            if apart > bot.reach or rank > nearest or not in_cone(bot, sub(q, p), apart, situation):
                continue
            # A raster can miss a corner or a thin wall, and no shot may pass through one.
            if in_sight(optics, bot, q) and (optics.opaque.size == 0 or is_clear(optics.mesh, bot, q)):
                best, nearest = first + j, rank
    return best


@kernel
def _fire(world: World, shooter: int, victim: int) -> None:
    bot, enemy, situation = world.bots[shooter], world.bots[victim], world.situation[0]
    apart = distance(position(bot), position(enemy))
    weapon = items.weapon_for(bot, apart, situation)
    reach = items.RANGE[weapon] * situation.shoot_range
    amount = items.DAMAGE[weapon] * damage(apart, reach, situation.min_damage, situation.max_damage, uniform(world.rng))
    if weapon > 0:
        bot.rounds[weapon] -= 1
        items.rearm(bot, situation)
    if enemy.health > 0.0:  # the shot that kills gets the credit
        enemy.attacker = shooter - first_enemy(world, victim)
    enemy.health -= amount
    enemy.last_hit = situation.tick
    # An interval that is no whole number of ticks carries its remainder over.
    due = bot.next_shot if situation.tick - bot.next_shot < 1.0 else situation.tick
    bot.next_shot = due + max(1.0, items.INTERVAL[weapon] * situation.shot_interval) - 1e-9
    _enter_combat(world, shooter)
    _enter_combat(world, victim)
    reveal(world, shooter, False)
    log_event(world, SHOT, shooter, victim, amount)


@kernel
def _enter_combat(world: World, number: int) -> None:
    bot = world.bots[number]
    if not in_combat(bot, world.situation[0]):
        fire_trigger(world, number, COMBAT_ENTERED)
    bot.last_combat = world.situation[0].tick


@kernel
def remove_dead(world: World, agents: Table) -> None:
    for i in range(len(world.bots)):
        bot = world.bots[i]
        bot.ticks_alive += bot.alive
        if bot.alive and bot.health <= 0.0:
            killer = first_enemy(world, i) + bot.attacker
            bot.alive = world.contacts[i].alive = False
            bot.health, agents[i].state, agents[i].leader = 0.0, ABSENT, NONE
            bot.deaths, bot.respawn = bot.deaths + 1, world.situation[0].tick + world.situation[0].respawn_delay
            world.bots[killer].kills += 1
            fire_trigger(world, i, ALLY_ELIMINATED)
            log_event(world, KILL, killer, i, 0.0)


@kernel
def regenerate(bots: Table, situation: Row) -> None:
    for i in range(len(bots)):
        bot = bots[i]
        if bot.alive and situation.tick - bot.last_combat > situation.regen_delay:
            bot.health = max(bot.health, min(situation.max_health, bot.health + situation.regen_rate))
