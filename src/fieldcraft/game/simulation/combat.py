"""This module has the rules of shooting, dying and healing."""

import numpy as np

from fieldcraft.brain import items
from fieldcraft.brain.behaviour.behaviours import IN_VIEW, SPOTTED, pick_victim, wants_to_shoot
from fieldcraft.brain.blackboard import BY_HAND, STRAIGHT_AHEAD, ground_of
from fieldcraft.brain.context import BrainScratch, MapData
from fieldcraft.brain.event_log import KILL, SHOT
from fieldcraft.brain.perception.hearing import hear
from fieldcraft.brain.perception.senses import enter_combat, give_away, lose_ally, take_hit
from fieldcraft.brain.perception.vision import has_cover
from fieldcraft.game.simulation.aiming import trace_shot
from fieldcraft.game.simulation.state import WEAPONS, World, contact_of, first_enemy, report, side_of
from fieldcraft.jit.decorators import kernel
from fieldcraft.navmesh.mesh import NONE
from fieldcraft.primitives.rng import uniform
from fieldcraft.primitives.tables import Row, Table
from fieldcraft.tactics.shots import distance_between, hit_chance

_DAMAGE = np.array([weapon.damage for weapon in WEAPONS])
_INTERVAL = np.array([weapon.interval for weapon in WEAPONS])
_READY_SECONDS = 0.5  # without a victim, after which a bot needs its reaction time again


@kernel
def damage(apart: float, reach: float, situation: Row, chance: float) -> float:
    least, most = situation.min_damage, situation.max_damage
    return float((reach - apart * situation.damage_falloff) / reach * (least + (most - least) * chance))


@kernel
def shoot(world: World, map_data: MapData, scratch: BrainScratch) -> None:
    """Nobody is removed until all have fired, so the shots are simultaneous."""
    bots, situation = world.bots, world.situation[0]
    for i in range(len(bots)):
        bot, side = bots[i], side_of(world, i)
        if bot.alive and situation.tick >= bot.next_shot and wants_to_shoot(world.boards[side], bot):
            if bot.enemy == STRAIGHT_AHEAD:
                _fire_ahead(world, map_data, i)
            elif not _fire_at_victim(world, map_data, i):
                continue
            if situation.shot_noise > 0.0:
                hear(world.boards[1 - side], map_data, scratch, ground_of(bot), bot.face, situation.shot_noise)


@kernel
def _fire_at_victim(world: World, map_data: MapData, shooter: int) -> bool:
    """The dice decide whether it hits. Returns whether there was a shot."""
    bot, board, situation = world.bots[shooter], world.boards[side_of(world, shooter)], world.situation[0]
    first, team, handicapped = first_enemy(world, shooter), board.team[0], bot.control != BY_HAND
    enemies, needs = world.bots[first : first + situation.team_size], SPOTTED * (situation.spot_time > 0.0) | IN_VIEW
    victim = pick_victim(board, shooter % situation.team_size, enemies, map_data.sight, needs)
    if victim == NONE:
        return False
    if handicapped and team.reaction > 0.0 and (situation.tick - bot.next_shot) * situation.dt > _READY_SECONDS:
        bot.next_shot = situation.tick + team.reaction / situation.dt
        return False
    apart = distance_between(bot, enemies[victim])
    weapon = items.weapon_for(bot, apart, situation)
    reach = situation.weapon_range[weapon]
    amount = _DAMAGE[weapon] * damage(apart, reach, situation, uniform(world.rng))
    chance = hit_chance(apart, reach, situation.accuracy_falloff)
    if situation.cover_factor < 1.0 and has_cover(map_data.sight, bot, enemies[victim], situation):
        chance *= situation.cover_factor
    if handicapped:
        chance, amount = chance * (1.0 - team.misses), amount * (1.0 - team.damage_loss)
    _fire(world, shooter, first + victim, weapon, chance >= 1.0 or uniform(world.rng) < chance, amount)
    return True


@kernel
def _fire_ahead(world: World, map_data: MapData, shooter: int) -> None:
    bot, situation, first = world.bots[shooter], world.situation[0], first_enemy(world, shooter)
    enemies = world.bots[first : first + situation.team_size]
    victim, hits = trace_shot(bot, enemies, map_data.sight, situation.radius)
    apart = 0.0 if victim == NONE else distance_between(bot, enemies[victim])
    weapon = items.weapon_for(bot, apart, situation)
    amount = _DAMAGE[weapon] * damage(apart, situation.weapon_range[weapon], situation, uniform(world.rng))
    _fire(world, shooter, NONE if victim == NONE else first + victim, weapon, hits, amount)


@kernel
def _fire(world: World, shooter: int, victim: int, weapon: int, hits: bool, amount: float) -> None:
    """The victim of an aimed shot that comes near nobody is NONE."""
    bot, situation, side = world.bots[shooter], world.situation[0], side_of(world, shooter)
    if weapon > 0:
        bot.rounds[weapon] -= 1
        items.rearm(bot, situation)
    if hits:
        enemy = world.bots[victim]
        if enemy.health > 0.0:  # the shot that kills gets the credit
            enemy.attacker = shooter - first_enemy(world, victim)
        enemy.health -= amount
        take_hit(world.boards[1 - side], enemy)
    # An interval that is no whole number of ticks carries its remainder over.
    due = bot.next_shot if situation.tick - bot.next_shot < 1.0 else situation.tick
    bot.next_shot = due + max(1.0, _INTERVAL[weapon] * situation.shot_interval) - 1e-9
    enter_combat(world.boards[side], bot)
    if victim != NONE:
        give_away(world.boards[1 - side], contact_of(world, shooter), bot, hits)
    report(world, SHOT, shooter, victim, amount if hits else 0.0)


@kernel
def remove_dead(world: World) -> None:
    agents = world.crowd.agents
    for i in range(len(world.bots)):
        bot = world.bots[i]
        bot.ticks_alive += bot.alive
        if bot.alive and bot.health <= 0.0:
            killer = first_enemy(world, i) + bot.attacker
            lose_ally(world.boards[side_of(world, i)], bot, agents[i])
            contact_of(world, i).alive = False
            bot.respawn = contact_of(world, i).respawn = world.situation[0].tick + world.situation[0].respawn_delay
            world.bots[killer].kills += 1
            report(world, KILL, killer, i, 0.0)


@kernel
def regenerate(bots: Table, situation: Row) -> None:
    for i in range(len(bots)):
        bot = bots[i]
        if bot.alive and situation.tick - bot.last_combat > situation.regen_delay:
            bot.health = max(bot.health, min(situation.max_health, bot.health + situation.regen_rate))
