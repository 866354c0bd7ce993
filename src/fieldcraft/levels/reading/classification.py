"""Decides what each feature of a map is: by options and names, failing those by colour or nesting, and then checks."""

from typing import Any

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from fieldcraft.core.errors import LevelError
from fieldcraft.levels.reading.common_names import words_of
from fieldcraft.levels.reading.floor_check import SET_ASIDE, check_floor
from fieldcraft.levels.reading.naming import SOLID, is_doubtful, name_kinds
from fieldcraft.levels.reading.options import list_names
from fieldcraft.levels.reading.paint import (
    PAPER,
    add_strokes,
    by_colour,
    coats,
    is_dark,
    is_white,
    leave_out_unseen,
    paint,
)
from fieldcraft.levels.reading.parsed_map import NO_REASON, MapFeature, ParsedMap, Reason, has_extent, is_area
from fieldcraft.levels.reading.source_file import SourceFile
from fieldcraft.levels.shapes import repaired_each

_HOLDER = Reason("other", "it holds the other shapes")


def classify(parsed: ParsedMap, source: SourceFile) -> None:
    """Set `kind`, `cost`, `marker` and `reason` on each feature."""
    if not parsed.features:
        raise LevelError("the map has no geometry: there is not one tile or shape in it. Draw a floor or some walls.")
    name_kinds(parsed, source)
    if parsed.is_drawing:
        leave_out_unseen(parsed, source)
        _doubt_black_floor(parsed, source)
    has_walls = any(not (wall.is_low and wall.reason.basis == "option") for wall in parsed.of_kind("wall"))
    if parsed.may_guess and not has_walls and not source.options.floor:
        _guess_by_colour(parsed, source)
    if parsed.is_drawing:
        paint(parsed, source)
    check_floor(parsed, source)
    if parsed.may_guess and not parsed.of_kind("floor"):
        _guess_by_nesting(parsed, source)
    if not any(feature.kind in (*SOLID, "terrain") for feature in parsed.features):
        raise unclear(parsed)
    _mention_lone_names(parsed, source)
    if parsed.may_guess:
        _mention_left_out(parsed, source)


def unclear(parsed: ParsedMap) -> LevelError:
    return LevelError(
        "it is not clear what is wall and what is floor. Name one or both with --walls and --floor, or in Python "
        f"walls= and floor=. {list_names(parsed.features)}"
    )


def _unnamed(parsed: ParsedMap) -> list[MapFeature]:
    return [one for one in parsed.features if one.reason is NO_REASON and one.visible and has_extent(one)]


def _doubt_black_floor(parsed: ParsedMap, source: SourceFile) -> None:
    """A layer called "Ground floor" or "Floor 2" may be a storey, whose thin black shapes are its walls."""
    has_walls = bool(parsed.of_kind("wall"))
    floors: list[Any] = [
        feature
        for feature in parsed.of_kind("floor")
        if feature.reason.basis in ("layer", "name")
        and "floor" in words_of(feature.reason.label)
        and (is_doubtful(feature.reason) or not has_walls)
    ]
    black = [feature.shape for feature in floors if feature.visible and is_dark(feature.colour)]
    if not black:
        return
    is_outlined = all(not is_area(feature) and shapely.build_area(feature.shape).area > 0 for feature in floors)
    if is_outlined and (len(floors) == 1 or floors[0].reason.label.lower() in ("floor", "floors")):
        return
    hull = shapely.GeometryCollection([feature.shape for feature in floors]).convex_hull
    if shapely.area(black).sum() < hull.area / 2:
        source.warn(
            f"'{floors[0].reason.label}' is read as the name of a storey, because its black shapes are thin, as walls "
            "are. If they are the floor, say so with --floor."
        )
        for feature in floors:
            is_wall = has_walls and feature.visible and is_dark(feature.colour)
            feature.kind, feature.reason = ("wall", Reason("colour", feature.colour)) if is_wall else (None, NO_REASON)


def _guess_by_colour(parsed: ParsedMap, source: SourceFile) -> None:
    """Where no name says what the walls are, and the drawing is in black and white, black is wall."""
    rest = _unnamed(parsed)
    areas = [feature for feature in rest if is_area(feature)]
    fills = [by_colour(feature, parsed) for feature in areas]
    has_floor = bool(parsed.of_kind("floor"))
    is_weighted = bool(parsed.of_kind("terrain")) or any(cost for _, cost in fills)
    # Dia gives every new box a black border, so there only a line tells.
    has_ink = any(
        one.stroke and is_dark(one.stroke.colour) for one in rest if not (parsed.grey_is_cost and is_area(one))
    )
    is_line_drawing = has_ink and (
        has_floor or (all(kind == "floor" for kind, _ in fills) and not (parsed.grey_is_cost and len(areas) > 1))
    )
    if not (any(kind == "wall" for kind, _ in fills) or is_line_drawing or (is_weighted and not has_floor)):
        return
    if not (parsed.grey_is_cost and is_weighted):  # the borders of a mesh's triangles are no walls
        split = {feature: coats(feature) for feature in areas}
        parsed.features = [coat for feature in parsed.features for coat in split.get(feature, [feature])]
        rest = _unnamed(parsed)
    for feature in rest:
        kind, cost = by_colour(feature, parsed)
        if kind == "wall" or (kind and not has_floor):
            feature.kind, feature.cost, feature.reason = kind, cost, Reason("colour", feature.colour or "")
    if has_floor and parsed.of_kind("wall"):
        source.warn("no name says what the walls are, so the black shapes are. Use --walls or --ignore to say.")
    elif not has_floor and areas:
        shapes = repaired_each([feature.shape for feature in areas])
        largest = int(shapely.area(shapes).argmax())
        if areas[largest].kind is None and _holds(shapes[largest], shapes):
            areas[largest].kind, areas[largest].reason = "floor", _HOLDER


