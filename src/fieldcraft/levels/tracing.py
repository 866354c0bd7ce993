"""Traces the outline of grid cells or mesh faces as polygons, and smooths the stair-steps of a traced grid.

This is contour tracing: boundary edges are linked into rings, which is far quicker than a union of what is inside.
Smoothing ends with Douglas–Peucker simplification.
"""

import functools
import math
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
import shapely
from numpy.typing import NDArray
from shapely import MultiPolygon

from fieldcraft.levels import limits
from fieldcraft.levels.shapes import polygons_of, repaired_each

Points: TypeAlias = NDArray[np.float64]
Indices: TypeAlias = NDArray[np.intp]

_FEWEST_EDGES_TO_COMPILE = 200_000  # edges; with fewer, loading Numba takes longer than walking them in Python
_TOLERANCE = 0.3  # cells


def trace_cells(cells: NDArray[np.bool_]) -> MultiPolygon:
    """The cells that are set, where cell [y, x] is the square from (x, y) to (x + 1, y + 1)."""
    padded = np.pad(cells, 1).view(np.int8)
    # With the inside on the left, +1 marks a unit edge that runs towards larger x or y, and -1 one that runs back.
    along_x = padded[1:, :] - padded[:-1, :]
    along_y = (padded[:, :-1] - padded[:, 1:]).T
    corners = np.count_nonzero(along_x[:, 1:] != along_x[:, :-1])
    limits.check_limit(int(corners), limits.VERTICES, "corners in the outline")
    tails, heads = [], []
    for unit_edges, axes in ((along_x, slice(None)), (along_y, slice(None, None, -1))):
        changes = unit_edges[:, 1:] != unit_edges[:, :-1]
        line, first = np.nonzero(changes & (unit_edges[:, 1:] != 0))
        last = np.nonzero(changes & (unit_edges[:, :-1] != 0))[1]
        forward = unit_edges[line, first + 1] > 0
        tails.append(np.column_stack([np.where(forward, first, last), line])[:, axes])
        heads.append(np.column_stack([np.where(forward, last, first), line])[:, axes])
    tail, head = np.concatenate(tails), np.concatenate(heads)
    key = np.array([1, padded.shape[1]])
    return _enclosed(tail.astype(float), head.astype(float), tail @ key, head @ key)


def trace_faces(points: Points, corners: Indices, sizes: Indices) -> MultiPolygon:
    """The union of faces. Face i has the next `sizes[i]` of `corners`, which index `points`, in either direction."""
    distinct, renumbered = np.unique(
        np.ascontiguousarray(points + 0.0).view(np.complex128).ravel(), return_inverse=True
    )
    points, tails = distinct.view(np.float64).reshape(-1, 2), renumbered[corners]
    face = np.repeat(np.arange(len(sizes)), sizes)
    heads = tails[following_corners(sizes)]
    areas = _signed_areas(points[tails], points[heads], face)
    clockwise, proper = areas[face] < 0, tails != heads
    start, end = np.where(clockwise, heads, tails)[proper], np.where(clockwise, tails, heads)[proper]
    forth, back = start * len(points) + end, end * len(points) + start
    if len(np.unique(forth)) == len(forth):
        start, end = (ends[~np.isin(forth, back)] for ends in (start, end))
        try:
            region = _enclosed(points[start], points[end], start, end)
            if region.is_valid and np.isclose(region.area, np.abs(areas).sum(), rtol=1e-9, atol=0):
                return region
        except ValueError:
            pass
    # Faces overlap, or meet part of the way along an edge.
    faces = shapely.polygons(shapely.linearrings(points[tails], indices=face))
    return polygons_of(shapely.union_all(repaired_each(faces)))


def following_corners(sizes: Indices) -> Indices:
    """For each corner of faces laid end to end, the next corner of the same face."""
    ends = np.cumsum(sizes)
    following = np.arange(1, sizes.sum() + 1)
    following[ends - 1] = ends - sizes
    return following


