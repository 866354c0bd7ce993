"""Reciprocal avoidance (ORCA, van den Berg and others), with a right of way to break deadlocks.

Each neighbour and each nearby wall rules out a half-plane of velocities. An agent that has been hindered for a moment
stops giving way to those that it outranks, who then make all the room, and are pushed if they cannot.
"""

import math

from fieldcraft.crowd.half_planes import add_limit, nearest_allowed
from fieldcraft.crowd.right_of_way import goes_first
from fieldcraft.crowd.state import MAX_WALLS, MOVING, CrowdScratch, CrowdState, holds_goal, velocity
from fieldcraft.jit.decorators import kernel
from fieldcraft.navmesh.mesh import NONE, Mesh, head, inset, tail
from fieldcraft.primitives.geometry import (
    Point,
    add,
    along,
    capped,
    cross,
    dot,
    left_of,
    nearest_on_segment,
    norm,
    rotate,
    scale,
    sub,
    unit,
)
from fieldcraft.primitives.tables import Row, Table, position

_HORIZON = 8.0  # in girths walked
_WALL_HORIZON = 0.25  # of that
_MARGIN = 1.05
_JAM_SECONDS = 0.5
_ROOM = 0.6  # in girths: the gap that a jammed agent is given
_ROOM_HORIZON = 1.5  # in girths walked
# Sines of the turn to the right on meeting someone head-on. Everybody takes the same side, so lanes form.
_SWERVE, _HARD_SWERVE = 0.4, 0.85


@kernel
def avoid(
    mesh: Mesh, flock: CrowdState, agent: Row, scratch: CrowdScratch, count: int, want: Point, dt: float
) -> Point:
    """The velocity nearest to `want` that keeps clear of the `count` neighbours and the walls."""
    limits = scratch.limits
    horizon = max(dt, min(_HORIZON * agent.girth, agent.remaining) / agent.top_speed)
    used, threatened, swerve = MAX_WALLS, False, 0.0
    for k in range(count):
        other = flock.agents[scratch.neighbours[k].agent]
        if other.side != agent.side or scratch.neighbours[k].gap > _HORIZON * agent.girth or _overrules(agent, other):
            continue
        if _must_make_way(agent, other, scratch.neighbours[k].gap):
            normal = unit(sub(position(other), position(agent)))
            bound = (scratch.neighbours[k].gap - _ROOM * other.girth) / max(
                dt, _ROOM_HORIZON * agent.girth / agent.speed
            )
        else:
            share = 0.5 if other.state == MOVING and not _overrules(other, agent) else 1.0
            normal, bound = _velocity_limit(agent, other, share, horizon, dt)
        used = add_limit(limits, used, normal, bound)
        if dot(normal, want) > bound:
            threatened = True
            if other.state == MOVING and agent.way_x * other.way_x + agent.way_y * other.way_y < -0.3:
                swerve = _HARD_SWERVE if agent.hindered or other.hindered else _SWERVE
    if not threatened:
        return want

    # The step towards the carrot may cut a corner, which only a step that is left alone can be sure to get round.
    route = scale((agent.way_x, agent.way_y), norm((agent.want_x, agent.want_y)))
    want = capped(add(want, sub(route, (agent.want_x, agent.want_y))), agent.top_speed)
    walls = _wall_limits(mesh, agent, scratch, route, max(dt, _WALL_HORIZON * horizon))
    for k in range(MAX_WALLS, used):
        walls = add_limit(limits, walls, (limits[k].nx, limits[k].ny), limits[k].bound)
    want = rotate(want, math.sqrt(1.0 - swerve * swerve), -swerve * flock.steering[0].handedness)
    return nearest_allowed(limits, walls, want, agent.top_speed)


@kernel
def _overrules(agent: Row, other: Row) -> bool:
    return bool(agent.hindered and goes_first(agent, other) and not holds_goal(other, agent))


@kernel
def _must_make_way(agent: Row, other: Row, gap: float) -> bool:
    """Backing off from whoever goes first spreads outwards through a jam, and loosens it."""
    return bool(other.waited >= _JAM_SECONDS and gap < 2.0 * _ROOM * other.girth and _overrules(other, agent))


@kernel
def is_in_the_way(agents: Table, agent: Row, neighbours: Table, count: int) -> bool:
    for k in range(count):
        other = agents[neighbours[k].agent]
        if other.side == agent.side and _must_make_way(agent, other, neighbours[k].gap):
            return True
    return False


@kernel
def _velocity_limit(agent: Row, other: Row, share: float, horizon: float, dt: float) -> tuple[Point, float]:
    """The agent's share of the least change in relative velocity that avoids a collision within the horizon."""
    offset, closing = sub(position(other), position(agent)), sub(velocity(agent), velocity(other))
    bodies, apart = agent.radius + other.radius, norm(offset)
    reach = _MARGIN * bodies
    if apart <= reach:
        normal = scale(offset, 1.0 / apart) if apart > 0.0 else (0.0, 0.0)
        allowed = min(0.0, apart - bodies) / max(horizon, dt)
    else:
        from_cap = along(closing, offset, -1.0 / horizon)
        towards = dot(from_cap, offset)
        if towards < 0.0 and towards * towards > reach * reach * dot(from_cap, from_cap):
            normal = scale(from_cap, -1.0 / norm(from_cap))
            allowed = (dot(normal, offset) - reach) / horizon
        else:
            sign = 1.0 if cross(offset, from_cap) > 0.0 else -1.0
            leg = rotate(offset, math.sqrt(apart * apart - reach * reach), sign * reach)
            normal, allowed = scale(left_of(leg), -sign / (apart * apart)), 0.0
    return normal, dot(normal, velocity(agent)) + share * (allowed - dot(normal, closing))


@kernel
def _wall_limits(mesh: Mesh, agent: Row, scratch: CrowdScratch, route: Point, horizon: float) -> int:
    """Fill the first limits from the walls within reach. None rules out the route itself, which hugs corners."""
    edges, stack, here = mesh.edges, scratch.stack, position(agent)
    reach, count = agent.top_speed * horizon, 0
    for k in range(3):
        stack[k] = 3 * agent.face + k
    size = 3
    for _ in range(len(stack) - 3):
        if size == 0 or count == MAX_WALLS:
            break
        size -= 1
        e = stack[size]
        if not -1e-6 * agent.girth <= inset(edges, e, here) < reach:
            continue
        offset = sub(nearest_on_segment(here, tail(edges, e), head(edges, e)), here)
        gap = norm(offset)
        if gap >= reach:
            continue
        if edges[e].twin == NONE:
            outward = scale(left_of(sub(tail(edges, e), head(edges, e))), 1.0 / edges[e].length)
            normal = scale(offset, 1.0 / gap) if gap > 1e-6 * agent.girth else outward
            bound = max(gap / horizon, dot(normal, route))
            count = add_limit(scratch.limits, count, normal, bound)
        else:
            stack[size], stack[size + 1] = edges[edges[e].twin].next, edges[edges[e].twin].prev
            size += 2
    return count
