"""Options, batches, threads and bad arguments."""

import math
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import shapely
from shapely import box
from support.layouts import blocks, points_in, rubble, standing_room

import fieldcraft as fc
from fieldcraft.paths.planners import PLANNERS

SPLIT = fc.Level(box(0, 0, 20, 10), [box(9, 0, 10, 10), box(3, 3, 5, 7)], doors=[fc.Door("gate", box(15, 0, 16, 10))])


def test_a_failed_route_has_no_points_and_no_finite_length():
    nav = fc.Navigator(SPLIT)
    for start, goal, status in [
        ((1, 1), (12, 1), "unreachable"),
        ((4, 5), (1, 1), "outside"),
        ((1, 1), (-1, 1), "outside"),
    ]:
        route = nav.path(start, goal)
        assert (route.status, route.points.shape, route.length, route.cost) == (status, (0, 2), math.inf, math.inf)
        assert not route
        assert not nav.reachable(start, goal)
    assert nav.reachable((1, 1), (8, 9))


@pytest.mark.parametrize("planner", PLANNERS)
def test_every_planner_takes_every_option(planner):
    nav = fc.Navigator(SPLIT, 0.5)
    near = 0.75 if planner.startswith("grid") else 1e-6  # a grid's routes run between cell centres
    partial = nav.path((1, 5), (18, 5), planner=planner, partial=True)
    assert partial.status == "partial"
    assert partial.points[-1] == pytest.approx((8.5, 5), abs=near)
    snapped = nav.path((3.2, 5), (9.2, 9.9), planner=planner, snap=True)
    assert snapped.status == "complete"
    assert snapped.points[[0, -1]] == pytest.approx(np.array([(2.5, 5), (8.5, 9.5)]), abs=near)
    ranged = nav.path((7, 5), (12, 5), planner=planner, within=3.5 + 0.3)
    assert ranged.status == "complete"
    assert math.dist(ranged.points[-1], (12, 5)) == pytest.approx(3.8, abs=near)
    assert nav.path((1, 5), (8, 5), planner=planner, max_steps=1).status == "partial"
    assert nav.path_to_nearest((1, 5), [(12, 5), (4, 5), (6, 5), (1, 9)], planner=planner)[0] == 3
    assert nav.path_to_nearest((1, 5), [(12, 5), (4, 5)], planner=planner)[1].status == "unreachable"
    assert nav.path_to_nearest((4, 5), [(1, 5)], planner=planner)[1].status == "outside"
    assert nav.path_to_nearest((1, 5), [], planner=planner)[0] is None


@pytest.mark.parametrize("layout", [blocks, rubble])
def test_a_partial_route_ends_at_the_nearest_point_that_can_be_reached(layout):
    partials = 0
    for seed in range(6):
        nav = fc.Navigator(layout(seed), 0.0 if seed % 2 else 0.6)
        region = standing_room(nav)
        starts, goals = points_in(region, 40, seed), points_in(nav.level.floor.buffer(3), 40, seed + 1)
        for start, goal, route in zip(starts, goals, nav.paths(starts, goals, partial=True), strict=True):
            part = next(part for part in region.geoms if part.covers(shapely.Point(start)))
            gap = part.distance(shapely.Point(goal))
            assert route.status == ("partial" if gap else "complete")
            assert math.dist(route.points[-1], goal) == pytest.approx(gap, abs=1e-4)
            partials += gap > 0
    assert partials > 50


@pytest.mark.parametrize("layout", [blocks, rubble])
def test_within_finds_the_shortest_way_into_the_circle(layout):
    angles = np.linspace(0, math.tau, 720)
    for seed in range(5):
        nav = fc.Navigator(layout(seed))
        for start, goal in zip(points_in(nav.level.walkable, 8, seed), points_in(nav.level.floor, 8, 99), strict=True):
            reach = 0.5 + seed
            route = nav.path(start, goal, within=reach)
            rim = nav.paths(start, goal + reach * np.column_stack([np.cos(angles), np.sin(angles)])).lengths.min()
            if math.dist(start, goal) <= reach:
                assert route.length == 0
            elif rim < math.inf:
                assert rim - reach * math.tau / 720 <= route.length <= rim + 1e-9
                assert math.dist(route.points[-1], goal) <= reach
                assert route.length == pytest.approx(nav.path(start, route.points[-1]).length)
            else:
                assert route.status == "unreachable"


