"""This module puts agents on the navmesh, where the game says or after a change, and finds the routes it touches."""

import math

from fieldcraft.crowd.collisions import slide
from fieldcraft.crowd.members import aim_of, give_up_spot, has_area
from fieldcraft.crowd.mesh_set import MeshSet, mesh_of
from fieldcraft.crowd.planning.lattice import Lattice, next_cell, spread, start_flood
from fieldcraft.crowd.routes import note_height
from fieldcraft.crowd.state import ABSENT, ARRIVED, CROSSING, IDLE, MOVING, CrowdState, same_storey
from fieldcraft.jit.decorators import entry, kernel
from fieldcraft.navmesh.heights import has_heights, height_at, is_at_height, locate_at, nearest_place, raycast_to
from fieldcraft.navmesh.locate import depth, locate
from fieldcraft.navmesh.mesh import NONE, Mesh, head, tail
from fieldcraft.navmesh.nearest import ANY, nearest_wall
from fieldcraft.navmesh.raycast import raycast
from fieldcraft.primitives.geometry import Point, distance, nearest_on_segment, orient
from fieldcraft.primitives.tables import Floats, Ints, Row, Table, point, position, put

_EASED_NEARBY = 0.5


@entry
def find_footing(meshes: MeshSet, agents: Table, rows: Ints, points: Floats, faces: Ints) -> int:
    """Find the face under each of these agents' new points, and move clear of the wall any that is a little too near.

    Returns how many are left with the face NONE, for a closer look. The points are rows of x, y and z.
    """
    unsure = 0
    for k in range(len(rows)):
        agent, p = agents[rows[k]], point(points, k)
        mesh, face = mesh_of(meshes, agent.ground), agent.face + 0
        if agent.state == CROSSING:  # its body may be anywhere
            faces[k] = 0
            continue
        if face == NONE or depth(mesh.edges, face, p) <= 0.0 or not is_at_height(mesh, face, p, points[k, 2]):
            face = locate_at(mesh, p, points[k, 2]) + 0
        if face == NONE and agent.face != NONE:
            reached, beside = slide(mesh, agent.face, position(agent), p)
            is_above = points[k, 2] >= height_at(mesh, beside, reached) - agent.headroom  # it may be jumping
            if distance(reached, p) <= agent.radius and is_above:
                put(points, k, reached)
                face = beside
        if face != NONE:
            points[k, 2] = height_at(mesh, face, point(points, k))
        faces[k], unsure = face, unsure + (face == NONE)
    return unsure


@entry
def move_to(agents: Table, rows: Ints, points: Floats, faces: Ints) -> None:
    """Put agents there. They keep their orders, and their routes too unless they have gone far."""
    for k in range(len(rows)):
        agent, p = agents[rows[k]], point(points, k)
        moved = distance(position(agent), p) if same_storey(agent, agent.z, points[k, 2]) else math.inf
        if agent.state == CROSSING:
            agent.body_x, agent.body_y, agent.body_z = p[0], p[1], points[k, 2]
        elif moved > 0.0:
            agent.on_route &= p == (agent.next_x, agent.next_y)
            agent.x, agent.y, agent.z, agent.face = p[0], p[1], points[k, 2], faces[k]
            if agent.state == IDLE and not agent.displaced:
                agent.rest_x, agent.rest_y = p
            elif agent.state == ARRIVED:
                is_displaced = moved == math.inf or distance(p, (agent.rest_x, agent.rest_y)) > 0.25 * agent.girth
                agent.state = MOVING if is_displaced else ARRIVED
            if agent.state == MOVING and moved > 8.0 * agent.girth and not agent.given:
                agent.wants_route = True


@entry
def foresee(before: Mesh, agents: Table, ground: int, changes: Floats) -> bool:
    """Look at the old mesh once more. Returns whether anybody may have to step out from beside a wall.

    Each change is a box, and whether it may have opened a way. One that can only help the routes that meet it is
    marked with a half.
    """
    low, high = (math.inf, math.inf), (-math.inf, -math.inf)
    for c in range(len(changes)):
        if changes[c, 4] > 0.0 and _stood_free(before, changes, c):
            changes[c, 4] = _EASED_NEARBY
        elif changes[c, 4] == 0.0 or changes[c, 2] - changes[c, 0] > 1e99:
            low = (min(low[0], changes[c, 0]), min(low[1], changes[c, 1]))
            high = (max(high[0], changes[c, 2]), max(high[1], changes[c, 3]))
    for i in range(len(agents)):
        p = position(agents[i])
        inside = min(p[0] - low[0], p[1] - low[1], high[0] - p[0], high[1] - p[1])
        if agents[i].ground == ground and agents[i].state != ABSENT and inside >= 0.0:
            wall = nearest_wall(before, p, ANY)
            if wall == NONE or distance(p, _foot(before, wall, p)) <= inside + 0.01 * agents[i].girth:
                return True
    return False


