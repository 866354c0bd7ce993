"""For each room, the corners that a path from there can bend round, and from which part of the room each is seen.

A line grazes a corner only within two wedges, one beside each wall. A wing is one of them: wing 2c + 1 lies beside the
wall `out` of corner c, and wing 2c beside `back`. A taut path comes in by one wing and leaves by the other.
"""

from typing import NamedTuple

import numpy as np

from fieldcraft.jit.decorators import entry, kernel
from fieldcraft.navmesh.cones import ALL_ROOMS, View, new_view, shadow, spread
from fieldcraft.navmesh.mesh import NONE
from fieldcraft.navmesh.polygons import Rooms, next_spoke
from fieldcraft.primitives.geometry import Point, cross, dot, scale, sub
from fieldcraft.primitives.tables import Ints, Row, Table, row_type

WINDOW = row_type(least=np.float64, most=np.float64, wing=np.uint32)  # a range of swings
SWING_MARGIN = 1e-4  # generous, because a path that is all but taut ties with the one that is

_CORNERS_AT_ONCE = 1024


class Windows(NamedTuple):
    rows: Table
    first: Ints  # of each room, and one more


def find_windows(layout: Rooms, tolerance: float, most: int) -> Windows | None:
    """The windows, or None if there are more than `most`."""
    view, count = new_view(layout, len(layout.sides)), len(layout.corners)
    windows = Windows(np.empty(0, WINDOW), np.zeros(len(layout.rooms) + 1, np.int32))
    for first in range(0, count, _CORNERS_AT_ONCE):
        _file_windows(layout, view, tolerance, first, min(first + _CORNERS_AT_ONCE, count), windows)
        if windows.first.sum() > most:
            return None
    windows = Windows(np.empty(windows.first.sum(), WINDOW), windows.first.cumsum(dtype=np.int32))
    _file_windows(layout, view, tolerance, 0, count, windows)
    return windows


@kernel
def from_wall(corner: Row, wing: int, offset: Point) -> Point:
    """An offset from the corner, measured along the wing's wall and away from it."""
    if wing & 1:
        return dot((corner.out_x, corner.out_y), offset), cross((corner.out_x, corner.out_y), offset)
    return dot((corner.back_x, corner.back_y), offset), cross(offset, (corner.back_x, corner.back_y))


@kernel
def swing(corner: Row, wing: int, offset: Point) -> float:
    """Grows with the angle between an offset and the wing's wall, from 0 along it to 2 straight away from it.

    A taut path leaves a corner with no more swing than it would have by going straight on.
    """
    along, away = from_wall(corner, wing, offset)
    return 1.0 - along / (abs(along) + abs(away))


@kernel
def shows(window: Row, corner: Row, p: Point, tolerance: float) -> bool:
    """Whether the window's corner is seen from p, a point of its room that is not that corner."""
    along, away = from_wall(corner, window.wing + 0, sub(p, (corner.x, corner.y)))
    size, slack = abs(along) + abs(away), 0.25 * tolerance
    is_between: bool = (window.least * size - slack <= size - along) & (size - along <= window.most * size + slack)
    return is_between & (away >= -slack) & (size > 0.0)


@entry
def _file_windows(layout: Rooms, view: View, tolerance: float, first: int, end: int, windows: Windows) -> None:
    """A counting sort by room of the windows on these corners: count while there are no rows, then fill them."""
    for wing in range(2 * first, 2 * end):
        corner, to_right = layout.corners[wing // 2], wing % 2 == 1
        if corner.side == NONE:
            continue
        rim = scale((corner.back_x, corner.back_y) if to_right else (corner.out_x, corner.out_y), -1.0)
        spoke, room = corner.side + 0, corner.room + 0
        while spoke != NONE:
            _file(windows, room, wing, 0.0, swing(corner, wing, rim))
            spoke, room = next_spoke(layout, spoke, room)
        cones, _ = shadow(layout, view, ALL_ROOMS, corner, rim, to_right, tolerance, 0, 0)
        while cones > 0:
            cone = view.cones[cones - 1]
            right = swing(corner, wing, (cone.right_x, cone.right_y))
            left = swing(corner, wing, (cone.left_x, cone.left_y))
            _file(windows, layout.sides[cone.side].beyond, wing, min(right, left), max(right, left))
            cones, _ = spread(layout.sides, view, ALL_ROOMS, cone, (corner.x, corner.y), tolerance, cones - 1, 0)


@kernel
def _file(windows: Windows, room: int, wing: int, least: float, most: float) -> None:
    if len(windows.rows) == 0:
        windows.first[room] += 1
    else:
        windows.first[room] -= 1
        window = windows.rows[windows.first[room]]
        window.least, window.most, window.wing = least, most, wing
