"""An agent holds the next waypoints of its route, like Detour's path corridor, and bends them to a moving goal."""

from fieldcraft.crowd.state import ARRIVED, MOVING
from fieldcraft.jit.decorators import kernel
from fieldcraft.navmesh.locate import locate
from fieldcraft.navmesh.mesh import NONE, Mesh
from fieldcraft.navmesh.raycast import raycast
from fieldcraft.primitives.geometry import Point, distance, distance_squared
from fieldcraft.primitives.tables import Floats, Row, Table, position

_DRIFT_SHARE = 0.25  # of the way left: a goal that has moved further may have a better way round


@kernel
def aim_at(agent: Row, point: Point, face: int) -> None:
    agent.aim_x, agent.aim_y, agent.aim_face = point[0], point[1], face


@kernel
def adopt_route(agent: Row, route: Table, points: Floats, count: int) -> None:
    """Follow the first `count` of `points`, which lead from the agent to its aim, or as near as can be."""
    held = min(count, len(route))
    for k in range(held):
        route[k].x, route[k].y = points[k, 0], points[k, 1]
    if held < 2:
        route[0].x, route[0].y = route[1].x, route[1].y = position(agent)
        held = 2
    agent.corner, agent.corners = 1, held
    agent.goal_x, agent.goal_y, agent.goal_face = agent.aim_x, agent.aim_y, agent.aim_face
    beyond = 0.0
    if count > held:
        beyond = distance(position(route[held - 1]), (agent.goal_x, agent.goal_y)) + agent.girth
    measure_route(agent, route, beyond)
    agent.drift, agent.wants_route, agent.on_route, agent.state = 0.0, False, True, MOVING


@kernel
def measure_route(agent: Row, route: Table, beyond: float) -> None:
    """Work out how much of the route lies after each waypoint, given how much lies after the last."""
    route[agent.corners - 1].beyond = beyond
    for k in range(agent.corners - 2, -1, -1):
        route[k].beyond = route[k + 1].beyond + distance(position(route[k]), position(route[k + 1]))
    agent.remaining = distance(position(agent), position(route[agent.corner])) + route[agent.corner].beyond


@kernel
def track_goal(mesh: Mesh, agent: Row, route: Table) -> None:
    """Bend the end of the route to the agent's aim if that has moved a little; otherwise ask for a new route."""
    aim, goal = (agent.aim_x, agent.aim_y), (agent.goal_x, agent.goal_y)
    if agent.wants_route or distance_squared(aim, goal) == 0.0:
        return
    if agent.aim_face == NONE:
        agent.aim_face = locate(mesh, aim)
    agent.drift += distance(aim, goal)
    if agent.aim_face == NONE or agent.cut_off or agent.drift > _DRIFT_SHARE * agent.remaining + 8.0 * agent.girth:
        agent.wants_route = True
        return

    last = agent.corners - 1
    if route[last].beyond == 0.0:  # otherwise the goal lies past the waypoints held
        before = position(agent) if agent.corner >= last else position(route[last - 1])
        if not raycast(mesh, agent.aim_face, aim, before).clear:
            if last + 1 == len(route) or not raycast(mesh, agent.aim_face, aim, position(route[last])).clear:
                agent.wants_route = True
                return
            last += 1
        route[last].x, route[last].y = aim
        agent.corners, agent.on_route = last + 1, False
        measure_route(agent, route, 0.0)
    agent.goal_x, agent.goal_y, agent.goal_face = aim[0], aim[1], agent.aim_face
    if agent.state == ARRIVED and agent.remaining > agent.within:
        agent.state = MOVING
