"""This module finds which of many points one point sees, and from that each spot's visible set.

The walls in view come in order of angle, and the points are filed in horizontal bands to be tested against them. Angles
are measured round a diamond, from 0 to 4, which keeps their order and needs no trigonometry. Whatever has a height
is then tested by a ray to each point that is left.
"""

import math
from typing import NamedTuple, TypeAlias

import numpy as np

from fieldcraft.jit.decorators import entry, kernel
from fieldcraft.navmesh.mesh import Mesh, head, tail
from fieldcraft.navmesh.visibility import new_wedges, sweep, wall_ends
from fieldcraft.primitives.geometry import Point, Point3, distance_squared, dot, orient, sub
from fieldcraft.primitives.tables import Floats, Ints, Table, point, position, row_type
from fieldcraft.tactics.occluders import Occluders, has_solids, has_walls, in_plan, lifted, passes_solids
from fieldcraft.tactics.spatial.spot_graph import RUN, SpotGraph

Box: TypeAlias = tuple[float, float, float, float]

_SECTORS = 128  # to a side of the diamond
_MARGIN = 1.001  # for rounding
_RUNS_PER_SPOT = 24  # a first guess

_ARC = row_type(angle=np.float64, ax=np.float64, ay=np.float64, bx=np.float64, by=np.float64)
_SECTOR = row_type(arc=np.int64, depth=np.float64)  # its first arc, and the square of the furthest that it sees


class VisibilityScratch(NamedTuple):
    pending: Table
    walls: Table  # as `sweep` leaves them
    arcs: Table  # each a wall, and the angle at which it comes into view
    sectors: Table  # equal parts of the diamond
    angles: Floats  # of each point
    squares: Floats  # of its distance
    found: Ints  # the points seen


class Bands(NamedTuple):
    points: Floats  # by band, then by x. On a scene each has the height of its ground too.
    starts: Ints  # of each band, and the end of the last
    bottom: float
    height: float


def file_in_bands(points: Floats, height: float) -> tuple[Bands, Ints]:
    """The points as `Bands`, and where each of those stood in `points`."""
    bottom = float(points[:, 1].min()) if len(points) else 0.0
    band = ((points[:, 1] - bottom) / height).astype(np.int64)
    order = np.lexsort((points[:, 0], band)).astype(np.int32)
    starts = np.searchsorted(band[order], np.arange(band.max(initial=0) + 2)).astype(np.int32)
    return Bands(points[order], starts, bottom, float(height)), order


def new_visibility_scratch(seeing: Mesh, bands: Bands) -> VisibilityScratch:
    count, (pending, walls) = len(bands.points), new_wedges(seeing)
    arcs, sectors = np.empty(len(walls) + 1, _ARC), np.empty(4 * _SECTORS + 1, _SECTOR)
    return VisibilityScratch(pending, walls, arcs, sectors, np.empty(count), np.empty(count), np.empty(count, np.int32))


@kernel
def find_visible(sight: Occluders, scratch: VisibilityScratch, bands: Bands, feet: Point3, reach: float) -> int:
    """List the points in sight within `reach` in `scratch.found`, in order, and return how many there are.

    Sight is from eye to eye, between people who stand.
    """
    if has_walls(sight):
        count = _sweep_walls(sight.mesh, scratch, bands, in_plan(feet), reach)
    else:
        count = find_within(scratch.found, bands, feet, reach)
    if not has_solids(sight):
        return count
    kept, eye = 0, (feet[0], feet[1], feet[2] + sight.eye)
    for j in range(count):
        k = scratch.found[kept] = scratch.found[j]
        kept += passes_solids(sight, eye, lifted(point(bands.points, k), height_of(bands.points, k) + sight.eye))
    return kept


@kernel
def height_of(points: Floats, k: int) -> float:
    return float(points[k, 2]) if points.shape[1] > 2 else 0.0


@kernel
def find_within(found: Ints, bands: Bands, p: Point3, reach: float) -> int:
    """List the points within `reach`, in order, and return how many there are."""
    points, count = bands.points, 0
    first_band = int(max(0.0, (p[1] - reach - bands.bottom) / bands.height))
    for band in range(
        first_band, int(min((p[1] + reach - bands.bottom) / bands.height + 1.0, len(bands.starts) - 1.0))
    ):
        first = _first_beyond(points, bands.starts[band], bands.starts[band + 1], p[0] - reach)
        for k in range(first, _first_beyond(points, first, bands.starts[band + 1], p[0] + reach)):
            found[count] = k
            count += (
                distance_squared(in_plan(p), point(points, k)) + (height_of(points, k) - p[2]) ** 2 <= reach * reach
            )
    return count


@kernel
def _sweep_walls(seeing: Mesh, scratch: VisibilityScratch, bands: Bands, eye: Point, reach: float) -> int:
    walls, eye = sweep(seeing, scratch.pending, scratch.walls, eye, reach)
    if walls == 0:
        return 0
    zero = _angle((scratch.walls[0].right_x, scratch.walls[0].right_y))
    box = _index(seeing.edges, scratch, walls, eye, zero, reach)
    count = 0
    for j in range(_sift(scratch, bands, eye, zero, box)):
        k = scratch.found[j]
        p = (bands.points[k, 0], bands.points[k, 1])
        arc = scratch.arcs[_arc_at(scratch, scratch.angles[k])]
        scratch.found[count] = k
        count += orient((arc.ax, arc.ay), (arc.bx, arc.by), p) >= 0.0
    return count


