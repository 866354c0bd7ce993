"""A rule set is a priority list: the first rule whose condition holds and whose target exists gives the order."""

import math
from typing import NamedTuple

import numpy as np

from fieldcraft.brain import vocabulary as words
from fieldcraft.brain.blackboard import Blackboard
from fieldcraft.brain.context import BrainScratch, MapData
from fieldcraft.brain.decision.conditions import evaluate, is_true
from fieldcraft.brain.decision.facts import (
    note_belief_facts,
    note_bot_facts,
    note_ground_facts,
    note_rarer_facts,
    note_team_facts,
)
from fieldcraft.brain.decision.locations import locate_target
from fieldcraft.brain.decision.queries import answer_for, ask
from fieldcraft.brain.decision.targets import pick_enemy
from fieldcraft.jit.decorators import kernel
from fieldcraft.navmesh.mesh import NONE
from fieldcraft.primitives.tables import Floats, Row, Table, position, row_type, wide
from fieldcraft.tactics.positioning.footwork import STEP_TERM_COUNT
from fieldcraft.tactics.spatial.spot_graph import SpotGraph

RULE = row_type(
    start=np.int32,  # its condition's place in the code
    end=np.int32,
    crouch_end=np.int32,  # the condition for crouching follows that
    behaviour=np.int32,
    target=np.int32,  # a row of the targets
    gaze=np.int32,  # likewise, or NONE
    shoot=np.int32,  # an enemy word, or NONE
    has_footwork=np.bool_,
    footwork=(np.float64, STEP_TERM_COUNT),
    own_terms=(np.int8, STEP_TERM_COUNT),
)
STANCE = row_type(start=np.int32, end=np.int32, footwork=(np.float64, STEP_TERM_COUNT))
# Its condition is code[start:middle], and what it prefers is code[middle:end].
ROLE = row_type(start=np.int32, middle=np.int32, end=np.int32, bots=np.int32)
LOOK_AHEAD = row_type(start=np.int32, end=np.int32, every=np.int32)  # its condition, and the ticks between two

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
    targets: Table
    roles: Table
    stances: Table
    look_ahead: Table  # no rows for a team that keeps to its first plan
    code: Table
    facts: Table  # a row for each bot, and a last one for the team
    values: Floats  # the same memory as `facts`, [bot, variable]
    stack: Floats
    reads: tuple[bool, bool, bool]  # whether any condition has a rarer variable, one of the belief, one of the analysis
    tactical: TacticalSettings


@kernel
def update_facts(board: Blackboard, rule_set: RuleSet, graph: SpotGraph, triggers: int) -> None:
    """Work out every living bot's variables, and hand out the roles."""
    team, (rarer, belief, ground) = len(board.allies), rule_set.reads
    note_team_facts(board, rule_set.facts[team])
    for bit in range(_TRIGGER_COUNT):
        rule_set.values[team, _FIRST_TRIGGER + bit] = (triggers >> bit) & 1
    for me in range(len(board.allies)):
        if board.allies[me].alive:
            for variable in range(rule_set.values.shape[1]):
                rule_set.values[me, variable] = rule_set.values[team, variable]
            note_bot_facts(board, me, rule_set.facts[me])
            if rarer:
                note_rarer_facts(board, me, rule_set.facts[me])
            if belief:
                note_belief_facts(board, board.allies[me], graph, rule_set.facts[me])
            if ground:
                note_ground_facts(board, board.allies[me], graph, rule_set.facts[me])
    if len(rule_set.roles) > 0:
        _cast_roles(board, rule_set)


@kernel
def value_of(board: Blackboard, me: int, rule_set: RuleSet, start: int, end: int) -> float:
    """Of the expression code[start:end], for one bot."""
    return evaluate(rule_set.code, start, end, rule_set.values[me], board.variables[me], rule_set.stack)


