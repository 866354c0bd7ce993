"""The belief says where each unseen enemy may be. It is a particle filter (Bererton, 2004) on the analysis' spots.

Each guess starts from the latest news, and then makes for the objective, wanders or lies low. A guess that a bot has in
view is refuted, and begins again as a copy of one that is not. All of this reads the blackboard and the map alone.
"""

import math

import numpy as np

from fieldcraft.brain.blackboard import (
    DROPPED,
    NEVER,
    NOISES_KEPT,
    UNGUESSED,
    Blackboard,
    enemy_carrier,
    ticks_in,
)
from fieldcraft.brain.context import MapData
from fieldcraft.brain.event_log import GUESSED, LEAST_GUESSES_NOTED, MOST_GUESSES_NOTED, EventLog, log_note
from fieldcraft.brain.perception.vision import in_cone, in_sight
from fieldcraft.jit.decorators import kernel
from fieldcraft.navmesh.mesh import NONE
from fieldcraft.primitives.geometry import along, dot, norm, sub, unit
from fieldcraft.primitives.rng import uniform
from fieldcraft.primitives.tables import Floats, Row, position, wide
from fieldcraft.tactics.occluders import feet_of
from fieldcraft.tactics.shots import distance_between
from fieldcraft.tactics.spatial.spot_graph import SpotGraph, sees, spot_at

_EVERY_SECONDS = 0.3  # between two moves of one enemy's guesses
_NOTE_SECONDS = 0.6  # between two notes for a replay
_PACE = 1.08  # a walk from spot to spot zigzags
_LEAST_WALK_METRES, _MOST_WALK_METRES = 3.0, 25.0  # before a guess chooses again
_LEAST_REST_SECONDS = 3.0  # it may rest for this long, and for longer the older the news is
_STRAYING = 0.25  # the chance that a step towards a goal is not the best one
_TO_LINK = 0.6  # how a wandering guess likes a link, where 1 is a step straight ahead
_NEAR_GOAL_METRES = 9.0  # where a guess begins to look for a place to stop
_SAME_METRES = 3.0  # a noise this near to an enemy that is known, or has just died there, is no news
_EARLY_SECONDS = 8.0  # before a zone goes live, when some set out for it
_STEPS_TO_HIDE = 3, 60  # for an enemy that has just been lost; for one that is in none of the places guessed


@kernel
def update_belief(board: Blackboard, map_data: MapData, log: EventLog) -> None:
    situation, team = board.situation[0], board.team[0]
    every = max(1, ticks_in(_EVERY_SECONDS, situation))
    for me in range(len(board.allies)):
        bot = board.allies[me]
        bot.spot = spot_at(map_data.graph, bot.face, position(bot)) if bot.alive else NONE
    for j in range(len(board.enemies)):
        contact = board.enemies[j]
        if is_unseen(contact, situation):
            if contact.believed < contact.tick:
                _begin(board, map_data, j)
            elif (situation.tick + j) % every == 0:
                _advance(board, map_data, j, every * situation.dt * situation.speed * _PACE)
    for k in range(max(team.noises_believed, team.noises - NOISES_KEPT), team.noises):
        _take_in_noise(board, map_data, board.noises[k % NOISES_KEPT])
    team.noises_believed = team.noises
    if log.cursor[0].recording and situation.tick % ticks_in(_NOTE_SECONDS, situation) == 0:
        _log_guesses(board, map_data.graph, log)


@kernel
def is_unseen(contact: Row, situation: Row) -> bool:
    """Whether the guesses stand for this enemy."""
    return bool(contact.alive and contact.tick != situation.tick)


@kernel
def _begin(board: Blackboard, map_data: MapData, enemy: int) -> None:
    """Start from where the enemy was last known, or else from where it may have come into the game."""
    contact, graph, base = board.enemies[enemy], map_data.graph, board.team[0].enemy_base
    respawned, contact.believed = board.situation[0].deathmatch and board.situation[0].tick > 0, contact.tick
    for guess in board.guesses[enemy]:
        guess.heading_x, guess.heading_y = unit((contact.step_x, contact.step_y))
        if contact.tick != NEVER:
            _start_at(board, map_data, enemy, guess, spot_at(graph, contact.face, position(contact)))
        elif base != NONE:
            place = board.places[int(uniform(board.rng) * len(board.places)) if respawned else base]
            _start_at(board, map_data, enemy, guess, spot_at(graph, place.face, (place.stand_x, place.stand_y)))
        else:
            _start_at(board, map_data, enemy, guess, int(uniform(board.rng) * len(graph.spots)))


