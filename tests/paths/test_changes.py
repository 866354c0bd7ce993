"""Doors, obstacles, radii and terrain costs."""

import math

import numpy as np
import pytest
import shapely
from shapely import affinity, box
from support.brute_force import outline_points, shortest_lengths
from support.layouts import blocks, points_in, rubble

import fieldcraft as fc
from fieldcraft.paths import shortest as planner


def gated(angle=0.0, is_open=True):
    """A wall with a door at (10, 5) and a gap at its top, and the ends of a walk through the door."""

    def turned(shape):
        return affinity.rotate(shape, angle, origin=(0, 0))

    walls, door = (
        [turned(box(9, 0, 11, 4)), turned(box(9, 6, 11, 18))],
        fc.Door("gate", turned(box(9, 4, 11, 6)), is_open),
    )
    return fc.Level(turned(box(0, 0, 20, 20)), walls, doors=[door]), *turned(
        shapely.LineString([(2, 5), (18, 5)])
    ).coords


@pytest.mark.parametrize("angle", [0, 17, 133])
@pytest.mark.parametrize("starts_open", [True, False])
def test_a_door_stops_bots_and_sight_and_never_leaves_a_stale_bake(angle, starts_open):
    level, a, b = gated(angle, starts_open)
    nav = fc.Navigator(level)
    nav.bake()
    for is_open in (starts_open, not starts_open, starts_open, not starts_open):
        nav.set_door("gate", open=is_open)
        expected = pytest.approx(16 if is_open else 2 + 2 * math.hypot(7, 13))
        assert nav.path(a, b).length == expected
        assert nav.paths([a], [b]).lengths[0] == expected
        assert nav.door_is_open("gate") == nav.line_of_sight(a, b) == is_open


@pytest.mark.parametrize("layout", [blocks, rubble])
@pytest.mark.parametrize("radius", [0.0, 0.25])
def test_obstacles_come_and_go_as_if_the_level_had_been_made_so(layout, radius):
    for seed in range(4):
        rng, level = np.random.default_rng(seed), layout(seed, terrain=seed % 2)
        nav, standing = fc.Navigator(level, radius), {}
        for turn in range(6):
            if turn % 3 == 0:
                nav.bake()
            if turn in (2, 4):
                nav.remove(handle := next(iter(standing)))
                del standing[handle]
            else:
                x, y = rng.integers(0, level.bounds[2], 2)
                shape = affinity.rotate(box(x, y, x + 3, y + 1), 0 if layout is blocks else rng.uniform(0, 180))
                standing[nav.add_obstacle(shape)] = shape
            region = nav._nav_data().region
            assert all(region.distance(shape) >= radius - 1e-6 for shape in standing.values())
            points = np.array(points_in(region, 6, seed) + outline_points(region, 8, seed))
            starts, goals = np.repeat(points, len(points), 0), np.tile(points, (len(points), 1))
            expected = shortest_lengths(region, points).ravel()
            assert nav.paths(starts, goals, planner="shortest").lengths == pytest.approx(expected, rel=1e-6, abs=1e-6)
            assert nav.path(starts[3], goals[3], planner="shortest").length == pytest.approx(expected[3], rel=1e-6)


def test_the_bake_still_serves_the_paths_that_an_obstacle_leaves_clear(monkeypatch):
    level, a, b = gated()
    nav = fc.Navigator(level)
    nav.bake()
    monkeypatch.setattr(planner, "_search", None)
    handle = nav.add_obstacle(box(2, 10, 4, 12))
    assert nav.path(a, b).length == nav.paths(a, b).lengths[0] == 16
    nav.remove(handle)
    assert nav.path((1, 11), (5, 11)).length == 4


def test_an_obstacle_that_touches_a_wall_at_one_point_seals_the_gap():
    nav = fc.Navigator(fc.Level(box(0, 0, 20, 10), [box(8, 0, 10, 5)]))
    nav.bake()
    nav.add_obstacle(box(10, 5, 12, 10))
    assert nav.path((2, 8), (18, 2)).status == "unreachable"
    assert nav.path((2, 8), (9, 6)).status == "complete"


