"""Single Field D* queries, against references that share no code with them."""

import math
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import shapely
from shapely import affinity, box
from support.layouts import blocks, points_in, rubble
from support.weighted import graph_costs, priced, stays_on

import fieldcraft as fc
from fieldcraft.paths.field_dstar.planner import field_planner

HALL = box(0, 0, 20, 10)


def planner(level, radius=0.0):
    return field_planner(fc.Navigator(level, radius)._nav_data())


@pytest.mark.parametrize("name", ["rough-1", "rough-2", "rough-3"])
def test_reference_costs(data, name):
    level = fc.load_level(data / f"weighted/{name}.geojson")
    rows = np.loadtxt(data / f"weighted/{name}.scen", skiprows=1, usecols=range(4, 9))
    routes = planner(level).routes(rows[:, :2], rows[:, 2:4])
    costs = np.array([priced(route.points, level.terrain) for route in routes])
    assert routes.costs == pytest.approx(costs, rel=1e-3)
    assert all(stays_on(level.walkable, route.points) for route in routes)
    assert (costs / rows[:, 4]).mean() <= 1.002
    assert (costs / rows[:, 4]).max() <= 1.03


@pytest.mark.parametrize("level", [rubble(0, terrain=True), rubble(1, terrain=True), blocks(2, terrain=True)])
def test_no_worse_than_a_dense_graph(level):
    nav, ends = fc.Navigator(level), points_in(level.walkable, 25, 0)
    reference = graph_costs(nav._mesh(), ends, between=10)[1:]
    routes = field_planner(nav._nav_data()).routes(np.array([ends[0]] * 24), np.array(ends[1:]))
    reached = np.isfinite(reference)
    assert np.array_equal(routes.statuses == "complete", reached)
    ratios = routes.costs[reached] / reference[reached]
    assert ratios.mean() < 1.0
    assert 0.95 < ratios.min() <= ratios.max() < 1.02


def snell(share):
    return np.hypot(8, 8 * share) + 3 * np.hypot(8, 8 * (1 - share))


@pytest.mark.parametrize(
    ("patch", "weight", "ends", "cost"),
    [
        (box(10, 0, 20, 10), 3, [(2, 1), (18, 9)], snell(np.linspace(0, 1, 100_001)).min()),
        (box(0, 8, 20, 10), 0.2, [(1, 5), (19, 5)], 0.2 * 18 + 6 * math.sqrt(1 - 0.2**2)),
        (box(8, 3, 12, 7), 9, [(5, 5), (15, 5)], 4 + 2 * math.hypot(3, 2)),
        (box(0, 0, 20, 8), 5, [(9.9, 7.99), (10.1, 7.98)], 0.2 + 0.03 * math.sqrt(24)),
    ],
    ids=["refraction", "road", "round the mud", "a short step out of the mud"],
)
@pytest.mark.parametrize(
    ("angle", "size", "shift"), [(0, 1, 0), (37, 1, -55), (90, 1e-3, 0), (200, 1e4, 0), (311, 1, 1e6)]
)
def test_worked_examples_anywhere(patch, weight, ends, cost, angle, size, shift):
    def moved(shape):
        turned = affinity.rotate(affinity.scale(shape, size, size, origin=(0, 0)), angle, origin=(0, 0))
        return affinity.translate(turned, shift, shift)

    level = fc.Level(moved(HALL), terrain=[(moved(patch), weight)])
    route = planner(level).route(*moved(shapely.LineString(ends)).coords)
    assert route.cost == pytest.approx(cost * size, rel=1e-3)
    assert priced(route.points, level.terrain) == pytest.approx(cost * size, rel=1e-3)


def test_statuses():
    field = planner(fc.Level(HALL, [box(8, 0, 10, 5), box(10, 5, 12, 10)], terrain=[(box(0, 0, 5, 5), 2)]))
    routes = field.routes(np.array([[2.0, 8.0]] * 4), np.array([[3, 1], [2, 8], [18, 2], [9, 1]], float))
    assert routes.statuses.tolist() == ["complete", "complete", "unreachable", "outside"]
    assert routes.costs[1:].tolist() == [0, math.inf, math.inf]
    assert planner(fc.Level(HALL), radius=6).route((5.0, 5.0), (6.0, 5.0)).status == "outside"


