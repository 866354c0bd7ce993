"""This module turns orders into goals for the crowd, finds the routes that it asks for by Field D*, and turns bots.

Each tick a host calls `set_goals`, the crowd's `update_goals`, `plan_routes`, the crowd's `move_agents` and
`cross_links`, and then `follow_bodies` and `turn_bots`. `agents` and `routes` are the team's own rows of the crowd.
"""

from fieldcraft.brain.behaviour.behaviours import next_stop, set_goal, turn_towards, wanted_facing
from fieldcraft.brain.behaviour.footwork import combat_step, predict_enemies
from fieldcraft.brain.behaviour.gaze import update_gaze
from fieldcraft.brain.blackboard import BY_HAND, NEVER, Blackboard, own_carrier, ticks_in
from fieldcraft.brain.context import BrainScratch, MapData
from fieldcraft.brain.decision.influences import note_players
from fieldcraft.brain.decision.rule_set import TacticalSettings
from fieldcraft.brain.event_log import WAYPOINT, EventLog, log_note
from fieldcraft.brain.items import BOOST_SPEED, lack_of_rounds
from fieldcraft.brain.link_map import best_link, has_links
from fieldcraft.brain.perception.hearing import route_length
from fieldcraft.brain.vocabulary import ATTACK, REACHED_GOAL, STUCK
from fieldcraft.crowd.crossing import body_position, end_route_at_link, link_ahead, start_crossing
from fieldcraft.crowd.routes import adopt_route
from fieldcraft.crowd.state import ARRIVED, CROSSING, DRIVEN, MOVING, STUCK_SECONDS
from fieldcraft.jit.decorators import kernel
from fieldcraft.navmesh.heights import has_heights
from fieldcraft.navmesh.links import FALL
from fieldcraft.navmesh.mesh import NONE, reweighted
from fieldcraft.paths.field_dstar.route import find_route, set_least_weight
from fieldcraft.primitives.geometry import Point, along, distance, sub, unit
from fieldcraft.primitives.tables import Row, Table, position, wide
from fieldcraft.tactics.influences import THREAT
from fieldcraft.tactics.occluders import feet_of, lifted, passes_solids
from fieldcraft.tactics.routing.costs import caution
from fieldcraft.tactics.routing.influence_map import weigh

_LEAST_STEP = 0.1  # radii, for a step that footwork commits to
_LINK_METRES = 1.2  # from its start, within which a bot that is driven along a link takes it
_LEDGE_METRES = 4.0
_PLAN_SECONDS = 0.3  # between two plans for one bot, so none waits longer


@kernel
def set_goals(board: Blackboard, agents: Table, map_data: MapData, scratch: BrainScratch) -> None:
    """Each bot takes the step that its footwork picks, or else goes where its order takes it."""
    situation, walking, sight, wary = board.situation[0], map_data.walking, map_data.sight, False
    for me in range(len(agents)):
        wary |= board.allies[me].has_footwork
    wary = wary and predict_enemies(board, sight, scratch.foes)
    for me in range(len(agents)):
        bot, agent = board.allies[me], agents[me]
        speed = situation.carrier_speed if own_carrier(board) == me else situation.speed
        agent.speed, bot.opponent = speed * BOOST_SPEED if situation.tick <= bot.boost_ends else speed, NONE
        bot.crouching = bot.alive and bot.crouches and agent.state != CROSSING
        agent.speed *= situation.crouch_speed if bot.crouching else 1.0
        if bot.alive and bot.control == BY_HAND and agent.state == DRIVEN and has_links(map_data.links):
            _take_link_ahead(agent, map_data, situation.scale)
        if not bot.alive or bot.control == BY_HAND:
            continue
        agent.speed *= 1.0 - board.team[0].speed_loss
        if bot.has_gaze:
            update_gaze(board, me, agent, map_data, scratch)
        if wary and bot.has_footwork and agent.state != CROSSING:
            stride, goal = agent.speed * situation.dt / walking.weights[bot.face], next_stop(board, me)[0]
            step, bot.opponent = combat_step(board, me, walking, sight, scratch, goal, stride)
            if bot.opponent != NONE:
                bot.crouching, agent.link = bot.crouching or scratch.fighter[0].crouches, NONE
                agent.state, agent.leader, (agent.aim_x, agent.aim_y) = DRIVEN, NONE, step
                continue
        set_goal(board, me, agent)


