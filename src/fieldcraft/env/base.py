"""What the three environments have in common: seeds, pictures, replays and copies."""

import copy
import functools
import warnings
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from fieldcraft.brain.settings import TICK_SECONDS
from fieldcraft.core.checks import as_index
from fieldcraft.core.errors import ReplayError
from fieldcraft.env.matches import Matches
from fieldcraft.game.match import Match

if TYPE_CHECKING:
    from fieldcraft.env.rendering import MatchRenderer
    from fieldcraft.viewer.replay import Replay

METADATA: dict[str, Any] = {
    "name": "fieldcraft_v0",
    "render_modes": ["rgb_array"],
    "render_fps": round(1 / TICK_SECONDS),
}

_SEEDS = 2**63


def as_seed(seed: object) -> int | None:
    return None if seed is None else as_index(seed, "seed", 0, _SEEDS - 1)


def next_seed(generator: np.random.Generator) -> int:
    """An episode that is given a seed plays the match of that seed. Those after it draw theirs."""
    return int(generator.integers(_SEEDS))


class BaseEnv:
    metadata: dict[str, Any]
    render_mode: str | None

    def _open(self, matches: Matches) -> None:
        self._matches, self.render_mode = matches, matches.setup.render_mode
        name, rate = f"fieldcraft_v{matches.setup.version}", 1 / (TICK_SECONDS * matches.setup.ticks)
        self.metadata = {**self.metadata, "name": name, "render_fps": rate}
        self.state_space = spaces.Box(-1.0, 1.0, (matches.state_size,), np.float32)

    def _seed_or_first(self, seed: object) -> int | None:
        """The setting `seed` stands in for that of the first reset."""
        return as_seed(self._matches.setup.seed if seed is None and not self._matches.started else seed)

    @functools.cached_property
    def _renderers(self) -> dict[str, "MatchRenderer"]:
        return {}

    def _frame(self, k: int) -> NDArray[np.uint8]:
        from fieldcraft.env.rendering import MatchRenderer

        match = self._matches.match(k)
        if match.level._digest not in self._renderers:
            self._renderers[match.level._digest] = MatchRenderer(match.level)
        return self._renderers[match.level._digest].frame(match)

    def _can_render(self) -> bool:
        if self.render_mode is None:
            warnings.warn(
                'There is nothing to render. Make the environment with render_mode="rgb_array".', stacklevel=3
            )
        return self.render_mode is not None

    def _replay(self, match: Match) -> "Replay":
        from fieldcraft.viewer.replay import Replay

        if not self._matches.setup.record:
            raise ReplayError("This episode was not recorded. Make the environment with record=True.")
        return Replay(match)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_renderers"}

    def __copy__(self) -> Self:
        """A copy that shared its episode would be of no use."""
        return copy.deepcopy(self)


class SingleMatchEnv(BaseEnv):
    """For an environment of one match."""

    @property
    def match(self) -> Match:
        """The episode's match, for reading: its positions, events and result."""
        return self._matches.match(0)

    def state(self) -> NDArray[np.float32]:
        """Everything, whoever knows it, in the level's frame: for a central critic."""
        return self._matches.states().ravel()

    def render(self) -> NDArray[np.uint8] | None:
        """The whole match from above, as [row, column, colour]."""
        return self._frame(0) if self._can_render() else None

    def replay(self) -> "Replay":
        """The episode so far, to `save` or `show`."""
        return self._replay(self.match)
