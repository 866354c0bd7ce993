"""This module scores each spot as a place to hold against people who walk between the level's key places.

A fight in tactical combat mostly goes to whoever spots the other first, so what counts is the moment at which each
journey first comes into sight. A defender faces the bearing where most do. It gains from a walker who is looking
elsewhere just then, the more the nearer, and loses to one who appears at its side or behind it. The weights were
fitted to duels such as `benchmarks/spots.py` plays.
"""

import math

import numpy as np
from numpy.typing import NDArray

from fieldcraft.jit.decorators import entry, kernel
from fieldcraft.navmesh.mesh import NONE
from fieldcraft.primitives.geometry import Point, dot, norm, scale, sub, unit
from fieldcraft.primitives.tables import Floats, Ints, position
from fieldcraft.tactics.spatial.spot_graph import SpotGraph

# Rounded, because maths libraries differ in the last bit.
_BEARINGS = np.round([(math.cos(k * math.tau / 24), math.sin(k * math.tau / 24)) for k in range(24)], 12)
_FOCUS, _VIEW = 1, 3  # bearings to either side of a defender's own
_AHEAD, _ASIDE = 0.94, 0.45  # cosines from a walker's heading: within its focus; surely beyond its view
_HEADING_SPOTS = 2  # before and after, since a walk from spot to spot zigzags
_JOURNEYS, _WATCHED, _AMBUSHED = range(3)  # what is tallied for each spot and bearing

_WATCH_METRES, _AMBUSH_METRES = 25.0, 20.0  # at which surprise is worth half
_TOO_NEAR_METRES = 6.0  # any nearer is not watching a way but standing in it
_EVEN_FIGHT = 0.15  # what a watcher gains from a walker who is looking its way
_KEPT_ASIDE, _LOST_ASIDE, _LOST_BEHIND = 0.6, 0.1, 0.6  # of a sighting outside the defender's focus, or its view
_FEW = 0.2  # of the journeys: an ambush that meets so few counts for half


def vantage(graph: SpotGraph, ends: Ints, ways: Ints) -> tuple[Floats, Floats]:
    """The gain over all journeys, and that from each journey met. `ways` has a flow field to each spot in `ends`."""
    count = len(graph.spots)
    tallies, scores = np.zeros((count, len(_BEARINGS), 3), np.float32), np.zeros((2, count))
    journeys = _tally_journeys(graph, ends, ways, np.empty(count, np.int32), np.full(count, NONE, np.int64), tallies)
    _score(tallies, max(journeys, 1), scores)
    return scores[0], scores[1]


@entry
def _tally_journeys(
    graph: SpotGraph, ends: Ints, ways: Ints, route: Ints, marks: NDArray[np.int64], tallies: NDArray[np.float32]
) -> int:
    """Walk from each end to every other. Returns how many such journeys there are."""
    journeys, clock = 0, 0
    for goal in range(len(ends)):
        for start in ends:
            length, route[0] = 1, start
            while ways[goal, route[length - 1]] != NONE:
                route[length], length = ways[goal, route[length - 1]], length + 1
            if length > 1:
                _tally(graph, route[:length], clock + 1, marks, tallies)
                journeys, clock = journeys + 1, clock + length + 2
    return journeys


@kernel
def _tally(graph: SpotGraph, route: Ints, clock: int, marks: NDArray[np.int64], tallies: NDArray[np.float32]) -> None:
    """A mark is the time at which a spot last saw the walker, or the journey's end once it has been counted.

    A sighting must last for two spots, since a glimpse through a gap is too short to start a fight. A journey
    that begins in sight does not count, or the best ambush would be behind the place where people set out.
    """
    spots, over, metre = graph.spots, clock + len(route), graph.frame[0].scale
    for step in range(len(route)):
        first, here = max(step - 1, 0), spots[route[step]]
        behind, ahead = route[max(first - _HEADING_SPOTS, 0)], route[min(first + _HEADING_SPOTS, len(route) - 1)]
        walker, heading = position(spots[route[first]]), unit(sub(position(spots[ahead]), position(spots[behind])))
        for r in range(here.first_run, here.end_run):
            for other in range(graph.runs[r].first, graph.runs[r].end):
                if marks[other] == clock + step - 1:
                    marks[other] = over
                    _note(tallies[other], scale(sub(walker, position(spots[other])), 1.0 / metre), heading)
                elif marks[other] != over:
                    marks[other] = clock + step if step else over


@kernel
def _note(tally: NDArray[np.float32], offset: Point, heading: Point) -> None:
    """One sighting, of a walker who is `offset` metres from the spot."""
    bearing, most, apart = 0, -math.inf, norm(offset)
    for k in range(len(_BEARINGS)):
        along = offset[0] * _BEARINGS[k, 0] + offset[1] * _BEARINGS[k, 1]
        bearing, most = (k, along) if along > most else (bearing, most)
    unaware = min(max((_AHEAD + dot(heading, unit(offset))) / (_AHEAD - _ASIDE), 0.0), 1.0)
    far, close = apart / _WATCH_METRES, apart / _AMBUSH_METRES
    tally[bearing, _JOURNEYS] += 1.0
    tally[bearing, _WATCHED] += min(apart / _TOO_NEAR_METRES, 1.0) * (_EVEN_FIGHT + unaware / (1.0 + far * far))
    tally[bearing, _AMBUSHED] += unaware / (1.0 + close * close)


@entry
def _score(tallies: NDArray[np.float32], journeys: int, scores: Floats) -> None:
    count = len(_BEARINGS)
    for spot in range(len(tallies)):
        tally, met, facing, most = tallies[spot], 0.0, 0, 0.0
        for k in range(count):
            met += tally[k, _JOURNEYS]
        for k in range(count if met > 0.0 else 0):
            covered = 0.0
            for turn in range(-_VIEW, _VIEW + 1):
                covered += tally[(k + turn + count) % count, _JOURNEYS] * (2.0 if abs(turn) <= _FOCUS else 1.0)
            facing, most = (k, covered) if covered > most else (facing, most)
        watch = ambush = 0.0
        for k in range(count if met > 0.0 else 0):
            turn = min(abs(k - facing), count - abs(k - facing))
            kept, lost = (
                (1.0, 0.0) if turn <= _FOCUS else (_KEPT_ASIDE, _LOST_ASIDE) if turn <= _VIEW else (0.0, _LOST_BEHIND)
            )
            watch += kept * tally[k, _WATCHED] - lost * tally[k, _JOURNEYS]
            ambush += kept * tally[k, _AMBUSHED] - lost * tally[k, _JOURNEYS]
        scores[0, spot], scores[1, spot] = max(watch, 0.0) / journeys, max(ambush, 0.0) / (met + _FEW * journeys)
