"""This module gets opposed streams past each other: both keep right, and where that is not enough, one backs out."""

import math

from fieldcraft.crowd.members import is_waiting, point_along, prefer, way_of
from fieldcraft.crowd.state import MOVING, STUCK_SECONDS
from fieldcraft.jit.decorators import kernel
from fieldcraft.navmesh.heights import locate_at, raycast_to
from fieldcraft.navmesh.mesh import NONE, Mesh
from fieldcraft.navmesh.raycast import raycast
from fieldcraft.primitives.geometry import along, cross, dot, left_of, norm, scale, sub, unit
from fieldcraft.primitives.tables import Row, Table, position

_WIDEST = 40.0  # in girths: of a passage in which agents keep right
_NEAR_GOAL = 6.0  # in girths: nearer than this, an agent is no part of a stream
_KEEP_RIGHT_SECONDS, _RETREAT_SECONDS = 3.0, 1.0
_JAM_SECONDS, _GRIDLOCK_SECONDS = 1.0, 10.0  # before one stream backs out of a single file, or of anywhere
_FAR = 200.0  # in girths
_HEARSAY = 0.01  # what a message loses each time that it is passed on, so that its echoes die out
_GIVING_WAY = 0.25  # of a step in priority


@kernel
def _is_in_stream(agent: Row) -> bool:
    is_far = agent.remaining > agent.within + _NEAR_GOAL * agent.girth
    return bool(agent.state == MOVING and is_far and not (agent.yields or is_waiting(agent)))


@kernel
def read_traffic(mesh: Mesh, agents: Table, agent: Row, route: Table, neighbours: Table, count: int) -> None:
    """Learn of oncoming traffic, at first hand or from those ahead, and whether this stream is to back out.

    The members of a stream all come to hold the greatest tiebreak among them, and the stream with the lesser loses.
    """
    way, sway, followers, leaders = way_of(agent), agent.tiebreak, 0, 0
    agent.escape_x = agent.escape_y = 0.0
    if not _is_in_stream(agent):
        agent.oncoming = agent.retreat = 0.0
        return
    if count > 0:
        near = point_along(route, agent.corner, agent.corners, position(agent), 0.8 * _NEAR_GOAL * agent.girth)[0]
        far = point_along(route, agent.corner, agent.corners, position(agent), 3.0 * _NEAR_GOAL * agent.girth)[0]
        agent.onward_x, agent.onward_y = unit(sub(far, near))
    for k in range(count - 1, -1, -1):  # the nearest has the last word
        other, gap = agents[neighbours[k].agent], neighbours[k].gap
        if not _is_in_stream(other):
            continue
        offset, alike = sub(position(other), position(agent)), dot(way, way_of(other))
        is_ahead = dot(way, offset) > 0.0
        # Two who come along a wall to one door face each other, but are not opposed.
        if alike < -0.5 and is_ahead and agent.onward_x * other.onward_x + agent.onward_y * other.onward_y < 0.3:
            agent.oncoming = _KEEP_RIGHT_SECONDS
            if gap < 3.0 * agent.girth and _loses_to(mesh, agent, other):
                agent.retreat, leftward = _RETREAT_SECONDS, -cross(way_of(other), offset)
                if abs(leftward) < 1.3 * (agent.radius + other.radius):
                    aside = 1.0 if leftward > -0.1 * agent.girth else -1.0
                    agent.escape_x, agent.escape_y = unit(along(way_of(other), left_of(way_of(other)), aside))
        elif alike > 0.3:
            sway = max(sway, other.sway - 0.1 * _HEARSAY)
            followers += gap < 3.0 * agent.girth
            leaders += dot(way, offset) > agent.girth
            if is_ahead:
                agent.oncoming = max(agent.oncoming, other.oncoming - 5.0 * _HEARSAY)
            if is_ahead and other.retreat > 0.0 and gap < 3.0 * agent.girth:
                agent.retreat = max(agent.retreat, other.retreat - _HEARSAY)
                if gap < agent.girth:
                    agent.escape_x, agent.escape_y = unit(sub(scale(way, -0.5), unit(offset)))
    agent.sway = sway
    if (
        leaders == 0
        and followers >= 2
        and agent.oncoming < 0.8 * _KEEP_RIGHT_SECONDS
        and _sees_oncoming(mesh, agents, agent)
    ):
        agent.oncoming = _KEEP_RIGHT_SECONDS


