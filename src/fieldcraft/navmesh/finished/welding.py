"""This module joins loose triangles into a mesh: at shared corners, at T-junctions, and across steps.

It also notches each vertex round which the ground winds a full turn, as at the middle of a spiral stair, since the
exact search tells directions from a vertex apart only within one turn.
"""

import math
from collections import defaultdict
from typing import NamedTuple

import numpy as np
import shapely
from numpy.typing import NDArray

from fieldcraft.navmesh.build import linked_mesh
from fieldcraft.navmesh.mesh import NONE
from fieldcraft.navmesh.regions import corner_angles, edges_of, plan_areas, twins_of
from fieldcraft.primitives.tables import Floats, Ints

_ANGLE = 1e-3  # radians of doubt about a full turn


class WeldedFaces(NamedTuple):
    points: Floats  # in plan
    corners: Ints  # anticlockwise
    z: Floats  # of each corner of each face, since two faces may meet at a step
    sources: Ints  # the given triangle that each face is a part of

    def sound(self, tolerance: float) -> "WeldedFaces":
        """All anticlockwise, once each, and none of no width."""
        areas = plan_areas(self.points[self.corners])
        corners, z = (np.where(areas[:, None] < 0, table[:, ::-1], table) for table in (self.corners, self.z))
        longest = np.linalg.norm(self.points[corners] - self.points[np.roll(corners, 1, axis=1)], axis=2).max(axis=1)
        first = np.sort(np.unique(np.sort(corners), axis=0, return_index=True)[1])
        kept = first[2 * np.abs(areas[first]) > tolerance * longest[first]]
        return WeldedFaces(self.points, corners[kept], z[kept], self.sources[kept])

    def replaced(self, pieces: dict[int, list[list[tuple[int, float]]]], points: Floats) -> "WeldedFaces":
        """With these faces in pieces, whose corners are (point, height) pairs. The order of the sources is kept."""
        owners = np.array([face for face, own in pieces.items() for _ in own], np.intp)
        new = np.array([piece for own in pieces.values() for piece in own], float).reshape(-1, 3, 2)
        whole = np.setdiff1d(np.arange(len(self.corners)), owners)
        order = np.argsort(np.append(whole, owners), kind="stable")
        corners = np.concatenate([self.corners[whole], new[..., 0].astype(np.int32)])[order]
        z = np.concatenate([self.z[whole], new[..., 1]])[order]
        return WeldedFaces(points, corners, z, self.sources[np.append(whole, owners)[order]])


def welded(triangles: Floats, tolerance: float, climb: float) -> WeldedFaces:
    """Corners within `tolerance` are one. Open edges that lie along each other join, if within `climb` in height."""
    order = np.argsort(-triangles[..., 2].sum(axis=1), kind="stable")  # of three faces at an edge, the lowest is cut
    points, numbers = np.unique(triangles[order].reshape(-1, 3), axis=0, return_inverse=True)
    spots = np.asarray(shapely.points(points[:, :2]))
    i, j = shapely.STRtree(spots).query(spots, "dwithin", tolerance)
    close = np.abs(points[i, 2] - points[j, 2]) <= 10 * tolerance
    corners = _merged(len(points), i[close], j[close])[numbers.reshape(-1, 3)]
    faces = WeldedFaces(points[:, :2].copy(), corners, triangles[order, :, 2], order.astype(np.int32))
    faces = faces.sound(0.1 * tolerance)
    return _stitched(faces, tolerance, climb).sound(1e-3 * tolerance) if len(faces.corners) else faces


def _merged(count: int, i: NDArray[np.intp], j: NDArray[np.intp]) -> Ints:
    """For each point, the least one that a chain of these pairs joins it to."""
    labels = np.arange(count, dtype=np.int32)
    while (labels[i] != labels[j]).any():
        np.minimum.at(labels, labels[i], labels[j])
        np.minimum.at(labels, labels[j], labels[i])
        labels = labels[labels]
    while (labels[labels] != labels).any():
        labels = labels[labels]
    return labels


