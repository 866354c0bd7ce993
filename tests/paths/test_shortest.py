"""The exact planners against a brute-force visibility graph."""

import itertools

import numpy as np
import pytest
import shapely
from shapely import affinity
from support.brute_force import outline_points, shortest_lengths
from support.layouts import blocks, points_in, rubble, standing_room

import fieldcraft as fc
from fieldcraft.levels.shapes import hairlines
from fieldcraft.paths import shortest as planner


def noise(seed, terrain=False):
    """A grid on which many walls touch at a corner."""
    rng = np.random.default_rng(seed)
    return fc.Level.from_grid(rng.random((9, 9)) > 0.25, costs=rng.choice([1.0, 1.0, 3.0], (9, 9)) if terrain else None)


def all_pairs(nav, points):
    return nav.paths(np.repeat(points, len(points), 0), np.tile(points, (len(points), 1)), planner="shortest")


def awkward_points(region, seed):
    lattice = np.random.default_rng(seed).integers(0, 19, (12, 2)) / 2
    lattice = lattice[shapely.contains_xy(region, *lattice.T)].tolist()
    return np.array(points_in(region, 5, seed) + outline_points(region, 14, seed) + lattice)


@pytest.mark.parametrize("layout", [blocks, rubble, noise])
@pytest.mark.parametrize("radius", [0.0, 0.25])
def test_lengths_are_the_shortest_and_routes_stay_on_the_floor(layout, radius):
    for seed in range(8):
        nav = fc.Navigator(layout(seed, terrain=seed % 3 == 0), radius)
        region = standing_room(nav)
        points = awkward_points(region, seed)
        expected, roomy = shortest_lengths(region, points).ravel(), region.buffer(1e-6)
        shapely.prepare(roomy)
        for _ in ("unbaked", "baked"):
            routes = all_pairs(nav, points)
            assert routes.lengths == pytest.approx(expected, rel=1e-6, abs=1e-6)
            assert (np.isfinite(routes.costs) == np.isfinite(expected)).all()
            for i in np.flatnonzero(np.isfinite(expected) & (expected > 0))[::7]:
                line = shapely.LineString(routes[i].points)
                assert (routes[i].points[[0, -1]] == points[list(divmod(i, len(points)))]).all()
                assert roomy.covers(line)
                assert line.length == pytest.approx(routes[i].length)
            assert nav.bake()


@pytest.mark.parametrize("layout", [blocks, noise])
def test_moving_turning_and_scaling_a_level_changes_nothing(layout):
    for seed in range(10):
        rng, level = np.random.default_rng(seed), layout(seed)
        scale, angle = 10 ** rng.uniform(-3, 3), rng.uniform(0, 7)
        matrix = scale * np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
        shift = rng.uniform(-1, 1, 2) * scale * 10 ** rng.uniform(0, 5)
        points = awkward_points(level.walkable, seed)
        expected = pytest.approx(all_pairs(fc.Navigator(level), points).lengths, rel=1e-6, abs=1e-6)
        nav = fc.Navigator(fc.Level(shapely.transform(level.walkable, lambda xy, m=matrix, s=shift: xy @ m + s)))
        assert all_pairs(nav, points @ matrix + shift).lengths / scale == expected
        nav.bake()
        assert all_pairs(nav, points @ matrix + shift).lengths / scale == expected


def test_hairline_walls_that_line_up():
    for seed in range(6):
        rng = np.random.default_rng(seed)
        fences = shapely.linestrings(np.rint(rng.uniform(0, 50, (25, 1, 2)) + rng.uniform(-6, 6, (25, 2, 2))))
        nav = fc.Navigator(fc.Level(shapely.box(0, 0, 50, 50), hairlines(fences, (0, 0, 50, 50))))
        points = np.concatenate([nav.random_points(30, seed=seed), shapely.get_coordinates(nav.level.walkable)[::9]])
        searched = all_pairs(nav, points).lengths
        nav.bake()
        assert searched == pytest.approx(all_pairs(nav, points).lengths, rel=1e-6, abs=1e-6)


@pytest.mark.parametrize(("seed", "radius"), [(126, 0.5), (240, 0.0)])
def test_corners_that_all_but_line_up(seed, radius):
    def turned(shape):
        return affinity.rotate(shape, seed * 7.3 + 1, origin=(0, 0))

    plain = blocks(seed, size=16, terrain=True)
    terrain = [(turned(shape), cost) for shape, cost in plain.terrain]
    nav = fc.Navigator(fc.Level(turned(plain.floor), map(turned, plain.walls.geoms), terrain=terrain), radius)
    for x, y in np.random.default_rng(seed).integers(0, 16, (4, 2)):
        nav.add_obstacle(turned(shapely.box(x, y, x + 2, y + 1)))
    points = np.column_stack([nav._mesh().vertices["x"], nav._mesh().vertices["y"]])
    searched = all_pairs(nav, points).lengths
    nav.bake()
    assert np.allclose(searched, all_pairs(nav, points).lengths, rtol=1e-6, atol=1e-6)


