"""A rule file's position queries, asked with what the blackboard holds."""

import numpy as np

from fieldcraft.brain import vocabulary as words
from fieldcraft.brain.blackboard import Blackboard
from fieldcraft.brain.context import BrainScratch, MapData
from fieldcraft.brain.decision.influences import note, note_players
from fieldcraft.brain.decision.interception import intercept
from fieldcraft.brain.decision.targets import location_of, pick_enemy, resolve
from fieldcraft.jit.decorators import kernel
from fieldcraft.navmesh.mesh import NONE
from fieldcraft.primitives.geometry import Point
from fieldcraft.primitives.tables import Row, position, row_type, wide
from fieldcraft.tactics.influences import CLAIM, PLACE, TARGET
from fieldcraft.tactics.positioning.query import pick_position

# A position query's words; its numbers are a tactics QUERY in the same row of another table.
QUESTION = row_type(around=np.int32, enemy=np.int32, place=np.int32, keep=np.int32)

_CLAIM_RADII = 6.0


@kernel
def ask(
    board: Blackboard, me: int, map_data: MapData, scratch: BrainScratch, question: Row, query: Row, answer: Row
) -> int:
    """The spot that a position query picks for a bot, or NONE. An answer stands for the query's `keep` ticks."""
    bot, situation, influences = board.allies[me], board.situation[0], scratch.influences
    if situation.tick - answer.tick < question.keep:
        return wide(answer.spot)
    origin, face = _point_of(board, me, map_data, question.around)
    place, place_face = _point_of(board, me, map_data, question.place)
    enemy = NONE if question.enemy == NONE else pick_enemy(board, me, question.enemy)
    if face == NONE or (question.place != NONE and place_face == NONE) or (question.enemy != NONE and enemy == NONE):
        return NONE

    count = note_players(board, me, influences)
    for j in range(len(board.allies)):
        ally = board.allies[j]
        if ally.alive and j != me and ally.target == words.POSITION:
            claim = (ally.place_x, ally.place_y)
            count = note(influences, count, CLAIM, claim, ally.place_face, 1.0, _CLAIM_RADII * situation.radius)
    if place_face != NONE:
        count = note(influences, count, PLACE, place, place_face, 1.0, situation.shoot_range)
    if enemy != NONE:
        contact = board.enemies[enemy]
        count = note(influences, count, TARGET, position(contact), contact.face, 1.0, bot.reach)
        influences[count - 1].facing_x, influences[count - 1].facing_y = contact.facing_x, contact.facing_y
    spot = pick_position(
        map_data.graph, map_data.sight.mesh, scratch.spots, query, origin, face, influences[:count], answer.scores
    )
    answer.spot, answer.tick = spot, situation.tick
    return spot


@kernel
def _point_of(board: Blackboard, me: int, map_data: MapData, word: int) -> tuple[Point, int]:
    """Where a target word points; the face is NONE if nowhere."""
    bot = board.allies[me]
    if word == words.HERE:
        return position(bot), wide(bot.face)
    if word == words.INTERCEPTION:
        return intercept(board, me, map_data)
    subject = NONE if word == NONE else resolve(board, me, word)
    return ((0.0, 0.0), NONE) if subject == NONE else location_of(board, word, subject)
