"""This module holds the tables that a Polyanya search works in, which are made once and serve search after search."""

import math
from typing import NamedTuple

import numpy as np

from fieldcraft.jit.decorators import entry
from fieldcraft.navmesh.expansion import Expansion, new_expansion, reset_keys
from fieldcraft.navmesh.polygons import ConvexPolygons
from fieldcraft.paths.landmarks.bounds import BOUND, MOST_BOUNDS
from fieldcraft.primitives import heap
from fieldcraft.primitives.geometry import Point
from fieldcraft.primitives.tables import Floats, Ints, Table, row_type

# The best way known to a vertex. The last row, marks[NONE], is the start.
_MARK = row_type(x=np.float64, y=np.float64, cost=np.float64, stamp=np.int64, parent=np.int32, expanded=np.bool_)
_STATE = row_type(
    stamp=np.int64,  # counts the searches, so that nothing has to be cleared between them
    tolerance=np.float64,
    centre_x=np.float64,  # every goal lies within `spread` of the centre
    centre_y=np.float64,
    spread=np.float64,
    is_disc=np.bool_,  # whether all points within `spread` are goals
    holders=np.int64,
    settled_x=np.float64,  # the last goal, moved onto the floor
    settled_y=np.float64,
    best=np.float64,  # the shortest way to a goal so far: its length, its last corner, its end
    last=np.int64,
    end_x=np.float64,
    end_y=np.float64,
    target=np.int64,
    steps=np.int64,
    bounds=np.int64,  # how many are in use
    is_sweep=np.bool_,  # whether it has no goal, and measures the way to every vertex
    source=np.int64,  # the polygon in which a sweep begins; NONE once it has
    root=np.int64,  # the rest is where `_advance` stopped, under the names that it uses
    first=np.int64,
    intervals=np.int64,
    seen=np.int64,
    queued=np.int64,
    stacked=np.int64,
)


class PolyanyaScratch(NamedTuple):
    expansion: Expansion
    queue: Table  # an interval's row, or ~vertex for a corner
    stack: Ints  # intervals that skip the queue
    marks: Table
    goal_stamps: Table  # equal to the stamp for a polygon with a goal
    holder_polygons: Ints  # one holder for each goal and each polygon that it is in
    holder_goals: Floats  # x, y and which target
    state: Table
    bounds: Table


def new_search(convex: ConvexPolygons, spare: int, room: int = 0) -> PolyanyaScratch:
    """With `spare` rows more than one step can need, even once the polygons' tables have grown by `room` rows."""
    expansion, corners = new_expansion(convex, spare + room, room), len(convex.corners)
    marks = np.zeros(corners + room + 1, _MARK)
    marks["x"][:corners], marks["y"][:corners] = convex.corners["x"], convex.corners["y"]
    holders = 2 * (len(convex.polygons) + room) + spare
    queue = np.empty(len(expansion.intervals) + len(convex.sides) + room + 1, heap.HEAP_ENTRY)
    stamps = np.zeros(len(convex.polygons) + room, np.int64)
    return PolyanyaScratch(
        expansion,
        queue,
        np.empty(len(expansion.intervals), np.int32),
        marks,
        stamps,
        np.empty(holders, np.int32),
        np.empty((holders, 3)),
        np.zeros(1, _STATE),
        np.zeros(MOST_BOUNDS, BOUND),
    )


def begin_sweep(work: PolyanyaScratch, polygon: int, start: Point) -> None:
    """Make `search_all` measure the way from a point of `polygon` to every vertex. It ends as UNREACHABLE."""
    state = work.state[0]
    state.stamp, state.best, state.is_sweep, state.source = state.stamp + 1, math.inf, True, polygon
    state.centre_x, state.centre_y = start


def swept_distances(work: PolyanyaScratch) -> Floats:
    """For each vertex, the length that a finished sweep found, or NaN."""
    return np.where(work.marks["stamp"] == work.state[0].stamp, work.marks["cost"], math.nan)[:-1]


@entry
def follow_changes(convex: ConvexPolygons, work: PolyanyaScratch, changed: Ints) -> None:
    """Make scratch that was for an earlier snapshot of dynamic polygons fit this one."""
    for polygon in changed:
        reset_keys(convex, work.expansion, polygon)
        for e in range(convex.polygons[polygon].first, convex.polygons[polygon].end):
            index = convex.sides[e].corner
            work.marks[index].x, work.marks[index].y = convex.corners[index].x, convex.corners[index].y
