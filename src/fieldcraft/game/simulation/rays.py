"""The two kinds of sight line: exact, and Bresenham's on a raster."""

import numpy as np
from numpy.typing import NDArray

from fieldcraft.game.simulation.state import Optics
from fieldcraft.jit.decorators import entry, kernel
from fieldcraft.navmesh.line_of_sight import line_of_sight, relocate
from fieldcraft.navmesh.locate import locate
from fieldcraft.navmesh.mesh import NONE, Mesh
from fieldcraft.primitives.geometry import Point, distance_squared
from fieldcraft.primitives.tables import Floats, Row, position


@kernel
def is_clear(seeing: Mesh, bot: Row, q: Point) -> bool:
    bot.eye = face = relocate(seeing, bot.eye, position(bot))
    return face != NONE and line_of_sight(seeing, face, position(bot), q).clear


@kernel
def can_touch(seeing: Mesh, bot: Row, thing: Row, reach: float) -> bool:
    """Near enough, and not through a wall."""
    p, q = position(bot), position(thing)
    return distance_squared(p, q) <= reach * reach and is_clear(seeing, bot, q)


@kernel
def in_sight(optics: Optics, bot: Row, q: Point) -> bool:
    if optics.opaque.size == 0:
        return is_clear(optics.mesh, bot, q)
    a, b = _cell(optics.raster, position(bot)), _cell(optics.raster, q)
    return bresenham_clear(optics.opaque, a, b) if a <= b else bresenham_clear(optics.opaque, b, a)  # so it is mutual


@kernel
def _cell(raster: Floats, p: Point) -> tuple[int, int]:
    return int((p[0] - raster[0]) * raster[2]), int((p[1] - raster[1]) * raster[2])


@kernel
def bresenham_clear(opaque: NDArray[np.bool_], a: tuple[int, int], b: tuple[int, int]) -> bool:
    """Whether no cell strictly between a and b is opaque. The ends hold bots, whatever the raster says."""
    x, y = a
    width, height = abs(b[0] - x), abs(b[1] - y)
    step_x, step_y = (1 if b[0] > x else -1), (1 if b[1] > y else -1)
    error = width - height
    for _ in range(max(width, height) - 1):
        doubled = 2 * error
        if doubled > -height:
            error, x = error - height, x + step_x
        if doubled < width:
            error, y = error + width, y + step_y
        if opaque[y, x]:
            return False
    return True


@entry
def rasterise(mesh: Mesh, opaque: NDArray[np.bool_], raster: Floats) -> None:
    """A cell is opaque if its centre is."""
    for row in range(opaque.shape[0]):
        for column in range(opaque.shape[1]):
            centre = (raster[0] + (column + 0.5) / raster[2], raster[1] + (row + 0.5) / raster[2])
            opaque[row, column] = locate(mesh, centre) == NONE


@entry
def face_at(mesh: Mesh, point: Point) -> int:
    return locate(mesh, point)