@kernel
def _take_link_ahead(agent: Row, map_data: MapData, metre: float) -> None:
    """For a bot that is driven by hand. Drops lie far apart along a ledge, and it may step off between them."""
    links, heading = map_data.links.links, unit((agent.aim_x, agent.aim_y))
    row = link_ahead(links, agent, heading, _LINK_METRES * metre)
    if row == NONE and agent.bumped:
        row, knee = (
            link_ahead(links, agent, heading, _LEDGE_METRES * metre),
            agent.z + 0.5 * map_data.sight.crouched_eye,
        )
        beyond = lifted(along(position(agent), heading, _LINK_METRES * metre), knee)
        is_ledge = has_heights(map_data.walking) and passes_solids(
            map_data.sight, lifted(position(agent), knee), beyond
        )
        row = row if row != NONE and links[row].motion == FALL and is_ledge else NONE
    if row != NONE:
        start_crossing(agent, row)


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
            _plan_way(board, agent, routes[me], map_data, scratch, least)
            agent.yields, agent.faithful = False, least > 0.0
            bot.last_plan, bot.rethink = board.situation[0].tick, False
            for k in range(agent.corners):
                log_note(log, WAYPOINT, board.team[0].first + me, bot, k, 0.0, feet_of(routes[me, k]))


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
        map_data.sight,
        map_data.samples,
        map_data.graph,
        scratch.influence_map,
        tactical.calm,
        weighting,
        players,
        scratch.weights,
    )


@kernel
def _plan_way(
    board: Blackboard, agent: Row, route: Table, map_data: MapData, scratch: BrainScratch, least: float
) -> None:
    """Give an agent its route to its aim, or to the first link of the way there."""
    goal, face, points = (agent.aim_x, agent.aim_y), wide(agent.aim_face), scratch.points
    row, by_links, walk = best_link(map_data.links, agent.face, face)
    takes_link = row != NONE and max(walk, map_data.cheapest * distance(position(agent), goal)) > by_links
    while True:
        if takes_link:
            goal, face = position(map_data.links.links[row]), wide(map_data.links.links[row].face)
        count = _find_route(board, agent, goal, face, map_data, scratch, least)
        if takes_link or row == NONE or route_length(points, count, goal) <= by_links:
            break
        takes_link = True
    adopt_route(map_data.walking, agent, route, points, count)
    if takes_link and count > 0:
        end_route_at_link(agent, route, map_data.links.links[row], row)


@kernel
def _find_route(
    board: Blackboard, agent: Row, goal: Point, face: int, map_data: MapData, scratch: BrainScratch, least: float
) -> int:
    """Under the scratch's tactical weights if `least`, the lowest factor in them, is above 0."""
    walking, known = map_data.walking, scratch.weights[:0]
    for k in range(0 if least > 0.0 else len(board.places)):
        if board.places[k].stand_x == goal[0] and board.places[k].stand_y == goal[1] and k != board.situation[0].flag:
            known = map_data.fields[k]
    weights = scratch.weights if least > 0.0 else walking.weights
    mesh = reweighted(walking, weights)
    set_least_weight(scratch.search, map_data.cheapest * (least if least > 0.0 else 1.0))
    return find_route(mesh, scratch.search, known, position(agent), agent.face, goal, face, scratch.points)


@kernel
def follow_bodies(board: Blackboard, agents: Table, links: Table) -> None:
    """Tell each bot what its agent has done."""
    for me in range(len(agents)):
        bot, agent = board.allies[me], agents[me]
        if bot.alive:
            if bot.has_footwork and distance(position(bot), position(agent)) > _LEAST_STEP * agent.radius:
                bot.step_x, bot.step_y = unit(sub(position(agent), position(bot)))
                bot.last_step = board.situation[0].tick
            (bot.x, bot.y, bot.z), bot.face = body_position(agent), agent.face
            if agent.state == CROSSING:
                bot.crossing, (bot.stand_x, bot.stand_y) = 1 + links[agent.link].motion, position(agent)
            elif bot.crossing:
                bot.crossing, bot.last_plan = 0, NEVER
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
