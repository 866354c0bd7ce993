"""A Navigator on scenes: routes are exact, lie on the ground and keep to their storeys."""

import itertools
import math
import pickle

import numpy as np
import pytest
from support import scenes
from support.layered_paths import VisibilityOracle, gaps_to_ground, plan_length, samples_along

import fieldcraft as fc
from benchmarks.peers.every_triangle import crosses_any

SCENES = {
    "bridge": (scenes.bridge, scenes.bridge_geometry),
    "spiral": (scenes.spiral, scenes.spiral_geometry),
    **{f"tower {k}": (lambda k=k: scenes.tower(k), lambda k=k: scenes.tower_geometry(k)) for k in (1, 2)},
}
ROAD, DECK = (15.0, 10.0, 0.0), (15.0, 10.0, 3.0)
ACROSS_DECK = [(17, 7, 3), (18, 7, 3), (18, 13, 3), (17, 13, 3)]


def pairs_of(points):
    return np.repeat(points, len(points), axis=0), np.tile(points, (len(points), 1))


@pytest.mark.parametrize("name", SCENES)
def test_routes_are_exact_and_on_the_ground(name):
    scene, geometry = (make() for make in SCENES[name])
    nav = fc.Navigator(scene, 0.3)
    points = nav.random_points(24, seed=1)
    assert np.ptp(points[:, 2]) > 1.5
    oracle = VisibilityOracle(nav._mesh())
    expected, (starts, goals) = oracle.walks(points).ravel(), pairs_of(points)
    for _ in ("searched", "baked"):
        routes = nav.paths(starts, goals)
        np.testing.assert_allclose(routes.costs, expected, atol=1e-6)
        for k in range(1, len(routes), 29):
            route = nav.path(starts[k], goals[k])
            assert bool(route) == nav.reachable(starts[k], goals[k])
            np.testing.assert_array_equal(route.points, routes[k].points)
            if route:
                np.testing.assert_allclose(route.points[[0, -1]], [starts[k], goals[k]], atol=1e-6)
                assert plan_length(route.points) == pytest.approx(expected[k], abs=1e-6)
                assert route.length == pytest.approx(np.linalg.norm(np.diff(route.points, axis=0), axis=1).sum())
                assert gaps_to_ground(geometry, samples_along(route.points)).max() < 0.4
        assert nav.bake()
    for planner, slack in (("field", 1.03), ("edges", 1.6)):
        routes = nav.paths(starts[::7], goals[::7], planner=planner)
        assert (routes.costs >= expected[::7] - 1e-6).all()
        assert (routes.costs <= slack * expected[::7] + 0.5).all()
        assert all(np.allclose(route.points[-1], goal) for route, goal in zip(routes, goals[::7], strict=True) if route)
    for a, b in itertools.permutations(points[:12], 2):
        assert (nav.raycast(a, b) is None) == oracle.sees(oracle.place(a), oracle.place(b))
    eyes = starts + np.array([0, 0, 1.5]), goals + np.array([0, 0, 1.5])
    assert nav.lines_of_sight(*eyes).tolist() == [not crosses_any(geometry, a, b) for a, b in zip(*eyes, strict=True)]


def test_a_scene_with_y_up_gives_the_same_answers_in_its_own_frame():
    nav, turn = fc.Navigator(scenes.bridge(), 0.3), scenes.y_up
    other = fc.Navigator(scenes.scene_of(turn(scenes.bridge_geometry()), up="y"), 0.3)
    for options in ({}, {"within": 1.0}, {"snap": True}, {}):
        if "snap" in options:
            assert other.bake()
        expected = turn(nav.path(ROAD, DECK, **options).points)
        np.testing.assert_allclose(other.path(turn(ROAD), turn(DECK), **options).points, expected)
        np.testing.assert_allclose(other.paths(turn(ROAD), turn([DECK]), **options)[0].points, expected)
    np.testing.assert_allclose(other.random_points(5, seed=1), turn(nav.random_points(5, seed=1)))
    np.testing.assert_allclose(other.snap(turn((15, 13, 3.4))), turn(nav.snap((15, 13, 3.4))))
    hit, expected = other.raycast(turn(DECK), turn((15, 19, 3))), nav.raycast(DECK, (15, 19, 3))
    np.testing.assert_allclose(hit[:2], turn(expected[:2]))
    assert other.plan(turn(DECK)).goal == tuple(turn(DECK))
    assert other.ground_height(turn((15, 10, 9))) == pytest.approx(3, abs=0.1)


