"""This module edits a triangulation in place: it splits faces and edges, flips edges, and takes vertices out again.

Together these keep a dynamic constrained Delaunay triangulation (Kallmann, Bieri and Thalmann, 2003). An edge is a
constraint if it is a wall or the ground differs across it, so none has to be recorded. The edits follow `Cuts.links`,
which ignore what is blocked, and leave the mesh's own twins and vertices for `carving` to bring up to date.
"""

import math
from typing import NamedTuple

import numpy as np

from fieldcraft.jit.decorators import kernel
from fieldcraft.navmesh.locate import NOISE
from fieldcraft.navmesh.mesh import NONE, Mesh, head, tail
from fieldcraft.primitives.geometry import Point, distance, dot, nearest_on_segment, orient, sub
from fieldcraft.primitives.tables import Ints, Table, position, row_type

LINK = row_type(
    across=np.int32,  # the twin, as if nothing were blocked
    site=np.int32,  # the tail, as if nothing were blocked
)
PIECE = row_type(
    plain=np.float64,  # the weight under all the shapes
    cover=np.int64,  # the tags of the shapes that lie on it, combined by exclusive or
    walk=np.int64,  # the last walk that came to it
    group=np.int32,  # this and the next are for `components`
    waiting=np.int32,
    layer=np.int32,  # as in the mesh, and 0 on a flat level
    touched=np.bool_,
    moved=np.bool_,
    unused=np.bool_,
)
USED = row_type(
    faces=np.int64,  # no later row has ever been in use
    vertices=np.int64,
    cells=np.int64,  # slots of the grid
    permanent=np.int64,  # the vertices of the uncut mesh
    spare_faces=np.int64,  # this and the next three are the lengths of the lists of those names
    spare_vertices=np.int64,
    touched=np.int64,
    moved=np.int64,
    walks=np.int64,
    components=np.int64,  # labels given out
    longest=np.float64,  # that an edge along a shape's outline may be
)

SNAP = 1.5  # in tolerances: a vertex this near a point or a line is on it
_TIE = 1e-9  # four points this nearly on a circle are left as they are


class Cuts(NamedTuple):
    """What it takes to alter a mesh whose tables have rows to spare."""

    links: Table  # for each half-edge
    pieces: Table  # for each face
    copies: Ints  # chains the vertices at one site: where blocked ground parts its fan, each part has its own
    spare_faces: Ints  # rows that have been given back
    spare_vertices: Ints
    touched: Ints  # the faces that the latest change has altered in any way
    moved: Ints  # those among them that the grid has in the wrong cells
    work: Ints  # scratch, with a row for each face
    used: Table  # one row


@kernel
def touch(cuts: Cuts, face: int) -> None:
    if not cuts.pieces[face].touched:
        cuts.pieces[face].touched = True
        cuts.touched[cuts.used[0].touched] = face
        cuts.used[0].touched += 1


@kernel
def move(cuts: Cuts, face: int) -> None:
    touch(cuts, face)
    if not cuts.pieces[face].moved:
        cuts.pieces[face].moved = True
        cuts.moved[cuts.used[0].moved] = face
        cuts.used[0].moved += 1


@kernel
def has_room(mesh: Mesh, cuts: Cuts) -> bool:
    """Whether there are rows for one more split."""
    used = cuts.used[0]
    faces, vertices = used.faces - used.spare_faces, used.vertices - used.spare_vertices
    return bool(faces + 2 <= len(mesh.weights) and vertices < len(mesh.vertices))


@kernel
def new_vertex(mesh: Mesh, cuts: Cuts, p: Point) -> int:
    used = cuts.used[0]
    if used.spare_vertices > 0:
        used.spare_vertices -= 1
        v: int = cuts.spare_vertices[used.spare_vertices] + 0
    else:
        v, used.vertices = used.vertices, used.vertices + 1
    vertex, cuts.copies[v] = mesh.vertices[v], NONE
    vertex.x, vertex.y, vertex.edge, vertex.on_wall = p[0], p[1], NONE, False
    return v