def _enclosed(tails: Points, heads: Points, tail_ids: Indices, head_ids: Indices) -> MultiPolygon:
    """The region to the left of edges that do not cross. As many edges leave each vertex as reach it."""
    if not len(tails):
        return MultiPolygon()
    following, pinched = _link(heads - tails, tail_ids, head_ids)
    order, ring = _cycles(following)
    if len(pinched):
        # A valid ring does not touch itself: where one comes back to a vertex, close the loop there.
        ring_of = np.empty_like(ring)
        ring_of[order] = ring
        position = np.empty_like(order)
        position[order] = np.arange(len(order))
        visits = pinched[np.lexsort((position[pinched], head_ids[pinched], ring_of[pinched]))]
        fresh = (np.diff(ring_of[visits], prepend=-1) != 0) | (np.diff(head_ids[visits], prepend=-1) != 0)
        next_visit = following_corners(np.diff(np.flatnonzero(fresh), append=len(visits)))
        following[visits[next_visit]] = following[visits]
        order, ring = _cycles(following)
    return _assemble(tails[order], heads[order], ring)


def _link(steps: Points, tail_ids: Indices, head_ids: Indices) -> tuple[Indices, Indices]:
    """The edge that follows each edge, turning as far left as it can; and the edges that had a choice."""
    leaving, arriving = np.argsort(tail_ids, kind="stable"), np.argsort(head_ids, kind="stable")
    vertex = tail_ids[leaving]
    if not np.array_equal(vertex, head_ids[arriving]):
        raise ValueError("the outline is not closed")
    repeated = vertex[1:] == vertex[:-1]
    shared = np.flatnonzero(np.append(repeated, False) | np.append(False, repeated))
    following = np.empty_like(leaving)
    following[arriving] = leaving
    out, back, vertex = leaving[shared], arriving[shared], vertex[shared]
    if len(shared):
        out_angle = np.arctan2(steps[out, 1] + 0.0, steps[out, 0])
        back_angle = np.arctan2(0.0 - steps[back, 1], -steps[back, 0])
        by_out, by_back = np.lexsort((out_angle, vertex)), np.lexsort((back_angle, vertex))
        firsts = np.flatnonzero(np.diff(vertex, prepend=-1))
        sizes = np.diff(firsts, append=len(vertex))
        # Round a vertex, edges leave and arrive by turns, and each fan of the inside starts at one that leaves.
        wraps = np.repeat(back_angle[by_back][firsts] < out_angle[by_out][firsts], sizes)
        partner = np.where(wraps, following_corners(sizes), np.arange(len(vertex)))
        following[back[by_back][partner]] = out[by_out]
    return following, back


def _cycles(following: Indices) -> tuple[Indices, Indices]:
    """The edges, one cycle after another, and the number of the cycle that each place in that order belongs to."""
    if len(following) < _FEWEST_EDGES_TO_COMPILE:
        order, cycle = [0] * len(following), [0] * len(following)
        _walk(following.tolist(), order, cycle)
        return np.array(order), np.array(cycle)
    edges, cycles = np.empty_like(following), np.empty_like(following)
    _compiled_walk()(following.copy(), edges, cycles)
    return edges, cycles


def _walk(following: Any, order: Any, cycle: Any) -> None:
    """Fill `order` and `cycle`, using up `following`."""
    place, count = 0, 0
    for first in range(len(following)):
        if following[first] >= 0:
            edge = first
            while following[edge] >= 0:
                order[place], cycle[place] = edge, count
                place += 1
                after = following[edge]
                following[edge] = -1
                edge = after
            count += 1


@functools.cache
def _compiled_walk() -> Callable[[Indices, Indices, Indices], None]:
    from fieldcraft.jit.decorators import entry

    return entry(_walk)


def _assemble(tails: Points, heads: Points, ring: Indices) -> MultiPolygon:
    """Polygons from rings: anticlockwise ones are shells, and a hole goes to the smallest shell round it."""
    areas = _signed_areas(tails, heads, ring)
    rings: Any = shapely.linearrings(tails, indices=ring)
    shells, holes = np.flatnonzero(areas > 0), np.flatnonzero(areas < 0)
    if not len(shells):
        raise ValueError("the outline encloses nothing")
    shells = shells[np.argsort(-areas[shells], kind="stable")]
    owner = np.zeros(len(holes), np.intp)
    roomy = shells[1:][areas[shells[1:]] > -areas[holes].max(initial=-np.inf)]
    if len(roomy):
        first_edge = np.searchsorted(ring, holes)
        probes = (tails[first_edge] + heads[first_edge]) / 2
        near = np.flatnonzero(_near_boxes(probes, shapely.bounds(rings[roomy])))
        tree = shapely.STRtree(np.asarray(shapely.points(probes[near])))
        shell, hole = tree.query(np.asarray(shapely.polygons(rings[roomy])), predicate="contains")
        np.maximum.at(owner, near[hole], shell + 1)
    polygon = np.concatenate([np.arange(len(shells)), owner])
    order = np.argsort(polygon, kind="stable")
    polygons = shapely.polygons(rings[np.concatenate([shells, holes])[order]], indices=polygon[order])
    region: MultiPolygon = shapely.multipolygons(polygons)
    return region


