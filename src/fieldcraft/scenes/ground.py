"""`SceneGround` makes and keeps a scene's navmeshes, one for each radius. Copies of a scene share it."""

import hashlib
import math
from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from fieldcraft.levels.data import Link
from fieldcraft.levels.shapes import precision_for
from fieldcraft.navmesh.bvh import Bvh, build_bvh
from fieldcraft.navmesh.detail import detail_mesh
from fieldcraft.navmesh.draping import gradients
from fieldcraft.navmesh.finished.build import FinishedGround
from fieldcraft.navmesh.links import attach_links, place_nearest
from fieldcraft.navmesh.mesh import NONE, Mesh
from fieldcraft.navmesh.rasters import Rasters
from fieldcraft.navmesh.regions import LayeredTriangles, refined
from fieldcraft.navmesh.voxels.build import BuildSettings, VoxelGround
from fieldcraft.navmesh.voxels.drops import find_drops, thinned
from fieldcraft.primitives.tables import Floats, Ints, Table

_SPECK_CELLS, _SPECK_HEIGHTS = 8.0, 0.4  # an island smaller than a square of either side is left out
_SLOPE_FACES = 50_000
_DETAIL_CELLS, _DETAIL_SAMPLES = 3.0, 200_000  # the detail mesh is fitted to samples so far apart, and to so many
_DETAIL_ERROR = 0.06  # in heights
_KEPT = 16  # meshes


class _Walkable(NamedTuple):
    triangles: LayeredTriangles
    drops: tuple[Link, ...]
    mesh: Mesh | None = None  # of the triangles, if pruning made it already


