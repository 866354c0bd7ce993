"""Opposed streams, bends, second doors, and agents that stand in the way."""

import numpy as np
import pytest
import shapely
from shapely import box
from support.crowds import (
    FRAMES,
    RADIUS,
    Frame,
    block,
    deepest_overlap,
    open_field,
    run,
    seconds_until,
    settle,
    wall_with_doors,
)

import fieldcraft as fc

FIELD = box(-40, -25, 45, 25)


@pytest.mark.parametrize("frame", FRAMES, ids=repr)
@pytest.mark.parametrize(("width", "count", "files"), [(4.0, 40, 3), (3.2, 30, 3), (5.0, 50, 5)])
def test_two_packs_pass_in_a_corridor_and_get_to_goals_behind_each_other(frame, width, count, files):
    crowd, starts = frame.crowd(box(-35, -width / 2, 35, width / 2)), block(count, files, -34, 0, 0.9)
    starts = np.vstack([starts, starts * (-1, 1)])
    for agent, start in zip(frame.add(crowd, starts), starts, strict=True):
        crowd.set_goal(agent, frame(start * (-1, 1)), within=3 * frame.scale)
    assert seconds_until(crowd, lambda: (frame.back(crowd.positions)[:, 0] * starts[:, 0] < 0).all(), 0.5) < 100
    assert settle(crowd, 400) < 400


@pytest.mark.parametrize("frame", FRAMES[:2], ids=repr)
@pytest.mark.parametrize(("width", "length"), [(1.2, 1), (2.0, 1), (1.1, 12), (2.0, 12)])
def test_two_crowds_get_through_one_door_or_tunnel_from_both_ends(frame, width, length):
    crowd = frame.crowd(FIELD, [wall_with_doors([0], width, length)])
    for side in (1, -1):
        crowd.send(frame.add(crowd, side * block(24, 6, -16, 0)), frame((30 * side, 0)))
    tracks = frame.back(run(crowd, 0.1))
    assert crowd.arrived.all()
    assert deepest_overlap(tracks) <= 0.1


@pytest.mark.parametrize("frame", FRAMES, ids=repr)
@pytest.mark.parametrize(("width", "degrees"), [(6, 90), (8, -60), (5, 130)])
def test_a_crowd_uses_the_width_of_a_bend(frame, width, degrees):
    end, corner = Frame(degrees)((40, 0)), Frame(90 + degrees / 2)((width / 2 / np.cos(np.radians(degrees / 2)), 0))
    floor = shapely.LineString([(-35, 0), (0, 0), end]).buffer(width / 2, cap_style="square", join_style="mitre")
    crowd = frame.crowd(floor, radius=0.25)
    crowd.send(frame.add(crowd, block(140, int(width / 0.72), -30, 0, 0.7), 1.3, 0.25), frame(end))
    nearest = np.linalg.norm(frame.back(run(crowd, 0.1, 45)) - corner * np.sign(degrees), axis=-1).min(axis=0)
    assert width / 2 < np.percentile(nearest, 90) < 1.5 * width


@pytest.mark.parametrize(
    ("frame", "width", "second", "has_own_goals"),
    [(FRAMES[0], 2.0, 6, False), (FRAMES[1], 1.3, -4, True), (FRAMES[2], 1.6, 10, False), (FRAMES[0], 2.4, 7, True)],
    ids=repr,
)
def test_a_second_door_beside_the_first_nearly_halves_the_time(frame, width, second, has_own_goals):
    def seconds(doors):
        crowd, starts = frame.crowd(FIELD, [wall_with_doors(doors, width)]), block(200, 14, -20, 0)
        for agent, start in zip(frame.add(crowd, starts), starts, strict=True):
            crowd.set_goal(agent, frame((20 - start[0], start[1]) if has_own_goals else (30, 0)))
        return seconds_until(crowd, lambda: frame.back(crowd.positions)[:, 0].min() > 0.5, 0.5, 400)

    assert seconds([0, second]) <= 0.65 * seconds([0]) < np.inf


def test_a_few_do_not_go_round_by_a_far_door():
    crowd = Frame().crowd(FIELD, [wall_with_doors([0, 20], 2.0)])
    crowd.send(Frame().add(crowd, block(15, 5, -8, 0)), (20, 0))
    assert run(crowd)[..., 1].max() < 8


