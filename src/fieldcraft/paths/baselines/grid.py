"""A* between the centres of square cells, in four directions or in eight."""

import math
from typing import Any

from fieldcraft.jit.decorators import entry, kernel
from fieldcraft.navmesh.locate import locate
from fieldcraft.navmesh.mesh import NONE, Mesh
from fieldcraft.navmesh.raycast import raycast
from fieldcraft.paths.baselines.raster import STEP_X, STEP_Y, Raster, cell_size_for, centre, rasterise, sees
from fieldcraft.paths.batches import Planner, conclude
from fieldcraft.paths.exact.queries import point, reverse
from fieldcraft.paths.field_dstar.wave import IDLE, Wave, dequeue, new_wave, promote, restart
from fieldcraft.paths.ground import Ground
from fieldcraft.paths.route import COMPLETE, OUTSIDE, PARTIAL, UNREACHABLE
from fieldcraft.primitives.geometry import Point, distance
from fieldcraft.primitives.tables import Floats, Row, Table

_DIAGONAL = math.sqrt(2.0)
_TIE_BREAK = 1.0 + 1e-10  # of equal routes, follow the one that is furthest along


def grid_planner(ground: Ground, cell_size: float | None = None, diagonals: bool = True) -> "GridPlanner":
    size = cell_size_for(ground.level) if cell_size is None else cell_size
    raster = ground.cached(("raster", size), lambda: rasterise(ground.mesh, ground.level.bounds, size))
    return ground.cached(("grid planner", size, diagonals), lambda: GridPlanner(ground.mesh, raster, diagonals))


class GridPlanner(Planner[Wave]):
    """A step costs its length times the mean weight of its two cells; the route is priced on the mesh."""

    def __init__(self, mesh: Mesh, raster: Raster, diagonals: bool = True) -> None:
        super().__init__(lambda: new_wave(len(raster.weights), float(raster.weights.min())))
        self.mesh, self.raster, self._directions = mesh, raster, 8 if diagonals else 4

    def _solve(self, scratch: Wave, requests: Table, points: Floats, steps: int, *options: Any) -> int:
        return _walk_cells(self.mesh, self.raster, scratch, requests, points, steps, self._directions)


@entry
def _walk_cells(
    mesh: Mesh, raster: Raster, wave: Wave, requests: Table, points: Floats, budget: int, directions: int
) -> int:
    used = 0
    for k in range(len(requests)):
        used += _answer(mesh, raster, wave, requests[k], points[used:], budget, directions)
        if used > len(points):
            return k
    return len(requests)


@kernel
def _answer(mesh: Mesh, raster: Raster, wave: Wave, request: Row, points: Floats, budget: int, directions: int) -> int:
    first = _cell_for(mesh, raster, (request.start_x, request.start_y))
    last = _cell_for(mesh, raster, (request.goal_x, request.goal_y))
    status, face, count = OUTSIDE, NONE, 0
    if min(first, last) != NONE:
        status, face, last_face = UNREACHABLE, locate(mesh, centre(raster, first)), locate(mesh, centre(raster, last))
        if mesh.edges[3 * face].component == mesh.edges[3 * last_face].component:
            status, last = _search(raster, wave, first, last, budget, directions)
    if status <= PARTIAL:
        cell, heading = last, 0
        while cell != NONE:
            parent = wave.nodes[cell].parent
            if parent == NONE or parent - cell != heading:  # only the turns
                if count < len(points):
                    points[count, 0], points[count, 1] = centre(raster, cell)
                count += 1
            cell, heading = parent, parent - cell
    if count <= len(points):
        reverse(points, 0, count)
        conclude(request, status, points, count, _price(mesh, face, points, count))
    return count


@kernel
def _price(mesh: Mesh, face: int, points: Floats, count: int) -> float:
    """The cost of a clear route that starts in `face`."""
    cost = 0.0
    for k in range(1, count):
        leg = raycast(mesh, face, point(points, k - 1), point(points, k))
        cost, face = cost + leg.cost, leg.face
    return cost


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
def _search(raster: Raster, wave: Wave, first: int, last: int, budget: int, directions: int) -> tuple[int, int]:
    """The status and the last cell of the route. Out of budget, that is the one nearest to the goal."""
    costs, nodes, columns = wave.costs, wave.nodes, raster.columns
    cheapest = wave.state[0].cheapest * _TIE_BREAK
    corner_cut = _DIAGONAL - 2.0 if directions == 8 else 0.0
    goal_column, goal_row = last % columns, last // columns
    restart(wave, (0.0, 0.0), 0.0)
    costs[first], nodes[first].parent = 0.0, NONE
    promote(wave, first, 0.0)
    nearest, least_gap = first, math.inf
    while wave.state[0].queued > 0:
        cell = dequeue(wave)
        x, y = cell % columns - goal_column, cell // columns - goal_row
        if x * x + y * y < least_gap:
            nearest, least_gap = cell, x * x + y * y
        if cell == last or budget <= 0:
            return COMPLETE if cell == last else PARTIAL, nearest
        budget -= 1
        wave.state[0].expansions += 1
        for k in range(directions):
            if raster.steps[cell] >> k & 1:
                other = cell + STEP_X[k] + STEP_Y[k] * columns
                half = 0.5 if k < 4 else 0.5 * _DIAGONAL
                cost = costs[cell] + half * (raster.weights[cell] + raster.weights[other])
                if cost < costs[other] and nodes[other].slot != IDLE:
                    dx, dy = abs(x + STEP_X[k]), abs(y + STEP_Y[k])
                    costs[other], nodes[other].parent = cost, cell
                    promote(wave, other, cost + cheapest * (dx + dy + corner_cut * min(dx, dy)))
    return UNREACHABLE, NONE
