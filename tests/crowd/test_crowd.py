"""Path following, changes on the way, and the class's guards."""

import itertools

import numpy as np
import pytest
import shapely
from support.crowds import deepest_overlap, least_clearance, open_field, run
from support.layouts import blocks, points_in, rubble

import fieldcraft as fc
from fieldcraft.navmesh.surfaces import walking_region


def two_doors():
    walls = [shapely.box(9, 0, 10, 4), shapely.box(9, 6, 10, 14), shapely.box(9, 16, 10, 20)]
    doors = [fc.Door("south", shapely.box(9, 4, 10, 6)), fc.Door("north", shapely.box(9, 14, 10, 16))]
    return fc.Navigator(fc.Level(shapely.box(0, 0, 20, 20), walls, doors=doors), 0.4)


def roomiest(level, radius):
    return max(walking_region(level, radius).geoms, key=lambda part: part.area)


@pytest.mark.parametrize("dt", [0.004, 0.05, 0.3, 7.0])
@pytest.mark.parametrize(("layout", "radius"), [(rubble, 0.4), (blocks, 0.2), (rubble, 0.0)])
def test_a_lone_agent_walks_the_shortest_path_and_stops_at_any_time_step(layout, radius, dt):
    for seed in range(3):
        level = layout(seed)
        nav = fc.Navigator(level, radius)
        for start, goal in itertools.pairwise(points_in(roomiest(level, radius), 3, seed)):
            crowd, shortest = fc.Crowd(nav), nav.path(start, goal).length
            crowd.set_goal(crowd.add(start, speed=5.0), goal)
            track = run(crowd, dt)[:, 0]
            assert track[-1] == pytest.approx(goal, abs=0.01)
            assert shapely.LineString(track).length <= 1.01 * shortest
            assert (len(track) - 1) * dt <= shortest / 5 * 1.1 + dt
            crowd.step(dt)
            assert crowd.positions[0].tolist() == track[-1].tolist()


def test_a_route_with_more_corners_than_an_agent_holds_is_followed_to_its_end():
    teeth = [shapely.box(2 + 2 * k, 2 * (k % 2), 2.2 + 2 * k, 4 + 2 * (k % 2)) for k in range(30)]
    nav = fc.Navigator(fc.Level(shapely.box(0, 0, 64, 6), teeth), 0.3)
    crowd = fc.Crowd(nav)
    crowd.set_goal(crowd.add((1, 1), speed=5), (63, 3))
    track = run(crowd)[:, 0]
    assert crowd.arrived.all()
    assert shapely.LineString(track).length <= 1.01 * nav.path((1, 1), (63, 3)).length


@pytest.mark.parametrize("seed", range(4))
def test_walking_takes_as_long_as_the_routes_cost_says(seed):
    level = rubble(seed, terrain=True)
    nav, (start, goal) = fc.Navigator(level, 0.4), points_in(roomiest(level, 0.4), 2, seed + 10)
    crowd = fc.Crowd(nav)
    crowd.set_goal(crowd.add(start, speed=2), goal)
    assert (len(run(crowd, 0.02)) - 1) * 0.02 == pytest.approx(nav.path(start, goal).cost / 2, rel=0.02, abs=0.04)


def test_an_agent_goes_round_a_shut_door_waits_when_there_is_no_way_and_goes_on():
    nav = two_doors()
    crowd = fc.Crowd(nav)
    agent = crowd.add((2, 5), speed=5)
    crowd.set_goal(agent, (18, 5))
    crowd.step(0.5)
    nav.set_door("south", open=False)
    crowd.step(1)
    assert crowd.positions[0, 1] > 8
    nav.set_door("north", open=False)
    crowd.step(10)
    assert (crowd.status(agent), crowd.arrived[0]) == ("blocked", False)
    assert crowd.positions[0, 0] < 9
    nav.set_door("south", open=True)
    crowd.step(10)
    assert crowd.status(agent) == "arrived"
    assert crowd.positions[0] == pytest.approx((18, 5))


