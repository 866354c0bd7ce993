"""The spot graph is the analysis as kernels read it: sample spots, what each sees, and the steps between them.

Spots are numbered in horizontal bands, left to right, so what one sees is a short list of runs of numbers. Every table
grows with the level's area and no faster.
"""

import math
from typing import NamedTuple

import numpy as np

from fieldcraft.jit.decorators import kernel
from fieldcraft.navmesh.mesh import NONE
from fieldcraft.primitives.geometry import Point, distance_squared
from fieldcraft.primitives.heap import HEAP_ENTRY
from fieldcraft.primitives.tables import Ints, Table, position, row_type

SPOT = row_type(
    x=np.float64,
    y=np.float64,
    z=np.float64,
    face=np.int32,
    first_run=np.int32,
    end_run=np.int32,
    first_step=np.int32,
    end_walk=np.int32,  # the steps from here on are links
    end_step=np.int32,
    first_share=np.int32,
    end_share=np.int32,
    first_corner=np.int32,
    end_corner=np.int32,
    room=np.int32,
    area=np.float32,  # of the ground that it stands for
    width=np.float32,  # of the space that it lies in
    choke_distance=np.float32,  # on foot; infinite where there is no choke point to reach
    exposure=np.float32,  # this and the next seven run from 0 to 1
    cover=np.float32,
    traffic=np.float32,
    ambush=np.float32,
    watch=np.float32,
    hiding=np.float32,
    crouch=np.float32,
    high_ground=np.float32,
    sheltered=np.uint8,  # bit k: a wall stands close by, k eighths of a turn from +x towards +y
    low_cover=np.uint8,  # likewise for something that a standing bot sees over, and a crouching one does not
)
RUN = row_type(first=np.int32, end=np.int32)
STEP = row_type(spot=np.int32, length=np.float32)  # never shorter than the true walk
SHARE = row_type(spot=np.int32, face=np.int32, share=np.float32)  # the part of the face that the spot stands for
FACE = row_type(spot=np.int32, first_share=np.int32, end_share=np.int32)
# A corner of a wall that juts into the ground, and the two sides that meet in it.
CORNER = row_type(x=np.float64, y=np.float64, ax=np.float64, ay=np.float64, bx=np.float64, by=np.float64)
FRAME = row_type(spacing=np.float64, sight_range=np.float64, scale=np.float64)

MARK = row_type(
    walk=np.float64,
    x=np.float64,  # the point that is judged: the spot itself, or one by it from which to peek
    y=np.float64,
    z=np.float64,
    face=np.int32,
    before=np.int32,  # the spot that the walk came from
    seen=np.float64,  # the strength of the threats that see it
    seen_crouching=np.float64,
    offence=np.float64,  # this and the next three are the terms of those names, before they are scaled
    surprise=np.float64,
    under_fire=np.float64,
    fire_on_way=np.float64,
    aim=np.int32,  # the threat that `offence` is about
    value=np.float64,  # for the term in hand
    score=np.float64,
    search=np.int64,  # the rest of the row is stale unless this is the latest search
    sees_target=np.bool_,
    sees_place=np.bool_,
    checked=np.bool_,  # by exact rays
)
SEARCH = row_type(number=np.int64, first=np.int64, end=np.int64)  # of the latest, and the span of the spots that it met


class SpotGraph(NamedTuple):
    spots: Table
    runs: Table
    steps: Table
    shares: Table  # all of them in order of spot, then all again in order of face
    faces: Table
    corners: Table  # in order of the nearest spot
    frame: Table  # one row


class SpotScratch(NamedTuple):
    """For one query at a time."""

    marks: Table  # a row a spot
    order: Ints
    heap: Table
    search: Table  # one row


def empty_graph() -> SpotGraph:
    """The same types with no spots, for a caller that has no use for the analysis."""
    return SpotGraph._make([*(np.zeros(0, row) for row in (SPOT, RUN, STEP, SHARE, FACE, CORNER)), np.ones(1, FRAME)])


def new_scratch(graph: SpotGraph) -> SpotScratch:
    spots = len(graph.spots)
    heap = np.empty(len(graph.steps) + spots + 1, HEAP_ENTRY)
    return SpotScratch(np.zeros(spots, MARK), np.empty(spots, np.int32), heap, np.zeros(1, SEARCH))


@kernel
def spot_at(graph: SpotGraph, face: int, p: Point) -> int:
    """The spot that stands for p, a point of `face`: never one behind a wall. NONE without a face or an analysis."""
    best, least = NONE, math.inf
    if 0 <= face < len(graph.faces):
        for k in range(graph.faces[face].first_share, graph.faces[face].end_share):
            spot = graph.shares[k].spot
            gap = distance_squared(p, position(graph.spots[spot]))
            if gap < least:
                best, least = spot, gap
    return best


@kernel
def sees(graph: SpotGraph, a: int, b: int) -> bool:
    """Whether two spots are within sight range, with a clear line between them."""
    low, high = graph.spots[a].first_run + 0, graph.spots[a].end_run + 0
    while low < high:
        middle = (low + high) >> 1
        if b < graph.runs[middle].first:
            high = middle
        elif b >= graph.runs[middle].end:
            low = middle + 1
        else:
            return True
    return False
