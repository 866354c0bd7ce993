"""This module carves shapes into a navmesh in place.

It splits faces along a shape's outline until the shape is a set of whole faces, gives those faces the weight of the
topmost shape, and walls off the ones that are blocked.
"""

import math
from typing import NamedTuple

import numpy as np

from fieldcraft.jit.decorators import entry, kernel
from fieldcraft.navmesh.locate import depth
from fieldcraft.navmesh.mesh import NONE, Mesh, head, inset, tail
from fieldcraft.primitives.geometry import Point, distance, dot, lerp, orient, sub
from fieldcraft.primitives.tables import Floats, Ints, Row, Table, row_type

LINK = row_type(
    across=np.int32,  # the twin, as if nothing were blocked
    site=np.int32,  # the tail, as if nothing were blocked
)
PIECE = row_type(
    plain=np.float64,  # the weight under all the shapes
    touched=np.bool_,
    walk=np.int64,  # the last walk of the grid that came to it
)
USED = row_type(faces=np.int64, vertices=np.int64, touched=np.int64, walks=np.int64)

_MARGIN = 8  # rows that one split may need


class Cuts(NamedTuple):
    """What it takes to alter a mesh whose tables have rows to spare."""

    siblings: Ints  # chains the pieces of a face, which is all that the mesh's grid knows of
    links: Table  # for each half-edge
    pieces: Table  # for each face
    copies: Ints  # chains the vertices at one site: where blocked ground parts its fan, each part has its own
    touched: Ints  # the faces that the latest change has cut or repainted
    used: Table  # one row: how many rows of each kind are in use


@kernel
def cell_range(grid: Row, a: Point, b: Point) -> tuple[int, int, int, int]:
    """The first and last column, and the first and last row, of the grid under the box with corners a and b."""
    margin = 4.0 * grid.tolerance
    left, right = min(a[0], b[0]) - margin - grid.left, max(a[0], b[0]) + margin - grid.left
    bottom, top = min(a[1], b[1]) - margin - grid.bottom, max(a[1], b[1]) + margin - grid.bottom
    columns, rows, density = float(grid.columns), float(grid.rows), grid.cells_per_unit
    return (
        int(min(max(left * density, 0.0), columns)),
        int(max(min(right * density, columns - 1.0), -1.0)),
        int(min(max(bottom * density, 0.0), rows)),
        int(max(min(top * density, rows - 1.0), -1.0)),
    )


@kernel
def touch(cuts: Cuts, face: int) -> None:
    if not cuts.pieces[face].touched:
        cuts.pieces[face].touched = True
        cuts.touched[cuts.used[0].touched] = face
        cuts.used[0].touched += 1


@kernel
def unvisited(cuts: Cuts, face: int) -> int:
    """The face, or NONE if this walk of the grid has met it already, in another cell."""
    is_new = cuts.pieces[face].walk != cuts.used[0].walks
    cuts.pieces[face].walk = cuts.used[0].walks
    return face if is_new else NONE


@kernel
def _is_clear_of(edges: Table, face: int, p: Point, q: Point, margin: float) -> bool:
    """Whether the boxes round the face and round pq lie apart."""
    a, b, c = tail(edges, 3 * face), tail(edges, 3 * face + 1), tail(edges, 3 * face + 2)
    gap_x = max(min(a[0], b[0], c[0]) - max(p[0], q[0]), min(p[0], q[0]) - max(a[0], b[0], c[0]))
    gap_y = max(min(a[1], b[1], c[1]) - max(p[1], q[1]), min(p[1], q[1]) - max(a[1], b[1], c[1]))
    return max(gap_x, gap_y) > margin


@kernel
def cut_along(mesh: Mesh, cuts: Cuts, p: Point, q: Point, follows: bool) -> bool:
    """Make the segment pq, wherever it is on the mesh, a run of edges. False if the tables are full.

    `follows` says that the last cut ended at p.
    """
    grid = mesh.frame[0]
    for stage in range(1 if follows else 0, 3):  # a vertex at p, one at q, then one on each edge between
        a, b = (p, p) if stage == 0 else (q, q) if stage == 1 else (p, q)
        first_column, last_column, first_row, last_row = cell_range(grid, a, b)
        cuts.used[0].walks += 1
        for row in range(first_row, last_row + 1):
            first = row * grid.columns
            for k in range(mesh.cells[first + first_column], mesh.cells[first + last_column + 1]):
                face = unvisited(cuts, mesh.cells[k])
                while face != NONE:
                    used = cuts.used[0]
                    if min(len(mesh.weights) - used.faces, len(mesh.vertices) - used.vertices) < _MARGIN:
                        return False
                    if not _is_clear_of(mesh.edges, face, a, b, 4.0 * grid.tolerance):
                        if stage < 2:
                            _pierce(mesh, cuts, face, a)
                        elif _slice(mesh, cuts, face, p, q):
                            continue
                    face = cuts.siblings[face]
    return True


