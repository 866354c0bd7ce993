"""The game's own physics, and limits on motion."""

import math

import numpy as np
import pytest
import shapely
from shapely import box
from support.crowds import RADIUS, Frame, block, deepest_overlap, door, least_clearance, populate, run, wall_with_doors

import fieldcraft as fc


def yard():
    return Frame().crowd(box(-20, -10, 20, 10), [wall_with_doors([7], 2, 0.2, 10)])


def test_steering_moves_nobody_and_wishes_what_a_step_would_do():
    steered, stepped = populate(door()), populate(door())
    before = steered.positions
    wished = steered.steer(0.05)
    stepped.step(0.05)
    assert np.array_equal(steered.positions, before)
    assert np.array_equal(wished, stepped.velocities)
    assert wished.any()


@pytest.mark.parametrize("lag", [0.0, 0.7])
def test_a_game_that_moves_the_bodies_itself_gets_them_through_a_door(lag):
    scene = door(18)
    crowd, velocities = populate(scene), np.zeros((18, 2))
    for _ in range(2400):
        velocities = lag * velocities + (1 - lag) * crowd.steer(1 / 30)
        crowd.set_positions(crowd.positions + velocities / 30)
    assert crowd.arrived.all()
    assert crowd.positions == pytest.approx(scene.goals, abs=0.15)


def test_a_body_that_the_game_never_moves_is_stuck_and_has_not_arrived():
    crowd = yard()
    crowd.set_goal(crowd.add((-5, 0), speed=3), (-4.8, 0))
    for _ in range(40):
        crowd.steer(0.1)
    assert crowd.status(0) == "stuck"


def test_setting_the_positions_that_it_has_changes_nothing():
    told, untold = populate(door()), populate(door())
    for _ in range(200):
        told.set_positions(told.positions)
        told.step(0.05), untold.step(0.05)
    assert np.array_equal(told.positions, untold.positions)


def test_a_position_too_near_a_wall_is_moved_clear_on_its_own_side():
    crowd = yard()
    crowd.add((-5, 0), speed=3)
    for x, clear in ((-0.2, -0.5), (0.15, 0.5)):
        crowd.set_position(0, (x, 0))
        assert crowd.positions[0] == pytest.approx((clear, 0), abs=1e-4)


@pytest.mark.parametrize("has_arrived", [False, True])
def test_one_that_is_teleported_goes_on_to_its_goal(has_arrived):
    crowd = yard()
    crowd.set_goal(crowd.add((-15, 0), speed=3), (-3, 0))
    crowd.step(10 if has_arrived else 1)
    crowd.teleport(0, (2, -5))
    assert (crowd.status(0), crowd.velocities.any(), crowd.positions.tolist()) == ("moving", False, [[2, -5]])
    assert least_clearance(crowd._nav.level, run(crowd)).min() > RADIUS - 1e-6
    assert crowd.positions[0] == pytest.approx((-3, 0))


@pytest.mark.parametrize("dt", [0.01, 0.07, 1.0])
def test_a_knock_back_carries_half_its_speed_times_its_time_and_a_wall_stops_it(dt):
    crowd = yard()
    for y, speed in ((0, 20), (-5, 400)):
        crowd.knock_back(crowd.add((-10, y), speed=3), (speed, 0), seconds=0.5)
    for _ in range(round(3 / dt)):
        crowd.step(dt)
    assert crowd.positions == pytest.approx(np.array([(-5, 0), (-0.5, -5)]))


def test_one_that_is_knocked_back_hits_others_and_returns_to_its_goal():
    crowd = yard()
    crowd.set_goal(crowd.add((-10, 0), speed=3), (-10, 0))
    crowd.hold(crowd.add((-7, 0), speed=3))
    crowd.step(0.1)
    crowd.knock_back(0, (40, 0))
    tracks = run(crowd, 0.02, 3)
    assert tracks[:, 0, 0].max() == pytest.approx(-7.8, abs=0.2)
    assert crowd.status(0) == "arrived"
    assert crowd.positions[0] == pytest.approx((-10, 0), abs=0.1)


def test_a_driven_agent_slides_along_a_wall_and_terrain_slows_it():
    crowd = yard()
    crowd.set_velocity(crowd.add((-2, 0), speed=1), (3, -2))
    crowd.step(2)
    assert crowd.positions[0] == pytest.approx((-0.5, -4))
    assert crowd.velocities[0] == pytest.approx((0, -2))
    crowd._nav.add_terrain(box(-20, -10, 0, 10), 2)
    crowd.set_velocity(0, (-4, 0))
    crowd.step(2)
    assert crowd.positions[0] == pytest.approx((-4.5, -4))


