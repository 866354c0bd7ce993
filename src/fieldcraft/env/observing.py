"""Observations. They are made from a `Blackboard` and the map alone, so they cannot show what a side does not know.

The order of the features is public. Any change to it, or to what one means, needs a new version of the environments.
"""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from fieldcraft.brain import items
from fieldcraft.brain.blackboard import (
    DROPPED,
    NEVER,
    Blackboard,
    enemy_carrier,
    facing,
    in_combat,
    is_known,
    own_carrier,
)
from fieldcraft.brain.context import MapData
from fieldcraft.brain.decision.targets import pick_place
from fieldcraft.brain.settings import FIELDS
from fieldcraft.brain.vocabulary import ITEM
from fieldcraft.core.checks import as_index
from fieldcraft.env.flow_field import RAYS, FlowFields, flag_field, way_to
from fieldcraft.env.sensors import RAY_METRES, cast_rays, rank_others
from fieldcraft.game.simulation.state import FLAG_NOW
from fieldcraft.jit.decorators import entry, kernel
from fieldcraft.navmesh.mesh import NONE
from fieldcraft.primitives.geometry import Point, cross, distance, dot, norm, scale, sub
from fieldcraft.primitives.tables import Row, position
from fieldcraft.tactics.spatial.spot_graph import SpotGraph, sees, spot_at

Features: TypeAlias = NDArray[np.float32]

_MATCH = ("time_left", "lead", "we_have_flag", "they_have_flag", "flag_dropped")
_BODY = ("alive", "health", "firepower", "carrying")
_SELF = (*_BODY, "in_combat", "hit", "reloading", "ammunition", "adrenaline", "boosted", "respawn_wait")
_GROUND = ("pace", "exposure", "cover", "exposed_to")
_BEARING = ("ahead", "left", "nearness")
_PATHS = ("flag", "base", "enemy_base", "item")
_ALLY = (*_BODY, *_BEARING, "facing_ahead", "facing_left", "in_combat")
_ENEMY = (*_BODY, *_BEARING, "facing_ahead", "facing_left", "news", "visible", "in_range")

_HALFWAY_METRES = 20.0  # the distance whose nearness is a half
_HALFWAY_SECONDS = 1.0
SELF_SIZE, _ALLY_SIZE, _ENEMY_SIZE = len(_SELF), len(_ALLY), len(_ENEMY)


def observation_names(team_size: int = 5) -> tuple[str, ...]:
    """The name of each number in an observation, in order, such as "self.health" or "enemy_0.ahead"."""
    size = as_index(team_size, "team_size", *FIELDS["team_size"].metadata["limits"])
    groups = {"match": _MATCH, "self": _SELF, "ground": _GROUND, "ray": tuple(map(str, range(RAYS))), "flag": _BEARING}
    groups |= {f"path_to_{place}": _BEARING for place in _PATHS}
    groups |= {f"ally_{k}": _ALLY for k in range(size - 1)} | {f"enemy_{k}": _ENEMY for k in range(size)}
    return tuple(f"{group}.{name}" for group, names in groups.items() for name in names)


FLAG_NEARNESS, BASE_NEARNESS = (observation_names().index(f"path_to_{place}.nearness") for place in ("flag", "base"))


@entry
def observe_side(board: Blackboard, flow: FlowFields, out: Features) -> int:
    """Fill in a row for each of the side's first bots."""
    situation, map_data, slot = board.situation[0], flow.map_data, flag_field(board, flow)
    for me in range(len(out)):
        bot, row = board.allies[me], out[me]
        for k in range(len(row)):
            row[k] = 0.0
        at = describe(bot, own_carrier(board) == me, situation, row, _match(board, row))
        if not bot.alive:
            continue
        at = _ground(board, bot, map_data, row, at)
        limit = RAY_METRES * situation.scale
        cast_rays(flow, bot, limit)
        for ray in range(RAYS):
            row[at + ray] = flow.rays[ray].reach / limit
        at = _places(board, me, flow, slot, row, at + RAYS)
        rank_others(board, me, flow)
        for rank in range(len(board.allies) - 1):
            _ally(board, bot, flow.order[0, rank], row, at)
            at += _ALLY_SIZE
        for rank in range(len(board.enemies)):
            _enemy(board, me, flow.order[1, rank], row, at)
            at += _ENEMY_SIZE
    return 0


@kernel
def put(row: Features, at: int, values: tuple[float, ...]) -> int:
    """Returns where the next feature goes."""
    for k in range(len(values)):
        row[np.uint64(at + k)] = values[k]  # unsigned, to spare the test for a negative index
    return at + len(values)


@kernel
def metres_of(nearness: float) -> float:
    return _HALFWAY_METRES * (1.0 / nearness - 1.0)


@kernel
def _nearness(length: float, situation: Row) -> float:
    return float(_HALFWAY_METRES * situation.scale / (_HALFWAY_METRES * situation.scale + length))


