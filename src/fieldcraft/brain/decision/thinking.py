"""The decision loop, which a host runs for a team whenever one of its triggers has fired."""

from fieldcraft.brain import vocabulary as words
from fieldcraft.brain.blackboard import BY_HAND, BY_RULES, Blackboard
from fieldcraft.brain.context import BrainScratch, MapData
from fieldcraft.brain.decision.detours import choose_detour
from fieldcraft.brain.decision.influences import threats_have_changed
from fieldcraft.brain.decision.rule_set import RuleSet, decide, update_facts
from fieldcraft.brain.decision.targets import goal_of
from fieldcraft.brain.event_log import DECISION, TERM, EventLog, log_event, log_note
from fieldcraft.brain.orders import subject_of
from fieldcraft.jit.decorators import kernel
from fieldcraft.primitives.tables import Row
from fieldcraft.tactics.positioning.query import TERM_COUNT


@kernel
def think(board: Blackboard, rule_set: RuleSet, map_data: MapData, scratch: BrainScratch, log: EventLog) -> None:
    team, tactical = board.team[0], rule_set.tactical
    triggers, team.triggers = team.triggers, 0
    update_facts(board, rule_set, map_data.graph, triggers)
    has_costs = len(tactical.weighting) > 0
    rethink = has_costs and tactical.weighting[0].threats > 0.0 and threats_have_changed(board)
    for me in range(len(board.allies)):
        bot = board.allies[me]
        if not bot.alive or bot.control == BY_HAND:
            continue
        if bot.control == BY_RULES and decide(board, me, rule_set, map_data, scratch):
            log_event(log, DECISION, team.first + me, bot, subject_of(board, bot), float(triggers))
            if bot.target == words.POSITION:
                k = rule_set.rules[bot.rule].detail
                _log_terms(log, team.first + me, bot, tactical.queries[k], board.answers[me, k])
        bot.rethink |= rethink
        if has_costs and tactical.weighting[0].items > 0.0 and board.situation[0].items > 0:
            goal, face = goal_of(board, me)
            bot.via = choose_detour(board, me, map_data, tactical, goal, face)


@kernel
def _log_terms(log: EventLog, number: int, bot: Row, query: Row, answer: Row) -> None:
    for term in range(TERM_COUNT):
        if query.weights[term] != 0.0 or query.least[term] > 0.0:
            log_note(log, TERM, number, bot, term, answer.scores[term], (bot.place_x, bot.place_y))
