"""This module finds the floors of a heightfield: the tops of spans that a body can stand on, linked where it can step.

It can also bridge narrow gaps, and keep only what is reached from given places, before any floor takes up memory.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fieldcraft.jit.decorators import entry, kernel
from fieldcraft.navmesh.voxels.spans import (
    FLOOR,
    FORBIDDEN,
    NO_TREAD,
    NONE,
    REACHED,
    SOLID,
    Heightfield,
    add_span,
    ceiling,
    is_open,
    offset,
    span_under,
)
from fieldcraft.primitives.tables import Floats, Ints

_SEED_DEPTH = 2.0  # in heights: how far above its floor a seed may hang


class Floors(NamedTuple):
    """A row for each floor, in the order of their columns."""

    column: Ints
    z: NDArray[np.float32]
    surface: NDArray[np.int16]
    beside: Ints  # the floor that a step east, north, west or south leads to, or NONE
    is_ledge: NDArray[np.bool_]  # whether it is beside a fall, so that only a part of its cell may be ground


@entry
def mark_floors(field: Heightfield) -> int:
    """Returns how many there are. A low obstacle on level ground, such as a kerb, counts as ground."""
    grid, spans, count = field.grid[0], field.spans, 0
    for column in range(len(field.lowest)):
        s, tread = field.lowest[column], NO_TREAD
        while s != NONE:
            span, tread = spans[s], max(tread, spans[s].tread)
            has_room = ceiling(spans, s) - span.high >= grid.height
            is_floor = has_room and span.high - tread <= grid.climb and span.surface != FORBIDDEN
            span.state = FLOOR if is_floor else SOLID
            count += is_floor
            s = span.next
    return count


@kernel
def _step_to(field: Heightfield, s: int, column: int) -> int:
    """The floor in a column that a body can step onto from span s, or NONE."""
    grid, spans = field.grid[0], field.spans
    other = span_under(field, column, spans[s].high + grid.climb)
    if other == NONE or spans[other].state == SOLID or spans[s].high - spans[other].high > grid.climb:
        return NONE
    room = min(ceiling(spans, s), ceiling(spans, other)) - max(spans[s].high, spans[other].high)
    return other if room >= grid.height else NONE


@entry
def bridge_gaps(field: Heightfield, widest: int) -> None:
    """Lay a thin floor across each hole of up to `widest` cells, first eastwards and then northwards."""
    for direction in range(2):
        step = offset(field.grid[0].columns, direction)
        for column in range(len(field.lowest)):
            s = field.lowest[column]
            while s != NONE:
                if field.spans[s].state == FLOOR and _step_to(field, s, column + step) == NONE:
                    z, surface = float(field.spans[s].high), field.spans[s].surface
                    for k in range(1, _gap(field, s, column, step, widest) + 1):
                        new = add_span(field, column + k * step, z, z, z, surface)
                        if new == NONE:
                            return
                        field.spans[new].state = FLOOR
                s = field.spans[s].next


@kernel
def _gap(field: Heightfield, s: int, column: int, step: int, widest: int) -> int:
    """How many open cells lie between span s and the next floor at its height; 0 if there is none so near."""
    grid, z = field.grid[0], field.spans[s].high
    for k in range(1, widest + 2):
        there = column + k * step
        if there >= len(field.lowest) - grid.columns or there % grid.columns == grid.columns - 1:
            break
        if _step_to(field, s, there) != NONE:
            return k - 1
        if not is_open(field, there, z - 0.5 * grid.climb, z + grid.height):
            break
    return 0


@entry
def mark_reached(field: Heightfield, seeds: Floats, max_drop: float, stack: Ints) -> int:
    """Flood from the floors under `seeds`, by steps and by any fall that might be possible. Returns how many."""
    grid, spans, size, count = field.grid[0], field.spans, 0, 0
    stride = int(0.5 * grid.height / grid.cell) + 2
    for k in range(len(seeds)):
        x, y, z = int(seeds[k, 0]), int(seeds[k, 1]), seeds[k, 2]
        for row in range(max(y - stride // 2, 0), min(y + stride // 2 + 1, grid.rows)):
            for place in range(max(x - stride // 2, 0), min(x + stride // 2 + 1, grid.columns)):
                size = _land(field, row * grid.columns + place, z, _SEED_DEPTH * grid.height, stack, size)
    while size > 0:
        size, count = size - 1, count + 1
        s, column = stack[size, 0], stack[size, 1]
        z = spans[s].high
        for direction in range(4):
            step = offset(grid.columns, direction)
            other = _step_to(field, s, column + step)
            if other != NONE:
                size = _reach(field, other, column + step, stack, size)
            elif max_drop > 0.0:
                for k in range(1, stride + 1):
                    there = column + k * step
                    if not (0 <= there < len(field.lowest) and is_open(field, there, z + grid.climb, z + grid.height)):
                        break
                    size = _land(field, there, z, max_drop, stack, size)
    return count


@kernel
def _land(field: Heightfield, column: int, z: float, depth: float, stack: Ints, size: int) -> int:
    s = span_under(field, column, z + field.grid[0].climb)
    return _reach(field, s, column, stack, size) if s != NONE and z - field.spans[s].high <= depth else size


@kernel
def _reach(field: Heightfield, s: int, column: int, stack: Ints, size: int) -> int:
    if field.spans[s].state != FLOOR:
        return size
    field.spans[s].state, stack[size, 0], stack[size, 1] = REACHED, s, column
    return size + 1


def floors_of(field: Heightfield, state: int, count: int) -> Floors:
    """The `count` spans that are in this state."""
    beside, is_ledge = np.full((count, 4), NONE, np.int32), np.zeros(count, np.bool_)
    floors = Floors(np.empty(count, np.int32), np.empty(count, np.float32), np.empty(count, np.int16), beside, is_ledge)
    _collect(field, state, floors, np.empty(field.pool[0], np.int32))
    return floors


@entry
def _collect(field: Heightfield, state: int, floors: Floors, numbers: Ints) -> None:
    spans, f = field.spans, 0
    for column in range(len(field.lowest)):
        s = field.lowest[column]
        while s != NONE:
            if spans[s].state == state:
                numbers[s] = f
                floors.column[f], floors.z[f], floors.surface[f] = column, spans[s].high, spans[s].surface
                for direction in range(2, 4):  # west and south, where the floors have their numbers already
                    other = _step_to(field, s, column + offset(field.grid[0].columns, direction))
                    if other != NONE and spans[other].state == state:
                        floors.beside[f, direction], floors.beside[numbers[other], direction - 2] = numbers[other], f
                f += 1
            s = spans[s].next
    for f in range(len(floors.z)):
        floors.is_ledge[f] = _is_beside_a_fall(field, floors, f)


@kernel
def _is_beside_a_fall(field: Heightfield, floors: Floors, f: int) -> bool:
    grid, z = field.grid[0], floors.z[f]
    for direction in range(4):
        if floors.beside[f, direction] == NONE:
            there = floors.column[f] + offset(grid.columns, direction)
            if is_open(field, there, z - grid.climb, z + grid.height):
                return True
    return False
