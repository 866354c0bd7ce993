"""Actions as commands: each is what a Python team's `Drive` or `Order` would be. The layouts of actions are public."""

import math

import numpy as np

from fieldcraft.brain import vocabulary as words
from fieldcraft.brain.blackboard import (
    ANY_ENEMY,
    BY_HAND,
    BY_ORDER,
    NEVER,
    Blackboard,
    facing,
    ground_of,
    is_known,
    latest_noise,
)
from fieldcraft.brain.orders import COMMAND
from fieldcraft.brain.settings import TICK_SECONDS
from fieldcraft.brain.vocabulary import ATTACK, CAMP, DEFEND, MOVE, SNEAK
from fieldcraft.env.flow_field import RAYS, FlowFields
from fieldcraft.env.sensors import RAY_METRES, cast_ray, rank_others, ray_direction
from fieldcraft.jit.decorators import entry, kernel
from fieldcraft.navmesh.heights import locate_near
from fieldcraft.navmesh.mesh import NONE
from fieldcraft.primitives.geometry import Point, add, along, left_of, rotate, scale
from fieldcraft.primitives.tables import Floats, Row, Table, wide
from fieldcraft.tactics.positioning.footwork import DEFAULT_FOOTWORK

CONTROLS = ("ahead", "left", "turn", "shoot")
CHOICES = ("behaviour", "target", "footwork")
BEHAVIOURS = ("attack", "defend", "move", "flee", "camp", "sneak")
# The targets are these places, the end of each ray, the team mates and the enemies.
PLACES = ("here", "flag", "base", "enemy_base", "patrol", "item", "health_item")
ADDED_TARGETS = ("next_zone", "noise")  # after all those, from version 1 on

_BEHAVIOUR_CODES = np.array([words.BEHAVIOURS.index(name) for name in BEHAVIOURS])
_PLACE_CODES = np.array([list(words.TARGETS).index(name) for name in PLACES])
_FIRST_ALLY = len(PLACES) + RAYS
_SHORT_OF_THE_WALL = 0.9


def choice_counts(team_size: int, version: int) -> tuple[int, int, int]:
    """How many values each of an order's `CHOICES` can take."""
    return len(BEHAVIOURS), _FIRST_ALLY + 2 * team_size - 1 + (version >= 1) * len(ADDED_TARGETS), 2


def new_commands(count: int) -> Table:
    commands = np.zeros(count, COMMAND)
    commands["footwork"] = list(DEFAULT_FOOTWORK.values())
    return commands


def full_turn(turn_rate: float, ticks: int) -> float:
    """The angle that a turn of 1 stands for, in radians: what a bot can do in a step, short of facing about."""
    return math.radians(min(179.0, turn_rate * TICK_SECONDS * ticks))


@entry
def decode_side(board: Blackboard, flow: FlowFields, actions: Floats, turn: float, commands: Table) -> int:
    """Fill in a command for each row of `actions`. `turn` is the `full_turn`."""
    for me in range(len(actions)):
        if actions.shape[1] == len(CONTROLS):
            _drive(board.allies[me], actions[me], turn, commands[me])
        else:
            rank_others(board, me, flow)
            _aim(board, me, flow, int(actions[me, 1]), commands[me])
            _order(board, flow.order[1, 0], _BEHAVIOUR_CODES[int(actions[me, 0])], commands[me])
            commands[me].has_footwork = actions[me, 2] > 0.0
    return 0


@kernel
def _drive(bot: Row, action: Floats, turn: float, command: Row) -> None:
    ahead, left, share = _clipped(action[0]), _clipped(action[1]), _clipped(action[2])
    command.control, command.enemy = BY_HAND, ANY_ENEMY if action[3] > 0.0 else NONE
    command.move_x, command.move_y = add(scale(facing(bot), ahead), scale(left_of(facing(bot)), left))
    command.x, command.y = (0.0, 0.0) if share == 0.0 else _turned(facing(bot), share * turn)


@kernel
def _clipped(value: float) -> float:
    return min(1.0, max(-1.0, value))


@kernel
def _turned(direction: Point, angle: float) -> Point:
    """By Lambert's fraction for the tangent of a quarter of the angle: maths libraries differ in the last bit."""
    x = angle / 4.0
    t = x * (105.0 - 10.0 * x * x) / (105.0 - x * x * (45.0 - x * x))
    cosine, sine = (1.0 - t * t) / (1.0 + t * t), 2.0 * t / (1.0 + t * t)
    return rotate(rotate(direction, cosine, sine), cosine, sine)


@kernel
def _aim(board: Blackboard, me: int, flow: FlowFields, target: int, command: Row) -> None:
    """A target that is not there, such as a dead bot, is "here"."""
    bot, mesh, first_enemy = board.allies[me], flow.map_data.walking, _FIRST_ALLY + len(board.allies) - 1
    first_added = first_enemy + len(board.enemies)
    command.target, command.subject, (command.x, command.y), command.face = words.HERE, NONE, ground_of(bot), bot.face
    if target < len(PLACES):
        command.target = _PLACE_CODES[target]
    elif target < _FIRST_ALLY:
        ray = target - len(PLACES)
        reach = cast_ray(flow, bot, ray, RAY_METRES * board.situation[0].scale)
        point = along(ground_of(bot), ray_direction(bot, ray), _SHORT_OF_THE_WALL * reach)
        face = locate_near(mesh, bot.face, ground_of(bot), point)
        if face != NONE:
            command.target, command.x, command.y, command.face = words.POINT, point[0], point[1], face
    elif target < first_enemy:
        ally = flow.order[0, target - _FIRST_ALLY]
        if board.allies[ally].alive:
            command.target, command.subject = words.NEAREST_ALLY, ally
    elif target == first_added:
        command.target = words.NEXT_ZONE
    elif target > first_added:
        noise = latest_noise(board)
        if noise.tick != NEVER:
            command.target, command.x, command.y, command.face = words.POINT, noise.x, noise.y, noise.face
    elif board.enemies[flow.order[1, target - first_enemy]].alive:
        command.target, command.subject = words.NEAREST_ENEMY, flow.order[1, target - first_enemy]


@kernel
def _order(board: Blackboard, nearest: int, behaviour: int, command: Row) -> None:
    """Every pair of behaviour and target means something, so that a policy needs no mask."""
    enemy = wide(nearest) if is_known(board.enemies[nearest], board.situation[0]) else NONE
    if command.target == words.NEAREST_ENEMY:
        enemy = command.subject
    if behaviour in (ATTACK, SNEAK):
        if enemy == NONE:
            behaviour = MOVE
        else:
            command.target, command.subject = words.NEAREST_ENEMY, enemy
    elif behaviour == DEFEND and command.target != words.NEAREST_ALLY:
        behaviour = CAMP
    command.control, command.behaviour, command.enemy = BY_ORDER, behaviour, NONE if behaviour == MOVE else enemy
