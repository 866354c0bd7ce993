"""The six behaviours: where each goes, which way it faces, and whether it shoots."""

import numpy as np
import pytest
import shapely
from support.matches import degrees_between, of_kind, play, point_at, stage

TOUGH = {"max_health": 1e5}


def watched(red, blue, **settings):
    """Red's first bot has blue's first in sight."""
    match = stage(red, blue, **TOUGH, **settings)
    point_at(match, 0, np.subtract(blue[0], red[0]))
    return match


def test_move_goes_to_a_position_faces_its_motion_and_holds_fire():
    match = watched([(0, 0)], [(10, 1)])
    match.order(0, "move", (20, -5))
    assert not of_kind(play(match, 10), "shot")
    assert degrees_between(match.facings[0], (20, -5)) < 0.01
    play(match, 40)
    assert match.positions[0] == pytest.approx((20, -5))
    assert match.behaviours == ("move", None)


def test_attack_faces_its_motion_and_then_its_target_once_in_range():
    match = watched([(0, 0)], [(35, 0)], level={"pits": [shapely.box(20, -12, 22, 25)]})
    match.order(0, "attack", 1)
    play(match, 10)
    assert degrees_between(match.facings[0], (19.6, -12.3)) < 1
    shots = of_kind(play(match, 30), "shot")
    assert 24.5 < np.linalg.norm(np.subtract(shots[0].position, (35, 0))) <= 25
    assert degrees_between(match.facings[0], match.positions[1] - match.positions[0]) < 0.01
    play(match, 60)
    assert 0.8 <= np.linalg.norm(match.positions[1] - match.positions[0]) < 1.5


def test_sneak_closes_in_without_shooting():
    match = watched([(0, 0)], [(20, 0)])
    match.order(0, "sneak", 1)
    assert not of_kind(play(match, 60), "shot")
    assert np.linalg.norm(match.positions[1] - match.positions[0]) < 1.5
    assert degrees_between(match.facings[0], (1, 0)) < 0.01


def test_a_target_out_of_sight_is_taken_to_be_where_it_was_last_seen():
    match = watched([(0, 0)], [(30, 0)], walls=[shapely.box(-20, 2, 49, 3)])
    point_at(match, 0, (-1, 0))
    match.drive(1, move=(0, -1))
    play(match, 90)
    match.order(0, "sneak", 1)
    play(match, 80)
    assert match.positions[0] == pytest.approx((30, 0), abs=1.3)


@pytest.mark.parametrize("shoot", [None, 1])
def test_flee_faces_against_its_motion_and_shoots_only_a_given_target(shoot):
    match = watched([(0, 0)], [(10, 0)])
    match.order(0, "flee", (-30, 5), shoot=shoot)
    shots = of_kind(play(match, 50), "shot")
    assert degrees_between(match.facings[0], (30, -5)) < 0.01
    assert len(shots) == (0 if shoot is None else 6)  # until it is out of range


def test_camp_stops_within_the_camping_distance_and_turns_on_the_spot():
    match = stage([(0, 0)], [(40, -40)], camp_distance=3)
    match.order(0, "camp", (10, 0))
    play(match, 20)
    assert match.positions[0] == pytest.approx((7, 0))
    before = match.facings[0]
    match.step()
    assert degrees_between(before, match.facings[0]) == pytest.approx(27)
    assert match.positions[0] == pytest.approx((7, 0))


def test_camp_faces_and_shoots_a_given_target_once_there():
    match = watched([(0, 0)], [(10, 0)])
    match.order(0, "camp", (0, -8), shoot=1)
    play(match, 10)
    assert degrees_between(match.facings[0], (0, -1)) < 0.01
    assert of_kind(play(match, 20), "shot")
    assert degrees_between(match.facings[0], match.positions[1] - match.positions[0]) < 0.01


def test_defend_faces_away_from_the_ally_or_at_the_target():
    match = watched([(0, 0), (-10, 0)], [(12, 9), (40, -40)])
    match.order(1, "defend", 0)
    assert not of_kind(play(match, 40), "shot")
    assert match.positions[1] == pytest.approx((-2, 0))
    assert degrees_between(match.facings[1], (-1, 0)) < 0.01
    match.order(1, "defend", 0, shoot=2)
    assert of_kind(play(match, 10), "shot")
    assert degrees_between(match.facings[1], (14, 9)) < 0.01


def test_escorts_ring_the_moving_carrier_facing_out():
    red = [(-1, -20), (-3, -23), (-1, -23), (1, -23), (3, -23)]
    match = stage(red, [(40, -40 + 2 * k) for k in range(5)], flag=red[0])
    match.order(0, "move", "base")
    for bot in range(1, 5):
        match.order(bot, "defend", 0)
    play(match, 120)
    offsets = match.positions[1:5] - match.positions[0]
    bearings = np.sort(np.degrees(np.arctan2(offsets[:, 1], offsets[:, 0])))
    assert np.diff(bearings, append=bearings[0] + 360) == pytest.approx(90, abs=20)
    assert np.linalg.norm(offsets, axis=1) == pytest.approx(2, abs=0.5)
    assert max(map(degrees_between, offsets, match.facings[1:5])) < 5


@pytest.mark.parametrize("flocking", ["deflect", "particles"])
@pytest.mark.parametrize(
    ("behaviour", "flocks"),
    [("move", True), ("attack", True), ("flee", False), ("camp", False), ("sneak", False)],
)
def test_only_some_behaviours_flock(flocking, behaviour, flocks):
    def track(method):
        match = watched([(0, 0), (-0.9, 0.3)], [(35, 0), (40, -40)], flocking=method, avoidance=False)
        for bot in (0, 1):
            match.order(bot, behaviour, 2)
        play(match, 20)
        return match.positions

    assert np.allclose(track(flocking), track("none")) != flocks
