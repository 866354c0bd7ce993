"""A rule set is a priority list: the first rule whose condition holds and whose target exists gives the order."""

import math
from typing import NamedTuple

import numpy as np

from fieldcraft.brain import vocabulary as words
from fieldcraft.brain.blackboard import Blackboard
from fieldcraft.brain.context import BrainScratch, MapData
from fieldcraft.brain.decision.conditions import evaluate, is_true
from fieldcraft.brain.decision.facts import note_bot_facts, note_ground_facts, note_team_facts
from fieldcraft.brain.decision.interception import intercept
from fieldcraft.brain.decision.queries import ask
from fieldcraft.brain.decision.targets import pick_enemy, resolve
from fieldcraft.jit.decorators import kernel
from fieldcraft.navmesh.mesh import NONE
from fieldcraft.primitives.geometry import Point
from fieldcraft.primitives.tables import Floats, Row, Table, position, row_type, wide
from fieldcraft.tactics.positioning.footwork import STEP_TERM_COUNT
from fieldcraft.tactics.spatial.spot_graph import SpotGraph

RULE = row_type(
    start=np.int32,  # its condition's place in the code
    end=np.int32,
    behaviour=np.int32,
    target=np.int32,
    shoot=np.int32,  # an enemy word, or NONE
    detail=np.int32,  # the face of a POINT, or the query of a POSITION
    x=np.float64,
    y=np.float64,
    has_footwork=np.bool_,
    footwork=(np.float64, STEP_TERM_COUNT),
)
# Its condition is code[start:middle], and what it prefers is code[middle:end].
ROLE = row_type(start=np.int32, middle=np.int32, end=np.int32, bots=np.int32)

_FIRST_TRIGGER = list(words.VARIABLES).index(f"on_{next(iter(words.TRIGGERS))}")
_TRIGGER_COUNT = len(words.TRIGGERS)


class TacticalSettings(NamedTuple):
    """One team's position queries and tactical path costs."""

    questions: Table
    queries: Table
    weighting: Table  # no rows for a team that goes by the shortest way
    appetites: Floats
    calm: Floats  # the faces' weights with nobody about


class RuleSet(NamedTuple):
    """One team's rules as data, and the room to evaluate them in."""

    rules: Table
    roles: Table
    code: Table
    facts: Table  # a row a bot
    values: Floats  # the same memory as `facts`, [bot, variable]
    stack: Floats
    reads_ground: bool  # whether any condition has a variable of the analysis
    tactical: TacticalSettings


@kernel
def update_facts(board: Blackboard, rule_set: RuleSet, graph: SpotGraph, triggers: int) -> None:
    """Work out every living bot's variables, and hand out the roles."""
    note_team_facts(board, rule_set.facts[0])
    for bit in range(_TRIGGER_COUNT):
        rule_set.values[0, _FIRST_TRIGGER + bit] = (triggers >> bit) & 1
    for me in range(len(board.allies)):
        if board.allies[me].alive:
            for variable in range(rule_set.values.shape[1]):
                rule_set.values[me, variable] = rule_set.values[0, variable]
            note_bot_facts(board, me, rule_set.facts[me])
            if rule_set.reads_ground:
                note_ground_facts(board, board.allies[me], graph, rule_set.facts[me])
    if len(rule_set.roles) > 0:
        _cast_roles(board.allies, rule_set)


@kernel
def _cast_roles(allies: Table, rule_set: RuleSet) -> None:
    """Roles are filled in order. Until all are, the variable `role` is still the one that each bot had."""
    for me in range(len(allies)):
        allies[me].role = 0
    for number in range(len(rule_set.roles)):
        role = rule_set.roles[number]
        for _ in range(min(role.bots, len(allies))):
            best, most = NONE, -math.inf
            for me in range(len(allies)):
                free = allies[me].alive and allies[me].role == 0
                if free and is_true(
                    evaluate(rule_set.code, role.start, role.middle, rule_set.values[me], rule_set.stack)
                ):
                    liking = evaluate(rule_set.code, role.middle, role.end, rule_set.values[me], rule_set.stack)
                    if best == NONE or liking > most:
                        best, most = me, liking
            if best != NONE:
                allies[best].role = number + 1
    for me in range(len(allies)):
        rule_set.facts[me].role = allies[me].role


@kernel
def decide(board: Blackboard, me: int, rule_set: RuleSet, map_data: MapData, scratch: BrainScratch) -> bool:
    """Give a bot its order. Returns whether that differs from the one it had."""
    bot, tactical = board.allies[me], rule_set.tactical
    for number in range(len(rule_set.rules)):
        rule = rule_set.rules[number]
        if not is_true(evaluate(rule_set.code, rule.start, rule.end, rule_set.values[me], rule_set.stack)):
            continue
        subject, place, face = NONE, (rule.x, rule.y), wide(rule.detail)
        if rule.target < words.HERE:
            subject, place, face = resolve(board, me, rule.target), position(bot), wide(bot.face)
            if subject == NONE:
                continue
        elif rule.target == words.HERE:
            place, face = position(bot), wide(bot.face)
        elif rule.target == words.INTERCEPTION:
            place, face = intercept(board, me, map_data)
        elif rule.target == words.POSITION:
            k = rule.detail
            subject = ask(
                board, me, map_data, scratch, tactical.questions[k], tactical.queries[k], board.answers[me, k]
            )
            if subject == NONE:
                continue
            place, face = position(map_data.graph.spots[subject]), wide(map_data.graph.spots[subject].face)
        if face != NONE:
            enemy = NONE if rule.shoot == NONE else pick_enemy(board, me, rule.shoot)
            is_hunt = rule.behaviour == words.ATTACK or rule.behaviour == words.SNEAK
            return _give_order(bot, rule, number, subject, subject if is_hunt else enemy, place, face)
    return False  # unreachable: every team's rules end with one that always applies


@kernel
def _give_order(bot: Row, rule: Row, number: int, subject: int, enemy: int, place: Point, face: int) -> bool:
    changed = bot.rule != number or bot.subject != subject or bot.enemy != enemy
    if rule.target != words.HERE or bot.rule != number:
        bot.place_x, bot.place_y, bot.place_face = place[0], place[1], face
    bot.behaviour, bot.target, bot.subject, bot.enemy, bot.rule = rule.behaviour, rule.target, subject, enemy, number
    bot.has_footwork = rule.has_footwork
    for term in range(STEP_TERM_COUNT):
        bot.footwork[term] = rule.footwork[term]
    return bool(changed)