@pytest.mark.parametrize("frame", FRAMES, ids=repr)
@pytest.mark.parametrize(("rows", "files", "hall"), [(1, 3, 20), (6, 1, 20), (5, 9, 9), (4, 3, 3)])
def test_idle_agents_part_for_a_walker_and_close_again(frame, rows, files, hall):
    crowd, standing = frame.crowd(box(-10, -hall / 2, 20, hall / 2)), block(rows * files, files, 0, 0, 1.0)
    frame.add(crowd, standing)
    crowd.set_goal(walker := frame.add(crowd, [(-8, 0)])[0], frame((18, 0)))
    tracks = frame.back(run(crowd, 1 / 30, 30))
    assert crowd.status(walker) == "arrived"
    assert np.linalg.norm(tracks[:, :-1] - standing, axis=-1).max() < 3
    assert np.median(np.linalg.norm(tracks[-1, :-1] - standing, axis=-1)) < 0.1


HOLDERS = {
    "one": [(0, 0)],
    "line": block(15, 15, 0, 0, 0.85),
    "cup": np.vstack([block(9, 9, 0, 0, 0.9), block(5, 1, -4.5, 3.6, 0.9), block(5, 1, -4.5, -3.6, 0.9)]),
    "from the wall": block(16, 16, 0, 3.1, 0.85),
}


@pytest.mark.parametrize("frame", FRAMES, ids=repr)
@pytest.mark.parametrize("shape", HOLDERS)
@pytest.mark.parametrize("walkers", [1, 15])
def test_those_who_hold_their_ground_are_walked_round_and_never_moved(frame, shape, walkers):
    crowd = frame.crowd(box(-20, -10, 20, 10))
    for holder in (holders := frame.add(crowd, HOLDERS[shape])):
        crowd.hold(holder)
    crowd.send(frame.add(crowd, block(walkers, min(walkers, 3), -16, 0)), frame((14, 0)))
    tracks = run(crowd, 0.05, 30)
    assert crowd.arrived[len(holders) :].all()
    assert (tracks[:, holders] == tracks[0, holders]).all()
    assert deepest_overlap(frame.back(tracks)) <= 0.1
    assert crowd.status(holders[0]) == "holding"


@pytest.mark.parametrize("doors", [[0], [0, 22]])
def test_a_door_that_is_held_is_given_up_for_another_if_there_is_one(doors):
    crowd = Frame().crowd(FIELD, [wall_with_doors(doors, 1.6)])
    crowd.hold(crowd.add((0, 0), speed=1))
    crowd.set_goal(walker := crowd.add((-8, 0), speed=3), (8, 0))
    crowd.step(45)
    assert crowd.status(walker) == ("stuck", "arrived")[len(doors) - 1]


@pytest.mark.parametrize("first", [0, 1])
def test_the_lower_priority_gives_all_the_way(first):
    crowd = fc.Crowd(fc.Navigator(open_field(), RADIUS))
    for k, x in enumerate((-8, 8)):
        crowd.set_goal(crowd.add((x, 0), speed=3, priority=int(k == first)), (-x, 0))
    swerves = np.abs(run(crowd)[..., 1]).max(axis=0)
    assert crowd.arrived.all()
    assert swerves[first] < 0.05 < 0.7 < swerves[1 - first]


@pytest.mark.parametrize("first", [0, 1])
def test_the_lower_priority_backs_out_of_a_tunnel(first):
    crowd = Frame().crowd(FIELD, [wall_with_doors([0], 1.0, 12)])
    for x in (-9, 9):
        crowd.set_goal(crowd.add((x, 0), speed=3), (-2 * x, 0))
    crowd.configure(first, priority=5)
    seconds_until(crowd, lambda: crowd.arrived.any())
    assert crowd.arrived.tolist() == [first == 0, first == 1]
    assert settle(crowd) < 20


def test_groups_that_ignore_each_other_pass_through_but_still_avoid_their_own():
    crowd = fc.Crowd(fc.Navigator(open_field(), RADIUS), flocking="none")
    crowd.hold(crowd.add((0, 0), speed=3, group="ground"))
    crowd.ignore("air", "ground")
    for x in (-8, 8):
        crowd.set_goal(crowd.add((x, 0), speed=3, group="air"), (-x, 0))
    tracks = run(crowd, seconds=10)
    assert deepest_overlap(tracks[:, :2]) > 0.5
    assert deepest_overlap(tracks[:, 1:]) <= 0.1
    crowd.ignore("ground", "air", False)
    crowd.set_goal(1, (-12, 0))
    assert deepest_overlap(run(crowd, seconds=10)) <= 0.1
