"""This module checks and lays out a game's own places, routes, items, weapons and variables, and a squad's skill."""

import keyword
import reprlib
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from fieldcraft.brain.blackboard import A_PLACE, A_ROUTE, MOST_WEAPONS, NAME, SOME_ITEMS
from fieldcraft.brain.items import SUPPLIES, Weapon
from fieldcraft.brain.settings import Settings
from fieldcraft.core.errors import ArgumentError, suggest
from fieldcraft.levels.level import Level
from fieldcraft.navmesh.mesh import NONE
from fieldcraft.primitives.geometry import Point3
from fieldcraft.primitives.tables import Table
from fieldcraft.scenes.points import inner_point
from fieldcraft.scenes.scene import Scene
from fieldcraft.tactics.players import MOST_WEIGHT, as_list, as_number, as_weights

# Each is the seconds that it takes to spot an enemy, the degrees by which aim wanders, and the seconds of memory.
SKILLS = {
    "easy": {"reaction": 0.9, "aim": 9.0, "memory": 10.0},
    "normal": {"reaction": 0.5, "aim": 4.0, "memory": 25.0},
    "hard": {"reaction": 0.2, "aim": 1.0, "memory": 60.0},
}
_SKILL_LIMITS = {"reaction": (0, 60), "aim": (0, 180), "memory": (0.1, 86400)}
BUILT_IN = ("base", "enemy_base", "flag", "next_zone")  # the places that the rule language has words for already


def read_skill(skill: Any) -> tuple[dict[str, float], float]:
    """The settings that a skill stands for, and its aim."""
    if skill is None:
        return {}, 0.0
    if isinstance(skill, str) and skill not in SKILLS:
        raise ArgumentError(f"There is no skill '{skill}'. {suggest(skill, SKILLS)}")
    given = SKILLS["normal"] | (
        SKILLS[skill] if isinstance(skill, str) else as_weights(skill, "skill", SKILLS["normal"], 0, 86400)
    )
    for name, limits in _SKILL_LIMITS.items():
        as_number(given[name], f"skill['{name}']", *limits)
    return {"spot_time": given["reaction"], "suspicion_time": given["reaction"] / 2, "memory": given["memory"]}, given[
        "aim"
    ]


def as_named(given: Any, what: str) -> dict[str, Any]:
    """A dict whose keys conditions can use as names."""
    if not isinstance(given, Mapping):
        raise ArgumentError(f"{what} must be a dict with names as its keys, not {reprlib.repr(given)}.")
    for name in given:
        if not (isinstance(name, str) and name.isidentifier() and name.isascii()) or keyword.iskeyword(name):
            raise ArgumentError(
                f"{what}: rules could not use the name {reprlib.repr(name)}. Use letters, digits and _ only."
            )
    return dict(given)


def as_value(value: Any, name: str) -> float:
    return as_number(
        float(value) if isinstance(value, bool | np.bool_ | np.floating) else value,
        f"the variable '{name}'",
        -1e300,
        1e300,
    )


def read_weapons(weapons: Any, settings: Settings) -> list[Weapon]:
    """The first is the one that a player has unless the game says otherwise."""
    found = []
    for name, figures in as_named(weapons, "weapons").items():
        given = as_weights(figures, f"weapons['{name}']", ("range", "strength"), 1e-6, MOST_WEIGHT)
        found.append(
            Weapon(
                name,
                given.get("strength", 1.0),
                given.get("range", settings.shoot_range) / settings.shoot_range,
                1.0,
                1,
            )
        )
    if len(found) > MOST_WEAPONS:
        raise ArgumentError(
            f"A squad knows {MOST_WEAPONS} weapons at most. Give the others as a Player's strength and range."
        )
    return found or [Weapon("sidearm")]


class GamePlaces:
    """A game's places, items and routes, as rows for the blackboard. The level's own markers are the defaults.

    Attributes:
        points: where each row is.
        spans: for each name, its kind, its first row and how many it has.
        first_item, item_codes: where the items begin that the rule language knows, and what each is.
    """

    def __init__(self, level: Level | Scene, places: Any, routes: Any, items: Any, weapons: Sequence[Weapon]) -> None:
        marked = {"base": level.bases.get("red"), "enemy_base": level.bases.get("blue"), "flag": level.flag}
        self.level, self.points = level, list[Point3]()
        self.spans: dict[str, tuple[int, int, int]] = {}
        for name, at in (marked | as_named(places, "places")).items():
            if at is not None:
                self._add(name, A_PLACE, [inner_point(level, at, f"the place '{name}'")])
        if "flag" in self.spans:
            self._add("flag_start", A_PLACE, [self.points[self.row("flag")]])

        kinds, self.first_item = [*SUPPLIES, *(weapon.name for weapon in weapons[1:])], len(self.points)
        self.item_codes: list[int] = []
        for name, points in sorted(as_named(items, "items").items(), key=lambda item: item[0] not in kinds):
            self._add(name, SOME_ITEMS, _points(level, points, f"items['{name}']"))
            self.item_codes += [kinds.index(name)] * self.spans[name][2] if name in kinds else []
        for name, points in as_named(routes, "routes").items():
            self._add(name, A_ROUTE, _points(level, points, f"routes['{name}']"))

    @property
    def names(self) -> tuple[str, ...]:
        """Those that are new to the rule language."""
        return tuple(name for name in self.spans if name not in (*BUILT_IN, "flag_start"))

    def named(self, kind: int) -> list[str]:
        return [name for name, span in self.spans.items() if span[0] == kind and name != "flag_start"]

    def row(self, name: str) -> int:
        return self.spans[name][1] if name in self.spans else NONE

    def rows(self, name: Any, kind: int, what: str) -> slice:
        if name not in (known := self.named(kind)):
            advice = suggest(str(name), known) if known else ""
            raise ArgumentError(
                f"The squad has no {what} {reprlib.repr(name)}. {advice} Name it when you make the squad.".replace(
                    "  ", " "
                )
            )
        _, first, count = self.spans[name]
        return slice(first, first + count)

    def name_table(self, names: Iterable[str]) -> Table:
        return np.array([self.spans.get(name, (A_PLACE, 0, 0)) for name in names], NAME)

    def _add(self, name: str, kind: int, points: list[Point3]) -> None:
        if name in self.spans or (name in BUILT_IN and kind != A_PLACE):
            raise ArgumentError(
                f"The name '{name}' stands for another place, route or item already. Rename one of them."
            )
        self.spans[name] = kind, len(self.points), len(points)
        self.points += points


def _points(level: Level | Scene, points: Any, name: str) -> list[Point3]:
    listed = as_list(points, name, "[(3, 4), (10, 4)]")
    if not listed:
        raise ArgumentError(f"{name} is empty. Give it a point at least.")
    return [inner_point(level, point, f"{name}[{k}]") for k, point in enumerate(listed)]
