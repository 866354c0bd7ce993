"""The matches behind an environment, with their arrays in and out. Every environment is a thin layer over this."""

import copy
import itertools
import os
import warnings
from collections.abc import Collection, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Any

import numpy as np

from fieldcraft.core.errors import FieldcraftError
from fieldcraft.env import stepping
from fieldcraft.env.acting import decode_side, full_turn, new_commands
from fieldcraft.env.features import Features
from fieldcraft.env.flow_field import new_flow_fields
from fieldcraft.env.global_state import state_size, write_states
from fieldcraft.env.observing import observe_side
from fieldcraft.env.options import EnvOptions
from fieldcraft.env.rewards import ACCOUNT, WEIGHTS
from fieldcraft.env.stepping import PROGRESS, Buffers, MatchTables, StepSettings, Workspace
from fieldcraft.game.engine import Engine
from fieldcraft.game.match import Match
from fieldcraft.game.simulation.state import REASONS
from fieldcraft.game.simulation.tick import run_ticks
from fieldcraft.jit.addresses import TupleArray, address_of
from fieldcraft.jit.decorators import Direct, pinned
from fieldcraft.levels.level import Level
from fieldcraft.navmesh.mesh import NONE
from fieldcraft.primitives.tables import Floats
from fieldcraft.scenes.scene import Scene

_STEP, _WRITE_STATES = Direct(stepping.step_matches), Direct(write_states)


class EpisodeError(FieldcraftError, RuntimeError):
    """An environment was asked for something that needs an episode under way."""


