"""What a Python team is shown: a copy of what its side knows, with no way back to the match."""

import functools
import random
from collections.abc import Mapping
from dataclasses import dataclass
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, NoReturn

from fieldcraft.brain.blackboard import BY_HAND, FIRST_ITEM, FLAG_HOME, FLAG_NOW, NEVER, PHASES, TICK_SECONDS, View
from fieldcraft.brain.items import ITEMS, POWER, WEAPONS, Item
from fieldcraft.brain.vocabulary import BEHAVIOURS, SIDES
from fieldcraft.levels.level import Level
from fieldcraft.navmesh.mesh import NONE
from fieldcraft.primitives.geometry import Point

if TYPE_CHECKING:
    from fieldcraft.paths.navigator import Navigator
    from fieldcraft.tactics.analysis import Analysis


@dataclass(frozen=True)
class Ally:
    """One of the team's own bots.

    Attributes:
        number: in the match, where red's bots come first.
        position: in the level's units.
        facing: a unit vector.
        health: in the points of the setting `max_health`.
        carrying: whether it has the flag.
        at_goal, stuck: whether it has reached the goal of its order; whether it has got nowhere for 3 s.
        behaviour: None while it is driven, or dead.
        in_combat: whether it has fired or been hit within `regen_delay`.
        attacker: the number of the enemy that hit it last, within that time.
        sees: the numbers of the enemies that it sees now.
        weapon, rounds: its best loaded weapon, and what is in it; the sidearm needs no rounds.
        adrenaline, boosted: at 100 it buys a boost; whether that is running.
    """

    number: int
    alive: bool
    position: Point
    facing: Point
    health: float
    carrying: bool
    behaviour: str | None
    at_goal: bool
    stuck: bool
    in_combat: bool
    attacker: int | None
    sees: tuple[int, ...]
    weapon: str
    rounds: int
    adrenaline: int
    boosted: bool


@dataclass(frozen=True)
class Enemy:
    """A bot of the other team, as it was last known.

    Attributes:
        number: in the match, where red's bots come first.
        alive, carrying: always up to date; the latter says whether it has the flag.
        position: in the level's units; None until there has been news of it.
        health: when it was last seen, in the points of the setting `max_health`.
        known: whether `position` is where it is now: it is seen, has just hit somebody, or has the flag.
        seen_ago: seconds since the latest news of it; infinite if there has been none.
        facing: None unless that news was a sighting.
        weapon: its best loaded one, when it was last seen.
    """

    number: int
    alive: bool
    position: Point | None
    health: float
    carrying: bool
    known: bool
    seen_ago: float
    facing: Point | None
    weapon: str


class Briefing:
    """What a side keeps for a whole match."""

    def __init__(self, level: Level, settings: Mapping[str, Any], side: int) -> None:
        self.level = level
        # With the seed, a team could play the match ahead and so learn what it cannot see.
        self.settings = {name: value for name, value in settings.items() if name != "seed"}
        self.analysis: Analysis | None = None
        self.random = random.Random(f"{settings['seed']} {side}")

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "analysis": None}  # it is made again from the cache on disk

    @functools.cached_property
    def navigator(self) -> "Navigator":
        from fieldcraft.paths.navigator import Navigator

        return Navigator(self.level, self.settings["bot_radius"] * self.level.scale)


