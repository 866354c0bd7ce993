"""Footwork in a match, from a rule file and from an order."""

import numpy as np
import pytest
import shapely
from support.matches import degrees_between, of_kind, play, point_at, rule, stage, team_file

import fieldcraft as fc
from fieldcraft.brain.rule_files.team import load_team
from fieldcraft.tactics.positioning.footwork import DEFAULT_FOOTWORK


def duel(footwork):
    """Red stands by the end of a wall. Blue, in the open, shoots at it whenever its own orders allow."""
    match = stage([(-2, 0.3)], [(15, 0)], walls=[shapely.box(-1, -30, 1, 0)])
    match.drive(0, face=(1, 0))
    match.drive(1, face=(-1, 0))
    play(match, 8)
    match.order(0, "camp", "here", shoot=1, footwork=footwork)
    seen = []
    for _ in range(30):
        match.step()
        seen.append(match.sight[1, 0])
    return match, np.mean(seen)


def test_footwork_deals_as_much_from_cover_as_standing_in_the_open():
    (standing, always), (dodging, seldom) = duel(False), duel({"onward": 0, "hidden": 1, "focus": 0})
    assert always == 1
    assert seldom < 0.4
    assert dodging.health[1] < standing.health[1] + 15 < 65
    assert dodging.behaviours[0] == "camp"


def test_a_bot_on_its_footwork_keeps_to_the_limits_of_the_game():
    match = fc.Match("keep", "veteran", "veteran", seed=1, record=True)
    last_shot = {}
    while not match.done:
        positions, facings = match.positions, match.facings
        match.step()
        assert np.linalg.norm(match.positions - positions, axis=1).max() <= 0.5 + 1e-9
        assert max(map(degrees_between, facings, match.facings)) <= 27 + 1e-4
        for shot in match.shots:
            assert match.tick - last_shot.get(shot.bot, -5) >= 5
            last_shot[shot.bot] = match.tick
    assert fc.Replay(match)._recording.frames["footwork"].sum() > 100


def test_after_the_fight_the_bot_goes_on_its_way(tmp_path):
    team = team_file(tmp_path, "footwork = true\n" + rule("cross", "move", [30, 0]))
    match = stage([(-30, 0), (-45, 40)], [(0, 5), (45, -45)], teams=(team, "regular"))
    match.release(0)
    assert [kill.target for kill in of_kind(play(match, 300), "kill")] == [2]
    assert match.positions[0] == pytest.approx((30, 0), abs=0.1)


def test_an_enemy_just_out_of_range_across_a_pit_does_not_hold_it(tmp_path):
    team = team_file(tmp_path, "footwork = true\n" + rule("cross", "move", [-10, -30]))
    level = {"pits": [shapely.box(-20, -20, 20, 5)]}
    match = stage([(0, 5.5)], [(0, -20.5)], level=level, teams=(team, "regular"))
    point_at(match, 0, (0, -1))
    assert match.sight[0, 1]
    match.release(0)
    play(match, 20)
    assert match.positions[0][0] < -8


def test_a_later_order_or_driving_ends_it():
    match, _ = duel(True)
    for command in (
        *(lambda off=off: match.order(0, "camp", "here", footwork=off) for off in (False, None, np.False_)),
        lambda: match.drive(0),
    ):
        match.order(0, "camp", "here", footwork=True)
        command()
        assert not of_kind(play(match, 10), "shot")


def test_a_python_team_can_ask_for_it():
    class Nimble(fc.Team):
        def on_trigger(self, view):
            for bot in view.allies:
                yield fc.Order(bot, "move", "base" if bot.carrying else "flag", footwork={"onward": 1})

    match = fc.Match("quarry", Nimble, "rookie")
    assert match.run().winner == "red"
    assert match.kills[:5].sum() > 0  # move alone fires no shot


def test_weights_pass_from_file_to_file_to_rule(tmp_path):
    rules = rule("a", "move", "flag") + rule("b", "move", "flag") + "footwork = { onward = 'pull' }\n"
    rules += rule("c", "move", "flag") + "footwork = false\n"
    team_file(tmp_path, "[parameters]\npull = 7\n[footwork]\nhidden = 2\nfire = 3\n" + rules, "base.toml")
    team = load_team(team_file(tmp_path, 'extends = "base.toml"\n[footwork]\nfire = 4\n'))
    shared = DEFAULT_FOOTWORK | {"hidden": 2, "fire": 4}
    expected = [tuple(shared.values()), tuple((shared | {"onward": 7}).values()), None]
    assert [each.footwork for each in team.rules[:3]] == expected
    off = 'extends = "base.toml"\nfootwork = false\n' + rule("own", "move", "flag") + "footwork = true\n"
    assert [bool(each.footwork) for each in load_team(team_file(tmp_path, off)).rules] == [True] + 4 * [False]
    assert all(each.footwork is None for each in load_team("streetsmart").rules)


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ('extends = "regular"\n\n[footwork]\nhiden = 1\n', 4, "no term of footwork 'hiden'.*hidden"),
        ('extends = "regular"\n[footwork]\nfire = "lots"\n', 3, "names no parameter"),
        ('extends = "regular"\nfootwork = 3\n', 2, "true, false, or a table"),
        (rule("a", "move", "flag") + rule("b", "move", "flag") + "footwork = { fire = nan }\n", 11, "finite"),
    ],
)
def test_a_bad_weight_gets_its_file_line_and_cause(tmp_path, text, line, cause):
    with pytest.raises(fc.FieldcraftError, match=rf"team.toml(, line |:){line}.*{cause}"):
        load_team(team_file(tmp_path, text))
