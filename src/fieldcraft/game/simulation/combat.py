"""This module has the rules of shooting, dying and healing."""

import numpy as np

from fieldcraft.brain import items
from fieldcraft.brain.behaviour.behaviours import IN_VIEW, SPOTTED, pick_victim, wants_to_shoot
from fieldcraft.brain.context import BrainScratch, MapData
from fieldcraft.brain.event_log import KILL, SHOT
from fieldcraft.brain.perception.hearing import hear
from fieldcraft.brain.perception.senses import enter_combat, give_away, lose_ally, take_hit
from fieldcraft.brain.perception.vision import has_cover
from fieldcraft.game.simulation.state import WEAPONS, World, contact_of, first_enemy, report, side_of
from fieldcraft.jit.decorators import kernel
from fieldcraft.navmesh.mesh import NONE, Mesh
from fieldcraft.primitives.geometry import distance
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
        bot, side, first = bots[i], side_of(world, i), first_enemy(world, i)
        if bot.alive and situation.tick >= bot.next_shot and wants_to_shoot(world.boards[side], bot):
            enemies, needs = bots[first : first + situation.team_size], SPOTTED * (situation.spot_time > 0.0) | IN_VIEW
            victim = pick_victim(world.boards[side], i % situation.team_size, enemies, map_data.sight, needs)
            if victim != NONE:
                _fire(world, map_data.sight.mesh, i, first + victim)
                if situation.shot_noise > 0.0:
                    hear(world.boards[1 - side], map_data, scratch, position(bot), bot.face, situation.shot_noise)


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
        enemy.health -= amount
        take_hit(world.boards[side_of(world, victim)], enemy)
    # An interval that is no whole number of ticks carries its remainder over.
    due = bot.next_shot if situation.tick - bot.next_shot < 1.0 else situation.tick
    bot.next_shot = due + max(1.0, _INTERVAL[weapon] * situation.shot_interval) - 1e-9
    enter_combat(world.boards[side_of(world, shooter)], bot)
    give_away(world.boards[side_of(world, victim)], contact_of(world, shooter), bot, hits)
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