@kernel
def _recency(tick: int, situation: Row) -> float:
    seconds = (situation.tick - tick) * situation.dt
    return 0.0 if tick == NEVER else float(_HALFWAY_SECONDS / (_HALFWAY_SECONDS + seconds))


@kernel
def _relative(bot: Row, direction: Point) -> Point:
    """How far a direction points ahead of the bot, and to its left."""
    return dot(facing(bot), direction), cross(facing(bot), direction)


@kernel
def _bearing(bot: Row, there: Point, situation: Row) -> tuple[float, float, float]:
    offset = sub(there, position(bot))
    apart = norm(offset)
    return (*_relative(bot, scale(offset, 1.0 / max(apart, 1e-150))), _nearness(apart, situation))


@kernel
def _body(bot: Row, carrying: bool, situation: Row) -> tuple[float, float, float, float]:
    """Of a living bot or contact."""
    return 1.0, bot.health / (items.HEALTH_CAP * situation.max_health), bot.power / situation.best_power, 1.0 * carrying


@kernel
def _match(board: Blackboard, row: Features) -> int:
    situation, lead = board.situation[0], 0
    for j in range(len(board.allies)):
        lead += board.allies[j].kills - board.allies[j].deaths
    share = min(1.0, max(-1.0, lead / (situation.kill_limit if situation.deathmatch else situation.team_size)))
    ours, theirs = own_carrier(board) != NONE, enemy_carrier(board) != NONE
    time_left = 1.0 - situation.tick / situation.time_limit
    return put(row, 0, (time_left, share, 1.0 * ours, 1.0 * theirs, 1.0 * (situation.phase == DROPPED)))


@kernel
def describe(bot: Row, carrying: bool, situation: Row, row: Features, at: int) -> int:
    """What a bot knows of itself."""
    if not bot.alive:
        wait = max(0, bot.respawn - situation.tick) / situation.respawn_delay if situation.deathmatch else 1.0
        return put(row, at + SELF_SIZE - 1, (wait,))
    reloading = min(1.0, max(0.0, (bot.next_shot - situation.tick) / situation.shot_interval))
    at = put(row, at, _body(bot, carrying, situation))
    at = put(row, at, (1.0 * in_combat(bot, situation), _recency(bot.last_hit, situation), reloading))
    boosted = 1.0 * (situation.tick < bot.boost_ends)
    return put(
        row, at, (1.0 - items.lack_of_rounds(bot, situation), bot.adrenaline / items.ADRENALINE_FULL, boosted, 0.0)
    )


@kernel
def _ground(board: Blackboard, bot: Row, map_data: MapData, row: Features, at: int) -> int:
    graph, here = map_data.graph, spot_at(map_data.graph, bot.face, position(bot))
    pace, spot = 1.0 / (1.0 + map_data.walking.weights[bot.face]), graph.spots[here]
    exposed_to = _watchers(board, graph, here) / len(board.enemies)
    return put(row, at, (pace, 1.0 * spot.exposure, 1.0 * spot.cover, exposed_to))


@kernel
def _watchers(board: Blackboard, graph: SpotGraph, spot: int) -> int:
    count = 0
    for j in range(len(board.enemies)):
        contact = board.enemies[j]
        if is_known(contact, board.situation[0]):
            count += sees(graph, spot, spot_at(graph, contact.face, position(contact)))
    return count


@kernel
def _places(board: Blackboard, me: int, flow: FlowFields, slot: int, row: Features, at: int) -> int:
    bot, situation = board.allies[me], board.situation[0]
    if not situation.deathmatch:
        put(row, at, _bearing(bot, position(board.places[FLAG_NOW]), situation))
    item = pick_place(board, me, ITEM) if situation.items > 0 else NONE
    for place in (NONE if situation.deathmatch else FLAG_NOW, board.team[0].base, board.team[0].enemy_base, item):
        at += len(_BEARING)
        if place != NONE:
            way, cost = way_to(board, flow, slot, place, bot)
            put(row, at, (*_relative(bot, way), _nearness(cost, situation)))
    return at + len(_BEARING)


@kernel
def _ally(board: Blackboard, bot: Row, number: int, row: Features, at: int) -> None:
    ally, situation = board.allies[number], board.situation[0]
    if ally.alive:
        at = put(row, at, _body(ally, own_carrier(board) == number, situation))
        at = put(row, at, _bearing(bot, position(ally), situation))
        put(row, at, (*_relative(bot, facing(ally)), 1.0 * in_combat(ally, situation)))


@kernel
def _enemy(board: Blackboard, me: int, number: int, row: Features, at: int) -> None:
    bot, contact, situation = board.allies[me], board.enemies[number], board.situation[0]
    if contact.alive:
        at = put(row, at, _body(contact, enemy_carrier(board) == number, situation))
        if contact.tick != NEVER:
            at = put(row, at, _bearing(bot, position(contact), situation))
            at = put(row, at, (*_relative(bot, facing(contact)), _recency(contact.tick, situation)))
            in_range = distance(position(bot), position(contact)) <= bot.reach
            put(row, at, (1.0 * board.sight[me, number], 1.0 * in_range))
