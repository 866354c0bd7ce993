"""Agents queue at a link in single file, nearest first. The first in line sets off when the link has room for it.

On a link that goes both ways the two lines take turns, and the one that waits stands back from where the other lands.
"""

from fieldcraft.crowd.crossing import carry_along, has_reached_link, land, start_crossing
from fieldcraft.crowd.link_tables import HEADWAY, LinkTables, service_time
from fieldcraft.crowd.members import route_changed
from fieldcraft.crowd.state import CROSSING, MOVING, STUCK_SECONDS, CrowdState, is_afoot, same_storey
from fieldcraft.jit.decorators import entry, kernel
from fieldcraft.navmesh.links import INSTANT
from fieldcraft.navmesh.mesh import NONE
from fieldcraft.primitives import heap
from fieldcraft.primitives.geometry import distance
from fieldcraft.primitives.tables import Row, Table, position

LONG_WAIT = 2.0  # seconds, for which an agent looks for another way
_AT_START, _STAND_BACK, _READY = 0.3, 3.0, 4.5  # in girths from the link
_LEEWAY = 0.5  # in girths: one that waits does not shuffle up by less
_TURN_SECONDS = 4.0
_LANDING_SECONDS = 1.0  # after which one sets off although somebody stands at the far end
_RETRY_SECONDS = 2.0


@entry
def tend_links(crowd: CrowdState, links: LinkTables, order: Table, dt: float, carries: bool) -> None:
    """After each step: move those who cross, unless the game `carries` none, line up the rest, and let the first go."""
    agents, size = crowd.agents, 0
    for q in range(len(links.queues)):
        queue = links.queues[q]
        queue.users, queue.is_spaced, queue.backlog = 0, True, 0.0
        queue.first[0] = queue.first[1] = NONE
        queue.is_ready[0] = queue.is_ready[1] = 0
    for i in range(len(agents)):
        agent = agents[i]
        if agent.link == NONE:
            continue
        link = links.rows[agent.link]
        if agent.is_guide:
            _lead_across(agent, crowd.routes[i], link)
        elif agent.state == CROSSING:
            _cross(agent, crowd.routes[i], link, links.queues[link.queue], dt, carries)
        elif agent.state == MOVING and not agent.routeless:
            size = heap.push(order, size, _way_to_link(agent, crowd.routes[i]), i)
    while size > 0:
        way, i = order[0].key, order[0].value
        size, link = heap.pop(order, size), links.rows[agents[i].link]
        _weigh_wait(agents[i], link, links.queues[link.queue], way, dt)
        _line_up(agents[i], i, link.side, links.queues[link.queue], way)
    for q in range(len(links.queues)):
        _admit(agents, links.rows, links.queues[q], dt)


@entry
def finish_crossing(crowd: CrowdState, links: LinkTables, row: int) -> None:
    _arrive(crowd.agents[row], crowd.routes[row], links.rows[crowd.agents[row].link])


@kernel
def _lead_across(guide: Row, route: Table, link: Row) -> None:
    """Once its front is at the link, a formation forms again at the far end. Its members find their own ways there."""
    if not guide.wants_route and guide.progress + guide.ahead >= route[0].beyond:
        guide.x, guide.y, guide.z, guide.link, guide.wants_route = link.end_x, link.end_y, link.end_z, NONE, True


@kernel
def _cross(agent: Row, route: Table, link: Row, queue: Row, dt: float, carries: bool) -> None:
    agent.on_link += dt
    if carries and not queue.is_animated:
        before, is_over = agent.body_z, carry_along(agent, link, dt)
        agent.vz = 0.0 if link.motion == INSTANT else (agent.body_z - before) / dt
        if is_over:
            _arrive(agent, route, link)
            return
    queue.users, queue.users_side = queue.users + 1, link.side
    queue.is_spaced &= agent.on_link * agent.speed >= (HEADWAY - _LEEWAY) * agent.girth
    queue.backlog += (1.0 - agent.crossed) * service_time(agent, link, queue)


