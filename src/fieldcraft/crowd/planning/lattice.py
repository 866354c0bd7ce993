"""This module floods the floor over a hexagonal lattice, for searches that must see bodies, which no navmesh has.

A lattice point that lies just inside a wall is moved onto it, so the flood gets through any gap that an agent does.
Where storeys lie over each other, a lattice point goes to the one that the flood comes to first.
"""

import math
from typing import NamedTuple

import numpy as np

from fieldcraft.crowd.collisions import slide
from fieldcraft.jit.decorators import kernel
from fieldcraft.navmesh.heights import height_at, raycast_to
from fieldcraft.navmesh.mesh import NONE, Mesh
from fieldcraft.primitives import heap
from fieldcraft.primitives.geometry import Point, distance, distance_squared
from fieldcraft.primitives.tables import Ints, Table, position, row_type

CELL_STEPS = 8  # what one cell costs of the planning budget
_ROW_HEIGHT = math.sqrt(0.75)
_AROUND = ((1, 0), (0, 1), (-1, 1), (-1, 0), (0, -1), (1, -1))
_ASTRAY = 0.62  # in spacings; no point of the plane is further than 0.58 from the lattice

_CELL = row_type(
    x=np.float64,
    y=np.float64,
    z=np.float64,
    cost=np.float64,  # the walk from the start
    toll=np.float64,  # puts it, and those that are reached through it, later in the order
    stamp=np.int64,
    i=np.int32,
    j=np.int32,
    face=np.int32,
    parent=np.int32,
    exact=np.bool_,  # on its lattice point
    closed=np.bool_,
)
_BODY = row_type(x=np.float64, y=np.float64, z=np.float64, radius=np.float64, next=np.int64)
_FLOOD = row_type(
    stamp=np.int64,
    x=np.float64,  # a lattice point
    y=np.float64,
    z=np.float64,  # of the start
    spacing=np.float64,
    goal_x=np.float64,
    goal_y=np.float64,
    pull=np.float64,  # the weight of the distance to the goal in the order of the cells: 0 for Dijkstra, 1 for A*
    centred=np.bool_,  # whether it began on that point
    used=np.int64,
    queued=np.int64,
    bodies=np.int64,
    bucket_size=np.float64,
    headroom=np.float64,  # bodies whose heights differ by more do not touch
)


class Lattice(NamedTuple):
    cells: Table  # a hash table, by linear probing
    queue: Table
    found: Table  # a second queue, for the caller
    bodies: Table
    buckets: Ints  # a spatial hash of the bodies: the first of each chain
    state: Table


