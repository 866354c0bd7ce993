"""Routes heed congestion by treating each bottleneck as a queue, which serves agents at a rate set by its width.

An agent that is held up looks for the narrowest place ahead. Everybody whose route crosses it joins its queue. One with
long to wait searches for a bypass, on which every known bottleneck is shut until those ahead of it would be through.
"""

import math

import numpy as np

from fieldcraft.crowd.members import is_waiting, point_along, splice
from fieldcraft.crowd.planning.portal_search import (
    MOST_TOLLS,
    PortalSearch,
    add_seed,
    begin,
    crossing_share,
    reach,
    trace,
)
from fieldcraft.crowd.routes import ray_to_waypoint
from fieldcraft.crowd.state import MOVING, CrowdState
from fieldcraft.jit.decorators import kernel
from fieldcraft.navmesh.heights import height_at, locate_at, locate_near
from fieldcraft.navmesh.mesh import NONE, Mesh
from fieldcraft.navmesh.raycast import raycast
from fieldcraft.primitives.geometry import Point, along, distance, left_of, lerp, rotate, sub, unit
from fieldcraft.primitives.tables import Row, Table, position, row_type

BOTTLENECK = row_type(
    ax=np.float64,  # a line from wall to wall
    ay=np.float64,
    bx=np.float64,
    by=np.float64,
    z=np.float64,
    width=np.float64,
    seconds=np.float64,  # that its whole queue needs
    expires=np.float64,  # on the crowd's clock
)
HELD_UP = 0.6  # a pace
_AREA_EACH = 10.0  # in radii squared: an agent takes as long to pass as this much floor would at its speed
_WIDEST = 32.0  # in girths: anything wider is open ground
_NEAR, _FAR = 40, 200  # in girths: how far ahead a bottleneck is looked for, and how far back its queue reaches
_LIFE_SECONDS = 5.0
_WORTH_SECONDS = 1.0
_RETRY_SECONDS = 1.5
_MOST_STEPS = 6000
_SECTIONS = ((1.0, 0.0), (0.866, 0.5), (0.866, -0.5), (0.5, 0.866), (0.5, -0.866))


def new_bottlenecks() -> Table:
    return np.zeros(MOST_TOLLS, BOTTLENECK)


@kernel
def count_queues(crowd: CrowdState, bottlenecks: Table, clock: float) -> None:
    """Find each agent's next bottleneck. One lasts as long as somebody is held up before it."""
    for g in range(len(bottlenecks)):
        bottlenecks[g].seconds = 0.0
    for i in range(len(crowd.agents)):
        agent = crowd.agents[i]
        agent.queue = NONE
        if agent.state == MOVING and not is_waiting(agent) and not agent.placed:
            _join_queue(agent, crowd.routes[i], bottlenecks, clock)
        if agent.queue != NONE:
            it = bottlenecks[agent.queue]
            it.seconds += _seconds_to_pass(agent, it)
            it.expires = clock + _LIFE_SECONDS if agent.pace < HELD_UP else it.expires
    for i in range(len(crowd.agents)):
        agent = crowd.agents[i]
        seconds = 0.0 if agent.queue == NONE else bottlenecks[agent.queue].seconds
        agent.expects_wait = seconds > agent.queue_distance / agent.speed + 2.0 * _WORTH_SECONDS if seconds else False


@kernel
def _seconds_to_pass(agent: Row, bottleneck: Row) -> float:
    seconds: float = _AREA_EACH * agent.radius**2 / (agent.speed * bottleneck.width)
    if agent.until_detour > 1.0:  # it has found no way past those who hold the passage
        seconds += 3.0 * agent.waited
    return seconds


