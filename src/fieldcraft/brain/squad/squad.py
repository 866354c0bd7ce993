"""A `Squad` runs a team on characters that the user's own game moves, arms and draws."""

import copy
import dataclasses
import math
import reprlib
from collections.abc import Hashable, Iterable, Mapping, Sequence
from types import MappingProxyType
from typing import Any

import numpy as np

from fieldcraft.brain.blackboard import A_ROUTE, CARRIED_BY_BLUE, CARRIED_BY_RED, DROPPED, NEVER, latest_noise
from fieldcraft.brain.perception.belief import belief_of
from fieldcraft.brain.perception.vision import OUT_OF_VIEW, WHOLLY
from fieldcraft.brain.python.commands import Commands
from fieldcraft.brain.python.controller import Controller, TeamSource, enlist
from fieldcraft.brain.python.view import TeamContext
from fieldcraft.brain.rule_files.rules import Rule
from fieldcraft.brain.rule_files.sections import GameNames
from fieldcraft.brain.rule_files.tables import DEFAULT_GUESSES
from fieldcraft.brain.rule_files.team import RuleTeam
from fieldcraft.brain.settings import TICK_SECONDS, gather_settings
from fieldcraft.brain.squad.game_data import GamePlaces, as_named, as_value, read_skill, read_weapons
from fieldcraft.brain.squad.host import SquadHost
from fieldcraft.brain.squad.intents import Alert, Intent
from fieldcraft.brain.squad.news import News, read_news
from fieldcraft.brain.squad.recorder import SquadRecorder
from fieldcraft.brain.squad.roster import PlayerRow, SquadRoster, check_key
from fieldcraft.brain.squad.tables import ACT, ALERT_KINDS, CROUCHING, HEALTH_LEFT, SENSE, STEER, Percepts, X, Y, Z
from fieldcraft.brain.vocabulary import HEARTBEAT, PHASE_CHANGED
from fieldcraft.core.checks import as_positive
from fieldcraft.core.errors import ArgumentError, TeamError
from fieldcraft.core.files import PathLike
from fieldcraft.jit.decorators import interpreted
from fieldcraft.levels.level import Level
from fieldcraft.navmesh.mesh import NONE
from fieldcraft.paths.navigator import Navigator
from fieldcraft.primitives.tables import Floats
from fieldcraft.scenes.points import Coordinates, outer_point, outer_points
from fieldcraft.tactics.players import Place, Player, as_number
from fieldcraft.tactics.positioning.terms import FLANK

_LONGEST_FRAME = 10.0  # seconds
_NOTHING: Mapping[Any, Any] = MappingProxyType({})
_NO_ROWS = np.zeros((0, 3))


