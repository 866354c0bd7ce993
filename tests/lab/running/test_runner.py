"""Real processes: workers, a Dask cluster on loopback, and what happens when they are killed."""

import contextlib
import json
import pickle
import shutil
import sqlite3
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest

import fieldcraft as fc
from fieldcraft.brain.rule_files.team import load_team
from fieldcraft.brain.settings import Settings
from fieldcraft.core.toml_files import TomlFile
from fieldcraft.lab.running import cluster, processes
from fieldcraft.lab.running.jobs import Entrant, MatchJob, PackedLevel
from fieldcraft.lab.running.runner import open_runner, play_all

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


def test_a_python_team_that_misbehaves_forfeits_and_its_opponent_does_not():
    faults = {
        "1 / 0": "bad.py, line 8: ZeroDivisionError",
        "while True: pass": "did not answer within 1 s",
        "yield fc.Order(view.enemies[0], 'move', 'base')": "impossible order",
        "os._exit(7)": "killed its process (exit code 7)",
        "input()": "EOFError",
    }
    fine = Entrant("fine", (TomlFile("fine.py", FICKLE.format(also="")),), "")
    level, jobs = PackedLevel.of(fc.load_level("keep")), []
    for k, code in enumerate(faults):
        bad = Entrant("bad", (TomlFile("bad.py", FICKLE.format(also=code)),), "")
        jobs.append(MatchJob(*((bad, fine), (fine, bad))[k % 2], level, Settings(), 0, timeout=1))
    with open_runner(1) as runner:
        *outcomes, last = play_all(runner, [*jobs, MatchJob(fine, fine, level, Settings(time_limit=1), 0)])
    for k, (outcome, reason) in enumerate(zip(outcomes, faults.values(), strict=True)):
        assert (outcome.reason, outcome.winner) == ("forfeit", ("blue", "red")[k % 2])
        assert reason in outcome.faults[k % 2]
        assert outcome.faults[1 - k % 2] is None
    assert last.reason == "time_limit"


def test_a_python_file_that_does_not_load_forfeits_everything(command):
    Path("endless.py").write_text("while True: pass")
    Path("typo.py").write_text("def (")
    teams = command("tournament", "rookie", ".", *SHORT, "--seeds", 1, "--workers", 1, "--timeout", 0.25)["teams"]
    assert teams["endless"]["faults"] == ["endless.py: timed out: it did not load within 1 s."]
    assert "typo.py, line 1: SyntaxError" in teams["typo"]["faults"][0]
    assert teams["rookie"]["wins"] == teams["typo"]["losses"] == teams["endless"]["forfeits"] == 4


def test_a_killed_tournament_loses_nothing_and_ends_with_the_same_table(command):
    usual = ("tournament", "rookie", "regular", *SHORT, "--seeds", 100)
    whole, kept = command(*usual, "--workers", 1, "--db", "whole.db"), []
    with start("fieldcraft", *usual, "--workers", 2) as process:
        wait_for(lambda: len(stored("tournament.db")) >= 10, process)
        kept = stored("tournament.db")
        wait_for(lambda: len(stored("tournament.db")) > len(kept), process)
        process.kill()
    shutil.copyfile("tournament.db", "copy.db")
    survivors = stored("tournament.db")
    assert set(kept) <= set(stored("copy.db")) <= set(survivors)
    assert len(survivors) < 200
    assert command(*usual, "--workers", 1) == whole | {"played": 200 - len(survivors)}
    assert stored("tournament.db") == stored("whole.db")


@pytest.mark.skipif(sys.platform == "win32", reason="it relies on an inherited pipe")
def test_a_hung_worker_and_its_children_end_with_their_parent(tmp_path):
    hang = "import subprocess; subprocess.Popen(['sleep', '100']); open('thinking', 'w').close(); sum(range(10**10))"
    (tmp_path / "hung.py").write_text(FICKLE.format(also=hang))
    arguments = ("-m", "fieldcraft", "tournament", "hung.py", "rookie", *SHORT, "--workers", "1", "--timeout", "500")
    with subprocess.Popen([sys.executable, *arguments], cwd=tmp_path, stderr=subprocess.PIPE) as process:
        wait_for((tmp_path / "thinking").exists, process)
        process.kill()
        process.communicate(timeout=10)  # they all share its stderr, which ends only when the last of them does
    assert process.returncode < 0


@pytest.mark.parametrize("lost", ["worker", "worker for a while", "scheduler"])
def test_a_cluster_that_is_lost_says_so(monkeypatch, caplog, lost):
    distributed = pytest.importorskip("distributed")
    monkeypatch.setattr(cluster, "_POLL_SECONDS", 0.1)
    monkeypatch.setattr(cluster, "_CONNECT_SECONDS", 2)
    monkeypatch.setattr(cluster, "_FETCH_SECONDS", 0.5)
    monkeypatch.setattr(cluster, "_WORKER_SECONDS", 1 if lost == "worker" else 60)
    rookie, level = Entrant.of(load_team("rookie")), PackedLevel.of(fc.load_level("keep"))
    jobs = [MatchJob(rookie, rookie, level, Settings(time_limit=1), seed) for seed in range(200)]
    loopback = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": "127.0.0.1:0"}
    options = {"processes": False, "n_workers": 1, "threads_per_worker": 1, "scheduler_kwargs": {"dashboard": False}}
    with (
        distributed.LocalCluster(worker_dashboard_address="127.0.0.1:0", **options, **loopback) as local,
        open_runner(cluster=local.scheduler_address) as runner,
    ):
        batches = runner.play(jobs, len(jobs))
        done = next(batches)
        if lost == "scheduler":
            local.close()
        else:
            while lost == "worker" and local.scheduler.total_occupancy:  # so that finished results are lost too
                time.sleep(0.01)
            time.sleep(0.2)
            local.scale(0)
            while local.workers or local.scheduler.workers:
                time.sleep(0.01)
        if lost == "worker for a while":
            threading.Timer(1, local.scale, [1]).start()
            assert sorted(job.seed for batch in (done, *batches) for job, _ in batch) == list(range(200))
        else:
            with pytest.raises(fc.FieldcraftError, match="it has no workers" if lost == "worker" else "cluster failed"):
                list(batches)
    assert ("it has no workers. Waiting" in caplog.text) == (lost != "scheduler")


def test_dask_gives_the_same_results_with_no_shared_files_and_a_worker_lost(command, tmp_path):
    distributed = pytest.importorskip("distributed")
    Path("fickle.py").write_text(FICKLE.format(also=""))
    Path("mine.toml").write_text('extends = "regular"')
    command("convert", "quarry", "level.geojson")
    usual = ("tournament", "rookie", "mine.toml", "fickle.py", *SHORT, "--level", "level.geojson", "--seeds", 8)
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
    with pytest.raises(fc.FieldcraftError, match=rf'\[{extra}\] extra.* install .*"{module}>='):
        command(*arguments)


def test_workers_started_early_are_used_once_and_the_rest_are_stopped(monkeypatch):
    started, popen = [], subprocess.Popen

    def noting(*arguments, **options):
        started.append(popen(*arguments, **options))
        return started[-1]

    monkeypatch.setattr(subprocess, "Popen", noting)
    with processes.started_early(2):
        taken = processes.take_worker(announces=False)
    assert sorted((process is taken.process, process.poll() is None) for process in started) == [(0, 0), (1, 1)]
    with taken.process.stdout as answers:
        assert pickle.load(answers) == "ready"
    taken.stop()
