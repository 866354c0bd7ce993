"""What is round a bot: how far the walls are, and who is nearest."""

import math

import numpy as np

from fieldcraft.core.geometry import Point, cross, distance, distance_squared, dot, lerp, rotate, sub
from fieldcraft.core.kernel import kernel
from fieldcraft.core.tables import Floats, Ints, Row, position
from fieldcraft.env.compass import Compass, middle_of
from fieldcraft.game.state import facing
from fieldcraft.mesh.mesh import NONE, Mesh
from fieldcraft.teams.knowledge import View

RAYS = 8
RAY_METRES = 10.0

_HALF = math.sqrt(0.5)
_COSINES = np.array([1.0, _HALF, 0.0, -_HALF, -1.0, -_HALF, 0.0, _HALF])
_SINES = np.roll(_COSINES, 2)
_HAIR = 1e-6  # of the way to the middle of the face
_ONE = np.uint64(1)  # an unsigned index spares the test for a negative one


@kernel
def ray_direction(bot: Row, ray: int) -> Point:
    """Ray 0 points ahead, and the rest follow anticlockwise."""
    return rotate(facing(bot), _COSINES[ray], _SINES[ray])


@kernel
def free_run(mesh: Mesh, bot: Row, direction: Point, limit: float) -> float:
    """How far the bot can walk in a straight line, up to `limit`.

    Rays are most of an observation's cost, so this leaves out the care that `trace` takes over corners and weights.
    It starts a hair inside the face instead, so that a ray along the wall that the bot touches runs clear.
    """
    edges, first = mesh.edges, np.uint64(3 * bot.face)
    p = lerp(position(bot), middle_of(edges, bot.face), _HAIR)
    offset, end = cross(direction, p), dot(direction, p) + limit
    a, b, c = edges[first], edges[first + _ONE], edges[first + _ONE + _ONE]
    a_left, b_left = cross(direction, position(a)) > offset, cross(direction, position(b)) > offset
    c_left = cross(direction, position(c)) > offset
    e = first + np.uint64((c_left & ~b_left) + 2 * (a_left & ~c_left))
    while True:
        right, left, twin = position(edges[e]), position(edges[np.uint32(edges[e].next)]), edges[e].twin
        if (twin == NONE) | (min(dot(direction, right), dot(direction, left)) >= end):
            break
        entered = edges[np.uint32(twin)]
        apex_left = cross(direction, position(edges[np.uint32(entered.prev)])) > offset
        e = np.uint64(entered.next if apex_left else entered.prev)
    side = sub(left, right)
    reach = cross(sub(right, p), side) / cross(direction, side)
    return min(reach, limit) if reach > 0.0 else 0.0


@kernel
def rank_others(view: View, me: int, compass: Compass) -> None:
    """Order team mates by distance, and enemies by the age of their news and then by distance. The dead come last."""
    here, tick, count = position(view.allies[me]), view.situation[0].tick, 0
    for j in range(len(view.allies)):
        if j != me:
            ally = view.allies[j]
            _insert(
                compass.order[0],
                compass.keys,
                count,
                j,
                distance_squared(here, position(ally)) if ally.alive else math.inf,
            )
            count += 1
    for j in range(len(view.enemies)):
        contact = view.enemies[j]
        away = 0.0 if contact.tick < 0 else distance(here, position(contact))
        key = tick - contact.tick + away / (away + view.situation[0].shoot_range)
        _insert(compass.order[1], compass.keys, j, j, key if contact.alive else math.inf)


@kernel
def _insert(order: Ints, keys: Floats, count: int, number: int, key: float) -> None:
    while count > 0 and keys[count - 1] > key:
        order[count], keys[count] = order[count - 1], keys[count - 1]
        count -= 1
    order[count], keys[count] = number, key
