"""The whole truth of a match as one vector, for a central critic. Its layout is public."""

from fieldcraft.brain.blackboard import DROPPED, facing, is_known
from fieldcraft.env.features import SELF_SIZE, Features
from fieldcraft.env.observing import describe, put, zone_time_left
from fieldcraft.env.stepping import MatchTables
from fieldcraft.game.simulation.state import FIRST_ITEM, FLAG_NOW, World, contact_of, side_of
from fieldcraft.jit.addresses import fetch
from fieldcraft.jit.decorators import entry, kernel
from fieldcraft.navmesh.mesh import NONE
from fieldcraft.primitives.geometry import Point
from fieldcraft.primitives.tables import Floats, Row, Table, position

_MATCH_SIZE, _BOT_SIZE, _ITEM_SIZE = 11, SELF_SIZE + 5, 3
_HILL_SIZE = 3  # from version 1 on


def state_size(team_size: int, item_count: int, version: int) -> int:
    return _MATCH_SIZE + (version >= 1) * _HILL_SIZE + 2 * team_size * _BOT_SIZE + item_count * _ITEM_SIZE


@entry
def write_states(games: Table, like: MatchTables, frames: Floats, version: int, out: Features) -> None:
    """`frames` has each level's middle and half its longer side. `out` must be zeros."""
    for k in range(len(out)):
        world, row, frame = fetch(games, k, like).world, out[k], frames[k]
        situation, at = world.situation[0], _match(world, frame, row)
        if version >= 1:
            if situation.hill:
                put(row, at, (*_placed(world.places[situation.next_zone], frame), zone_time_left(situation)))
            at += _HILL_SIZE
        for number in range(len(world.bots)):
            _bot(world, number, frame, row, at + number * _BOT_SIZE)
        at += len(world.bots) * _BOT_SIZE
        for place in range(FIRST_ITEM, FIRST_ITEM + situation.items):
            wait = max(0, world.stock[place] - situation.tick) / situation.item_respawn
            at = put(row, at, (*_placed(world.places[place], frame), wait))


@kernel
def _placed(row: Row, frame: Floats) -> Point:
    x, y = position(row)
    return min(1.0, max(-1.0, (x - frame[0]) / frame[2])), min(1.0, max(-1.0, (y - frame[1]) / frame[2]))


@kernel
def _match(world: World, frame: Floats, row: Features) -> int:
    situation, red, blue = world.situation[0], 0, 0
    for j in range(situation.team_size):
        red, blue = red + world.bots[j].kills, blue + world.bots[situation.team_size + j].kills
    limit = situation.kill_limit if situation.deathmatch else situation.team_size
    side = NONE if situation.carrier == NONE else side_of(world, situation.carrier)
    if situation.hill:
        red, blue, limit, side = situation.points[0], situation.points[1], situation.time_limit, situation.holder
    at = put(row, 0, (1.0 - situation.tick / situation.time_limit, min(1.0, red / limit), min(1.0, blue / limit)))
    holder = 0.0 if side == NONE else 1.0 - 2.0 * side
    flag = (0.0, 0.0) if situation.deathmatch else _placed(world.places[FLAG_NOW], frame)
    at = put(row, at, (*flag, holder, 1.0 * (situation.phase == DROPPED)))
    return put(row, at, (*_placed(world.places[0], frame), *_placed(world.places[1], frame)))


@kernel
def _bot(world: World, number: int, frame: Floats, row: Features, at: int) -> None:
    bot, situation = world.bots[number], world.situation[0]
    at = describe(bot, situation.carrier == number, situation, row, at)
    if bot.alive:
        put(row, at, (*_placed(bot, frame), *facing(bot), 1.0 * is_known(contact_of(world, number), situation)))
