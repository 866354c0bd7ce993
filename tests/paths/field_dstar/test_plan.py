"""Kept plans: a repaired one must answer as one made afresh on a level that was built that way."""

import math
import pickle

import numpy as np
import pytest
import shapely
from shapely import affinity, box
from support.layouts import blocks, points_in, rubble
from support.weighted import priced, stays_on

import fieldcraft as fc
from fieldcraft.navmesh.surfaces import spacing_for, weighted_mesh
from fieldcraft.paths.field_dstar.planner import FieldPlanner, field_planner

HALL = box(0, 0, 20, 10)


def random_shape(rng, level, on_lattice):
    size = level.bounds[2]
    if on_lattice:
        x, y = rng.integers(0, size, 2)
        return box(x, y, x + rng.integers(1, 4), y + rng.integers(1, 4))
    x, y = rng.uniform(0, size, 2)
    shape = affinity.rotate(box(x, y, x + rng.uniform(1, size / 3), y + rng.uniform(0.2, 5)), rng.uniform(0, 180))
    return shape.buffer(2, quad_segs=2).difference(shape) if rng.random() < 0.2 else shape


@pytest.mark.parametrize("seed", range(6))
def test_repairs_match_fresh_plans(seed):
    rng, on_lattice = np.random.default_rng(seed), seed % 2 == 0
    level = (blocks if on_lattice else rubble)(seed, terrain=seed % 4 < 2)
    nav = fc.Navigator(level, 0.3 * (seed % 3 == 2))
    region = nav._nav_data().region
    goal, *agents = points_in(region, 4, seed)
    plan, handles, ratios = nav.plan(goal), [], []
    for step in range(24):
        for _ in range(rng.integers(1, 3)):
            change = rng.integers(6)
            if change == 0:
                handles.append(nav.add_obstacle(random_shape(rng, level, on_lattice)))
            elif change == 1:
                handles.append(nav.add_terrain(random_shape(rng, level, on_lattice), rng.choice([0.3, 1.0, 5.0])))
            elif change == 2 and handles:
                nav.remove(handles.pop(rng.integers(len(handles))))
            elif change == 3:
                plan.move_goal(np.add(plan.goal, rng.normal(0, 0.4, 2)) if rng.random() < 0.7 else goal)
            elif change == 4:
                agents[step % 3] = points_in(region, 1, 1000 * seed + step)[0]
        ground = nav._nav_data()
        terrain = [*level.terrain, *ground.patches.values()]
        fresh = FieldPlanner(weighted_mesh(ground.region, terrain, level._precision, spacing_for(region, 1500)))
        routes = plan.paths(agents) if step % 2 else [plan.path(agent) for agent in agents]
        for agent, route in zip(agents, routes, strict=True):
            expected, single = fresh.route(agent, plan.goal), field_planner(ground).route(agent, plan.goal)
            assert route.status == single.status == expected.status
            if route:
                assert route.points[[0, -1]].tolist() == [list(agent), list(plan.goal)]
                assert stays_on(ground.region, route.points)
                assert route.cost == pytest.approx(priced(route.points, terrain), rel=1e-5)
                ratios += [route.cost / expected.cost, single.cost / expected.cost]
    assert np.mean(ratios) == pytest.approx(1, abs=0.003)
    assert ratios == pytest.approx([1] * len(ratios), abs=0.04)


def test_a_door_shuts_and_opens():
    nav = fc.Navigator(fc.Level(HALL, [box(9, 0, 11, 4), box(9, 6, 11, 10)], doors=[fc.Door("gate", box(9, 4, 11, 6))]))
    plan = nav.plan((18, 1))
    length = 2 + 2 * math.hypot(7, 3)
    assert plan.path((2, 1)).length == pytest.approx(length)
    nav.set_door("gate", open=False)
    assert [plan.path(p).status for p in [(2, 1), (10, 5), (9, 5), (11, 5)]] == [
        "unreachable",
        "outside",
        "unreachable",
        "complete",
    ]
    nav.set_door("gate", open=True)
    assert plan.path((2, 1)).length == pytest.approx(length)


