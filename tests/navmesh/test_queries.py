"""Snapping, rays, sight, walls and random points, against Shapely."""

import itertools
import math

import numpy as np
import pytest
import shapely
from shapely import box
from support.brute_force import outline_points
from support.layouts import blocks, points_in, rubble, standing_room

import fieldcraft as fc

LAYOUTS = pytest.mark.parametrize("layout", [blocks, rubble])


@LAYOUTS
@pytest.mark.parametrize("radius", [0.0, 0.45])
def test_a_snapped_point_is_the_nearest_and_can_be_used(layout, radius):
    for seed in range(5):
        nav = fc.Navigator(layout(seed, terrain=seed % 2), radius)
        region = standing_room(nav)
        for p in [*points_in(nav.level.floor.buffer(5), 60, seed), (-1e6, 3.0)]:
            snapped = nav.snap(p)
            assert math.dist(p, snapped) == pytest.approx(region.distance(shapely.Point(p)), abs=1e-4)
            assert region.covers(shapely.Point(snapped))
            assert nav.snap(snapped) == snapped
            assert nav.path(snapped, snapped).status == "complete"


@LAYOUTS
def test_the_nearest_wall_is_signed_and_ignores_the_radius(layout):
    for seed in range(5):
        nav = fc.Navigator(layout(seed), 0.3)
        for p in points_in(nav.level.floor.buffer(5), 60, seed):
            hit, sign = nav.nearest_wall(p), 1 if nav.level.walkable.covers(shapely.Point(p)) else -1
            assert hit.distance == pytest.approx(sign * nav.level.walkable.boundary.distance(shapely.Point(p)))
            assert np.add(hit.point, np.multiply(hit.normal, hit.distance)) == pytest.approx(p)
    assert fc.Navigator(fc.Level(box(0, 0, 4, 4))).nearest_wall((4, 1)) == ((4, 1), (-1, 0), 0)


def test_a_ray_stops_the_disc_and_sight_crosses_pits():
    nav = fc.Navigator(fc.Level(box(0, 0, 20, 10), [box(14, 2, 16, 8)], pits=[box(6, 2, 8, 8)]), 0.5)
    assert nav.raycast((1, 5), (19, 5)) == ((5.5, 5), (-1, 0), 4.5)
    assert nav.raycast((1, 5), (19, 5), sight=True) == ((14, 5), (-1, 0), 13)
    assert nav.raycast((1, 1), (19, 1)) is None
    assert nav.raycast((7, 5), (1, 1)) == ((7, 5), (0, 0), 0)
    assert nav.raycast((18, 8), (22, 12), sight=True).normal in [(-1, 0), (0, -1)]
    fence = nav.add_obstacle(box(3, 0, 4, 10), stops_sight=False)
    assert (nav.line_of_sight((1, 5), (12, 5)), nav.raycast((1, 5), (12, 5)).distance) == (True, pytest.approx(1.5))
    nav.remove(fence)
    nav.add_obstacle(box(3, 0, 4, 10))
    assert not nav.line_of_sight((1, 5), (12, 5))


@LAYOUTS
def test_a_visibility_polygon_holds_just_the_points_in_sight(layout):
    for seed in range(5):
        level = layout(seed)
        nav, others = fc.Navigator(level), np.array(points_in(level.walkable, 150, seed + 9))
        roomy = level.walkable.buffer(1e-7)
        shapely.prepare(roomy)
        for eye, reach in itertools.product(
            points_in(level.walkable, 4, seed) + outline_points(level.walkable, 5, seed), (None, 4.0)
        ):
            polygon = nav.visibility_polygon(eye, within=reach)
            in_sight = shapely.covers(roomy, shapely.linestrings([(eye, p) for p in others]))
            assert [nav.line_of_sight(eye, p) for p in others] == in_sight.tolist()
            ranges = np.hypot(*(others - eye).T) - (reach or math.inf)
            assert polygon.is_valid
            assert (shapely.contains_xy(polygon, *others.T) == in_sight & (ranges < 0))[abs(ranges) > 0.01].all()


@pytest.mark.parametrize("layout", [blocks, rubble])
def test_a_view_cone_holds_just_the_points_in_sight_and_in_view(layout):
    level, rng = layout(1), np.random.default_rng(0)
    nav, others = fc.Navigator(level), np.array(points_in(level.walkable, 400, 9))
    nav.add_obstacle(box(5, 5, 7, 6))
    eyes = points_in(level.walkable, 6, 1) + outline_points(level.walkable, 8, 1)
    for eye, angle, reach in itertools.product(eyes, (10, 100, 180, 270, 359.9, 360), (None, 5.0)):
        facing, offsets = rng.normal(0, 3, 2), others - eye
        cone = nav.visibility_polygon(eye, within=reach, facing=facing, angle=angle)
        aside = np.abs(np.angle((offsets @ [1, 1j]) / complex(*facing), deg=True))
        ranges = np.hypot(*offsets.T) - (reach or math.inf)
        expected = nav.lines_of_sight(eye, others) & (aside <= angle / 2) & (ranges < 0)
        assert cone.is_valid
        assert (shapely.contains_xy(cone, *others.T) == expected)[abs(ranges) > 0.01].all()


