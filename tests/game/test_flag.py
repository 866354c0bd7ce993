"""The rules of capture the flag."""

import numpy as np
import pytest
import shapely
from support.matches import of_kind, play, point_at, stage

DEADLY = {"min_damage": 500, "max_damage": 500}


def test_the_flag_is_taken_within_the_pickup_distance_and_carried_at_half_speed():
    match = stage([(0, 0)], [(40, -40)], flag=(4.2, 0))
    match.drive(0, move=(1, 0))
    play(match, 6)
    assert (match.phase, match.carrier, match.flag) == ("flag_at_start", None, (4.2, 0))
    assert [event.kind for event in play(match, 1)] == ["pickup"]
    assert (match.phase, match.carrier) == ("carried_by_red", 0)
    play(match, 10)
    assert match.positions[0] == pytest.approx((3.5 + 2.5, 0))
    assert match.flag == pytest.approx(match.positions[0])


@pytest.mark.parametrize(("bot", "side"), [(0, "red"), (1, "blue")])
def test_carrying_the_flag_to_ones_own_base_wins(bot, side):
    match = stage([(-10, 30)], [(10, 30)])
    match.order(bot, "move", "flag")
    while match.carrier is None:
        match.step()
    assert match.phase == f"carried_by_{side}"
    match.order(bot, "move", "enemy_base")
    play(match, 300)
    assert not match.done
    match.order(bot, "move", "base")
    result = match.run()
    assert (result.winner, result.reason, match.phase) == (side, "capture", "over")
    assert 1.75 < np.linalg.norm(match.positions[bot] - match.bases[side]) <= 2


def test_the_flag_falls_where_its_carrier_dies_and_can_be_taken_again():
    match = stage([(0, 0), (-40, -40)], [(10, 0), (40, -40)], flag=(0, 0.5), **DEADLY)
    match.drive(0, move=(0, -1))
    play(match, 8)
    match.drive(2, face=(-1, 0), shoot=0)
    events = play(match, 1)
    assert [event.kind for event in events] == ["shot", "kill", "drop"]
    assert (match.phase, match.carrier) == ("dropped", None)
    assert match.flag == pytest.approx(match.positions[0])
    match.order(2, "move", "flag")
    play(match, 60)
    assert (match.phase, match.carrier) == ("carried_by_blue", 2)
    assert not match.alive[0]


def test_a_carrier_that_dies_on_the_tick_of_its_arrival_does_not_score():
    def arrive(shoot):
        level = {"bases": {"red": (-2.2, 0), "blue": (45, 45)}}
        match = stage([(0, 0), (-40, -40)], [(10, 0), (40, -40)], flag=(0, 0), level=level, **DEADLY)
        match.step()
        match.drive(0, move=(-1, 0))
        match.drive(2, shoot=shoot)
        match.step()
        return match

    assert arrive(shoot=False).result.reason == "capture"
    assert arrive(shoot=True).phase == "dropped"


def test_eliminating_the_other_team_wins_and_mutual_elimination_is_a_draw():
    for shooters, winner in (([0], "red"), ([1], "blue"), ([0, 1], None)):
        match = stage([(-5, 0)], [(5, 0)], **DEADLY)
        point_at(match, 0, (1, 0))
        point_at(match, 1, (-1, 0))
        for bot in shooters:
            match.drive(bot, shoot=True)
        match.step()
        assert (match.result.winner, match.result.reason) == (winner, "elimination")


def test_the_time_limit_gives_a_draw_and_then_nothing_moves():
    match = stage([(0, 0)], [(40, -40)], time_limit=2.5)
    match.drive(0, move=(1, 0))
    result = match.run()
    assert (result.winner, result.reason, result.ticks) == (None, "time_limit", 25)
    match.step()
    assert match.result == result
    assert match.positions[0] == pytest.approx((12.5, 0))


def test_a_tie_for_the_flag_goes_to_the_seeded_generator():
    def taker(seed):
        match = stage([(-0.9, 0)], [(0.5, 0)], flag=(0, 0), seed=seed)
        return of_kind(play(match, 1), "pickup")[0].bot

    takers = [taker(seed) for seed in range(200)]
    assert 75 < sum(takers) < 125
    assert takers[:20] == [taker(seed) for seed in range(20)]


def test_the_flag_is_not_taken_through_a_wall():
    match = stage([(-0.45, 0)], [(40, -40)], flag=(0.45, 0), walls=[shapely.box(-0.02, -5, 0.02, 5)])
    play(match, 5)
    assert match.carrier is None


def test_the_flag_position_setting_moves_the_flag():
    assert stage([(0, 0)], [(40, -40)], flag_position=(7, 8)).flag == (7, 8)
