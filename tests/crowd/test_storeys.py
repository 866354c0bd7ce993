"""Crowds on scenes."""

import copy
import pickle

import numpy as np
import pytest
from support import scenes
from support.crowds import RADIUS, at, block, cross_the_building, deepest_overlap, run, settle, statuses

import fieldcraft as fc

SPEED = 3.0


def crowd_on(scene, starts, **options):
    crowd = fc.Crowd(fc.Navigator(scene, RADIUS))
    for start in starts:
        crowd.add(start, speed=SPEED, **options)
    return crowd


def test_a_hundred_agents_cross_a_building_by_stairs_drops_and_a_lift():
    crowd, tracks, kinds = cross_the_building()
    assert crowd.arrived.all()
    assert np.linalg.norm(tracks[-1] - np.repeat([(36, 15, 0), (4, 10, 6)], 50, axis=0), axis=1).max() < 6
    assert tracks[-1, :, 2] == pytest.approx(np.repeat([0, 6], 50), abs=0.1)
    afoot, heights = kinds == "", tracks[..., 2]
    on_stairs = afoot & (abs(heights % 3 - 1.5) < 0.5)
    assert min(taking.any(axis=0).sum() for taking in (on_stairs, kinds == "drop", kinds == "lift")) >= 10
    assert (kinds == "lift").sum(axis=1).max() == 4
    assert abs(np.diff(heights, axis=0))[afoot[1:] & afoot[:-1]].max() < 0.5  # nobody slips to another storey


def test_those_on_a_bridge_do_not_dodge_those_under_it():
    def track_on_the_deck(others):
        crowd = crowd_on(scenes.bridge(), [(11, 10, 3), *others])
        crowd.set_goal(0, (19, 10, 3))
        for agent in crowd.agents[1:]:
            crowd.hold(agent)
        return run(crowd, seconds=5)[:40, 0]

    row = [(15, 10.1), (16, 9.9)]
    assert (track_on_the_deck(at(0, row)) == track_on_the_deck([])).all()
    assert abs(track_on_the_deck(at(3, row))[:, 1] - 10).max() > 0.5


def test_a_goal_straight_overhead_is_reached_by_the_ramp():
    crowd = crowd_on(scenes.bridge(), [(15, 10, 0)])
    crowd.set_goal(0, (15, 10, 3))
    track = run(crowd)[:, 0]
    assert track[-1] == pytest.approx((15, 10, 3), abs=0.05)
    route = crowd._nav.path((15, 10, 0), (15, 10, 3))
    assert np.linalg.norm(np.diff(track, axis=0), axis=1).sum() == pytest.approx(route.length, rel=0.03)
    assert [crowd._nav.ground_height(p) for p in track] == pytest.approx(track[:, 2], abs=1e-6)


@pytest.mark.parametrize("formation", [None, "column"])
def test_a_group_climbs_a_spiral_stair(formation):
    crowd = crowd_on(scenes.spiral(), at(0, block(12, 2, -3, -5.5)), group="all")
    crowd.send(crowd.agents, scenes.on_spiral(2.1), formation=formation)
    tracks = run(crowd, 0.1)
    assert crowd.arrived.all()
    assert tracks[-1, :, 2].min() > 3
    assert abs(np.diff(tracks[..., 2], axis=0)).max() < 0.6


def test_two_groups_rest_at_one_point_of_two_storeys():
    crowd = crowd_on(scenes.bridge(), at(0, block(20, 5, 12, 4)))
    crowd.send(range(10), (15, 10, 3))
    crowd.send(range(10, 20), (15, 10, 0))
    assert settle(crowd) < 40
    for z, ends in ((3, crowd.positions[:10]), (0, crowd.positions[10:])):
        assert np.linalg.norm(ends - (15, 10, z), axis=1).max() < 2
        assert deepest_overlap(ends[None]) < 0.06


def test_an_area_and_a_range_belong_to_one_storey():
    crowd = crowd_on(scenes.bridge(), [(15, 9, 0), (15, 11, 0)])
    crowd.set_goal(0, at(3, [(13, 8), (17, 8), (17, 12), (13, 12)]))
    crowd.set_goal(1, (15, 10, 3), within=3.5)
    assert settle(crowd) < 30
    assert crowd.positions[:, 2] == pytest.approx([3, 3], abs=0.05)


def test_an_obstacle_moves_only_those_on_its_storey():
    crowd = crowd_on(scenes.bridge(), [(15, 10.3, 0), (15, 10.3, 3)])
    crowd._nav.add_obstacle(at(0, [(14, 9), (16, 9), (16, 11), (14, 11)]))
    crowd.step(0.1)
    assert crowd.positions == pytest.approx(np.array([(15, 11 + RADIUS, 0), (15, 10.3, 3)]), abs=0.05)


def test_a_scene_with_y_up_gives_the_same_run_in_its_own_frame():
    runs = []
    for turn, up in ((np.array, "z"), (scenes.y_up, "y")):
        crowd = crowd_on(scenes.scene_of(turn(scenes.bridge_geometry()), up=up), turn([(1, 10, 0), (1, 11, 0)]))
        crowd.set_goal(0, turn((15, 10, 3)))
        crowd.set_velocity(1, turn((2, 0, 0)))
        crowd.step(2)
        runs.append([crowd.positions, crowd.velocities, crowd.facings])
    assert scenes.y_up(runs[0]) == pytest.approx(np.array(runs[1]))
    assert runs[0][1][1] == pytest.approx((2, 0, 2 * 3 / 8), abs=0.1)


def test_the_games_physics_may_put_an_agent_on_another_storey():
    crowd = crowd_on(scenes.bridge(), [(12, 10, 3)])
    crowd.set_goal(0, (18, 10, 3))
    crowd.step(0.5)
    crowd.set_position(0, (13.5, 10, 0))
    assert 5 < settle(crowd) < 20
    assert crowd.positions[0] == pytest.approx((18, 10, 3), abs=0.05)


def test_a_copy_and_a_pickle_go_on_alike():
    crowd = crowd_on(scenes.bridge(), at(0, block(10, 5, 12, 4)))
    crowd.send(crowd.agents, (15, 10, 3))
    crowd.step(2)
    twins = [copy.copy(crowd), pickle.loads(pickle.dumps(crowd))]
    for each in (crowd, *twins):
        each.step(5)
    assert all((twin.positions == crowd.positions).all() for twin in twins)


@pytest.mark.parametrize(
    ("point", "cause"),
    [((15, 10), r"\(x, y, z\)"), ((15, 10, 1.5), "not on the floor"), ((40, 10, 0), "not on the floor")],
)
def test_a_point_that_is_no_place_is_refused(point, cause):
    crowd = crowd_on(scenes.bridge(), [(15, 2, 0)])
    for call in (lambda: crowd.add(point, speed=1), lambda: crowd.set_goal(0, point), lambda: crowd.teleport(0, point)):
        with pytest.raises(fc.FieldcraftError, match=cause):
            call()
    assert statuses(crowd).tolist() == ["idle"]