def test_an_agent_that_an_obstacle_lands_on_steps_out_of_it():
    nav = two_doors()
    crowd = fc.Crowd(nav)
    crowd.add((4, 4), speed=5)
    nav.add_obstacle(shapely.box(3, 3, 4.5, 6))
    crowd.step(0.05)
    assert crowd.positions[0] == pytest.approx((4.9, 4))


def test_an_agent_notices_that_it_is_stuck():
    crowd = fc.Crowd(fc.Navigator(fc.Level(shapely.box(0, 0, 10, 0.9)), 0.4))
    agent = crowd.add((5, 0.45), speed=3)
    crowd.add((9.5, 0.45), speed=3)
    crowd.set_goal(agent, (9.6, 0.45))
    crowd.step(2)
    assert crowd.status(agent) == "moving"
    crowd.step(4)
    assert crowd.status(agent) == "stuck"


def test_a_moving_goal_is_followed_round_walls():
    nav = two_doors()
    crowd = fc.Crowd(nav)
    agent, way = crowd.add((2, 2), speed=4), shapely.LineString([(2, 5), (15, 5), (15, 15), (2, 15)])
    for step in range(300):
        goal = way.interpolate(step * 0.15).coords[0]
        crowd.set_goal(agent, goal, within=2)
        crowd.step(0.05)
        assert step < 20 or nav.path(crowd.positions[0], goal).length < 2.5
    assert np.linalg.norm(crowd.positions[0] - (2, 15)) == pytest.approx(2, abs=0.05)
    assert crowd.status(agent) == "arrived"


def test_escorts_of_other_sizes_ring_their_leader_through_a_door():
    crowd = fc.Crowd(two_doors())
    leader = crowd.add((3, 5), speed=2)
    for k in range(4):
        crowd.escort(crowd.add((1 + k, 2), speed=5, radius=0.3 + 0.05 * k), leader, distance=2)
    crowd.set_goal(leader, (16, 8))
    crowd.step(20)
    offsets = crowd.positions[1:] - crowd.positions[0]
    assert crowd.positions[0] == pytest.approx((16, 8), abs=0.1)
    assert np.linalg.norm(offsets, axis=1) == pytest.approx(2, abs=0.1)
    assert np.linalg.norm(offsets.mean(axis=0)) < 0.15


@pytest.mark.parametrize("seed", range(4))
def test_agents_of_many_sizes_and_speeds_keep_clear_of_walls_and_each_other(seed):
    level, rng = rubble(seed), np.random.default_rng(seed)
    crowd, radii = fc.Crowd(fc.Navigator(level)), rng.uniform(0.2, 0.6, 40)
    points = points_in(roomiest(level, 0.7), 80, seed)
    for k, radius in enumerate(radii):
        crowd.set_goal(crowd.add(points[k], speed=rng.uniform(2, 5), radius=radius, group=k % 3), points[40 + k])
    tracks = run(crowd)
    assert crowd.arrived.all()
    assert (least_clearance(level, tracks).reshape(len(tracks), -1) > radii - 1e-6).all()
    assert deepest_overlap(tracks[40:], radii) <= 0.1


def test_a_small_agent_takes_a_gap_that_a_large_one_cannot():
    crowd = fc.Crowd(two_doors())
    small, large = crowd.add((2, 5), speed=5), crowd.add((2, 15), speed=5, radius=1.2)
    for agent in (small, large):
        crowd.set_goal(agent, (18, 10))
    crowd.step(10)
    assert (crowd.status(small), crowd.status(large)) == ("arrived", "blocked")