def test_speed_can_change_on_the_way():
    crowd = yard()
    crowd.set_goal(crowd.add((-19, 0), speed=1), (-2, 0))
    crowd.step(2)
    crowd.configure(0, speed=10)
    crowd.step(1)
    assert crowd.positions[0] == pytest.approx((-7, 0))


@pytest.mark.parametrize("dt", [1 / 60, 0.1])
@pytest.mark.parametrize(("acceleration", "turn_rate"), [(2, math.inf), (math.inf, 90), (4, 45), (0.5, 400)])
def test_limits_hold_and_the_agent_still_stops_on_its_goal(dt, acceleration, turn_rate):
    crowd = Frame().crowd(box(-30, -30, 30, 30))
    crowd.add((0, 0), speed=4, acceleration=acceleration, turn_rate=turn_rate)
    velocities, facings = [(0, 0)], [(1, 0)]
    for goal, seconds in (((-20, 5), 4), ((0, -6), 40)):
        crowd.set_goal(0, goal)
        for _ in range(round(seconds / dt)):
            crowd.step(dt)
            velocities.append(crowd.velocities[0])
            facings.append(crowd.facings[0])
    headings = np.array(facings) @ (1, 1j)
    assert np.linalg.norm(np.diff(velocities, axis=0), axis=1).max() <= acceleration * dt * 1.001
    assert np.abs(np.angle(headings[1:] / headings[:-1], deg=True)).max() <= turn_rate * dt * 1.001
    assert crowd.status(0) == "arrived"
    assert crowd.positions[0] == pytest.approx((0, -6), abs=0.1)


@pytest.mark.parametrize("limits", [{"acceleration": 4}, {"turn_rate": 180}, {"acceleration": 8, "turn_rate": 270}])
def test_a_group_with_limits_gets_through_a_door_and_settles(limits):
    crowd = yard()
    crowd.send(Frame().add(crowd, block(25, 5, -15, 0), **limits), (12, -3))
    tracks = run(crowd)
    assert crowd.arrived.all()
    assert deepest_overlap(tracks) <= 0.1


def test_a_route_is_followed_through_every_point_even_back_to_its_start():
    crowd, points = yard(), [(-15, -5), (-5, -5), (8, -5), (8, 2), (-15, -5)]
    crowd.follow(crowd.add((-15, 5), speed=4), points)
    track = run(crowd, 0.02)[:, 0]
    visits = [np.linalg.norm(track - point, axis=1) for point in points]
    assert max(gaps.min() for gaps in visits) < 0.1
    assert np.argmin(visits[1]) < np.argmin(visits[2]) < np.argmin(visits[3])
    assert crowd.arrived.all()


def test_a_tactical_route_is_kept_to_by_a_whole_squad():
    nav = fc.Navigator(fc.Level(box(0, 0, 60, 40), [box(12, 24, 48, 25)]), RADIUS)
    route = nav.path((3, 15), (57, 15), tactics=fc.Tactics(threats=[(30, 8)]))
    assert route.length > 1.05 * 54
    crowd = fc.Crowd(nav)
    for agent in Frame().add(crowd, block(9, 3, 2, 15)):
        crowd.follow(agent, route)
    tracks = run(crowd)
    assert crowd.arrived.all()
    assert shapely.distance(shapely.LineString(route.points), shapely.points(tracks.reshape(-1, 2))).max() < 3


def test_a_given_route_is_mended_round_a_building_and_waits_at_a_shut_door():
    crowd = yard()
    nav = crowd._nav
    crowd.follow(crowd.add((-18, -5), speed=4), [(-10, -5), (-4, -5), (-4, 7), (10, 7), (10, -8), (18, 0)])
    crowd.step(0.5)
    nav.add_obstacle(box(-12, -7, -8, -3))
    plug = nav.add_obstacle(box(-1, 5, 1, 9))
    before = run(crowd, seconds=20)[:, 0]
    assert crowd.status(0) == "blocked"
    nav.remove(plug)
    after = run(crowd)[:, 0]
    assert np.linalg.norm(before - (-4, -5), axis=1).min() < 0.2
    assert np.linalg.norm(after - (10, -8), axis=1).min() < 0.2
    assert after[-1] == pytest.approx((18, 0))
