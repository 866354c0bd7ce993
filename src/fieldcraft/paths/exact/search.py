"""The shortest path with no preparation: A* over cones of sight, after Polyanya (Cui, Harabor and Grastien, 2017).

It differs in three ways. A corner waits in the queue like a cone, so each casts its shadow once, from its best
parent. A cone is dropped if one end of its side already offers a shorter way to all of it (Xin and Wang, 2009). And
pockets without a goal are never entered.
"""

import math

from fieldcraft.jit.decorators import entry, kernel
from fieldcraft.navmesh.cones import (
    ALL_ROOMS,
    meeting,
    open_pocket,
    rooms_at,
    shadow,
    shine,
    spread,
)
from fieldcraft.navmesh.locate import locate, settle
from fieldcraft.navmesh.mesh import NONE, Mesh, head, tail
from fieldcraft.navmesh.polygons import Rooms, bends_right, grazes, next_spoke
from fieldcraft.paths.exact.queries import fail, finish, put, reverse
from fieldcraft.paths.exact.search_state import NO_SPACE, Search, look_for_goals, mark_goals
from fieldcraft.paths.route import COMPLETE, OUTSIDE, PARTIAL, UNREACHABLE
from fieldcraft.primitives import heap
from fieldcraft.primitives.geometry import Point, along, cross, distance, dot, left_of, lerp, sub, unit
from fieldcraft.primitives.tables import Floats, Row, Table

_LOOK_AHEAD = 1.02  # a cone whose estimate is within this ratio of the least is followed at once
_GRAZING_ANGLE, _OVERLAP = 2e-3, 1e-4  # radians


@entry
def search_all(
    mesh: Mesh, layout: Rooms, work: Search, queries: Table, points: Floats, targets: Floats, radius: float, steps: int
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
        face = locate(mesh, start)
        status = (
            OUTSIDE if face == NONE else mark_goals(mesh, layout, work, query, targets, mesh.edges[3 * face].component)
        )
        if status == COMPLETE:
            status = _search(layout, work, layout.of_face[face], settle(mesh, face, start), steps)
        if status == NO_SPACE:
            return i if i > 0 else NO_SPACE
        if status > PARTIAL:
            fail(query, status)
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
def _search(layout: Rooms, work: Search, room: int, start: Point, steps: int) -> int:
    state, view, marks, queue, sides = work.state[0], work.sight, work.marks, work.queue, layout.sides
    stamp, tolerance, centre = state.stamp, state.tolerance, (state.centre_x, state.centre_y)
    key = ALL_ROOMS if state.is_disc else stamp
    anywhere = (0.0, 0.0)  # as the rays of a cone
    marks[NONE].x, marks[NONE].y = start
    root, eye, cost, first, cones, seen, queued = NONE, start, 0.0, 0, 0, 0, 0
    for spot in range(state.spots, rooms_at(layout, room, start, tolerance, work.spot_rooms, state.spots)):
        open_pocket(layout, view, work.spot_rooms[spot], stamp)
        look_for_goals(layout, work, work.spot_rooms[spot], root, anywhere, anywhere)
        cones, seen = shine(layout, view, key, work.spot_rooms[spot], start, tolerance, cones, seen)
    closest, least, stacked, horizon = NONE, distance(start, centre), 0, 0.0

    for _ in range(steps):
        for k in range(seen):
            vertex, reach = int(view.seen[k].corner) + 0, view.seen[k].distance
            mark = marks[vertex]
            if mark.stamp != stamp or (cost + reach < mark.cost and not mark.cast):
                mark.stamp, mark.cost, mark.parent, mark.cast = stamp, cost + reach, root, False
                corner, here = layout.corners[vertex], (mark.x, mark.y)
                if view.bends[vertex] >= key and reach > 0.0 and _may_bend(corner, sub(here, eye)):
                    left_to_go = distance(here, centre)
                    queued = heap.push(queue, queued, mark.cost + left_to_go, ~vertex)
                    if left_to_go < least:
                        closest, least = vertex, left_to_go
        for k in range(first, cones):
            estimate = 0.0  # for the same cone, one room further
            if seen > 0 or cones > first + 1:
                estimate = _estimate(sides, marks, view.cones[k], eye, cost, centre, stamp, tolerance)
            view.cones[k].root = root
            if estimate <= horizon:
                work.stack[stacked] = k
                stacked += 1
            elif estimate < math.inf:
                queued = heap.push(queue, queued, estimate, k)
        if max(cones, queued) + len(sides) > len(view.cones):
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
            cone = view.cones[item]
            root = cone.root
            eye, cost, room = (marks[root].x, marks[root].y), marks[root].cost, sides[cone.side].beyond
            if state.is_disc or work.goal_stamps[room] == stamp:
                look_for_goals(layout, work, room, root, (cone.right_x, cone.right_y), (cone.left_x, cone.left_y))
            first = item if item == cones - 1 else cones
            cones, seen = spread(sides, view, key, cone, eye, tolerance, first, 0)
        else:
            root, first = ~item, cones
            eye, cost = (marks[root].x, marks[root].y), marks[root].cost
            cones, seen = _cast_shadow(layout, work, key, root, cones)

    state.last, state.end_x, state.end_y = closest, marks[closest].x, marks[closest].y
    return PARTIAL


@kernel
def _may_bend(corner: Row, heading: Point) -> bool:
    """Generous, which costs only time: rounding error can show the far end of a tiny wall from just behind it."""
    return grazes(corner, heading, _GRAZING_ANGLE * (abs(heading[0]) + abs(heading[1])))


@kernel
def _cast_shadow(layout: Rooms, work: Search, key: int, vertex: int, cones: int) -> tuple[int, int]:
    mark, corner, state = work.marks[vertex], layout.corners[vertex], work.state[0]
    heading = (mark.x - work.marks[mark.parent].x, mark.y - work.marks[mark.parent].y)
    if mark.cast or not _may_bend(corner, heading):
        return cones, 0
    mark.cast = True
    spoke, room = corner.side, corner.room
    while spoke != NONE:
        if state.is_disc or work.goal_stamps[room] == state.stamp:
            look_for_goals(layout, work, room, vertex, (0.0, 0.0), (0.0, 0.0))
        spoke, room = next_spoke(layout, spoke, room)
    to_right = bends_right(corner, heading)
    # A little wide: of two parents that tie, the other one may be the true one, and its shadow begins elsewhere.
    rim = unit(along(heading, left_of(heading), _OVERLAP if to_right else -_OVERLAP))
    return shadow(layout, work.sight, key, corner, rim, to_right, state.tolerance, cones, 0)


@kernel
def _estimate(
    sides: Table, marks: Table, cone: Row, eye: Point, cost: float, goal: Point, stamp: int, tolerance: float
) -> float:
    """The length of the shortest way to `goal` through the cone, walls aside; infinite if the cone is of no use."""
    right, left, side = (cone.right_x, cone.right_y), (cone.left_x, cone.left_y), sides[cone.side]
    a, b = sub(tail(sides, cone.side), eye), sub(head(sides, cone.side), eye)
    ab = sub(b, a)
    right_share, left_share = meeting(a, ab, right), meeting(a, ab, left)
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
