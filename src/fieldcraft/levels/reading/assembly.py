"""Unites the classified features of a parsed map into the floor, walls, terrain, doors and markers of a `Level`."""

import itertools
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
import shapely
from numpy.typing import NDArray
from shapely import MultiPolygon
from shapely.geometry.base import BaseGeometry

from fieldcraft.core.errors import LevelError, suggest
from fieldcraft.levels import limits
from fieldcraft.levels.data import Door
from fieldcraft.levels.level import TEAMS, Level
from fieldcraft.levels.reading.classification import classify, is_declared, team_of
from fieldcraft.levels.reading.common_names import MARKERS, as_flag, kind_named
from fieldcraft.levels.reading.curves import Matrix, transformed
from fieldcraft.levels.reading.options import list_names
from fieldcraft.levels.reading.parsed_map import GridCells, MapFeature, ParsedMap, is_area
from fieldcraft.levels.reading.source_file import SourceFile
from fieldcraft.levels.shapes import ValidPolygons, hairlines, merged, rounded, united
from fieldcraft.levels.tracing import smoothed, trace_cells

_MARGIN = 0.05  # of open ground round walls that have no floor, as a share of their extent


def assemble(parsed: ParsedMap, source: SourceFile) -> Level:
    classify(parsed, source)
    by_kind: dict[str | None, list[MapFeature]] = defaultdict(list)
    for feature in parsed.features:
        if feature.may_block or feature.kind == "floor" or feature.cost:
            by_kind[feature.kind].append(feature)
    smooth = source.options.smooth
    floors, walls = _floors(parsed, by_kind, source), by_kind["wall"]

    # Where floor and walls are cells of one grid, they are subtracted before tracing, which spares a slow overlay.
    grids = _masks(floors + [feature for feature in walls if isinstance(feature.shape, GridCells)])
    cell_size = None
    if len(grids) == 1 and all(isinstance(feature.shape, GridCells) for feature in floors):
        cells, frame = _masks(floors)[0]
        blocked = next((mask for mask, _ in _masks(walls)), np.zeros_like(cells))
        if not source.options.floor:
            _mention_other_ground(by_kind[None], cells | blocked, source)
        cells &= ~blocked
        walls = [feature for feature in walls if not isinstance(feature.shape, GridCells)]
        floor, cell_size = rounded(_traced(cells, frame, smooth)), None if smooth else _cell_size(frame)
    else:
        floor = _area(floors, smooth)
    if floor.is_empty:
        raise LevelError(
            f"no floor is left to walk on. Name other layers with --walls or --floor. {list_names(parsed.features)}"
        )

    doors: dict[tuple[str, bool], list[MapFeature]] = defaultdict(list)
    for i, feature in enumerate(by_kind["door"], 1):
        doors[door_of(feature, i)].append(feature)
    door_shapes = {door: _area(features, False, floor.bounds) for door, features in doors.items()}
    try:
        level = Level(
            ValidPolygons(floor),
            ValidPolygons(_area(walls, smooth, floor.bounds)),
            pits=ValidPolygons(_area(by_kind["pit"], smooth)),
            terrain=_terrain([feature for feature in parsed.features if feature.cost], smooth),
            doors=[Door(name, shape, is_open) for (name, is_open), shape in door_shapes.items() if shape],
            name=source.name,
            scale=parsed.scale,
            y_down=parsed.y_down,
            **markers_of(parsed.features, source),
        )
    except LevelError as error:
        raise LevelError(f"{str(error).removeprefix(source.name + ': ')} {list_names(parsed.features)}") from None
    return level._with(_cell_size=cell_size)


def _mention_other_ground(unnamed: list[MapFeature], known: NDArray[np.bool_], source: SourceFile) -> None:
    """A layer called "Floor" may be only the inside of a house, with grass in another layer all round it."""
    if any((tiles & ~known).sum() > known.sum() / 10 for tiles, _ in _masks(unnamed)):
        source.warn(f"many tiles lie beyond the floor. If bots may walk there, use --floor. {list_names(unnamed)}")