class SceneGround:
    """Everything here is in the inner frame.

    Args:
        occluders: the triangles that stop sight.
        seeds: if there are any, a mesh has only the ground that can be reached from them.
        anchors: places whose ground is kept however small it is.
    """

    def __init__(
        self,
        source: VoxelGround | FinishedGround,
        settings: BuildSettings,
        slope_cost: float,
        occluders: Floats,
        seeds: Floats,
        anchors: Floats,
    ) -> None:
        self.source, self.settings, self.slope_cost = source, settings, slope_cost
        self.occluders, self.seeds, self.anchors = occluders, seeds, anchors
        self.bounds = source.bounds()
        self.precision = precision_for(self.bounds)
        self.built: dict[float, LayeredTriangles] = {}  # by radius, before anything is left out
        self._walkable: dict[tuple[object, ...], _Walkable] = {}
        self._meshes: dict[tuple[object, ...], Mesh] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        """A pickle leaves out what can be made again."""
        parts = self.source, self.settings, self.slope_cost, self.occluders, self.seeds, self.anchors
        return SceneGround, parts, {name: vars(self)[name] for name in ("built", "digest") if name in vars(self)}

    @cached_property
    def rasters(self) -> Rasters:
        return self.source.rasters()

    @cached_property
    def bvh(self) -> Bvh:
        return build_bvh(self.occluders)

    @cached_property
    def digest(self) -> str:
        digest = hashlib.sha256(ascii((tuple(self.settings), self.slope_cost)).encode())
        for array in (*self.source.essentials(), self.occluders, self.seeds, self.anchors):
            digest.update(np.ascontiguousarray(array).data)
        return digest.hexdigest()

    def mesh(self, radius: float, spacing: float | None, links: tuple[Link, ...]) -> Mesh:
        key = (*self._key(radius, links), spacing)
        if key not in self._meshes:
            triangles, _, ready = self.walkable(radius, links)
            is_sloped = self.slope_cost > 0 and isinstance(self.source, VoxelGround)
            if is_sloped:  # a face has one weight, so it must be small enough to have one slope
                fine = max(0.5 * self.settings.height, math.sqrt(2.0 * triangles.areas().sum() / _SLOPE_FACES))
                spacing = min(spacing or fine, fine)
            mesh = (ready or self._linked(triangles)) if spacing is None else self._linked(refined(triangles, spacing))
            if is_sloped:
                steepest = math.tan(math.radians(self.settings.slope))
                mesh.weights[:] *= 1.0 + self.slope_cost * np.minimum(gradients(mesh), steepest).round(2)
            self._meshes = dict(list(self._meshes.items())[-_KEPT:]) | {key: mesh}
            return mesh
        return self._meshes[key]

    def detail(self, radius: float, links: tuple[Link, ...]) -> tuple[Floats, Floats]:
        """Triangles that lie on the ground, indexed [face, corner, axis], and the cost of each. There may be none."""
        triangles = self.walkable(radius, links).triangles
        if not len(triangles.corners):
            return np.zeros((0, 3, 3)), np.zeros(0)
        if isinstance(self.source, FinishedGround):
            return self.source.lifted()[triangles.regions], triangles.weights
        spacing = max(_DETAIL_CELLS * self.settings.cell, math.sqrt(triangles.areas().sum() / _DETAIL_SAMPLES))
        return detail_mesh(triangles, self._linked(triangles), spacing, _DETAIL_ERROR * self.settings.height)

    def walkable(self, radius: float, links: tuple[Link, ...]) -> _Walkable:
        key = self._key(radius, links)
        if key not in self._walkable:
            if key[0] not in self.built:
                self.built[key[0]] = self.source.triangles(radius)
            self._walkable[key] = self._pruned(self.built[key[0]], radius, links)
        return self._walkable[key]

    def _key(self, radius: float, links: tuple[Link, ...]) -> tuple[float, tuple[Link, ...]]:
        return float(radius) if isinstance(self.source, VoxelGround) else 0.0, links if len(self.seeds) else ()

    def _linked(self, triangles: LayeredTriangles) -> Mesh:
        return triangles.mesh(self.rasters, self.precision)

    def _pruned(self, triangles: LayeredTriangles, radius: float, links: tuple[Link, ...]) -> _Walkable:
        """Without specks of ground, and without what the seeds do not reach."""
        if not len(triangles.corners):
            return _Walkable(triangles, ())
        mesh, height = self._linked(triangles), self.settings.height
        components = mesh.edges["component"][::3]
        areas = np.bincount(components, triangles.areas())
        kept, solids = np.ones(len(areas), np.bool_), None
        if isinstance(self.source, VoxelGround):
            kept = areas >= min(min(_SPECK_CELLS * self.settings.cell, _SPECK_HEIGHTS * height) ** 2, areas.max())
            kept[_components_at(mesh, self.anchors, radius + height)] = True
            solids = self.source.solids
        drops = find_drops(mesh, solids, radius, self.settings.max_drop) if solids else None
        if len(self.seeds):
            kept &= self._reached(mesh, kept, drops, links, radius + height)
        walkable = _Walkable(triangles, (), mesh) if kept.all() else _Walkable(triangles.only(kept[components]), ())
        if drops is None:
            return walkable
        drops = drops[kept[drops["component"]] & kept[drops["end_component"]]]
        return walkable._replace(drops=thinned(drops, height, float(areas[kept].sum())))

    def _reached(self, mesh: Mesh, kept: Table, drops: Table | None, links: Sequence[Link], slack: float) -> Table:
        """Whether each component can be reached from a seed through those that are `kept`."""
        attached, components = attach_links(mesh, links, slack), mesh.edges["component"][::3]
        tails, heads = components[attached["face"]], components[attached["end_face"]]
        if drops is not None:
            tails, heads = np.append(tails, drops["component"]), np.append(heads, drops["end_component"])
        reached = np.zeros(len(kept), np.bool_)
        new = _components_at(mesh, self.seeds, slack + self.settings.height)
        while len(new):
            reached[new] = True
            new = heads[reached[tails] & ~reached[heads] & kept[heads]]
        return reached


def _components_at(mesh: Mesh, points: Floats, slack: float) -> Ints:
    places = ((point, *place_nearest(mesh, point)) for point in points.tolist())
    faces = [face for point, place, face in places if face != NONE and math.dist(point, place) <= slack]
    return np.asarray(mesh.edges["component"][::3][faces], np.int32)
