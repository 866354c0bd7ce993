"""This module tests segments against triangles in space, through a bounding volume hierarchy (BVH).

The tree is built by the binned surface area heuristic (Wald, "On fast Construction of SAH-based Bounding Volume
Hierarchies", 2007). Its nodes lie in depth-first order, each with a link past its subtree, so a walk needs no stack.
Triangles block from both sides, and no segment slips between two that share an edge or a corner (Woop, Benthin and
Wald, "Watertight Ray/Triangle Intersection", 2013).
"""

import math
from typing import NamedTuple

import numpy as np

from fieldcraft.jit.decorators import entry, kernel
from fieldcraft.navmesh.mesh import NONE
from fieldcraft.primitives.geometry import Point3
from fieldcraft.primitives.tables import Floats, Ints, Table, row_type

NODE = row_type(
    box=(np.float32, 6),  # the least x, y and z, then the greatest
    skip=np.int32,  # the first node after its subtree
    first=np.int32,  # its triangles end at the next node's `first`, so only a leaf has any
)
_BINS = 16
_LARGEST_LEAF = 8
_NODE_COST = 0.7  # of testing a box, where a triangle costs 1
_TOUCH = 1e-9  # a surface within this share of a segment's end does not block it


class Bvh(NamedTuple):
    nodes: Table  # and one more, which ends the last leaf. Without triangles there are none.
    triangles: Floats  # (n, 3, 3), in the order of the leaves


NO_BVH = Bvh(np.zeros(0, NODE), np.zeros((0, 3, 3)))


class _Ray(NamedTuple):
    """A segment, with what each test of a box or a triangle would otherwise work out again."""

    start: Point3
    inverse: Point3  # of its extent along each axis
    near: tuple[int, int, int]  # where in a box the side is that it meets first
    far: tuple[int, int, int]
    axes: tuple[int, int, int]  # the last is the one that it runs furthest along
    origin: Point3  # `start`, in the order of `axes`
    shear: Point3  # maps it onto the last axis, from 0 to 1


@kernel
def has_triangles(bvh: Bvh) -> bool:
    return len(bvh.nodes) > 0


@kernel
def is_clear(bvh: Bvh, a: Point3, b: Point3) -> bool:
    """Whether no triangle lies between a and b. One that only touches an end, or runs along the way, does not count."""
    return not has_triangles(bvh) or _cast(bvh, _ray(a, b), 1.0)[1] == NONE


@kernel
def first_hit(bvh: Bvh, a: Point3, b: Point3) -> tuple[float, int]:
    """The share of the way from a to b at which a triangle first blocks it, and that one's row; or 1 and NONE."""
    return _cast(bvh, _ray(a, b), 0.0)


@kernel
def early_hit(bvh: Bvh, a: Point3, b: Point3, early: float, likely: int) -> tuple[float, int]:
    """As `first_hit`, but any hit before the share `early` will do. The triangle `likely`, or NONE, is tried first."""
    ray = _ray(a, b)
    share = math.inf if likely == NONE else _share_to(ray, bvh.triangles, likely)
    return (share, likely) if _TOUCH < share < min(early, 1.0 - _TOUCH) else _cast(bvh, ray, early)


@kernel
def _cast(bvh: Bvh, ray: _Ray, early: float) -> tuple[float, int]:
    nodes, (x, y, z), (u, v, w) = bvh.nodes, ray.start, ray.inverse
    (near_x, near_y, near_z), (far_x, far_y, far_z) = ray.near, ray.far
    nearest, hit, i = 1.0 - _TOUCH, NONE, 0
    while i < len(nodes) - 1:
        node = nodes[i]
        enter = _later(
            _later((node.box[near_x] - x) * u, (node.box[near_y] - y) * v), _later((node.box[near_z] - z) * w, 0.0)
        )
        leave = _sooner(
            _sooner((node.box[far_x] - x) * u, (node.box[far_y] - y) * v), _sooner((node.box[far_z] - z) * w, nearest)
        )
        if enter > leave:
            i = node.skip
            continue
        for triangle in range(node.first, nodes[i + 1].first):
            share = _share_to(ray, bvh.triangles, triangle)
            if _TOUCH < share < nearest:
                if share < early:
                    return share, triangle
                nearest, hit = share, triangle
        i += 1
    return (1.0 if hit == NONE else nearest), hit


