"""This module makes the constrained Delaunay triangulation of a region (Chew, 1989) with PythonCDT."""

import math
import struct
from collections.abc import Sequence
from functools import partial

import numpy as np
import pythoncdt as cdt
import shapely
from numpy.typing import NDArray
from shapely import MultiPolygon
from shapely.geometry.base import BaseGeometry

from fieldcraft.jit.decorators import entry
from fieldcraft.primitives.tables import Floats, Ints

_SMALLEST_ANGLE = math.radians(20)  # refinement runs away beyond this
_FITS_IN_CACHE = 50_000  # faces
_SUPER = 3  # the corners of the triangle round everything come first among the points


def triangulate(
    region: MultiPolygon, outlines: Sequence[BaseGeometry], precision: float, spacing: float | None
) -> tuple[Floats, Ints, Ints]:
    """Points, anticlockwise triangles, and for each triangle the one across its edge from corner k to k + 1, or -1.

    No triangle straddles the border of one of `outlines`. With a `spacing`, points are added until the triangles are
    well shaped and their sides about that long.
    """
    given, segments = _constraints(region, outlines, precision)
    triangulation = cdt.Triangulation(
        cdt.VertexInsertionOrder.AUTO, cdt.IntersectingConstraintEdges.TRY_RESOLVE, precision
    )
    triangulation.insert_vertices(given.ravel().data)
    triangulation.insert_edges(segments.ravel().data)
    points, corners, across = _arrays(triangulation)
    only_walls = not outlines and triangulation.fixed_edges_count() == len(segments)
    if only_walls and triangulation.vertices_count() == len(given) + _SUPER:
        kept = _inside_by_parity(segments.astype(np.int64) + _SUPER, corners, across)
    else:
        kept = _inside(region, points, corners)
    if spacing is not None:
        kept = _refine(triangulation, kept, region.area, spacing)
        points, corners, across = _arrays(triangulation)
    order = np.flatnonzero(kept)
    if len(order) > _FITS_IN_CACHE:  # the points are sorted by place, so this brings neighbours together in memory
        order = np.sort(corners[order, 0].astype(np.int64) << 32 | order) & 0xFFFFFFFF
    renumbered = np.full(len(kept) + 1, -1, np.int32)
    renumbered[order] = np.arange(len(order))
    return points, corners.take(order, axis=0), renumbered.take(across.take(order, axis=0))


def _constraints(
    region: MultiPolygon, outlines: Sequence[BaseGeometry], precision: float
) -> tuple[Floats, NDArray[np.uint32]]:
    if outlines:
        # Noded together, once, on the grid: separate overlays leave slivers whose edges cross.
        others = shapely.MultiLineString(list(shapely.get_parts(shapely.boundary(outlines))))
        lines = shapely.union(region.boundary, others, grid_size=precision)
        coordinates, line = shapely.get_coordinates(shapely.get_parts(lines), return_index=True)
    else:
        coordinates, line = _rings(region)
    distinct, index = np.unique(coordinates.view(np.complex128).ravel(), return_inverse=True)
    segments = np.column_stack([index[:-1], index[1:]])[(line[:-1] == line[1:]) & (index[:-1] != index[1:])]
    return distinct.view(np.float64).reshape(-1, 2), np.ascontiguousarray(segments, np.uint32)


def _rings(region: MultiPolygon) -> tuple[Floats, NDArray[np.intp]]:
    """The points of the outline, and the ring of each. Read from the WKB, which spares an object for every ring."""
    wkb = shapely.to_wkb(region, output_dimension=2, byte_order=1)
    sizes: list[int] = []
    count, at = struct.Struct("<I").unpack_from, 9
    while at < len(wkb):  # a polygon: its byte order, type and number of rings
        (rings,), at = count(wkb, at + 5), at + 9
        for _ in range(rings):
            sizes += count(wkb, at)
            at += 4 + 16 * sizes[-1]
    return shapely.get_coordinates(region), np.repeat(np.arange(len(sizes)), sizes)


def _refine(
    triangulation: cdt.Triangulation, inside: NDArray[np.bool_], area: float, spacing: float
) -> NDArray[np.bool_]:
    """Refine the triangles that are `inside`. Returns which are inside afterwards."""
    outside = set(np.flatnonzero(~inside).tolist())
    largest_area = spacing**2 / 2
    cap = int(4 * area / largest_area) + 2 * triangulation.vertices_count()
    refine = partial(triangulation.refine_triangles, cap, to_erase=outside, min_edge_length=spacing / 4)
    refine(cdt.RefinementCriterion.LARGEST_AREA, largest_area)
    if not _is_fine_already(triangulation, outside, spacing / 4):
        refine(cdt.RefinementCriterion.SMALLEST_ANGLE, _SMALLEST_ANGLE)
    inside = np.ones(triangulation.triangles_count(), bool)
    inside[np.fromiter(outside, np.intp, len(outside))] = False
    return inside


def _is_fine_already(triangulation: cdt.Triangulation, outside: set[int], shortest: float) -> bool:
    """Whether every triangle inside has a side too short to be refined. On a large mesh CDT is slow to find that."""
    if triangulation.triangles_count() < _FITS_IN_CACHE:
        return False
    points, corners, _ = _arrays(triangulation)
    places = points.view(np.complex128).ravel()
    coarse = np.arange(len(corners))
    for k in range(3):
        coarse = coarse[np.abs(places[corners[coarse, k]] - places[corners[coarse, k - 1]]) > 0.99 * shortest]
    return outside.issuperset(coarse.tolist())


def _arrays(triangulation: cdt.Triangulation) -> tuple[Floats, Ints, Ints]:
    points = triangulation.vertices_array().view(np.float64).reshape(-1, 2)
    triangles = triangulation.triangles_array()
    return points, triangles["vertices"].astype(np.int32), triangles["neighbors"].astype(np.int32)


def _inside_by_parity(walls: NDArray[np.int64], corners: Ints, across: Ints) -> NDArray[np.bool_]:
    """In linear time, where every constraint is a whole wall: a point test costs as much as the walls beside it."""
    low, high = walls.min(axis=1), walls.max(axis=1)
    starts = np.append(0, np.cumsum(np.bincount(low, minlength=corners.max() + 1))).astype(np.int32)
    sides, stack = np.zeros(len(corners), np.int32), np.empty(len(corners), np.int32)
    stack[0] = corners.argmin() // 3
    _spread_sides(starts, (np.sort(low << 32 | high) & 0xFFFFFFFF).astype(np.int32), corners, across, sides, stack)
    return sides > 0


@entry
def _spread_sides(starts: Ints, ends: Ints, corners: Ints, across: Ints, sides: Ints, stack: Ints) -> None:
    """From the outside triangle on the stack, mark each -1 or 1. Walls join v to ends[starts[v]:starts[v + 1]]."""
    sides[stack[0]], size = -1, 1
    while size > 0:
        size -= 1
        face = stack[size]
        for k in range(3):
            other = across[face, k]
            if other >= 0 and sides[other] == 0:
                a, b = corners[face, k], corners[face, (k + 1) % 3]
                sides[other] = sides[face]
                for wall in range(starts[min(a, b)], starts[min(a, b) + 1]):
                    if ends[wall] == max(a, b):
                        sides[other] = -sides[other]
                stack[size] = other
                size += 1


def _inside(region: MultiPolygon, points: Floats, corners: Ints) -> NDArray[np.bool_]:
    """By centroid: counting the constraints crossed goes wrong once terrain outlines are among them."""
    x, y = points[corners].mean(axis=1).T
    shapely.prepare(region)
    return np.asarray(shapely.contains_xy(region, x, y))