def test_removing_an_agent_keeps_the_other_handles_and_stops_its_escorts():
    crowd = fc.Crowd(fc.Navigator(open_field(), 0.4))
    first, leader, escort, other = (crowd.add((3 * k, 0), speed=5) for k in range(4))
    crowd.escort(escort, leader)
    crowd.escort(first, other)
    crowd.remove(leader)
    crowd.set_goal(other, (-10, 10))
    crowd.step(10)
    assert crowd.agents == (first, escort, other)
    assert crowd.status(escort) == "idle"
    assert crowd.positions[crowd.index(other)] == pytest.approx((-10, 10), abs=0.1)
    assert np.linalg.norm(crowd.positions[0] - (-10, 10)) < 2
    assert crowd.add((0, 0), speed=1) == 4


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda crowd: crowd.add((9.5, 2), speed=1), "not on the floor"),
        (lambda crowd: crowd.add((-5, 2), speed=1), "not on the floor"),
        (lambda crowd: crowd.add((np.nan, 2), speed=1), "finite"),
        (lambda crowd: crowd.add((5, 5), speed=0), "speed must be"),
        (lambda crowd: crowd.add((5, 5), speed=1, radius=-1), "radius must be"),
        (lambda crowd: crowd.add((5, 5), speed=1, radius=30), "no room"),
        (lambda crowd: crowd.add((5, 5), speed=1, group=[]), "label"),
        (lambda crowd: crowd.set_goal(0, (1, 1)), "has been removed"),
        (lambda crowd: crowd.remove(0), "has been removed"),
        (lambda crowd: crowd.set_goal(7, (1, 1)), "not an agent"),
        (lambda crowd: crowd.set_goal(1, (9.5, 2)), "not on the floor"),
        (lambda crowd: crowd.escort(1, 1), "itself"),
        (lambda crowd: crowd.add((5, 5), speed=1, acceleration=0), "acceleration must be"),
        (lambda crowd: crowd.configure(1, speed=9, turn_rate=np.nan), "turn_rate must be"),
        (lambda crowd: crowd.configure(1, speed=9, priority=0.5), "whole number"),
        (lambda crowd: crowd.configure(1, facing=(0, 0)), "direction"),
        (lambda crowd: crowd.ignore(None, "air"), "no group"),
        (lambda crowd: crowd.hold(0), "has been removed"),
        (lambda crowd: crowd.set_goal(1, shapely.box(50, 50, 60, 60)), "no floor"),
        (lambda crowd: crowd.set_goal(1, [(1, 1), (2, 2), (3, 3)]), "no area"),
        (lambda crowd: crowd.send(1, (1, 1)), "list of handles"),
        (lambda crowd: crowd.send([1, 0], (1, 1)), "has been removed"),
        (lambda crowd: crowd.send([1], (1, 1), formation="wegde"), "Did you mean 'wedge'"),
        (lambda crowd: crowd.send([1], (1, 1), formation="box", spacing=0.5), "at least 0.8"),
        (lambda crowd: crowd.send([1], (9.5, 2), formation="box"), "not on the floor"),
        (lambda crowd: crowd.send([1], (1, 1), formation="box", within=2), "goes to a point"),
        (lambda crowd: crowd.send([1], (1, 1), facing=(0, 1)), "belong to a formation"),
        (lambda crowd: crowd.follow(1, []), "no points"),
        (lambda crowd: crowd.follow(1, [(1, 1), (9.5, 2)]), "Point 1 of the route"),
        (lambda crowd: crowd.set_position(1, (9.5, 2)), "agent 1 .* not on the floor"),
        (lambda crowd: crowd.teleport(1, (-3, 2)), "not on the floor"),
        (lambda crowd: crowd.set_positions([(1, 1), (2, 2)]), "each of the 1 agents"),
        (lambda crowd: crowd.set_positions([(np.nan, 1)]), "finite"),
        (lambda crowd: crowd.set_velocity(1, (np.inf, 0)), "finite"),
        (lambda crowd: crowd.knock_back(1, (1, 0), seconds=0), "seconds must be"),
        (lambda crowd: crowd.steer(0), "dt must be"),
        *((lambda crowd, dt=dt: crowd.step(dt), "dt must be") for dt in (0, -1, np.nan, np.inf, 1e9, "1", None)),
    ],
)
def test_a_mistake_is_named_and_leaves_the_crowd_as_it_was(mistake, message):
    def started():
        crowd = fc.Crowd(two_doors())
        crowd.remove(crowd.add((1, 1), speed=1))
        crowd.set_goal(crowd.add((2, 5), speed=5), (18, 12))
        crowd.step(0.3)
        return crowd

    crowd, untouched = started(), started()
    with pytest.raises(fc.FieldcraftError, match=message):
        mistake(crowd)
    for each in (crowd, untouched):
        each.step(1)
    assert crowd.positions.tolist() == untouched.positions.tolist()
