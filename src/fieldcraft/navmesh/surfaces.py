"""This module derives a level's two surfaces and their meshes: the one to walk on and the one to see across."""

import itertools
import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import shapely
from shapely import MultiPolygon, Polygon
from shapely.geometry.base import BaseGeometry

from fieldcraft.levels.level import Level
from fieldcraft.levels.shapes import polygons_of, without
from fieldcraft.navmesh.build import build_mesh, faces_within
from fieldcraft.navmesh.mesh import Mesh, centroids

_MANY_HOLES = 8000


def offset(shape: BaseGeometry, distance: float) -> MultiPolygon:
    """`shape` grown by `distance`, or shrunk if that is negative. Corners are bevelled outside the true arc."""
    if distance < 0 and shapely.get_num_coordinates(shape) > 4 * _MANY_HOLES:
        parts = shapely.get_parts(shape)
        if shapely.get_num_interior_rings(parts).max() > _MANY_HOLES:
            return polygons_of(shapely.geometrycollections([_shrunk_ring_by_ring(part, -distance) for part in parts]))
    grown = _buffered(shape, distance) if distance else shape
    return shapely.multipolygons([grown]) if isinstance(grown, Polygon) and grown.area else polygons_of(grown)


def _buffered(shapes: Any, distance: float) -> Any:
    return shapely.buffer(shapes, distance, join_style="mitre", mitre_limit=1.0)


def _shrunk_ring_by_ring(polygon: Polygon, distance: float) -> Any:
    """GEOS takes time in the square of the number of holes to buffer a polygon whole."""
    if shapely.get_num_interior_rings(polygon) <= _MANY_HOLES:
        return _buffered(polygon, -distance)
    rings = np.asarray(shapely.polygons(shapely.get_rings(polygon)))
    walls = shapely.get_parts(shapely.disjoint_subset_union_all(_grown_alike(rings[1:], distance)))
    outline = _buffered(rings[0], -distance)
    shapely.prepare(outline)
    # Most walls are holes as they stand, which spares them the overlay.
    is_hole = shapely.contains_properly(outline, walls) & (shapely.get_num_interior_rings(walls) == 0)
    rest = outline.difference(shapely.multipolygons(walls[~is_hole]) or Polygon())
    if isinstance(rest, Polygon) and not rest.is_empty and not _any_touch(walls):
        return shapely.polygons(rest.exterior, [*rest.interiors, *shapely.get_exterior_ring(walls[is_hole])] or None)
    return outline.difference(shapely.multipolygons(walls))


def _any_touch(parts: Any) -> bool:
    """Whether two parts of a union meet, and so may cut ground off. The union gives both a corner there."""
    corners = np.sort(shapely.get_coordinates(parts).view(np.complex128).ravel())
    closings = len(parts) + shapely.get_num_interior_rings(parts).sum()
    return bool(np.count_nonzero(corners[1:] == corners[:-1]) > closings)


def _grown_alike(shapes: Any, distance: float) -> Any:
    """Each of many polygons without holes, buffered. On a grid most are copies of a few, which are buffered once."""
    points, owners = shapely.get_coordinates(shapes, return_index=True)
    cuts = np.searchsorted(owners, np.arange(len(shapes) + 1))
    origins = points[cuts[:-1]]
    local = (points - origins[owners]).tobytes()
    firsts: dict[bytes, int] = {}
    models = [firsts.setdefault(local[a:b], k) for k, (a, b) in enumerate(itertools.pairwise((16 * cuts).tolist()))]
    grown = np.empty(len(shapes), object)
    grown[list(firsts.values())] = _buffered(shapes[list(firsts.values())], distance)
    points, owners = shapely.get_coordinates(grown[models], return_index=True)
    return shapely.set_coordinates(grown[models], points + (origins - origins[models])[owners])


def walking_region(level: Level, radius: float, obstacles: Sequence[BaseGeometry] = ()) -> MultiPolygon:
    """Where the centre of a disc may be, if `obstacles` stand on the level and its doors are otherwise open."""
    region = level.walkable
    if obstacles:
        region = without(region, shapely.union_all(obstacles), level._precision)
    return offset(region, -radius)


def walking_mesh(
    level: Level, region: MultiPolygon, spacing: float | None = None, outlines: Sequence[BaseGeometry] = ()
) -> Mesh:
    """A mesh of `region` whose weights are the level's terrain costs."""
    return weighted_mesh(region, level.terrain, level._precision, spacing, outlines)


def weighted_mesh(
    region: MultiPolygon,
    terrain: Sequence[tuple[MultiPolygon, float]],
    precision: float,
    spacing: float | None = None,
    outlines: Sequence[BaseGeometry] = (),
) -> Mesh:
    """A mesh of `region` whose weights are the costs of `terrain`, where later ones lie on top."""
    mesh = build_mesh(region, precision, [*(shape for shape, _ in terrain), *outlines], spacing)
    middles = centroids(mesh)
    for shape, cost in terrain:
        mesh.weights[faces_within(middles, shape)] = cost
    return mesh


def seeing_region(level: Level, obstacles: Sequence[BaseGeometry] = ()) -> MultiPolygon:
    """Where sight passes, if `obstacles` stand on the level."""
    region = level._see_through
    return without(region, shapely.union_all(obstacles), level._precision) if obstacles else region


def spacing_for(region: MultiPolygon, faces: int) -> float:
    """The side of the triangles that cover `region` with about this many faces, where walls do not force more."""
    return math.sqrt(3.0 * region.area / faces)
