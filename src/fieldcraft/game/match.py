"""A `Match` is one game between two teams."""

import copy
from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fieldcraft.brain.blackboard import BY_HAND, OVER, PHASES, scores_of
from fieldcraft.brain.event_log import EVENT_KINDS
from fieldcraft.brain.items import Item
from fieldcraft.brain.python.commands import STAND_STILL, Commands, Target, Trigger, Weights
from fieldcraft.brain.python.controller import TeamSource, enlist
from fieldcraft.brain.python.view import TeamContext
from fieldcraft.brain.settings import Settings, gather_settings
from fieldcraft.brain.vocabulary import BEHAVIOURS
from fieldcraft.core.checks import as_index
from fieldcraft.core.files import PathLike
from fieldcraft.game.engine import Engine, Kit
from fieldcraft.game.picture import Snapshot, snapshot_svg
from fieldcraft.game.records import Event, Result
from fieldcraft.game.simulation.state import FIRST_ITEM, FLAG_NOW, REASONS, WEAPONS
from fieldcraft.levels.level import TEAMS, Level
from fieldcraft.navmesh.mesh import NONE
from fieldcraft.primitives.tables import Floats, Ints
from fieldcraft.scenes.load import load_any
from fieldcraft.scenes.points import Coordinates, outer_point, outer_points
from fieldcraft.scenes.scene import Scene


