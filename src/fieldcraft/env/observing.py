"""Observations are made from a `Blackboard` and the map alone, so they cannot show what a side does not know."""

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
from fieldcraft.brain.vocabulary import ITEM
from fieldcraft.env.features import ALLY_SIZE, BEARING_SIZE, DUEL_SIZE, ENEMY_SIZE, FIXED_SIZE, SELF_SIZE, Features
from fieldcraft.env.flow_field import RAYS, FlowFields, flag_field, way_to
from fieldcraft.env.sensors import RAY_METRES, cast_rays, rank_others
from fieldcraft.game.simulation.state import FLAG_NOW
from fieldcraft.jit.decorators import entry, kernel
from fieldcraft.navmesh.line_of_sight import line_of_sight, relocate
from fieldcraft.navmesh.mesh import NONE, Mesh
from fieldcraft.primitives.geometry import Point, cross, distance, dot, norm, scale, sub
from fieldcraft.primitives.tables import Row, position
from fieldcraft.tactics.shots import hit_chance, is_partly_hidden
from fieldcraft.tactics.spatial.spot_graph import SpotGraph, sees, spot_at

_HALFWAY_METRES = 20.0  # the distance whose nearness is a half
_HALFWAY_SECONDS = 1.0


@entry
def observe_side(board: Blackboard, flow: FlowFields, out: Features) -> int:
    """Fill in a row for each of the side's first bots. The length of the rows tells the version."""
    situation, map_data, slot = board.situation[0], flow.map_data, flag_field(board, flow)
    added = FIXED_SIZE + (len(board.allies) - 1) * ALLY_SIZE + len(board.enemies) * ENEMY_SIZE
    for me in range(len(out)):
        bot, row = board.allies[me], out[me]
        for k in range(len(row)):
            row[k] = 0.0
        at = describe(bot, own_carrier(board) == me, situation, row, _match(board, row))
        after_hill = _hill(board, bot, row, added) if len(row) > added else NONE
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
            at += ALLY_SIZE
        for rank in range(len(board.enemies)):
            _enemy(board, me, flow.order[1, rank], row, at)
            at += ENEMY_SIZE
        if after_hill != NONE:
            at = _noise(board, bot, row, _next_zone(board, bot, flow, row, after_hill))
            for rank in range(len(board.enemies)):
                _duel(board, bot, flow.order[1, rank], map_data.sight.mesh, row, at + rank * DUEL_SIZE)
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
    if situation.hill:
        side = board.team[0].side
        share = (situation.points[side] - situation.points[1 - side]) / situation.time_limit
        ours, theirs = situation.holder == side, situation.holder == 1 - side
    time_left = 1.0 - situation.tick / situation.time_limit
    return put(row, 0, (time_left, share, 1.0 * ours, 1.0 * theirs, 1.0 * (situation.phase == DROPPED)))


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
        at += BEARING_SIZE
        if place != NONE:
            way, cost = way_to(board, flow, slot, place, bot)
            put(row, at, (*_relative(bot, way), _nearness(cost, situation)))
    return at + BEARING_SIZE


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
        put(row, at + BEARING_SIZE, (*_relative(bot, way), _nearness(cost, situation)))
    return at + 2 * BEARING_SIZE


@kernel
def _noise(board: Blackboard, bot: Row, row: Features, at: int) -> int:
    noise, situation = latest_noise(board), board.situation[0]
    if noise.tick != NEVER:
        put(row, at, (*_bearing(bot, position(noise), situation), _recency(noise.tick, situation)))
    return at + BEARING_SIZE + 1


@kernel
def _duel(board: Blackboard, bot: Row, number: int, seeing: Mesh, row: Features, at: int) -> None:
    contact, situation = board.enemies[number], board.situation[0]
    if not contact.alive:
        put(row, at + DUEL_SIZE - 1, (_respawn_wait(contact, situation),))
    elif is_known(contact, situation):
        chances = _chance(seeing, bot, contact, situation), _chance(seeing, contact, bot, situation)
        put(row, at, (*chances, _reloading(contact, situation)))


@kernel
def _chance(seeing: Mesh, shooter: Row, target: Row, situation: Row) -> float:
    """That a shot from its longest weapon would hit, once it faced the target."""
    p, q = position(shooter), position(target)
    apart = distance(p, q)
    face = relocate(seeing, shooter.eye, p) if apart <= shooter.reach else NONE
    if face == NONE or not line_of_sight(seeing, face, p, q).clear:
        return 0.0
    has_cover = situation.cover_factor < 1.0 and is_partly_hidden(seeing, face, p, q, situation.radius)
    return hit_chance(apart, shooter.reach, situation.accuracy_falloff) * (situation.cover_factor if has_cover else 1.0)
