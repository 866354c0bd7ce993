"""Judges a rule file's parameters by matches against chosen opponents."""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from fieldcraft.brain.rule_files.team import RuleTeam, tuned_text
from fieldcraft.core.errors import TeamError, suggest
from fieldcraft.core.files import PathLike
from fieldcraft.lab.running.jobs import Entrant, MatchJob, Outcome, PackedLevel, digest_of, engine_digest
from fieldcraft.lab.running.runner import Runner, play_all
from fieldcraft.lab.statistics import Estimate, bootstrap, mean_of, over_levels, widened
from fieldcraft.lab.tournament.entries import Entry
from fieldcraft.lab.tuning.search import ParameterRange, TrainingPlan, Validation
from fieldcraft.primitives.tables import Floats

# The weight in training of a team's share of the kills, or on the hill of the points. With it, a team that always loses
# can still learn. Kills count for nothing on the hill, where they would breed campers.
_TIE_BREAK, _HILL_POINTS = 0.1, 1.0
_NO_ROOM = 0.9  # from here on, what is left to gain is less than the noise in a generation's scores
_TRIAL_MATCHES = 60  # against each opponent, to see how weak it is


class TeamObjective:
    def __init__(
        self, team: RuleTeam, names: Sequence[str], opponents: Sequence[Entry], plan: TrainingPlan, runner: Runner
    ) -> None:
        for opponent in opponents:
            if opponent.entrant.fault:
                raise TeamError(opponent.entrant.fault)
        self._team, self._opponents, self._plan, self._runner = team, opponents, plan, runner
        self._levels, self._test_levels = [*map(PackedLevel.of, plan.levels)], [*map(PackedLevel.of, plan.test_levels)]
        self._by_kills, self._on_hill = plan.settings.mode == "deathmatch", plan.settings.mode == "hill"
        self.space: Mapping[str, ParameterRange] = _space(team, names)
        self._name = "share of kills" if self._by_kills else "score"
        measure = self._name if self._by_kills else "score (a draw counts a half)"
        self.statement = f"{measure} against {', '.join(opponent.label for opponent in opponents)}; higher is better"
        texts = [file.text for file in team.sources]
        self.digest = digest_of(engine_digest(), texts, [opponent.digest for opponent in opponents], plan.facts)

    def warnings(self) -> list[str]:
        """Plays the team as it is on the training levels, to see which opponents leave it nothing to gain."""
        count = math.ceil(_TRIAL_MATCHES / (2 * len(self._levels)))
        seeds = [seed for generation in range(count) for seed in self._plan.seeds_of(generation)][:count]
        (rows,) = self._play([{}], self._levels, seeds, None)
        scores = self._by_opponent(rows)
        weak = ", ".join(f"{score:.0%} against {label}" for label, score in scores.items() if score >= _NO_ROOM)
        if not weak:
            return []
        fact = f"Before tuning, the {self._name} of {self._team.name} is already {weak}."
        if self._measure(rows.mean(axis=0)) < _NO_ROOM:
            return [f"{fact} Matches against so weak an opponent teach the search little."]
        return [
            f"{fact} The opponents are so weak that almost nothing can be gained. "
            "Name stronger ones with --against, such as the team itself."
        ]

    def train(self, candidates: Sequence[Mapping[str, float]], generation: int) -> list[float]:
        totals = self._play(candidates, self._levels, self._plan.seeds_of(generation), None).mean(axis=1)
        weight = _HILL_POINTS if self._on_hill else _TIE_BREAK
        return [-self._measure(row) - weight * _share(row) for row in totals]

    def test(self, values: Mapping[str, float]) -> Validation:
        before, after = self._play([{}, values], self._test_levels, self._plan.seeds_of(None), "Test matches")
        both = np.hstack([before, after])
        gain, by_level = bootstrap(both, self._gain), both.reshape(len(self._test_levels), -1, both.shape[1])
        wider = widened(gain, _over_levels([*map(self._gain, by_level.mean(axis=1))])) if len(by_level) > 1 else None
        old, new = self._by_opponent(before), self._by_opponent(after)
        parts = {f"against {label}": (old[label], new[label]) for label in old} if len(old) > 1 else {}
        if self._on_hill:
            parts["share of points"] = _share(before.mean(axis=0)), _share(after.mean(axis=0))
        estimates = bootstrap(before, self._measure), bootstrap(after, self._measure)
        return Validation(*estimates, gain, 2 * len(before), parts, wider)

    def text(self, values: Mapping[str, float], out: PathLike) -> str:
        return tuned_text(self._team, values, Path(out).parent)

    def _measure(self, row: Floats) -> float:
        return _share(row) if self._by_kills else float(row[0])

    def _gain(self, row: Floats) -> float:
        before, after = np.split(row, 2)
        return self._measure(after) - self._measure(before)

    def _by_opponent(self, rows: Floats) -> dict[str, float]:
        means = rows.reshape(-1, len(self._opponents), rows.shape[1]).mean(axis=0)
        return {opponent.label: self._measure(row) for opponent, row in zip(self._opponents, means, strict=True)}

    def _play(
        self,
        candidates: Sequence[Mapping[str, float]],
        levels: Sequence[PackedLevel],
        seeds: Sequence[int],
        what: str | None,
    ) -> Floats:
        """[candidate, trial, (score, own tally, the opponent's)], each the mean of playing from either side."""
        trials = [(level, seed, rival.entrant) for level in levels for seed in seeds for rival in self._opponents]
        entrants = [Entrant.of(self._team, values) for values in candidates]
        jobs = [
            MatchJob(red, blue, level, self._plan.settings, seed)
            for level, seed, rival in trials
            for own in entrants
            for red, blue in ((own, rival), (rival, own))
        ]
        rows = [_row(outcome, k % 2, self._on_hill) for k, outcome in enumerate(play_all(self._runner, jobs, what))]
        return np.array(rows).reshape(len(trials), len(entrants), 2, 3).mean(axis=2).swapaxes(0, 1)  # type: ignore[no-any-return]


def _row(outcome: Outcome, side: int, on_hill: bool) -> tuple[float, float, float]:
    """A tally is of kills, or of seconds on the hill."""
    if fault := outcome.faults[side] or outcome.faults[1 - side]:
        raise TeamError(f"A team forfeited, and that would teach the search nothing. {fault}")
    tallies = outcome.hill_seconds if on_hill else outcome.kills
    return outcome.points(side), tallies[side], tallies[1 - side]


def _over_levels(gains: Sequence[float]) -> Estimate:
    """Student's interval has no width if the levels happen to agree. They are then taken as scores from 0 to 1."""
    if min(gains) < max(gains):
        return mean_of(gains)
    return Estimate(*(2 * end - 1 for end in over_levels((np.array(gains) + 1) / 2)))


def _share(row: Floats) -> float:
    return float(row[1] / (row[1] + row[2])) if row[1] + row[2] else 0.5


def _space(team: RuleTeam, names: Sequence[str]) -> dict[str, ParameterRange]:
    ranged = {
        name: ParameterRange(parameter.value, parameter.low, parameter.high)
        for name, parameter in team.parameters.items()
        if parameter.low < parameter.high
    }
    if not ranged:
        raise TeamError(
            f"{team.sources[0].name}: it has no parameter with a range, so there is nothing to tune. "
            "Under [parameters], add a line such as hurt = { value = 0.3, low = 0, high = 1 }."
        )
    for name in names:
        if name not in ranged:
            raise TeamError(
                f"{team.sources[0].name}: it has no parameter '{name}' with a range. {suggest(name, ranged)}"
            )
    return {name: ranged[name] for name in names or ranged}
