"""Adds results up into standings. Memory goes by the number of teams, not of matches."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from fieldcraft.core.intervals import Estimate, wilson
from fieldcraft.lab.running.jobs import Outcome
from fieldcraft.lab.statistics import ratings
from fieldcraft.lab.tournament.entries import Entry
from fieldcraft.lab.tournament.schedule import Pairing

_FAULTS_KEPT = 5  # different ones, for each team


@dataclass
class WinRecord:
    wins: int = 0
    draws: int = 0
    losses: int = 0

    def add(self, points: float) -> None:
        self.wins += points == 1
        self.draws += points == 0.5
        self.losses += points == 0

    @property
    def points(self) -> float:
        return self.wins + self.draws / 2

    @property
    def score(self) -> Estimate:
        return wilson(self.points, self.wins + self.draws + self.losses)

    def facts(self) -> dict[str, Any]:
        return {**vars(self), "score": round(self.score.value, 4), "score_interval": _rounded(self.score, 4)}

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
    forfeits: int = 0
    faults: Counter[str] = field(default_factory=Counter)
    rating: Estimate = field(default=Estimate(0, 0, 0))
    rank: int = 0

    @property
    def label(self) -> str:
        return self.entry.label

    @property
    def mean_lifetime(self) -> float | None:
        return self.seconds_alive / self.deaths if self.deaths else None

    def add(self, outcome: Outcome, side: int, opponent: str) -> None:
        self.record.add(outcome.points(side))
        self.against[opponent].add(outcome.points(side))
        self.kills += outcome.kills[side]
        self.deaths += outcome.deaths[side]
        self.seconds_alive += outcome.seconds_alive[side]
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
            **self.record.facts(),
            "kills": self.kills,
            "deaths": self.deaths,
            "mean_lifetime": self.mean_lifetime,
            "forfeits": self.forfeits,
            "faults": list(self.faults),
            "against": {label: record.facts() for label, record in self.against.items()},
        }


def tally(entries: Sequence[Entry], results: Iterable[tuple[Pairing, Outcome]]) -> list[Standing]:
    """The best first. Teams with equal points share a rank."""
    table = {entry.label: Standing(entry) for entry in entries}
    for pairing, outcome in results:
        table[pairing.red.label].add(outcome, 0, pairing.blue.label)
        table[pairing.blue.label].add(outcome, 1, pairing.red.label)
    points = np.array([[0.0 if a == b else table[a].against[b].points for b in table] for a in table])
    for standing, rating in zip(table.values(), ratings(points), strict=True):
        standing.rating = rating
        standing.rank = 1 + sum(other.record.points > standing.record.points for other in table.values())
    return sorted(
        table.values(), key=lambda standing: (standing.rank, -round(standing.rating.value, 6), standing.label)
    )


def _rounded(estimate: Estimate, digits: int) -> list[float]:
    return [round(estimate.low, digits), round(estimate.high, digits)]
