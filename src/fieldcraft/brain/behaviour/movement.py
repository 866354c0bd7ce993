"""This module turns orders into goals for the crowd, finds the routes that it asks for by Field D*, and turns bots.

Each tick a host calls `set_goals`, the crowd's `update_goals`, `plan_routes`, the crowd's `move_agents`, and then
`follow_bodies` and `turn_bots`. `agents` and `routes` are the team's own rows of the crowd.
"""

from fieldcraft.brain.behaviour.behaviours import next_stop, set_goal, turn_towards, wanted_facing
from fieldcraft.brain.behaviour.footwork import combat_step, predict_enemies
from fieldcraft.brain.behaviour.gaze import update_gaze
from fieldcraft.brain.blackboard import BY_HAND, Blackboard, own_carrier, ticks_in
from fieldcraft.brain.context import BrainScratch, MapData
from fieldcraft.brain.decision.influences import note_players
from fieldcraft.brain.decision.rule_set import TacticalSettings
from fieldcraft.brain.event_log import WAYPOINT, EventLog, log_note
from fieldcraft.brain.items import BOOST_SPEED, lack_of_rounds
from fieldcraft.brain.vocabulary import ATTACK, REACHED_GOAL, STUCK
from fieldcraft.crowd.routes import adopt_route
from fieldcraft.crowd.state import ARRIVED, DRIVEN, MOVING, STUCK_SECONDS
from fieldcraft.jit.decorators import kernel
from fieldcraft.navmesh.mesh import NONE, reweighted
from fieldcraft.paths.field_dstar.route import find_route, set_least_weight
from fieldcraft.primitives.geometry import distance, sub, unit
from fieldcraft.primitives.tables import Row, Table, position
from fieldcraft.tactics.influences import THREAT
from fieldcraft.tactics.routing.costs import caution
from fieldcraft.tactics.routing.influence_map import weigh

_LEAST_STEP = 0.1  # radii, for a step that footwork commits to
_PLAN_SECONDS = 0.3  # between two plans for one bot, so none waits longer


@kernel
def set_goals(board: Blackboard, agents: Table, map_data: MapData, scratch: BrainScratch) -> None:
    """Each bot takes the step that its footwork picks, or else goes where its order takes it."""
    situation, walking, seeing, wary = board.situation[0], map_data.walking, map_data.sight.mesh, False
    for me in range(len(agents)):
        wary |= board.allies[me].has_footwork
    wary = wary and predict_enemies(board, seeing, scratch.foes)
    for me in range(len(agents)):
        bot, agent = board.allies[me], agents[me]
        speed = situation.carrier_speed if own_carrier(board) == me else situation.speed
        agent.speed, bot.opponent = speed * BOOST_SPEED if situation.tick <= bot.boost_ends else speed, NONE
        if not bot.alive or bot.control == BY_HAND:
            continue
        agent.speed *= 1.0 - board.team[0].speed_loss
        if bot.has_gaze:
            update_gaze(board, me, agent, map_data, scratch)
        if wary and bot.has_footwork:
            stride, goal = agent.speed * situation.dt / walking.weights[bot.face], next_stop(board, me)[0]
            step, bot.opponent = combat_step(board, me, walking, seeing, scratch, goal, stride)
            if bot.opponent != NONE:
                agent.state, agent.leader, (agent.aim_x, agent.aim_y) = DRIVEN, NONE, step
                continue
        set_goal(board, me, agent)


@kernel
def plan_routes(
    board: Blackboard,
    agents: Table,
    routes: Table,
    tactical: TacticalSettings,
    map_data: MapData,
    scratch: BrainScratch,
    log: EventLog,
) -> None:
    for me in range(len(agents)):
        bot, agent = board.allies[me], agents[me]
        if _needs_plan(bot, agent, board.situation[0]):
            least = _weigh_ground(board, me, tactical, map_data, scratch)
            count = _find_route(board, agent, map_data, scratch, least)
            adopt_route(map_data.walking, agent, routes[me], scratch.points, count)
            agent.yields, agent.faithful = False, least > 0.0
            bot.last_plan, bot.rethink = board.situation[0].tick, False
            for k in range(agent.corners):
                log_note(log, WAYPOINT, board.team[0].first + me, bot, k, 0.0, position(routes[me, k]))


