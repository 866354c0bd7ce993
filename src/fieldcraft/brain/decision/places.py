"""Which place a target word means: the fixed ones, items by need, and the patrol."""

import math

from fieldcraft.brain import items
from fieldcraft.brain import vocabulary as words
from fieldcraft.brain.blackboard import FIRST_ITEM, FLAG_HOME, FLAG_NOW, TICK_SECONDS, View
from fieldcraft.jit.decorators import kernel
from fieldcraft.navmesh.mesh import NONE
from fieldcraft.primitives.geometry import distance
from fieldcraft.primitives.tables import Row, position

_WHIM_TICKS = 200.0
_WORTH_A_WALK = 0.15  # of need: below this an item is taken only in passing


@kernel
def walk_to(view: View, start: Row, place: int) -> float:
    """About how far a place is from a row with a position and a face, in units of plain ground."""
    return float(max(view.walks[start.face, place], distance(position(start), position(view.places[place]))))


@kernel
def is_expected(view: View, place: int) -> bool:
    """Whether the team takes an item to be there."""
    return bool(view.news[place].ready <= view.situation[0].tick)


@kernel
def pick_place(view: View, me: int, word: int) -> int:
    """A row of the places table, or NONE."""
    if word == words.FLAG or word == words.FLAG_START:
        return NONE if view.situation[0].deathmatch else FLAG_NOW if word == words.FLAG else FLAG_HOME
    if word == words.BASE or word == words.ENEMY_BASE:
        return view.side if word == words.BASE else 1 - view.side
    return _least_lately_seen(view, me) if word == words.PATROL else _best_item(view, me, word)


@kernel
def _best_item(view: View, me: int, word: int) -> int:
    """The most need for the walk."""
    bot, situation = view.allies[me], view.situation[0]
    best, most = NONE, 0.0
    for place in range(FIRST_ITEM, FIRST_ITEM + situation.items):
        item = view.places[place].holds
        fits = word == words.ITEM or word - words.HEALTH_ITEM == min(item, items.FIRST_WEAPON)
        if fits and is_expected(view, place):
            need = items.need(bot, item, situation)
            worth = need / (walk_to(view, bot, place) + 2.0 * situation.speed)
            if worth > most and (word != words.ITEM or need >= _WORTH_A_WALK):
                best, most = place, worth
    return best


@kernel
def _least_lately_seen(view: View, me: int) -> int:
    """Of two that are about as stale, the nearer. A whim keeps two bots from circling a level for ever, opposite."""
    bot, situation = view.allies[me], view.situation[0]
    best, least = NONE, math.inf
    for place in range(len(view.places)):
        seen = view.news[place].seen
        whim = (1.0 + bot.chance) * (seen + 37 * place)
        score = seen + 2.0 * walk_to(view, bot, place) / (situation.speed * TICK_SECONDS)
        score += _WHIM_TICKS * (whim - math.floor(whim))
        if place != FLAG_NOW and seen < situation.tick - 10 and score < least:
            best, least = place, score
    return best
