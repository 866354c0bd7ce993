import json

import numpy as np
import pytest

import fieldcraft as fc
from fieldcraft.lab import contests
from fieldcraft.lab.experiments.harness import ExperimentOptions, run_experiment


def test_the_experiment_reports_what_its_matches_gave(tmp_path):
    level = fc.load_level("keep")
    findings = run_experiment("street-smarts", ExperimentOptions([level], 2, {"kill_limit": 4}, workers=1))
    kills = np.zeros(2)
    for seed in range(2):
        for order in (1, -1):
            teams = ("regular", "streetsmart")[::order]
            match = fc.Match(level, *teams, seed=seed, mode="deathmatch", team_size=5, kill_limit=4)
            match.run()
            kills += match.kills.reshape(2, 5).sum(axis=1)[::order]
    ours = findings.summary["games"]["5 v 5"]["in_full"]
    assert ours["kills"] == pytest.approx(kills / 4)
    assert ours["kill_ratio"]["value"] == pytest.approx(kills[1] / kills[0])
    assert findings.summary["thick_line"]["mean_cost_ratio"] >= 1
    assert len(findings.rows) == 8
    assert "17.0 : 25.0" in findings.text
    json.dumps(findings.summary, allow_nan=False)
    findings.write_plot(tmp_path / "plot.png")
    assert (tmp_path / "plot.png").read_bytes().startswith(b"\x89PNG")


def test_a_lifetime_is_the_time_alive_over_the_deaths():
    means = np.zeros(len(contests.COLUMNS))
    means[[contests.KILLS, contests.OPPONENT_KILLS, contests.ALIVE, contests.OPPONENT_ALIVE]] = 10, 5, 100, 80
    assert contests.lifetimes(means) == (20, 8)
