"""Shots, health and sight."""

import numpy as np
import pytest
import shapely
from support.matches import degrees_between, of_kind, play, point_at, stage

import fieldcraft as fc
from fieldcraft.brain.perception.vision import bresenham_clear


def duel(apart, **settings):
    match = stage([(0, 0)], [(apart, 0)], **settings)
    point_at(match, 0, (1, 0))
    return match


@pytest.mark.parametrize("apart", [1, 10, 24.9])
def test_damage_falls_to_half_over_the_range(apart):
    match = duel(apart, max_health=1e6, time_limit=1000)
    match.drive(0, shoot=1)
    shots = of_kind(play(match, 2000), "shot")
    drawn = np.array([shot.damage for shot in shots]) / ((25 - apart / 2) / 25)
    assert 10 <= drawn.min() < 10.3
    assert 19.7 < drawn.max() <= 20
    assert drawn.mean() == pytest.approx(15, abs=0.5)
    assert match.health[1] == pytest.approx(1e6 - sum(shot.damage for shot in shots))


@pytest.mark.parametrize(("interval", "shots"), [(0.5, 20), (0.1, 100), (0.25, 40), (2, 5)])
def test_shots_keep_their_interval(interval, shots):
    match = duel(10, max_health=1e6, shot_interval=interval)
    match.drive(0, shoot=1)
    assert len(of_kind(play(match, 100), "shot")) == shots


@pytest.mark.parametrize("sight", ["exact", "raster"])
@pytest.mark.parametrize(
    ("apart", "scene", "sees", "hits"),
    [
        (24.9, {}, True, True),
        (25.1, {}, True, False),
        (39.9, {}, True, False),
        (40.1, {}, False, False),
        (10, {"walls": [shapely.box(4, -1, 5, 1)]}, False, False),
        (10, {"level": {"pits": [shapely.box(4, -1, 5, 1)]}}, True, True),
    ],
)
def test_sight_and_shots_need_range_and_a_clear_line(sight, apart, scene, sees, hits):
    match = duel(apart, sight=sight, **scene)
    match.drive(0, shoot=1)
    assert bool(of_kind(play(match, 3), "shot")) == hits
    assert match.sight[0, 1] == sees


@pytest.mark.parametrize("is_open", [True, False])
def test_a_shut_door_stops_sight(is_open):
    match = duel(10, level={"doors": [fc.Door("gate", shapely.box(4, -1, 5, 1), open=is_open)]})
    assert match.sight[0, 1] == is_open


@pytest.mark.parametrize(("angle", "inside"), [(59, True), (61, False), (-59, True), (-61, False), (180, False)])
def test_sight_and_shots_keep_to_the_view_cone(angle, inside):
    match = duel(10)
    point_at(match, 0, (np.cos(np.radians(angle)), np.sin(np.radians(angle))))
    match.drive(0, shoot=1)
    assert bool(of_kind(play(match, 1), "shot")) == inside
    assert match.sight[0, 1] == inside


def test_a_bot_hit_from_behind_has_to_turn_first():
    match = duel(10)
    point_at(match, 1, (1, 0))
    match.drive(0, shoot=1)
    start = match.tick
    match.step()
    match.release(1)
    before = match.facings[1]
    match.step()
    assert match.rules[1] == "turn on an attacker"
    assert degrees_between(before, match.facings[1]) == pytest.approx(27)
    reply = next(shot for shot in of_kind(play(match, 10), "shot") if shot.bot == 1)
    assert reply.tick - start == 1 + 5  # 120° at 27° a tick


def test_bodies_stop_neither_sight_nor_shots_and_friends_are_not_hurt():
    match = stage([(0, 0), (5, 0)], [(10, 0), (15, 0)])
    point_at(match, 0, (1, 0))
    match.drive(0, shoot=3)
    match.step()
    assert match.sight[0].tolist() == [False, False, True, True]
    assert (match.health < 100).tolist() == [False, False, False, True]


def test_health_returns_after_a_time_out_of_combat():
    match = duel(1, min_damage=50, max_damage=50)
    match.drive(0, shoot=1)
    match.step()
    match.drive(0)
    play(match, 50)
    assert match.health[1] == pytest.approx(51)
    play(match, 10)
    assert match.health[1] == pytest.approx(61)
    play(match, 100)
    assert match.health[1] == 100


def test_firing_is_combat_too():
    match = duel(5, max_health=1000)
    match.drive(0, shoot=1)
    match.step()
    match.drive(0)
    hurt = match.health[1]
    match.drive(1, face=(-1, 0), shoot=0)
    play(match, 100)
    assert match.health[1] == hurt


def test_a_raster_misses_a_thin_wall_but_no_shot_goes_through_it():
    match = duel(10, sight="raster", raster_cell_size=1, walls=[shapely.box(4.05, -3, 4.1, 3)])
    match.drive(0, shoot=1)
    assert not of_kind(play(match, 5), "shot")
    assert match.sight[0, 1]


def test_bresenham_visits_the_cells_nearest_to_the_line():
    for end in [(9, 2), (2, 9), (-7, 3), (9, -9), (0, 5), (-3, -7)]:
        steps = max(map(abs, end))
        line = {(10 + round(end[0] * k / steps), 10 + round(end[1] * k / steps)) for k in range(1, steps)}
        for cell in np.ndindex(21, 21):
            opaque = np.zeros((21, 21), bool)
            opaque[cell[::-1]] = True
            assert bresenham_clear(opaque, (10, 10), (10 + end[0], 10 + end[1])) == (cell not in line)


def test_the_levels_scale_converts_metres():
    match = stage([(0, 0)], [(45, 0)], level={"scale": 2})
    point_at(match, 0, (1, 0))
    match.drive(0, move=(0, 1), shoot=1)
    assert of_kind(play(match, 1), "shot")
    assert match.positions[0] == pytest.approx((0, 1))


def test_terrain_divides_speed_by_its_cost():
    match = stage([(0, 0)], [(40, -40)], level={"terrain": [(shapely.box(-9, -9, 9, 9), 2.5)]})
    match.drive(0, move=(3, 0))
    play(match, 10)
    assert match.positions[0] == pytest.approx((2, 0))
