"""A `SquadRoster` gives each of a game's keys a slot in the squad's tables, while the game goes on naming it."""

import math
import reprlib
from collections.abc import Hashable, Mapping
from typing import Any

from fieldcraft.core.errors import ArgumentError, suggest
from fieldcraft.levels.level import Level
from fieldcraft.scenes.points import as_coordinates, inner_point
from fieldcraft.scenes.scene import Scene
from fieldcraft.tactics.players import Player, facing_of

PlayerRow = tuple[float, ...]  # the columns of `Percepts.players`

_ABSENT: PlayerRow = (math.nan,) * 5 + (0.0, 0.0, 1.0, math.nan, math.nan, 0.0)
_SOMEWHERE: PlayerRow = (math.nan,) * 5 + (1.0, 0.0, 1.0, math.nan, math.nan, 0.0)


class SquadRoster:
    """One side's keys.

    Attributes:
        slots: for each key that is present.
    """

    def __init__(self, level: Level | Scene, what: str, weapons: list[str]) -> None:
        self._level, self._whose = level, f"each of the {what}"
        self._what, self._weapons = what, {None: 0.0} | {name: float(k) for k, name in enumerate(weapons)}
        self.slots: dict[Hashable, int] = {}
        self.keys: list[Hashable] = []  # of each slot; the latest, for one that is free

    def read(self, players: Any, may_be_unplaced: bool) -> dict[Hashable, PlayerRow]:
        """Checks the game's players, and changes nothing."""
        if not isinstance(players, Mapping):
            raise ArgumentError(f"{self._what} must be a dict of keys and Players, not {reprlib.repr(players)}.")
        rows: dict[Hashable, PlayerRow] = {}
        for key, player in players.items():
            if key is None:
                raise ArgumentError(f"{self._what}: None cannot be a key, since it stands for nobody.")
            if player is None and may_be_unplaced:
                rows[key] = _SOMEWHERE
                continue
            if not isinstance(player, Player):
                player = Player(as_coordinates(player, f"{self._what}[{reprlib.repr(key)}]"))
            if not isinstance(player.weapon, str | None) or player.weapon not in self._weapons:
                advice = suggest(str(player.weapon), [name for name in self._weapons if name])
                whose = f"{self._what}[{reprlib.repr(key)}]"
                raise ArgumentError(f"{whose}: the squad has no weapon {reprlib.repr(player.weapon)}. {advice}")
            facing = facing_of(self._level, player, self._whose)
            rows[key] = (
                *inner_point(self._level, player.position, self._whose),
                *(facing if facing != (0.0, 0.0) else (math.nan, math.nan)),
                *(player.health, self._weapons[player.weapon], player.strength),
                *(player.range or math.nan, math.nan if player.reload is None else player.reload, player.crouching),
            )
        return rows

    def seat(self, rows: Mapping[Hashable, PlayerRow]) -> list[Hashable]:
        """Free the slots of the keys that have gone. Returns those that have come, each of which now has a slot."""
        if rows.keys() == self.slots.keys():
            return []
        self.slots = {key: slot for key, slot in self.slots.items() if key in rows}
        newcomers = [key for key in rows if key not in self.slots]
        free = sorted(set(range(len(self.keys) + len(newcomers))) - set(self.slots.values()))
        for key, slot in zip(newcomers, free, strict=False):
            self.slots[key], self.keys[slot : slot + 1] = slot, [key]
        return newcomers

    def table(self, rows: Mapping[Hashable, PlayerRow], size: int) -> list[PlayerRow]:
        table = [_ABSENT] * size
        for key, slot in self.slots.items():
            table[slot] = rows[key]
        return table


def check_key(key: Any, present: Mapping[Hashable, Any], what: str, where: str) -> None:
    if not isinstance(key, Hashable) or key not in present:
        listed = reprlib.repr(list(present))
        raise ArgumentError(f"{where}: there is no {what} {reprlib.repr(key)}. This frame has {listed}.")
