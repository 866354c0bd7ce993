import numpy as np
import pytest
import shapely
from support.matches import of_kind, play, rule, stage, team_file

import fieldcraft as fc

PARAPET = {"low_walls": [shapely.box(0.6, -4, 1, 4)]}


def facing_off(level=PARAPET, **settings):
    match = stage([(0, 0)], [(15, 0)], level=level, view_angle=360, max_health=1e6, **settings)
    match.step()
    return match


def test_crouching_hides_behind_a_low_wall_and_nowhere_else():
    for level, is_hidden in ((PARAPET, True), (None, False)):
        match = facing_off(level)
        assert match.sight[0, 1]
        match.drive(0, crouch=True)
        match.step()
        assert match.crouching.tolist() == [True, False]
        assert match.sight[0, 1] == match.sight[1, 0] == (not is_hidden)


@pytest.mark.parametrize(("settings", "metres"), [({}, 2.5), ({"crouch_speed": 0.2}, 1.0)])
def test_crouching_is_slower(settings, metres):
    match = facing_off(**settings)
    match.drive(0, move=(-1, 0), crouch=True)
    play(match, 10)
    assert match.positions[0] == pytest.approx((-metres, 0))


def test_a_low_wall_stops_bodies_and_is_partial_cover_for_the_one_behind_it():
    match = facing_off(combat="tactical", shot_interval=0.1, accuracy_falloff=0, cover_factor=0.3)
    match.drive(0, move=(1, 0), face=(1, 0), shoot=True)
    match.drive(1, face=(-1, 0), shoot=True)
    shots = of_kind(play(match, 600), "shot")
    behind, in_the_open = (np.mean([shot.damage > 0 for shot in shots if shot.target == bot]) for bot in range(2))
    assert match.positions[0, 0] < 0.21
    assert behind / in_the_open == pytest.approx(0.3, abs=0.07)


def test_a_rule_says_when_to_crouch(tmp_path):
    team = team_file(tmp_path, rule("duck", "camp", "here", crouch="crouch_hint > 0.1"))
    match = stage([(0, 0), (-30, 30)], [(45, -45), (45, -40)], level=PARAPET, teams=(team, team), still=False)
    play(match, 3)
    assert match.crouching.tolist() == [True, False, False, False]


def test_footwork_crouches_to_reload_behind_a_long_low_wall():
    footwork = fc.Footwork(fc.Navigator(fc.Level(shapely.box(-50, -50, 50, 50), **PARAPET), 0.4), combat="tactical")
    assert footwork.step((0, 0), [(15, 0)], ready=False, health=0.2).crouch
    assert not footwork.step((0, 0), [(15, 0)]).crouch
    assert not footwork.step((0, 20), [(15, 20)], ready=False, health=0.2).crouch


def test_the_analysis_marks_where_crouching_helps():
    analysis = fc.Analysis(fc.Navigator(fc.Level(shapely.box(-15, -15, 15, 15), **PARAPET), 0.4), cache=False)
    spots, behind = analysis.spots, analysis.spot_at((0, 0))
    assert spots.low_cover[behind, 0]
    assert not spots.low_cover[behind, 4]
    assert not spots.sheltered[behind].any()
    assert spots.crouch[behind] > 0.2 > 2 * spots.crouch[analysis.spot_at((-13, 13))]
    assert PARAPET["low_walls"][0].distance(shapely.Point(analysis.best_spots("crouch", 1)[0])) < 1.5
    found = analysis.positions((-5, 0), 10, {"near": 1}, require=["hidden_crouching"], threats=[(14, 0)])
    assert -2 < found[0].point[0] < 0.6 or abs(found[0].point[1]) < 6


def test_a_team_may_go_on_using_the_new_variables_as_parameters(tmp_path):
    text = "[parameters]\naltitude = 3\ncrouching = 1\n" + rule("go", "move", "flag", "altitude > 2 and crouching")
    match = fc.Match("keep", team_file(tmp_path, text))
    match.step()
    assert match.rules[0] == "go"