@kernel
def release_vertices(mesh: Mesh, cuts: Cuts, v: int) -> None:
    """Give back v, which may be NONE, and the copies after it."""
    while v != NONE:
        cuts.spare_vertices[cuts.used[0].spare_vertices] = v
        cuts.used[0].spare_vertices += 1
        following = cuts.copies[v]
        mesh.vertices[v].edge, mesh.vertices[v].on_wall, cuts.copies[v] = NONE, False, NONE
        v = following


@kernel
def _new_face(mesh: Mesh, cuts: Cuts, like: int) -> int:
    used = cuts.used[0]
    if used.spare_faces > 0:
        used.spare_faces -= 1
        face: int = cuts.spare_faces[used.spare_faces] + 0
    else:
        face, used.faces = used.faces, used.faces + 1
    for k in range(3):
        edge = mesh.edges[3 * face + k]
        edge.face, edge.next, edge.prev = face, 3 * face + (k + 1) % 3, 3 * face + (k + 2) % 3
    cuts.pieces[face].unused = False
    copy_ground(mesh, cuts, like, face)
    return face


@kernel
def _release_face(mesh: Mesh, cuts: Cuts, face: int) -> None:
    move(cuts, face)
    cuts.spare_faces[cuts.used[0].spare_faces] = face
    cuts.used[0].spare_faces += 1
    cuts.pieces[face].unused, mesh.weights[face] = True, math.inf
    for e in range(3 * face, 3 * face + 3):
        cuts.links[e].across = mesh.edges[e].twin = mesh.edges[e].component = NONE


@kernel
def copy_ground(mesh: Mesh, cuts: Cuts, source: int, face: int) -> None:
    mesh.weights[face] = mesh.weights[source]
    cuts.pieces[face].plain, cuts.pieces[face].cover = cuts.pieces[source].plain, cuts.pieces[source].cover
    if len(mesh.layers):
        mesh.layers[face] = cuts.pieces[face].layer = cuts.pieces[source].layer
    for e in range(3 * face, 3 * face + 3):
        mesh.edges[e].component = mesh.edges[3 * source].component


@kernel
def _set_corner(mesh: Mesh, cuts: Cuts, e: int, site: int) -> None:
    """Make edge e start at `site`."""
    edges, edge = mesh.edges, mesh.edges[e]
    edge.x, edge.y, edge.vertex, cuts.links[e].site = mesh.vertices[site].x, mesh.vertices[site].y, site, site
    edge.length = distance(tail(edges, e), head(edges, e))
    edges[edge.prev].length = distance(tail(edges, edge.prev), tail(edges, e))
    move(cuts, edge.face)


@kernel
def _join(cuts: Cuts, e: int, twin: int) -> None:
    cuts.links[e].across = twin
    if twin != NONE:
        cuts.links[twin].across = e


