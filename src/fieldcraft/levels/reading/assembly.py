"""From a sketch to a level."""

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
from fieldcraft.levels.level import Door, Level
from fieldcraft.levels.outline import trace_cells
from fieldcraft.levels.reading.curves import Matrix, transformed
from fieldcraft.levels.reading.markers import door_of, markers_of
from fieldcraft.levels.reading.selection import contents
from fieldcraft.levels.reading.sketch import Cells, Piece, Sketch, is_area
from fieldcraft.levels.reading.smoothing import smoothed
from fieldcraft.levels.reading.sorting import is_declared, sort_pieces
from fieldcraft.levels.reading.source import Source
from fieldcraft.levels.shapes import Valid, hairlines, merged, rounded, united

_MARGIN = 0.05  # of open ground round walls that have no floor, as a share of their extent


def assemble(sketch: Sketch, source: Source) -> Level:
    sort_pieces(sketch, source)
    by_kind: dict[str | None, list[Piece]] = defaultdict(list)
    for piece in sketch.pieces:
        if piece.may_block or piece.kind == "floor" or piece.cost:
            by_kind[piece.kind].append(piece)
    smooth = source.options.smooth
    floors, walls = _floors(sketch, by_kind, source), by_kind["wall"]

    # Where floor and walls are cells of one grid, they are subtracted before tracing, which spares a slow overlay.
    grids = _masks(floors + [piece for piece in walls if isinstance(piece.shape, Cells)])
    cell_size = None
    if len(grids) == 1 and all(isinstance(piece.shape, Cells) for piece in floors):
        cells, frame = _masks(floors)[0]
        blocked = next((mask for mask, _ in _masks(walls)), np.zeros_like(cells))
        if not source.options.floor:
            _mention_other_ground(by_kind[None], cells | blocked, source)
        cells &= ~blocked
        walls = [piece for piece in walls if not isinstance(piece.shape, Cells)]
        floor, cell_size = rounded(_traced(cells, frame, smooth)), None if smooth else _cell_size(frame)
    else:
        floor = _area(floors, smooth)
    if floor.is_empty:
        raise LevelError(
            f"no floor is left to walk on. Name other layers with --walls or --floor. {contents(sketch.pieces)}"
        )

    doors: dict[tuple[str, bool], list[Piece]] = defaultdict(list)
    for i, piece in enumerate(by_kind["door"], 1):
        doors[door_of(piece, i)].append(piece)
    door_shapes = {door: _area(pieces, False, floor.bounds) for door, pieces in doors.items()}
    try:
        level = Level(
            Valid(floor),
            Valid(_area(walls, smooth, floor.bounds)),
            pits=Valid(_area(by_kind["pit"], smooth)),
            terrain=_terrain([piece for piece in sketch.pieces if piece.cost], smooth),
            doors=[Door(name, shape, is_open) for (name, is_open), shape in door_shapes.items() if shape],
            name=source.name,
            scale=sketch.scale,
            y_down=sketch.y_down,
            **markers_of(sketch.pieces, source),
        )
    except LevelError as error:
        raise LevelError(f"{str(error).removeprefix(source.name + ': ')} {contents(sketch.pieces)}") from None
    return level._with(_cell_size=cell_size)


def _mention_other_ground(unnamed: list[Piece], known: NDArray[np.bool_], source: Source) -> None:
    """A layer called "Floor" may be only the inside of a house, with grass in another layer all round it."""
    if any((tiles & ~known).sum() > known.sum() / 10 for tiles, _ in _masks(unnamed)):
        source.warn(f"many tiles lie beyond the floor. If bots may walk there, use --floor. {contents(unnamed)}")


def _floors(sketch: Sketch, by_kind: dict[str | None, list[Piece]], source: Source) -> list[Piece]:
    floors = by_kind["floor"]
    terrain = [piece for piece in by_kind["terrain"] if is_area(piece)]
    # Weighted triangles are the ground itself, and so is a tile of mud or water with no floor tile beneath it.
    triangles = [piece for piece in terrain if not isinstance(piece.shape, Cells) and _is_triangle(piece.shape)]
    if sketch.grey_is_cost and terrain and (len(triangles) == len(terrain) or not (floors or by_kind["wall"])):
        floors = floors + terrain
    else:
        floors = floors + [piece for piece in terrain if piece.fallback == "floor"]
    if floors:
        others = by_kind["terrain"] + by_kind["pit"] + by_kind["door"]
        return floors + [piece for piece in others if isinstance(piece.shape, Cells)]
    if sketch.page is not None:
        return [Piece(sketch.page)]
    source.warn("no shape is named as the floor, so the box round the others is. Use --floor to name one.")
    return [Piece(_open_ground(sketch.pieces, by_kind["wall"]))]


