"""This module checks all that a game says of a frame, beyond its players, before the squad takes any of it in."""

import math
import reprlib
from collections.abc import Hashable, Mapping
from typing import Any, NamedTuple

from fieldcraft.brain.blackboard import A_PLACE, SOME_ITEMS
from fieldcraft.brain.squad.game_data import GamePlaces, as_value
from fieldcraft.brain.squad.roster import check_key
from fieldcraft.core.errors import ArgumentError, suggest
from fieldcraft.paths.checks import as_flag
from fieldcraft.primitives.geometry import Point3
from fieldcraft.scenes.points import inner_point
from fieldcraft.tactics.players import as_list, as_number

Present = Mapping[Hashable, Any]


class News(NamedTuple):
    noises: list[tuple[float, float, float, float]]
    hits: list[tuple[Hashable, Hashable]]
    sightings: list[tuple[Hashable, Hashable]] | None
    variables: list[tuple[str, Hashable, float]]  # the key is None for all bots
    places: list[tuple[int, Point3]]
    items: list[tuple[slice, list[bool]]]
    carrier: Hashable


def read_news(
    known: GamePlaces,
    names: Mapping[str, float],
    bots: Present,
    enemies: Present,
    noises: Any,
    hits: Any,
    sightings: Any,
    variables: Any,
    places: Any,
    items: Any,
    carrier: Any,
    before: tuple[Present, Present],
) -> News:
    """`before` holds the last frame's bots and enemies, since a hit may be what took one of them out of this one."""
    if carrier is not None:
        known.rows("flag", A_PLACE, "place")
        check_key(
            carrier,
            {**bots, **{key: row for key, row in enemies.items() if not math.isnan(row[0])}},
            "bot or placed enemy",
            "carrier",
        )
    return News(
        [
            (*inner_point(known.level, p, "a noise"), as_number(metres, "a noise's metres", 0, 1e6))
            for p, metres in _pairs(noises, "noises", "((30, 9), 20)")
        ],
        [_hit(bot, enemy, bots, enemies, before) for bot, enemy in _pairs(hits, "hits", '("ann", "thief")')],
        None if sightings is None else _sightings(sightings, bots, enemies),
        [change for name, value in _entries(variables, "variables") for change in _changes(name, value, names, bots)],
        [
            (known.rows(name, A_PLACE, "place").start, inner_point(known.level, p, f"the place '{name}'"))
            for name, p in _entries(places, "places")
        ],
        [_stock(known, name, present) for name, present in _entries(items, "items")],
        carrier,
    )


def _pairs(given: Any, name: str, example: str) -> list[Any]:
    if type(given) is tuple and not given:
        return []
    listed = as_list(given, name, f"[{example}]")
    for pair in listed:
        if not isinstance(pair, tuple | list) or len(pair) != 2:
            raise ArgumentError(f"Each of {name} must be a pair such as {example}, not {reprlib.repr(pair)}.")
    return listed


def _entries(given: Any, name: str) -> Any:
    if not isinstance(given, Mapping):
        raise ArgumentError(f"{name} must be a dict, not {reprlib.repr(given)}.")
    return given.items()


def _hit(
    bot: Any, enemy: Any, bots: Present, enemies: Present, before: tuple[Present, Present]
) -> tuple[Hashable, Hashable]:
    for key, present, earlier, what in ((bot, bots, before[0], "bot"), (enemy, enemies, before[1], "enemy")):
        if key is not None and not (isinstance(key, Hashable) and key in earlier):
            check_key(key, present, what, "hits")
    return bot, enemy


def _sightings(given: Any, bots: Present, enemies: Present) -> list[tuple[Hashable, Hashable]]:
    pairs = []
    for bot, seen in _entries(given, "sightings"):
        check_key(bot, bots, "bot", "sightings")
        for enemy in as_list(seen, f"sightings[{reprlib.repr(bot)}]", '["thief"]'):
            check_key(enemy, enemies, "enemy", "sightings")
            if math.isnan(enemies[enemy][0]):
                raise ArgumentError(f"sightings: {reprlib.repr(enemy)} is in view, so give its position in enemies.")
            pairs.append((bot, enemy))
    return pairs


def _changes(name: Any, value: Any, names: Mapping[str, float], bots: Present) -> list[tuple[str, Hashable, float]]:
    if name not in names:
        advice = f"{suggest(str(name), names)} " if names else ""
        raise ArgumentError(f"The squad has no variable {reprlib.repr(name)}. {advice}Name it when you make the squad.")
    if not isinstance(value, Mapping):
        return [(name, None, as_value(value, name))]
    for key in value:
        check_key(key, bots, "bot", f"the variable '{name}'")
    return [(name, key, as_value(own, name)) for key, own in value.items()]


def _stock(known: GamePlaces, name: Any, present: Any) -> tuple[slice, list[bool]]:
    rows, flags = (
        known.rows(name, SOME_ITEMS, "item"),
        as_list(present, f"items[{reprlib.repr(name)}]", "[True, False]"),
    )
    if len(flags) != rows.stop - rows.start:
        raise ArgumentError(f"items['{name}'] must say of each of its {rows.stop - rows.start} whether it is there.")
    return rows, [as_flag(flag, f"items['{name}']") for flag in flags]
