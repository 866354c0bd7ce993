"""This module finds the cover round each spot, where crouching helps (Cook's crouch hints), and the high ground."""

import math

import numpy as np

from fieldcraft.jit.decorators import entry, interpreted, kernel
from fieldcraft.navmesh.queries import cast_rays
from fieldcraft.primitives.geometry import Point, along
from fieldcraft.primitives.tables import Floats, Row, Table, point, position
from fieldcraft.tactics.occluders import Occluders, has_walls, lifted, passes_solids, share_to_solids
from fieldcraft.tactics.spatial.spot_graph import SpotGraph

COMPASS = np.array([(1, 0), (1, 1), (0, 1), (-1, 1), (-1, 0), (-1, -1), (0, -1), (1, -1)], float)
COMPASS[1::2] *= math.sqrt(0.5)
_TAN_SIXTEENTH = math.sqrt(2.0) - 1.0  # of a turn
_WATCHERS = 48  # of the spots in sight, from which crouching is judged
_HIGH_METRES = 3.0  # above the ground in sight, on average, which is as high as counts


def find_shelter(graph: SpotGraph, sight: Occluders, reach: float) -> None:
    """Fill in the directions in which something stands within `reach`, and the scores that follow from heights."""
    spots, walled = graph.spots, np.full((len(COMPASS), len(graph.spots)), np.inf)
    if interpreted(has_walls)(sight):
        points = np.column_stack([spots["x"], spots["y"]])
        walled = np.array([cast_rays(sight.mesh, points, points + reach * way)[1] for way in COMPASS])
    if len(sight.solids.nodes) or len(sight.screens.nodes):
        _survey_heights(graph, sight, reach, walled)
    spots["sheltered"] = np.packbits(walled < np.inf, axis=0, bitorder="little")[0]
    spots["cover"] = np.clip(2.0 - 2.0 * walled.min(axis=0) / reach, 0.0, 1.0)  # full within half the reach


@kernel
def compass_bit(way: Point) -> int:
    """The bit of a spot's `sheltered` or `low_cover` for a direction."""
    x, y = way
    if abs(y) <= _TAN_SIXTEENTH * abs(x):
        return 1 if x > 0.0 else 16
    if abs(x) <= _TAN_SIXTEENTH * abs(y):
        return 4 if y > 0.0 else 64
    return (2 if x > 0.0 else 8) if y > 0.0 else (128 if x > 0.0 else 32)


@entry
def _survey_heights(graph: SpotGraph, sight: Occluders, reach: float, walled: Floats) -> None:
    for number in range(len(graph.spots)):
        spot = graph.spots[number]
        here, high, low = position(spot), spot.z + sight.eye, spot.z + sight.crouched_eye
        for k in range(len(COMPASS)):
            # Over twice the reach, or a rising stair would count as a low wall.
            far, near = along(here, point(COMPASS, k), 2.0 * reach), along(here, point(COMPASS, k), reach)
            share = share_to_solids(sight, lifted(here, high), lifted(far, high))
            if share <= 0.5:
                walled[k, number] = min(walled[k, number], 2.0 * reach * share)
            elif share == 1.0 and not passes_solids(sight, lifted(here, low), lifted(near, low)):
                spot.low_cover |= 1 << k
        _judge_view(graph.spots, graph.runs, sight, spot, graph.frame[0].scale)


@kernel
def _judge_view(spots: Table, runs: Table, sight: Occluders, spot: Row, metre: float) -> None:
    """From an even sample of the spots that see this one: how many lose it when it crouches, and how far below."""
    total = 0
    for r in range(spot.first_run, spot.end_run):
        total += runs[r].end - runs[r].first
    stride, skip, asked, lost, rise = 1 + total // _WATCHERS, 0, 0, 0, 0.0
    low = lifted(position(spot), spot.z + sight.crouched_eye)
    for r in range(spot.first_run, spot.end_run):
        for other in range(runs[r].first + skip, runs[r].end, stride):
            watcher = spots[other]
            lost += not passes_solids(sight, lifted(position(watcher), watcher.z + sight.eye), low)
            asked, rise = asked + 1, rise + spot.z - watcher.z
        skip = (skip - (runs[r].end - runs[r].first)) % stride
    spot.crouch = lost / max(asked, 1)
    spot.high_ground = min(max(rise / (max(asked, 1) * _HIGH_METRES * metre), 0.0), 1.0)
