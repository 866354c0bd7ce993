"""When teams decide, and what they know when they do."""

import numpy as np
import pytest
import shapely
from support.matches import of_kind, play, point_at, stage, teleport

import fieldcraft as fc
from fieldcraft.brain.rule_files.team import bundled_teams


class Listener(fc.Team):
    def __init__(self):
        self.heard = {}

    def on_trigger(self, view):
        self.heard[view.tick] = view

    def ticks_of(self, trigger):
        return [tick for tick, view in self.heard.items() if trigger in view.triggers]


def listened_to(red, blue, **settings):
    listener = Listener()
    return stage(red, blue, teams=(listener, "regular"), **{"heartbeat": 1000, **settings}), listener


def test_nothing_fires_while_nothing_happens_but_the_heartbeat():
    match, listener = listened_to([(0, 0)], [(40, -40)], heartbeat=2)
    play(match, 50)
    assert {tick: view.triggers for tick, view in listener.heard.items()} == {
        0: ("phase_changed", "heartbeat"),
        20: ("heartbeat",),
        40: ("heartbeat",),
    }


def test_the_phase_changes_and_a_carried_flag_moves_every_so_far():
    match, listener = listened_to([(-40, -40)], [(0, 0)], flag=(2.2, 0), flag_move_distance=2.9)
    match.drive(1, move=(1, 0))
    play(match, 45)
    assert listener.ticks_of("phase_changed") == [0, 3]
    assert listener.ticks_of("flag_moved") == [15, 27, 39]
    carrier = listener.heard[39].enemies[0]
    assert carrier.known
    assert carrier.position == pytest.approx((1.5 + 36 * 0.25, 0))


def test_sight_changes_when_an_enemy_appears_and_goes_and_the_team_remembers():
    match, listener = listened_to([(0, 0)], [(0, 41.2)], flag=(0, 48), heartbeat=3)
    match.drive(1, move=(0, -1))
    play(match, 10)
    match.drive(1, move=(0, 1))
    play(match, 10)
    match.drive(1)
    play(match, 15)
    assert listener.ticks_of("sight_changed") == [3, 18]
    assert listener.heard[0].enemies[0].position is None
    memory = listener.heard[30].enemies[0]
    assert not memory.known
    assert (*memory.position, memory.seen_ago) == pytest.approx((0, 39.7, 1.3))


def test_a_hit_from_behind_starts_combat_once_and_shows_the_attacker_for_that_moment():
    match, listener = listened_to([(0, 0), (-40, -40)], [(0, -10), (40, -40)], min_damage=40, max_damage=40)
    point_at(match, 1, (-1, 0))
    match.drive(2, shoot=0)
    play(match, 25)
    assert listener.ticks_of("combat_entered") == [8]
    assert listener.ticks_of("ally_eliminated") == [23]
    assert listener.heard[8].enemies[0].known
    assert not listener.heard[8].allies[0].sees


def test_arriving_fires_once():
    match, listener = listened_to([(0, 0)], [(40, -40)])
    match.order(0, "move", (-5, 0))
    play(match, 30)
    assert listener.ticks_of("arrived") == [10]


def test_a_bot_that_gets_nowhere_for_three_seconds_is_stuck():
    pocket = [shapely.box(-0.8, -10, -0.45, 10), shapely.box(0.45, -10, 0.8, 10), shapely.box(-0.8, 10, 0.8, 11)]
    match, listener = listened_to([(0, 7.5)], [(0, 9.6)], walls=pocket)
    match.order(0, "move", (0, 9.6))
    play(match, 60)
    assert len(listener.ticks_of("stuck")) == 1
    assert 30 <= listener.ticks_of("stuck")[0] <= 40


def test_a_new_goal_has_its_route_within_three_ticks():
    match = stage([(0, 0)], [(40, -40)], walls=[shapely.box(-5, 2, 5, 3), shapely.box(-5, -3, 5, -2)])
    for goal, way in [((8, 20), 1), ((-8, -20), -1)] * 3:
        match.order(0, "move", goal)
        play(match, 2)
        before = match.positions[0]
        match.step()
        assert way * (match.positions[0] - before)[0] > 0.3


def test_each_decision_records_its_rule_and_triggers():
    match = fc.Match("keep", seed=3)
    opening = of_kind(play(match, 1), "decision")
    assert [(event.bot, event.tick, event.rule) for event in opening] == [(k, 1, "go for the flag") for k in range(10)]
    assert "phase_changed" in opening[0].triggers
    fighting = [event for event in of_kind(play(match, 300), "decision") if event.rule == "focus fire"]
    assert fighting
    assert all(event.triggers and event.target // 5 != event.bot // 5 for event in fighting)


@pytest.mark.parametrize("mode", ["ctf", "deathmatch"])
@pytest.mark.parametrize("team", bundled_teams())
def test_moving_an_unseen_enemy_changes_no_decision(team, mode):
    """Two copies of a match differ only in where one unseen blue bot stands. Red must act alike until it finds out."""
    compared = 0
    for seed in range(12):
        match = fc.Match(f"random:{seed % 3}:indoor", team, "regular", seed=seed, mode=mode, team_size=3)
        play(match, 50 + 10 * seed)
        unseen = [b for b in range(3, 6) if match.alive[b] and not match.sight[:3, b].any() and b != match.carrier]
        if match.done or not unseen:
            continue
        for bot in range(3, 6):
            match.drive(bot)
        twin = match.copy()
        teleport(twin, unseen[0], match.bases["blue"])
        for _ in range(60):
            assert match.rules[:3] == twin.rules[:3]
            assert np.array_equal(match.positions[:3], twin.positions[:3])
            assert np.array_equal(match.facings[:3], twin.facings[:3])
            met = [np.linalg.norm(m.positions[:3] - m.positions[unseen[0]], axis=1).min() < 3 for m in (match, twin)]
            seen = [m.sight[:3, unseen[0]].any() or m.carrier == unseen[0] for m in (match, twin)]
            took = [event for m in (match, twin) for event in m.events if event.bot == unseen[0]]
            if any(met) or any(seen) or took or match.done:
                break
            compared += 1
            match.step()
            twin.step()
    assert compared > 100
