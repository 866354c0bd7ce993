"""Collision response: steps slide along walls, and are adjusted until no agent ends inside another.

Overlaps are relaxed by Jacobi iteration, as in position-based dynamics, so the order of the agents does not matter.
"""

import math

from fieldcraft.crowd.mesh_set import MeshSet, mesh_of
from fieldcraft.crowd.right_of_way import goes_first
from fieldcraft.crowd.state import CrowdScratch, destination
from fieldcraft.jit.decorators import kernel
from fieldcraft.navmesh.mesh import NONE, Mesh, head, inset, tail, turn
from fieldcraft.navmesh.raycast import raycast
from fieldcraft.primitives.geometry import (
    Point,
    add,
    along,
    capped,
    distance,
    distance_squared,
    dot,
    lerp,
    nearest_on_segment,
    norm,
    scale,
    sub,
    unit,
)
from fieldcraft.primitives.tables import Row, Table, position, wide

_ROUNDS = 8
_SLACK = 0.01  # of the smaller radius: an overlap too slight to mend
_DEEPEST = 0.05  # and one that is never allowed to arise
_WINNER_SHARE = 0.1


@kernel
def head_for(meshes: MeshSet, agent: Row, target: Point) -> None:
    """Make this step end as near to `target` as the walls allow."""
    mesh, here = mesh_of(meshes, agent.ground), position(agent)
    reached, agent.next_face = slide(mesh, agent.face, here, target)
    if distance(here, reached) > 2.0 * agent.radius:  # so long a step must be straight, or it could cut through a wall
        ray = raycast(mesh, agent.face, here, reached)
        if not ray.clear:
            reached, agent.next_face = along(here, unit(sub(reached, here)), ray.reach), ray.face
    agent.next_x, agent.next_y = reached
    agent.bumped = distance(reached, target) > 1e-6 * agent.girth


@kernel
def resolve_contacts(meshes: MeshSet, agents: Table, scratch: CrowdScratch, count: int, dt: float) -> None:
    """After the first round, only those whose steps have changed are looked at again."""
    contacts, changed, listed = scratch.contacts, scratch.changed, scratch.listed
    for i in range(len(agents)):
        changed[i] = 0
    for attempt in range(_ROUNDS + 3 * len(agents)):  # once the pushing is over, each round stops somebody
        pushing, touched = attempt < _ROUNDS, 0
        for k in range(count):
            i, j = contacts[k].a, contacts[k].b
            if max(changed[i], changed[j]) < attempt:
                continue
            if _push_apart(agents[i], agents[j], i + 2 * j) if pushing else _hold_back(agents[i], agents[j]):
                for each in (i, j):
                    if changed[each] <= attempt:
                        changed[each], listed[touched] = attempt + 1, each
                        touched += 1
        if touched == 0:
            return
        for k in range(touched):
            _adjust_step(meshes, agents[listed[k]], attempt, dt)


@kernel
def _adjust_step(meshes: MeshSet, agent: Row, attempt: int, dt: float) -> None:
    if agent.pushes == 0:
        return
    step = sub(destination(agent), position(agent))
    if attempt < _ROUNDS:
        step = capped(add(step, scale((agent.push_x, agent.push_y), 2.0 / (1 + agent.pushes))), agent.top_speed * dt)
    else:
        step = scale(step, 0.5 if attempt < _ROUNDS + 2 else 0.0)
    head_for(meshes, agent, add(position(agent), step))
    agent.push_x, agent.push_y, agent.pushes = 0.0, 0.0, 0


@kernel
def _push_apart(a: Row, b: Row, salt: int) -> bool:
    before, after = sub(position(b), position(a)), sub(destination(b), destination(a))
    bodies = a.radius + b.radius
    touching = bodies - _SLACK * min(a.radius, b.radius)
    normal = _contact_normal(before, after, bodies, salt)
    if normal[0] == normal[1] == 0.0 or dot(after, normal) >= touching:
        return False
    depth = bodies - dot(after, normal)
    share = 0.5 if a.rank == b.rank or a.side != b.side else (_WINNER_SHARE if goes_first(a, b) else 1 - _WINNER_SHARE)
    a.push_x, a.push_y = along((a.push_x, a.push_y), normal, -share * depth)
    b.push_x, b.push_y = along((b.push_x, b.push_y), normal, (1.0 - share) * depth)
    a.pushes += 1
    b.pushes += 1
    return True


