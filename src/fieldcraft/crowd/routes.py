"""An agent holds the next waypoints of its route, like Detour's path corridor, and bends them to a moving goal.

On a scene each waypoint has the height of the ground, so that no ray which ends over or under it passes for clear.
"""

import math

from fieldcraft.crowd.state import ARRIVED, MOVING, same_storey
from fieldcraft.jit.decorators import kernel
from fieldcraft.navmesh.heights import has_heights, height_at, locate_at, locate_within, raycast_to, storey_reach
from fieldcraft.navmesh.mesh import NONE, Mesh
from fieldcraft.navmesh.raycast import GRAZE, RayHit, raycast
from fieldcraft.primitives.geometry import Point, along, distance, distance_squared, sub, unit
from fieldcraft.primitives.tables import Floats, Row, Table, position

_DRIFT_SHARE = 0.25  # of the way left: a goal that has moved further may have a better way round
_MOST_SKIPS = 64  # over the places where one leg strays into a wall


@kernel
def aim_at(agent: Row, point: Point, face: int) -> None:
    agent.aim_x, agent.aim_y, agent.aim_face = point[0], point[1], face


@kernel
def note_height(mesh: Mesh, agent: Row) -> None:
    """Bring the height of its feet up to date with its place."""
    if has_heights(mesh) and agent.face != NONE:
        agent.z, agent.headroom = height_at(mesh, agent.face, position(agent)), storey_reach(mesh)


@kernel
def ray_to_waypoint(mesh: Mesh, face: int, p: Point, waypoint: Row) -> RayHit:
    return raycast_to(mesh, face, p, position(waypoint), waypoint.z)


@kernel
def adopt_route(mesh: Mesh, agent: Row, route: Table, points: Floats, count: int) -> None:
    """Follow the first `count` of `points`, which lead from the agent to its aim, or as near as can be."""
    held = min(count, len(route))
    for k in range(held):
        route[k].x, route[k].y = points[k, 0], points[k, 1]
    if held < 2:
        route[0].x, route[0].y = route[1].x, route[1].y = position(agent)
        held = 2
    agent.corner, agent.corners = 1, held
    agent.goal_x, agent.goal_y, agent.goal_face = agent.aim_x, agent.aim_y, agent.aim_face
    _note_aim_height(mesh, agent)
    agent.goal_z, agent.link = agent.aim_z, NONE
    trace_heights(mesh, agent.face, route, held)
    beyond = 0.0
    if count > held:
        beyond = distance(position(route[held - 1]), (agent.goal_x, agent.goal_y)) + agent.girth
    measure_route(agent, route, beyond)
    agent.drift, agent.wants_route, agent.on_route, agent.state = 0.0, False, True, MOVING


@kernel
def trace_heights(mesh: Mesh, face: int, route: Table, count: int) -> None:
    """Give the first `count` waypoints their heights, by walking the legs in order from the first, in `face`."""
    if not has_heights(mesh) or face == NONE:
        return
    route[0].z = height_at(mesh, face, position(route[0]))
    for k in range(1, count):
        face, route[k].z = _walk_leg(mesh, face, position(route[k - 1]), route[k - 1].z, position(route[k]))


@kernel
def _walk_leg(mesh: Mesh, face: int, p: Point, z: float, q: Point) -> tuple[int, float]:
    """The face and height that a leg comes to. Where it grazes a wall, it skips on, twice as far each time."""
    stride, heading = GRAZE * mesh.frame[0].tolerance, unit(sub(q, p))
    for _ in range(_MOST_SKIPS):
        if face != NONE:
            ray = raycast(mesh, face, p, q)
            p = q if ray.clear else along(p, heading, ray.reach)
            face, z = ray.face, height_at(mesh, ray.face, p)
            if ray.clear:
                return face, z
        if distance(p, q) <= stride:
            break
        p, stride = along(p, heading, stride), 2.0 * stride
        face = locate_at(mesh, p, z)
    face = locate_within(mesh, q, z, storey_reach(mesh) if face != NONE else math.inf)
    return face, z if face == NONE else height_at(mesh, face, q)


@kernel
def measure_route(agent: Row, route: Table, beyond: float) -> None:
    """Work out how much of the route lies after each waypoint, given how much lies after the last."""
    route[agent.corners - 1].beyond = beyond
    for k in range(agent.corners - 2, -1, -1):
        route[k].beyond = route[k + 1].beyond + distance(position(route[k]), position(route[k + 1]))
    agent.remaining = distance(position(agent), position(route[agent.corner])) + route[agent.corner].beyond


@kernel
def _note_aim_height(mesh: Mesh, agent: Row) -> None:
    if has_heights(mesh) and agent.aim_face != NONE:
        agent.aim_z = height_at(mesh, agent.aim_face, (agent.aim_x, agent.aim_y))


@kernel
def track_goal(mesh: Mesh, agent: Row, route: Table) -> None:
    """Bend the end of the route to the agent's aim if that has moved a little; otherwise ask for a new route."""
    aim, goal = (agent.aim_x, agent.aim_y), (agent.goal_x, agent.goal_y)
    _note_aim_height(mesh, agent)
    is_level = same_storey(agent, agent.aim_z, agent.goal_z)
    if agent.wants_route or (is_level and distance_squared(aim, goal) == 0.0):
        return
    if agent.aim_face == NONE:
        agent.aim_face = locate_at(mesh, aim, agent.aim_z)
        _note_aim_height(mesh, agent)
    agent.drift += distance(aim, goal) if is_level else math.inf
    if agent.aim_face == NONE or agent.cut_off or agent.drift > _DRIFT_SHARE * agent.remaining + 8.0 * agent.girth:
        agent.wants_route = True
        return

    last = agent.corners - 1
    if route[last].beyond == 0.0:  # otherwise the goal lies past the waypoints held, or past a link
        before = position(agent) if agent.corner >= last else position(route[last - 1])
        before_z = agent.z if agent.corner >= last else route[last - 1].z
        if not raycast_to(mesh, agent.aim_face, aim, before, before_z).clear:
            if last + 1 == len(route) or not ray_to_waypoint(mesh, agent.aim_face, aim, route[last]).clear:
                agent.wants_route = True
                return
            last += 1
        route[last].x, route[last].y, route[last].z = aim[0], aim[1], agent.aim_z
        agent.corners, agent.on_route = last + 1, False
        measure_route(agent, route, 0.0)
    agent.goal_x, agent.goal_y, agent.goal_z, agent.goal_face = aim[0], aim[1], agent.aim_z, agent.aim_face
    if agent.state == ARRIVED and agent.remaining > agent.within:
        agent.state = MOVING