@kernel
def _needs_plan(bot: Row, agent: Row, situation: Row) -> bool:
    if not (agent.wants_route or (bot.rethink and agent.state == MOVING)):
        return False
    is_due = situation.tick - bot.last_plan >= ticks_in(_PLAN_SECONDS, situation)
    return bool(is_due and (agent.state == MOVING or agent.state == ARRIVED))


@kernel
def _weigh_ground(
    board: Blackboard, me: int, tactical: TacticalSettings, map_data: MapData, scratch: BrainScratch
) -> float:
    """Fill in the scratch's weights for a bot. Returns the least factor in them, or 0 if the terrain's own will do."""
    bot, situation = board.allies[me], board.situation[0]
    if len(tactical.weighting) == 0 or (bot.behaviour == ATTACK and board.sight[me, bot.enemy]):
        return 0.0  # a bot that has its target in sight would only lose it by taking cover
    weighting, count, threatened = tactical.weighting[0], note_players(board, me, scratch.influences), False
    for k in range(count):
        if scratch.influences[k].kind == THREAT:
            scratch.influences[k].strength *= caution(
                bot.health / situation.max_health, 1.0 - lack_of_rounds(bot, situation)
            )
            threatened = weighting.threats > 0.0 or weighting.allies > 0.0
    if not threatened and weighting.exposure == 0.0 and weighting.cover == 0.0:
        return 0.0
    players = scratch.influences[: count if threatened else 0]
    return weigh(
        map_data.sight.mesh, map_data.samples, scratch.influence_map, tactical.calm, weighting, players, scratch.weights
    )


@kernel
def _find_route(board: Blackboard, agent: Row, map_data: MapData, scratch: BrainScratch, least: float) -> int:
    """Under the scratch's tactical weights if `least`, the lowest factor in them, is above 0."""
    walking, goal, known = map_data.walking, (agent.aim_x, agent.aim_y), scratch.weights[:0]
    for k in range(0 if least > 0.0 else len(board.places)):
        if board.places[k].stand_x == goal[0] and board.places[k].stand_y == goal[1] and k != board.situation[0].flag:
            known = map_data.fields[k]
    weights = scratch.weights if least > 0.0 else walking.weights
    mesh = reweighted(walking, weights)
    set_least_weight(scratch.search, map_data.cheapest * (least if least > 0.0 else 1.0))
    return find_route(mesh, scratch.search, known, position(agent), agent.face, goal, agent.aim_face, scratch.points)


@kernel
def follow_bodies(board: Blackboard, agents: Table) -> None:
    """Tell each bot what its agent has done."""
    for me in range(len(agents)):
        bot, agent = board.allies[me], agents[me]
        if bot.alive:
            if bot.has_footwork and distance(position(bot), position(agent)) > _LEAST_STEP * agent.radius:
                bot.step_x, bot.step_y = unit(sub(position(agent), position(bot)))
                bot.last_step = board.situation[0].tick
            bot.x, bot.y, bot.face = agent.x, agent.y, agent.face
            at_goal = agent.state == ARRIVED and not agent.wants_route
            stuck = agent.state == MOVING and agent.waited >= STUCK_SECONDS
            # One that keeps up with a moving bot arrives on every tick, which is no news.
            if at_goal and not bot.at_goal and agent.leader < 0:
                board.team[0].triggers |= REACHED_GOAL
            if stuck and not bot.stuck:
                board.team[0].triggers |= STUCK
            bot.at_goal, bot.stuck = at_goal, stuck


@kernel
def turn_bots(board: Blackboard, agents: Table) -> None:
    situation = board.situation[0]
    for me in range(len(agents)):
        bot = board.allies[me]
        if bot.alive:
            turn_towards(bot, wanted_facing(board, bot, agents[me]), situation.turn_cos, situation.turn_sin)