def test_within_reaches_a_wall_that_is_exactly_that_far_from_the_goal():
    assert fc.Navigator(SPLIT).path((1, 5), (4, 5), within=1).length == pytest.approx(2)


def test_the_nearest_of_many_is_the_least_of_the_single_routes():
    for seed in range(8):
        nav = fc.Navigator((blocks if seed % 2 else rubble)(seed))
        goals = points_in(nav.level.floor, 1 + 5 * seed, seed + 50)
        for start in points_in(nav.level.walkable, 10, seed):
            lengths = nav.paths(start, goals).lengths
            index, route = nav.path_to_nearest(start, goals)
            assert route.length == pytest.approx(lengths.min())
            assert index == (lengths.argmin() if route else None)


def test_more_steps_lead_to_the_whole_route():
    nav = fc.Navigator(fc.load_level("keep"))
    start, goal = nav.level.bases.values()
    whole = nav.path(start, goal, planner="shortest")
    routes = [nav.path(start, goal, planner="shortest", max_steps=steps) for steps in (1, 10, 40, 10**6, 2**63 - 1)]
    assert [route.status for route in routes] == ["partial"] * 3 + ["complete"] * 2
    assert routes[-1].length == whole.length
    assert math.dist(routes[2].points[-1], goal) < math.dist(start, goal)
    assert all(nav.level.walkable.buffer(1e-6).covers(shapely.LineString(route.points)) for route in routes[1:])


@pytest.mark.parametrize("options", [{}, {"partial": True, "snap": True}, {"within": 2.0}, {"planner": "shortest"}])
def test_a_batch_equals_its_single_routes_on_any_number_of_threads(options):
    nav = fc.Navigator(rubble(3, terrain="planner" in options), 0.5)
    starts, goals = points_in(nav.level.floor, 90, 1), points_in(nav.level.floor, 90, 2)
    singles = [nav.path(start, goal, **options) for start, goal in zip(starts, goals, strict=True)]
    for threads in (1, 3, None):
        routes = nav.paths(starts, goals, threads=threads, **options)
        assert routes.statuses.tolist() == [route.status for route in singles]
        assert routes.costs.tolist() == [route.cost for route in singles]
        assert [route.points.tolist() for route in routes] == [route.points.tolist() for route in singles]
    assert routes[-1].length == singles[-1].length
    assert routes[5:20:3].lengths.tolist() == routes.lengths[5:20:3].tolist()


def test_batches_of_any_size_and_kind_of_array():
    nav = fc.Navigator(SPLIT)
    assert len(nav.paths([], [])) == len(nav.paths((1, 1), np.empty((0, 2)))) == 0
    goals = np.asfortranarray(np.tile(np.array([[8, 5]], np.int16), (20_000, 1)))
    goals.flags.writeable = False
    assert nav.paths((1, 5), goals, threads=1).lengths == pytest.approx(nav.path((1, 5), (8, 5)).length)


def test_threads_share_a_navigator_while_it_changes():
    nav = fc.Navigator(SPLIT)

    def ask(turn):
        if turn % 10 == 0:
            nav.set_door("gate", open=turn % 20 == 0)
        if turn % 50 == 5:
            nav.remove(nav.add_obstacle(box(11, 8, 12, 9)))
            nav.bake()
        return nav.path((1, 5), (8, 5)).length, nav.path((11, 1), (19, 1)).length

    with ThreadPoolExecutor(4) as pool:
        round_the_wall, through_the_gate = zip(*pool.map(ask, range(1500)), strict=True)
    assert round_the_wall == pytest.approx([math.hypot(2, 2) + 2 + math.hypot(3, 2)] * 1500)
    assert set(through_the_gate) == {8.0, math.inf}


