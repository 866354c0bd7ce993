"""`load_scene` makes a `Scene` from a file or from arrays, and `load_any` picks between that and `load_level`."""

import inspect
import os
import reprlib
from collections.abc import Iterable, Mapping, Sequence
from importlib import import_module
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from fieldcraft.core.checks import as_positive
from fieldcraft.core.errors import ArgumentError, FileError, LevelError
from fieldcraft.core.files import PathLike
from fieldcraft.levels.data import Door, Link
from fieldcraft.levels.generation.bundled import BUNDLED_SCENES
from fieldcraft.levels.level import Level
from fieldcraft.levels.load import SCENE_SUFFIXES, load_level
from fieldcraft.levels.reading.options import Names
from fieldcraft.levels.reading.source_file import SourceFile, within
from fieldcraft.primitives.tables import Floats
from fieldcraft.scenes.assembly import assemble_scene
from fieldcraft.scenes.markers import MARKER_KEYWORDS, checked_markers
from fieldcraft.scenes.parsed import ParsedScene
from fieldcraft.scenes.scene import Scene

SAVED = ".scene"
# Each reader's module and the extensions that it takes. Its `read` turns a `SourceFile` into a `ParsedScene`.
_READERS = {
    "gltf": (".gltf", ".glb"),
    "obj": (".obj",),
    "quake3": (".bsp",),
    "heightmap": (".png", ".pgm", ".bmp", ".gif", ".jpg", ".jpeg", ".tif", ".tiff"),
}


def load_scene(
    source: PathLike | Scene | ParsedScene | ArrayLike | tuple[ArrayLike, ArrayLike],
    triangles: ArrayLike | None = None,
    *,
    up: Literal["y", "z"] | None = None,
    scale: float | None = None,
    height: float | None = None,
    climb: float | None = None,
    slope: float | None = None,
    cell: float | None = None,
    max_drop: float | None = None,
    gap: float | None = None,
    navmesh: bool | None = None,
    reachable_from: Literal["spawns"] | Iterable[Sequence[float]] | None = None,
    check: bool | None = None,
    floor: Names | None = None,
    walls: Names | None = None,
    pits: Names | None = None,
    ignore: Names | None = None,
    terrain: Mapping[str, float] | None = None,
    costs: ArrayLike | None = None,
    slope_cost: float | None = None,
    pixel: float | None = None,
    heights: tuple[float, float] | None = None,
    doors: Names | Iterable[Door | str] | None = None,
    links: Iterable[Link] | None = None,
    bases: Mapping[str, Sequence[float]] | None = None,
    spawns: Mapping[str, Iterable[Sequence[float]]] | None = None,
    flag: Sequence[float] | None = None,
    items: Iterable[tuple[str, Sequence[float]]] | None = None,
    zones: Iterable[Sequence[float]] | None = None,
    name: str | None = None,
) -> Scene:
    """A scene from a glTF, GLB, OBJ or Quake III .bsp file, a heightmap, a .scene, or arrays. A `Scene` passes through.

    Points and lengths are in the file's own frame and units. A scene that is built already takes only another scale,
    name, markers or links. Where the reading is in doubt, a `UserWarning` says what was assumed.

    Args:
        source: a file, the bundled name "foundry", an (n, 3) array of vertices, a pair of vertices and triangles, or an
            (n, 3, 3) array of corners.
        triangles: an (m, 3) array of indices into the vertices, anticlockwise as seen from outside.
        up: the vertical axis. By default, "y".
        scale: the scene's units in a metre. By default, 1.
        height: the headroom that an agent needs. By default, 2 m.
        climb: the highest step that it takes. By default, 0.9 m, or half its height if that is less.
        slope: the steepest ground that it walks on, in degrees. By default, 45.
        cell: the side of a voxel in plan, and so the finest detail. By default, 0.1 m.
        max_drop: the longest fall off a ledge for which a link of the kind "drop" is made. By default, none is.
        gap: the widest hole in a floor that an agent walks over, as in a grating. By default, none.
        navmesh: whether the triangles are a finished navigation mesh, to be used as it is. By default, they are if
            they have no walls, and their object or file is named "navmesh" or the file ends as ".nav.glb" does.
        reachable_from: keep only the ground that can be reached from these points, or from the "spawns" and bases.
        check: whether to refuse a scene that seems to have the wrong axis up or the wrong units. By default, True.
        floor: the names of the only objects or materials that may be walked on, in any case, with * for any text.
        walls: the names of what stops bots and sight, and is never walked on.
        pits: the names of what stops bots only, and is never walked on, such as water or glass.
        ignore: the names of what has no part in the scene.
        terrain: a cost for each name, as time for a unit of distance.
        costs: a cost for each triangle. An infinite one is never walked on.
        slope_cost: ground costs 1 + `slope_cost` × its rise over its run times as much. By default, 0.
        pixel: the distance between the pixels of a heightmap. By default, 1 m.
        heights: the heights of black and of white in a heightmap. By default, 0 and 25.5 m.
        doors: the names of objects that are doors, or `Door`s whose shapes are points round their feet.
        links, bases, spawns, flag, items, zones: as for `Level`, in place of those that the file has.
        name: for reports and replays. By default, the file's.
    """
    given = {key: value for key, value in locals().items() if value is not None and key not in ("source", "triangles")}
    if triangles is None and isinstance(source, Scene):
        return _changed(source, given)
    if triangles is None and isinstance(source, str) and (bundled := source.lower()) in BUNDLED_SCENES:
        source = getattr(import_module(f"fieldcraft.scenes.{bundled}"), bundled)()
    if triangles is None and isinstance(source, str | os.PathLike):
        return _from_file(os.fsdecode(source), given)
    parsed = source if isinstance(source, ParsedScene) else ParsedScene(as_soup(source, triangles))
    file = SourceFile(Path(str(given.get("name", parsed.name))))
    _refuse_heightmap_options(given)
    return _assembled(parsed, given, file)


