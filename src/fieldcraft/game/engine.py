"""An `Engine` owns the tables of one match, and runs the tick on them. `Match` is its public face."""

import random
from collections.abc import Collection
from typing import Any, TypeAlias

import numpy as np

from fieldcraft.brain.blackboard import OVER, changing_tables
from fieldcraft.brain.decision.look_ahead import adopt_best, score_plans
from fieldcraft.brain.event_log import DECISION, EVENT, EVENT_KINDS, FRAME, PLAN, SHOT, TAKE
from fieldcraft.brain.python.commands import Commands
from fieldcraft.brain.rule_files.team import RuleTeam
from fieldcraft.brain.settings import Settings
from fieldcraft.brain.vocabulary import trigger_names
from fieldcraft.crowd.state import CrowdState
from fieldcraft.game.forward_model import MatchModel
from fieldcraft.game.records import Event
from fieldcraft.game.setup.arena import Arena
from fieldcraft.game.setup.arena_cache import arena_for
from fieldcraft.game.setup.opening import new_context, new_world
from fieldcraft.game.simulation.state import FORFEIT
from fieldcraft.game.simulation.tick import RUN_TICKS, MatchContext
from fieldcraft.levels.level import Level
from fieldcraft.navmesh.mesh import NONE
from fieldcraft.primitives.tables import Row, Table
from fieldcraft.scenes.points import outer_point
from fieldcraft.scenes.scene import Scene

_CHUNK_TICKS = 256  # recorded between two visits to Python

# What matches that differ only in their seed can share, as long as they are played one at a time.
Kit: TypeAlias = tuple[Arena, MatchContext]


class Engine:
    def __init__(
        self,
        level: Level | Scene,
        teams: tuple[RuleTeam, RuleTeam],
        settings: Settings,
        record: bool,
        kit: Kit | None = None,
    ) -> None:
        self.level, self.teams, self.settings = level, teams, settings
        self.arena = arena_for(level, settings) if kit is None else kit[0]
        self.world = new_world(self.arena, teams, settings, level.scale, record)
        self.frames: Table = np.empty((_CHUNK_TICKS if record else 0, 2 * settings.team_size), FRAME)
        self._past: list[tuple[Table, Table]] = []
        self._equip(None if kit is None else kit[1])
        self.advance(0)

    def _equip(self, context: MatchContext | None = None) -> None:
        """Make what holds no state of the match."""
        self.situation: Row = self.world.situation[0]
        self.referee: Row = self.world.referee[0]
        self.cursor: Row = self.world.log.cursor[0]
        self.context = context or new_context(self.arena, self.teams, self.situation)
        self._models: dict[int, MatchModel] = {}
        self.planning = [side for side in range(2) if self.teams[side].look_ahead.is_used]
        self.referee.has_model = bool(self.planning)

    def advance(self, ticks: int) -> None:
        """Play `ticks` ticks, or to the end of the match, or until a side needs Python."""
        while ticks := RUN_TICKS.call(self.world, self.context, self.frames, ticks):
            self.make_room()

    def look_ahead(self) -> None:
        """Choose a plan for each side that is due to."""
        for side in self.planning:
            board, team, crowd = self.world.boards[side], self.teams[side], self.world.crowd
            if not board.team[0]["wants_plan"]:
                continue
            if side not in self._models:
                self._models[side] = MatchModel(self.arena, team, self.settings, self.level.scale, side)
            own = self._rows(side)
            self._models[side].follow(
                board, CrowdState(crowd.agents[own], crowd.routes[own], crowd.steering), self.context
            )
            scores = score_plans(board, team.look_ahead, self._models[side])
            adopt_best(board, scores)
            if len(self.frames):
                tick, chosen = self.situation["tick"] + 1, board.team[0]["plan"]
                notes = [(tick, PLAN, own.start, k, NONE, score, k == chosen, 0, 0) for k, score in enumerate(scores)]
                self._record_order(np.array(notes, EVENT))

    def reseed(self, seed: int) -> None:
        lots = random.Random(f"copy {seed}")
        for rng in (self.world.rng, *(board.rng for board in self.world.boards)):
            rng[0] = int(lots.random() * 2**53)

    def _rows(self, side: int) -> slice:
        return slice(side * self.settings.team_size, (side + 1) * self.settings.team_size)

    def make_room(self) -> None:
        """Empty the tables that the tick records in."""
        self._past.append(self._chunk())
        self.referee.frames = self.cursor.used = 0

    def commands(self, side: int) -> Commands:
        """The way to command one side's bots from Python."""
        board, agents = self.world.boards[side], self.world.crowd.agents[self._rows(side)]
        return Commands(
            self.level, board, agents, self.arena.standing_place, self._record_order if len(self.frames) else None
        )

    def _record_order(self, event: Table) -> None:
        self._past.append((self.frames[:0].copy(), event))

    def forfeit(self, sides: Collection[int]) -> None:
        """If both sides forfeit, nobody wins."""
        self.referee.winner = NONE if len(sides) == 2 else 1 - next(iter(sides))
        self.referee.reason, self.situation.phase, self.cursor.latest = FORFEIT, OVER, self.cursor.used

    def _chunk(self) -> tuple[Table, Table]:
        return self.frames[: self.referee.frames].copy(), self.world.log.events[: self.cursor.used].copy()

    def recording(self) -> tuple[Table, Table]:
        """The frames, [tick, bot] from tick 0, and all events."""
        frames, events = zip(*self._past, self._chunk(), strict=True)
        log = np.concatenate(events, dtype=EVENT)
        log = log[log["tick"] <= self.situation["tick"]]  # an order for the coming tick has no frame yet
        return np.concatenate(frames, dtype=FRAME), log[np.argsort(log["tick"], kind="stable")]

    def event(self, row: Row) -> Event:
        common = int(row.tick), EVENT_KINDS[row.kind], int(row.bot), None if row.other == NONE else int(row.other)
        position = outer_point(self.level, (row.x, row.y, row.z))
        if row.kind == TAKE:
            return Event(*common[:3], None, position, item=self.arena.items[row.other][0])
        if row.kind == DECISION:
            return Event(*common, position, 0.0, self.rule_name(row.bot, row.rule), trigger_names(int(row.amount)))
        return Event(*common, position, float(row.amount) if row.kind == SHOT else 0.0)

    def rule_name(self, bot: int, rule: int) -> str | None:
        return None if rule == NONE else self.teams[bot // self.settings.team_size].rules[rule].name

    def __getstate__(self) -> dict[str, Any]:
        state = {name: getattr(self, name) for name in ("level", "teams", "settings", "frames", "_past")}
        return state | {"world": changing_tables(self.world)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self.arena = arena_for(self.level, self.settings)
        # Fresh tables, filled in: unpickled ones share no memory, and have dtypes that make every call slower.
        self.world = new_world(self.arena, self.teams, self.settings, self.level.scale, len(self.frames) > 0)
        self.frames, self._past = np.empty(self.frames.shape, FRAME), list(self._past)
        for blank, values in zip(
            [*changing_tables(self.world), self.frames], [*state["world"], state["frames"]], strict=True
        ):
            blank[...] = values
        self._equip()
