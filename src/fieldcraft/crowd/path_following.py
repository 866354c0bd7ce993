"""Path following steers an agent at a carrot, the point one step along its route, and notices when it arrives."""

import math

from fieldcraft.crowd.routes import ray_to_waypoint
from fieldcraft.crowd.state import ARRIVED, MOVING, destination
from fieldcraft.jit.decorators import kernel
from fieldcraft.navmesh.heights import has_heights, height_at
from fieldcraft.navmesh.mesh import NONE, Mesh
from fieldcraft.navmesh.raycast import raycast
from fieldcraft.primitives.geometry import (
    Point,
    along,
    distance,
    distance_squared,
    dot,
    nearest_on_segment,
    norm,
    scale,
    sub,
    unit,
)
from fieldcraft.primitives.tables import Row, Table, position

_PATIENCE = 0.3  # seconds without progress before an agent insists on its right of way
_REPLAN_SECONDS = 2.0


@kernel
def speed_limit(mesh: Mesh, uniform: bool, agent: Row, way: Point, dt: float) -> float:
    """The agent's top speed over the ground just ahead."""
    weight: float = mesh.weights[agent.face]
    if not uniform:
        for _ in range(2):  # the length of the step depends on the answer
            ray = raycast(mesh, agent.face, position(agent), along(position(agent), way, agent.speed * dt / weight))
            if ray.reach <= 0.0 or abs(ray.cost - ray.reach * weight) <= 1e-9 * ray.cost:
                break
            weight = ray.cost / ray.reach
    speed: float = agent.speed
    return speed / weight


@kernel
def follow_route(mesh: Mesh, uniform: bool, agent: Row, route: Table, dt: float) -> None:
    """Set the preferred velocity, towards the carrot: the point one step further along the route."""
    if not agent.on_route:
        _rejoin(mesh, uniform, agent, route)
    here, corner = position(agent), agent.corner
    while corner + 1 < agent.corners and distance(here, position(route[corner])) <= 1e-6 * agent.girth:
        corner += 1
    agent.corner = corner
    leg = distance(here, position(route[corner]))
    agent.way_x, agent.way_y = unit(sub(position(route[corner]), here))
    agent.remaining = leg + route[corner].beyond
    agent.top_speed = speed_limit(mesh, uniform, agent, (agent.way_x, agent.way_y), dt)

    stride = max(0.0, min(agent.top_speed * dt, agent.remaining - _stopping_distance(agent, route)))
    carrot = here
    # A step shorter than the body may bend round a corner: even the chord stays clear of the wall. But a scene's
    # corners are not rounded, and a hairpin may stop it.
    may_bend = agent.top_speed * dt <= 2.0 * agent.radius and not (agent.bumped and has_heights(mesh))
    while stride > leg and corner + 1 < agent.corners and may_bend:
        carrot, stride = position(route[corner]), stride - leg
        corner += 1
        leg = distance(carrot, position(route[corner]))
    if stride >= leg:
        carrot = position(route[corner])
    else:
        carrot = along(carrot, sub(position(route[corner]), carrot), stride / leg)
    agent.carrot_x, agent.carrot_y, agent.carrot_corner = carrot[0], carrot[1], corner
    agent.want_x, agent.want_y = scale(sub(carrot, here), 1.0 / dt)


@kernel
def _stopping_distance(agent: Row, route: Table) -> float:
    """How much of the route the agent need not walk. It stops short only once the goal is in a straight line."""
    last = agent.corners - 1
    return agent.within if agent.corner == last and route[last].beyond == 0.0 else 0.0


@kernel
def _rejoin(mesh: Mesh, uniform: bool, agent: Row, route: Table) -> None:
    """After a push, head for the furthest waypoint that is no dearer to reach directly, or go back for a lost one."""
    here = position(agent)
    near = distance(here, position(route[agent.corner])) < 5.0 * agent.girth
    if not (near or agent.bumped or agent.steps % 4 == 0):
        return
    start = agent.corner
    while agent.corner + 1 < agent.corners and (near or not agent.faithful) and _can_skip(mesh, uniform, agent, route):
        agent.corner += 1
        near = distance(here, position(route[agent.corner])) < 5.0 * agent.girth
    if agent.corner > start or _advance_waypoint(mesh, uniform, agent, route):
        return
    direct = ray_to_waypoint(mesh, agent.face, here, route[start])
    if direct.clear:
        if not uniform and not near:
            _return_to_leg(mesh, agent, route, direct.cost)
        return
    if _return_to_leg(mesh, agent, route, math.inf):
        return
    for k in range(start - 1, max(start - 4, 0), -1):
        if ray_to_waypoint(mesh, agent.face, here, route[k]).clear:
            agent.corner = k
            return
    # Sliding along a wall usually brings the waypoint back into sight, and costs far less than a plan.
    if agent.waited > 0.0 or direct.wall == NONE:  # with no wall in the way, it is on another storey
        agent.wants_route = True


