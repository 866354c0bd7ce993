"""Visibility polygons."""

import math
from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np
import shapely
from shapely import MultiPolygon, Polygon

from fieldcraft.jit.decorators import entry
from fieldcraft.levels.level import Level
from fieldcraft.levels.shapes import polygons_of
from fieldcraft.navmesh.build import build_mesh
from fieldcraft.navmesh.expansion import (
    WALLS_TOO,
    Expansion,
    expand_from_point,
    expand_interval,
    new_expansion,
    polygons_at,
    ray_crossing,
)
from fieldcraft.navmesh.locate import clamp_to_face, locate
from fieldcraft.navmesh.mesh import NONE, Mesh, head, tail
from fieldcraft.navmesh.polygons import ConvexPolygons, merge_faces
from fieldcraft.navmesh.surfaces import seeing_region
from fieldcraft.primitives.geometry import Point, distance, lerp, nearest_on_segment, sub
from fieldcraft.primitives.tables import Floats, Ints

_BLIND_ANGLE = 1e-7  # radians; a wider gap between two stretches of wall is the wall that the eye stands on


def visibility_polygon(mesh: Mesh, convex: ConvexPolygons, eye: Point, reach: float = math.inf) -> Polygon:
    """All that `eye` sees within `reach`; empty if it is off the mesh."""
    expansion, holders = new_expansion(convex, len(convex.sides)), np.empty(len(convex.polygons), np.int32)
    pieces = np.empty((len(expansion.intervals), 6))
    pieces = pieces[: _walls_in_sight(mesh, convex, expansion, holders, eye, reach, pieces)]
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
    mesh: Mesh, convex: ConvexPolygons, expansion: Expansion, holders: Ints, eye: Point, reach: float, pieces: Floats
) -> int:
    """List the stretches that end the expansion: right end, left end, and the bearings of both. Returns how many."""
    face, tolerance, sides = locate(mesh, eye), mesh.frame[0].tolerance, convex.sides
    if face == NONE:
        return 0
    eye, intervals, count = clamp_to_face(mesh, face, eye), 0, 0
    for holder in range(polygons_at(convex, convex.of_face[face], eye, tolerance, holders, 0)):
        intervals, _ = expand_from_point(convex, expansion, WALLS_TOO, holders[holder], eye, tolerance, intervals, 0)
    while intervals > 0 and max(intervals, count) + len(sides) <= len(
        pieces
    ):  # a vertex parts two intervals at most once
        intervals -= 1
        interval = expansion.intervals[intervals]
        a, b = tail(sides, interval.side), head(sides, interval.side)
        if sides[interval.side].beyond != NONE and distance(eye, nearest_on_segment(eye, a, b)) < reach:
            intervals, _ = expand_interval(sides, expansion, WALLS_TOO, interval, eye, tolerance, intervals, 0)
            continue
        for k, ray in enumerate(((interval.right_x, interval.right_y), (interval.left_x, interval.left_y))):
            pieces[count, 2 * k], pieces[count, 2 * k + 1] = lerp(a, b, ray_crossing(sub(a, eye), sub(b, a), ray))
            pieces[count, 4 + k] = math.atan2(ray[1], ray[0])
        count += 1
    return count


class Sight:
    def __init__(self, level: Level, screens: Mapping[Any, MultiPolygon]) -> None:
        self.screens = screens
        self.mesh = build_mesh(seeing_region(level, list(screens.values())), level._precision)

    @cached_property
    def _convex(self) -> ConvexPolygons:
        return merge_faces(self.mesh)

    def polygon(self, eye: Point, reach: float) -> Polygon:
        return visibility_polygon(self.mesh, self._convex, eye, reach)