@kernel
def _cast_roles(board: Blackboard, rule_set: RuleSet) -> None:
    """Roles are filled in order. Until all are, the variable `role` is still the one that each bot had."""
    allies = board.allies
    for me in range(len(allies)):
        allies[me].role = 0
    for number in range(len(rule_set.roles)):
        role = rule_set.roles[number]
        for _ in range(min(role.bots, len(allies))):
            best, most = NONE, -math.inf
            for me in range(len(allies)):
                free = allies[me].alive and allies[me].role == 0
                if free and is_true(value_of(board, me, rule_set, role.start, role.middle)):
                    liking = value_of(board, me, rule_set, role.middle, role.end)
                    if best == NONE or liking > most:
                        best, most = me, liking
            if best != NONE:
                allies[best].role = number + 1
    for me in range(len(allies)):
        rule_set.facts[me].role = allies[me].role


@kernel
def decide(board: Blackboard, me: int, rule_set: RuleSet, map_data: MapData, scratch: BrainScratch) -> bool:
    """Give a bot its order. Returns whether that differs from the one it had."""
    bot, tactical, targets = board.allies[me], rule_set.tactical, rule_set.targets
    for number in range(len(rule_set.rules)):
        rule = rule_set.rules[number]
        if not is_true(value_of(board, me, rule_set, rule.start, rule.end)):
            continue
        word, k = targets[rule.target].word, targets[rule.target].detail
        if word == words.POSITION:
            answer = answer_for(board, me, tactical.questions, k)
            if not ask(board, me, map_data, scratch, targets, tactical.questions[k], tactical.queries[k], answer):
                continue
            subject, place, face = wide(answer.spot), position(answer), wide(answer.face)
        else:
            subject, place, face = locate_target(board, me, map_data, scratch, targets[rule.target])
            if face == NONE:
                continue
        is_hunt = rule.behaviour == words.ATTACK or rule.behaviour == words.SNEAK
        enemy = subject if is_hunt else NONE if rule.shoot == NONE else pick_enemy(board, me, rule.shoot)
        changed = bot.rule != number or bot.subject != subject or bot.enemy != enemy
        if word != words.HERE or bot.rule != number:
            (bot.place_x, bot.place_y), bot.place_face = place, face
        bot.target, bot.subject, bot.enemy = word, subject, enemy
        _follow_rule(bot, rule, number, board.situation[0].tick)
        bot.crouches = rule.crouch_end > rule.end and is_true(value_of(board, me, rule_set, rule.end, rule.crouch_end))
        _take_stances(board, me, rule_set, rule)
        if rule.gaze != NONE:
            _set_gaze(board, me, map_data, scratch, targets[rule.gaze])
        return bool(changed)
    return False  # unreachable: every team's rules end with one that always applies


@kernel
def _follow_rule(bot: Row, rule: Row, number: int, tick: int) -> None:
    bot.rule_began = bot.rule_began if bot.rule == number else tick
    bot.behaviour, bot.rule, bot.has_footwork, bot.has_gaze = (
        rule.behaviour,
        number,
        rule.has_footwork,
        rule.gaze != NONE,
    )
    for term in range(STEP_TERM_COUNT):
        bot.footwork[term] = rule.footwork[term]


@kernel
def _take_stances(board: Blackboard, me: int, rule_set: RuleSet, rule: Row) -> None:
    for k in range(len(rule_set.stances) if rule.has_footwork else 0):
        stance = rule_set.stances[k]
        if is_true(value_of(board, me, rule_set, stance.start, stance.end)):
            for term in range(STEP_TERM_COUNT):
                if not (rule.own_terms[term] or math.isnan(stance.footwork[term])):
                    board.allies[me].footwork[term] = stance.footwork[term]


@kernel
def _set_gaze(board: Blackboard, me: int, map_data: MapData, scratch: BrainScratch, target: Row) -> None:
    bot = board.allies[me]
    bot.gaze = target.word
    if target.word != words.THREAT:
        bot.gaze_subject, p, face = locate_target(board, me, map_data, scratch, target)
        bot.has_gaze = bot.gazes = face != NONE
        bot.gaze_x, bot.gaze_y = p
