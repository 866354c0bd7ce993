"""Decides what each feature of a map is: by the options, by common names, and failing those by colour or nesting."""

from difflib import get_close_matches
from typing import Any

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from fieldcraft.core.errors import LevelError, suggest
from fieldcraft.levels.level import TEAMS
from fieldcraft.levels.reading.common_names import KINDS, MARKERS, as_cost, as_flag, cost_in, kind_named, words_of
from fieldcraft.levels.reading.options import Choice, NameSelection, layer_labels, list_names, own_labels
from fieldcraft.levels.reading.parsed_map import GridCells, MapFeature, ParsedMap, is_area
from fieldcraft.levels.reading.source_file import SourceFile
from fieldcraft.levels.shapes import repaired_each

_SOLID = ("floor", "wall", "pit")
_BLACK, _DARK, _WHITE = 26, 64, 250  # levels of grey


def classify(parsed: ParsedMap, source: SourceFile) -> None:
    """Set `kind` and `cost` on each feature that has a part in the level."""
    if not parsed.features:
        raise LevelError("the map has no geometry: there is not one tile or shape in it. Draw a floor or some walls.")
    selection = NameSelection(parsed.features, source.options)
    for feature in parsed.features:
        feature.kind, feature.cost = _choice(feature, selection) or (None, None)
        _set_cost(feature, parsed, source)
        if feature.kind in (None, "floor") and feature.fallback == "wall" and feature.layers:
            feature.kind = "wall"  # a collision shape blocks, even on a tile of the floor
        elif feature.kind is None and not (feature.fallback == "floor" and "floor" in selection.overruled):
            feature.kind = feature.fallback
    _check_spelling(parsed.features)
    if parsed.may_guess:
        guess_kinds(parsed, source)
    if not any(feature.kind in (*_SOLID, "terrain") for feature in parsed.features):
        raise unclear(parsed)


def is_declared(feature: MapFeature) -> bool:
    """Whether the author wrote the feature's kind out, so that a fault in it is an error and no mere coincidence."""
    return str(feature.properties.get("kind", "")).strip().lower() in KINDS


def team_of(feature: MapFeature) -> str:
    """What its `team` says, or else the colour in its name or its layer's, or else nothing."""
    named = (word for name in (*feature.names, *feature.layers) for word in words_of(name) if word in TEAMS)
    return str(feature.properties.get("team") or next(named, "")).strip().lower()


def _choice(feature: MapFeature, selection: NameSelection) -> Choice | None:
    """The nearest label wins: the feature's own, then its layer's, then each group's outwards."""
    if selection.ignores(feature):
        return "ignore", None
    if selection and (chosen := selection.of(own_labels(feature))):
        return chosen
    by_layer = _layer_choice(feature, selection)
    if kind := _stated_kind(feature):
        return kind, None
    named = next((kind for name in feature.names if (kind := kind_named(name)) and _suits(feature, kind)), None)
    # In a layer of walls, a shape called "floor" or "flag" is still something to collide with.
    if named and (by_layer != ("wall", None) or named in ("door", "pit") or not _has_extent(feature)):
        return named, None
    return by_layer


def _layer_choice(feature: MapFeature, selection: NameSelection) -> Choice | None:
    for depth, layer in enumerate(feature.layers):
        if selection and (chosen := selection.of(layer_labels(feature, depth))):
            return chosen
        if (kind := kind_named(layer)) and kind not in (*selection.overruled, "zone") and _suits(feature, kind):
            return kind, None
    return None


def _stated_kind(feature: MapFeature) -> str | None:
    """The kind from the property `kind`, or from a property such as `collides` or `walkable`."""
    written = feature.properties.get("kind")
    if isinstance(written, str) and (kind := kind_named(written)) and (is_declared(feature) or _suits(feature, kind)):
        return kind
    for key, value in feature.properties.items():
        if (kind := kind_named(key)) in _SOLID and (flag := as_flag(value)) is not None:
            if flag or kind == "floor":
                return kind if flag else "wall"
            if kind == "wall":
                feature.may_block = False
    return None


def _suits(feature: MapFeature, kind: str) -> bool:
    """Whether a feature can be of this kind. Many maps have a "Base" or a "spawn" that belongs to neither team."""
    if kind not in MARKERS:
        return True
    return not isinstance(feature.shape, GridCells) and (kind in ("flag", "item", "zone") or team_of(feature) in TEAMS)


def _has_extent(feature: MapFeature) -> bool:
    return isinstance(feature.shape, GridCells) or bool(shapely.get_dimensions(feature.shape))


def _check_spelling(features: list[MapFeature]) -> None:
    """In a file that declares kinds, refuse a `kind` that looks like a misspelling of one."""
    if any(map(is_declared, features)):
        for feature in features:
            written = feature.properties.get("kind")
            if feature.kind is None and isinstance(written, str) and get_close_matches(written.lower(), KINDS, 1, 0.7):
                raise LevelError(f"{feature.place}: there is no kind '{written}'. {suggest(written, KINDS)}")


