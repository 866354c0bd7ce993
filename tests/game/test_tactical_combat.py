"""The four rules of tactical combat, each against its figure."""

import numpy as np
import pytest
import shapely
from support.matches import of_kind, play, stage

import fieldcraft as fc

# From (0, 0), the centre of a bot at (20, 0) is in sight and one of its edges is not.
CORNER = [shapely.box(18, -9, 19, -0.22)]


def duel(blue, **settings):
    """Red faces +x, and blue faces away."""
    match = stage([(0, 0)], [blue], flag=(45, 0), combat="tactical", **settings)
    match.drive(0, face=(1, 0), shoot=True)
    return match


def ticks_to_spot(match):
    while not match.sight[0, 1] and match.tick < 50:
        match.step()
    return match.tick


@pytest.mark.parametrize(
    ("apart", "walls", "chance"), [(8, (), 0.96**2), (20, (), 0.75**2), (36, (), 0.19**2), (20, CORNER, 0.75**2 / 2)]
)
def test_accuracy_fades_and_cover_halves_it(apart, walls, chance):
    shots = of_kind(play(duel((apart, 0), walls=walls, max_health=1e6), 3000), "shot")
    assert len(shots) >= 1497  # one in 0.2 s, once it has spotted
    assert {shot.damage for shot in shots} == {0, 25}
    assert np.mean([shot.damage > 0 for shot in shots]) == pytest.approx(chance, abs=0.035)


def test_the_one_behind_the_corner_sees_all_of_the_other():
    match = duel((20, 0), walls=CORNER, max_health=1e6)
    match.drive(0)
    match.drive(1, face=(-1, 0), shoot=True)
    assert np.mean([shot.damage > 0 for shot in of_kind(play(match, 3000), "shot")]) == pytest.approx(0.5625, abs=0.035)


@pytest.mark.parametrize(
    ("blue", "walls", "settings", "ticks"),
    [
        ((20, 0), (), {}, 3),
        ((20, 7), (), {}, 3),  # 19° off
        ((20, 8), (), {}, 9),  # 22° off
        ((20, 0), CORNER, {}, 6),
        ((20, 0), (), {"spot_time": 1.2}, 12),
        ((20, 8), (), {"focus_angle": 30}, 3),
        ((20, 8), (), {"side_spot_rate": 0.5}, 6),
        ((20, 0), CORNER, {"cover_spot_rate": 0.25}, 12),
    ],
)
def test_spotting_takes_time(blue, walls, settings, ticks):
    match = duel(blue, walls=walls, **settings)
    assert ticks_to_spot(match) == ticks
    assert not match.shots
    match.step()
    assert match.shots


@pytest.mark.parametrize(("away", "again"), [(2, 1), (4, 2), (9, 3)])
def test_the_clock_holds_half_a_second_and_drains_out_of_view(away, again):
    match = duel((20, 0), turn_rate=36000, max_health=1e6)
    play(match, 20)
    match.drive(0, face=(-1, 0))
    play(match, away)
    match.drive(0, face=(1, 0))
    assert ticks_to_spot(match) == 20 + away + again


def test_a_miss_gives_the_shooter_away():
    class Spy(fc.Team):
        def __init__(self):
            self.known = set()

        def on_tick(self, view):
            self.known |= {view.tick} if view.enemies[0].known else set()
            yield fc.Drive(1, face=(1, 0))

    match = stage([(0, 0)], [(39, 0)], flag=(45, 0), teams=("regular", spy := Spy()), combat="tactical")
    match.drive(0, face=(1, 0), shoot=True)
    shots = of_kind(play(match, 20), "shot")
    assert {shot.damage for shot in shots} == {0}
    assert spy.known == {shot.tick for shot in shots} - {20}


def test_four_hits_kill_and_health_returns_in_every_mode():
    events = play(duel((2, 0)), 50)
    assert sum(shot.damage for shot in of_kind(events, "shot")) == 100
    match = duel((2, 0), mode="deathmatch", items=False)
    play(match, 5)
    match.drive(0)
    assert match.health[1] == 75
    play(match, 80)
    assert match.health[1] == 100


def test_the_range_follows_the_sight_range_unless_it_is_given():
    assert fc.Match("keep", combat="tactical", sight_range=18).settings["shoot_range"] == 18
    assert fc.Match("keep", combat="tactical", shoot_range=12).settings["shoot_range"] == 12
    assert fc.Match("keep").settings["shoot_range"] == 25


def test_a_copy_with_a_seed_has_other_luck_from_the_same_situation():
    match = fc.Match("keep", "brawler", "regular", mode="hill", combat="tactical", time_limit=40)
    play(match, 60)
    copies = [match.copy(), match.copy(seed=1), match.copy(seed=1), match.copy(seed=2)]
    assert all(np.array_equal(copy.positions, match.positions) for copy in copies)
    same, first, again, second = (copy.run().hash for copy in copies)
    assert same == match.run().hash
    assert first == again
    assert len({same, first, second}) == 3
    with pytest.raises(fc.FieldcraftError, match="seed"):
        match.copy(seed=-1)
