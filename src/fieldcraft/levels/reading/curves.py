"""Flattens curves into polygons, fills paths by a winding rule, and applies affine maps as 3 × 3 matrices."""

import cmath
import itertools
import math
from collections.abc import Sequence
from typing import TypeAlias, TypeVar, cast

import numpy as np
import shapely
from numpy.typing import ArrayLike, NDArray
from shapely.geometry.base import BaseGeometry

from fieldcraft.levels.shapes import check_coordinates, polygons_of
from fieldcraft.levels.tracing import Points

Matrix: TypeAlias = NDArray[np.float64]
G = TypeVar("G", bound=BaseGeometry)

STEPS_PER_QUARTER = 16  # a circle's area comes out 0.16% short
_IDENTITY = np.eye(3).tobytes()


def affine(xx: float = 1, xy: float = 0, yx: float = 0, yy: float = 1, x: float = 0, y: float = 0) -> Matrix:
    return np.array([[xx, xy, x], [yx, yy, y], [0, 0, 1]], float)


def rotation(degrees: float, x: float = 0, y: float = 0) -> Matrix:
    """From the x axis towards the y axis, about (x, y). Exact for quarter turns."""
    cos, sin = (round(f(math.radians(degrees % 360)), 15) for f in (math.cos, math.sin))
    return affine(cos, -sin, sin, cos, x, y) @ affine(x=-x, y=-y)


def moved(points: Points, matrix: Matrix) -> Points:
    result: Points = points
    if matrix.tobytes() != _IDENTITY:  # not a matrix product, whose rounding depends on the processor
        result = points[:, :1] * matrix[:2, 0] + points[:, 1:] * matrix[:2, 1] + matrix[:2, 2]
    check_coordinates(result, "a shape")
    return result


def transformed(shape: G, matrix: Matrix) -> G:
    if matrix.tobytes() == _IDENTITY:
        return shape
    return shapely.transform(shape, lambda points: moved(points, matrix))


def rounded_box(x: float, y: float, width: float, height: float, x_radius: float = 0, y_radius: float = 0) -> Points:
    """The outline of a box, or with large enough radii of an ellipse."""
    if min(x_radius, y_radius, width / 2, height / 2) <= 1e-9 * max(width, height):
        return np.array([(x, y), (x + width, y), (x + width, y + height), (x, y + height)], float)
    corners = np.array([(1, 1), (-1, 1), (-1, -1), (1, -1)])
    radii = np.minimum([x_radius, y_radius], [width / 2, height / 2])
    angles = np.linspace(0, math.pi / 2, STEPS_PER_QUARTER + 1)
    quarter = np.column_stack([np.cos(angles), np.sin(angles)]).round(12)
    half = np.array([width, height]) / 2
    arcs = [corner * (half - radii + radii * quarter[:: corner.prod()]) for corner in corners]
    outline: Points = np.concatenate(arcs) + half + (x, y)
    return np.compress((outline != np.roll(outline, 1, axis=0)).any(axis=1), outline, axis=0)


def bezier(controls: ArrayLike, least: int = 1) -> Points:
    """Points along a cubic curve, its start left out. The straighter the curve, the fewer, down to `least`."""
    a, b, c, d = points = np.asarray(controls, float)
    legs = [leg for x, y in (points[1:] - points[:-1]).tolist() if (leg := complex(x, y))]
    turn = sum(abs(cmath.phase(after / before)) for before, after in itertools.pairwise(legs))
    steps = max(least if turn > 1e-6 else 1, math.ceil(turn / (math.pi / 2) * STEPS_PER_QUARTER - 1e-6))
    t = np.arange(1, steps + 1)[:, None] / steps
    along: Points = (1 - t) ** 3 * a + 3 * (1 - t) ** 2 * t * b + 3 * (1 - t) * t**2 * c + t**3 * d
    return along


def polygon(ring: Points) -> shapely.Polygon:
    """This takes a third of the time that the class's constructor does."""
    return cast(shapely.Polygon, shapely.polygons(shapely.linearrings(ring)))


def lines(paths: Sequence[Points]) -> BaseGeometry:
    return cast(BaseGeometry, shapely.linestrings(paths[0])) if len(paths) == 1 else shapely.MultiLineString(paths)


def filled(rings: Sequence[Points], *, even_odd: bool) -> BaseGeometry:
    """What a drawing program paints for these closed paths, by the even-odd or the non-zero rule."""
    rings = [np.concatenate([ring, ring[:1]]) for ring in rings if len(ring) >= 3]
    for ring in rings:
        check_coordinates(ring, "a shape")
    if len(rings) == 1 and shapely.is_valid(simple := polygon(rings[0])):
        return simple
    if not rings:
        return shapely.Polygon()
    faces = shapely.get_parts(shapely.polygonize([shapely.union_all([shapely.LineString(ring) for ring in rings])]))
    probes = shapely.point_on_surface(faces)
    spots = shapely.get_coordinates(probes)
    winding = np.zeros(len(faces), int)
    tree = shapely.STRtree(probes)
    for ring in rings:
        for face in tree.query(shapely.LineString(ring)):
            (ax, ay), (bx, by) = (ring[:-1] - spots[face]).T, (ring[1:] - spots[face]).T
            side = ax * by - ay * bx
            winding[face] += ((ay <= 0) & (by > 0) & (side > 0)).sum() - ((ay > 0) & (by <= 0) & (side < 0)).sum()
    return polygons_of(shapely.union_all(faces[winding % 2 == 1 if even_odd else winding != 0]))