def _set_cost(feature: MapFeature, parsed: ParsedMap, source: SourceFile) -> None:
    if feature.cost is not None or feature.kind not in (None, "floor", "terrain"):
        return
    written = feature.properties.get("cost", feature.properties.get("weight"))
    feature.cost = as_cost(written)
    if feature.cost is None and feature.kind == "terrain" and is_declared(feature) and not parsed.grey_is_cost:
        raise LevelError(f"{feature.place}: terrain needs a 'cost' above zero, not {written!r}.")
    if feature.cost is None and written is not None:
        source.warn(f"{feature.place}: the cost {written!r} is left out, because it is not a number above zero.")
    feature.cost = feature.cost or next(filter(None, map(cost_in, (*feature.names, *feature.layers))), None)
    if feature.cost is not None:
        feature.kind = feature.kind or ("floor" if feature.fallback == "floor" else "terrain")
    elif feature.kind == "terrain":
        feature.kind, feature.cost = by_colour(feature, parsed) if parsed.grey_is_cost else (None, None)


def by_colour(feature: MapFeature, parsed: ParsedMap) -> tuple[str | None, float | None]:
    """A kind and a cost. Black is wall and white is floor; in Dia, half as bright is twice as slow."""
    channels = bytes.fromhex(feature.colour[1:]) if feature.colour else b"\xff\x00\x00"
    grey = sum(channels) / 3
    if max(channels) - min(channels) > 8:
        return None, None
    if grey >= _WHITE:
        return "floor", None
    if not parsed.grey_is_cost:
        return ("wall", None) if grey < _DARK else (None, None)
    return ("wall", None) if grey < _BLACK else ("floor", round(255 / grey, 1))


def guess_kinds(parsed: ParsedMap, source: SourceFile) -> None:
    """What the shapes without a telling name are, where the drawing leaves little doubt."""
    rest = [feature for feature in parsed.features if feature.kind is None and feature.visible and is_area(feature)]
    kinds = {feature.kind for feature in parsed.features}
    if not rest or "floor" in kinds:
        return
    shapes = repaired_each([feature.shape for feature in rest])
    largest = int(shapely.area(shapes).argmax())
    if "wall" in kinds:
        if _holds(shapes[largest], [feature.shape for feature in parsed.features if feature.kind == "wall"]):
            rest[largest].kind = "floor"
        if not source.options.walls:
            with_walls = {feature.layers for feature in parsed.features if feature.kind == "wall"}
            _mention_left_out([feature for feature in rest if feature.layers in with_walls], source)
        return

    painted = [by_colour(feature, parsed) for feature in rest]
    if "terrain" in kinds or any(kind == "wall" or cost for kind, cost in painted):
        for feature, (kind, cost) in zip(rest, painted, strict=True):
            feature.kind, feature.cost = kind, cost
        if rest[largest].kind is None and _holds(shapes[largest], shapes):
            rest[largest].kind = "floor"
        _mention_left_out(rest, source)
        return

    if len({feature.layers[-1:] for feature in rest}) > 1:
        raise unclear(parsed)
    if _holds(shapes[largest], shapes):
        reading, kind = "the outer shape is read as the floor, and those inside it as walls", "wall"
    elif shapely.get_num_geometries(shapely.union_all(shapes)) == 1:
        reading, kind, largest = "the shapes join up, and are read as the floor", "floor", 0
    else:
        reading, kind, largest = "the shapes are read as walls on open ground", "wall", -1
    for i, feature in enumerate(rest):
        feature.kind = "floor" if i == largest else kind
    if shapely.get_num_geometries(shapes).sum() > 1:
        source.warn(
            f"no name says what is wall or floor, so {reading}. Use --walls or --floor to say. {list_names(rest)}"
        )


def _mention_left_out(features: list[MapFeature], source: SourceFile) -> None:
    if left := [feature for feature in features if feature.kind is None]:
        source.warn(f"nothing says what {len(left)} of the shapes are, so they are left out. {list_names(left)}")


def _holds(outer: BaseGeometry, shapes: Any) -> bool:
    """Whether nearly every shape has its middle inside the outline of `outer`."""
    shell = shapely.union_all(shapely.polygons(shapely.get_exterior_ring(shapely.get_parts(outer))))
    middles = shapely.point_on_surface(np.array(shapes, dtype=object))
    shapely.prepare(shell)
    return bool(shapely.covers(shell, middles).mean() >= 0.9)


def unclear(parsed: ParsedMap) -> LevelError:
    return LevelError(
        "it is not clear what is wall and what is floor. Name one or both with --walls and --floor, or in Python "
        f"walls= and floor=. {list_names(parsed.features)}"
    )
