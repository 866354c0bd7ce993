"""Real processes: workers, a Dask cluster on loopback, and what happens when they are killed."""

import contextlib
import json
import sqlite3
import subprocess
import sys
import time
from pathlib import Path

import pytest

import fieldcraft as fc

SHORT = ("--level", "keep", "--set", "time_limit=12")
# It keeps state everywhere that a team can, and none of that may depend on which worker played what before.
FICKLE = """
import os, random, fieldcraft as fc
calls = []
class Fickle(fc.Team):
    def on_trigger(self, view):
        print("thinking")
        calls.append(1)
        {also}
        for bot in view.allies:
            yield fc.Order(bot, "move", (view.flag[0] + len(calls) % 5, view.flag[1] + random.random()))
"""


def stored(database):
    with (
        contextlib.suppress(sqlite3.Error),
        contextlib.closing(sqlite3.connect(f"file:{database}?mode=ro", uri=True)) as sql,
    ):
        return sql.execute("SELECT * FROM matches ORDER BY id").fetchall()
    return []


def start(*arguments, folder="."):
    command = [sys.executable, "-m", *map(str, arguments)]
    return subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)


def wait_for(condition, process):
    deadline = time.monotonic() + 240
    while not condition():
        assert process.poll() is None
        assert time.monotonic() < deadline
        time.sleep(0.01)


def test_two_workers_give_what_one_does_even_if_one_is_lost(command):
    Path("fickle.py").write_text(FICKLE.format(also="if os.path.exists('doom'): os.remove('doom'); os._exit(9)"))
    usual = ("tournament", "rookie", "regular", "fickle.py", *SHORT, "--seeds", 3)
    alone = command(*usual, "--workers", 1, "--db", "one.db")
    Path("doom").touch()
    assert command(*usual, "--workers", 2, "--db", "two.db") == alone
    assert not Path("doom").exists()
    assert stored("one.db") == stored("two.db")
    assert alone["teams"]["Fickle"]["forfeits"] == 0


def test_a_python_team_that_misbehaves_forfeits_and_its_opponent_does_not(command):
    faults = {
        "raises": ("1 / 0", "raises.py, line 8: ZeroDivisionError"),
        "hangs": ("while view.side == 'red': pass", "did not answer within 0.5 s"),
        "cheats": ("yield fc.Order(view.enemies[0], 'move', 'base')", "impossible order"),
        "exits": ("if view.side == 'blue': os._exit(7)", "killed its process (exit code 7)"),
        "unreadable": ("(", "SyntaxError"),
    }
    Path("fine.py").write_text(FICKLE.format(also="").replace("Fickle", "Fine"))
    for name, (code, reason) in faults.items():
        Path(f"{name}.py").write_text(FICKLE.format(also=code).replace("Fickle", name))
        teams = command("tournament", "fine.py", f"{name}.py", *SHORT, "--seeds", 1, "--workers", 1, "--timeout", 0.5)[
            "teams"
        ]
        assert teams[name]["forfeits"] == (1 if "view.side" in code else 2)
        assert teams["Fine"]["wins"] >= teams[name]["forfeits"]
        assert teams["Fine"]["forfeits"] == 0
        assert reason in teams[name]["faults"][0]


def test_a_killed_tournament_loses_nothing_and_ends_with_the_same_table(command):
    usual = ("tournament", "rookie", "regular", *SHORT, "--seeds", 100)
    whole, kept = command(*usual, "--workers", 1, "--db", "whole.db"), []
    with start("fieldcraft", *usual, "--workers", 2) as process:
        wait_for(lambda: len(stored("tournament.db")) >= 10, process)
        kept = stored("tournament.db")
        process.kill()
    survivors = stored("tournament.db")
    assert set(kept) <= set(survivors)
    assert len(survivors) < 200
    assert command(*usual, "--workers", 1) == whole | {"played": 200 - len(survivors)}
    assert stored("tournament.db") == stored("whole.db")


def test_dask_gives_the_same_results_with_no_shared_files_and_a_worker_lost(command, tmp_path):
    distributed = pytest.importorskip("distributed")
    Path("fickle.py").write_text(FICKLE.format(also=""))
    Path("mine.toml").write_text('extends = "regular"')
    command("convert", "quarry", "level.geojson")
    usual = ("tournament", "rookie", "mine.toml", "fickle.py", *SHORT, "--level", "level.geojson", "--seeds", 12)
    local = command(*usual, "--workers", 1, "--db", "local.db")

    elsewhere, loopback = tmp_path / "elsewhere", {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    elsewhere.mkdir()
    with contextlib.ExitStack() as stack:

        def started(*arguments, folder="."):
            process = stack.enter_context(start(*arguments, folder=folder))
            stack.callback(process.kill)
            return process

        # Even with no dashboard Dask opens a port for its metrics, which must be kept to loopback too.
        options = {"processes": True, "n_workers": 0, "scheduler_kwargs": {"dashboard": False}, **loopback}
        address = stack.enter_context(distributed.LocalCluster(**options)).scheduler_address
        quiet = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0", "--no-nanny")
        worker = ("distributed.cli.dask_worker", address, "--nthreads", 1, "--local-directory", elsewhere, *quiet)
        workers = [started(*worker, folder=elsewhere) for _ in range(2)]
        with distributed.Client(address) as client:
            client.wait_for_workers(2, timeout=120)
        process = started("fieldcraft", *usual, "--cluster", address, "--json")
        wait_for(lambda: stored("tournament.db"), process)
        workers[0].kill()
        assert len(stored("tournament.db")) < local["matches"]
        assert json.loads(process.communicate(timeout=240)[0]) == local
    assert stored("tournament.db") == stored("local.db")


@pytest.mark.parametrize(
    ("module", "extra", "arguments"),
    [
        ("distributed", "cluster", ("tournament", "rookie", "regular", "--cluster", "unused")),
        ("cmaes", "lab", ("tune", "regular")),
    ],
)
def test_a_missing_extra_names_the_command_that_installs_it(command, monkeypatch, module, extra, arguments):
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(fc.FieldcraftError, match=rf"pip install 'fieldcraft\[{extra}\]'"):
        command(*arguments)
