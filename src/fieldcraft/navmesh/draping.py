"""This module lays a scene's navmesh on its ground: it gives faces heights and slopes, and divides them to fit."""

import numpy as np

from fieldcraft.jit.decorators import entry
from fieldcraft.navmesh.heights import height_at
from fieldcraft.navmesh.mesh import Mesh
from fieldcraft.primitives.tables import Floats, Ints


def heights_at(mesh: Mesh, faces: Ints, points: Floats) -> Floats:
    """Of the ground at (n, 2) points, each in its own face."""
    found = np.empty(len(faces))
    _heights_at(mesh, np.ascontiguousarray(faces, np.int32), np.ascontiguousarray(points), found)
    return found


@entry
def _heights_at(mesh: Mesh, faces: Ints, points: Floats, found: Floats) -> None:
    for k in range(len(faces)):
        found[k] = height_at(mesh, faces[k], (points[k, 0], points[k, 1]))


def lifted(mesh: Mesh) -> Floats:
    """The faces with their corners on the ground, indexed [face, corner, axis]."""
    plan = np.column_stack([mesh.edges["x"], mesh.edges["y"]])
    return np.column_stack([plan, heights_at(mesh, mesh.edges["face"], plan)]).reshape(-1, 3, 3)


def gradients(mesh: Mesh) -> Floats:
    """The rise over the run of each face."""
    return gradients_of(lifted(mesh))


def gradients_of(triangles: Floats) -> Floats:
    normals = np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0])
    return np.asarray(np.hypot(normals[:, 0], normals[:, 1]) / np.abs(normals[:, 2]))
