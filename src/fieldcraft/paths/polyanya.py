"""This module finds shortest paths with no preparation, by Polyanya (Cui, Harabor and Grastien, 2017).

Polyanya is A* over visible intervals, and this differs from the paper in three ways. A corner waits in the queue like
an interval, so each is expanded once, from its best parent. An interval is dropped if one end of its side already
offers a shorter way to all of it (Xin and Wang, 2009). And dead ends without a goal are never entered.
"""

import math
from typing import NamedTuple

import numpy as np

from fieldcraft.jit.decorators import entry, kernel
from fieldcraft.navmesh.expansion import (
    ALL_POLYGONS,
    Expansion,
    expand_from_corner,
    expand_from_point,
    expand_interval,
    new_expansion,
    open_dead_end,
    polygons_at,
    reset_keys,
    within_interval,
)
from fieldcraft.navmesh.locate import clamp_to_face, locate
from fieldcraft.navmesh.mesh import NONE, Mesh, connected, head, inset, tail
from fieldcraft.navmesh.polygons import ConvexPolygons, bends_right, grazes, next_spoke
from fieldcraft.paths.batches import conclude, finish, reverse
from fieldcraft.paths.route import COMPLETE, OUTSIDE, PARTIAL, UNREACHABLE
from fieldcraft.primitives import heap
from fieldcraft.primitives.geometry import Point, along, cross, distance, dot, left_of, lerp, ray_crossing, sub, unit
from fieldcraft.primitives.tables import Floats, Ints, Row, Table, point, put, row_type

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
    best=np.float64,  # the shortest way to a goal so far: its length, its last corner, its end
    last=np.int64,
    end_x=np.float64,
    end_y=np.float64,
    target=np.int64,
    steps=np.int64,
)
NO_SPACE = -1
_LOOK_AHEAD = 1.02  # an interval whose estimate is within this ratio of the least is followed at once
_GRAZING_ANGLE, _OVERLAP = 2e-3, 1e-4  # radians


class PolyanyaScratch(NamedTuple):
    expansion: Expansion
    queue: Table  # an interval's row, or ~vertex for a corner
    stack: Ints  # intervals that skip the queue
    marks: Table
    goal_stamps: Table  # equal to the stamp for a polygon with a goal
    holder_polygons: Ints  # one holder for each goal and each polygon that it is in
    holder_goals: Floats  # x, y and which target
    state: Table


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
    )


@entry
def follow_changes(convex: ConvexPolygons, work: PolyanyaScratch, changed: Ints) -> None:
    """Make scratch that was for an earlier snapshot of dynamic polygons fit this one."""
    for polygon in changed:
        reset_keys(convex, work.expansion, polygon)
        for e in range(convex.polygons[polygon].first, convex.polygons[polygon].end):
            index = convex.sides[e].corner
            work.marks[index].x, work.marks[index].y = convex.corners[index].x, convex.corners[index].y


@kernel
def _mark_goals(
    mesh: Mesh, convex: ConvexPolygons, work: PolyanyaScratch, query: Row, targets: Floats, start_face: int
) -> int:
    """Mark the polygons that hold a goal. COMPLETE means that there is something to search for."""
    state = work.state[0]
    state.stamp, state.holders, state.best = state.stamp + 1, 0, math.inf
    state.centre_x, state.centre_y = query.goal_x, query.goal_y
    status = COMPLETE if state.is_disc else OUTSIDE
    for target in range(max(len(targets), 0 if state.is_disc else 1)):
        goal = point(targets, target) if len(targets) else (query.goal_x, query.goal_y)
        face = locate(mesh, goal)
        if face == NONE:
            continue
        if not connected(mesh, start_face, face):
            status = min(status, UNREACHABLE)
            continue
        if state.holders + 2 * len(convex.polygons) > len(work.holder_polygons):
            return NO_SPACE
        settled = clamp_to_face(mesh, face, goal)
        end = polygons_at(convex, convex.of_face[face], settled, state.tolerance, work.holder_polygons, state.holders)
        for holder in range(state.holders, end):
            work.goal_stamps[work.holder_polygons[holder]] = state.stamp
            open_dead_end(convex, work.expansion, work.holder_polygons[holder], state.stamp)
            put(work.holder_goals, holder, goal)
            work.holder_goals[holder, 2] = target
        state.holders, status = end, COMPLETE
    return status


