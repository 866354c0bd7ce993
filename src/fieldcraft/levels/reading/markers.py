"""Bases, spawns, the flag, items and doors among the pieces of a sketch."""

from typing import Any

import shapely

from fieldcraft.core.errors import LevelError, suggest
from fieldcraft.levels.level import TEAMS
from fieldcraft.levels.reading.names import MARKERS, as_flag, meaning
from fieldcraft.levels.reading.sketch import Cells, Piece
from fieldcraft.levels.reading.sorting import is_declared, team_of
from fieldcraft.levels.reading.source import Source


def markers_of(pieces: list[Piece], source: Source) -> dict[str, Any]:
    """Keywords for `Level`. Another game's "spawn", which names neither of our teams, is left out."""
    found: dict[tuple[str, str], list[tuple[Piece, list[float]]]] = {}
    items = []
    for piece in pieces:
        if piece.kind not in MARKERS or isinstance(piece.shape, Cells) or piece.shape.is_empty:
            continue
        shape = piece.shape if shapely.get_dimensions(piece.shape) == 0 else piece.shape.envelope.centroid
        points = shapely.get_coordinates(shape).tolist()
        if piece.kind == "item":
            items += [(item, point) for point in points if (item := _item(piece))]
        elif team := ("both" if piece.kind == "flag" else _team(piece)):
            found.setdefault((piece.kind, team), []).extend((piece, point) for point in points)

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
    }


def door_of(piece: Piece, number: int) -> tuple[str, bool]:
    """A door's name, and whether it is open. Pieces with one name make one door."""
    tiles = piece.layers[0] if isinstance(piece.shape, Cells) and piece.layers else f"door {number}"
    name = piece.properties.get("name") or (piece.names[-1] if piece.names else "")
    written = piece.properties.get("open")
    is_open = True if written is None else as_flag(written)
    if is_open is None:
        raise LevelError(f"{piece.place}: a door's 'open' must be true or false, not {written!r}.")
    unnamed = not name or (str(name).lower() == "door" and "name" not in piece.properties)
    return tiles if unnamed else str(name), is_open


def _team(piece: Piece) -> str | None:
    team = team_of(piece)
    if team not in TEAMS and is_declared(piece):
        cause = f"there is no team '{team}'" if team else f"a {piece.kind} needs a 'team'"
        raise LevelError(f"{piece.place}: {cause}. {suggest(team, TEAMS)}")
    return team if team in TEAMS else None


def _item(piece: Piece) -> str | None:
    """A name stands for the item only on a shape whose class or kind is "item": many games have an "Items" layer."""
    named = [name for name in piece.names if not meaning(name)]
    item = piece.properties.get("item") or (named[-1] if named and len(named) < len(piece.names) else None)
    if item is None and is_declared(piece):
        raise LevelError(f"{piece.place}: an item needs an 'item' that says what it is, such as 'health'.")
    return None if item is None else str(item)
