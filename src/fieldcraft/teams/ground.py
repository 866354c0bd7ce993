"""A team's use of the spatial analysis: its knowledge as influences, and position queries."""

import math
from typing import NamedTuple

import numpy as np

from fieldcraft.core.geometry import Point, distance
from fieldcraft.core.kernel import kernel
from fieldcraft.core.tables import Floats, Row, Table, position, row_type, wide
from fieldcraft.mesh.mesh import NONE, Mesh
from fieldcraft.tactics.influences import ALLY, CLAIM, PLACE, TARGET, THREAT
from fieldcraft.tactics.picking import TERM_COUNT, pick_position
from fieldcraft.tactics.survey import Scratch, Survey
from fieldcraft.teams import items
from fieldcraft.teams import vocabulary as words
from fieldcraft.teams.knowledge import FLAG_NOW, NEVER, View
from fieldcraft.teams.places import walk_to
from fieldcraft.teams.targets import pick_enemy, resolve

# A position query's words; its numbers are a tactics QUERY in the same row of another table.
QUESTION = row_type(around=np.int32, enemy=np.int32, place=np.int32, keep=np.int32)
ANSWER = row_type(spot=np.int32, tick=np.int32, scores=(np.float64, TERM_COUNT))

_MEMORY_TICKS = 60  # after which an enemy could be anywhere
_NEAR_METRES = 10.0
_CLAIM_RADII = 6.0
_BEST_POWER = float(items.POWER.max())


class Atlas(NamedTuple):
    """What anyone can work out from the map."""

    walking: Mesh
    seeing: Mesh
    fields: Floats  # [place, vertex]: the cost of the way to each place
    survey: Survey  # has no spots unless a team uses the analysis


class Desk(NamedTuple):
    """Scratch for tactical questions."""

    scratch: Scratch
    influences: Table
    weights: Floats


@kernel
def note(influences: Table, count: int, kind: int, at: Point, face: int, strength: float, reach: float) -> int:
    row = influences[count]
    row.kind, row.x, row.y, row.face, row.strength, row.range = kind, at[0], at[1], face, strength, reach
    row.facing_x = row.facing_y = 0.0
    return count + 1


@kernel
def note_players(view: View, me: int, influences: Table) -> int:
    """Enemies as the team last knew them, by weapon and fading with time, and the bot's team mates."""
    situation, count = view.situation[0], 0
    for j in range(len(view.enemies)):
        contact, ally = view.enemies[j], view.allies[j]
        age = situation.tick - contact.tick
        if contact.alive and age < _MEMORY_TICKS:
            strength = (1.0 - age / _MEMORY_TICKS) * (0.5 + 0.5 * contact.power / _BEST_POWER)
            count = note(influences, count, THREAT, position(contact), contact.face, strength, contact.reach)
            if age <= 1:
                influences[count - 1].facing_x, influences[count - 1].facing_y = contact.facing_x, contact.facing_y
        if ally.alive and j != me:
            count = note(influences, count, ALLY, position(ally), ally.face, 1.0, _NEAR_METRES * situation.scale)
    return count


@kernel
def news_of_enemies(view: View, charted: Table) -> bool:
    """Whether a threat has come, gone or moved far since `charted` was brought up to date, which it then is."""
    situation, changed = view.situation[0], False
    for j in range(len(view.enemies)):
        contact, before = view.enemies[j], charted[j]
        threatens = contact.alive and situation.tick - contact.tick < _MEMORY_TICKS
        moved = distance(position(contact), position(before)) > _NEAR_METRES * situation.scale
        changed |= threatens != before.alive or (threatens and moved)
    for j in range(len(view.enemies) if changed else 0):
        contact = view.enemies[j]
        charted[j].x, charted[j].y = position(contact)
        charted[j].alive = contact.alive and situation.tick - contact.tick < _MEMORY_TICKS
    return changed


@kernel
def caution(view: View, me: int) -> float:
    """What the weight of threats is multiplied by: 1 for a fresh bot, more for a hurt one, less for a strong one."""
    bot = view.allies[me]
    return float(min(3.0, view.situation[0].max_health / (bot.health * bot.power)))


