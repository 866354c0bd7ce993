"""Landmarks make the unbaked search shorter, and change nothing else."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import shapely
from support.brute_force import outline_points, shortest_lengths
from support.layouts import blocks, points_in, rubble, standing_room

import fieldcraft as fc
from fieldcraft.levels.shapes import hairlines
from fieldcraft.paths.landmarks import placing

UNAIDED = 10**9  # a search with a cap on its steps uses no landmarks


def grid(seed, size=9):
    """Many routes tie on it, and many walls touch at a corner."""
    return fc.Level.from_grid(np.random.default_rng(seed).random((size, size)) > 0.25)


def fences(seed):
    rng = np.random.default_rng(seed)
    lines = shapely.linestrings(np.rint(rng.uniform(0, 30, (20, 1, 2)) + rng.uniform(-6, 6, (20, 2, 2))))
    return fc.Level(shapely.box(0, 0, 30, 30), hairlines(lines, (0, 0, 30, 30)))


def landmarks_of(nav):
    return nav._nav_data().exact.landmarks


def place_all(nav):
    exact = nav._nav_data().exact
    exact.landmarks.earn(exact.mesh, exact.convex, 1e9)
    assert len(exact.landmarks.distances) > 1


def all_pairs(points):
    return np.repeat(points, len(points), 0), np.tile(points, (len(points), 1))


@pytest.fixture
def on_any_mesh(monkeypatch):
    monkeypatch.setattr(placing, "_FEWEST_SIDES", 0)


@pytest.mark.usefixtures("on_any_mesh")
@pytest.mark.parametrize("layout", [blocks, rubble, grid])
@pytest.mark.parametrize("radius", [0.0, 0.25])
def test_lengths_are_those_of_a_brute_force_search(layout, radius):
    for seed in range(3):
        place_all(nav := fc.Navigator(layout(seed), radius))
        region = standing_room(nav)
        points = np.array(points_in(region, 8, seed) + outline_points(region, 12, seed))
        expected = shortest_lengths(region, points).ravel()
        assert nav.paths(*all_pairs(points)).lengths == pytest.approx(expected, rel=1e-6, abs=1e-6)


@pytest.mark.usefixtures("on_any_mesh")
@pytest.mark.parametrize("layout", [lambda seed: grid(seed, 24), lambda seed: blocks(seed, 20, terrain=True), fences])
def test_of_routes_that_tie_the_same_one_comes_with_landmarks_and_without(layout):
    for seed in range(4):
        nav, rng = fc.Navigator(layout(seed)), np.random.default_rng(seed)
        for x, y in rng.integers(0, 20, (seed, 2)):
            nav.add_obstacle(shapely.box(x, y, x + 2, y + 1))
        place_all(nav)
        pairs = all_pairs(rng.integers(0, 40, (60, 2)) / 2)
        guided, plain = (nav.paths(*pairs, planner="shortest", max_steps=steps) for steps in (None, UNAIDED))
        assert np.array_equal(guided._points, plain._points)
        assert guided._steps.sum() < plain._steps.sum()


def test_searches_pay_for_landmarks_a_little_at_a_time():
    nav = fc.Navigator(grid(1, 60))
    landmarks, ends = landmarks_of(nav), nav.random_points(4000, seed=1).reshape(-1, 2, 2)
    for start, goal in ends:
        spent = landmarks._spent
        steps = nav.path(start, goal)._steps
        assert landmarks._spent - spent <= steps / 2 + placing._LEAST_SLICE
    assert len(landmarks.distances) == placing.MOST_LANDMARKS
    assert not landmarks._work
    guided, plain = (nav.paths(ends[:, 0], ends[:, 1], max_steps=steps) for steps in (None, UNAIDED))
    assert guided._steps.sum() < 0.7 * plain._steps.sum()


def test_a_few_searches_measure_nothing():
    nav = fc.Navigator(grid(1, 60))
    assert nav.paths(*nav.random_points(6, seed=1).reshape(2, -1, 2))._steps.sum() > 0
    assert landmarks_of(nav)._spent == 0


def test_landmarks_are_forgotten_when_a_way_opens():
    nav = fc.Navigator(grid(1, 40))
    wall, ends = nav.add_obstacle(shapely.box(19, 0, 20, 30)), nav.random_points(200, seed=1).reshape(2, -1, 2)
    place_all(nav)
    nav.remove(wall)
    assert nav.paths(*ends).lengths == pytest.approx(fc.Navigator(nav.level).paths(*ends, max_steps=UNAIDED).lengths)


def test_a_sweep_that_runs_out_of_room_starts_again_with_more(monkeypatch):
    place_all(roomy := fc.Navigator(grid(1, 30)))
    monkeypatch.setattr(placing, "_SPARE_ROWS", 1)
    place_all(cramped := fc.Navigator(grid(1, 30)))
    assert landmarks_of(cramped)._spare > 1
    assert np.array_equal(landmarks_of(cramped).distances, landmarks_of(roomy).distances, equal_nan=True)


def test_threads_get_the_same_routes_while_landmarks_are_being_placed():
    nav = fc.Navigator(grid(2, 60))
    ends = nav.random_points(4000, seed=1).reshape(2, -1, 2)
    with ThreadPoolExecutor(4) as pool:
        routes = list(pool.map(nav.path, *ends))
    assert landmarks_of(nav).is_complete
    plain = nav.paths(*ends, max_steps=UNAIDED)
    assert np.array_equal(np.concatenate([route.points for route in routes]), plain._points)
