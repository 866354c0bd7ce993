"""This module finds the way round agents that hold their ground, by A* on a lattice, and splices it into a route."""

import math

from fieldcraft.crowd.members import point_along, splice
from fieldcraft.crowd.places import locate_on_leg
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
from fieldcraft.crowd.state import is_afoot
from fieldcraft.jit.decorators import kernel
from fieldcraft.navmesh.heights import has_heights, height_at, raycast_to
from fieldcraft.navmesh.mesh import NONE, Mesh
from fieldcraft.primitives.geometry import Point, distance, lerp
from fieldcraft.primitives.tables import Row, Table, position

_LOOK_AHEAD = 48  # in girths
_CLEARANCE = 1.1  # in radii
_MOST_CELLS = 2500
_GREED = 1.3
_RETRY_SECONDS, _GIVE_UP_SECONDS = 0.5, 3.0


@kernel
def plan_detour(mesh: Mesh, agents: Table, agent: Row, route: Table, lattice: Lattice, lead: Table) -> int:
    """Returns the steps that it took."""
    agent.wants_detour, agent.until_detour = False, _RETRY_SECONDS
    _list_holders(agents, lattice, agent)
    end, z, rejoin = _past_the_holders(mesh, lattice, agent, route)
    steps: int = len(agents) // 2
    if rejoin == NONE:
        return steps
    for spacing in (agent.girth, 3.0 * agent.girth):  # a fine lattice finds gaps, and a coarse one reaches further
        last = _search(mesh, lattice, agent, end, z, spacing)
        steps += CELL_STEPS * int(lattice.state[0].used)
        if last != NONE:
            count = _pull_taut(mesh, lattice, agent, last, end, z, lead)
            if count > 0 and splice(mesh, agent, route, lead, count, rejoin):
                agent.kept = max(agent.kept, count)
            return steps
    agent.until_detour = _GIVE_UP_SECONDS
    return steps


@kernel
def _list_holders(agents: Table, lattice: Lattice, agent: Row) -> None:
    widest = 0.0
    for i in range(len(agents)):
        widest = max(widest, agents[i].girth)
    clear_bodies(lattice, _CLEARANCE * (widest + agent.girth), agent.headroom)
    for i in range(len(agents)):
        if agents[i].holding and is_afoot(agents[i]) and not agent.ignores & agents[i].layer:
            add_body(lattice, position(agents[i]), agents[i].z, agents[i].radius)


@kernel
def _past_the_holders(mesh: Mesh, lattice: Lattice, agent: Row, route: Table) -> tuple[Point, float, int]:
    """A free point of the route beyond those on it, its height, and the next waypoint; NONE if there are none on it."""
    end, end_z, z, rejoin, since = position(agent), agent.z, agent.z, NONE, -1
    whole = agent.remaining - route[agent.corners - 1].beyond
    for k in range(1, 8 * _LOOK_AHEAD):
        length = min(k * agent.girth, whole)
        p, following = point_along(route, agent.corner, agent.corners, position(agent), length)
        if has_heights(mesh):
            face = locate_on_leg(mesh, route[following], route[max(following - 1, 0)], p)
            z = z if face == NONE else height_at(mesh, face, p)
        if not is_free(lattice, p, z, agent.radius):
            since = 0
        elif 0 <= since < 4:
            end, end_z, rejoin, since = p, z, following, since + 1
        elif k > _LOOK_AHEAD:
            break
        if length == whole:
            break
    return end, end_z, rejoin


@kernel
def _search(mesh: Mesh, lattice: Lattice, agent: Row, end: Point, z: float, spacing: float) -> int:
    start_flood(mesh, lattice, position(agent), agent.face, position(agent), spacing)
    flood = lattice.state[0]
    flood.goal_x, flood.goal_y, flood.pull, flood.centred = end[0], end[1], _GREED, False
    for _ in range(_MOST_CELLS):
        slot = next_cell(lattice)
        if slot == NONE:
            break
        cell = lattice.cells[slot]
        if cell.parent != NONE:
            middle = lerp(position(cell), position(lattice.cells[cell.parent]), 0.5)
            has_room = is_free(lattice, position(cell), cell.z, agent.radius)
            if not (has_room and is_free(lattice, middle, cell.z, 0.9 * agent.radius)):
                continue
        if distance(position(cell), end) <= spacing and _is_clear(mesh, lattice, agent, cell, end, z):
            return slot
        spread(mesh, lattice, slot)
    return NONE


@kernel
def _is_clear(mesh: Mesh, lattice: Lattice, agent: Row, cell: Row, end: Point, z: float) -> bool:
    samples = math.ceil(2.0 * distance(position(cell), end) / agent.girth)
    for k in range(1, samples):
        if not is_free(
            lattice, lerp(position(cell), end, k / samples), cell.z + (z - cell.z) * k / samples, agent.radius
        ):
            return False
    return raycast_to(mesh, cell.face, position(cell), end, z).clear


@kernel
def _pull_taut(mesh: Mesh, lattice: Lattice, agent: Row, last: int, end: Point, z: float, lead: Table) -> int:
    """Write the corners of the way, from the agent to `end`. Returns how many, or 0 if there are too many."""
    cells, count = lattice.cells, 1
    lead[0].x, lead[0].y = end
    while last != NONE:
        parent = cells[last].parent + 0
        if parent == NONE or not _is_clear(mesh, lattice, agent, cells[parent], position(lead[count - 1]), z):
            if count == len(lead):
                return 0
            lead[count].x, lead[count].y, z = cells[last].x, cells[last].y, cells[last].z
            count += 1
        last = parent
    for k in range(count // 2):
        early, late = lead[k], lead[count - 1 - k]
        early.x, early.y, late.x, late.y = late.x, late.y, early.x, early.y
    return count