@kernel
def _ray(a: Point3, b: Point3) -> _Ray:
    dx, dy, dz = b[0] - a[0], b[1] - a[1], b[2] - a[2]
    u, v, w = _inverse(dx), _inverse(dy), _inverse(dz)
    near = (0 if u > 0.0 else 3, 1 if v > 0.0 else 4, 2 if w > 0.0 else 5)
    far = (3 - near[0], 5 - near[1], 7 - near[2])
    if abs(dx) >= max(abs(dy), abs(dz)):
        return _Ray(a, (u, v, w), near, far, (1, 2, 0), (a[1], a[2], a[0]), (dy * u, dz * u, u))
    if abs(dy) >= abs(dz):
        return _Ray(a, (u, v, w), near, far, (2, 0, 1), (a[2], a[0], a[1]), (dz * v, dx * v, v))
    return _Ray(a, (u, v, w), near, far, (0, 1, 2), a, (dx * w, dy * w, w))


@kernel
def _inverse(extent: float) -> float:
    """Never infinite, since infinity times zero is not a number."""
    return 1.0 / extent if abs(extent) > 1e-150 else 1e150


@kernel
def _later(a: float, b: float) -> float:
    return a if a > b else b  # unlike `max`, this is one instruction


@kernel
def _sooner(a: float, b: float) -> float:
    return a if a < b else b


@kernel
def _sheared(ray: _Ray, triangles: Floats, triangle: int, corner: int) -> Point3:
    depth = triangles[triangle, corner, ray.axes[2]] - ray.origin[2]
    x = triangles[triangle, corner, ray.axes[0]] - ray.origin[0] - ray.shear[0] * depth
    y = triangles[triangle, corner, ray.axes[1]] - ray.origin[1] - ray.shear[1] * depth
    return x, y, depth


@kernel
def _share_to(ray: _Ray, triangles: Floats, triangle: int) -> float:
    """Where the ray's line meets a triangle, or infinity. Neighbours get exactly opposite areas for their edge."""
    p = _sheared(ray, triangles, triangle, 0)
    q = _sheared(ray, triangles, triangle, 1)
    r = _sheared(ray, triangles, triangle, 2)
    u, v, w = q[0] * r[1] - q[1] * r[0], r[0] * p[1] - r[1] * p[0], p[0] * q[1] - p[1] * q[0]
    if ((u < 0.0) | (v < 0.0) | (w < 0.0)) == ((u > 0.0) | (v > 0.0) | (w > 0.0)):  # outside, or seen edge on
        return math.inf
    return (u * p[2] + v * q[2] + w * r[2]) * ray.shear[2] / (u + v + w)


def build_bvh(triangles: Floats) -> Bvh:
    """The tree over an (n, 3, 3) array of finite corners. Without any it is `NO_BVH`, and nothing is compiled."""
    triangles = np.asarray(triangles, np.float64).reshape(-1, 3, 3)
    if not (count := len(triangles)):
        return NO_BVH
    margin = 1e-6 * float(np.abs(triangles).max()) + 1e-30  # more than rounding to 32 bits takes away
    bounds = np.hstack([triangles.min(axis=1) - margin, triangles.max(axis=1) + margin])
    order, nodes = np.arange(count, dtype=np.int32), np.zeros(2 * count, NODE)
    used = _build(bounds, order, nodes, np.zeros((count + 1, 2), np.int32), np.zeros((_BINS + 1, 8)))
    nodes = nodes[: used + 1].copy()
    nodes["first"][used] = count
    nodes["skip"] = np.searchsorted(nodes["first"], nodes["skip"])
    return Bvh(nodes, triangles[order])


# A row of `bins` is a box, then how many triangles it holds, then the cost of all the bins from it onwards.
_COUNT, _REST = 6, 7
_SUM = _BINS  # the row in which boxes are added up


