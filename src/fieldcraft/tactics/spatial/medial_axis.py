"""This module finds the medial axis (Blum, 1967): the centres of the largest discs that fit between the walls.

The outline is cut into short pieces and triangulated. Each triangle's circumcircle is then such a disc, and two discs
are linked where their triangles share a side, called a chord. Twigs that only run into a corner or a dent are pruned.
"""

import heapq
import itertools
from typing import NamedTuple

import numpy as np
import shapely
from numpy.typing import NDArray
from shapely import MultiPolygon, Polygon

from fieldcraft.navmesh.build import build_mesh
from fieldcraft.navmesh.faces import on_ground
from fieldcraft.navmesh.mesh import NONE, Mesh
from fieldcraft.primitives.tables import Floats, Ints
from fieldcraft.tactics.spatial.delaunay import outline_mesh
from fieldcraft.tactics.spatial.sampling import face_areas

_STEP_METRES = 0.5
_POST_METRES = 3.5
_MOST_PIECES = 400_000
_TWIG = 0.5  # of the radius: a twig must reach further than this beyond the disc that it leaves; a square corner, 0.41


class Discs(NamedTuple):
    """The axis before pruning: a disc for each face of `mesh`, and a link for each of its inner edges."""

    mesh: Mesh
    step: float  # no piece of the outline is longer
    centres: Floats
    radii: Floats
    chords: Ints  # a link's edge
    ends: Ints  # its two discs, as (n, 2)
    clearances: Floats  # the least radius along it
    flanks: Floats  # the size across of the smaller obstacle that it passes between

    def raised(self, links: Ints, points: Floats) -> Floats:
        """Points by these links, with their heights on a scene."""
        return on_ground(self.mesh, self.ends[links, 0], points)


