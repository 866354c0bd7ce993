"""Checks the options of `load_scene`, and builds a `Scene` from them and from what a reader found."""

import math
import re
import reprlib
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fieldcraft.core.checks import MAX_COORDINATE, as_place, as_positive
from fieldcraft.core.errors import ArgumentError, LevelError
from fieldcraft.levels.level import listed
from fieldcraft.levels.limits import check_limit
from fieldcraft.levels.reading.options import as_axis
from fieldcraft.levels.reading.source_file import SourceFile, within
from fieldcraft.navmesh.finished.build import FinishedGround, weld
from fieldcraft.navmesh.mesh import NONE
from fieldcraft.navmesh.voxels.build import BuildSettings, Soup, TooLargeError, VoxelGround, voxelise
from fieldcraft.primitives.tables import Floats
from fieldcraft.scenes import diagnosis
from fieldcraft.scenes.frames import inward, normals_of
from fieldcraft.scenes.ground import SceneGround
from fieldcraft.scenes.markers import checked_markers, markers_named, placed_doors
from fieldcraft.scenes.naming import name_triangles
from fieldcraft.scenes.parsed import FLOOR, MAX_TRIANGLES, STOPS_BODIES, STOPS_SIGHT, ParsedScene
from fieldcraft.scenes.scene import Scene

DEFAULT_METRES = {"height": 2.0, "climb": 0.9, "cell": 0.1, "max_drop": 0.0, "gap": 0.0}
_NAVMESH = re.compile(r"(?i)nav(igation)?[\s_.-]*mesh|\.nav$")
_UPRIGHT = 0.02  # the share of a finished mesh that may be nearly upright


def assemble_scene(parsed: ParsedScene, given: Mapping[str, Any], source: SourceFile) -> Scene:
    check_limit(len(parsed.triangles), MAX_TRIANGLES, "triangles", "Use the level's collision geometry.")
    if not len(parsed.triangles):
        raise LevelError("there are no triangles in the scene.")
    if not (np.abs(parsed.triangles) <= MAX_COORDINATE).all():
        raise LevelError(f"every coordinate must be a finite number within ±{MAX_COORDINATE:g}.")
    with within(""):  # a fault in these is the file's, and not the caller's
        named = markers_named(parsed.empties, source)
    options = named | parsed.options | dict(given)
    up, scale = as_axis(options.get("up", "y")), as_positive(options.get("scale", 1.0), "scale")
    settings, markers = checked_settings(options, scale), checked_markers(options)
    slope_cost = as_positive(options.get("slope_cost", 0.0), "slope_cost", or_zero=True)
    flags, costs, doors, objects = name_triangles(parsed, options, source)
    costs = np.where(flags & FLOOR, costs * _own_costs(options.get("costs"), len(costs)), math.inf)
    triangles, stops = inward(parsed.triangles, up), flags & STOPS_BODIES > 0
    if not stops.any():
        raise LevelError("there is no walkable ground: every triangle is left out.")
    seeds, anchors = (inward(points, up).reshape(-1, 3) for points in _seeds_and_anchors(options, markers))
    is_checked = bool(options.get("check", True))

    ground: VoxelGround | FinishedGround
    finished = _finished(parsed, triangles, stops & (costs < math.inf), options.get("navmesh"), source)
    if finished is not None:
        if settings.max_drop:
            raise LevelError("a finished navmesh has no walls to tell its ledges by. Leave max_drop out, or add links.")
        _check_frame(diagnosis.outlook_of(triangles[finished], settings.slope), up, settings, is_checked, source)
        ground = weld(triangles[finished], costs[finished], settings, slope_cost, source.warn)
        if not finished.all():  # the navmesh floats over the real floor
            flags = np.where(finished, 0, flags)
    else:
        solids = np.full(len(triangles), NONE, np.int32) if parsed.solids is None else parsed.solids
        soup = Soup(triangles[stops], costs[stops], solids[stops])
        _check_frame(outlook := diagnosis.outlook_of(soup.triangles, settings.slope), up, settings, is_checked, source)
        if outlook.up == 0 < outlook.down:
            source.warn("the ground faces down and nothing faces up, so every triangle is turned over.")
            soup = soup._replace(triangles=soup.triangles[:, ::-1])
        ground = _built(soup, settings, anchors if len(seeds) else None, up, source)
        if parsed.overhangs:
            ground.floors.is_ledge[:] = False
    source.account.append(f"frame: {up} is up, and a metre is {scale:g} of its units")
    doors_in_plan, door_heights = placed_doors(doors, up, settings.cell)
    scene = Scene(
        SceneGround(ground, settings, slope_cost, triangles[flags & STOPS_SIGHT > 0], seeds, anchors),
        name=str(options.get("name", parsed.name)),
        up=up,
        scale=scale,
        doors=doors_in_plan,
        objects=tuple(objects),
        _door_heights=door_heights,
        **markers,
    )
    scene = scene if parsed.finish is None else parsed.finish(scene, source)
    scene._explanation = tuple(sorted(dict.fromkeys(source.account), key=lambda line: line.startswith("note")))
    return scene