@kernel
def _contact_normal(before: Point, after: Point, bodies: float, salt: int) -> Point:
    """The direction from one body to the other when they first touch during the step; (0, 0) if they do not."""
    spare = dot(before, before) - bodies * bodies
    if spare <= 0.0:
        if norm(before) > 1e-9 * bodies:
            return unit(before)
        return unit((salt * 0.7548776662 % 1.0 - 0.499, salt * 0.5698402910 % 1.0 - 0.499))  # on one spot: any way
    motion = sub(after, before)
    closing = -dot(before, motion)
    discriminant = closing * closing - dot(motion, motion) * spare
    if closing <= 0.0 or discriminant <= 0.0:
        return 0.0, 0.0
    t = spare / (closing + math.sqrt(discriminant))
    return scale(lerp(before, after, t), 1.0 / bodies) if t < 1.0 else (0.0, 0.0)


@kernel
def _hold_back(a: Row, b: Row) -> bool:
    """The last resort, which always works: shorten the step of whoever does more to bring about a deep overlap."""
    closest = a.radius + b.radius - _DEEPEST * min(a.radius, b.radius)
    if distance(destination(a), destination(b)) >= closest or distance(position(a), position(b)) < closest:
        return False
    by_a, by_b = distance(destination(a), position(b)), distance(position(a), destination(b))
    a_moves, b_moves = distance(position(a), destination(a)) > 0.0, distance(position(b), destination(b)) > 0.0
    a.pushes += a_moves and (by_a <= by_b or not b_moves)
    b.pushes += b_moves and (by_b <= by_a or not a_moves)
    return True


@kernel
def slide(mesh: Mesh, face: int, start: Point, target: Point) -> tuple[Point, int]:
    """The point nearest to `target` that a short walk from `start` reaches, and its face. It is never further away."""
    p, limit = start, distance(start, target) * (1.0 + 1e-9)
    for _ in range(4):
        ray = raycast(mesh, face, p, target)
        if ray.clear:
            return target, ray.face
        wall = _wall_towards(mesh, ray.wall, target)
        if wall == NONE:
            break
        a, b = tail(mesh.edges, wall), head(mesh.edges, wall)
        q = nearest_on_segment(target, a, b)
        if distance(start, q) > limit:
            foot = nearest_on_segment(start, a, b)
            near = distance(start, foot)
            q = lerp(foot, q, (limit - near) / (distance(start, q) - near)) if near < limit else p
        if distance_squared(q, target) >= distance_squared(p, target):
            break
        p, face = q, wide(mesh.edges[wall].face)
        if min(distance(q, a), distance(q, b)) > mesh.frame[0].tolerance:
            break  # the target lies square behind this wall
    return p, face


@kernel
def _wall_towards(mesh: Mesh, stopper: int, target: Point) -> int:
    """The wall to slide along when a ray stopped on edge `stopper`, or at its tail."""
    edges = mesh.edges
    if edges[stopper].twin == NONE and inset(edges, stopper, target) < 0.0:
        a, b = tail(edges, stopper), head(edges, stopper)
        if distance_squared(nearest_on_segment(target, a, b), a) > 0.0:
            return stopper
    corner = mesh.vertices[edges[stopper].vertex]
    if not corner.on_wall:
        return NONE
    leaving = last = wide(corner.edge)
    while turn(edges, last, leaving) != NONE:
        last = turn(edges, last, leaving)
    arriving = wide(edges[last].prev)
    return leaving if _miss(mesh, leaving, target) <= _miss(mesh, arriving, target) else arriving


@kernel
def _miss(mesh: Mesh, wall: int, target: Point) -> float:
    return distance_squared(nearest_on_segment(target, tail(mesh.edges, wall), head(mesh.edges, wall)), target)
