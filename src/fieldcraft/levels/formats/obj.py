"""Reads a Wavefront OBJ navmesh as seen from above: (x, z) where y is up, and (x, y) where z is."""

import dataclasses
import re
from collections import defaultdict
from typing import Any, NamedTuple

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from fieldcraft.core.errors import LevelError
from fieldcraft.levels import limits
from fieldcraft.levels.data import MapObject
from fieldcraft.levels.formats.storeys import ObjFaces, check_one_storey, ledges, normals, within_heights
from fieldcraft.levels.level import Level
from fieldcraft.levels.reading.assembly import assemble
from fieldcraft.levels.reading.common_names import is_aside
from fieldcraft.levels.reading.naming import name_kinds
from fieldcraft.levels.reading.parsed_map import MapFeature, ParsedMap
from fieldcraft.levels.reading.source_file import SourceFile, number
from fieldcraft.levels.tracing import trace_faces

_STEP = 0.5  # metres: ground this much higher is another storey
_HEADROOM = 1.8  # metres: a wall that starts higher is a lintel
_STATEMENT = re.compile(r"[a-z_]\w*")
_INDEX = re.compile(r"-?[0-9]{1,10}")
_FIELDS = {"usemtl": "material", "g": "group"}


class _ObjGroup(NamedTuple):
    material: str = ""
    group: str = ""
    object: str = ""


def read(source: SourceFile) -> Level:
    faces, groups = parse_obj(source.text())
    parts = [MapFeature(shapely.Polygon(), layers=group_names(group), fallback="floor") for group in groups]
    parsed = ParsedMap(features=parts)
    name_kinds(parsed, source)
    up = source.options.up or _up_axis(faces, parts, source)
    faces = faces._replace(points=faces.points[:, [0, 2, 1] if up == "y" else [0, 1, 2]])
    heights = faces.points[faces.corners, 2]
    if source.options.heights:
        faces = within_heights(faces, *source.options.heights)
    slopes = normals(faces)
    is_upright = np.abs(slopes[:, 2]) <= 1e-6 * np.linalg.norm(slopes, axis=1)
    upright, faces = faces.only(is_upright & slopes.any(axis=1)), faces.only(~is_upright)
    if not len(faces.sizes):
        raise LevelError(
            f"no ground is left with {up} up, where heights run from {heights.min():g} to {heights.max():g}. "
            "Check --up and --heights."
        )

    parsed = ParsedMap(y_down=up == "y")
    for i, part in enumerate(parts):
        if len((some := faces.only(faces.parts == i)).sizes):
            part.shape = trace_faces(some.points[:, :2], some.corners, some.sizes)
        parsed.add(part)
    metre = source.options.scale or 1.0
    ground = faces.only(np.isin(faces.parts, _of_kind(parts, "floor", "terrain")))
    if len(ground.sizes):
        check_one_storey(ground, _STEP * metre)
        if len(edges := ledges(ground, _STEP * metre)):
            parsed.add(MapFeature(shapely.multilinestrings(edges), fallback="wall"))
    if len(upright.sizes):
        _add_upright(upright, ground if len(ground.sizes) else faces, parts, parsed, source)
    parsed.objects = _objects(groups, parts)
    return assemble(parsed, source)


def group_names(group: _ObjGroup) -> tuple[str, ...]:
    """The line "g walls north" names two groups, though some programs mean one name with a space in it."""
    each = group.group.split() if " " in group.group and not is_aside(group.group) else []
    return tuple(filter(None, (group.material, group.group, *each, group.object)))


def _of_kind(parts: list[MapFeature], *kinds: str) -> list[int]:
    return [i for i, part in enumerate(parts) if part.kind in kinds]


def _up_axis(faces: ObjFaces, parts: list[MapFeature], source: SourceFile) -> str:
    """The axis along which the most ground can be seen. Walls, however tall and many, only hide one another."""
    named = [i for i in _of_kind(parts, "floor") if parts[i].reason.basis != "other"]
    chosen = named or _of_kind(parts, "floor", "terrain")
    ground = faces.only(np.isin(faces.parts, chosen)) if chosen and len(chosen) < len(parts) else faces
    width, height, depth = np.ptp(ground.points[ground.corners], axis=0)
    slopes = normals(ground)[:, 1:] / 2
    y_area, z_area = np.minimum(np.abs(slopes).sum(axis=0), [width * depth, width * height])
    up = "y" if y_area >= z_area else "z"
    if min(y_area, z_area) > max(y_area, z_area) / 3:
        # The two sides of a wall cancel out, and so do a room's opposite walls, but nothing cancels a floor.
        y_net, z_net = np.abs(slopes.sum(axis=0))
        up = "y" if y_net > 2 * z_net + y_area / 4 else "z" if z_net > 2 * y_net + z_area / 4 else up
        source.warn(f"the faces leave it in doubt which axis is up, and {up} is taken. Use --up to say.")
    source.account.append(f"up: {up}, because the ground faces that way")
    return up


