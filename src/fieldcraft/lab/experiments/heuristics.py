"""Compares Cook's thick-line heuristic with the admissible one, on the same queries."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fieldcraft.paths.navigator import Navigator
from fieldcraft.primitives.tables import Floats
from fieldcraft.tactics.players import Player
from fieldcraft.tactics.tactics import Tactics

_WEAPON_METRES, _ARENA_METRES = 25.0, 60.0


class Comparison(NamedTuple):
    """A row for each query: first under the admissible heuristic, then under the thick line."""

    expansions: NDArray[np.int64]
    costs: Floats


def compare_heuristics(nav: Navigator, queries: int, seed: int, *, threats: int = 3, allies: int = 2) -> Comparison:
    """A* along mesh edges from random points, each with a goal and players that it can reach within 60 m."""
    ground, scale = nav._nav_data(), nav.level.scale
    found = Comparison(np.empty((queries, 2), np.int64), np.empty((queries, 2)))
    seeds = np.random.default_rng(seed).integers(2**62, size=queries).tolist()
    for k, start in enumerate(nav.random_points(queries, seed=seed).tolist()):
        points = nav.random_points(1 + threats + allies, seed=seeds[k], near=start, within=_ARENA_METRES * scale)
        enemies = [Player(point, range=_WEAPON_METRES * scale) for point in points[1 : 1 + threats]]
        planner = Tactics(threats=enemies, allies=points[1 + threats :])._planner(ground, "edges")
        ends = ground.space.point(start, "start"), ground.space.point(points[0], "goal")
        for column, is_thick in enumerate((False, True)):
            route, found.expansions[k, column] = planner.along_edges(*ends, None, is_thick)
            found.costs[k, column] = route.cost
    return found
