"""Turns a Quake III map's brushes and Bézier patches into triangles, with what each of them stops.

A brush is the space behind all of its planes. Each face is a large square on its plane, clipped by the other planes
(Sutherland and Hodgman, "Reentrant Polygon Clipping", 1974).
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fieldcraft.core.errors import LevelError
from fieldcraft.jit.decorators import entry, kernel
from fieldcraft.levels.limits import check_limit
from fieldcraft.levels.reading.source_file import SourceFile
from fieldcraft.navmesh.mesh import NONE
from fieldcraft.primitives.tables import Floats, Ints, Table
from fieldcraft.scenes.formats.quake3.entities import Entity
from fieldcraft.scenes.formats.quake3.lumps import PATCH, WORLD, Lumps, damaged
from fieldcraft.scenes.frames import normals_of
from fieldcraft.scenes.parsed import FLOOR, ORDINARY, STOPS_BODIES, ScenePart

_SOLID, _LAVA, _SLIME, _WATER, _PLAYER_CLIP = 0x1, 0x8, 0x10, 0x20, 0x10000  # a shader's contents
_SKY, _NOT_SOLID = 0x4, 0x4000  # a shader's surface
_STANDING = ("func_static", "func_bobbing", "func_plat")  # doors count as open, and other movers as absent
_STARTS_OFF = 1
_MAX_SIDES, _MAX_BRUSH_SIDES, _MAX_PAIRS, _MAX_PATCHES = 600_000, 1024, 10**8, 50_000
_STEPS = 4  # along each side of a patch
_ON_PLANE = 1e-3
_ROUNDING = 256  # corners are rounded to these parts of a unit, so that a brush's faces meet exactly


class MapGeometry(NamedTuple):
    """The first five are as in `ParsedScene`."""

    triangles: Floats
    flags: NDArray[np.uint8]
    solids: Ints
    parts: list[ScenePart]  # one for each shader
    part_of: Ints
    water: Floats  # the least and the greatest corner of each brush of it


def lift_travel(lift: Entity) -> float:
    """How far a func_plat sinks from where it is drawn."""
    return lift.number("height", float(np.ptp(lift.box[:, 2])) - lift.number("lip", 8.0))


def read_geometry(lumps: Lumps, entities: Sequence[Entity], source: SourceFile) -> MapGeometry:
    owners = [entities[0], *(one for one in entities if one.model and (one.kind in _STANDING or _hurts(one)))]
    models = lumps.models[[one.model or 0 for one in owners]]
    shifts = np.array([one.origin for one in owners])
    shifts[:, 2] -= [lift_travel(one) if one.kind == "func_plat" else 0.0 for one in owners]
    hurts = np.array([_hurts(one) for one in owners])
    contents, surface = lumps.shaders["contents"], lumps.shaders["surface"]
    # Lava is built as a solid that nobody stands on, so that no drop ends under it.
    stops = np.select(
        [contents & (_LAVA | _SLIME) > 0, contents & _SOLID > 0, contents & _PLAYER_CLIP > 0],
        [np.where(contents & _SOLID, ORDINARY & ~FLOOR, STOPS_BODIES), ORDINARY, STOPS_BODIES | FLOOR],
    )

    rows, owner = _runs(models["brush"], models["brushes"], "brushes")
    brushes = lumps.brushes[rows]
    corners, brush, shader = _brush_triangles(lumps, brushes, source)
    corners += shifts[owner[brush], None]
    flags = np.where(hurts[owner], STOPS_BODIES, stops[brushes["shader"]])[brush]
    is_wet = (contents[brushes["shader"]] & _WATER > 0)[brush] & (flags == 0)
    water = _boxes(corners[is_wet], brush[is_wet])

    rows, owner = _runs(models["surface"], models["surfaces"] * ~hurts, "surfaces")
    surfaces = lumps.surfaces[rows]
    is_solid = (surfaces["type"] == PATCH) & ((stops > 0) & (surface & _NOT_SOLID == 0))[surfaces["shader"]]
    curved, patch = _patch_triangles(lumps.vertices, surfaces[is_solid])
    curved_shader = surfaces["shader"][is_solid][patch]

    triangles = np.concatenate([corners, curved + shifts[owner[is_solid][patch], None]])
    shader, flags = np.append(shader, curved_shader), np.append(flags, stops[curved_shader])
    flags[surface[shader] & _SKY > 0] &= ~FLOOR
    solids = np.append(brush, np.full(len(curved), NONE)).astype(np.int32)
    kept = (flags > 0) & (np.linalg.norm(normals_of(triangles), axis=1) > 1e-3)
    if not kept.any():
        raise LevelError("the map has no solid brush or patch, and so no ground.")
    source.account.append(
        f"geometry: {len(np.unique(brush[kept[: len(brush)]])):,} brushes, {is_solid.sum():,} patches"
    )
    parts = [ScenePart(labels=(name.partition(b"\0")[0].decode("latin-1"),)) for name in lumps.shaders["name"].tolist()]
    return MapGeometry(triangles[kept], flags[kept].astype(np.uint8), solids[kept], parts, shader[kept], water)


def _hurts(entity: Entity) -> bool:
    return entity.kind == "trigger_hurt" and not entity.has_flag(_STARTS_OFF)


def _runs(firsts: Ints, counts: Ints, what: str) -> tuple[Ints, Ints]:
    """All the numbers of these runs, and the run that each is from."""
    check_limit(int(counts.sum(dtype=np.int64)), _MAX_SIDES, what)
    run = np.repeat(np.arange(len(counts), dtype=np.int32), counts)
    return (firsts[run] + np.arange(len(run)) - (counts.cumsum() - counts)[run]).astype(np.int32), run


def _boxes(triangles: Floats, owners: Ints) -> Floats:
    groups = np.split(triangles, np.flatnonzero(np.diff(owners)) + 1) if len(owners) else []
    return np.array([(group.min(axis=(0, 1)), group.max(axis=(0, 1))) for group in groups]).reshape(-1, 2, 3)


def _brush_triangles(lumps: Lumps, brushes: Table, source: SourceFile) -> tuple[Floats, Ints, Ints]:
    """Triangles, and each one's brush and shader."""
    counts = brushes["sides"].astype(np.int64)
    check_limit(int(counts.max(initial=0)), _MAX_BRUSH_SIDES, "sides to one brush")
    check_limit(int(counts @ counts), _MAX_PAIRS, "pairs of sides that share a brush")
    rows, brush = _runs(brushes["side"], brushes["sides"], "brush sides")
    planes = lumps.planes[lumps.sides["plane"][rows]]
    equations = np.column_stack([planes["normal"], planes["distance"]]).astype(float)
    equations /= np.linalg.norm(equations[:, :3], axis=1, keepdims=True)
    triangles, side = convex_faces(equations, counts)
    if len(unbounded := np.unique(brush[side[np.abs(triangles).max(axis=(1, 2), initial=0) > WORLD]])):
        source.warn(f"{len(unbounded)} of the brushes are open on one side, and are left out. The file may be damaged.")
    kept = ~np.isin(brush[side], unbounded)
    return triangles[kept], brush[side[kept]], lumps.sides["shader"][rows[side[kept]]]


