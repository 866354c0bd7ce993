"""Hearing and belief, as a Python team sees them."""

import numpy as np
import pytest
import shapely
from support.matches import play, stage, teleport

import fieldcraft as fc

WALL = [shapely.box(-1, -50, 1, 10)]  # from (-4, 0) to (4, 0) is 8 m straight, and 24 m on foot


class Listener(fc.Team):
    belief_guesses = 200

    def on_tick(self, view):
        self.view = view


def listening(red, blue, **more):
    match = stage(red, blue, teams=(team := Listener(), "regular"), **more)
    return match, team


@pytest.mark.parametrize(("carries", "heard"), [(0, False), (26, False), (27.5, True)])
def test_steps_carry_on_foot_and_not_through_walls(carries, heard):
    match, team = listening([(-4, 0)], [(4, 0)], walls=WALL, step_noise=carries)
    match.drive(1, move=(0, -1))
    play(match, 6)
    assert bool(team.view.noises) == heard
    assert team.view.enemies[0].position is None
    if heard:
        (where, ago), (points, _) = team.view.noises[0], team.view.belief(1)
        assert np.allclose(where, match.positions[1], atol=1 + 5 * ago)
        assert np.linalg.norm(points - where, axis=1).max() < 4


def test_a_bot_that_stands_still_is_silent_and_a_shot_is_not():
    match, team = listening([(-4, 0), (30, 0)], [(4, 0), (9, 40)], walls=WALL, step_noise=60, shot_noise=60)
    play(match, 20)
    assert team.view.noises == ()
    teleport(match, 1, (20, 0))
    match.drive(2, face=(1, 0), shoot=True)
    play(match, 12)
    assert team.view.noises[0][0] == (4, 0)


def test_the_belief_spreads_from_the_last_sighting_no_faster_than_a_bot_and_keeps_out_of_view():
    match, team = listening([(-20, 20)], [(3, 14)], walls=WALL, flag=(30, -30))
    match.drive(0, face=(1, 0))
    play(match, 10)
    assert np.array_equal(team.view.belief(1)[0], [(3, 14)])
    match.drive(1, move=(0, -1))
    nav, reaches = fc.Navigator(match.level), []
    for _ in range(4):
        play(match, 15)
        enemy, (points, chances) = team.view.enemies[0], team.view.belief(1)
        assert not enemy.known
        assert chances.sum() == pytest.approx(1)
        walks = np.array([nav.path(enemy.position, point).length for point in points])
        assert walks.max() < 5.6 * enemy.seen_ago + 8
        offsets = points - (-20, 20)
        in_cone = (offsets[:, 0] > 0.5 * np.linalg.norm(offsets, axis=1)) & (np.linalg.norm(offsets, axis=1) < 39)
        assert (
            chances[[near and nav.line_of_sight((-20, 20), p) for p, near in zip(points, in_cone, strict=True)]].sum()
            < 0.1
        )
        reaches.append(chances @ np.linalg.norm(points - (30, -30), axis=1))
    assert reaches[-1] < reaches[0] - 12  # it follows the way to the flag


def test_an_enemy_that_was_never_seen_is_believed_to_start_at_its_base():
    match, team = listening([(-20, 0)], [(20, -40)], walls=WALL)
    match.step()
    assert np.linalg.norm(team.view.belief(1)[0] - match.bases["blue"], axis=1).max() < 2


def test_a_team_forgets_after_its_memory():
    match, team = listening([(-20, 20)], [(3, 14)], walls=WALL, memory=2)
    match.drive(0, face=(1, 0))
    play(match, 10)
    teleport(match, 1, (3, -30))
    play(match, 15)
    assert team.view.enemies[0].position == (3, 14)
    play(match, 10)
    assert team.view.enemies[0].position is None


def test_asking_for_a_belief_that_is_not_kept_says_how_to_keep_one():
    class Forgetful(fc.Team):
        def on_tick(self, view):
            view.belief(view.enemies[0])

    assert "guesses = 24" in fc.Match("keep", Forgetful).run().fault


def test_the_last_shot_of_an_enemy_that_dies_is_not_put_down_to_another():
    settings = {"shot_noise": 60, "min_damage": 500, "max_damage": 500, "flag": (45, 0)}
    match, team = listening([(-20, 0), (-20, -3)], [(-10, 0), (40, -40)], walls=WALL, **settings)
    match.drive(2, face=(-1, 0))
    play(match, 10)
    match.drive(0, shoot=True)
    match.drive(2, shoot=True)
    play(match, 2)
    assert match.alive.tolist() == [False, True, False, True]
    assert team.view.noises[0][0] == (-10, 0)
    assert np.linalg.norm(team.view.belief(3)[0] - (-10, 0), axis=1).min() > 20


def test_the_shortest_memory_still_starts_the_belief_from_a_sighting():
    match, team = listening([(-20, 20)], [(3, 14)], walls=WALL, memory=0.1)
    match.drive(0, face=(1, 0))
    play(match, 10)
    teleport(match, 1, (3, -30))
    play(match, 4)
    assert np.linalg.norm(team.view.belief(1)[0] - (3, 14), axis=1).max() < 9


def test_a_python_teams_analysis_of_the_hill_is_the_same_whichever_zone_is_live():
    match = fc.Match("keep", team := Listener(), mode="hill", zone_time=1)
    play(match, 1)
    first = team.view.analysis.spots.traffic
    play(match, 25)
    twin = match.copy()
    twin.step()
    assert np.array_equal(twin._controllers[0].team.view.analysis.spots.traffic, first)