@kernel
def _pierce(mesh: Mesh, cuts: Cuts, face: int, p: Point) -> None:
    """Put a vertex at p, if that is in the face and has none."""
    edges, near = mesh.edges, mesh.frame[0].tolerance
    if depth(edges, face, p) < -near:
        return
    longest = 3 * face
    for e in range(3 * face, 3 * face + 3):
        if distance(tail(edges, e), p) <= 1.5 * near:
            return
        longest = e if edges[e].length > edges[longest].length else longest
    for e in range(3 * face, 3 * face + 3):
        if inset(edges, e, p) <= near:
            a, b, length = tail(edges, e), head(edges, e), edges[e].length
            along = dot(sub(p, a), sub(b, a)) / length
            if near < along < length - near:
                _split(mesh, cuts, e, lerp(a, b, along / length))
                return
    if depth(edges, face, p) > near:  # first an edge through p from the opposite corner, then p on that
        a, b, c = tail(edges, longest), head(edges, longest), tail(edges, edges[longest].prev)
        _split(mesh, cuts, longest, lerp(a, b, orient(c, p, a) / (orient(c, p, a) - orient(c, p, b))))
        _split(mesh, cuts, edges[longest].next, p)


@kernel
def _slice(mesh: Mesh, cuts: Cuts, face: int, p: Point, q: Point) -> bool:
    """Split an edge of the face where pq crosses it. False if it crosses none."""
    near = 1.5 * mesh.frame[0].tolerance * distance(p, q)
    for e in range(3 * face, 3 * face + 3):
        a, b = tail(mesh.edges, e), head(mesh.edges, e)
        a_side, b_side = orient(p, q, a), orient(p, q, b)
        if min(a_side, b_side) < -near and max(a_side, b_side) > near:
            crossing = lerp(a, b, a_side / (a_side - b_side))
            if dot(sub(crossing, p), sub(crossing, q)) < 0.0:
                _split(mesh, cuts, e, crossing)
                return True
    return False


@kernel
def _split(mesh: Mesh, cuts: Cuts, e: int, p: Point) -> None:
    """Put a vertex at p on edge e, which cuts the face on either side in two."""
    site, twin = cuts.used[0].vertices, cuts.links[e].across
    cuts.used[0].vertices += 1
    mesh.vertices[site].x, mesh.vertices[site].y, cuts.copies[site] = p[0], p[1], NONE
    rest = _halve(mesh, cuts, e, site)
    if twin != NONE:
        _join(cuts, e, _halve(mesh, cuts, twin, site))
        _join(cuts, rest, twin)


@kernel
def _halve(mesh: Mesh, cuts: Cuts, e: int, site: int) -> int:
    """Shorten edge e to end at `site`, and give the rest of its face to a new one. Returns the rest of the edge."""
    edges, links = mesh.edges, cuts.links
    face, following, new = edges[e].face, edges[e].next, cuts.used[0].faces
    cuts.used[0].faces += 1
    mesh.weights[new], cuts.pieces[new].plain = mesh.weights[face], cuts.pieces[face].plain
    cuts.siblings[new], cuts.siblings[face] = cuts.siblings[face], new
    for k in range(3):
        edge = edges[3 * new + k]
        edge.face, edge.component = new, edges[e].component
        edge.next, edge.prev = 3 * new + (k + 1) % 3, 3 * new + (k + 2) % 3
    _start_at(mesh, cuts, 3 * new, site)
    _start_at(mesh, cuts, 3 * new + 1, links[following].site)
    _start_at(mesh, cuts, 3 * new + 2, links[edges[e].prev].site)
    _start_at(mesh, cuts, following, site)
    _join(cuts, 3 * new, NONE)
    _join(cuts, 3 * new + 1, links[following].across)
    _join(cuts, 3 * new + 2, following)
    for k in range(6):
        side = 3 * face + k if k < 3 else 3 * new + k - 3
        edges[side].length = distance(tail(edges, side), head(edges, side))
    touch(cuts, face)
    touch(cuts, new)
    rest: int = 3 * new
    return rest


@kernel
def _start_at(mesh: Mesh, cuts: Cuts, e: int, site: int) -> None:
    edge = mesh.edges[e]
    edge.x, edge.y, edge.vertex, cuts.links[e].site = mesh.vertices[site].x, mesh.vertices[site].y, site, site


@kernel
def _join(cuts: Cuts, e: int, twin: int) -> None:
    cuts.links[e].across = twin
    if twin != NONE:
        cuts.links[twin].across = e


SHAPE = row_type(
    left=np.float64,
    bottom=np.float64,
    right=np.float64,
    top=np.float64,
    weight=np.float64,
    rank=np.int64,  # the highest lies on top; negative once the shape is gone
    first=np.int64,  # its outline is sides[first:end], each row of which is x, y, x, y
    end=np.int64,
)