@kernel
def _look_for_goals(
    convex: ConvexPolygons, work: PolyanyaScratch, polygon: int, root: int, right: Point, left: Point
) -> None:
    state, eye = work.state[0], (work.marks[root].x, work.marks[root].y)
    for holder in range(state.holders + state.is_disc):
        if holder < state.holders:
            goal, is_here = point(work.holder_goals, holder), work.holder_polygons[holder] == polygon
        else:
            inward = sub((state.centre_x, state.centre_y), eye)
            goal, is_here = along(eye, inward, max(0.0, 1.0 - state.spread / math.sqrt(dot(inward, inward)))), True
            for e in range(convex.polygons[polygon].first, convex.polygons[polygon].end):
                is_here &= inset(convex.sides, e, goal) >= -0.5 * state.tolerance
        length = work.marks[root].cost + distance(eye, goal)
        if is_here and length < state.best and within_interval(right, left, sub(goal, eye), 5.0 * state.tolerance):
            state.best, state.last, state.end_x, state.end_y = length, root, goal[0], goal[1]
            state.target = int(work.holder_goals[holder, 2]) if holder < state.holders else NONE


@entry
def search_all(
    mesh: Mesh,
    convex: ConvexPolygons,
    work: PolyanyaScratch,
    queries: Table,
    points: Floats,
    targets: Floats,
    radius: float,
    steps: int,
) -> int:
    """Answer queries until `points` or `work` is full; returns how many, or NO_SPACE if `work` is too small for one.

    With `targets`, the way leads to the nearest of them, and they lie within |radius| of the query's goal. If `radius`
    is above zero, any point that near will do, and the targets are where that circle meets walls.
    """
    state, used = work.state[0], 0
    state.tolerance, state.spread, state.is_disc = mesh.frame[0].tolerance, abs(radius), radius > 0.0
    for i in range(len(queries)):
        query = queries[i]
        start = (query.start_x, query.start_y)
        face, state.steps = locate(mesh, start), 0
        status = OUTSIDE if face == NONE else _mark_goals(mesh, convex, work, query, targets, face)
        if status == COMPLETE:
            status = _search(convex, work, convex.of_face[face], clamp_to_face(mesh, face, start), steps)
        if status == NO_SPACE:
            return i if i > 0 else NO_SPACE
        query.steps = state.steps
        if status > PARTIAL:
            conclude(query, status, points, 0, math.inf)
            continue
        end, vertex = put(points, used, (state.end_x, state.end_y)), state.last
        while vertex != NONE:
            end = put(points, end, (work.marks[vertex].x, work.marks[vertex].y))
            vertex = work.marks[vertex].parent
        end = put(points, end, start)
        if end > len(points):
            return i
        reverse(points, used, end)
        used = finish(query, points, used, end, state.tolerance)
        query.status = status
    return len(queries)


@kernel
def _search(convex: ConvexPolygons, work: PolyanyaScratch, polygon: int, start: Point, steps: int) -> int:
    state, expansion, marks, queue, sides = work.state[0], work.expansion, work.marks, work.queue, convex.sides
    stamp, tolerance, centre = state.stamp, state.tolerance, (state.centre_x, state.centre_y)
    key = ALL_POLYGONS if state.is_disc else stamp
    anywhere = (0.0, 0.0)  # as the rays of an interval
    marks[NONE].x, marks[NONE].y = start
    root, eye, cost, first, intervals, seen, queued = NONE, start, 0.0, 0, 0, 0, 0
    for holder in range(
        state.holders, polygons_at(convex, polygon, start, tolerance, work.holder_polygons, state.holders)
    ):
        open_dead_end(convex, expansion, work.holder_polygons[holder], stamp)
        _look_for_goals(convex, work, work.holder_polygons[holder], root, anywhere, anywhere)
        intervals, seen = expand_from_point(
            convex, expansion, key, work.holder_polygons[holder], start, tolerance, intervals, seen
        )
    closest, least, stacked, horizon = NONE, distance(start, centre), 0, 0.0

    for step in range(steps):
        state.steps = step + 1
        for k in range(seen):
            vertex, reach = int(expansion.seen[k].corner) + 0, expansion.seen[k].distance
            mark = marks[vertex]
            if mark.stamp != stamp or (cost + reach < mark.cost and not mark.expanded):
                mark.stamp, mark.cost, mark.parent, mark.expanded = stamp, cost + reach, root, False
                corner, here = convex.corners[vertex], (mark.x, mark.y)
                if expansion.bend_keys[vertex] >= key and reach > 0.0 and _may_bend(corner, sub(here, eye)):
                    left_to_go = distance(here, centre)
                    queued = heap.push(queue, queued, mark.cost + left_to_go, ~vertex)
                    if left_to_go < least:
                        closest, least = vertex, left_to_go
        for k in range(first, intervals):
            estimate = 0.0  # for the same interval, one polygon further
            if seen > 0 or intervals > first + 1:
                estimate = _estimate(sides, marks, expansion.intervals[k], eye, cost, centre, stamp, tolerance)
            expansion.intervals[k].root = root
            if estimate <= horizon:
                work.stack[stacked] = k
                stacked += 1
            elif estimate < math.inf:
                queued = heap.push(queue, queued, estimate, k)
        if max(intervals, queued) + len(sides) > len(expansion.intervals):
            return NO_SPACE
        if stacked > 0:
            stacked -= 1
            item = work.stack[stacked]
        elif queued == 0 or queue[0].key - state.spread >= state.best - tolerance:
            return COMPLETE if state.best < math.inf else UNREACHABLE
        else:
            item, horizon = queue[0].value, min(queue[0].key * _LOOK_AHEAD, state.best + state.spread)
            queued = heap.pop(queue, queued)

        if item >= 0:
            interval = expansion.intervals[item]
            root = interval.root
            eye, cost, polygon = (marks[root].x, marks[root].y), marks[root].cost, sides[interval.side].beyond
            if state.is_disc or work.goal_stamps[polygon] == stamp:
                _look_for_goals(
                    convex,
                    work,
                    polygon,
                    root,
                    (interval.right_x, interval.right_y),
                    (interval.left_x, interval.left_y),
                )
            first = item if item == intervals - 1 else intervals
            intervals, seen = expand_interval(sides, expansion, key, interval, eye, tolerance, first, 0)
        else:
            root, first = ~item, intervals
            eye, cost = (marks[root].x, marks[root].y), marks[root].cost
            intervals, seen = _expand_corner(convex, work, key, root, intervals)

    state.last, state.end_x, state.end_y = closest, marks[closest].x, marks[closest].y
    return PARTIAL


