"""Turns a scene into a cutaway plan: its ground in bands of height, and level slices of what stops sight."""

import itertools
import math
from typing import Any, NamedTuple

import numpy as np
import shapely
from numpy.typing import NDArray
from shapely import MultiPolygon

from fieldcraft.levels.low_walls import extruded
from fieldcraft.levels.shapes import merged
from fieldcraft.navmesh.bvh_rays import clear_shares
from fieldcraft.navmesh.draping import heights_at
from fieldcraft.navmesh.mesh import NONE
from fieldcraft.navmesh.regions import plan_areas, ranks
from fieldcraft.primitives.tables import Floats
from fieldcraft.scenes.scene import Scene
from fieldcraft.scenes.storeys import between, outline

RIMS = ("walls", "low", "ledges")

_BAND_METRES, _MOST_BANDS = 0.5, 48
_PIECE_METRES, _MOST_PIECES = 0.4, 60_000  # of the ground's rim, each of which is judged by itself
_WALL, _LOW_WALL = 0.85, 0.4  # in heights: what stops sight so far up is a wall, or a low wall
_BEYOND = 3.5  # cells from the rim, within which that must stand
_MOST_SLICES = 40


class Band(NamedTuple):
    """The ground within a small range of heights. Shapes are in plan."""

    z: float
    shape: MultiPolygon
    terrain: list[tuple[MultiPolygon, float]]
    rims: dict[str, Any]  # for each of `RIMS`, the lines along which the ground ends so


def bands_of(scene: Scene) -> list[Band]:
    """The lowest first. None lies across two storeys."""
    (triangles, costs), (pieces, kinds) = scene._surface, _rim(scene)
    limits, bands = _limits(scene), []
    for low, high in itertools.pairwise([-math.inf, *limits, math.inf]):
        own = between(triangles, low, high)
        if not len(own):
            continue
        terrain = [
            (outline(between(triangles[costs == cost], low, high)), cost) for cost in np.unique(costs[costs != 1])
        ]
        is_own = (low <= pieces[:, 0, 2]) & (pieces[:, 0, 2] < high)
        rims = {name: joined(pieces[is_own & (kinds == k), :, :2], scene.cell / 8) for k, name in enumerate(RIMS)}
        z = float(np.average(own[..., 2].mean(axis=1), weights=plan_areas(own)))
        bands.append(Band(z, outline(own), [(shape, float(cost)) for shape, cost in terrain if shape], rims))
    return bands


def _limits(scene: Scene) -> list[float]:
    """The heights between bands. A storey's commonest height is in the middle of one."""
    storeys, limits = scene.storeys, []
    step = max(_BAND_METRES * scene.scale, (storeys[-1].high - storeys[0].low) / _MOST_BANDS)
    for storey in storeys:
        first, last = (math.ceil((z - storey.height) / step - 0.5) for z in (storey.low, storey.high))
        limits += [storey.low, *(storey.height + (k + 0.5) * step for k in range(first, last))]
    return sorted(limits[1:])


def _rim(scene: Scene) -> tuple[Floats, NDArray[np.intp]]:
    """Short pieces of the edge of the ground, indexed [piece, end, axis], and each one's place in `RIMS`."""
    mesh = scene._walking(0.0)
    walls = mesh.edges[mesh.edges["twin"] == NONE]
    a, b = (np.column_stack([rows["x"], rows["y"]]) for rows in (walls, mesh.edges[walls["next"]]))
    longest = max(_PIECE_METRES * scene.scale, walls["length"].sum() / _MOST_PIECES)
    counts = np.ceil(walls["length"] / longest).astype(np.int32)
    wall, rank = ranks(counts)
    shares = ((rank[:, None] + [0, 1]) / counts[wall, None])[..., None]
    ends = (1 - shares) * a[wall, None] + shares * b[wall, None]
    middles = ends.mean(axis=1)
    z = heights_at(mesh, walls["face"][wall], middles)
    outward = ((b - a)[:, ::-1] * [1, -1] / walls["length"][:, None])[wall]

    def is_stopped(share: float) -> NDArray[np.bool_]:
        eyes = z + share * scene.height
        starts, stops = (np.column_stack([middles + k * scene.cell * outward, eyes]) for k in (-0.5, _BEYOND))
        return clear_shares(scene._bvh, starts, stops) < 1

    kinds = np.select([is_stopped(_WALL), is_stopped(_LOW_WALL)], [0, 1], 2)
    return np.dstack([ends, np.column_stack([z, z])]), kinds


def joined(segments: Floats, tolerance: float) -> Any:
    """Segments in plan, as few and simple Shapely lines."""
    if not len(segments):
        return []
    lines = shapely.get_parts(shapely.line_merge(shapely.multilinestrings(segments)))
    return shapely.simplify(lines, tolerance, preserve_topology=False)


def level_slices(scene: Scene, unit: float) -> tuple[float, float, list[Floats]]:
    """The first slice's height, the step to the next, and each one's segments, indexed [segment, end, x or y].

    They span the heights of eyes, and their ends are rounded to `unit`.
    """
    first, last = scene.storeys[0].low + 0.45 * scene.height, scene.storeys[-1].high + scene.height
    step = max(0.2 * scene.height, (last - first) / _MOST_SLICES)
    box, triangles = np.reshape(scene.bounds, (2, 2)) + np.array([[-1], [1]]) * scene.height, _screens(scene)
    triangles = triangles[
        ((triangles[..., :2].max(axis=1) > box[0]) & (triangles[..., :2].min(axis=1) < box[1])).all(1)
    ]
    slices = []
    for z in np.arange(first, last + step, step).tolist():
        ends = np.rint(_cut(triangles, z) / unit) * unit
        lines = shapely.clip_by_rect(joined(ends[(ends[:, 0] != ends[:, 1]).any(axis=1)], unit), *box.ravel().tolist())
        points, line = shapely.get_coordinates(shapely.get_parts(lines), return_index=True)
        slices.append(np.stack([points[:-1], points[1:]], axis=1)[line[:-1] == line[1:]])
    return first, step, slices


def _screens(scene: Scene) -> Floats:
    """The triangles that stop sight, with those of the shut doors."""
    shut = [(merged(door.shape, door.name), scene._door_heights[door.name]) for door in scene.doors if not door.open]
    return np.concatenate([scene._occluders, *(extruded(shape, foot, foot + scene.height) for shape, foot in shut)])


def _cut(triangles: Floats, z: float) -> Floats:
    """The segment in which each triangle meets a level plane, if it does."""
    following = np.roll(triangles, -1, axis=1)
    crosses = (triangles[..., 2] > z) != (following[..., 2] > z)  # two of a triangle's edges do, or none
    a, b = triangles[crosses], following[crosses]
    return np.asarray(a[:, :2] + (b - a)[:, :2] * (z - a[:, 2:]) / (b - a)[:, 2:]).reshape(-1, 2, 2)