def _near_boxes(points: Points, boxes: NDArray[np.float64]) -> NDArray[np.bool_]:
    """True for every point in one of `boxes`, and for few others. It spares making a Shapely point for each hole."""
    side = math.isqrt(4 * len(points)) + 1
    low, size = points.min(axis=0), np.ptp(points, axis=0).max() or 1.0
    (x, y), (x0, y0), (x1, y1) = (
        ((corner - low) / size * side).clip(0, side).astype(np.intp).T
        for corner in (points, boxes[:, :2], boxes[:, 2:])
    )
    steps = np.zeros((side + 2, side + 2), np.int32)
    for column, row, step in ((x0, y0, 1), (x1 + 1, y0, -1), (x0, y1 + 1, -1), (x1 + 1, y1 + 1, 1)):
        np.add.at(steps, (column, row), step)
    return np.asarray(steps.cumsum(axis=0).cumsum(axis=1)[x, y] > 0)


def _signed_areas(tails: Points, heads: Points, ring: Indices) -> NDArray[Any]:
    origin = tails[np.flatnonzero(np.diff(ring, prepend=-1))][ring]
    (ax, ay), (bx, by) = (tails - origin).T, (heads - origin).T
    return np.bincount(ring, ax * by - ay * bx) / 2


def smoothed(cells: MultiPolygon) -> MultiPolygon:
    """An outline traced from cells, with each step one cell high replaced by its middle.

    That keeps square corners, thin walls and, nearly, the area. Corners where walls touch stay, so no gap opens there.
    """
    if cells.is_empty:
        return cells
    rings, polygon = shapely.get_rings(shapely.get_parts(cells), return_index=True)
    points, ring = shapely.get_coordinates(rings, return_index=True)
    open_ = np.diff(ring, append=-1) == 0
    points, ring = points[open_], ring[open_]
    after = following_corners(np.bincount(ring))
    before = np.argsort(after)
    edge = points[after] - points
    turns_left = edge[before, 0] * edge[:, 1] > edge[before, 1] * edge[:, 0]
    is_step = (np.abs(edge).sum(axis=1) == 1) & (turns_left != turns_left[after])
    _, same, uses = np.unique(points.view(np.complex128).ravel(), return_inverse=True, return_counts=True)
    pinned = uses[same] > 1

    kept = np.column_stack([pinned | ~(is_step | is_step[before]), is_step]).ravel()
    points = np.column_stack([points, points + edge / 2]).reshape(-1, 2)[kept]
    ring, pinned = np.repeat(ring, 2)[kept], np.column_stack([pinned, np.zeros_like(pinned)]).ravel()[kept]
    for outline, index in (_straightened(points, ring, pinned), (points, ring)):
        outlines: Any = shapely.linearrings(outline, indices=index)
        result: MultiPolygon = shapely.multipolygons(shapely.polygons(outlines, indices=polygon))
        if result.is_valid:
            return result
    return cells


def _straightened(points: Points, ring: Indices, pinned: np.ndarray) -> tuple[Points, Indices]:
    """Drop the points that hardly bend the outline, simplifying it arc by arc between those that must stay."""
    starts = pinned | (np.diff(ring, prepend=-1) != 0)
    arc = np.cumsum(starts) - 1
    lasts = np.flatnonzero(np.append(starts[1:], True))
    ends = points[following_corners(np.bincount(ring))[lasts]]
    arcs = shapely.linestrings(
        np.insert(points, lasts + 1, ends, axis=0), indices=np.insert(arc, lasts + 1, arc[lasts])
    )
    simple, index = shapely.get_coordinates(
        shapely.simplify(arcs, _TOLERANCE, preserve_topology=False), return_index=True
    )
    open_ = np.diff(index, append=-1) == 0
    return simple[open_], ring[starts][index[open_]]
