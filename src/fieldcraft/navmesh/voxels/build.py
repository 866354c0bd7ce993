"""This module takes a triangle soup through the steps of the voxel builder, once for all radii."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fieldcraft.core.errors import LevelError
from fieldcraft.navmesh.rasters import Rasters, rasters_of_samples
from fieldcraft.navmesh.regions import LayeredTriangles
from fieldcraft.navmesh.voxels.drops import SolidSpans, solid_spans
from fieldcraft.navmesh.voxels.floors import Floors, bridge_gaps, floors_of, mark_floors, mark_reached
from fieldcraft.navmesh.voxels.layers import eroded, layers_of
from fieldcraft.navmesh.voxels.outlines import triangulate_floors
from fieldcraft.navmesh.voxels.spans import FACET, FLOOR, FORBIDDEN, GRID, NONE, REACHED, SPAN, Heightfield, rasterise
from fieldcraft.primitives.tables import Floats, Ints, Table

MAX_COLUMNS = 12_000_000
MAX_FLOORS = 12_000_000
MAX_SPANS = 30_000_000
_FILLED = 0.9  # the share of a limit that is counted on, as cells at edges are only partly covered
_BORDER = 2.48  # cells. Not a whole number, so that round coordinates do not lie on the borders of cells.
_WINDOW = 8.0  # in heights: how far beyond the seeds the first try looks
_STEEPEST_STAIR = math.radians(70)
_SLACK = 0.01  # cells: a step of exactly `climb` is climbed, and a door of exactly `height` is passed


class Soup(NamedTuple):
    """The triangles that stop bodies, with z up."""

    triangles: Floats  # anticlockwise from outside
    costs: Floats  # of walking on each; infinite where nobody may
    solids: Ints  # the convex solid that each bounds, or NONE


class BuildSettings(NamedTuple):
    """Lengths are in the scene's units. `load_scene` says what each means."""

    height: float
    climb: float
    slope: float
    cell: float
    max_drop: float
    gap: float


class VoxelGround(NamedTuple):
    """All that the meshes of any radius are made from."""

    grid: Table
    floors: Floors
    layers: Ints  # of each floor
    costs: Floats  # of each surface
    solids: SolidSpans | None  # if there are drops to find

    def bounds(self) -> tuple[float, float, float, float]:
        grid = self.grid[0]
        y, x = np.divmod(self.floors.column[self.layers != NONE], grid.columns)
        box = np.array([x.min(), y.min(), x.max() + 1, y.max() + 1]) * grid.cell + [grid.left, grid.bottom] * 2
        left, bottom, right, top = box.tolist()
        return left, bottom, right, top

    def essentials(self) -> tuple[Table, ...]:
        """The arrays that tell one ground from another."""
        return self.grid, *self.floors, self.costs, *(self.solids or ())

    def rasters(self) -> Rasters:
        grid = self.grid[0]
        y, x = np.divmod(self.floors.column, np.int32(grid.columns))
        origin = grid.left + 0.5 * grid.cell, grid.bottom + 0.5 * grid.cell
        step = 2.1 * grid.cell * math.tan(math.acos(grid.level))
        return rasters_of_samples(self.layers, x, y, self.floors.z, origin, grid.cell, step, 0.5 * grid.height)

    def triangles(self, radius: float) -> LayeredTriangles:
        """Where the centre of a body may be. The ground keeps at least one cell from its edges."""
        grid, kinds = self.grid[0], len(self.costs)
        regions, pairs = self.layers, np.arange(self.layers.max() + 1) * kinds
        if kinds > 1:  # a region is the ground of one cost in one layer
            inside = self.layers != NONE
            regions, keys = self.layers.copy(), self.layers[inside].astype(np.int64) * kinds
            pairs, regions[inside] = np.unique(keys + self.floors.surface[inside], return_inverse=True)
        layers = (pairs // kinds).astype(np.int32)
        kept = eroded(self.floors, regions, radius / grid.cell)
        points, corners, region = triangulate_floors(self.floors, kept, layers, int(grid.columns))
        points = points * grid.cell + [grid.left, grid.bottom]
        return LayeredTriangles(points, corners, region, layers[region], self.costs[pairs % kinds][region]).trimmed()


class TooLargeError(LevelError):
    """A scene has too many cells."""

    def __init__(self, count: float, limit: int, what: str) -> None:
        super().__init__(f"about {count:,.0f} {what}, over the limit of {limit:,}")
        self.excess = count / limit


def cell_that_fits(triangles: Floats, least: float) -> float:
    """A cell at which the scene keeps within every limit, even if none of its faces hides another."""
    normals = np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0]) / 2
    is_steep = np.abs(normals[:, 2]) < 0.5 * np.linalg.norm(normals, axis=1)
    walls = _extents(triangles[is_steep]).sum() / 2  # their length in plan, at two triangles to a wall
    facing_up, facing_down = normals[:, 2].clip(min=0).sum(), -normals[:, 2].clip(max=0).sum()
    cell, (width, depth, _) = least, np.ptp(box_round(triangles), axis=0)
    while (
        (width / cell + 2 * _BORDER + 1) * (depth / cell + 2 * _BORDER + 1) > MAX_COLUMNS
        or facing_up / cell**2 > _FILLED * MAX_FLOORS
        or (facing_up + facing_down) / cell**2 + walls / cell > _FILLED * MAX_SPANS
    ):
        cell *= 1.01
    return cell


