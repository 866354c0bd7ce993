"""What a search trains on, and what is held out to test it."""

from collections.abc import Sequence
from dataclasses import dataclass

from fieldcraft.core.errors import ArgumentError
from fieldcraft.game.settings import Settings
from fieldcraft.levels.level import Level

TRAINING_LEVELS = ("keep", "quarry", "marsh", "random:1:indoor", "random:2:outdoor")
TEST_LEVELS = ("random:101:indoor", "random:102:outdoor", "random:103:indoor", "random:104:outdoor")


@dataclass(frozen=True)
class TrainingPlan:
    """Seeds count up from the setting `seed`: first those of the test, then new ones for each generation."""

    levels: Sequence[Level]
    test_levels: Sequence[Level]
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