def test_queries_keep_to_their_storey():
    nav = fc.Navigator(scenes.bridge(), 0.3)
    assert nav.path(ROAD, DECK).length > 20
    assert [nav.ground_height((15, 10, z)) for z in (0.5, 1.9, 3.2, 50)] == pytest.approx([0, 0, 3, 3], abs=0.1)
    assert nav.ground_height((15, 10, -5)) is nav.ground_height((99, 10, 0)) is None
    assert nav.snap((15, 12.5, 3)) == pytest.approx((15, 11.7, 3), abs=0.15)
    assert nav.raycast((15, 2, 0), (15, 18, 0)) is None
    assert nav.raycast((15, 2, 0), DECK).normal == (0, 0, -1)
    assert nav.raycast(DECK, (15, 18, 3)).point == pytest.approx((15, 11.7, 3), abs=0.15)
    hit = nav.raycast((15, 10, 1), (15, 10, 5), sight=True)
    assert (*hit.point, *hit.normal, hit.distance) == pytest.approx((15, 10, 2.8, 0, 0, -1, 1.8))
    assert nav.nearest_wall(DECK).distance == pytest.approx(2, abs=0.15)
    assert nav.nearest_wall(ROAD).distance > 5
    near = nav.random_points(200, seed=1, near=DECK, within=2.5)
    assert np.abs(near[:, 2] - 3).max() < 0.1
    assert 2.3 < np.linalg.norm(near - DECK, axis=1).max() <= 2.5
    assert nav.path_to_nearest((14, 10, 0), [DECK, (15, 2, 0)])[0] == 1
    assert nav.with_radius(2.2).path(ROAD, DECK).status == "outside"
    assert pickle.loads(pickle.dumps(nav)).path(ROAD, DECK).cost == nav.path(ROAD, DECK).cost


@pytest.mark.parametrize("planner", ["shortest", "field", "edges"])
def test_options_on_a_scene(planner):
    nav, start = fc.Navigator(scenes.bridge(), 0.3), (15, 2, 0)
    whole = nav.path(start, DECK, planner=planner)
    near = nav.path(start, DECK, planner=planner, within=2.0)
    assert 1.99 < math.dist(near.points[-1], DECK) <= 2.0
    assert whole.cost - 2.6 < near.cost < whole.cost
    under = nav.path(start, DECK, planner=planner, within=4.0)
    assert under.points[-1] == pytest.approx((15, 10 - math.sqrt(7), 0), abs=0.3)
    lost = nav.path(start, (15, 10, 9), planner=planner)
    assert lost.status == "outside"
    assert lost.points.shape == (0, 3)
    nearly = nav.paths(start, [(15, 10, 9), DECK], planner=planner, partial=True)
    assert nearly.statuses.tolist() == ["partial", "complete"]
    assert nearly[0].points[-1] == pytest.approx(DECK, abs=0.1)
    cut = nav.path(start, DECK, planner=planner, max_steps=2)
    assert cut.status == "partial"
    assert gaps_to_ground(scenes.bridge_geometry(), cut.points).max() < 0.4


def test_an_obstacle_leaves_other_storeys_alone():
    nav, east = fc.Navigator(scenes.bridge(), 0.3), (19, 10, 3)
    plan, below = nav.plan(east), ((15, 10, 0), (19, 10, 0))
    assert nav.bake()
    assert plan.path(DECK).cost == pytest.approx(4)
    handle = nav.add_obstacle(ACROSS_DECK)
    assert min(nav.path(DECK, east).cost, nav.path(DECK, east, planner="field").cost, plan.path(DECK).cost) > 40
    assert nav.path(*below).cost == nav.path(*below, planner="field").cost == pytest.approx(4)
    assert nav.line_of_sight((15, 10, 1), (19, 10, 1))
    assert not nav.line_of_sight((15, 10, 4), (19, 10, 4))
    nav.remove(handle)
    assert nav.path(DECK, east).cost == plan.path(DECK).cost == pytest.approx(4)
    nav.add_obstacle(list(itertools.product((17, 18), (7, 13), (0, 2.8))))  # a box from the road up to the deck
    assert nav.path(DECK, east).cost == pytest.approx(4)
    assert nav.path(*below).cost > 7


