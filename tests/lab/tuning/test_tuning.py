import json
from pathlib import Path

import pytest

import fieldcraft as fc
from fieldcraft.core.errors import ArgumentError, FileError, TeamError
from fieldcraft.lab.running.jobs import Outcome
from fieldcraft.lab.tuning import team_objective
from fieldcraft.lab.tuning.search import ParameterRange, search

pytest.importorskip("cmaes")

# A share of its bots sleepwalk into the enemy and never shoot, so the best value is plain.
SLEEPER = """# mine
extends = "rookie"
[parameters]
idle = { value = 0.7, low = 0, high = 1 }
[[rule]]
name = "sleep"
when = "chance < idle"
behaviour = "move"
target = "enemy_base"
"""
SMALL = ("--level", "keep", "--test-level", "quarry", "--seeds", 2, "--test-seeds", 10, "--workers", 1)


class Bowl:
    digest = "bowl"

    def __init__(self, stop_at=None):
        self.space = {"a": ParameterRange(9, 0, 10), "b": ParameterRange(0, -100, 100)}
        self.stop_at, self.trained = stop_at, []

    def train(self, candidates, generation):
        if generation == self.stop_at:
            raise KeyboardInterrupt
        self.trained.append(generation)
        return [(values["a"] - 3) ** 2 + (values["b"] / 10 + 4) ** 2 for values in candidates]


def test_the_search_finds_the_bottom_of_a_bowl_and_a_stop_changes_nothing(tmp_path):
    whole, _ = search(Bowl(), 40, None, 0, tmp_path / "whole")
    assert whole == pytest.approx({"a": 3, "b": -40}, rel=0.01)
    with pytest.raises(KeyboardInterrupt):
        search(Bowl(stop_at=7), 40, None, 0, tmp_path / "stopped")
    bowl = Bowl()
    assert search(bowl, 40, None, 0, tmp_path / "stopped") == (whole, 7)
    assert bowl.trained == list(range(7, 40))
    assert (tmp_path / "stopped").read_text() == (tmp_path / "whole").read_text()
    assert search(Bowl(), 2, None, 1, tmp_path / "stopped")[1] == 0  # another seed is another search


@pytest.mark.parametrize("text", ["notes", "[]", '{"format": "fieldcraft-tuning", "version": 2}'])
def test_a_file_that_is_not_our_progress_is_left_alone(tmp_path, text):
    (tmp_path / "file").write_text(text)
    with pytest.raises(FileError, match="not a progress file"):
        search(Bowl(), 1, None, 0, tmp_path / "file")
    assert (tmp_path / "file").read_text() == text


@pytest.mark.parametrize(("mode", "measure"), [("ctf", "score"), ("deathmatch", "share of kills")])
def test_tuning_wakes_a_sleeper_and_shows_it_on_matches_it_never_met(command, monkeypatch, mode, measure):
    Path("sleeper.toml").write_text(SLEEPER)
    met, play_all = {None: set(), "Test matches": set()}, team_objective.play_all

    def noting(runner, jobs, what):
        met[what] |= {key for job in jobs for key in (job.seed, job.level.name)}
        return play_all(runner, jobs, what)

    monkeypatch.setattr(team_objective, "play_all", noting)
    options = ("--parameter", "idle", "--against", "rookie", f"--set=mode={mode}", "--set=kill_limit=5")
    found = command("tune", "sleeper.toml", *SMALL, *options, "--generations", 6, "--population", 8, "--test-seeds", 40)
    assert found["objective"].startswith(measure)
    assert found["gain_interval"][0] > 0
    assert found["warnings"] == []
    assert found["gain"] == pytest.approx(found["after"] - found["before"])
    assert met[None].isdisjoint(met["Test matches"])
    assert Path("sleeper.toml").read_text() == SLEEPER
    assert Path("sleeper-tuned.toml").read_text().startswith("# mine")
    tuned = command("team", "check", "sleeper-tuned.toml")["parameters"]["idle"]["value"]
    assert tuned == found["parameters"]["idle"]["after"] < 0.4


def test_on_the_hill_points_count_and_kills_do_not(command, monkeypatch):
    """Matches are made up here, and all are lost: the more idle the team, the more kills and the fewer points."""

    def made_up(runner, jobs, what):
        for job in jobs:
            is_red = job.red.name != "regular"
            idle = dict((job.red if is_red else job.blue).values).get("idle", 0.7)
            kills, held = (round(100 * idle), 1), (50 * (1 - idle), 60)
            order = 1 if is_red else -1
            yield Outcome(("red", "blue")[is_red], "time_limit", kills=kills[::order], hill_seconds=held[::order])

    monkeypatch.setattr(team_objective, "play_all", made_up)
    Path("sleeper.toml").write_text(SLEEPER)
    usual = ("tune", "sleeper.toml", *SMALL, "--parameter", "idle", "--generations", 8)
    found = command(*usual, "--set=mode=hill")
    assert found["parameters"]["idle"]["after"] < 0.2
    assert found["parts"]["share of points"]["before"] == pytest.approx(15 / 75)
    assert command(*usual, "--set=mode=ctf")["parameters"]["idle"]["after"] > 0.8


def test_a_pool_is_reported_by_opponent_and_weak_opponents_are_warned_of(command):
    Path("pool").mkdir()
    Path("pool/asleep.toml").write_text(SLEEPER.replace("0.7", "1").replace("# mine", 'name = "asleep"'))
    usual = ("tune", "regular", *SMALL, "--test-level", "marsh", "--generations", 1, "--population", 4)
    found = command(*usual, "--against", "pool")
    (warning,), (low, high) = found["warnings"], found["gain_interval_over_levels"]
    assert low < -0.1 < found["gain"] < 0.1 < high  # two levels that agree prove little
    assert "100% against asleep. The opponents are so weak that almost nothing can be gained" in warning

    found = command(*usual, "--against", "pool", "--against", "regular")
    (warning,) = found["warnings"]
    assert "100% against asleep. Matches against so weak an opponent" in warning
    assert {name: part["before"] for name, part in found["parts"].items()} == {
        "against asleep": 1,
        "against regular": 0.5,
    }
    (low, high), wider = found["gain_interval"], found["gain_interval_over_levels"]
    assert wider[0] <= low <= found["gain"] <= high <= wider[1]


def test_flocking_weights_are_written_as_settings(command):
    options = (
        "--set",
        "attraction=2",
        "--set",
        "repulsion=0",
        "--generations",
        4,
        "--population",
        6,
        "--out",
        "w.toml",
    )
    found = command("tune", "--flocking", *SMALL, *options)
    assert found["gain_interval"][0] > 0
    assert found["parts"]["crowding"]["after"] < found["parts"]["crowding"]["before"]
    assert fc.Match("keep", settings="w.toml").settings["repulsion"] == found["parameters"]["repulsion"]["after"]
    assert len(json.loads(Path("w.toml.progress.json").read_text())["generations"]) == 4


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ([], ArgumentError, "either a TEAM"),
        (["plain.toml"], TeamError, "nothing to tune"),
        (["regular", "--parameter", "hurts"], TeamError, "Did you mean 'hurt'"),
        (["bot.py:Bot"], TeamError, "only a rule file"),
        (["plain.toml", "--out", "plain.toml"], FileError, "will not write over"),
        (["regular", "--level", "keep", "--test-level", "keep"], ArgumentError, "both trained and tested"),
    ],
)
def test_mistakes(command, arguments, error, message):
    Path("plain.toml").write_text('[[rule]]\nname = "run"\nbehaviour = "move"\ntarget = "flag"')
    with pytest.raises(error, match=message):
        command("tune", *arguments)
