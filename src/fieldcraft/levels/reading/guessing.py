"""What shapes with no telling name are, judged by their colours and by how they lie."""

from typing import Any

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from fieldcraft.core.errors import LevelError
from fieldcraft.levels.reading.selection import contents
from fieldcraft.levels.reading.sketch import Piece, Sketch, is_area
from fieldcraft.levels.reading.source import Source
from fieldcraft.levels.shapes import repaired_each

_BLACK, _DARK, _WHITE = 26, 64, 250  # levels of grey


def by_colour(piece: Piece, sketch: Sketch) -> tuple[str | None, float | None]:
    """A kind and a cost. Black is wall and white is floor; in Dia, half as bright is twice as slow."""
    channels = bytes.fromhex(piece.colour[1:]) if piece.colour else b"\xff\x00\x00"
    grey = sum(channels) / 3
    if max(channels) - min(channels) > 8:
        return None, None
    if grey >= _WHITE:
        return "floor", None
    if not sketch.grey_is_cost:
        return ("wall", None) if grey < _DARK else (None, None)
    return ("wall", None) if grey < _BLACK else ("floor", round(255 / grey, 1))


def guess(sketch: Sketch, source: Source) -> None:
    """What the shapes without a telling name are, where the drawing leaves little doubt."""
    rest = [piece for piece in sketch.pieces if piece.kind is None and piece.visible and is_area(piece)]
    kinds = {piece.kind for piece in sketch.pieces}
    if not rest or "floor" in kinds:
        return
    shapes = repaired_each([piece.shape for piece in rest])
    largest = int(shapely.area(shapes).argmax())
    if "wall" in kinds:
        if _holds(shapes[largest], [piece.shape for piece in sketch.pieces if piece.kind == "wall"]):
            rest[largest].kind = "floor"
        if not source.options.walls:
            with_walls = {piece.layers for piece in sketch.pieces if piece.kind == "wall"}
            _mention_left_out([piece for piece in rest if piece.layers in with_walls], source)
        return

    painted = [by_colour(piece, sketch) for piece in rest]
    if "terrain" in kinds or any(kind == "wall" or cost for kind, cost in painted):
        for piece, (kind, cost) in zip(rest, painted, strict=True):
            piece.kind, piece.cost = kind, cost
        if rest[largest].kind is None and _holds(shapes[largest], shapes):
            rest[largest].kind = "floor"
        _mention_left_out(rest, source)
        return

    if len({piece.layers[-1:] for piece in rest}) > 1:
        raise unclear(sketch)
    if _holds(shapes[largest], shapes):
        reading, kind = "the outer shape is read as the floor, and those inside it as walls", "wall"
    elif shapely.get_num_geometries(shapely.union_all(shapes)) == 1:
        reading, kind, largest = "the shapes join up, and are read as the floor", "floor", 0
    else:
        reading, kind, largest = "the shapes are read as walls on open ground", "wall", -1
    for i, piece in enumerate(rest):
        piece.kind = "floor" if i == largest else kind
    if shapely.get_num_geometries(shapes).sum() > 1:
        source.warn(
            f"no name says what is wall or floor, so {reading}. Use --walls or --floor to say. {contents(rest)}"
        )


def _mention_left_out(pieces: list[Piece], source: Source) -> None:
    if left := [piece for piece in pieces if piece.kind is None]:
        source.warn(f"nothing says what {len(left)} of the shapes are, so they are left out. {contents(left)}")


def _holds(outer: BaseGeometry, shapes: Any) -> bool:
    """Whether nearly every shape has its middle inside the outline of `outer`."""
    shell = shapely.union_all(shapely.polygons(shapely.get_exterior_ring(shapely.get_parts(outer))))
    middles = shapely.point_on_surface(np.array(shapes, dtype=object))
    shapely.prepare(shell)
    return bool(shapely.covers(shell, middles).mean() >= 0.9)


def unclear(sketch: Sketch) -> LevelError:
    return LevelError(
        "it is not clear what is wall and what is floor. Name one or both with --walls and --floor, or in Python "
        f"walls= and floor=. {contents(sketch.pieces)}"
    )
