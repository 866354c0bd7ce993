"""A learner's range sensors, which measure how far the walls are, and its ranking of who is nearest."""

import math

import numpy as np
from numpy.typing import NDArray

from fieldcraft.brain.blackboard import Blackboard, facing, ground_of
from fieldcraft.env.flow_field import RAYS, FlowFields, middle_of
from fieldcraft.env.near_walls import walls_near
from fieldcraft.jit.decorators import kernel
from fieldcraft.navmesh.heights import has_heights
from fieldcraft.navmesh.raycast import raycast
from fieldcraft.primitives.geometry import Point, along, cross, distance, distance_squared, dot, lerp, rotate, sub
from fieldcraft.primitives.tables import Floats, Ints, Row, position

RAY_METRES = 10.0

_HALF = math.sqrt(0.5)
_COSINES = np.array([1.0, _HALF, 0.0, -_HALF, -1.0, -_HALF, 0.0, _HALF])
_SINES = np.roll(_COSINES, 2)
_HAIR = 1e-6  # of the way to the middle of the face


@kernel
def ray_direction(bot: Row, ray: int) -> Point:
    """Ray 0 points ahead, and the rest follow anticlockwise."""
    return rotate(facing(bot), _COSINES[ray], _SINES[ray])


@kernel
def cast_ray(flow: FlowFields, bot: Row, ray: int, limit: float) -> float:
    """How far the bot can walk along a ray, up to `limit`."""
    mesh, p, way = flow.map_data.walking, _origin(flow, bot), ray_direction(bot, ray)
    if has_heights(mesh):  # the walls nearby may be on another storey
        return raycast(mesh, bot.face, p, along(p, way, limit)).reach
    (first, count), reach = walls_near(mesh, flow.near, bot.face, limit), limit
    for k in range(count):
        a, b = _wall(flow.near.pool, first + k, count)
        if cross(way, a) <= cross(way, p) < cross(way, b) and cross(sub(a, p), sub(b, a)) > 0.0:
            reach = min(reach, cross(sub(a, p), sub(b, a)) / cross(way, sub(b, a)))
    return reach


@kernel
def cast_rays(flow: FlowFields, bot: Row, limit: float) -> None:
    """Set `flow.reaches` to each `cast_ray`, as a share of `limit`.

    Rays are the dearest part of an observation. So their four lines are tested against all the walls nearby at once,
    in vectors, and with one division for each wall: a line's hits are compared by `limit` over their distance.
    """
    mesh, reaches = flow.map_data.walking, flow.reaches
    if has_heights(mesh):
        for ray in range(RAYS):
            reaches[ray] = cast_ray(flow, bot, ray, limit) / limit
        return
    p, ahead, pool = _origin(flow, bot), facing(bot), flow.near.pool
    first, count = walls_near(mesh, flow.near, bot.face, limit)
    straight, left, sideways, right = (0, 0), (0, 0), (0, 0), (0, 0)
    for k in range(count):
        tail, head = _wall(pool, first + k, count)
        a, b = sub(tail, p), sub(head, p)
        area = cross(a, sub(head, tail))
        weight = limit / area if area > 0.0 else 0.0  # a ray cannot hit a wall from behind
        ua, va, ub, vb = cross(ahead, a), dot(ahead, a), cross(ahead, b), dot(ahead, b)
        straight, left = _nearer(straight, ua, ub, weight), _nearer(left, ua - va, ub - vb, weight)
        sideways, right = _nearer(sideways, vb, va, weight), _nearer(right, ub + vb, ua + va, weight)
    for ray, (forwards, backwards) in enumerate((straight, left, sideways, right)):
        length = _HALF if ray & 1 else 1.0  # of a slanting line's direction, in the sums above
        reaches[ray], reaches[ray + RAYS // 2] = _share(forwards, length), _share(backwards, length)


@kernel
def _origin(flow: FlowFields, bot: Row) -> Point:
    """A hair inside the face, so that a ray along the wall that the bot touches runs clear."""
    return lerp(ground_of(bot), middle_of(flow.map_data.walking.edges, bot.face), _HAIR)


@kernel
def _wall(pool: Floats, at: int, count: int) -> tuple[Point, Point]:
    """An unsigned index spares the test for a negative one."""
    x, step = np.uint64(at), np.uint64(count)
    return (pool[x], pool[x + step]), (pool[x + step + step], pool[x + step + step + step])


@kernel
def _nearer(nearest: tuple[int, int], start: float, end: float, weight: float) -> tuple[int, int]:
    """The nearest hits forwards and backwards on a line, with a wall whose ends are this far to its left.

    Each is a float's bits, which sort as it does. The compiler finds the greatest integer in vectors, but no float.
    """
    nearness = (end - start) * weight if start * end <= 0.0 else 0.0
    return max(nearest[0], _bits(nearness)), max(nearest[1], _bits(-nearness))


@kernel
def _bits(value: float) -> int:
    return int(np.float64(value).view(np.int64))


@kernel
def _share(nearness: int, length: float) -> float:
    return float(1.0 / max(1.0, length * np.int64(nearness).view(np.float64)))


@kernel
def rank_others(board: Blackboard, me: int, flow: FlowFields) -> None:
    """Order team mates by distance, and enemies by the age of their news and then by distance. The dead come last."""
    here, situation, keys = position(board.allies[me]), board.situation[0], flow.keys
    for j in range(len(board.allies)):
        ally = board.allies[j]
        keys[j] = _bits(distance_squared(here, position(ally)) if ally.alive else math.inf)
    keys[me] = _bits(math.inf) + 1
    _sort(keys, flow.order[0])
    for j in range(len(board.enemies)):
        contact = board.enemies[j]
        key = float(situation.tick - contact.tick)
        if contact.tick >= 0:
            away = distance(here, position(contact))
            key += away / (away + situation.shoot_range)
        keys[j] = _bits(key if contact.alive else math.inf)
    _sort(keys, flow.order[1])


@kernel
def _sort(keys: NDArray[np.int64], order: Ints) -> None:
    """A stable sort by counting those that come before, which leaves the processor nothing to guess."""
    for j in range(len(keys)):
        rank = 0
        for i in range(len(keys)):
            rank += keys[i] < keys[j] + (i < j)
        order[np.uint64(rank)] = j
