import json
import sys

import numpy as np
import pytest
from PIL import Image
from support.replays import command

from fieldcraft.cli.main import main

MAP = "type octile\nheight 3\nwidth 7\nmap\n.....@.\n..@..@.\n.....@.\n"
SCENARIO = "version 1\n0\tmy maps/a.map\t7\t3\t0\t1\t4\t1\t4.82843\n\n0 a.map 7 3 0 0 3 0 3\n0 a.map 7 3 0 0 6 0 6\n"


@pytest.fixture
def path(monkeypatch, capsys, tmp_path):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.map").write_text(MAP)
    (tmp_path / "a.scen").write_bytes(SCENARIO.replace("\n", "\r\n").encode("utf-8-sig"))

    def run(arguments):
        monkeypatch.setattr(sys, "argv", ["fieldcraft", "path", "a.map", *arguments.split()])
        with pytest.raises(SystemExit) as end:
            main()
        return end.value.code, *capsys.readouterr()

    return run


def test_one_route_as_json_and_as_text(path):
    code, out, _ = path("--from 0,1.5 --to 5,1 --json")
    length = pytest.approx(4.25**0.5 + 3)
    points = [[0, 1.5], [2, 1], [5, 1]]
    assert (code, json.loads(out)) == (0, {"status": "complete", "length": length, "cost": length, "points": points})
    assert path("--from 0,1.5 --to 5,1")[1].splitlines() == [
        "complete: length 5.061553, cost 5.061553",
        "0,1.5",
        "2,1",
        "5,1",
    ]


def test_no_route_is_an_answer_with_advice(path):
    code, out, _ = path("--from 1,1 --to 6.5,1 --json")
    assert (code, json.loads(out)) == (0, {"status": "unreachable", "length": None, "cost": None, "points": []})
    assert "--partial" in path("--from 1,1 --to 6.5,1")[1]
    assert path("--from 1,1 --to 6.5,1 --partial")[1].startswith("partial")
    assert "at the start. --snap" in path("--from -1,1 --to 4,1 --radius 0.25")[1]
    assert "stand at the goal. --snap" in path("--from 4,1 --to -1,1 --radius 0.25")[1]
    assert path("--from -1,1 --to 4,1 --radius 0.25 --snap --bake")[1].startswith("complete")


def test_a_scenario_is_compared_with_its_answers(path):
    facts = json.loads(path("--scen a.scen --planner grid --json")[1])
    assert (facts["queries"], facts["complete"], facts["matched"]) == (3, 2, 2)
    facts = json.loads(path("--scen a.scen --json")[1])
    assert (facts["matched"], facts["least_ratio"], facts["worst_ratio"]) == (1, pytest.approx(4 / 4.82843), 1)


@pytest.mark.parametrize("query", ["--from 0,1.5 --to 4.5,1.5", "--scen a.scen"])
def test_the_picture_shows_the_routes(path, query):
    assert "Drew out.png" in path(f"{query} --picture out.png")[1]
    red, green, _ = np.asarray(Image.open("out.png").convert("RGB"), int).T
    assert (red - green > 30).sum() > 300


@pytest.mark.parametrize(
    ("arguments", "scenario", "message"),
    [
        ("", "", "either --from"),
        ("--from 1,1", "", "either --from"),
        ("--from 1,1 --to 2,2 --scen a.scen", "", "either --from"),
        ("--from 1;1 --to 2,2", "", "--from must be two finite numbers"),
        ("--from 1,1 --to nan,2", "", "--to must be two finite numbers"),
        ("--from 1,1 --to 2,2 --radius -1", "", "radius must be"),
        ("--from 1,1 --to 2,2 --planner feild", "", "Did you mean 'field'"),
        ("--scen none.scen", "", "no such file"),
        ("--scen a.scen", "version 1\n", "no queries"),
        ("--scen a.scen", "version 1\n0 a.map 7 3 0 0 3\n", "a.scen, line 2: there are 7 columns"),
        ("--scen a.scen", "0 a.map 7 3 0 x 3 0 3\n", "line 1: 'x' cannot be the start y"),
        ("--scen a.scen", "0 a.map 7 3 0 0 3 0 inf\n", "'inf' cannot be the answer"),
    ],
)
def test_mistakes_exit_with_one_message(path, tmp_path, arguments, scenario, message):
    (tmp_path / "a.scen").write_text(scenario)
    code, out, err = path(arguments)
    assert (code, out) == (2, "")
    assert message in err


def test_the_picture_never_replaces_the_level_under_any_of_its_names(monkeypatch, capsys, tmp_path):
    level, alias = tmp_path / "map.png", tmp_path / "MAP-too.png"
    Image.new("L", (8, 8), 255).save(level)
    alias.hardlink_to(level)
    before = level.read_bytes()
    for name in (level, alias):
        status, _, errors = command(
            monkeypatch, capsys, "path", level, "--from", "1,1", "--to", "5,5", "--picture", name
        )
        assert (status, name.read_bytes()) == (2, before)
        assert "will not write over it" in errors


def test_a_route_on_a_scene_with_links(monkeypatch, capsys, tmp_path):
    def run(arguments):
        return command(monkeypatch, capsys, "path", "foundry", "--radius", 0.4, *arguments.split())

    down = "--from 40,24,4 --to 40,24,0"
    route = json.loads(run(f"{down} --json --picture {tmp_path / 'down.png'}")[1])
    (link,) = route["links"]
    assert link["kind"] == "drop"
    assert [point[2] for point in route["points"][link["index"] :][:2]] == pytest.approx([4, 0], abs=0.1)
    assert Image.open(tmp_path / "down.png").width > 500
    assert run(down)[1].splitlines()[link["index"] + 2].split("  ")[1].startswith("by drop")
    walked = json.loads(run(f"{down} --link-kinds none --json")[1])
    assert "links" not in walked
    assert walked["cost"] > route["cost"]
    assert "no link of the kind 'dorp'" in run(f"{down} --link-kinds dorp")[2]
    assert "--from must be three finite numbers" in run("--from 40,24 --to 40,24,0")[2]