@kernel
def _arrive(agent: Row, route: Table, link: Row) -> None:
    land(agent, route, link)
    route_changed(agent)
    agent.wants_route = agent.routeless = agent.state == MOVING
    agent.rest_x, agent.rest_y = agent.from_x, agent.from_y = position(agent)
    agent.vz, agent.pace, agent.displaced = 0.0, 1.0, False


@kernel
def _way_to_link(agent: Row, route: Table) -> float:
    waypoint = route[agent.corner]
    return float(distance(position(agent), position(waypoint)) + waypoint.beyond - route[agent.corners - 1].beyond)


@kernel
def _weigh_wait(agent: Row, link: Row, queue: Row, way: float, dt: float) -> None:
    """Work out how long the agent will have to wait, and have it look for another way if that is long."""
    agent.link_wait, agent.until_other_link = max(0.0, queue.backlog - way / agent.speed), agent.until_other_link - dt
    queue.backlog += service_time(agent, link, queue)
    if agent.link_wait > LONG_WAIT and agent.until_other_link <= 0.0 and not agent.given and agent.leader == NONE:
        agent.wants_route = agent.wants_other_link = True
        agent.until_other_link = _RETRY_SECONDS * (1.0 + agent.tiebreak) + 0.2 * agent.link_wait


@kernel
def _line_up(agent: Row, i: int, side: int, queue: Row, way: float) -> None:
    """Give the agent the next place in its line. One that is stuck gets none, or it would hold up the rest."""
    if agent.waited >= STUCK_SECONDS and way > _READY * agent.girth:
        return
    if queue.first[side] == NONE:
        must_yield = queue.turn != side or (queue.users > 0 and queue.users_side != side)
        queue.first[side], queue.is_ready[side] = i, way <= _READY * agent.girth
        queue.length[side] = (_STAND_BACK if must_yield and queue.is_two_way else _AT_START) * agent.girth
    _set_queued(agent, way <= queue.length[side] + agent.queued * _LEEWAY * agent.girth)
    queue.length[side] += HEADWAY * agent.girth


@kernel
def _set_queued(agent: Row, queued: bool) -> None:
    """One that waits makes way, as one at rest does."""
    if queued or agent.queued:
        agent.queued, agent.yields, agent.on_route = queued, queued, False
        agent.hindered &= not queued


@kernel
def _admit(agents: Table, links: Table, queue: Row, dt: float) -> None:
    if queue.is_ready[1 - queue.turn] and not queue.is_ready[queue.turn]:
        queue.turn, queue.kept_waiting = 1 - queue.turn, 0.0
    queue.kept_waiting = queue.kept_waiting + dt if queue.is_ready[1 - queue.turn] else 0.0
    has_room = queue.users == 0 or (queue.users_side == queue.turn and queue.users < queue.capacity and queue.is_spaced)
    if queue.first[queue.turn] == NONE or not has_room:
        return
    agent = agents[queue.first[queue.turn]]
    if not has_reached_link(agent, links[agent.link]):
        _set_queued(agent, False)
    elif queue.landing_taken < _LANDING_SECONDS and _is_landing_taken(agents, agent, links[agent.link]):
        queue.landing_taken += dt
        _set_queued(agent, True)
    else:
        _set_queued(agent, False)
        start_crossing(agent, agent.link)
        agent.wants_spot = agent.wants_detour = agent.wants_bypass = agent.in_search = False
        agent.on_link = agent.vz = queue.landing_taken = 0.0
        if queue.kept_waiting > _TURN_SECONDS:
            queue.turn, queue.kept_waiting = 1 - queue.turn, 0.0


@kernel
def _is_landing_taken(agents: Table, agent: Row, link: Row) -> bool:
    for i in range(len(agents) if agent.radius > 0.0 else 0):
        other = agents[i]
        is_near = distance(position(other), (link.end_x, link.end_y)) < agent.radius + other.radius
        if is_near and is_afoot(other) and same_storey(agent, other.z, link.end_z) and not agent.ignores & other.layer:
            return True
    return False