@kernel
def _join_queue(agent: Row, route: Table, bottlenecks: Table, clock: float) -> None:
    agent.queue, agent.queue_distance, p, walked = NONE, _FAR * agent.girth, position(agent), 0.0
    z = agent.z
    for k in range(agent.corner, agent.corners):
        q, low, high = position(route[k]), min(z, route[k].z) - agent.headroom, max(z, route[k].z) + agent.headroom
        leg, left, right = distance(p, q), min(p[0], q[0]), max(p[0], q[0])
        for g in range(len(bottlenecks)):
            it = bottlenecks[g]
            if (it.expires > clock) & (min(it.ax, it.bx) <= right) & (max(it.ax, it.bx) >= left):
                share = crossing_share(p, q, (it.ax, it.ay), (it.bx, it.by))
                if share >= 0.0 and walked + share * leg < agent.queue_distance and low <= it.z <= high:
                    agent.queue, agent.queue_distance = g, walked + share * leg
        p, z, walked = q, route[k].z, walked + leg
        if walked >= agent.queue_distance:
            return


@kernel
def consider_bypass(
    mesh: Mesh, crowd: CrowdState, row: int, bottlenecks: Table, search: PortalSearch, cheapest: float, clock: float
) -> int:
    """Look for a way round the agent's queue, if it is long. Returns the steps that it took."""
    agent, route = crowd.agents[row], crowd.routes[row]
    agent.wants_bypass, agent.until_bypass = False, _RETRY_SECONDS * (1.0 + agent.tiebreak)
    _join_queue(agent, route, bottlenecks, clock)
    steps = 20 + len(crowd.agents) // 8
    if agent.pace < HELD_UP and (agent.queue == NONE or agent.queue_distance > _NEAR * agent.girth):
        steps += _find_bottleneck(mesh, agent, route, bottlenecks, _NEAR, clock)
    if agent.queue == NONE:
        return steps

    begin(search, position(agent), cheapest)
    _set_tolls(crowd.agents, agent, bottlenecks, search, clock)
    delay = search.tolls[agent.queue].opens - agent.queue_distance * mesh.weights[agent.face]
    if delay < 2.0 * _WORTH_SECONDS * agent.speed:
        return steps
    rejoin = agent.corner
    while rejoin + 1 < agent.corners and agent.remaining - route[rejoin].beyond < agent.queue_distance + delay:
        rejoin += 1
    limit = _cost_until(mesh, agent, route, rejoin) + 0.85 * delay - _WORTH_SECONDS * agent.speed
    steps += _bypass(mesh, agent, route, search, rejoin, limit)
    if agent.queue == NONE:  # book its place at the other door at once, or everybody would think that one empty
        _join_queue(agent, route, bottlenecks, clock)
        if agent.queue == NONE:
            steps += _find_bottleneck(mesh, agent, route, bottlenecks, _FAR, clock)
    return steps


@kernel
def _set_tolls(agents: Table, agent: Row, bottlenecks: Table, search: PortalSearch, clock: float) -> None:
    """Shut each bottleneck for as long as those who are nearer to it need, in what the agent could walk meanwhile."""
    search.state[0].tolls = len(bottlenecks)
    for g in range(len(bottlenecks)):
        it, toll = bottlenecks[g], search.tolls[g]
        toll.ax, toll.ay, toll.bx, toll.by, toll.z, toll.opens = it.ax, it.ay, it.bx, it.by, it.z, 0.0
    for i in range(len(agents)):
        other = agents[i]
        if other.queue == NONE or other.state != MOVING or agent.ignores & other.layer:
            continue
        it, toll = bottlenecks[other.queue], search.tolls[other.queue]
        mine = distance(position(agent), lerp((it.ax, it.ay), (it.bx, it.by), 0.5))
        if it.expires > clock and other.queue_distance <= (
            agent.queue_distance if other.queue == agent.queue else mine
        ):
            toll.opens += agent.speed * _seconds_to_pass(other, it)


@kernel
def _cost_until(mesh: Mesh, agent: Row, route: Table, last: int) -> float:
    cost, p, face = 0.0, position(agent), agent.face + 0
    for k in range(agent.corner, last + 1):
        ray = ray_to_waypoint(mesh, face, p, route[k])
        cost += ray.cost + (distance(p, position(route[k])) - ray.reach) * mesh.weights[ray.face]
        p, face = position(route[k]), ray.face if ray.clear else locate_at(mesh, position(route[k]), route[k].z) + 0
        if face == NONE:
            return math.inf
    return cost


