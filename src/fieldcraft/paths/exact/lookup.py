"""The shortest path from the baked index: find the corners that each end sees, and the best hub that they share."""

import math
from typing import NamedTuple

import numpy as np

from fieldcraft.core.geometry import Point, scale, sub
from fieldcraft.core.kernel import entry, kernel
from fieldcraft.core.tables import Floats, Ints, Table, row_type
from fieldcraft.mesh.cones import View, new_view, open_pocket, rooms_at, shine, spread, within_cone
from fieldcraft.mesh.locate import locate, settle
from fieldcraft.mesh.mesh import NONE, Mesh
from fieldcraft.mesh.rooms import Rooms, bends_right, grazes
from fieldcraft.paths.exact.graph import SWING_MARGIN, swing
from fieldcraft.paths.exact.index import Index
from fieldcraft.paths.exact.queries import fail, finish, put, reverse
from fieldcraft.paths.route import OUTSIDE, UNREACHABLE

# A corner that an end sees, and the rows of the index that a taut path from there can use.
_EXIT = row_type(distance=np.float64, first=np.int32, end=np.int32, swing=np.float32)
_IN_SIGHT = -1
NEEDS_SEARCH = -1


class Lookup(NamedTuple):
    sight: View
    exits: Table
    spots: Ints  # the rooms that the goal is in, then those of the start
    goal_stamps: Table  # equal to the stamp for a room with the goal; the last one is the stamp
    to_hub: Floats  # from the start; infinite between queries


def new_lookup(layout: Rooms) -> Lookup:
    view, rooms = new_view(layout, 2 * len(layout.sides)), len(layout.rooms)
    exits, spots = np.empty(2 * len(view.seen), _EXIT), np.empty(2 * rooms, np.int32)
    return Lookup(view, exits, spots, np.zeros(rooms + 1, np.int64), np.full(len(layout.corners), math.inf))


@entry
def look_up_all(mesh: Mesh, layout: Rooms, index: Index, work: Lookup, queries: Table, points: Floats) -> int:
    """Answer queries until `points` is full or one needs a search; returns how many, or NEEDS_SEARCH at once."""
    tolerance, used = mesh.frame[0].tolerance, 0
    for i in range(len(queries)):
        query = queries[i]
        start, goal = (query.start_x, query.start_y), (query.goal_x, query.goal_y)
        start_face, goal_face = locate(mesh, start), locate(mesh, goal)
        if start_face == NONE or goal_face == NONE:
            fail(query, OUTSIDE)
        elif mesh.edges[3 * start_face].component != mesh.edges[3 * goal_face].component:
            fail(query, UNREACHABLE)
        else:
            a, b = settle(mesh, start_face, start), settle(mesh, goal_face, goal)
            outward, inward = _meet(
                layout, index, work, layout.of_face[start_face], a, layout.of_face[goal_face], b, tolerance
            )
            if outward != NONE and inward == NONE:
                return i if i > 0 else NEEDS_SEARCH
            middle = _follow(layout.corners, index.steps, outward, points, put(points, used, start))
            end = _follow(layout.corners, index.steps, inward, points, middle)
            if end >= len(points):
                return i
            reverse(points, middle, end)
            used = finish(query, points, used, put(points, end, goal), tolerance)
    return len(queries)