@entry
def carve(mesh: Mesh, cuts: Cuts, shapes: Table, sides: Floats, changed: int) -> bool:
    """Bring the mesh up to date with a shape that has come or gone. False if the tables are full, and left unfit."""
    used, shape = cuts.used[0], shapes[changed]
    for k in range(used.touched):
        cuts.pieces[cuts.touched[k]].touched = False
    used.touched = 0
    if shape.rank >= 0:
        for k in range(shape.first, shape.end):
            p, q = (sides[k, 0], sides[k, 1]), (sides[k, 2], sides[k, 3])
            if not cut_along(mesh, cuts, p, q, k > shape.first and p == (sides[k - 1, 2], sides[k - 1, 3])):
                return False

    grid = mesh.frame[0]
    first_column, last_column, first_row, last_row = cell_range(
        grid, (shape.left, shape.bottom), (shape.right, shape.top)
    )
    used.walks += 1
    for row in range(first_row, last_row + 1):
        first = row * grid.columns
        for k in range(mesh.cells[first + first_column], mesh.cells[first + last_column + 1]):
            face = unvisited(cuts, mesh.cells[k])
            while face != NONE:
                _reweigh(mesh, cuts, shapes, sides, changed, face)
                face = cuts.siblings[face]

    for k in range(3 * used.touched):
        _relink(mesh, cuts, 3 * cuts.touched[k // 3] + k % 3)
    for k in range(3 * used.touched):
        e = 3 * cuts.touched[k // 3] + k % 3
        if mesh.edges[e].vertex == NONE and not _refan(mesh, cuts, e):
            return False
    return True


@kernel
def _reweigh(mesh: Mesh, cuts: Cuts, shapes: Table, sides: Floats, changed: int, face: int) -> None:
    a, b, c = tail(mesh.edges, 3 * face), tail(mesh.edges, 3 * face + 1), tail(mesh.edges, 3 * face + 2)
    middle = (a[0] + b[0] + c[0]) / 3.0, (a[1] + b[1] + c[1]) / 3.0
    if _covers(shapes, sides, changed, middle):
        weight, rank = cuts.pieces[face].plain, -1
        for k in range(len(shapes)):
            if shapes[k].rank > rank and _covers(shapes, sides, k, middle):
                weight, rank = shapes[k].weight, shapes[k].rank
        if weight != mesh.weights[face]:
            mesh.weights[face] = weight
            touch(cuts, face)


@kernel
def _covers(shapes: Table, sides: Floats, k: int, p: Point) -> bool:
    shape, inside = shapes[k], False
    if shape.left <= p[0] <= shape.right and shape.bottom <= p[1] <= shape.top:
        for s in range(shape.first, shape.end):
            x, y, next_x, next_y = sides[s, 0], sides[s, 1], sides[s, 2], sides[s, 3]
            if (y > p[1]) != (next_y > p[1]) and p[0] < x + (next_x - x) * (p[1] - y) / (next_y - y):
                inside = not inside
    return inside


@kernel
def _relink(mesh: Mesh, cuts: Cuts, e: int) -> None:
    """Make edge e a wall if there is blocked ground on either side, and a way through otherwise."""
    edges, twin = mesh.edges, cuts.links[e].across
    edges[e].twin = edges[e].vertex = NONE  # `_refan` finds the vertex, once for all the edges that share it
    if twin != NONE:
        is_open = max(mesh.weights[edges[e].face], mesh.weights[edges[twin].face]) < math.inf
        edges[e].twin, edges[twin].twin = (twin + 0, e) if is_open else (NONE, NONE)


@kernel
def _refan(mesh: Mesh, cuts: Cuts, e: int) -> bool:
    """Give each open fan round the tail of e its own vertex, so that nothing slips between shapes that touch."""
    edges, links, site = mesh.edges, cuts.links, cuts.links[e].site
    v = site
    while v != NONE:
        mesh.vertices[v].edge, v = NONE, cuts.copies[v]

    first = spoke = e  # back to the level's wall if there is one, or else to any shape's
    while links[spoke].across != NONE:
        spoke = edges[links[spoke].across].next
        first = spoke if edges[spoke].twin == NONE else first
        if spoke == e:
            break
    spoke = first
    while True:
        if mesh.weights[edges[spoke].face] < math.inf and (spoke == first or edges[spoke].twin == NONE):
            if v != NONE and cuts.copies[v] == NONE:
                spare = cuts.used[0].vertices
                if spare == len(mesh.vertices):
                    return False
                cuts.used[0].vertices, cuts.copies[v], cuts.copies[spare] = spare + 1, spare, NONE
            v = site if v == NONE else cuts.copies[v]
            vertex = mesh.vertices[v]
            vertex.x, vertex.y, vertex.edge, vertex.on_wall = edges[e].x, edges[e].y, spoke, edges[spoke].twin == NONE
        edges[spoke].vertex = site if v == NONE else v
        spoke = links[edges[spoke].prev].across
        if spoke == NONE or spoke == first:  # noqa: SIM109
            return True