class Match:
    """A game between two teams, played in ticks of 0.1 s.

    Bots are numbered from 0, red's first. Positions are in the level's units, and on a scene they and directions have
    three coordinates. Every array is a new copy.

    Args:
        level: a `Level`, a `Scene`, or a file or a bundled name of either.
        red, blue: a bundled team's name, the path of a rule file, "file.py:Class", or a `Team` class or instance.
        settings: a TOML file of settings.
        record: keep every tick, for a replay.
        **overrides: any setting, such as `seed=7` or `team_size=3`. These win over the file.
    """

    def __init__(
        self,
        level: Level | Scene | PathLike,
        red: TeamSource = "regular",
        blue: TeamSource = "regular",
        *,
        settings: PathLike | None = None,
        record: bool = False,
        **overrides: Any,
    ) -> None:
        self._begin(level, red, blue, gather_settings(settings, overrides), record)

    def _begin(
        self,
        level: Level | Scene | PathLike,
        red: Any,
        blue: Any,
        chosen: Settings,
        record: bool,
        kit: Kit | None = None,
    ) -> None:
        (red_rules, red_controller), (blue_rules, blue_controller) = enlist(red, 0), enlist(blue, 1)
        self._engine = Engine(load_any(level), (red_rules, blue_rules), chosen, record, kit)
        self._controllers = [controller for controller in (red_controller, blue_controller) if controller is not None]
        self._needs_python = bool(self._controllers or self._engine.planning)
        self._taken: frozenset[int] = frozenset()  # the bots that the caller commands
        self._faults: dict[int, str] = {}
        for controller in self._controllers:
            self._engine.referee.watched[controller.side] = True
            controller.context = controller.context or TeamContext(self.level, vars(chosen), controller.side, WEAPONS)

    def step(self) -> None:
        """Play one tick. Once the match is over, this does nothing."""
        self._advance(1)

    def run(self) -> Result:
        """Play to the end."""
        # Back in Python now and then, so that Ctrl-C is heard.
        stride = 1 if any(controller.every_tick for controller in self._controllers) else 10_000
        while (result := self.result) is None:
            self._advance(stride)
        return result

    def _advance(self, ticks: int) -> None:
        if self._needs_python:
            self._consult()
        self._engine.advance(ticks)

    def _consult(self) -> None:
        """Look ahead for the teams that do, and ask each Python team for its commands. One with a fault forfeits."""
        if self.done:
            return
        engine = self._engine
        engine.look_ahead()
        for controller in self._controllers:
            if fault := controller.consult(
                engine.commands(controller.side), engine.context.map_data.graph, self._taken
            ):
                self._faults = self._faults | {controller.side: fault}
        if self._faults:
            self._engine.forfeit(self._faults)

    def _commands(self, bot: int) -> Commands:
        size = self._engine.settings.team_size
        return self._engine.commands(as_index(bot, "bot", 0, 2 * size - 1) // size)

    def copy(self, seed: int | None = None) -> "Match":
        """An independent match that goes on exactly as this one would; or, with a `seed`, with other luck from here."""
        twin = object.__new__(type(self))
        vars(twin).update(
            vars(self), _engine=copy.copy(self._engine), _controllers=[*map(copy.copy, self._controllers)]
        )
        if seed is not None:
            twin._engine.reseed(as_index(seed, "seed", 0, 2**63 - 1))
        return twin

    __copy__ = copy

    def drive(
        self,
        bot: int,
        *,
        move: Sequence[float] = STAND_STILL,
        face: Sequence[float] | None = None,
        shoot: Trigger = None,
        crouch: bool = False,
    ) -> None:
        """Control a bot as a player would, under the same limits. The command holds until the next, or `release`.

        Args:
            move: a direction; a length of 1 or more is full speed. A bot that walks into a link takes it.
            face: a direction to turn towards.
            shoot: an enemy's number, or True for the nearest one that the bot can hit. With "ahead" it fires the way
                that it faces, and hits the first enemy that is in the way, if any is.
            crouch: whether it crouches, which is slower and may hide it behind a low wall.
        """
        self._commands(bot).drive(bot, move, face, shoot, crouch)
        self._taken |= {bot}

    def order(
        self,
        bot: int,
        behaviour: str,
        target: Target,
        *,
        shoot: int | None = None,
        footwork: Weights = False,
        face: Target | None = None,
        crouch: bool = False,
    ) -> None:
        """Give a bot a behaviour in place of its team's rules. The order holds until the next, or `release`.

        Args:
            behaviour: "attack", "defend", "move", "flee", "camp" or "sneak".
            target: a bot's number, a point, or a place that rules know, such as "flag", "base" or "patrol".
            shoot: for defend, flee and camp, the enemy to shoot.
            footwork: whether it picks its own steps and targets in a fight; or changes to the weights for that.
            face: what to face in place of what the behaviour does: a bot's number, a point, or "threat".
            crouch: whether it crouches.
        """
        self._commands(bot).order(bot, behaviour, target, shoot, footwork, face, crouch)
        self._taken |= {bot}

    def release(self, bot: int) -> None:
        """Hand a bot back to its team's rules."""
        self._commands(bot).release(bot)
        self._taken -= {bot}

    @property
    def level(self) -> Level | Scene:
        """The level as it was given. `bases`, `flag` and `items` also hold the markers that were placed for it."""
        return self._engine.level

    @property
    def settings(self) -> Mapping[str, Any]:
        """Every setting, by name."""
        return MappingProxyType(vars(self._engine.settings))

    @property
    def tick(self) -> int:
        """How many ticks have been played."""
        return int(self._engine.situation["tick"])

    @property
    def done(self) -> bool:
        """Whether the match is over."""
        return bool(self._engine.situation["phase"] == OVER)

    @property
    def result(self) -> Result | None:
        """None until the match is over."""
        if not self.done:
            return None
        referee = self._engine.referee
        winner = None if referee.winner == NONE else TEAMS[referee.winner]
        fault = " ".join(f"{TEAMS[side]}: {text}" for side, text in self._faults.items()) or None
        result = Result(winner, REASONS[referee.reason], self.tick, f"{int(referee.hash):016x}", fault)
        object.__setattr__(result, "_snapshot", self._snapshot())
        return result

    @property
    def phase(self) -> str:
        """One of "flag_at_start", "carried_by_red", "carried_by_blue", "dropped", "deathmatch", "hill" and "over"."""
        return PHASES[int(self._engine.situation["phase"])]

    @property
    def flag(self) -> Coordinates | None:
        """Where the flag is, or the middle of the hill's live zone; None in deathmatch."""
        place = self._engine.world.places[FLAG_NOW]
        return None if self._engine.situation["deathmatch"] else outer_point(self.level, (place.x, place.y, place.z))

    @property
    def zones(self) -> tuple[Coordinates, ...]:
        """The middles of the hill's zones, in the order in which they go live; none in other modes."""
        return tuple(outer_point(self.level, zone.point) for zone in self._engine.arena.zones)

    @property
    def scores(self) -> dict[str, float]:
        """The seconds for which red and blue have held the hill; 0 in other modes."""
        return scores_of(self._engine.situation)

    @property
    def plans(self) -> dict[str, str | None]:
        """The plan that red and blue each follow; None for a team that names none."""
        engine = self._engine
        sides = zip(TEAMS, engine.teams, engine.world.boards, strict=True)
        return {side: (team.look_ahead.plans or (None,))[board.team[0]["plan"]] for side, team, board in sides}

    @property
    def carrier(self) -> int | None:
        """The bot that has the flag."""
        carrier = int(self._engine.situation["carrier"])
        return None if carrier == NONE else carrier

    @property
    def bases(self) -> dict[str, Coordinates]:
        """Red's and blue's, whether the level marked them or not."""
        return {
            side: outer_point(self.level, base.point)
            for side, base in zip(TEAMS, self._engine.arena.bases, strict=True)
        }

    @property
    def positions(self) -> Floats:
        """An (n, 2) array, or on a scene (n, 3), of where the bots' feet are. A dead bot stays where it fell."""
        bots = self._engine.world.bots
        return outer_points(self.level, np.column_stack([bots["x"], bots["y"], bots["z"]]))

    @property
    def facings(self) -> Floats:
        """A unit vector for each bot, which on a scene is level."""
        bots = self._engine.world.bots
        return outer_points(self.level, np.column_stack([bots["facing_x"], bots["facing_y"]]))

    @property
    def crouching(self) -> NDArray[np.bool_]:
        """For each bot, whether it is."""
        return self._engine.world.bots["crouching"].copy()

    @property
    def crossing(self) -> NDArray[np.bool_]:
        """For each bot, whether it is crossing a link."""
        return np.asarray(self._engine.world.bots["crossing"] != 0)

    @property
    def health(self) -> Floats:
        """Each bot's, in the points of the setting `max_health`."""
        return self._engine.world.bots["health"].copy()

    @property
    def alive(self) -> NDArray[np.bool_]:
        """For each bot, whether it is."""
        return self._engine.world.bots["alive"].copy()

    @property
    def kills(self) -> Ints:
        """How many enemies each bot has eliminated."""
        return self._engine.world.bots["kills"].copy()

    @property
    def weapons(self) -> tuple[str, ...]:
        """Each bot's best loaded weapon: "sidearm", "rifle", "shotgun" or "railgun"."""
        return tuple(WEAPONS[weapon].name for weapon in self._engine.world.bots["weapon"])

    @property
    def items(self) -> tuple[Item, ...]:
        """Every item's place, and whether it lies there now."""
        stock = self._engine.world.stock[FIRST_ITEM:].tolist()
        return tuple(
            Item(name, outer_point(self.level, at.point), stock[k] <= self.tick)
            for k, (name, at) in enumerate(self._engine.arena.items)
        )

    @property
    def behaviours(self) -> tuple[str | None, ...]:
        """Each bot's behaviour; None for one that is dead or driven by hand."""
        bots = self._engine.world.bots
        return tuple(BEHAVIOURS[bot.behaviour] if bot.alive and bot.control != BY_HAND else None for bot in bots)

    @property
    def rules(self) -> tuple[str | None, ...]:
        """The name of the rule behind each bot's behaviour, if a rule is."""
        return tuple(self._engine.rule_name(number, bot.rule) for number, bot in enumerate(self._engine.world.bots))

    @property
    def sight(self) -> NDArray[np.bool_]:
        """An (n, n) table: whether bot i sees its enemy j, and has spotted it."""
        (red, blue), size = self._engine.world.boards, self._engine.settings.team_size
        full = np.zeros((2 * size, 2 * size), np.bool_)
        full[:size, size:], full[size:, :size] = red.sight, blue.sight
        return full

    @property
    def events(self) -> tuple[Event, ...]:
        """What happened on the latest tick, in order."""
        engine = self._engine
        rows = engine.world.log.events[engine.cursor.latest : engine.cursor.used]
        return tuple(engine.event(row) for row in rows if row.kind < len(EVENT_KINDS))

    @property
    def shots(self) -> tuple[Event, ...]:
        """Those of the `events` that are shots."""
        return tuple(event for event in self.events if event.kind == "shot")

    @property
    def _names(self) -> tuple[str, str]:
        red, blue = self._engine.teams
        return red.name, blue.name

    def _totals(self, column: str) -> tuple[int, int]:
        """Red's and blue's sum of "kills", "deaths" or "ticks_alive"."""
        red, blue = self._engine.world.bots[column].reshape(2, -1).sum(axis=1).tolist()
        return red, blue

    def _snapshot(self) -> Snapshot:
        return Snapshot(self.level, self._engine.world.bots, self.bases, self.flag)

    def _repr_svg_(self) -> str:
        return snapshot_svg(self._snapshot(), repr(self)[1:-1])

    def __repr__(self) -> str:
        red, blue = self._names
        return f"<Match {red!r} against {blue!r} on {self.level.name!r}, tick {self.tick}: {self.phase}>"
