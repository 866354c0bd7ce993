"""This module runs A* (Hart, Nilsson and Raphael, 1968) between the centres of square cells, in 4 or 8 directions.

It first rasterises the navmesh, giving each cell its weight and the steps that may be taken from its centre.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fieldcraft.core.errors import ArgumentError
from fieldcraft.jit.decorators import entry, kernel
from fieldcraft.levels.level import Level
from fieldcraft.navmesh.locate import locate
from fieldcraft.navmesh.mesh import NONE, Mesh, connected
from fieldcraft.navmesh.polylines import MOST_SKIPS, polyline_cost
from fieldcraft.navmesh.raycast import raycast
from fieldcraft.paths.batches import BatchPlanner, conclude, reverse
from fieldcraft.paths.field_dstar.search import IDLE, CostField, dequeue, new_field, promote, restart
from fieldcraft.paths.nav_data import NavData
from fieldcraft.paths.route import COMPLETE, OUTSIDE, PARTIAL, UNREACHABLE
from fieldcraft.primitives.geometry import Point, distance
from fieldcraft.primitives.tables import Floats, Row, Table, put
from fieldcraft.scenes.scene import Scene

# Straight steps first; step k ^ 1 undoes step k.
STEP_X = (1, -1, 0, 0, 1, -1, 1, -1)
STEP_Y = (0, 0, 1, -1, 1, -1, -1, 1)

_MOST_CELLS = 2**25
_METRES_ACROSS = (8, 2048)  # the levels that get cells of a metre
_CELLS_ACROSS = 256  # at least, for other levels
_DIAGONAL = math.sqrt(2.0)
_TIE_BREAK = 1.0 + 1e-10  # of equal routes, follow the one that is furthest along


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


def grid_planner(nav_data: NavData, cell_size: float | None = None, diagonals: bool = True) -> "GridPlanner":
    if isinstance(nav_data.level, Scene):
        raise ArgumentError(f"The grid planners know no storeys, and {nav_data.level.name} is a scene. Use another.")
    size = cell_size_for(nav_data.level) if cell_size is None else cell_size
    raster = nav_data.cached(("raster", size), lambda: rasterise(nav_data.mesh, nav_data.level.bounds, size))
    return nav_data.cached(("grid planner", size, diagonals), lambda: GridPlanner(nav_data.mesh, raster, diagonals))


class GridPlanner(BatchPlanner[CostField]):
    """A step costs its length times the mean weight of its two cells; the route is priced on the mesh."""

    def __init__(self, mesh: Mesh, raster: Raster, diagonals: bool = True) -> None:
        super().__init__()
        self.mesh, self.raster, self._directions = mesh, raster, 8 if diagonals else 4

    def _new_scratch(self) -> CostField:
        return new_field(len(self.raster.weights), float(self.raster.weights.min()))

    def _solve(self, scratch: CostField, requests: Table, points: Floats, steps: int, *options: Any) -> int:
        return _walk_cells(self.mesh, self.raster, scratch, requests, points, steps, self._directions)


@entry
def _walk_cells(
    mesh: Mesh, raster: Raster, field: CostField, requests: Table, points: Floats, budget: int, directions: int
) -> int:
    used = 0
    for k in range(len(requests)):
        used += _answer(mesh, raster, field, requests[k], points[used:], budget, directions)
        if used > len(points):
            return k
    return len(requests)


@kernel
def _answer(
    mesh: Mesh, raster: Raster, field: CostField, request: Row, points: Floats, budget: int, directions: int
) -> int:
    first = _cell_for(mesh, raster, (request.start_x, request.start_y))
    last = _cell_for(mesh, raster, (request.goal_x, request.goal_y))
    status, count = OUTSIDE if min(first, last) == NONE else UNREACHABLE, 0
    if status != OUTSIDE and connected(mesh, locate(mesh, centre(raster, first)), locate(mesh, centre(raster, last))):
        before = field.state[0].expansions
        status, last = _search(raster, field, first, last, budget, directions)
        request.steps = field.state[0].expansions - before
    if status <= PARTIAL:
        cell, heading = last, 0
        while cell != NONE:
            parent = field.nodes[cell].parent
            if parent == NONE or parent - cell != heading:  # only the turns
                count = put(points, count, centre(raster, cell))
            cell, heading = parent, parent - cell
    if count <= len(points):
        reverse(points, 0, count)
        cost = polyline_cost(mesh, points[:count], 0.0, MOST_SKIPS) if count else math.inf
        conclude(request, status, points, count, cost)
    return count


@kernel
def _cell_for(mesh: Mesh, raster: Raster, p: Point) -> int:
    """The cell that holds p. If p is on the floor but cannot reach that centre, the nearest one that it can."""
    column = p[0] / raster.size // 1.0 - raster.first_column
    row = p[1] / raster.size // 1.0 - raster.first_row
    if not (1 <= column < raster.columns - 1 and 1 <= row < len(raster.weights) // raster.columns - 1):
        return NONE
    own, face = int(row) * raster.columns + int(column), locate(mesh, p)
    if face == NONE:
        return own if raster.weights[own] < math.inf else NONE
    best, least = NONE, math.inf
    for k in range(-1, 8):
        cell = own if k < 0 else own + STEP_X[k] + STEP_Y[k] * raster.columns
        middle = centre(raster, cell)
        gap = 0.0 if k < 0 else distance(p, middle)
        if gap < least and raster.weights[cell] < math.inf and sees(mesh, p, face, middle, locate(mesh, middle)):
            best, least = cell, gap
    return best


@kernel
def _search(raster: Raster, field: CostField, first: int, last: int, budget: int, directions: int) -> tuple[int, int]:
    """The status and the last cell of the route. Out of budget, that is the one nearest to the goal."""
    costs, nodes, columns = field.costs, field.nodes, raster.columns
    cheapest = field.state[0].cheapest * _TIE_BREAK
    corner_cut = _DIAGONAL - 2.0 if directions == 8 else 0.0
    goal_column, goal_row = last % columns, last // columns
    restart(field, (0.0, 0.0), 0.0)
    costs[first], nodes[first].parent = 0.0, NONE
    promote(field, first, 0.0)
    nearest, least_gap = first, math.inf
    while field.state[0].queued > 0:
        cell = dequeue(field)
        x, y = cell % columns - goal_column, cell // columns - goal_row
        if x * x + y * y < least_gap:
            nearest, least_gap = cell, x * x + y * y
        if cell == last or budget <= 0:
            return COMPLETE if cell == last else PARTIAL, nearest
        budget -= 1
        field.state[0].expansions += 1
        for k in range(directions):
            if raster.steps[cell] >> k & 1:
                other = cell + STEP_X[k] + STEP_Y[k] * columns
                half = 0.5 if k < 4 else 0.5 * _DIAGONAL
                cost = costs[cell] + half * (raster.weights[cell] + raster.weights[other])
                if cost < costs[other] and nodes[other].slot != IDLE:
                    dx, dy = abs(x + STEP_X[k]), abs(y + STEP_Y[k])
                    costs[other], nodes[other].parent = cost, cell
                    promote(field, other, cost + cheapest * (dx + dy + corner_cut * min(dx, dy)))
    return UNREACHABLE, NONE
