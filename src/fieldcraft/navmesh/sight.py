"""This module answers Python's questions about sight: visibility polygons, view cones, and many lines of sight."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import shapely
from numpy.typing import NDArray
from shapely import MultiPolygon, Polygon
from shapely.geometry.base import BaseGeometry

from fieldcraft.jit.decorators import Direct, entry
from fieldcraft.levels.shapes import polygons_of
from fieldcraft.navmesh.line_of_sight import line_of_sight
from fieldcraft.navmesh.locate import locate
from fieldcraft.navmesh.mesh import NONE, Mesh
from fieldcraft.navmesh.visibility import new_wedges, sweep, wall_ends
from fieldcraft.primitives.geometry import Point
from fieldcraft.primitives.tables import Floats, Table, point, put

_ARC_STEPS = 128  # in a full turn
_HAIR = 64.0  # in tolerances: an eye on a wall looks from a little way off it


class Sight:
    """What can be seen on a level: over pits, but not through walls or `screens`, the shut doors and obstacles."""

    def __init__(self, mesh: Mesh, screens: Mapping[Any, MultiPolygon]) -> None:
        self.mesh, self.screens = mesh, screens

    def polygon(self, eye: Point, reach: float) -> Polygon:
        """The visibility polygon of `eye` within `reach`; empty if it is off the mesh."""
        seen = self._all_round(eye, reach)
        if reach < math.inf:
            seen = seen.intersection(shapely.Point(eye).buffer(reach, quad_segs=_ARC_STEPS // 4))
        if isinstance(seen, Polygon):
            return seen
        return max(polygons_of(seen).geoms, key=lambda part: part.area, default=Polygon())  # less what rounding cut off

    def cone(self, eye: Point, reach: float, heading: float, angle: float) -> Polygon | MultiPolygon:
        """The part of `polygon` within half of `angle`, which is under a full turn, of `heading`. Both are in radians.

        It has two parts if the eye is on a wall and sees past it on both sides.
        """
        seen, tolerance = self._all_round(eye, reach), self.mesh.frame[0].tolerance
        if seen.is_empty or min(reach, angle) == 0.0:
            return Polygon()
        left, bottom, right, top = seen.bounds
        radius = min(reach, 2.0 * math.hypot(right - left, top - bottom))
        bearings = heading + angle * np.linspace(-0.5, 0.5, math.ceil(_ARC_STEPS * angle / math.tau) + 1)
        sector = Polygon([eye, *(eye + radius * np.column_stack([np.cos(bearings), np.sin(bearings)]))])
        pieces = polygons_of(seen.intersection(shapely.make_valid(sector, method="structure"))).geoms
        parts = [part for part in pieces if part.area > _HAIR * tolerance * part.length]
        return MultiPolygon(parts) if len(parts) > 1 else parts[0] if parts else Polygon()

    def lines(self, starts: Floats, ends: Floats) -> NDArray[np.bool_]:
        """Whether each start sees its end."""
        clear = np.empty(len(starts), np.bool_)
        _LOOK_ALONG.call(self.mesh, starts, ends, clear)
        return clear

    def _all_round(self, eye: Point, reach: float) -> BaseGeometry:
        """All that is seen within `reach`, and some of what lies beyond."""
        pending, walls = new_wedges(self.mesh)
        ring = np.empty((2 * len(walls), 2))
        ring = ring[: _outline(self.mesh, pending, walls, eye, reach, ring)]
        ring = ring[np.abs(ring - np.roll(ring, 1, axis=0)).max(axis=1) > self.mesh.frame[0].tolerance]
        if len(ring) < 3:
            return Polygon()
        return shapely.make_valid(Polygon(ring), method="structure", keep_collapsed=False)


@entry
def _outline(mesh: Mesh, pending: Table, walls: Table, p: Point, reach: float, ring: Floats) -> int:
    count, eye = sweep(mesh, pending, walls, p, reach)
    for k in range(count):
        right, left = wall_ends(mesh.edges, walls[k], eye)
        put(ring, put(ring, 2 * k, right), left)
    return 2 * count


@entry
def _look_along(mesh: Mesh, starts: Floats, ends: Floats, clear: NDArray[np.bool_]) -> None:
    face = NONE
    for k in range(len(starts)):
        if k == 0 or point(starts, k) != point(starts, k - 1):
            face = locate(mesh, point(starts, k))
        clear[k] = face != NONE and line_of_sight(mesh, face, point(starts, k), point(ends, k)).clear


_LOOK_ALONG = Direct(_look_along)
