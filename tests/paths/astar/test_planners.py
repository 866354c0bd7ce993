"""The planners along edges and on a grid, against published lengths and slow searches."""

import math

import numpy as np
import pytest
from shapely import box
from support.layouts import blocks, points_in, rubble
from support.weighted import graph_costs, priced, stays_on

import fieldcraft as fc
from fieldcraft.paths.astar.edges import EdgePlanner, edge_planner
from fieldcraft.paths.astar.grid import grid_planner

HALL = box(0, 0, 20, 10)


def nav_data(level, radius=0.0):
    return fc.Navigator(level, radius)._nav_data()


@pytest.mark.parametrize("heuristic", [True, False])
@pytest.mark.parametrize("level", [rubble(0, terrain=True), blocks(1, terrain=True)])
def test_edges_find_the_cheapest_way_in_their_graph(level, heuristic):
    mesh = nav_data(level).mesh
    for seed in range(4):
        ends = points_in(level.walkable, 2, seed)
        route = EdgePlanner(mesh, heuristic).route(*ends)
        assert route.cost == pytest.approx(graph_costs(mesh, ends)[1])
        assert not route or stays_on(level.walkable, route.points)


def test_the_heuristic_saves_steps():
    hall, ends = nav_data(fc.Level(HALL)), ((1.0, 5.0), (12.0, 5.0))
    assert edge_planner(hall).route(*ends, 400).status == "complete"
    route = edge_planner(hall, heuristic=False).route(*ends, 400)
    assert route.status == "partial"
    assert math.dist(route.points[-1], ends[1]) < 11
    assert route.cost == pytest.approx(route.length)


@pytest.mark.parametrize("planner", [edge_planner, grid_planner])
def test_statuses_follow_obstacles(planner):
    nav = fc.Navigator(fc.Level(HALL, [box(8, 0, 10, 5)]))
    starts, goals = np.array([[2.5, 8.5]] * 3), np.array([[18.5, 2.5], [9, 1], [2.5, 8.5]])
    assert planner(nav._nav_data()).routes(starts, goals).statuses.tolist() == ["complete", "outside", "complete"]
    nav.add_obstacle(box(10, 5, 12, 10))
    assert planner(nav._nav_data()).routes(starts, goals).statuses.tolist() == ["unreachable", "outside", "complete"]


@pytest.mark.parametrize("name", ["den312d", "brc202d", "AR0011SR", "Berlin_0_256", "16room_000", "random512-25-0"])
def test_published_grid_lengths(data, name):
    rows = np.loadtxt(data / f"movingai/{name}.map.scen", skiprows=1, usecols=range(4, 9))
    rows = rows[:: 1 if name == "den312d" else len(rows) // 20]
    routes = grid_planner(nav_data(fc.load_level(data / f"movingai/{name}.map"))).routes(rows[:, :2], rows[:, 2:4])
    assert routes.lengths == pytest.approx(rows[:, 4], abs=0.0051)  # some files give two decimals


def test_grid_steps_in_four_or_eight_directions():
    hall = nav_data(fc.Level(HALL))
    assert grid_planner(hall).route((1.0, 1.9), (9.2, 4.0)).length == pytest.approx(5 + 3 * math.sqrt(2))
    route = grid_planner(hall, diagonals=False).route((1.0, 1.9), (9.2, 4.0))
    assert (route.length, route.points[[0, -1]].tolist()) == (11, [[1.5, 1.5], [9.5, 4.5]])
    assert grid_planner(hall).route((1.0, 1.0), (19.0, 1.0), 5).status == "partial"


def test_grid_takes_the_road():
    level = fc.Level(HALL, terrain=[(box(0, 8, 20, 10), 0.2)])
    assert grid_planner(nav_data(level), diagonals=False).route((1.5, 5.5), (18.5, 5.5)).cost == pytest.approx(8.6)


def test_grid_respects_a_wall_thinner_than_its_cells():
    planner = grid_planner(nav_data(fc.Level(HALL, [box(10.2, 0, 10.3, 10)])))
    assert planner.route((2.0, 2.0), (18.0, 2.0)).status == "unreachable"
    assert planner.route((2.0, 2.5), (10.1, 2.5)).points[-1].tolist() == [9.5, 2.5]


@pytest.mark.parametrize("seed", range(3))
def test_grid_on_any_level_and_radius(seed):
    floor = nav_data(rubble(seed, terrain=True), 0.4)
    ends = np.array(points_in(floor.region, 40, seed))
    routes = [route for route in grid_planner(floor, 0.25).routes(ends[:20], ends[20:]) if route]
    assert len(routes) > 12
    for route in routes:
        assert stays_on(floor.region, route.points)
        assert route.cost == pytest.approx(priced(route.points, floor.level.terrain))


def test_a_grid_too_large_is_refused():
    with pytest.raises(fc.FieldcraftError, match="another planner"):
        grid_planner(nav_data(fc.Level(HALL)), 1e-4)
