"""Checks a level's low walls, and extrudes them into the triangles that stop sight."""

import numbers
from collections.abc import Sequence
from typing import Any

import numpy as np
import shapely
from numpy.typing import NDArray
from shapely import MultiPolygon

from fieldcraft.core.checks import as_positive
from fieldcraft.levels.shapes import merged

LOW_WALL_HEIGHT = 1.1  # metres: a standing bot sees over it, and a crouched one is hidden


def checked_low_walls(given: Sequence[Any], scale: float) -> tuple[tuple[MultiPolygon, float], ...]:
    """Each of `given` is a shape, or a pair of a shape and its height. Those without an area are left out."""
    is_ring = len(given) > 2 and all(_is_pair(one) and isinstance(one[0], numbers.Real) for one in given)
    found = []
    for i, one in enumerate([given] if is_ring else given):
        shape, height = one if _is_pair(one) else (one, None)
        height = LOW_WALL_HEIGHT * scale if height is None else as_positive(height, f"the height of low_walls[{i}]")
        found.append((merged(shape, f"low_walls[{i}]"), height))
    return tuple((shape, height) for shape, height in found if not shape.is_empty)


def _is_pair(value: Any) -> bool:
    is_two = isinstance(value, tuple | list) and len(value) == 2
    return is_two and isinstance(value[1], numbers.Real | str | None)


def extruded(shape: shapely.Polygon | MultiPolygon, bottom: float, top: float) -> NDArray[np.float64]:
    """The sides and the top of a prism, as (n, 3, 3) triangles that face outwards."""
    shape = shapely.orient_polygons(shape)
    points, rings = shapely.get_coordinates(shapely.get_rings(shapely.get_parts(shape)), return_index=True)
    is_edge = rings[:-1] == rings[1:]
    tails, heads = points[:-1][is_edge], points[1:][is_edge]
    a, b, c, d = _at(tails, bottom), _at(heads, bottom), _at(heads, top), _at(tails, top)
    lid = shapely.orient_polygons(shapely.constrained_delaunay_triangles(shape))
    corners = _at(shapely.get_coordinates(lid), top).reshape(-1, 4, 3)[:, :3]
    return np.concatenate([np.stack([a, b, c], axis=1), np.stack([a, c, d], axis=1), corners])


def _at(points: NDArray[np.float64], z: float) -> NDArray[np.float64]:
    return np.column_stack([points, np.full(len(points), z)])
