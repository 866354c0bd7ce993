"""Makes a level or a scene of what a client sends. It never calls `load_level`, which takes a text for a file."""

import dataclasses
import math
import reprlib
from collections.abc import Callable
from typing import Any

import numpy as np

from fieldcraft.core.checks import as_positive
from fieldcraft.core.errors import LevelError, suggest
from fieldcraft.levels.data import Door, Link
from fieldcraft.levels.formats.geojson import from_geojson
from fieldcraft.levels.generation.bundled import BUNDLED, BUNDLED_SCENES
from fieldcraft.levels.generation.generator import generate, parse_name
from fieldcraft.levels.level import Level
from fieldcraft.levels.reading.source_file import parse_json
from fieldcraft.paths.checks import as_flag
from fieldcraft.scenes.load import load_scene
from fieldcraft.scenes.scene import Scene
from fieldcraft.server.service.geometry_size import check_size
from fieldcraft.server.service.limits import ServiceLimits
from fieldcraft.server.service.scene_data import GEOMETRY_KEYS, read_scene
from fieldcraft.server.service.values import as_array, as_object, as_shapes

_MARKERS = ("bases", "spawns", "flag", "items", "zones", "links", "doors", "name", "scale")
_POLYGON_KEYS = ("floor", "walls", "pits", "low_walls", "terrain", "y_down", *_MARKERS)
_GRID_KEYS = ("grid", "cell_size", "costs", "name", "scale")
_SCENE_OPTIONS = (
    *("up", "height", "climb", "slope", "cell", "max_drop", "gap", "navmesh", "reachable_from", "check"),
    *("floor", "walls", "pits", "ignore", "terrain", "costs", "slope_cost", *_MARKERS),
)
_LINK_KEYS = ("start", "end", "cost", "two_way", "kind", "name")
_COUNTED = ("spawns", "items", "zones", "links", "doors")
_LONGEST_NAME = 200


def read_level(given: Any, limits: ServiceLimits) -> Level | Scene:
    if isinstance(given, str) and given.lstrip("\ufeff \t\r\n").startswith("{"):
        given = parse_json(given.lstrip("\ufeff"))
    if isinstance(given, str):
        return _named(given, limits)
    for key, read in _READERS.items():
        if isinstance(given, dict) and key in given:
            level = read(given, limits)
            _check_markers({name: getattr(level, name) for name in _COUNTED}, limits)  # GeoJSON and files bring theirs
            return level
    raise LevelError(
        f"A level is a bundled name, 'random:SEED', or an object with one of the keys {', '.join(_READERS)}, not "
        f"{reprlib.repr(given)}."
    )


def as_link(given: Any, name: str) -> Link:
    parts = as_object(given, name, _LINK_KEYS, ["start", "end"])
    return dataclasses.replace(Link(**parts), two_way=as_flag(parts.get("two_way", False), "two_way"))


def _named(name: str, limits: ServiceLimits) -> Level | Scene:
    if name.lower() in BUNDLED:
        return BUNDLED[name.lower()]()
    if name.lower() in BUNDLED_SCENES:
        return load_scene(name)
    if name.lower().partition(":")[0] != "random" or len(name) > _LONGEST_NAME:
        advice = suggest(name[:80], [*BUNDLED, *BUNDLED_SCENES, "random:SEED"])
        raise LevelError(
            f"There is no bundled level {reprlib.repr(name)}. {advice} The server reads no files, so send a level of "
            "your own as data."
        )
    limits.check("cells", math.prod(parse_name(name)[2] or ()), "square metres")
    return generate(name)


def _geojson(given: dict[str, Any], limits: ServiceLimits) -> Level:
    check_size(given, limits, "the level")
    return from_geojson(given)


def _polygons(given: dict[str, Any], limits: ServiceLimits) -> Level:
    check_size(given, limits, "the level")
    parts = _with_markers(as_object(given, "A level of polygons", _POLYGON_KEYS, ["floor"]), limits)
    parts |= {key: as_shapes(parts[key], key) for key in ("floor", "walls", "pits") if key in parts}
    for key, figure, needs in (("terrain", "cost", ["shape", "cost"]), ("low_walls", "height", ["shape"])):
        listed = _records(parts.get(key, []), key, ("shape", figure), needs)
        parts[key] = [(as_shapes(each["shape"], key), each.get(figure)) for each in listed]
    as_flag(parts.get("y_down", False), "y_down")
    return Level(**parts)


