"""Moving the bots: their orders become goals for the crowd, and Field D* finds the routes that it asks for."""

from typing import NamedTuple

from fieldcraft.core.kernel import kernel
from fieldcraft.core.tables import Floats, Row, Table
from fieldcraft.crowd.routes import adopt_route
from fieldcraft.crowd.state import ARRIVED, DRIVEN, MOVING, STUCK_SECONDS, Flock, Scratch, position
from fieldcraft.crowd.stepping import move_agents, update_goals
from fieldcraft.game.behaviours import direct, turn
from fieldcraft.game.state import Terrain, World, fire_trigger, side_of, view_of
from fieldcraft.paths.field.route import FieldSearch, find_route
from fieldcraft.teams.knowledge import TICK_SECONDS
from fieldcraft.teams.vocabulary import REACHED_GOAL, STUCK

_PLAN_GAP = 3  # ticks between two plans for one bot, so none waits longer than 0.3 s


class Workspace(NamedTuple):
    """Scratch: nothing in it outlasts a tick."""

    crowd: Scratch
    search: FieldSearch
    points: Floats


@kernel
def walk(world: World, flock: Flock, terrain: Terrain, work: Workspace) -> None:
    bots, agents, situation = world.bots, flock.agents, world.situation[0]
    size = len(bots) // 2
    for i in range(len(bots)):
        agents[i].speed = situation.carrier_speed if i == situation.carrier else situation.speed
        if bots[i].alive and agents[i].state != DRIVEN:
            direct(view_of(world, side_of(world, i)), i % size, agents[i])

    if update_goals(terrain.grounds, flock, TICK_SECONDS) > 0:
        for i in range(len(bots)):
            travels = agents[i].state == MOVING or agents[i].state == ARRIVED
            if travels and agents[i].wants_route and situation.tick - bots[i].last_plan >= _PLAN_GAP:
                bots[i].last_plan = situation.tick
                _plan(terrain, world.places, agents[i], flock.routes[i], work.search, work.points)
    move_agents(terrain.grounds, flock, work.crowd, TICK_SECONDS)

    for i in range(len(bots)):
        if bots[i].alive:
            _catch_up(world, i, agents[i])
    for i in range(len(bots)):
        if bots[i].alive:
            turn(view_of(world, side_of(world, i)), i % size, agents[i])


@kernel
def _plan(terrain: Terrain, places: Table, agent: Row, route: Table, search: FieldSearch, points: Floats) -> None:
    goal, known = (agent.aim_x, agent.aim_y), terrain.fields[0][:0]
    for k in range(len(terrain.fields)):
        if places[k].stand_x == goal[0] and places[k].stand_y == goal[1]:
            known = terrain.fields[k]
    count = find_route(terrain.grounds.joined, search, known, position(agent), agent.face, goal, agent.aim_face, points)
    adopt_route(agent, route, points, count)
    agent.yields = False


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
