"""The bundled teams do what their descriptions say."""

from collections import Counter

import numpy as np
import pytest
import shapely
from support.matches import of_kind, play, stage, teleport

import fieldcraft as fc

_RECORDED = {"items": False, "record": True}


def rules_used(team, seeds, **settings):
    used = Counter()
    for seed in range(seeds):
        match = fc.Match(f"random:{seed % 10}", team, "regular", seed=seed, **settings)
        used.update({event.rule for event in play(match, 900) if event.kind == "decision" and event.bot < 5})
    return used


def test_veteran_escorts_flanks_heals_and_focuses_fire():
    used = rules_used("veteran", 60)
    for name in ("escort our carrier", "flank", "heal out of sight", "focus fire", "break off when hurt"):
        assert used[name] > 0, name


def test_veteran_waits_for_the_carrier_at_a_choke_point():
    walls = [shapely.box(-50, 18, 38, 20), shapely.box(41, 18, 50, 20)]
    match = stage([(20, 40)], [(-20, -30)], walls=walls, flag=(-20, -30), teams=("veteran", "regular"))
    match.step()
    match.release(0)
    match.order(1, "move", "base")
    play(match, 120)
    assert match.rules[0] == "ambush their carrier"
    shot = of_kind(play(match, 300), "shot")[0]
    assert np.linalg.norm(np.subtract(shot.position, (39.5, 19))) < 10


def test_regular_engages_pursues_runs_for_health_and_collects():
    used = rules_used("regular", 5, mode="deathmatch")
    for name in ("focus fire", "pursue", "run for health", "collect"):
        assert used[name] > 0, name


def test_streetsmart_outkills_regular():
    ours = theirs = 0
    for seed in range(20):
        order = 1 if seed % 2 else -1
        teams = ("streetsmart", "regular")[::order]
        match = fc.Match(f"random:{seed // 2}", *teams, seed=seed, mode="deathmatch", team_size=2)
        match.run()
        kills = match.kills.reshape(2, 2).sum(axis=1)[::order]
        ours, theirs = ours + kills[0], theirs + kills[1]
    assert ours > 1.1 * theirs


@pytest.mark.parametrize("game", [{"mode": "hill", "combat": "tactical"}, {"mode": "ctf"}, {"mode": "deathmatch"}])
def test_moving_an_enemy_that_nobody_sees_changes_nothing_that_commando_does(game):
    """One enemy is shut in a far room, while the other is fought in the open, with look-ahead in classic combat."""
    walls = [shapely.box(-50, -32, 44, -30), shapely.box(2, 8, 6, 10)]
    level, tracks, plans = {"zones": [(0, 0), (20, 20)]}, [], []
    for hideout in [(-40, -40), (-10, -45)]:
        red, blue, teams = [(0, 20), (3, 22)], [(0, -6), (-40, -40)], ("commando", "rookie")
        match = stage(red, blue, walls=walls, flag=(0, 0), level=level, teams=teams, still=False, **game | _RECORDED)
        match.drive(3)
        teleport(match, 3, hideout)
        tracks.append([])
        while match.tick < 60 and match.alive.all():
            match.step()
            tracks[-1].append((match.positions[:3].tolist(), match.facings[:2].tolist(), match.rules, match.plans))
        plans.append(fc.Replay(match)._recording.tables["plans"]["score"].tolist())
    assert tracks[0] == tracks[1]
    assert match.health[2] < 100
    assert plans[0] == plans[1]
    assert (len(set(plans[0])) > 2) == ("combat" not in game)


def test_commando_wins_the_hill_by_the_ground():
    def score(levels):
        matches = [
            fc.Match(level, *("commando", "soldier")[:: 1 - 2 * (seed % 2)], seed=seed, mode="hill", combat="tactical")
            for level in levels
            for seed in range(24 // len(levels))
        ]
        return np.mean([match.run().winner == ("red", "blue")[match.settings["seed"] % 2] for match in matches])

    assert score(["keep", "quarry", "random:3"]) > score([fc.Level(shapely.box(0, 0, 100, 60))]) + 0.2
