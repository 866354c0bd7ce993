import numpy as np
import pytest
import shapely
from support.matches import of_kind, play, rule, stage, team_file, teleport

import fieldcraft as fc

ZONES = [(0, 0), (30, 0), (-30, 0)]


def hill(red, blue, **more):
    return stage(red, blue, level={"zones": ZONES}, mode="hill", **more)


@pytest.mark.parametrize(
    ("red", "blue", "walls", "scores"),
    [
        ((4.9, 0), (20, 20), (), (2, 0)),
        ((5.1, 0), (0, -3), (), (0, 2)),
        ((1, 0), (0, -3), (), (0, 0)),
        ((4, 0), (0, -3), [shapely.box(2, -1, 3, 1)], (0, 2)),  # red is inside, but cannot see the centre
    ],
)
def test_a_side_scores_while_it_alone_is_in_the_zone(red, blue, walls, scores):
    match = hill([red], [blue], walls=walls)
    play(match, 20)
    assert match.scores == dict(zip(("red", "blue"), scores, strict=True))


def test_the_zones_take_turns_and_the_higher_score_wins():
    match, live = hill([(0, 0)], [(30, 0)], zone_time=10, time_limit=35), []
    while not match.done:
        live.append(match.flag)
        match.step()
    assert match.zones == tuple(ZONES)
    assert live == [ZONES[0]] * 100 + [ZONES[1]] * 100 + [ZONES[2]] * 100 + [ZONES[0]] * 50
    assert match.scores == {"red": 15, "blue": 10}
    assert (match.result.winner, match.result.reason) == ("red", "time_limit")
    assert hill([(9, 9)], [(9, -9)]).run() == hill([(9, 9)], [(9, -9)], time_limit=150).run()
    assert hill([(9, 9)], [(9, -9)]).run().winner is None


def test_the_dead_return_at_their_spawns_after_ten_seconds():
    match = hill([(-9, 0)], [(20, 30)], combat="tactical", items=True)
    teleport(match, 1, (-3, 0))
    match.drive(0, face=(1, 0), shoot=True)
    events = play(match, 150)
    (kill,), (back,) = of_kind(events, "kill"), of_kind(events, "respawn")
    assert (back.tick - kill.tick, back.position) == (100, (20, 30))


def test_the_flag_and_its_variables_mean_the_live_zone(tmp_path):
    text = rule("early", "move", "next_zone", "zone_time_left < 3 and we_have_flag and score > 1 and in_zone")
    text += rule("hold", "move", "flag", "hill and flag_distance == zone_distance or true")
    match = hill([(-9, 0)], [(20, 30)], teams=(team_file(tmp_path, text), "regular"), zone_time=10, sight_range=1)
    match.release(0)
    play(match, 65)
    assert (match.rules[0], match.positions[0].round().tolist()) == ("hold", [0, 0])
    play(match, 16)
    assert match.rules[0] == "early"
    play(match, 88)
    assert np.allclose(match.positions[0], ZONES[1], atol=0.1)


@pytest.mark.parametrize("team", ["rookie", "regular", "streetsmart", "veteran"])
def test_the_teams_that_know_only_the_flag_score_on_the_hill(team):
    match = fc.Match("quarry", team, "rookie", mode="hill", combat="tactical")
    match.run()
    assert len(match.zones) == 5
    assert match.scores["red"] > 10


def test_a_zone_that_nobody_can_reach_is_refused():
    walls = [shapely.box(20, -10, 40, 10) - shapely.box(21, -9, 39, 9)]
    with pytest.raises(fc.FieldcraftError, match=r"nobody can reach zone 2 at \(30, 0\): no way wide enough"):
        hill([(0, 0)], [(0, 20)], walls=walls)