class TeamView:
    """What one side knows at one moment. It is read-only, and stays as it is when the match goes on.

    Positions are in the level's units.
    """

    _known: View
    _briefing: Briefing
    _triggers: tuple[str, ...]

    def __init__(self, known: View, briefing: Briefing, triggers: tuple[str, ...]) -> None:
        vars(self).update(_known=known, _briefing=briefing, _triggers=triggers)

    def __setattr__(self, name: str, value: object) -> NoReturn:
        raise AttributeError(f"A view is read-only, so '{name}' cannot be set. Keep what you need on the team itself.")

    @property
    def side(self) -> str:
        """Either "red" or "blue"."""
        return SIDES[self._known.side]

    @property
    def triggers(self) -> tuple[str, ...]:
        """The names of those that have just fired."""
        return self._triggers

    @property
    def tick(self) -> int:
        """How many ticks of 0.1 s have been played."""
        return int(self._known.situation[0]["tick"])

    @property
    def time(self) -> float:
        """Seconds since the match began."""
        return self.tick * TICK_SECONDS

    @property
    def phase(self) -> str:
        """As `Match.phase`."""
        return PHASES[int(self._known.situation[0]["phase"])]

    @property
    def carrier(self) -> int | None:
        """The number of the bot that has the flag, on either side."""
        carrier = int(self._known.situation[0]["carrier"])
        return None if carrier == NONE else carrier

    @property
    def flag(self) -> Point:
        """Where the flag is now."""
        return self._place(FLAG_NOW)

    @property
    def flag_start(self) -> Point:
        """Where the flag began."""
        return self._place(FLAG_HOME)

    @property
    def base(self) -> Point:
        """The team's own base."""
        return self._place(self._known.side)

    @property
    def enemy_base(self) -> Point:
        """The other team's base."""
        return self._place(1 - self._known.side)

    @functools.cached_property
    def allies(self) -> tuple[Ally, ...]:
        """All the team's bots, living or dead."""
        bots, tick, carrier = self._known.allies, self.tick, self.carrier
        first, first_enemy = self._known.side * len(bots), (1 - self._known.side) * len(bots)
        delay, sight = int(self._known.situation[0]["regen_delay"]), self._known.sight.tolist()
        return tuple(
            Ally(
                number=first + i,
                alive=bot["alive"],
                position=(bot["x"], bot["y"]),
                facing=(bot["facing_x"], bot["facing_y"]),
                health=bot["health"],
                carrying=carrier == first + i,
                behaviour=BEHAVIOURS[bot["behaviour"]] if bot["alive"] and bot["control"] != BY_HAND else None,
                at_goal=bot["at_goal"],
                stuck=bot["stuck"],
                in_combat=tick - bot["last_combat"] < delay,
                attacker=first_enemy + bot["attacker"] if tick - bot["last_hit"] < delay else None,
                sees=tuple(first_enemy + j for j, seen in enumerate(sight[i]) if seen),
                weapon=WEAPONS[bot["weapon"]],
                rounds=int(bot["rounds"][bot["weapon"]]),
                adrenaline=bot["adrenaline"],
                boosted=tick < bot["boost_ends"],
            )
            for i, bot in enumerate(_plain(bots))
        )

    @functools.cached_property
    def enemies(self) -> tuple[Enemy, ...]:
        """All the other team's bots, living or dead."""
        contacts, tick, carrier = self._known.enemies, self.tick, self.carrier
        first = (1 - self._known.side) * len(contacts)
        return tuple(
            Enemy(
                number=first + j,
                alive=contact["alive"],
                position=None if contact["tick"] == NEVER else (contact["x"], contact["y"]),
                health=contact["health"] if contact["alive"] else 0.0,
                carrying=carrier == first + j,
                known=contact["alive"] and contact["tick"] == tick,
                seen_ago=float("inf") if contact["tick"] == NEVER else (tick - contact["tick"]) * TICK_SECONDS,
                facing=(contact["facing_x"], contact["facing_y"])
                if contact["facing_x"] or contact["facing_y"]
                else None,
                weapon=WEAPONS[POWER.tolist().index(contact["power"])],
            )
            for j, contact in enumerate(_plain(contacts))
        )

    @functools.cached_property
    def items(self) -> tuple[Item, ...]:
        """Every item's place, and whether the team takes it to be there."""
        known = self._known
        return tuple(
            Item(ITEMS[known.places[row]["holds"]], self._place(row), bool(known.news[row]["ready"] <= self.tick))
            for row in range(FIRST_ITEM, FIRST_ITEM + known.situation[0]["items"])
        )

    def bot(self, number: int) -> Ally | Enemy:
        """The ally or enemy with this number."""
        side, index = divmod(range(2 * len(self._known.allies))[number], len(self._known.allies))
        return (self.allies if side == self._known.side else self.enemies)[index]

    @property
    def level(self) -> Level:
        """The level that is being played on."""
        return self._briefing.level

    @property
    def settings(self) -> Mapping[str, Any]:
        """Every setting but the seed, in metres and seconds."""
        return MappingProxyType(self._briefing.settings)

    @property
    def navigator(self) -> "Navigator":
        """The team's own, for paths and rays at the bots' radius. Changes to it do not reach the match."""
        return self._briefing.navigator

    @property
    def analysis(self) -> "Analysis":
        """The level's spatial analysis, for the bots' radius and sight. Its `positions` answers position queries."""
        from fieldcraft.tactics.analysis import Analysis

        briefing = self._briefing
        if briefing.analysis is None:
            places = [self.base, self.enemy_base][:: 1 - 2 * self._known.side]
            places += [self.flag_start, *(item.position for item in self.items)]
            sight_range = briefing.settings["sight_range"] * self.level.scale
            briefing.analysis = Analysis(briefing.navigator, places=places, sight_range=sight_range or None)
        return briefing.analysis

    @property
    def random(self) -> random.Random:
        """The team's own generator, which follows from the match's seed and lasts for the match."""
        return self._briefing.random

    def _place(self, row: int) -> Point:
        place = self._known.places[row]
        return float(place["x"]), float(place["y"])

    def __repr__(self) -> str:
        return f"<TeamView of {self.side}, tick {self.tick}: {self.phase}>"


def _plain(table: Any) -> list[dict[str, Any]]:
    """Rows as dicts of Python's own numbers."""
    names = table.dtype.names
    return [dict(zip(names, row, strict=True)) for row in table.tolist()]
