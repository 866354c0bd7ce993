"""Position queries in rule files."""

import numpy as np
import pytest
import shapely
from support.matches import of_kind, play, rule, stage, team_file


def ends(tmp_path, query, red, **more):
    team = team_file(tmp_path, f"[position.there]\n{query}\n" + rule("go", "camp", "there", face=[0, 0]))
    match = stage(red, [(0, 0), (40, -40), (40, -43)][: len(red)], teams=(team, "regular"), **more)
    for bot in range(len(red)):
        match.release(bot)
    play(match, 120)
    return match


def test_a_query_can_search_round_a_point(tmp_path):
    match = ends(tmp_path, "around = [-30, -30]\nweights = { near = 1 }", [(-10, -30)])
    assert np.linalg.norm(match.positions[0] - (-30, -30)) < 1.6


def test_a_position_for_the_squad_gathers_it(tmp_path):
    red, query = [(-30, -30), (-20, -30), (-25, -15)], "weights = { near = 1 }\nkeep = 100"
    apart, together = (ends(tmp_path, query + more, red) for more in ("", '\nsquad = true\naround = "squad"'))
    assert np.ptp(apart.positions[:3], axis=0).min() > 8
    assert np.ptp(together.positions[:3], axis=0).max() < 3


def test_an_attack_position_takes_half_the_hits_that_it_deals(tmp_path):
    query = "unseen = 0\ninertia = 0.05\nweights = { offence = 1, under_fire = -2.4, near = 0.1 }"
    walls = [shapely.box(-19, -9, -17, -3)]
    match = ends(
        tmp_path,
        query + "\nwithin = 6",
        [(-22, 0)],
        walls=walls,
        flag=(0, 0.1),
        combat="tactical",
        max_health=1e6,
        pickup_distance=0.05,
    )
    match.drive(0, face=-match.positions[0], shoot=True)
    match.drive(1, face=match.positions[0], shoot=True)
    shots = of_kind(play(match, 2000), "shot")
    dealt, taken = (sum(shot.damage for shot in shots if shot.bot == bot) for bot in (0, 1))
    assert taken / dealt == pytest.approx(0.5, abs=0.07)


def test_every_bot_counts_its_engaged_team_mates_alike(tmp_path):
    text = rule("helped", "camp", "here", "allies_engaged == 1", face=[0, 45])
    match = stage([(0, 0), (-40, -40)], [(0, 20), (40, -45)], teams=(team_file(tmp_path, text), "regular"), still=False)
    match.step()
    assert match.rules[:2] == ("(no rule applies)", "helped")


def test_a_stance_changes_footwork_while_it_holds_and_gives_way_to_the_rule(tmp_path):
    text = '[footwork]\nonward = 0\n[[stance]]\nname = "shy"\nwhen = "time > 1.5"\nhidden = 9\n'
    text += rule("stand", "camp", "here")

    def distances(text):
        match = stage([(0, 0)], [(0, 20)], teams=(team_file(tmp_path, text), "regular"), max_health=1e6)
        match.release(0)
        return [play(match, 20) and np.linalg.norm(match.positions[0] - (0, 20)) for _ in range(2)]

    first, second = distances(text)
    assert first < 12 < 18 < second
    assert distances(text + "footwork = { hidden = 0.4 }")[1] < 12
