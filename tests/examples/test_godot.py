"""The Godot example, without a screen. It is skipped without Godot 3, unless FIELDCRAFT_REQUIRE_GODOT is set."""

import json
import math
import os
import shutil
import subprocess
import threading
from pathlib import Path
from subprocess import PIPE, STDOUT

import pytest
from support.serving import PATIENCE

PROJECT = Path(__file__).parents[2] / "examples" / "godot"


@pytest.fixture
def godot(tmp_path):
    if not shutil.which("godot3-server"):
        (pytest.fail if os.environ.get("FIELDCRAFT_REQUIRE_GODOT") else pytest.skip)("needs godot3-server")
    project = shutil.copytree(PROJECT, tmp_path / "project")
    home = dict.fromkeys(("HOME", "XDG_DATA_HOME", "XDG_CONFIG_HOME", "XDG_CACHE_HOME"), str(tmp_path))

    def run(*options):
        command, lines = ["godot3-server", "--path", project, "--fixed-fps", "60", *options], []
        with subprocess.Popen(command, stdout=PIPE, stderr=STDOUT, text=True, env=os.environ | home) as game:
            watchdog = threading.Timer(PATIENCE, game.kill)
            watchdog.start()
            for line in game.stdout:
                lines.append(line)
                if "SCRIPT ERROR" in line or "Failed loading" in line:  # Godot would run on for ever
                    game.kill()
            watchdog.cancel()
        return game.returncode, "".join(lines)

    run.project = project
    return run


def play(godot, server, seconds):
    status, output = godot(f"--url={server.url}", f"--seconds={seconds}")
    assert status == 0, output
    return json.loads(next(line for line in output.splitlines() if line.startswith("{")))


def test_the_guards_hear_the_thief_find_it_and_shoot_it(godot, server):
    report = play(godot, server, 20)
    assert report["godot"].startswith("3.")
    assert math.dist(report["thief"], (64, 448)) < 8
    assert report["alerts"].index("suspicious") < report["alerts"].index("spotted")
    assert report["hits"] >= 3
    assert len(report["metres"]) == 3
    assert all(20 < metres <= 3 * 20 for metres in report["metres"].values())


def test_it_is_the_engine_that_moves_the_bodies(godot, server):
    """With bodies too wide for the doorways, of which the squad knows nothing, no guard gets to the thief."""
    scene = godot.project / "main.tscn"
    wide = '[sub_resource type="CircleShape2D" id=2]\nradius = 56.0\n\n[node name="Main"'
    head, guards = scene.read_text().replace('[node name="Main"', wide).split('[node name="Guards"')
    scene.write_text(head + '[node name="Guards"' + guards.replace("SubResource( 1 )", "SubResource( 2 )"))
    report = play(godot, server, 20)
    assert "suspicious" in report["alerts"]
    assert report["hits"] == 0


def test_a_wrong_token_is_reported(godot, server):
    status, output = godot(f"--url={server.url}x", "--seconds=1")
    assert status == 1
    assert "that the URL has its token" in output
