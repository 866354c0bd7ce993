"""This module samples spots, evenly spread places to stand, by Poisson-disc sampling of a fine mesh's faces.

Each spot stands for the faces round it. Spots are neighbours where their faces meet, so they are connected exactly as
the ground is, through any gap.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from shapely import MultiPolygon

from fieldcraft.jit.decorators import entry
from fieldcraft.levels.shapes import polygons_of
from fieldcraft.navmesh.build import build_mesh
from fieldcraft.navmesh.faces import faces_under, middles_of, on_ground, walks_straight
from fieldcraft.navmesh.mesh import NONE, Mesh, centroids
from fieldcraft.navmesh.raycast import raycast
from fieldcraft.primitives.geometry import distance_squared
from fieldcraft.primitives.tables import Floats, Ints, Table
from fieldcraft.tactics.spatial.spot_graph import FACE, SHARE, SPOT, STEP
from fieldcraft.tactics.spatial.visibility import Bands, file_in_bands

FINE = 1.2  # the fine mesh's spacing, in that of the spots
_THREAD = 3.0  # in spacings
_THIN = 12.0  # a face's longest side squared, over its area
_SLIVER = 0.03  # of the spacing squared: a smaller face becomes a spot only if it must


class Sample(NamedTuple):
    bands: Bands
    spots: Table  # with their places, areas, steps and shares
    steps: Table
    shares: Table
    faces: Table


def fine_mesh(region: MultiPolygon, precision: float, spacing: float) -> Mesh:
    """A mesh of a flat region, for spots that are `spacing` apart."""
    fine = build_mesh(region, precision, spacing=FINE * spacing)
    if fine.edges["length"].max() > _THREAD * spacing:  # a strip with no area to speak of is not refined
        fine = build_mesh(polygons_of(region.segmentize(FINE * spacing)), precision, spacing=FINE * spacing)
    return fine


def sample(fine: Mesh, walking: Mesh, spacing: float) -> Sample:
    """Spots about `spacing` apart, tied to `walking`. Both meshes cover the same ground."""
    middles, areas = middles_of(fine), face_areas(fine)
    by_wall = fine.vertices["on_wall"][fine.edges["vertex"]].reshape(-1, 3).any(axis=1)
    rank = np.where(areas < _SLIVER * spacing**2, 2, ~by_wall)  # walls first, since that is where cover is
    order = np.lexsort((middles[:, 0], middles[:, 1], rank)).astype(np.int32)
    owners, met, stack = (np.full(len(areas), NONE, np.int32) for _ in range(3))
    _claim(fine, middles, order, spacing, owners, met, stack)

    chosen = np.flatnonzero(owners == np.arange(len(owners)))
    bands, filed = file_in_bands(middles[chosen], spacing)
    seeds = chosen[filed].astype(np.int32)
    number = np.empty(len(owners), np.int32)
    number[seeds] = np.arange(len(seeds))
    owners = number[owners]

    spots = np.zeros(len(seeds), SPOT)
    for axis, values in zip("xyz", bands.points.T, strict=False):
        spots[axis] = values
    spots["area"] = np.bincount(owners, areas, len(spots))
    steps = _steps(fine, middles[:, :2], owners, seeds, spots)
    open_mesh = walking._replace(weights=np.ones(len(walking.weights)))
    return Sample(bands, spots, steps, *_shares(fine, open_mesh, areas, owners, seeds, spots, spacing))


def face_areas(mesh: Mesh) -> Floats:
    x, y = mesh.edges["x"].reshape(-1, 3).T, mesh.edges["y"].reshape(-1, 3).T
    areas: Floats = ((x[1] - x[0]) * (y[2] - y[0]) - (y[1] - y[0]) * (x[2] - x[0])) / 2
    return areas


def spans(keys: Ints, count: int) -> tuple[Ints, Ints]:
    """Where each of the numbers below `count` begins and ends in the sorted `keys`."""
    cuts = np.searchsorted(keys, np.arange(count + 1)).astype(np.int32)
    return cuts[:-1], cuts[1:]


def _steps(fine: Mesh, middles: Floats, owners: Ints, seeds: Ints, spots: Table) -> Table:
    edges, points = fine.edges, middles[seeds]
    inner = np.flatnonzero(edges["twin"] != NONE)
    inner = inner[owners[inner // 3] < owners[edges["twin"][inner] // 3]]
    twins = edges["twin"][inner]
    a, b = owners[inner // 3], owners[twins // 3]
    door = np.column_stack([edges[axis][inner] + edges[axis][twins] for axis in "xy"]) / 2
    way = np.stack([points[a], middles[inner // 3], door, middles[twins // 3], points[b]])
    lengths = np.sqrt((np.diff(way, axis=0) ** 2).sum(axis=2)).sum(axis=0)
    for corner in (door, points[b]):  # the shorter ways, where they are clear
        clear = np.minimum(*(walks_straight(fine, seeds[end], points[end], corner) for end in (a, b))) == np.inf
        direct = sum(np.sqrt(((points[end] - corner) ** 2).sum(axis=1)) for end in (a, b))
        lengths = np.where(clear, direct, lengths)

    a, b, lengths = np.concatenate([a, b]), np.concatenate([b, a]), np.tile(lengths, 2)
    order = np.lexsort((lengths, b, a))
    order = order[(np.diff(a[order], prepend=NONE) != 0) | (np.diff(b[order], prepend=NONE) != 0)]
    steps = np.zeros(len(order), STEP)
    steps["spot"], steps["length"] = b[order], lengths[order] * (1 + 1e-6)
    spots["first_step"], spots["end_step"] = spans(a[order], len(spots))
    spots["end_walk"] = spots["end_step"]
    return steps


def _shares(
    fine: Mesh, walking: Mesh, areas: Floats, owners: Ints, seeds: Ints, spots: Table, spacing: float
) -> tuple[Table, Table]:
    face_count, under = len(walking.weights), faces_under(walking, middles_of(fine))
    spots["face"] = under[seeds]
    slight, points = _slight_faces(walking, np.bincount(under, minlength=face_count) == 0, spacing)
    spot = np.concatenate([owners, owners[faces_under(fine, on_ground(walking, slight, points))]]).astype(np.int64)
    pairs, pair = np.unique(spot * face_count + np.concatenate([under, slight]), return_inverse=True)
    amounts = np.bincount(pair, np.concatenate([np.maximum(areas, 1e-300), np.full(len(slight), 1e-6 * spacing**2)]))

    shares = np.zeros(len(pairs), SHARE)
    shares["spot"], shares["face"] = np.divmod(pairs, face_count)
    shares["share"] = amounts / np.bincount(shares["face"], amounts)[shares["face"]]
    spots["first_share"], spots["end_share"] = spans(shares["spot"], len(spots))
    by_face = shares[np.lexsort((-shares["share"], shares["face"]))]
    first, end = spans(by_face["face"], face_count)
    faces = np.zeros(face_count, FACE)
    faces["spot"], faces["first_share"], faces["end_share"] = by_face["spot"][first], first, end
    for field in ("first_share", "end_share"):
        faces[field] += len(shares)
    return np.concatenate([shares, by_face]).view(SHARE), faces


def _slight_faces(mesh: Mesh, is_bare: NDArray[np.bool_], spacing: float) -> tuple[Table, Floats]:
    """Faces, and points of them, that the fine faces' middles miss: all of a small one, and the tips of a thin one."""
    middles, longest = centroids(mesh), mesh.edges["length"].reshape(-1, 3).max(axis=1)
    is_thin = (longest > _THREAD * spacing) & (longest * longest > _THIN * face_areas(mesh))
    corners = np.flatnonzero(np.repeat(is_thin, 3))
    counts = (longest[corners // 3] / spacing).astype(int) + 1
    along = (np.arange(counts.sum()) - np.repeat(counts.cumsum() - counts, counts) + 0.5) / np.repeat(counts, counts)
    corners = np.repeat(corners, counts)
    tips = np.column_stack([mesh.edges["x"][corners], mesh.edges["y"][corners]])
    points = tips + (middles[corners // 3] - tips) * along[:, None]
    return np.concatenate([np.flatnonzero(is_bare), corners // 3]), np.concatenate([middles[is_bare], points])


@entry
def _claim(mesh: Mesh, middles: Floats, order: Ints, radius: float, owners: Ints, met: Ints, stack: Ints) -> None:
    """Each face that has no owner when its turn comes claims those near it, in a clear line, that have none nearer."""
    for seed in order:
        if owners[seed] != NONE:
            continue
        centre = (middles[seed, 0], middles[seed, 1])
        owners[seed] = met[seed] = stack[0] = seed
        size = 1
        while size > 0:
            size -= 1
            face = stack[size]
            for e in range(3 * face, 3 * face + 3):
                other = mesh.edges[e].twin // 3
                if mesh.edges[e].twin == NONE or met[other] == seed:
                    continue
                met[other], p, owner = seed, (middles[other, 0], middles[other, 1]), owners[other]
                gap = distance_squared(centre, p)
                if gap <= radius * radius:
                    stack[size] = other
                    size += 1
                    is_nearer = owner == NONE or gap < distance_squared((middles[owner, 0], middles[owner, 1]), p)
                    if is_nearer and raycast(mesh, seed, centre, p).clear:
                        owners[other] = seed
