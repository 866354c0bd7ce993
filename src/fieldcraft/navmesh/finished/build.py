"""This module makes a scene's ground from the triangles of a finished navigation mesh."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from fieldcraft.core.errors import LevelError
from fieldcraft.navmesh.draping import gradients_of
from fieldcraft.navmesh.finished.sampling import MARGIN, FaceSamples, layers_of_faces, sample_faces
from fieldcraft.navmesh.finished.welding import notched, welded
from fieldcraft.navmesh.rasters import Rasters, rasters_of_samples
from fieldcraft.navmesh.regions import LayeredTriangles, edge_keys, edges_of, plan_areas, twins_of
from fieldcraft.navmesh.voxels.build import BuildSettings
from fieldcraft.primitives.tables import Floats, Ints, Table

_MOST_SAMPLES = 4_000_000  # beyond this, heights are sampled more coarsely than the cell
_WELD, _NOTCH, _APART = 5e-4, 1e-3, 0.1  # in heights
_SINGLE = 2.0**-22  # files hold their coordinates in single precision
_STEEPEST = 2.0  # the gradient beyond which a slope costs no more


class FinishedGround(NamedTuple):
    """One mesh that serves every radius."""

    points: Floats
    corners: Ints
    z: Floats  # indexed [face, corner]
    layers: Ints
    costs: Floats  # of each face
    lengths: Floats  # the cell of the rasters, and the agent's height

    def bounds(self) -> tuple[float, float, float, float]:
        (left, bottom), (right, top) = self.points.min(axis=0).tolist(), self.points.max(axis=0).tolist()
        return left, bottom, right, top

    def essentials(self) -> tuple[Table, ...]:
        return tuple(self)

    def lifted(self) -> Floats:
        """Indexed [face, corner, axis]."""
        return np.dstack([self.points[self.corners], self.z])

    def rasters(self) -> Rasters:
        (samples, origin), (cell, height) = self.samples(), self.lengths.tolist()
        rows = samples.rows[np.argsort(-samples.rows["outside"], kind="stable")]  # the last at a place counts
        x, y, z = (np.ascontiguousarray(rows[name]) for name in "xyz")
        return rasters_of_samples(self.layers[rows["face"]], x, y, z, origin, cell, math.inf, height / 2)

    def samples(self) -> tuple[FaceSamples, tuple[float, float]]:
        cell = float(self.lengths[0])
        left, bottom = (self.points.min(axis=0) - (MARGIN + 0.5) * cell).tolist()
        return sample_faces((self.lifted() - [left, bottom, 0.0]) / [cell, cell, 1.0], cell), (left, bottom)

    def triangles(self, radius: float) -> LayeredTriangles:
        """Each face is a region, so no refinement moves an edge."""
        regions = np.arange(len(self.corners), dtype=np.int32)
        return LayeredTriangles(self.points, self.corners, regions, self.layers, self.costs)


def weld(
    triangles: Floats, costs: Floats, settings: BuildSettings, slope_cost: float, warn: Callable[[str], None]
) -> FinishedGround:
    tolerance = max(_WELD * settings.height, _SINGLE * float(np.abs(triangles).max()))
    faces = welded(triangles, min(tolerance, 0.025 * settings.height), settings.climb)
    if not len(faces.corners):
        raise LevelError("there is no walkable ground: seen from above, the navmesh has no area. Check --up.")
    if branches := 3 * len(faces.corners) - len(np.unique(edge_keys(edges_of(faces.corners)))):
        warn(f"more than two faces meet at {branches} of the navmesh's edges. At each, the lowest is cut off.")
    faces = notched(faces, _NOTCH * settings.height)
    used, numbers = np.unique(faces.corners, return_inverse=True)
    points, corners = faces.points[used], numbers.reshape(-1, 3).astype(np.int32)
    lengths = np.array([max(settings.cell, coarsest_cell(points, corners)), settings.height])
    ground = FinishedGround(points, corners, faces.z, corners[:0, 0], costs[faces.sources], lengths)
    ground.costs[:] *= 1.0 + slope_cost * np.minimum(gradients_of(ground.lifted()), _STEEPEST).round(2)
    return layered(ground)


def layered(ground: FinishedGround) -> FinishedGround:
    """With the layer of each face."""
    across, order = (twins_of(ground.corners) // 3).reshape(-1, 3), np.argsort(ground.z.sum(axis=1), kind="stable")
    layers = layers_of_faces(ground.samples()[0], across, order.astype(np.int32), _APART * float(ground.lengths[1]))
    return ground._replace(layers=layers)


def coarsest_cell(points: Floats, corners: Ints) -> float:
    """The cell at which the samples of these faces come to the most that are taken."""
    triangles = points[corners]
    area = max(float(np.ptp(points, axis=0).prod()), float(plan_areas(triangles).sum()))
    return max(math.sqrt(area / _MOST_SAMPLES), float(np.ptp(triangles, axis=1).sum()) / _MOST_SAMPLES)
