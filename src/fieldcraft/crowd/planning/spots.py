"""Agents that share a goal each claim a spot, so that they fill the ground round it, nearest first by walking.

Nobody has to cross the crowd to reach a spot on its far side: see `steering.goals.trade_spots`.
"""

import math

from fieldcraft.crowd.areas import is_in_range
from fieldcraft.crowd.members import aim_of, has_area, has_range, redirect, same_order, target_of
from fieldcraft.crowd.planning.lattice import (
    CELL_STEPS,
    Lattice,
    add_body,
    clear_bodies,
    is_free,
    next_cell,
    spread,
    start_flood,
)
from fieldcraft.crowd.state import ABSENT, ARRIVED, MOVING, CrowdState
from fieldcraft.jit.decorators import kernel
from fieldcraft.navmesh.heights import locate_at, raycast_to
from fieldcraft.navmesh.mesh import NONE, Mesh
from fieldcraft.navmesh.raycast import raycast
from fieldcraft.primitives import heap
from fieldcraft.primitives.geometry import (
    Point,
    along,
    distance,
    distance_squared,
    dot,
    left_of,
    norm,
    scale,
    sub,
    unit,
)
from fieldcraft.primitives.tables import Floats, Ints, Row, Table, position

_SPACING = 2.2  # in radii
_CLEARANCE = 1.08  # in radii: a little more than avoidance asks for
_MIXED = 1.35  # bodies of several sizes need so much more ground
_LOOSEST = 1.25  # times the group's ground: so far out may one stand that cannot get to its spot
_PASSAGE_TOLL = 4.0  # in cells
_EXPECTED = 400.0  # in girths: no room is kept for one that has further to go
_RETRY_SECONDS = 1.0
_SETTLE_SECONDS = 2.0  # one that has been stuck so long on the group's ground takes the place where it stands
_MOST_CELLS = 2000  # that are tried for one spot in a range


@kernel
def claim_spots(mesh: Mesh, crowd: CrowdState, outlines: Floats, lattice: Lattice, listed: Ints, row: int) -> int:
    """Find a spot for this agent, and for all like it that want one. Returns the steps that it took."""
    agents, first, count = crowd.agents, crowd.agents[row], 0
    for i in range(len(agents)):
        other = agents[i]
        if other.wants_spot and other.ground == first.ground and same_order(first, other) and _is_like(other, first):
            listed[count], count = i, count + 1
    _list_taken(agents, lattice, first)
    steps, done = len(agents) // 2, 0
    while has_range(first) and done < count:
        agent = agents[listed[done]]
        slot = _nearest_in_range(mesh, outlines, lattice, agent)
        steps += CELL_STEPS * lattice.state[0].used
        if slot == NONE:
            break
        _take(mesh, lattice, agent, crowd.routes[listed[done]], lattice.cells[slot], False)
        agent.depth, done = distance(aim_of(agent), target_of(agent)), done + 1

    waiting = 0
    for k in range(done, count):
        agent = agents[listed[k]]
        if agent.shut_out:
            agent.wants_spot, agent.until_spot = False, _RETRY_SECONDS
        else:
            listed[waiting], waiting = listed[k], waiting + 1
    if waiting > 0:
        _fill_ground(mesh, crowd, lattice, listed, waiting)
        steps += CELL_STEPS * lattice.state[0].used
    for k in range(waiting):
        agents[listed[k]].wants_spot, agents[listed[k]].until_spot = False, _RETRY_SECONDS
    first.rejected = False
    return steps


@kernel
def _is_like(a: Row, b: Row) -> bool:
    near = has_area(a) or distance((a.anchor_x, a.anchor_y), (b.anchor_x, b.anchor_y)) < a.girth
    if a.rejected or b.rejected:  # each looks for the free cell nearest to itself
        return bool(a.tiebreak == b.tiebreak)
    return bool(near and a.radius == b.radius and a.ignores == b.ignores)


@kernel
def _list_taken(agents: Table, lattice: Lattice, agent: Row) -> None:
    widest = 0.0
    for i in range(len(agents)):
        widest = max(widest, agents[i].girth)
    clear_bodies(lattice, _CLEARANCE * (widest + agent.girth), agent.headroom)
    for i in range(len(agents)):
        other = agents[i]
        if other.state == ABSENT or agent.ignores & other.layer or (other.wants_spot and not other.shut_out):
            continue
        if other.placed:
            add_body(lattice, aim_of(other), other.aim_z, _CLEARANCE * other.radius)
        elif other.holding or other.state == ARRIVED:
            add_body(lattice, position(other), other.z, _CLEARANCE * other.radius)


@kernel
def _nearest_in_range(mesh: Mesh, outlines: Floats, lattice: Lattice, agent: Row) -> int:
    """The free cell in the agent's range or area that is nearest to it, or NONE."""
    origin = (outlines[agent.area, 0], outlines[agent.area, 1]) if has_area(agent) else target_of(agent)
    spacing = _SPACING * agent.radius
    start_flood(mesh, lattice, position(agent), agent.face, origin, spacing)
    approach = distance(position(agent), (agent.anchor_x, agent.anchor_y)) + agent.remaining
    furthest = max(agent.reach, distance(position(agent), target_of(agent))) + 2.0 * spacing
    for _ in range(_MOST_CELLS):
        slot = next_cell(lattice)
        if slot == NONE:
            break
        cell = lattice.cells[slot]
        if not has_area(agent) and distance(position(cell), origin) > furthest:
            continue
        inside = is_in_range(mesh, outlines, agent, position(cell), cell.face)
        if inside and cell.parent != NONE and is_free(lattice, position(cell), cell.z, _CLEARANCE * agent.radius):
            return slot
        if inside or cell.cost < approach + 2.0 * spacing:
            spread(mesh, lattice, slot)
    return NONE


