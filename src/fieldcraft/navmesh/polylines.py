"""This module follows a polyline in plan from face to face, to price it or to lay it on the ground of a scene.

The storey that a polyline starts on settles which one it is on all the way, since it only ever crosses shared edges.
"""

import math

from fieldcraft.jit.decorators import kernel
from fieldcraft.navmesh.heights import height_at, locate_at, storey_reach
from fieldcraft.navmesh.mesh import NONE, Mesh, head, tail
from fieldcraft.navmesh.raycast import GRAZE, exit_reach, first_exit, next_exit, raycast
from fieldcraft.primitives.geometry import Point, along, cross, distance, orient, sub, unit
from fieldcraft.primitives.tables import Floats, point, position

MOST_SKIPS = 12  # over a graze at one place, each with twice the stride of the last
_STRIDE, _SAG = (
    0.6,
    0.12,
)  # between samples of the ground, and how far a draped line may be from them: in storey reaches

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
    edges, due, skip, last, near = mesh.edges, stride, GRAZE * tolerance, face, 2.0 * tolerance
    e, at_corner = (NONE, False) if face == NONE else first_exit(edges, face, p, heading, near)
    reach, turns = 0.0, len(edges) + 64
    while reach < length - near and turns > 0:
        turns -= 1
        if e == NONE:  # the leg grazes a wall, so look for the floor a little further on
            z = z if last == NONE else height_at(mesh, last, along(p, heading, reach))
            reach, skip = min(reach + skip, length), 2.0 * skip
            face = locate_at(mesh, along(p, heading, reach), z) + 0
            e, at_corner = (NONE, False) if face == NONE else first_exit(edges, face, p, heading, near)
            continue
        if not at_corner:
            e = _across_layer(mesh, e, p, q, heading, near)
        last, reach = edges[e].face + 0, min(max(reach, exit_reach(edges, e, at_corner, p, heading)), length)
        is_level = mesh.rasters[mesh.layers[last]].columns == 2
        while due < reach:
            sample = height_at(mesh, last, along(p, heading, due))
            piece, count = _extend(piece, due, sample, sag, p, heading, out, count)
            due = max(due + stride, reach - stride) if is_level else due + stride
        if reach < length - near:
            e, at_corner = next_exit(mesh, e, at_corner, p, heading, near)
    z = z if last == NONE else height_at(mesh, last, q)
    if length > piece[2] + tolerance:
        piece, count = _extend(piece, length, z, sag, p, heading, out, count)
    return last, z, _put(out, count, q, z)


@kernel
def _across_layer(mesh: Mesh, e: int, p: Point, q: Point, heading: Point, near: float) -> int:
    """From an exit, the first at which the leg meets a wall, a corner or another layer, or has passed q."""
    edges, layer = mesh.edges, mesh.layers[mesh.edges[e].face]
    for _ in range(len(edges)):
        edge = edges[e]
        if edge.twin == NONE or orient(position(edge), head(edges, e), q) >= -near * edge.length:
            break
        entered = edges[edge.twin]
        side = cross(heading, sub(tail(edges, entered.prev), p))
        if abs(side) <= near or mesh.layers[entered.face] != layer:
            break
        e = entered.next if side > 0.0 else entered.prev
    return e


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