@kernel
def _meet(
    layout: Rooms,
    index: Index,
    work: Lookup,
    start_room: int,
    start: Point,
    goal_room: int,
    goal: Point,
    tolerance: float,
) -> tuple[int, int]:
    """The rows that lead from either end to the best hub: both NONE for a straight line, only the second on failure."""
    work.goal_stamps[-1] += 1
    stamp, hubs, to_hub = work.goal_stamps[-1], index.hubs, work.to_hub
    goal_spots = rooms_at(layout, goal_room, goal, tolerance, work.spots, 0)
    spots = rooms_at(layout, start_room, start, tolerance, work.spots, goal_spots)
    for spot in range(spots):
        open_pocket(layout, work.sight, work.spots[spot], stamp)
        if spot < goal_spots:
            work.goal_stamps[work.spots[spot]] = stamp
        elif work.goal_stamps[work.spots[spot]] == stamp:
            return NONE, NONE

    start_exits = exits = 0
    for at_start in (True, False):
        eye, first, end = (start, goal_spots, spots) if at_start else (goal, 0, goal_spots)
        seen = _look_round(layout, work, eye, first, end, goal, stamp if at_start else NONE, tolerance)
        if seen == _IN_SIGHT:
            return NONE, NONE
        if seen > len(work.sight.seen):
            return 0, NONE
        start_exits, exits = exits, _list_exits(layout.corners, index, work, eye, seen, exits, tolerance)

    for k in range(start_exits):
        way = work.exits[k]
        row, reach, most = way.first, way.distance, way.swing
        while row < way.end and hubs[row].swing <= most:
            to_hub[hubs[row].hub] = min(to_hub[hubs[row].hub], reach + hubs[row].distance)
            row += 1
        way.end = row
    best, inward = math.inf, NONE
    for k in range(start_exits, exits):
        way = work.exits[k]
        row, reach, most = way.first, way.distance, way.swing
        while row < way.end and hubs[row].swing <= most:
            length = to_hub[hubs[row].hub] + (reach + hubs[row].distance)
            if length < best:
                best, inward = length, row
            row += 1
    best, outward, hub = math.inf, 0, NONE if inward == NONE else hubs[inward].hub
    for k in range(start_exits):
        way = work.exits[k]
        for row in range(way.first, way.end):
            to_hub[hubs[row].hub] = math.inf
            if hubs[row].hub == hub and way.distance + hubs[row].distance < best:
                best, outward = way.distance + hubs[row].distance, row
    return outward, inward


@kernel
def _look_round(
    layout: Rooms, work: Lookup, eye: Point, first: int, end: int, goal: Point, goal_stamp: int, tolerance: float
) -> int:
    """List the vertices in sight of `eye`, which is in spots[first:end]. Returns how many, or _IN_SIGHT of the goal."""
    view, sides, key, cones, seen = work.sight, layout.sides, work.goal_stamps[-1], 0, 0
    for spot in range(first, end):
        cones, seen = shine(layout, view, key, work.spots[spot], eye, tolerance, cones, seen)
    while cones > 0:
        if max(cones, seen) + len(sides) > len(view.seen):
            return len(view.seen) + 1
        cone = view.cones[cones - 1]
        if work.goal_stamps[sides[cone.side].beyond] == goal_stamp and within_cone(
            (cone.right_x, cone.right_y), (cone.left_x, cone.left_y), sub(goal, eye), tolerance
        ):
            return _IN_SIGHT
        cones, seen = spread(sides, view, key, cone, eye, tolerance, cones - 1, seen)
    return seen


@kernel
def _list_exits(corners: Table, index: Index, work: Lookup, eye: Point, seen: int, size: int, tolerance: float) -> int:
    for k in range(seen):
        vertex, reach = work.sight.seen[k].corner, work.sight.seen[k].distance
        corner = corners[vertex]
        heading = sub((corner.x, corner.y), eye)
        if (work.sight.bends[vertex] >= work.goal_stamps[-1]) & (reach > 0.0) & grazes(corner, heading, tolerance):
            way, to_right = work.exits[size], bends_right(corner, heading)
            way.first, way.end = index.first[2 * vertex + to_right], index.first[2 * vertex + to_right + 1]
            way.distance, way.swing = reach, swing(corner, scale(heading, 1.0 / reach), to_right) + SWING_MARGIN
            size += 1
    return size


@kernel
def _follow(corners: Table, steps: Table, row: int, points: Floats, end: int) -> int:
    while row != NONE:
        end = put(points, end, (corners[steps[row].vertex].x, corners[steps[row].vertex].y))
        row = steps[row].next
    return end