def test_a_navigator_pickles_with_its_changes():
    nav = fc.Navigator(SPLIT, 0.5)
    nav.set_door("gate", open=False)
    copy = pickle.loads(pickle.dumps(nav))
    assert (copy.radius, copy.reachable((11, 1), (19, 1))) == (0.5, False)
    copy.set_door("gate", open=True)
    assert (copy.reachable((11, 1), (19, 1)), nav.reachable((11, 1), (19, 1))) == (True, False)


def test_an_agent_too_wide_for_the_level_is_outside_everywhere():
    nav = fc.Navigator(SPLIT, 1e9)
    assert nav.bake()
    for planner in PLANNERS:
        assert nav.path((1, 1), (2, 2), planner=planner, snap=True, partial=True, within=0.1).status == "outside"
        assert nav.path((1, 1), (2, 2), planner=planner, snap=True, partial=True).status == "outside"
    with pytest.raises(fc.FieldcraftError, match="no room"):
        nav.snap((1, 1))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda nav: fc.Navigator("keep"), "load_level"),
        (lambda nav: fc.Navigator(SPLIT, -1), "radius must be"),
        (lambda nav: nav.with_radius(math.nan), "radius must be"),
        (lambda nav: nav.with_radius(1e200), "radius must be at most"),
        (lambda nav: nav.with_costs({0: 2.0}), "has no terrain 0"),
        (lambda nav: nav.with_costs([2.0]), "must map"),
        (lambda nav: fc.Navigator(rubble(0, terrain=True), terrain_costs={1: 0}), r"terrain_costs\[1\] must be"),
        (lambda nav: nav.path((math.nan, 1), (1, 1)), "start must be a point"),
        (lambda nav: nav.path((1, 1), (1, 2, 3)), "goal must be a point"),
        (lambda nav: nav.path((1, 1), (1, 2), planner="shortst"), "Did you mean 'shortest'"),
        (lambda nav: nav.path((1, 1), (1, 2), planner=[]), "no planner"),
        (lambda nav: nav.path((1, 1), (1, 2), within=-1), "within must be"),
        (lambda nav: nav.path((1, 1), (1, 2), max_steps=0), "max_steps must be"),
        (lambda nav: nav.path((1, 1), (1, 2), snap="yes"), "snap must be True or False"),
        (lambda nav: nav.paths([(1, 1), (1, math.inf)], (1, 2)), r"starts\[1\] must be finite"),
        (lambda nav: nav.paths([(1, 1), (1,)], (1, 2)), "starts must be points"),
        (lambda nav: nav.paths((1, 2), np.zeros((2, 3))), "goals must be points"),
        (lambda nav: nav.paths(np.ones((2, 2)), np.ones((3, 2))), "2 starts and 3 goals"),
        (lambda nav: nav.paths((1, 1), (1, 2), threads=0), "threads must be"),
        (lambda nav: nav.bake(max_megabytes=0), "max_megabytes must be"),
        (lambda nav: nav.set_door("gait"), "Did you mean 'gate'"),
        (lambda nav: nav.set_door("gate", open="no"), "open must be"),
        (lambda nav: nav.add_obstacle([(0, 0), (1, 1), (math.nan, 0)]), "NaN"),
        (lambda nav: nav.add_obstacle([(0, 0), (1, 1), (2, 2)]), "no area"),
        (lambda nav: nav.add_terrain(box(0, 0, 1, 1), 0), "cost must be"),
        (lambda nav: nav.remove(77), "handle 77"),
        (lambda nav: nav.random_points(-1), "count must be"),
        (lambda nav: nav.random_points(1, within=2), "near="),
        (lambda nav: nav.random_points(1, near=(4, 5), within=0.5), "nowhere within"),
    ],
)
def test_bad_arguments_get_a_clear_error(call, message):
    with pytest.raises(fc.FieldcraftError, match=message):
        call(fc.Navigator(SPLIT))
