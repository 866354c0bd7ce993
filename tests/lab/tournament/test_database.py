"""The database on disks that are full or read-only, after a kill, and as the first release wrote it."""

import contextlib
import json
import os
import shutil
import sqlite3
import subprocess
import sys
from pathlib import Path

import pytest

import fieldcraft as fc
from fieldcraft.core.errors import FileError
from fieldcraft.lab.tournament import database

USUAL = ("tournament", "rookie", "regular", "--level", "keep", "--workers", 1, "--set", "time_limit=2", "--seeds")
RELEASED = Path(__file__).with_name("version-1.db")

posix = pytest.mark.skipif(sys.platform == "win32", reason="it needs POSIX permissions and limits")


def query(file, statement):
    with contextlib.closing(sqlite3.connect(file)) as sql:
        return [row[0] for row in sql.execute(statement)]


def as_a_user(*arguments, **options):
    """Runs the command without root's right to ignore permissions."""
    if os.geteuid() == 0 and not shutil.which("setpriv"):
        pytest.skip("root can write anywhere")
    prefix = ["setpriv", "--bounding-set", "-dac_override"] * (os.geteuid() == 0)
    command = [*prefix, sys.executable, "-B", "-m", "fieldcraft", *map(str, arguments), "--json"]
    return subprocess.run(command, capture_output=True, text=True, check=False, **options)


@posix
@pytest.mark.parametrize("state", ["closed", "with an empty log", "with matches in its log"])
def test_a_database_in_a_read_only_folder_is_read_whole_and_left_alone(command, state):
    command(*USUAL, 1, "--db", "t.db")
    (match, _), folder = query("t.db", "SELECT id FROM matches"), Path("shelf")
    folder.mkdir()
    with contextlib.closing(sqlite3.connect("t.db", isolation_level=None)) as sql:
        if state != "closed":  # as the first release left them
            sql.execute("PRAGMA journal_mode = WAL")
        if state == "with matches in its log":
            sql.execute("INSERT INTO matches SELECT 'late', red, blue, level, setup, seed, timeout, winner, reason, "
                        "ticks, hash, 0, 0, 0, 0, 0, 0, NULL, NULL FROM matches LIMIT 1")  # fmt: skip
            match = "late"
            shutil.copy("t.db-wal", folder)
        shutil.copy("t.db", folder)
    before = {file: file.read_bytes() for file in folder.iterdir()}
    for file in (*before, folder):
        file.chmod(0o555)
    assert json.loads(as_a_user("rematch", "shelf/t.db", match).stdout)["same"]
    if state != "with an empty log":
        assert json.loads(as_a_user(*USUAL, 1, "--db", "shelf/t.db").stdout)["played"] == 0
        assert "its folder is read-only" in as_a_user(*USUAL, 2, "--db", "shelf/t.db").stderr
    assert {file: file.read_bytes() for file in folder.iterdir()} == before


@posix
def test_a_full_disk_is_called_that_and_the_tournament_goes_on_afterwards(command):
    import resource

    command(*USUAL, 1)
    room = Path("tournament.db").stat().st_size + 40_000
    run = as_a_user(*USUAL, 400, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)))
    assert run.returncode == 2
    assert "the disk is full" in run.stderr
    assert query("tournament.db", "PRAGMA integrity_check") == ["ok"]
    (kept,) = query("tournament.db", "SELECT count(*) FROM matches")
    assert 2 < kept < 800
    assert command(*USUAL, 400)["played"] == 800 - kept


def test_a_lock_or_a_missing_folder_is_not_called_damage(command, monkeypatch):
    command(*USUAL, 1)
    monkeypatch.setattr(database, "_BUSY_SECONDS", 0.05)
    with contextlib.closing(sqlite3.connect("tournament.db")) as other:
        other.execute("BEGIN EXCLUSIVE")
        with pytest.raises(FileError, match="another program keeps the database locked"):
            command(*USUAL, 2)
    with pytest.raises(FileError, match="its folder does not exist"):
        command(*USUAL, 1, "--db", "gone/t.db")


def test_the_log_of_a_deleted_database_is_not_taken_into_a_new_one(command):
    command(*USUAL, 1, "--db", "old.db")
    with contextlib.closing(sqlite3.connect("old.db")) as sql:
        sql.executescript("PRAGMA journal_mode = WAL; UPDATE matches SET ticks = 7;")
        for ending in ("-wal", "-shm"):
            shutil.copy(f"old.db{ending}", f"tournament.db{ending}")
    assert command(*USUAL, 1)["played"] == 2
    assert query("tournament.db", "SELECT ticks FROM matches") == [20, 20]


def test_sqlite_need_not_have_serialize(command, monkeypatch):
    class Plain(sqlite3.Connection):
        serialize = deserialize = None

    connect = sqlite3.connect
    monkeypatch.setattr(sqlite3, "connect", lambda *given, **named: connect(*given, **named, factory=Plain))
    assert command(*USUAL, 1)["played"] == 2
    assert [file.name for file in Path().iterdir()] == ["tournament.db"]


def test_a_database_of_the_first_release_is_replayed_and_added_to(command):
    shutil.copyfile(RELEASED, "tournament.db")
    matches = query("tournament.db", "SELECT id FROM matches")
    again = [command("rematch", "tournament.db", match) for match in matches]
    assert sorted((facts["red"], facts["ticks"]) for facts in again) == [("regular", 20), ("rookie", 20)]
    assert command(*USUAL, 1)["played"] == 2
    assert set(matches) < set(query("tournament.db", "SELECT id FROM matches"))


def test_a_rematch_says_which_of_two_namesakes_is_which(command):
    for owner, target in (("ann", "flag"), ("bob", "base"), ("cat", "base")):
        Path(f"{owner}.toml").write_text(
            f'name = "bot"\n[[rule]]\nname = "go"\nbehaviour = "move"\ntarget = "{target}"'
        )
    command("tournament", ".", "rookie", "rookie", *USUAL[3:], 1, "--matches-csv", "m.csv")
    for line in Path("m.csv").read_text(encoding="utf-8").splitlines()[1:]:
        match, red, blue = json.loads(f"[{line}]")[:3]
        again = command("rematch", "tournament.db", match, "--replay", "a.replay")
        assert (again["red"], again["blue"]) == (red, blue)
        assert repr(fc.load_replay("a.replay")).startswith(f"<Replay of {red} v {blue} on keep")
    text = command("rematch", "tournament.db", match, "--replay", "a.replay", as_json=False)
    assert text.startswith(f"Red is {red} and blue is {blue}, on keep")
