"""Occluders are all that stops sight: a flat level's walls as a mesh, and whatever has a height as a BVH."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from shapely import MultiPolygon

from fieldcraft.jit.decorators import kernel
from fieldcraft.levels.level import Level
from fieldcraft.navmesh.build import build_mesh
from fieldcraft.navmesh.bvh import NO_BVH, Bvh, build_bvh, first_hit, has_triangles, is_clear
from fieldcraft.navmesh.line_of_sight import line_of_sight, relocate
from fieldcraft.navmesh.mesh import NONE, Mesh
from fieldcraft.primitives.geometry import Point, Point3
from fieldcraft.primitives.tables import Floats, Row
from fieldcraft.scenes.scene import Scene

EYE_METRES, CROUCHED_EYE_METRES = 1.6, 0.9
_UNDER_CEILING = 0.95  # of the least headroom


class Occluders(NamedTuple):
    mesh: Mesh  # where sight passes in plan; it has no faces on a scene
    solids: Bvh  # a scene's geometry, or a flat level's low walls
    screens: Bvh  # a scene's shut doors and obstacles
    eye: float  # above the ground
    crouched_eye: float
    opaque: NDArray[np.bool_] = np.zeros((0, 0), np.bool_)  # the raster, [row, column]; empty where sight is exact
    raster: Floats = np.zeros(3)  # its left, bottom and cells in a unit


def occluders_of(
    level: Level | Scene, seeing: Mesh | None, eye: float = EYE_METRES, crouched_eye: float = CROUCHED_EYE_METRES
) -> Occluders:
    """`seeing` is a flat level's mesh for sight. Heights are in metres, and shrink to fit under a scene's ceilings."""
    crouched_eye = min(crouched_eye, eye)  # or crouching would lift the eyes, perhaps through a ceiling
    if isinstance(level, Scene):
        metre = min(level.scale, _UNDER_CEILING * level.height / eye)
        return Occluders(build_mesh(MultiPolygon(), 1.0), level._bvh, NO_BVH, eye * metre, crouched_eye * metre)
    assert seeing is not None
    return Occluders(seeing, build_bvh(level._occluders), NO_BVH, eye * level.scale, crouched_eye * level.scale)


@kernel
def has_walls(sight: Occluders) -> bool:
    """Whether the level is flat."""
    return len(sight.mesh.weights) > 0


@kernel
def has_solids(sight: Occluders) -> bool:
    """Whether heights bear on sight."""
    return has_triangles(sight.solids) or has_triangles(sight.screens)


@kernel
def lifted(p: Point, z: float) -> Point3:
    return p[0], p[1], z


@kernel
def in_plan(p: Point3) -> Point:
    return p[0], p[1]


@kernel
def feet_of(row: Row) -> Point3:
    """Of any row with an x, a y and a z."""
    return row.x, row.y, row.z


@kernel
def eye_face(sight: Occluders, before: int, p: Point) -> int:
    """The face of the mesh that holds an eye, or NONE inside a wall. On a scene any number will do."""
    return relocate(sight.mesh, before, p) if has_walls(sight) else 0


@kernel
def passes_solids(sight: Occluders, a: Point3, b: Point3) -> bool:
    return not has_solids(sight) or (is_clear(sight.screens, a, b) and is_clear(sight.solids, a, b))


@kernel
def share_to_solids(sight: Occluders, a: Point3, b: Point3) -> float:
    """How much of the way from a to b is clear of them."""
    share = first_hit(sight.solids, a, b)[0]
    return min(share, first_hit(sight.screens, a, b)[0]) if has_triangles(sight.screens) else share


@kernel
def sees_point(sight: Occluders, face: int, eye: Point3, q: Point3) -> bool:
    """`face` is the `eye_face`."""
    if has_walls(sight) and (face == NONE or not line_of_sight(sight.mesh, face, in_plan(eye), in_plan(q)).clear):
        return False
    return passes_solids(sight, eye, q)
