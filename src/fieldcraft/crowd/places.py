"""This module finds places on a navmesh by point and height: along a route for kernels, and one by one for Python.

On a flat level Python's questions go to the entry points that a Navigator has compiled already.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from fieldcraft.jit.decorators import entry, kernel
from fieldcraft.navmesh.faces import faces_at
from fieldcraft.navmesh.heights import has_heights, locate_at, raycast_to
from fieldcraft.navmesh.links import place_nearest
from fieldcraft.navmesh.locate import locate
from fieldcraft.navmesh.mesh import NONE, Mesh
from fieldcraft.navmesh.nearest import ANY, component_at, nearest_border
from fieldcraft.navmesh.places import ground_at
from fieldcraft.navmesh.queries import cast_rays
from fieldcraft.navmesh.raycast import raycast
from fieldcraft.primitives.geometry import Point, Point3
from fieldcraft.primitives.tables import Floats, Ints, Row, point, position


@kernel
def locate_on_leg(mesh: Mesh, start: Row, end: Row, p: Point) -> int:
    """The face under p, which lies on the leg between two rows that have a position and a height."""
    if not has_heights(mesh):
        return locate(mesh, p)
    face = locate_at(mesh, position(start), start.z)
    if face != NONE:
        ray = raycast(mesh, face, position(start), p)
        if ray.clear:
            return ray.face
    face = locate_at(mesh, position(end), end.z)
    if face != NONE:  # the leg grazes a wall on one side of p
        ray = raycast(mesh, face, position(end), p)
        if ray.clear:
            return ray.face
    return locate_at(mesh, p, 0.5 * (start.z + end.z))


def place_at(mesh: Mesh, p: Point3) -> tuple[int, Point3]:
    """The connected part of the mesh that p is on, or NONE; and p at the height of the ground there."""
    if not len(mesh.rasters):
        return component_at(mesh, p[0], p[1]), p
    face, part, z = ground_at(mesh, p)
    return part, p if face == NONE else (p[0], p[1], z)


def nearest_on(mesh: Mesh, p: Point3, parts: Sequence[int] = (ANY,)) -> Point3 | None:
    """The nearest place on some connected parts of the mesh, if there is any."""
    part, place = place_at(mesh, p)
    if part != NONE and (part in parts or parts[0] == ANY):
        return place
    if len(parts) == 1 and not len(mesh.rasters):
        wall, _, (x, y) = nearest_border(mesh, p[0], p[1], parts[0])
        return None if wall == NONE else (x, y, 0.0)
    if len(parts) > 1:
        mesh = mesh._replace(weights=np.where(np.isin(mesh.edges["component"][::3], parts), mesh.weights, np.inf))
    place, face = place_nearest(mesh, p, parts[0] if len(parts) == 1 else ANY)
    return None if face == NONE else place


def probe(mesh: Mesh, starts: Floats, ends: Floats | None = None) -> tuple[Ints, NDArray[np.bool_]]:
    """The face under each of (n, 3) starts, or NONE, and whether a straight walk from there comes to its end."""
    if not len(mesh.rasters):
        faces, reaches = cast_rays(mesh, starts[:, :2], None if ends is None else ends[:, :2])
        return faces, reaches == np.inf
    starts = np.array(starts, float, order="C")
    faces, clear = np.empty(len(starts), np.int32), np.zeros(len(starts), np.bool_)
    _probe(mesh, starts, starts if ends is None else np.array(ends, float, order="C"), faces, clear)
    return faces, clear


def parts_under(mesh: Mesh, points: Floats) -> Ints:
    """The connected part of the mesh that each of (n, 3) points is on, or NONE."""
    faces = faces_at(mesh, points)
    return np.where(faces == NONE, NONE, mesh.edges["component"][3 * faces])


@entry
def _probe(mesh: Mesh, starts: Floats, ends: Floats, faces: Ints, clear: NDArray[np.bool_]) -> None:
    for k in range(len(starts)):
        faces[k] = locate_at(mesh, point(starts, k), starts[k, 2])
        clear[k] = faces[k] != NONE and raycast_to(mesh, faces[k], point(starts, k), point(ends, k), ends[k, 2]).clear
