"""Whom or where a target word means, for one bot."""

import math

from fieldcraft.brain import vocabulary as words
from fieldcraft.brain.blackboard import NEVER, View
from fieldcraft.brain.decision.places import pick_place
from fieldcraft.jit.decorators import kernel
from fieldcraft.navmesh.mesh import NONE
from fieldcraft.primitives.geometry import Point, distance
from fieldcraft.primitives.tables import Row, position, wide


@kernel
def is_known(contact: Row, situation: Row) -> bool:
    """Whether the team knows where this enemy is now."""
    return bool(contact.alive and contact.tick == situation.tick)


@kernel
def in_combat(bot: Row, situation: Row) -> bool:
    return bool(situation.tick - bot.last_combat < situation.regen_delay)


@kernel
def carrier_of(side: int, situation: Row) -> int:
    """The carrier's number within that side, or NONE."""
    number: int = situation.carrier - side * situation.team_size
    return number if situation.carrier != NONE and 0 <= number < situation.team_size else NONE


@kernel
def pick_enemy(view: View, me: int, word: int) -> int:
    bot, situation = view.allies[me], view.situation[0]
    if word == words.ENEMY_CARRIER:
        return carrier_of(1 - view.side, situation)
    if word == words.ATTACKER:
        recent = bot.attacker != NONE and situation.tick - bot.last_hit < situation.regen_delay
        return wide(bot.attacker) if recent and view.enemies[bot.attacker].alive else NONE
    best, least = NONE, math.inf
    for j in range(len(view.enemies)):
        contact = view.enemies[j]
        away = distance(position(bot), position(contact))
        if word == words.LAST_SEEN_ENEMY:
            fits, score = contact.alive and contact.tick != NEVER, -contact.tick - 1.0 / (1.0 + away)
        elif word == words.WEAKEST_ENEMY:
            fits = view.sight[me, j] and away <= bot.reach
            score = contact.health + 1e-3 * away / situation.shoot_range
        else:
            fits, score = view.sight[me, j] if word == words.VISIBLE_ENEMY else is_known(contact, situation), away
        if fits and score < least:
            best, least = j, score
    return best


@kernel
def pick_ally(view: View, me: int, word: int) -> int:
    if word == words.CARRIER:
        carrier = carrier_of(view.side, view.situation[0])
        return NONE if carrier == me else carrier
    best, least = NONE, math.inf
    for j in range(len(view.allies)):
        ally = view.allies[j]
        score = ally.health if word == words.WEAKEST_ALLY else distance(position(view.allies[me]), position(ally))
        if ally.alive and j != me and score < least:
            best, least = j, score
    return best


@kernel
def resolve(view: View, me: int, word: int) -> int:
    """The enemy, ally or place that a word before HERE means, or NONE."""
    if word < words.CARRIER:
        return pick_enemy(view, me, word)
    return pick_ally(view, me, word) if word < words.FLAG else pick_place(view, me, word)


@kernel
def whereabouts(view: View, word: int, subject: int) -> tuple[Point, int]:
    """Where the team takes an enemy, an ally or a place to be."""
    if word < words.CARRIER:
        contact = view.enemies[subject]
        if contact.tick != NEVER:
            return position(contact), wide(contact.face)
        subject = 1 - view.side  # nobody has seen it, but it came from its base
    elif word < words.FLAG:
        return position(view.allies[subject]), wide(view.allies[subject].face)
    place = view.places[subject]
    return (place.stand_x, place.stand_y), wide(place.face)
