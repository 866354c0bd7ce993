"""This module finds shortest paths with no preparation, by Polyanya (Cui, Harabor and Grastien, 2017).

Polyanya is A* over visible intervals, and this differs from the paper in three ways. A corner waits in the queue like
an interval, so each is expanded once, from its best parent. An interval is dropped if one end of its side already
offers a shorter way to all of it (Xin and Wang, 2009). And dead ends without a goal are never entered.

Of several equally short routes it returns the same one whatever its estimates were, so landmarks change only the time.
"""

import math

from fieldcraft.jit.decorators import entry, kernel
from fieldcraft.navmesh.expansion import (
    ALL_POLYGONS,
    expand_from_corner,
    expand_from_point,
    expand_interval,
    open_dead_end,
    polygons_at,
    within_interval,
)
from fieldcraft.navmesh.heights import locate_at
from fieldcraft.navmesh.line_of_sight import line_of_sight
from fieldcraft.navmesh.locate import clamp_to_face
from fieldcraft.navmesh.mesh import NONE, Mesh, connected, head, inset, tail
from fieldcraft.navmesh.polygons import ConvexPolygons, bends_right, grazes, next_spoke
from fieldcraft.paths.batches import conclude, finish, reverse
from fieldcraft.paths.landmarks.bounds import choose_bounds, lower_bound, shows_detour, tighten_bounds
from fieldcraft.paths.polyanya_scratch import PolyanyaScratch
from fieldcraft.paths.route import COMPLETE, OUTSIDE, PARTIAL, UNREACHABLE
from fieldcraft.primitives import heap
from fieldcraft.primitives.geometry import Point, along, cross, distance, dot, left_of, lerp, ray_crossing, sub, unit
from fieldcraft.primitives.tables import Floats, Row, Table, point, put

NO_SPACE = -1
# An interval whose estimate is within this ratio of the least is followed at once: without landmarks, and with them.
_LOOK_AHEAD, _GUIDED_LOOK_AHEAD = 1.02, 1.002
_TIE = 2.0**-44  # lengths that differ by a smaller share than this are equal but for rounding
_GRAZING_ANGLE, _OVERLAP = 2e-3, 1e-4  # radians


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
        face = locate_at(mesh, goal, targets[target, -1] if len(targets) else query.goal_z)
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
        state.settled_x, state.settled_y = settled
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
        is_better = length < state.best * (1.0 + _TIE if root < state.last else 1.0 - _TIE)
        if is_here and is_better and within_interval(right, left, sub(goal, eye), 5.0 * state.tolerance):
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
    landmarks: Floats,
) -> int:
    """Answer queries until `points` or `work` is full; returns how many, or NO_SPACE if `work` is too small for one.

    With `targets`, the way leads to the nearest of them, and they lie within |radius| of the query's goal. If `radius`
    is above zero, any point that near will do, and the targets are where that circle meets walls. `landmarks`, a row of
    distances for each, are for single goals alone. If `work` holds a sweep, this instead takes it `steps` further, and
    returns its status.
    """
    state, used = work.state[0], 0
    state.tolerance, state.spread, state.is_disc = mesh.frame[0].tolerance, abs(radius), radius > 0.0
    if state.is_sweep:  # not an entry of its own, which would compile the search again in the middle of a game
        if state.source != NONE:
            _begin(convex, work, state.source, (state.centre_x, state.centre_y))
            state.source = NONE
        return _advance(convex, work, landmarks, steps)
    for i in range(len(queries)):
        query = queries[i]
        start = (query.start_x, query.start_y)
        face, state.steps = locate_at(mesh, start, query.start_z), 0
        status = OUTSIDE if face == NONE else _mark_goals(mesh, convex, work, query, targets, face)
        if status == COMPLETE:
            polygon, settled = convex.of_face[face], clamp_to_face(mesh, face, start)
            goal = (state.settled_x, state.settled_y)
            is_plain = len(landmarks) == 0 or line_of_sight(mesh, face, settled, goal).clear  # and soon found
            _consult(convex, work, landmarks[: 0 if is_plain else len(landmarks)], polygon, settled)
            _begin(convex, work, polygon, settled)
            status = _advance(convex, work, landmarks, steps)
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
def _consult(convex: ConvexPolygons, work: PolyanyaScratch, landmarks: Floats, polygon: int, start: Point) -> None:
    """Choose the bounds for a search that has a single goal."""
    state, holders = work.state[0], work.holder_polygons[: work.state[0].holders]
    goal, state.bounds = (state.settled_x, state.settled_y), 0
    if len(landmarks):
        state.bounds = choose_bounds(convex, landmarks, work.bounds, polygon, start, holders[0], goal, state.tolerance)
        bounds = work.bounds[: state.bounds]
        if shows_detour(bounds, distance(start, goal)):
            tighten_bounds(convex, work.expansion, landmarks, bounds, holders, goal, state.tolerance)


