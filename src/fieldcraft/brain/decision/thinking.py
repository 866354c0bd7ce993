"""This is the decision loop, which a host runs for a team whenever one of its triggers has fired."""

from fieldcraft.brain import vocabulary as words
from fieldcraft.brain.blackboard import BY_HAND, BY_RULES, Blackboard
from fieldcraft.brain.context import BrainScratch, MapData
from fieldcraft.brain.decision.conditions import is_true
from fieldcraft.brain.decision.detours import choose_detour
from fieldcraft.brain.decision.influences import threats_have_changed
from fieldcraft.brain.decision.queries import answer_for
from fieldcraft.brain.decision.rule_set import RuleSet, decide, update_facts, value_of
from fieldcraft.brain.decision.targets import goal_of
from fieldcraft.brain.event_log import DECISION, PLAN, TERM, EventLog, log_event, log_note
from fieldcraft.brain.orders import subject_of
from fieldcraft.jit.decorators import kernel
from fieldcraft.primitives.tables import Row
from fieldcraft.tactics.positioning.terms import TERM_COUNT


@kernel
def think(board: Blackboard, rule_set: RuleSet, map_data: MapData, scratch: BrainScratch, log: EventLog) -> None:
    team, tactical = board.team[0], rule_set.tactical
    triggers, team.triggers = team.triggers, 0
    update_facts(board, rule_set, map_data.graph, triggers)
    if len(rule_set.look_ahead) > 0:
        _mind_plans(board, rule_set, log)
    has_costs = len(tactical.weighting) > 0
    rethink = has_costs and tactical.weighting[0].threats > 0.0 and threats_have_changed(board)
    for me in range(len(board.allies)):
        bot = board.allies[me]
        if not bot.alive or bot.control == BY_HAND:
            continue
        if bot.control == BY_RULES and decide(board, me, rule_set, map_data, scratch):
            log_event(log, DECISION, team.first + me, bot, subject_of(board, bot), float(triggers))
            if bot.target == words.POSITION:
                k = rule_set.targets[rule_set.rules[bot.rule].target].detail
                answer = answer_for(board, me, tactical.questions, k)
                _log_terms(log, team.first + me, bot, tactical.queries[k], answer, map_data.graph.spots[answer.spot].z)
        bot.rethink |= rethink
        if has_costs and tactical.weighting[0].items > 0.0 and board.situation[0].items > 0:
            goal, face = goal_of(board, me)
            bot.via = choose_detour(board, me, map_data, tactical, goal, face)


@kernel
def _mind_plans(board: Blackboard, rule_set: RuleSet, log: EventLog) -> None:
    """Ask the host for a look ahead if one is due. While the condition holds for no bot, the first plan stands."""
    team, look_ahead, tick, holds = board.team[0], rule_set.look_ahead[0], board.situation[0].tick, False
    for me in range(len(board.allies)):
        holds |= board.allies[me].alive and is_true(value_of(board, me, rule_set, look_ahead.start, look_ahead.end))
    if holds and tick >= team.plan_due:
        team.wants_plan, team.plan_due = True, tick + look_ahead.every
    elif not holds and team.plan != 0:
        team.plan = 0
        log_note(log, PLAN, team.first, board.allies[0], 0, 0.0, (1.0, 0.0, 0.0))
        for me in range(len(board.allies)):
            rule_set.facts[me].plan = 0.0


@kernel
def _log_terms(log: EventLog, number: int, bot: Row, query: Row, answer: Row, z: float) -> None:
    for term in range(TERM_COUNT):
        if query.weights[term] != 0.0 or query.least[term] > 0.0:
            log_note(log, TERM, number, bot, term, answer.scores[term], (bot.place_x, bot.place_y, z))
