"""The tables of one match, and running the tick on them. `Match` is its public face."""

from typing import Any

import numpy as np

from fieldcraft.core.tables import Row, Table
from fieldcraft.crowd.state import Flock
from fieldcraft.game.arena import arena_for
from fieldcraft.game.opening import new_mind, new_workspace, new_world
from fieldcraft.game.records import Event, trigger_names
from fieldcraft.game.settings import Settings
from fieldcraft.game.state import DECISION, EVENT, EVENT_KINDS, FRAME, SHOT, World
from fieldcraft.game.tick import run_ticks
from fieldcraft.levels.level import Level
from fieldcraft.mesh.mesh import NONE
from fieldcraft.teams.team import RuleTeam

_CHUNK_TICKS = 256  # recorded between two visits to Python


class Engine:
    def __init__(self, level: Level, teams: tuple[RuleTeam, RuleTeam], settings: Settings, record: bool) -> None:
        self.level, self.teams, self.settings = level, teams, settings
        self.arena = arena_for(level, settings)
        self.world, self.flock = new_world(self.arena, settings, level.scale, record)
        self.frames: Table = np.empty((_CHUNK_TICKS if record else 0, 2 * settings.team_size), FRAME)
        self._past: list[tuple[Table, Table]] = []
        self._equip()
        self.advance(0)

    def _equip(self) -> None:
        """Make what holds no state of the match."""
        self._minds = new_mind(self.teams[0], self.arena), new_mind(self.teams[1], self.arena)
        self._work = new_workspace(self.arena, len(self.world.bots))
        self.situation: Row = self.world.situation[0]
        self.ledger: Row = self.world.ledger[0]

    def advance(self, ticks: int) -> None:
        """Play `ticks` ticks, or to the end of the match, or until a watched side has a trigger."""
        arena = self.arena
        while ticks := run_ticks(
            self.world, self.flock, self._minds, arena.terrain, arena.optics, self._work, self.frames, ticks
        ):
            self._past.append(self._chunk())
            self.ledger.frames = self.ledger.events = 0

    def _chunk(self) -> tuple[Table, Table]:
        return self.frames[: self.ledger.frames].copy(), self.world.events[: self.ledger.events].copy()

    def recording(self) -> tuple[Table, Table]:
        """The frames, [tick, bot] from tick 0, and all events."""
        frames, events = zip(*self._past, self._chunk(), strict=True)
        return np.concatenate(frames, dtype=FRAME), np.concatenate(events, dtype=EVENT)

    def event(self, row: Row) -> Event:
        common = int(row.tick), EVENT_KINDS[row.kind], int(row.bot), None if row.other == NONE else int(row.other)
        position = float(row.x), float(row.y)
        if row.kind == DECISION:
            return Event(*common, position, 0.0, self.rule_name(row.bot, row.rule), trigger_names(int(row.amount)))
        return Event(*common, position, float(row.amount) if row.kind == SHOT else 0.0)

    def rule_name(self, bot: int, rule: int) -> str | None:
        return None if rule == NONE else self.teams[bot // self.settings.team_size].rules[rule].name

    def __getstate__(self) -> dict[str, Any]:
        return {
            name: getattr(self, name) for name in ("level", "teams", "settings", "world", "flock", "frames", "_past")
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self.arena = arena_for(self.level, self.settings)
        # Fresh tables, filled in: unpickled ones have dtypes of their own, which make every call slower.
        world, flock = new_world(self.arena, self.settings, self.level.scale, len(self.frames) > 0)
        self.world = World(*map(_filled, world, self.world))
        self.flock = Flock(*map(_filled, flock, self.flock))
        self.frames = _filled(np.empty(self.frames.shape, FRAME), self.frames)
        self._past = list(self._past)
        self._equip()


def _filled(blank: Table, values: Table) -> Table:
    blank[...] = values
    return blank
