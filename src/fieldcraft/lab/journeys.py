"""Starts and goals for experiments: drawn by lot, connected, and a good way apart."""

import numpy as np

from fieldcraft.core.errors import LevelError
from fieldcraft.paths.navigator import Navigator
from fieldcraft.primitives.geometry import Point

_DRAWS = 400
_LONGEST = 150.0  # metres


def draw_journey(nav: Navigator, seed: int, home: Point | None = None) -> tuple[Point, Point]:
    """The first pair drawn that is further apart than the median of those drawn. Both can be reached from `home`."""
    points = [(x, y) for x, y in nav.random_points(_DRAWS, seed=seed).tolist()]
    pairs = [
        (start, goal)
        for start, goal in zip(points[::2], points[1::2], strict=True)
        if nav.reachable(start, goal) and (home is None or nav.reachable(home, start))
    ]
    if not pairs:
        raise LevelError(f"{nav.level.name}: hardly any two points of it are connected. Choose another level.")
    apart = np.array([np.hypot(a[0] - b[0], a[1] - b[1]) for a, b in pairs])
    near_enough = apart <= max(apart.min(), _LONGEST * nav.level.scale)
    return pairs[int(np.argmax(near_enough & (apart >= np.median(apart[near_enough]))))]
