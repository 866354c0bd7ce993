"""This module answers a query from the hub labels, after Euclidean hub labelling (Du, Shen and Cheema, 2023).

It finds the corners that each end sees, and then the best hub that they share.
"""

import math
from typing import NamedTuple

import numpy as np

from fieldcraft.jit.decorators import entry, kernel, prefetch
from fieldcraft.navmesh.expansion import (
    Expansion,
    expand_from_point,
    expand_interval,
    new_expansion,
    open_dead_end,
    polygons_at,
    within_interval,
)
from fieldcraft.navmesh.heights import locate_at
from fieldcraft.navmesh.locate import clamp_to_face
from fieldcraft.navmesh.mesh import NONE, Mesh, connected
from fieldcraft.navmesh.polygons import ConvexPolygons
from fieldcraft.paths.batches import conclude, finish, reverse
from fieldcraft.paths.hub_labels.index import HubIndex
from fieldcraft.paths.hub_labels.sectors import SLANT_MARGIN, sector_contains, slant
from fieldcraft.paths.route import OUTSIDE, UNREACHABLE
from fieldcraft.primitives.geometry import Point, norm, sub
from fieldcraft.primitives.tables import Floats, Ints, Table, put, row_type

# A corner that an end sees: the wedge to leave it by, and the rows of the index that a taut path can use.
_EXIT = row_type(distance=np.float64, wedge=np.uint32, first=np.uint32, end=np.uint32, slant=np.float32)
NEEDS_SEARCH = -1
_SECTORS_AHEAD, _LABELS_AHEAD = 24, 16  # rows to fetch early


class Lookup(NamedTuple):
    expansion: Expansion
    exits: Table
    holders: Ints  # the polygons that the goal is in, then those of the start
    goal_stamps: Table  # equal to the stamp for a polygon with the goal; the last one is the stamp
    to_hub: Floats  # from the start; infinite between queries


def new_lookup(convex: ConvexPolygons, index: HubIndex) -> Lookup:
    expansion, polygons = new_expansion(convex, len(convex.sides)), len(convex.polygons)
    exits = np.empty(4 * len(convex.corners) + np.diff(index.sectors.first).max(initial=0), _EXIT)
    stamps = np.zeros(polygons + 1, np.int64)
    return Lookup(expansion, exits, np.empty(2 * polygons, np.int32), stamps, np.full(len(convex.corners), math.inf))


@entry
def look_up_all(
    mesh: Mesh, convex: ConvexPolygons, index: HubIndex, work: Lookup, queries: Table, points: Floats
) -> int:
    """Answer queries until `points` is full or one needs a search; returns how many, or NEEDS_SEARCH at once."""
    tolerance, used = mesh.frame[0].tolerance, 0
    for i in range(len(queries)):
        query = queries[i]
        start, goal = (query.start_x, query.start_y), (query.goal_x, query.goal_y)
        start_face, goal_face = locate_at(mesh, start, query.start_z), locate_at(mesh, goal, query.goal_z)
        if not connected(mesh, start_face, goal_face):
            conclude(query, OUTSIDE if min(start_face, goal_face) == NONE else UNREACHABLE, points, 0, math.inf)
            continue
        a, b = clamp_to_face(mesh, start_face, start), clamp_to_face(mesh, goal_face, goal)
        goal_holders = polygons_at(convex, convex.of_face[goal_face], b, tolerance, work.holders, 0)
        holders = polygons_at(convex, convex.of_face[start_face], a, tolerance, work.holders, goal_holders)
        work.goal_stamps[-1] += 1
        in_dead_end = False
        for holder in range(holders):
            _fetch_sectors(index, work.holders[holder])
            in_dead_end |= convex.polygons[work.holders[holder]].way_out != NONE
            open_dead_end(convex, work.expansion, work.holders[holder], work.goal_stamps[-1])
            if holder < goal_holders:
                work.goal_stamps[work.holders[holder]] = work.goal_stamps[-1]

        outward = inward = NONE
        if not _sees_goal(convex, work, a, goal_holders, holders, b, tolerance):
            start_exits = _list_exits(convex.corners, index, work, a, goal_holders, holders, 0, in_dead_end, tolerance)
            exits = _list_exits(
                convex.corners, index, work, b, 0, goal_holders, max(start_exits, 0), in_dead_end, tolerance
            )
            if min(start_exits, exits) > 0:
                outward, inward = _meet(index.hubs, work.exits, work.to_hub, start_exits, exits)
            if inward == NONE:
                return i if i > 0 else NEEDS_SEARCH
        middle = _follow(convex.corners, index.steps, outward, points, put(points, used, start))
        end = _follow(convex.corners, index.steps, inward, points, middle)
        if end >= len(points):
            return i
        reverse(points, middle, end)
        used = finish(query, points, used, put(points, end, goal), tolerance)
    return len(queries)


