"""This module works out the values of the rule language's variables from the blackboard."""

import math

from fieldcraft.brain import items
from fieldcraft.brain import vocabulary as words
from fieldcraft.brain.blackboard import (
    AT_START,
    DROPPED,
    NEVER,
    Blackboard,
    enemy_carrier,
    in_combat,
    is_known,
    latest_noise,
    own_carrier,
)
from fieldcraft.brain.decision.targets import central_ally, goal_of, pick_enemy, pick_named, pick_place, walk_to
from fieldcraft.brain.perception.belief import is_unseen
from fieldcraft.jit.decorators import kernel
from fieldcraft.navmesh.mesh import NONE
from fieldcraft.primitives.geometry import distance, distance_squared, dot, sub, unit
from fieldcraft.primitives.tables import Row, position
from fieldcraft.tactics.shots import distance_between
from fieldcraft.tactics.spatial.spot_graph import SpotGraph, sees, spot_at


@kernel
def _seconds_since(tick: int, situation: Row) -> float:
    return math.inf if tick == NEVER else float((situation.tick - tick) * situation.dt)


@kernel
def note_team_facts(board: Blackboard, facts: Row) -> None:
    """Those that are the same for the whole team. `note_bot_facts` takes each bot itself out of `allies_engaged`."""
    situation = board.situation[0]
    facts.flag_at_start, facts.flag_dropped = situation.phase == AT_START, situation.phase == DROPPED
    facts.we_have_flag = own_carrier(board) != NONE
    facts.they_have_flag = enemy_carrier(board) != NONE
    if situation.hill:
        side, holder = board.team[0].side, situation.holder
        facts.flag_at_start, facts.we_have_flag, facts.they_have_flag = (
            holder == NONE,
            holder == side,
            holder == 1 - side,
        )
    facts.deathmatch, facts.hill, facts.tactical = situation.deathmatch, situation.hill, situation.tactical
    facts.team_size, facts.plan = situation.team_size, board.team[0].plan
    facts.flag_x = facts.flag_y = 0.0
    facts.flag_to_base = facts.flag_to_enemy_base = math.inf
    if situation.flag != NONE:
        flag = board.places[situation.flag]
        facts.flag_x, facts.flag_y, facts.flag_to_base = flag.x, flag.y, _on_foot(board, flag, board.team[0].base)
        facts.flag_to_enemy_base = _on_foot(board, flag, board.team[0].enemy_base)
    facts.time = situation.tick * situation.dt
    facts.time_left = (situation.time_limit - situation.tick) * situation.dt
    allies, enemies, known, engaged, kills, deaths = 0, 0, 0, 0, 0, 0
    for j in range(len(board.allies)):
        ally = board.allies[j]
        allies, kills, deaths = allies + ally.alive, kills + ally.kills, deaths + ally.deaths
        engaged += ally.alive and _sees_any(board, j)
    for j in range(len(board.enemies)):
        enemies, known = enemies + board.enemies[j].alive, known + is_known(board.enemies[j], situation)
    facts.allies_alive, facts.enemies_alive, facts.enemies_known = allies, enemies, known
    facts.allies_engaged, facts.kills, facts.deaths = engaged, kills, deaths


@kernel
def _sees_any(board: Blackboard, me: int) -> bool:
    sees_any = False
    for j in range(len(board.enemies)):
        sees_any |= board.sight[me, j]
    return sees_any


@kernel
def note_bot_facts(board: Blackboard, me: int, facts: Row) -> None:
    bot, situation = board.allies[me], board.situation[0]
    facts.health, facts.chance, facts.role = bot.health / situation.max_health, bot.chance, bot.role
    facts.x, facts.y, facts.carrying = bot.x, bot.y, own_carrier(board) == me
    facts.in_combat, facts.hit_ago = in_combat(bot, situation), _seconds_since(bot.last_hit, situation)
    facts.at_goal, facts.is_stuck = bot.at_goal, bot.stuck
    facts.firepower, facts.shoot_range = bot.power, bot.reach / situation.scale
    facts.ammunition, facts.adrenaline = (
        1.0 - items.lack_of_rounds(bot, situation),
        bot.adrenaline / items.ADRENALINE_FULL,
    )
    facts.boosted = situation.tick < bot.boost_ends
    facts.flag_distance = math.inf if situation.deathmatch else _to_flag(board, bot)
    facts.base_distance, facts.enemy_base_distance = (
        _on_foot(board, bot, board.team[0].base),
        _on_foot(board, bot, board.team[0].enemy_base),
    )
    facts.item_distance = _on_foot(board, bot, pick_place(board, me, words.ITEM))
    facts.health_item_distance = _on_foot(board, bot, pick_place(board, me, words.HEALTH_ITEM))
    for name in range(len(board.names)):
        board.variables[me, name] = _on_foot(board, bot, pick_named(board, me, name))
    _note_allies(board, me, facts)
    _note_enemies(board, me, facts)


@kernel
def _on_foot(board: Blackboard, start: Row, place: int) -> float:
    return math.inf if place == NONE else float(walk_to(board, start, place) / board.situation[0].scale)


@kernel
def _metres(a: Row, b: Row, situation: Row) -> float:
    return float(distance_between(a, b) / situation.scale)


@kernel
def _to_flag(board: Blackboard, bot: Row) -> float:
    situation = board.situation[0]
    return math.inf if situation.flag == NONE else _metres(bot, board.places[situation.flag], situation)