def box_round(triangles: Floats) -> Floats:
    """The least coordinates, and the greatest."""
    axes = triangles.reshape(-1, 3).T.copy()  # NumPy is far quicker along a long last axis
    return np.array([axes.min(axis=1), axes.max(axis=1)])


def _extents(triangles: Floats) -> Floats:
    """The width and the depth of each."""
    return np.asarray(np.ptp(triangles[..., :2].transpose(1, 0, 2).copy(), axis=0))


def voxelise(soup: Soup, settings: BuildSettings, seeds: Floats | None = None) -> VoxelGround | None:
    """None if there is no ground. With `seeds`, only the ground that may be reached from them is kept."""
    whole = box_round(soup.triangles)[:, :2]
    costs, surfaces = _surfaces(soup.costs)
    margin = _WINDOW * settings.height
    while True:
        box = whole
        if seeds is not None:  # a sky box may be far larger than the level in it
            box = np.clip([seeds[:, :2].min(axis=0) - margin, seeds[:, :2].max(axis=0) + margin], *whole)
        field = _heightfield(soup, surfaces, _grid(box, settings), settings.gap, seeds is None)
        floors = _floors(field, seeds, settings.max_drop)
        if not len(floors.z):
            return None
        if seeds is None or not (_at_border(floors, field.grid) & (box != whole)).any():
            break
        del field, floors
        margin *= 2.0
    grid, solids = field.grid, solid_spans(field, floors.column) if settings.max_drop > settings.climb else None
    del field
    layers = layers_of(floors, grid)
    return None if layers.max() == NONE else VoxelGround(grid, floors, layers, costs, solids)


def _surfaces(costs: Floats) -> tuple[Floats, Ints]:
    """The costs that there are, with plain ground first so that any other lies on top, and each triangle's."""
    others = np.unique(costs[(costs != 1.0) & (costs < math.inf)])
    if len(others) >= FORBIDDEN - 1:
        raise LevelError(f"there are {len(others):,} costs, over the limit of {FORBIDDEN - 2:,}. Round them.")
    surfaces = np.where(costs == 1.0, 0, np.where(costs == math.inf, FORBIDDEN, np.searchsorted(others, costs) + 1))
    return np.append(1.0, others), surfaces.astype(np.int32)


