"""This module answers Python's questions about sight on a scene, against its triangles and its doors and obstacles."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import shapely
from numpy.typing import NDArray
from shapely import MultiPolygon

from fieldcraft.jit.decorators import Direct, entry
from fieldcraft.navmesh.bvh import Bvh, build_bvh, is_clear
from fieldcraft.navmesh.bvh_rays import cast_ray
from fieldcraft.navmesh.dynamic import Span
from fieldcraft.navmesh.mesh import NONE
from fieldcraft.navmesh.queries import Hit
from fieldcraft.primitives.geometry import Point3
from fieldcraft.primitives.tables import Floats

_SUNK = 0.1  # of its height: a screen reaches this far into the ground, so that no look along the floor slips under it


class SceneSight:
    """Attributes:
    solids: the scene's own triangles.
    screens: the outlines of the shut doors and the obstacles.
    screening: the triangles of those, as upright prisms.
    """

    def __init__(self, solids: Bvh, screens: Mapping[Any, MultiPolygon], spans: Mapping[Any, Span]) -> None:
        self.solids, self.screens = solids, screens
        prisms = (_prism(area, spans[key]) for key, area in screens.items())
        self.screening = build_bvh(np.concatenate([np.zeros((0, 3, 3)), *prisms]))

    def cast(self, start: Point3, end: Point3) -> Hit | None:
        hits = (first_surface(bvh, start, end) for bvh in (self.solids, self.screening))
        return min(filter(None, hits), key=lambda hit: hit.distance, default=None)

    def lines(self, starts: Floats, ends: Floats) -> NDArray[np.bool_]:
        """Whether each start sees its end."""
        clear = np.empty(len(starts), np.bool_)
        _look_through(self.solids, self.screening, starts, ends, clear)
        return clear


def first_surface(bvh: Bvh, start: Point3, end: Point3) -> Hit | None:
    """Where a segment first meets a triangle. The normal faces the start."""
    share, triangle = _FIRST_HIT.call(bvh, start, end)
    if triangle == NONE:
        return None
    a, b, c = bvh.triangles[triangle]
    normal, way = np.cross(b - a, c - a), np.subtract(end, start)
    normal /= math.copysign(np.linalg.norm(normal), -normal @ way)
    return Hit(tuple((start + share * way).tolist()), tuple((normal + 0.0).tolist()), share * math.dist(start, end))


def _prism(area: MultiPolygon, span: Span) -> Floats:
    """Its triangles, as an (n, 3, 3) array."""
    foot, top = span.foot - _SUNK * (span.top - span.foot), span.top
    cap = shapely.get_coordinates(shapely.constrained_delaunay_triangles(area)).reshape(-1, 4, 2)[:, :3]
    points, ring = shapely.get_coordinates(shapely.get_rings(shapely.get_parts(area)), return_index=True)
    sides = np.stack([points[:-1], points[1:]], axis=1)[ring[:-1] == ring[1:]]
    parts = (cap, foot), (cap, top), (sides[:, [0, 1, 1]], [foot, foot, top]), (sides[:, [0, 1, 0]], [foot, top, top])
    return np.concatenate([np.dstack([plan, np.broadcast_to(z, plan.shape[:2])]) for plan, z in parts])


@entry
def _look_through(solids: Bvh, screening: Bvh, starts: Floats, ends: Floats, clear: NDArray[np.bool_]) -> None:
    for k in range(len(starts)):
        a, b = (starts[k, 0], starts[k, 1], starts[k, 2]), (ends[k, 0], ends[k, 1], ends[k, 2])
        clear[k] = is_clear(solids, a, b) and is_clear(screening, a, b)


_FIRST_HIT = Direct(cast_ray)
