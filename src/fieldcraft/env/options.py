"""What all the environments are made with, checked once: who learns, against whom, with which actions."""

import copy
import reprlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from gymnasium import spaces

from fieldcraft.brain.python.controller import TeamSource, enlist
from fieldcraft.brain.python.team import Team
from fieldcraft.brain.rule_files.team import team_from_sources
from fieldcraft.brain.settings import Settings, gather_settings
from fieldcraft.core.checks import as_index
from fieldcraft.core.errors import ArgumentError, TeamError, suggest
from fieldcraft.core.files import PathLike
from fieldcraft.core.toml_files import TomlFile
from fieldcraft.env.acting import CHOICES, CONTROLS, choice_counts
from fieldcraft.env.features import as_version, observation_names
from fieldcraft.env.rewards import as_weights
from fieldcraft.levels.level import TEAMS
from fieldcraft.primitives.tables import Floats

ACTIONS = ("drive", "order")  # after the commands of a Python team
MOST_TICKS = 1000

_LEARNERS = TomlFile("learners", '[[rule]]\nname = "(no action yet)"\nbehaviour = "camp"\ntarget = "here"\n')


@dataclass(frozen=True)
class EnvOptions:
    version: int
    settings: Settings
    teams: tuple[Any, Any]  # red's and blue's, with any files already read
    sides: range  # those that have learners
    learners: int  # how many each of those has: its first bots
    actions: str
    ticks: int
    weights: dict[str, float]
    record: bool
    render_mode: str | None
    seed: int | None  # of the first episode, if the settings name one

    @property
    def bots(self) -> list[int]:
        """The learners' numbers in the match."""
        return [side * self.settings.team_size + k for side in self.sides for k in range(self.learners)]

    @property
    def names(self) -> list[str]:
        return [f"{TEAMS[side]}_{k}" for side in self.sides for k in range(self.learners)]

    @property
    def choice_counts(self) -> tuple[int, int, int]:
        return choice_counts(self.settings.team_size, self.version)

    def fresh_teams(self) -> list[Any]:
        """For one match. An instance is copied, so that nothing passes from one episode to another."""
        try:
            return [copy.deepcopy(team) if isinstance(team, Team) else team for team in self.teams]
        except Exception as error:
            raise TeamError(f"Each episode needs a copy of a team, which failed: {error}. Pass its class.") from error

    def observation_space(self) -> spaces.Space[Any]:
        return spaces.Box(-1.0, 1.0, (len(observation_names(self.settings.team_size, self.version)),), np.float32)

    def action_space(self) -> spaces.Space[Any]:
        if self.actions == "drive":
            return spaces.Box(-1.0, 1.0, (len(CONTROLS),), np.float32)
        return spaces.MultiDiscrete([*self.choice_counts])


def gather_options(
    team_size: int | None,
    opponent: TeamSource | None,
    team_mates: TeamSource | None = None,
    *,
    version: int = 0,
    side: str = "red",
    actions: str = "drive",
    ticks_per_step: int = 1,
    rewards: Mapping[str, float] | None = None,
    record: bool = True,
    render_mode: str | None = None,
    settings: PathLike | None = None,
    **overrides: Any,
) -> EnvOptions:
    chosen = gather_settings(settings, overrides if team_size is None else {**overrides, "team_size": team_size})
    own = TEAMS.index(as_choice(side, "side", TEAMS))
    if render_mode is not None:
        as_choice(render_mode, "render_mode", ["rgb_array"])
    if not isinstance(record, bool | np.bool_):
        raise ArgumentError(f"record must be True or False, not {reprlib.repr(record)}.")
    mates = team_from_sources([_LEARNERS]) if team_mates is None else _loaded(team_mates, own)
    others = mates if opponent is None else _loaded(opponent, 1 - own)
    return EnvOptions(
        as_version(version),
        chosen,
        (mates, others) if own == 0 else (others, mates),
        range(2) if opponent is None else range(own, own + 1),
        chosen.team_size if team_mates is None else 1,
        as_choice(actions, "actions", ACTIONS),
        as_index(ticks_per_step, "ticks_per_step", 1, MOST_TICKS),
        as_weights(rewards),
        bool(record),
        render_mode,
        chosen.seed if chosen.seed or "seed" in overrides else None,
    )


def _loaded(source: TeamSource, side: int) -> Any:
    rules, controller = enlist(source, side)
    return rules if controller is None else controller.source or source


def as_choice(value: object, name: str, choices: Sequence[str]) -> str:
    if not isinstance(value, str) or value not in choices:
        raise ArgumentError(f"{name} cannot be {reprlib.repr(value)}. {suggest(str(value), choices)}")
    return value


def as_actions(given: Any, kind: str, counts: tuple[int, int, int], shape: tuple[int, ...], whose: str) -> Floats:
    """An array of actions that the kernels can trust. `shape` leaves out the axis of a single action.

    `counts` are the `choice_counts` of an order.
    """
    parts = CONTROLS if kind == "drive" else CHOICES
    try:
        actions = np.asarray(given)
    except (TypeError, ValueError, RuntimeError):  # ragged, or a tensor that NumPy cannot read
        actions = np.array(None)
    if actions.dtype.kind not in "biuf" or actions.shape != (*shape, len(parts)):
        found = f"an array of shape {actions.shape}" if actions.dtype.kind in "biuf" else reprlib.repr(given)
        raise ArgumentError(
            f"{whose} must be numbers of shape {(*shape, len(parts))}: {', '.join(parts)}. Got {found}."
        )
    if kind == "drive":
        sound = np.isfinite(actions)
    else:
        sound = (actions >= 0) & (actions < counts) & (actions == np.floor(actions))
    if not sound.all():
        *row, part = np.argwhere(~sound)[0].tolist()
        where = f" in row {row[0]}" if row else ""
        demand = "finite" if kind == "drive" else f"a whole number from 0 to {counts[part] - 1}"
        raise ArgumentError(f"{whose}: '{parts[part]}'{where} must be {demand}, not {actions[(*row, part)]}.")
    return actions