@kernel
def _may_bend(corner: Row, heading: Point) -> bool:
    """Generous, which costs only time: rounding error can show the far end of a tiny wall from just behind it."""
    return grazes(corner, heading, _GRAZING_ANGLE * (abs(heading[0]) + abs(heading[1])))


@kernel
def _expand_corner(
    convex: ConvexPolygons, work: PolyanyaScratch, key: int, vertex: int, intervals: int
) -> tuple[int, int]:
    mark, corner, state = work.marks[vertex], convex.corners[vertex], work.state[0]
    heading = (mark.x - work.marks[mark.parent].x, mark.y - work.marks[mark.parent].y)
    if mark.expanded or not _may_bend(corner, heading):
        return intervals, 0
    mark.expanded = True
    spoke, polygon = corner.side, corner.polygon
    while spoke != NONE:
        if state.is_disc or work.goal_stamps[polygon] == state.stamp:
            _look_for_goals(convex, work, polygon, vertex, (0.0, 0.0), (0.0, 0.0))
        spoke, polygon = next_spoke(convex, spoke, polygon)
    to_right = bends_right(corner, heading)
    # A little wide: of two parents that tie, the other one may be the true one, and its shadow begins elsewhere.
    rim = unit(along(heading, left_of(heading), _OVERLAP if to_right else -_OVERLAP))
    return expand_from_corner(convex, work.expansion, key, corner, rim, to_right, state.tolerance, intervals, 0)


@kernel
def _estimate(
    sides: Table, marks: Table, interval: Row, eye: Point, cost: float, goal: Point, stamp: int, tolerance: float
) -> float:
    """The length of the shortest way to `goal` through the interval, walls aside; infinite if it is of no use."""
    right, left, side = (interval.right_x, interval.right_y), (interval.left_x, interval.left_y), sides[interval.side]
    a, b = sub(tail(sides, interval.side), eye), sub(head(sides, interval.side), eye)
    ab = sub(b, a)
    right_share, left_share = ray_crossing(a, ab, right), ray_crossing(a, ab, left)
    right_end, left_end = lerp(a, b, right_share), lerp(a, b, left_share)
    right_reach, left_reach = dot(right_end, right), dot(left_end, left)

    at_a, at_b, beaten = marks[side.corner], marks[sides[side.next].corner], cost - 4.0 * tolerance
    if at_a.stamp == stamp and at_a.cost + left_share * side.length < beaten + left_reach:
        return math.inf
    if at_b.stamp == stamp and at_b.cost + (1.0 - right_share) * side.length < beaten + right_reach:
        return math.inf

    aim = sub(goal, eye)
    near_side = cross(ab, sub(aim, a))
    if near_side > 0.0:  # the way must still touch the side, so mirror the goal in it
        aim = along(aim, left_of(ab), -2.0 * near_side / (side.length * side.length))
    to_right = cross(right, aim) < 0.0
    if to_right or cross(left, aim) > 0.0:
        by_right = right_reach + distance(right_end, aim)
        return cost + min(by_right, left_reach + distance(left_end, aim))
    return cost + math.sqrt(dot(aim, aim))
