"""This module finds the face that holds a point, through a uniform grid that lists the faces touching each cell."""

import math

from fieldcraft.jit.decorators import kernel
from fieldcraft.navmesh.mesh import NONE, Mesh, head, inset, tail
from fieldcraft.primitives.geometry import Point, along, distance_squared, left_of, nearest_on_segment, sub
from fieldcraft.primitives.tables import Row, Table, wide

NOISE = 2.0**-12  # rounding error, in tolerances


@kernel
def depth(edges: Table, face: int, p: Point) -> float:
    """How far p lies inside the face; negative outside it."""
    return min(inset(edges, 3 * face, p), inset(edges, 3 * face + 1, p), inset(edges, 3 * face + 2, p))


@kernel
def faces_near(mesh: Mesh, p: Point) -> tuple[int, int]:
    """The stretch of `mesh.cells` that lists the faces in the cell of p; an empty one off the grid."""
    grid = mesh.frame[0]
    column, row = (p[0] - grid.left) * grid.cells_per_unit, (p[1] - grid.bottom) * grid.cells_per_unit
    if not (0.0 <= column < grid.columns and 0.0 <= row < grid.rows):
        return 0, 0
    return faces_in(mesh, int(row), int(column))


@kernel
def faces_in(mesh: Mesh, row: int, column: int) -> tuple[int, int]:
    at = 2 * (row * mesh.frame[0].columns + column)
    return wide(mesh.cells[at]), wide(mesh.cells[at + 1])


@kernel
def locate(mesh: Mesh, p: Point) -> int:
    """The unblocked face that holds p, its outline included, or NONE.

    A point that several faces share goes to the one towards +x and +y, as a grid's corner belongs to its own cell.
    """
    near = mesh.frame[0].tolerance
    nudged = (p[0] + 8.0 * near, p[1] + 7.0 * near)
    best, best_lean = NONE, -math.inf
    first, end = faces_near(mesh, p)
    for k in range(first, end):
        face: int = mesh.cells[k]
        inside = depth(mesh.edges, face, p)
        if inside >= -near and mesh.weights[face] < math.inf:
            if inside > near:
                return face
            lean = depth(mesh.edges, face, nudged)
            if lean > best_lean and within_box(mesh.edges, face, p, 2.0 * near):
                if lean > near:
                    return face
                # The true distance, so that the nearest ground does not depend on how it is cut into faces.
                lean = lean if lean >= 0.0 else -_distance_to(mesh.edges, face, nudged)
                if lean > best_lean:
                    best, best_lean = face, lean
    return best


@kernel
def _distance_to(edges: Table, face: int, p: Point) -> float:
    least = math.inf
    for e in range(3 * face, 3 * face + 3):
        least = min(least, distance_squared(p, nearest_on_segment(p, tail(edges, e), head(edges, e))))
    return math.sqrt(least)


@kernel
def clamp_to_face(mesh: Mesh, face: int, p: Point) -> Point:
    """p, which `locate` put in `face`, on the floor for certain: a point within the tolerance may be just outside."""
    edges, tolerance = mesh.edges, mesh.frame[0].tolerance
    for e in range(3 * face, 3 * face + 3):
        inside = inset(edges, e, p)
        if inside <= tolerance:
            for end in (tail(edges, e), head(edges, e)):
                if distance_squared(p, end) <= 16.0 * tolerance * tolerance:
                    return end
            if inside < -0.25 * NOISE * tolerance:
                p = along(p, left_of(sub(head(edges, e), tail(edges, e))), -inside / edges[e].length)
    return p


@kernel
def within_box(edges: Table, face: int, p: Point, margin: float) -> bool:
    """The sides of a sliver stay within the tolerance of each other far beyond its tip."""
    a, b, c = tail(edges, 3 * face), tail(edges, 3 * face + 1), tail(edges, 3 * face + 2)
    in_x = min(a[0], b[0], c[0]) - margin <= p[0] <= max(a[0], b[0], c[0]) + margin
    return in_x and min(a[1], b[1], c[1]) - margin <= p[1] <= max(a[1], b[1], c[1]) + margin


@kernel
def row_span(edges: Table, grid: Row, face: int) -> tuple[int, int]:
    """The first and last row of the grid that the face touches."""
    a, b, c = edges[3 * face].y, edges[3 * face + 1].y, edges[3 * face + 2].y
    low, high = min(a, b, c) - 2.0 * grid.tolerance, max(a, b, c) + 2.0 * grid.tolerance
    return int((low - grid.bottom) * grid.cells_per_unit), int((high - grid.bottom) * grid.cells_per_unit)


@kernel
def cell_span(edges: Table, grid: Row, face: int, row: int) -> tuple[int, int]:
    """The first and last cell that the face touches in one row of the grid."""
    margin = 3.0 * grid.tolerance
    low = grid.bottom + row / grid.cells_per_unit - margin
    high = grid.bottom + (row + 1) / grid.cells_per_unit + margin
    left, right = math.inf, -math.inf
    for e in range(3 * face, 3 * face + 3):
        a, b = tail(edges, e), head(edges, e)
        if low <= a[1] <= high:
            left, right = min(left, a[0]), max(right, a[0])
        for y in (low, high):
            if (a[1] < y) != (b[1] < y):
                x = a[0] + (b[0] - a[0]) * (y - a[1]) / (b[1] - a[1])
                left, right = min(left, x), max(right, x)
    first = row * grid.columns
    return (
        first + int((left - margin - grid.left) * grid.cells_per_unit),
        first + int((right + margin - grid.left) * grid.cells_per_unit),
    )