def _add_upright(
    upright: ObjFaces, ground: ObjFaces, parts: list[MapFeature], parsed: ParsedMap, source: SourceFile
) -> None:
    """Upright faces have no area in plan. Those named as walls or doors are hairlines, and the rest get a note."""
    metre = source.options.scale or 1.0
    heights, levels = upright.points[upright.corners, 2], ground.points[ground.corners, 2]
    feet, tops = np.minimum.reduceat(heights, upright.starts), np.maximum.reduceat(heights, upright.starts)
    stands = (feet < levels.max() + _HEADROOM * metre) & (tops > levels.min())
    lines = upright.footprints()
    for i in _of_kind(parts, "wall", "door"):
        own: Any = parts[i].shape
        if len(free := _beyond(lines[stands & (upright.parts == i)], own)):
            thin = shapely.multilinestrings(free)
            if own.is_empty:
                parts[i].shape = thin
            else:
                parsed.add(dataclasses.replace(parts[i], shape=thin))
    rises = stands & np.isin(upright.parts, _of_kind(parts, "floor")) & (tops > levels.max() + _STEP * metre)
    if rises.any():
        floor = trace_faces(ground.points[:, :2], ground.corners, ground.sizes)
        if shapely.contains_properly(floor, shapely.centroid(lines[rises])).any():
            source.warn("upright faces stand on the floor, and are left out. If they are walls, use --walls.")


def _beyond(lines: Any, area: BaseGeometry) -> Any:
    """The lines that are not the sides of a solid whose top or bottom is `area`."""
    if area.is_empty or not len(lines):
        return lines
    shapely.prepare(area)
    return lines[~shapely.dwithin(area, shapely.centroid(lines), 1e-6 * shapely.length(lines))]


def _objects(groups: list[_ObjGroup], parts: list[MapFeature]) -> list[MapObject]:
    """Each named object or group, as seen from above."""
    pieces: dict[tuple[str, str], list[BaseGeometry]] = defaultdict(list)
    for group, part in zip(groups, parts, strict=True):
        if (group.group or group.object) and isinstance(part.shape, BaseGeometry) and not part.shape.is_empty:
            pieces[(group.group, group.object) if group.group else (group.object, "")].append(part.shape)
    return [
        MapObject(name, shapes[0] if len(shapes) == 1 else shapely.GeometryCollection(shapes), layer=layer)
        for (name, layer), shapes in pieces.items()
    ]


def parse_obj(text: str) -> tuple[ObjFaces, list[_ObjGroup]]:
    points: list[list[float]] = []
    corners: list[int] = []
    sizes, owners, lines = [], [], []
    part = _ObjGroup()
    parts: dict[_ObjGroup, int] = {}
    for line, statement in enumerate(text.replace("\\\n", " ").split("\n"), 1):
        word, *rest = statement.partition("#")[0].split() or ["s"]
        word = word.lower()
        if word in ("v", "f") and len(rest) < 3:
            raise LevelError(f"line {line}: '{word}' needs at least three numbers. Is the file cut off?")
        if word == "v":
            place = f"line {line}: a coordinate"
            points.append([number(value, place) for value in rest[:3]])
            limits.check_limit(len(points), limits.VERTICES, "vertices or more")
        elif word == "f":
            corners += [_index(corner, len(points), line) for corner in rest]
            sizes.append(len(rest))
            owners.append(parts.setdefault(part, len(parts)))
            lines.append(line)
            limits.check_limit(len(sizes), limits.SHAPES, "faces or more")
        elif word in ("usemtl", "g", "o"):
            name = " ".join(rest)
            part = _ObjGroup(part.material, "", name) if word == "o" else part._replace(**{_FIELDS[word]: name})
        elif not _STATEMENT.fullmatch(word):
            raise LevelError(f"line {line}: {word[:20]!r} is no OBJ statement.")
    if not sizes:
        raise LevelError(f"line {line}: the map has no geometry: the file ends with no face ('f') in it.")
    for beyond in np.flatnonzero(np.array(corners) >= len(points))[:1]:
        line = np.repeat(lines, sizes)[beyond]
        raise LevelError(f"line {line}: there is no vertex {corners[beyond] + 1}; the file has {len(points)}.")
    return ObjFaces(np.array(points), np.array(corners), np.array(sizes), np.array(owners)), list(parts)


def _index(corner: str, count: int, line: int) -> int:
    """Counted from 0. The file counts from 1, or backwards from the latest vertex."""
    text = corner.partition("/")[0]
    index = int(text) if _INDEX.fullmatch(text) else 0
    if index == 0 or index < -count:
        raise LevelError(f"line {line}: there is no vertex {text[:20]!r}.")
    return index - 1 if index > 0 else count + index
