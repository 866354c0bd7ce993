"""This module answers Python's questions about places: points (x, y) on a flat level, and (x, y, z) on a scene."""

import math
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np

from fieldcraft.jit.decorators import Direct, entry
from fieldcraft.navmesh.draping import heights_at
from fieldcraft.navmesh.heights import height_at, locate_at, locate_within
from fieldcraft.navmesh.links import place_nearest
from fieldcraft.navmesh.locate import faces_near
from fieldcraft.navmesh.mesh import NONE, Mesh
from fieldcraft.navmesh.nearest import component_at, nearest_border
from fieldcraft.primitives.geometry import Point
from fieldcraft.primitives.tables import Floats, Ints, point

Location: TypeAlias = Any  # a tuple of two floats on a flat level, and of three with z up on a scene


def component_of(mesh: Mesh, p: Location) -> int:
    """The connected part of the mesh that holds the place, or NONE."""
    return component_at(mesh, p[0], p[1]) if len(p) == 2 else ground_at(mesh, p)[1]


def ground_at(mesh: Mesh, p: Location) -> tuple[int, int, float]:
    """The face under a point of a scene, its component and the height of the ground; NONE for both if there is none."""
    return _GROUND_AT.call(mesh, p[:2], p[2])


def grounds_at(mesh: Mesh, points: Floats, reach: float) -> tuple[Ints, Floats]:
    """For (n, 3) points, the face whose ground is nearest in height within `reach`, or NONE; and that height."""
    faces, heights = np.empty(len(points), np.int32), np.empty(len(points))
    _grounds_at(mesh, np.array(points, float, order="C"), float(reach), faces, heights)
    return faces, heights


def storeys_through(mesh: Mesh, p: Location) -> list[float]:
    """The height of each storey of a scene that lies over or under a point."""
    first, end = _faces_near(mesh, (p[0], p[1]))
    faces = mesh.cells[first:end]
    faces = faces[np.unique(mesh.layers[faces], return_index=True)[1]]
    plan = np.tile(p[:2], (len(faces), 1))
    found, heights = grounds_at(mesh, np.column_stack([plan, heights_at(mesh, faces, plan)]), math.inf)
    return sorted(set(heights[found != NONE].tolist()))


def ground_below(mesh: Mesh, p: Location) -> float | None:
    """The height of the storey that a point of a scene is on, or else of the highest one under it."""
    face, _, z = ground_at(mesh, p)
    return z if face != NONE else max((z for z in storeys_through(mesh, p) if z < p[2]), default=None)


def nearest_in(mesh: Mesh, p: Location, components: Sequence[int]) -> Location:
    """The point of these components that is nearest to p, which none of them holds."""
    if len(p) == 2:
        found = [nearest_border(mesh, p[0], p[1], component)[2] for component in components]
        return min(found, key=lambda q: (q[0] - p[0]) ** 2 + (q[1] - p[1]) ** 2)
    places = [place for place, face in (place_nearest(mesh, p, component) for component in components) if face != NONE]
    return min(places, key=lambda q: sum((a - b) ** 2 for a, b in zip(p, q, strict=True)), default=p)


@entry
def _ground_at(mesh: Mesh, p: Point, z: float) -> tuple[int, int, float]:
    face = locate_at(mesh, p, z) + 0
    return face, NONE if face == NONE else mesh.edges[3 * face].component + 0, height_at(mesh, face, p)


@entry
def _faces_near(mesh: Mesh, p: Point) -> tuple[int, int]:
    return faces_near(mesh, p)


@entry
def _grounds_at(mesh: Mesh, points: Floats, reach: float, faces: Ints, heights: Floats) -> None:
    for k in range(len(points)):
        faces[k] = locate_within(mesh, point(points, k), points[k, 2], reach)
        heights[k] = points[k, 2] if faces[k] == NONE else height_at(mesh, faces[k], point(points, k))


_GROUND_AT = Direct(_ground_at)