def convex_faces(planes: Floats, counts: NDArray[np.int64]) -> tuple[Floats, Ints]:
    """The triangles round solids that each take so many rows (normal, distance), and each triangle's row."""
    # A convex solid of n faces has at most 4n - 12 triangles.
    triangles, side = np.empty((4 * len(planes), 3, 3)), np.empty(4 * len(planes), np.int32)
    rings = np.empty((2, 2 * _MAX_BRUSH_SIDES + 8, 3))
    count = _faces(planes, np.append(0, counts.cumsum()), rings, triangles, side)
    return np.round(triangles[:count] * _ROUNDING) / _ROUNDING, side[:count]


@entry
def _faces(planes: Floats, starts: NDArray[np.int64], rings: Floats, triangles: Floats, sides: Ints) -> int:
    """Brush b has the planes from starts[b] to starts[b + 1]. Writes triangles and their planes, and counts them."""
    count = 0
    for brush in range(len(starts) - 1):
        for side in range(starts[brush], starts[brush + 1]):
            _square(planes, side, rings)
            ring, size = 0, 4
            for other in range(starts[brush], starts[brush + 1]):
                if other != side and size > 2:
                    ring, size = 1 - ring, _clip(rings, ring, size, planes, other)
            for k in range(1, min(size - 1, len(triangles) - count + 1)):
                for axis in range(3):
                    triangles[count, 0, axis] = rings[ring, 0, axis]
                    triangles[count, 1, axis] = rings[ring, k, axis]
                    triangles[count, 2, axis] = rings[ring, k + 1, axis]
                sides[count], count = side, count + 1
    return count


