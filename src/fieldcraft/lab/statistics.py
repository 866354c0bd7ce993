"""Estimates with 95% intervals come from the bootstrap (Efron, 1979) and from Bradley and Terry's model (1952)."""

import functools
import math
from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fieldcraft.core.intervals import Z_95, wilson
from fieldcraft.core.intervals import Estimate as Estimate
from fieldcraft.primitives.tables import Floats

_ELO = 400 / math.log(10)
_PRIOR = (_ELO / 400) ** 2  # as if ratings were known to spread by 400 points; it keeps an unbeaten team's finite
_DOUBT = 0.03  # a sum of squares that is always allowed for, since levels that happen to agree prove little


def bootstrap(rows: ArrayLike, of_means: Callable[[Floats], float] = lambda means: float(means[0])) -> Estimate:
    """A function of the columns' means, by resampling the rows. What belongs together must share a row.

    For a ratio of totals, pass rows of (a, b) and `lambda means: means[0] / means[1]`.
    """
    table = np.asarray(rows, float)
    table, lots = table.reshape(len(table), -1), np.random.default_rng(0)
    with np.errstate(divide="ignore", invalid="ignore"):
        draws = [of_means(table[lots.integers(len(table), size=len(table))].mean(axis=0)) for _ in range(2000)]
        known = [draw for draw in draws if not math.isnan(draw)] or [math.nan]  # 0 / 0 says nothing
        low, high = np.quantile(known, [0.025, 0.975], method="nearest")
        return Estimate(float(of_means(table.mean(axis=0))), float(low), float(high))


def over_levels(scores: ArrayLike) -> Estimate:
    """The mean of one score from 0 to 1 for each level, with an interval that covers the choice of levels.

    It is Wilson's interval for the effective number of trials (Korn and Graubard, 1998), widened by Student's t
    because the spread between levels is itself estimated. With fewer than two levels it runs from 0 to 1.
    """
    values = np.asarray(scores, float).ravel()
    count, mean = len(values), float(values.mean())
    if count < 2:
        return Estimate(mean, 0.0, 1.0)
    # 1 if each level is won or lost outright, and near 0 if all give the same score.
    dispersion = (float(((values - mean) ** 2).sum()) + _DOUBT) / ((count - 1) * mean * (1 - mean) + _DOUBT)
    trials = count * max(1.0, (Z_95 / student_95(count - 1)) ** 2 / dispersion)  # a level is worth one trial at least
    return wilson(mean * trials, trials)._replace(value=mean)


def mean_of(samples: ArrayLike) -> Estimate:
    """The mean of two or more independent samples, with Student's interval."""
    values = np.asarray(samples, float)
    margin = student_95(len(values) - 1) * float(values.std(ddof=1)) / math.sqrt(len(values))
    return Estimate(mean := float(values.mean()), mean - margin, mean + margin)


def widened(estimate: Estimate, other: Estimate) -> Estimate:
    """`estimate`, with an interval that holds the other's too."""
    return Estimate(estimate.value, min(estimate.low, other.low), max(estimate.high, other.high))


@functools.cache
def student_95(freedom: int) -> float:
    """The t that |T| exceeds one time in twenty. The angle atan(T / √freedom) has a density of cos^(freedom − 1)."""
    edges = np.linspace(0, math.pi / 2, 20_001)
    mass = np.cumsum(np.cos((edges[1:] + edges[:-1]) / 2) ** (freedom - 1))
    return math.sqrt(freedom) * math.tan(np.interp(0.95 * mass[-1], mass, edges[1:]))


def ratings_over_levels(points: Floats) -> list[Estimate]:
    """`ratings` of `points[level, i, j]`, with intervals that also cover the choice of levels, by the jackknife."""
    total, count = points.sum(axis=0), len(points)
    anchors = _anchors(total)
    without = np.array([[rating.value for rating in ratings(total - own, anchors)] for own in points])
    margins = student_95(count - 1) * math.sqrt(count - 1) * without.std(axis=0)
    return [
        Estimate(value, min(low, value - margin), max(high, value + margin))
        for (value, low, high), margin in zip(ratings(total), margins.tolist(), strict=True)
    ]


def _anchors(points: Floats) -> NDArray[np.bool_]:
    """The teams whose mean rating is 1500."""
    is_mixed = (points.sum(axis=1) > 0) & (points.sum(axis=0) > 0)
    return is_mixed if is_mixed.sum() >= 2 else np.ones(len(points), np.bool_)


def ratings(points: Floats, anchors: NDArray[np.bool_] | None = None) -> list[Estimate]:
    """Bradley-Terry strengths on the Elo scale, with a mean of 1500. `points[i, j]` is what i took from j.

    They are fitted to all results at once, so their order does not matter. An interval is for a team's distance from
    the mean, and comes from the curvature of the likelihood. Teams that won or lost everything are left out of
    the mean, since so little is known of their ratings that they would widen everybody's interval.
    """
    count, games = len(points), points + points.T
    strength, curvature = np.zeros(count), np.eye(count)
    for _ in range(200):
        expected = 0.5 + 0.5 * np.tanh((strength[:, None] - strength[None, :]) / 2)
        weights = games * expected * (1 - expected)
        curvature = np.diag(weights.sum(axis=1) + _PRIOR) - weights
        step = np.linalg.solve(curvature, (points - games * expected).sum(axis=1) - _PRIOR * strength)
        strength += step / max(1.0, np.abs(step).max())
        if np.abs(step).max() < 1e-10:
            break
    anchors = _anchors(points) if anchors is None else anchors
    centring = np.eye(count) - anchors / anchors.sum()
    margins = Z_95 * _ELO * np.sqrt(np.diag(centring @ np.linalg.inv(curvature) @ centring))
    values = 1500 + _ELO * centring @ strength
    return [Estimate(v, v - m, v + m) for v, m in zip(values.tolist(), margins.tolist(), strict=True)]
