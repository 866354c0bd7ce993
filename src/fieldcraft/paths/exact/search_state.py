"""What the exact search works in, and how it marks its goals and notices that it has reached one."""

import math
from typing import NamedTuple

import numpy as np

from fieldcraft.jit.decorators import kernel
from fieldcraft.navmesh.cones import (
    View,
    new_view,
    open_pocket,
    rooms_at,
    within_cone,
)
from fieldcraft.navmesh.locate import locate, settle
from fieldcraft.navmesh.mesh import NONE, Mesh, inset
from fieldcraft.navmesh.polygons import Rooms
from fieldcraft.paths.exact.queries import point, put
from fieldcraft.paths.route import COMPLETE, OUTSIDE, UNREACHABLE
from fieldcraft.primitives import heap
from fieldcraft.primitives.geometry import Point, along, distance, dot, sub
from fieldcraft.primitives.tables import Floats, Ints, Row, Table, row_type

# The best way known to a vertex. The last row, marks[NONE], is the start.
_MARK = row_type(x=np.float64, y=np.float64, cost=np.float64, stamp=np.int64, parent=np.int32, cast=np.bool_)
_STATE = row_type(
    stamp=np.int64,  # counts the searches, so that nothing has to be cleared between them
    tolerance=np.float64,
    centre_x=np.float64,  # every goal lies within `spread` of the centre
    centre_y=np.float64,
    spread=np.float64,
    is_disc=np.bool_,  # whether all points within `spread` are goals
    spots=np.int64,
    best=np.float64,  # the shortest way to a goal so far: its length, its last corner, its end
    last=np.int64,
    end_x=np.float64,
    end_y=np.float64,
    target=np.int64,
)
NO_SPACE = -1


class Search(NamedTuple):
    sight: View
    queue: Table  # a cone's row, or ~vertex for a corner
    stack: Ints  # cones that skip the queue
    marks: Table
    goal_stamps: Table  # equal to the stamp for a room with a goal
    spot_rooms: Ints  # one spot for each goal and each room that it is in
    spot_goals: Floats  # x, y and which target
    state: Table


def new_search(layout: Rooms, spare: int) -> Search:
    view = new_view(layout, spare)
    marks = np.zeros(len(layout.corners) + 1, _MARK)
    marks["x"][:-1], marks["y"][:-1] = layout.corners["x"], layout.corners["y"]
    spots = 2 * len(layout.rooms) + spare
    queue = np.empty(len(view.cones) + len(layout.sides) + 1, heap.HEAP_ENTRY)
    stamps = np.zeros(len(layout.rooms), np.int64)
    return Search(
        view,
        queue,
        np.empty(len(view.cones), np.int32),
        marks,
        stamps,
        np.empty(spots, np.int32),
        np.empty((spots, 3)),
        np.zeros(1, _STATE),
    )


@kernel
def mark_goals(mesh: Mesh, layout: Rooms, work: Search, query: Row, targets: Floats, component: int) -> int:
    """Mark the rooms that hold a goal. COMPLETE means that there is something to search for."""
    state = work.state[0]
    state.stamp, state.spots, state.best = state.stamp + 1, 0, math.inf
    state.centre_x, state.centre_y = query.goal_x, query.goal_y
    status = COMPLETE if state.is_disc else OUTSIDE
    for target in range(max(len(targets), 0 if state.is_disc else 1)):
        goal = point(targets, target) if len(targets) else (query.goal_x, query.goal_y)
        face = locate(mesh, goal)
        if face == NONE:
            continue
        if mesh.edges[3 * face].component != component:
            status = min(status, UNREACHABLE)
            continue
        if state.spots + 2 * len(layout.rooms) > len(work.spot_rooms):
            return NO_SPACE
        settled = settle(mesh, face, goal)
        end = rooms_at(layout, layout.of_face[face], settled, state.tolerance, work.spot_rooms, state.spots)
        for spot in range(state.spots, end):
            work.goal_stamps[work.spot_rooms[spot]] = state.stamp
            open_pocket(layout, work.sight, work.spot_rooms[spot], state.stamp)
            put(work.spot_goals, spot, goal)
            work.spot_goals[spot, 2] = target
        state.spots, status = end, COMPLETE
    return status


@kernel
def look_for_goals(layout: Rooms, work: Search, room: int, root: int, right: Point, left: Point) -> None:
    state, eye = work.state[0], (work.marks[root].x, work.marks[root].y)
    for spot in range(state.spots + state.is_disc):
        if spot < state.spots:
            goal, is_here = point(work.spot_goals, spot), work.spot_rooms[spot] == room
        else:
            inward = sub((state.centre_x, state.centre_y), eye)
            goal, is_here = along(eye, inward, max(0.0, 1.0 - state.spread / math.sqrt(dot(inward, inward)))), True
            for e in range(layout.rooms[room].first, layout.rooms[room].end):
                is_here &= inset(layout.sides, e, goal) >= -0.5 * state.tolerance
        length = work.marks[root].cost + distance(eye, goal)
        if is_here and length < state.best and within_cone(right, left, sub(goal, eye), 5.0 * state.tolerance):
            state.best, state.last, state.end_x, state.end_y = length, root, goal[0], goal[1]
            state.target = int(work.spot_goals[spot, 2]) if spot < state.spots else NONE
