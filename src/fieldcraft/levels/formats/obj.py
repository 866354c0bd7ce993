"""Reads a Wavefront OBJ navmesh as seen from above: (x, z) where y is up, and (x, y) where z is."""

import re
from typing import NamedTuple

import numpy as np
import shapely

from fieldcraft.core.errors import LevelError
from fieldcraft.levels import limits
from fieldcraft.levels.formats.storeys import ObjFaces, check_one_storey, ledges, normals, within_heights
from fieldcraft.levels.level import Level
from fieldcraft.levels.reading.assembly import assemble
from fieldcraft.levels.reading.classification import classify
from fieldcraft.levels.reading.parsed_map import MapFeature, ParsedMap
from fieldcraft.levels.reading.source_file import SourceFile, number
from fieldcraft.levels.tracing import trace_faces

_STEP = 0.5  # metres: ground this much higher is another storey
_STATEMENT = re.compile(r"[a-z_]\w*")
_FIELDS = {"usemtl": "material", "g": "group"}


class _ObjGroup(NamedTuple):
    material: str = ""
    group: str = ""
    object: str = ""


def read(source: SourceFile) -> Level:
    faces, parts = _parse(source.text())
    _, y_area, z_area = np.abs(normals(faces)).sum(axis=0)
    up = source.options.up or ("y" if y_area >= z_area else "z")
    faces = faces._replace(points=faces.points[:, [0, 2, 1] if up == "y" else [0, 1, 2]])
    heights = faces.points[faces.corners, 2]
    if source.options.heights:
        faces = within_heights(faces, *source.options.heights)
    slopes = normals(faces)
    faces = faces.only(np.abs(slopes[:, 2]) > 1e-6 * np.linalg.norm(slopes, axis=1))
    if not len(faces.sizes):
        raise LevelError(
            f"no ground is left with {up} up, where heights run from {heights.min():g} to {heights.max():g}. "
            "Check --up and --heights."
        )

    parsed = ParsedMap(y_down=up == "y")
    present = np.unique(faces.parts).tolist()
    for part in present:
        some = faces.only(faces.parts == part)
        shape = trace_faces(some.points[:, :2], some.corners, some.sizes)
        parsed.add(MapFeature(shape, layers=tuple(filter(None, parts[part])), fallback="floor"))
    classify(parsed, source)
    walked = [
        part for part, feature in zip(present, parsed.features, strict=True) if feature.kind in ("floor", "terrain")
    ]
    ground, step = faces.only(np.isin(faces.parts, walked)), _STEP * (source.options.scale or 1.0)
    if walked:
        check_one_storey(ground, step)
        if len(edges := ledges(ground, step)):
            parsed.add(MapFeature(shapely.multilinestrings(edges), fallback="wall"))
    return assemble(parsed, source)


def _parse(text: str) -> tuple[ObjFaces, list[_ObjGroup]]:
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
            points.append([number(value, f"line {line}: a coordinate") for value in rest[:3]])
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
    index = int(text) if re.fullmatch(r"-?[0-9]{1,10}", text) else 0
    if index == 0 or index < -count:
        raise LevelError(f"line {line}: there is no vertex {text[:20]!r}.")
    return index - 1 if index > 0 else count + index
