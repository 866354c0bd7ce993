"""This module goes between arrays of points and the faces under them. `places` answers for one point at a time.

On a scene a point has three coordinates, and on a flat level two.
"""

from collections.abc import Sequence

import numpy as np

from fieldcraft.jit.decorators import entry
from fieldcraft.navmesh.draping import heights_at
from fieldcraft.navmesh.links import place_nearest
from fieldcraft.navmesh.mesh import NONE, Mesh, centroids
from fieldcraft.navmesh.places import grounds_at
from fieldcraft.navmesh.queries import cast_rays, snapped
from fieldcraft.navmesh.raycast import raycast
from fieldcraft.primitives.geometry import Point3
from fieldcraft.primitives.tables import Floats, Ints, Table, point


def axes_of(mesh: Mesh) -> str:
    return "xyz" if len(mesh.rasters) else "xy"


def points_of(table: Table, mesh: Mesh) -> Floats:
    """The positions of some rows, with as many coordinates as the mesh's points have."""
    return np.column_stack([table[axis] for axis in axes_of(mesh)])


def on_ground(mesh: Mesh, faces: Ints, points: Floats) -> Floats:
    """Points in plan that lie in these faces, with their heights if the mesh has any."""
    return np.column_stack([points, heights_at(mesh, faces, points)]) if len(mesh.rasters) else points


def middles_of(mesh: Mesh) -> Floats:
    return on_ground(mesh, np.arange(len(mesh.weights), dtype=np.int32), centroids(mesh))


def faces_at(mesh: Mesh, points: Floats) -> Ints:
    """The face that holds each point, or NONE."""
    if len(mesh.rasters):
        return grounds_at(mesh, points, mesh.rasters["reach"][0])[0]
    return cast_rays(mesh, points[:, :2])[0]


def faces_under(mesh: Mesh, points: Floats) -> Ints:
    """Two meshes of one region differ by rounding, so a sliver's middle can miss: it goes to the nearest face."""
    faces = faces_at(mesh, points)
    missed = np.flatnonzero(faces == NONE)
    if len(mesh.rasters):
        faces[missed] = [place_nearest(mesh, p)[1] for p in points[missed].tolist()]
    elif len(missed):
        middles = centroids(mesh)
        faces[missed] = [((middles - points[k]) ** 2).sum(axis=1).argmin() for k in missed]
    return faces


def walks_straight(mesh: Mesh, faces: Ints, starts: Floats, ends: Floats) -> Floats:
    """How far a ray gets from each start, which lies in that face, towards its end: infinity if all the way."""
    reaches = np.empty(len(starts))
    _cast_from(mesh, np.array(faces, np.int32), np.array(starts, order="C"), np.array(ends, order="C"), reaches)
    return reaches


@entry
def _cast_from(mesh: Mesh, faces: Ints, starts: Floats, ends: Floats, reaches: Floats) -> None:
    for k in range(len(faces)):
        ray = raycast(mesh, faces[k], point(starts, k), point(ends, k))
        reaches[k] = np.inf if ray.clear else ray.reach


def standing_place(mesh: Mesh, point: Sequence[float] | Floats) -> tuple[Point3, int]:
    """The nearest point to `point` that is on the mesh, and its face."""
    if len(mesh.rasters):
        return place_nearest(mesh, list(point))
    x, y = snapped(mesh, (float(point[0]), float(point[1])))
    return (x, y, 0.0), int(faces_at(mesh, np.array([(x, y)]))[0])
