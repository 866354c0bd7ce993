"""This module follows a polyline in plan from face to face, to price it or to lay it on the ground of a scene.

The storey that a polyline starts on settles which one it is on all the way, since it only ever crosses shared edges.
"""

import math

from fieldcraft.jit.decorators import kernel
from fieldcraft.navmesh.heights import height_at, locate_at, storey_reach
from fieldcraft.navmesh.mesh import NONE, Mesh
from fieldcraft.navmesh.raycast import GRAZE, exit_reach, first_exit, next_exit, raycast
from fieldcraft.primitives.geometry import Point, along, distance, sub, unit
from fieldcraft.primitives.tables import Floats, point

MOST_SKIPS = 12  # over a graze at one place, each with twice the stride of the last
_STRIDE, _SAG = 0.4, 0.1  # between samples of the ground, and how far a draped line may be from them: in storey reaches

# The straight piece of a draped leg that is being drawn out: how far along the leg it starts and at what height, the
# same of its latest sample, and the least and the greatest slope that keep it near all its samples.
_Piece = tuple[float, float, float, float, float, float]


@kernel
def polyline_cost(mesh: Mesh, points: Floats, z: float, most_skips: int) -> float:
    """The cost of walking through `points` from height z; infinite if it is still barred after `most_skips`."""
    graze, cost, weight = GRAZE * mesh.frame[0].tolerance, 0.0, 1.0
    face = locate_at(mesh, point(points, 0), z) + 0
    for k in range(1, len(points)):
        p, q, skips = point(points, k - 1), point(points, k), 0
        heading = unit(sub(q, p))
        while True:
            if face != NONE:
                ray = raycast(mesh, face, p, q)
                cost, face, weight = cost + ray.cost, ray.face, mesh.weights[ray.face]
                if ray.clear:
                    break
                p, skips = along(p, heading, ray.reach), 0 if ray.reach > graze else skips
                z = height_at(mesh, face, p)
            if skips == most_skips:
                return math.inf
            stride, left = graze * (1 << skips), distance(p, q)
            cost, p, skips = cost + weight * min(stride, left), along(p, heading, min(stride, left)), skips + 1
            face = locate_at(mesh, p, z) + 0
            if stride >= left:
                break
    return cost


@kernel
def drape(mesh: Mesh, points: Floats, z: float, out: Floats) -> int:
    """Write the polyline that starts at height z into `out`, with points added so that it follows the ground.

    Returns how many rows that takes, which may be more than there are.
    """
    face = locate_at(mesh, point(points, 0), z) + 0
    z = z if face == NONE else height_at(mesh, face, point(points, 0))
    count = _put(out, 0, point(points, 0), z)
    for k in range(1, len(points)):
        face, z, count = _drape_leg(mesh, face, point(points, k - 1), z, point(points, k), out, count)
    return count


@kernel
def _drape_leg(mesh: Mesh, face: int, p: Point, z: float, q: Point, out: Floats, count: int) -> tuple[int, float, int]:
    """Add the points after p. Returns the face and the height at q, and the new count."""
    tolerance, length, heading = mesh.frame[0].tolerance, distance(p, q), unit(sub(q, p))
    stride, sag = max(_STRIDE * storey_reach(mesh), 1.0 / mesh.rasters[0].per_unit), _SAG * storey_reach(mesh)
    piece: _Piece = (0.0, z, 0.0, z, -math.inf, math.inf)
    reach, due, skip, last = 0.0, stride, GRAZE * tolerance, face
    e, at_corner = (NONE, False) if face == NONE else first_exit(mesh.edges, face, p, heading, 2.0 * tolerance)
    for _ in range(len(mesh.edges) + 64 if length > tolerance else 0):
        if e != NONE:
            last = mesh.edges[e].face + 0
            reach = min(max(reach, exit_reach(mesh.edges, e, at_corner, p, heading)), length)
            is_level = mesh.rasters[mesh.layers[last]].columns == 2
            while due < reach:
                piece, count = _extend(
                    piece, due, height_at(mesh, last, along(p, heading, due)), sag, p, heading, out, count
                )
                due = max(due + stride, reach - stride) if is_level else due + stride
        if reach >= length - 4.0 * tolerance:
            break
        if e != NONE:
            e, at_corner = next_exit(mesh, e, at_corner, p, heading, 2.0 * tolerance)
        if e == NONE:  # the leg grazes a wall, so look for the floor a little further on
            here = along(p, heading, reach)
            z = z if last == NONE else height_at(mesh, last, here)
            reach, skip = min(reach + skip, length), 2.0 * skip
            face = locate_at(mesh, along(p, heading, reach), z) + 0
            if face != NONE:
                e, at_corner = first_exit(mesh.edges, face, p, heading, 2.0 * tolerance)
    z = z if last == NONE else height_at(mesh, last, q)
    if length > piece[2] + tolerance:
        piece, count = _extend(piece, length, z, sag, p, heading, out, count)
    return last, z, _put(out, count, q, z)


@kernel
def _extend(
    piece: _Piece, at: float, z: float, sag: float, p: Point, heading: Point, out: Floats, count: int
) -> tuple[_Piece, int]:
    """Draw the piece out to a new sample, or end it at the last one: the swinging door method."""
    start, start_z, latest, latest_z, least, most = piece
    if not least * (at - start) <= z - start_z <= most * (at - start):
        count = _put(out, count, along(p, heading, latest), latest_z)
        start, start_z, least, most = latest, latest_z, -math.inf, math.inf
    per_unit = 1.0 / (at - start)
    least, most = max(least, (z - start_z - sag) * per_unit), min(most, (z - start_z + sag) * per_unit)
    return (start, start_z, at, z, least, most), count


@kernel
def _put(out: Floats, row: int, p: Point, z: float) -> int:
    if row < len(out):
        out[row, 0], out[row, 1], out[row, 2] = p[0], p[1], z
    return row + 1