def test_random_obstacles_are_exact_and_heal():
    nav, rng = fc.Navigator(scenes.tower(1), 0.3), np.random.default_rng(3)
    starts, goals = pairs_of(nav.random_points(12, seed=2))
    before, handles = nav.paths(starts, goals).costs, []
    for centre in nav.random_points(12, seed=3):
        angles = rng.uniform(0, 2) + np.array([0, 2.1, 4.2])
        handles.append(nav.add_obstacle(centre + np.column_stack([np.cos(angles), np.sin(angles), 0 * angles])))
        assert nav.path(centre, centre).status == "outside"
    points = nav.random_points(12, seed=4)
    expected = VisibilityOracle(nav._nav_data().compact).walks(points).ravel()
    np.testing.assert_allclose(nav.paths(*pairs_of(points)).costs, expected, atol=1e-6)
    for route in filter(None, nav.paths(points[0], points)):
        assert gaps_to_ground(scenes.tower_geometry(1), samples_along(route.points)).max() < 0.4
    nav.add_obstacle([(90, 0, 0), (91, 0, 0), (91, 1, 0)])  # so that the healed mesh stays in use
    for handle in handles:
        nav.remove(handle)
    np.testing.assert_allclose(nav.paths(starts, goals).costs, before, atol=1e-6)
    assert len(nav._nav_data().compact.weights) == len(nav._agent_type._plain.mesh.weights)


def test_a_door_shuts_one_storey():
    door = fc.Door("upstairs", [(22, 8, 3), (22, 12, 3)], open=False)
    nav = fc.Navigator(scenes.scene_of(scenes.building_geometry(), doors=[door]), 0.3)
    assert [nav.reachable((20, 10, z), (25, 10, z)) for z in (0, 3, 6)] == [True, False, True]
    assert [nav.line_of_sight((20, 10, z + 1), (25, 10, z + 1)) for z in (0, 3, 6)] == [True, False, True]
    nav.set_door("upstairs")
    assert nav.path((20, 10, 3), (25, 10, 3)).cost == pytest.approx(5)
    assert nav.line_of_sight((20, 10, 4), (25, 10, 4))


def test_terrain_and_slopes_cost_on_their_own_storey():
    nav = fc.Navigator(scenes.bridge(), 0.3)
    nav.add_terrain(ACROSS_DECK, 5.0)
    assert [nav.path((15, 10, z), (19, 10, z)).cost for z in (0, 3)] == pytest.approx([4, 8], rel=1e-3)
    assert nav.path(DECK, (19, 10, 3), planner="shortest").cost == pytest.approx(8)
    steep = fc.Navigator(scenes.bridge(slope_cost=4.0), 0.3)
    assert steep.path((3, 10, 0.4), (9, 10, 2.6)).cost == pytest.approx(6 * (1 + 4 * 3 / 8), rel=0.05)
    geometry = scenes.bridge_geometry()
    dear = fc.Navigator(scenes.scene_of(geometry, costs=np.where((geometry[..., 2] == 3).all(axis=1), 3.0, 1.0)), 0.3)
    assert dear.path(DECK, (19, 10, 3)).cost == pytest.approx(12)
    assert dear.with_costs({0: 2.0}).path(DECK, (19, 10, 3)).cost == pytest.approx(8)
    barred = dear.with_costs({0: math.inf})
    assert not barred.path(DECK, (19, 10, 3))
    assert barred.path(ROAD, (19, 10, 0))


@pytest.mark.parametrize(
    ("ask", "words"),
    [
        (lambda nav: nav.path((1, 1), DECK), r"start must be a point \(x, y, z\)"),
        (lambda nav: nav.path(ROAD, (1, math.nan, 0)), "goal must be"),
        (lambda nav: nav.path(ROAD, ("1", 1, 0)), "goal must be"),
        (lambda nav: nav.path(ROAD, (10**400, 1, 0)), "goal must be"),
        (lambda nav: nav.paths([(1, 1)], DECK), r"\(n, 3\) array"),
        (lambda nav: nav.path(ROAD, DECK, planner="grid"), "know no storeys"),
        (lambda nav: nav.visibility_polygon(ROAD), "lines_of_sight"),
        (lambda nav: nav.add_obstacle([(0, 0), (1, 0), (1, 1)]), "round its foot"),
        (lambda nav: nav.add_obstacle([(0, 0, 0), (1, 0, 0), (1, 0, 1)]), "no area as seen from above"),
        (lambda nav: nav.with_radius(50).random_points(1), "no room"),
    ],
)
def test_mistakes_are_named(ask, words):
    nav = fc.Navigator(scenes.bridge(), 0.3)
    for _ in ("searched", "baked"):
        with pytest.raises(fc.FieldcraftError, match=words):
            ask(nav)
        nav.bake()
