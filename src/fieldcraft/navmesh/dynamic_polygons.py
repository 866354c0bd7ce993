"""This module keeps the convex polygons of a dynamic navmesh: after a change it merges only the touched ones afresh."""

import math
from typing import NamedTuple

import numpy as np

from fieldcraft.jit.decorators import Direct, entry, kernel
from fieldcraft.navmesh.editing import Cuts
from fieldcraft.navmesh.mesh import NONE, Mesh
from fieldcraft.navmesh.polygons import RING_LINK, ConvexPolygons, add_polygon, describe_corner, merge_across
from fieldcraft.navmesh.snapshots import Snapshots
from fieldcraft.primitives import heap
from fieldcraft.primitives.tables import Ints, Table, lengthened, row_type

_COUNTS = row_type(sides=np.int64, polygons=np.int64, corners=np.int64, faces=np.int64, listed=np.int64)
_DISSOLVED, _LISTED = 1, 2


class _Ledger(NamedTuple):
    corner_of: Ints  # for each vertex
    spare: Ints  # for each number of sides, a polygon that is not in use; the next is its `way_out`
    marks: Ints  # for each polygon; 0 between changes
    listed: Ints  # the polygons whose corners must be described again
    links: Table
    queue: Table
    counts: Table  # one row


class DynamicPolygons:
    """A private copy of `base`, the polygons of a mesh that has not been cut yet."""

    def __init__(self, base: ConvexPolygons, mesh: Mesh) -> None:
        none, counts = np.zeros(0, np.int32), np.array([(*map(len, base), 0)], _COUNTS)
        corner_of = np.empty(len(base.corners), np.int32)
        corner_of[base.corners["vertex"]] = np.arange(len(corner_of))
        self._convex, self._snapshots = base, Snapshots()
        self._changed = [none]
        self._ledger = _Ledger(
            corner_of, none, none, none, np.zeros(0, RING_LINK), np.zeros(0, heap.HEAP_ENTRY), counts
        )
        self._make_room(mesh, len(mesh.weights))

    def follow(self, mesh: Mesh, cuts: Cuts) -> None:
        """Take up the change that has just been made to the mesh."""
        self._convex = ConvexPolygons(*self._snapshots.writable(self._convex))
        if (len(mesh.weights), len(mesh.vertices)) != (len(self._convex.of_face), len(self._convex.corners)):
            self._make_room(mesh, max(len(mesh.weights), len(self._convex.polygons)))
        while not _REMERGE.call(mesh, cuts, self._convex, self._ledger):
            self._make_room(mesh, 2 * len(self._convex.polygons))
        self._changed.append(self._ledger.listed[: self._ledger.counts["listed"][0]].copy())

    def snapshot(self) -> tuple[ConvexPolygons, Ints]:
        """The polygons to go with a snapshot of the mesh, and those among them that differ from the last call's.

        No side leads to the rows that are not in use.
        """
        changed, self._changed = np.concatenate(self._changed), [np.zeros(0, np.int32)]
        return ConvexPolygons(*self._snapshots.take(self._convex, self._ledger.counts[0].tolist()[:4])), changed

    def _make_room(self, mesh: Mesh, polygons: int) -> None:
        convex, ledger, faces, vertices = self._convex, self._ledger, len(mesh.weights), len(mesh.vertices)
        self._convex = ConvexPolygons(
            lengthened(convex.sides, 3 * polygons),
            lengthened(convex.polygons, polygons),
            lengthened(convex.corners, vertices),
            lengthened(convex.of_face, faces),
        )
        self._ledger = _Ledger(
            np.append(ledger.corner_of, np.arange(len(ledger.corner_of), vertices, dtype=np.int32)),
            lengthened(ledger.spare, faces + 3, NONE),
            np.zeros(polygons, np.int32),
            np.empty(polygons, np.int32),
            np.empty(3 * faces, RING_LINK),
            np.empty(2 * faces, heap.HEAP_ENTRY),
            ledger.counts,
        )


