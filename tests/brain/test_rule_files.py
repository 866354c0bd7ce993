"""Reading team files, and what their rules then do."""

import numpy as np
import pytest
import shapely
from support.matches import play, point_at, rule, stage, team_file

import fieldcraft as fc
from fieldcraft.brain.rule_files.team import load_team, team_from_sources, tuned_text
from fieldcraft.brain.vocabulary import VARIABLES

GO = rule("go", "move", "flag")


def names(team):
    return [each.name for each in team.rules[:-1]]


def test_the_first_rule_that_holds_and_has_a_target_decides(tmp_path):
    text = rule("never", "move", "base", "health < 0.5") + rule("nobody", "attack", "visible_enemy") + GO
    match = fc.Match("keep", team_file(tmp_path, text + rule("too late", "camp", "here")), team_size=1)
    match.step()
    assert match.rules[0] == "go"


def test_a_bot_that_no_rule_applies_to_stands_guard(tmp_path):
    match = fc.Match("keep", team_file(tmp_path, rule("never", "move", "flag", "false")), team_size=1)
    start = match.positions[0]
    play(match, 10)
    assert (match.behaviours[0], match.positions[0].tolist()) == ("camp", start.tolist())


def test_a_target_may_be_a_point(tmp_path):
    match = stage([(0, 0)], [(40, -40)], teams=(team_file(tmp_path, rule("post", "move", [5, -3])), "regular"))
    match.release(0)
    play(match, 20)
    assert match.positions[0] == pytest.approx((5, -3))


def test_the_variables_hold_what_their_names_say(tmp_path):
    team = team_file(tmp_path, rule("look", "camp", "here", "exposure >= 0"))
    match = stage([(0, 0), (6, 0)], [(0, 10), (40, -40)], teams=(team, "regular"), flag=(0, 45), heartbeat=0.1)
    point_at(match, 2, (0, -1))
    match.drive(2, shoot=0)
    play(match, 2)
    facts = match._engine.context.rule_sets[0].facts[0]
    exact = {
        **{"health": match.health[0] / 100, "in_combat": 1, "hit_ago": 0, "x": 0, "y": 0, "number": 0, "flag_rank": 0},
        **{"enemies_visible": 1, "enemies_known": 1, "enemies_near": 1, "enemies_alive": 2, "enemy_distance": 10},
        **{"allies_near": 1, "allies_alive": 2, "allies_engaged": 1, "ally_distance": 6, "team_size": 2},
        **{"enemy_health": 1, "enemy_faces_me": 1, "enemy_seen_ago": 0, "last_seen_distance": 10, "exposed_to": 1},
        **{"flag_distance": 45, "flag_x": 0, "flag_y": 45, "flag_at_start": 1, "time": 0.8, "time_left": 299.2},
        **{"firepower": 1, "enemy_firepower": 1, "ammunition": 1, "shoot_range": 25},
        **{"item_distance": np.inf, "health_item_distance": np.inf, "on_heartbeat": 1, "on_combat_entered": 1},
    }
    on_foot = {"base_distance": 63.6, "enemy_base_distance": 63.6, "flag_to_base": 45, "flag_to_enemy_base": 45}
    assert {name: facts[name] for name in exact} == pytest.approx(exact)
    assert {name: facts[name] for name in on_foot} == pytest.approx(on_foot, rel=0.05)
    ground = {"chance", "exposure", "cover", "traffic", "width", "choke_distance"}
    assert not any(facts[name] for name in VARIABLES.keys() - exact.keys() - on_foot.keys() - ground)


def test_roles_go_to_the_bots_that_they_prefer(tmp_path):
    roles = '[[role]]\nname = "runner"\nbots = 2\nprefer = "-flag_distance"\n[[role]]\nname = "guard"\nwhen = "x < 0"\n'
    text = roles + rule("run", "move", "flag", "role == runner") + rule("guard", "camp", "base", "role == guard")
    red = [(5, 0), (0, 20), (-5, 0), (0, 30)]
    match = stage(red, [(40, -40 + 2 * k) for k in range(4)], teams=(team_file(tmp_path, text), "regular"), still=False)
    match.step()
    assert match.rules[:4] == ("(no rule applies)", "run", "guard", "run")


HIDE = """
[position.shelter]
within = 10
weights = { near = 1 }
require = { hidden = 1 }
"""


@pytest.mark.parametrize(("walls", "chosen"), [([shapely.box(3, 2, 7, 3)], "hide"), ([], "stand")])
def test_a_position_query_picks_a_spot_or_falls_through_to_the_next_rule(tmp_path, walls, chosen):
    team = team_file(tmp_path, HIDE + rule("hide", "move", "shelter") + rule("stand", "camp", "here"))
    match = stage([(0, 0)], [(0, 15)], walls=walls, teams=(team, "regular"))
    point_at(match, 1, (0, -1))
    match.release(0)
    play(match, 25)
    assert match.rules[0] == chosen
    assert match.sight[1, 0] == (chosen == "stand")


def test_tactics_change_the_route_and_not_the_decision(tmp_path):
    def lowest_point(section):
        team = team_file(tmp_path, section + rule("cross", "move", [20, 0]))
        match = stage([(-20, 0)], [(0, 12)], walls=[shapely.box(-17, -4, 17, -3)], teams=(team, "regular"))
        point_at(match, 1, (0, -1))
        match.release(0)
        track = []
        for _ in range(110):
            match.step()
            track.append(match.positions[0])
        assert match.positions[0] == pytest.approx((20, 0))
        return np.min(track, axis=0)[1]

    assert lowest_point("") == pytest.approx(0)
    assert lowest_point("[tactics]\nthreats = 4\n") < -4


