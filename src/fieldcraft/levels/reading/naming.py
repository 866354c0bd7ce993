"""Gives each feature the kind that an option, a property, a class or a common name says, in that order."""

from collections.abc import Iterator
from difflib import get_close_matches
from typing import NamedTuple

from fieldcraft.core.errors import LevelError, suggest
from fieldcraft.levels.level import TEAMS
from fieldcraft.levels.reading.cells import GridCells
from fieldcraft.levels.reading.common_names import (
    KINDS,
    MARKERS,
    as_cost,
    as_flag,
    cost_in,
    is_low,
    is_plain,
    is_storey,
    kind_named,
    words_of,
)
from fieldcraft.levels.reading.links import name_link
from fieldcraft.levels.reading.options import Choice, NameSelection, layer_labels, own_labels
from fieldcraft.levels.reading.paint import by_colour
from fieldcraft.levels.reading.parsed_map import NO_REASON, MapFeature, ParsedMap, Reason, has_extent
from fieldcraft.levels.reading.source_file import SourceFile

SOLID = ("floor", "wall", "pit")
_BLOCKING = ("wall", "pit", "door")
_FALLBACK = Reason("other", "the format says so")
_ART = Reason("other", "these tiles only show what an IntGrid says")
_COLLISION = Reason("other", "it is a tile's collision shape")


class _Claim(NamedTuple):
    """What one of the file's labels says that a feature is."""

    kind: str
    reason: Reason


def name_kinds(parsed: ParsedMap, source: SourceFile) -> None:
    selection = NameSelection(parsed.features, source.options)
    overridden = []
    for feature in parsed.features:
        feature.kind = feature.cost = feature.marker = feature.link = None
        feature.reason = _ART if feature.is_art else NO_REASON
        if option := selection.ignoring(feature) or (selection.of(own_labels(feature)) if selection else None):
            _obey(feature, option)
        elif lost := _by_labels(feature, selection):
            overridden.append(lost)
        name_link(feature, by_names="link" not in selection.overruled)
        if not feature.is_art and not feature.link:
            _set_cost(feature, parsed, source)
        _fall_back(feature, selection)
        if feature.kind == "wall" and feature.reason.basis != "option":
            feature.is_low = _is_named_low(feature)
    _check_spelling(parsed.features)
    if overridden:
        source.warn(
            "an option names the layer of shapes that the file calls something else, such as "
            f"'{overridden[0].reason.label}', and the option wins. To make an exception, name the shape in an option."
        )


def is_declared(feature: MapFeature) -> bool:
    """Whether the author wrote the feature's kind out, so that a fault in it is an error and no mere coincidence."""
    return str(feature.properties.get("kind", "")).strip().lower() in KINDS


def team_of(feature: MapFeature) -> str:
    """What its `team` says, or else the colour in its name or its layer's, or else nothing."""
    named = (word for name in (*feature.names, *feature.layers) for word in words_of(name) if word in TEAMS)
    return str(feature.properties.get("team") or next(named, "")).strip().lower()


def _obey(feature: MapFeature, option: Choice) -> None:
    feature.kind, feature.cost, feature.reason = option.kind, option.cost, Reason("option", option.option)
    feature.is_low = option.is_low


def _is_named_low(wall: MapFeature) -> bool:
    """Whether its own labels say so, or the nearest layer of walls round it."""
    flags = [key for key, value in wall.properties.items() if as_flag(value)]
    layer = next((layer for layer in wall.layers if kind_named(layer) == "wall"), "")
    return "low" in flags or any(map(is_low, (str(wall.properties.get("kind", "")), *flags, *wall.names, layer)))


def _by_labels(feature: MapFeature, selection: NameSelection) -> _Claim | None:
    """Set the kind of a feature that no option names by itself. Returns what an option on its layer overrode."""
    option, layer = _by_layers(feature, selection)
    own = None if feature.is_art else next(_own_claims(feature, selection), None)
    is_solid = (option or layer or _Claim("", NO_REASON)).kind in (_BLOCKING if option else ("wall",))
    mark = own or layer
    # In a layer of walls, a shape called "flag" is still something to collide with.
    if mark and mark.kind in MARKERS and not (is_solid and has_extent(feature) and _yields(mark, option)):
        feature.marker, feature.reason = mark
        if has_extent(feature) and option:
            _obey(feature, option)
        elif has_extent(feature) and layer and layer.kind == "floor":
            feature.kind, feature.reason = layer
        return None
    if option:
        # Walls stand on the floor, so naming the floor leaves those that a property, a class or an inner layer makes.
        standing = (
            claim
            for claim in (own, layer)
            if claim and claim.kind in _BLOCKING and claim.reason.basis != "name" and not is_doubtful(claim.reason)
        )
        if not is_solid and (claim := next(standing, None)):
            feature.kind, feature.reason = claim
            return None
        _obey(feature, option)
        return own if own and own.kind in _BLOCKING and own.kind != option.kind else None
    if own and is_solid and own.kind not in ("door", "pit") and _yields(own, None):
        own = None
    if claim := own or layer:
        feature.kind, feature.reason = claim
    if _says_it_does_not_block(feature):
        feature.may_block = False
    return None


def _yields(claim: _Claim, option: Choice | None) -> bool:
    """Whether a claim gives way to a layer of walls."""
    return bool(option) or claim.reason.basis in ("class", "name", "layer")