@kernel
def _loses_to(mesh: Mesh, agent: Row, other: Row) -> bool:
    is_narrow = (agent.retreat > 0.0 or agent.waited > _JAM_SECONDS) and _is_hemmed_in(mesh, agent, agent)
    if agent.base_priority != other.base_priority:
        return bool(agent.base_priority < other.base_priority and (is_narrow or other.hindered))
    if (agent.retreat > 0.0) != (other.retreat > 0.0):
        return bool(agent.retreat > 0.0 and (is_narrow or other.hindered or _is_hemmed_in(mesh, agent, other)))
    return bool(
        agent.sway < other.sway and min(agent.waited, other.waited) > (_JAM_SECONDS if is_narrow else _GRIDLOCK_SECONDS)
    )


@kernel
def meet_traffic(mesh: Mesh, agent: Row, dt: float) -> None:
    """Change the preferred velocity of one that knows of oncoming traffic."""
    if agent.retreat > 0.0:
        agent.priority -= 2.0 * _GIVING_WAY
        prefer(agent, scale((agent.escape_x, agent.escape_y), agent.top_speed), dt)
        return
    width, right = _passage(mesh, agent, agent.face)
    astray = right - (0.5 * width - agent.radius)  # how far its body is over the middle
    if 2.0 * agent.radius <= width < math.inf and astray > 0.0:
        share, way = min(1.0, astray / agent.girth), way_of(agent)
        if astray > 0.5 * agent.radius:
            agent.priority += _GIVING_WAY if agent.waited < STUCK_SECONDS else -_GIVING_WAY
        heading = unit(
            along(
                scale(way, 1.0 - share),
                left_of(way),
                -0.7 * share,
            )
        )
        prefer(agent, scale(heading, norm((agent.want_x, agent.want_y))), dt)


@kernel
def _is_hemmed_in(mesh: Mesh, agent: Row, other: Row) -> bool:
    """Whether `other` has no room to step aside. On the agent's mesh, the other's face may mean nothing."""
    face = other.face + 0 if other.ground == agent.ground else locate_at(mesh, position(other), other.z)
    return bool(face != NONE and _passage(mesh, other, face)[0] < 2.0 * other.radius)


@kernel
def _passage(mesh: Mesh, agent: Row, face: int) -> tuple[float, float]:
    """How far the agent could move from side to side, which is infinite in the open, and how far to the right."""
    here, leftward, widest = position(agent), left_of(way_of(agent)), _WIDEST * agent.girth
    right = raycast(mesh, face, here, along(here, leftward, -widest))
    left = right if right.clear else raycast(mesh, face, here, along(here, leftward, widest - right.reach))
    return math.inf if left.clear else left.reach + right.reach, right.reach


@kernel
def _sees_oncoming(mesh: Mesh, agents: Table, agent: Row) -> bool:
    """A pack needs a long way to draw out into one lane, so those at its head look far down a passage."""
    width, _ = _passage(mesh, agent, agent.face)
    here, way, far = position(agent), way_of(agent), min(_FAR * agent.girth, 2.0 * agent.remaining)
    for i in range(len(agents) if width < math.inf else 0):
        other = agents[i]
        offset = sub(position(other), here)
        if 0.0 < dot(way, offset) < far and abs(cross(way, offset)) < width + agent.girth:
            is_opposed = dot(way, way_of(other)) < -0.5 and _is_in_stream(other) and not agent.ignores & other.layer
            if is_opposed and raycast_to(mesh, agent.face, here, position(other), other.z).clear:
                return True
    return False
