"""Builds a scene from the triangles that a client sends, or from the content of an OBJ or GLB file."""

import base64
import reprlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from fieldcraft.core.checks import as_positive
from fieldcraft.core.errors import LevelError
from fieldcraft.levels.reading.options import as_axis
from fieldcraft.levels.reading.source_file import SourceFile, within
from fieldcraft.primitives.tables import Floats
from fieldcraft.scenes.assembly import DEFAULT_METRES
from fieldcraft.scenes.formats import obj
from fieldcraft.scenes.frames import inward
from fieldcraft.scenes.load import as_soup, load_scene
from fieldcraft.scenes.parsed import ParsedScene
from fieldcraft.scenes.scene import Scene
from fieldcraft.server.service.limits import ServiceLimits
from fieldcraft.server.service.values import as_array

GEOMETRY_KEYS = ("vertices", "triangles", "obj", "glb")


@dataclass(frozen=True)
class SentFile(SourceFile):
    """Content that lies in no folder, and so can refer to no other file."""

    content: bytes = b""

    def data(self, limit: int | None = None) -> bytes:
        return self.content

    def beside(self, reference: str, what: str) -> SourceFile:
        raise LevelError(f"the {what} {reprlib.repr(reference)} is another file, and the server reads none. Embed it.")


def read_scene(geometry: dict[str, Any], options: dict[str, Any], limits: ServiceLimits) -> Scene:
    if not geometry or (len(geometry) > 1 and geometry.keys() != {"vertices", "triangles"}):
        raise LevelError("A scene has either 'vertices', with or without 'triangles', or else 'obj', or else 'glb'.")
    parsed = _parse_file(geometry) if geometry.keys() & {"obj", "glb"} else ParsedScene(_triangles(geometry))
    limits.check("vertices", len(parsed.triangles), "triangles")
    if options.get("navmesh") is not True and len(parsed.triangles):
        _check_voxels(parsed.triangles, parsed.options | options, limits)
    return load_scene(parsed, **options)


def _parse_file(geometry: dict[str, Any]) -> ParsedScene:
    ((key, text),) = geometry.items()
    if not isinstance(text, str) or (key == "obj" and "\n" not in text and "\r" not in text):
        form = "text" if key == "obj" else "bytes in base64"
        raise LevelError(f"'{key}' is a file's {form}, not {reprlib.repr(text)}. The server reads no files.")
    with within(key), np.errstate(all="ignore"):
        if key == "obj":
            return obj.read(SentFile(Path("scene.obj"), content=text.encode()))
        from fieldcraft.scenes.formats import gltf  # on demand: trimesh is slow to import

        return gltf.read(SentFile(Path("scene.glb"), content=_decoded(text)))


def _decoded(text: str) -> bytes:
    try:
        return base64.b64decode("".join(text.split()), validate=True)
    except ValueError:
        raise LevelError(f"{reprlib.repr(text)} is not base64. Send the file's bytes, and not its name.") from None


def _triangles(geometry: dict[str, Any]) -> Floats:
    """Engines keep vertices and indices in flat arrays, and without indices each three vertices are a triangle."""
    first, *rest = (_in_threes(given, key) for key, given in geometry.items())
    if not rest:
        if first.ndim == 2 and len(first) % 3:
            raise LevelError(f"{len(first):,} points do not make whole triangles. Give 'vertices' and 'triangles'.")
        return as_soup(first.reshape(-1, 3, 3), None)
    indices = rest[0]
    is_whole = (indices == np.round(indices)).all() and (np.abs(indices) < 2**53).all()
    return as_soup(first, indices.astype(np.int64) if is_whole else indices)


def _in_threes(given: Any, name: str) -> Floats:
    try:
        array = np.array(as_array(given, name))
        array = array.reshape(-1, 3) if array.ndim == 1 else array
        if array.dtype.kind in "iuf" and array.shape[1:] in ((3,), (3, 3)):
            return array.astype(float)
    except ValueError:
        pass
    raise LevelError(f"{name} must be an array of numbers in threes, flat or nested, not {reprlib.repr(given)}.")


def _check_voxels(triangles: Floats, options: dict[str, Any], limits: ServiceLimits) -> None:
    usual = DEFAULT_METRES["cell"] * as_positive(options.get("scale", 1.0), "scale")
    cell = as_positive(options.get("cell", usual), "cell")
    with np.errstate(all="ignore"):
        points = inward(triangles.reshape(-1, 3), as_axis(options.get("up", "y")))
        sides = np.ptp(points[:, :2], axis=0)
        count, fitting = float(np.prod(sides / cell)), 1.01 * np.sqrt(sides.prod() / limits.voxels)
    advice = f"A 'cell' of {fitting:.3g} would fit. If the scene is not in metres, give its 'scale'."
    limits.check("voxels", count, "voxels in plan", advice)
