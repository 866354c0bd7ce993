"""The tables of one match, and running the tick on them. `Match` is its public face."""

from typing import Any, TypeAlias

import numpy as np

from fieldcraft.brain.rule_files.team import RuleTeam
from fieldcraft.crowd.state import CrowdState
from fieldcraft.game.records import Event, trigger_names
from fieldcraft.game.settings import Settings
from fieldcraft.game.setup.arena import Arena, arena_for
from fieldcraft.game.setup.opening import new_world
from fieldcraft.game.setup.rig import new_rig
from fieldcraft.game.simulation.state import DECISION, EVENT, EVENT_KINDS, FRAME, SHOT, TAKE, World
from fieldcraft.game.simulation.tick import Rig, run_ticks
from fieldcraft.jit.direct import Direct
from fieldcraft.levels.level import Level
from fieldcraft.navmesh.mesh import NONE
from fieldcraft.primitives.tables import Row, Table

_RUN_TICKS = Direct(run_ticks)
_CHUNK_TICKS = 256  # recorded between two visits to Python

# What matches that differ only in their seed can share, as long as they are played one at a time.
Kit: TypeAlias = tuple[Arena, Rig]


class Engine:
    def __init__(
        self, level: Level, teams: tuple[RuleTeam, RuleTeam], settings: Settings, record: bool, kit: Kit | None = None
    ) -> None:
        self.level, self.teams, self.settings = level, teams, settings
        self.arena = arena_for(level, settings) if kit is None else kit[0]
        self.world, self.flock = self._new_world(record)
        self.frames: Table = np.empty((_CHUNK_TICKS if record else 0, 2 * settings.team_size), FRAME)
        self._past: list[tuple[Table, Table]] = []
        self._equip(None if kit is None else kit[1])
        self.advance(0)

    def _new_world(self, record: bool) -> tuple[World, CrowdState]:
        queries = max(len(team.positions) for team in self.teams)
        return new_world(self.arena, self.settings, self.level.scale, queries, record)

    def _equip(self, rig: Rig | None = None) -> None:
        """Make what holds no state of the match."""
        self.rig = rig or new_rig(self.arena, self.teams, self.settings, self.level.scale)
        self.situation: Row = self.world.situation[0]
        self.ledger: Row = self.world.ledger[0]

    def advance(self, ticks: int) -> None:
        """Play `ticks` ticks, or to the end of the match, or until a watched side has a trigger."""
        while ticks := _RUN_TICKS.call(self.world, self.flock, self.rig, self.frames, ticks):
            self.make_room()

    def make_room(self) -> None:
        """Empty the tables that the tick records in."""
        self._past.append(self._chunk())
        self.ledger.frames = self.ledger.events = 0

    def record_order(self, bot: int, about: int) -> None:
        """Note in the recording that an order from Python steers the coming tick."""
        if len(self.frames):
            row, triggers = self.world.bots[bot], self.world.sides[bot // self.settings.team_size].triggers
            event = (self.situation["tick"] + 1, DECISION, bot, about, NONE, triggers, row.x, row.y)
            self._past.append((self.frames[:0].copy(), np.array([event], EVENT)))

    def _chunk(self) -> tuple[Table, Table]:
        return self.frames[: self.ledger.frames].copy(), self.world.events[: self.ledger.events].copy()

    def recording(self) -> tuple[Table, Table]:
        """The frames, [tick, bot] from tick 0, and all events."""
        frames, events = zip(*self._past, self._chunk(), strict=True)
        log = np.concatenate(events, dtype=EVENT)
        return np.concatenate(frames, dtype=FRAME), log[np.argsort(log["tick"], kind="stable")]

    def event(self, row: Row) -> Event:
        common = int(row.tick), EVENT_KINDS[row.kind], int(row.bot), None if row.other == NONE else int(row.other)
        position = float(row.x), float(row.y)
        if row.kind == TAKE:
            return Event(*common[:3], None, position, item=self.arena.items[row.other][0])
        if row.kind == DECISION:
            return Event(*common, position, 0.0, self.rule_name(row.bot, row.rule), trigger_names(int(row.amount)))
        return Event(*common, position, float(row.amount) if row.kind == SHOT else 0.0)

    def rule_name(self, bot: int, rule: int) -> str | None:
        return None if rule == NONE else self.teams[bot // self.settings.team_size].rules[rule].name

    def __getstate__(self) -> dict[str, Any]:
        state = {name: getattr(self, name) for name in ("level", "teams", "settings", "flock", "frames", "_past")}
        return state | {"world": self.world._replace(walks=self.world.walks[:0])}  # the arena has that

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self.arena = arena_for(self.level, self.settings)
        # Fresh tables, filled in: unpickled ones have dtypes of their own, which make every call slower.
        world, flock = self._new_world(len(self.frames) > 0)
        self.world = World(*map(_filled, world, self.world._replace(walks=world.walks)))
        self.flock = CrowdState(*map(_filled, flock, self.flock))
        self.frames = _filled(np.empty(self.frames.shape, FRAME), self.frames)
        self._past = list(self._past)
        self._equip()


def _filled(blank: Table, values: Table) -> Table:
    if values is not blank:
        blank[...] = values
    return blank
