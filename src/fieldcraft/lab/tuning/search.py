"""Searches named parameters by CMA-ES (Hansen and Ostermeier, 2001), and resumes from a progress file."""

import json
import logging
import math
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import numpy as np

from fieldcraft.brain.settings import Settings
from fieldcraft.core.errors import ArgumentError, FileError
from fieldcraft.core.extras import require
from fieldcraft.core.files import PathLike, read_text, write_atomically
from fieldcraft.core.intervals import Estimate
from fieldcraft.core.progress import progress
from fieldcraft.lab.running.jobs import digest_of
from fieldcraft.levels.level import Level
from fieldcraft.primitives.tables import Floats
from fieldcraft.scenes.scene import Scene

FORMAT_VERSION = 1
TRAINING_LEVELS = ("keep", "quarry", "marsh", "random:1:indoor", "random:2:outdoor")
TEST_LEVELS = ("random:101:indoor", "random:102:outdoor", "random:103:indoor", "random:104:outdoor")

_FORMAT = "fieldcraft-tuning"
_LEAST_POPULATION = 12  # with fewer, noisy scores shrink the step before the search has got anywhere
_FIRST_STEP = 0.25  # of each parameter's range

log = logging.getLogger("fieldcraft")


class ParameterRange(NamedTuple):
    start: float
    low: float
    high: float


@dataclass(frozen=True)
class TrainingPlan:
    """Seeds count up from the setting `seed`: first those of the test, then new ones for each generation."""

    levels: Sequence[Level | Scene]
    test_levels: Sequence[Level | Scene]
    settings: Settings
    seeds: int  # on each level, in each generation
    test_seeds: int

    def __post_init__(self) -> None:
        trained = {level._digest for level in self.levels}
        for level in self.test_levels:
            if level._digest in trained:
                raise ArgumentError(f"{level.name} is both trained and tested on. Give another --test-level.")

    def seeds_of(self, generation: int | None) -> list[int]:
        """Those of a generation, or with None those of the test."""
        first = 0 if generation is None else self.test_seeds + generation * self.seeds
        count = self.test_seeds if generation is None else self.seeds
        return [(self.settings.seed + first + k) % 2**63 for k in range(count)]

    @property
    def facts(self) -> list[object]:
        return [[level._digest for level in self.levels], vars(self.settings), self.seeds, self.test_seeds]


class Validation(NamedTuple):
    """On seeds and levels that the search never met. `gain` is above zero where the tuned values are better."""

    before: Estimate
    after: Estimate
    gain: Estimate
    samples: int
    parts: Mapping[str, tuple[float, float]] = {}  # of the objective, before and after
    gain_over_levels: Estimate | None = None


class Objective(Protocol):
    statement: str
    space: Mapping[str, ParameterRange]
    digest: str  # of all that the training scores depend on

    def warnings(self) -> list[str]:
        """Reasons to expect nothing from the search."""

    def train(self, candidates: Sequence[Mapping[str, float]], generation: int) -> list[float]:
        """A loss for each. One generation meets the same trials, and the next gets new ones."""

    def test(self, values: Mapping[str, float]) -> Validation: ...

    def text(self, values: Mapping[str, float], out: PathLike) -> str:
        """The file that holds these values."""


def search(
    objective: Objective, generations: int, population: int | None, seed: int, progress_file: PathLike
) -> tuple[dict[str, float], int]:
    """The centre of the final distribution, and how many generations were already in the file.

    The centre is taken, and not the best candidate, since the best of noisy scores is mostly the luckiest.
    """
    start, low, high = np.array(list(objective.space.values()), float).T
    cube = np.tile([0.0, 1.0], (len(start), 1))
    population = population or max(_LEAST_POPULATION, 4 + int(3 * math.log(len(start))))
    optimiser = require("cmaes", "lab", "Tuning").CMA(
        np.clip((start - low) / (high - low), 0, 1), _FIRST_STEP, cube, seed=seed % 2**32, population_size=population
    )

    def values_at(point: Floats) -> dict[str, float]:
        values = [float(f"{value:.4g}") for value in low + point * (high - low)]
        return dict(zip(objective.space, np.clip(values, low, high).tolist(), strict=True))

    shape = population, len(start)
    identity = digest_of(objective.digest, list(objective.space.items()), shape, seed)
    history = _read_history(progress_file, identity, shape)
    resumed = min(len(history), generations)
    with progress("Generations", generations, resumed) as advance:
        for generation in range(generations):
            points = [optimiser.ask() for _ in range(shape[0])]  # also when resuming, to keep its generator in step
            if generation == len(history):
                losses = objective.train([values_at(point) for point in points], generation)
                history.append({"points": [point.tolist() for point in points], "losses": losses})
                state = {"format": _FORMAT, "version": FORMAT_VERSION, "search": identity, "generations": history}
                write_atomically(progress_file, json.dumps(state))
                advance()
            past = history[generation]
            optimiser.tell(list(zip(np.array(past["points"]), past["losses"], strict=True)))
    return values_at(optimiser.mean), resumed


def _read_history(path: PathLike, identity: str, shape: tuple[int, int]) -> list[dict[str, Any]]:
    if not os.path.lexists(path):
        return []
    try:
        state = json.loads(read_text(path))
        if (state["format"], state["version"]) != (_FORMAT, FORMAT_VERSION):
            raise ValueError
        if state["search"] != identity:
            log.info("%s is of a search with another team, objective or engine, so this one starts afresh.", path)
            return []
        for past in state["generations"]:
            points, losses = np.array(past["points"], float), np.array(past["losses"], float)
            if points.shape != shape or losses.shape != shape[:1] or not ((points >= 0) & (points <= 1)).all():
                raise ValueError
        return list(state["generations"])
    except (ValueError, KeyError, TypeError, RecursionError):
        raise FileError(
            f"{path}: this is not a progress file of version {FORMAT_VERSION}. Remove it, or choose another --out."
        ) from None
