import math

import numpy as np
import pytest
import shapely
from support import maps

import fieldcraft as fc
from fieldcraft.levels.tracing import smoothed, trace_cells, trace_faces


def boxes(cells, size=1):
    y, x = np.nonzero(cells)
    return shapely.union_all(shapely.box(x * size, y * size, (x + 1) * size, (y + 1) * size))


@pytest.mark.parametrize("seed", range(40))
def test_a_traced_grid_is_the_union_of_its_cells(seed):
    rng = np.random.default_rng(seed)
    cells = rng.random((15, 19)) < rng.uniform(0.3, 0.9)
    costs = rng.choice([0.5, 1, 3, math.inf], cells.shape)
    level = fc.Level.from_grid(cells, cell_size=32, costs=costs)
    assert level.walkable.is_valid
    assert level.walkable.equals(boxes(cells & np.isfinite(costs), 32))
    assert [cost for _, cost in level.terrain] == [0.5, 3]
    assert all(shape.equals(boxes(cells & (costs == cost), 32)) for shape, cost in level.terrain)
    assert maps.saved(level)["fieldcraft"]["cell_size"] == 32


def test_the_compiled_walk_traces_the_same_outline(monkeypatch):
    cells = np.random.default_rng(0).random((60, 60)) < 0.6
    plain = trace_cells(cells)
    monkeypatch.setattr("fieldcraft.levels.tracing._FEWEST_EDGES_TO_COMPILE", 0)
    assert trace_cells(cells).wkb == plain.wkb
    assert plain.equals(boxes(cells))


def test_islands_in_holes_in_islands_are_traced():
    cells = np.maximum(*np.abs(np.mgrid[-7:8, -7:8])) % 2 == 1
    assert trace_cells(cells).is_valid
    assert trace_cells(cells).equals(boxes(cells))


@pytest.mark.parametrize("seed", range(20))
def test_traced_faces_are_their_union(seed):
    rng = np.random.default_rng(seed)
    triangles = shapely.get_parts(shapely.delaunay_triangles(shapely.multipoints(rng.integers(0, 30, (60, 2)))))
    triangles = list(triangles[rng.random(len(triangles)) < 0.6])
    triangles += [shapely.Polygon([(3, 3), (20, 5), (9, 22)])] * (seed % 2)
    points = np.concatenate([np.array(face.exterior.coords[:3])[:: rng.choice([-1, 1])] for face in triangles])
    region = trace_faces(points, np.arange(len(points)), np.full(len(triangles), 3))
    assert region.is_valid
    assert region.symmetric_difference(shapely.union_all(triangles)).area < 1e-9


def test_smoothing_makes_a_slope_of_stairs_and_keeps_square_corners():
    y, x = np.mgrid[:40, :120] + 0.5
    smooth = smoothed(trace_cells(y < 10 + x / 5))
    assert shapely.get_num_coordinates(smooth) <= 8
    assert smooth.symmetric_difference(shapely.Polygon([(0, 0), (120, 0), (120, 34), (0, 10)])).area < 3
    square = trace_cells(np.pad(np.zeros((1, 9), bool), 4, constant_values=True))
    assert smoothed(square).equals(square)


@pytest.mark.parametrize("seed", range(10))
def test_smoothing_neither_opens_nor_closes_a_way(seed):
    def touches(region):
        rings = shapely.get_rings(shapely.get_parts(region))
        points, uses = np.unique(np.concatenate([ring.coords[1:] for ring in rings]), axis=0, return_counts=True)
        return len(region.geoms), len(rings), points[uses > 1].tolist()

    rough = trace_cells(np.random.default_rng(seed).random((30, 30)) < 0.7)
    smooth = smoothed(rough)
    assert smooth.is_valid
    assert touches(smooth) == touches(rough)
    assert shapely.get_num_coordinates(smooth) < shapely.get_num_coordinates(rough)
    assert smooth.area == pytest.approx(rough.area, rel=0.04)
