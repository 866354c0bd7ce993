"""The shortest path from the baked index: find the corners that each end sees, and the best hub that they share."""

import math
from typing import NamedTuple

import numpy as np

from fieldcraft.jit.decorators import entry, kernel
from fieldcraft.navmesh.cones import View, new_view, open_pocket, rooms_at, shine, spread, within_cone
from fieldcraft.navmesh.locate import locate, settle
from fieldcraft.navmesh.mesh import NONE, Mesh
from fieldcraft.navmesh.polygons import Rooms
from fieldcraft.paths.exact.index import Index
from fieldcraft.paths.exact.queries import fail, finish, put, reverse
from fieldcraft.paths.exact.windows import SWING_MARGIN, shows, swing
from fieldcraft.paths.route import OUTSIDE, UNREACHABLE
from fieldcraft.primitives.geometry import Point, norm, sub
from fieldcraft.primitives.tables import Floats, Ints, Table, row_type

# A corner that an end sees: the wing to leave it by, and the rows of the index that a taut path can use.
_EXIT = row_type(distance=np.float64, wing=np.uint32, first=np.uint32, end=np.uint32, swing=np.float32)
NEEDS_SEARCH = -1


class Lookup(NamedTuple):
    sight: View
    exits: Table
    spots: Ints  # the rooms that the goal is in, then those of the start
    goal_stamps: Table  # equal to the stamp for a room with the goal; the last one is the stamp
    to_hub: Floats  # from the start; infinite between queries


def new_lookup(layout: Rooms, index: Index) -> Lookup:
    view, rooms = new_view(layout, len(layout.sides)), len(layout.rooms)
    exits = np.empty(4 * len(layout.corners) + np.diff(index.windows.first).max(initial=0), _EXIT)
    stamps = np.zeros(rooms + 1, np.int64)
    return Lookup(view, exits, np.empty(2 * rooms, np.int32), stamps, np.full(len(layout.corners), math.inf))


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
            continue
        if mesh.edges[3 * start_face].component != mesh.edges[3 * goal_face].component:
            fail(query, UNREACHABLE)
            continue
        a, b = settle(mesh, start_face, start), settle(mesh, goal_face, goal)
        goal_spots = rooms_at(layout, layout.of_face[goal_face], b, tolerance, work.spots, 0)
        spots = rooms_at(layout, layout.of_face[start_face], a, tolerance, work.spots, goal_spots)
        work.goal_stamps[-1] += 1
        for spot in range(spots):
            open_pocket(layout, work.sight, work.spots[spot], work.goal_stamps[-1])
            if spot < goal_spots:
                work.goal_stamps[work.spots[spot]] = work.goal_stamps[-1]

        outward = inward = NONE
        if not _sees_goal(layout, work, a, goal_spots, spots, b, tolerance):
            start_exits = _list_exits(layout.corners, index, work, a, goal_spots, spots, 0, tolerance)
            exits = _list_exits(layout.corners, index, work, b, 0, goal_spots, max(start_exits, 0), tolerance)
            if min(start_exits, exits) > 0:
                outward, inward = _meet(index.hubs, work.exits, work.to_hub, start_exits, exits)
            if inward == NONE:
                return i if i > 0 else NEEDS_SEARCH
        middle = _follow(layout.corners, index.steps, outward, points, put(points, used, start))
        end = _follow(layout.corners, index.steps, inward, points, middle)
        if end >= len(points):
            return i
        reverse(points, middle, end)
        used = finish(query, points, used, put(points, end, goal), tolerance)
    return len(queries)


@kernel
def _sees_goal(layout: Rooms, work: Lookup, eye: Point, first: int, end: int, goal: Point, tolerance: float) -> bool:
    """Follow only the cones that hold the goal, from `eye`, which is in spots[first:end]."""
    view, sides, stamp, cones, aim = work.sight, layout.sides, work.goal_stamps[-1], 0, sub(goal, eye)
    for spot in range(first, end):
        if work.goal_stamps[work.spots[spot]] == stamp:
            return True
        cones, _ = shine(layout, view, stamp, work.spots[spot], eye, tolerance, cones, 0)
    while cones > 0:
        cones -= 1
        cone = view.cones[cones]
        if within_cone((cone.right_x, cone.right_y), (cone.left_x, cone.left_y), aim, tolerance):
            if work.goal_stamps[sides[cone.side].beyond] == stamp:
                return True
            cones, _ = spread(sides, view, stamp, cone, eye, tolerance, cones, 0)
    return False


@kernel
def _list_exits(
    corners: Table, index: Index, work: Lookup, eye: Point, first: int, end: int, size: int, tolerance: float
) -> int:
    """Add the exits of `eye`, which is in spots[first:end]. Returns their end, or NONE if there is no space."""
    windows, exits, bends, stamp, known = index.windows, work.exits, work.sight.bends, work.goal_stamps[-1], size
    for spot in range(first, end):
        low, high = windows.first[work.spots[spot]], windows.first[work.spots[spot] + 1]
        if size + high - low >= len(exits):
            return NONE
        for window in windows.rows[low:high]:
            if bends[window.wing >> 1] >= stamp:
                exits[size].wing = window.wing ^ 1
                size += shows(window, corners[window.wing >> 1], eye, tolerance)  # no branch to guess wrong
    for way in exits[known:size]:
        corner = corners[way.wing >> 1]
        heading = sub((corner.x, corner.y), eye)
        way.distance, way.swing = norm(heading), swing(corner, way.wing + 0, heading) + SWING_MARGIN
        way.first, way.end = index.first[way.wing], index.first[way.wing + 1]
        if way.end > way.first + 1 and index.hubs[way.first + 1].swing > way.swing:  # also fetches the rows early
            way.end = way.first + 1
    return size


@kernel
def _meet(hubs: Table, exits: Table, to_hub: Floats, middle: int, end: int) -> tuple[int, int]:
    """The rows that lead to the best hub from the start's exits[:middle] and the goal's exits[middle:end], or NONE."""
    for way in exits[:middle]:
        row, last, reach, most = way.first + 0, way.end, way.distance, way.swing
        while row < last and hubs[row].swing <= most:
            to_hub[hubs[row].hub] = min(to_hub[hubs[row].hub], reach + hubs[row].distance)
            row += 1
        way.end = row
    best, inward = math.inf, NONE
    for way in exits[middle:end]:
        row, last, reach, most = way.first + 0, way.end, way.distance, way.swing
        while row < last and hubs[row].swing <= most:
            length = to_hub[hubs[row].hub] + (reach + hubs[row].distance)
            if length < best:
                best, inward = length, row
            row += 1
    best, outward, hub = math.inf, NONE, NONE if inward == NONE else hubs[inward].hub + 0
    for way in exits[:middle]:
        for row in range(way.first + 0, way.end + 0):
            to_hub[hubs[row].hub] = math.inf
            if hubs[row].hub == hub and way.distance + hubs[row].distance < best:
                best, outward = way.distance + hubs[row].distance, row
    return outward, inward


@kernel
def _follow(corners: Table, steps: Table, row: int, points: Floats, end: int) -> int:
    while row != NONE:
        end = put(points, end, (corners[steps[row].corner].x, corners[steps[row].corner].y))
        row = steps[row].next
    return end
