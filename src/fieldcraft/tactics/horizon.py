"""What one point sees of many: the walls round it in order of angle, and points filed in bands to test against them.

Angles are measured round a diamond, from 0 to 4, which keeps their order and needs no trigonometry.
"""

import math
from typing import NamedTuple

import numpy as np

from fieldcraft.core.geometry import Point, cross, distance_squared, nearest_on_segment, orient, sub
from fieldcraft.core.kernel import kernel
from fieldcraft.core.tables import Floats, Ints, Table, row_type
from fieldcraft.mesh.locate import depth, locate
from fieldcraft.mesh.mesh import NONE, Mesh, head, tail
from fieldcraft.mesh.nearest import step_inside

_WEDGE = row_type(right_x=np.float64, right_y=np.float64, left_x=np.float64, left_y=np.float64, edge=np.int64)
_ARC = row_type(angle=np.float64, ax=np.float64, ay=np.float64, bx=np.float64, by=np.float64)


class Horizon(NamedTuple):
    """Scratch."""

    wedges: Table  # still to be followed
    arcs: Table  # each a wall, and the angle at which it comes into view
    found: Ints  # the points seen


class Bands(NamedTuple):
    points: Floats  # by band, then by x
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


def new_horizon(seeing: Mesh, bands: Bands) -> Horizon:
    size = len(seeing.edges) + 4
    return Horizon(np.empty(size, _WEDGE), np.empty(size, _ARC), np.empty(len(bands.points), np.int32))


@kernel
def look_round(seeing: Mesh, horizon: Horizon, bands: Bands, eye: Point, reach: float) -> int:
    """List the points that `eye` sees within `reach` in `horizon.found`, in order, and return how many there are."""
    face = locate(seeing, eye)
    if face == NONE:
        return 0
    tolerance = seeing.frame[0].tolerance
    if depth(seeing.edges, face, eye) < tolerance:
        eye = step_inside(seeing.edges, face, eye, 2.0 * tolerance)
    arcs, count = horizon.arcs, _sweep(seeing.edges, horizon, face, eye, reach)
    left, bottom, right, top = _extent(arcs, count, eye, reach)
    zero = _angle(sub(tail(seeing.edges, 3 * face), eye))
    points, found = bands.points, 0
    first_band = int(max(0.0, (bottom - bands.bottom) / bands.height))
    for band in range(first_band, int(min((top - bands.bottom) / bands.height + 1.0, len(bands.starts) - 1.0))):
        for k in range(_first_beyond(points, bands.starts[band], bands.starts[band + 1], left), bands.starts[band + 1]):
            p = (points[k, 0], points[k, 1])
            if p[0] > right:
                break
            if distance_squared(p, eye) <= reach * reach:
                arc = arcs[_arc_at(arcs, count, _since(zero, sub(p, eye)))]
                horizon.found[found] = k
                found += orient((arc.ax, arc.ay), (arc.bx, arc.by), p) >= 0.0
    return found


@kernel
def _sweep(edges: Table, horizon: Horizon, face: int, eye: Point, reach: float) -> int:
    """Follow wedges from face to face, the right one first, so the walls come out in order. Returns their count."""
    wedges, arcs, size, count = horizon.wedges, horizon.arcs, 0, 0
    for e in range(3 * face + 2, 3 * face - 1, -1):
        size = _push(wedges, size, e, sub(tail(edges, e), eye), sub(head(edges, e), eye))
    zero, angle = _angle(sub(tail(edges, 3 * face), eye)), 0.0
    while size > 0 and count < len(arcs):
        size -= 1
        wedge = wedges[size]
        e, right, left = wedge.edge, (wedge.right_x, wedge.right_y), (wedge.left_x, wedge.left_y)
        a, b, twin = tail(edges, e), head(edges, e), edges[e].twin
        if twin == NONE or size + 2 > len(wedges) or distance_squared(eye, nearest_on_segment(eye, a, b)) > reach**2:
            since = _since(zero, right)
            if since > angle and since - angle <= 2.0:  # rounding must neither turn back nor wrap round
                angle = since
            arc = arcs[count]
            arc.angle, arc.ax, arc.ay, arc.bx, arc.by = angle, a[0], a[1], b[0], b[1]
            count += 1
            continue
        apex = sub(tail(edges, edges[twin].prev), eye)
        past_right, before_left = cross(right, apex) > 0.0, cross(apex, left) > 0.0
        if before_left or not past_right:
            size = _push(wedges, size, edges[twin].prev, apex if past_right else right, left)
        if past_right:
            size = _push(wedges, size, edges[twin].next, right, apex if before_left else left)
    return count


@kernel
def _push(wedges: Table, size: int, edge: int, right: Point, left: Point) -> int:
    wedge = wedges[size]
    wedge.edge, wedge.right_x, wedge.right_y, wedge.left_x, wedge.left_y = edge, right[0], right[1], left[0], left[1]
    return size + 1


@kernel
def _extent(arcs: Table, count: int, eye: Point, reach: float) -> tuple[float, float, float, float]:
    left, bottom, right, top = math.inf, math.inf, -math.inf, -math.inf
    for k in range(count):
        arc = arcs[k]
        left, right = min(left, min(arc.ax, arc.bx)), max(right, max(arc.ax, arc.bx))
        bottom, top = min(bottom, min(arc.ay, arc.by)), max(top, max(arc.ay, arc.by))
    return max(left, eye[0] - reach), max(bottom, eye[1] - reach), min(right, eye[0] + reach), min(top, eye[1] + reach)


@kernel
def _angle(v: Point) -> float:
    slant = v[0] / (abs(v[0]) + abs(v[1]) + 1e-300)
    return 1.0 - slant if v[1] >= 0.0 else 3.0 + slant


@kernel
def _since(zero: float, v: Point) -> float:
    angle = _angle(v) - zero
    return angle + 4.0 if angle < 0.0 else angle


@kernel
def _arc_at(arcs: Table, count: int, angle: float) -> int:
    low = 0
    while count > 1:
        half = count >> 1
        low += half * (arcs[low + half].angle <= angle)
        count -= half
    return low


@kernel
def _first_beyond(points: Floats, low: int, high: int, x: float) -> int:
    while low < high:
        middle = (low + high) >> 1
        if points[middle, 0] < x:
            low = middle + 1
        else:
            high = middle
    return low
