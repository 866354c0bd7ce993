"""Stair-steps into slopes."""

from typing import Any

import numpy as np
import shapely
from shapely import MultiPolygon

from fieldcraft.levels.outline import Indices, Points, following_corners

_TOLERANCE = 0.3  # cells


def smoothed(cells: MultiPolygon) -> MultiPolygon:
    """An outline traced from cells, with each step one cell high replaced by its middle.

    That keeps square corners, thin walls and, nearly, the area. Corners where walls touch stay, so no gap opens there.
    """
    if cells.is_empty:
        return cells
    rings, polygon = shapely.get_rings(shapely.get_parts(cells), return_index=True)
    points, ring = shapely.get_coordinates(rings, return_index=True)
    open_ = np.diff(ring, append=-1) == 0
    points, ring = points[open_], ring[open_]
    after = following_corners(np.bincount(ring))
    before = np.argsort(after)
    edge = points[after] - points
    turns_left = edge[before, 0] * edge[:, 1] > edge[before, 1] * edge[:, 0]
    is_step = (np.abs(edge).sum(axis=1) == 1) & (turns_left != turns_left[after])
    _, same, uses = np.unique(points.view(np.complex128).ravel(), return_inverse=True, return_counts=True)
    pinned = uses[same] > 1

    kept = np.column_stack([pinned | ~(is_step | is_step[before]), is_step]).ravel()
    points = np.column_stack([points, points + edge / 2]).reshape(-1, 2)[kept]
    ring, pinned = np.repeat(ring, 2)[kept], np.column_stack([pinned, np.zeros_like(pinned)]).ravel()[kept]
    for outline, index in (_straightened(points, ring, pinned), (points, ring)):
        outlines: Any = shapely.linearrings(outline, indices=index)
        result: MultiPolygon = shapely.multipolygons(shapely.polygons(outlines, indices=polygon))
        if result.is_valid:
            return result
    return cells


def _straightened(points: Points, ring: Indices, pinned: np.ndarray) -> tuple[Points, Indices]:
    """Drop the points that hardly bend the outline, simplifying it piece by piece between those that must stay."""
    starts = pinned | (np.diff(ring, prepend=-1) != 0)
    arc = np.cumsum(starts) - 1
    lasts = np.flatnonzero(np.append(starts[1:], True))
    ends = points[following_corners(np.bincount(ring))[lasts]]
    arcs = shapely.linestrings(
        np.insert(points, lasts + 1, ends, axis=0), indices=np.insert(arc, lasts + 1, arc[lasts])
    )
    simple, index = shapely.get_coordinates(
        shapely.simplify(arcs, _TOLERANCE, preserve_topology=False), return_index=True
    )
    open_ = np.diff(index, append=-1) == 0
    return simple[open_], ring[starts][index[open_]]
