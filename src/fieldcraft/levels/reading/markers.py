"""Collects the bases, spawns, flag, items and hill zones that a map's features mark."""

from typing import Any

import shapely

from fieldcraft.core.errors import LevelError, suggest
from fieldcraft.levels.level import TEAMS
from fieldcraft.levels.reading.cells import GridCells
from fieldcraft.levels.reading.common_names import kind_named
from fieldcraft.levels.reading.naming import is_declared, team_of
from fieldcraft.levels.reading.parsed_map import MapFeature
from fieldcraft.levels.reading.source_file import SourceFile


def markers_of(features: list[MapFeature], source: SourceFile) -> dict[str, Any]:
    """Keywords for `Level`. Another game's "spawn", which names neither of our teams, is left out."""
    found: dict[tuple[str, str], list[tuple[MapFeature, list[float]]]] = {}
    items, zones = [], []
    for feature in features:
        if not feature.marker or isinstance(feature.shape, GridCells) or feature.shape.is_empty:
            continue
        shape = feature.shape if shapely.get_dimensions(feature.shape) == 0 else feature.shape.envelope.centroid
        points = shapely.get_coordinates(shape).tolist()
        if feature.marker == "item":
            items += [(item, point) for point in points if (item := _item(feature))]
        elif feature.marker == "zone":
            zones += points
        elif team := ("both" if feature.marker == "flag" else _team(feature)):
            found.setdefault((feature.marker, team), []).extend((feature, point) for point in points)

    def only(kind: str, team: str, title: str) -> list[float] | None:
        marks = found.get((kind, team), [])
        marks = [mark for mark in marks if is_declared(mark[0])] or marks
        if len(marks) > 1 and is_declared(marks[1][0]):
            raise LevelError(f"{marks[1][0].place}: this is a second {title}. Keep one.")
        if len(marks) > 1:
            source.warn(f"{len(marks)} shapes are named as the {title}, so none is used. Keep one.")
        return marks[0][1] if len(marks) == 1 else None

    return {
        "bases": {team: point for team in TEAMS if (point := only("base", team, f"base of {team}"))},
        "spawns": {team: [point for _, point in found["spawn", team]] for team in TEAMS if ("spawn", team) in found},
        "flag": only("flag", "both", "flag"),
        "items": items,
        "zones": zones,
    }


def _team(feature: MapFeature) -> str | None:
    team = team_of(feature)
    if team not in TEAMS and is_declared(feature):
        cause = f"there is no team '{team}'" if team else f"a {feature.marker} needs a 'team'"
        raise LevelError(f"{feature.place}: {cause}. {suggest(team, TEAMS)}")
    return team if team in TEAMS else None


def _item(feature: MapFeature) -> str | None:
    """A name stands for the item only on a shape whose class or kind is "item": many games have an "Items" layer."""
    names = [feature.name] if feature.is_counted else feature.names  # LDtk's tags are no names
    named = [name for name in names if name and not kind_named(name)]
    item = feature.properties.get("item") or (named[-1] if named and len(named) < len(feature.names) else None)
    if item is None and is_declared(feature):
        raise LevelError(f"{feature.place}: an item needs an 'item' that says what it is, such as 'health'.")
    return None if item is None else str(item)