def checked_settings(options: Mapping[str, Any], scale: float) -> BuildSettings:
    lengths = {
        name: as_positive(options.get(name, metres * scale), name, or_zero=name not in ("height", "cell"))
        for name, metres in DEFAULT_METRES.items()
    }
    if "climb" not in options:
        lengths["climb"] = min(lengths["climb"], lengths["height"] / 2)
    settings = BuildSettings(slope=as_positive(options.get("slope", 45.0), "slope", or_zero=True), **lengths)
    if settings.slope >= 90:
        raise ArgumentError(f"slope is in degrees, and must be under 90, not {settings.slope:g}.")
    if settings.climb >= settings.height:
        raise ArgumentError(f"climb must be less than the height of {settings.height:g}, not {settings.climb:g}.")
    if not 1e-9 <= settings.cell <= MAX_COORDINATE or settings.height > 1e4 * settings.cell:
        raise ArgumentError(
            f"a cell of {settings.cell:g} does not suit a height of {settings.height:g}. Try a twentieth."
        )
    if settings.gap > 100 * settings.cell:
        raise ArgumentError(f"gap must be at most 100 cells, which is {100 * settings.cell:g}, not {settings.gap:g}.")
    return settings


def _own_costs(costs: Any, count: int) -> Floats:
    try:
        array = np.ones(count) if costs is None else np.asarray(costs, float)
    except (TypeError, ValueError):
        array = np.zeros(0)
    if array.shape != (count,) or not (array > 0).all():
        raise ArgumentError(f"costs must hold a number above zero for each of the {count:,} triangles.")
    return array


def _seeds_and_anchors(options: Mapping[str, Any], markers: Mapping[str, Any]) -> tuple[list[Any], list[Any]]:
    starts = [*(point for points in markers["spawns"].values() for point in points), *markers["bases"].values()]
    wanted = options.get("reachable_from")
    if isinstance(wanted, str) and wanted != "spawns":
        raise ArgumentError(f"reachable_from must be 'spawns' or a list of points, not {reprlib.repr(wanted)}.")
    points = () if wanted is None else starts if isinstance(wanted, str) else listed(wanted, "reachable_from")
    seeds = [as_place(point, "each point of reachable_from") for point in points]
    if wanted is not None and not seeds:
        raise LevelError("there are no spawns or other points for the ground to be reachable from. Give some.")
    others = [*(point for _, point in markers["items"]), *markers["zones"], *filter(None, [markers["flag"]])]
    return seeds, [*seeds, *starts, *others, *(end for link in markers["links"] for end in (link.start, link.end))]


def _finished(
    parsed: ParsedScene, triangles: Floats, floors: NDArray[np.bool_], wanted: Any, source: SourceFile
) -> NDArray[np.bool_] | None:
    """Which triangles are a finished navmesh; None if the scene is raw geometry."""
    if wanted is not None and not isinstance(wanted, bool | np.bool_):
        raise ArgumentError(f"navmesh must be True, False or None, not {reprlib.repr(wanted)}.")
    if wanted is not None and not wanted:
        return None
    named = [i for i, part in enumerate(parsed.parts) if any(map(_NAVMESH.search, part.names))]
    if not (wanted or named or _NAVMESH.search(parsed.name)):
        return None
    chosen = floors & np.isin(parsed.part_of, named) if named and parsed.part_of is not None else floors
    if wanted and not chosen.any():
        raise LevelError("there is no walkable ground: no triangle of the navmesh is a floor.")
    normals = normals_of(triangles[chosen])
    areas = np.linalg.norm(normals, axis=1)
    is_sheet = chosen.any() and areas[np.abs(normals[:, 2]) < 0.2 * areas].sum() <= _UPRIGHT * areas.sum()
    if not (wanted or is_sheet):
        return None
    why = "of --navmesh" if wanted else "it is named so and has no walls"
    source.account.append(f"ground: a finished navmesh of {chosen.sum():,} triangles, used as it is, because {why}")
    return chosen


def _check_frame(
    outlook: diagnosis.Outlook, up: str, settings: BuildSettings, is_checked: bool, source: SourceFile
) -> None:
    if not is_checked:
        return
    remark, is_sure = diagnosis.wrong_axis(outlook, up) or (diagnosis.too_small(outlook, settings), True)
    if remark and is_sure:
        raise LevelError(f"{remark} If the scene is meant so, use check=False (--no-check).")
    if remark:
        source.warn(remark)


def _built(soup: Soup, settings: BuildSettings, seeds: Floats | None, up: str, source: SourceFile) -> VoxelGround:
    try:
        ground = voxelise(soup, settings, seeds)
    except TooLargeError as error:
        raise LevelError(diagnosis.too_large(error, soup.triangles, settings)) from None
    if ground is None:
        floors = soup.triangles[soup.costs < math.inf]
        raise LevelError(diagnosis.no_ground(soup.triangles, floors, up, settings, seeds is not None))
    height, climb, slope, cell, *_ = settings
    source.account.append(
        f"ground: built from {len(soup.triangles):,} triangles in cells of {cell:g}, for a height of {height:g}, "
        f"a climb of {climb:g} and a slope of {slope:g}°"
    )
    return ground
