"""Observations are made from a `Blackboard` and the map alone, so they cannot show what a side does not know."""

import math

import numpy as np

from fieldcraft.brain import items
from fieldcraft.brain.blackboard import (
    DROPPED,
    NEVER,
    Blackboard,
    enemy_carrier,
    facing,
    in_combat,
    is_known,
    latest_noise,
    own_carrier,
)
from fieldcraft.brain.context import MapData
from fieldcraft.brain.decision.targets import pick_place
from fieldcraft.brain.perception.vision import eye_of
from fieldcraft.brain.vocabulary import ITEM
from fieldcraft.env.features import (
    ALLY_SIZE,
    BEARING_SIZE,
    BODY_SIZE,
    DUEL_SIZE,
    ENEMY_SIZE,
    FIXED_SIZE,
    SELF_SIZE,
    Features,
)
from fieldcraft.env.flow_field import RAYS, FlowFields, flag_field, way_to
from fieldcraft.env.sensors import RAY_METRES, cast_rays, rank_others
from fieldcraft.game.simulation.state import FLAG_NOW
from fieldcraft.jit.decorators import entry, kernel
from fieldcraft.navmesh.mesh import NONE
from fieldcraft.primitives.geometry import Point, cross, dot, norm, scale, sub, unit
from fieldcraft.primitives.tables import Floats, Ints, Row, point, position, wide
from fieldcraft.tactics.occluders import Occluders, eye_face, sees_point
from fieldcraft.tactics.shots import distance_between, hit_chance, is_partly_hidden
from fieldcraft.tactics.spatial.spot_graph import SpotGraph, sees, spot_at

_HALFWAY_METRES = 20.0  # the distance whose nearness is a half
_HALFWAY_SECONDS = 1.0


@entry
def observe_side(board: Blackboard, flow: FlowFields, out: Features) -> int:
    """Fill in a row for each of the side's first bots. The length of the rows tells the version."""
    situation, map_data, slot = board.situation[0], flow.map_data, flag_field(board, flow)
    added = FIXED_SIZE + (len(board.allies) - 1) * ALLY_SIZE + len(board.enemies) * ENEMY_SIZE
    match, carrier = _match(board), own_carrier(board)
    watchers = flow.watchers[: _find_watchers(board, map_data.graph, flow.watchers)]
    for me in range(len(out)):
        bot, row = board.allies[me], out[me]
        for k in range(len(row)):
            row[k] = 0.0
        at = describe(bot, carrier == me, situation, row, put(row, 0, match))
        after_hill = _hill(board, bot, row, added) if len(row) > added else NONE
        if not bot.alive:
            continue
        at = _ground(board, bot, map_data, watchers, row, at)
        cast_rays(flow, bot, RAY_METRES * situation.scale)
        for ray in range(RAYS):
            row[np.uint64(at + ray)] = flow.reaches[ray]
        _find_ways(board, me, flow, slot)
        rank_others(board, me, flow)
        at = _allies(board, bot, flow.order[0], row, _places(board, bot, flow.ways, row, at + RAYS))
        for rank in range(len(board.enemies)):
            _enemy(board, me, flow.order[1, rank], row, at)
            at += ENEMY_SIZE
        if after_hill != NONE:
            at = _noise(board, bot, row, _next_zone(board, bot, flow, row, after_hill))
            for rank in range(len(board.enemies)):
                _duel(board, bot, flow.order[1, rank], map_data.sight, row, at + rank * DUEL_SIZE)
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
def _match(board: Blackboard) -> tuple[float, float, float, float, float]:
    situation, lead = board.situation[0], 0
    for j in range(len(board.allies)):
        lead += board.allies[j].kills - board.allies[j].deaths
    share = min(1.0, max(-1.0, lead / (situation.kill_limit if situation.deathmatch else situation.team_size)))
    ours, theirs = own_carrier(board) != NONE, enemy_carrier(board) != NONE
    if situation.hill:
        side = board.team[0].side
        share = (situation.points[side] - situation.points[1 - side]) / situation.time_limit
        ours, theirs = situation.holder == side, situation.holder == 1 - side
    time_left = 1.0 - situation.tick / situation.time_limit
    return time_left, share, 1.0 * ours, 1.0 * theirs, 1.0 * (situation.phase == DROPPED)