def _stitched(faces: WeldedFaces, tolerance: float, climb: float) -> WeldedFaces:
    """Each end of an open edge that lies on another merges with that one's end, or else divides it."""
    open_edges = np.flatnonzero(twins_of(faces.corners) == NONE)
    ends = edges_of(faces.corners)[open_edges]
    z = np.column_stack([faces.z.ravel(), np.roll(faces.z, -1, axis=1).ravel()])[open_edges]
    lines = np.asarray(shapely.linestrings(faces.points[ends]))
    i, j = shapely.STRtree(lines).query(lines, "dwithin", tolerance)
    at = (faces.points[:, 0] + 1j * faces.points[:, 1])[ends]
    run = (at[i, 1] - at[i, 0])[:, None]
    length = np.abs(run)
    other = (at[j] - at[i, :1]) * np.conj(run) / length  # the ends of j, along and across i
    shared = np.clip(other.real, 0.0, length)
    with np.errstate(all="ignore"):
        share = (shared - other.real[:, :1]) / np.diff(other.real)  # of the way along j
        aside = other.imag[:, :1] + share * np.diff(other.imag)
        own_z = z[i, :1] + shared / length * np.diff(z[i])
        step = own_z - z[j, :1] - share * np.diff(z[j])
    fits = (shared[:, 0] - shared[:, 1] > tolerance) & ((abs(aside) <= tolerance) & (abs(step) <= climb)).all(axis=1)

    same = [ends[i, k, None].repeat(2, axis=1) for k in (0, 1)]
    meets = [fits[:, None] & (np.abs(other - k * length) <= 1.5 * tolerance) for k in (0, 1)]
    pairs = np.concatenate([np.column_stack([same[k][meets[k]], ends[j][meets[k]]]) for k in (0, 1)])
    labels = _merged(len(faces.points), pairs[:, 0], pairs[:, 1])
    cuts: dict[int, dict[int, tuple[float, float]]] = defaultdict(dict)
    for pair, k in np.argwhere(fits[:, None] & ~meets[0] & ~meets[1] & (shared == other.real)).tolist():
        cuts[int(open_edges[i[pair]])][int(labels[ends[j[pair], k]])] = shared[pair, k], own_z[pair, k]
    faces = faces._replace(corners=labels[faces.corners])
    return faces.replaced({face: _divided(faces, face, cuts) for face in {e // 3 for e in cuts}}, faces.points)


def _divided(
    faces: WeldedFaces, face: int, cuts: dict[int, dict[int, tuple[float, float]]]
) -> list[list[tuple[int, float]]]:
    """Each cut, in its order along its edge, splits the piece that holds what is left of that edge."""
    corners = list(zip(faces.corners[face].tolist(), faces.z[face].tolist(), strict=True))
    pieces = [corners]
    for k in range(3):
        start, end = corners[k], corners[(k + 1) % 3]
        for point, (_, z) in sorted(cuts.get(3 * face + k, {}).items(), key=lambda cut: cut[1]):
            piece, c = next((p, c) for p in pieces for c in range(3) if p[c - 2] is start and p[c - 1] is end)
            pieces = [other for other in pieces if other is not piece]
            pieces += [[start, start := (point, z), piece[c]], [start, end, piece[c]]]
    return pieces


def notched(faces: WeldedFaces, size: float) -> WeldedFaces:
    """With a corner of this size cut off at each vertex whose fan is a full turn between two walls, or more."""
    twins = twins_of(faces.corners)
    mesh = linked_mesh(faces.points, faces.corners, (twins // 3).reshape(-1, 3), size)
    fans = mesh.edges["vertex"].reshape(-1, 3)
    turns = np.bincount(fans.ravel(), corner_angles(faces.points, faces.corners).ravel())
    winds = turns > 2 * math.pi + np.where(mesh.vertices["on_wall"], -_ANGLE, _ANGLE)
    added: list[Floats] = []
    numbers: dict[tuple[int, int], int] = {}
    pieces = {}
    for face in np.flatnonzero(winds[fans].any(axis=1)).tolist():
        corners, z, ring = faces.corners[face], faces.z[face], []
        for k in range(3):
            if not winds[fans[face, k]]:
                ring.append((int(corners[k]), z[k]))
                continue
            for towards, e in (((k + 2) % 3, 3 * face + (k + 2) % 3), ((k + 1) % 3, 3 * face + k)):
                spoke = faces.points[corners[towards]] - faces.points[corners[k]]
                share = min(size / math.hypot(*spoke), 0.25)
                key = int(fans[face, k]), max(e, int(twins[e]))
                if key not in numbers:
                    numbers[key] = len(faces.points) + len(added)
                    added.append(faces.points[corners[k]] + share * spoke)
                ring.append((numbers[key], z[k] + share * (z[towards] - z[k])))
        pieces[face] = [[ring[0], ring[k], ring[k + 1]] for k in range(1, len(ring) - 1)]
    return faces.replaced(pieces, np.vstack([faces.points, *added]))
