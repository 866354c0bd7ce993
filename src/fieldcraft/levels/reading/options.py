"""Checks the options of `load_level`, and matches the names given with --walls and the like to a map's features."""

import difflib
import fnmatch
import math
import numbers
import re
import reprlib
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeAlias

from fieldcraft.core.checks import as_positive
from fieldcraft.core.errors import ArgumentError, LevelError
from fieldcraft.levels.reading.common_names import as_flag, is_storey, kind_named
from fieldcraft.levels.reading.parsed_map import MapFeature

Names: TypeAlias = str | Iterable[str]

_LISTED = 20


class Choice(NamedTuple):
    """What an option says of a label."""

    kind: str  # or "ignore"
    cost: float | None
    option: str  # as it would be typed
    is_low: bool = False


@dataclass(frozen=True)
class ReadOptions:
    """The keywords of `load_level`, checked."""

    scale: float | None = None
    walls: tuple[str, ...] = ()
    floor: tuple[str, ...] = ()
    pits: tuple[str, ...] = ()
    low_walls: tuple[str, ...] = ()
    doors: tuple[str, ...] = ()
    links: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    terrain: dict[str, float] = field(default_factory=dict)
    smooth: bool = False
    up: str | None = None
    heights: tuple[float, float] | None = None
    project: bool = False

    def given(self) -> set[str]:
        return {name for name, value in vars(self).items() if value}


def as_names(value: Any, keyword: str) -> tuple[str, ...]:
    names = [value] if isinstance(value, str) or not isinstance(value, Iterable) else list(value)
    if not all(isinstance(name, str) and name.strip() for name in names):
        raise ArgumentError(f"{keyword} must be a layer's name or a list of names, not {reprlib.repr(value)}.")
    return tuple(names)


def as_costs(value: Any) -> dict[str, float]:
    if not isinstance(value, Mapping):
        raise ArgumentError(f"terrain must be a dict such as {{'mud': 3}}, not {reprlib.repr(value)}.")
    return {name: as_positive(value[name], f"the cost of '{name}'") for name in as_names(list(value), "terrain")}


def as_axis(value: Any) -> str:
    if not isinstance(value, str) or value.lower() not in ("y", "z"):
        raise ArgumentError(f"up must be 'y' or 'z', not {reprlib.repr(value)}.")
    return value.lower()


def as_range(value: Any) -> tuple[float, float]:
    ends = list(value) if isinstance(value, Iterable) else []
    if len(ends) != 2 or not all(isinstance(end, numbers.Real) for end in ends) or not -math.inf <= ends[0] <= ends[1]:
        raise ArgumentError(f"heights must be two numbers, the lower one first, not {reprlib.repr(value)}.")
    return float(ends[0]), float(ends[1])


def own_labels(feature: MapFeature) -> list[str]:
    """Every name that picks a feature out, other than those of its layers."""
    simple = [(key, value) for key, value in feature.properties.items() if isinstance(value, str | int | float)]
    return [
        *feature.names,
        *(f"{key}={value}" for key, value in simple),
        *(key for key, value in simple if as_flag(value) is not False and not is_storey(key, value)),
        *(value for key, value in simple if key == "kind" and isinstance(value, str)),
        *([feature.colour] if feature.colour else []),
    ]


def layer_labels(feature: MapFeature, depth: int) -> list[str]:
    """A layer's name, and its path through the groups round it."""
    return [feature.layers[depth], "/".join(reversed(feature.layers[depth:]))]


