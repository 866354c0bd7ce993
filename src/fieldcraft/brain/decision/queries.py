"""This module asks a rule file's position queries, with what the blackboard holds."""

import numpy as np

from fieldcraft.brain import vocabulary as words
from fieldcraft.brain.blackboard import Blackboard
from fieldcraft.brain.context import BrainScratch, MapData
from fieldcraft.brain.decision.influences import note, note_expected, note_players
from fieldcraft.brain.decision.locations import locate_target
from fieldcraft.brain.decision.targets import pick_enemy
from fieldcraft.jit.decorators import kernel
from fieldcraft.navmesh.heights import height_at
from fieldcraft.navmesh.mesh import NONE
from fieldcraft.primitives.tables import Row, Table, position, row_type
from fieldcraft.tactics.influences import CLAIM, HELD, PLACE, TARGET
from fieldcraft.tactics.occluders import feet_of, lifted
from fieldcraft.tactics.positioning.query import pick_position
from fieldcraft.tactics.spatial.spot_graph import spot_at

# A position query's words; its numbers are a tactics QUERY in the same row of another table.
QUESTION = row_type(
    around=np.int32,  # this and the next are rows of the targets
    place=np.int32,
    enemy=np.int32,  # a word
    keep=np.int32,
    inertia=np.float64,
    unseen=np.float64,  # below 0 for a query that goes by where enemies were last seen
    for_squad=np.bool_,
)

_CLAIM_RADII, _HELD_RADII = 6.0, 3.0


@kernel
def ask(
    board: Blackboard,
    me: int,
    map_data: MapData,
    scratch: BrainScratch,
    targets: Table,
    question: Row,
    query: Row,
    answer: Row,
) -> bool:
    """Fill in the answer, unless it still stands. Returns whether there is a position."""
    bot, situation, influences, graph = board.allies[me], board.situation[0], scratch.influences, map_data.graph
    if situation.tick - answer.tick < question.keep:
        return bool(answer.spot != NONE)
    _, origin, face = locate_target(board, me, map_data, scratch, targets[question.around])
    place, place_face = origin, NONE
    if question.place != NONE:
        _, place, place_face = locate_target(board, me, map_data, scratch, targets[question.place])
    enemy = NONE if question.enemy == NONE else pick_enemy(board, me, question.enemy)
    if face == NONE or (question.place != NONE and place_face == NONE) or (question.enemy != NONE and enemy == NONE):
        return False

    if question.unseen < 0.0:
        count = note_players(board, me, influences)
    else:
        count = note_expected(board, me, map_data, spot_at(graph, face, origin), question.unseen, influences)
    for j in range(0 if question.for_squad else len(board.allies)):
        ally = board.allies[j]
        if ally.alive and j != me and ally.target == words.POSITION:
            claim = (ally.place_x, ally.place_y, 0.0)
            count = note(influences, count, CLAIM, claim, ally.place_face, 1.0, _CLAIM_RADII * situation.radius)
    if place_face != NONE:
        ground = lifted(place, height_at(map_data.walking, place_face, place))
        count = note(influences, count, PLACE, ground, place_face, 1.0, situation.shoot_range)
    if enemy != NONE:
        contact = board.enemies[enemy]
        count = note(influences, count, TARGET, feet_of(contact), contact.face, 1.0, bot.reach)
        influences[count - 1].facing_x, influences[count - 1].facing_y = contact.facing_x, contact.facing_y
    if question.inertia > 0.0 and bot.target == words.POSITION:
        held = (bot.place_x, bot.place_y, 0.0)
        count = note(influences, count, HELD, held, bot.place_face, question.inertia, _HELD_RADII * situation.radius)

    query.reach, meshes = bot.reach, (map_data.walking, map_data.sight)
    spot = pick_position(graph, meshes, scratch.spots, query, origin, face, influences[:count], answer.scores)
    answer.spot, answer.tick = spot, situation.tick
    if spot != NONE:
        (answer.x, answer.y), answer.face = position(scratch.spots.marks[spot]), scratch.spots.marks[spot].face
    return spot != NONE


@kernel
def answer_for(board: Blackboard, me: int, questions: Table, k: int) -> Row:
    return board.answers[0 if questions[k].for_squad else me, k]