@kernel
def _start_at(board: Blackboard, map_data: MapData, enemy: int, guess: Row, spot: int) -> None:
    guess.spot, guess.ahead = spot, 0.0
    _choose_errand(board, enemy, guess)
    _hide(board, map_data, guess, _STEPS_TO_HIDE[0])


@kernel
def _take_in_noise(board: Blackboard, map_data: MapData, noise: Row) -> None:
    """Put a noise down to the enemy that could have been nearest to it."""
    situation, graph, maker, least = board.situation[0], map_data.graph, NONE, math.inf
    for j in range(len(board.enemies)):
        contact = board.enemies[j]
        if contact.tick >= situation.tick - 1 and distance_between(contact, noise) < _SAME_METRES * situation.scale:
            return
        for k in range(board.guesses.shape[1] if is_unseen(contact, situation) else 0):
            apart = distance_between(graph.spots[board.guesses[j, k].spot], noise)
            maker, least = (j, apart) if apart < least else (maker, least)
    if maker != NONE:
        board.enemies[maker].believed = situation.tick
        for guess in board.guesses[maker]:
            guess.heading_x = guess.heading_y = 0.0
            _start_at(board, map_data, maker, guess, spot_at(graph, noise.face, position(noise)))


@kernel
def _advance(board: Blackboard, map_data: MapData, enemy: int, stride: float) -> None:
    guesses, survivors = board.guesses[enemy], 0
    for guess in guesses:
        if guess.wakes <= board.situation[0].tick:
            guess.ahead -= stride
            while guess.ahead < 0.0 and guess.left > 0.0:
                _step(board, map_data, guess)
            if guess.left <= 0.0:
                guess.ahead = max(guess.ahead, 0.0)
                _choose_errand(board, enemy, guess)
        guess.refuted = _is_in_view(board, map_data, guess.spot)
        survivors += not guess.refuted
    for guess in guesses:
        if guess.refuted:
            if survivors > 0:
                k = int(uniform(board.rng) * len(guesses))
                while guesses[k].refuted:
                    k = (k + 1) % len(guesses)
                guess.spot, guess.heading_x, guess.heading_y = (
                    guesses[k].spot,
                    guesses[k].heading_x,
                    guesses[k].heading_y,
                )
            _choose_errand(board, enemy, guess)
            _hide(board, map_data, guess, 0 if survivors > 0 else _STEPS_TO_HIDE[1])


@kernel
def _choose_errand(board: Blackboard, enemy: int, guess: Row) -> None:
    situation, rng, contact = board.situation[0], board.rng, board.enemies[enemy]
    guess.goal = objective(board, uniform(rng)) if uniform(rng) < board.team[0].purpose else NONE
    guess.left = situation.scale * (_LEAST_WALK_METRES + (_MOST_WALK_METRES - _LEAST_WALK_METRES) * uniform(rng))
    guess.wakes = situation.tick
    if guess.goal == NONE:
        whim = (2.0 * uniform(rng) - 1.0, 2.0 * uniform(rng) - 1.0)
        guess.heading_x, guess.heading_y = unit(along(whim, (guess.heading_x, guess.heading_y), 0.5))
        age = situation.tick - max(contact.believed, 0)
        if uniform(rng) < 0.3 + 0.6 * age / (age + ticks_in(_LEAST_REST_SECONDS, situation)):
            guess.wakes += int(uniform(rng) * (ticks_in(_LEAST_REST_SECONDS, situation) + 4 * min(age, 10**6)))


@kernel
def objective(board: Blackboard, chance: float) -> int:
    """The place that an enemy is likely to make for, or NONE. `chance`, from 0 to 1, picks among several."""
    situation, team = board.situation[0], board.team[0]
    if situation.hill and situation.next_zone != NONE:
        is_early = situation.zone_ends - situation.tick < 2.0 * chance * ticks_in(_EARLY_SECONDS, situation)
        return wide(situation.next_zone if is_early else situation.flag_start)
    if situation.deathmatch:
        return int(chance * len(board.places)) if len(board.places) > 0 else NONE
    if situation.carrier != NONE:
        return wide(team.base if enemy_carrier(board) == NONE else team.enemy_base)
    return NONE if situation.phase == DROPPED else wide(situation.flag_start)


