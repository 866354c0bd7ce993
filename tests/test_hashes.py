"""A seed is a match, so hashes.txt pins freshly played ones. To change them on purpose, pass --update-hashes."""

import hashlib
import itertools
from pathlib import Path

import numpy as np
import pytest
from support import pins
from support.envs import YARD

import fieldcraft as fc
from fieldcraft.env import parallel_env

TEAMS = ["rookie", "regular", "streetsmart", "veteran"]
LEVELS = ["keep", "quarry", "marsh", "random:3"]
MODES = {"ctf": {}, "deathmatch": {"mode": "deathmatch", "kill_limit": 12}}
SETTINGS = [
    {"sight": "raster"},
    {"flocking": "deflect"},
    {"flocking": "none", "avoidance": False},
    {"items": True},
    {"team_size": 1},
    {"team_size": 9, "shot_interval": 0.25, "view_angle": 200},
]


@pytest.fixture
def pin(request):
    path, update = Path(__file__).with_name("hashes.txt"), request.config.getoption("--update-hashes")
    return lambda title, lines: pins.compare(path, title, lines, update)


def line(label, result):
    return f"{label}: {result.winner} {result.reason} {result.ticks} {result.hash}"


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("team", TEAMS)
def test_each_team_on_each_level(team, mode, pin):
    lines = []
    for seed, (level, other) in enumerate(itertools.product(LEVELS, dict.fromkeys([team, "regular"]))):
        lines.append(line(f"{level} against {other}", fc.Match(level, team, other, seed=seed, **MODES[mode]).run()))
    pin(f"{team}, {mode}", lines)


@pytest.mark.parametrize("combat", ["classic", "tactical"])
@pytest.mark.parametrize("team", ["soldier", "commando"])
def test_the_later_teams_in_every_mode(team, combat, pin):
    games = MODES | {"hill": {"mode": "hill", "time_limit": 70, "shot_noise": 30, "step_noise": 8}}
    lines = [
        line(f"{mode} on {level}", fc.Match(level, team, "brawler", seed=1, combat=combat, **game).run())
        for (mode, game), level in zip(games.items(), LEVELS, strict=False)
    ]
    pin(f"{team}, {combat}", lines)


def test_a_scene_in_every_mode(pin):
    games = MODES | {"hill": {"mode": "hill", "time_limit": 70, "shot_noise": 30}}
    matches = {
        mode: fc.Match("foundry", "commando", "soldier", combat="tactical", **game) for mode, game in games.items()
    }
    pin("foundry", [line(mode, match.run()) for mode, match in matches.items()])


def test_other_settings(pin):
    pin("settings", [line(changes, fc.Match("keep", "regular", "rookie", **changes).run()) for changes in SETTINGS])


class Ordering(fc.Team):
    def on_trigger(self, view):
        for ally in view.allies:
            seen = [enemy for enemy in view.enemies if enemy.alive and enemy.position]
            if seen:
                yield fc.Order(ally, "attack", seen[0], footwork=ally.number % 2 == 0)
            else:
                yield fc.Order(ally, "move", "patrol")


def test_commands_from_python(pin):
    match = fc.Match("keep", "regular", Ordering, seed=5)
    match.drive(0, move=(1, 0.2), face=(1, 0), shoot=True)
    match.order(1, "defend", 2)
    match.order(2, "camp", match.flag, shoot=7)
    match.order(3, "sneak", 6)
    for _ in range(80):
        match.step()
    match.release(0)
    pin("commands", [line("keep", match.run())])


@pytest.mark.parametrize("actions", ["drive", "order"])
@pytest.mark.parametrize("mode", MODES)
def test_the_observations_and_actions_of_v0(actions, mode, pin):
    lines = []
    for level in (YARD, "keep"):
        env = parallel_env(level=level, team_size=3, opponent="regular", actions=actions, **MODES[mode])
        rng, digest, space = np.random.default_rng(1), hashlib.sha256(), env.action_space("red_0")
        env.reset(seed=2)
        for _ in range(300):
            if not env.agents:
                env.reset()
            draws = {a: rng.uniform(-1, 1, 4) if actions == "drive" else rng.integers(space.nvec) for a in env.agents}
            observations, rewards, *_ = env.step(draws)
            numbers = np.concatenate([*observations.values(), env.state(), list(rewards.values())])
            digest.update(np.round(numbers.astype(float) * 1e4).astype(np.int64).tobytes())
        lines.append(digest.hexdigest()[:16])
    pin(f"fieldcraft_v0, {actions}, {mode}", lines)
