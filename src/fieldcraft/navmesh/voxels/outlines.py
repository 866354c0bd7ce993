"""This module traces the outlines of regions of floors, simplifies them (Douglas and Peucker, 1973) and fills them.

A corner of the grid is named by the floor to its north-east. Whether it is kept goes by that name, so the two sides
of a seam agree. Wherever the simplified outlines are not a valid plan, corners are put back until they are.
"""

import math

import numpy as np
import shapely
from numpy.typing import NDArray

from fieldcraft.core.errors import LevelError
from fieldcraft.jit.decorators import entry, kernel
from fieldcraft.navmesh.regions import RegionTriangles, corner_angles, edge_keys, fill_regions
from fieldcraft.navmesh.voxels.floors import Floors
from fieldcraft.navmesh.voxels.spans import NONE
from fieldcraft.primitives.geometry import Point, distance_squared, nearest_on_segment
from fieldcraft.primitives.tables import Floats, Ints, Table, point, row_type

_TOLERANCE = 1.3  # cells
_PATIENCE = 12  # rounds of putting back single corners, after which a faulty stretch gets all of its own
_FULL_TURN = 2 * math.pi - 1e-3

# One side of a cell on an outline, which has its region on the left.
_SIDE = row_type(
    corner=np.int32,  # where it starts
    next=np.int32,
    region=np.int32,
    across=np.int32,  # the region on its right, or NONE
    pinned=np.bool_,  # its corner must be kept
    split=np.bool_,  # the stretch that starts here must keep one more corner
)


def triangulate_floors(floors: Floors, regions: Ints, region_layers: Ints, columns: int) -> RegionTriangles:
    """Triangles that cover the floors whose region is not NONE, with points in cells."""
    sides = _traced(floors, regions)
    names, sides["corner"] = np.unique(sides["corner"], return_inverse=True)
    points = np.column_stack(np.divmod(floors.column[names], columns)[::-1]).astype(float)
    kept = np.zeros(len(points), np.bool_)
    kept[sides["corner"][sides["pinned"]]] = True
    rounds = 0
    while True:
        rounds += 1
        _simplify(sides, points, kept, rounds > _PATIENCE)
        starts = np.flatnonzero(kept[sides["corner"]])
        ends = np.empty(len(starts), np.int32)
        _find_ends(sides, kept, ends)
        edges, own = np.column_stack([sides["corner"][starts], ends]), sides["region"][starts]
        is_wall = sides["across"][starts] == NONE
        faulty = _crossing(points, edges, region_layers[own], is_wall)
        if not faulty.any():
            filled = fill_regions(points, edges, own)
            faulty = _ill_filled(filled, edges, own, is_wall)
        if not faulty.any():
            return filled
        if rounds > 4 * _PATIENCE:
            raise LevelError("The scene is damaged: one of its layers overlaps itself. Build it again.")
        sides["split"][starts[faulty]] = True


