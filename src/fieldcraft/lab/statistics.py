"""Estimates with 95% intervals come from the bootstrap (Efron, 1979) and from Bradley and Terry's model (1952)."""

import math
from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from fieldcraft.core.intervals import Z_95
from fieldcraft.core.intervals import Estimate as Estimate
from fieldcraft.primitives.tables import Floats

_ELO = 400 / math.log(10)
_PRIOR = (_ELO / 400) ** 2  # as if ratings were known to spread by 400 points; it keeps an unbeaten team's finite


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


def ratings(points: Floats) -> list[Estimate]:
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
    is_mixed = (points.sum(axis=1) > 0) & (points.sum(axis=0) > 0)
    anchors = is_mixed if is_mixed.sum() >= 2 else np.ones(count, np.bool_)
    centring = np.eye(count) - anchors / anchors.sum()
    margins = Z_95 * _ELO * np.sqrt(np.diag(centring @ np.linalg.inv(curvature) @ centring))
    values = 1500 + _ELO * centring @ strength
    return [Estimate(v, v - m, v + m) for v, m in zip(values.tolist(), margins.tolist(), strict=True)]
