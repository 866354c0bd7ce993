"""What each spot sees, and what stands close round it."""

import math

import numpy as np

from fieldcraft.jit.decorators import entry
from fieldcraft.navmesh.mesh import Mesh
from fieldcraft.primitives.geometry import distance_squared
from fieldcraft.primitives.tables import Floats, Table, position
from fieldcraft.tactics.spatial.horizon import Bands, Horizon, look_round, new_horizon
from fieldcraft.tactics.spatial.sampling import probe
from fieldcraft.tactics.spatial.spot_graph import RUN, SpotGraph

_DIAGONAL = math.sqrt(0.5)
COMPASS = np.array([(1, 0), (1, 1), (0, 1), (-1, 1), (-1, 0), (-1, -1), (0, -1), (1, -1)], float)
COMPASS[1::2] *= _DIAGONAL

_RUNS_PER_SPOT = 24  # a first guess


def sight_runs(seeing: Mesh, bands: Bands, spots: Table, sight_range: float) -> Table:
    """The table of what sees what. Fills in each spot's part of it."""
    horizon, pieces, done, total = new_horizon(seeing, bands), [], 0, 0
    while done < len(spots):
        runs = np.empty((_RUNS_PER_SPOT + 1) * len(spots), RUN)
        done, used = _fill_runs(seeing, horizon, bands, spots, sight_range, done, total, runs)
        pieces.append(runs[:used])
        total += used
    return np.concatenate(pieces).view(RUN)


def find_shelter(seeing: Mesh, points: Floats, spots: Table, reach: float) -> None:
    """Fill in the directions in which a wall stands within `reach`, and the cover that they add up to."""
    walled = np.array([probe(seeing, points, points + reach * way)[1] for way in COMPASS])
    spots["sheltered"] = np.packbits(walled < np.inf, axis=0, bitorder="little")[0]
    spots["cover"] = np.clip(2.0 - 2.0 * walled.min(axis=0) / reach, 0.0, 1.0)  # full within half the reach


def sum_in_sight(graph: SpotGraph, values: Floats, near: float) -> tuple[Floats, Floats]:
    """For each spot, the sum of `values` over the spots that it sees within `near`, and over those beyond."""
    sums = np.zeros((2, len(values)))
    _sum_in_sight(graph.spots, graph.runs, np.array(values, float), float(near), sums)
    return sums[0], sums[1]


@entry
def _fill_runs(
    seeing: Mesh, horizon: Horizon, bands: Bands, spots: Table, reach: float, first: int, offset: int, runs: Table
) -> tuple[int, int]:
    """Go on from spot `first` until `runs` may be too short. Returns the next spot, and the runs written."""
    used = 0
    for number in range(first, len(spots)):
        spot = spots[number]
        count = look_round(seeing, horizon, bands, position(spot), reach)
        if used + count > len(runs):
            return number, used
        spot.first_run = offset + used
        for k in range(count):
            if k == 0 or horizon.found[k] != runs[used - 1].end:
                runs[used].first = horizon.found[k]
                used += 1
            runs[used - 1].end = horizon.found[k] + 1
        spot.end_run = offset + used
    return len(spots), used


@entry
def _sum_in_sight(spots: Table, runs: Table, values: Floats, near: float, sums: Floats) -> None:
    for number in range(len(spots)):
        if values[number] != 0.0:  # sight is mutual, so each value can be handed out to those that see it
            spot = spots[number]
            for r in range(spot.first_run, spot.end_run):
                for other in range(runs[r].first, runs[r].end):
                    is_far = distance_squared(position(spot), position(spots[other])) > near * near
                    sums[1 if is_far else 0, other] += values[number]
