"""`load_level` makes a `Level` from a file, a bundled name or a seed, and picks the reader for a file's format."""

import os
import reprlib
from collections.abc import Mapping
from importlib import import_module
from pathlib import Path
from typing import Any, Literal

import numpy as np

from fieldcraft.core.checks import as_positive
from fieldcraft.core.errors import ArgumentError, FileError, LevelError, suggest
from fieldcraft.core.files import PathLike
from fieldcraft.levels.generation.bundled import BUNDLED, BUNDLED_SCENES
from fieldcraft.levels.generation.generator import generate
from fieldcraft.levels.level import Level
from fieldcraft.levels.reading.options import Names, ReadOptions, as_axis, as_costs, as_names, as_range
from fieldcraft.levels.reading.source_file import SourceFile, parse_json, within

_NAMES = {"walls", "floor", "pits", "terrain", "doors", "ignore", "low_walls", "links"}
# Each reader's module, the extensions that it takes, and the options that it heeds.
_READERS = {
    "geojson": ((".geojson",), {*_NAMES, "project"}),
    "json": ((".json",), {*_NAMES, "project", "smooth"}),
    "tiled.maps": ((".tmx", ".tmj"), {*_NAMES, "smooth"}),
    "ldtk": ((".ldtk", ".ldtkl"), {*_NAMES, "smooth"}),
    "dia": ((".dia",), _NAMES),
    "svg.drawing": ((".svg", ".svgz"), _NAMES),
    "image": ((".png", ".pgm", ".pbm", ".ppm", ".bmp", ".gif", ".jpg", ".jpeg"), {*_NAMES, "smooth"}),
    "ros": ((".yaml", ".yml"), {*_NAMES, "smooth"}),
    "obj": ((".obj",), {*_NAMES, "up", "heights"}),
    "movingai": ((".map",), {"smooth"}),
    "polyanya": ((".mesh",), set()),
}
SCENE_SUFFIXES = (".scene", ".gltf", ".glb", ".bsp")  # of files that never hold a flat level


def load_level(
    source: PathLike | Level,
    *,
    scale: float | None = None,
    walls: Names | None = None,
    floor: Names | None = None,
    pits: Names | None = None,
    terrain: Mapping[str, float] | None = None,
    ignore: Names | None = None,
    smooth: bool = False,
    up: Literal["y", "z"] | None = None,
    heights: tuple[float, float] | None = None,
    project: bool = False,
    doors: Names | None = None,
    low_walls: Names | None = None,
    links: Names | None = None,
) -> Level:
    """A level from a file, a bundled name, or `random:SEED[:indoor|outdoor][:WIDTHxHEIGHT]`. A `Level` passes through.

    Files may be GeoJSON, Tiled, LDtk, Dia, SVG, an image, a ROS map, OBJ, or MovingAI's .map or .mesh, and keep their
    own coordinates. "FILE#NAME" picks a level of an LDtk project, or a storey of a GeoJSON file. Where the reading is
    in doubt, a `UserWarning` says what was assumed, and `Level.explain` says what each part was taken as.

    Args:
        scale: the level's units in a metre, in place of what the file says.
        walls: the names of what stops bots and sight: layers, groups, classes, objects, "property=value" or
            "#rrggbb", in any letter case, with * for any text. By default, common names such as "collision".
        floor: the names of where bots may be. By default, common names such as "floor", or else the whole map.
        pits: the names of what stops bots only.
        terrain: a cost for each name, as time for a unit of distance.
        ignore: the names of what has no part in the level.
        smooth: turn the stair-steps of pixels and tiles into slopes.
        up: the vertical axis of an OBJ file. By default, the one that its floor looks along.
        heights: the lowest and highest ground to take from an OBJ file.
        project: turn a GeoJSON file's longitude and latitude into metres from its middle.
        doors: the names of the doors. By default, common names such as "door".
        low_walls: the names of the walls that bots can see over, besides common names such as "low wall".
        links: the names of the lines, or objects with a target, that are links. By default, names such as "jump".
    """
    options = ReadOptions(
        scale=None if scale is None else as_positive(scale, "scale"),
        walls=() if walls is None else as_names(walls, "walls"),
        floor=() if floor is None else as_names(floor, "floor"),
        pits=() if pits is None else as_names(pits, "pits"),
        doors=() if doors is None else as_names(doors, "doors"),
        low_walls=() if low_walls is None else as_names(low_walls, "low_walls"),
        links=() if links is None else as_names(links, "links"),
        ignore=() if ignore is None else as_names(ignore, "ignore"),
        terrain={} if terrain is None else as_costs(terrain),
        smooth=bool(smooth),
        up=None if up is None else as_axis(up),
        heights=None if heights is None else as_range(heights),
        project=bool(project),
    )
    level = source if isinstance(source, Level) else _find(source, options)
    return level if options.scale is None else level._with(scale=options.scale)


