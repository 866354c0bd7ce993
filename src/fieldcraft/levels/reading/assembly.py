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

from fieldcraft.core.errors import LevelError
from fieldcraft.levels import limits
from fieldcraft.levels.data import Door
from fieldcraft.levels.level import Level
from fieldcraft.levels.low_walls import LOW_WALL_HEIGHT
from fieldcraft.levels.reading.cells import CellMask, GridCells, masks
from fieldcraft.levels.reading.classification import classify
from fieldcraft.levels.reading.common_names import as_cost, as_flag
from fieldcraft.levels.reading.explanation import explain
from fieldcraft.levels.reading.links import links_of
from fieldcraft.levels.reading.markers import markers_of
from fieldcraft.levels.reading.naming import is_declared
from fieldcraft.levels.reading.options import list_names
from fieldcraft.levels.reading.parsed_map import MapFeature, ParsedMap, is_area, is_triangle
from fieldcraft.levels.reading.source_file import SourceFile
from fieldcraft.levels.shapes import ValidPolygons, hairlines, merged, polygons_of, rounded, united

_MARGIN = 0.05  # of open ground round walls that have no floor, as a share of their extent
_KERB = 0.25  # metres: a low wall under this height hides nobody


def assemble(parsed: ParsedMap, source: SourceFile) -> Level:
    classify(parsed, source)
    by_kind: dict[str | None, list[MapFeature]] = defaultdict(list)
    for feature in parsed.features:
        if feature.may_block or feature.kind == "floor" or feature.cost:
            by_kind[feature.kind].append(feature)
    smooth = source.options.smooth
    floors = _floors(parsed, by_kind, source)
    walls, low = ([wall for wall in by_kind["wall"] if wall.is_low == is_low] for is_low in (False, True))
    # A door that an option names is a way through, even where the author left wall beneath it.
    openings = [feature for feature in by_kind["door"] if feature.reason.basis == "option"]

    # Where floor and walls are cells of one grid, they are subtracted before tracing, which spares a slow overlay.
    ground, solid = _masks(floors), _masks(walls)
    cell_size = None
    if _are_one_grid(ground + solid) and all(isinstance(feature.shape, GridCells) for feature in floors):
        blocked = solid[0].cells if solid else np.zeros_like(ground[0].cells)
        if not source.options.floor:
            _mention_other_ground(by_kind[None], ground[0].cells | blocked, source)
        if not openings:
            ground[0].cells[blocked] = False
            walls = [feature for feature in walls if not isinstance(feature.shape, GridCells)]
        floor, cell_size = rounded(ground[0].traced(smooth)), None if smooth else ground[0].cell_size()
    else:
        floor = _area(floors, smooth)
    if floor.is_empty:
        raise LevelError(
            f"no floor is left to walk on. Name other layers with --walls or --floor. {list_names(parsed.features)}"
        )
    wall_shapes = _area(walls, smooth, floor.bounds)
    low_walls = [(_area(some, smooth, floor.bounds), height) for some, height in _by_height(low, parsed, source)]
    if openings:
        gaps = _area(openings, False, floor.bounds)
        wall_shapes = polygons_of(wall_shapes - gaps)
        low_walls = [(polygons_of(shape - gaps), height) for shape, height in low_walls]

    try:
        level = Level(
            ValidPolygons(floor),
            ValidPolygons(wall_shapes),
            pits=ValidPolygons(_area(by_kind["pit"], smooth)),
            low_walls=[(ValidPolygons(shape), height) for shape, height in low_walls],
            terrain=_terrain([feature for feature in parsed.features if feature.cost], smooth),
            doors=_doors(by_kind["door"], floor.bounds),
            objects=parsed.objects,
            name=source.name,
            scale=parsed.scale,
            y_down=parsed.y_down,
            **markers_of(parsed.features, source),
        )
    except LevelError as error:
        raise LevelError(f"{str(error).removeprefix(source.name + ': ')} {list_names(parsed.features)}") from None
    links = links_of(parsed, level.walkable, source)
    source.account.extend(explain(parsed.features))
    return level._with(_cell_size=cell_size, links=links)


def _by_height(walls: list[MapFeature], parsed: ParsedMap, source: SourceFile) -> list[tuple[list[MapFeature], float]]:
    """Low walls in groups of one height. Those of a native file stay apart, as they were saved."""
    scale = source.options.scale or parsed.scale
    groups: dict[tuple[float, int], list[MapFeature]] = defaultdict(list)
    for number, wall in enumerate(walls, 1):
        written, is_native = wall.properties.get("height"), wall.properties.get("kind") == "low wall"
        height = as_cost(written)
        if height is None and written is not None:
            source.warn(f"{wall.place}: the height {written!r} is left out, because it is not a number above zero.")
        elif height and height < _KERB * scale and not is_native:
            source.warn(
                f"{wall.place}: a low wall's height is in the level's units, so {height:g} is only "
                f"{height / scale:.2g} m. A metre is {scale:g} units."
            )
        groups[height or LOW_WALL_HEIGHT * scale, number * (is_native and not wall.layers)].append(wall)
    return [(some, height) for (height, _), some in groups.items()]


def _masks(features: Sequence[MapFeature]) -> list[CellMask]:
    return masks(feature.shape for feature in features)


def _are_one_grid(found: list[CellMask]) -> bool:
    return len({(mask.frame.tobytes(), mask.cells.shape) for mask in found}) == 1


