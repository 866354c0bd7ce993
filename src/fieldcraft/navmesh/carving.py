"""This module carves shapes into a navmesh in place, and heals it when they go.

It makes a shape's outline a run of edges, gives each face the weight of the topmost shape on it, takes out the vertices
that no outline needs any more, and walls off the faces that are blocked. Only the shape's neighbourhood is looked at.
On a scene the outline is cut into every storey, and heals at once on those that the shape does not stand on.
"""

import math

import numpy as np

from fieldcraft.jit.decorators import entry, kernel
from fieldcraft.navmesh.components import relabel
from fieldcraft.navmesh.editing import (
    SNAP,
    Cuts,
    apex,
    can_flip,
    copy_ground,
    flip,
    has_room,
    is_constraint,
    move,
    new_vertex,
    release_vertices,
    remove_if_needless,
    restore_delaunay,
    split_edge,
    split_face,
    touch,
)
from fieldcraft.navmesh.heights import height_at
from fieldcraft.navmesh.locate import depth, faces_in
from fieldcraft.navmesh.mesh import NONE, Mesh, head, inset, tail
from fieldcraft.primitives.geometry import Point, distance, dot, lerp, nearest_on_segment, orient, sub
from fieldcraft.primitives.tables import Floats, Ints, Table, row_type

SHAPE = row_type(
    left=np.float64,
    bottom=np.float64,
    right=np.float64,
    top=np.float64,
    low=np.float64,  # it covers the ground between these heights
    high=np.float64,
    weight=np.float64,
    rank=np.int64,  # the highest lies on top
    tag=np.int64,  # random bits
    sides=np.int64,  # how many its outline has
)

_MARGIN = 4.0  # in tolerances: how far from a shape's bounds its faces may reach


@entry
def begin_change(mesh: Mesh, cuts: Cuts, shapes: Table, low: Point, high: Point, near: Ints) -> int:
    """Forget what the last change touched, and list in `near` the shapes that meet a box. Returns how many do."""
    for face in cuts.touched[: cuts.used[0].touched]:
        cuts.pieces[face].touched = False
    cuts.used[0].touched, count, margin = 0, 0, _MARGIN * mesh.frame[0].tolerance
    for row in range(len(shapes)):
        in_x = shapes[row].left <= high[0] + margin and shapes[row].right >= low[0] - margin
        if in_x and shapes[row].bottom <= high[1] + margin and shapes[row].top >= low[1] - margin:
            near[count], count = row, count + 1
    return count


@entry
def cut_along(mesh: Mesh, cuts: Cuts, sides: Floats) -> bool:
    """Make each side, a row of x, y, x, y, a run of edges wherever it is on the mesh.

    Returns False if the tables are full. The mesh is then sound, and the call can be made again with longer ones.
    """
    for k in range(len(sides)):
        p, q = (sides[k, 0], sides[k, 1]), (sides[k, 2], sides[k, 3])
        for end in (p, q):
            layer = 0
            while layer != NONE:
                if not has_room(mesh, cuts):
                    return False
                layer = _pierce(mesh, cuts, end, layer)
        if p != q and not _slice(mesh, cuts, p, q):
            return False
    return True


@kernel
def _gather(mesh: Mesh, cuts: Cuts, a: Point, b: Point) -> int:
    """List in `cuts.work` the faces whose bounds meet the box with corners a and b. Returns how many there are."""
    grid, margin, count = mesh.frame[0], _MARGIN * mesh.frame[0].tolerance, 0
    low, high = (
        (min(a[0], b[0]) - margin, min(a[1], b[1]) - margin),
        (max(a[0], b[0]) + margin, max(a[1], b[1]) + margin),
    )
    columns = _cells_under(low[0] - grid.left, high[0] - grid.left, grid.cells_per_unit, grid.columns)
    rows = _cells_under(low[1] - grid.bottom, high[1] - grid.bottom, grid.cells_per_unit, grid.rows)
    cuts.used[0].walks += 1
    for row in range(rows[0], rows[1]):
        for column in range(columns[0], columns[1]):
            first, end = faces_in(mesh, row, column)
            for k in range(first, end):
                count = _gather_face(mesh.edges, cuts, count, mesh.cells[k], low, high)
    for k in range(cuts.used[0].moved):
        count = _gather_face(mesh.edges, cuts, count, cuts.moved[k], low, high)
    return count


@kernel
def _cells_under(low: float, high: float, density: float, count: int) -> tuple[int, int]:
    return int(min(max(low * density, 0.0), count)), int(min(max(high * density + 1.0, 0.0), count))


@kernel
def _gather_face(edges: Table, cuts: Cuts, count: int, face: int, low: Point, high: Point) -> int:
    piece = cuts.pieces[face]
    if piece.walk == cuts.used[0].walks or piece.unused:
        return count
    piece.walk, cuts.work[count] = cuts.used[0].walks, face
    a, b, c = tail(edges, 3 * face), tail(edges, 3 * face + 1), tail(edges, 3 * face + 2)
    in_x = min(a[0], b[0], c[0]) <= high[0] and max(a[0], b[0], c[0]) >= low[0]
    return count + (in_x and min(a[1], b[1], c[1]) <= high[1] and max(a[1], b[1], c[1]) >= low[1])