def test_navigators_of_one_family_share_their_changes():
    level, a, b = gated()
    nav = fc.Navigator(level)
    slim, wide = nav.with_radius(0.5), nav.with_radius(1.5)
    assert slim is wide.with_radius(0.5)
    assert nav is slim.with_radius(0)
    assert (slim.path(a, b).length, wide.path(a, b).status) == (16, "unreachable")
    mesh, revision = slim._mesh(), slim._revision
    wide.set_door("gate", open=True)
    assert slim._mesh() is mesh
    wide.set_door("gate", open=False)
    assert slim._revision > revision
    assert slim.path(a, b).length > nav.path(a, b).length > 30
    assert fc.Navigator(level).path(a, b).length == 16


def test_each_kind_of_agent_has_its_own_costs():
    river, bridge = box(8, 0, 12, 20), box(8, 16, 12, 19)
    nav = fc.Navigator(fc.Level(box(0, 0, 20, 20), terrain=[(river, 2.0), (bridge, 1.0)]))
    a, b, by_bridge = (2, 2), (18, 2), 4 + 2 * math.hypot(6, 14)
    assert nav.path(a, b).cost == pytest.approx(20, rel=0.01)
    assert nav.with_costs({0: 1}).path(a, b).cost == pytest.approx(16)
    assert nav.with_costs({0: 30}).path(a, b).cost == pytest.approx(by_bridge, rel=0.01)
    tank = nav.with_costs({0: math.inf})
    assert tank.path(a, b, planner="shortest").length == pytest.approx(by_bridge)
    assert tank.path(a, (10, 2)).status == "outside"
    assert tank.line_of_sight(a, b)
    assert tank.with_costs(None) is nav


def test_added_terrain_lies_on_top_until_it_is_removed():
    nav = fc.Navigator(fc.Level(box(0, 0, 20, 10)))
    nav.bake()
    mud, road = nav.add_terrain(box(5, -1, 15, 11), 3.0), nav.add_terrain(box(10, 0, 15, 10), 0.5)
    for handle, cost in [(road, 8 + 15 + 2.5), (mud, 8 + 30)]:
        assert nav.path((1, 5), (19, 5)).cost == pytest.approx(cost, rel=0.01)
        assert nav.path((1, 5), (19, 5), planner="shortest").cost == pytest.approx(cost)
        nav.remove(handle)
    assert nav.path((1, 5), (19, 5)).cost == 18


def test_the_journal_says_where_the_ground_changed_for_each_radius():
    nav = fc.Navigator(gated()[0], 0.5)
    spike, before = shapely.Polygon([(2, 10), (6, 14), (2, 11)]), nav._revision
    nav.remove(nav.add_obstacle(spike))
    nav.set_door("gate", open=False)
    rows = nav._changed_since(before)
    assert rows[:, 4].tolist() == [0, 1, 0]
    assert box(*rows[0, :4]).covers(spike.buffer(0.5, join_style="mitre", mitre_limit=1.0))
    assert nav.with_radius(0)._changed_since(before + 2).tolist() == [[9, 4, 11, 6, 0]]
    assert len(nav._changed_since(nav._revision)) == 0
    for _ in range(200):
        nav.remove(nav.add_obstacle(spike))
    assert nav._changed_since(before) is None


@pytest.mark.parametrize("name", ["shortest", "field", "edges", "grid"])
def test_a_route_knows_the_steps_that_it_took(name):
    nav, a, b = fc.Navigator(gated(is_open=False)[0]), (2, 5), (18, 5)
    steps = nav.path(a, b, planner=name)._steps
    assert nav.paths([a, a], [b, b], planner=name)._steps.tolist() == [steps, steps]
    assert nav.path(a, b, planner=name, max_steps=steps).status == "complete"
    short = nav.path(a, b, planner=name, max_steps=steps // 2)
    assert (short.status, short._steps) == ("partial", steps // 2)