def _mention_other_ground(unnamed: list[MapFeature], known: NDArray[np.bool_], source: SourceFile) -> None:
    """A layer called "Floor" may be only the inside of a house, with grass in another layer all round it."""
    others = [] if known.all() else [mask.cells for mask in _masks(unnamed) if mask.cells.shape == known.shape]
    if any((tiles & ~known).sum() > known.sum() / 10 for tiles in others):
        source.warn(f"many tiles lie beyond the floor. If bots may walk there, use --floor. {list_names(unnamed)}")


def _floors(parsed: ParsedMap, by_kind: dict[str | None, list[MapFeature]], source: SourceFile) -> list[MapFeature]:
    floors = by_kind["floor"]
    terrain = [feature for feature in by_kind["terrain"] if is_area(feature)]
    # Weighted triangles are the ground itself, and so is a tile of mud or water with no floor tile beneath it.
    if parsed.grey_is_cost and terrain and (all(map(is_triangle, terrain)) or not (floors or by_kind["wall"])):
        floors = floors + terrain
    else:
        floors = floors + [feature for feature in terrain if feature.fallback == "floor"]
    if floors:
        others = by_kind["terrain"] + by_kind["pit"] + by_kind["door"]
        others += [wall for wall in by_kind["wall"] if wall.is_low]
        return floors + [feature for feature in others if isinstance(feature.shape, GridCells)]
    if parsed.page is not None:
        source.account.append("floor: the whole map or page, because no part of it is the floor")
        return [MapFeature(parsed.page)]
    source.warn("no shape is named as the floor, so the box round the others is. Use --floor to name one.")
    return [MapFeature(_open_ground(parsed.features, by_kind["wall"]))]


def _open_ground(features: list[MapFeature], walls: list[MapFeature]) -> BaseGeometry:
    """The box round everything, with room to walk round the outermost walls unless those close the level in."""
    shapes: Any = [feature.shape for feature in features if feature.kind not in (None, "ignore") or feature.marker]
    x0, y0, x1, y1 = bounds = tuple(map(float, shapely.total_bounds(shapes)))
    if not max(x1 - x0, y1 - y0) > 0:
        raise LevelError("the map has no geometry: its shapes have no size.")
    solid, frame = _area(walls, False, bounds), shapely.box(x0, y0, x1, y1)
    enclosed = united(shapely.polygons(shapely.get_exterior_ring(shapely.get_parts(solid)))).area - solid.area
    margin = 0 if enclosed > max(frame.area - solid.area, 1e-9 * frame.area) / 2 else _MARGIN * max(x1 - x0, y1 - y0)
    return shapely.box(x0 - margin, y0 - margin, x1 + margin, y1 + margin)


def _area(features: Sequence[MapFeature], smooth: bool, bounds: Sequence[float] | None = None) -> MultiPolygon:
    """The union of `features`. Given the level's `bounds`, lines count as thin walls; else closed ones are filled."""
    if not features:
        return MultiPolygon()
    traced = [mask.traced(smooth) for mask in _masks(features)]
    drawn = [feature for feature in features if not isinstance(feature.shape, GridCells)]
    if len(traced) == 1 and not drawn:
        return traced[0]
    shapes = np.array([feature.shape for feature in drawn], dtype=object)
    dimensions = shapely.get_dimensions(shapes)
    areas: list[Any] = [*traced, *shapes[dimensions == 2]]
    thin = []
    for feature, shape in itertools.compress(zip(drawn, shapes, strict=True), dimensions < 2):
        if bounds and shape.length:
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


def _doors(features: list[MapFeature], bounds: Sequence[float]) -> list[Door]:
    """Pieces with one name make one door."""
    pieces: dict[tuple[str, bool], list[MapFeature]] = defaultdict(list)
    for number, feature in enumerate(features, 1):
        written = feature.properties.get("open")
        is_open = True if written is None else as_flag(written)
        if is_open is None:
            raise LevelError(f"{feature.place}: a door's 'open' must be true or false, not {written!r}.")
        pieces[_door_name(feature, number), is_open].append(feature)
    doors = []
    taken = {name for name, _ in pieces}
    for (name, is_open), some in pieces.items():
        shape = _area(some, False, bounds)
        # Tiles have no names of their own, so unless their layer is named as a door, each patch is one.
        if len(shape.geoms) > 1 and all(isinstance(one.shape, GridCells) and _is_one_of_many(one) for one in some):
            patches = sorted(shape.geoms, key=lambda patch: patch.bounds[1::-1])
            free = (one for i in itertools.count(1) if (one := f"{name} {i}") not in taken)
            doors += [Door(one, patch, is_open) for patch, one in zip(patches, free, strict=False)]
            taken.update(door.name for door in doors)
        elif shape:
            doors.append(Door(name, shape, is_open))
    return doors


def _is_one_of_many(door: MapFeature) -> bool:
    """Whether what made it a door names a sort of thing, so that others of that sort are other doors."""
    return door.reason.basis == "option" or door.is_counted


def _door_name(feature: MapFeature, number: int) -> str:
    if name := feature.properties.get("name"):
        return str(name)
    is_tiles = isinstance(feature.shape, GridCells)
    name = feature.name if _is_one_of_many(feature) or not feature.names else feature.names[-1]
    if name and name.lower() != "door":
        return name
    if is_tiles and _is_one_of_many(feature):
        return "door"
    return feature.layers[0] if is_tiles and feature.layers else f"door {number}"
