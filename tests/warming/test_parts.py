"""The warm-up, in a process of its own as a game would run it."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from support import replays

import fieldcraft as fc

PATHS_ALONE = """
import sys
import fieldcraft as fc
ready = fc.warm_up("paths")
assert "numba" not in sys.modules and not ready.done()
ready.result()
assert not [name for name in sys.modules if name.startswith(("fieldcraft.game", "fieldcraft.tactics"))]

import numba.core.event
with numba.core.event.install_recorder("numba:compiler_lock") as compiles:
    nav = fc.Navigator(fc.load_level("keep"), 0.4)
    a, b = nav.level.bases.values()
    nav.bake(), nav.add_obstacle([(1, 1), (2, 1), (2, 2)])
    assert nav.path(a, b) and nav.paths([a], [b], planner="shortest", partial=True)[0]
    nav.line_of_sight(a, b), nav.nearest_wall(a), nav.visibility_polygon(a), nav.path(a, b, within=3)
    plan = nav.plan(b)
    plan.path(a), nav.add_obstacle([(9, 9), (10, 9), (10, 10)]), plan.move_goal(nav.level.flag), plan.paths([a, b])
assert not compiles.buffer
"""

EVERYTHING = """
import importlib, pkgutil, sys
import fieldcraft as fc
from numba.extending import is_jitted
from fieldcraft.warming.parts import chosen_parts, exercise

list(exercise(parts := chosen_parts(())))
entries = {}
for module in pkgutil.walk_packages(fc.__path__, "fieldcraft."):
    if module.name.split(".")[1] not in ["warming", "__main__", *["env"] * ("env" not in parts)]:
        for value in vars(importlib.import_module(module.name)).values():
            if is_jitted(value):
                entries[f"{value.__module__}.{value.__name__}"] = value
assert "fieldcraft.game.simulation.tick.run_ticks" in entries
ready = {name: len(entry.signatures) for name, entry in entries.items()}
assert all(ready.values()), f"Add to warming/parts.py: {[name for name in ready if not ready[name]]}"

from fieldcraft.cli.main import app
for command in (
    "play keep --red veteran --set items=true --replay match.html",
    "analyze marsh --matches 2 --report report.html",
    "convert keep keep.obj --radius 0.3",
    "path keep --from 5,20 --to 60,30 --radius 0.4 --snap --picture route.png",
):
    app([*command.split(), "--json"], standalone_mode=False)
nav = fc.Navigator(fc.load_level("keep"), 0.4)
a, b = nav.level.bases.values()
tactics = fc.Tactics(threats=[nav.level.flag], allies=[a], items=nav.level.items, health=0.2, weights={"cover": 1})
nav.paths([a], [b], tactics=tactics)[0].cover_points, nav.path_to_nearest(a, [b]), nav.reachable(a, b)
crowd = fc.Crowd(nav)
crowd.set_goal(crowd.add(a, speed=3, group=1), b), crowd.escort(crowd.add(a, speed=3, radius=0.2), 0), crowd.step(1)
assert not (late := [name for name in ready if len(entries[name].signatures) > ready[name]]), f"Other types: {late}"
"""


def test_nothing_is_left_to_compile_or_load_for_paths():
    subprocess.run([sys.executable, "-c", PATHS_ALONE], check=True)


def test_no_entry_point_is_missed(tmp_path):
    (tmp_path / "check.py").write_text(EVERYTHING)
    done = subprocess.run([sys.executable, tmp_path / "check.py"], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_a_game_can_quit_before_it_is_done():
    done = subprocess.run([sys.executable, "-c", "import fieldcraft; fieldcraft.warm_up()"], capture_output=True)
    assert (done.returncode, done.stderr) == (0, b"")


def test_an_unknown_part_is_refused_at_once():
    with pytest.raises(fc.FieldcraftError, match="Did you mean 'crowds'"):
        fc.warm_up("crowd")


def test_the_command_says_where_the_kernels_are(monkeypatch, capsys):
    status, out, _ = replays.command(monkeypatch, capsys, "warm-up", "crowds", "--json")
    facts = json.loads(out)
    assert (status, facts["parts"]) == (0, ["crowds"])
    assert 3 < facts["kernels"] <= len(list(Path(facts["cache"]).glob("kernels/*/*.bin")))


def test_the_command_refuses_a_cache_that_cannot_be_written(monkeypatch, capsys, tmp_path):
    (tmp_path / "file").touch()
    monkeypatch.setenv("FIELDCRAFT_CACHE", str(tmp_path / "file"))
    status, _, errors = replays.command(monkeypatch, capsys, "warm-up")
    assert status == 2
    assert "Set FIELDCRAFT_CACHE" in errors
