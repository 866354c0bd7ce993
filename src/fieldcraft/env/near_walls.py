"""This module lists the walls that a short ray from each face may hit, when a bot first enters that face."""

from typing import NamedTuple

import numpy as np

from fieldcraft.jit.decorators import kernel
from fieldcraft.navmesh.mesh import NONE, Mesh, head, inset, tail
from fieldcraft.navmesh.raycast import GRAZE
from fieldcraft.primitives.geometry import distance_squared, nearest_on_segment
from fieldcraft.primitives.tables import Floats, Ints, Table, row_type, wide

LANES = 4  # a loop over a multiple of this many walls runs in whole vectors

_LIST = row_type(first=np.int32, count=np.int32)  # `first` is NONE until it is made
_POOL = row_type(used=np.int64, room=np.int64, floods=np.int64)  # room: what may be used before a list is begun
_WALLS_A_FACE, _FACES_A_BOT = 24, 4


class NearWalls(NamedTuple):
    lists: Table  # of each face
    pool: Floats  # a list is its walls' tails' x, their y, and then the same of the heads
    state: Table
    flooded: Ints  # for each face, the last flood that reached it
    stack: Ints
    found: Ints  # half-edges


def new_near_walls(mesh: Mesh, bots: int) -> NearWalls:
    """With room for the faces that so many bots are in, and have lately left."""
    faces, walls = len(mesh.weights), int((mesh.edges["twin"] == NONE).sum())
    lists, room = np.zeros(faces, _LIST), 4 * _WALLS_A_FACE * min(faces, _FACES_A_BOT * bots)
    lists["first"] = NONE
    pool, state = np.empty(room + 4 * (walls + LANES)), np.array([(0, room, 0)], _POOL)
    flooded, stack, found = np.zeros(faces, np.int32), np.empty(faces, np.int32), np.empty(walls, np.int32)
    return NearWalls(lists, pool, state, flooded, stack, found)


@kernel
def walls_near(mesh: Mesh, near: NearWalls, face: int, limit: float) -> tuple[int, int]:
    """The start and the count of the list of walls that a ray from the face can hit within `limit`, which never varies.

    Walls of no length fill up the last vector.
    """
    if near.lists[face].first == NONE:
        _list_walls(mesh, near, face, limit)
    return wide(near.lists[face].first), wide(near.lists[face].count)


@kernel
def _list_walls(mesh: Mesh, near: NearWalls, source: int, limit: float) -> None:
    state, pool = near.state[0], near.pool
    if state.used > state.room:
        state.used = state.floods = 0
        for face in range(len(near.lists)):
            near.lists[face].first, near.flooded[face] = NONE, 0
    found = _flood(mesh, near, source, limit)
    first, count = wide(state.used), (found + LANES - 1) & -LANES
    for k in range(count):
        a = b = 0.0, 0.0
        if k < found:
            a, b = tail(mesh.edges, near.found[k]), head(mesh.edges, near.found[k])
        pool[first + k], pool[first + count + k] = a
        pool[first + 2 * count + k], pool[first + 3 * count + k] = b
    near.lists[source].first, near.lists[source].count, state.used = first, count, first + 4 * count


@kernel
def _flood(mesh: Mesh, near: NearWalls, source: int, limit: float) -> int:
    """Go outwards from the face, through the edges that such a ray could cross. Returns how many walls it has found."""
    edges, state = mesh.edges, near.state[0]
    state.floods += 1
    near.flooded[source], near.stack[0], size, found = state.floods, source, 1, 0
    while size > 0:
        size -= 1
        face = wide(near.stack[size])
        for e in range(3 * face, 3 * face + 3):
            twin = edges[e].twin
            is_new = twin == NONE or near.flooded[edges[twin].face] != state.floods
            if not is_new or not _is_ahead(mesh, source, e, limit):
                continue
            if twin == NONE:
                near.found[found], found = e, found + 1
            else:
                near.flooded[edges[twin].face], near.stack[size], size = state.floods, edges[twin].face, size + 1
    return found


@kernel
def _is_ahead(mesh: Mesh, face: int, e: int, limit: float) -> bool:
    """Whether some of the face lies on the inner side of edge e, and some within `limit` of it."""
    edges, margin = mesh.edges, GRAZE * mesh.frame[0].tolerance
    a, b, is_inside = tail(edges, e), head(edges, e), False
    for side in range(3 * face, 3 * face + 3):
        is_inside |= inset(edges, e, tail(edges, side)) > -margin
    for side in range(3 * face, 3 * face + 3 * is_inside):
        p, q = tail(edges, side), head(edges, side)
        for point, start, end in ((p, a, b), (a, p, q), (b, p, q)):
            if distance_squared(point, nearest_on_segment(point, start, end)) <= (limit + margin) ** 2:
                return True
    return False