def test_a_view_cone_at_a_wall_and_with_bad_arguments():
    nav = fc.Navigator(fc.Level(box(0, 0, 10, 10)))
    assert nav.visibility_polygon((5, 5), facing=(0, 2), angle=90).area == pytest.approx(25)
    assert nav.visibility_polygon((5, 0), facing=(0, -1), angle=180).is_empty
    assert nav.visibility_polygon((5, 5), facing=(0, -1), angle=0).is_empty
    assert nav.visibility_polygon((50, 5), facing=(0, -1), angle=90).is_empty
    both_ways = nav.visibility_polygon((5, 0), facing=(0, -1), angle=270)
    assert [part.area for part in both_ways.geoms] == pytest.approx([12.5, 12.5])
    for view, words in [
        ({"facing": (1, 0)}, "both a facing and an angle"),
        ({"angle": 90}, "both a facing and an angle"),
        ({"facing": (0, 0), "angle": 90}, "must be a direction"),
        ({"facing": 1.5, "angle": 90}, "facing"),
        ({"facing": (1, 0), "angle": 400}, "at most 360"),
        ({"facing": (1, 0), "angle": math.nan}, "angle"),
    ]:
        with pytest.raises(fc.FieldcraftError, match=words):
            nav.visibility_polygon((5, 5), **view)


@pytest.mark.parametrize("layout", [blocks, rubble])
def test_many_lines_of_sight_are_the_single_ones(layout):
    level = layout(3)
    nav = fc.Navigator(level, 0.4)
    nav.add_obstacle(box(3, 3, 5, 4))
    nav.add_obstacle(box(6, 6, 8, 9), stops_sight=False)
    points = np.array([*points_in(level.floor, 30, 0), *outline_points(level.walkable, 30, 0), (3, 3), (-5, 2)])
    expected = np.array([[nav.line_of_sight(a, b) for b in points] for a in points])
    assert 0.05 < expected.mean() < 0.95
    assert (np.array([nav.lines_of_sight(a, points) for a in points]) == expected).all()
    assert (nav.lines_of_sight(points, points[4]) == expected[:, 4]).all()
    assert (nav.lines_of_sight(points, points[::-1]) == expected[:, ::-1].diagonal()).all()
    assert nav.lines_of_sight(points[0], []).shape == (0,)
    with pytest.raises(fc.FieldcraftError, match="2 starts and 3 ends"):
        nav.lines_of_sight(points[:2], points[:3])


def test_visibility_from_a_corner_a_side_and_inside_a_wall():
    nav = fc.Navigator(fc.Level(box(0, 0, 10, 10), [box(4, 4, 6, 6)]))
    areas = [nav.visibility_polygon(eye).area for eye in [(4, 4), (4, 5), (5, 5)]]
    assert areas == pytest.approx([64, 40, 0])
    assert nav.visibility_polygon((1, 1), within=0).is_empty


def test_random_points_are_seeded_uniform_and_usable():
    nav = fc.Navigator(rubble(2), 0.5)
    region, points = standing_room(nav), nav.random_points(20_000, seed=5)
    assert (points == nav.random_points(20_000, seed=5)).all()
    assert (points[:5] != nav.random_points(5, seed=6)).all()
    assert shapely.contains_xy(region, *points.T).all()
    assert (points[:, 0] < 13).mean() == pytest.approx((region & box(0, 0, 13, 40)).area / region.area, abs=0.015)
    assert nav.random_points(0).shape == (0, 2)


@pytest.mark.parametrize("reach", [1e-9, 2.0, 9.0, None])
def test_random_points_near_a_point_can_be_reached_from_it(reach):
    nav, centre = fc.Navigator(fc.Level(box(0, 0, 20, 10), [box(9, 0, 10, 10)])), (8.5, 5.0)
    points = nav.random_points(5000, seed=1, near=centre, within=reach)
    assert (points[:, 0] <= 9).all()
    assert np.hypot(*(points - centre).T).max() <= (reach or math.inf)
    allowed = box(0, 0, 9, 10) & shapely.Point(centre).buffer(reach or 99)
    assert points.mean(axis=0) == pytest.approx(allowed.centroid.coords[0], abs=0.15)