def _floors(parsed: ParsedMap, by_kind: dict[str | None, list[MapFeature]], source: SourceFile) -> list[MapFeature]:
    floors = by_kind["floor"]
    terrain = [feature for feature in by_kind["terrain"] if is_area(feature)]
    # Weighted triangles are the ground itself, and so is a tile of mud or water with no floor tile beneath it.
    triangles = [
        feature for feature in terrain if not isinstance(feature.shape, GridCells) and _is_triangle(feature.shape)
    ]
    if parsed.grey_is_cost and terrain and (len(triangles) == len(terrain) or not (floors or by_kind["wall"])):
        floors = floors + terrain
    else:
        floors = floors + [feature for feature in terrain if feature.fallback == "floor"]
    if floors:
        others = by_kind["terrain"] + by_kind["pit"] + by_kind["door"]
        return floors + [feature for feature in others if isinstance(feature.shape, GridCells)]
    if parsed.page is not None:
        return [MapFeature(parsed.page)]
    source.warn("no shape is named as the floor, so the box round the others is. Use --floor to name one.")
    return [MapFeature(_open_ground(parsed.features, by_kind["wall"]))]


def _open_ground(features: list[MapFeature], walls: list[MapFeature]) -> BaseGeometry:
    """The box round everything, with room to walk round the outermost walls unless those close the level in."""
    shapes: Any = [feature.shape for feature in features if feature.kind not in (None, "ignore")]
    x0, y0, x1, y1 = bounds = tuple(map(float, shapely.total_bounds(shapes)))
    if not max(x1 - x0, y1 - y0) > 0:
        raise LevelError("the map has no geometry: its shapes have no size.")
    solid, frame = _area(walls, False, bounds), shapely.box(x0, y0, x1, y1)
    enclosed = united(shapely.polygons(shapely.get_exterior_ring(shapely.get_parts(solid)))).area - solid.area
    margin = 0 if enclosed > max(frame.area - solid.area, 1e-9 * frame.area) / 2 else _MARGIN * max(x1 - x0, y1 - y0)
    return shapely.box(x0 - margin, y0 - margin, x1 + margin, y1 + margin)


def _is_triangle(shape: BaseGeometry) -> bool:
    return bool(shapely.get_num_coordinates(shape) == 4)


def _masks(features: Sequence[MapFeature]) -> list[tuple[NDArray[np.bool_], Matrix]]:
    """The cells among `features`, as one mask for each frame."""
    values: dict[tuple[int, bytes], list[GridCells]] = defaultdict(list)
    for feature in features:
        if isinstance(feature.shape, GridCells):
            values[id(feature.shape.grid), feature.shape.frame.tobytes()].append(feature.shape)
    masks: dict[bytes, tuple[NDArray[np.bool_], Matrix]] = {}
    for (_, frame), cells in values.items():
        mask = np.isin(cells[0].grid, [one.value for one in cells])
        masks[frame] = (mask | masks[frame][0] if frame in masks else mask, cells[0].frame)
    return list(masks.values())


def _traced(cells: NDArray[np.bool_], frame: Matrix, smooth: bool) -> MultiPolygon:
    outline = trace_cells(cells)
    return transformed(smoothed(outline) if smooth else outline, frame)


def _cell_size(frame: Matrix) -> float | None:
    """The side of the cells, if they are upright squares and one has a corner at (0, 0)."""
    (size, skew, x), (other_skew, height, y) = frame[:2].tolist()
    aligned = all(abs(start / size - round(start / size)) < 1e-6 for start in (x, y)) if size > 0 else False
    return size if aligned and size == abs(height) and skew == other_skew == 0 else None


def _area(features: Sequence[MapFeature], smooth: bool, bounds: Sequence[float] | None = None) -> MultiPolygon:
    """The union of `features`. Given the level's `bounds`, lines count as thin walls; else closed ones are filled."""
    traced = [_traced(cells, frame, smooth) for cells, frame in _masks(features)]
    drawn = [feature for feature in features if not isinstance(feature.shape, GridCells)]
    if len(traced) == 1 and not drawn:
        return traced[0]
    shapes = np.array([feature.shape for feature in drawn], dtype=object)
    dimensions = shapely.get_dimensions(shapes)
    areas: list[Any] = [*traced, *shapes[dimensions == 2]]
    thin = []
    for feature, shape in itertools.compress(zip(drawn, shapes, strict=True), dimensions < 2):
        if bounds and shape.length and feature.width:
            areas.append(shape.buffer(feature.width / 2, cap_style="flat", join_style="mitre"))
        elif bounds and shape.length:
            thin.append(shape)
        elif rings := [line for line in shapely.get_parts(shape) if line.is_closed and len(line.coords) > 3]:
            areas.append(shapely.build_area(shapely.union_all(rings)))
        elif is_declared(feature) and not shape.is_empty:
            raise LevelError(f"{feature.place}: a {feature.kind} needs an area, but this is a {shape.geom_type}.")
    if thin and bounds:
        areas.append(hairlines(thin, bounds))
    return merged(areas, "a shape")


