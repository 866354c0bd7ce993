"""The values of the rule language's variables, for one bot."""

import math

from fieldcraft.core.geometry import distance
from fieldcraft.core.kernel import kernel
from fieldcraft.core.tables import Row
from fieldcraft.crowd.state import position
from fieldcraft.mesh.mesh import NONE
from fieldcraft.teams.knowledge import AT_START, DROPPED, FLAG_NOW, NEVER, TICK_SECONDS, View
from fieldcraft.teams.targets import carrier_of, in_combat, is_known


@kernel
def _seconds_since(tick: int, situation: Row) -> float:
    return math.inf if tick == NEVER else float((situation.tick - tick) * TICK_SECONDS)


@kernel
def note_team_facts(view: View, facts: Row) -> None:
    """Those that are the same for the whole team."""
    situation = view.situation[0]
    facts.flag_at_start, facts.flag_dropped = situation.phase == AT_START, situation.phase == DROPPED
    facts.we_have_flag = carrier_of(view.side, situation) != NONE
    facts.they_have_flag = carrier_of(1 - view.side, situation) != NONE
    facts.shoot_range = situation.shoot_range / situation.scale
    facts.time = situation.tick * TICK_SECONDS
    facts.time_left = (situation.time_limit - situation.tick) * TICK_SECONDS
    allies, enemies, known, news = 0, 0, 0, NEVER
    for j in range(len(view.enemies)):
        contact = view.enemies[j]
        allies += view.allies[j].alive
        enemies += contact.alive
        known += is_known(contact, situation)
        if contact.alive:
            news = max(news, contact.tick)
    facts.allies_alive, facts.enemies_alive, facts.enemies_known = allies, enemies, known
    facts.enemy_seen_ago = _seconds_since(news, situation)


@kernel
def note_bot_facts(view: View, me: int, facts: Row) -> None:
    bot, situation = view.allies[me], view.situation[0]
    facts.health, facts.chance = bot.health / situation.max_health, bot.chance
    facts.carrying = carrier_of(view.side, situation) == me
    facts.in_combat, facts.hit_ago = in_combat(bot, situation), _seconds_since(bot.last_hit, situation)
    facts.at_goal, facts.is_stuck = bot.at_goal, bot.stuck
    facts.flag_distance = _metres(bot, view.places[FLAG_NOW], situation)
    facts.base_distance = _metres(bot, view.places[view.side], situation)
    facts.enemy_base_distance = _metres(bot, view.places[1 - view.side], situation)
    _note_allies(view, me, facts)
    _note_enemies(view, me, facts)


@kernel
def _metres(a: Row, b: Row, situation: Row) -> float:
    return float(distance(position(a), position(b)) / situation.scale)


@kernel
def _note_allies(view: View, me: int, facts: Row) -> None:
    situation = view.situation[0]
    number, rank, near, nearest = 0, 0, 0, math.inf
    for j in range(len(view.allies)):
        ally = view.allies[j]
        if ally.alive and j != me:
            away = _metres(view.allies[me], ally, situation)
            to_flag = _metres(ally, view.places[FLAG_NOW], situation)
            number += j < me
            rank += to_flag < facts.flag_distance or (to_flag == facts.flag_distance and j < me)
            near += away <= 0.5 * facts.shoot_range
            nearest = min(nearest, away)
    facts.number, facts.flag_rank, facts.allies_near, facts.ally_distance = number, rank, near, nearest


@kernel
def _note_enemies(view: View, me: int, facts: Row) -> None:
    situation = view.situation[0]
    visible, near, nearest, health = 0, 0, math.inf, 1.0
    for j in range(len(view.enemies)):
        contact = view.enemies[j]
        if is_known(contact, situation):
            away = _metres(view.allies[me], contact, situation)
            visible += view.sight[me, j]
            near += away <= facts.shoot_range
            if away < nearest:
                nearest, health = away, contact.health / situation.max_health
    facts.enemies_visible, facts.enemies_near, facts.enemy_distance, facts.enemy_health = visible, near, nearest, health
