import csv
import math
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import fieldcraft as fc
from fieldcraft.core.errors import ArgumentError
from fieldcraft.lab.experiments.harness import ExperimentOptions, run_experiment


@pytest.mark.parametrize("scale", [1, 32])
def test_on_open_ground_the_lengths_are_those_of_geometry(scale):
    field = fc.Level(floor=np.array([(0, 0), (40, 0), (40, 30), (0, 30)]) * scale, scale=scale)
    for row in run_experiment("pathing", ExperimentOptions([field], 3)).rows:
        short, long = sorted(abs(row[f"goal_{axis}"] - row[f"start_{axis}"]) / scale for axis in "xy")
        assert row["shortest"] == pytest.approx(math.hypot(short, long), abs=1e-3)
        assert row["walked"] == pytest.approx(row["shortest"], rel=5e-3)
        assert row["grid-4"] == pytest.approx(short + long, abs=1e-3)
        assert row["grid"] == pytest.approx(long + short * (math.sqrt(2) - 1), abs=1e-3)


def test_pathing_writes_its_rows_and_its_plot(command):
    pytest.importorskip("matplotlib")
    found = command("experiment", "pathing", "--level", "keep", "--seeds", 4, "--out", "results")
    with Path(found["csv"]).open(newline="") as stream:
        rows = [{key: float(row[key]) for key in ("walked", "shortest", "grid")} for row in csv.DictReader(stream)]
    assert len(rows) == found["pairs"] == 4
    assert all(row["shortest"] <= min(row["walked"], row["grid"]) + 1e-3 for row in rows)
    assert found["walked_over"]["grid"]["mean"] == pytest.approx(np.mean([r["walked"] / r["grid"] for r in rows]))
    with Image.open(found["plot"]) as plot:
        assert len(plot.getcolors(10**6)) > 50


def test_flocking_measures_what_a_plain_loop_does(command):
    pytest.importorskip("matplotlib")
    found = command("experiment", "flocking", "--level", "keep", "--seeds", 1, "--set", "time_limit=25")
    assert len(found["rows"]) == 2 * 2 * 3
    row = found["rows"][1]
    assert (row["method"], row["avoidance"], row["team"], row["team_size"]) == ("deflect", "off", "regular", 5)
    match, centroid, nearest = fc.Match("keep", flocking="deflect", avoidance=False, time_limit=25), [], []
    while True:
        for side in (slice(5), slice(5, 10)):
            bots = match.positions[side][match.alive[side]]
            for bot in bots if len(bots) > 1 else ():
                centroid.append(math.dist(bot, bots.mean(axis=0)))
                nearest.append(sorted(math.dist(bot, other) for other in bots)[1])
        if match.done:
            break
        match.step()
    assert (row["centroid"], row["neighbour"]) == pytest.approx((np.mean(centroid), np.mean(nearest)), abs=1e-4)
    scenarios = [found["rows"][:3], found["rows"][6:9]]
    orders = [[row["method"] for row in sorted(rows, key=lambda row: row["neighbour"])] for rows in scenarios]
    counted = found["avoidance_off"]["neighbour"]
    assert counted["none_tightest"] == sum(order[0] == "none" for order in orders)
    assert counted["deflect_sparsest"] == sum(order[2] == "deflect" for order in orders)
    assert Path("flocking.png").is_file()


def test_without_matplotlib_there_is_still_a_table(command, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    text = command("experiment", "pathing", "--level", "keep", "--seeds", 1, as_json=False)
    assert "89.99%" in text
    assert [file.name for file in Path().iterdir()] == ["pathing.csv"]


def test_mistakes(command):
    with pytest.raises(ArgumentError, match="Did you mean 'pathing'"):
        command("experiment", "paths")
    with pytest.raises(ArgumentError, match="sets that itself"):
        command("experiment", "flocking", "--set", "avoidance=off")
