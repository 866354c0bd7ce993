"""This module keeps a dynamic navmesh's lookup grid: it files the faces that have moved, and touches no other cell.

Any slot of `cells` that holds NONE is free. A list that cannot grow where it is moves to the top, and when that is
reached all the lists are packed again.
"""

import numpy as np

from fieldcraft.jit.decorators import Direct, entry, kernel
from fieldcraft.navmesh.editing import Cuts
from fieldcraft.navmesh.locate import cell_span, row_span
from fieldcraft.navmesh.mesh import NONE, Mesh
from fieldcraft.primitives.tables import Ints, Row

_LEAST_ROOM = 1.5
_GROWTH = 2  # free slots after a list that has moved


def refiled(mesh: Mesh, cuts: Cuts) -> Mesh:
    """The mesh with the moved faces in their cells. It is the same one, unless the grid needed more room."""
    room = _LEAST_ROOM
    while not _REFILE.call(mesh, cuts):
        mesh, room = packed(mesh, cuts, room), 2 * room
    return mesh


def packed(mesh: Mesh, cuts: Cuts, room: float = _LEAST_ROOM) -> Mesh:
    """The mesh with its lists packed: where they are if the array is `room` times what they take, or in a new one."""
    lists = np.empty(int(cuts.used["cells"][0]), np.int32)
    cuts.used["cells"] = top = _PACK.call(mesh, lists)
    if len(mesh.cells) < room * top:
        mesh = mesh._replace(cells=np.empty(int(2 * room * top), np.int32))
    mesh.cells[:top] = lists[:top]
    return mesh


@entry
def _pack(mesh: Mesh, cells: Ints) -> int:
    top = count = 2 * mesh.frame[0].columns * mesh.frame[0].rows
    for cell in range(0, count, 2):
        cells[cell] = top
        for k in range(mesh.cells[cell], mesh.cells[cell + 1]):
            cells[top], top = mesh.cells[k], top + 1
        cells[cell + 1] = top
    return int(top)


@entry
def _refile(mesh: Mesh, cuts: Cuts) -> bool:
    """False if the top was reached. It can then be called again with more room."""
    grid, used = mesh.frame[0], cuts.used[0]
    left, bottom, right, top = grid.columns, grid.rows, -2, -2
    for face in cuts.moved[: used.moved]:  # between them they cover the ground that they did before
        for e in range(3 * face, 3 * face + 3):
            column = int((mesh.edges[e].x - grid.left) * grid.cells_per_unit)
            row = int((mesh.edges[e].y - grid.bottom) * grid.cells_per_unit)
            left, bottom, right, top = min(left, column), min(bottom, row), max(right, column), max(top, row)
    for row in range(max(bottom - 1, 0), min(top + 2, grid.rows)):
        for column in range(max(left - 1, 0), min(right + 2, grid.columns)):
            _drop_moved(mesh.cells, cuts, 2 * (row * grid.columns + column))
    for face in cuts.moved[: used.moved]:
        first_row, last_row = (0, -1) if cuts.pieces[face].unused else row_span(mesh.edges, grid, face)
        for row in range(first_row, last_row + 1):
            first, last = cell_span(mesh.edges, grid, face, row)
            for cell in range(first, last + 1):
                if not _append(mesh.cells, used, 2 * cell, face):
                    return False
    for face in cuts.moved[: used.moved]:
        cuts.pieces[face].moved = False
    used.moved = 0
    return True


@kernel
def _drop_moved(cells: Ints, cuts: Cuts, head: int) -> None:
    end = cells[head] + 0
    for k in range(cells[head], cells[head + 1]):
        face, cells[k] = cells[k], NONE
        if not cuts.pieces[face].moved:
            cells[end], end = face, end + 1
    cells[head + 1] = end


@kernel
def _append(cells: Ints, used: Row, head: int, face: int) -> bool:
    first, end = cells[head] + 0, cells[head + 1] + 0
    if end >= used.cells or cells[end] != NONE:
        top, length = used.cells, end - first
        if top + length + _GROWTH > len(cells):
            return False
        for k in range(length):
            cells[top + k], cells[first + k] = cells[first + k], NONE
        for k in range(length, length + _GROWTH):
            cells[top + k] = NONE
        cells[head], end, used.cells = top, top + length, top + length + _GROWTH
    cells[end], cells[head + 1] = face, end + 1
    return True


_PACK, _REFILE = Direct(_pack), Direct(_refile)
