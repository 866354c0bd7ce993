"""The batch environment: many matches, arrays in and out."""

import reprlib
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import NDArray

from fieldcraft.brain.python.controller import TeamSource
from fieldcraft.core.checks import as_index
from fieldcraft.core.errors import ArgumentError
from fieldcraft.core.files import PathLike
from fieldcraft.core.system import core_count
from fieldcraft.env.base import METADATA, BaseEnv, as_seed, next_seed
from fieldcraft.env.features import Features
from fieldcraft.env.matches import EpisodeError, Matches
from fieldcraft.env.options import as_actions, as_choice, gather_options
from fieldcraft.game.match import Match
from fieldcraft.levels.level import Level
from fieldcraft.primitives.tables import Floats
from fieldcraft.scenes.load import load_any
from fieldcraft.scenes.scene import Scene

if TYPE_CHECKING:
    from fieldcraft.viewer.replay import Replay

Flags = NDArray[np.bool_]

_MOST_MATCHES = 2**20
_BOTS_FOR_A_THREAD = 128  # with fewer, waking it takes longer than its work


def batch_env(
    matches: int,
    level: Level | Scene | PathLike | Sequence[Level | Scene | PathLike] = "keep",
    team_size: int | None = None,
    opponent: TeamSource | None = None,
    *,
    threads: int | None = None,
    autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
    record: bool = False,
    **options: Any,
) -> "BatchEnv":
    """A Gymnasium vector environment that steps many matches in compiled code.

    It has a row for each agent of each match: row `k * len(env.agents) + i` is agent i of match k.

    Args:
        matches: how many.
        level: one for all, or a list that the matches take in turn.
        threads: by default one for each core, or fewer for a small batch. Results do not depend on it.
        autoreset_mode: Gymnasium's: "NextStep", "SameStep" or "Disabled".
        record: keep each episode for `replay(k)`.
        team_size, opponent, **options: as for `parallel_env`.
    """
    count = as_index(matches, "matches", 1, _MOST_MATCHES)
    setup = gather_options(team_size, opponent, record=record, **options)
    sources = list(level) if isinstance(level, Sequence) and not isinstance(level, str) else [level]
    if not 1 <= len(sources) <= count:
        raise ArgumentError(f"Give from 1 to {count} levels for {count} matches, not {len(sources)}.")
    if not isinstance(autoreset_mode, AutoresetMode):
        autoreset_mode = AutoresetMode(as_choice(autoreset_mode, "autoreset_mode", [m.value for m in AutoresetMode]))
    if threads is None:
        threads = max(1, min(core_count(), count * 2 * setup.settings.team_size // _BOTS_FOR_A_THREAD))
    threads, levels = min(count, as_index(threads, "threads", 1, 1024)), [load_any(source) for source in sources]
    return BatchEnv(Matches([levels[k % len(levels)] for k in range(count)], setup, threads), autoreset_mode)


class BatchEnv(BaseEnv, VectorEnv[Features, Any, Any]):
    """What `batch_env` makes."""

    metadata = METADATA

    def __init__(self, matches: Matches, autoreset_mode: AutoresetMode) -> None:
        self._open(matches)
        self.metadata["autoreset_mode"] = self._mode = autoreset_mode
        self.agents = tuple(matches.setup.names)
        self.num_envs = len(matches.levels) * len(self.agents)
        self.single_observation_space = matches.setup.observation_space()
        self.single_action_space = matches.setup.action_space()
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self._generators = [np.random.default_rng() for _ in matches.levels]
        self._finished: dict[int, Match] = {}

    def reset(
        self, *, seed: int | Sequence[int | None] | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Features, dict[str, Any]]:
        """Match k gets `seed + k`, or `seed[k]`. `options={"reset_mask": rows}` resets only those rows' matches."""
        seeds, chosen = self._seeds(seed), self._chosen((options or {}).get("reset_mask"))
        super().reset(seed=seeds[0])
        for k in chosen:
            self._restart(k, seeds[k])
        self._matches.observe()
        return self._observations(), {}

    def _seeds(self, seed: Any) -> list[int | None]:
        if not isinstance(seed, Sequence | np.ndarray) or np.ndim(seed) == 0:
            first = self._seed_or_first(seed)
            return [None if first is None else as_seed(first + k) for k in range(len(self._generators))]
        if len(seed) != len(self._generators):
            raise ArgumentError(
                f"Give one seed, or one for each of the {len(self._generators)} matches, not {len(seed)}."
            )
        return [as_seed(each) for each in seed]

    def _chosen(self, mask: Any) -> list[int]:
        if mask is None:
            return list(range(len(self._generators)))
        self._matches.check_started()
        if not isinstance(mask, np.ndarray) or mask.dtype != np.bool_ or mask.shape != (self.num_envs,):
            raise ArgumentError(f"reset_mask must be an array of {self.num_envs} bools, not {reprlib.repr(mask)}.")
        rows = mask.reshape(-1, len(self.agents))
        if (rows != rows[:, :1]).any():
            raise ArgumentError("The agents of a match are reset together: reset_mask must have all its rows or none.")
        return np.flatnonzero(rows[:, 0]).tolist()

    def _restart(self, k: int, seed: int | None = None) -> None:
        if seed is not None:
            self._generators[k] = np.random.default_rng(seed)
        self._matches.restart(k, next_seed(self._generators[k]) if seed is None else seed)

    def step(self, actions: Any) -> tuple[Features, Floats, Flags, Flags, dict[str, Any]]:
        """Take an action for every row. If one is unsound, this raises and nothing has happened."""
        matches, setup = self._matches, self._matches.setup
        matches.check_started()
        checked = as_actions(actions, setup.actions, setup.choice_counts, (self.num_envs,), "The actions")
        for k in matches.over.nonzero()[0].tolist():
            if self._mode == AutoresetMode.DISABLED:
                raise EpisodeError(f"Match {k} is over. Reset it with reset(options={{'reset_mask': ...}}).")
            self._restart(k)
        matches.actions[...] = checked.reshape(matches.actions.shape)
        matches.step()

        rewards, ended = matches.rewards.flatten(), matches.over.nonzero()[0].tolist()
        terminated, truncated = np.zeros(self.num_envs, np.bool_), np.zeros(self.num_envs, np.bool_)
        infos: dict[str, Any] = {}
        for k in ended:
            cut_short, told = matches.ending(k)
            for row, info, last in zip(self._rows(k), told, matches.observations[k].copy(), strict=True):
                terminated[row], truncated[row] = not cut_short, cut_short
                same_step = self._mode == AutoresetMode.SAME_STEP
                infos = self._add_info(infos, {"final_obs": last, "final_info": info} if same_step else info, row)
            if setup.record:
                self._finished[k] = matches.matches[k]
        if ended and self._mode == AutoresetMode.SAME_STEP:
            for k in ended:
                self._restart(k)
            matches.observe()
        return self._observations(), rewards, terminated, truncated, infos

    def _rows(self, k: int) -> range:
        return range(k * len(self.agents), (k + 1) * len(self.agents))

    def _observations(self) -> Features:
        return self._matches.observations.reshape(self.num_envs, -1).copy()

    @property
    def matches(self) -> tuple[Match, ...]:
        """The matches under way, for reading."""
        self._matches.check_started()
        return tuple(self._matches.matches)

    def state(self) -> Features:
        """For a central critic: a row for each match, each in `state_space`."""
        return self._matches.states()

    def render(self) -> tuple[NDArray[np.uint8], ...] | None:
        """A picture for each row. The agents of a match share one."""
        if not self._can_render():
            return None
        return tuple(frame for frame in map(self._frame, range(len(self._generators))) for _ in self.agents)

    def replay(self, k: int) -> "Replay":
        """The latest episode that match k has finished; before there is one, the episode so far."""
        k = as_index(k, "k", 0, len(self._generators) - 1)
        return self._replay(self._finished.get(k) or self._matches.match(k))

    def close_extras(self, **kwargs: Any) -> None:
        self._matches.close()


def vector_env(num_envs: int, **options: Any) -> BatchEnv:
    """For `gymnasium.make_vec`: that many of the Gymnasium environment."""
    return batch_env(num_envs, **{"opponent": "regular", "team_mates": "regular", **options})