@kernel
def _note_allies(board: Blackboard, me: int, facts: Row) -> None:
    situation = board.situation[0]
    number, rank, near, nearest = 0, 0, 0, math.inf
    for j in range(len(board.allies)):
        ally = board.allies[j]
        if ally.alive and j != me:
            away = _metres(board.allies[me], ally, situation)
            to_flag = _to_flag(board, ally)
            number += j < me
            rank += to_flag < facts.flag_distance or (to_flag == facts.flag_distance and j < me)
            near += away <= 0.5 * situation.shoot_range / situation.scale
            nearest = min(nearest, away)
    facts.number, facts.flag_rank, facts.allies_near, facts.ally_distance = number, rank, near, nearest
    facts.allies_engaged -= _sees_any(board, me)


@kernel
def _note_enemies(board: Blackboard, me: int, facts: Row) -> None:
    bot, situation = board.allies[me], board.situation[0]
    facts.enemies_visible = facts.enemies_near = facts.enemy_faces_me = 0.0
    facts.enemy_distance = facts.enemy_seen_ago = facts.last_seen_distance = math.inf
    facts.enemy_health = facts.enemy_firepower = 1.0
    for j in range(len(board.enemies)):
        contact = board.enemies[j]
        if not contact.alive or contact.tick == NEVER:
            continue
        away, ago = _metres(bot, contact, situation), _seconds_since(contact.tick, situation)
        if (ago, away) < (facts.enemy_seen_ago, facts.last_seen_distance):
            facts.enemy_seen_ago, facts.last_seen_distance = ago, away
        if ago == 0.0:
            facts.enemies_visible += board.sight[me, j]
            facts.enemies_near += away <= facts.shoot_range
            if away < facts.enemy_distance:
                facts.enemy_distance, facts.enemy_firepower = away, contact.power
                facts.enemy_health = contact.health / situation.max_health
                heading = dot((contact.facing_x, contact.facing_y), unit(sub(position(bot), position(contact))))
                facts.enemy_faces_me = heading != 0.0 and heading >= situation.view_cos


@kernel
def note_rarer_facts(board: Blackboard, me: int, facts: Row) -> None:
    bot, situation, noise, side = board.allies[me], board.situation[0], latest_noise(board), board.team[0].side
    nearest = pick_enemy(board, me, words.NEAREST_ENEMY)
    facts.speed = situation.speed / situation.scale
    facts.reload = max(0.0, math.ceil(bot.next_shot) - situation.tick - 1) * situation.dt
    facts.weapon, facts.enemy_weapon = bot.weapon, NONE if nearest == NONE else board.enemies[nearest].weapon
    facts.crouching, facts.altitude = bot.crouching, bot.z / situation.scale
    facts.height_advantage = 0.0 if nearest == NONE else (bot.z - board.enemies[nearest].z) / situation.scale
    facts.rule_time = 0.0 if bot.rule == NONE else _seconds_since(bot.rule_began, situation)
    facts.goal_distance = distance(position(bot), goal_of(board, me)[0]) / situation.scale
    facts.squad_distance = _metres(bot, board.allies[central_ally(board)], situation)
    facts.heard_ago, facts.noise_ago = _seconds_since(bot.last_heard, situation), _seconds_since(noise.tick, situation)
    facts.noise_distance = math.inf if noise.tick == NEVER else _metres(bot, noise, situation)
    facts.in_zone, facts.allies_in_zone, facts.noise_rank = bot.in_zone, 0.0, 0.0
    for j in range(len(board.allies)):
        ally = board.allies[j]
        if ally.alive and j != me:
            facts.allies_in_zone += ally.in_zone
            facts.noise_rank += (_metres(ally, noise, situation), j) < (facts.noise_distance, me)
    facts.zone_distance = _on_foot(board, bot, situation.flag_start if situation.hill else NONE)
    facts.next_zone_distance = _on_foot(board, bot, situation.next_zone)
    facts.zone_time_left = (situation.zone_ends - situation.tick) * situation.dt if situation.zones > 0 else math.inf
    facts.score, facts.enemy_score = situation.points[side] * situation.dt, situation.points[1 - side] * situation.dt


@kernel
def note_belief_facts(board: Blackboard, bot: Row, graph: SpotGraph, facts: Row) -> None:
    situation, guesses = board.situation[0], board.guesses.shape[1]
    has_flag, expected, at_flag, nearest = situation.flag != NONE and not situation.deathmatch, 0.0, 0.0, math.inf
    flag, near = position(board.places[situation.flag]) if has_flag else (0.0, 0.0), 3.0 * situation.zone_radius
    for j in range(len(board.enemies)):
        contact = board.enemies[j]
        at_flag += is_known(contact, situation) and distance_squared(position(contact), flag) <= near * near
        for k in range(guesses if is_unseen(contact, situation) else 0):
            p = position(graph.spots[board.guesses[j, k].spot])
            squared = distance_squared(position(bot), p)
            expected, nearest = expected + (squared <= bot.reach**2) / guesses, min(nearest, squared)
            at_flag += (distance_squared(p, flag) <= near * near) / guesses
    facts.enemies_expected, facts.enemies_at_flag = expected, at_flag * has_flag
    facts.expected_distance = math.sqrt(nearest) / situation.scale


@kernel
def note_ground_facts(board: Blackboard, bot: Row, graph: SpotGraph, facts: Row) -> None:
    situation, here = board.situation[0], spot_at(graph, bot.face, position(bot))
    spot = graph.spots[here]
    facts.exposure, facts.cover, facts.traffic = spot.exposure, spot.cover, spot.traffic
    facts.width, facts.choke_distance = spot.width / situation.scale, spot.choke_distance / situation.scale
    facts.crouch_hint, facts.high_ground, facts.exposed_to = spot.crouch, spot.high_ground, 0.0
    for j in range(len(board.enemies)):
        contact = board.enemies[j]
        if is_known(contact, situation):
            facts.exposed_to += sees(graph, here, spot_at(graph, contact.face, position(contact)))
