"""Makes a drawing's walls what they look like: strokes count, and white or floor that is painted later covers them."""

import dataclasses
import functools
from typing import cast

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from fieldcraft.levels.reading.options import list_names
from fieldcraft.levels.reading.parsed_map import NO_REASON, MapFeature, ParsedMap, Reason, is_area
from fieldcraft.levels.reading.source_file import SourceFile
from fieldcraft.levels.shapes import polygons_of, repaired_each

OPAQUE = 0.5  # fainter paint has no colour to go by, and covers nothing
PAPER = Reason("other", "it is white, like the paper")
_BLACK, _DARK, _WHITE = 26, 64, 250  # levels of grey
_UNSEEN = Reason("other", "it cannot be seen, in a layer that can")


@functools.lru_cache(4096)
def _grey(colour: str | None) -> float | None:
    channels = bytes.fromhex(colour[1:]) if colour else b"\xff\x00\x00"
    return sum(channels) / 3 if max(channels) - min(channels) <= 8 else None


def is_dark(colour: str | None) -> bool:
    return (grey := _grey(colour)) is not None and grey < _DARK


def is_white(colour: str | None) -> bool:
    return (_grey(colour) or 0) >= _WHITE


def by_colour(feature: MapFeature, parsed: ParsedMap) -> tuple[str | None, float | None]:
    """A kind and a cost. Black is wall and white is floor; in Dia, half as bright is twice as slow."""
    grey = None if 0 < feature.opacity < OPAQUE else _grey(feature.colour)
    if grey is None:
        return None, None
    if not is_area(feature):
        return ("wall" if grey < _DARK else None), None
    if grey >= _WHITE:
        return "floor", None
    if not parsed.grey_is_cost:
        return ("wall", None) if grey < _DARK else (None, None)
    return ("wall", None) if grey < _BLACK else ("floor", round(255 / grey, 1))


def coats(feature: MapFeature) -> list[MapFeature]:
    """A shape's fill and its stroke, in the order painted. They are apart only if one is black and the other not."""
    stroke = feature.stroke
    if not stroke or not is_area(feature) or is_dark(stroke.colour) == is_dark(feature.colour):
        return [feature]
    outline = cast(BaseGeometry, feature.shape).boundary
    line = dataclasses.replace(feature, shape=outline, colour=stroke.colour, opacity=1.0)
    feature.stroke = None
    return [line, feature] if stroke.is_under_fill else [feature, line]


def leave_out_unseen(parsed: ParsedMap, source: SourceFile) -> None:
    """A hidden layer of walls counts, but an invisible shape among visible ones needs a name of its own."""
    hidden = [one for one in parsed.features if not one.visible and one.kind in ("wall", "pit")]
    shown = {one.layers for one in parsed.features if one.visible} if hidden else ()
    seen = {layers[depth:] for layers in shown for depth in range(len(layers))}
    unseen = [
        one
        for one in hidden
        if one.reason.basis == "layer" and one.layers[one.layers.index(one.reason.label) :] in seen
    ]
    for feature in unseen:
        feature.kind, feature.reason = None, _UNSEEN
    if unseen:
        source.warn(f"shapes that cannot be seen are left out. {list_names(unseen)}")


def add_strokes(features: list[MapFeature]) -> None:
    """Make each feature's shape its fill and its stroke together."""
    if not (features := [feature for feature in features if feature.stroke]):
        return
    strokes = np.array([feature.stroke.area() for feature in features if feature.stroke], dtype=object)
    fills = np.array([feature.shape for feature in features], dtype=object)
    is_hollow = np.array([feature.opacity == 0 and feature.kind == "wall" for feature in features], bool)
    is_filled = (shapely.get_dimensions(fills) == 2) & ~is_hollow
    # As a rule a stroke is one ring round its fill. Then its outer edge is the answer, which spares an overlay.
    rings = np.flatnonzero(is_filled & (shapely.get_num_interior_rings(strokes) == 1))
    shapely.prepare(fills[rings])
    rings = rings[shapely.covers(fills[rings], shapely.polygons(shapely.get_interior_ring(strokes[rings], 0)))]
    shells = np.asarray(shapely.polygons(shapely.get_exterior_ring(strokes[rings])))
    shapely.prepare(shells)
    is_filled[rings[shapely.covers(shells, fills[rings])]] = False
    strokes[rings] = shells
    strokes[is_filled] = shapely.union(fills[is_filled], strokes[is_filled])
    for feature, shape in zip(features, strokes, strict=True):
        feature.shape = shape


def paint(parsed: ParsedMap, source: SourceFile) -> None:
    """Give walls and doors their strokes, and take from the walls what is painted over them."""
    features = parsed.features
    add_strokes([feature for feature in features if feature.kind in ("wall", "door")])
    walls = [i for i, feature in enumerate(features) if feature.kind == "wall" and feature.visible]
    dark = [i for i in walls if not _is_blank(features[i])]
    covers = [i for i in range(dark[0] + 1, len(features)) if _may_cover(features[i])] if dark else []
    if not covers:
        return
    below = repaired_each([features[i].shape for i in dark])
    above = repaired_each([_cover(features[i]) for i in covers])
    cover, wall = shapely.STRtree(below).query(above, predicate="intersects")
    later = np.array(covers)[cover] > np.array(dark)[wall]
    cover, wall = cover[later], wall[later]
    shared = shapely.intersection(above[cover], below[wall])
    size = np.where(shapely.area(below[wall]) > 0, shapely.area(shared), shapely.length(shared))
    whole = np.where(shapely.area(below[wall]) > 0, shapely.area(below[wall]), shapely.length(below[wall]))
    # A named wall counts even where it is hidden, so only a doorway across it or a room within it takes from it.
    is_named = np.array([features[i].reason.basis != "colour" for i in dark])[wall]
    is_within = shapely.area(shared) > 0.9 * shapely.area(above[cover])
    cuts = (size > 1e-9 * whole) & (~is_named | (size < 0.5 * whole) | (is_within & (size < 0.999 * whole)))
    cover, wall = cover[cuts], wall[cuts]

    order = np.argsort(wall, kind="stable")
    hit, starts = np.unique(wall[order], return_index=True)
    for one, over in zip(hit.tolist(), np.split(cover[order], starts[1:]), strict=False):
        rest = shapely.difference(below[one], shapely.union_all(above[over]))
        features[dark[one]].shape = polygons_of(rest) if below[one].area else rest
    doorways = [features[covers[i]] for i in np.unique(cover).tolist() if features[covers[i]].kind == "wall"]
    for feature in doorways:
        feature.kind, feature.reason = None, PAPER
    if doorways:
        source.warn(
            "white shapes among the walls are painted over other walls, so they are read as gaps. "
            "If they are walls, name their layer with --walls."
        )


def _cover(feature: MapFeature) -> BaseGeometry:
    if feature.stroke and feature.kind != "wall" and is_white(feature.stroke.colour):
        add_strokes([feature := dataclasses.replace(feature)])
    return cast(BaseGeometry, feature.shape)


def _is_blank(feature: MapFeature) -> bool:
    """Whether it is white all over."""
    return is_white(feature.colour) and (not feature.stroke or is_white(feature.stroke.colour))


def _may_cover(feature: MapFeature) -> bool:
    if not feature.visible or feature.opacity < OPAQUE:
        return False
    if feature.kind == "wall":
        return feature.reason.basis == "layer" and _is_blank(feature)
    is_paper = feature.kind is None and feature.reason in (NO_REASON, PAPER) and is_white(feature.colour)
    return is_paper or (feature.kind == "floor" and is_area(feature))
