"""Moving the bots: their orders become goals for the crowd, and Field D* finds the routes that it asks for."""

from typing import NamedTuple

from fieldcraft.brain.blackboard import BY_HAND, FLAG_NOW, TICK_SECONDS, View
from fieldcraft.brain.decision.atlas import Atlas, Desk
from fieldcraft.brain.decision.deciding import Doctrine
from fieldcraft.brain.decision.influences import caution, note_players
from fieldcraft.brain.decision.skirmishing import Skirmish, foresee, skirmish
from fieldcraft.brain.decision.targets import carrier_of
from fieldcraft.brain.items import BOOST_SPEED
from fieldcraft.brain.vocabulary import ATTACK, REACHED_GOAL, STUCK
from fieldcraft.crowd.mesh_set import MeshSet
from fieldcraft.crowd.routes import adopt_route
from fieldcraft.crowd.state import ARRIVED, DRIVEN, MOVING, STUCK_SECONDS, CrowdScratch, CrowdState
from fieldcraft.crowd.stepping import move_agents
from fieldcraft.game.simulation.behaviours import direct, next_stop, turn
from fieldcraft.game.simulation.state import WAYPOINT, World, fire_trigger, log_note, side_of, view_of
from fieldcraft.jit.decorators import kernel
from fieldcraft.navmesh.mesh import NONE, Mesh
from fieldcraft.paths.field_dstar.route import FieldSearch, find_route, set_least_weight
from fieldcraft.primitives.tables import Floats, Row, Table, position
from fieldcraft.tactics.influences import THREAT
from fieldcraft.tactics.routing.costs import weigh

_PLAN_GAP = 3  # ticks between two plans for one bot, so none waits longer than 0.3 s


class Router(NamedTuple):
    """Scratch for finding routes."""

    search: FieldSearch
    points: Floats
    cheapest: float  # of the terrain


@kernel
def set_goals(view: View, agents: Table, atlas: Atlas, scratch: Skirmish) -> None:
    """For one team: each bot takes the step that its footwork picks, or else goes where its order takes it."""
    situation, wary = view.situation[0], False
    for me in range(len(agents)):
        wary |= view.allies[me].has_footwork
    wary = wary and foresee(view, atlas.seeing, scratch.foes)
    for me in range(len(agents)):
        bot, agent = view.allies[me], agents[me]
        speed = situation.carrier_speed if carrier_of(view.side, situation) == me else situation.speed
        agent.speed, bot.mark = speed * BOOST_SPEED if situation.tick <= bot.boost_ends else speed, NONE
        if not bot.alive or bot.control == BY_HAND:
            continue
        if wary and bot.has_footwork:
            stride, goal = agent.speed * TICK_SECONDS / atlas.walking.weights[bot.face], next_stop(view, me)[0]
            step, bot.mark = skirmish(view, me, atlas.walking, atlas.seeing, scratch, goal, stride)
            if bot.mark != NONE:
                agent.state, agent.leader, (agent.aim_x, agent.aim_y) = DRIVEN, NONE, step
                continue
        direct(view, me, agent)


@kernel
def needs_plan(bot: Row, agent: Row, tick: int) -> bool:
    wanted = agent.wants_route or (bot.rethink and agent.state == MOVING)
    return bool(wanted and (agent.state == MOVING or agent.state == ARRIVED) and tick - bot.last_plan >= _PLAN_GAP)


@kernel
def weigh_ground(view: View, me: int, doctrine: Doctrine, atlas: Atlas, desk: Desk) -> float:
    """Fill in the desk's weights for a bot. Returns the least factor in them, or 0 if the terrain's own will do."""
    bot = view.allies[me]
    if len(doctrine.weighting) == 0 or (bot.behaviour == ATTACK and view.sight[me, bot.enemy]):
        return 0.0  # a bot that has its target in sight would only lose it by taking cover
    weighting, count, threatened = doctrine.weighting[0], note_players(view, me, desk.influences), False
    for k in range(count):
        if desk.influences[k].kind == THREAT:
            desk.influences[k].strength *= caution(view, me)
            threatened = weighting.threats > 0.0 or weighting.allies > 0.0
    if not threatened and weighting.exposure == 0.0 and weighting.cover == 0.0:
        return 0.0
    players = desk.influences[: count if threatened else 0]
    return weigh(atlas.graph, desk.scratch, doctrine.calm, weighting, players, desk.weights)


@kernel
def plan(
    world: World, flock: CrowdState, number: int, mesh: Mesh, fields: Floats, router: Router, least: float
) -> None:
    """`mesh` has tactical weights if `least`, the lowest factor in them, is above 0."""
    agent, bot, route = flock.agents[number], world.bots[number], flock.routes[number]
    goal, known = (agent.aim_x, agent.aim_y), fields[0][:0]
    for k in range(0 if least > 0.0 else len(fields)):
        if world.places[k].stand_x == goal[0] and world.places[k].stand_y == goal[1] and k != FLAG_NOW:
            known = fields[k]
    set_least_weight(router.search, router.cheapest * (least if least > 0.0 else 1.0))
    count = find_route(mesh, router.search, known, position(agent), agent.face, goal, agent.aim_face, router.points)
    adopt_route(agent, route, router.points, count)
    agent.yields, agent.faithful = False, least > 0.0
    bot.last_plan, bot.rethink = world.situation[0].tick, False
    for k in range(agent.corners):
        log_note(world, WAYPOINT, number, k, 0.0, position(route[k]))


@kernel
def move_and_turn(world: World, flock: CrowdState, grounds: MeshSet, scratch: CrowdScratch) -> None:
    move_agents(grounds, flock, scratch, TICK_SECONDS)
    for i in range(len(world.bots)):
        if world.bots[i].alive:
            _catch_up(world, i, flock.agents[i])
    for i in range(len(world.bots)):
        if world.bots[i].alive:
            turn(view_of(world, side_of(world, i)), i % world.situation[0].team_size, flock.agents[i])


@kernel
def _catch_up(world: World, number: int, agent: Row) -> None:
    """Tell a bot what its body has done."""
    bot = world.bots[number]
    bot.x, bot.y, bot.face = agent.x, agent.y, agent.face
    at_goal = agent.state == ARRIVED and not agent.wants_route
    stuck = agent.state == MOVING and agent.waited >= STUCK_SECONDS
    # One that keeps up with a moving bot arrives on every tick, which is no news.
    if at_goal and not bot.at_goal and agent.leader < 0:
        fire_trigger(world, number, REACHED_GOAL)
    if stuck and not bot.stuck:
        fire_trigger(world, number, STUCK)
    bot.at_goal, bot.stuck = at_goal, stuck