def test_nothing_slips_between_obstacles_that_touch():
    plan = fc.Navigator(fc.Level(HALL, [box(8, 0, 10, 3)])).plan((18, 2))
    middle = plan.add_obstacle(box(10, 3, 12, 6))
    plan.add_obstacle(box(8, 6, 10, 10))
    assert plan.path((2, 8)).status == "unreachable"
    plan.remove(middle)
    assert plan.path((2, 8)).length == pytest.approx(math.hypot(16, 6))


def test_what_a_plan_discovers_is_its_own():
    nav = fc.Navigator(fc.Level(HALL), radius=0.5)
    plan, other = nav.plan((18, 5)), nav.plan((18, 5))
    plan.add_terrain(box(0, 0, 4, 10), 3)
    nav.add_terrain(box(0, 0, 6, 10), 2)
    assert (plan.path((2, 5)).cost, other.path((2, 5)).cost) == pytest.approx((22, 20))
    plan.add_obstacle(box(9, 0, 10, 9.1))
    assert plan.path((2, 5)).status == "unreachable"
    assert other.path((2, 5)).status == nav.path((2, 5), (18, 5)).status == "complete"


def test_an_explorer_finds_its_way_through_unknown_ground():
    level = rubble(3)
    walls = list(level.walls.geoms)
    here, goal = (0.5, 0.5), (39.5, 39.5)
    plan = fc.Navigator(fc.Level(level.floor)).plan(goal)
    for _ in range(200):
        for wall in [wall for wall in walls if wall.distance(shapely.Point(here)) < 2]:
            plan.add_obstacle(wall)
            walls.remove(wall)
        here = shapely.LineString(plan.path(here).points).interpolate(1.0).coords[0]
        assert stays_on(level.walkable, [here])
    assert here == goal


@pytest.fixture(scope="module")
def wide():
    nav = fc.Navigator(rubble(7, size=100))
    return nav, (2.0, 2.0), (98.0, 98.0)


def test_a_change_near_the_agent_takes_few_steps(wide):
    nav, start, goal = wide
    plan = nav.plan(goal)
    before = plan.path(start)
    first_search = plan.steps
    plan.path(start)
    assert plan.steps == first_search
    plan.add_obstacle(shapely.LineString(before.points).interpolate(3.0).buffer(0.8, quad_segs=1))
    assert plan.path(start).cost > before.cost
    assert 0 < plan.steps - first_search < first_search / 5


def test_a_moved_goal_takes_fewer_steps_than_a_new_plan():
    nav = fc.Navigator(fc.Level(box(0, 0, 100, 100), [box(30, 0, 32, 80), box(60, 20, 62, 100)]))
    plan, fresh = nav.plan((90, 90)), nav.plan((90.5, 89.5))
    plan.path((5, 5))
    first_search = plan.steps
    plan.move_goal(fresh.goal)
    assert plan.path((5, 5)).cost == pytest.approx(fresh.path((5, 5)).cost)
    assert plan.steps - first_search < fresh.steps * 0.7


def test_a_search_can_be_spread_over_frames(wide):
    nav, start, goal = wide
    plan, frames = nav.plan(goal), 1
    while (route := plan.path(start, max_steps=20)).status == "partial":
        assert route.points.tolist() == [list(start)]
        assert plan.steps == 20 * frames
        frames += 1
    assert frames > 3
    assert route.cost == pytest.approx(nav.path(start, goal).cost, rel=0.02)


def test_an_obstacle_may_move_for_ever():
    plan = fc.Navigator(fc.Level(HALL)).plan((19, 5))
    for step in range(300):
        x, y = 8 + step / 97, 4 + step / 331
        handle = plan.add_obstacle(box(x, y, x + 1, 10))
        length = math.hypot(x - 1, 5 - y) + 1 + math.hypot(18 - x, 5 - y)
        assert plan.path((1, 5)).length == pytest.approx(length, rel=1e-4)
        plan.remove(handle)


