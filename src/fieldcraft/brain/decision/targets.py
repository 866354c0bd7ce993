"""Target selection finds the enemy, ally or place that a target word means for one bot."""

import math

from fieldcraft.brain import items
from fieldcraft.brain import vocabulary as words
from fieldcraft.brain.blackboard import (
    A_ROUTE,
    NEVER,
    SOME_ITEMS,
    Blackboard,
    enemy_carrier,
    facing,
    ground_of,
    is_known,
    own_carrier,
    ticks_in,
)
from fieldcraft.jit.decorators import kernel
from fieldcraft.navmesh.mesh import NONE
from fieldcraft.primitives.geometry import Point, distance, dot, sub, unit
from fieldcraft.primitives.tables import Row, position, wide
from fieldcraft.tactics.shots import distance_between, falloff_of, shot_value

_SHOTS_TO_TURN = 3.0  # through a right angle
_WHIM_SECONDS, _TAKEN_SECONDS = 20.0, 600.0
_WORTH_A_WALK = 0.15  # of need: below this an item is taken only in passing


@kernel
def pick_enemy(board: Blackboard, me: int, word: int) -> int:
    bot, situation = board.allies[me], board.situation[0]
    if word == words.ENEMY_CARRIER:
        return enemy_carrier(board)
    if word == words.ATTACKER:
        recent = bot.attacker != NONE and situation.tick - bot.last_hit < situation.regen_delay
        return wide(bot.attacker) if recent and board.enemies[bot.attacker].alive else NONE
    best, least = NONE, math.inf
    for j in range(len(board.enemies)):
        contact = board.enemies[j]
        away = distance_between(bot, contact)
        if word == words.LAST_SEEN_ENEMY:
            fits, score = contact.alive and contact.tick != NEVER, -contact.tick - 1.0 / (1.0 + away)
        elif word == words.WEAKEST_ENEMY:
            fits = board.sight[me, j] and away <= bot.reach
            score = contact.health + 1e-3 * away / situation.shoot_range
        elif word == words.EASIEST_ENEMY:
            fits = board.sight[me, j] and away <= bot.reach
            score = _time_to_kill(bot, contact, away, situation) if fits else math.inf
        else:
            fits, score = board.sight[me, j] if word == words.VISIBLE_ENEMY else is_known(contact, situation), away
        if fits and score < least:
            best, least = j, score
    return best


@kernel
def _time_to_kill(bot: Row, contact: Row, away: float, situation: Row) -> float:
    """In shots, with the turn to face it."""
    hit = 0.5 * (situation.min_damage + situation.max_damage)
    shots = max(contact.health, hit) / (hit * shot_value(away, bot.reach, falloff_of(situation)) + 1e-9)
    return float(shots + _SHOTS_TO_TURN * (1.0 - dot(facing(bot), unit(sub(position(contact), position(bot))))))


@kernel
def central_ally(board: Blackboard) -> int:
    """The living one whose distances to the others add up to the least."""
    best, least = NONE, math.inf
    for me in range(len(board.allies)):
        total = 0.0 if board.allies[me].alive else math.inf
        for j in range(len(board.allies) if board.allies[me].alive else 0):
            total += board.allies[j].alive * distance(position(board.allies[me]), position(board.allies[j]))
        best, least = (me, total) if total < least else (best, least)
    return best


@kernel
def pick_ally(board: Blackboard, me: int, word: int) -> int:
    if word == words.CARRIER:
        carrier = own_carrier(board)
        return NONE if carrier == me else carrier
    best, least = NONE, math.inf
    for j in range(len(board.allies)):
        ally = board.allies[j]
        score = ally.health if word == words.WEAKEST_ALLY else distance(position(board.allies[me]), position(ally))
        if ally.alive and j != me and score < least:
            best, least = j, score
    return best


@kernel
def walk_to(board: Blackboard, start: Row, place: int) -> float:
    """About how far a place is from a row with a position and a face, in units of plain ground."""
    walk = float(board.walks[start.face, place])
    return max(
        walk, min(distance(position(start), position(board.places[place])), walk + board.situation[0].walk_error)
    )


