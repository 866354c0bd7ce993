"""The PettingZoo environment."""

import reprlib
from collections.abc import Mapping
from typing import Any

import numpy as np
import pettingzoo
from gymnasium import spaces

from fieldcraft.brain.python.controller import TeamSource
from fieldcraft.core.errors import ArgumentError, suggest
from fieldcraft.core.files import PathLike
from fieldcraft.env.base import METADATA, SingleMatchEnv, next_seed
from fieldcraft.env.features import Features
from fieldcraft.env.matches import EpisodeError, Matches
from fieldcraft.env.options import as_actions, gather_options
from fieldcraft.levels.level import Level
from fieldcraft.scenes.load import load_any
from fieldcraft.scenes.scene import Scene

Infos = dict[str, dict[str, Any]]


def parallel_env(
    level: Level | Scene | PathLike = "keep",
    team_size: int | None = None,
    opponent: TeamSource | None = None,
    **options: Any,
) -> "ParallelEnv":
    """A PettingZoo parallel environment, whose agents are "red_0", "red_1" ... and "blue_0" ...

    Every agent stays until the match ends, alive or not, and so shares in its side's win or loss.

    Args:
        level: a `Level` or a `Scene`, or the name or file of one.
        team_size: bots on each side; 5, unless a file of settings says otherwise.
        opponent: a team, as `Match` takes it. With None, both sides learn.
        **options: any of those below, and any setting of a match, such as `mode="deathmatch"`.

    Options:
        version: 0, or 1, in which the time limit is a termination, and agents observe more of the hill and of
            tactical combat.
        team_mates: a team that plays all of a learning side's bots but its first. By default all of them learn.
        side: "red" or "blue": the one that learns, if there is an opponent.
        actions: "drive" for (ahead, left, turn, shoot), each from -1 to 1; or "order" for (behaviour, target,
            footwork).
        ticks_per_step: how many ticks of 0.1 s an action holds for; 1 by default.
        rewards: weights by term, such as {"kill": 0.1}. By default only "outcome" counts: 1 for a win, -1 for a loss.
        record: keep each episode for `replay()`; True by default.
        render_mode: "rgb_array" or None.
        settings: a TOML file of settings.
    """
    return ParallelEnv(Matches([load_any(level)], gather_options(team_size, opponent, **options)))


class ParallelEnv(SingleMatchEnv, pettingzoo.ParallelEnv):  # type: ignore[misc]
    """What `parallel_env` makes."""

    metadata = METADATA | {"is_parallelizable": True}

    def __init__(self, matches: Matches) -> None:
        self._open(matches)
        self._names = tuple(matches.setup.names)  # wrappers and users reorder the public lists
        self.possible_agents = list(self._names)
        self.agents: list[str] = []
        self.observation_spaces = {name: matches.setup.observation_space() for name in self._names}
        self.action_spaces = {name: matches.setup.action_space() for name in self._names}
        self.np_random = np.random.default_rng()

    def observation_space(self, agent: str) -> spaces.Space[Any]:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space[Any]:
        return self.action_spaces[agent]

    def reset(
        self, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[dict[str, Features], Infos]:
        """Begin an episode: with a seed, the match of that seed. There are no options."""
        seed = self._seed_or_first(seed)
        if seed is not None:
            self.np_random = np.random.default_rng(seed)
        self._matches.restart(0, next_seed(self.np_random) if seed is None else seed)
        self._matches.observe()
        self.agents = list(self._names)
        return self._observations(), {name: {} for name in self._names}

    def step(
        self, actions: Mapping[str, Any]
    ) -> tuple[dict[str, Features], dict[str, float], dict[str, bool], dict[str, bool], Infos]:
        """Take an action for every agent. If one is missing or unsound, this raises and nothing has happened."""
        matches, names = self._matches, self._names
        matches.check_started()
        if not isinstance(actions, Mapping):
            raise ArgumentError(f"step takes a dict of actions by agent, not {reprlib.repr(actions)}.")
        if matches.over[0]:
            if actions:
                raise EpisodeError("The episode is over. Call reset() to begin another.")
            return {}, {}, {}, {}, {}
        matches.actions[0] = self._checked(actions)
        matches.step()
        terminated = truncated = False
        infos: list[dict[str, Any]] = [{} for _ in names]
        if matches.over[0]:
            self.agents = []
            truncated, infos = matches.ending(0)
            terminated = not truncated
        rewards = dict(zip(names, matches.rewards[0].tolist(), strict=True))
        ends = dict.fromkeys(names, terminated), dict.fromkeys(names, truncated)
        return self._observations(), rewards, *ends, dict(zip(names, infos, strict=True))

    def _observations(self) -> dict[str, Features]:
        return dict(zip(self._names, self._matches.observations[0].copy(), strict=True))

    def _checked(self, actions: Mapping[str, Any]) -> Any:
        names, kind, counts = self._names, self._matches.setup.actions, self._matches.setup.choice_counts
        if actions.keys() != self.action_spaces.keys():
            for name in (name for name in actions if name not in names):
                raise ArgumentError(f"There is no agent {reprlib.repr(name)}. {suggest(str(name), names)}")
            missing = ", ".join(name for name in names if name not in actions)
            raise ArgumentError(f"There is no action for {missing}. Every agent needs one on each step, even if dead.")
        try:
            return as_actions([actions[name] for name in names], kind, counts, (len(names),), "")
        except ArgumentError:
            pass  # now one by one, to name the agent
        return [as_actions(actions[name], kind, counts, (), f"The action of {name}") for name in names]