def find_discs(ground: MultiPolygon | Mesh, precision: float, scale: float) -> Discs:
    """`ground` is the open space: a flat level's as polygons, or a scene's as a mesh."""
    if isinstance(ground, Mesh):
        area, length = face_areas(ground).sum(), ground.edges["length"][ground.edges["twin"] == NONE].sum()
    else:
        area, length = ground.area, ground.length
    step = float(max(min(_STEP_METRES * scale, area / length / 2), length / _MOST_PIECES))
    if isinstance(ground, Mesh):
        mesh = outline_mesh(ground, step, precision)
    else:
        parts = shapely.segmentize(shapely.get_parts(ground), step)
        mesh = build_mesh(MultiPolygon([*parts, *_specks(ground, step)]), precision)
    edges = mesh.edges
    tails = np.column_stack([edges["x"], edges["y"]])
    heads, apexes = tails[edges["next"]], tails[edges["prev"]]
    a, b, c = tails[0::3], tails[1::3] - tails[0::3], tails[2::3] - tails[0::3]
    bb, cc = (b * b).sum(axis=1), (c * c).sum(axis=1)
    twice = np.maximum(2 * (b[:, 0] * c[:, 1] - b[:, 1] * c[:, 0]), 1e-12 * step**2)
    centres = a + np.column_stack([c[:, 1] * bb - b[:, 1] * cc, b[:, 0] * cc - c[:, 0] * bb]) / twice[:, None]

    obtuse = ((tails - apexes) * (heads - apexes)).sum(axis=1) < 0  # the centre lies beyond this edge
    walled = np.flatnonzero(obtuse & (edges["twin"] == NONE))
    centres[walled // 3] = (tails[walled] + heads[walled]) / 2
    radii = np.sqrt(((centres - a) ** 2).sum(axis=1))
    radii[walled // 3] = edges["length"][walled] / 2

    chords = np.flatnonzero(edges["twin"] > np.arange(len(edges))).astype(np.int32)
    twins = edges["twin"][chords]
    ends = np.column_stack([chords // 3, twins // 3])
    lesser = radii[ends].min(axis=1)
    clearances = np.where(obtuse[chords] | obtuse[twins], lesser, np.minimum(edges["length"][chords] / 2, lesser))
    return Discs(mesh, step, centres, radii, chords, ends, clearances, _flanks(mesh, chords))


def _flanks(mesh: Mesh, chords: Ints) -> Floats:
    edges, vertices = mesh.edges, mesh.vertices
    pairs = np.column_stack([edges["vertex"], edges["vertex"][edges["next"]]])
    rings = components(len(vertices), pairs[edges["twin"] == NONE])
    sizes = extents(np.column_stack([vertices["x"], vertices["y"]]), rings)
    return np.asarray(sizes[rings][pairs[chords]].min(axis=1))


def _specks(ground: MultiPolygon, size: float) -> list[Polygon]:
    """Scraps of floor that keep the outline off the convex hull, where pieces of a slanting wall would form slivers."""
    left, bottom, right, top = ground.bounds
    margin = max(right - left, top - bottom) / 4 + 2 * size
    corners = itertools.product((left - margin, right + margin), (bottom - margin, top + margin))
    return [shapely.box(x, y, x + size, y + size) for x, y in corners]


def by_post(discs: Discs, scale: float) -> NDArray[np.bool_]:
    """Whether each link passes something as small as a pillar, which makes neither a doorway nor a corridor."""
    return np.asarray(discs.flanks < np.maximum(2 * discs.clearances, _POST_METRES * scale))


def links_of(count: int, ends: Ints) -> list[list[tuple[int, int]]]:
    """For each of `count` nodes, its (link, other end) pairs."""
    links: list[list[tuple[int, int]]] = [[] for _ in range(count)]
    for link, (a, b) in enumerate(ends.tolist()):
        links[a].append((link, b))
        links[b].append((link, a))
    return links


def prune(discs: Discs, protected: NDArray[np.bool_]) -> Ints:
    """For each disc, the disc of the pruned axis that it hangs from: itself, if it is on the axis."""
    count, ends = len(discs.radii), discs.ends
    lengths = np.sqrt(((discs.centres[ends[:, 0]] - discs.centres[ends[:, 1]]) ** 2).sum(axis=1)).tolist()
    degrees = np.bincount(ends.ravel(), minlength=count)
    # A leaf has one link left, which is the exclusive-or of all that it has.
    last = np.zeros(count, np.int64)
    np.bitwise_xor.at(last, ends.ravel(), np.repeat(np.arange(len(ends)), 2))
    reaches, allowed = discs.radii.tolist(), ((1 + _TWIG) * discs.radii + discs.step).tolist()
    leaves = [(reaches[disc], disc) for disc in np.flatnonzero((degrees == 1) & ~protected).tolist()]
    heapq.heapify(leaves)
    degree, link_of, both, kept = degrees.tolist(), last.tolist(), ends.sum(axis=1).tolist(), protected.tolist()
    parents = list(range(count))
    while leaves:
        reach, leaf = heapq.heappop(leaves)
        link = link_of[leaf]
        if degree[leaf] != 1 or reach + lengths[link] > allowed[both[link] - leaf]:
            continue
        parent = parents[leaf] = both[link] - leaf
        degree[leaf], degree[parent], link_of[parent] = 0, degree[parent] - 1, link_of[parent] ^ link
        reaches[parent] = max(reaches[parent], reach + lengths[link])
        if degree[parent] == 1 and not kept[parent]:
            heapq.heappush(leaves, (reaches[parent], parent))
    return roots(np.array(parents, np.int32))


def roots(parents: Ints) -> Ints:
    """Where each chain of parents ends."""
    while not np.array_equal(above := parents[parents], parents):
        parents = above
    return parents


def components(count: int, ends: Ints) -> Ints:
    """For each of `count` nodes, the lowest-numbered one that the links in `ends` join it to."""
    labels = np.arange(count, dtype=np.int32)
    while len(ends):
        np.minimum.at(labels, ends.max(axis=1), ends.min(axis=1))
        labels = roots(labels)
        ends = labels[ends]
        ends = ends[ends[:, 0] != ends[:, 1]]
    return labels


def extents(points: Floats, labels: Ints) -> Floats:
    """The diagonal of the box round the points of each label, where a label is the number of one of the points."""
    low, high = points.copy(), points.copy()
    for axis in range(2):
        np.minimum.at(low[:, axis], labels, points[:, axis])
        np.maximum.at(high[:, axis], labels, points[:, axis])
    return np.asarray(np.sqrt(((high - low) ** 2).sum(axis=1)))