def _traced(floors: Floors, regions: Ints) -> Table:
    sides = np.zeros(len(regions) // 8 + 64, _SIDE)
    while (count := _trace(floors.beside, regions, np.zeros(len(regions), np.uint8), sides)) > len(sides):
        sides = np.zeros(count, _SIDE)
    return sides[:count]


@entry
def _trace(beside: Ints, regions: Ints, done: NDArray[np.uint8], sides: Table) -> int:
    """Returns how many sides there are, which may be more than there is room for."""
    count = 0
    for f in range(len(regions)):
        if regions[f] != NONE:
            for direction in range(4):
                if regions[beside[f, direction]] != regions[f] and not done[f] >> direction & 1:
                    count = _trace_ring(beside, regions, done, sides, count, f, direction)
    return count


@kernel
def _trace_ring(beside: Ints, regions: Ints, done: NDArray[np.uint8], sides: Table, count: int, f: int, d: int) -> int:
    first, region, is_pinned = count, regions[f], False
    while not done[f] >> d & 1:
        done[f] |= 1 << d
        ahead, back = (d + 1) & 3, (d + 3) & 3
        if count < len(sides):
            side = sides[count]
            across, diagonal, behind = (
                regions[beside[f, d]],
                regions[beside[beside[f, d], back]],
                regions[beside[f, back]],
            )
            north = beside[f, 1] if d == 1 or d == 2 else f
            side.corner = beside[north, 0] if d < 2 else north
            side.next, side.region, side.across = count + 1, region, across
            is_junction = (diagonal != region and diagonal != across) or (behind != region and behind != across)
            side.pinned = is_junction or (diagonal == region and behind == across)
            is_pinned |= side.pinned
        count += 1
        other = beside[f, ahead]
        if regions[other] != region:
            d = ahead
        elif regions[beside[other, d]] != region:
            f = other
        else:
            f, d = beside[other, d], back
    if count <= len(sides):
        sides[count - 1].next = first
        if not is_pinned:
            _pin_extremes(sides, first, count)
    return count


@kernel
def _pin_extremes(sides: Table, first: int, end: int) -> None:
    """A ring with no junction keeps its lowest and highest corner, and one more on each side of them."""
    low, high = first, first
    for k in range(first, end):
        low = k if sides[k].corner < sides[low].corner else low
        high = k if sides[k].corner > sides[high].corner else high
    sides[low].pinned = sides[high].pinned = True
    sides[low].split = sides[high].split = sides[low].across < sides[low].region


@entry
def _simplify(sides: Table, points: Floats, kept: NDArray[np.bool_], wholly: bool) -> None:
    """Make the splits that were asked for, and then meet the tolerance, from one side of each seam."""
    sweep, changed = 0, True
    while changed:
        changed = sweep == 0
        for start in range(len(sides)):
            side = sides[start]
            while kept[side.corner] and (side.split or (sweep > 0 and side.across < side.region)):
                furthest, gap = _furthest(sides, points, kept, start)
                if furthest == NONE or not (side.split or gap > _TOLERANCE**2):
                    side.split = False
                    break
                kept[sides[furthest].corner] = changed = True
                side.split = sides[furthest].split = side.split and wholly
        sweep += 1


@kernel
def _furthest(sides: Table, points: Floats, kept: NDArray[np.bool_], start: int) -> tuple[int, float]:
    """The side whose corner is furthest from the stretch that starts here, or NONE, and the distance squared."""
    a, b = point(points, sides[start].corner), point(points, _end_of(sides, kept, start))
    furthest, most, k = NONE, -1.0, int(sides[start].next)
    while not kept[sides[k].corner]:
        p = point(points, sides[k].corner)
        gap = distance_squared(p, a if a == b else nearest_on_segment(p, a, b))
        if gap > most:
            furthest, most = k, gap
        k = int(sides[k].next)
    return furthest, most


@kernel
def _end_of(sides: Table, kept: NDArray[np.bool_], start: int) -> int:
    k = sides[start].next
    while not kept[sides[k].corner]:
        k = sides[k].next
    return int(sides[k].corner)


@entry
def _find_ends(sides: Table, kept: NDArray[np.bool_], ends: Ints) -> None:
    count = 0
    for start in range(len(sides)):
        if kept[sides[start].corner]:
            ends[count], count = _end_of(sides, kept, start), count + 1


def _crossing(points: Floats, edges: Ints, layers: Ints, is_wall: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """The edges that have no length, that coincide with another, or that meet one of their layer between its ends."""
    _, which, uses = np.unique(edge_keys(np.sort(edges)), return_inverse=True, return_counts=True)
    faulty: NDArray[np.bool_] = (uses[which] != 2 - is_wall) | (edges[:, 0] == edges[:, 1])
    ends = points[edges]
    ends[:, :, 0] += (layers * (points[:, 0].max(initial=0.0) + 2.0))[:, None]  # the layers side by side
    lines = np.asarray(shapely.linestrings(ends))
    i, j = shapely.STRtree(lines).query(lines)
    _mark_meetings(ends.reshape(-1, 2), np.column_stack([i, j])[which[i] < which[j]], faulty)
    return faulty


@entry
def _mark_meetings(ends: Floats, pairs: NDArray[np.intp], faulty: NDArray[np.bool_]) -> None:
    """Edge i runs from ends[2i] to ends[2i + 1]."""
    for k in range(len(pairs)):
        i, j = pairs[k, 0], pairs[k, 1]
        a, b, c, d = point(ends, 2 * i), point(ends, 2 * i + 1), point(ends, 2 * j), point(ends, 2 * j + 1)
        cross = _side(a, b, c) * _side(a, b, d) < 0 and _side(c, d, a) * _side(c, d, b) < 0
        if cross or _between(a, b, c) or _between(a, b, d) or _between(c, d, a) or _between(c, d, b):
            faulty[i] = faulty[j] = True


@kernel
def _side(a: Point, b: Point, p: Point) -> float:
    """Exact, since the points are whole numbers."""
    return (b[0] - a[0]) * (p[1] - a[1]) - (b[1] - a[1]) * (p[0] - a[0])


@kernel
def _between(a: Point, b: Point, p: Point) -> bool:
    return _side(a, b, p) == 0 and (p[0] - a[0]) * (p[0] - b[0]) + (p[1] - a[1]) * (p[1] - b[1]) < 0


def _ill_filled(filled: RegionTriangles, edges: Ints, regions: Ints, is_wall: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """The edges of a region that was turned inside out, and the walls at which the ground winds a full turn."""
    made, wanted = np.sort(edge_keys(filled.edges())), np.array([edge_keys(edges), edge_keys(edges[:, ::-1])])
    is_made, is_made_reversed = np.searchsorted(made, wanted, "right") > np.searchsorted(made, wanted)
    faulty = (np.bincount(regions, ~is_made)[regions] > 0) | (is_made_reversed & is_wall)
    angles = corner_angles(filled.points, filled.corners)
    turns = np.bincount(filled.corners.ravel(), angles.ravel(), len(filled.points))
    return np.asarray(faulty | (is_wall & (turns[edges] > _FULL_TURN).any(axis=1)))
