"""A few seconds of the Doom example, and its parts. ViZDoom is not Fieldcraft's, so they are skipped without it."""

import cmath
import importlib.util
import itertools
import json
import math
import os
import runpy
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import shapely

import fieldcraft as fc

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="module")
def doom():
    if not importlib.util.find_spec("vizdoom"):
        (pytest.fail if os.environ.get("FIELDCRAFT_REQUIRE_DOOM") else pytest.skip)("needs vizdoom")
    return SimpleNamespace(**runpy.run_path(str(ROOT / "examples" / "doom.py")))


def room(left, floor=0, ceiling=128, blocking=False):
    corners = [(left, 0), (left + 128, 0), (left + 128, 128), (left, 128), (left, 0)]
    lines = [
        SimpleNamespace(x1=x1, y1=y1, x2=x2, y2=y2, is_blocking=blocking)
        for (x1, y1), (x2, y2) in itertools.pairwise(corners)
    ]
    return SimpleNamespace(floor_height=floor, ceiling_height=ceiling, lines=lines)


def label(number, category="Player"):
    return SimpleNamespace(
        object_id=number, object_category=category, object_position_x=number, object_position_y=0, object_angle=0
    )


@pytest.mark.parametrize(
    ("between", "walks", "sees"),
    [
        pytest.param({"floor": 24}, True, True, id="step"),
        pytest.param({"floor": 25}, False, True, id="ledge"),
        pytest.param({"floor": -25}, False, True, id="trench"),
        pytest.param({"ceiling": 56}, True, True, id="low passage"),
        pytest.param({"ceiling": 55}, False, True, id="low ceiling"),
        pytest.param({"floor": 32, "ceiling": 72}, False, True, id="window"),
        pytest.param({"blocking": True}, False, True, id="railing"),
        pytest.param({"ceiling": 0}, False, False, id="shut door"),
        pytest.param({"floor": 128, "ceiling": 256}, False, False, id="raised lift"),
    ],
)
def test_what_lies_between_two_rooms(doom, between, walks, sees):
    nav = fc.Navigator(doom.build_level([room(0), room(128, **between), room(256)], [], "rooms"), doom.RADIUS)
    assert bool(nav.path((64, 64), (320, 64))) == walks
    assert nav.line_of_sight((64, 64), (320, 64)) == sees


def test_there_are_always_seven_enemies_and_only_those_on_the_screen_have_a_place(doom):
    senses, body = doom.Senses({}), SimpleNamespace(weapon=doom.PISTOL)

    def tell(*labels):
        enemies = senses.enemies(labels, body)[1]
        assert len(enemies) == 7
        return {key: enemy and enemy.position for key, enemy in enemies.items() if key >= 0}

    assert tell(label(3), label(4), label(5, "Self")) == {3: (3, 0), 4: (4, 0)}
    assert tell(label(4)) == {3: None, 4: (4, 0)}
    assert tell(label(4, "Gore")) == {3: None}
    assert list(tell(*map(label, range(10, 17)))) == list(range(10, 17))


def test_it_holds_a_rocket_that_would_hit_something_near(doom):
    body = SimpleNamespace(at=0j, z=0, velocity=0j, facing=1 + 0j, pitch=0, weapon=doom.LAUNCHER)
    target = SimpleNamespace(**vars(label(400)), object_position_z=0, object_velocity_x=0, object_velocity_y=0)
    assert [doom.aim(body, 1, target, np.full((120, 160), far, np.uint8))[2] for far in (10, 55)] == [False, True]


@pytest.mark.parametrize("name", ["map01", "map02"])
def test_it_scores_on_the_level_that_it_built_and_turns_within_the_limit(doom, name):
    scores, track = doom.play("commando", name, 0.4, seed=7)
    assert scores["frags"] == track[-1].frags
    assert max(body.frags for body in track) > 0

    steps = [(a, b) for a, b in itertools.pairwise(track) if a.health > 0 and b.health > 0]
    turns = [math.hypot(math.degrees(cmath.phase(b.facing / a.facing)), b.pitch - a.pitch) for a, b in steps]
    assert 250 < max(turns) * doom.TICS / doom.FRAME < 271
    assert sum(abs(b.at - a.at) for a, b in steps) > 50 * doom.METRE
    ground = doom.survey(name)[0].walkable.buffer(doom.RADIUS)  # it may stand on a ledge, or where a barrel was
    assert all(ground.contains(shapely.Point(doom.xy(body.at))) for body, _ in steps)


def test_the_command_prints_its_scores_and_leaves_only_the_replay(doom, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    doom.main(["--team", "soldier", "--minutes", "0.05", "--seed", "1", "--json", "--replay", "doom.replay"])
    scores = json.loads(capsys.readouterr().out)
    assert list(scores) == ["frags", "deaths", "others"]
    assert len(scores["others"]) == 7
    assert [path.name for path in tmp_path.iterdir()] == ["doom.replay"]
    assert isinstance(fc.load_replay("doom.replay"), fc.Replay)


@pytest.mark.parametrize("arguments", [["--team", "comando"], ["--map", "map03"], ["--minutes", "nan"], ["--seed=-1"]])
def test_a_bad_argument_is_named(doom, arguments, capsys):
    with pytest.raises(SystemExit):
        doom.main(arguments)
    assert arguments[0].partition("=")[0].strip("-") in capsys.readouterr().err.splitlines()[-1]
