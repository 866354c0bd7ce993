"""The half turns and mirrors that leave a level as it is. Markers that follow one are fair in more than distance."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import shapely
from numpy.typing import ArrayLike
from shapely import Polygon
from shapely.geometry.base import BaseGeometry

from fieldcraft.levels.level import Level
from fieldcraft.primitives.tables import Floats

_MATRICES = ([[-1, 0], [0, -1]], [[-1, 0], [0, 1]], [[1, 0], [0, -1]], [[0, 1], [1, 0]], [[0, -1], [-1, 0]])
_SLACK = 0.002  # of the ground's area, or of its size, that may differ


@dataclass(frozen=True)
class Symmetry:
    centre: Floats
    matrix: Floats

    def image(self, points: ArrayLike) -> Floats:
        return np.asarray(self.centre + np.subtract(points, self.centre) @ self.matrix)

    def fixed_points(self, ground: Polygon, step: float) -> Floats:
        """Points of the ground that are their own image, about `step` apart."""
        reach = np.hypot(*np.subtract(ground.bounds[2:], self.centre))
        along = step * np.arange(-int(reach / step), int(reach / step) + 1)[:, None]
        points = self.centre + along * (np.array([1.0, 0.5]) @ (np.eye(2) + self.matrix) / 2)
        return np.unique(points[shapely.intersects_xy(ground, *points.T)], axis=0)


def symmetries(level: Level, ground: Polygon) -> Iterator[Symmetry]:
    """Those of the ground, its pits and its terrain; the half turn first."""
    centre, size = np.reshape(ground.bounds, (2, 2)).mean(axis=0), ground.area**0.5
    middle = shapely.get_coordinates(ground.centroid)[0]
    by_cost: dict[float, list[BaseGeometry]] = {}
    for shape, cost in level.terrain:
        by_cost.setdefault(cost, []).append(shape)
    for matrix in _MATRICES:
        symmetry = Symmetry(centre, np.array(matrix, float))
        if np.hypot(*(symmetry.image(middle) - middle)) > _SLACK * size:
            continue  # which spares most levels the overlays
        shapes = [ground, level.pits, *map(shapely.union_all, by_cost.values())]
        misfits = (shape.symmetric_difference(shapely.transform(shape, symmetry.image)).area for shape in shapes)
        if all(misfit <= _SLACK * ground.area for misfit in misfits):
            yield symmetry