@kernel
def ask(view: View, me: int, atlas: Atlas, desk: Desk, question: Row, query: Row, answer: Row) -> int:
    """The spot that a position query picks for a bot, or NONE. An answer stands for the query's `keep` ticks."""
    bot, situation, influences = view.allies[me], view.situation[0], desk.influences
    if situation.tick - answer.tick < question.keep:
        return wide(answer.spot)
    origin, face = _point_of(view, me, atlas, question.around)
    place, place_face = _point_of(view, me, atlas, question.place)
    enemy = NONE if question.enemy == NONE else pick_enemy(view, me, question.enemy)
    if face == NONE or (question.place != NONE and place_face == NONE) or (question.enemy != NONE and enemy == NONE):
        return NONE

    count = note_players(view, me, influences)
    for j in range(len(view.allies)):
        ally = view.allies[j]
        if ally.alive and j != me and ally.target == words.POSITION:
            claim = (ally.place_x, ally.place_y)
            count = note(influences, count, CLAIM, claim, ally.place_face, 1.0, _CLAIM_RADII * situation.radius)
    if place_face != NONE:
        count = note(influences, count, PLACE, place, place_face, 1.0, situation.shoot_range)
    if enemy != NONE:
        contact = view.enemies[enemy]
        count = note(influences, count, TARGET, position(contact), contact.face, 1.0, bot.reach)
        influences[count - 1].facing_x, influences[count - 1].facing_y = contact.facing_x, contact.facing_y
    spot = pick_position(
        atlas.survey, atlas.seeing, desk.scratch, query, origin, face, influences[:count], answer.scores
    )
    answer.spot, answer.tick = spot, situation.tick
    return spot


@kernel
def _point_of(view: View, me: int, atlas: Atlas, word: int) -> tuple[Point, int]:
    """Where a target word points; the face is NONE if nowhere."""
    bot = view.allies[me]
    if word == words.HERE:
        return position(bot), wide(bot.face)
    if word == words.INTERCEPTION:
        return intercept(view, me, atlas)
    subject = NONE if word == NONE else resolve(view, me, word)
    return ((0.0, 0.0), NONE) if subject == NONE else whereabouts(view, word, subject)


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


@kernel
def intercept(view: View, me: int, atlas: Atlas) -> tuple[Point, int]:
    """The narrowest point of the flag's way to the enemy's base that this bot can reach before a carrier does."""
    bot, situation, flag = view.allies[me], view.situation[0], view.places[FLAG_NOW]
    edges, field, survey = atlas.walking.edges, atlas.fields[1 - view.side], atlas.survey
    best, best_face, least = (0.0, 0.0), NONE, math.inf
    whole, face = walk_to(view, flag, 1 - view.side), flag.face
    for _ in range(0 if situation.deathmatch else len(survey.faces)):
        face = _downhill(edges, field, face)
        if face == NONE:
            break
        spot = survey.spots[survey.faces[face].spot]
        carried = (whole - view.walks[face, 1 - view.side]) / situation.carrier_speed
        to_base = walk_to(view, bot, 1 - view.side) - view.walks[face, 1 - view.side]
        run = max(1.2 * distance(position(bot), position(spot)), abs(to_base)) / situation.speed
        score = min(spot.choke_distance, situation.shoot_range) + 0.1 * run * situation.speed
        if run + 1.0 < carried and score < least:
            best, best_face, least = position(spot), wide(spot.face), score
    return best, best_face


@kernel
def _downhill(edges: Table, field: Floats, face: int) -> int:
    """A face at the lowest corner of this one that has a lower corner still; NONE at the bottom."""
    lowest = 3 * face
    for e in range(3 * face + 1, 3 * face + 3):
        if field[edges[e].vertex] < field[edges[lowest].vertex]:
            lowest = e
    best, least = NONE, field[edges[lowest].vertex]
    for clockwise in (False, True):
        spoke = lowest
        while spoke != NONE:
            value = min(field[edges[edges[spoke].next].vertex], field[edges[edges[spoke].prev].vertex])
            if value < least:
                best, least = wide(edges[spoke].face), value
            if clockwise:
                spoke = NONE if edges[spoke].twin == NONE else wide(edges[edges[spoke].twin].next)
            else:
                spoke = wide(edges[edges[spoke].prev].twin)
            spoke = NONE if spoke == lowest else spoke
    return best
