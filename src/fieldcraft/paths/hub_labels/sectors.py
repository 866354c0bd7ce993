"""This module lists, for each convex polygon, the corners that it sees and the sector of it from which each is seen.

A line is tangent to a corner only within two wedges, one beside each wall. Wedge 2c + 1 lies beside the wall `out` of
corner c, and wedge 2c beside `back`. A taut path comes in by one wedge and leaves by the other. A direction within a
wedge is measured by its slant, a pseudo-angle from the wall.
"""

from typing import NamedTuple

import numpy as np

from fieldcraft.jit.decorators import entry, kernel
from fieldcraft.navmesh.expansion import ALL_POLYGONS, Expansion, expand_from_corner, expand_interval, new_expansion
from fieldcraft.navmesh.mesh import NONE
from fieldcraft.navmesh.polygons import ConvexPolygons, next_spoke
from fieldcraft.primitives.geometry import Point, cross, dot, scale, sub
from fieldcraft.primitives.tables import Ints, Row, Table, row_type

SECTOR = row_type(least=np.float64, most=np.float64, wedge=np.uint32)  # a range of slants
SLANT_MARGIN = 1e-4  # generous, because a path that is all but taut ties with the one that is

_WEDGES_AT_ONCE = 2048


class Windows(NamedTuple):
    rows: Table
    first: Ints  # of each polygon, and one more


def find_sectors(convex: ConvexPolygons, tolerance: float, most: int) -> Windows | None:
    """The sectors, or None if there are more than `most`."""
    expansion, count = new_expansion(convex, len(convex.sides)), len(convex.corners)
    sectors = Windows(np.empty(0, SECTOR), np.zeros(len(convex.polygons) + 1, np.int32))
    # A query branches on whether a corner juts, and on which of its wedges it is. In this order it guesses right.
    kinds = 2 * convex.corners["juts"][:, None] + np.arange(2)
    order = np.argsort(kinds.ravel(), kind="stable").astype(np.int32)
    for first in range(0, 2 * count, _WEDGES_AT_ONCE):
        _file_sectors(convex, expansion, tolerance, order[first : first + _WEDGES_AT_ONCE], sectors)
        if sectors.first.sum() > most:
            return None
    sectors = Windows(np.empty(sectors.first.sum(), SECTOR), sectors.first.cumsum(dtype=np.int32))
    _file_sectors(convex, expansion, tolerance, order, sectors)
    return sectors


@kernel
def from_wall(corner: Row, wedge: int, offset: Point) -> Point:
    """An offset from the corner, measured along the wedge's wall and away from it."""
    if wedge & 1:
        return dot((corner.out_x, corner.out_y), offset), cross((corner.out_x, corner.out_y), offset)
    return dot((corner.back_x, corner.back_y), offset), cross(offset, (corner.back_x, corner.back_y))


@kernel
def slant(corner: Row, wedge: int, offset: Point) -> float:
    """Grows with the angle between an offset and the wedge's wall, from 0 along it to 2 straight away from it.

    A taut path leaves a corner with no more slant than it would have by going straight on.
    """
    along, away = from_wall(corner, wedge, offset)
    return 1.0 - along / (abs(along) + abs(away))


@kernel
def sector_contains(sector: Row, corner: Row, p: Point, tolerance: float) -> bool:
    """Whether the sector's corner is seen from p, a point of its polygon that is not that corner."""
    along, away = from_wall(corner, sector.wedge + 0, sub(p, (corner.x, corner.y)))
    size, slack = abs(along) + abs(away), 0.25 * tolerance
    is_between: bool = (sector.least * size - slack <= size - along) & (size - along <= sector.most * size + slack)
    return is_between & (away >= -slack) & (size > 0.0)


@entry
def _file_sectors(
    convex: ConvexPolygons, expansion: Expansion, tolerance: float, wedges: Ints, sectors: Windows
) -> None:
    """A counting sort by polygon of the sectors of these wedges: count while there are no rows, then fill them."""
    for wedge in wedges:
        corner, to_right = convex.corners[wedge // 2], wedge % 2 == 1
        if corner.side == NONE:
            continue
        rim = scale((corner.back_x, corner.back_y) if to_right else (corner.out_x, corner.out_y), -1.0)
        spoke, polygon = corner.side + 0, corner.polygon + 0
        while spoke != NONE:
            _file(sectors, polygon, wedge, 0.0, slant(corner, wedge, rim))
            spoke, polygon = next_spoke(convex, spoke, polygon)
        intervals, _ = expand_from_corner(convex, expansion, ALL_POLYGONS, corner, rim, to_right, tolerance, 0, 0)
        while intervals > 0:
            interval = expansion.intervals[intervals - 1]
            right = slant(corner, wedge, (interval.right_x, interval.right_y))
            left = slant(corner, wedge, (interval.left_x, interval.left_y))
            _file(sectors, convex.sides[interval.side].beyond, wedge, min(right, left), max(right, left))
            intervals, _ = expand_interval(
                convex.sides, expansion, ALL_POLYGONS, interval, (corner.x, corner.y), tolerance, intervals - 1, 0
            )


@kernel
def _file(sectors: Windows, polygon: int, wedge: int, least: float, most: float) -> None:
    if len(sectors.rows) == 0:
        sectors.first[polygon] += 1
    else:
        sectors.first[polygon] -= 1
        sector = sectors.rows[sectors.first[polygon]]
        sector.least, sector.most, sector.wedge = least, most, wedge