@kernel
def _fill_ground(mesh: Mesh, crowd: CrowdState, lattice: Lattice, listed: Ints, count: int) -> None:
    """Flood as much ground as the whole group needs, and hand out its far side first, so that nobody bars the rest."""
    agents, first = crowd.agents, crowd.agents[listed[0]]
    anchor = (first.anchor_x, first.anchor_y)
    face = locate_at(mesh, anchor, first.anchor_z)
    if face == NONE:
        return
    coming, whole, flow = _size_up(crowd, first)
    start_flood(mesh, lattice, anchor, face, anchor, _SPACING * first.radius)
    size = cells = 0
    wanted = 0.0 if has_range(first) else whole * (_LOOSEST if first.rejected else 1.0)
    while size < count or cells < wanted or (size < 0.6 * coming and not has_range(first)):
        slot = next_cell(lattice)
        if slot == NONE:
            break
        cell, cells = lattice.cells[slot], cells + 1
        if _is_in_passage(mesh, cell, anchor):
            cell.toll += _PASSAGE_TOLL * lattice.state[0].spacing
        spread(mesh, lattice, slot)
        if first.rejected and first.waited > _SETTLE_SECONDS and not has_range(first) and _stands_at(mesh, first, cell):
            first.depth = cell.cost
            _take(mesh, lattice, first, crowd.routes[listed[0]], first, False)
            return
        if is_free(lattice, position(cell), cell.z, _CLEARANCE * first.radius):
            order = (1.0 - 0.9 * norm(flow)) * cell.cost + cell.toll - dot(flow, sub(position(cell), anchor))
            size = heap.push(
                lattice.found, size, distance(position(cell), position(first)) if first.rejected else order, slot
            )
    while count > 0 and size > 0:
        cell = lattice.cells[lattice.found[0].value]
        size = heap.pop(lattice.found, size)
        if is_free(lattice, position(cell), cell.z, _CLEARANCE * first.radius):
            nearest, least = 0, math.inf
            for k in range(count):
                apart = distance_squared(position(agents[listed[k]]), position(cell))
                if apart < least:
                    nearest, least = k, apart
            agent = agents[listed[nearest]]
            _take(mesh, lattice, agent, crowd.routes[listed[nearest]], cell, has_range(agent))
            agent.depth, count = cell.cost, count - 1
            listed[nearest] = listed[count]


@kernel
def _is_in_passage(mesh: Mesh, cell: Row, anchor: Point) -> bool:
    """Whether the floor here is narrow beside the size of the group. A door or a bridge is the last place to stand."""
    across, width = left_of(unit(sub(position(cell), anchor))), 0.6 * cell.cost
    left = raycast(mesh, cell.face, position(cell), along(position(cell), across, width))
    return not (
        left.clear or raycast(mesh, cell.face, position(cell), along(position(cell), across, left.reach - width)).clear
    )


@kernel
def _stands_at(mesh: Mesh, agent: Row, cell: Row) -> bool:
    is_near = distance(position(agent), position(cell)) < 0.7 * _SPACING * agent.radius
    is_near &= cell.toll == 0.0 or agent.waited > 3.0 * _SETTLE_SECONDS
    return bool(is_near and raycast_to(mesh, cell.face, position(cell), position(agent), agent.z).clear)


@kernel
def _size_up(crowd: CrowdState, agent: Row) -> tuple[float, float, Point]:
    """In cells of this agent's size, the room that those on their way need, and the whole group; and their mean way."""
    coming, whole, flow, is_mixed = 0.0, 0.0, (0.0, 0.0), False
    for i in range(len(crowd.agents)):
        other = crowd.agents[i]
        if (other.state != MOVING and other.state != ARRIVED) or other.routeless or not same_order(agent, other):
            continue
        if other.cut_off != agent.cut_off or other.remaining > _EXPECTED * other.girth:
            continue
        room = (other.radius / agent.radius) ** 2
        whole, is_mixed = whole + room, is_mixed or abs(room - 1.0) > 0.2
        if other.wants_spot or not other.placed:
            last = (
                position(other) if other.corner + 1 >= other.corners else position(crowd.routes[i, other.corners - 2])
            )
            coming, flow = coming + room, along(flow, unit(sub((agent.anchor_x, agent.anchor_y), last)), room)
    return coming, whole * (_MIXED if is_mixed else 1.0), scale(flow, 1.0 / max(coming, 1.0))


@kernel
def _take(mesh: Mesh, lattice: Lattice, agent: Row, route: Table, spot: Row, shut_out: bool) -> None:
    add_body(lattice, position(spot), spot.z, _CLEARANCE * agent.radius)
    agent.placed, agent.shut_out, agent.wants_spot, agent.until_spot = True, shut_out, False, _RETRY_SECONDS
    redirect(mesh, agent, route, position(spot), spot.z)
