"""This module keeps the connected components of a dynamic navmesh true after a change.

Breadth-first searches set out from all the touched faces in step, and unite where they meet (Even and Shiloach, 1981).
One that runs out has found a whole component. The last is never run to its end, so the cost is that of the way round
the change, or of what it cut off.
"""

import math

from fieldcraft.jit.decorators import kernel
from fieldcraft.navmesh.editing import Cuts
from fieldcraft.navmesh.mesh import NONE, Mesh
from fieldcraft.primitives.tables import Table


@kernel
def relabel(mesh: Mesh, cuts: Cuts) -> None:
    edges, pieces, used = mesh.edges, cuts.pieces, cuts.used[0]
    reached, size, kept = _search(mesh, cuts), 0, NONE
    for k in range(reached):
        face = cuts.work[k]
        group = pieces[_group_of(pieces, face)]
        if group.waiting > 0:
            cuts.work[size], size = face, size + 1
            kept = kept if edges[3 * face].component == NONE else edges[3 * face].component
        else:
            if group.waiting == 0:  # from here on it holds the complement of the new label
                group.waiting, used.components = ~used.components, used.components + 1
            _label(edges, face, ~group.waiting)
    if size > 0 and kept == NONE:
        kept, used.components = used.components, used.components + 1

    for k in range(size):  # the unfinished search may have joined what was apart
        _label(edges, cuts.work[k], kept)
    while size > 0:
        size -= 1
        face = cuts.work[size]
        for e in range(3 * face, 3 * face + 3):
            twin = edges[e].twin
            if twin != NONE and edges[twin].component != kept:
                _label(edges, twin // 3, kept)
                cuts.work[size], size = twin // 3, size + 1


@kernel
def _search(mesh: Mesh, cuts: Cuts) -> int:
    """Search until at most one group has faces waiting. Returns how many faces were reached, in `cuts.work`."""
    pieces, used, reached = cuts.pieces, cuts.used[0], 0
    used.walks += 1
    for k in range(used.touched):
        face = cuts.touched[k]
        if mesh.weights[face] == math.inf:
            _label(mesh.edges, face, NONE)
        else:
            pieces[face].walk, pieces[face].group, pieces[face].waiting = used.walks, face, 1
            cuts.work[reached], reached = face, reached + 1
    searching, done = reached, 0
    while searching > 1:
        face, done = cuts.work[done], done + 1
        group = _group_of(pieces, face)
        for e in range(3 * face, 3 * face + 3):
            if mesh.edges[e].twin == NONE:
                continue
            beyond = mesh.edges[e].twin // 3
            if pieces[beyond].walk != used.walks:
                pieces[beyond].walk, pieces[beyond].group = used.walks, group
                cuts.work[reached], reached = beyond, reached + 1
                pieces[group].waiting += 1
                continue
            other = _group_of(pieces, beyond)
            if other != group:
                pieces[other].group, searching = group, searching - 1
                pieces[group].waiting += pieces[other].waiting
        pieces[group].waiting -= 1
        searching -= pieces[group].waiting == 0
    return reached


@kernel
def _group_of(pieces: Table, face: int) -> int:
    while pieces[face].group != face:
        pieces[face].group = pieces[pieces[face].group].group
        face = pieces[face].group
    return face


@kernel
def _label(edges: Table, face: int, component: int) -> None:
    for e in range(3 * face, 3 * face + 3):
        edges[e].component = component
