"""Visibility polygons."""

import math

import numpy as np
import shapely
from shapely import Polygon

from fieldcraft.jit.decorators import entry
from fieldcraft.levels.shapes import polygons_of
from fieldcraft.navmesh.cones import WALLS_TOO, View, meeting, new_view, rooms_at, shine, spread
from fieldcraft.navmesh.locate import locate, settle
from fieldcraft.navmesh.mesh import NONE, Mesh, head, tail
from fieldcraft.navmesh.polygons import Rooms
from fieldcraft.primitives.geometry import Point, distance, lerp, nearest_on_segment, sub
from fieldcraft.primitives.tables import Floats, Ints

_BLIND_ANGLE = 1e-7  # radians; a wider gap between two stretches of wall is the wall that the eye stands on


def visibility_polygon(mesh: Mesh, layout: Rooms, eye: Point, reach: float = math.inf) -> Polygon:
    """All that `eye` sees within `reach`; empty if it is off the mesh."""
    view, spots = new_view(layout, len(layout.sides)), np.empty(len(layout.rooms), np.int32)
    pieces = np.empty((len(view.cones), 6))
    pieces = pieces[: _walls_in_sight(mesh, layout, view, spots, eye, reach, pieces)]
    if not len(pieces):
        return Polygon()
    pieces = pieces[np.argsort(pieces[:, 4])]
    gaps = (np.roll(pieces[:, 4], -1) - pieces[:, 5] + _BLIND_ANGLE) % math.tau > 2 * _BLIND_ANGLE
    pieces[:, 4:] = eye
    ring = pieces.reshape(-1, 3, 2)[np.column_stack([np.ones((len(pieces), 2), bool), gaps])]
    ring = ring[np.abs(ring - np.roll(ring, 1, axis=0)).max(axis=1) > mesh.frame[0].tolerance]
    if len(ring) < 3:
        return Polygon()
    seen = shapely.make_valid(Polygon(ring), method="structure", keep_collapsed=False)
    if reach < math.inf:
        seen = seen.intersection(shapely.Point(eye).buffer(reach, quad_segs=32))
    if isinstance(seen, Polygon):
        return seen
    return max(polygons_of(seen).geoms, key=lambda part: part.area, default=Polygon())  # less what rounding cut off


@entry
def _walls_in_sight(
    mesh: Mesh, layout: Rooms, view: View, spots: Ints, eye: Point, reach: float, pieces: Floats
) -> int:
    """List the stretches that end the view: right end, left end, and the bearings of both. Returns how many."""
    face, tolerance, sides = locate(mesh, eye), mesh.frame[0].tolerance, layout.sides
    if face == NONE:
        return 0
    eye, cones, count = settle(mesh, face, eye), 0, 0
    for spot in range(rooms_at(layout, layout.of_face[face], eye, tolerance, spots, 0)):
        cones, _ = shine(layout, view, WALLS_TOO, spots[spot], eye, tolerance, cones, 0)
    while cones > 0 and max(cones, count) + len(sides) <= len(pieces):  # a vertex parts two cones at most once
        cones -= 1
        cone = view.cones[cones]
        a, b = tail(sides, cone.side), head(sides, cone.side)
        if sides[cone.side].beyond != NONE and distance(eye, nearest_on_segment(eye, a, b)) < reach:
            cones, _ = spread(sides, view, WALLS_TOO, cone, eye, tolerance, cones, 0)
            continue
        for k, ray in enumerate(((cone.right_x, cone.right_y), (cone.left_x, cone.left_y))):
            pieces[count, 2 * k], pieces[count, 2 * k + 1] = lerp(a, b, meeting(sub(a, eye), sub(b, a), ray))
            pieces[count, 4 + k] = math.atan2(ray[1], ray[0])
        count += 1
    return count
