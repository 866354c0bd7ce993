"""This module keeps each agent's aim true to its order: a target that moves, a range, an area, or a spot in a group."""

from fieldcraft.crowd.areas import is_in_range
from fieldcraft.crowd.members import (
    aim_at_place,
    aim_of,
    give_up_spot,
    go_straight,
    has_area,
    has_range,
    redirect,
    same_order,
    target_of,
)
from fieldcraft.crowd.mesh_set import MeshSet, mesh_of
from fieldcraft.crowd.path_following import come_to_rest, return_if_displaced
from fieldcraft.crowd.state import ARRIVED, MOVING, CrowdState, is_afoot, same_storey
from fieldcraft.jit.decorators import kernel
from fieldcraft.navmesh.heights import height_at, locate_at, raycast_to
from fieldcraft.navmesh.mesh import NONE, Mesh
from fieldcraft.primitives.geometry import add, distance, distance_squared, norm, sub
from fieldcraft.primitives.tables import Floats, Row, Table, position

_APPROACH = 8.0  # in girths: how far outside the ground that its group has taken an agent claims a spot


@kernel
def follow_target(mesh: Mesh, agent: Row) -> None:
    """Move the aim with a target that has moved a little. One that has jumped is a new order."""
    target = (agent.target_x, agent.target_y)
    moved, rise = sub(target, target_of(agent)), agent.target_z - agent.known_z
    agent.known_z = agent.anchor_z = agent.target_z
    agent.known_x, agent.known_y = agent.anchor_x, agent.anchor_y = target
    agent.yields = False
    if norm(moved) > 0.25 * agent.remaining + 8.0 * agent.girth or not same_storey(agent, rise, 0.0):
        give_up_spot(agent)
        agent.routeless, agent.in_search, agent.sliced, agent.waited = True, False, False, 0.0
    elif not agent.placed:
        aim_at_place(agent, target, agent.target_z, NONE)
        agent.within = agent.reach
    else:
        spot = add(aim_of(agent), moved)
        face = locate_at(mesh, spot, agent.aim_z + rise)
        if face != NONE and not agent.cut_off and raycast_to(mesh, face, spot, target, agent.target_z).clear:
            aim_at_place(agent, spot, height_at(mesh, face, spot), face)
        else:
            give_up_spot(agent)


@kernel
def check_arrival(mesh: Mesh, outlines: Floats, agent: Row, route: Table) -> None:
    """An agent stops on entering its area or range, and sets off again if it is pushed out, or off its spot."""
    here = position(agent)
    if agent.state == ARRIVED:
        if agent.vx != 0.0 or agent.vy != 0.0:
            return_if_displaced(agent)
            must_be_in = has_range(agent) and not (agent.shut_out or agent.cut_off)
            if must_be_in and not is_in_range(mesh, outlines, agent, here, agent.face):
                agent.state, agent.on_route = MOVING, False
        return
    ends_early = has_area(agent) or (agent.within < agent.reach and not agent.wants_route)
    if ends_early and not (agent.placed or agent.cut_off) and is_in_range(mesh, outlines, agent, here, agent.face):
        if agent.wants_route or agent.link != NONE:
            aim_at_place(agent, here, agent.z, agent.face)
            agent.anchor_x, agent.anchor_y, agent.anchor_z = agent.x, agent.y, agent.z
            go_straight(agent, route)
        agent.remaining = 0.0
        come_to_rest(agent, here)


@kernel
def try_straight_line(mesh: Mesh, uniform: bool, agent: Row, route: Table) -> None:
    """On even ground with no link that is a short cut, an aim in plain view needs no search."""
    if agent.given or (has_area(agent) and not agent.placed):
        return
    if not uniform and distance(position(agent), aim_of(agent)) > 4.0 * agent.girth:
        return
    ray = raycast_to(mesh, agent.face, position(agent), aim_of(agent), agent.aim_z)
    if ray.clear:
        agent.aim_face, agent.state, agent.cut_off = ray.face, MOVING, agent.cut_off and agent.placed
        go_straight(agent, route)
        if not agent.placed:
            agent.anchor_x, agent.anchor_y, agent.anchor_z = agent.aim_x, agent.aim_y, agent.aim_z
            agent.within = agent.reach


