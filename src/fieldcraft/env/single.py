"""The Gymnasium environment."""

import dataclasses
from typing import Any

import gymnasium

from fieldcraft.brain.python.controller import TeamSource
from fieldcraft.core.errors import ArgumentError
from fieldcraft.core.files import PathLike
from fieldcraft.env.base import METADATA, SingleMatchEnv, next_seed
from fieldcraft.env.features import Features
from fieldcraft.env.matches import EpisodeError, Matches
from fieldcraft.env.options import as_actions, gather_options
from fieldcraft.levels.level import Level
from fieldcraft.scenes.load import load_any
from fieldcraft.scenes.scene import Scene

GYMNASIUM_ID = "Fieldcraft-v{}"


def gym_env(
    level: Level | Scene | PathLike = "keep",
    team_size: int | None = None,
    opponent: TeamSource = "regular",
    *,
    team_mates: TeamSource = "regular",
    **options: Any,
) -> "GymEnv":
    """A Gymnasium environment for one learner, the first bot of its side, among scripted team mates.

    It is `gymnasium.make("Fieldcraft-v0", ...)` without the wrappers, or with `version=1`, "Fieldcraft-v1". The
    arguments are those of `parallel_env`.
    """
    arguments = {"level": level, "team_size": team_size, "opponent": opponent, "team_mates": team_mates, **options}
    env = GymEnv(**arguments)
    env.spec = dataclasses.replace(gymnasium.spec(GYMNASIUM_ID.format(env._matches.setup.version)), kwargs=arguments)
    return env


class GymEnv(SingleMatchEnv, gymnasium.Env[Features, Any]):
    """What `gym_env` makes."""

    metadata = METADATA

    def __init__(
        self,
        level: Level | Scene | PathLike = "keep",
        team_size: int | None = None,
        opponent: TeamSource = "regular",
        team_mates: TeamSource = "regular",
        **options: Any,
    ) -> None:
        if opponent is None or team_mates is None:
            raise ArgumentError("With one learner, opponent and team_mates must be teams. For more, use parallel_env.")
        setup = gather_options(team_size, opponent, team_mates, **options)
        self._open(Matches([load_any(level)], setup))
        self.observation_space, self.action_space = setup.observation_space(), setup.action_space()

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Features, dict[str, Any]]:
        """Begin an episode: with a seed, the match of that seed. There are no options."""
        seed = self._seed_or_first(seed)
        super().reset(seed=seed)
        self._matches.restart(0, next_seed(self.np_random) if seed is None else seed)
        self._matches.observe()
        return self._matches.observations[0, 0].copy(), {}

    def step(self, action: Any) -> tuple[Features, float, bool, bool, dict[str, Any]]:
        """If the action is unsound, this raises and nothing has happened."""
        matches, setup = self._matches, self._matches.setup
        matches.check_started()
        if matches.over[0]:
            raise EpisodeError("The episode is over. Call reset() to begin another.")
        matches.actions[0, 0] = as_actions(action, setup.actions, setup.choice_counts, (), "The action")
        matches.step()
        observation, reward = matches.observations[0, 0].copy(), float(matches.rewards[0, 0])
        if not matches.over[0]:
            return observation, reward, False, False, {}
        truncated, (info,) = matches.ending(0)
        return observation, reward, not truncated, truncated, info
