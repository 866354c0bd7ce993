"""Groups fill the ground round a point, a range or an area, and only those who are there say that they have arrived."""

import numpy as np
import pytest
import shapely
from shapely import box
from support.crowds import FRAMES, RADIUS, Frame, block, deepest_overlap, run, settle, statuses, wall_with_doors

FIELD = box(-40, -25, 40, 25)


@pytest.mark.parametrize("frame", FRAMES, ids=repr)
@pytest.mark.parametrize(("bridge", "goal"), [(3.0, (11, 0)), (5.0, (9, 6))])
@pytest.mark.parametrize("is_mixed", [False, True])
def test_everybody_crosses_a_bridge_and_keeps_still_round_the_goal(frame, bridge, goal, is_mixed):
    crowd = frame.crowd(FIELD, [wall_with_doors([0], bridge, 6)], flocking="none")
    frame.add(crowd, block(120, 12, -18, 0), speed=6)
    radii = [RADIUS] * 120
    if is_mixed:
        frame.add(crowd, block(16, 8, -24, 0, 2), speed=5, radius=0.8)
        frame.add(crowd, block(5, 5, -30, 0, 3), speed=4, radius=1.2)
        radii += [0.8] * 16 + [1.2] * 5
    crowd.send(crowd.agents, frame(goal))
    assert settle(crowd) < 120
    crowd.step(1)
    ends = frame.back(crowd.positions)
    assert crowd.arrived.all()
    assert not crowd.velocities.any()
    assert ends[:, 0].min() > -3
    assert np.linalg.norm(ends - goal, axis=1).max() < 2 * np.sqrt(np.sum(np.square(radii)))
    assert deepest_overlap(ends[None], radii) <= 0.1


def test_a_group_makes_a_full_disc_round_its_goal():
    crowd = Frame().crowd(FIELD)
    crowd.send(Frame().add(crowd, block(150, 10, -35, 5)), (15, 0))
    settle(crowd)
    assert crowd.positions.mean(axis=0) == pytest.approx((15, 0), abs=0.5)
    assert np.linalg.norm(crowd.positions - (15, 0), axis=1).max() < 1.3 * RADIUS * np.sqrt(150)


@pytest.mark.parametrize("frame", FRAMES, ids=repr)
def test_a_group_fills_a_dead_end_from_the_back_and_never_the_room_behind_its_wall(frame):
    crowd = frame.crowd(box(-20, -10, 20, 10), [box(0, 1.2, 20, 1.5), box(0, -1.5, 20, -1.2)])
    crowd.send(frame.add(crowd, block(30, 6, -15, 0)), frame((18, 0)))
    assert settle(crowd) < 120
    ends = frame.back(crowd.positions)
    assert np.abs(ends[:, 1]).max() < 1.2
    assert ends[:, 0].min() > 4


@pytest.mark.parametrize("frame", FRAMES[:2], ids=repr)
def test_those_who_come_from_all_sides_or_to_goals_a_little_apart_settle_too(frame):
    crowd, rng = frame.crowd(FIELD), np.random.default_rng(0)
    ring = 20 * np.column_stack([np.cos(np.arange(60) * np.pi / 30), np.sin(np.arange(60) * np.pi / 30)])
    for agent in frame.add(crowd, ring):
        crowd.set_goal(agent, frame(rng.uniform(-0.3, 0.3, 2) * (agent % 2)))
    assert settle(crowd) < 40
    assert np.linalg.norm(frame.back(crowd.positions), axis=1).max() < 5.5


@pytest.mark.parametrize("frame", FRAMES, ids=repr)
@pytest.mark.parametrize(("count", "reach"), [(20, 4.0), (12, 2.0), (70, 5.0)])
def test_attackers_all_get_within_range_of_one_that_holds(frame, count, reach):
    crowd = frame.crowd(FIELD)
    attackers = frame.add(crowd, block(count, 4, -30, 0))
    crowd.hold(*frame.add(crowd, [(10, 0)]))
    crowd.send(attackers, frame((10, 0)), within=reach * frame.scale)
    crowd.step(50)
    assert crowd.arrived[:-1].all()
    assert np.linalg.norm(frame.back(crowd.positions) - (10, 0), axis=1).max() <= reach + 0.02