class Matches:
    """One match on each of `levels`. Thread t steps the t-th run of them, so results do not depend on `threads`."""

    def __init__(self, levels: Sequence[Level | Scene], setup: EnvOptions, threads: int = 1) -> None:
        self.levels, self.setup, self.threads = list(levels), setup, threads
        self.started = False
        self._equip([None] * len(self.levels))

    def _equip(self, matches: list[Match | None]) -> None:
        """Make the arrays, and the workspaces that the matches share. Where there is no match yet, one is made."""
        setup, count, size = self.setup, len(matches), self.setup.settings.team_size
        self._runs = list(itertools.pairwise(count * t // self.threads for t in range(self.threads + 1)))
        self.matches: list[Match] = []
        self.progress, workspaces = np.zeros(count, PROGRESS), list[Workspace]()
        for first, end in self._runs:
            groups: dict[str, list[Engine]] = {}
            for level, match in zip(self.levels[first:end], matches[first:end], strict=True):
                group = groups.setdefault(level._digest, [])
                self.matches.append(match or self._new_match(level, 0, group[0] if group else None))
                group.append(self.matches[-1]._engine)
            numbers = {digest: number for number, digest in enumerate(groups, len(workspaces))}
            self.progress["workspace"][first:end] = [numbers[level._digest] for level in self.levels[first:end]]
            workspaces += _share_workspaces(groups.values())

        self._workspaces, self._games = TupleArray(workspaces), TupleArray([_game_of(match) for match in self.matches])
        self._stages, self.over = self.progress["stage"], self.progress["over"]
        shape = count, len(setup.bots)
        self.actions: Floats = np.zeros((*shape, *(setup.action_space().shape or ())))
        self.observations: Features = np.zeros((*shape, *(setup.observation_space().shape or ())), np.float32)
        self.rewards: Floats = np.zeros(shape)
        self._accounts = np.zeros((count, 2 * size), ACCOUNT)
        arrays = self.progress, self._accounts, self.actions, self.observations, self.rewards
        order = np.argsort(self.progress["workspace"], kind="stable").astype(np.int32)
        self._buffers, self._step = Buffers(self._games.slots, order, *arrays), self._step_settings()
        likes = self._games.like, self._workspaces.like
        self._arguments = pinned(self._buffers), self._workspaces.slots, self._step, *likes
        self._frames = np.array([_frame_of(level) for level in self.levels])
        self.state_size = state_size(size, max(len(match._engine.arena.items) for match in self.matches), setup.version)
        self._pool: tuple[int, ThreadPoolExecutor] | None = None

    def _step_settings(self) -> StepSettings:
        (world, frames), (context, flow, commands) = self._games.values[0], self._workspaces.values[0]
        setup, turn = self.setup, full_turn(self.setup.settings.turn_rate, self.setup.ticks)
        board = world.boards[0]
        return StepSettings(
            address_of(run_ticks, world, context, frames, 1),
            address_of(decode_side, board, flow, self.actions[0], turn, commands),
            address_of(observe_side, board, flow, self.observations[0]),
            *(
                setup.sides.start,
                setup.sides.stop,
                setup.learners,
                setup.ticks,
                turn,
                self.matches[0]._needs_python,
            ),
            np.array([tuple(setup.weights.values())], WEIGHTS),
        )

    def _new_match(self, level: Level | Scene, seed: int, sharer: Engine | None) -> Match:
        kit = None if sharer is None else (sharer.arena, sharer.context)
        match, (red, blue) = object.__new__(Match), self.setup.fresh_teams()
        settings = copy.copy(self.setup.settings)
        object.__setattr__(settings, "seed", seed)  # several times quicker than `dataclasses.replace`
        match._begin(level, red, blue, settings, self.setup.record, kit)
        match._taken = frozenset(self.setup.bots)
        return match

    def restart(self, k: int, seed: int) -> None:
        """Begin a new episode of match k. The next `step` or `observe` reports its first moment."""
        self.matches[k] = self._new_match(self.levels[k], seed, self.matches[k]._engine)
        self._games.put(k, _game_of(self.matches[k]))
        self._accounts[k], self._stages[k], self.started = (0.0, 0.0, NONE, 0), stepping.TO_REPORT, True

    def step(self) -> None:
        """Play `actions` in each match but those that have just restarted."""
        self._stages[self._stages == stepping.RESTING] = stepping.TO_ACT
        self.observe()

    def observe(self) -> None:
        while self._run():
            for k in np.flatnonzero(self._stages).tolist():
                self._attend(self.matches[k], self._stages[k])
                self._stages[k] = stepping.TO_PLAY

    def _attend(self, match: Match, stage: int) -> None:
        if stage == stepping.TO_MAKE_ROOM:
            match._engine.make_room()
        else:
            match._consult()

    def _run(self) -> int:
        arguments = self._arguments
        if self.threads == 1:
            return _STEP.call(*arguments, *self._runs[0])
        if self._pool is None or self._pool[0] != os.getpid():  # threads do not survive a fork
            self._pool = os.getpid(), ThreadPoolExecutor(self.threads - 1, "fieldcraft")
            _STEP.call(*arguments, 0, 0)  # compiled here, where Ctrl-C is heard
        others = [self._pool[1].submit(_STEP.call, *arguments, *run) for run in self._runs[1:]]
        try:
            return _STEP.call(*arguments, *self._runs[0]) + sum(other.result() for other in others)
        finally:
            wait(others)  # even after Ctrl-C, no table may be freed under a thread

    def close(self) -> None:
        if self._pool is not None and self._pool[0] == os.getpid():
            self._pool[1].shutdown()
        self._pool = None

    def ending(self, k: int) -> tuple[bool, list[dict[str, Any]]]:
        """Whether a match that is over was truncated, and what each learner is told of its end."""
        match, size = self.matches[k], self.setup.settings.team_size
        winner, reason = match._engine.referee["winner"], REASONS[match._engine.referee["reason"]]
        if match._faults:
            warnings.warn(f"A team forfeited the episode. {' '.join(match._faults.values())}", stacklevel=3)
        outcomes = [0 if winner == NONE else 1 if winner == bot // size else -1 for bot in self.setup.bots]
        # Agents observe the time left and it decides their reward, so the limit is part of the task: a termination.
        is_truncated = reason == "time_limit" and self.setup.version == 0
        return is_truncated, [{"outcome": outcome, "reason": reason} for outcome in outcomes]

    def states(self) -> Features:
        self.check_started()
        states = np.zeros((len(self.matches), self.state_size), np.float32)
        _WRITE_STATES.call(self._games.slots, self._games.like, self._frames, self.setup.version, states)
        return states

    def match(self, k: int) -> Match:
        self.check_started()
        return self.matches[k]

    def check_started(self) -> None:
        if not self.started:
            raise EpisodeError("No episode has begun. Call reset() first.")

    def __getstate__(self) -> dict[str, Any]:
        kept = "levels", "setup", "threads", "started", "matches", "progress", "_accounts", "observations"
        return {name: getattr(self, name) for name in kept}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.levels, self.setup, self.threads, self.started = (
            state[k] for k in ("levels", "setup", "threads", "started")
        )
        self._equip(state["matches"])
        for name in ("progress", "_accounts", "observations"):
            getattr(self, name)[...] = state[name]

    def __deepcopy__(self, memo: dict[int, object]) -> "Matches":
        """Levels and rules never change, so the copy shares them."""
        twin = object.__new__(Matches)
        twin.__setstate__(self.__getstate__() | {"matches": [match.copy() for match in self.matches]})
        return twin


def _game_of(match: Match) -> MatchTables:
    return MatchTables(match._engine.world, match._engine.frames)


def _frame_of(level: Level | Scene) -> tuple[float, float, float]:
    left, bottom, right, top = level.bounds
    return (left + right) / 2, (bottom + top) / 2, max(right - left, top - bottom) / 2


def _share_workspaces(groups: Collection[Sequence[Engine]]) -> list[Workspace]:
    """A workspace for each group of one thread's engines, which are on one level and now share a context."""
    # Most of a search is room to straighten a route in, and that of the largest level serves them all.
    largest = max((group[0].context.scratch.search for group in groups), key=lambda search: len(search.waypoints))
    workspaces = []
    for group in groups:
        arena, context, settings = group[0].arena, group[0].context, group[0].settings
        context = context._replace(
            scratch=context.scratch._replace(search=largest._replace(field=context.scratch.search.field))
        )
        flow = new_flow_fields(arena, settings, group[0].level.scale, len(group), len(groups))
        flow = flow._replace(search=largest._replace(field=flow.search.field))
        workspaces.append(Workspace(context, flow, new_commands(settings.team_size)))
        for engine in group:
            engine.arena, engine.context = arena, context
    return workspaces
