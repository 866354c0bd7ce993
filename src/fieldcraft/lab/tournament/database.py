"""Keeps a tournament's results in SQLite, with all that is needed to play any of its matches again."""

import contextlib
import json
import os
import sqlite3
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from fieldcraft.brain.python.files import printable
from fieldcraft.brain.settings import gather_settings
from fieldcraft.core.errors import ArgumentError, FileError
from fieldcraft.core.files import PathLike, write_atomically
from fieldcraft.core.toml_files import TomlFile
from fieldcraft.lab.running.jobs import Entrant, MatchJob, Outcome, PackedLevel

SCHEMA_VERSION = 1

_APPLICATION = b"FCtn"
_SCHEMA = f"""
PRAGMA application_id = {int.from_bytes(_APPLICATION)};
PRAGMA user_version = {SCHEMA_VERSION};
CREATE TABLE teams (id TEXT PRIMARY KEY, name TEXT NOT NULL, sources TEXT NOT NULL, class TEXT, fault TEXT);
CREATE TABLE levels (id TEXT PRIMARY KEY, name TEXT NOT NULL, geojson_zlib BLOB NOT NULL);
CREATE TABLE setups (id TEXT PRIMARY KEY, engine TEXT NOT NULL, settings TEXT NOT NULL);
CREATE TABLE matches (
    id TEXT PRIMARY KEY,
    red TEXT NOT NULL REFERENCES teams, blue TEXT NOT NULL REFERENCES teams,
    level TEXT NOT NULL REFERENCES levels, setup TEXT NOT NULL REFERENCES setups,
    seed INTEGER NOT NULL, timeout REAL NOT NULL,
    winner TEXT, reason TEXT NOT NULL, ticks INTEGER NOT NULL, hash TEXT NOT NULL,
    red_kills INTEGER NOT NULL, blue_kills INTEGER NOT NULL, red_deaths INTEGER NOT NULL, blue_deaths INTEGER NOT NULL,
    red_seconds_alive REAL NOT NULL, blue_seconds_alive REAL NOT NULL, red_fault TEXT, blue_fault TEXT
) WITHOUT ROWID;
"""
_FIRST_OF_OUTCOME = 7


class Database:
    def __init__(self, path: PathLike, *, create: bool = True) -> None:
        self.path = path
        _check_or_create(path, create)
        with self._errors():
            self._sql = sqlite3.connect(Path(path).absolute(), timeout=60, isolation_level=None)
        try:
            version = self._run("PRAGMA user_version").fetchone()[0]
            if version != SCHEMA_VERSION:
                raise FileError(
                    f"{path}: this Fieldcraft reads databases of version {SCHEMA_VERSION}, not {version}. "
                    "Upgrade Fieldcraft, or name another file with --db."
                )
            if create:  # a commit then survives a kill without waiting for the disk
                self._run("PRAGMA journal_mode = WAL")
                self._run("PRAGMA synchronous = NORMAL")
            self._run("PRAGMA cache_size = -512")
        except FileError:
            self.close()
            raise

    def close(self) -> None:
        self._sql.close()

    @contextlib.contextmanager
    def transaction(self) -> Iterator[None]:
        with self._errors(), self._sql:
            self._sql.execute("BEGIN IMMEDIATE")
            yield

    def add_team(self, digest: str, entrant: Entrant) -> None:
        sources = json.dumps([{"name": file.name, "text": file.text} for file in entrant.sources])
        self._insert("teams", digest, entrant.name, sources, entrant.class_name, entrant.fault)

    def add_level(self, level: PackedLevel) -> None:
        self._insert("levels", level.digest, printable(level.name), level.packed)

    def add_setup(self, digest: str, engine: str, settings: dict[str, Any]) -> None:
        self._insert("setups", digest, engine, json.dumps(settings))

    def add_match(self, match: str, keys: tuple[str, str, str, str, int, float], outcome: Outcome) -> None:
        """`keys` are red, blue, level, setup, seed and timeout. A match that is already there is left as it is."""
        result = outcome.winner, outcome.reason, outcome.ticks, outcome.hash
        faults = (fault and printable(fault) for fault in outcome.faults)
        self._insert("matches", match, *keys, *result, *outcome.kills, *outcome.deaths, *outcome.seconds_alive, *faults)

    def has(self, match: str) -> bool:
        return self._run("SELECT 1 FROM matches WHERE id = ?", match).fetchone() is not None

    def outcome(self, match: str) -> Outcome:
        row = self._row("matches", match)[_FIRST_OF_OUTCOME:]
        return Outcome(row[0], row[1], row[2], row[3], row[4:6], row[6:8], row[8:10], row[10:12])

    def job(self, match: str) -> tuple[MatchJob, str]:
        """All that is needed to play a match again, and the engine that played it."""
        if not self.has(match):
            raise ArgumentError(f"{self.path}: it has no match '{match}'. Take an id from the report or --matches-csv.")
        _, red, blue, level, setup, seed, timeout = self._row("matches", match)[:_FIRST_OF_OUTCOME]
        (_, name, packed), (_, engine, settings) = self._row("levels", level), self._row("setups", setup)
        with self._errors(ValueError, TypeError, AttributeError):
            teams, values = (self._entrant(red), self._entrant(blue)), dict(json.loads(settings))
        return MatchJob(*teams, PackedLevel(name, level, packed), gather_settings(None, values), seed, timeout), engine

    def _entrant(self, digest: str) -> Entrant:
        _, name, sources, class_name, fault = self._row("teams", digest)
        return Entrant(name, tuple(TomlFile(**file) for file in json.loads(sources)), class_name, fault=fault)

    def _row(self, table: str, key: str) -> Any:
        with self._errors(LookupError):
            return self._run(f"SELECT * FROM {table} WHERE id = ?", key).fetchall()[0]

    def _insert(self, table: str, *values: object) -> None:
        self._run(f"INSERT INTO {table} VALUES ({','.join('?' * len(values))}) ON CONFLICT DO NOTHING", *values)

    def _run(self, statement: str, *values: object) -> sqlite3.Cursor:
        try:
            return self._sql.execute(statement, values)
        except sqlite3.Error as error:
            raise self._unusable(error) from None

    def _unusable(self, error: Exception) -> FileError:
        return FileError(f"{self.path}: the database is damaged or cannot be used: {error}. Name another.")

    @contextlib.contextmanager
    def _errors(self, *others: type[Exception]) -> Iterator[None]:
        kinds: tuple[type[Exception], ...] = (sqlite3.Error, *others)
        try:
            yield
        except kinds as error:
            raise self._unusable(error) from None


def _check_or_create(path: PathLike, create: bool) -> None:
    """Goes by the file's header, since merely opening somebody else's database can change it."""
    try:
        with Path(path).open("rb") as file:
            header = file.read(100)
    except FileNotFoundError:
        if not create:
            raise FileError(f"{path}: there is no such file. Check the path.") from None
        header = b""
    except (OSError, ValueError) as error:
        raise FileError(f"{path}: cannot be read: {getattr(error, 'strerror', error)}.") from None
    if header.startswith(b"SQLite format 3\0") and header[68:72] == _APPLICATION:
        return
    if header or not create or (Path(path).exists() and not Path(path).is_file()):
        raise FileError(f"{path}: this is not a tournament's database, so it is left alone. Name another file.")
    for ending in ("-wal", "-shm"):  # of a killed run whose database was then deleted
        with contextlib.suppress(OSError):
            Path(os.path.realpath(path) + ending).unlink()
    with contextlib.closing(sqlite3.connect(":memory:")) as blank:
        blank.executescript(_SCHEMA)
        write_atomically(path, blank.serialize())