@kernel
def _bypass(mesh: Mesh, agent: Row, route: Table, search: PortalSearch, rejoin: int, limit: float) -> int:
    """Take a way to waypoint `rejoin` that costs less than `limit`, if there is one, and then leave the queue."""
    state, end = search.state[0], position(route[rejoin])
    face = locate_at(mesh, end, route[rejoin].z)
    if face == NONE or limit == math.inf:
        return 0
    state.left, state.bottom, state.right, state.top, state.steps = end[0], end[1], end[0], end[1], _MOST_STEPS
    add_seed(mesh, search, agent.face, position(agent))
    _, entry, cost = reach(mesh, search, end, face, limit)
    if cost < limit:
        count, lead = trace(mesh, search, end, face, entry), search.waypoints
        for k in range(count // 2):
            early, late = lead[k], lead[count - 1 - k]
            early.x, early.y, late.x, late.y = late.x, late.y, early.x, early.y
        if splice(mesh, agent, route, lead, count - 1, rejoin):
            agent.faithful, agent.queue = True, NONE
        else:
            state.width = count + agent.corners
    steps: int = _MOST_STEPS - state.steps
    return steps


@kernel
def _find_bottleneck(mesh: Mesh, agent: Row, route: Table, bottlenecks: Table, girths: int, clock: float) -> int:
    """Record the narrowest place on the next stretch of the route, if any is narrow. Returns the steps that it took."""
    least, a, b = _WIDEST * agent.girth, position(agent), position(agent)
    last, last_face, z = position(agent), agent.face + 0, 0.0
    samples = int(min(girths, (agent.remaining - route[agent.corners - 1].beyond) / agent.girth - 2.0) / 1.5)
    for k in range(1, samples):
        p, following = point_along(route, agent.corner, agent.corners, position(agent), 1.5 * k * agent.girth)
        face, across = locate_near(mesh, last_face, last, p), left_of(unit(sub(position(route[following]), p)))
        if face != NONE:
            last, last_face = p, face
        for cosine, sine in _SECTIONS:
            if face != NONE:
                width, left, right = _section(mesh, face, p, rotate(across, cosine, sine), least)
                if width < 0.9 * least:
                    least, a, b, z = width, left, right, height_at(mesh, face, p)
    if a != b:
        _record(bottlenecks, agent, a, b, z, least, clock)
        _join_queue(agent, route, bottlenecks, clock)
    return 10 * max(samples, 0)


@kernel
def _section(mesh: Mesh, face: int, p: Point, across: Point, limit: float) -> tuple[float, Point, Point]:
    """The width of the floor through p, and its two ends; infinite if it is over `limit`."""
    left = raycast(mesh, face, p, along(p, across, limit))
    right = left if left.clear else raycast(mesh, face, p, along(p, across, left.reach - limit))
    if right.clear or across == (0.0, 0.0):
        return math.inf, p, p
    margin = 1e-3 * limit
    return left.reach + right.reach, along(p, across, left.reach + margin), along(p, across, -right.reach - margin)


@kernel
def _record(bottlenecks: Table, agent: Row, a: Point, b: Point, z: float, width: float, clock: float) -> None:
    oldest, across = 0, unit(sub(a, b))
    for g in range(len(bottlenecks)):
        if bottlenecks[g].expires < bottlenecks[oldest].expires:
            oldest = g
    it = bottlenecks[oldest]
    if it.expires <= clock:  # the line runs on into the walls, for the routes of smaller agents
        (it.ax, it.ay), (it.bx, it.by) = along(a, across, agent.radius), along(b, across, -agent.radius)
        it.z, it.width, it.expires = z, width + 2.0 * agent.girth, clock + _LIFE_SECONDS
