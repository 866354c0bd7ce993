"""The values of the rule language's variables, for one bot."""

import math

from fieldcraft.brain import items
from fieldcraft.brain import vocabulary as words
from fieldcraft.brain.blackboard import AT_START, DROPPED, FLAG_NOW, NEVER, TICK_SECONDS, View
from fieldcraft.brain.decision.places import pick_place, walk_to
from fieldcraft.brain.decision.targets import carrier_of, in_combat, is_known, pick_enemy
from fieldcraft.jit.decorators import kernel
from fieldcraft.navmesh.mesh import NONE
from fieldcraft.primitives.geometry import distance, dot, sub, unit
from fieldcraft.primitives.tables import Row, position
from fieldcraft.tactics.spatial.spot_graph import SpotGraph, sees, spot_at


@kernel
def _seconds_since(tick: int, situation: Row) -> float:
    return math.inf if tick == NEVER else float((situation.tick - tick) * TICK_SECONDS)


@kernel
def note_team_facts(view: View, facts: Row) -> None:
    """Those that are the same for the whole team. `note_bot_facts` takes each bot itself out of `allies_engaged`."""
    situation = view.situation[0]
    facts.flag_at_start, facts.flag_dropped = situation.phase == AT_START, situation.phase == DROPPED
    facts.we_have_flag = carrier_of(view.side, situation) != NONE
    facts.they_have_flag = carrier_of(1 - view.side, situation) != NONE
    facts.deathmatch, facts.team_size = situation.deathmatch, situation.team_size
    facts.flag_x, facts.flag_y = position(view.places[FLAG_NOW])
    facts.flag_to_base = _on_foot(view, view.places[FLAG_NOW], view.side)
    facts.flag_to_enemy_base = _on_foot(view, view.places[FLAG_NOW], 1 - view.side)
    facts.time = situation.tick * TICK_SECONDS
    facts.time_left = (situation.time_limit - situation.tick) * TICK_SECONDS
    allies, enemies, known, engaged, kills, deaths = 0, 0, 0, 0, 0, 0
    for j in range(len(view.enemies)):
        ally, contact = view.allies[j], view.enemies[j]
        allies, kills, deaths = allies + ally.alive, kills + ally.kills, deaths + ally.deaths
        enemies, known = enemies + contact.alive, known + is_known(contact, situation)
        engaged += ally.alive and _sees_any(view, j)
    facts.allies_alive, facts.enemies_alive, facts.enemies_known = allies, enemies, known
    facts.allies_engaged, facts.kills, facts.deaths = engaged, kills, deaths


@kernel
def _sees_any(view: View, me: int) -> bool:
    return pick_enemy(view, me, words.VISIBLE_ENEMY) != NONE


@kernel
def note_bot_facts(view: View, me: int, facts: Row) -> None:
    bot, situation = view.allies[me], view.situation[0]
    facts.health, facts.chance, facts.role = bot.health / situation.max_health, bot.chance, bot.role
    facts.x, facts.y, facts.carrying = bot.x, bot.y, carrier_of(view.side, situation) == me
    facts.in_combat, facts.hit_ago = in_combat(bot, situation), _seconds_since(bot.last_hit, situation)
    facts.at_goal, facts.is_stuck = bot.at_goal, bot.stuck
    facts.firepower, facts.shoot_range = bot.power, bot.reach / situation.scale
    facts.ammunition, facts.adrenaline = 1.0 - items.lack_of_rounds(bot), bot.adrenaline / items.ADRENALINE_FULL
    facts.boosted = situation.tick < bot.boost_ends
    facts.flag_distance = math.inf if situation.deathmatch else _metres(bot, view.places[FLAG_NOW], situation)
    facts.base_distance, facts.enemy_base_distance = _on_foot(view, bot, view.side), _on_foot(view, bot, 1 - view.side)
    facts.item_distance = _on_foot(view, bot, pick_place(view, me, words.ITEM))
    facts.health_item_distance = _on_foot(view, bot, pick_place(view, me, words.HEALTH_ITEM))
    _note_allies(view, me, facts)
    _note_enemies(view, me, facts)


@kernel
def _on_foot(view: View, start: Row, place: int) -> float:
    return math.inf if place == NONE else float(walk_to(view, start, place) / view.situation[0].scale)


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
            near += away <= 0.5 * situation.shoot_range / situation.scale
            nearest = min(nearest, away)
    facts.number, facts.flag_rank, facts.allies_near, facts.ally_distance = number, rank, near, nearest
    facts.allies_engaged -= _sees_any(view, me)


@kernel
def _note_enemies(view: View, me: int, facts: Row) -> None:
    bot, situation = view.allies[me], view.situation[0]
    facts.enemies_visible = facts.enemies_near = facts.enemy_faces_me = 0.0
    facts.enemy_distance = facts.enemy_seen_ago = facts.last_seen_distance = math.inf
    facts.enemy_health = facts.enemy_firepower = 1.0
    for j in range(len(view.enemies)):
        contact = view.enemies[j]
        if not contact.alive or contact.tick == NEVER:
            continue
        away, ago = _metres(bot, contact, situation), _seconds_since(contact.tick, situation)
        if (ago, away) < (facts.enemy_seen_ago, facts.last_seen_distance):
            facts.enemy_seen_ago, facts.last_seen_distance = ago, away
        if ago == 0.0:
            facts.enemies_visible += view.sight[me, j]
            facts.enemies_near += away <= facts.shoot_range
            if away < facts.enemy_distance:
                facts.enemy_distance, facts.enemy_firepower = away, contact.power
                facts.enemy_health = contact.health / situation.max_health
                heading = dot((contact.facing_x, contact.facing_y), unit(sub(position(bot), position(contact))))
                facts.enemy_faces_me = heading != 0.0 and heading >= situation.view_cos


@kernel
def note_ground_facts(view: View, bot: Row, graph: SpotGraph, facts: Row) -> None:
    situation, here = view.situation[0], spot_at(graph, bot.face, position(bot))
    spot = graph.spots[here]
    facts.exposure, facts.cover, facts.traffic = spot.exposure, spot.cover, spot.traffic
    facts.width, facts.choke_distance = spot.width / situation.scale, spot.choke_distance / situation.scale
    facts.exposed_to = 0.0
    for j in range(len(view.enemies)):
        contact = view.enemies[j]
        if is_known(contact, situation):
            facts.exposed_to += sees(graph, here, spot_at(graph, contact.face, position(contact)))