@kernel
def _step(board: Blackboard, map_data: MapData, guess: Row) -> None:
    """To the next spot on its way, or to the one that best keeps to its heading, give or take."""
    graph, situation, here = map_data.graph, board.situation[0], map_data.graph.spots[guess.spot]
    heading, onward = (guess.heading_x + 0.0, guess.heading_y + 0.0), NONE
    if guess.goal != NONE:
        onward = wide(map_data.ways[guess.goal, guess.spot])
        is_near = distance_between(here, board.places[guess.goal]) < _NEAR_GOAL_METRES * situation.scale
        if onward == NONE or (is_near and uniform(board.rng) < _STRAYING):
            guess.goal, guess.wakes = (
                NONE,
                situation.tick + ticks_in(uniform(board.rng) * _LEAST_REST_SECONDS, situation),
            )
            guess.left, guess.ahead = _LEAST_WALK_METRES * situation.scale, 0.0
            return
        heading = unit(sub(position(graph.spots[onward]), position(here)))
    if onward == NONE or uniform(board.rng) < _STRAYING:
        most = -math.inf
        for k in range(here.first_step, here.end_step):
            way = sub(position(graph.spots[graph.steps[k].spot]), position(here))
            liking = (
                dot(way, heading) / (graph.steps[k].length + 1e-300) if k < here.end_walk else _TO_LINK
            ) + uniform(board.rng)
            onward, most = (wide(graph.steps[k].spot), liking) if liking > most else (onward, most)
    if onward == NONE:
        guess.left = 0.0
        return
    way = sub(position(graph.spots[onward]), position(here))
    length = max(norm(way), 0.1 * graph.frame[0].spacing)
    cost = length * map_data.walking.weights[here.face]
    for k in range(here.end_walk, here.end_step):
        cost = graph.steps[k].length + 0.0 if graph.steps[k].spot == onward else cost
    guess.spot, guess.left, guess.ahead = onward, guess.left - length, guess.ahead + cost
    guess.heading_x, guess.heading_y = unit(along(heading, way, 0.4 / length))


@kernel
def _hide(board: Blackboard, map_data: MapData, guess: Row, steps: int) -> None:
    """An enemy that is not seen is out of view, so move the guess on until it is too, if these steps will do it."""
    goal, ahead, left = guess.goal, guess.ahead, guess.left
    for _ in range(steps):
        if not _is_in_view(board, map_data, guess.spot):
            break
        guess.goal = NONE
        _step(board, map_data, guess)
    guess.goal, guess.ahead, guess.left = goal, ahead, left


@kernel
def _is_in_view(board: Blackboard, map_data: MapData, spot: int) -> bool:
    situation, there = board.situation[0], map_data.graph.spots[spot]
    for me in range(len(board.allies)):
        bot = board.allies[me]
        offset = sub(position(there), position(bot))
        if bot.alive and dot(offset, offset) <= situation.sight_range**2:
            apart = norm(offset)
            faces = in_cone(bot, offset, apart, situation) or apart <= 2.0 * situation.radius
            # Someone may crouch behind low cover, so only a look at that height refutes a guess there.
            z = there.z + (map_data.sight.crouched_eye if there.low_cover else map_data.sight.eye)
            if faces and sees(map_data.graph, bot.spot, spot) and in_sight(map_data.sight, bot, (there.x, there.y, z)):
                return True
    return False


@kernel
def first_sighting(map_data: MapData, eye: int, spot: int, goal: int, steps: int) -> tuple[int, int]:
    """Where, and after how many steps, someone who walks from a spot to a place comes into sight; or NONE."""
    for step in range(steps + 1):
        if sees(map_data.graph, eye, spot):
            return spot, step
        spot = NONE if goal == NONE else wide(map_data.ways[goal, spot])
        if spot == NONE:
            break
    return NONE, steps


@kernel
def _log_guesses(board: Blackboard, graph: SpotGraph, log: EventLog) -> None:
    count = min(board.guesses.shape[1], max(LEAST_GUESSES_NOTED, MOST_GUESSES_NOTED // len(board.enemies)))
    for j in range(len(board.enemies)):
        for k in range(count if is_unseen(board.enemies[j], board.situation[0]) else 0):
            at = feet_of(graph.spots[board.guesses[j, k].spot])
            log_note(log, GUESSED, board.team[0].first_enemy + j, board.allies[0], k, 0.0, at)


def belief_of(board: Blackboard, graph: SpotGraph, enemy: int, tick: int) -> tuple[Floats, Floats]:
    """The points where an enemy may be, likeliest first, and their chances, as the senses left them on `tick`."""
    contact = board.enemies[enemy]
    if contact["alive"] and contact["tick"] == tick:
        return np.array([[contact["x"], contact["y"], contact["z"]]]), np.ones(1)
    guessed = board.guesses["spot"][enemy, : None if contact["alive"] and contact["believed"] != UNGUESSED else 0]
    spots, counts = np.unique(guessed, return_counts=True)
    order = np.argsort(-counts, kind="stable")
    return np.column_stack([graph.spots[axis][spots[order]] for axis in "xyz"]), counts[order] / max(len(guessed), 1)
