"""Agents in a crowd keep to lanes at a corner: each passes it outside those abreast, so the whole bend is used."""

import math

from fieldcraft.crowd.members import prefer, way_of
from fieldcraft.crowd.state import MOVING
from fieldcraft.jit.decorators import kernel
from fieldcraft.navmesh.heights import locate_at
from fieldcraft.navmesh.mesh import NONE, Mesh
from fieldcraft.navmesh.raycast import raycast
from fieldcraft.primitives.geometry import (
    along,
    cross,
    distance,
    dot,
    left_of,
    norm,
    rotate,
    scale,
    sub,
    unit,
)
from fieldcraft.primitives.tables import Row, Table, position

_WIDEST = 40.0  # in girths
_LANE_WIDTH = 1.3  # in the two agents' radii


@kernel
def choose_lane(agents: Table, agent: Row, neighbours: Table, count: int) -> None:
    """Take the lane outside those who are abreast."""
    way, lane = way_of(agent), 0.0
    for k in range(count):
        other = agents[neighbours[k].agent]
        if other.state == MOVING and other.pivot_side == agent.pivot_side and dot(way, way_of(other)) > 0.5:
            offset, bodies = sub(position(other), position(agent)), agent.radius + other.radius
            inward = cross(way, offset) * agent.pivot_side
            if 0.5 * bodies < inward < 2.5 * bodies and abs(dot(way, offset)) < 1.5 * bodies:
                lane = max(lane, other.lane + min(inward, _LANE_WIDTH * bodies))
    agent.lane = max(lane, 0.9 * agent.lane if agent.lane > 0.5 * agent.girth else 0.0)


@kernel
def note_pivot(agent: Row, route: Table) -> None:
    """Take the next corner as the pivot, unless the agent has still to get round the last."""
    pivot, k = (agent.pivot_x, agent.pivot_y), agent.corner
    is_corner = 0 < k < agent.corners - 1
    is_rounding = agent.pivot_side != 0.0 and agent.lane > 0.0 and dot(sub(pivot, position(agent)), way_of(agent)) > 0.0
    if is_rounding and (not is_corner or distance(pivot, position(route[k])) > 2.0 * agent.girth):
        return
    before, agent.pivot_corner, agent.pivot_side = agent.pivot_side, k, 0.0
    if is_corner:
        turn = cross(sub(position(route[k]), position(route[k - 1])), sub(position(route[k + 1]), position(route[k])))
        agent.pivot_x, agent.pivot_y = position(route[k])
        agent.pivot_side, agent.pivot_room = math.copysign(1.0, turn), -1.0
    if agent.pivot_side != before:
        agent.lane = 0.0


@kernel
def _room_at_pivot(mesh: Mesh, agent: Row, route: Table) -> float:
    """How far the floor reaches outwards from the corner, which may be several waypoints close together."""
    pivot, first = (agent.pivot_x, agent.pivot_y), agent.pivot_corner
    room: float = min(_WIDEST * agent.girth, 0.5 * route[first].beyond)
    for k in range(first, agent.corners - 1):
        p = position(route[k])
        face = locate_at(mesh, p, route[k].z)
        if face == NONE or distance(p, pivot) > 3.0 * agent.girth:
            break
        for leg in (sub(p, position(route[k - 1])), sub(position(route[k + 1]), p)):
            room = min(room, raycast(mesh, face, p, along(p, left_of(unit(leg)), -agent.pivot_side * room)).reach)
    return room


@kernel
def round_pivot(mesh: Mesh, agent: Row, route: Table, dt: float) -> None:
    """Head along the tangent to the circle round the pivot whose radius is the agent's lane."""
    if agent.pivot_room < 0.0:
        agent.pivot_room = _room_at_pivot(mesh, agent, route)
    here, offset = position(agent), sub((agent.pivot_x, agent.pivot_y), position(agent))
    agent.lane, apart = min(agent.lane, agent.pivot_room), norm(offset)
    if apart == 0.0 or agent.lane == 0.0:
        return
    sine = min(1.0, agent.lane / apart)
    tangent = rotate(scale(offset, 1.0 / apart), math.sqrt(1.0 - sine * sine), -agent.pivot_side * sine)
    is_wider = cross(way_of(agent), tangent) * agent.pivot_side < 0.0 and dot(way_of(agent), tangent) > -0.2
    if is_wider and raycast(mesh, agent.face, here, along(here, tangent, 2.0 * agent.girth)).clear:
        agent.way_x, agent.way_y = tangent
        prefer(agent, scale(tangent, norm((agent.want_x, agent.want_y))), dt)