@kernel
def _return_to_leg(mesh: Mesh, agent: Row, route: Table, direct: float) -> bool:
    """Step back onto the leg, if that costs less than the `direct` way. A leg may skirt dear ground, or a wall."""
    if agent.corner == 0:
        return False
    here, behind, waypoint = position(agent), route[agent.corner - 1], route[agent.corner]
    foot = nearest_on_segment(here, position(behind), position(waypoint))
    onto = along(foot, unit(sub(position(waypoint), foot)), agent.girth)
    first = raycast(mesh, agent.face, here, onto)
    rest = ray_to_waypoint(mesh, first.face, onto, waypoint) if first.clear else first
    if not rest.clear or first.cost + rest.cost >= 0.9 * direct:
        return False
    behind.x, behind.y, behind.beyond = onto[0], onto[1], waypoint.beyond + rest.reach
    behind.z = height_at(mesh, first.face, onto)
    agent.corner -= 1
    return True


@kernel
def _advance_waypoint(mesh: Mesh, uniform: bool, agent: Row, route: Table) -> bool:
    """An agent that is level with its waypoint must not turn back for it: move the waypoint on along the next leg."""
    if agent.corner + 1 == agent.corners:
        return False
    here, waypoint = position(agent), route[agent.corner]
    leg = sub(position(route[agent.corner + 1]), position(waypoint))
    level = dot(sub(here, position(waypoint)), unit(leg))
    onward = min(level + agent.girth, norm(leg))
    if onward <= 0.0:
        return False
    ahead = along(position(waypoint), unit(leg), onward)
    ray = raycast(mesh, agent.face, here, ahead)
    if not ray.clear:
        return False
    if has_heights(mesh) and not ray_to_waypoint(mesh, ray.face, ahead, route[agent.corner + 1]).clear:
        return False
    if not uniform:  # beside a leg that skirts dear ground, a waypoint that kept receding would never be reached
        beyond = raycast(mesh, ray.face, ahead, along(ahead, unit(leg), agent.girth))
        if ray.cost * beyond.reach > 1.1 * beyond.cost * ray.reach:
            return False
    waypoint.x, waypoint.y, waypoint.beyond = ahead[0], ahead[1], waypoint.beyond - onward
    waypoint.z = height_at(mesh, ray.face, ahead)
    return True


@kernel
def _can_skip(mesh: Mesh, uniform: bool, agent: Row, route: Table) -> bool:
    here, corner, after = position(agent), position(route[agent.corner]), position(route[agent.corner + 1])
    direct = ray_to_waypoint(mesh, agent.face, here, route[agent.corner + 1])
    if uniform or not direct.clear:
        return direct.clear
    first = ray_to_waypoint(mesh, agent.face, here, route[agent.corner])
    if not first.clear:
        return True
    return bool(direct.cost <= first.cost + raycast(mesh, first.face, corner, after).cost + 0.1 * agent.girth)


@kernel
def note_progress(agent: Row, route: Table, dt: float) -> None:
    """Book the step that a moving agent is about to take: waypoints passed, arrival, and time spent getting nowhere."""
    target = destination(agent)
    agent.away += dt
    on_carrot = distance_squared(target, (agent.carrot_x, agent.carrot_y)) <= (1e-6 * agent.girth) ** 2
    agent.on_route = on_carrot and (agent.on_route or agent.carrot_corner > agent.corner)
    if on_carrot:
        agent.corner = agent.carrot_corner

    agent.gain = max(agent.gain + dot(sub(target, position(agent)), (agent.way_x, agent.way_y)), -2.0 * agent.girth)
    if (on_carrot and agent.gain > 0.0) or agent.gain > min(0.5 * agent.girth, 0.25 * _PATIENCE * agent.top_speed):
        agent.gain = agent.waited = 0.0
    else:
        if int((agent.waited + dt) / _REPLAN_SECONDS) > int(agent.waited / _REPLAN_SECONDS):
            agent.wants_route = True
        agent.waited += dt
    agent.hindered = agent.waited >= _PATIENCE or (agent.hindered and not on_carrot and _is_slow(agent, dt))

    last = agent.corners - 1
    if agent.corner == last and agent.link == NONE:
        left = distance(target, position(route[last]))
        if route[last].beyond > 0.0:
            agent.wants_route = True
        elif left <= agent.within + 0.01 * agent.girth:
            agent.remaining = left
            come_to_rest(agent, target)


@kernel
def _is_slow(agent: Row, dt: float) -> bool:
    return bool(norm(sub(destination(agent), position(agent))) < 0.6 * agent.top_speed * dt)


@kernel
def come_to_rest(agent: Row, spot: Point) -> None:
    agent.state, agent.yields, agent.hindered = ARRIVED, True, False
    agent.rest_x, agent.rest_y = spot
    agent.gain = agent.waited = agent.away = agent.force_x = agent.force_y = 0.0


@kernel
def return_if_displaced(agent: Row) -> None:
    if distance(position(agent), (agent.rest_x, agent.rest_y)) > 0.25 * agent.girth:
        agent.state, agent.on_route = MOVING, False