def _open_ground(pieces: list[Piece], walls: list[Piece]) -> BaseGeometry:
    """The box round everything, with room to walk round the outermost walls unless those close the level in."""
    shapes: Any = [piece.shape for piece in pieces if piece.kind not in (None, "ignore")]
    x0, y0, x1, y1 = bounds = tuple(map(float, shapely.total_bounds(shapes)))
    if not max(x1 - x0, y1 - y0) > 0:
        raise LevelError("the map has no geometry: its shapes have no size.")
    solid, frame = _area(walls, False, bounds), shapely.box(x0, y0, x1, y1)
    enclosed = united(shapely.polygons(shapely.get_exterior_ring(shapely.get_parts(solid)))).area - solid.area
    margin = 0 if enclosed > max(frame.area - solid.area, 1e-9 * frame.area) / 2 else _MARGIN * max(x1 - x0, y1 - y0)
    return shapely.box(x0 - margin, y0 - margin, x1 + margin, y1 + margin)


def _is_triangle(shape: BaseGeometry) -> bool:
    return bool(shapely.get_num_coordinates(shape) == 4)


def _masks(pieces: Sequence[Piece]) -> list[tuple[NDArray[np.bool_], Matrix]]:
    """The cells among `pieces`, as one mask for each frame."""
    values: dict[tuple[int, bytes], list[Cells]] = defaultdict(list)
    for piece in pieces:
        if isinstance(piece.shape, Cells):
            values[id(piece.shape.grid), piece.shape.frame.tobytes()].append(piece.shape)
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


def _area(pieces: Sequence[Piece], smooth: bool, bounds: Sequence[float] | None = None) -> MultiPolygon:
    """The union of `pieces`. Given the level's `bounds`, lines count as thin walls; else closed ones are filled."""
    traced = [_traced(cells, frame, smooth) for cells, frame in _masks(pieces)]
    drawn = [piece for piece in pieces if not isinstance(piece.shape, Cells)]
    if len(traced) == 1 and not drawn:
        return traced[0]
    shapes = np.array([piece.shape for piece in drawn], dtype=object)
    dimensions = shapely.get_dimensions(shapes)
    areas: list[Any] = [*traced, *shapes[dimensions == 2]]
    thin = []
    for piece, shape in itertools.compress(zip(drawn, shapes, strict=True), dimensions < 2):
        if bounds and shape.length and piece.width:
            areas.append(shape.buffer(piece.width / 2, cap_style="flat", join_style="mitre"))
        elif bounds and shape.length:
            thin.append(shape)
        elif rings := [line for line in shapely.get_parts(shape) if line.is_closed and len(line.coords) > 3]:
            areas.append(shapely.build_area(shapely.union_all(rings)))
        elif is_declared(piece) and not shape.is_empty:
            raise LevelError(f"{piece.place}: a {piece.kind} needs an area, but this is a {shape.geom_type}.")
    if thin and bounds:
        areas.append(hairlines(thin, bounds))
    return merged(areas, "a shape")


def _terrain(pieces: list[Piece], smooth: bool) -> list[tuple[Valid, float]]:
    """One patch a cost, unless order matters because pieces overlap. A declared feature stays a patch of its own."""
    runs = [(cost or 1.0, list(run)) for cost, run in itertools.groupby(pieces, lambda piece: piece.cost)]
    if all(is_declared(piece) and piece.kind == "terrain" and not piece.layers for piece in pieces):
        runs = [(piece.cost or 1.0, [piece]) for piece in pieces]
    elif len(runs) > 1 and not any(isinstance(piece.shape, Cells) for piece in pieces):
        shapes = np.array([piece.shape for piece in pieces if is_area(piece)], dtype=object)
        if np.isclose(united(shapes).area, shapely.area(shapes).sum(), rtol=1e-9, atol=0):
            in_order = itertools.groupby(sorted(pieces, key=lambda piece: piece.cost or 1.0), lambda piece: piece.cost)
            runs = [(cost or 1.0, list(run)) for cost, run in in_order if cost != 1]
    limits.check_limit(len(runs), limits.COSTS, "patches of terrain")
    return [(Valid(_area(run, smooth)), cost) for cost, run in runs]
