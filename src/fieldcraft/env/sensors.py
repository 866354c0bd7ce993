"""A learner's range sensors, which measure how far the walls are, and its ranking of who is nearest."""

import math

import numpy as np

from fieldcraft.brain.blackboard import Blackboard, facing
from fieldcraft.env.flow_field import RAYS, FlowFields, middle_of
from fieldcraft.jit.decorators import kernel
from fieldcraft.navmesh.mesh import NONE
from fieldcraft.primitives.geometry import Point, cross, distance, distance_squared, dot, lerp, rotate, sub
from fieldcraft.primitives.tables import Floats, Ints, Row, Table, position

RAY_METRES = 10.0

_HALF = math.sqrt(0.5)
_COSINES = np.array([1.0, _HALF, 0.0, -_HALF, -1.0, -_HALF, 0.0, _HALF])
_SINES = np.roll(_COSINES, 2)
_HAIR = 1e-6  # of the way to the middle of the face
_RING = np.uint64(RAYS)  # here and below, an unsigned index spares the test for a negative one


@kernel
def _direction(bot: Row, ray: int) -> Point:
    """Ray 0 points ahead, and the rest follow anticlockwise."""
    return rotate(facing(bot), _COSINES[ray], _SINES[ray])


@kernel
def cast_rays(flow: FlowFields, bot: Row, limit: float) -> None:
    """Set each ray's `reach` to how far the bot can walk along it, up to `limit`.

    Rays are the dearest part of an observation. So these take turns to cross one face, which lets the processor overlap
    them, and leave out the care that `raycast` takes over corners. They start a hair inside the face instead, so that a
    ray along the wall that the bot touches runs clear.
    """
    edges, rays, first = flow.map_data.walking.edges, flow.rays, np.uint64(3 * bot.face)
    p = lerp(position(bot), middle_of(edges, bot.face), _HAIR)
    a, b, c = edges[first], edges[first + np.uint64(1)], edges[first + np.uint64(2)]
    for k in range(RAYS):
        ray = rays[k]
        ray.x, ray.y = _direction(bot, k)
        ray.offset, ray.end, ray.queued = cross(position(ray), p), dot(position(ray), p) + limit, k
        ray.edge = 3 * bot.face + (_is_left(ray, c) & ~_is_left(ray, b)) + 2 * (_is_left(ray, a) & ~_is_left(ray, c))
    taken, added = 0, RAYS
    while taken < added:
        k = rays[np.uint64(taken) % _RING].queued
        rays[np.uint64(added) % _RING].queued = k
        taken, added = taken + 1, added + _cross_face(edges, rays[k])
    for k in range(RAYS):
        ray = rays[k]
        right = position(edges[ray.edge])
        side = sub(position(edges[np.uint32(edges[ray.edge].next)]), right)
        reach = cross(sub(right, p), side) / cross(position(ray), side)
        ray.reach = min(reach, limit) if reach > 0.0 else 0.0


@kernel
def _is_left(ray: Row, corner: Row) -> bool:
    return bool(cross(position(ray), position(corner)) > ray.offset)


@kernel
def _cross_face(edges: Table, ray: Row) -> bool:
    """Returns whether the ray went on. There is no branch here for the processor to guess wrongly."""
    edge = edges[ray.edge]
    nearer = min(dot(position(ray), position(edge)), dot(position(ray), position(edges[np.uint32(edge.next)])))
    goes_on = (edge.twin != NONE) & (nearer < ray.end)
    entered = edges[np.uint32(max(edge.twin, 0))]
    onward = entered.prev + _is_left(ray, edges[np.uint32(entered.prev)]) * (entered.next - entered.prev)
    ray.edge += goes_on * (onward - np.int64(ray.edge))
    return bool(goes_on)


@kernel
def rank_others(board: Blackboard, me: int, flow: FlowFields) -> None:
    """Order team mates by distance, and enemies by the age of their news and then by distance. The dead come last."""
    here, tick, count = position(board.allies[me]), board.situation[0].tick, 0
    for j in range(len(board.allies)):
        if j != me:
            ally = board.allies[j]
            key = distance_squared(here, position(ally)) if ally.alive else math.inf
            _insert(flow.order[0], flow.keys, count, j, key)
            count += 1
    for j in range(len(board.enemies)):
        contact = board.enemies[j]
        away = 0.0 if contact.tick < 0 else distance(here, position(contact))
        key = tick - contact.tick + away / (away + board.situation[0].shoot_range)
        _insert(flow.order[1], flow.keys, j, j, key if contact.alive else math.inf)


@kernel
def _insert(order: Ints, keys: Floats, count: int, number: int, key: float) -> None:
    while count > 0 and keys[count - 1] > key:
        order[count], keys[count] = order[count - 1], keys[count - 1]
        count -= 1
    order[count], keys[count] = number, key
