"""This module is SplitMix64 (Steele, Lea and Flood, 2014). Its state is an array, copied with whatever owns it."""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from fieldcraft.jit.decorators import kernel

Rng: TypeAlias = NDArray[np.uint64]

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)
_FIRST, _SECOND = np.uint64(0xBF58476D1CE4E5B9), np.uint64(0x94D049BB133111EB)


def seeded(seed: int) -> Rng:
    return np.array([seed % 2**64], np.uint64)


@kernel
def mix(z: np.uint64) -> np.uint64:
    """Scramble 64 bits, one to one."""
    z = (z ^ (z >> np.uint64(30))) * _FIRST
    z = (z ^ (z >> np.uint64(27))) * _SECOND
    return z ^ (z >> np.uint64(31))


@kernel
def uniform(rng: Rng) -> float:
    """The next number in [0, 1)."""
    rng[0] += _GOLDEN
    return float(mix(rng[0]) >> np.uint64(11)) * 2.0**-53