class NameSelection:
    """Which labels the options pick, in any letter case. Raises if an option picks nothing."""

    def __init__(self, features: list[MapFeature], options: ReadOptions) -> None:
        requests: list[tuple[str, str, str, float | None]] = [
            *(("floor", name, "floor", None) for name in options.floor),
            *(("terrain", name, "terrain", cost) for name, cost in options.terrain.items()),
            *(("pits", name, "pit", None) for name in options.pits),
            *(("walls", name, "wall", None) for name in options.walls),
            *(("low-walls", name, "low wall", None) for name in options.low_walls),
            *(("links", name, "link", None) for name in options.links),
            *(("doors", name, "door", None) for name in options.doors),
            *(("ignore", name, "ignore", None) for name in options.ignore),
        ]
        # The kinds whose common names no longer count. A floor named "Walls" overrules that word too.
        self.overruled = {kind for _, _, kind, _ in requests} - {"terrain"}
        self.overruled |= {"wall" for name in options.floor if kind_named(name) == "wall"}
        self._chosen: dict[str, Choice] = {}
        if not requests:
            return
        labels = {label for feature in features for label in own_labels(feature)}
        for feature in {feature.layers: feature for feature in features}.values():
            labels.update(label for depth in range(len(feature.layers)) for label in layer_labels(feature, depth))
        folded = {label: _folded(label) for label in labels}
        for option, request, kind, cost in requests:
            for name in [request] if _folded(request) in folded.values() else request.split(","):
                found = _matching(_folded(name), folded)
                if not found:
                    nearest = difflib.get_close_matches(name, sorted(labels)[:5000], 1)
                    hint = f" Did you mean '{nearest[0]}'?" if nearest else ""
                    raise LevelError(f"--{option} '{name.strip()}' matches no shape.{hint} {list_names(features)}")
                choice = Choice(kind.removeprefix("low "), cost, f"--{option} '{name.strip()}'", kind == "low wall")
                self._chosen.update(dict.fromkeys(found, choice))

    def __bool__(self) -> bool:
        return bool(self._chosen)

    def ignoring(self, feature: MapFeature) -> Choice | None:
        """The option that leaves a feature out, by any of its labels."""
        if "ignore" not in self.overruled:
            return None
        layers = (label for depth in range(len(feature.layers)) for label in layer_labels(feature, depth))
        chosen = map(self._chosen.get, (*own_labels(feature), *layers))
        return next((choice for choice in chosen if choice and choice.kind == "ignore"), None)

    def of(self, labels: Iterable[str]) -> Choice | None:
        return next((self._chosen[label] for label in labels if label in self._chosen), None)


def list_names(features: list[MapFeature]) -> str:
    """What the file holds, as names that the options accept."""
    properties = (
        f"{key}={value}"
        for feature in features
        for key, value in feature.properties.items()
        if isinstance(value, str | int | float) and key not in ("id", "tile")
    )
    parts = {
        "layers": Counter("/".join(reversed(feature.layers)) for feature in features if feature.layers),
        "classes and names": Counter(name for feature in features for name in feature.names),
        "properties": Counter(properties),
        "colours": Counter(feature.colour for feature in features if feature.colour),
        "tiles": Counter(f"tile={feature.properties['tile']}" for feature in features if "tile" in feature.properties),
    }
    lines = [
        f"\n  {title}: {', '.join(repr(name[:60]) for name, _ in found.most_common(_LISTED))}"
        + (f" and {len(found) - _LISTED} more" if len(found) > _LISTED else "")
        for title, found in parts.items()
        if found
    ]
    return "The file holds:" + "".join(lines) if lines else "Nothing in the file has a name; '*' picks every shape."


def matching(pattern: str, names: Iterable[str]) -> list[str]:
    """Those of `names` that a pattern, or several with commas between, picks."""
    folded = {name: _folded(name) for name in names}
    found = {name for part in (pattern, *pattern.split(",")) for name in _matching(_folded(part), folded)}
    return [name for name in folded if name in found]


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).strip().casefold()


def _matching(name: str, folded: dict[str, str]) -> list[str]:
    exact = [label for label, plain in folded.items() if plain == name]
    if exact or not re.search(r"[*?]", name):
        return exact
    return [label for label, plain in folded.items() if fnmatch.fnmatchcase(plain, name)]
