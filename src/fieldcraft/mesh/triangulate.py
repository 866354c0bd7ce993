"""Constrained Delaunay triangulation of a region, by PythonCDT."""

import math
from collections.abc import Sequence

import numpy as np
import pythoncdt as cdt
import shapely
from numpy.typing import NDArray
from shapely import MultiPolygon
from shapely.geometry.base import BaseGeometry

from fieldcraft.core.tables import Floats, Ints

_SMALLEST_ANGLE = math.radians(20)  # refinement runs away beyond this


def triangulate(
    region: MultiPolygon, outlines: Sequence[BaseGeometry], precision: float, spacing: float | None
) -> tuple[Floats, Ints, Ints]:
    """Points, anticlockwise triangles, and for each triangle the one across its edge from corner k to k + 1, or -1.

    No triangle straddles the border of one of `outlines`. With a `spacing`, points are added until the triangles are
    well shaped and their sides about that long.
    """
    points, segments = _constraints(region, outlines, precision)
    triangulation = cdt.Triangulation(
        cdt.VertexInsertionOrder.AUTO, cdt.IntersectingConstraintEdges.TRY_RESOLVE, precision
    )
    triangulation.insert_vertices(points.ravel().data)
    triangulation.insert_edges(segments.ravel().data)
    shapely.prepare(region)
    if spacing is not None:
        _refine(triangulation, region, spacing)

    points, corners, across = _arrays(triangulation)
    kept = _inside(region, points, corners)
    renumbered = np.append(np.where(kept, np.cumsum(kept) - 1, -1), -1).astype(np.int32)
    return points, corners[kept], renumbered[across[kept]]


def _constraints(
    region: MultiPolygon, outlines: Sequence[BaseGeometry], precision: float
) -> tuple[Floats, NDArray[np.uint32]]:
    lines: BaseGeometry = region.boundary
    if outlines:
        # Noded together, once, on the grid: separate overlays leave slivers whose edges cross.
        others = shapely.MultiLineString(list(shapely.get_parts(shapely.boundary(outlines))))
        lines = shapely.union(lines, others, grid_size=precision)
    coordinates, line = shapely.get_coordinates(shapely.get_parts(lines), return_index=True)
    distinct, index = np.unique(coordinates.view(np.complex128).ravel(), return_inverse=True)
    segments = np.column_stack([index[:-1], index[1:]])[(line[:-1] == line[1:]) & (index[:-1] != index[1:])]
    return distinct.view(np.float64).reshape(-1, 2), np.ascontiguousarray(segments, np.uint32)


def _refine(triangulation: cdt.Triangulation, region: MultiPolygon, spacing: float) -> None:
    points, corners, _ = _arrays(triangulation)
    outside = set(np.flatnonzero(~_inside(region, points, corners)).tolist())
    largest_area = spacing**2 / 2
    cap = int(4 * region.area / largest_area) + 2 * len(points)
    for criterion, threshold in (
        (cdt.RefinementCriterion.LARGEST_AREA, largest_area),
        (cdt.RefinementCriterion.SMALLEST_ANGLE, _SMALLEST_ANGLE),
    ):
        triangulation.refine_triangles(cap, criterion, threshold, to_erase=outside, min_edge_length=spacing / 4)


def _arrays(triangulation: cdt.Triangulation) -> tuple[Floats, Ints, Ints]:
    points = triangulation.vertices_array().view(np.float64).reshape(-1, 2)
    triangles = triangulation.triangles_array()
    return points, triangles["vertices"].astype(np.int32), triangles["neighbors"].astype(np.int32)


def _inside(region: MultiPolygon, points: Floats, corners: Ints) -> NDArray[np.bool_]:
    """By centroid: counting the constraints crossed goes wrong once terrain outlines are among them."""
    x, y = points[corners].mean(axis=1).T
    return np.asarray(shapely.contains_xy(region, x, y))
