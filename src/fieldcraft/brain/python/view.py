"""A Python team is shown a view: a copy of what its side knows, with no way back to the match."""

import functools
import math
import random
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, NoReturn

from fieldcraft.brain.blackboard import BY_HAND, NEVER, PHASES, Blackboard, scores_of
from fieldcraft.brain.items import SUPPLIES, Item, Weapon
from fieldcraft.brain.perception.belief import belief_of
from fieldcraft.brain.vocabulary import BEHAVIOURS
from fieldcraft.core.checks import as_index
from fieldcraft.core.errors import ArgumentError
from fieldcraft.levels.level import TEAMS, Level
from fieldcraft.navmesh.mesh import NONE
from fieldcraft.primitives.tables import Floats
from fieldcraft.scenes.points import Coordinates, outer_point, outer_points
from fieldcraft.scenes.scene import Scene
from fieldcraft.tactics.spatial.spot_graph import SpotGraph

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
        reload: the seconds until it can fire; 0 if it can on the coming tick.
        in_zone: whether it is in the hill's live zone, with the centre in sight.
        crouching: whether it is.
        crossing: whether it is on a link.
    """

    number: int
    alive: bool
    position: Coordinates
    facing: Coordinates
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
    reload: float = 0.0
    in_zone: bool = False
    crouching: bool = False
    crossing: bool = False


@dataclass(frozen=True)
class Enemy:
    """A bot of the other team, as it was last known.

    Attributes:
        number: in the match, where red's bots come first.
        alive, carrying: always up to date; the latter says whether it has the flag.
        position: in the level's units; None until there has been news of it.
        health: when it was last seen, in the points of the setting `max_health`.
        known: whether `position` is where it is now: it is seen, has just fired at somebody, or has the flag.
        seen_ago: seconds since the latest news of it; infinite if there has been none.
        facing: None unless that news was a sighting.
        weapon: its best loaded one, when it was last seen.
        crouching: whether it was then.
    """

    number: int
    alive: bool
    position: Coordinates | None
    health: float
    carrying: bool
    known: bool
    seen_ago: float
    facing: Coordinates | None
    weapon: str
    crouching: bool = False


class TeamContext:
    """What a side keeps for a whole match."""

    def __init__(self, level: Level | Scene, settings: Mapping[str, Any], side: int, weapons: Sequence[Weapon]) -> None:
        self.level, self.side, self.weapons = level, side, [weapon.name for weapon in weapons]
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

    _board: Blackboard
    _context: TeamContext
    _triggers: tuple[str, ...]
    _graph: SpotGraph

    def __init__(self, known: Blackboard, context: TeamContext, triggers: tuple[str, ...], graph: SpotGraph) -> None:
        vars(self).update(_board=known, _context=context, _triggers=triggers, _graph=graph)

    def __setattr__(self, name: str, value: object) -> NoReturn:
        raise AttributeError(f"A view is read-only, so '{name}' cannot be set. Keep what you need on the team itself.")

    @property
    def side(self) -> str:
        """Either "red" or "blue"."""
        return TEAMS[self._context.side]

    @property
    def triggers(self) -> tuple[str, ...]:
        """The names of those that have just fired."""
        return self._triggers

    @property
    def tick(self) -> int:
        """How many ticks of 0.1 s have been played."""
        return int(self._board.situation[0]["tick"])

    @property
    def time(self) -> float:
        """Seconds since the match began."""
        return self.tick * self._dt

    @property
    def phase(self) -> str:
        """As `Match.phase`."""
        return PHASES[int(self._board.situation[0]["phase"])]

    @property
    def carrier(self) -> int | None:
        """The number of the bot that has the flag, on either side."""
        carrier = int(self._board.situation[0]["carrier"])
        return None if carrier == NONE else carrier

    @property
    def flag(self) -> Coordinates:
        """Where the flag is now; on the hill, the middle of the live zone."""
        return self._place(self._board.situation[0]["flag"])

    @property
    def flag_start(self) -> Coordinates:
        """Where the flag began."""
        return self._place(self._board.situation[0]["flag_start"])

    @property
    def base(self) -> Coordinates:
        """The team's own base."""
        return self._place(self._board.team[0]["base"])

    @property
    def enemy_base(self) -> Coordinates:
        """The other team's base."""
        return self._place(self._board.team[0]["enemy_base"])

    @functools.cached_property
    def allies(self) -> tuple[Ally, ...]:
        """All the team's bots, living or dead."""
        bots, tick, carrier = self._board.allies, self.tick, self.carrier
        first, first_enemy = self._board.team[["first", "first_enemy"]][0].tolist()
        delay, sight = int(self._board.situation[0]["regen_delay"]), self._board.sight.tolist()
        return tuple(
            Ally(
                number=first + i,
                alive=bot["alive"],
                position=self._point(bot),
                facing=self._facing(bot),
                health=bot["health"],
                carrying=carrier == first + i,
                behaviour=BEHAVIOURS[bot["behaviour"]] if bot["alive"] and bot["control"] != BY_HAND else None,
                at_goal=bot["at_goal"],
                stuck=bot["stuck"],
                in_combat=tick - bot["last_combat"] < delay,
                attacker=first_enemy + bot["attacker"]
                if tick - bot["last_hit"] < delay and bot["attacker"] >= 0
                else None,
                sees=tuple(first_enemy + j for j, seen in enumerate(sight[i]) if seen),
                weapon=self._context.weapons[bot["weapon"]],
                rounds=int(bot["rounds"][bot["weapon"]]),
                adrenaline=bot["adrenaline"],
                boosted=tick < bot["boost_ends"],
                reload=max(0, math.ceil(bot["next_shot"]) - tick - 1) * self._dt,
                in_zone=bot["in_zone"],
                crouching=bot["crouching"],
                crossing=bool(bot["crossing"]),
            )
            for i, bot in enumerate(_plain(bots))
        )

    @functools.cached_property
    def enemies(self) -> tuple[Enemy, ...]:
        """All the other team's bots, living or dead."""
        contacts, tick, carrier = self._board.enemies, self.tick, self.carrier
        first = int(self._board.team[0]["first_enemy"])
        return tuple(
            Enemy(
                number=first + j,
                alive=contact["alive"],
                position=None if contact["tick"] == NEVER else self._point(contact),
                health=contact["health"] if contact["alive"] else 0.0,
                carrying=carrier == first + j,
                known=contact["alive"] and contact["tick"] == tick,
                seen_ago=float("inf") if contact["tick"] == NEVER else (tick - contact["tick"]) * self._dt,
                facing=self._facing(contact) if contact["facing_x"] or contact["facing_y"] else None,
                weapon=self._context.weapons[contact["weapon"]],
                crouching=contact["crouching"],
            )
            for j, contact in enumerate(_plain(contacts))
        )

    @functools.cached_property
    def items(self) -> tuple[Item, ...]:
        """Every item's place, and whether the team takes it to be there."""
        known, kinds = self._board, [*SUPPLIES, *self._context.weapons[1:]]
        first, count = known.situation[["first_item", "items"]][0].tolist()
        return tuple(
            Item(kinds[known.places[row]["holds"]], self._place(row), bool(known.news[row]["ready"] <= self.tick))
            for row in range(first, first + count)
        )

    @property
    def next_zone(self) -> Coordinates | None:
        """The middle of the hill's zone that goes live next; None in other modes."""
        row = self._board.situation[0]["next_zone"]
        return None if row == NONE else self._place(row)

    @property
    def zone_time_left(self) -> float:
        """Seconds until then; infinite in other modes."""
        situation = self._board.situation[0]
        return (int(situation["zone_ends"]) - self.tick) * self._dt if situation["zones"] else math.inf

    @property
    def scores(self) -> dict[str, float]:
        """As `Match.scores`."""
        return scores_of(self._board.situation[0])

    @property
    def noises(self) -> tuple[tuple[Coordinates, float], ...]:
        """Up to eight that the team has heard, the latest first: where, and how many seconds ago.

        The settings `shot_noise` and `step_noise` say how far shots and steps carry.
        """
        noises, memory = self._board.noises[["x", "y", "z", "tick"]].tolist(), self._board.situation[0]["memory"]
        heard = [
            (outer_point(self.level, at), (self.tick - tick) * self._dt)
            for *at, tick in noises
            if self.tick - tick < memory
        ]
        return tuple(sorted(heard, key=lambda noise: noise[1]))

    def belief(self, enemy: Enemy | int) -> tuple[Floats, Floats]:
        """Where an enemy may be: an array of points, likeliest first, and the chance of each."""
        if not self._board.guesses.shape[1]:
            raise ArgumentError("This team keeps no belief. Give its class one, with belief_guesses = 24.")
        first = int(self._board.team[0]["first_enemy"])
        number = as_index(getattr(enemy, "number", enemy), "enemy", first, first + len(self._board.enemies) - 1)
        points, chances = belief_of(self._board, self._graph, number - first, self.tick)
        return outer_points(self.level, points), chances

    def bot(self, number: int) -> Ally | Enemy:
        """The ally or enemy with this number."""
        return (self.enemies + self.allies if self.allies[0].number else self.allies + self.enemies)[number]

    @property
    def level(self) -> Level | Scene:
        """The level that is being played on."""
        return self._context.level

    @property
    def settings(self) -> Mapping[str, Any]:
        """Every setting but the seed, in metres and seconds."""
        return MappingProxyType(self._context.settings)

    @property
    def navigator(self) -> "Navigator":
        """The team's own, for paths and rays at the bots' radius. Changes to it do not reach the match."""
        return self._context.navigator

    @property
    def analysis(self) -> "Analysis":
        """The level's spatial analysis, for the bots' radius and sight. Its `positions` answers position queries."""
        from fieldcraft.tactics.analysis import Analysis

        context = self._context
        if context.analysis is None:
            places = [self.base, self.enemy_base][:: 1 - 2 * context.side]
            first, count = self._board.situation[["first_zone", "zones"]][0].tolist()
            places += [*map(self._place, range(first, first + count))] or [self.flag_start]
            places += [item.position for item in self.items]
            sight_range = context.settings["sight_range"] * self.level.scale
            context.analysis = Analysis(context.navigator, places=places, sight_range=sight_range or None)
        return context.analysis

    @property
    def random(self) -> random.Random:
        """The team's own generator, which follows from the match's seed and lasts for the match."""
        return self._context.random

    @property
    def _dt(self) -> float:
        return float(self._board.situation[0]["dt"])

    def _place(self, row: int) -> Coordinates:
        if row == NONE:
            raise ArgumentError("This game has no such place. Give the squad one, among its `places`.")
        return self._point(self._board.places[row])

    def _point(self, row: Any) -> Coordinates:
        return outer_point(self._context.level, (row["x"], row["y"], row["z"]))

    def _facing(self, row: Any) -> Coordinates:
        return outer_point(self._context.level, (row["facing_x"], row["facing_y"]))

    def __repr__(self) -> str:
        return f"<TeamView of {self.side}, tick {self.tick}: {self.phase}>"


def _plain(table: Any) -> list[dict[str, Any]]:
    """Rows as dicts of Python's own numbers."""
    names = table.dtype.names
    return [dict(zip(names, row, strict=True)) for row in table.tolist()]