@entry
def _remerge(mesh: Mesh, cuts: Cuts, convex: ConvexPolygons, ledger: _Ledger) -> bool:
    """False, with only `ledger.marks` changed, if the tables may be too short."""
    counts = ledger.counts[0]
    while counts.corners < cuts.used[0].vertices:
        corner, counts.corners = convex.corners[counts.corners], counts.corners + 1
        corner.x, corner.y, corner.side, corner.juts = 0.0, 0.0, NONE, False
    while counts.faces < cuts.used[0].faces:
        convex.of_face[counts.faces], counts.faces = NONE, counts.faces + 1
    faces = _loose_faces(mesh, cuts, convex, ledger)
    if counts.polygons + faces > len(convex.polygons) or counts.sides + 3 * faces > len(convex.sides):
        return False
    counts.listed = 0
    for k in range(faces):
        _join_to_core(convex, ledger, convex.of_face[cuts.work[k]])
    for k in range(faces):
        _release(convex, ledger, convex.of_face[cuts.work[k]])
        convex.of_face[cuts.work[k]] = NONE
    _merge_loose(mesh, cuts, convex, ledger, faces)
    for k in range(3 * faces):
        _link_side(mesh.edges, convex, ledger, 3 * cuts.work[k // 3] + k % 3)
    for k in range(counts.listed):
        _peel(convex, ledger, ledger.listed[k])
    for k in range(counts.listed):
        polygon = ledger.listed[k]
        ledger.marks[polygon] = 0
        for side in range(convex.polygons[polygon].first, convex.polygons[polygon].end):
            _redescribe(mesh, convex, convex.sides[side].corner)
    return True


_REMERGE = Direct(_remerge)


@kernel
def _loose_faces(mesh: Mesh, cuts: Cuts, convex: ConvexPolygons, ledger: _Ledger) -> int:
    """Dissolve the touched faces' polygons, and list all their faces in `cuts.work`. Returns how many there are."""
    used = cuts.used[0]
    used.walks += 1
    for k in range(used.touched):
        face = cuts.work[k] = cuts.touched[k]
        cuts.pieces[face].walk = used.walks
        if convex.of_face[face] != NONE:
            ledger.marks[convex.of_face[face]] = _DISSOLVED
    count, e = used.touched, 0
    while e < 3 * count:
        twin, e = mesh.edges[3 * cuts.work[e // 3] + e % 3].twin, e + 1
        if twin != NONE and not _is_loose(cuts, twin) and ledger.marks[convex.of_face[twin // 3]] == _DISSOLVED:
            cuts.pieces[twin // 3].walk, cuts.work[count], count = used.walks, twin // 3, count + 1
    return int(count)


@kernel
def _is_loose(cuts: Cuts, e: int) -> bool:
    return bool(cuts.pieces[e // 3].walk == cuts.used[0].walks)


@kernel
def _list(ledger: _Ledger, polygon: int) -> None:
    if ledger.marks[polygon] == 0:
        ledger.marks[polygon], ledger.listed[ledger.counts[0].listed] = _LISTED, polygon
        ledger.counts[0].listed += 1


@kernel
def _join_to_core(convex: ConvexPolygons, ledger: _Ledger, polygon: int) -> None:
    """A change in a dead end may make a way round or through it, so it is none until `_peel` finds it so again."""
    while polygon != NONE and convex.polygons[polygon].way_out != NONE:
        _list(ledger, polygon)
        onward = convex.polygons[polygon].way_out
        convex.polygons[polygon].way_out, polygon = NONE, onward
        _list(ledger, polygon)


@kernel
def _release(convex: ConvexPolygons, ledger: _Ledger, polygon: int) -> None:
    if polygon != NONE and ledger.marks[polygon] == _DISSOLVED:
        row, ledger.marks[polygon] = convex.polygons[polygon], 0
        row.way_out, ledger.spare[row.end - row.first] = ledger.spare[row.end - row.first], polygon


@kernel
def _merge_loose(mesh: Mesh, cuts: Cuts, convex: ConvexPolygons, ledger: _Ledger, faces: int) -> None:
    edges, links, counts, queued = mesh.edges, ledger.links, ledger.counts[0], 0
    for k in range(3 * faces):
        e = 3 * cuts.work[k // 3] + k % 3
        is_open = mesh.weights[e // 3] < math.inf
        links[e].next, links[e].prev, links[e].side = edges[e].next if is_open else NONE, edges[e].prev, NONE
        if edges[e].twin > e and _is_loose(cuts, edges[e].twin):
            queued = heap.push(ledger.queue, queued, -edges[e].length, e)
    while queued > 0:
        merge_across(edges, links, ledger.queue[0].value)
        queued = heap.pop(ledger.queue, queued)
    for k in range(3 * faces):
        e = 3 * cuts.work[k // 3] + k % 3
        if links[e].next == NONE or links[e].side != NONE:
            continue
        size, side = 1, links[e].next
        while side != e:
            size, side = size + 1, links[side].next
        polygon = ledger.spare[size] + 0
        if polygon == NONE:
            polygon, first = counts.polygons, counts.sides
            counts.polygons, counts.sides = polygon + 1, first + size
        else:
            first, ledger.spare[size] = convex.polygons[polygon].first + 0, convex.polygons[polygon].way_out
        add_polygon(edges, links, ledger.corner_of, convex, e, polygon, first, 0)
        _list(ledger, polygon)


@kernel
def _side_from(convex: ConvexPolygons, polygon: int, corner: int) -> int:
    side: int = convex.polygons[polygon].first + 0
    while convex.sides[side].corner != corner:
        side += 1
    return side


@kernel
def _link_side(edges: Table, convex: ConvexPolygons, ledger: _Ledger, e: int) -> None:
    own, twin = ledger.links[e].side, edges[e].twin
    if own != NONE and twin != NONE:
        polygon, beyond = convex.of_face[e // 3], convex.of_face[twin // 3]
        other = _side_from(convex, beyond, ledger.corner_of[edges[twin].vertex])
        convex.sides[own].twin, convex.sides[own].beyond = other, beyond
        convex.sides[other].twin, convex.sides[other].beyond = own, polygon
        if convex.polygons[beyond].way_out != NONE:
            convex.polygons[beyond].way_out = polygon


@kernel
def _peel(convex: ConvexPolygons, ledger: _Ledger, polygon: int) -> None:
    """Make the polygon a dead end if it has one way out, and likewise the one that this leads to."""
    while convex.polygons[polygon].way_out == NONE:
        exits, way_out = 0, NONE
        for side in range(convex.polygons[polygon].first, convex.polygons[polygon].end):
            beyond = convex.sides[side].beyond
            if beyond != NONE and convex.polygons[beyond].way_out == NONE:
                exits, way_out = exits + 1, beyond
        if exits != 1:
            return
        _list(ledger, polygon)
        convex.polygons[polygon].way_out, polygon = way_out, way_out


@kernel
def _redescribe(mesh: Mesh, convex: ConvexPolygons, index: int) -> None:
    corner = convex.corners[index]
    vertex = mesh.vertices[corner.vertex]
    corner.side, corner.juts = NONE, False
    if vertex.on_wall and describe_corner(corner, mesh.edges, convex, vertex.edge):
        corner.polygon = convex.of_face[vertex.edge // 3]
        corner.side = _side_from(convex, corner.polygon, index)