@kernel
def _pierce(mesh: Mesh, cuts: Cuts, p: Point, layer: int) -> int:
    """Put a vertex at p, if that is on this layer and has none. Returns the next layer that is near p, or NONE."""
    edges, tolerance = mesh.edges, mesh.frame[0].tolerance
    holder, nearest, foot, following, is_there = NONE, NONE, p, NONE, False
    for k in range(_gather(mesh, cuts, p, p)):
        face = cuts.work[k] + 0
        own = cuts.pieces[face].layer + 0
        if own != layer:
            following = own if own > layer and (following == NONE or own < following) else following
            continue
        for e in range(3 * face, 3 * face + 3):
            is_there |= distance(tail(edges, e), p) <= SNAP * tolerance
            if abs(inset(edges, e, p)) <= tolerance and (
                nearest == NONE or _firmness(cuts, e) > _firmness(cuts, nearest)
            ):
                on_edge = nearest_on_segment(p, tail(edges, e), head(edges, e))
                if distance(on_edge, p) <= tolerance:
                    nearest, foot = e, on_edge
        if depth(edges, face, p) > 0.0:
            holder = face
    if not is_there and nearest != NONE:
        split_edge(mesh, cuts, nearest, foot)
    elif not is_there and holder != NONE:
        split_face(mesh, cuts, holder, p)
    return following


@kernel
def _firmness(cuts: Cuts, e: int) -> int:
    """Of edges that all but coincide, the firmest gets the vertex, and the others are bent to it."""
    return 2 if cuts.links[e].across == NONE else 1 if is_constraint(cuts, e) else 0


