"""People in a match: the limits that bind them, their shots, their orders, and their coming and going."""

import math

import numpy as np
import pytest
from support.hosting import Guest, begin, new_room, play, yard

import fieldcraft as fc
from benchmarks.host import play as play_by_script
from benchmarks.scripted_player import HANDS
from fieldcraft.core.errors import ArgumentError
from fieldcraft.server.host.menu import Menu


def duel(level=None, **settings):
    """Ann is red, and blue stands still."""
    room = new_room(level, **{"team_size": 1} | settings)
    ann = Guest(room, "ann")
    begin(room)
    size = room.choice.team_size
    for bot in range(size, 2 * size):
        room.game.match.drive(bot)
    return room, ann, room.game.match


def place(bot):
    return bot["x"], bot["y"]


@pytest.mark.parametrize(("scale", "y_down"), [(1, False), (32, True)])
def test_a_page_cannot_outrun_the_bots_turn_faster_or_pass_a_wall(scale, y_down):
    room, ann, match = duel(yard(scale, y_down))
    assert place(ann.body) == pytest.approx((10, 10), abs=0.01)
    for _ in range(20):
        before = ann.body
        ann.steer((-1000, 10), heading=3)
        room.tick()
        assert math.dist(place(before), place(ann.body)) <= 0.502
        assert abs(ann.body["heading"] - before["heading"]) <= math.radians(27.01)
    assert ann.body["x"] == pytest.approx(7.4, abs=0.05)
    assert ann.body["heading"] == pytest.approx(3, abs=1e-3)
    ann.steer((9, 8))
    play(room, 10)
    assert match.positions[0] / scale == pytest.approx((9, 8 if y_down else 12), abs=0.02)


@pytest.mark.parametrize(("aside", "hits"), [(0, True), (0.5, True), (-0.5, True), (0.8, False), (-4, False)])
def test_a_shot_goes_where_it_is_aimed(aside, hits):
    room, ann, match = duel()
    ann.ask.fire(math.asin(aside / 10))
    room.tick()
    assert [event["damage"] > 0 for event in ann.frame["events"]] == [hits]
    assert (match.health[1] < 100) == hits


def test_firing_faster_than_the_weapon_gains_nothing():
    room, ann, match = duel(max_health=10_000)
    shots = 0
    for _ in range(30):
        for _ in range(10):
            ann.ask.fire(0)
        room.tick()
        shots += len(match.shots)
    assert shots == 3 / match.settings["shot_interval"]


@pytest.mark.parametrize(("claimed", "hits"), [((10, 1), True), ((10, 4), False)])
def test_a_page_is_believed_about_where_it_showed_an_enemy_only_within_reason(claimed, hits):
    room, ann, match = duel()
    ann.ask.fire(math.atan2(claimed[1], claimed[0]), 1, claimed)
    room.tick()
    assert (match.health[1] < 100) == hits


def test_a_pose_from_before_a_death_does_not_move_the_new_body():
    room, ann, match = duel(min_damage=300, max_damage=300, respawn_delay=0.3)
    match.drive(1, shoot=True)
    room.tick()
    match.drive(1)
    assert not match.alive[0]
    while not match.alive[0]:
        ann.steer((0, 0))
        room.tick()
    born = place(ann.body)
    play(room, 3)
    assert place(ann.body) == born


def test_a_bot_plays_for_someone_who_drops_out_until_they_come_back():
    room, ann, match = duel(max_health=10_000)
    room.depart(ann.member, ann)
    play(room, 10)
    assert match.rules[0] is not None
    assert match.health[1] < 10_000
    back = Guest(room, "ann")
    health, at = match.health[1], place(back.body)
    play(room, 10)
    assert (back.frame["you"]["bot"], match.behaviours[0], match.health[1]) == (0, None, health)
    assert place(back.body) == at


def test_a_bot_plays_for_a_page_that_falls_silent():
    room, ann, match = duel(max_health=10_000)
    play(room, 55)
    assert not ann.frame["you"]["driven"]
    assert match.rules[0] is not None
    ann.steer((0, 0))
    room.tick()
    assert ann.frame["you"]["driven"]


def test_team_mates_go_hold_follow_and_are_freed():
    def settle(goal):
        for _ in range(90):
            ann.steer(goal)
            room.tick()
        return np.array([place(bot) for bot in ann.frame["bots"][1:3]])

    room, ann, match = duel(team_size=3, max_health=10_000)
    ann.ask.order("go", (3, 18))
    assert np.hypot(*(settle((10, 2)) - (3, 18)).T).max() < 3
    ann.ask.order("hold")
    assert np.hypot(*(settle((27, 2)) - (10, 2)).T).max() < 3
    ann.ask.order("follow")
    assert np.hypot(*(settle((27, 18)) - (27, 18)).T).max() < 5
    assert match.rules[1:3] == (None, None)
    assert match.health[3:].min() < 10_000  # they fought meanwhile
    ann.ask.order("free")
    play(room, 2)
    assert None not in match.rules[1:3]


def test_only_players_pause_or_end_a_match_and_choices_wait_for_the_lobby():
    room, ann, match = duel()
    late = Guest(room, "late")
    for refused in (late.ask.pause, late.ask.end, late.ask.lobby, lambda: late.ask.choose(mode="hill")):
        with pytest.raises(ArgumentError):
            refused()
    with pytest.raises(ArgumentError, match="None of red's bots is free"):
        late.ask.join("red")
    ann.ask.pause()
    play(room, 5)
    assert (match.tick, late.latest("room")["paused_by"]) == (0, "ann")
    ann.ask.pause(False)
    play(room, 5)
    ann.ask.end()
    play(room, 5)
    assert (match.tick, late.latest("room")["phase"]) == (5, "over")


def test_a_slow_page_misses_frames_and_the_others_do_not():
    room, ann, _ = duel()
    slow = Guest(room, "slow")
    slow.ask.watch()
    slow.unread_bytes = 10**6
    play(room, 5)
    assert (ann.frame["tick"], slow.frame["tick"]) == (5, 0)


def test_those_who_have_left_are_forgotten():
    room, _, _ = duel()
    for number in range(100):
        guest = Guest(room, str(number))
        room.depart(guest.member, guest)
    assert len(room.members) == 1 + 64


@pytest.mark.parametrize(("skill", "wins"), [("easy", True), ("expert", False)])
def test_a_beginner_wins_on_the_easiest_skill_and_loses_on_the_hardest(skill, wins):
    for side in range(2):
        menu = Menu(fc.load_level("keep"), overrides={"seed": side, "kill_limit": 10})
        assert play_by_script(menu.new_match(menu.first), skill, HANDS["beginner"], side, side) == wins