def _grid(box: Floats, settings: BuildSettings) -> Table:
    height, climb, slope, cell, *_ = settings
    columns, rows = np.floor((box[1] - box[0]) / cell + 2 * _BORDER + 1).tolist()
    if columns * rows > MAX_COLUMNS:
        raise TooLargeError(columns * rows, MAX_COLUMNS, "cells in plan")
    steep = math.radians(slope)
    climb = max(climb, 1.1 * cell * math.tan(min(steep, _STEEPEST_STAIR)))  # a slope is a stair of cells
    height = max(height, climb + 3 * _SLACK * cell)  # or one step could lead to two floors
    body = height - _SLACK * cell, climb + _SLACK * cell, math.cos(steep) - 1e-9
    return np.array([(*(box[0] - _BORDER * cell), cell, columns, rows, *body)], GRID)


def _heightfield(soup: Soup, surfaces: Ints, grid: Table, gap: float, is_all_kept: bool) -> Heightfield:
    cell, columns = grid[0].cell, int(grid[0].columns * grid[0].rows)
    triangles = np.ascontiguousarray((soup.triangles - [grid[0].left, grid[0].bottom, 0.0]) / [cell, cell, 1.0])
    normals = np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0])
    extents = np.minimum(_extents(triangles), [grid[0].columns, grid[0].rows])
    areas = np.minimum(np.abs(normals[:, 2]) / 2, columns)
    if is_all_kept and (facing_up := areas[normals[:, 2] > 0].sum()) > 4 * MAX_FLOORS:
        raise TooLargeError(facing_up, MAX_FLOORS, "cells of floor")
    needed = (areas + 3 * extents.sum(axis=1) + 9).sum() * (1 + gap / cell) ** 2
    spans = np.empty(int(min(needed, MAX_SPANS)), SPAN)  # only the part that is written takes up memory
    field = Heightfield(grid, np.full(columns, NONE, np.int32), spans, np.array([0, NONE], np.int32))
    rasterise(field, triangles, *_facets(triangles, normals, surfaces, soup.solids), np.empty((6, 3)))
    if gap >= cell and field.pool[0] <= len(spans):
        mark_floors(field)
        bridge_gaps(field, int(min(gap / cell + 1e-9, columns)))
    if field.pool[0] > len(spans):
        raise TooLargeError(max(areas.sum(), 1.5 * MAX_SPANS), MAX_SPANS, "solid spans")
    return field


def _facets(triangles: Floats, normals: Floats, surfaces: Ints, solids: Ints) -> tuple[Table, Floats]:
    """What `rasterise` takes: a row for each triangle, and the planes that bound each solid from below."""
    under = np.flatnonzero((solids != NONE) & (normals[:, 2] < -1e-6 * np.linalg.norm(normals, axis=1)))
    under = under[np.argsort(solids[under], kind="stable")]
    facets = np.zeros(len(triangles), FACET)
    facets["surface"] = surfaces
    facets["first"], facets["end"] = (np.searchsorted(solids[under], solids, side) for side in ("left", "right"))
    slopes = -normals[under, :2] / normals[under, 2:]
    least = np.full(len(under), math.inf)
    np.minimum.at(least, facets["first"][under], triangles[under, :, 2].min(axis=1))
    offsets = triangles[under, 0, 2] - (slopes * triangles[under, 0, :2]).sum(axis=1)
    return facets, np.column_stack([slopes, offsets, least])


def _floors(field: Heightfield, seeds: Floats | None, max_drop: float) -> Floors:
    count, state, grid = mark_floors(field), FLOOR, field.grid[0]
    if seeds is not None:
        in_cells = np.ascontiguousarray((seeds - [grid.left, grid.bottom, 0.0]) / [grid.cell, grid.cell, 1.0])
        count, state = mark_reached(field, in_cells, float(max_drop), np.empty((count, 2), np.int32)), REACHED
    if count > MAX_FLOORS:
        raise TooLargeError(count, MAX_FLOORS, "cells of floor")
    return floors_of(field, state, count)


def _at_border(floors: Floors, grid: Table) -> NDArray[np.bool_]:
    """Whether floors come to the left and bottom of the grid, and to its right and top."""
    y, x = np.divmod(floors.column, grid[0].columns)
    return np.array([[x.min() < 2, y.min() < 2], [x.max() > grid[0].columns - 3, y.max() > grid[0].rows - 3]])