def test_a_baked_navigator_does_not_search(monkeypatch):
    navigators = [fc.Navigator(layout(seed)) for layout in (blocks, rubble, noise) for seed in range(4)]
    monkeypatch.setattr(planner, "_search", None)
    for nav in navigators:
        nav.bake()
        assert np.isfinite(all_pairs(nav, awkward_points(nav.level.walkable, 1)).lengths).any()


def test_a_route_has_no_point_at_which_it_goes_straight_on():
    walls = [shapely.box(x, 0, x + 1, 2) for x in (2, 4, 6)]
    route = fc.Navigator(fc.Level(shapely.box(0, 0, 9, 4), walls)).path((1, 1), (8, 1))
    assert route.points.tolist() == [[1, 1], [2, 2], [7, 2], [8, 1]]


def test_a_corner_where_walls_touch_belongs_to_its_own_cell():
    nav = fc.Navigator(fc.Level.from_grid([[True, False], [False, True]]))
    for _ in ("unbaked", "baked"):
        assert nav.path((1, 1), (1.5, 1.5)).status == nav.path((1.5, 1.5), (1, 1)).status == "complete"
        assert nav.path((1, 1), (0.5, 0.5)).status == nav.path((0.5, 0.5), (1, 1)).status == "unreachable"
        nav.bake()


def test_shortest_ignores_terrain_but_pays_for_it():
    level = fc.Level(shapely.box(0, 0, 10, 10), terrain=[(shapely.box(4, 4, 6, 6), 5.0)])
    nav = fc.Navigator(level)
    for _ in ("unbaked", "baked"):
        route = nav.path((1, 5), (9, 5), planner="shortest")
        assert (route.length, route.cost) == pytest.approx((8, 16))
        nav.bake()


def test_a_search_grows_its_buffers(monkeypatch):
    monkeypatch.setattr(planner, "_SPARE", 1)
    rng = np.random.default_rng(1)
    walkable = rng.random((100, 100)) > 0.04
    walkable[:, 95], walkable[0], walkable[-1] = False, True, True
    nav = fc.Navigator(fc.Level.from_grid(walkable[:-1]))
    start, goal = nav.snap((1.5, 98.5)), nav.snap((98.5, 98.5))
    searched = nav.path(start, goal)
    assert nav._nav_data().exact._idle_buffers[0].scratch.spare > 100
    nav.bake()
    assert searched.length == pytest.approx(nav.path(start, goal).length)


@pytest.mark.parametrize("megabytes", [1e-6, 0.1, 0.2])
def test_a_bake_over_budget_says_so_and_changes_nothing(megabytes):
    nav = fc.Navigator(fc.load_level("quarry"), 0.3)
    before = nav.path(*nav.level.bases.values(), planner="shortest").length
    with pytest.warns(RuntimeWarning, match="max_megabytes"):
        assert nav.bake(max_megabytes=megabytes) is False
    assert nav.path(*nav.level.bases.values(), planner="shortest").length == before < np.inf


def test_a_single_baked_query_takes_and_refuses_the_same_points_as_any_other(monkeypatch):
    monkeypatch.setattr("fieldcraft.paths.spaces.flat_lookup._POINTS", 4)
    level = noise(3)
    plain, baked = fc.Navigator(level), fc.Navigator(level)
    baked.bake()
    points = np.concatenate([plain.random_points(12, seed=1), [(-5, 2)]])
    for start, goal, snap in itertools.product(points, points, (False, True)):
        expected = plain.path(start, goal, snap=snap)
        for form in (tuple, list, np.array, iter):
            route = baked.path(form(start), form(goal), snap=snap)
            assert (route.status, route.points.shape) == (expected.status, expected.points.shape)
            assert (route.length, route.cost) == pytest.approx((expected.length, expected.cost))
    first = baked.path(points[0], points[0])
    baked.path(points[1], points[1])
    assert (first.points == points[0]).all()
    for bad in [(1,), (1, 2, 3), ("1", "2"), (None, 1), (np.nan, 1), (1, np.inf), (1e13, 1), (10**400, 1), b"ab", 3]:
        with pytest.raises(fc.FieldcraftError, match="goal must be a point"):
            baked.path(points[0], bad)
