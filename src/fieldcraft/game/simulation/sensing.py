"""Sensing: who sees whom, what each team learns from that, and the triggers that follow."""

from fieldcraft.brain.vocabulary import HEARTBEAT, SIGHT_CHANGED
from fieldcraft.game.simulation.rays import in_sight
from fieldcraft.game.simulation.state import Optics, World, facing, fire_trigger
from fieldcraft.jit.decorators import kernel
from fieldcraft.navmesh.mesh import NONE
from fieldcraft.primitives.geometry import Point, dot, norm, scale, sub
from fieldcraft.primitives.tables import Row, position


@kernel
def in_cone(bot: Row, offset: Point, apart: float, situation: Row) -> bool:
    return bool(dot(facing(bot), offset) >= (situation.view_cos - 1e-9) * apart)


@kernel
def sense(world: World, optics: Optics) -> None:
    """Range first, then the view cones, then one ray for the pair."""
    bots, situation = world.bots, world.situation[0]
    size = len(bots) // 2
    for i in range(size):
        for j in range(size):
            red, blue = bots[i], bots[size + j]
            red_sees = blue_sees = False
            offset = sub(position(blue), position(red))
            if red.alive and blue.alive and dot(offset, offset) <= situation.sight_range**2:
                apart = norm(offset)
                red_sees = in_cone(red, offset, apart, situation)
                blue_sees = in_cone(blue, scale(offset, -1.0), apart, situation)
                if (red_sees or blue_sees) and not in_sight(optics, red, position(blue)):
                    red_sees = blue_sees = False
            _note_sight(world, i, j, size + j, red_sees)
            _note_sight(world, size + j, i, i, blue_sees)
    if situation.carrier != NONE:
        reveal(world, situation.carrier, False)
    if situation.tick % situation.heartbeat == 0:
        world.sides[0].triggers |= HEARTBEAT
        world.sides[1].triggers |= HEARTBEAT


@kernel
def _note_sight(world: World, viewer: int, column: int, seen: int, sees: bool) -> None:
    if world.sight[viewer, column] != sees:
        world.sight[viewer, column] = sees
        fire_trigger(world, viewer, SIGHT_CHANGED)
    if sees:
        reveal(world, seen, True)


@kernel
def reveal(world: World, bot: int, seen: bool) -> None:
    """Let the other team know where this bot is now; if it is seen, also how it faces, fares and is armed."""
    contact, actual, tick = world.contacts[bot], world.bots[bot], world.situation[0].tick
    if seen:
        contact.facing_x, contact.facing_y = facing(actual)
        contact.health, contact.power, contact.reach = actual.health, actual.power, actual.reach
    elif contact.tick != tick:
        contact.facing_x = contact.facing_y = 0.0
    if contact.tick != tick:
        before = position(contact) if contact.tick == tick - 1 else position(actual)
        contact.step_x, contact.step_y = sub(position(actual), before)
    contact.x, contact.y, contact.face, contact.tick = actual.x, actual.y, actual.face, tick
