"""To peek is to stand by a corner so as to see the whole of an enemy, who sees only a part in return.

A corner casts a shadow line from the enemy's eye. A bot whose centre is on the lit side of it, by less than its radius,
has partial cover. The enemy has none if the corner is much nearer to the bot.
"""

import math

from fieldcraft.jit.decorators import kernel
from fieldcraft.navmesh.heights import height_at, locate_at
from fieldcraft.navmesh.mesh import NONE, Mesh, head, tail
from fieldcraft.navmesh.raycast import plain_exit
from fieldcraft.primitives.geometry import Point, along, cross, dot, left_of, norm, orient, scale, sub
from fieldcraft.primitives.tables import Row, position, wide
from fieldcraft.tactics.occluders import Occluders, eye_face, lifted, sees_point

PEEK = 0.55  # radii from the shadow line: there the enemy can move furthest, either way, before anything changes
_BEYOND = (1.5, 3.0, 5.5)  # radii past the corner: the first at which there is room to stand


@kernel
def peek_point(walking: Mesh, sight: Occluders, corner: Row, z: float, enemy: Row, radius: float) -> tuple[Point, int]:
    """Where to peek at an enemy round a corner at height z, and the face there; NONE if there is no such place."""
    eye = position(enemy)
    offset = sub(position(corner), eye)
    apart = norm(offset)
    first, second = cross(offset, (corner.ax, corner.ay)), cross(offset, (corner.bx, corner.by))
    if first * second > 0.0:  # both of its walls lie to one side, so it casts a shadow line
        onward = scale(offset, 1.0 / apart)
        start = along(position(corner), left_of(onward), -math.copysign(PEEK * radius, first))
        for radii in _BEYOND:
            p = along(start, onward, radii * radius)
            face = locate_at(walking, p, z) if radii * radius < PEEK * apart else NONE
            if face != NONE:
                own, other = lifted(p, height_at(walking, face, p) + sight.eye), lifted(eye, enemy.z + sight.eye)
                return p, face if sees_point(sight, eye_face(sight, NONE, p), own, other) else NONE
    return eye, NONE


@kernel
def flanking_corners(seeing: Mesh, face: int, eye: Point, q: Point) -> tuple[Point, Point]:
    """The corners on the right and on the left that a clear ray passes at the least angle; the eye for none."""
    edges, way = seeing.edges, sub(q, eye)
    right = left = eye
    e = plain_exit(edges, face, eye, way, 0.0)
    while e != NONE:
        a, b, twin = tail(edges, e), head(edges, e), edges[e].twin
        if _is_passed(seeing, edges[e].vertex, eye, way) and orient(eye, right, a) >= 0.0:
            right = a
        if _is_passed(seeing, edges[edges[e].next].vertex, eye, way) and orient(eye, left, b) <= 0.0:
            left = b
        if twin == NONE or orient(a, b, q) >= 0.0:
            break
        side = cross(way, sub(tail(edges, edges[twin].prev), eye))
        e = wide(edges[twin].next) if side > 0.0 else wide(edges[twin].prev)
    return right, left


@kernel
def _is_passed(seeing: Mesh, vertex: int, eye: Point, way: Point) -> bool:
    corner = seeing.vertices[vertex]
    return bool(corner.on_wall and 0.0 < dot(sub(position(corner), eye), way) < dot(way, way))