@kernel
def is_constraint(cuts: Cuts, e: int) -> bool:
    twin = cuts.links[e].across
    if twin == NONE:
        return True
    one, other = cuts.pieces[e // 3], cuts.pieces[twin // 3]
    return bool(one.plain != other.plain or one.cover != other.cover or one.layer != other.layer)


@kernel
def apex(edges: Table, e: int) -> Point:
    """The corner opposite edge e."""
    return tail(edges, edges[e].prev)


@kernel
def _height(a: Point, b: Point, c: Point) -> float:
    """The least height of a triangle; negative if it is clockwise."""
    return orient(a, b, c) / max(distance(a, b), distance(b, c), distance(c, a), 1e-150)


@kernel
def split_edge(mesh: Mesh, cuts: Cuts, e: int, p: Point) -> None:
    """Put a vertex at p on edge e, which cuts the face on either side in two."""
    site, twin = new_vertex(mesh, cuts, p), cuts.links[e].across
    rest = _halve(mesh, cuts, e, site)
    if twin != NONE:
        _join(cuts, e, _halve(mesh, cuts, twin, site))
        _join(cuts, rest, twin)


@kernel
def split_face(mesh: Mesh, cuts: Cuts, face: int, p: Point) -> None:
    """Put a vertex at p inside the face, which cuts it in three."""
    e, links = 3 * face, cuts.links
    site, a, b, outside = new_vertex(mesh, cuts, p), links[e].site, links[e + 1].site, links[e].across
    rest, third = _halve(mesh, cuts, e, site), 3 * _new_face(mesh, cuts, face)
    for k in range(3):
        _set_corner(mesh, cuts, third + k, a + 0 if k == 0 else b + 0 if k == 1 else site)
    _join(cuts, third, outside)
    _join(cuts, third + 1, rest)
    _join(cuts, third + 2, e)


@kernel
def _halve(mesh: Mesh, cuts: Cuts, e: int, site: int) -> int:
    """Shorten edge e to end at `site`, and give the rest of its face to a new one. Returns the rest of the edge."""
    links, following, rest = cuts.links, mesh.edges[e].next, 3 * _new_face(mesh, cuts, e // 3)
    _set_corner(mesh, cuts, rest, site)
    _set_corner(mesh, cuts, rest + 1, links[following].site)
    _set_corner(mesh, cuts, rest + 2, links[mesh.edges[e].prev].site)
    _set_corner(mesh, cuts, following, site)
    _join(cuts, rest, NONE)
    _join(cuts, rest + 1, links[following].across)
    _join(cuts, rest + 2, following)
    return rest


@kernel
def can_flip(mesh: Mesh, cuts: Cuts, e: int, thinnest: float) -> bool:
    """Whether both faces would be higher than `thinnest`, which is in tolerances."""
    edges, twin = mesh.edges, cuts.links[e].across
    if twin == NONE:
        return False
    c, d = apex(edges, e), apex(edges, twin)
    return bool(min(_height(tail(edges, e), d, c), _height(head(edges, e), c, d)) > thinnest * mesh.frame[0].tolerance)


@kernel
def flip(mesh: Mesh, cuts: Cuts, e: int) -> None:
    """Swap edge e for the other diagonal of its two faces. Afterwards e still starts where it did."""
    edges, links, twin = mesh.edges, cuts.links, cuts.links[e].across
    ahead, twin_ahead = edges[e].next, edges[twin].next
    outside, twin_outside = links[ahead].across, links[twin_ahead].across
    _set_corner(mesh, cuts, ahead, links[edges[twin].prev].site)
    _set_corner(mesh, cuts, twin_ahead, links[edges[e].prev].site)
    _join(cuts, e, twin_outside)
    _join(cuts, twin, outside)
    _join(cuts, ahead, twin_ahead)


@kernel
def restore_delaunay(mesh: Mesh, cuts: Cuts) -> None:
    """Flip edges, from the touched faces outwards, until the faces are as well shaped as can be (Lawson, 1977)."""
    used, size = cuts.used[0], 0
    used.walks += 1
    for k in range(used.touched):
        size = _stack(cuts, size, cuts.touched[k])
    while size > 0:
        size -= 1
        face = cuts.work[size]
        cuts.pieces[face].walk = 0
        for e in range(3 * face, 3 * face + 3):
            twin = cuts.links[e].across
            if not is_constraint(cuts, e) and _is_in_circle(mesh.edges, e, twin) and can_flip(mesh, cuts, e, NOISE):
                flip(mesh, cuts, e)
                size = _stack(cuts, _stack(cuts, size, face), twin // 3)
                break


@kernel
def _stack(cuts: Cuts, size: int, face: int) -> int:
    if cuts.pieces[face].walk == cuts.used[0].walks:
        return size
    cuts.pieces[face].walk, cuts.work[size] = cuts.used[0].walks, face
    return size + 1


@kernel
def _is_in_circle(edges: Table, e: int, twin: int) -> bool:
    """Whether the two angles opposite the edge come to more than half a turn, by more than rounding can explain."""
    a, b, c, d = tail(edges, e), head(edges, e), apex(edges, e), apex(edges, twin)
    sine = dot(sub(a, c), sub(b, c)) * orient(d, b, a) + dot(sub(a, d), sub(b, d)) * orient(c, a, b)
    return sine < -_TIE * distance(a, c) * distance(b, c) * distance(a, d) * distance(b, d)


@kernel
def remove_if_needless(mesh: Mesh, cuts: Cuts, e: int) -> None:
    """Take out the tail of e, if it was added and is no longer a corner or a junction of constraints."""
    if cuts.links[e].site < cuts.used[0].permanent:
        return
    first = _first_spoke(mesh.edges, cuts, e)
    constraints = _constraints_at(mesh, cuts, first)
    while constraints != NONE:
        spoke, flippable = first, NONE
        while spoke != NONE:
            is_fixed = is_constraint(cuts, spoke)
            if (is_fixed or constraints == 0) and _can_collapse(mesh, cuts, first, spoke):
                _collapse(mesh, cuts, first, spoke)
                return
            if not is_fixed and can_flip(mesh, cuts, spoke, 1.0):
                flippable = spoke
            spoke = _next_spoke(mesh.edges, cuts, spoke, first)
        if flippable == NONE:
            return
        flip(mesh, cuts, flippable)  # which leaves the vertex an edge fewer
        first = _first_spoke(mesh.edges, cuts, flippable)


@kernel
def _first_spoke(edges: Table, cuts: Cuts, e: int) -> int:
    """The wall that leaves the tail of e, or any edge that does if it is on none."""
    spoke = e
    while cuts.links[spoke].across != NONE and edges[cuts.links[spoke].across].next != e:
        spoke = edges[cuts.links[spoke].across].next
    return spoke


@kernel
def _next_spoke(edges: Table, cuts: Cuts, spoke: int, first: int) -> int:
    following: int = cuts.links[edges[spoke].prev].across + 0
    return NONE if following == first else following


@kernel
def _constraints_at(mesh: Mesh, cuts: Cuts, first: int) -> int:
    """0 if no constraint meets the tail of `first`, 2 if a short one runs straight through it, and NONE otherwise."""
    edges, here, spoke = mesh.edges, tail(mesh.edges, first), first
    count, a, b = 0, here, here
    while spoke != NONE:
        if is_constraint(cuts, spoke):
            count, a, b = count + 1, b, head(edges, spoke)
        if cuts.links[edges[spoke].prev].across == NONE:
            count, a, b = count + 1, b, apex(edges, spoke)
        spoke = _next_spoke(edges, cuts, spoke, first)
    is_straight = distance(here, nearest_on_segment(here, a, b)) <= SNAP * mesh.frame[0].tolerance
    return count if count == 0 or (count == 2 and is_straight and distance(a, b) <= cuts.used[0].longest) else NONE


@kernel
def _can_collapse(mesh: Mesh, cuts: Cuts, first: int, e: int) -> bool:
    """Whether the tail of e can slide to its head and squash no face but the two beside e."""
    edges, spoke, target = mesh.edges, first, cuts.links[mesh.edges[e].next].site
    while spoke != NONE:
        if spoke != e and cuts.links[edges[spoke].prev].site != target:
            b, c = head(edges, spoke), apex(edges, spoke)
            least = min(mesh.frame[0].tolerance, 0.5 * abs(_height(tail(edges, e), b, c)))
            if _height(position(mesh.vertices[target]), b, c) <= least:
                return False
        spoke = _next_spoke(edges, cuts, spoke, first)
    twin = cuts.links[e].across
    return bool(
        cuts.links[edges[e].prev].across != NONE and (twin == NONE or cuts.links[edges[twin].next].across != NONE)
    )


@kernel
def _collapse(mesh: Mesh, cuts: Cuts, first: int, e: int) -> None:
    edges, links, twin = mesh.edges, cuts.links, cuts.links[e].across
    site, target, spoke = links[e].site, links[edges[e].next].site, first
    while spoke != NONE:
        if spoke != e and (twin == NONE or spoke != edges[twin].next):
            _set_corner(mesh, cuts, spoke, target)
        spoke = _next_spoke(edges, cuts, spoke, first)
    _close_up(mesh, cuts, edges[e].prev, edges[e].next)
    if twin != NONE:
        _close_up(mesh, cuts, edges[twin].next, edges[twin].prev)
    release_vertices(mesh, cuts, site)


@kernel
def _close_up(mesh: Mesh, cuts: Cuts, inner: int, outer: int) -> None:
    """Drop the face of these two edges, which now lie on each other, and join the faces beyond them."""
    beyond = cuts.links[outer].across
    _join(cuts, cuts.links[inner].across, beyond)
    if beyond != NONE:
        touch(cuts, beyond // 3)
    _release_face(mesh, cuts, inner // 3)
