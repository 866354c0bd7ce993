"""Plays two teams against each other over levels and seeds, from both sides, and estimates who is the better."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from fieldcraft.brain.settings import gather_settings
from fieldcraft.lab.running.jobs import Entrant, MatchJob, PackedLevel
from fieldcraft.lab.running.runner import Runner, play_all
from fieldcraft.lab.statistics import Estimate, bootstrap
from fieldcraft.primitives.tables import Floats

# Each is for the challenger and then, where there are two, for its opponent.
COLUMNS = ("wins", "kills", "opponent_kills", "seconds_alive", "opponent_seconds_alive", "time_limit")
WINS, KILLS, OPPONENT_KILLS, ALIVE, OPPONENT_ALIVE, TIME_LIMIT = range(6)

_ENOUGH_LEVELS = 5


def contest(
    runner: Runner,
    teams: tuple[Entrant, Entrant],
    levels: Sequence[PackedLevel],
    seeds: Sequence[int],
    settings: Mapping[str, Any],
) -> Floats:
    """A table [seed, level, the challenger's side, column]. The challenger is the first team."""
    chosen, (challenger, opponent) = gather_settings(None, settings), teams
    cases = [(level, seed, side) for level in levels for seed in seeds for side in (0, 1)]
    jobs = [
        MatchJob(opponent if side else challenger, challenger if side else opponent, level, chosen, seed)
        for level, seed, side in cases
    ]
    rows = []
    for (_, _, side), outcome in zip(cases, play_all(runner, jobs, challenger.name), strict=True):
        kills, alive = outcome.kills, outcome.seconds_alive
        timed_out = outcome.reason == "time_limit"
        rows.append((outcome.points(side) == 1, kills[side], kills[1 - side], alive[side], alive[1 - side], timed_out))
    return np.array(rows, float).reshape(len(levels), len(seeds), 2, len(COLUMNS)).swapaxes(0, 1)


def independent_rows(table: Floats) -> Floats:
    """Matches on one level resemble each other, so levels are resampled whole if there are enough of them."""
    by_level = table.shape[1] >= _ENOUGH_LEVELS
    return np.asarray(table.mean(axis=(0, 2)) if by_level else table.mean(axis=2).reshape(-1, len(COLUMNS)))


def lifetimes(means: Floats) -> tuple[float, float]:
    """All the time that a team's bots were alive, divided by its deaths."""
    with np.errstate(divide="ignore"):
        return means[ALIVE] / means[OPPONENT_KILLS], means[OPPONENT_ALIVE] / means[KILLS]


def win_rate(rows: Floats) -> Estimate:
    return bootstrap(rows, lambda means: means[WINS])


def kill_ratio(rows: Floats) -> Estimate:
    return bootstrap(rows, lambda means: means[KILLS] / means[OPPONENT_KILLS])


def lifetime_ratio(rows: Floats) -> Estimate:
    return bootstrap(rows, lambda means: float(np.divide(*lifetimes(means))))
