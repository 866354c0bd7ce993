"""Local avoidance by optimal reciprocal collision avoidance (ORCA: van den Berg, Guy, Lin and Manocha, 2011).

Each neighbour and each nearby wall rules out a half-plane of velocities, and a linear program finds the allowed one
nearest to the preferred. An agent that has been hindered for a moment ignores those that it outranks, who make room.
"""

import math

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
    mesh: Mesh, crowd: CrowdState, agent: Row, scratch: CrowdScratch, count: int, want: Point, dt: float
) -> Point:
    """The velocity nearest to `want` that keeps clear of the `count` neighbours and the walls."""
    planes = scratch.planes
    horizon = max(dt, min(_HORIZON * agent.girth, agent.remaining) / agent.top_speed)
    used, threatened, swerve = MAX_WALLS, False, 0.0
    for k in range(count):
        other = crowd.agents[scratch.neighbours[k].agent]
        if other.side != agent.side or scratch.neighbours[k].gap > _HORIZON * agent.girth or _overrules(agent, other):
            continue
        if _must_make_way(agent, other, scratch.neighbours[k].gap):
            normal = unit(sub(position(other), position(agent)))
            bound = (scratch.neighbours[k].gap - _ROOM * other.girth) / max(
                dt, _ROOM_HORIZON * agent.girth / agent.speed
            )
        else:
            share = 0.5 if other.state == MOVING and not _overrules(other, agent) else 1.0
            normal, bound = _orca_plane(agent, other, share, horizon, dt)
        used = add_plane(planes, used, normal, bound)
        if dot(normal, want) > bound:
            threatened = True
            if other.state == MOVING and agent.way_x * other.way_x + agent.way_y * other.way_y < -0.3:
                swerve = _HARD_SWERVE if agent.hindered or other.hindered else _SWERVE
    if not threatened:
        return want

    # The step towards the carrot may cut a corner, which only a step that is left alone can be sure to get round.
    route = scale((agent.way_x, agent.way_y), norm((agent.want_x, agent.want_y)))
    want = capped(add(want, sub(route, (agent.want_x, agent.want_y))), agent.top_speed)
    walls = _wall_planes(mesh, agent, scratch, route, max(dt, _WALL_HORIZON * horizon))
    for k in range(MAX_WALLS, used):
        walls = add_plane(planes, walls, (planes[k].nx, planes[k].ny), planes[k].bound)
    want = rotate(want, math.sqrt(1.0 - swerve * swerve), -swerve * crowd.steering[0].handedness)
    return nearest_allowed(planes, walls, want, agent.top_speed)


@kernel
def _overrules(agent: Row, other: Row) -> bool:
    insists = agent.hindered or agent.priority > other.priority
    return bool(insists and goes_first(agent, other) and not holds_goal(other, agent))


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
def _orca_plane(agent: Row, other: Row, share: float, horizon: float, dt: float) -> tuple[Point, float]:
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
def _wall_planes(mesh: Mesh, agent: Row, scratch: CrowdScratch, route: Point, horizon: float) -> int:
    """Fill the first planes from the walls within reach. None rules out the route itself, which hugs corners."""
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
            count = add_plane(scratch.planes, count, normal, bound)
        else:
            stack[size], stack[size + 1] = edges[edges[e].twin].next, edges[edges[e].twin].prev
            size += 2
    return count


@kernel
def add_plane(planes: Table, count: int, normal: Point, bound: float) -> int:
    planes[count].nx, planes[count].ny, planes[count].bound = normal[0], normal[1], bound
    return count + 1


@kernel
def nearest_allowed(planes: Table, count: int, want: Point, top_speed: float) -> Point:
    """Planes come most important first; one that contradicts those before it is eased until it does not."""
    best = want
    for k in range(count):
        normal, reached = (planes[k].nx, planes[k].ny), dot((planes[k].nx, planes[k].ny), best)
        for _ in range(3):
            if reached <= planes[k].bound:
                break
            low, high = _feasible_interval(planes, k, top_speed)
            if low <= high:
                sideways = left_of(normal)
                best = along(scale(normal, planes[k].bound), sideways, min(high, max(low, dot(want, sideways))))
                break
            planes[k].bound = 0.5 * (planes[k].bound + reached)
        planes[k].bound = max(planes[k].bound, dot(normal, best))
    return best


@kernel
def _feasible_interval(planes: Table, k: int, top_speed: float) -> tuple[float, float]:
    """The part of plane k's border that the top speed and the earlier planes leave; low > high if there is none."""
    normal, bound = (planes[k].nx, planes[k].ny), planes[k].bound
    if abs(bound) > top_speed:
        return 1.0, -1.0
    high = math.sqrt(top_speed * top_speed - bound * bound)
    low = -high
    for j in range(k):
        earlier = (planes[j].nx, planes[j].ny)
        slope, slack = dot(earlier, left_of(normal)), planes[j].bound - bound * dot(earlier, normal)
        if slope > 1e-9:
            high = min(high, slack / slope)
        elif slope < -1e-9:
            low = max(low, slack / slope)
        elif slack < 0.0:
            return 1.0, -1.0
    return low, high
