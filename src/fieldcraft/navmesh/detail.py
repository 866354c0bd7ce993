"""This module makes a scene's detail mesh: its navmesh, divided until flat triangles follow the ground.

Searches never use it; pictures and exports do. Outlines are halved where they leave the ground, and then each face
takes its worst sample as a vertex, round after round (greedy insertion: Garland and Heckbert, 1995).
"""

import numpy as np

from fieldcraft.navmesh.draping import heights_at
from fieldcraft.navmesh.finished.sampling import samples_within
from fieldcraft.navmesh.mesh import NONE, Mesh
from fieldcraft.navmesh.regions import LayeredTriangles, divided, ranks, twins_of
from fieldcraft.primitives.tables import Floats, Ints

_ROUNDS = 30
_CLEAR = 0.3  # in spacings: a new vertex keeps this far from an outline, or it would make a sliver


def detail_mesh(ground: LayeredTriangles, mesh: Mesh, spacing: float, tolerance: float) -> tuple[Floats, Floats]:
    """Triangles indexed [face, corner, axis], and the weight of each. `mesh` is any that has the scene's heights.

    Args:
        spacing: between the samples that are compared with the ground.
        tolerance: how far over or under the ground a triangle may be at a sample.
    """
    by_layer = mesh._replace(layers=np.arange(len(mesh.rasters), dtype=np.int32))
    points, edges, faces = _fitted_outlines(ground, by_layer, spacing, tolerance)
    inner, holders = np.zeros((0, 2)), np.zeros(0, np.int32)
    example = np.zeros(ground.regions.max() + 1, np.int32)  # a face of `ground` in each region
    example[ground.regions] = np.arange(len(ground.regions))
    for _ in range(_ROUNDS):
        fine = ground.refilled(points, edges, faces, inner, holders)
        triangles = _lifted(fine, by_layer)
        worst, regions = _worst_samples(fine, triangles, by_layer, spacing, tolerance)
        if not len(worst):
            break
        inner, holders = np.concatenate([inner, worst]), np.append(holders, example[regions])
    return triangles, fine.weights


def _fitted_outlines(
    ground: LayeredTriangles, by_layer: Mesh, spacing: float, tolerance: float
) -> tuple[Floats, Ints, Ints]:
    points, (edges, faces) = ground.points, ground.outlines()
    while True:
        a, b = points[edges.T]
        counts = (np.linalg.norm(b - a, axis=1) / (0.5 * spacing)).astype(np.int32) + 2
        edge, rank = ranks(counts)
        share = rank / (counts[edge] - 1)
        z = heights_at(by_layer, ground.layers[faces[edge]], a[edge] + (b - a)[edge] * share[:, None])
        last = counts.cumsum() - 1
        straight = z[last - counts + 1][edge] * (1 - share) + z[last][edge] * share
        is_bent = (np.bincount(edge, np.abs(z - straight) > tolerance) > 0) & (counts > 3)
        more, pieces, whole = divided(points, edges, 1 + is_bent.astype(np.int32))
        if len(pieces) == len(edges):
            return points, edges, faces
        points, edges, faces = more, pieces, faces[whole]


def _lifted(ground: LayeredTriangles, by_layer: Mesh) -> Floats:
    """A vertex that two layers share has one height, so that their triangles meet."""
    corners, z = ground.corners.ravel(), np.full(len(ground.points), -np.inf)
    np.maximum.at(z, corners, heights_at(by_layer, np.repeat(ground.layers, 3), ground.points[corners]))
    return np.column_stack([ground.points, z])[ground.corners]


def _worst_samples(
    ground: LayeredTriangles, triangles: Floats, by_layer: Mesh, spacing: float, tolerance: float
) -> tuple[Floats, Ints]:
    """In each face that strays from the ground, the place where it strays most; and the regions of those faces."""
    faces, places = samples_within(triangles, spacing)
    errors = np.abs(heights_at(by_layer, ground.layers[faces], places[:, :2]) - places[:, 2])
    order = np.flatnonzero(errors > tolerance)
    order = order[np.argsort(-errors[order], kind="stable")]
    faces, places = faces[order], places[order, :2]

    twins, own = twins_of(ground.corners), np.repeat(ground.regions, 3)
    is_outer = ((twins == NONE) | (own[twins] != own)).reshape(-1, 3)
    tails = triangles[faces, :, 0] + 1j * triangles[faces, :, 1]
    runs, offsets = np.roll(tails, -1, axis=1) - tails, (places[:, 0] + 1j * places[:, 1])[:, None] - tails
    is_near = is_outer[faces] & ((offsets * runs.conj()).imag < _CLEAR * spacing * np.abs(runs))
    free = np.flatnonzero(~is_near.any(axis=1) & (np.abs(offsets).min(axis=1) > _CLEAR * spacing))
    chosen = free[np.unique(faces[free], return_index=True)[1]]
    rows = np.unique(
        np.column_stack([places[chosen], ground.regions[faces[chosen]]]), axis=0
    )  # two faces may share one
    return rows[:, :2], rows[:, 2].astype(np.int32)
