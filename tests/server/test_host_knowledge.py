"""No message to a player holds an enemy that its side does not know."""

import json
import math

import numpy as np
import pytest
from support.hosting import Guest, begin, new_room, play

from fieldcraft.core.errors import ArgumentError

GAMES = [("keep", "deathmatch", "classic"), ("keep", "ctf", "classic"), ("foundry", "hill", "tactical")]


def known_to(side, match):
    """By the rules, from what `Match` makes public: those in sight, those that fire at the side, and the carrier."""
    size = match.settings["team_size"]
    own = range(side * size, (side + 1) * size)
    seen = np.flatnonzero(match.sight[own].any(axis=0)).tolist()
    return {*own, *seen, *(shot.bot for shot in match.shots if shot.target in own), match.carrier} - {None}


@pytest.mark.parametrize(("level", "mode", "combat"), GAMES)
def test_a_player_is_sent_the_enemies_that_its_side_knows_and_no_others(level, mode, combat):
    room = new_room(level, mode=mode, combat=combat, items=True, time_limit=50)
    guests = [Guest(room, "ann"), Guest(room, "bob")]
    guests[1].ask.join("blue")
    begin(room)
    match, shown, hidden, noises = room.game.match, 0, 0, 0
    before = [known_to(side, match) for side in range(2)]
    while not match.done:  # they are silent, so bots soon play for them
        room.tick()
        for side, guest in enumerate(guests):
            frame, known, alive = guest.frame, known_to(side, match), set(np.flatnonzero(match.alive).tolist())
            assert {bot["bot"] for bot in frame["bots"]} == known & alive
            for event in frame["events"]:
                assert event.keys() <= {"kind", "bot", "other", "damage", "item"}
                if event["kind"] in ("shot", "item"):
                    assert event["bot"] in known
                    assert event.get("other") in {None, *known, *before[side]}
            ears = [(bot["x"], bot["y"]) for bot in frame["bots"] if bot["bot"] // 5 == side]
            for noise in frame["noises"] if all(event["kind"] != "kill" for event in frame["events"]) else ():
                assert min(math.dist(noise[:2], ear) for ear in ears) <= match.settings["shot_noise"] + 0.01
            shown, hidden = shown + sum(bot // 5 != side for bot in known), hidden + len(alive - known)
            noises, before[side] = noises + len(frame["noises"]), known
    assert min(shown, hidden) > 100
    assert noises > 10
    assert {json.loads(text)["method"] for text in guests[0].texts} == {"stage", "room", "frame"}


@pytest.mark.parametrize(("level", "mode", "combat"), GAMES)
def test_what_a_page_is_sent_does_not_depend_on_hidden_enemies(level, mode, combat):
    def sent_on_coming_back():
        return [*Guest(room, "ann").texts], room.game.reporter.stage()

    room = new_room(level, mode=mode, combat=combat, items=True)
    Guest(room, "ann")
    begin(room)
    match, bots, changed = room.game.match, room.game.match._engine.world.bots, 0
    for _ in range(5):
        play(room, 15)
        avatar, truth = room.members["ann"].avatar, bots.copy()
        epoch, first, watched = avatar.epoch, sent_on_coming_back(), room.game.frame(None)
        hidden = sorted(set(np.flatnonzero(match.alive).tolist()) - known_to(0, match))
        for column in ("x", "y", "z", "facing_x", "facing_y", "health", "weapon", "boost_ends"):
            bots[column][hidden] += 1
        avatar.epoch = epoch
        assert sent_on_coming_back() == first
        assert (room.game.frame(None) != watched) == bool(hidden)  # a watcher of everything does notice
        changed += len(hidden)
        bots[:] = truth
    assert changed >= 5


def test_a_second_tab_shows_a_player_no_more():
    room = new_room("keep")
    ann, tab = Guest(room, "ann"), Guest(room, "tab")
    tab.ask.watch("blue")
    begin(room)
    play(room, 5)
    assert tab.frame["bots"] == ann.frame["bots"]
    assert {bot["bot"] for bot in tab.frame["bots"]} == {0, 1, 2, 3, 4}
    for change_sides in (tab.ask.join, tab.ask.watch, ann.ask.join):
        with pytest.raises(ArgumentError, match="You have seen what red knows"):
            change_sides("blue")
    assert room.replay is None


def test_a_match_of_bots_alone_is_watched_whole_until_somebody_joins():
    room = new_room("keep")
    ann = Guest(room, "ann")
    ann.ask.watch()
    begin(room)
    assert len(ann.frame["bots"]) == 10
    late = Guest(room, "late")
    room.tick()
    assert all(json.loads(text)["method"] != "frame" for text in late.texts)
    late.ask.join("blue")
    room.tick()
    assert [bot["bot"] for bot in ann.frame["bots"]] == [bot["bot"] for bot in late.frame["bots"]] == [5, 6, 7, 8, 9]