@entry
def adapt(before: Mesh, mesh: Mesh, crowd: CrowdState, ground: int, changes: Floats, lattice: Lattice) -> int:
    """Carry the agents of one ground over to its new mesh. Returns how many are left without any floor.

    Those under an obstacle step out, but through no wall of `before`.
    """
    buried, is_eased = 0, False
    for c in range(len(changes)):
        is_eased |= changes[c, 4] > 0.0
    for i in range(len(crowd.agents)):
        agent = crowd.agents[i]
        if agent.ground != ground or (agent.state == ABSENT and not agent.is_guide):
            continue
        old_face, agent.face, agent.aim_face = agent.face + 0, locate_at(mesh, position(agent), agent.z), NONE
        is_moved = agent.face == NONE and not agent.is_guide
        if is_moved and old_face != NONE:
            (agent.x, agent.y), agent.face = _step_out(before, mesh, lattice, agent)
            agent.on_route, agent.displaced = False, False
            agent.rest_x, agent.rest_y = agent.from_x, agent.from_y = position(agent)
        buried += is_moved and agent.face == NONE
        agent.next_face = agent.face
        note_height(mesh, agent)
        if agent.state == MOVING or agent.state == ARRIVED or agent.is_guide:
            _review_route(mesh, agent, crowd.routes[i], changes, is_moved or old_face == NONE, is_eased)
    return buried


@kernel
def _step_out(before: Mesh, mesh: Mesh, lattice: Lattice, agent: Row) -> tuple[Point, int]:
    """The nearest point of the new mesh to which the agent could walk on the old: never one behind a wall."""
    p, face = position(agent), locate_at(before, position(agent), agent.z) + 0
    nearest, foot = nearest_place(mesh, p, agent.z, ANY)
    if nearest == NONE or face == NONE or raycast_to(before, face, p, foot, height_at(mesh, nearest, foot)).clear:
        return foot, nearest
    for spacing in (agent.girth, 16.0 * agent.girth):
        start_flood(before, lattice, p, face, p, spacing)
        while True:
            slot = next_cell(lattice)
            if slot == NONE:
                break
            cell = lattice.cells[slot]
            outside = locate_at(mesh, position(cell), cell.z)
            if outside != NONE:
                return slide(mesh, outside, position(cell), position(lattice.cells[cell.parent]))
            spread(before, lattice, slot)
    return p, NONE


@kernel
def _foot(mesh: Mesh, wall: int, p: Point) -> Point:
    return nearest_on_segment(p, tail(mesh.edges, wall), head(mesh.edges, wall))


@kernel
def _stood_free(before: Mesh, changes: Floats, c: int) -> bool:
    """Whether one could already walk right round the box, on even ground. Then no far route gains by the change."""
    margin = 0.01 * (changes[c, 2] - changes[c, 0])
    left, bottom = changes[c, 0] - margin, changes[c, 1] - margin
    right, top = changes[c, 2] + margin, changes[c, 3] + margin
    p, middle = (left, bottom), (0.5 * (left + right), 0.5 * (bottom + top))
    face = locate(before, p) + 0
    if has_heights(before) or locate(before, middle) != NONE:  # its storey is not known, or terrain has changed
        return False
    for q in ((right, bottom), (right, top), (left, top), (left, bottom)):
        if face != NONE:
            ray = raycast(before, face, p, q)
            p, face = q, ray.face if ray.clear else NONE
    return face != NONE


@kernel
def _review_route(mesh: Mesh, agent: Row, route: Table, changes: Floats, is_moved: bool, is_eased: bool) -> None:
    agent.in_search = False
    if agent.placed and (locate_at(mesh, aim_of(agent), agent.aim_z) == NONE or (agent.cut_off and is_eased)):
        agent.cut_off = False
        give_up_spot(agent)
    elif is_moved or (agent.cut_off and is_eased):
        agent.wants_route = True
    elif agent.state == MOVING or agent.is_guide:
        for c in range(len(changes)):
            agent.wants_route |= _is_touched(agent, route, changes, c)


@kernel
def _is_touched(agent: Row, route: Table, changes: Floats, c: int) -> bool:
    """Whether the route meets the box, or a way that may have opened there could be shorter."""
    margin = 0.01 * agent.girth
    low, high = (changes[c, 0] - margin, changes[c, 1] - margin), (changes[c, 2] + margin, changes[c, 3] + margin)
    p = position(agent)
    if changes[c, 4] > _EASED_NEARBY and not agent.given:
        onward = 0.0 if has_area(agent) or agent.link != NONE else _gap(aim_of(agent), low, high)
        if _gap(p, low, high) + onward < agent.remaining - agent.girth:
            return True
    for k in range(agent.corner, agent.corners):
        q = position(route[k])
        if _meets(p, q, low, high):
            return True
        p = q
    return False


@kernel
def _gap(p: Point, low: Point, high: Point) -> float:
    return distance(p, (min(max(p[0], low[0]), high[0]), min(max(p[1], low[1]), high[1])))


@kernel
def _meets(p: Point, q: Point, low: Point, high: Point) -> bool:
    if max(p[0], q[0]) < low[0] or min(p[0], q[0]) > high[0] or max(p[1], q[1]) < low[1] or min(p[1], q[1]) > high[1]:
        return False
    a, b = orient(p, q, low), orient(p, q, high)
    c, d = orient(p, q, (low[0], high[1])), orient(p, q, (high[0], low[1]))
    return min(a, b, c, d) <= 0.0 <= max(a, b, c, d)
