"""Judges a rule file's parameters by matches against chosen opponents."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from fieldcraft.brain.rule_files.team import RuleTeam, tuned_text
from fieldcraft.core.errors import TeamError, suggest
from fieldcraft.core.files import PathLike
from fieldcraft.lab.running.jobs import Entrant, MatchJob, Outcome, PackedLevel, digest_of, engine_digest
from fieldcraft.lab.running.runner import Runner, play_all
from fieldcraft.lab.statistics import bootstrap
from fieldcraft.lab.tournament.entries import Entry
from fieldcraft.lab.tuning.search import ParameterRange, TrainingPlan, Validation
from fieldcraft.primitives.tables import Floats

_TIE_BREAK = 0.1  # weight of the share of kills in training, so that a team which always loses can still learn


class TeamObjective:
    def __init__(
        self, team: RuleTeam, names: Sequence[str], opponents: Sequence[Entry], plan: TrainingPlan, runner: Runner
    ) -> None:
        for opponent in opponents:
            if opponent.entrant.fault:
                raise TeamError(opponent.entrant.fault)
        self._team, self._opponents, self._plan, self._runner = team, opponents, plan, runner
        self._levels, self._test_levels = [*map(PackedLevel.of, plan.levels)], [*map(PackedLevel.of, plan.test_levels)]
        self._by_kills = plan.settings.mode == "deathmatch"
        self.space: Mapping[str, ParameterRange] = _space(team, names)
        measure = "share of kills" if self._by_kills else "score (a draw counts a half)"
        self.statement = f"{measure} against {', '.join(opponent.label for opponent in opponents)}; higher is better"
        texts = [file.text for file in team.sources]
        self.digest = digest_of(engine_digest(), texts, [opponent.digest for opponent in opponents], plan.facts)

    def train(self, candidates: Sequence[Mapping[str, float]], generation: int) -> list[float]:
        totals = self._play(candidates, self._levels, self._plan.seeds_of(generation), None).mean(axis=1)
        return [-self._measure(row) - _TIE_BREAK * _kill_share(row) for row in totals]

    def test(self, values: Mapping[str, float]) -> Validation:
        before, after = self._play([{}, values], self._test_levels, self._plan.seeds_of(None), "Test matches")
        gain = bootstrap(np.hstack([before, after]), lambda row: self._measure(row[3:]) - self._measure(row[:3]))
        return Validation(bootstrap(before, self._measure), bootstrap(after, self._measure), gain, 2 * len(before))

    def text(self, values: Mapping[str, float], out: PathLike) -> str:
        return tuned_text(self._team, values, Path(out).parent)

    def _measure(self, row: Floats) -> float:
        return _kill_share(row) if self._by_kills else float(row[0])

    def _play(
        self,
        candidates: Sequence[Mapping[str, float]],
        levels: Sequence[PackedLevel],
        seeds: Sequence[int],
        what: str | None,
    ) -> Floats:
        """[candidate, trial, (points, kills, the opponent's kills)], each the mean of playing from either side."""
        trials = [(level, seed, rival.entrant) for level in levels for seed in seeds for rival in self._opponents]
        entrants = [Entrant.of(self._team, values) for values in candidates]
        jobs = [
            MatchJob(red, blue, level, self._plan.settings, seed)
            for level, seed, rival in trials
            for own in entrants
            for red, blue in ((own, rival), (rival, own))
        ]
        rows = [_row(outcome, k % 2) for k, outcome in enumerate(play_all(self._runner, jobs, what))]
        return np.array(rows).reshape(len(trials), len(entrants), 2, 3).mean(axis=2).swapaxes(0, 1)  # type: ignore[no-any-return]


def _row(outcome: Outcome, side: int) -> tuple[float, float, float]:
    if fault := outcome.faults[side] or outcome.faults[1 - side]:
        raise TeamError(f"A team forfeited, and that would teach the search nothing. {fault}")
    return outcome.points(side), outcome.kills[side], outcome.kills[1 - side]


def _kill_share(row: Floats) -> float:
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