@kernel
def _respawn_wait(bot: Row, situation: Row) -> float:
    """Of a dead bot or contact."""
    comes_back = situation.deathmatch or situation.hill
    return float(max(0, bot.respawn - situation.tick) / situation.respawn_delay) if comes_back else 1.0


@kernel
def _reloading(bot: Row, situation: Row) -> float:
    return float(min(1.0, max(0.0, (bot.next_shot - situation.tick) / situation.shot_interval)))


@kernel
def zone_time_left(situation: Row) -> float:
    return float(max(0, situation.zone_ends - situation.tick) / situation.zone_time) if situation.hill else 0.0


@kernel
def describe(bot: Row, carrying: bool, situation: Row, row: Features, at: int) -> int:
    """What a bot knows of itself."""
    if not bot.alive:
        return put(row, at + SELF_SIZE - 1, (_respawn_wait(bot, situation),))
    at = put(row, at, _body(bot, carrying, situation))
    at = put(row, at, (1.0 * in_combat(bot, situation), _recency(bot.last_hit, situation), _reloading(bot, situation)))
    boosted = 1.0 * (situation.tick < bot.boost_ends)
    return put(
        row, at, (1.0 - items.lack_of_rounds(bot, situation), bot.adrenaline / items.ADRENALINE_FULL, boosted, 0.0)
    )


@kernel
def _ground(board: Blackboard, bot: Row, map_data: MapData, watchers: Ints, row: Features, at: int) -> int:
    graph, here = map_data.graph, spot_at(map_data.graph, bot.face, position(bot))
    pace, spot = 1.0 / (1.0 + map_data.walking.weights[bot.face]), graph.spots[here]
    seen_by = 0
    for watcher in watchers:
        seen_by += sees(graph, here, watcher)
    return put(row, at, (pace, 1.0 * spot.exposure, 1.0 * spot.cover, seen_by / len(board.enemies)))


@kernel
def _find_watchers(board: Blackboard, graph: SpotGraph, spots: Ints) -> int:
    count = 0
    for j in range(len(board.enemies)):
        contact = board.enemies[j]
        if is_known(contact, board.situation[0]):
            spots[count], count = spot_at(graph, contact.face, position(contact)), count + 1
    return count


# Below, a long chain of roots and divisions is split between short loops, whose turns the processor can overlap.


@kernel
def _find_ways(board: Blackboard, me: int, flow: FlowFields, slot: int) -> None:
    """A place that is not there is infinitely far."""
    situation, team = board.situation[0], board.team[0]
    item = pick_place(board, me, ITEM) if situation.items > 0 else NONE
    for k, place in enumerate(
        (NONE if situation.deathmatch else FLAG_NOW, wide(team.base), wide(team.enemy_base), item)
    ):
        way, cost = ((0.0, 0.0), math.inf) if place == NONE else way_to(board, flow, slot, place, board.allies[me])
        flow.ways[k, 0], flow.ways[k, 1], flow.ways[k, 2] = way[0], way[1], cost


@kernel
def _places(board: Blackboard, bot: Row, ways: Floats, row: Features, at: int) -> int:
    situation = board.situation[0]
    if not situation.deathmatch:
        put(row, at, _bearing(bot, position(board.places[FLAG_NOW]), situation))
    for k in range(len(ways)):
        at += BEARING_SIZE
        if point(ways, k) != (0.0, 0.0) or ways[k, 2] < math.inf:
            put(row, at, (*_relative(bot, unit(point(ways, k))), _nearness(ways[k, 2], situation)))
    return at + BEARING_SIZE


