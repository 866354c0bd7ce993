"""A mesh as square cells, each with its weight and the steps that may be taken from its centre."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fieldcraft.core.errors import ArgumentError
from fieldcraft.jit.decorators import entry, kernel
from fieldcraft.levels.level import Level
from fieldcraft.navmesh.locate import locate
from fieldcraft.navmesh.mesh import NONE, Mesh
from fieldcraft.navmesh.raycast import raycast
from fieldcraft.primitives.geometry import Point
from fieldcraft.primitives.tables import Floats

# Straight steps first; step k ^ 1 undoes step k.
STEP_X = (1, -1, 0, 0, 1, -1, 1, -1)
STEP_Y = (0, 0, 1, -1, 1, -1, -1, 1)

_MOST_CELLS = 2**25
_METRES_ACROSS = (8, 2048)  # the levels that get cells of a metre
_CELLS_ACROSS = 256  # at least, for other levels


class Raster(NamedTuple):
    """Cell (i, j) reaches from i to i + 1 times `size` along x, and likewise along y. A blocked rim surrounds all."""

    weights: Floats  # at each centre, row by row; infinite where the agent cannot stand
    steps: NDArray[np.uint8]  # bit k is set where step k is allowed
    first_column: int
    first_row: int
    columns: int
    size: float


def cell_size_for(level: Level) -> float:
    """The level's own cells if it came from a grid; else a metre, unless that is far too coarse or too fine."""
    left, bottom, right, top = level.bounds
    across = max(right - left, top - bottom)
    if level._cell_size is not None:
        return level._cell_size
    if _METRES_ACROSS[0] <= across / level.scale <= _METRES_ACROSS[1]:
        return level.scale
    return math.ldexp(1.0, math.floor(math.log2(across / _CELLS_ACROSS)))


def rasterise(mesh: Mesh, bounds: tuple[float, float, float, float], size: float) -> Raster:
    left, bottom, right, top = (math.floor(value / size) for value in bounds)
    columns, rows = right - left + 3, top - bottom + 3
    if columns * rows > _MOST_CELLS:
        raise ArgumentError(
            f"Cells of size {size:g} make a grid of {columns} × {rows}, which is more than {_MOST_CELLS:,} cells. "
            "Use another planner."
        )
    cells = columns * rows
    raster = Raster(np.empty(cells), np.zeros(cells, np.uint8), left - 1, bottom - 1, columns, float(size))
    _fill(mesh, raster, np.empty(cells, np.int32))
    return raster


@kernel
def centre(raster: Raster, cell: int) -> Point:
    column, row = raster.first_column + cell % raster.columns, raster.first_row + cell // raster.columns
    return (column + 0.5) * raster.size, (row + 0.5) * raster.size


@entry
def _fill(mesh: Mesh, raster: Raster, faces: NDArray[np.int32]) -> None:
    for cell in range(len(faces)):
        faces[cell] = locate(mesh, centre(raster, cell))
        raster.weights[cell] = math.inf if faces[cell] == NONE else mesh.weights[faces[cell]]
    for cell in range(len(faces)):
        if faces[cell] == NONE:
            continue
        for k in range(0, 8, 2):
            beside, above = cell + STEP_X[k], cell + STEP_Y[k] * raster.columns
            other = beside + above - cell
            if min(faces[other], faces[beside], faces[above]) == NONE:  # no cutting of corners
                continue
            if faces[other] == faces[cell] or sees(
                mesh, centre(raster, cell), faces[cell], centre(raster, other), faces[other]
            ):
                raster.steps[cell] |= 1 << k
                raster.steps[other] |= 2 << k


@kernel
def sees(mesh: Mesh, p: Point, face: int, q: Point, q_face: int) -> bool:
    """A wall thinner than a cell may lie between two centres, or one of them may be where two walls touch."""
    ray = raycast(mesh, face, p, q)
    return ray.clear and (ray.face == q_face or raycast(mesh, q_face, q, p).clear)
