"""A team's turn to decide, once a trigger has fired."""

from fieldcraft.brain import vocabulary as words
from fieldcraft.brain.blackboard import BY_HAND, BY_RULES
from fieldcraft.brain.decision.atlas import Atlas, Desk
from fieldcraft.brain.decision.deciding import Doctrine, Mind, decide, take_stock
from fieldcraft.brain.decision.detours import choose_detour
from fieldcraft.brain.decision.influences import news_of_enemies
from fieldcraft.game.simulation.behaviours import goal_of
from fieldcraft.game.simulation.state import DECISION, TERM, World, log_event, log_note, view_of
from fieldcraft.jit.decorators import kernel
from fieldcraft.navmesh.mesh import NONE
from fieldcraft.primitives.tables import Row, Table
from fieldcraft.tactics.positioning.query import TERM_COUNT


@kernel
def command(world: World, side: int, mind: Mind, doctrine: Doctrine, atlas: Atlas, desk: Desk) -> None:
    team, view, size = world.sides[side], view_of(world, side), world.situation[0].team_size
    triggers, team.triggers = team.triggers, 0
    take_stock(view, mind, atlas.graph, triggers)
    tactical = len(doctrine.weighting) > 0
    rethink = tactical and doctrine.weighting[0].threats > 0.0 and news_of_enemies(view, world.charted[side])
    for me in range(size):
        bot, number = view.allies[me], side * size + me
        if not bot.alive or bot.control == BY_HAND:
            continue
        if bot.control == BY_RULES and decide(view, me, mind, doctrine, atlas, desk, world.answers[number]):
            log_event(world, DECISION, number, _concerns(bot, side, size), float(triggers))
            if bot.target == words.POSITION:
                k = mind.rules[bot.rule].detail
                _note_terms(world, number, doctrine.queries[k], world.answers[number], k)
        bot.rethink |= rethink
        if tactical and doctrine.weighting[0].items > 0.0 and world.situation[0].items > 0:
            goal, face = goal_of(view, me)
            bot.via = choose_detour(view, me, atlas, desk.influences, doctrine, goal, face)


@kernel
def _concerns(bot: Row, side: int, size: int) -> int:
    """The bot that an order is about, numbered over both teams."""
    if bot.target < words.FLAG:
        return int((1 - side if bot.target < words.CARRIER else side) * size + bot.subject)
    return NONE if bot.enemy == NONE else int((1 - side) * size + bot.enemy)


@kernel
def _note_terms(world: World, number: int, query: Row, answers: Table, k: int) -> None:
    bot = world.bots[number]
    for term in range(TERM_COUNT):
        if query.weights[term] != 0.0 or query.least[term] > 0.0:
            log_note(world, TERM, number, term, answers[k].scores[term], (bot.place_x, bot.place_y))