@pytest.mark.parametrize(("health", "takes_it"), [(30, True), (200, False)])
def test_a_hurt_bots_route_takes_in_the_health_pack(tmp_path, health, takes_it):
    team = team_file(tmp_path, "[tactics]\nitems = 15\n" + rule("cross", "move", [20, 0]))
    level = {"items": [("health", (0, 10))]}
    match = stage([(-20, 0)], [(40, -45)], level=level, teams=(team, "regular"), mode="deathmatch")
    match._engine.world.bots[0].health = health
    match.release(0)
    assert any(event.kind == "item" for event in play(match, 110)) == takes_it
    assert match.positions[0] == pytest.approx((20, 0))


def test_streetsmart_differs_from_regular_only_in_path_costs():
    regular, streetsmart = load_team("regular"), load_team("streetsmart")
    assert (streetsmart.rules, streetsmart.roles, streetsmart.positions) == (regular.rules, (), ())
    assert streetsmart.tactics
    assert not regular.uses_analysis


def test_extends_replaces_adds_and_removes_rules_and_overrides_parameters(tmp_path):
    base = "[parameters]\nlimit = { value = 1, low = 0, high = 5 }\n" + "".join(
        rule(n, "move", "flag", "x < limit") for n in "abc"
    )
    (tmp_path / "lib").mkdir()
    team_file(tmp_path / "lib", base, "base.toml")
    own = rule("b", "camp", "here") + rule("new", "camp", "here")
    own += rule("p", "camp", "here", after="b") + rule("q", "camp", "here", after="b")
    team = load_team(team_file(tmp_path, 'extends = "lib/base.toml"\nremove = ["a"]\n[parameters]\nlimit = 3\n' + own))
    assert names(team) == ["new", "b", "p", "q", "c"]
    assert (team.rules[1].behaviour, team.parameters["limit"].high) == ("camp", 5)
    assert 3.0 in {constant for _, _, constant in team.rules[4].code}
    assert team_from_sources(team.sources).rules == team.rules

    moved = team_file(tmp_path / "lib", tuned_text(team, {"limit": 4.5}, tmp_path / "lib"))
    assert load_team(moved).rules == team_from_sources(team.sources, {"limit": 4.5}).rules != team.rules


def test_a_file_saved_on_windows_reads_the_same(tmp_path):
    text = load_team("regular").sources[0].text.replace('"attack"', '"Attack "')
    (tmp_path / "équipe.TOML").write_bytes(b"\xef\xbb\xbf" + text.replace("\n", "\r\n\r\n").encode())
    assert load_team(tmp_path / "équipe.TOML").rules == load_team("regular").rules


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            GO + rule("b", "move", "flag", "helth < 1"),
            "line 8: rule 'b': there is no variable 'helth'. Did you mean 'health'",
        ),
        (rule("a", "atack", "attacker"), "line 4: .*Did you mean 'attack'"),
        (rule("a", "attack", "flag"), "line 5: .*'flag' is not a target for attack"),
        (rule("a", "move", "flag", shoot="attacker"), "line 6: .*only defend, flee, camp"),
        (rule("a", "move", [1]), "line 5: .*must be a point"),
        (GO.replace("behaviour", "behavior"), "line 4: .*Did you mean 'behaviour'"),
        ('[[rule]]\nname = "a"\nbehaviour = "move"', "line 1: .*the target is missing"),
        (GO + GO, "line 7: .*same name"),
        (GO.replace("[[rule]]", "[rule]"), "line 1: .*two brackets"),
        ("", "needs from 1 to"),
        ("name = a\n", "not valid TOML.*line 1"),
        ("x = " + "[" * 5000 + "]" * 5000, "nested too deeply|not valid TOML"),
        ("version = 2\n" + GO, "line 1: .*version 1, not 2"),
        ('\nextends = "reglar"', "line 2: .*Did you mean 'regular'"),
        ('extends = "team.toml"', "line 1: .*in a circle"),
        ('extends = "regular"\nremove = ["focus"]', "line 2: no rule 'focus' is inherited"),
        ("[parameters]\nk = { value = 9, low = 0, high = 1 }\n" + GO, "line 2: .*from 0 to 1"),
        ("[parameters]\nk = nan\n" + GO, "line 2: .*finite"),
        ("[tactics]\nitems = 1\nthreats = -1\n" + GO, "line 3: tactics: threats must be"),
        ("[tactics]\nthreat = 1\n" + GO, "line 2: .*Did you mean 'threats'"),
        (HIDE.replace("near", "naer") + GO, "line 4: position 'shelter': there is no term 'naer'. Did you mean 'near'"),
        (HIDE.replace("near = 1", 'near = "much"') + GO, "line 4: .*names no parameter"),
        (HIDE.replace("near", "flank") + GO, "line 4: .*needs the query's enemy"),
        ("[position.p]\n[position.p.weights]\nnear = 1\nhiden = 1\n" + GO, "line 4: .*Did you mean 'hidden'"),
    ],
    ids=lambda value: value[-24:],
)
def test_a_mistake_gets_its_file_line_and_cause(tmp_path, text, message):
    with pytest.raises(fc.FieldcraftError, match=f"team.toml.*({message})"):
        load_team(team_file(tmp_path, text))
