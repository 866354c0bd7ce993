import csv
from pathlib import Path

import pytest
from support.scenes import bridge

import fieldcraft as fc


@pytest.fixture
def saved(command):
    bridge(max_drop=3.5).save("bridge.scene")
    return "bridge.scene"


def test_a_match_on_a_scene_is_replayed_from_the_database_alone(command, saved):
    options = "--seeds", 1, "--workers", 1, "--set", "mode=deathmatch", "--set", "kill_limit=3"
    command("tournament", "soldier", "regular", "--level", saved, "--level", "keep", *options, "--matches-csv", "m.csv")
    Path(saved).unlink()
    rows = list(csv.DictReader(Path("m.csv").read_text(encoding="utf-8-sig").splitlines()))
    assert [row["level"] for row in rows] == ["bridge", "bridge", "keep", "keep"]
    for row, axes in ((rows[0], 3), (rows[2], 2)):
        again = command("rematch", "tournament.db", row["id"], "--replay", "match.replay")
        assert (again["same"], again["hash"]) == (True, row["hash"])
        assert fc.load_replay("match.replay").positions.shape[2] == axes


@pytest.mark.parametrize("subject", [("--flocking",), ("regular", "--set", "time_limit=20", "--workers", 1)])
def test_tuning_takes_scenes(command, saved, subject):
    small = "--generations", 1, "--population", 4, "--seeds", 1, "--test-seeds", 2
    found = command("tune", *subject, "--level", saved, "--test-level", "foundry", *small, "--out", "tuned.toml")
    assert found["test_levels"] == ["foundry"]
    assert found["samples"] >= 2


def test_cooks_experiment_takes_a_scene_and_the_one_with_grids_says_why_not(command, saved):
    options = "--level", saved, "--seeds", 2, "--workers", 1
    rows = command("experiment", "street-smarts", *options, "--set", "kill_limit=2")["rows"]
    assert {(row["level"], max(row["kills"], row["opponent_kills"]) >= 2) for row in rows} == {("bridge", True)}
    with pytest.raises(fc.FieldcraftError, match="no storeys or links"):
        command("experiment", "pathing", *options)
