"""Gives estimates with 95% confidence intervals; for a share, the score interval of Wilson (1927)."""

import math
from typing import NamedTuple

Z_95 = 1.959963984540054


class Estimate(NamedTuple):
    value: float
    low: float
    high: float

    def text(self, form: str = ".2f") -> str:
        return f"{self.value:{form}} ({self.low:{form}} to {self.high:{form}})"


def wilson(successes: float, trials: float) -> Estimate:
    """A share. A draw may count as half a success, which makes the interval a little wider than it need be."""
    if trials == 0:
        return Estimate(0.5, 0.0, 1.0)
    share, spread = successes / trials, Z_95 * Z_95 / trials
    centre, half = share + spread / 2, math.sqrt(spread * (share * (1 - share) + spread / 4))
    return Estimate(share, max(0.0, (centre - half) / (1 + spread)), min(1.0, (centre + half) / (1 + spread)))