def _guess_by_nesting(parsed: ParsedMap, source: SourceFile) -> None:
    """With no floor named, a shape that holds the walls is it. With no walls either, how the shapes lie decides."""
    rest = [feature for feature in _unnamed(parsed) if is_area(feature)]
    if not rest:
        return
    shapes = repaired_each([feature.shape for feature in rest])
    largest = int(shapely.area(shapes).argmax())
    if walls := [feature.shape for feature in parsed.of_kind("wall")]:
        if _holds(shapes[largest], walls):
            rest[largest].kind, rest[largest].reason = "floor", _HOLDER
        return
    if parsed.of_kind("terrain"):
        return

    if len({feature.layers[-1:] for feature in rest}) > 1:
        raise unclear(parsed)
    # Rooms that happen to be called "Zone A" or "Second floor" are rooms like the others.
    rooms: list[Any] = [
        one for one in parsed.of_kind(None) if (one.marker or one.reason is SET_ASIDE) and one.visible and is_area(one)
    ]
    if _holds(shapes[largest], shapes) and (len(rest) > 1 or not rooms or _holds(shapes[0], [r.shape for r in rooms])):
        reading, kind = "the outer shape is read as the floor, and those inside it as walls", "wall"
    elif _join_up(np.append(shapes, repaired_each([room.shape for room in rooms]))):
        reading, kind, rest = "the shapes join up, and are read as the floor", "floor", rest + rooms
    elif _join_up(shapes):
        reading, kind = "the shapes join up, and are read as the floor", "floor"
    else:
        reading, kind, largest = "the shapes are read as walls on open ground", "wall", -1
    for i, feature in enumerate(rest):
        feature.kind, feature.reason = "floor" if i == largest else kind, Reason("other", reading)
        if parsed.grey_is_cost:
            feature.stroke = None
    if len(rest) > 1 or shapely.get_num_geometries(shapes).sum() > 1:
        source.warn(
            f"no name says what is wall or floor, so {reading}. Use --walls or --floor to say. {list_names(rest)}"
        )
    for line in _unnamed(parsed):
        if is_dark(line.colour):
            line.kind, line.reason = "wall", Reason("colour", line.colour or "")
    add_strokes(parsed.of_kind("wall"))


def _join_up(shapes: Any) -> bool:
    return bool(shapely.get_num_geometries(shapely.union_all(shapes)) == 1)


def _holds(outer: BaseGeometry, shapes: Any) -> bool:
    """Whether nearly every shape has its middle inside the outline of `outer`."""
    shell = shapely.union_all(shapely.polygons(shapely.get_exterior_ring(shapely.get_parts(outer))))
    middles = shapely.point_on_surface(np.array(shapes, dtype=object))
    shapely.prepare(shell)
    return bool((shapely.covers(shell, middles) | shapely.is_empty(middles)).mean() >= 0.9)


def _mention_lone_names(parsed: ParsedMap, source: SourceFile) -> None:
    """Where the walls have a layer of their own, "Secret wall" in another layer may well be a trigger."""
    blockers = [feature for feature in parsed.features if feature.kind in ("wall", "pit")]
    lone = [
        feature
        for feature in blockers
        if feature.reason.basis in ("name", "class") and is_doubtful(feature.reason)
        if not feature.fallback and not feature.is_low
    ]
    if lone and any(feature.reason.basis in ("layer", "option") for feature in blockers):
        source.warn(
            "shapes outside the layers of walls block the way because of their names, such as "
            f"'{lone[0].reason.label}'. If they should not, use --ignore."
        )


def _mention_left_out(parsed: ParsedMap, source: SourceFile) -> None:
    left = []
    for feature in _unnamed(parsed):
        if is_white(feature.colour) and not feature.stroke and not parsed.grey_is_cost:
            feature.reason = PAPER
        elif parsed.is_drawing or not source.options.walls:
            left.append(feature)
    if left:
        source.warn(f"nothing says what {len(left)} of the shapes are, so they are left out. {list_names(left)}")
    if parsed.unread:
        listed = ", ".join(f"{what} ({count})" for what, count in parsed.unread.items())
        source.warn(f"the drawing shows things that are not read: {listed}.")