@kernel
def _allies(board: Blackboard, bot: Row, order: Ints, row: Features, at: int) -> int:
    situation, carrier, count = board.situation[0], own_carrier(board), len(board.allies) - 1
    for rank in range(count):
        ally = board.allies[np.uint32(order[rank])]
        if ally.alive:
            put(row, at + rank * ALLY_SIZE + BODY_SIZE, _bearing(bot, position(ally), situation))
    for rank in range(count):
        ally = board.allies[np.uint32(order[rank])]
        if ally.alive:
            after = put(row, at + rank * ALLY_SIZE, _body(ally, carrier == order[rank], situation)) + BEARING_SIZE
            put(row, after, (*_relative(bot, facing(ally)), 1.0 * in_combat(ally, situation)))
    return at + count * ALLY_SIZE


@kernel
def _enemy(board: Blackboard, me: int, number: int, row: Features, at: int) -> None:
    bot, contact, situation = board.allies[me], board.enemies[number], board.situation[0]
    if contact.alive:
        at = put(row, at, _body(contact, enemy_carrier(board) == number, situation))
        if contact.tick != NEVER:
            at = put(row, at, _bearing(bot, position(contact), situation))
            at = put(row, at, (*_relative(bot, facing(contact)), _recency(contact.tick, situation)))
            in_range = distance_between(bot, contact) <= bot.reach
            put(row, at, (1.0 * board.sight[me, number], 1.0 * in_range))


@kernel
def _hill(board: Blackboard, bot: Row, row: Features, at: int) -> int:
    situation, side, inside = board.situation[0], board.team[0].side, 0
    for j in range(len(board.allies)):
        inside += board.allies[j].in_zone
    at = put(
        row, at, (situation.points[side] / situation.time_limit, situation.points[1 - side] / situation.time_limit)
    )
    return put(row, at, (zone_time_left(situation), inside / len(board.allies), 1.0 * bot.in_zone))


@kernel
def _next_zone(board: Blackboard, bot: Row, flow: FlowFields, row: Features, at: int) -> int:
    situation = board.situation[0]
    if situation.hill:
        way, cost = way_to(board, flow, NONE, situation.next_zone, bot)
        put(row, at, _bearing(bot, position(board.places[situation.next_zone]), situation))
        put(row, at + BEARING_SIZE, (*_relative(bot, unit(way)), _nearness(cost, situation)))
    return at + 2 * BEARING_SIZE


@kernel
def _noise(board: Blackboard, bot: Row, row: Features, at: int) -> int:
    noise, situation = latest_noise(board), board.situation[0]
    if noise.tick != NEVER:
        put(row, at, (*_bearing(bot, position(noise), situation), _recency(noise.tick, situation)))
    return at + BEARING_SIZE + 1


@kernel
def _duel(board: Blackboard, bot: Row, number: int, sight: Occluders, row: Features, at: int) -> None:
    contact, situation = board.enemies[number], board.situation[0]
    if not contact.alive:
        put(row, at + DUEL_SIZE - 1, (_respawn_wait(contact, situation),))
    elif is_known(contact, situation):
        chances = _chance(sight, bot, contact, situation), _chance(sight, contact, bot, situation)
        put(row, at, (*chances, _reloading(contact, situation)))


@kernel
def _chance(sight: Occluders, shooter: Row, target: Row, situation: Row) -> float:
    """That a shot from its longest weapon would hit, once it faced the target."""
    p, q, apart = eye_of(sight, shooter), eye_of(sight, target), distance_between(shooter, target)
    face = eye_face(sight, shooter.eye, position(shooter)) if apart <= shooter.reach else NONE
    if face == NONE or not sees_point(sight, face, p, q):
        return 0.0
    has_cover = situation.cover_factor < 1.0 and is_partly_hidden(sight, face, p, q, target.z, situation.radius)
    return hit_chance(apart, shooter.reach, situation.accuracy_falloff) * (situation.cover_factor if has_cover else 1.0)