@kernel
def pick_place(board: Blackboard, me: int, word: int) -> int:
    """A row of the places table, or NONE."""
    situation = board.situation[0]
    if word == words.FLAG or word == words.FLAG_START:
        return NONE if situation.deathmatch else wide(situation.flag if word == words.FLAG else situation.flag_start)
    if word == words.BASE or word == words.ENEMY_BASE:
        return wide(board.team[0].base if word == words.BASE else board.team[0].enemy_base)
    if word == words.NEXT_ZONE:
        return wide(situation.next_zone)
    if word == words.PATROL:
        route = board.allies[me].route
        return _least_lately_seen(board, me) if route == NONE else pick_named(board, me, route)
    return _best_item(board, me, word)


@kernel
def pick_named(board: Blackboard, me: int, number: int) -> int:
    """Of the places that a game's name stands for: the next of a route that the bot is on, or else the nearest."""
    bot, name = board.allies[me], board.names[number]
    is_following = bot.target == words.NAMED or bot.target == words.PATROL
    if name.kind == A_ROUTE and is_following and name.first <= bot.subject < name.first + name.count:
        return int(name.first + (bot.subject - name.first + (bot.at_goal or bot.stuck)) % name.count)
    best, least = NONE, math.inf
    for place in range(name.first, name.first + name.count):
        is_there = name.kind != SOME_ITEMS or board.news[place].ready <= board.situation[0].tick
        if is_there and (best == NONE or walk_to(board, bot, place) < least):
            best, least = place, walk_to(board, bot, place)
    return best


@kernel
def _best_item(board: Blackboard, me: int, word: int) -> int:
    """The most need for the walk."""
    bot, situation = board.allies[me], board.situation[0]
    best, most = NONE, 0.0
    for place in range(situation.first_item, situation.first_item + situation.items):
        item = board.places[place].holds
        fits = word == words.ITEM or word - words.HEALTH_ITEM == min(item, items.FIRST_WEAPON)
        if fits and board.news[place].ready <= situation.tick:
            need = items.need(bot, item, situation)
            worth = need / (walk_to(board, bot, place) + 2.0 * situation.speed)
            if worth > most and (word != words.ITEM or need >= _WORTH_A_WALK):
                best, most = place, worth
    return best


@kernel
def _least_lately_seen(board: Blackboard, me: int) -> int:
    """Of two that are about as stale, the nearer. A whim keeps two bots from circling a level for ever, opposite."""
    bot, situation = board.allies[me], board.situation[0]
    best, least = NONE, math.inf
    for place in range(len(board.places)):
        seen = board.news[place].seen
        whim = (1.0 + bot.chance) * (seen + 37 * place)
        score = seen + 2.0 * walk_to(board, bot, place) / (situation.speed * situation.dt)
        score += ticks_in(_WHIM_SECONDS, situation) * (whim - math.floor(whim))
        for j in range(len(board.allies) if situation.patrols_apart else 0):
            ally = board.allies[j]
            is_taken = ally.alive and j != me and ally.target == words.PATROL and ally.subject == place
            score += is_taken * ticks_in(_TAKEN_SECONDS, situation)
        if place != situation.flag and seen < situation.tick - ticks_in(1.0, situation) and score < least:
            best, least = place, score
    return best


@kernel
def resolve(board: Blackboard, me: int, word: int) -> int:
    """The enemy, ally or place that a word before HERE means, or NONE."""
    if word < words.CARRIER:
        return pick_enemy(board, me, word)
    return pick_ally(board, me, word) if word < words.FLAG else pick_place(board, me, word)


@kernel
def location_of(board: Blackboard, word: int, subject: int) -> tuple[Point, int]:
    """Where the team takes an enemy, an ally or a place to be."""
    if word < words.CARRIER:
        contact = board.enemies[subject]
        if contact.tick != NEVER:
            return (contact.stand_x, contact.stand_y), wide(contact.face)
        subject = board.team[0].enemy_base  # nobody has seen it, but it came from its base
        if subject == NONE:
            return (0.0, 0.0), NONE
    elif word < words.FLAG:
        return ground_of(board.allies[subject]), wide(board.allies[subject].face)
    place = board.places[subject]
    return (place.stand_x, place.stand_y), wide(place.face)


@kernel
def goal_of(board: Blackboard, me: int) -> tuple[Point, int]:
    """Where a bot's order takes it, as its team sees things now."""
    bot = board.allies[me]
    if bot.target < words.HERE:
        subject = pick_place(board, me, bot.target) if bot.subject == NONE else wide(bot.subject)
        if subject != NONE:
            p, face = location_of(board, bot.target, subject)
            if face != NONE:
                return p, face
    return (bot.place_x, bot.place_y), wide(bot.place_face)