@kernel
def _fetch_sectors(index: HubIndex, polygon: int) -> None:
    """The index is larger than the processor's near caches, so a query spends much of its time waiting for rows."""
    rows, first = index.sectors.rows, index.sectors.first[polygon]
    for k in range(first, min(first + _SECTORS_AHEAD, len(rows)), 4):
        prefetch(rows[k])


@kernel
def _sees_goal(
    convex: ConvexPolygons, work: Lookup, eye: Point, first: int, end: int, goal: Point, tolerance: float
) -> bool:
    """Follow only the intervals that hold the goal, from `eye`, which is in holders[first:end]."""
    expansion, sides, stamp, intervals, aim = work.expansion, convex.sides, work.goal_stamps[-1], 0, sub(goal, eye)
    for holder in range(first, end):
        if work.goal_stamps[work.holders[holder]] == stamp:
            return True
        intervals, _ = expand_from_point(convex, expansion, stamp, work.holders[holder], eye, tolerance, intervals, 0)
    while intervals > 0:
        intervals -= 1
        interval = expansion.intervals[intervals]
        if within_interval((interval.right_x, interval.right_y), (interval.left_x, interval.left_y), aim, tolerance):
            if work.goal_stamps[sides[interval.side].beyond] == stamp:
                return True
            intervals, _ = expand_interval(sides, expansion, stamp, interval, eye, tolerance, intervals, 0)
    return False


@kernel
def _list_exits(
    corners: Table,
    index: HubIndex,
    work: Lookup,
    eye: Point,
    first: int,
    end: int,
    size: int,
    in_dead_end: bool,
    tolerance: float,
) -> int:
    """Add the exits of `eye`, which is in holders[first:end]. Returns their end, or NONE if there is no space."""
    sectors, exits = index.sectors, work.exits
    bend_keys, stamp, known = (work.expansion.bend_keys, work.goal_stamps[-1], size)
    for holder in range(first, end):
        low, high = sectors.first[work.holders[holder]], sectors.first[work.holders[holder] + 1]
        if size + high - low >= len(exits):
            return NONE
        for sector in sectors.rows[low:high]:
            if bend_keys[sector.wedge >> 1] >= stamp:
                exits[np.uint64(size)].wedge = sector.wedge ^ 1
                size += sector_contains(sector, corners[sector.wedge >> 1], eye, tolerance)  # no branch to guess wrong
            elif not in_dead_end:  # the corners that jut come first
                break
    for way in exits[known:size]:
        corner = corners[way.wedge >> 1]
        heading = sub((corner.x, corner.y), eye)
        way.distance, way.slant = norm(heading), slant(corner, way.wedge + 0, heading) + SLANT_MARGIN
        way.first = index.first[way.wedge]
        for ahead in range(0, _LABELS_AHEAD, 4):
            prefetch(index.hubs[min(way.first + ahead, len(index.hubs) - 1)])
    return size


@kernel
def _meet(hubs: Table, exits: Table, to_hub: Floats, middle: int, end: int) -> tuple[int, int]:
    """The rows that lead to the best hub from the start's exits[:middle] and the goal's exits[middle:end], or NONE."""
    for way in exits[:middle]:
        row, reach, most = way.first + 0, way.distance, way.slant
        while True:
            known, length = to_hub[hubs[row].hub], reach + hubs[row].distance
            to_hub[hubs[row].hub] = length if length < known else known  # `min` would also test for NaN
            row += 1
            if not hubs[row].slant < most:
                break
        way.end = row
    best, inward = math.inf, NONE
    for way in exits[middle:end]:
        row, reach, most = way.first + 0, way.distance, way.slant
        while True:
            length = to_hub[hubs[row].hub] + (reach + hubs[row].distance)
            inward = row if length < best else inward
            best = length if length < best else best
            row += 1
            if not hubs[row].slant < most:
                break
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
