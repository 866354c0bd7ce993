"""A member of a `Crowd` is an agent with further columns, which the bots of a match neither have nor pay for."""

import math

import numpy as np

from fieldcraft.crowd.routes import aim_at, measure_route, trace_heights, track_goal
from fieldcraft.crowd.state import AGENT, CROSSING, MOVING
from fieldcraft.jit.decorators import kernel
from fieldcraft.navmesh.heights import locate_at, raycast_to
from fieldcraft.navmesh.mesh import NONE, Mesh
from fieldcraft.primitives.geometry import Point, along, distance, sub, unit
from fieldcraft.primitives.tables import Row, Table, position, row_type

# One shared field goes last. Numba takes a row that starts with all of AGENT for a subtype, and warns the user.
*_SHARED, _LAST = AGENT.names or ("",)
MEMBER = row_type(
    **{name: AGENT[name] for name in _SHARED},
    holding=np.bool_,
    placed=np.bool_,  # its aim is a spot of its own, on the ground round its target
    shut_out=np.bool_,  # that spot is outside its range or area, which is full
    rejected=np.bool_,  # it cannot get to that spot, and wants another
    stranded=np.bool_,  # its formation has no way to its goal
    expects_wait=np.bool_,  # the queue on its route will outlast its walk there
    displaced=np.bool_,  # it is idle, has made way, and means to go back
    routeless=np.bool_,  # it waits for the first route of a new order
    queued=np.bool_,  # it waits in line for a link
    given=np.bool_,  # the route is the caller's own
    is_guide=np.bool_,  # no agent, but the centre of a formation
    # What it asks of the planner, beside `wants_route`.
    wants_spot=np.bool_,
    wants_detour=np.bool_,
    wants_bypass=np.bool_,
    wants_other_link=np.bool_,  # with `wants_route`: one that weighs the queues at links
    in_search=np.bool_,  # the search under way will give it a route
    sliced=np.bool_,  # its route takes more steps than one frame allows
    asked=np.int32,  # for how many steps it has wanted a route
    # The order.
    target_x=np.float64,
    target_y=np.float64,
    target_z=np.float64,
    known_x=np.float64,  # the target as of the last step
    known_y=np.float64,
    known_z=np.float64,
    reach=np.float64,  # the caller's `within`
    area=np.int32,  # the sides of its area are outlines[area:area_end]
    area_end=np.int32,
    guide=np.int32,  # the row of its formation
    partner=np.int32,  # one to trade spots with
    kept=np.int32,  # the waypoints before this one are not cut
    queue=np.int32,  # the next bottleneck on its route
    # The body.
    base_priority=np.float64,
    acceleration=np.float64,
    turn_rate=np.float64,  # radians a second
    facing_x=np.float64,
    facing_y=np.float64,
    knock_seconds=np.float64,
    layer=np.uint64,  # one bit, or none
    ignores=np.uint64,
    # Seconds until it next does each.
    until_survey=np.float64,
    until_spot=np.float64,
    until_detour=np.float64,
    until_bypass=np.float64,
    # Traffic.
    pace=np.float64,  # its recent speed along the route, as a share of its top speed
    oncoming=np.float64,  # seconds for which it still keeps right
    retreat=np.float64,  # and for which it backs out of a passage
    onward_x=np.float64,  # the direction of its route a little further on
    onward_y=np.float64,
    sway=np.float64,  # decides which of two streams does
    escape_x=np.float64,  # the way that it backs
    escape_y=np.float64,
    turn=np.float64,  # seconds left of its turn to get through those at rest
    urge=np.float64,  # to make room: 1 for the one whose turn it is, and less with each agent between
    favoured=np.float64,  # the tiebreak of that one
    lane=np.float64,  # how wide it passes the pivot
    pivot_x=np.float64,  # the corner that it is rounding
    pivot_y=np.float64,
    pivot_side=np.float64,  # 1 for a turn to the left, -1 to the right, 0 for none
    pivot_room=np.float64,
    pivot_corner=np.int32,
    queue_distance=np.float64,
    # Seldom read.
    anchor_x=np.float64,  # the nearest that it can get to its target
    anchor_y=np.float64,
    anchor_z=np.float64,
    vz=np.float64,
    depth=np.float64,  # the walk from there to its spot
    knock_x=np.float64,
    knock_y=np.float64,
    from_x=np.float64,  # where it stood when the game was last told its velocity
    from_y=np.float64,
    link_wait=np.float64,  # the seconds that it expects to stand in line
    until_other_link=np.float64,
    on_link=np.float64,  # seconds since it set off
    # In a formation: its slot. For the guide: half the formation's size.
    ahead=np.float64,
    aside=np.float64,
    progress=np.float64,  # the guide's, along its route
    lag=np.float64,  # how far the guide's last member is from its slot; negative if it has none
    **{_LAST: AGENT[_LAST]},
)


def blank_member() -> Table:
    """One row, for an agent that has had no order yet."""
    row = np.zeros(1, MEMBER)
    for name in ("leader", "guide", "partner", "queue", "group", "pivot_corner", "face", "aim_face", "link"):
        row[name] = NONE
    row["acceleration"] = row["turn_rate"] = math.inf
    row["facing_x"] = row["pace"] = 1.0
    return row