def is_doubtful(reason: Reason) -> bool:
    """Whether it rests on the last of several words."""
    return reason.basis in ("class", "name", "layer") and not is_plain(reason.label)


def _by_layers(feature: MapFeature, selection: NameSelection) -> tuple[Choice | None, _Claim | None]:
    """The nearest option on a layer round the feature, and the nearest common name of a layer within that."""
    claim = None
    for depth, layer in enumerate(feature.layers):
        if selection and (option := selection.of(layer_labels(feature, depth))):
            return option, claim
        kind = None if claim or feature.is_art else kind_named(layer)
        if kind and kind not in selection.overruled and kind != "zone" and _suits(feature, kind):
            claim = _Claim(kind, Reason("layer", layer))
        elif not claim and words_of(layer) in (("hill", "zone"), ("hill", "zones")) and _suits(feature, "zone"):
            claim = _Claim("zone", Reason("layer", layer))
    return None, claim


def _own_claims(feature: MapFeature, selection: NameSelection) -> Iterator[_Claim]:
    """What a feature's properties, classes and name say, the surest first."""
    written = feature.properties.get("kind")
    if isinstance(written, str) and (kind := kind_named(written)) and (is_declared(feature) or _suits(feature, kind)):
        yield _Claim(kind, Reason("kind" if is_declared(feature) else "class", written))
    for key, value in feature.properties.items():
        flag = as_flag(value) if (kind := kind_named(key)) in SOLID and not is_storey(key, value) else None
        if kind and (flag or (flag is False and kind == "floor")):
            yield _Claim(kind if flag else "wall", Reason("property", f"{key}={value}"))
    for name in feature.classes:
        if (kind := kind_named(name)) and _suits(feature, kind) and (kind != "floor" or _counts(name, kind, selection)):
            yield _Claim(kind, Reason("class", name))
    if (kind := kind_named(feature.name)) and _suits(feature, kind):
        # A trigger called "Open door" is a trigger.
        is_other = feature.has_type and kind in (*SOLID, "door") and not is_plain(feature.name)
        if not is_other and _counts(feature.name, kind, selection):
            yield _Claim(kind, Reason("name", feature.name))


def _counts(name: str, kind: str, selection: NameSelection) -> bool:
    """An option takes the place of the common names for its kind, save for a shape that is just "Wall" or the like."""
    return kind not in selection.overruled or (kind != "floor" and is_plain(name))


def _says_it_does_not_block(feature: MapFeature) -> bool:
    return feature.reason.basis not in ("kind", "property") and any(
        kind_named(key) == "wall" and as_flag(value) is False for key, value in feature.properties.items()
    )


def _suits(feature: MapFeature, kind: str) -> bool:
    """Whether a feature can be of this kind. Many maps have a "Base" or a "spawn" that belongs to neither team."""
    if kind not in MARKERS:
        return True
    return not isinstance(feature.shape, GridCells) and (kind in ("flag", "item", "zone") or team_of(feature) in TEAMS)


def _fall_back(feature: MapFeature, selection: NameSelection) -> None:
    is_replaced = feature.fallback == "floor" and "floor" in selection.overruled
    if feature.fallback == "wall" and feature.layers:  # a collision shape blocks, even on a tile of the floor
        if feature.kind in (None, "floor") and feature.marker in (None, "zone"):
            feature.kind, feature.reason = "wall", _COLLISION
        feature.marker = None
    elif feature.kind is None and feature.fallback and not feature.marker and not is_replaced:
        feature.kind, feature.reason = feature.fallback, _FALLBACK


def _check_spelling(features: list[MapFeature]) -> None:
    """In a file that declares kinds, refuse a `kind` that looks like a misspelling of one."""
    if any(map(is_declared, features)):
        for feature in features:
            written = feature.properties.get("kind")
            is_unknown = not (feature.kind or feature.marker or feature.link) and isinstance(written, str)
            if is_unknown and get_close_matches(str(written).lower(), KINDS, 1, 0.7):
                raise LevelError(f"{feature.place}: there is no kind '{written}'. {suggest(str(written), KINDS)}")


def _set_cost(feature: MapFeature, parsed: ParsedMap, source: SourceFile) -> None:
    is_only_marker = feature.kind is None and feature.marker and (feature.marker != "zone" or is_declared(feature))
    if feature.cost is not None or feature.kind not in (None, "floor", "terrain") or is_only_marker:
        return
    written = feature.properties.get("cost", feature.properties.get("weight"))
    feature.cost = as_cost(written)
    if feature.cost is None and feature.kind == "terrain" and is_declared(feature) and not parsed.grey_is_cost:
        raise LevelError(f"{feature.place}: terrain needs a 'cost' above zero, not {written!r}.")
    if feature.cost is None and written is not None:
        source.warn(f"{feature.place}: the cost {written!r} is left out, because it is not a number above zero.")
    feature.cost = feature.cost or next(filter(None, map(cost_in, (*feature.names, *feature.layers))), None)
    if feature.cost is not None and feature.kind is None:
        feature.kind, feature.marker = "floor" if feature.fallback == "floor" else "terrain", None  # a steep "hill"
        feature.reason = Reason("other", "it has a cost")
    elif feature.cost is None and feature.kind == "terrain":
        feature.kind, feature.cost = by_colour(feature, parsed) if parsed.grey_is_cost else (None, None)
        feature.reason = Reason("colour", feature.colour or "") if feature.kind else NO_REASON
