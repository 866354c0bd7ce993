"""This module groups floors in layers, none of which overlaps or touches itself in plan, and erodes them for a radius.

The floors at an edge belong to no layer. So a floor in a layer has all eight neighbours, which later steps rely on.
"""

import math

import numpy as np

from fieldcraft.jit.decorators import entry, kernel
from fieldcraft.navmesh.voxels.floors import Floors
from fieldcraft.navmesh.voxels.spans import NONE, offset
from fieldcraft.primitives.heap import HEAP_ENTRY, pop, push
from fieldcraft.primitives.tables import Ints, Table, row_type

_FREE = -2  # a floor that no layer has tried. One that layer k has tried holds _FREE - 1 - k.
_NEAREST_EDGE = row_type(east=np.int16, north=np.int16, is_ledge=np.bool_, is_near=np.bool_, waiting=np.bool_)
_FURTHEST = 30_000  # cells
_APART = 4  # cells between two storeys of one layer, so that a simplified outline never strays onto the other's heights


def layers_of(floors: Floors, grid: Table) -> Ints:
    """The layer of each floor, or NONE. A layer grows to the lowest ground first, so most are whole storeys."""
    count, columns = len(floors.z), int(grid[0].columns)
    layers, owners = np.empty(count, np.int32), np.full(columns * grid[0].rows, NONE, np.int32)
    scratch = np.empty(count, np.int32), np.empty(count + 1, HEAP_ENTRY)
    steepest = 1.6 * _APART * grid[0].cell * math.tan(math.acos(grid[0].level))
    storey = float(max(grid[0].height, steepest))
    _grow_layers(floors, columns, 0.5 * float(grid[0].height), storey, layers, owners, *scratch)
    return layers


@entry
def _grow_layers(
    floors: Floors, columns: int, band: float, storey: float, layers: Ints, owners: Ints, queue: Ints, heap: Table
) -> None:
    for f in range(len(layers)):
        layers[f] = _FREE if _is_surrounded(floors.beside, f) else NONE
    layer = 0
    for seed in range(len(layers)):
        if layers[seed] > _FREE:
            continue
        size, layers[seed] = push(heap, 0, floors.z[seed], seed), _FREE - 1 - layer
        low = high = floors.z[seed]
        while size > 0:  # only what lies above the present band waits in the heap
            top, queue[0], done, end = heap[0].key + band, heap[0].value, 0, 1
            size = pop(heap, size)
            while done < end:
                f, done = queue[done], done + 1
                low, high = min(low, floors.z[f]), max(high, floors.z[f])
                if _fits(floors, columns, layers, owners, f, layer) and not (
                    high - low > storey and _nears_other_storey(floors, columns, layers, owners, f, layer, storey)
                ):
                    layers[f], owners[floors.column[f]] = layer, f
                    for direction in range(4):
                        other = floors.beside[f, direction]
                        if _FREE - 1 - layer < layers[other] <= _FREE:
                            layers[other] = _FREE - 1 - layer
                            if floors.z[other] <= top:
                                queue[end], end = other, end + 1
                            else:
                                size = push(heap, size, floors.z[other], other)
        layer += 1


@kernel
def _is_at_edge(beside: Ints, f: int) -> bool:
    return bool(min(beside[f, 0], beside[f, 1], beside[f, 2], beside[f, 3]) == NONE)


@kernel
def _is_surrounded(beside: Ints, f: int) -> bool:
    if _is_at_edge(beside, f):
        return False
    for direction in range(4):
        turned = (direction + 1) & 3
        diagonal = beside[beside[f, direction], turned]
        if diagonal == NONE or diagonal != beside[beside[f, turned], direction]:
            return False
    return True


@kernel
def _fits(floors: Floors, columns: int, layers: Ints, owners: Ints, f: int, layer: int) -> bool:
    """Whether the layer has no floor in the nine columns round f, other than f's own neighbours."""
    column = floors.column[f]
    if _is_other(layers, owners[column], f, layer):
        return False
    for direction in range(4):
        turned, side, other = (direction + 1) & 3, column + offset(columns, direction), floors.beside[f, direction]
        if _is_other(layers, owners[side], other, layer):
            return False
        if _is_other(layers, owners[side + offset(columns, turned)], floors.beside[other, turned], layer):
            return False
    return True


@kernel
def _nears_other_storey(
    floors: Floors, columns: int, layers: Ints, owners: Ints, f: int, layer: int, storey: float
) -> bool:
    """A layer grows cell by cell, so it is enough to look along the rim of the square round f."""
    for k in range(-_APART, _APART):
        for east, north in ((k, -_APART), (_APART, k), (-k, _APART), (-_APART, -k)):
            column = floors.column[f] + north * columns + east
            other = owners[column] if 0 <= column < len(owners) else NONE
            if other != NONE and abs(floors.z[other] - floors.z[f]) > storey and layers[other] == layer:
                return True
    return False


@kernel
def _is_other(layers: Ints, owner: int, f: int, layer: int) -> bool:
    return bool(owner != f and owner != NONE and layers[owner] == layer)


def eroded(floors: Floors, regions: Ints, radius: float) -> Ints:
    """`regions`, with NONE for each floor that is less than `radius` cells from an edge, measured along the ground.

    A cell that a wall touches has no floor, but one that a ledge touches has. So ledges count as a cell nearer.
    """
    # Along the axes this takes whole cells, enough for the radius. At a slant, the edge's own steps add half a cell.
    limit = min(radius, math.ceil(min(radius, _FURTHEST) - 1e-6) - 0.5)
    kept = regions.copy()
    scratch = np.zeros(len(kept), _NEAREST_EDGE), np.empty(len(kept) + 1, np.int32)
    _erode(floors, kept, float(limit), *scratch)
    return kept


@entry
def _erode(floors: Floors, kept: Ints, limit: float, nearest: Table, queue: Ints) -> None:
    """Passes on the vector to the nearest edge (Danielsson, 1980), through a circular queue."""
    done, end = 0, 0
    for f in range(len(kept)):
        if kept[f] == NONE and _is_at_edge(floors.beside, f):
            queue[end], end = f, end + 1
            nearest[f].is_near, nearest[f].is_ledge = True, floors.is_ledge[f]
    while done != end:
        f, done = queue[done], (done + 1) % len(queue)
        nearest[f].waiting, is_ledge = False, nearest[f].is_ledge
        for direction in range(4):
            other, sign = floors.beside[f, direction], 1 - (direction & 2)
            east, north = nearest[f].east + sign * (1 - (direction & 1)), nearest[f].north + sign * (direction & 1)
            gap = _gap_to_edge(east, north, is_ledge)
            if other == NONE or gap >= limit:
                continue
            known = nearest[other]
            if not known.is_near or gap < _gap_to_edge(known.east, known.north, known.is_ledge):
                kept[other], known.is_near = NONE, True
                known.east, known.north, known.is_ledge = east, north, is_ledge
                if not known.waiting:
                    known.waiting, queue[end], end = True, other, (end + 1) % len(queue)


@kernel
def _gap_to_edge(east: int, north: int, is_ledge: bool) -> float:
    return math.sqrt(east * east + north * north) - (1.0 if is_ledge else 0.0)
