"""This module gathers what the spatial analysis reads, alike for a flat level and for a scene."""

import math
from collections.abc import Callable
from functools import partial
from typing import NamedTuple, TypeAlias

import numpy as np
from shapely import MultiPolygon

from fieldcraft.levels.level import Level
from fieldcraft.navmesh.build import compacted
from fieldcraft.navmesh.faces import faces_at, middles_of
from fieldcraft.navmesh.links import MESH_LINK
from fieldcraft.navmesh.mesh import NONE, Mesh
from fieldcraft.primitives.tables import Floats, Table
from fieldcraft.scenes.points import inner_points
from fieldcraft.scenes.scene import Scene
from fieldcraft.tactics.occluders import Occluders
from fieldcraft.tactics.spatial.sampling import FINE, face_areas, fine_mesh

SceneMeshes: TypeAlias = Callable[[float, float | None], Mesh]  # the navmesh for a radius and a spacing

NO_LINK_ROWS = np.zeros(0, MESH_LINK)


class AnalysisInputs(NamedTuple):
    level: Level | Scene
    ground: MultiPolygon | Mesh  # the open space, from wall to wall
    walking: Mesh  # where an agent's centre may be, weighted by terrain. It has faces, and none is blocked.
    area: float  # of that
    fine: Callable[[float], Mesh]  # the same ground in small faces, for spots that are this far apart
    sight: Occluders
    links: Table  # attached to `walking`
    region: MultiPolygon | None = None  # on a flat level, what `walking` covers


def flat_inputs(
    level: Level,
    ground: MultiPolygon,
    region: MultiPolygon,
    walking: Mesh,
    sight: Occluders,
    links: Table = NO_LINK_ROWS,
) -> AnalysisInputs:
    """`walking` is a mesh of `region`."""
    fine = partial(fine_mesh, region, level._precision)
    return AnalysisInputs(level, ground, walking, region.area, fine, sight, links, region)


def scene_inputs(
    scene: Scene, meshes: SceneMeshes, radius: float, walking: Mesh, sight: Occluders, links: Table
) -> AnalysisInputs:
    """`walking` is some components of the mesh for `radius`."""
    ground, fine = compacted(meshes(0.0, None)), partial(_fine_part, meshes, radius, walking)
    return AnalysisInputs(scene, ground, walking, float(face_areas(walking).sum()), fine, sight, links)


def _fine_part(meshes: SceneMeshes, radius: float, walking: Mesh, spacing: float) -> Mesh:
    mesh = compacted(meshes(radius, FINE * spacing))
    components = mesh.edges["component"][::3]
    is_shared = faces_at(walking, middles_of(mesh)) != NONE
    is_kept = 2 * np.bincount(components, is_shared) > np.bincount(components)
    return compacted(mesh._replace(weights=np.where(is_kept[components], 1.0, math.inf)))


def key_places(level: Level | Scene) -> Floats:
    """The bases, the flag and the items, in the inner frame."""
    flag = [] if level.flag is None else [level.flag]
    return inner_points(level, [*level.bases.values(), *flag, *(point for _, point in level.items)], "markers")
