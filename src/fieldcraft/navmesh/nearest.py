"""This module finds the nearest wall to a point, the nearest point of the floor, and a point's connected component."""

import math

from fieldcraft.jit.decorators import Direct, entry, kernel
from fieldcraft.navmesh.locate import faces_in, locate
from fieldcraft.navmesh.mesh import NONE, Mesh, head, tail
from fieldcraft.primitives.geometry import Point, distance, distance_squared, lerp, nearest_on_segment, orient
from fieldcraft.primitives.tables import Table

ANY = -1  # component


def component_at(mesh: Mesh, x: float, y: float) -> int:
    """The connected part of the mesh that holds the point, or NONE."""
    return _COMPONENT_AT.call(mesh, (float(x), float(y)))


def nearest_border(mesh: Mesh, x: float, y: float, component: int) -> tuple[int, Point, Point]:
    """The nearest wall of a component, or NONE; its nearest point; and one beside that, surely on the floor."""
    return _NEAREST_BORDER.call(mesh, (float(x), float(y)), int(component))


@entry
def _component_at(mesh: Mesh, p: Point) -> int:
    face = locate(mesh, p)
    return NONE if face == NONE else mesh.edges[3 * face].component + 0


@entry
def _nearest_border(mesh: Mesh, p: Point, component: int) -> tuple[int, Point, Point]:
    wall = nearest_wall(mesh, p, component)
    if wall == NONE:
        return wall, p, p
    foot = nearest_on_segment(p, tail(mesh.edges, wall), head(mesh.edges, wall))
    inside = step_inside(mesh.edges, mesh.edges[wall].face, foot, 4.0 * mesh.frame[0].tolerance)
    return wall, foot, inside


_COMPONENT_AT, _NEAREST_BORDER = Direct(_component_at), Direct(_nearest_border)


@kernel
def nearest_wall(mesh: Mesh, p: Point, component: int) -> int:
    """The nearest edge of an open face without a twin, or NONE. Searches the grid in growing square rings."""
    grid, edges = mesh.frame[0], mesh.edges
    column = int(min(max((p[0] - grid.left) * grid.cells_per_unit, 0.0), grid.columns - 1.0))
    row = int(min(max((p[1] - grid.bottom) * grid.cells_per_unit, 0.0), grid.rows - 1.0))
    best, least = NONE, math.inf
    for ring in range(max(grid.columns, grid.rows)):
        for r in range(max(row - ring, 0), min(row + ring + 1, grid.rows)):
            for c in range(column - ring, column + ring + 1, 1 if abs(r - row) == ring else 2 * ring):
                if 0 <= c < grid.columns:
                    first, end = faces_in(mesh, r, c)
                    for k in range(first, end):
                        for e in range(3 * mesh.cells[k], 3 * mesh.cells[k] + 3):
                            own = edges[e].component
                            if edges[e].twin == NONE and own != NONE and (component == ANY or own == component):
                                gap = distance_squared(p, nearest_on_segment(p, tail(edges, e), head(edges, e)))
                                if gap < least:
                                    best, least = e, gap
        if least <= (ring / grid.cells_per_unit) ** 2:
            break
    return best


@kernel
def step_inside(edges: Table, face: int, p: Point, margin: float) -> Point:
    """p, a point of the face, moved towards its incentre until it is `margin` inside, if a short move can do that."""
    a, b, c = tail(edges, 3 * face), tail(edges, 3 * face + 1), tail(edges, 3 * face + 2)
    ab, bc, ca = edges[3 * face].length, edges[3 * face + 1].length, edges[3 * face + 2].length
    perimeter = ab + bc + ca
    centre = lerp(lerp(a, b, ca / (bc + ca)), c, ab / perimeter)
    inradius = max(orient(a, b, c) / perimeter, margin)
    return lerp(p, centre, min(margin / inradius, 256.0 * margin / max(distance(p, centre), margin)))