@kernel
def _begin(convex: ConvexPolygons, work: PolyanyaScratch, polygon: int, start: Point) -> None:
    state, expansion, holders = work.state[0], work.expansion, work.holder_polygons
    key, intervals, seen = _key(state), 0, 0
    anywhere = (0.0, 0.0)  # as the rays of an interval
    work.marks[NONE].x, work.marks[NONE].y = start
    for holder in range(state.holders, polygons_at(convex, polygon, start, state.tolerance, holders, state.holders)):
        open_dead_end(convex, expansion, holders[holder], state.stamp)
        _look_for_goals(convex, work, holders[holder], NONE, anywhere, anywhere)
        intervals, seen = expand_from_point(
            convex, expansion, key, holders[holder], start, state.tolerance, intervals, seen
        )
    state.root, state.first, state.intervals, state.seen, state.queued, state.stacked = NONE, 0, intervals, seen, 0, 0


@kernel
def _key(state: Row) -> int:
    key: int = ALL_POLYGONS if state.is_disc or state.is_sweep else state.stamp
    return key


@kernel
def _advance(convex: ConvexPolygons, work: PolyanyaScratch, landmarks: Floats, steps: int) -> int:
    state, expansion, marks, queue, sides = work.state[0], work.expansion, work.marks, work.queue, convex.sides
    stamp, tolerance, centre, key = state.stamp, state.tolerance, (state.centre_x, state.centre_y), _key(state)
    root, first, intervals, seen = state.root, state.first, state.intervals, state.seen
    queued, stacked, eye, cost = state.queued, state.stacked, (marks[root].x, marks[root].y), marks[root].cost
    closest, least, horizon = NONE, distance(eye, centre), 0.0
    look_ahead = _GUIDED_LOOK_AHEAD if state.bounds else _LOOK_AHEAD

    for step in range(steps):
        state.steps = step + 1
        for k in range(seen):
            vertex, reach = int(expansion.seen[k].corner) + 0, expansion.seen[k].distance
            mark = marks[vertex]
            if mark.stamp == stamp and cost + reach >= mark.cost * (1.0 - _TIE):
                if cost + reach <= mark.cost * (1.0 + _TIE) and root < mark.parent and cost < mark.cost:
                    mark.parent = root
            elif mark.stamp != stamp or not mark.expanded:
                mark.stamp, mark.cost, mark.parent, mark.expanded = stamp, cost + reach, root, False
                corner, here = convex.corners[vertex], (mark.x, mark.y)
                if expansion.bend_keys[vertex] >= key and reach > 0.0 and _may_bend(corner, sub(here, eye)):
                    left_to_go = distance(here, centre)
                    ahead = max(left_to_go, lower_bound(landmarks, work.bounds, state.bounds, vertex))
                    queued = heap.push(queue, queued, mark.cost + ahead, ~vertex)
                    if left_to_go < least:
                        closest, least = vertex, left_to_go
        for k in range(first, intervals):
            estimate = 0.0  # for the same interval, one polygon further
            if seen > 0 or intervals > first + 1:
                estimate = _estimate(sides, work, landmarks, expansion.intervals[k], eye, cost)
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
        elif queued == 0 or queue[0].key - state.spread >= state.best + tolerance:
            return COMPLETE if state.best < math.inf else UNREACHABLE
        else:
            item, horizon = queue[0].value, min(queue[0].key * look_ahead, state.best + state.spread)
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

    state.root, state.first, state.intervals, state.seen = root, first, intervals, seen
    state.queued, state.stacked = queued, stacked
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
def _estimate(sides: Table, work: PolyanyaScratch, landmarks: Floats, interval: Row, eye: Point, cost: float) -> float:
    """The least that a way to the goal through the interval can be long; infinite if the interval is of no use."""
    state, marks = work.state[0], work.marks
    right, left, side = (interval.right_x, interval.right_y), (interval.left_x, interval.left_y), sides[interval.side]
    a, b = sub(tail(sides, interval.side), eye), sub(head(sides, interval.side), eye)
    ab = sub(b, a)
    right_share, left_share = ray_crossing(a, ab, right), ray_crossing(a, ab, left)
    right_end, left_end = lerp(a, b, right_share), lerp(a, b, left_share)
    right_reach, left_reach = dot(right_end, right), dot(left_end, left)

    # The least that the way to a point of the interval exceeds the walk to that point from each end of the side.
    by_a, by_b = cost + left_reach - left_share * side.length, cost + right_reach - (1.0 - right_share) * side.length
    corner_a, corner_b, margin = side.corner, sides[side.next].corner, 4.0 * state.tolerance
    if marks[corner_a].stamp == state.stamp and marks[corner_a].cost < by_a - margin:
        return math.inf
    if marks[corner_b].stamp == state.stamp and marks[corner_b].cost < by_b - margin:
        return math.inf
    by_a += lower_bound(landmarks, work.bounds, state.bounds, corner_a)
    by_b += lower_bound(landmarks, work.bounds, state.bounds, corner_b)

    aim = sub((state.centre_x, state.centre_y), eye)
    near_side = cross(ab, sub(aim, a))
    if near_side > 0.0:  # the way must still touch the side, so mirror the goal in it
        aim = along(aim, left_of(ab), -2.0 * near_side / (side.length * side.length))
    if cross(right, aim) < 0.0 or cross(left, aim) > 0.0:
        straight = min(right_reach + distance(right_end, aim), left_reach + distance(left_end, aim))
    else:
        straight = math.sqrt(dot(aim, aim))
    estimate: float = max(cost + straight, max(by_a, by_b))
    return estimate