@kernel
def target_of(agent: Row) -> Point:
    return agent.known_x, agent.known_y


@kernel
def aim_of(agent: Row) -> Point:
    return agent.aim_x, agent.aim_y


@kernel
def way_of(agent: Row) -> Point:
    return agent.way_x, agent.way_y


@kernel
def aim_at_place(agent: Row, point: Point, z: float, face: int) -> None:
    aim_at(agent, point, face)
    agent.aim_z = z


@kernel
def is_waiting(agent: Row) -> bool:
    """Whether it has somewhere to go, but stands: for its route, or for its turn at a link."""
    return bool(agent.routeless | agent.queued)


@kernel
def has_area(agent: Row) -> bool:
    return bool(agent.area_end > agent.area)


@kernel
def has_range(agent: Row) -> bool:
    """Whether it has arrived only inside a range or an area. A `within` of less than its radius is a mere tolerance."""
    return bool(agent.reach > agent.radius or has_area(agent))


@kernel
def same_order(a: Row, b: Row) -> bool:
    if has_area(a) or has_area(b):
        return bool(a.area == b.area and a.area_end == b.area_end)
    return bool(a.known_x == b.known_x and a.known_y == b.known_y and a.known_z == b.known_z and a.reach == b.reach)


@kernel
def point_along(route: Table, first: int, count: int, start: Point, length: float) -> tuple[Point, int]:
    """The point `length` along the way from `start` through route[first:count], and the waypoint that follows it."""
    for k in range(first, count):
        leg = distance(start, position(route[k]))
        if length <= leg:
            return along(start, unit(sub(position(route[k]), start)), length), k
        start, length = position(route[k]), length - leg
    return start, count - 1


@kernel
def route_changed(agent: Row) -> None:
    agent.routeless = agent.in_search = agent.sliced = agent.faithful = False
    agent.asked, agent.kept, agent.expects_wait = 0, 0, False
    agent.queue = agent.pivot_corner = NONE
    agent.pivot_side = agent.lane = 0.0
    agent.yields &= not agent.queued
    agent.queued = agent.wants_other_link = False
    if agent.state != CROSSING:
        agent.link = NONE


@kernel
def go_straight(agent: Row, route: Table) -> None:
    """Take the straight line to its aim for its route."""
    route[0].x, route[0].y, route[0].z = agent.x, agent.y, agent.z
    route[1].x, route[1].y, route[1].z = agent.aim_x, agent.aim_y, agent.aim_z
    agent.corner, agent.corners, agent.drift = 1, 2, 0.0
    agent.goal_x, agent.goal_y, agent.goal_z, agent.goal_face = agent.aim_x, agent.aim_y, agent.aim_z, agent.aim_face
    agent.wants_route, agent.on_route = False, True
    measure_route(agent, route, 0.0)
    route_changed(agent)


@kernel
def redirect(mesh: Mesh, agent: Row, route: Table, spot: Point, z: float) -> None:
    """Send an agent to a spot near the end of its route, if possible without a search."""
    aim_at_place(agent, spot, z, locate_at(mesh, spot, z))
    agent.state, agent.within = MOVING, 0.0
    if raycast_to(mesh, agent.face, position(agent), spot, z).clear:
        go_straight(agent, route)
    else:
        agent.drift = -distance(spot, (agent.goal_x, agent.goal_y))
        track_goal(mesh, agent, route)


@kernel
def give_up_spot(agent: Row) -> None:
    aim_at_place(agent, target_of(agent), agent.known_z, NONE)
    agent.placed = agent.shut_out = agent.yields = False
    agent.state, agent.within, agent.wants_route, agent.depth = MOVING, agent.reach, True, 0.0


@kernel
def splice(mesh: Mesh, agent: Row, route: Table, lead: Table, count: int, rejoin: int) -> bool:
    """Put lead[:count], which starts at the agent, in place of the waypoints before `rejoin`, if there is room."""
    shift, beyond = count - rejoin, route[agent.corners - 1].beyond
    if agent.corners + shift > len(route):
        return False
    for i in range(agent.corners - rejoin):
        k = agent.corners - 1 - i if shift > 0 else rejoin + i
        route[k + shift].x, route[k + shift].y, route[k + shift].z = route[k].x, route[k].y, route[k].z
    for k in range(count):
        route[k].x, route[k].y = position(lead[k])
    trace_heights(mesh, agent.face, route, count)
    agent.corner, agent.corners, agent.on_route = 1, agent.corners + shift, True
    agent.kept = agent.kept + shift if agent.kept > rejoin else 0
    agent.pivot_corner, agent.pivot_side = NONE, 0.0
    measure_route(agent, route, beyond)
    return True


@kernel
def prefer(agent: Row, velocity: Point, dt: float) -> None:
    """Put another velocity in place of the one that the route asks for."""
    agent.want_x, agent.want_y = velocity
    agent.carrot_x, agent.carrot_y = along(position(agent), velocity, dt)
    agent.carrot_corner, agent.on_route = agent.corner, False
