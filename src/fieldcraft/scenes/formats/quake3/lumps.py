"""Splits a Quake III map (IBSP version 46) into its tables, the lumps, and checks every offset and index in them."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fieldcraft.core.errors import LevelError
from fieldcraft.primitives.tables import Table

WORLD = 2.0**17  # no coordinate lies further out
PATCH = 2  # the type of a surface that is a grid of Bézier patches

_VERSIONS = (46, 47)  # Quake Live's 47 has the same lumps, and one more
_NAMES = (
    *("entities", "shaders", "planes", "nodes", "leaves", "leaf surfaces", "leaf brushes", "models", "brushes"),
    *("brush sides", "vertices", "indices", "fogs", "surfaces", "lightmaps", "light grid", "visibility"),
)
_HEADER = 8 + 8 * len(_NAMES)
_ROWS: dict[str, Any] = {
    "entities": "u1",
    "shaders": [("name", "S64"), ("surface", "<u4"), ("contents", "<u4")],
    "planes": [("normal", "<f4", 3), ("distance", "<f4")],
    "models": [("box", "<f4", (2, 3)), *((name, "<i4") for name in ("surface", "surfaces", "brush", "brushes"))],
    "brushes": [("side", "<i4"), ("sides", "<i4"), ("shader", "<i4")],
    "brush sides": [("plane", "<i4"), ("shader", "<i4")],
    "vertices": [("point", "<f4", 3), ("texture", "<f4", 4), ("normal", "<f4", 3), ("colour", "<u4")],
    "surfaces": [
        *((name, "<i4") for name in ("shader", "fog", "type", "vertex", "vertices")),
        *(("drawing", "<i4", 19), ("width", "<i4"), ("height", "<i4")),
    ],
}
_FOREIGN = {
    b"IBSP\x26\0\0\0": "a map of Quake II",
    b"\x1d\0\0\0": "a map of the first Quake",
    b"BSP2": "a map of the first Quake",
    b"\x1e\0\0\0": "a map of Half-Life",
    b"VBSP": "a map of the Source engine",
    b"RBSP": "a map of one of Raven's games",
    b"FBSP": "a map of the Qfusion engine",
    b"PK\3\4": "a ZIP archive, such as a .pk3, which may hold maps in its folder 'maps'",
}
_DAMAGED = "The file is damaged: copy or compile it again."


class Lumps(NamedTuple):
    """Those that bear on play."""

    entities: NDArray[np.uint8]
    shaders: Table
    planes: Table
    models: Table
    brushes: Table
    sides: Table
    vertices: Table
    surfaces: Table


def damaged(cause: str) -> LevelError:
    return LevelError(f"{cause}. {_DAMAGED}")


def read_lumps(data: bytes) -> Lumps:
    _check_header(data)
    places = dict(zip(_NAMES, np.frombuffer(data, "<i4", 2 * len(_NAMES), 8).reshape(-1, 2).tolist(), strict=True))
    for name, (offset, size) in places.items():
        if size < 0 or (size > 0 and offset < _HEADER):
            raise damaged(f"the lump of {name} has the offset {offset:,} and the length {size:,}, outside the data")
        if size > 0 and offset + size > len(data):
            raise LevelError(
                f"the lump of {name} runs from byte {offset:,} to {offset + size:,}, outside the file of "
                f"{len(data):,} bytes. The file is cut off, or its offsets are damaged."
            )
    tables = []
    for name, fields in _ROWS.items():
        (offset, size), row = places[name], np.dtype(fields)
        if size % row.itemsize:
            raise damaged(f"the lump of {name} has {size:,} bytes, which is no whole number of rows of {row.itemsize}")
        tables.append(np.frombuffer(data[offset : offset + size], row))
    lumps = Lumps(*tables)
    _check_rows(lumps)
    return lumps


def _check_header(data: bytes) -> None:
    if not data:
        raise LevelError("the file is empty.")
    for start, what in _FOREIGN.items():
        if data.startswith(start):
            raise LevelError(f"this is {what}. Only a Quake III map (IBSP version 46) can be read.")
    if not b"IBSP".startswith(data[:4]):
        raise LevelError(f"this is not a Quake III map: it starts with {data[:4]!r}, and not with 'IBSP'.")
    if len(data) >= 8 and (version := int.from_bytes(data[4:8], "little")) not in _VERSIONS:
        raise LevelError(f"this is IBSP version {version}. Only a Quake III map (IBSP version 46) can be read.")
    if len(data) < _HEADER:
        raise LevelError(f"the file is cut off: it has {len(data)} bytes, and its header alone takes {_HEADER}.")


def _check_rows(lumps: Lumps) -> None:
    _, shaders, planes, models, brushes, sides, vertices, surfaces = lumps
    if not len(models):
        raise damaged("the lump of models is empty, so the map has no geometry")
    _check_range("model", models["brush"], models["brushes"], "brushes", len(brushes))
    _check_range("model", models["surface"], models["surfaces"], "surfaces", len(surfaces))
    _check_range("brush", brushes["side"], brushes["sides"], "brush sides", len(sides))
    _check_range("brush", brushes["shader"], 1, "shaders", len(shaders))
    _check_range("brush side", sides["plane"], 1, "planes", len(planes))
    _check_range("brush side", sides["shader"], 1, "shaders", len(shaders))
    _check_range("surface", surfaces["shader"], 1, "shaders", len(shaders))
    is_patch = surfaces["type"] == PATCH
    _check_range("surface", surfaces["vertex"], surfaces["vertices"] * is_patch, "vertices", len(vertices))
    width, height = (surfaces[name].astype(np.int64) for name in ("width", "height"))
    is_grid = (np.minimum(width, height) >= 3) & (width * height % 2 == 1) & (width * height == surfaces["vertices"])
    for k in np.flatnonzero(is_patch & ~is_grid)[:1]:
        raise damaged(f"surface {k} is a patch of {width[k]} by {height[k]} with {surfaces['vertices'][k]} vertices")
    is_plane = (np.abs(np.linalg.norm(planes["normal"], axis=1) - 1) < 0.01) & (np.abs(planes["distance"]) < 2 * WORLD)
    for k in np.flatnonzero(~is_plane[sides["plane"]])[:1]:
        raise damaged(f"plane {sides['plane'][k]} has no normal of length 1, or lies outside the world")


def _check_range(owner: str, first: NDArray[np.int32], count: Any, what: str, there_are: int) -> None:
    end = first.astype(np.int64) + count
    for k in np.flatnonzero((end != first) & ((first < 0) | (end < first) | (end > there_are)))[:1]:
        span = f"row {first[k]}" if end[k] == int(first[k]) + 1 else f"rows {first[k]} to {end[k] - 1}"
        raise damaged(f"{owner} {k} points to {span} of the {what}, outside the {there_are:,} that there are")