@kernel
def _sift(scratch: VisibilityScratch, bands: Bands, eye: Point, zero: float, box: Box) -> int:
    """List the points that are no further off than the view reaches in their sector. Returns their count."""
    (left, bottom, right, top), points, count = box, bands.points, 0
    first_band = int(max(0.0, (bottom - bands.bottom) / bands.height))
    for band in range(first_band, int(min((top - bands.bottom) / bands.height + 1.0, len(bands.starts) - 1.0))):
        first = _first_beyond(points, bands.starts[band], bands.starts[band + 1], left)
        end = _first_beyond(points, first, bands.starts[band + 1], right)
        some, angles, squares = points[first:end], scratch.angles[first:end], scratch.squares[first:end]
        for k in range(end - first):  # apart from the next loop, so that it can do several points at a time
            offset = (some[k, 0] - eye[0], some[k, 1] - eye[1])
            angles[k], squares[k] = _since(zero, offset), dot(offset, offset)
        for k in range(end - first):
            scratch.found[count] = first + k
            count += squares[k] <= scratch.sectors[np.uint32(angles[k] * _SECTORS)].depth
    return count


@kernel
def _angle(v: Point) -> float:
    slant = v[0] / (abs(v[0]) + abs(v[1]) + 1e-300)
    return 2.0 - math.copysign(1.0 + slant, v[1])


@kernel
def _since(zero: float, v: Point) -> float:
    angle = _angle(v) - zero
    return angle + 4.0 * (angle < 0.0)


@kernel
def _index(edges: Table, scratch: VisibilityScratch, count: int, eye: Point, zero: float, reach: float) -> Box:
    """Fill in the arcs and the sectors. Returns a box round all that is in view."""
    arcs, sectors, first, angle = scratch.arcs, scratch.sectors, 0, 0.0
    for k in range(count):
        wedge, arc = scratch.walls[k], arcs[k]
        since = _since(zero, (wedge.right_x, wedge.right_y))
        if since > angle and since - angle <= 2.0:  # rounding must neither turn back nor wrap round
            angle = since
        arc.angle, (arc.ax, arc.ay), (arc.bx, arc.by) = angle, tail(edges, wedge.edge), head(edges, wedge.edge)
    arcs[count].angle, sectors[0].arc, sectors[0].depth = math.inf, 0, 0.0
    left = bottom = right = top = 0.0
    for k in range(count):
        depth = 0.0
        for end in wall_ends(edges, scratch.walls[k], eye):
            x, y = sub(end, eye)
            left, bottom, right, top = min(left, x), min(bottom, y), max(right, x), max(top, y)
            depth = min(reach * reach, max(depth, _MARGIN * (x * x + y * y)))
        last = int(min(arcs[k + 1].angle, 4.0) * _SECTORS)
        sectors[first].depth = max(sectors[first].depth, depth)
        for later in range(first + 1, last + 1):
            sectors[later].arc, sectors[later].depth = k, depth
        first = last
    left, bottom = max(_MARGIN * left, -reach), max(_MARGIN * bottom, -reach)
    return eye[0] + left, eye[1] + bottom, eye[0] + min(_MARGIN * right, reach), eye[1] + min(_MARGIN * top, reach)


@kernel
def _arc_at(scratch: VisibilityScratch, angle: float) -> int:
    k: int = scratch.sectors[int(angle * _SECTORS)].arc
    while scratch.arcs[k + 1].angle <= angle:
        k += 1
    return k


@kernel
def _first_beyond(points: Floats, low: int, high: int, x: float) -> int:
    while low < high:
        middle = (low + high) >> 1
        is_before = points[middle, 0] < x
        low, high = (middle + 1 if is_before else low), (high if is_before else middle)
    return low


def sight_runs(sight: Occluders, bands: Bands, spots: Table, sight_range: float) -> Table:
    """The table of what sees what. Fills in each spot's part of it."""
    scratch, pieces, done, total = new_visibility_scratch(sight.mesh, bands), [], 0, 0
    while done < len(spots):
        runs = np.empty((_RUNS_PER_SPOT + 1) * len(spots), RUN)
        done, used = _fill_runs(sight, scratch, bands, spots, sight_range, done, total, runs)
        pieces.append(runs[:used])
        total += used
    return np.concatenate(pieces).view(RUN)


def sum_in_sight(graph: SpotGraph, values: Floats, near: float) -> tuple[Floats, Floats]:
    """For each spot, the sum of `values` over the spots that it sees within `near`, and over those beyond."""
    sums = np.zeros((2, len(values)))
    _sum_in_sight(graph.spots, graph.runs, np.array(values, float), float(near), sums)
    return sums[0], sums[1]


@entry
def _fill_runs(
    sight: Occluders,
    scratch: VisibilityScratch,
    bands: Bands,
    spots: Table,
    reach: float,
    first: int,
    offset: int,
    runs: Table,
) -> tuple[int, int]:
    """Go on from spot `first` until `runs` may be too short. Returns the next spot, and the runs written."""
    used = 0
    for number in range(first, len(spots)):
        spot = spots[number]
        count = find_visible(sight, scratch, bands, (spot.x, spot.y, spot.z), reach)
        if used + count > len(runs):
            return number, used
        spot.first_run = offset + used
        for k in range(count):
            if k == 0 or scratch.found[k] != runs[used - 1].end:
                runs[used].first = scratch.found[k]
                used += 1
            runs[used - 1].end = scratch.found[k] + 1
        spot.end_run = offset + used
    return len(spots), used


@entry
def _sum_in_sight(spots: Table, runs: Table, values: Floats, near: float, sums: Floats) -> None:
    for number in range(len(spots)):
        if values[number] != 0.0:  # sight is mutual, so each value can be handed out to those that see it
            spot = spots[number]
            for r in range(spot.first_run, spot.end_run):
                for other in range(runs[r].first, runs[r].end):
                    is_far = distance_squared(position(spot), position(spots[other])) > near * near
                    sums[1 if is_far else 0, other] += values[number]