@entry
def _build(bounds: Floats, order: Ints, nodes: Table, stack: Ints, bins: Floats) -> int:
    """Sort `order` into leaves and fill `nodes`, with the end of its triangles as each `skip`. Returns how many."""
    stack[0, 0], stack[0, 1] = 0, len(order)
    used, waiting = 0, 1
    while waiting:
        waiting -= 1
        first, end = stack[waiting, 0], stack[waiting, 1]
        _empty(bins, _SUM)
        for k in range(first, end):
            _grow(bins, _SUM, bounds, order[k])
        for side in range(6):
            nodes[used].box[side] = bins[_SUM, side]
        nodes[used].first, nodes[used].skip = first, end
        used += 1
        middle = _split(bounds, order, first, end, bins)
        if middle != NONE:
            stack[waiting, 0], stack[waiting + 1, 0], stack[waiting + 1, 1] = middle, first, middle
            waiting += 2
    return used


@kernel
def _split(bounds: Floats, order: Ints, first: int, end: int, bins: Floats) -> int:
    """Part a node's triangles where that is cheapest. Returns where the second part starts, or NONE for a leaf."""
    count = end - first
    least = _area(bins, _SUM) * (count - 2.0 * _NODE_COST) if count <= _LARGEST_LEAF else math.inf
    best_axis, best_bin, best_low, best_scale = NONE, 0, 0.0, 0.0
    for axis in range(3):
        low, high = math.inf, -math.inf
        for k in range(first, end):
            centre = _centre(bounds, order[k], axis)
            low, high = min(low, centre), max(high, centre)
        if high - low < 1e-100:
            continue
        scale = (_BINS - 0.001) / (high - low)
        for row in range(_BINS):
            _empty(bins, row)
        for k in range(first, end):
            row = int((_centre(bounds, order[k], axis) - low) * scale)
            _grow(bins, row, bounds, order[k])
            bins[row, _COUNT] += 1.0
        cost, last_bin = _cheapest_cut(bins)
        if cost < least:
            least, best_axis, best_bin, best_low, best_scale = cost, axis, last_bin, low, scale
    if best_axis == NONE:
        return NONE
    middle = first
    for k in range(first, end):
        if int((_centre(bounds, order[k], best_axis) - best_low) * best_scale) <= best_bin:
            order[k], order[middle] = order[middle], order[k]
            middle += 1
    return middle


@kernel
def _cheapest_cut(bins: Floats) -> tuple[float, int]:
    """The least sum of area times count over the two sides of a cut, and the last bin before that cut."""
    _empty(bins, _SUM)
    count = 0.0
    for row in range(_BINS - 1, 0, -1):
        _grow(bins, _SUM, bins, row)
        count += bins[row, _COUNT]
        bins[row, _REST] = _area(bins, _SUM) * count
    _empty(bins, _SUM)
    count, least, best = 0.0, math.inf, 0
    for row in range(_BINS - 1):
        _grow(bins, _SUM, bins, row)
        count += bins[row, _COUNT]
        cost = _area(bins, _SUM) * count + bins[row + 1, _REST]
        if cost < least:
            least, best = cost, row
    return least, best


@kernel
def _centre(bounds: Floats, triangle: int, axis: int) -> float:
    centre: float = 0.5 * (bounds[triangle, axis] + bounds[triangle, axis + 3])
    return centre


@kernel
def _empty(boxes: Floats, row: int) -> None:
    for axis in range(3):
        boxes[row, axis], boxes[row, axis + 3] = math.inf, -math.inf
    boxes[row, _COUNT] = 0.0


@kernel
def _grow(boxes: Floats, row: int, others: Floats, other: int) -> None:
    for axis in range(3):
        boxes[row, axis] = min(boxes[row, axis], others[other, axis])
        boxes[row, axis + 3] = max(boxes[row, axis + 3], others[other, axis + 3])


@kernel
def _area(boxes: Floats, row: int) -> float:
    """Half of a box's surface, to which the chance that a random ray meets it is proportional."""
    x, y, z = boxes[row, 3] - boxes[row, 0], boxes[row, 4] - boxes[row, 1], boxes[row, 5] - boxes[row, 2]
    area: float = x * y + y * z + z * x
    return area