def _terrain(features: list[MapFeature], smooth: bool) -> list[tuple[ValidPolygons, float]]:
    """One patch a cost, unless order matters because features overlap. A declared feature stays a patch of its own."""
    runs = [(cost or 1.0, list(run)) for cost, run in itertools.groupby(features, lambda feature: feature.cost)]
    if all(is_declared(feature) and feature.kind == "terrain" and not feature.layers for feature in features):
        runs = [(feature.cost or 1.0, [feature]) for feature in features]
    elif len(runs) > 1 and not any(isinstance(feature.shape, GridCells) for feature in features):
        shapes = np.array([feature.shape for feature in features if is_area(feature)], dtype=object)
        if np.isclose(united(shapes).area, shapely.area(shapes).sum(), rtol=1e-9, atol=0):
            in_order = itertools.groupby(
                sorted(features, key=lambda feature: feature.cost or 1.0), lambda feature: feature.cost
            )
            runs = [(cost or 1.0, list(run)) for cost, run in in_order if cost != 1]
    limits.check_limit(len(runs), limits.COSTS, "patches of terrain")
    return [(ValidPolygons(_area(run, smooth)), cost) for cost, run in runs]


def markers_of(features: list[MapFeature], source: SourceFile) -> dict[str, Any]:
    """Keywords for `Level`. Another game's "spawn", which names neither of our teams, is left out."""
    found: dict[tuple[str, str], list[tuple[MapFeature, list[float]]]] = {}
    items, zones = [], []
    for feature in features:
        if feature.kind not in MARKERS or isinstance(feature.shape, GridCells) or feature.shape.is_empty:
            continue
        shape = feature.shape if shapely.get_dimensions(feature.shape) == 0 else feature.shape.envelope.centroid
        points = shapely.get_coordinates(shape).tolist()
        if feature.kind == "item":
            items += [(item, point) for point in points if (item := _item(feature))]
        elif feature.kind == "zone":
            zones += points
        elif team := ("both" if feature.kind == "flag" else _team(feature)):
            found.setdefault((feature.kind, team), []).extend((feature, point) for point in points)

    def only(kind: str, team: str, title: str) -> list[float] | None:
        marks = found.get((kind, team), [])
        marks = [mark for mark in marks if is_declared(mark[0])] or marks
        if len(marks) > 1 and is_declared(marks[1][0]):
            raise LevelError(f"{marks[1][0].place}: this is a second {title}. Keep one.")
        if len(marks) > 1:
            source.warn(f"{len(marks)} shapes are named as the {title}, so none is used. Keep one.")
        return marks[0][1] if len(marks) == 1 else None

    return {
        "bases": {team: point for team in TEAMS if (point := only("base", team, f"base of {team}"))},
        "spawns": {team: [point for _, point in found["spawn", team]] for team in TEAMS if ("spawn", team) in found},
        "flag": only("flag", "both", "flag"),
        "items": items,
        "zones": zones,
    }


def door_of(feature: MapFeature, number: int) -> tuple[str, bool]:
    """A door's name, and whether it is open. Pieces with one name make one door."""
    tiles = feature.layers[0] if isinstance(feature.shape, GridCells) and feature.layers else f"door {number}"
    name = feature.properties.get("name") or (feature.names[-1] if feature.names else "")
    written = feature.properties.get("open")
    is_open = True if written is None else as_flag(written)
    if is_open is None:
        raise LevelError(f"{feature.place}: a door's 'open' must be true or false, not {written!r}.")
    unnamed = not name or (str(name).lower() == "door" and "name" not in feature.properties)
    return tiles if unnamed else str(name), is_open


def _team(feature: MapFeature) -> str | None:
    team = team_of(feature)
    if team not in TEAMS and is_declared(feature):
        cause = f"there is no team '{team}'" if team else f"a {feature.kind} needs a 'team'"
        raise LevelError(f"{feature.place}: {cause}. {suggest(team, TEAMS)}")
    return team if team in TEAMS else None


def _item(feature: MapFeature) -> str | None:
    """A name stands for the item only on a shape whose class or kind is "item": many games have an "Items" layer."""
    named = [name for name in feature.names if not kind_named(name)]
    item = feature.properties.get("item") or (named[-1] if named and len(named) < len(feature.names) else None)
    if item is None and is_declared(feature):
        raise LevelError(f"{feature.place}: an item needs an 'item' that says what it is, such as 'health'.")
    return None if item is None else str(item)
