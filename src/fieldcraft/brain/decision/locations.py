"""This module finds where a target is: one that a rule goes to or faces, or that a position query searches round."""

import numpy as np

from fieldcraft.brain import vocabulary as words
from fieldcraft.brain.blackboard import NEVER, Blackboard, ground_of, latest_noise
from fieldcraft.brain.context import BrainScratch, MapData
from fieldcraft.brain.decision.interception import intercept
from fieldcraft.brain.decision.search import pick_search
from fieldcraft.brain.decision.targets import central_ally, location_of, pick_named, resolve
from fieldcraft.jit.decorators import kernel
from fieldcraft.navmesh.mesh import NONE
from fieldcraft.primitives.geometry import Point
from fieldcraft.primitives.tables import Row, position, row_type, wide

# `word` is one of the vocabulary's codes. `detail` is the face of a POINT, the query of a POSITION, or a NAMED place.
# A point that is a goal is moved to where a bot can stand, and one to face is not.
TARGET_SPEC = row_type(word=np.int32, detail=np.int32, x=np.float64, y=np.float64, z=np.float64, is_goal=np.bool_)


@kernel
def locate_target(
    board: Blackboard, me: int, map_data: MapData, scratch: BrainScratch, target: Row
) -> tuple[int, Point, int]:
    """The bot, place or spot that a target picks, if any; its point; and the face there, which is NONE for nowhere."""
    word, subject = target.word, NONE
    if word < words.HERE or word == words.NAMED:
        subject = resolve(board, me, word) if word < words.HERE else pick_named(board, me, target.detail)
        if subject != NONE:
            p, face = location_of(board, word, subject)
            return subject, p, face
    elif word == words.HERE or word == words.SQUAD:
        bot = board.allies[me if word == words.HERE else central_ally(board)]
        return NONE, ground_of(bot), wide(bot.face)
    elif word == words.POINT:
        return NONE, position(target), wide(target.detail)
    elif word == words.INTERCEPTION:
        p, face = intercept(board, me, map_data)
        return NONE, p, face
    elif word == words.NOISE and latest_noise(board).tick != NEVER:
        return NONE, position(latest_noise(board)), wide(latest_noise(board).face)
    elif word == words.SEARCH:
        subject = pick_search(board, me, map_data, scratch)
        if subject != NONE:
            return subject, position(map_data.graph.spots[subject]), wide(map_data.graph.spots[subject].face)
    return NONE, (0.0, 0.0), NONE
