"""This is the referee of the hill. One zone is live at a time, and a side scores while only its bots are in it."""

from fieldcraft.brain.event_log import ZONE, log_note
from fieldcraft.brain.perception.vision import can_touch
from fieldcraft.brain.vocabulary import FLAG_MOVED, PHASE_CHANGED
from fieldcraft.game.simulation.respawning import respawn_the_dead
from fieldcraft.game.simulation.state import FLAG_NOW, TIME_LIMIT, World, end_match, side_of, tell_both
from fieldcraft.jit.decorators import kernel
from fieldcraft.navmesh.mesh import NONE
from fieldcraft.primitives.tables import Table
from fieldcraft.tactics.occluders import Occluders


@kernel
def referee_hill(world: World, sight: Occluders, spawns: Table) -> None:
    situation, before = world.situation[0], world.situation[0].holder
    situation.holder = _sole_side_in_zone(world, sight)
    if situation.holder != NONE:
        situation.points[situation.holder] += 1
    if situation.holder != before:
        _announce(world)
    if situation.tick >= situation.time_limit:
        red, blue = situation.points[0], situation.points[1]
        end_match(world, NONE if red == blue else 0 if red > blue else 1, TIME_LIMIT)
        return
    if situation.tick >= situation.zone_ends:
        _move_on(world)
    respawn_the_dead(world, spawns)


@kernel
def _sole_side_in_zone(world: World, sight: Occluders) -> int:
    radius, sides = world.situation[0].zone_radius, 0
    for i in range(len(world.bots)):
        bot = world.bots[i]
        bot.in_zone = bot.alive and can_touch(sight, bot, world.places[FLAG_NOW], radius)
        sides |= bot.in_zone << side_of(world, i)
    return sides - 1 if sides == 1 or sides == 2 else NONE


@kernel
def _move_on(world: World) -> None:
    """The flag stands for the live zone, so that rules about the flag play the hill too."""
    situation, flag = world.situation[0], world.places[FLAG_NOW]
    zone, first = world.places[situation.next_zone], situation.first_zone
    flag.x, flag.y, flag.stand_x, flag.stand_y, flag.face = zone.x, zone.y, zone.stand_x, zone.stand_y, zone.face
    flag.z = zone.z
    situation.flag_start, situation.next_zone = (
        situation.next_zone,
        first + (situation.next_zone - first + 1) % situation.zones,
    )
    situation.zone_ends, situation.holder = situation.zone_ends + situation.zone_time, NONE
    for i in range(len(world.bots)):
        world.bots[i].in_zone = False
    tell_both(world, FLAG_MOVED)
    _announce(world)


@kernel
def _announce(world: World) -> None:
    situation = world.situation[0]
    tell_both(world, PHASE_CHANGED)
    live = situation.flag_start - situation.first_zone
    log_note(world.log, ZONE, 0, world.bots[0], live, float(situation.holder), (0.0, 0.0, 0.0))