def is_scene_source(source: object) -> bool:
    """Whether it is a scene, or names one, whatever the options."""
    if isinstance(source, Scene) or (isinstance(source, str) and source.lower() in BUNDLED_SCENES):
        return True
    return isinstance(source, str | os.PathLike) and _suffix(source) in SCENE_SUFFIXES


def load_any(source: PathLike | Level | Scene, *, scene: bool = False, **options: Any) -> Level | Scene:
    """A scene if `source` can only be one or `scene` says so, and else a flat level. Takes the keywords of both."""
    is_scene = scene or is_scene_source(source)
    if is_scene and isinstance(source, Level):
        raise ArgumentError(f"{source.name} is a flat level, and cannot be read as a scene.")
    load: Any = load_scene if is_scene else load_level
    unknown = sorted(options.keys() - inspect.signature(load).parameters.keys()) if options else []
    if is_scene and isinstance(links := options.get("links"), list) and any(isinstance(one, str) for one in links):
        unknown.append("links")  # a flat level takes names, and a scene only `Link`s
    if unknown:
        flags = " or ".join(f"--{name.replace('_', '-')}" for name in unknown)
        remedy = "Leave it out." if is_scene else "Add --scene to read an OBJ file or an image as a scene."
        raise ArgumentError(f"{source}: a {'scene' if is_scene else 'flat level'} has no use for {flags}. {remedy}")
    loaded: Level | Scene = load(source, **options)
    return loaded


def _suffix(path: PathLike) -> str:
    return Path(os.fsdecode(path).lower().removesuffix(".gz")).suffix


def _from_file(name: str, given: dict[str, Any]) -> Scene:
    file, suffix = SourceFile(Path(name)), _suffix(name)
    if os.path.isdir(name):  # noqa: PTH112 (unlike Path, it never raises)
        raise FileError(f"{name}: this is a folder. Give a scene's file in it.")
    if suffix == SAVED:
        return _changed(import_module("fieldcraft.scenes.archive").read_scene(name), given)
    reader = next((reader for reader, suffixes in _READERS.items() if suffix in suffixes), None)
    if reader is None:
        known = " ".join([*(suffix for suffixes in _READERS.values() for suffix in suffixes), SAVED])
        raise LevelError(
            f"{name}: the name does not end as a scene's file does. These can be read: {known}. "
            "Read a flat level with load_level, or without --scene."
        )
    module = import_module(f"fieldcraft.scenes.formats.{reader}")  # on demand: most bring a library of their own
    if reader != "heightmap":
        _refuse_heightmap_options(given)
    with within(name), np.errstate(all="ignore"):
        parsed: ParsedScene = module.read(file, given) if reader in ("heightmap", "quake3") else module.read(file)
    parsed.name = file.name if parsed.name == "scene" else parsed.name
    return _assembled(parsed, given, file)


def _assembled(parsed: ParsedScene, given: dict[str, Any], file: SourceFile) -> Scene:
    try:
        return assemble_scene(parsed, given, file)
    except LevelError as error:
        raise LevelError(f"{file.path}: {error}") from None


def _refuse_heightmap_options(given: Mapping[str, Any]) -> None:
    for option in sorted(given.keys() & {"pixel", "heights"}):
        raise ArgumentError(f"Among scenes, only a heightmap image has a use for {option}. Leave it out.")


def _changed(scene: Scene, given: dict[str, Any]) -> Scene:
    changes = {key: value for key, value in checked_markers(given).items() if key in given}
    for key, value in given.items():
        if key in ("scale", "name"):
            changes[key] = as_positive(value, "scale") if key == "scale" else str(value)
        elif key not in MARKER_KEYWORDS and not (
            isinstance(value, str | float | int) and value == vars(scene).get(key)
        ):
            raise ArgumentError(f"{scene.name} is built already, so its {key} cannot change. Load its geometry again.")
    return scene._with(**changes) if changes else scene


def as_soup(source: Any, triangles: Any) -> Floats:
    try:
        is_pair = triangles is None and isinstance(source, tuple | list) and len(source) == 2
        if is_pair and not np.shape(source[0]) == np.shape(source[1]) == (3, 3):  # which are two triangles
            source, triangles = source
        points, corners = np.asarray(source, float), None if triangles is None else np.asarray(triangles)
    except (TypeError, ValueError, OverflowError):
        points, corners = np.zeros(0), None
    if corners is None and points.shape[1:] == (3, 3):
        return points
    if corners is None or points.shape[1:] != (3,):
        raise ArgumentError(
            "A scene is a file, an (n, 3) array of vertices with an (m, 3) array of triangles, or an (n, 3, 3) array "
            f"of corners, not {reprlib.repr(source)}."
        )
    if corners.size and (corners.shape[1:] != (3,) or corners.dtype.kind not in "iu"):
        raise ArgumentError(f"triangles must be an (m, 3) array of whole numbers, not {reprlib.repr(triangles)}.")
    for index in corners[(corners < 0) | (corners >= len(points))][:1]:
        raise ArgumentError(f"A triangle has the corner {index}, but the vertices run from 0 to {len(points) - 1}.")
    return points[corners.astype(np.intp).reshape(-1, 3)]
