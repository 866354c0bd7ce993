"""Adds results up into standings. Memory goes by the number of teams and levels, not of matches."""

import itertools
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from fieldcraft.core.intervals import Estimate, wilson
from fieldcraft.lab.running.jobs import Outcome
from fieldcraft.lab.statistics import over_levels, ratings, ratings_over_levels, widened
from fieldcraft.lab.tournament.entries import Entry
from fieldcraft.lab.tournament.schedule import Pairing, Tournament

_FAULTS_KEPT = 5  # different ones, for each team


@dataclass
class WinRecord:
    """Every level must have as many matches as any other, as it has in a round robin."""

    wins: int = 0
    draws: int = 0
    losses: int = 0
    level_points: dict[str, float] = field(default_factory=lambda: defaultdict(float))  # by the level's digest

    def add(self, points: float, level: str) -> None:
        self.level_points[level] += points
        self.wins += points == 1
        self.draws += points == 0.5
        self.losses += points == 0

    @property
    def points(self) -> float:
        return self.wins + self.draws / 2

    @property
    def score(self) -> Estimate:
        """Its interval covers the luck of the seeds, on these levels."""
        return wilson(self.points, self.wins + self.draws + self.losses)

    @property
    def level_scores(self) -> list[float]:
        """The score on each level, in the tournament's order."""
        each = (self.wins + self.draws + self.losses) / len(self.level_points)
        return [points / each for points in self.level_points.values()]

    @property
    def score_over_levels(self) -> Estimate | None:
        """Its interval also covers the choice of levels. One level says nothing of that."""
        return widened(self.score, over_levels(self.level_scores)) if len(self.level_points) > 1 else None

    def facts(self) -> dict[str, Any]:
        return {
            "wins": self.wins,
            "draws": self.draws,
            "losses": self.losses,
            "score": round(self.score.value, 4),
            "score_interval": _rounded(self.score, 4),
            "score_interval_over_levels": _rounded(self.score_over_levels, 4),
            "level_scores": [round(score, 4) for score in self.level_scores],
        }

    def __str__(self) -> str:
        return f"{self.wins}-{self.draws}-{self.losses}"


@dataclass
class Standing:
    entry: Entry
    record: WinRecord = field(default_factory=WinRecord)
    against: dict[str, WinRecord] = field(default_factory=lambda: defaultdict(WinRecord))
    kills: int = 0
    deaths: int = 0
    seconds_alive: float = 0.0
    hill_seconds: float = 0.0
    hill_seconds_against: float = 0.0
    forfeits: int = 0
    faults: Counter[str] = field(default_factory=Counter)
    rating: Estimate = field(default=Estimate(0, 0, 0))
    rating_over_levels: Estimate | None = None
    rank: int = 0

    @property
    def label(self) -> str:
        return self.entry.label

    @property
    def mean_lifetime(self) -> float | None:
        return self.seconds_alive / self.deaths if self.deaths else None

    @property
    def hill_share(self) -> float | None:
        """Of the points that were scored in its matches."""
        total = self.hill_seconds + self.hill_seconds_against
        return self.hill_seconds / total if total else None

    def add(self, outcome: Outcome, side: int, opponent: str, level: str) -> None:
        self.record.add(outcome.points(side), level)
        self.against[opponent].add(outcome.points(side), level)
        self.kills += outcome.kills[side]
        self.deaths += outcome.deaths[side]
        self.seconds_alive += outcome.seconds_alive[side]
        self.hill_seconds += outcome.hill_seconds[side]
        self.hill_seconds_against += outcome.hill_seconds[1 - side]
        if fault := outcome.faults[side]:
            self.forfeits += 1
            if fault in self.faults or len(self.faults) < _FAULTS_KEPT:
                self.faults[fault] += 1

    def facts(self) -> dict[str, Any]:
        return {
            "rank": self.rank,
            "source": self.entry.source,
            "rating": round(self.rating.value, 1),
            "rating_interval": _rounded(self.rating, 1),
            "rating_interval_over_levels": _rounded(self.rating_over_levels, 1),
            **self.record.facts(),
            "kills": self.kills,
            "deaths": self.deaths,
            "mean_lifetime": self.mean_lifetime,
            "hill_seconds": round(self.hill_seconds, 1),
            "hill_seconds_against": round(self.hill_seconds_against, 1),
            "forfeits": self.forfeits,
            "faults": list(self.faults),
            "against": {label: record.facts() for label, record in self.against.items()},
        }


def tally(tournament: Tournament, results: Iterable[tuple[Pairing, Outcome]]) -> list[Standing]:
    """The best first. Teams with equal points share a rank."""
    table = {entry.label: Standing(entry) for entry in tournament.entries}
    for pairing, outcome in results:
        table[pairing.red.label].add(outcome, 0, pairing.blue.label, pairing.level.digest)
        table[pairing.blue.label].add(outcome, 1, pairing.red.label, pairing.level.digest)
    points = np.zeros((len(tournament.levels), len(table), len(table)))
    for (i, own), (j, other) in itertools.permutations(enumerate(table), 2):
        points[:, i, j] = list(table[own].against[other].level_points.values())
    wider = ratings_over_levels(points) if len(points) > 1 else [None] * len(table)
    for standing, rating, wide in zip(table.values(), ratings(points.sum(axis=0)), wider, strict=True):
        standing.rating, standing.rating_over_levels = rating, wide
        standing.rank = 1 + sum(other.record.points > standing.record.points for other in table.values())
    return sorted(
        table.values(), key=lambda standing: (standing.rank, -round(standing.rating.value, 6), standing.label)
    )


def _rounded(estimate: Estimate | None, digits: int) -> list[float] | None:
    return None if estimate is None else [round(estimate.low, digits), round(estimate.high, digits)]
