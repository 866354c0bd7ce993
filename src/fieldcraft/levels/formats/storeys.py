"""Finds the overlapping storeys and the ledges of an OBJ mesh before it is flattened. Points are (x, y, height)."""

import math
from typing import Any, NamedTuple

import numpy as np
import shapely
from numpy.typing import NDArray

from fieldcraft.core.errors import LevelError
from fieldcraft.levels.shapes import repaired_each
from fieldcraft.levels.tracing import Indices, Points, following_corners, trace_faces


class ObjFaces(NamedTuple):
    points: Points
    corners: Indices  # the faces, end to end
    sizes: Indices
    parts: Indices  # which part of the file each face belongs to

    @property
    def starts(self) -> Indices:
        return np.cumsum(self.sizes) - self.sizes

    def only(self, chosen: NDArray[np.bool_]) -> "ObjFaces":
        return ObjFaces(
            self.points, self.corners[np.repeat(chosen, self.sizes)], self.sizes[chosen], self.parts[chosen]
        )

    def outlines(self) -> Any:
        face = np.repeat(np.arange(len(self.sizes)), self.sizes)
        return repaired_each(shapely.polygons(shapely.linearrings(self.points[self.corners, :2], indices=face)))

    def footprints(self) -> Any:
        """The line that each upright face stands on."""
        plan, face = self.points[self.corners, :2], np.repeat(np.arange(len(self.sizes)), self.sizes)
        along = (plan * (normals(self)[face][:, 1::-1] * (-1, 1))).sum(axis=1)
        ordered = plan[np.lexsort((along, face))]
        return shapely.linestrings(np.stack([ordered[self.starts], ordered[self.starts + self.sizes - 1]], axis=1))

    def heights(self, faces: Indices, at: Points) -> NDArray[Any]:
        """The height of each of `faces` at a point of its own."""
        normal, anchor = normals(self)[faces], self.points[self.corners[self.starts[faces]]]
        return np.asarray(anchor[:, 2] - ((at - anchor[:, :2]) * normal[:, :2]).sum(axis=1) / normal[:, 2])


def normals(faces: ObjFaces) -> Points:
    """One a face, twice as long as its area."""
    if not len(faces.sizes):
        return np.empty((0, 3))
    spokes = faces.points[faces.corners] - np.repeat(faces.points[faces.corners[faces.starts]], faces.sizes, axis=0)
    return np.add.reduceat(np.cross(spokes, spokes[following_corners(faces.sizes)]), faces.starts)


def within_heights(faces: ObjFaces, low: float, high: float) -> ObjFaces:
    """The ground from `low` to `high`. A ramp is cut where it leaves that range."""
    heights = faces.points[faces.corners, 2]
    least, most = np.minimum.reduceat(heights, faces.starts), np.maximum.reduceat(heights, faces.starts)
    inside = (least >= low) & (most <= high)
    kept = faces.only(inside)
    rings, parts = [], []
    for face in np.flatnonzero(~inside & (most > low) & (least < high)).tolist():
        start = faces.starts[face]
        ring = _cut(_cut(list(faces.points[faces.corners[start : start + faces.sizes[face]]]), low, 1), high, -1)
        if len(ring) >= 3:
            rings.append(ring)
            parts.append(faces.parts[face])
    sizes = np.array([len(ring) for ring in rings], np.intp)
    return ObjFaces(
        np.vstack([faces.points, *rings]),
        np.append(kept.corners, len(faces.points) + np.arange(sizes.sum())),
        np.append(kept.sizes, sizes),
        np.append(kept.parts, np.array(parts, np.intp)),
    )


def _cut(ring: list[Any], height: float, side: int) -> list[Any]:
    kept = []
    for a, b in zip(ring, ring[1:] + ring[:1], strict=True):
        if side * (a[2] - height) >= 0:
            kept.append(a)
        if min(a[2], b[2]) < height < max(a[2], b[2]):
            lower, upper = (a, b) if a[2] < b[2] else (b, a)  # so that both faces on an edge get the same point
            kept.append(lower + (upper - lower) * (height - lower[2]) / (upper[2] - lower[2]))
    return kept


def check_one_storey(faces: ObjFaces, step: float) -> None:
    outlines = faces.outlines()
    areas = shapely.area(outlines)
    if math.isclose(trace_faces(faces.points[:, :2], faces.corners, faces.sizes).area, areas.sum(), rel_tol=1e-7):
        return
    a, b = shapely.STRtree(outlines).query(outlines)
    heights = faces.points[faces.corners, 2]
    least, most = np.minimum.reduceat(heights, faces.starts), np.maximum.reduceat(heights, faces.starts)
    apart = (a < b) & (np.maximum(most[a] - least[b], most[b] - least[a]) > step)
    a, b = a[apart], b[apart]
    shared = shapely.intersection(outlines[a], outlines[b])
    real = shapely.area(shared) > 1e-3 * np.minimum(areas[a], areas[b])
    a, b, shared = a[real], b[real], shared[real]
    at = shapely.get_coordinates(shapely.point_on_surface(shared))
    first, second = faces.heights(a, at), faces.heights(b, at)
    stacked = np.abs(first - second) > step
    if stacked.any():
        worst = int((shapely.area(shared) * stacked).argmax())
        lower, upper = sorted((first[worst], second[worst]))
        # Below the lowest ground that has other ground beneath it, nothing overlaps.
        above = np.where(first > second, a, b)[stacked]
        corners, owner = shapely.get_coordinates(shared[stacked], return_index=True)
        ceiling = faces.heights(above[owner], corners).min()
        raise LevelError(
            f"storeys overlap in plan: at ({at[worst, 0]:.4g}, {at[worst, 1]:.4g}) there is ground at the heights "
            f"{lower:.4g} and {upper:.4g}. A level has one storey, and this mesh runs from {least.min():.4g} to "
            f"{most.max():.4g}. Read it in 3D with --scene (in Python, load_scene), or choose a range with "
            "--heights LOW,HIGH (in Python, heights=), such as "
            f"--heights={math.floor(least.min())},{max(ceiling - step / 2, least.min() + step / 2):.6g}"
        )


def ledges(faces: ObjFaces, step: float) -> Any:
    """The edges where ground at different heights meets in plan, and so would wrongly join up."""
    if np.ptp(faces.points[faces.corners, 2]) <= step:
        return []
    welded = np.unique(faces.points, axis=0, return_inverse=True)[1].ravel()[faces.corners]
    following = following_corners(faces.sizes)
    low, high = np.minimum(welded, welded[following]), np.maximum(welded, welded[following])
    _, first, uses = np.unique(low * len(faces.points) + high, return_index=True, return_counts=True)
    rim = first[uses == 1]
    tails, heads = faces.points[faces.corners[rim]], faces.points[faces.corners[following[rim]]]
    edges = np.asarray(shapely.linestrings(np.stack([tails[:, :2], heads[:, :2]], axis=1)))
    outlines = faces.outlines()
    edge, face = shapely.STRtree(outlines).query(edges, predicate="intersects")
    shared = shapely.intersection(edges[edge], outlines[face])
    along = (shapely.get_type_id(shared) == shapely.GeometryType.LINESTRING) & (shapely.length(shared) > 0)
    edge, face, shared = edge[along], face[along], shared[along]
    at = shapely.get_coordinates(shapely.centroid(shared))
    own = np.repeat(np.arange(len(faces.sizes)), faces.sizes)[rim[edge]]
    return shared[np.abs(faces.heights(own, at) - faces.heights(face, at)) > step]
