"""A bot's gaze follows what its order says to face. For "threat" that is wherever an enemy is likeliest to appear."""

import math

import numpy as np

from fieldcraft.brain import vocabulary as words
from fieldcraft.brain.blackboard import Blackboard, facing, ground_of, ticks_in
from fieldcraft.brain.context import MOST_SIGHTINGS, BrainScratch, MapData
from fieldcraft.brain.decision.targets import location_of, pick_enemy
from fieldcraft.brain.perception.belief import first_sighting, is_unseen
from fieldcraft.crowd.state import velocity
from fieldcraft.jit.decorators import kernel
from fieldcraft.navmesh.line_of_sight import line_of_sight
from fieldcraft.navmesh.mesh import NONE
from fieldcraft.primitives.geometry import Point, along, distance, dot, lerp, norm, sub, unit
from fieldcraft.primitives.tables import Row, Table, point, position, wide
from fieldcraft.tactics.spatial.spot_graph import sees, spot_at

_SCAN_SECONDS = 0.3
_LEAD_SECONDS = 0.5  # a bot on the move aims for what it will see from this much further on
_STEPS_AHEAD = 8  # from spot to spot, that an enemy may yet take
_LOST_SECONDS = 2.0  # for which a bot expects an enemy back where it vanished
_UNSIGHTED = 0.15  # what an enemy counts for that is within range, but not about to come into sight
_STEADINESS = 0.15  # of all the weight, given to the way that the bot faces already
_LEAST_WEIGHT = 0.004
# Rounded, because maths libraries differ in the last bit.
_BEARINGS = np.round([(math.cos(k * math.tau / 16), math.sin(k * math.tau / 16)) for k in range(16)], 12)


@kernel
def update_gaze(board: Blackboard, me: int, agent: Row, map_data: MapData, scratch: BrainScratch) -> None:
    bot, situation = board.allies[me], board.situation[0]
    if bot.gaze < words.HERE:
        (bot.gaze_x, bot.gaze_y), face = location_of(board, bot.gaze, bot.gaze_subject)
        bot.gazes = face != NONE
    elif bot.gaze == words.THREAT:
        bot.gaze_subject = enemy = _pressing_enemy(board, me)
        if enemy != NONE:
            bot.gazes, (bot.gaze_x, bot.gaze_y) = True, position(board.enemies[enemy])
        elif (situation.tick + me) % max(1, ticks_in(_SCAN_SECONDS, situation)) == 0:
            count = _list_sightings(board, bot, map_data, _eye_ahead(bot, agent, map_data), scratch.sightings)
            bot.gazes, (bot.gaze_x, bot.gaze_y) = _busiest_point(bot, scratch.sightings, count)


@kernel
def _pressing_enemy(board: Blackboard, me: int) -> int:
    """The one that the bot is shooting, or another that it sees, or one that has just hit it."""
    bot, situation = board.allies[me], board.situation[0]
    if bot.enemy >= 0 and board.sight[me, bot.enemy]:
        return wide(bot.enemy)
    enemy = pick_enemy(board, me, words.VISIBLE_ENEMY)
    just_hit = situation.tick - bot.last_hit < ticks_in(0.5 * _LOST_SECONDS, situation)
    return pick_enemy(board, me, words.ATTACKER) if enemy == NONE and just_hit else enemy


@kernel
def _eye_ahead(bot: Row, agent: Row, map_data: MapData) -> int:
    here = ground_of(bot)
    ahead = along(here, velocity(agent), _LEAD_SECONDS)
    ray = line_of_sight(map_data.walking, bot.face, here, ahead)
    return spot_at(map_data.graph, ray.face, lerp(here, ahead, ray.share))


@kernel
def _list_sightings(board: Blackboard, bot: Row, map_data: MapData, eye: int, sightings: Table) -> int:
    situation, graph, count = board.situation[0], map_data.graph, 0
    guesses = min(board.guesses.shape[1], max(1, MOST_SIGHTINGS // len(board.enemies)))
    for j in range(len(board.enemies)):
        contact = board.enemies[j]
        fresh = 1.0 - (situation.tick - contact.tick) / ticks_in(_LOST_SECONDS, situation)
        if contact.alive and fresh > 0.0:
            in_sight = sees(graph, eye, spot_at(graph, contact.face, position(contact)))
            count = _add(sightings, count, bot, position(contact), fresh * (3.0 if in_sight else 0.6), situation)
        for k in range(guesses if is_unseen(contact, situation) else 0):
            guess = board.guesses[j, k]
            p = position(graph.spots[guess.spot])
            if distance(position(bot), p) <= situation.sight_range + _STEPS_AHEAD * graph.frame[0].spacing:
                spot, steps = first_sighting(map_data, eye, guess.spot, guess.goal, _STEPS_AHEAD)
                weight = _UNSIGHTED if spot == NONE else 1.0 - 0.5 * steps / _STEPS_AHEAD
                p = p if spot == NONE else position(graph.spots[spot])
                count = _add(sightings, count, bot, p, weight / guesses, situation)
    return count


@kernel
def _add(sightings: Table, count: int, bot: Row, p: Point, weight: float, situation: Row) -> int:
    """The nearer, the more it matters."""
    row, offset = sightings[count], sub(p, position(bot))
    row.apart, (row.x, row.y) = norm(offset), unit(offset)
    row.weight = weight * (1.05 - row.apart / max(situation.sight_range, 1e-300))
    return count + int(row.weight > 0.0)


@kernel
def _busiest_point(bot: Row, sightings: Table, count: int) -> tuple[bool, Point]:
    """Whether anything is worth watching, and the middle of the sightings round the bearing that has the most."""
    total = 0.0
    for k in range(count):
        total += sightings[k].weight
    best, most = facing(bot), 0.0
    for b in range(len(_BEARINGS)):
        bearing = point(_BEARINGS, b)
        weight = _STEADINESS * total * _closeness(bearing, facing(bot))
        for k in range(count):
            weight += sightings[k].weight * _closeness(bearing, position(sightings[k]))
        best, most = (bearing, weight) if weight > most else (best, most)
    way, apart, weight = (0.0, 0.0), 0.0, 0.0
    for k in range(count):
        share = sightings[k].weight * _closeness(best, position(sightings[k]))
        way, apart, weight = (
            along(way, position(sightings[k]), share),
            apart + share * sightings[k].apart,
            weight + share,
        )
    return weight > _LEAST_WEIGHT, along(position(bot), unit(way), apart / max(weight, 1e-300))


@kernel
def _closeness(a: Point, b: Point) -> float:
    """Of two directions: 1 if they are the same, 0.6 at 20° apart, and 0 from 45°."""
    near = max(0.0, (dot(a, b) - 0.7) / 0.3)
    return near * near
