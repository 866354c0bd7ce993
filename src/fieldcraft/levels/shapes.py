"""Checks, repairs and unites users' shapes, and snap-rounds them so that shapes which touch leave no gap."""

import math
import numbers
import reprlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
import shapely
from shapely import MultiPolygon, Polygon
from shapely.geometry.base import BaseGeometry

from fieldcraft.core.checks import MAX_COORDINATE
from fieldcraft.core.errors import LevelError
from fieldcraft.drawing.picture import polygon_parts
from fieldcraft.levels import limits


@dataclass(frozen=True)
class ValidPolygons:
    """Polygons that are valid by construction and need no costly check."""

    polygons: MultiPolygon


Shape: TypeAlias = BaseGeometry | Sequence[Sequence[float]] | np.ndarray[Any, Any]
Shapes: TypeAlias = Shape | Iterable[Shape] | ValidPolygons


def polygons_of(geometry: BaseGeometry) -> MultiPolygon:
    """The parts of `geometry` that have an area."""
    if isinstance(geometry, MultiPolygon):
        return geometry
    parts = polygon_parts(geometry)
    return shapely.multipolygons(parts) if len(parts) else MultiPolygon()


def repaired_each(geometries: Any) -> Any:
    """An array of polygons, with those that are not valid repaired."""
    geometries = np.array(geometries, dtype=object)
    broken = ~shapely.is_valid(geometries)
    geometries[broken] = shapely.make_valid(geometries[broken], method="structure", keep_collapsed=False)
    return geometries


def repaired(shape: Shape, name: str) -> MultiPolygon:
    """One shape as valid polygons: a ring that crosses itself keeps all that it encloses."""
    shape = _polygonal(shape, name)
    check_coordinates(shapely.get_coordinates(shape), name)
    shape = shapely.force_2d(shape)
    return polygons_of(shape) if shape.geom_type != "GeometryCollection" and shape.is_valid else united([shape])


def merged(shapes: Shapes, name: str) -> MultiPolygon:
    """The union of one shape or of many."""
    if isinstance(shapes, ValidPolygons):
        return shapes.polygons
    if isinstance(shapes, BaseGeometry):
        return repaired(shapes, name)
    try:
        members: list[Any] = list(shapes)
    except TypeError:
        raise LevelError(f"{name} must be a polygon or a list of polygons, not {reprlib.repr(shapes)}.") from None
    if not members:
        return MultiPolygon()
    if _is_point(members[0]):
        return repaired(members, name)
    if len(members) == 1:
        return repaired(members[0], f"{name}[0]")
    parts = np.array([_polygonal(member, f"{name}[{i}]") for i, member in enumerate(members)], dtype=object)
    check_coordinates(shapely.get_coordinates(parts), name)
    return united(shapely.force_2d(parts))


def united(polygons: Any) -> MultiPolygon:
    """The union of an array of polygons, repaired. Those that touch no other skip the overlay."""
    return polygons_of(shapely.disjoint_subset_union_all(polygon_parts(repaired_each(polygons))))


def precision_for(bounds: Sequence[float]) -> float:
    """The grid that outlines are rounded to: a power of two, so whole numbers stay exact, well above rounding noise."""
    size = max(bounds[2] - bounds[0], bounds[3] - bounds[1])
    reach = max(abs(value) for value in bounds)
    return math.ldexp(1.0, math.ceil(math.log2(max(size * 2.0**-34, reach * 2.0**-45, 1e-100))))


def rounded(cells: MultiPolygon) -> MultiPolygon:
    """An outline of cells on the grid of `precision_for`. Cells are so much larger that no overlay is needed."""
    if cells.is_empty or is_rounded(cells, precision := precision_for(cells.bounds)):
        return cells
    return shapely.transform(cells, lambda points: np.rint(points / precision) * precision)


def is_rounded(shape: BaseGeometry, precision: float) -> bool:
    steps = shapely.get_coordinates(shape) / precision
    return bool((steps == np.rint(steps)).all())


def without(ground: MultiPolygon, blocked: BaseGeometry, precision: float) -> MultiPolygon:
    """`ground` less `blocked`, in one rounded overlay, which closes the hairline gaps between shapes that touch."""
    return polygons_of(shapely.difference(ground, blocked, grid_size=precision))


def hairlines(lines: Any, bounds: Sequence[float]) -> MultiPolygon:
    """Lines as walls, just thick enough to survive rounding in a level of these bounds."""
    grown = shapely.buffer(lines, 256 * precision_for(bounds), cap_style="square", join_style="mitre", mitre_limit=2)
    return united(grown)


def _polygonal(shape: Shape, name: str) -> BaseGeometry:
    if isinstance(shape, BaseGeometry):
        if not isinstance(shape, Polygon) and shapely.get_dimensions(shape) < 2 and not shape.is_empty:
            raise LevelError(f"{name} is a {shape.geom_type}, which has no area. Give it a width, with .buffer().")
        return shape
    try:
        ring = np.asarray(shape, dtype=float)
    except (TypeError, ValueError, OverflowError):
        ring = np.empty(0)
    if ring.ndim != 2 or ring.shape[1] != 2 or len(ring) < 3:
        raise LevelError(f"{name} must be a Shapely polygon or a list of at least three (x, y) points.")
    check_coordinates(ring, name)
    return Polygon(ring)


def _is_point(value: Any) -> bool:
    return isinstance(value, Sequence | np.ndarray) and len(value) > 0 and isinstance(value[0], numbers.Real)


def check_coordinates(points: np.ndarray[Any, Any], name: str) -> None:
    limits.check_limit(len(points), limits.VERTICES, f"vertices in {name}")
    if points.size and not np.abs(points).max() <= MAX_COORDINATE:
        raise LevelError(f"{name} has a coordinate that is NaN, infinite or beyond ±{MAX_COORDINATE:g}.")