def test_attackers_get_within_range_of_a_building_that_covers_their_goal():
    crowd = Frame().crowd(FIELD)
    crowd._nav.add_obstacle(box(7, -3, 13, 3))
    crowd.send(Frame().add(crowd, block(30, 5, -30, 0)), (10, 0), within=6)
    assert settle(crowd) < 60
    assert np.linalg.norm(crowd.positions - (10, 0), axis=1).max() <= 6.02


def test_those_for_whom_a_range_has_no_room_say_so_and_move_up_when_there_is():
    crowd = Frame().crowd(FIELD)
    crowd.send(Frame().add(crowd, block(40, 5, -20, 0)), (10, 0), within=2)
    crowd.step(40)
    is_near = np.linalg.norm(crowd.positions - (10, 0), axis=1) <= 2.02
    assert 15 <= crowd.arrived.sum() < 30
    assert is_near[crowd.arrived].all()
    assert set(statuses(crowd)[~crowd.arrived]) == {"blocked"}
    for agent in np.array(crowd.agents)[np.argsort(~crowd.arrived)[:25]]:
        crowd.remove(agent)
    assert settle(crowd) < 20
    assert np.linalg.norm(crowd.positions - (10, 0), axis=1).max() <= 2.02


def test_a_pack_keeps_up_with_a_goal_that_moves():
    crowd = Frame().crowd(FIELD, [wall_with_doors([0], 4)])
    pack = Frame().add(crowd, block(25, 5, -35, 0), speed=4)
    for step in range(400):
        crowd.send(pack, (min(20, -25 + 0.15 * step), 0), within=4)
        crowd.step(0.1)
    assert crowd.arrived.all()
    assert np.linalg.norm(crowd.positions - (20, 0), axis=1).max() <= 4.02


@pytest.mark.parametrize("frame", FRAMES, ids=repr)
@pytest.mark.parametrize("area", [box(10, -4, 18, 4), box(10, -20, 12.5, 20), box(8, -8, 20, 8) - box(8, -5, 17, 5)])
def test_a_group_gets_into_an_area(frame, area):
    crowd = frame.crowd(FIELD, [wall_with_doors([8], 3)])
    crowd.send(frame.add(crowd, block(40, 8, -20, 0)), frame.shape(area))
    assert settle(crowd) < 70
    assert shapely.contains_xy(area, *frame.back(crowd.positions).T).all()


def test_a_lone_agent_walks_to_the_part_of_an_area_that_is_nearest_on_foot():
    crowd = Frame().crowd(FIELD, [wall_with_doors([20], 3)])
    walker, inside = Frame().add(crowd, [(-3, 0), (3, -10)])
    for agent in (walker, inside):
        crowd.set_goal(agent, [(2, -24), (4, -24), (4, 24), (2, 24)])
    run(crowd)
    assert crowd.positions == pytest.approx(np.array([(2.1, 19), (3, -10)]), abs=0.3)


def test_a_group_with_no_way_to_its_goal_gathers_as_near_as_it_can_and_goes_on_when_there_is_one():
    crowd = Frame().crowd(FIELD)
    wall = crowd._nav.add_obstacle(box(0, -25, 1, 25))
    crowd.send(Frame().add(crowd, block(30, 6, -25, 8)), (10, 0))
    crowd.step(30)
    assert set(statuses(crowd)) == {"blocked"}
    assert np.linalg.norm(crowd.positions, axis=1).max() < 5
    assert not crowd.velocities.any()
    crowd._nav.remove(wall)
    assert settle(crowd) < 20
    assert np.linalg.norm(crowd.positions - (10, 0), axis=1).max() < 4