def new_lattice(agents: int) -> Lattice:
    size = 2 ** math.ceil(math.log2(16384 + 8 * agents))
    return Lattice(
        np.zeros(size, _CELL),
        np.empty(2 * size, heap.HEAP_ENTRY),
        np.empty(size, heap.HEAP_ENTRY),
        np.empty(2 * agents, _BODY),  # an old spot and a new one for each
        np.empty(size // 16, np.int32),
        np.zeros(1, _FLOOD),
    )


@kernel
def start_flood(mesh: Mesh, lattice: Lattice, start: Point, face: int, origin: Point, spacing: float) -> None:
    """Begin at `start`, on the lattice through `origin`."""
    flood = lattice.state[0]
    flood.stamp, flood.spacing, flood.pull, flood.used, flood.queued = flood.stamp + 1, spacing, 0.0, 0, 0
    flood.x, flood.y, flood.z, flood.centred = origin[0], origin[1], height_at(mesh, face, start), start == origin
    j = math.floor((start[1] - origin[1]) / (spacing * _ROW_HEIGHT) + 0.5)
    i = math.floor((start[0] - origin[0]) / spacing - 0.5 * j + 0.5)
    _offer(mesh, lattice, _slot(lattice, i, j), i, j, start, face, 0.0, NONE, start == origin)


@kernel
def next_cell(lattice: Lattice) -> int:
    """The nearest cell that has not come up yet, or NONE."""
    flood = lattice.state[0]
    while flood.queued > 0:
        slot: int = lattice.queue[0].value
        flood.queued = heap.pop(lattice.queue, flood.queued)
        if not lattice.cells[slot].closed:
            lattice.cells[slot].closed = True
            return slot
    return NONE


@kernel
def spread(mesh: Mesh, lattice: Lattice, slot: int) -> None:
    """Queue the cells round this one. Once the table is half full, the flood stops growing."""
    flood, cell = lattice.state[0], lattice.cells[slot]
    if 2 * flood.used > len(lattice.cells) or flood.queued + 6 > len(lattice.queue):
        return
    for di, dj in _AROUND:
        i, j = cell.i + di, cell.j + dj
        onward = _slot(lattice, i, j)
        other = lattice.cells[onward]
        is_known = other.stamp == flood.stamp
        if is_known and (
            other.closed or (other.exact and other.cost + other.toll <= cell.cost + cell.toll + flood.spacing)
        ):
            continue
        point = (flood.x + (i + 0.5 * j) * flood.spacing, flood.y + j * _ROW_HEIGHT * flood.spacing)
        reached, face = slide(mesh, cell.face, position(cell), point)
        exact = reached == point
        if not exact and (is_known or distance(reached, point) > _ASTRAY * flood.spacing):
            continue
        cost = cell.cost + distance(position(cell), reached)
        if flood.centred:
            cost = min(cost, _straight_cost(mesh, lattice, reached, face))
        _offer(mesh, lattice, onward, i, j, reached, face, cost, slot, exact)


@kernel
def _straight_cost(mesh: Mesh, lattice: Lattice, p: Point, face: int) -> float:
    """Steps on the lattice alone would fill a hexagon, not a disc."""
    origin = position(lattice.state[0])
    ray = raycast_to(mesh, face, p, origin, lattice.state[0].z)
    return ray.reach if ray.clear else math.inf


@kernel
def _slot(lattice: Lattice, i: int, j: int) -> int:
    cells, mask = lattice.cells, len(lattice.cells) - 1
    slot = (i + 181 * j) & mask
    while cells[slot].stamp == lattice.state[0].stamp and (cells[slot].i != i or cells[slot].j != j):
        slot = (slot + 7919) & mask
    return slot


@kernel
def _offer(
    mesh: Mesh, lattice: Lattice, slot: int, i: int, j: int, p: Point, face: int, cost: float, parent: int, exact: bool
) -> None:
    flood, cell = lattice.state[0], lattice.cells[slot]
    flood.used += cell.stamp != flood.stamp
    cell.x, cell.y, cell.i, cell.j, cell.face, cell.stamp = p[0], p[1], i, j, face, flood.stamp
    cell.z, cell.cost, cell.parent, cell.exact, cell.closed = height_at(mesh, face, p), cost, parent, exact, False
    cell.toll = 0.0 if parent == NONE else lattice.cells[parent].toll
    key = cost + cell.toll + flood.pull * distance(p, (flood.goal_x, flood.goal_y))
    flood.queued = heap.push(lattice.queue, flood.queued, key, slot)


@kernel
def clear_bodies(lattice: Lattice, widest: float, headroom: float) -> None:
    """Forget the bodies. No query will be about two whose radii add up to more than `widest`."""
    flood = lattice.state[0]
    flood.bodies, flood.bucket_size, flood.headroom = 0, 2.0 * widest, headroom
    for k in range(len(lattice.buckets)):
        lattice.buckets[k] = NONE


@kernel
def add_body(lattice: Lattice, p: Point, z: float, radius: float) -> None:
    flood = lattice.state[0]
    body = lattice.bodies[flood.bodies]
    bucket = _bucket(lattice, math.floor(p[0] / flood.bucket_size), math.floor(p[1] / flood.bucket_size))
    body.x, body.y, body.z, body.radius, body.next = p[0], p[1], z, radius, lattice.buckets[bucket]
    lattice.buckets[bucket], flood.bodies = flood.bodies, flood.bodies + 1


@kernel
def is_free(lattice: Lattice, p: Point, z: float, radius: float) -> bool:
    """Whether a disc overlaps none of the bodies."""
    size, headroom = lattice.state[0].bucket_size, lattice.state[0].headroom
    column, row = math.floor(p[0] / size - 0.5), math.floor(p[1] / size - 0.5)
    for corner in range(4):
        k = lattice.buckets[_bucket(lattice, column + corner % 2, row + corner // 2)] + 0
        while k != NONE:
            body = lattice.bodies[k]
            if distance_squared(p, position(body)) < (radius + body.radius) ** 2 and abs(z - body.z) <= headroom:
                return False
            k = body.next
    return True


@kernel
def _bucket(lattice: Lattice, column: int, row: int) -> int:
    return (column + 37 * row) & (len(lattice.buckets) - 1)