@pytest.mark.parametrize(
    "call",
    [
        lambda plan: plan.path((math.nan, 1)),
        lambda plan: plan.path((1, 1), max_steps=0),
        lambda plan: plan.paths([(1, 2, 3)]),
        lambda plan: plan.move_goal("home"),
        lambda plan: plan.add_terrain(HALL, 0),
        lambda plan: plan.add_obstacle([(0, 0), (1, 1)]),
        lambda plan: plan.remove(7),
    ],
)
def test_bad_arguments(call):
    with pytest.raises(fc.FieldcraftError):
        call(fc.Navigator(fc.Level(HALL)).plan((1, 1)))


def test_shapes_off_the_level_and_a_goal_in_a_wall():
    plan = fc.Navigator(fc.Level(HALL)).plan((19, 5))
    for shape in (box(-9, -9, -5, -5), box(1e9, 0, 2e9, 1e9), box(5, 20, 6, 30)):
        plan.add_obstacle(shape)
    assert plan.path((1, 5)).length == 18
    everything = plan.add_obstacle(box(-1e9, -1e9, 1e9, 1e9))
    assert plan.path((1, 5)).status == "outside"
    plan.remove(everything)
    assert plan.paths([(1, 5), (30, 5)]).statuses.tolist() == ["complete", "outside"]


def test_a_walking_agent_notices_changes_far_along_its_route():
    teeth = [box(x, 2 * (x % 10 == 0), x + 1, 8 + 2 * (x % 10 == 0)) for x in range(5, 60, 5)]
    door = fc.Door("shortcut", box(45, 4, 46, 6), open=False)
    nav = fc.Navigator(fc.Level(box(0, 0, 62, 10), shapely.union_all(teeth).difference(door.shape), doors=[door]))
    plan, here, handles = nav.plan((61, 5)), (1.0, 1.0), []
    changes = {
        3: lambda: nav.set_door("shortcut", open=True),
        6: lambda: handles.append(nav.add_obstacle(box(50, 1, 51, 2))),
        9: lambda: nav.remove(handles.pop()),
        12: lambda: nav.set_door("shortcut", open=False),
        15: lambda: nav.add_terrain(box(52, 0, 54, 10), 3),
    }
    for step in range(20):
        changes.get(step, lambda: None)()
        route, fresh = plan.path(here), nav.path(here, plan.goal)
        assert (route.cost, route.length) == pytest.approx((fresh.cost, fresh.length), rel=1e-4)
        assert stays_on(nav._nav_data().region, route.points)
        here = shapely.LineString(route.points).interpolate(1.3).coords[0]


def test_a_plan_pickles_with_its_changes_and_goes_on_following_its_navigator():
    nav = fc.Navigator(fc.Level(HALL, terrain=[(box(2, 0, 4, 10), 2.0)]), 0.2, terrain_costs={0: 3.0})
    plan = nav.plan((5, 5))
    wall = plan.add_obstacle(box(8, 0, 9, 8))
    plan.move_goal((18, 2))
    before = plan.path((1, 2)).cost
    nav_copy, copy = pickle.loads(pickle.dumps((nav, plan)))
    assert copy.path((1, 2)).cost == pytest.approx(before)
    copy.remove(wall)
    assert copy.path((1, 2)).cost == pytest.approx(21)
    nav_copy.add_obstacle(box(12, 0, 13, 10))
    assert copy.path((1, 2)).status == "unreachable"
    assert plan.path((1, 2)).cost == pytest.approx(before)


def test_a_goal_that_moves_a_little_far_away_changes_only_the_end_of_the_route():
    walls = [box(x, 3 * (x % 20 == 0), x + 1, 7 + 3 * (x % 20 == 0)) for x in range(10, 600, 10)]
    level = fc.Level(box(0, 0, 610, 10), walls, terrain=[(box(0, 0, 305, 10), 2.0)])
    nav = fc.Navigator(level)
    plan = nav.plan((605, 5))
    plan.path((1, 1))
    first = plan.steps
    for goal in [(605, 6), (606, 4), (604, 5)]:
        plan.move_goal(goal)
        route = plan.path((1, 1))
        assert route.points[[0, -1]].tolist() == [[1, 1], list(goal)]
        assert route.cost == pytest.approx(priced(route.points, level.terrain))
        assert route.cost == pytest.approx(nav.path((1, 1), goal).cost, rel=1e-4)
    assert plan.steps < 1.3 * first
