"""Trials of walking draw their starts and goals here, and measure how closely a group keeps together."""

import numpy as np
from numpy.typing import NDArray

from fieldcraft.core.errors import LevelError
from fieldcraft.paths.navigator import Navigator
from fieldcraft.primitives.tables import Floats
from fieldcraft.scenes.points import Coordinates

_DRAWS = 400
_LONGEST = 150.0  # metres


def draw_ends(nav: Navigator, seed: int, home: Coordinates | None = None) -> tuple[Coordinates, Coordinates]:
    """A start and a goal: the first pair drawn that is further apart than the median, and joined to `home`."""
    points = [*map(tuple, nav.random_points(_DRAWS, seed=seed).tolist())]
    pairs = [
        (start, goal)
        for start, goal in zip(points[::2], points[1::2], strict=True)
        if nav.reachable(start, goal) and (home is None or nav.reachable(home, start))
    ]
    if not pairs:
        raise LevelError(f"{nav.level.name}: hardly any two points of it are connected. Choose another level.")
    apart = np.array([np.hypot.reduce(np.subtract(a, b)) for a, b in pairs])
    near_enough = apart <= max(apart.min(), _LONGEST * nav.level.scale)
    return pairs[int(np.argmax(near_enough & (apart >= np.median(apart[near_enough]))))]


def group_distances(positions: Floats, present: NDArray[np.bool_]) -> tuple[Floats, Floats]:
    """Distances to the group's centroid and to the nearest neighbour, for each member at each moment with company.

    Args:
        positions: [moment, member, axis].
        present: [moment, member].
    """
    company = present.sum(axis=1) >= 2
    positions, present = positions[company], present[company]
    centroids = (positions * present[..., None]).sum(axis=1) / present.sum(axis=1, keepdims=True)
    nearest = np.full(present.shape, np.inf)
    for other in range(present.shape[1]):
        apart = np.linalg.norm(positions - positions[:, other, None], axis=2)
        apart[:, other] = apart[~present[:, other]] = np.inf
        nearest = np.minimum(nearest, apart)
    return np.linalg.norm(positions - centroids[:, None], axis=2)[present], nearest[present]
