"""Whole matches: they repeat, copy, and keep to the rules on any level."""

import copy
import pickle
import subprocess
import sys
from collections import Counter

import numpy as np
import pytest
import shapely
from support.layouts import rubble
from support.matches import play, stage

import fieldcraft as fc

GAMES = [
    {"red": "regular", "blue": "rookie"},
    {"red": "veteran", "blue": "streetsmart", "mode": "deathmatch", "kill_limit": 12},
]


@pytest.mark.parametrize("game", GAMES)
def test_step_and_run_give_the_same_match_recorded_or_not(game):
    stepped = fc.Match("keep", seed=5, **game)
    while not stepped.done:
        stepped.step()
    recorded = fc.Match("keep", seed=5, record=True, **game)
    assert stepped.result == fc.Match("keep", seed=5, **game).run() == recorded.run()
    assert stepped.result.hash != fc.Match("keep", seed=6, **game).run().hash
    frames, _ = recorded._engine.recording()
    assert len(frames) == stepped.tick + 1
    assert np.array_equal(frames[-1]["x"], stepped.positions[:, 0])


@pytest.mark.parametrize("game", GAMES)
@pytest.mark.parametrize("duplicate", [copy.copy, copy.deepcopy, lambda match: pickle.loads(pickle.dumps(match))])
def test_a_copy_made_midway_goes_on_identically_and_apart(game, duplicate):
    match = fc.Match("marsh", seed=2, record=True, **game)
    play(match, 110)
    twin = duplicate(match)
    result = twin.run()
    assert match.tick == 110
    assert match.run() == result
    assert match._engine.recording()[0]["x"].tolist() == twin._engine.recording()[0]["x"].tolist()


def test_another_process_gets_the_same_hash_from_a_seed_and_from_a_pickle():
    match = fc.Match("random:3", "veteran", seed=9)
    play(match, 90)
    script = (
        "import pickle, sys, fieldcraft as fc\n"
        "print(pickle.load(sys.stdin.buffer).run().hash, fc.Match('random:3', 'veteran', seed=9).run().hash)"
    )
    printed = subprocess.check_output([sys.executable, "-c", script], input=pickle.dumps(match))
    assert printed.decode().split() == [match.run().hash] * 2


@pytest.mark.parametrize("seed", range(16))
def test_bots_keep_to_the_floor_their_speed_and_clear_lines(seed):
    level = rubble(seed, 60, terrain=True) if seed % 2 else fc.load_level(f"random:{seed}")
    settings = {
        "flocking": ("none", "deflect", "particles")[seed % 3],
        "avoidance": seed % 5 > 0,
        "sight": "raster" if seed % 4 == 3 else "exact",
        "mode": "deathmatch" if seed % 4 == 1 else "ctf",
        "bot_radius": 0.05 if seed % 8 == 7 else 0.4,
    }
    match = fc.Match(level, "veteran", "regular", seed=seed, time_limit=60, **settings)
    tracks, alive, facings, shots = [match.positions], [match.alive], [match.facings], []
    while not match.done:
        match.step()
        tracks.append(match.positions)
        alive.append(match.alive)
        facings.append(match.facings)
        shots += [(shot.position, match.positions[shot.target]) for shot in match.shots]
    tracks, alive, facings = np.array(tracks), np.array(alive), np.array(facings)

    points = shapely.points(tracks.reshape(-1, 2))
    assert shapely.contains(level.walkable, points).all()
    assert shapely.distance(level.walkable.boundary, points).min() > settings["bot_radius"] - 1e-6
    steps = np.stack([tracks[:-1], tracks[1:]], axis=2)[alive[:-1]]  # a respawn is no step
    lengths = np.linalg.norm(steps[:, 1] - steps[:, 0], axis=1)
    boost = 1.5 if settings["mode"] == "deathmatch" else 1
    assert lengths.max() <= 0.5 * boost / min([1, *(cost for _, cost in level.terrain)]) + 1e-6
    assert shapely.covers(level.walkable, shapely.linestrings(steps[lengths > 0])).all()
    assert (facings[:-1] * facings[1:]).sum(axis=2)[alive[:-1]].min() > np.cos(np.radians(27)) - 1e-6
    assert shots
    assert shapely.covers(level.floor.difference(level.walls).buffer(1e-6), shapely.linestrings(shots)).all()


def test_regular_against_itself_is_even_and_decisive():
    level = fc.load_level("keep")
    results = [fc.Match(level, seed=seed).run() for seed in range(1000)]
    winners, reasons = Counter(r.winner for r in results), Counter(r.reason for r in results)
    assert 0.45 <= winners["red"] / (winners["red"] + winners["blue"]) <= 0.55
    assert winners[None] < 50
    assert reasons["capture"] > 0
    assert reasons["elimination"] > 0


def test_regular_beats_rookie():
    levels = [fc.load_level(name) for name in ("keep", "quarry", "marsh", "random:1", "random:2")]
    wins = [
        fc.Match(level, "regular", "rookie", seed=seed).run().winner == "red" for level in levels for seed in range(20)
    ]
    wins += [
        fc.Match(level, "rookie", "regular", seed=seed).run().winner == "blue" for level in levels for seed in range(20)
    ]
    assert np.mean(wins) >= 0.7


def test_a_driven_bot_cannot_be_driven_into_a_wall():
    match = stage([(0, 0)], [(40, -40)], walls=[shapely.box(2, -20, 2.1, 20)])
    match.drive(0, move=(1000, 1000))
    play(match, 20)
    assert match.positions[0] == pytest.approx((1.6, 20 * 0.5 / np.sqrt(2)))


def test_a_released_bot_follows_its_rules_again():
    match = stage([(0, 0)], [(40, -40)])
    play(match, 3)
    assert match.rules == (None, None)
    match.release(0)
    match.step()
    assert (match.rules[0], match.behaviours[0]) == ("go for the flag", "move")


@pytest.mark.parametrize(
    ("command", "message"),
    [
        (lambda match: match.drive(2), "from 0 to 1"),
        (lambda match: match.drive(0, move=(np.nan, 0)), "move must be a point"),
        (lambda match: match.drive(0, shoot=0), "own team"),
        (lambda match: match.order(0, "atack", 1), "Did you mean 'attack'"),
        (lambda match: match.order(0, "defend", 1), "team mate"),
        (lambda match: match.order(0, "move", "flagg"), "Did you mean 'flag'"),
        (lambda match: match.order(0, "move", (1, 1), shoot=1), "move does not"),
    ],
)
def test_an_impossible_command_is_refused_and_changes_nothing(command, message):
    match = fc.Match("keep", team_size=1)
    with pytest.raises(fc.FieldcraftError, match=message):
        command(match)
    assert match.run() == fc.Match("keep", team_size=1).run()


def test_what_a_match_shows_is_a_copy():
    match = fc.Match("keep")
    for array in (match.positions, match.facings, match.health, match.alive, match.sight, match.kills):
        array[...] = 0
    assert match.run() == fc.Match("keep").run()
