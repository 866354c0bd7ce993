"""In deathmatch and on the hill, the dead come back after a wait."""

import math

from fieldcraft.brain import items
from fieldcraft.brain.event_log import RESPAWN
from fieldcraft.brain.perception.senses import regain_ally, renew_contact
from fieldcraft.game.simulation.state import World, contact_of, first_enemy, report, side_of
from fieldcraft.jit.decorators import kernel
from fieldcraft.navmesh.mesh import NONE
from fieldcraft.primitives.geometry import sub, unit
from fieldcraft.primitives.rng import uniform
from fieldcraft.primitives.tables import Row, Table, position
from fieldcraft.tactics.shots import distance_between

_TRIES = 3


@kernel
def respawn_the_dead(world: World, spawns: Table) -> None:
    """`spawns` is [side, point], as places."""
    bots, situation = world.bots, world.situation[0]
    for i in range(len(bots)):  # first all the places, so that nobody's choice depends on the order
        if not bots[i].alive and situation.tick >= bots[i].respawn:
            spawn = spawns[side_of(world, i), _choose_spawn(world, i, spawns[side_of(world, i)])]
            bots[i].x, bots[i].y, bots[i].z, bots[i].face = spawn.stand_x, spawn.stand_y, spawn.z, spawn.face
    for i in range(len(bots)):
        if not bots[i].alive and situation.tick >= bots[i].respawn:
            _respawn(world, i, world.crowd.agents[i])


@kernel
def _choose_spawn(world: World, bot: int, spawns: Table) -> int:
    """Of a few drawn by lot, the furthest from the enemy."""
    best, most = 0, -1.0
    for _ in range(_TRIES):
        k, room = int(uniform(world.rng) * len(spawns)), math.inf
        for j in range(world.situation[0].team_size):
            enemy = world.bots[first_enemy(world, bot) + j]
            if enemy.alive:
                room = min(room, distance_between(enemy, spawns[k]))
        if room > most:
            best, most = k, room
    return best


@kernel
def _respawn(world: World, number: int, agent: Row) -> None:
    bot, contact, situation = world.bots[number], contact_of(world, number), world.situation[0]
    bot.health = situation.max_health
    regain_ally(world.boards[side_of(world, number)], bot, agent)
    for weapon in range(situation.weapons):
        bot.rounds[weapon], bot.owns[weapon] = 0, False
    items.rearm(bot, situation)
    inwards = unit(sub(position(world.places[situation.flag_start]), position(bot)))
    if inwards[0] != 0.0 or inwards[1] != 0.0:
        bot.facing_x, bot.facing_y = inwards
    renew_contact(contact, situation)
    report(world, RESPAWN, number, NONE, 0.0)