@kernel
def contests_goal(agent: Row, other: Row) -> bool:
    """Whether the agent is near its goal, and this neighbour shows that it will not have it to itself."""
    left = agent.remaining - (0.0 if has_area(agent) else agent.within) - _APPROACH * agent.girth
    if agent.radius == 0.0 or agent.link != NONE:
        return False
    anchor, bodies = (agent.anchor_x, agent.anchor_y), agent.radius + other.radius
    if other.holding:
        return bool(
            left < 0.0 and distance(position(other), anchor) < bodies + agent.within and agent.hindered
        ) or bool(left < 0.0 and distance(position(other), anchor) < bodies - agent.within)
    if (other.state != MOVING and other.state != ARRIVED) or other.leader != NONE or other.guide != NONE:
        return False
    if has_range(agent):
        beyond = max(0.0, other.depth - agent.reach) if other.shut_out else 0.0
        return bool(left < beyond and same_order(agent, other))
    apart = distance(anchor, (other.anchor_x, other.anchor_y))
    if other.placed:
        return bool(left < other.depth and apart < other.depth + bodies)
    return bool(left < 0.0 and apart + agent.within < 0.98 * bodies and not has_range(other)) or bool(
        left < 0.0 and same_order(agent, other)
    )


@kernel
def gain_from_trade(agent: Row, other: Row) -> float:
    """How much less the squares of their walks would add up to, if two agents took each other's spots."""
    if agent.guide != NONE:
        if other.guide != agent.guide:
            return 0.0
    elif not other.placed or abs(agent.radius - other.radius) > 0.08 * agent.radius or not _may_trade(agent, other):
        return 0.0
    here, there, mine, theirs = position(agent), position(other), aim_of(agent), aim_of(other)
    now = distance_squared(here, mine) + distance_squared(there, theirs)
    return now - distance_squared(here, theirs) - distance_squared(there, mine)


@kernel
def _may_trade(a: Row, b: Row) -> bool:
    return bool(a.ground == b.ground and not (a.wants_route or b.wants_route) and is_fellow(a, b))


@kernel
def is_fellow(a: Row, b: Row) -> bool:
    """Whether two agents that have spots are filling the same ground."""
    near = distance(target_of(a), target_of(b)) < 0.5 * min(a.depth, b.depth)
    return bool(same_order(a, b) or (near and not has_range(a) and not has_range(b)))


@kernel
def trade_spots(meshes: MeshSet, crowd: CrowdState, i: int) -> None:
    """An agent takes the spot of one that is in its way, who moves on to the further one.

    Trades lower the sum of the squared walks, whose least value has no two paths collide (Turpin, Michael and Kumar,
    2014). So a group at rest swells to take in a newcomer, who need not get through it.
    """
    agent, j = crowd.agents[i], crowd.agents[i].partner + 0
    other, agent.partner, mesh = crowd.agents[j], NONE, mesh_of(meshes, agent.ground)
    mine, my_z, theirs, their_z = aim_of(agent), agent.aim_z, aim_of(other), other.aim_z
    is_current = agent.state == MOVING and is_afoot(other) and (agent.placed or agent.guide != NONE)
    if not is_current or gain_from_trade(agent, other) <= 0.1 * agent.girth**2:
        return
    if not raycast_to(mesh, agent.face, position(agent), theirs, their_z).clear:
        return
    if agent.guide != NONE:
        agent.ahead, agent.aside, other.ahead, other.aside = other.ahead, other.aside, agent.ahead, agent.aside
        aim_at_place(agent, theirs, their_z, NONE)
        aim_at_place(other, mine, my_z, NONE)
    else:
        agent.depth, other.depth = other.depth, agent.depth
        agent.shut_out, other.shut_out = other.shut_out, agent.shut_out
        redirect(mesh, agent, crowd.routes[i], theirs, their_z)
        redirect(mesh_of(meshes, other.ground), other, crowd.routes[j], mine, my_z)
        other.yields = False
