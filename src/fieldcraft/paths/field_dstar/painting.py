"""Giving the faces of a cut mesh the weights of the shapes that lie on them. Blocked faces are walled off."""

import math

import numpy as np

from fieldcraft.jit.decorators import entry, kernel
from fieldcraft.navmesh.locate import depth, faces_near, within_box
from fieldcraft.navmesh.mesh import NONE, Mesh, tail
from fieldcraft.paths.field_dstar.cutting import Cuts, cell_range, cut_along, touch, unvisited
from fieldcraft.primitives.geometry import Point
from fieldcraft.primitives.tables import Floats, Ints, Table, row_type

UNCUT = np.zeros(0, np.int32)  # the siblings of a mesh that has not been cut

LAYER = row_type(
    left=np.float64,
    bottom=np.float64,
    right=np.float64,
    top=np.float64,
    weight=np.float64,
    rank=np.int64,  # the highest lies on top; negative once the layer is gone
    first=np.int64,  # its outline is sides[first:end], each row of which is x, y, x, y
    end=np.int64,
)


@kernel
def locate_piece(mesh: Mesh, siblings: Ints, p: Point) -> int:
    """`locate` for a mesh that may have been cut."""
    near = mesh.frame[0].tolerance * (2.0 if len(siblings) else 1.0)  # a cut may miss its line by the tolerance
    nudged = (p[0] + 8.0 * near, p[1] + 7.0 * near)
    best, best_depth = NONE, -math.inf
    first, end = faces_near(mesh, p)
    for k in range(first, end):
        face: int = mesh.cells[k]
        while face != NONE:
            if depth(mesh.edges, face, p) >= -near and mesh.weights[face] < math.inf:
                lean = depth(mesh.edges, face, nudged)
                if lean > best_depth and within_box(mesh.edges, face, p, 2.0 * near):
                    best, best_depth = face, lean
            face = siblings[face] if len(siblings) else NONE
    return best


@entry
def paint(mesh: Mesh, cuts: Cuts, layers: Table, sides: Floats, changed: int) -> bool:
    """Bring the mesh up to date with a layer that has come or gone. False if the tables are full, and left unfit."""
    used, layer = cuts.used[0], layers[changed]
    for k in range(used.touched):
        cuts.pieces[cuts.touched[k]].touched = False
    used.touched = 0
    if layer.rank >= 0:
        for k in range(layer.first, layer.end):
            p, q = (sides[k, 0], sides[k, 1]), (sides[k, 2], sides[k, 3])
            if not cut_along(mesh, cuts, p, q, k > layer.first and p == (sides[k - 1, 2], sides[k - 1, 3])):
                return False

    grid = mesh.frame[0]
    first_column, last_column, first_row, last_row = cell_range(
        grid, (layer.left, layer.bottom), (layer.right, layer.top)
    )
    used.walks += 1
    for row in range(first_row, last_row + 1):
        first = row * grid.columns
        for k in range(mesh.cells[first + first_column], mesh.cells[first + last_column + 1]):
            face = unvisited(cuts, mesh.cells[k])
            while face != NONE:
                _repaint(mesh, cuts, layers, sides, changed, face)
                face = cuts.siblings[face]

    for k in range(3 * used.touched):
        _relink(mesh, cuts, 3 * cuts.touched[k // 3] + k % 3)
    for k in range(3 * used.touched):
        e = 3 * cuts.touched[k // 3] + k % 3
        if mesh.edges[e].vertex == NONE and not _refan(mesh, cuts, e):
            return False
    return True


@kernel
def _repaint(mesh: Mesh, cuts: Cuts, layers: Table, sides: Floats, changed: int, face: int) -> None:
    a, b, c = tail(mesh.edges, 3 * face), tail(mesh.edges, 3 * face + 1), tail(mesh.edges, 3 * face + 2)
    middle = (a[0] + b[0] + c[0]) / 3.0, (a[1] + b[1] + c[1]) / 3.0
    if _covers(layers, sides, changed, middle):
        weight, rank = cuts.pieces[face].plain, -1
        for k in range(len(layers)):
            if layers[k].rank > rank and _covers(layers, sides, k, middle):
                weight, rank = layers[k].weight, layers[k].rank
        if weight != mesh.weights[face]:
            mesh.weights[face] = weight
            touch(cuts, face)


@kernel
def _covers(layers: Table, sides: Floats, k: int, p: Point) -> bool:
    layer, inside = layers[k], False
    if layer.left <= p[0] <= layer.right and layer.bottom <= p[1] <= layer.top:
        for s in range(layer.first, layer.end):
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
