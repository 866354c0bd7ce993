"""A command comes from outside a team's rules. It is an order with a behaviour, or to move, turn and shoot by hand.

The environments run these kernels compiled, and Python's callers run the same ones interpreted.
"""

import numpy as np

from fieldcraft.brain import vocabulary as words
from fieldcraft.brain.blackboard import BY_HAND, Blackboard
from fieldcraft.crowd.state import ABSENT, CROSSING, DRIVEN, IDLE
from fieldcraft.jit.decorators import kernel
from fieldcraft.navmesh.mesh import NONE
from fieldcraft.primitives.tables import Row, row_type
from fieldcraft.tactics.positioning.footwork import STEP_TERM_COUNT

COMMAND = row_type(
    control=np.int64,
    behaviour=np.int64,
    target=np.int64,
    subject=np.int64,
    enemy=np.int64,
    face=np.int64,
    has_footwork=np.bool_,
    footwork=(np.float64, STEP_TERM_COUNT),
    has_gaze=np.bool_,
    gaze=np.int64,
    gaze_subject=np.int64,
    gaze_x=np.float64,
    gaze_y=np.float64,
    x=np.float64,  # where to go; by hand, where to look
    y=np.float64,
    move_x=np.float64,
    move_y=np.float64,
    crouches=np.bool_,
)


@kernel
def obey(bot: Row, agent: Row, command: Row) -> bool:
    """Give a bot a command. Returns whether it is an order that the bot did not have already."""
    same = bot.control == command.control and bot.behaviour == command.behaviour and bot.target == command.target
    same = same and bot.subject == command.subject and bot.enemy == command.enemy
    bot.control, bot.enemy, bot.rule = command.control, command.enemy, NONE
    bot.place_x, bot.place_y, bot.crouches = command.x, command.y, command.crouches
    if command.control == BY_HAND:
        agent.aim_x, agent.aim_y = command.move_x, command.move_y
        if agent.state == CROSSING:
            agent.resumes, agent.leader = DRIVEN, NONE
        elif agent.state != ABSENT:
            agent.state, agent.leader = DRIVEN, NONE
        return False
    bot.behaviour, bot.target, bot.subject = command.behaviour, command.target, command.subject
    bot.place_face, bot.via, bot.has_footwork = command.face, NONE, command.has_footwork
    bot.has_gaze, bot.gaze, bot.gaze_subject = command.has_gaze, command.gaze, command.gaze_subject
    bot.gazes, bot.gaze_x, bot.gaze_y = command.has_gaze and command.gaze == words.POINT, command.gaze_x, command.gaze_y
    for term in range(STEP_TERM_COUNT):
        bot.footwork[term] = command.footwork[term]
    if agent.state == DRIVEN:
        agent.state = IDLE
    elif agent.state == CROSSING and agent.resumes == DRIVEN:
        agent.resumes = IDLE
    return not same


@kernel
def subject_of(board: Blackboard, bot: Row) -> int:
    """The bot that an order is about, in the host's numbering; or NONE."""
    team = board.team[0]
    if bot.target < words.FLAG:
        return int((team.first_enemy if bot.target < words.CARRIER else team.first) + bot.subject)
    return NONE if bot.enemy == NONE else int(team.first_enemy + bot.enemy)
