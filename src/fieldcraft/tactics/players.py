"""This module defines `Player`, and checks what users say about players, items and weights."""

import math
import numbers
import reprlib
import struct
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from itertools import starmap
from typing import Any, TypeAlias

import numpy as np

from fieldcraft.core.checks import as_positive
from fieldcraft.core.errors import ArgumentError, suggest
from fieldcraft.levels.level import Level
from fieldcraft.navmesh.mesh import NONE
from fieldcraft.paths.checks import as_flag, as_length
from fieldcraft.primitives.geometry import Point
from fieldcraft.primitives.tables import Floats, Table
from fieldcraft.scenes.points import Coordinates, as_coordinates, inner_facing, inner_point
from fieldcraft.scenes.scene import Scene
from fieldcraft.tactics.influences import INFLUENCE
from fieldcraft.tactics.shots import COMBATS

Place: TypeAlias = Sequence[float] | Floats
Fields: TypeAlias = tuple[float, float, float, float, float, float, float, int, int]  # a row of INFLUENCE

SIGHT_METRES, NEAR_METRES, BODY_METRES = 40.0, 8.0, 0.4
MOST_WEIGHT = 1e6

_PACKED = struct.Struct("7d2i")  # INFLUENCE


@dataclass(frozen=True)
class Player:
    """A character, where a bare point does not say enough. Points and ranges are in the level's units.

    Args:
        position: where its feet are, or were last seen.
        strength: how much it counts; 1 is an ordinary player with an ordinary weapon.
        range: how far an enemy's weapon reaches, 40 m by default; how near an ally counts as near, 8 m by default.
        facing: the direction that it looks in. Ground more than 60° from that is less dangerous.
        health: the share of its health that it has left. `Footwork` prefers to shoot the wounded.
        weapon: for a `Squad`, the name of one of its `weapons`.
        reload: the seconds until it can fire. By default a `Squad` takes its bots to fire whenever they are told to.
        crouching: whether it is, which lowers its eyes and may hide it behind a low wall.
    """

    position: Place
    _: KW_ONLY
    strength: float = 1.0
    range: float | None = None
    facing: Place | None = None
    health: float = 1.0
    weapon: str | None = None
    reload: float | None = None
    crouching: bool = False

    def __post_init__(self) -> None:
        checked: dict[str, Any] = {
            "position": as_coordinates(self.position, "a player's position"),
            "strength": as_number(self.strength, "a player's strength", 0.0, MOST_WEIGHT),
            "health": as_number(self.health, "a player's health", 0.0, MOST_WEIGHT),
        }
        if self.crouching is not False:
            checked["crouching"] = as_flag(self.crouching, "a player's crouching")
        if self.range is not None:
            checked["range"] = as_length(as_positive(self.range, "a player's range"), "a player's range")
        if self.reload is not None:
            checked["reload"] = as_number(self.reload, "a player's reload", 0.0, MOST_WEIGHT)
        if self.facing is not None:
            way = as_coordinates(self.facing, "a player's facing")
            length = math.hypot(*way)
            checked["facing"] = tuple([part / length for part in way]) if length else None
        vars(self).update(checked)


def as_number(value: Any, name: str, least: float, most: float) -> float:
    is_number = type(value) is float or (isinstance(value, numbers.Real) and not isinstance(value, bool))
    if is_number and least <= value <= most:
        return float(value)
    raise ArgumentError(f"{name} must be a number from {least:g} to {most:g}, not {reprlib.repr(value)}.")


def as_list(values: Any, name: str, example: str) -> list[Any]:
    if isinstance(values, str | bytes | Mapping) or not isinstance(values, Iterable) or getattr(values, "ndim", 1) == 0:
        raise ArgumentError(f"{name} must be a list such as {example}, not {reprlib.repr(values)}.")
    return list(values)


def as_row(level: Level | Scene, player: Any, name: str, kind: int) -> Fields:
    """A point or a `Player` as an influence. A range of 0 stands for the default, which depends on the level."""
    if not isinstance(player, Player):
        x, y, z = inner_point(level, player, name)
        return x, y, 0.0, 0.0, 1.0, 0.0, z, NONE, kind
    x, y, z = inner_point(level, player.position, name)
    return x, y, *facing_of(level, player, name), player.strength, player.range or 0.0, z, NONE, kind


def facing_of(level: Level | Scene, player: Player, name: str) -> Point:
    """In plan; (0, 0) if it is not known."""
    return (0.0, 0.0) if player.facing is None else inner_facing(level, player.facing, f"the facing of {name}")


def as_rows(level: Level | Scene, players: Any, name: str, kind: int) -> list[Fields]:
    return [as_row(level, player, f"{name}[{i}]", kind) for i, player in enumerate(_listed(players, name))]


def as_points_or_players(players: Any, name: str) -> list[Coordinates | Player]:
    """Checked as far as they can be before the level is known."""
    listed = enumerate(_listed(players, name))
    return [given if isinstance(given, Player) else as_coordinates(given, f"{name}[{i}]") for i, given in listed]


def as_players(players: Any, name: str) -> list[Player]:
    return [given if isinstance(given, Player) else Player(given) for given in as_points_or_players(players, name)]


def _listed(players: Any, name: str) -> Sequence[Any]:
    listed = players if type(players) in (list, tuple) else as_list(players, name, "[(30, 12)]")
    if len(listed) in (2, 3) and isinstance(listed[0], float | int):
        raise ArgumentError(f"{name} must be a list of points, even for one: [{reprlib.repr(players)}].")
    return listed


def as_table(rows: Iterable[Fields]) -> Table:
    """By way of bytes, which is many times quicker than NumPy's own conversion of tuples."""
    return np.frombuffer(bytearray().join(starmap(_PACKED.pack, rows)), INFLUENCE)


def as_weights(given: Any, name: str, known: Iterable[str] | None, least: float, most: float) -> dict[str, float]:
    """A dict of numbers, whose keys are among `known` unless that is None."""
    if not isinstance(given, Mapping):
        raise ArgumentError(f"{name} must be a dict of names and numbers, not {reprlib.repr(given)}.")
    for key in given:
        if known is not None and key not in known:
            raise ArgumentError(f"{name}: there is no term {reprlib.repr(key)}. {suggest(str(key), known)}")
    return {key: as_number(value, f"{name}[{reprlib.repr(key)}]", least, most) for key, value in given.items()}


def as_combat(combat: Any) -> Mapping[str, float]:
    if not isinstance(combat, str) or combat not in COMBATS:
        raise ArgumentError(f"There is no combat {reprlib.repr(combat)}. {suggest(str(combat), COMBATS)}")
    return COMBATS[combat]