def test_nearest_is_the_cheapest_not_the_closest():
    level = rubble(2, terrain=True)
    field, ends = planner(level), np.array(points_in(level.walkable, 60, 3))
    for start, *goals in ends.reshape(10, 6, 2):
        goals = np.array([(-5.0, -5.0), *goals])
        index, route = field.nearest(tuple(start), goals)
        assert route.points[[0, -1]].tolist() == [start.tolist(), goals[index].tolist()]
        assert route.cost <= 1.005 * field.routes(np.tile(start, (6, 1)), goals).costs.min()
    assert field.nearest(tuple(ends[0]), np.array([(-5.0, -5.0)]))[0] == -1


def test_within_range_takes_the_road_to_the_far_side():
    field = planner(fc.Level(HALL, terrain=[(box(0, 8, 20, 10), 0.1)]))
    route = field.within((1.0, 9.0), (15.0, 3.0), 4.0, np.empty((0, 2)))
    assert math.dist(route.points[-1], (15, 3)) == pytest.approx(4)
    assert route.cost == pytest.approx(0.1 * 14 + 5 * math.sqrt(0.99) - 4, rel=0.01)


def test_a_cap_on_the_work_gives_the_start_of_a_way():
    level = fc.Level(HALL, [box(9, 0, 11, 8)], terrain=[(box(0, 0, 5, 5), 2)])
    field, start, goal = planner(level), (1.0, 1.0), (19.0, 1.0)
    gaps = []
    for steps in (1, 30, 300):
        route = field.route(start, goal, steps)
        assert (route.status, tuple(route.points[0])) == ("partial", start)
        assert route.cost == pytest.approx(priced(route.points, level.terrain))
        gaps.append(math.dist(route.points[-1], goal))
    assert gaps[0] > gaps[1] > gaps[2]
    assert field.route(start, goal, 10**6).status == "complete"


def test_other_weights_serve_one_query_only():
    field = planner(fc.Level(HALL))
    assert field.route((1.0, 1.0), (9.0, 1.0), None, field.mesh.weights / 4).cost == pytest.approx(2)
    assert field.route((1.0, 1.0), (9.0, 1.0)).cost == pytest.approx(8)


def test_threads_and_batches_agree_with_single_queries():
    level = rubble(5, terrain=True)
    field, ends = planner(level), points_in(level.walkable, 200, 1)
    with ThreadPoolExecutor(4) as pool:
        single = list(pool.map(field.route, ends[:100], ends[100:]))
    for one, other in zip(single, field.routes(np.array(ends[:100]), np.array(ends[100:])), strict=True):
        assert np.array_equal(one.points, other.points)


def test_a_route_of_many_points():
    teeth = [box(x, x % 4 / 2, x + 0.5, 2 + x % 4 / 2) for x in range(2, 600, 2)]
    nav = fc.Navigator(fc.Level(box(0, 0, 602, 3), teeth))
    route = field_planner(nav._nav_data()).route((1.0, 1.0), (601.0, 1.0))
    assert len(route.points) > 590
    assert route.length == pytest.approx(nav.path((1, 1), (601, 1)).length)


@pytest.mark.parametrize(("first", "second"), [(1e-300, 1e-300), (1e-15, 1.0), (1e15, 1.0), (1e299, 2.0), (1e9, 1e-9)])
def test_costs_too_unlike_to_be_added_still_give_routes(first, second):
    terrain = [(box(20, 0, 30, 40), first), (box(35, 10, 55, 38), second)]
    nav = fc.Navigator(fc.Level(box(0, 0, 60, 40), [box(10, 5, 12, 35), box(40, 0, 42, 30)], terrain=terrain))
    starts, goals = nav.random_points(80, seed=1).reshape(2, -1, 2)
    along_edges = nav.paths(starts, goals, planner="edges").costs
    assert np.isfinite(along_edges).all()
    assert (nav.paths(starts, goals).costs <= 1.1 * along_edges).all()
    assert all(nav.plan(goals[0]).paths(starts))
