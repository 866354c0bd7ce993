"""Where a team starts, if the level does not say or has too few spawns."""

import math
from collections.abc import Sequence

import numpy as np
import shapely
from shapely import Polygon

from fieldcraft.game.setup.placing import around
from fieldcraft.primitives.geometry import Point
from fieldcraft.primitives.tables import Floats

_SPACINGS = (3.5, 2.1)  # in radii; the second is for cramped levels


def spawn_points(
    ground: Polygon, base: Point, flag: Point, given: Sequence[Point], count: int, radius: float
) -> tuple[Point, ...]:
    """The `given` points and then the free ones nearest to the base: `count` in all, or as many as fit."""
    chosen: tuple[Point, ...] = ()
    for spacing in _SPACINGS:
        if len(chosen) < count:
            chosen = _spaced(ground, base, flag, given, count, spacing * radius)
    return chosen


def _spaced(
    ground: Polygon, base: Point, flag: Point, given: Sequence[Point], count: int, spacing: float
) -> tuple[Point, ...]:
    reach, chosen = spacing * (math.sqrt(count) + 1), list(given[:count])
    while len(chosen) < count:
        for x, y in _candidates(around(ground, base, reach), base, flag, spacing).tolist():
            if len(chosen) < count and all(math.dist((x, y), other) >= 0.99 * spacing for other in chosen):
                chosen.append((x, y))
        if reach >= np.abs(np.subtract(ground.bounds, (*base, *base))).max():
            break
        reach *= 2
    return tuple(chosen)


def _candidates(near: Polygon, base: Point, flag: Point, spacing: float) -> Floats:
    """A lattice that faces the flag, so that symmetric bases get symmetric teams; then the outline, for corridors."""
    corners = shapely.get_coordinates(near.segmentize(spacing / 4))
    steps = min(200, math.ceil(np.abs(corners - base).max() / spacing))
    ahead = np.subtract(flag, base) / math.dist(flag, base) if flag != base else np.array([1.0, 0.0])
    along, across = np.mgrid[-steps : steps + 1, -steps : steps + 1].reshape(2, -1)
    order = np.lexsort((across, -along, np.abs(along), along**2 + across**2))
    lattice = base + spacing * (along[order, None] * ahead + across[order, None] * np.array([-ahead[1], ahead[0]]))
    outline = corners[np.argsort(((corners - base) ** 2).sum(axis=1), kind="stable")]
    return np.concatenate([lattice[shapely.intersects_xy(near, *lattice.T)], outline])
