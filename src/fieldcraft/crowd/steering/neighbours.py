"""An agent reads its neighbours: what it must ask the planner for, whom to trade with, and which lane to take."""

from fieldcraft.crowd.members import aim_of, has_range, same_order, way_of
from fieldcraft.crowd.orca import add_plane, nearest_allowed
from fieldcraft.crowd.planning.congestion import HELD_UP
from fieldcraft.crowd.state import ARRIVED, CrowdScratch, same_storey, velocity
from fieldcraft.crowd.steering.counterflow import read_traffic
from fieldcraft.crowd.steering.goals import contests_goal, gain_from_trade, is_fellow
from fieldcraft.crowd.steering.lanes import choose_lane
from fieldcraft.jit.decorators import kernel
from fieldcraft.navmesh.mesh import NONE, Mesh
from fieldcraft.primitives.geometry import Point, distance, dot, sub, unit
from fieldcraft.primitives.tables import Row, Table, position

_PATIENCE = 1.0  # seconds in which one has got no nearer to its spot, before it takes another
_LEAN = 0.1  # in radii: how far a step may reach into a fellow, who is then pushed


@kernel
def survey(mesh: Mesh, agents: Table, agent: Row, route: Table, neighbours: Table, count: int) -> None:
    """What a moving agent does a few times a second."""
    has_station = agent.placed or agent.guide != NONE
    may_claim = not (has_station or agent.wants_route or agent.leader != NONE or agent.until_spot > 0.0)
    best, is_spot_taken = 0.0, False
    for k in range(count):
        other = agents[neighbours[k].agent]
        if other.holding and agent.until_detour <= 0.0 and not agent.wants_route and _may_bar_way(agent, other):
            agent.wants_detour = True
        if may_claim and contests_goal(agent, other):
            agent.wants_spot = True
        if agent.placed and other.placed and (other.state == ARRIVED or other.tiebreak < agent.tiebreak):
            is_same = distance(aim_of(agent), aim_of(other)) < 0.98 * (agent.radius + other.radius)
            is_spot_taken |= is_same and same_storey(agent, agent.aim_z, other.aim_z)
        elif agent.radius == 0.0 and other.radius > 0.0 and other.state == ARRIVED and same_order(agent, other):
            # It needs no room, so it claims none, and stops against the group.
            is_beside = neighbours[k].gap < other.girth and (agent.yields or agent.hindered)
            agent.settles |= is_beside and not has_range(agent) and agent.remaining < other.depth + 4.0 * other.girth
        gain = gain_from_trade(agent, other) if has_station else 0.0
        if gain > best:
            best, agent.partner = gain, neighbours[k].agent
        if agent.placed and other.state == ARRIVED and not other.placed and other.leader == other.guide == NONE:
            other.wants_spot |= same_order(agent, other)  # it came first, and needed no spot, so it has none to trade
    if agent.placed and agent.link == NONE and (agent.waited > _PATIENCE or is_spot_taken) and agent.until_spot <= 0.0:
        agent.wants_spot = agent.rejected = True
    if not agent.placed:
        read_traffic(mesh, agents, agent, route, neighbours, count)
    if has_station:
        agent.lane = 0.0
    else:
        if agent.pivot_side != 0.0:
            choose_lane(agents, agent, neighbours, count)
        is_held_up = agent.pace < HELD_UP and count > 0 and neighbours[0].gap < 2.0 * agent.girth
        is_free_to = agent.leader == NONE and not (agent.given or agent.wants_route) and agent.until_bypass <= 0.0
        if is_free_to and (agent.expects_wait or is_held_up):
            agent.wants_bypass = agent.remaining > agent.within + 4.0 * agent.girth


@kernel
def jostle(agents: Table, agent: Row, scratch: CrowdScratch, count: int, dt: float) -> tuple[Point, int]:
    """Those who fill the same ground walk right up to each other and lean a little: ORCA would stall so dense a crowd.

    Returns the velocity among such neighbours, and how many others are left in the list.
    """
    neighbours, others, planes = scratch.neighbours, 0, 0
    for k in range(count):
        other, gap = agents[neighbours[k].agent], neighbours[k].gap
        if other.placed and is_fellow(agent, other):
            normal = unit(sub(position(other), position(agent)))
            bound = max(0.0, (0.5 * gap + _LEAN * agent.radius) / dt + max(0.0, dot(normal, velocity(other))))
            planes = add_plane(scratch.planes, planes, normal, bound)
        else:
            neighbours[others].gap, neighbours[others].agent = gap, neighbours[k].agent
            others += 1
    return nearest_allowed(scratch.planes, planes, (agent.want_x, agent.want_y), agent.top_speed), others


@kernel
def _may_bar_way(agent: Row, other: Row) -> bool:
    """One that holds to the side of the route may be the end of a line that crosses it."""
    offset, bodies = sub(position(other), position(agent)), agent.radius + other.radius
    if agent.corner < agent.kept and not agent.given:  # it is on a detour already
        return bool(agent.hindered)
    return bool(0.0 < dot(way_of(agent), offset) < agent.remaining - agent.within + bodies)
