"""Finds the links that a map draws as lines, or as objects that refer to other objects."""

import math
from typing import Any

import shapely
from shapely.geometry.base import BaseGeometry

from fieldcraft.core.errors import LevelError
from fieldcraft.levels.data import Link, MapObject, Point
from fieldcraft.levels.reading.common_names import as_cost, as_flag, link_named, words_of
from fieldcraft.levels.reading.parsed_map import MapFeature, ParsedMap, Reason
from fieldcraft.levels.reading.source_file import SourceFile

_TARGETS = {"target", "to", "destination", "dest", "exit", "end", "other", "pair", "partner", "linked"}
_TWO_WAY = ("ladder", "lift")  # unless a property says otherwise
_SLACK = 1.0  # metres: how far from the ground an end may be drawn


def link_claim(feature: MapFeature) -> tuple[str, Reason] | None:
    """The kind of link that a feature's labels say it is, if it has two ends. "link" gives way to a closer word."""
    if not _line_ends(feature) and _reference(feature) is None and not is_declared_link(feature):
        return None
    labels = [
        Reason("kind", str(feature.properties.get("kind", ""))),
        *(Reason("class", str(feature.properties.get(key, ""))) for key in ("type", "class")),
        *(Reason("class", name) for name in feature.classes),
        *([] if feature.has_type else [Reason("name", feature.name)]),  # a trigger called "Lift" is a trigger
        *(Reason("layer", layer) for layer in feature.layers),
    ]
    claims = [(kind, reason) for reason in labels if (kind := link_named(reason.label))]
    return min(claims, key=lambda claim: claim[0] == "link", default=None)


def is_declared_link(feature: MapFeature) -> bool:
    return feature.properties.get("kind") == "link" and isinstance(feature.properties.get("link"), str)


def name_link(feature: MapFeature, by_names: bool) -> None:
    """Set `link`, unless the feature blocks the way or an option says that it is something else."""
    claim = link_claim(feature)
    if feature.kind == "link":
        feature.kind, feature.link = None, claim[0] if claim else "link"
    elif claim and by_names and feature.kind in (None, "floor", "terrain") and feature.reason.basis != "option":
        feature.link = claim[0]
        if feature.kind != "floor" or _line_ends(feature):
            feature.kind, feature.reason = None, claim[1]


def links_of(parsed: ParsedMap, ground: BaseGeometry, source: SourceFile) -> tuple[Link, ...]:
    """A link that leads nowhere, or off the ground, is left out with a warning."""
    features = [feature for feature in parsed.features if feature.link]
    known: dict[str, list[MapObject]] = {}
    for one in parsed.objects if features else ():
        for label in {str(one.id), one.name} - {"None", ""}:
            known.setdefault(label, []).append(one)
    slack, links = _SLACK * (source.options.scale or parsed.scale), []
    for feature in features:
        pairs = _line_ends(feature) or _referred_ends(feature, known)
        if is_declared_link(feature) and not pairs:
            raise LevelError(f"{feature.place}: a link needs a line from its start to its end.")
        kept = [
            pair
            for pair in pairs
            if is_declared_link(feature) or shapely.dwithin(ground, shapely.points(pair), slack).all()
        ]
        if len(kept) < len(pairs):
            source.warn(f"{feature.place}: this {feature.link} is left out, because an end is not on the ground.")
        elif not pairs:
            source.warn(
                f"{feature.place}: this {feature.link} is left out, because it is no line, and its 'target' is not "
                "one object of this level."
            )
        links += [_link(feature, start, end, source) for start, end in kept]
        if not kept:
            feature.link, feature.reason = None, Reason("other", "it does not lead from the ground to the ground")
    return tuple(links)


def _link(feature: MapFeature, start: Point, end: Point, source: SourceFile) -> Link:
    properties, kind = feature.properties, feature.link or "link"
    if is_declared_link(feature):
        kind = properties["link"]
    elif kind == "link" and isinstance(own := properties.get("link"), str) and own.strip():
        kind = own.strip().lower()
    kind = "jump" if kind == "link" and not is_declared_link(feature) else kind
    written = properties.get("cost")
    cost = 0.0 if str(written).strip() in ("0", "0.0") else as_cost(written)
    if cost is None and written not in (None, ""):
        source.warn(f"{feature.place}: the cost {written!r} is left out, because it is not a number, zero or more.")
    two_way = kind in _TWO_WAY
    for key, value in properties.items():
        word = "".join(words_of(key)).removeprefix("is")
        if word in ("twoway", "bidirectional", "bothways", "oneway") and value is not None:
            if (flag := as_flag(value)) is None:
                source.warn(f"{feature.place}: '{key}' is left out, because {value!r} is neither true nor false.")
            else:
                two_way = flag != (word == "oneway")
    return Link(start, end, cost, two_way, kind, feature.name)


def _line_ends(feature: MapFeature) -> list[tuple[Point, Point]]:
    if not isinstance(feature.shape, shapely.LineString | shapely.MultiLineString):
        return []
    lines = [shapely.get_coordinates(line).tolist() for line in shapely.get_parts(feature.shape)]
    ends = [((line[0][0], line[0][1]), (line[-1][0], line[-1][1])) for line in lines if line]
    return [(start, end) for start, end in ends if start != end or is_declared_link(feature)]


def _reference(feature: MapFeature) -> Any:
    """The value of the property that says where the feature leads. Tiled writes 0 for a reference to nothing."""
    if not isinstance(feature.shape, BaseGeometry) or feature.shape.is_empty:
        return None
    values = (value for key, value in feature.properties.items() if _TARGETS.intersection(words_of(key)))
    return next((value for value in values if value and not isinstance(value, bool)), None)


def _referred_ends(feature: MapFeature, known: dict[str, list[MapObject]]) -> list[tuple[Point, Point]]:
    """A reference is an object's id or name, or a point, or a list of those."""
    value = _reference(feature)
    if value is None or not isinstance(feature.shape, BaseGeometry):
        return []
    ends = []
    for one in value if isinstance(value, list) and not _is_point(value) else [value]:
        label = str(one).strip().removeprefix("#")
        found = [other for other in known.get(label, ()) if str(other.id) == label] or known.get(label, [])
        if _is_point(one):
            ends.append((float(one[0]), float(one[1])))
        elif len(found) == 1:
            ends.append(found[0].point)
    return [(MapObject("", feature.shape).point, end) for end in ends]


def _is_point(value: Any) -> bool:
    is_pair = isinstance(value, list) and len(value) == 2
    return is_pair and all(isinstance(one, int | float) and math.isfinite(one) for one in value)
