"""Aimed shots, and a side's handicap."""

import math

import numpy as np
import pytest
import shapely
from support.matches import of_kind, play, point_at, stage

import fieldcraft as fc
from fieldcraft.brain.handicap import Handicap, set_handicap


def fire_along(match, direction):
    point_at(match, 0, direction)
    match.drive(0, shoot="ahead")
    (shot,) = of_kind(play(match, 1), "shot")
    return shot


@pytest.mark.parametrize("combat", ["classic", "tactical"])
@pytest.mark.parametrize(
    ("enemy", "target", "hits"),
    [
        ((20, 0), 1, True),
        ((20, 0.59), 1, True),
        ((20, -0.61), 1, False),
        ((20, 2.1), None, False),
        ((-5, 0), None, False),
        ((41, 0), None, False),
    ],
)
def test_a_shot_goes_where_it_is_aimed(enemy, target, hits, combat):
    shot = fire_along(stage([(0, 0)], [enemy], combat=combat), (1, 0))
    assert (shot.target, shot.damage > 0) == (target, hits)


def test_it_hits_the_first_enemy_in_its_way_and_passes_team_mates():
    match = stage([(0, 0), (2, 0), (0, 9)], [(15, 0), (10, 0.5), (5, 1)])
    assert fire_along(match, (1, 0)).target == 4
    assert (match.health < 100).tolist() == [False] * 4 + [True, False]


@pytest.mark.parametrize(("aside", "hits"), [(0.3, True), (-0.3, False)])
def test_a_wall_covers_the_part_of_a_body_that_is_behind_it(aside, hits):
    match = stage([(0, 0)], [(10, 0)], walls=[shapely.box(8, -3, 9, 0.1)])
    assert (fire_along(match, (10, aside)).damage > 0) == hits


def test_it_hits_an_enemy_where_the_player_saw_it():
    match = stage([(0, 0)], [(10, 1)])
    bot = match._engine.world.bots[0]
    bot["shown"], bot["shown_x"], bot["shown_y"] = 0, 10, 0
    assert fire_along(match, (1, 0)).damage > 0


def test_shots_at_nobody_keep_their_interval_give_nothing_away_and_are_replayed(tmp_path):
    match = stage([(0, 0)], [(0, -20)], record=True)
    point_at(match, 1, (0, -1))
    known = match._engine.world.boards[1].enemies[0]["tick"]
    match.drive(0, shoot="ahead")
    assert len(of_kind(play(match, 100), "shot")) == 20
    assert match._engine.world.boards[1].enemies[0]["tick"] == known
    fc.Replay(match).save(tmp_path / "aimed.replay")
    assert set(fc.load_replay(tmp_path / "aimed.replay")._recording.events("shot")["other"]) == {-1}


def test_a_handicap_weakens_a_sides_own_bots_and_not_a_driven_one():
    match = stage([(0, 0)], [(10, 0)], max_health=1e6, min_damage=10, max_damage=10, damage_falloff=0)
    for board in match._engine.world.boards:
        set_handicap(board, Handicap(reaction=1.0, misses=0.5, damage_loss=0.2, speed_loss=0.4))
    point_at(match, 0, (1, 0))
    point_at(match, 1, (-1, 0))
    match.drive(0, shoot=1)
    match.order(1, "camp", "here", shoot=0)
    shots = of_kind(play(match, 1000), "shot")
    driven, ordered = ([shot for shot in shots if shot.bot == bot] for bot in (0, 1))
    assert ordered[0].tick - driven[0].tick == 10
    assert {shot.damage for shot in driven} == {10}
    assert {shot.damage for shot in ordered} == {0, 8}
    assert np.mean([shot.damage > 0 for shot in ordered]) == pytest.approx(0.5, abs=0.1)
    match.drive(0, move=(0, 1))
    match.order(1, "move", (10, -40))
    play(match, 10)
    before = match.positions
    play(match, 10)
    assert [*map(math.dist, before, match.positions)] == pytest.approx([5, 3])
