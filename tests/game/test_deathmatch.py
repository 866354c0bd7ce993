"""Respawning, items and weapons."""

import numpy as np
import pytest
import shapely
from support.matches import of_kind, play, point_at, stage

import fieldcraft as fc
from fieldcraft.game.simulation.state import ITEMS, WEAPONS

FAR = [("health", (40, 40))]


def arena(red=((0, 0),), blue=((10, 0),), things=FAR, **settings):
    return stage(list(red), list(blue), level={"items": things}, mode="deathmatch", **settings)


def test_the_dead_respawn_after_three_seconds_and_the_kill_limit_wins():
    match = arena(min_damage=500, max_damage=500, kill_limit=3)
    match.drive(0, face=(1, 0), shoot=True)
    events = play(match, 200)
    kills, respawns = of_kind(events, "kill"), of_kind(events, "respawn")
    assert [respawn.tick - kill.tick for kill, respawn in zip(kills, respawns, strict=False)] == [30, 30]
    assert (match.result.winner, match.result.reason, match.kills.tolist()) == ("red", "kill_limit", [3, 0])


@pytest.mark.parametrize(("shoot", "winner"), [(True, "red"), (False, None)])
def test_at_the_time_limit_more_kills_win(shoot, winner):
    match = arena(time_limit=10)
    match.drive(0, face=(1, 0), shoot=shoot)
    assert (match.run().winner, match.result.reason) == (winner, "time_limit")


def test_deathmatch_has_its_own_defaults_and_no_flag():
    match = fc.Match("keep", mode="deathmatch")
    assert (match.settings["time_limit"], match.settings["items"]) == (1800, True)
    assert (match.flag, match.phase) == (None, "deathmatch")


def test_health_does_not_regenerate():
    match = arena()
    point_at(match, 0, (1, 0))
    match.drive(0, shoot=True)
    match.step()
    match.drive(0)
    hurt = match.health[1]
    play(match, 200)
    assert match.health[1] == hurt < 100


def test_health_packs_give_25_up_to_200_and_come_back_on_a_timer():
    match = arena(things=[("health", (0, 0))], item_respawn=2)
    taken = of_kind(play(match, 200), "item")
    assert [(event.tick, event.item) for event in taken] == [
        (1, "health"),
        (21, "health"),
        (41, "health"),
        (61, "health"),
    ]
    assert match.health.tolist() == [200, 100]
    assert match.items == (fc.Item("health", (0, 0), True),)


@pytest.mark.parametrize("weapon", ["rifle", "shotgun", "railgun"])
def test_a_weapon_is_used_until_it_runs_dry_and_ammunition_reloads_it(weapon):
    gun = next(each for each in WEAPONS if each.name == weapon)
    things = [(weapon, (0, 0)), ("ammunition", (0, 2))]
    match = arena(things=things, item_respawn=1000, min_damage=10, max_damage=10, max_health=1e5)
    point_at(match, 0, (1, 0))
    assert match.weapons == (weapon, "sidearm")
    match.drive(0, shoot=True)
    shots, rounds = of_kind(play(match, 150), "shot"), gun.rounds
    assert [shot.damage for shot in shots[:rounds]] == pytest.approx([gun.damage * (10 - 2 / gun.range)] * rounds)
    assert set(np.diff([shot.tick for shot in shots[:rounds]])) == {round(5 * gun.interval)}
    assert shots[rounds].damage == pytest.approx(8)
    assert match.weapons[0] == "sidearm"
    match.drive(0, move=(0, 1))
    play(match, 4)
    assert match.weapons[0] == weapon


def test_the_weapons_differ_and_none_does_over_three_times_the_sidearms_damage():
    _, damage, reach, interval, _ = map(np.array, zip(*WEAPONS, strict=True))
    for column in (damage, reach, interval):
        assert len(set(column)) == 4
    assert 1 < (damage / interval)[1:].min() <= (damage / interval).max() <= 3


@pytest.mark.parametrize(("weapon", "apart", "damage"), [("railgun", 39, 40 * (1 - 39 / 80)), ("shotgun", 20, 6)])
def test_a_bot_fires_the_best_weapon_that_reaches(weapon, apart, damage):
    match = arena(blue=[(apart, 0)], things=[(weapon, (0, 0))], min_damage=10, max_damage=10)
    point_at(match, 0, (1, 0))
    match.drive(0, shoot=True)
    assert of_kind(play(match, 1), "shot")[0].damage == pytest.approx(damage)


def test_full_adrenaline_buys_a_short_boost():
    match = arena(red=[(-40, 0)], blue=[(40, -40)], things=[("adrenaline", (-40, 0))], item_respawn=0.5)
    assert len(of_kind(play(match, 16), "item")) == 4
    match.drive(0, move=(1, 0))
    play(match, 100)
    assert match.positions[0] == pytest.approx((35, 0))
    play(match, 10)
    assert match.positions[0] == pytest.approx((40, 0))


def test_a_team_learns_that_an_item_is_gone_only_by_seeing_its_place():
    class Watcher(fc.Team):
        def on_tick(self, view):
            self.view = view

    watcher = Watcher()
    match = arena(blue=[(20, 0)], things=[("health", (20, 0))], teams=(watcher, "regular"))
    point_at(match, 0, (-1, 0))
    assert (match.items[0].present, watcher.view.items[0].present) == (False, True)
    point_at(match, 0, (1, 0))
    assert not watcher.view.items[0].present


def test_items_can_be_switched_on_in_capture_the_flag():
    assert not fc.Match("keep").items
    assert of_kind(play(fc.Match("keep", "streetsmart", items=True), 200), "item")


@pytest.mark.parametrize("name", ["keep", "random:4:indoor", "random:5:outdoor:400x300"])
def test_items_are_placed_on_a_level_that_has_none(name):
    match = fc.Match(name, mode="deathmatch")
    assert {item.kind for item in match.items} == set(ITEMS)
    nav, points = fc.Navigator(match.level, 0.4), [item.position for item in match.items]
    red, blue = (nav.paths(match.bases[side], points, planner="shortest").lengths for side in ("red", "blue"))
    assert np.isfinite(red).all()
    assert red.mean() == pytest.approx(blue.mean(), rel=0.06)
    assert shapely.minimum_clearance(shapely.MultiPoint(points)) > 3


def test_an_unknown_item_is_named_with_a_suggestion():
    with pytest.raises(fc.FieldcraftError, match=r"no item 'helth'.*Did you mean 'health'"):
        arena(things=[("helth", (3, 3))])