@kernel
def _slice(mesh: Mesh, cuts: Cuts, p: Point, q: Point) -> bool:
    """Flip or split the edges that pq crosses, walls first. Each such step leaves one crossing fewer."""
    near = SNAP * mesh.frame[0].tolerance
    for k in range(_gather(mesh, cuts, p, q)):
        for e in range(3 * cuts.work[k], 3 * cuts.work[k] + 3):
            if _crossing(mesh.edges, e, p, q, near) > 0.0:
                move(cuts, e // 3)
    for firmness in range(2, -1, -1):
        is_clear = False
        while not is_clear:
            is_clear, e = True, 0
            while e < 3 * cuts.used[0].moved:
                edge, e = 3 * cuts.moved[e // 3] + e % 3, e + 1
                share = _crossing(mesh.edges, edge, p, q, near)
                if share > 0.0 and _firmness(cuts, edge) >= firmness:
                    if not has_room(mesh, cuts):
                        return False
                    is_clear = False
                    if not _flip_aside(mesh, cuts, edge, p, q, near):
                        split_edge(mesh, cuts, edge, lerp(tail(mesh.edges, edge), head(mesh.edges, edge), share))
    return True


@kernel
def _crossing(edges: Table, e: int, p: Point, q: Point, near: float) -> float:
    """The share of edge e at which pq crosses it, passing both its ends by more than `near`; or else 0."""
    a, b = tail(edges, e), head(edges, e)
    a_side, b_side = orient(p, q, a), orient(p, q, b)
    if a_side * b_side >= 0.0 or min(abs(a_side), abs(b_side)) <= near * distance(p, q):
        return 0.0
    share = a_side / (a_side - b_side)
    return share if dot(sub(lerp(a, b, share), p), sub(lerp(a, b, share), q)) < 0.0 else 0.0


@kernel
def _flip_aside(mesh: Mesh, cuts: Cuts, e: int, p: Point, q: Point, near: float) -> bool:
    """Flip edge e if it then ends on pq. A constraint gives way only to a vertex that all but lies on it."""
    edges = mesh.edges
    if not can_flip(mesh, cuts, e, 1.0):
        return False
    for side in (e, cuts.links[e].across + 0):
        corner = apex(edges, side)
        is_on_line = abs(orient(p, q, corner)) <= near * distance(p, q)
        if is_on_line and (not is_constraint(cuts, e) or inset(edges, side, corner) <= near):
            copy_ground(mesh, cuts, cuts.links[side].across // 3, side // 3)
            for k in range(3):  # one of which may find other ground across it now
                _touch_across(cuts, side // 3 * 3 + k)
            flip(mesh, cuts, e)
            return True
    return False


@kernel
def _touch_across(cuts: Cuts, e: int) -> None:
    if cuts.links[e].across != NONE:
        touch(cuts, cuts.links[e].across // 3)


@entry
def repaint(mesh: Mesh, cuts: Cuts, shapes: Table, sides: Floats, low: Point, high: Point) -> bool:
    """Weigh the faces in a box under `shapes`, whose outlines stand end to end in `sides`, and tidy the cuts there.

    Returns what `cut_along` does.
    """
    edges, margin = mesh.edges, _MARGIN * mesh.frame[0].tolerance
    for k in range(_gather(mesh, cuts, low, high)):
        face = cuts.work[k]
        a, b, c = tail(edges, 3 * face), tail(edges, 3 * face + 1), tail(edges, 3 * face + 2)
        x, y = (a[0] + b[0] + c[0]) / 3.0, (a[1] + b[1] + c[1]) / 3.0
        if low[0] - margin <= x <= high[0] + margin and low[1] - margin <= y <= high[1] + margin:
            _reweigh(mesh, cuts, shapes, sides, face, (x, y))
    restore_delaunay(mesh, cuts)
    k = 0
    while k < cuts.used[0].touched:
        face, k = cuts.touched[k], k + 1
        spare = cuts.used[0].spare_vertices
        for e in range(3 * face, 3 * face + 3):
            if not cuts.pieces[face].unused:
                remove_if_needless(mesh, cuts, e)
        k -= cuts.used[0].spare_vertices > spare  # the face has other corners now
    if not _halve_long_outlines(mesh, cuts):
        return False
    restore_delaunay(mesh, cuts)
    return True


@kernel
def _halve_long_outlines(mesh: Mesh, cuts: Cuts) -> bool:
    k = 0
    while k < 3 * cuts.used[0].touched:
        e, k = 3 * cuts.touched[k // 3] + k % 3, k + 1
        while mesh.edges[e].length > cuts.used[0].longest and cuts.links[e].across != NONE:
            if cuts.pieces[e // 3].cover == cuts.pieces[cuts.links[e].across // 3].cover:
                break
            if not has_room(mesh, cuts):
                return False
            split_edge(mesh, cuts, e, lerp(tail(mesh.edges, e), head(mesh.edges, e), 0.5))
    return True


@kernel
def _reweigh(mesh: Mesh, cuts: Cuts, shapes: Table, sides: Floats, face: int, middle: Point) -> None:
    piece = cuts.pieces[face]
    weight, rank, cover, first = piece.plain, -1, 0, 0
    z = height_at(mesh, face, middle)
    for shape in shapes:
        in_box = shape.left <= middle[0] <= shape.right and shape.bottom <= middle[1] <= shape.top
        if in_box and shape.low <= z <= shape.high and _encloses(sides[first : first + shape.sides], middle):
            cover ^= shape.tag
            if shape.rank > rank:
                weight, rank = shape.weight, shape.rank
        first += shape.sides
    if cover != piece.cover:
        touch(cuts, face)
        if (weight == math.inf) != (mesh.weights[face] == math.inf):
            for e in range(3 * face, 3 * face + 3):
                _touch_across(cuts, e)
        mesh.weights[face], piece.cover = weight, cover


@kernel
def _encloses(sides: Floats, p: Point) -> bool:
    inside = False
    for s in range(len(sides)):
        x, y, next_x, next_y = sides[s, 0], sides[s, 1], sides[s, 2], sides[s, 3]
        if (y > p[1]) != (next_y > p[1]) and p[0] < x + (next_x - x) * (p[1] - y) / (next_y - y):
            inside = not inside
    return inside


@entry
def reconnect(mesh: Mesh, cuts: Cuts) -> bool:
    """Bring twins, vertices and components up to date with the touched faces. Returns what `cut_along` does."""
    for stage in range(2):
        for k in range(3 * cuts.used[0].touched):
            e = 3 * cuts.touched[k // 3] + k % 3
            if cuts.pieces[e // 3].unused:
                continue
            if stage == 0:
                _relink(mesh, cuts, e)
            elif mesh.edges[e].vertex == NONE and not _refan(mesh, cuts, e):
                return False
    relabel(mesh, cuts)
    return True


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
    first = spoke = e  # back to the level's wall if there is one, or else to any shape's
    while links[spoke].across != NONE:
        spoke = edges[links[spoke].across].next
        first = spoke if edges[spoke].twin == NONE else first
        if spoke == e:
            break
    spoke, v, mesh.vertices[site].edge = first, NONE, NONE
    while True:
        is_open = mesh.weights[edges[spoke].face] < math.inf
        if is_open and (spoke == first or edges[spoke].twin == NONE):
            if v != NONE and cuts.copies[v] == NONE:
                if not has_room(mesh, cuts):
                    return False
                cuts.copies[v] = new_vertex(mesh, cuts, tail(edges, e))
            v = site if v == NONE else cuts.copies[v]
            mesh.vertices[v].edge, mesh.vertices[v].on_wall = spoke, edges[spoke].twin == NONE
        if is_open and edges[spoke].vertex != v:
            touch(cuts, edges[spoke].face)
        edges[spoke].vertex = v if is_open else site
        spoke = links[edges[spoke].prev].across
        if spoke == NONE or spoke == first:  # noqa: SIM109
            last = site if v == NONE else v
            release_vertices(mesh, cuts, cuts.copies[last])
            cuts.copies[last] = NONE
            return True
