"""The caller's own commands to a bot: an order with a behaviour, or move, turn and shoot by hand."""

import numbers
from collections.abc import Mapping, Sequence

import numpy as np

from fieldcraft.brain import vocabulary as words
from fieldcraft.brain.blackboard import ANY_ENEMY, BY_HAND, BY_ORDER, BY_RULES
from fieldcraft.brain.vocabulary import ATTACK, BEHAVIOURS, DEFEND, MOVE, PLACE_TARGETS, SNEAK, TARGETS
from fieldcraft.core.checks import as_index, as_point
from fieldcraft.core.errors import ArgumentError, suggest
from fieldcraft.crowd.state import ABSENT, DRIVEN, IDLE
from fieldcraft.game.engine import Engine
from fieldcraft.navmesh.mesh import NONE
from fieldcraft.tactics.footwork import step_weights

Target = int | str | Sequence[float]
Weights = bool | Mapping[str, float]

_PLACES = [place for place in PLACE_TARGETS if place != "interception"]


def drive(
    engine: Engine, bot: int, move: Sequence[float], face: Sequence[float] | None, shoot: int | bool | None
) -> None:
    bot = _number(engine, bot, "bot")
    throttle, look = as_point(move, "move"), (0.0, 0.0) if face is None else as_point(face, "face")
    if isinstance(shoot, numbers.Integral) and not isinstance(shoot, bool):
        enemy = _enemy(engine, bot, shoot)
    elif shoot in (None, False, True):
        enemy = ANY_ENEMY if shoot else NONE
    else:
        raise ArgumentError(f"shoot must be True, False or an enemy's number, not {shoot!r}.")
    row, agent = engine.world.bots[bot], engine.flock.agents[bot]
    row.control, row.enemy, row.rule, (row.place_x, row.place_y) = BY_HAND, enemy, NONE, look
    agent.aim_x, agent.aim_y = throttle
    if agent.state != ABSENT:
        agent.state, agent.leader = DRIVEN, NONE


def order(
    engine: Engine, bot: int, behaviour: str, target: Target, shoot: int | None, footwork: Weights = False
) -> None:
    bot, size = _number(engine, bot, "bot"), engine.settings.team_size
    is_switch = footwork is None or isinstance(footwork, bool | np.bool_)
    weights = None if is_switch and not footwork else step_weights(None if is_switch else footwork, "footwork")
    if behaviour not in BEHAVIOURS:
        raise ArgumentError(f"There is no behaviour {behaviour!r}. {suggest(str(behaviour), BEHAVIOURS)}")
    code, subject, place = BEHAVIOURS.index(behaviour), NONE, None
    if shoot is not None and code in (ATTACK, SNEAK, MOVE):
        raise ArgumentError(f"Only defend, flee and camp take an enemy to shoot, and {behaviour} does not.")
    enemy = NONE if shoot is None else _enemy(engine, bot, shoot)

    if code in (ATTACK, SNEAK):
        word, subject = words.NEAREST_ENEMY, _enemy(engine, bot, target)
        enemy = subject
    elif code == DEFEND or isinstance(target, numbers.Integral):
        other = _number(engine, target, "target")
        is_ally = other // size == bot // size
        if other == bot or (code == DEFEND and not is_ally):
            raise ArgumentError(f"Bot {bot} cannot {behaviour} with bot {other} as its target. Choose a team mate.")
        word, subject = words.NEAREST_ALLY if is_ally else words.NEAREST_ENEMY, other % size
    elif isinstance(target, str):
        if target not in _PLACES:
            raise ArgumentError(f"There is no place '{target}'. {suggest(target, _PLACES)}")
        word = list(TARGETS).index(target)
    else:
        word, place = words.POINT, engine.arena.standing_place(as_point(target, "target"))

    row = engine.world.bots[bot]
    is_new = (row.control, row.behaviour, row.target, row.subject, row.enemy) != (BY_ORDER, code, word, subject, enemy)
    release(engine, bot)
    (row.place_x, row.place_y), row.place_face = place or ((row.x, row.y), row.face)
    row.control, row.behaviour, row.target, row.subject, row.enemy = BY_ORDER, code, word, subject, enemy
    if weights is not None:
        row.has_footwork, row.footwork = True, weights
    if is_new:
        about = target if subject != NONE else shoot
        engine.record_order(bot, int(about) if isinstance(about, numbers.Integral) else NONE)


def release(engine: Engine, bot: int) -> None:
    """Hand a bot back to its team's rules. It stands where it is until they decide."""
    bot = _number(engine, bot, "bot")
    row, agent = engine.world.bots[bot], engine.flock.agents[bot]
    if row.control != BY_RULES:
        row.behaviour, row.target, row.subject, row.enemy = words.CAMP, words.HERE, NONE, NONE
        row.place_x, row.place_y, row.place_face = row.x, row.y, row.face
    row.control, row.rule, row.via, row.has_footwork = BY_RULES, NONE, NONE, False
    if agent.state == DRIVEN:
        agent.state = IDLE


def _number(engine: Engine, bot: object, name: str) -> int:
    return as_index(bot, name, 0, 2 * engine.settings.team_size - 1)


def _enemy(engine: Engine, bot: int, other: object) -> int:
    number, size = _number(engine, other, "an enemy"), engine.settings.team_size
    if number // size == bot // size:
        raise ArgumentError(f"Bot {number} is on bot {bot}'s own team. Red's bots come first, then blue's.")
    return number % size