def _grid(given: dict[str, Any], limits: ServiceLimits) -> Level:
    parts = _with_markers(as_object(given, "A grid", _GRID_KEYS, ["grid"]), limits)
    grid, costs = (_table(parts[key], key, limits) if key in parts else None for key in ("grid", "costs"))
    level = Level.from_grid(grid if grid is not None else [], parts.get("cell_size", 1.0), costs)
    return level._with(name=parts.get("name", level.name), scale=as_positive(parts.get("scale", 1.0), "scale"))


def _table(rows: Any, name: str, limits: ServiceLimits) -> Any:
    limits.check("cells", sum(len(as_array(row, f"A row of {name}")) for row in as_array(rows, name)), "cells")
    try:
        cells = np.array(rows)
    except ValueError:
        return rows  # for `from_grid` to say what is wrong
    if cells.ndim == 2 and cells.dtype.kind in "biuf":
        if name == "grid":
            cells = cells != 0
        across, down = cells[:, 1:] != cells[:, :-1], cells[1:] != cells[:-1]
        is_corner = (across[1:] | across[:-1]) & (down[:, 1:] | down[:, :-1])
        limits.check("vertices", int(is_corner.sum()), f"corners in {name}")
    return cells


def _scene(given: dict[str, Any], limits: ServiceLimits) -> Scene:
    options = _with_markers(as_object(given, "A scene", (*GEOMETRY_KEYS, *_SCENE_OPTIONS)), limits)
    for key in options.keys() & {"navmesh", "check"}:
        as_flag(options[key], key)
    if isinstance(options.get("costs"), list):
        options["costs"] = [math.inf if cost is None else cost for cost in options["costs"]]
    geometry = {key: options.pop(key) for key in GEOMETRY_KEYS if key in options}
    check_size(options, limits, "the scene's markers")
    return read_scene(geometry, options, limits)


def _check_markers(parts: dict[str, Any], limits: ServiceLimits) -> None:
    given = [parts.get(name) for name in _COUNTED]
    lists = [each for part in given for each in (part.values() if isinstance(part, dict) else [part])]
    count = sum(len(each) for each in lists if isinstance(each, list | tuple))
    limits.check("markers", count, "spawns, items, zones, links and doors")


def _with_markers(parts: dict[str, Any], limits: ServiceLimits) -> dict[str, Any]:
    """The same, with the library's doors and links for those of JSON."""
    _check_markers(parts, limits)
    parts = dict(parts)
    if not isinstance(name := parts.get("name", ""), str) or len(name) > _LONGEST_NAME:
        raise LevelError(f"A level's name is a text of at most {_LONGEST_NAME} characters, not {reprlib.repr(name)}.")
    if "links" in parts:
        parts["links"] = [as_link(each, f"links[{k}]") for k, each in enumerate(as_array(parts["links"], "links"))]
    if "doors" in parts:
        parts["doors"] = [_door(each, f"doors[{k}]") for k, each in enumerate(as_array(parts["doors"], "doors"))]
    return parts


def _door(given: Any, name: str) -> Door | str:
    if isinstance(given, str):  # the name of an object in a scene's file
        return given
    parts = as_object(given, name, ("name", "shape", "open"), ["name", "shape"])
    if not isinstance(parts["name"], str):
        raise LevelError(f"The name of {name} must be a text, not {reprlib.repr(parts['name'])}.")
    return Door(parts["name"], as_shapes(parts["shape"], "a door's shape"), as_flag(parts.get("open", True), "open"))


def _records(given: Any, name: str, keys: tuple[str, ...], needs: list[str]) -> list[dict[str, Any]]:
    return [as_object(each, f"{name}[{k}]", keys, needs) for k, each in enumerate(as_array(given, name))]


_READERS: dict[str, Callable[[dict[str, Any], ServiceLimits], Level | Scene]] = {
    "type": _geojson,
    **dict.fromkeys(GEOMETRY_KEYS, _scene),  # before "floor", which is also an option of scenes
    "floor": _polygons,
    "grid": _grid,
}