@kernel
def _square(planes: Floats, side: int, rings: Floats) -> None:
    """Write a square on the plane that is larger than the world, anticlockwise from outside, as ring 0."""
    x, y, z, distance = planes[side, 0], planes[side, 1], planes[side, 2], planes[side, 3]
    ux, uy, uz = (0.0, z, -y) if abs(z) > 0.5 else (-y, x, 0.0)
    size = 4.0 * WORLD / math.sqrt(ux * ux + uy * uy + uz * uz)
    for k in range(4):
        u, v = size if k in (1, 2) else -size, size if k > 1 else -size
        rings[0, k, 0] = x * distance + u * ux + v * (y * uz - z * uy)
        rings[0, k, 1] = y * distance + u * uy + v * (z * ux - x * uz)
        rings[0, k, 2] = z * distance + u * uz + v * (x * uy - y * ux)


@kernel
def _clip(rings: Floats, ring: int, size: int, planes: Floats, side: int) -> int:
    """Write the part of a ring that lies behind a plane as the other ring. Returns its size."""
    count = 0
    for a in range(size):
        b = a + 1 if a + 1 < size else 0
        here, there = -planes[side, 3], -planes[side, 3]
        for axis in range(3):
            here += planes[side, axis] * rings[ring, a, axis]
            there += planes[side, axis] * rings[ring, b, axis]
        is_crossed = min(here, there) < -_ON_PLANE and max(here, there) > _ON_PLANE
        for k in range(0 if here <= _ON_PLANE else 1, 2 if is_crossed else 1):
            share = here / (here - there) if k else 0.0
            for axis in range(3):
                rings[1 - ring, count, axis] = (1.0 - share) * rings[ring, a, axis] + share * rings[ring, b, axis]
            count = min(count + 1, rings.shape[1] - 1)
    return count


def _patch_triangles(vertices: Table, surfaces: Table) -> tuple[Floats, Ints]:
    """Triangles, and each one's surface. A surface is a grid of biquadratic patches that share their borders."""
    across, along = surfaces["width"] // 2, surfaces["height"] // 2
    check_limit(int(across.astype(np.int64) @ along), _MAX_PATCHES, "Bézier patches")
    place, surface = _runs(np.zeros_like(across), across * along, "Bézier patches")
    (row, column), width = np.divmod(place, across[surface]), surfaces["width"][surface]
    first = surfaces["vertex"][surface] + 2 * (row * width + column)
    controls = vertices["point"][first[:, None, None] + width[:, None, None] * np.arange(3)[:, None] + np.arange(3)]
    if not (np.abs(controls) <= WORLD).all():
        raise damaged("a vertex of a patch lies outside the world")
    t = np.linspace(0.0, 1.0, _STEPS + 1)
    basis = np.column_stack([(1 - t) ** 2, 2 * t * (1 - t), t * t])
    grid = np.einsum("ai,bj,nijk->nabk", basis, basis, controls.astype(float))
    a, b, c, d = grid[:, :-1, :-1], grid[:, :-1, 1:], grid[:, 1:, 1:], grid[:, 1:, :-1]
    triangles = np.stack([a, b, c, a, c, d], axis=3).reshape(len(first), 2 * _STEPS**2, 3, 3)
    # The order of the control points does not say which side is outside, but their normals do.
    normals = vertices["normal"][first + width + 1].astype(float)
    facing = normals_of(triangles.reshape(-1, 3, 3)).reshape(len(first), 2 * _STEPS**2, 3).sum(axis=1)
    is_reversed = (facing * normals).sum(axis=1) < 0
    triangles[is_reversed] = triangles[is_reversed][:, :, ::-1]
    return triangles.reshape(-1, 3, 3), np.repeat(surface, 2 * _STEPS**2)
