"""This module triangulates ground that overlaps itself in plan, one region at a time, and links it into a navmesh.

A region has one layer and one cost. Regions are joined where they share the two points of an edge.
"""

import math
from typing import NamedTuple

import numpy as np
import pythoncdt as cdt
import shapely
from numpy.typing import NDArray

from fieldcraft.navmesh.build import linked_mesh
from fieldcraft.navmesh.mesh import NONE, Mesh
from fieldcraft.navmesh.rasters import Rasters
from fieldcraft.primitives.tables import Floats, Ints


class RegionTriangles(NamedTuple):
    points: Floats  # in plan
    corners: Ints  # anticlockwise
    regions: Ints  # of each triangle

    def edges(self) -> Ints:
        return edges_of(self.corners)


class LayeredTriangles(NamedTuple):
    """A scene's navmesh as plain arrays."""

    points: Floats
    corners: Ints
    regions: Ints
    layers: Ints
    weights: Floats

    def only(self, faces: NDArray[np.bool_]) -> "LayeredTriangles":
        columns = self.corners[faces], self.regions[faces], self.layers[faces], self.weights[faces]
        return LayeredTriangles(self.points, *columns).trimmed()

    def trimmed(self) -> "LayeredTriangles":
        """Without the points that no triangle uses."""
        used, corners = np.unique(self.corners, return_inverse=True)
        return self._replace(points=self.points[used], corners=corners.reshape(-1, 3).astype(np.int32))

    def areas(self) -> Floats:
        return plan_areas(self.points[self.corners])

    def mesh(self, rasters: Rasters, precision: float) -> Mesh:
        twins = twins_of(self.corners)
        mesh = linked_mesh(self.points, self.corners, (twins // 3).reshape(-1, 3), precision)
        mesh.weights[:] = self.weights
        return mesh._replace(layers=self.layers, rasters=rasters.table, heights=rasters.heights)

    def outlines(self) -> tuple[Ints, Ints]:
        """The edges round the regions, and the face on the left of each."""
        twins, own = twins_of(self.corners), np.repeat(self.regions, 3)
        outer = np.flatnonzero((twins == NONE) | (own[twins] != own))
        return edges_of(self.corners)[outer], (outer // 3).astype(np.int32)

    def refilled(self, points: Floats, edges: Ints, faces: Ints, inner: Floats, holders: Ints) -> "LayeredTriangles":
        """The same regions from other `outlines`, and with `inner` points, which lie in the faces `holders`."""
        filled = fill_regions(points, edges, self.regions[faces], inner, self.regions[holders])
        example = np.zeros(self.regions.max() + 1, np.int32)
        example[self.regions] = np.arange(len(self.regions))
        like = example[filled.regions]
        return LayeredTriangles(*filled, self.layers[like], self.weights[like]).trimmed()


def edges_of(corners: Ints) -> Ints:
    """Row 3f + k runs from corner k of face f to the next."""
    return np.column_stack([corners.ravel(), np.roll(corners, -1, axis=1).ravel()])


def edge_keys(edges: Ints) -> NDArray[np.int64]:
    return edges[:, 0].astype(np.int64) << 32 | edges[:, 1]


def twins_of(corners: Ints) -> Ints:
    """For each row of `edges_of`, the one that runs the other way, or NONE. Where several do, the first two pair."""
    edges = edges_of(corners)
    keys, wanted = edge_keys(edges), edge_keys(edges[:, ::-1])
    order = np.argsort(keys, kind="stable")
    found = order[np.minimum(np.searchsorted(keys[order], wanted), len(keys) - 1)]
    return np.where((keys[found] == wanted) & (found[found] == np.arange(len(keys))), found, NONE).astype(np.int32)


def plan_areas(triangles: Floats) -> Floats:
    """Negative for those that run clockwise."""
    a, b = triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0]
    return (a[:, 0] * b[:, 1] - a[:, 1] * b[:, 0]) / 2


def corner_angles(points: Floats, corners: Ints) -> Floats:
    at = points[corners, 0] + 1j * points[corners, 1]
    return np.asarray(np.abs(np.angle((np.roll(at, 1, axis=1) - at) * np.conj(np.roll(at, -1, axis=1) - at))))


def fill_regions(
    points: Floats, edges: Ints, regions: Ints, inner: Floats | None = None, inner_regions: Ints | None = None
) -> RegionTriangles:
    """The constrained Delaunay triangulation of each region, from its edges and any points within it."""
    inner_of = {} if inner_regions is None else _grouped(inner_regions)
    first_inner, points = len(points), points if inner is None else np.concatenate([points, inner])
    corners, owners = [np.zeros((0, 3), np.int32)], [np.zeros(0, np.int32)]
    for region, own in _grouped(regions).items():
        used, local = np.unique(edges[own], return_inverse=True)
        used = np.append(used, first_inner + inner_of[region]) if region in inner_of else used
        triangulation = cdt.Triangulation(
            cdt.VertexInsertionOrder.AUTO, cdt.IntersectingConstraintEdges.NOT_ALLOWED, 0.0
        )
        triangulation.insert_vertices(points[used].ravel().data)
        triangulation.insert_edges(local.astype(np.uint32).ravel().data)
        triangulation.erase_outer_triangles_and_holes()
        corners.append(used[triangulation.triangles_array()["vertices"]].astype(np.int32))
        owners.append(np.full(len(corners[-1]), region, np.int32))
    return RegionTriangles(points, np.concatenate(corners), np.concatenate(owners))


def _grouped(labels: Ints) -> dict[int, NDArray[np.intp]]:
    order = np.argsort(labels, kind="stable")
    names, starts = np.unique(labels[order], return_index=True)
    return dict(zip(names.tolist(), np.split(order, starts[1:]), strict=False))


def refined(ground: LayeredTriangles, spacing: float) -> LayeredTriangles:
    """The same ground in well-shaped triangles whose sides are about `spacing` long."""
    if not len(ground.corners):
        return ground
    edges, faces = ground.outlines()
    lattice = _lattice(ground.points, spacing)
    spots = np.asarray(shapely.points(lattice))
    holders, inner = shapely.STRtree(spots).query(shapely.polygons(ground.points[ground.corners]), "intersects")
    keys = ground.regions[holders].astype(np.int64) << 32 | inner
    near, spot = shapely.STRtree(spots).query(shapely.linestrings(ground.points[edges]), "dwithin", 0.45 * spacing)
    keys, first = np.unique(keys, return_index=True)
    free = first[~np.isin(keys, ground.regions[faces[near]].astype(np.int64) << 32 | spot)]
    lengths = np.linalg.norm(ground.points[edges[:, 0]] - ground.points[edges[:, 1]], axis=1)
    points, pieces, whole = divided(ground.points, edges, np.maximum(np.rint(lengths / spacing), 1).astype(np.int32))
    return ground.refilled(points, pieces, faces[whole], lattice[inner[free]], holders[free])


def _lattice(points: Floats, spacing: float) -> Floats:
    """The corners of equilateral triangles over the box round `points`."""
    (left, bottom), (right, top) = points.min(axis=0), points.max(axis=0)
    x, y = np.meshgrid(np.arange(left, right, spacing), np.arange(bottom, top, spacing * math.sqrt(0.75)))
    x[1::2] += spacing / 2
    return np.column_stack([x.ravel(), y.ravel()])


def divided(points: Floats, edges: Ints, counts: Ints) -> tuple[Floats, Ints, Ints]:
    """Cut each edge in its count of equal pieces, alike on both sides. Returns points, pieces, and each one's edge."""
    ordered = np.sort(edges)
    _, first, which = np.unique(edge_keys(ordered), return_index=True, return_inverse=True)
    line, rank = ranks(counts[first] - 1)
    a, b = points[ordered[first[line]].T]
    added = a + (b - a) * ((rank + 1) / counts[first[line]])[:, None]
    base = len(points) + np.cumsum(counts[first] - 1) - counts[first]
    whole, k = ranks(counts[first[which]])
    low, high = ordered[whole].T
    at = base[which[whole]] + k
    pieces = np.column_stack([np.where(k == 0, low, at), np.where(k + 1 == counts[first[which[whole]]], high, at + 1)])
    return np.concatenate([points, added]), pieces.astype(np.int32), whole


def ranks(counts: Ints) -> tuple[Ints, Ints]:
    """Each index as often as its count, and 0, 1, 2 and so on for each."""
    owners = np.repeat(np.arange(len(counts), dtype=np.int32), counts)
    return owners, (np.arange(len(owners)) - (np.cumsum(counts) - counts)[owners]).astype(np.int32)
