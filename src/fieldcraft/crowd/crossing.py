"""An agent crosses an off-mesh link: it walks to the start, is carried along, and lands at the end.

Meanwhile its position stays the place that it left, which is on the mesh. `body_position` says where it really is.
"""

import math

from fieldcraft.crowd.routes import measure_route
from fieldcraft.crowd.state import CROSSING, DRIVEN, MOVING, CrowdState, same_storey
from fieldcraft.jit.decorators import kernel
from fieldcraft.navmesh.links import ARC, INSTANT, UPRIGHT, along_link
from fieldcraft.navmesh.mesh import NONE
from fieldcraft.primitives.geometry import Point, Point3, distance, dot, sub, unit
from fieldcraft.primitives.tables import Row, Table, position

_TAKE_OFF, _CROWDED_TAKE_OFF = 0.5, 2.5  # in girths from the start, on which somebody else may be standing


@kernel
def body_position(agent: Row) -> Point3:
    """Where the agent's feet are, on the ground or on a link."""
    if agent.state == CROSSING:
        return agent.body_x, agent.body_y, agent.body_z
    return agent.x, agent.y, agent.z


@kernel
def ordered_state(agent: Row) -> int:
    """The agent's state, or the one that it will land in."""
    return int(agent.resumes if agent.state == CROSSING else agent.state)


@kernel
def order_state(agent: Row, state: int) -> None:
    """Put the agent in a state, once it has landed."""
    if agent.state == CROSSING:
        agent.resumes = state
    else:
        agent.state = state


@kernel
def end_route_at_link(agent: Row, route: Table, link: Row, row: int) -> None:
    """The route just adopted leads to the start of `link`. One that was too long to hold is asked for again first."""
    if route[agent.corners - 1].beyond == 0.0:
        agent.link = row
        onward = distance((link.end_x, link.end_y), (agent.aim_x, agent.aim_y))
        measure_route(agent, route, link.cost + onward + agent.girth)


@kernel
def has_reached_link(agent: Row, link: Row) -> bool:
    if agent.state != MOVING or agent.corner < agent.corners - 1 or not same_storey(agent, agent.z, link.z):
        return False
    near = _CROWDED_TAKE_OFF if agent.hindered else _TAKE_OFF
    return bool(distance(position(agent), position(link)) <= near * agent.girth)


@kernel
def link_ahead(links: Table, agent: Row, heading: Point, reach: float) -> int:
    """The nearest link that starts within `reach`, and that a driven agent with this heading walks into; or NONE."""
    best, least = NONE, reach
    for row in range(len(links)):
        link = links[row]
        apart = distance(position(agent), position(link))
        if apart <= least and same_storey(agent, agent.z, link.z):
            span = sub((link.end_x, link.end_y), position(link))
            goes_along = link.motion != INSTANT and dot(unit(heading), unit(span)) > 0.5
            steps_on = apart <= 2.0 * agent.girth and dot(heading, sub(position(link), position(agent))) > 0.0
            if goes_along or (steps_on and link.motion in (ARC, UPRIGHT, INSTANT)):
                best, least = row, apart
    return best


@kernel
def start_crossing(agent: Row, row: int) -> None:
    agent.body_x, agent.body_y, agent.body_z = agent.x, agent.y, agent.z
    agent.resumes, agent.state, agent.link, agent.crossed = agent.state, CROSSING, row, 0.0
    agent.wants_route = agent.hindered = False
    agent.vx = agent.vy = agent.waited = agent.gain = agent.force_x = agent.force_y = 0.0


@kernel
def carry_along(agent: Row, link: Row, dt: float) -> bool:
    """Move the body on by `dt` seconds of the cost / speed that the link takes. Returns whether it is at the end."""
    agent.crossed = min(1.0, agent.crossed + (agent.speed * dt / link.cost if link.cost > 0.0 else math.inf))
    x, y, z = along_link(link, agent.crossed)
    aside = 1.0 - agent.crossed  # it took off from beside the start
    x, y, z = x + aside * (agent.x - link.x), y + aside * (agent.y - link.y), z + aside * (agent.z - link.z)
    if link.motion != INSTANT:
        agent.vx, agent.vy = (x - agent.body_x) / dt, (y - agent.body_y) / dt
    agent.body_x, agent.body_y, agent.body_z = x, y, z
    return bool(agent.crossed == 1.0)


@kernel
def land(agent: Row, route: Table, link: Row) -> None:
    """Put the agent at the link's end, where it stands until it has a new route."""
    agent.x, agent.y, agent.z, agent.face = link.end_x, link.end_y, link.end_z, link.end_face
    agent.next_x, agent.next_y, agent.next_face = agent.x, agent.y, agent.face
    agent.state, agent.link, agent.vx, agent.vy = agent.resumes, NONE, 0.0, 0.0
    for k in range(2):
        route[k].x, route[k].y, route[k].z = agent.x, agent.y, agent.z
    agent.corner, agent.corners, agent.on_route, agent.wants_route = 1, 2, True, agent.state != DRIVEN
    measure_route(agent, route, distance(position(agent), (agent.goal_x, agent.goal_y)) + agent.girth)


@kernel
def cross_links(links: Table, crowd: CrowdState, dt: float) -> None:
    """After `move_agents`: carry on and land those who cross, and start those who have reached their links."""
    for i in range(len(crowd.agents)):
        agent = crowd.agents[i]
        if agent.state == CROSSING:
            if carry_along(agent, links[agent.link], dt):
                land(agent, crowd.routes[i], links[agent.link])
        elif agent.link != NONE and has_reached_link(agent, links[agent.link]):
            start_crossing(agent, agent.link)