def bundled_levels() -> dict[str, str]:
    """The name of each bundled level, and a line about it."""
    return {name: make.__doc__ or "" for name, make in BUNDLED.items()}


def _find(source: PathLike, options: ReadOptions) -> Level:
    if not isinstance(source, str | os.PathLike):
        raise ArgumentError(
            f"A level is a file, a bundled name or 'random:SEED', not {reprlib.repr(source)}. For an array, use "
            "Level.from_grid."
        )
    name = os.fsdecode(source)
    whole, mark, part = name.rpartition("#")
    is_split = mark and os.path.isfile(whole) and not os.path.exists(name)  # noqa: PTH110, PTH113
    name, part = (whole, part) if is_split else (name, "")
    file = SourceFile(Path(name), options, part)
    if name.lower() in BUNDLED or name.lower().partition(":")[0] == "random":
        _mention_unused(file, set())
        return BUNDLED[name.lower()]() if name.lower() in BUNDLED else generate(name)
    if name.lower() in BUNDLED_SCENES:
        raise LevelError(f"{name} has storeys, so it is a scene and not a flat level. Load it with load_scene.")

    suffix = Path(name.lower().removesuffix(".gz")).suffix
    if os.path.isdir(name):  # noqa: PTH112 (unlike Path, it never raises)
        raise FileError(f"{name}: this is a folder. Give a level file in it.")
    if not os.path.exists(name):  # noqa: PTH110
        if suffix:
            raise FileError(f"{name}: there is no such file. Check the path.")
        known_names = [*BUNDLED, *BUNDLED_SCENES, "random:SEED"]
        raise LevelError(f"{name}: there is no such file or bundled level. {suggest(name, known_names)}")
    for reader, (suffixes, heeded) in _READERS.items():
        if suffix in suffixes:
            _mention_unused(file, heeded)
            if reader not in ("ldtk", "geojson", "json"):
                _refuse_part(file)
            return _read(file, reader)
    if suffix in SCENE_SUFFIXES:
        raise LevelError(f"{name}: a {suffix} file is a scene and not a flat level. Load it with load_scene.")
    known = " ".join(suffix for suffixes, _ in _READERS.values() for suffix in suffixes)
    raise LevelError(f"{name}: the name does not end as a level file's does. These can be read: {known}")


def _read(file: SourceFile, reader: str) -> Level:
    with within(str(file.path)), np.errstate(all="ignore"):
        level: Level = _read_json(file) if reader == "json" else _module(reader).read(file)
    ground = level.walkable
    if len(ground.geoms) == 1 and not level.doors and ground.area >= ground.convex_hull.area * (1 - 1e-12):
        hint = " If the file has some, name them with --walls." if "walls" in _READERS[reader][1] else ""
        file.warn(f"the level is one open space, with no walls.{hint}")
    lines = sorted(
        dict.fromkeys(file.account), key=lambda line: (line.startswith("note"), not line.startswith("floor"))
    )
    return level._with(_explanation=tuple(lines))


def _refuse_part(file: SourceFile) -> None:
    if file.part:
        raise LevelError(f"this kind of file holds one level, so '#{file.part}' picks nothing. Leave it out.")


def _read_json(file: SourceFile) -> Level:
    document = parse_json(file.text())
    is_tiled = isinstance(document, dict) and ("tilewidth" in document or document.get("type") in ("map", "template"))
    if is_tiled and "type" not in document and "layers" not in document:
        document["type"] = "tileset"
    is_ldtk = isinstance(document, dict) and ("jsonVersion" in document or "layerInstances" in document)
    if is_tiled:
        _refuse_part(file)
    level: Level = _module("tiled.maps" if is_tiled else "ldtk" if is_ldtk else "geojson").read_json(document, file)
    return level


def _module(reader: str) -> Any:
    """A reader is imported on demand, since most readers bring a library of their own."""
    return import_module(f"fieldcraft.levels.formats.{reader}")


def _mention_unused(file: SourceFile, heeded: set[str]) -> None:
    """This is only a warning, because one command may take levels of several formats with the same options."""
    if unused := sorted(file.options.given() - heeded - {"scale"}):
        file.warn(f"this kind of level has no use for {' or '.join('--' + name.replace('_', '-') for name in unused)}.")
