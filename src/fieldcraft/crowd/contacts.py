"""Bodies: the steps that agents have chosen are adjusted until none ends inside another.

Every round works from the last round's steps, so the order of the agents does not matter.
"""

import math

from fieldcraft.crowd.mesh_set import MeshSet, mesh_of
from fieldcraft.crowd.right_of_way import goes_first
from fieldcraft.crowd.sliding import slide
from fieldcraft.crowd.state import CrowdScratch, destination
from fieldcraft.jit.decorators import kernel
from fieldcraft.navmesh.raycast import raycast
from fieldcraft.primitives.geometry import Point, add, along, capped, distance, dot, lerp, norm, scale, sub, unit
from fieldcraft.primitives.tables import Row, Table, position

_ROUNDS = 8
_SLACK = 0.01  # of the smaller radius: an overlap too slight to mend
_DEEPEST = 0.05  # and one that is never allowed to arise
_WINNER_SHARE = 0.1


@kernel
def head_for(grounds: MeshSet, agent: Row, target: Point) -> None:
    """Make this step end as near to `target` as the walls allow."""
    mesh, here = mesh_of(grounds, agent.ground), position(agent)
    reached, agent.next_face = slide(mesh, agent.face, here, target)
    if distance(here, reached) > 2.0 * agent.radius:  # so long a step must be straight, or it could cut through a wall
        ray = raycast(mesh, agent.face, here, reached)
        if not ray.clear:
            reached, agent.next_face = along(here, unit(sub(reached, here)), ray.reach), ray.face
    agent.next_x, agent.next_y = reached
    agent.bumped = distance(reached, target) > 1e-6 * agent.girth


@kernel
def resolve_contacts(grounds: MeshSet, agents: Table, scratch: CrowdScratch, count: int, dt: float) -> None:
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
            _adjust_step(grounds, agents[listed[k]], attempt, dt)


@kernel
def _adjust_step(grounds: MeshSet, agent: Row, attempt: int, dt: float) -> None:
    if agent.pushes == 0:
        return
    step = sub(destination(agent), position(agent))
    if attempt < _ROUNDS:
        step = capped(add(step, scale((agent.push_x, agent.push_y), 2.0 / (1 + agent.pushes))), agent.top_speed * dt)
    else:
        step = scale(step, 0.5 if attempt < _ROUNDS + 2 else 0.0)
    head_for(grounds, agent, add(position(agent), step))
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
