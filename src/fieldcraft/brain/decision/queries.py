"""A team's position queries."""

import numpy as np

from fieldcraft.brain import vocabulary as words
from fieldcraft.brain.blackboard import View
from fieldcraft.brain.decision.atlas import Atlas, Desk
from fieldcraft.brain.decision.influences import note, note_players
from fieldcraft.brain.decision.interception import intercept
from fieldcraft.brain.decision.targets import pick_enemy, resolve, whereabouts
from fieldcraft.jit.decorators import kernel
from fieldcraft.navmesh.mesh import NONE
from fieldcraft.primitives.geometry import Point
from fieldcraft.primitives.tables import Row, position, row_type, wide
from fieldcraft.tactics.influences import CLAIM, PLACE, TARGET
from fieldcraft.tactics.positioning.query import TERM_COUNT, pick_position

# A position query's words; its numbers are a tactics QUERY in the same row of another table.
QUESTION = row_type(around=np.int32, enemy=np.int32, place=np.int32, keep=np.int32)
ANSWER = row_type(spot=np.int32, tick=np.int32, scores=(np.float64, TERM_COUNT))

_CLAIM_RADII = 6.0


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
        atlas.graph, atlas.seeing, desk.scratch, query, origin, face, influences[:count], answer.scores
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