class Squad:
    """A team's brain for the characters of your own game. Call `update` once a frame.

    Settings are in metres and seconds. Points and velocities are in the level's units. A squad can be pickled.

    Args:
        nav: its doors, obstacles and terrain count as they are at each update. Its radius is the bots'.
        team: a bundled team's name, the path of a rule file, "file.py:Class", or a `Team` class or instance.
        skill: "easy", "normal" or "hard"; or a dict of "reaction" and "memory" in seconds, and "aim" in degrees.
        places: a point for each name. "base", "enemy_base" and "flag" are by default the level's, for red.
        routes: a list of points for each name, to patrol in a loop. A bot whose key is a route's name patrols that one.
        items: a list of points for each kind of item.
        weapons: for each name, a dict with its "range" in metres and its "strength". The first is the usual one.
        variables: a first value for each name.
        settings: a TOML file of settings.
        record: keep every tick, for a `Replay`.
        **overrides: any setting of a match, such as `seed=1` or `sight_range=15`. These win over the skill.
    """

    def __init__(
        self,
        nav: Navigator,
        team: TeamSource = "sentry",
        *,
        skill: str | Mapping[str, float] | None = None,
        places: Mapping[str, Place | None] = _NOTHING,
        routes: Mapping[str, Iterable[Place]] = _NOTHING,
        items: Mapping[str, Iterable[Place]] = _NOTHING,
        weapons: Mapping[str, Mapping[str, float]] = _NOTHING,
        variables: Mapping[str, float] = _NOTHING,
        settings: PathLike | None = None,
        record: bool = False,
        **overrides: Any,
    ) -> None:
        if not isinstance(nav, Navigator):
            raise ArgumentError(f"A Squad needs a Navigator, not {reprlib.repr(nav)}. Make one with Navigator(level).")
        skilled, self._aim = read_skill(skill)
        body = {"bot_radius": min(max(nav.radius / nav.level.scale, 0.01), 100.0)} if nav.radius else {}
        chosen = gather_settings(settings, body | skilled | overrides)
        if "bot_radius" in overrides:
            nav = nav.with_radius(chosen.bot_radius * nav.level.scale)
        arms = read_weapons(weapons, chosen)
        located = GamePlaces(nav.level, places, routes, items, arms)
        self._values = {name: as_value(value, name) for name, value in as_named(variables, "variables").items()}
        rules, self._controller = enlist(team, 0, GameNames(located.names, tuple(self._values), tuple(weapons)))
        if not rules.belief.guesses:  # for `belief`, whether or not the rules need one
            rules = dataclasses.replace(rules, belief=dataclasses.replace(rules.belief, guesses=DEFAULT_GUESSES))
        if self._controller:
            self._controller.context = TeamContext(nav.level, vars(chosen), 0, arms)
        self._host = SquadHost(nav, rules, chosen, located, arms, bool(record))
        self._bots, self._enemies = (
            SquadRoster(nav.level, side, [weapon.name for weapon in arms]) for side in ("bots", "enemies")
        )
        self._announcements = [_announcement(rule, rules) for rule in rules.rules]
        self._announced: dict[Hashable, str | None] = {}
        self._time, self._ticks, self._has_carrier = 0.0, 0, False
        self._noises: list[tuple[float, ...]] = []  # this and the next wait for the coming tick
        self._hits: list[tuple[Hashable, Hashable]] = []
        self._alerts: list[Alert] = []
        self._recorder = SquadRecorder() if record else None

    def update(
        self,
        dt: float,
        bots: Mapping[Any, Player | Place],
        enemies: Mapping[Any, Player | Place | None] = _NOTHING,
        noises: Iterable[tuple[Place, float]] = (),
        *,
        hits: Iterable[tuple[Any, Any]] = (),
        sightings: Mapping[Any, Iterable[Any]] | None = None,
        variables: Mapping[str, float | Mapping[Any, float]] = _NOTHING,
        places: Mapping[str, Place] = _NOTHING,
        items: Mapping[str, Sequence[bool]] = _NOTHING,
        carrier: Any = None,
    ) -> dict[Any, Intent]:
        """Say how things stand, and get each bot's intent for the coming `dt` seconds. An error changes nothing.

        Args:
            bots: under the game's own keys. One comes or goes with its key, and one with no health is dead.
            enemies: the truth, of which the squad learns what its senses allow. None is one that is alive, somewhere.
            noises: where each is, and how many metres of walking it carries.
            hits: (bot, enemy) for each shot, which gives the enemy away. The bot is None for a miss, and the enemy for
                damage from nobody.
            sightings: the enemies that each bot has in view, in place of the squad's own view cones and rays.
            variables: new values, for all bots or as a dict for some. They hold until they are given again.
            places: those that have moved.
            items: for a kind, whether each is there. The squad learns that by sight.
            carrier: the key of whoever has the flag.
        """
        dt = as_number(as_positive(float(dt) if isinstance(dt, np.floating) else dt, "dt"), "dt", 1e-9, _LONGEST_FRAME)
        own, theirs = self._bots.read(bots, False), self._enemies.read(enemies, True)
        told, before = (
            (noises, hits, sightings, variables, places, items, carrier),
            (self._bots.slots, self._enemies.slots),
        )
        news = read_news(self._host.places, self._values, own, theirs, *told, before)
        ticks = math.floor((self._time + dt / 2) / TICK_SECONDS + 1e-9) + 1 - self._ticks
        self._host.follow_navigator()
        self._seat(own, theirs)
        self._take_in(news)
        self._alerts = []
        self._time += dt
        self._run(self._percepts(own, theirs, news, dt), ticks)
        return self._intents(own, theirs)

    @property
    def alerts(self) -> tuple[Alert, ...]:
        """Those of the latest update, for barks and icons."""
        return tuple(self._alerts)

    def belief(self, enemy: Any) -> tuple[Floats, Floats]:
        """Where the squad takes an enemy to be: an array of points, likeliest first, and the chance of each."""
        check_key(enemy, self._enemies.slots, "enemy", "belief")
        host, slot = self._host, self._enemies.slots[enemy]
        points, chances = belief_of(host.state.board, host.context.map_data.graph, slot, self._ticks - 1)
        return outer_points(host.nav.level, points), chances

    def _seat(self, own: Mapping[Hashable, PlayerRow], theirs: Mapping[Hashable, PlayerRow]) -> None:
        host, new_bots, new_enemies = self._host, self._bots.seat(own), self._enemies.seat(theirs)
        if new_bots or new_enemies:
            host.make_room(len(self._bots.keys), len(self._enemies.keys))
            host.state.board.situation[0].team_size = len(own)
            self._announced = {key: said for key, said in self._announced.items() if key in own and key not in new_bots}
        for key in new_bots:
            host.admit_bot(self._bots.slots[key], self._route_for(key, own))
            self._set_variables(self._values, [key])
        for key in new_enemies:
            host.admit_enemy(self._enemies.slots[key])

    def _route_for(self, key: Hashable, own: Mapping[Hashable, PlayerRow]) -> int:
        """The route of its own name, or else the one that the fewest have."""
        names, allies = self._host.team.names.places, self._host.state.board.allies
        routes = self._host.places.named(A_ROUTE)
        if key in routes:
            return names.index(key)
        taken = [allies[slot].route for slot in self._bots.slots.values() if slot != self._bots.slots[key]]
        numbers = sorted(map(names.index, routes), key=lambda k: taken.count(k) + (names[k] in own))
        return numbers[0] if numbers else NONE

    def _set_variables(self, values: Mapping[str, float], keys: Iterable[Hashable]) -> None:
        board, names = self._host.state.board, self._host.team.names
        for name, value in values.items():
            column = len(names.places) + names.variables.index(name)
            for slot in map(self._bots.slots.__getitem__, keys):
                if board.variables[slot, column] != value:
                    board.variables[slot, column] = value
                    board.team[0].triggers |= HEARTBEAT

    def _take_in(self, news: News) -> None:
        host = self._host
        self._noises += [(*at, metres * host.nav.level.scale) for *at, metres in news.noises]
        self._hits += news.hits
        for name, key, value in news.variables:
            if key is None:
                self._values[name] = value
            self._set_variables({name: value}, self._bots.slots if key is None else [key])
        for row, p in news.places:
            host.move_place(row, p)
        for rows, present in news.items:
            host.state.stock[rows] = np.where(present, 0, -NEVER)
        if news.sightings is not None:
            host.state.in_view[...] = OUT_OF_VIEW
            for bot, enemy in news.sightings:
                host.state.in_view[self._bots.slots[bot], self._enemies.slots[enemy]] = WHOLLY
        if news.carrier is not None or self._has_carrier:
            self._note_carrier(news.carrier)

    def _note_carrier(self, key: Any) -> None:
        board, self._has_carrier = self._host.state.board, key is not None
        situation, is_ours = board.situation[0], key in self._bots.slots
        phase = DROPPED if key is None else CARRIED_BY_RED if is_ours else CARRIED_BY_BLUE
        situation.carrier = (
            NONE if key is None else self._bots.slots[key] if is_ours else len(board.allies) + self._enemies.slots[key]
        )
        if phase != situation.phase:
            situation.phase = phase
            board.team[0].triggers |= PHASE_CHANGED

    def _percepts(
        self, own: Mapping[Hashable, PlayerRow], theirs: Mapping[Hashable, PlayerRow], news: News, dt: float
    ) -> Percepts:
        bots, enemies = self._host.state.in_view.shape
        players = np.array(self._bots.table(own, bots) + self._enemies.table(theirs, enemies))
        turn = math.radians(min(180.0, self._host.settings.turn_rate * dt))
        return Percepts(
            players,
            _NO_ROWS,
            _NO_ROWS,
            news.sightings is not None,
            dt,
            (round(math.cos(turn), 12), round(math.sin(turn), 12)),
        )

    def _run(self, percepts: Percepts, ticks: int) -> None:
        host = self._host
        if ticks <= 0:
            host.run(percepts, STEER)
        for left in reversed(range(ticks)):
            now, stages = self._with_waiting(percepts), ACT | (0 if left else STEER)
            self._ticks += 1
            host.catch_up()
            if self._controller:
                self._note_alerts(host.run(now, SENSE))
                self._consult(self._controller)
                host.run(now, stages)
            else:
                self._note_alerts(host.run(now, SENSE | stages))
            if self._recorder:
                self._recorder.note_tick(host.state, self._bots.keys, self._enemies.keys)

    def _with_waiting(self, percepts: Percepts) -> Percepts:
        if not (self._noises or self._hits):
            return percepts
        bots, enemies = self._bots.slots, self._enemies.slots
        hits = [(bots.get(bot, NONE), enemies.get(enemy, NONE)) for bot, enemy in dict.fromkeys(self._hits)]
        noises, self._noises, self._hits = self._noises, [], []
        return percepts._replace(
            noises=np.array(noises, float).reshape(-1, 4), hits=np.array(hits, float).reshape(-1, 2)
        )

    def _consult(self, controller: Controller) -> None:
        host = self._host
        commands = Commands(
            host.nav.level,
            host.state.board,
            host.state.crowd.agents,
            host.stand,
            self._recorder.note_order if self._recorder else None,
        )
        if fault := controller.consult(commands, host.context.map_data.graph, ()):
            raise TeamError(fault)

    def _note_alerts(self, count: int) -> None:
        board = self._host.state.board
        for kind, me, j in self._host.state.alerts[:count].tolist() if count else ():
            about = interpreted(latest_noise)(board) if j == NONE else board.enemies[j]
            enemy = None if j == NONE else self._enemies.keys[j]
            self._alerts.append(
                Alert(
                    ALERT_KINDS[kind],
                    self._bots.keys[me],
                    enemy,
                    outer_point(self._host.nav.level, (about["x"], about["y"], about["z"])),
                )
            )

    def _intents(self, own: Mapping[Hashable, PlayerRow], theirs: Mapping[Hashable, PlayerRow]) -> dict[Any, Intent]:
        rows, rules, intents = self._host.state.intents.tolist(), self._host.team.rules, {}
        level = self._host.nav.level
        for key, slot in self._bots.slots.items():
            vx, vy, vz, face_x, face_y, victim, number, crouch, row, awareness = rows[slot]
            enemy = aim = name = said = None
            if number >= 0 and own[key][HEALTH_LEFT] > 0:
                name, said = rules[int(number)].name, self._announcements[int(number)]
            if victim >= 0:
                enemy = self._enemies.keys[int(victim)]
                aim = self._aim_at(slot, own[key], theirs[enemy])
            if said != self._announced.get(key):
                self._announce(key, said)
            velocity, facing = outer_point(level, (vx, vy, vz)), outer_point(level, (face_x, face_y))
            link = None if row < 0 else self._host.link(int(row))
            intents[key] = Intent(velocity, facing, enemy, name, aim, awareness, crouch > 0, link)
        return intents

    def _aim_at(self, slot: int, bot: PlayerRow, enemy: PlayerRow) -> Coordinates:
        """The error drifts smoothly, and in its own way for each bot."""
        phase = 7.0 * slot + self._host.settings.seed % 1000
        error = math.radians(self._aim) * (math.sin(2.3 * self._time + phase) + math.sin(5.9 * self._time - phase)) / 2
        level, sight = self._host.nav.level, self._host.context.map_data.sight
        dx, dy, stoop = enemy[X] - bot[X], enemy[Y] - bot[Y], sight.eye - sight.crouched_eye
        rise = 0.0 if isinstance(level, Level) else enemy[Z] - bot[Z] + stoop * (bot[CROUCHING] - enemy[CROUCHING])
        angle, pitch = math.atan2(dy, dx) + error, math.atan2(rise, math.hypot(dx, dy))
        flat = math.cos(pitch)
        return outer_point(level, (flat * math.cos(angle), flat * math.sin(angle), math.sin(pitch)))

    def _announce(self, key: Hashable, said: str | None) -> None:
        board, before = self._host.state.board, self._announced.get(key)
        self._announced[key], bot = said, board.allies[self._bots.slots[key]]
        if before == "searching" and said is None and bot["alive"]:
            latest = max(board.enemies["tick"].max(), interpreted(latest_noise)(board)["tick"])
            said = "giving_up" if latest == NEVER else None  # its memory has run out
        if said is not None:
            self._alerts.append(Alert(said, key, None, outer_point(self._host.nav.level, self._host.goal_of(bot))))

    def __copy__(self) -> "Squad":
        """An independent squad that follows the same Navigator."""
        host = self._host
        return copy.deepcopy(self, {id(shared): shared for shared in (host.nav, host.nav.level, host.team)})

    def __repr__(self) -> str:
        host = self._host
        return (
            f"<Squad {host.team.name!r} on {host.nav.level.name!r}: {len(self._bots.slots)} bots, {self._time:.1f} s>"
        )


def _announcement(rule: Rule, team: RuleTeam) -> str | None:
    """What a bot says as it takes up a rule."""
    query = next((query for query in team.positions if query.name == rule.target), None)
    flanks = query is not None and query.weights[FLANK] > 0
    return rule.announce or ("flanking" if flanks else "searching" if rule.target == "search" else None)
