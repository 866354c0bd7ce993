"""Reads Polyanya's `.mesh` files, versions 2 and 3."""

import itertools
import re

import numpy as np
import shapely
from numpy.typing import NDArray

from fieldcraft.core.checks import MAX_COORDINATE
from fieldcraft.core.errors import LevelError
from fieldcraft.levels import limits
from fieldcraft.levels.level import Level
from fieldcraft.levels.reading.source_file import SourceFile
from fieldcraft.levels.shapes import ValidPolygons, hairlines
from fieldcraft.levels.tracing import Indices, Points, following_corners, trace_faces

_HEADER = 4  # words: "mesh", the version and two counts


def read(source: SourceFile) -> Level:
    words = _MeshTokens(source.text())
    version, vertex_count, face_count = (words.count(i, "the header") for i in (1, 2, 3))
    if version not in (2, 3):
        raise words.error(1, f"this is a mesh of version {version}; versions 2 and 3 can be read")
    limits.check_limit(vertex_count, limits.VERTICES, "vertices")
    limits.check_limit(face_count, 2 * limits.VERTICES, "faces")
    points, at = _vertices(words, version, vertex_count)
    starts, sizes = _faces(words, version, face_count, at)

    face = np.repeat(np.arange(face_count), sizes)
    places = np.arange(len(face)) + (starts + sizes - np.cumsum(sizes))[face]
    if version == 2:
        corners = words.indices(places, 0, vertex_count - 1, "vertex")
        across = words.indices(places + sizes[face], -1, face_count - 1, "face") + 1
        walkable = np.ones(face_count, bool)
    else:
        corners = words.indices(places, 1, vertex_count, "vertex") - 1
        across = words.indices(places + sizes[face], -face_count, face_count, "face")
        walkable = words.indices(starts - 2, 0, 1, "walkable flag") == 1
    if not walkable.any():
        raise LevelError("no face of the mesh is walkable.")
    source.account.append(f"floor: {walkable.sum()} of {face_count} faces, because the file marks them walkable")

    kept = walkable[face]
    floor = trace_faces(points, corners[kept], sizes[walkable])
    following = following_corners(sizes)
    closed = kept & (across[following] <= 0)
    fences = _fences(points, corners[kept], corners[following][kept], closed[kept])
    return Level(ValidPolygons(floor), hairlines(fences, floor.bounds) if len(fences) else (), name=source.name)


class _MeshTokens:
    """The file's numbers, which know what line they came from."""

    def __init__(self, text: str) -> None:
        self.text = text
        words = text.split()
        if not words or words[0].lower() != "mesh":
            raise LevelError("line 1: a navigation mesh starts with the word 'mesh'.")
        self.numbers = [0.0]
        try:
            self.numbers.extend(map(float, itertools.islice(words, 1, None)))
        except ValueError:
            raise self.error(len(self.numbers), f"{words[len(self.numbers)][:20]!r} is not a number") from None
        self.array = np.array(self.numbers)

    def error(self, place: int, cause: str) -> LevelError:
        word = next(itertools.islice(re.finditer(r"\S+", self.text), place, None), None)
        line = self.text.count("\n", 0, word.start() if word else len(self.text.rstrip())) + 1
        return LevelError(f"line {line}: {cause}.")

    def need(self, count: int, part: str) -> None:
        if count > len(self.numbers):
            raise self.error(count, f"the file ends in {part}. It seems to be cut off")

    def count(self, place: int, part: str, least: int = 0) -> int:
        self.need(place + 1, part)
        value = self.numbers[place]
        if not (least <= value < 2**31 and value.is_integer()):
            raise self.error(place, f"{value:g} in {part} should be a whole number, {least} or more")
        return int(value)

    def indices(self, places: Indices, least: int, most: int, what: str) -> Indices:
        values = self.array[places]
        for i in np.flatnonzero(~((values >= least) & (values <= most) & (values == np.rint(values))))[:1]:
            raise self.error(places[i], f"there is no {what} {values[i]:g}; they run from {least} to {most}")
        return values.astype(np.intp)


def _vertices(words: _MeshTokens, version: int, count: int) -> tuple[Points, int]:
    at, starts = _HEADER, []
    for _ in range(count):
        starts.append(at)
        at += 2 if version == 3 else 3 + words.count(at + 2, "the vertices")
    words.need(at, "the vertices")
    places = np.array(starts, np.intp)[:, None] + np.arange(2)
    for place in places[~(np.abs(words.array[places]) <= MAX_COORDINATE)][:1]:
        raise words.error(place, f"a coordinate is NaN, infinite or beyond ±{MAX_COORDINATE:g}")
    return words.array[places], at


def _faces(words: _MeshTokens, version: int, count: int, at: int) -> tuple[Indices, Indices]:
    """Where each face's list of vertices starts, and its length."""
    starts, sizes = [], []
    for _ in range(count):
        at += version - 1
        size = words.count(at - 1, "the faces", 3)
        starts.append(at)
        sizes.append(size)
        at += 2 * size
    words.need(at, "the faces")
    if at < len(words.numbers):
        raise words.error(at, f"more follows the {count} faces that the header gives. Correct the counts")
    return np.array(starts, np.intp), np.array(sizes, np.intp)


def _fences(points: Points, tails: Indices, heads: Indices, closed: NDArray[np.bool_]) -> NDArray[np.object_]:
    """The edges that have a walkable face on both sides and yet may not be crossed."""
    same = np.unique(points.view(np.complex128).ravel(), return_inverse=True)[1]
    low, high = np.minimum(same[tails], same[heads]), np.maximum(same[tails], same[heads])
    _, first, edge, uses = np.unique(low * len(points) + high, True, True, True)
    chosen = first[(uses > 1) & (np.bincount(edge, closed) > 0) & (low != high)[first]]
    return np.asarray(shapely.linestrings(np.stack([points[tails[chosen]], points[heads[chosen]]], axis=1)))
