"""This module finds what a point sees, by triangular expansion (Bungiu, Hemmer, Hershberger, Huang and Kröller, 2014).

Wedges of sight are followed from face to face, the right one first, so the walls in view come out in order of angle.
"""

import numpy as np

from fieldcraft.jit.decorators import kernel
from fieldcraft.navmesh.locate import depth, locate
from fieldcraft.navmesh.mesh import NONE, Mesh, arriving_wall, head, tail, wall_normal
from fieldcraft.navmesh.nearest import step_inside
from fieldcraft.primitives.geometry import (
    Point,
    add,
    along,
    cross,
    distance,
    distance_squared,
    lerp,
    nearest_on_segment,
    ray_crossing,
    sub,
    unit,
)
from fieldcraft.primitives.tables import Row, Table, row_type

# Two rays from the eye, as offsets, and the edge that they have come to.
WEDGE = row_type(right_x=np.float64, right_y=np.float64, left_x=np.float64, left_y=np.float64, edge=np.int64)


def new_wedges(mesh: Mesh) -> tuple[Table, Table]:
    """The two tables that `sweep` needs."""
    return np.empty(len(mesh.edges) + 4, WEDGE), np.empty(len(mesh.edges) + 4, WEDGE)


@kernel
def sweep(mesh: Mesh, pending: Table, walls: Table, p: Point, reach: float) -> tuple[int, Point]:
    """List in `walls` the wedges that end the view from p. Returns their count, and the eye: p, moved off any edge."""
    (face, eye), edges, size, count = _viewpoint(mesh, p), mesh.edges, 0, 0
    if face == NONE:
        return 0, p
    for e in range(3 * face + 2, 3 * face - 1, -1):
        size = _push(pending, size, e, sub(tail(edges, e), eye), sub(head(edges, e), eye))
    while size > 0 and count < len(walls):
        size -= 1
        wedge = pending[size]
        e, right, left = wedge.edge, (wedge.right_x, wedge.right_y), (wedge.left_x, wedge.left_y)
        a, b, twin = tail(edges, e), head(edges, e), edges[e].twin
        if twin == NONE or size + 2 > len(pending) or distance_squared(eye, nearest_on_segment(eye, a, b)) > reach**2:
            count = _push(walls, count, e, right, left)
            continue
        apex = sub(tail(edges, edges[twin].prev), eye)
        past_right, before_left = cross(right, apex) > 0.0, cross(apex, left) > 0.0
        if before_left or not past_right:
            size = _push(pending, size, edges[twin].prev, apex if past_right else right, left)
        if past_right:
            size = _push(pending, size, edges[twin].next, right, apex if before_left else left)
    return count, eye


@kernel
def wall_ends(edges: Table, wedge: Row, eye: Point) -> tuple[Point, Point]:
    """Where a wedge's right and left rays meet its edge."""
    a, b = tail(edges, wedge.edge), head(edges, wedge.edge)
    right = ray_crossing(sub(a, eye), sub(b, a), (wedge.right_x, wedge.right_y))
    return lerp(a, b, right), lerp(a, b, ray_crossing(sub(a, eye), sub(b, a), (wedge.left_x, wedge.left_y)))


@kernel
def _viewpoint(mesh: Mesh, p: Point) -> tuple[int, Point]:
    """A face, and a point just inside it from which to see what p sees."""
    face, edges, tolerance = locate(mesh, p), mesh.edges, mesh.frame[0].tolerance
    if face == NONE or depth(edges, face, p) >= tolerance:
        return face, p
    for e in range(3 * face, 3 * face + 3):
        corner = mesh.vertices[edges[e].vertex]
        if corner.on_wall and distance(p, tail(edges, e)) <= tolerance:  # step off both walls, to see along each
            inward = add(wall_normal(edges, corner.edge), wall_normal(edges, arriving_wall(edges, corner.edge)))
            moved = along(p, unit(inward), 16.0 * tolerance)
            beside = locate(mesh, moved)
            if beside != NONE:
                return beside, step_inside(edges, beside, moved, 2.0 * tolerance)
    return face, step_inside(edges, face, p, 2.0 * tolerance)


@kernel
def _push(wedges: Table, size: int, edge: int, right: Point, left: Point) -> int:
    wedge = wedges[size]
    wedge.edge, wedge.right_x, wedge.right_y, wedge.left_x, wedge.left_y = edge, right[0], right[1], left[0], left[1]
    return size + 1
