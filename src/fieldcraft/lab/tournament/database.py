"""Keeps a tournament's results in SQLite, with all that is needed to play any of its matches again."""

import contextlib
import json
import os
import shutil
import sqlite3
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from fieldcraft.brain.python.files import printable
from fieldcraft.brain.settings import gather_settings
from fieldcraft.core.errors import ArgumentError, FileError
from fieldcraft.core.files import PathLike
from fieldcraft.core.toml_files import TomlFile
from fieldcraft.lab.running.jobs import Entrant, MatchJob, Outcome, PackedLevel
from fieldcraft.lab.tournament.entries import stored_label

SCHEMA_VERSION = 1

_APPLICATION = b"FCtn"
_SCHEMA = f"""
PRAGMA application_id = {int.from_bytes(_APPLICATION)};
PRAGMA user_version = {SCHEMA_VERSION};
CREATE TABLE IF NOT EXISTS teams (
    id TEXT PRIMARY KEY, name TEXT NOT NULL, sources TEXT NOT NULL, class TEXT, fault TEXT
);
CREATE TABLE IF NOT EXISTS levels (id TEXT PRIMARY KEY, name TEXT NOT NULL, geojson_zlib BLOB NOT NULL);
CREATE TABLE IF NOT EXISTS setups (id TEXT PRIMARY KEY, engine TEXT NOT NULL, settings TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS matches (
    id TEXT PRIMARY KEY,
    red TEXT NOT NULL REFERENCES teams, blue TEXT NOT NULL REFERENCES teams,
    level TEXT NOT NULL REFERENCES levels, setup TEXT NOT NULL REFERENCES setups,
    seed INTEGER NOT NULL, timeout REAL NOT NULL,
    winner TEXT, reason TEXT NOT NULL, ticks INTEGER NOT NULL, hash TEXT NOT NULL,
    red_kills INTEGER NOT NULL, blue_kills INTEGER NOT NULL, red_deaths INTEGER NOT NULL, blue_deaths INTEGER NOT NULL,
    red_seconds_alive REAL NOT NULL, blue_seconds_alive REAL NOT NULL, red_fault TEXT, blue_fault TEXT
) WITHOUT ROWID;
"""
# These are added when first needed, so that files without them stay as they are, and older releases read the rest.
_HILL = "CREATE TABLE IF NOT EXISTS hill (id TEXT PRIMARY KEY REFERENCES matches, red_seconds REAL, blue_seconds REAL)"
_SCENES = "CREATE TABLE IF NOT EXISTS scenes (id TEXT PRIMARY KEY REFERENCES levels, scene BLOB NOT NULL)"
_FIRST_OF_OUTCOME = 7
_UNWRITABLE = sqlite3.SQLITE_READONLY, sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_PERM
_BUSY_SECONDS = 60


class Database:
    """Nothing is written to an existing file until the first `transaction`, so one that is only read may be read-only.

    While it is written, the file has a write-ahead log, so that readers and the writer do not wait for each other.
    """

    def __init__(self, path: PathLike, *, create: bool = True) -> None:
        self.path, self._is_logging, self._is_copy = path, False, False
        _check_header(path, create)
        with self._errors(), contextlib.ExitStack() as stack:
            try:
                self._sql = stack.enter_context(_connect(Path(path).absolute()))
            except sqlite3.Error as error:
                if _code(error) not in _UNWRITABLE or not Path(path).exists():
                    raise
                self._sql, self._is_copy = stack.enter_context(_connect_to_copy(path)), True
            if not self._run("PRAGMA page_count").fetchone()[0]:
                self._sql.executescript(f"BEGIN IMMEDIATE; {_SCHEMA} COMMIT;")
            version = self._run("PRAGMA user_version").fetchone()[0]
            if version != SCHEMA_VERSION:
                raise FileError(
                    f"{path}: this Fieldcraft reads databases of version {SCHEMA_VERSION}, not {version}. "
                    "Upgrade Fieldcraft, or name another file with --db."
                )
            self._open = stack.pop_all()

    def close(self) -> None:
        if self._is_logging:  # a file without a log can be read anywhere; if others have it open, it keeps its log
            with contextlib.suppress(sqlite3.Error):
                self._sql.executescript("PRAGMA busy_timeout = 0; PRAGMA journal_mode = DELETE;")
        self._open.close()

    @contextlib.contextmanager
    def transaction(self) -> Iterator[None]:
        """What it writes goes on from the log into the file at once, so that a copy of the file alone has it."""
        if self._is_copy:
            raise self._unwritable()
        if not self._is_logging:
            self._run("PRAGMA journal_mode = WAL")
            self._run("PRAGMA synchronous = NORMAL")
            self._run("PRAGMA wal_autocheckpoint = 1")
            self._is_logging = True
        with self._errors(), self._sql:
            self._sql.execute("BEGIN IMMEDIATE")
            yield

    def add_team(self, digest: str, entrant: Entrant) -> None:
        sources = json.dumps([{"name": file.name, "text": file.text} for file in entrant.sources])
        self._insert("teams", digest, entrant.name, sources, entrant.class_name, entrant.fault)

    def add_level(self, level: PackedLevel) -> None:
        self._insert("levels", level.digest, printable(level.name), b"" if level.is_scene else level.packed)
        if level.is_scene:
            self._run(_SCENES)
            self._insert("scenes", level.digest, level.packed)

    def add_setup(self, digest: str, engine: str, settings: dict[str, Any]) -> None:
        self._insert("setups", digest, engine, json.dumps(settings))

    def add_match(self, match: str, keys: tuple[str, str, str, str, int, float], outcome: Outcome) -> None:
        """`keys` are red, blue, level, setup, seed and timeout. A match that is already there is left as it is."""
        result = outcome.winner, outcome.reason, outcome.ticks, outcome.hash
        faults = (fault and printable(fault) for fault in outcome.faults)
        self._insert("matches", match, *keys, *result, *outcome.kills, *outcome.deaths, *outcome.seconds_alive, *faults)
        if any(outcome.hill_seconds):
            self._run(_HILL)
            self._insert("hill", match, *outcome.hill_seconds)

    def has(self, match: str) -> bool:
        return self._run("SELECT 1 FROM matches WHERE id = ?", match).fetchone() is not None

    def outcome(self, match: str) -> Outcome:
        row = self._row("matches", match)[_FIRST_OF_OUTCOME:]
        has_hill = self._run("SELECT 1 FROM sqlite_master WHERE name = 'hill'").fetchone()
        held = has_hill and self._run("SELECT red_seconds, blue_seconds FROM hill WHERE id = ?", match).fetchone()
        return Outcome(row[0], row[1], row[2], row[3], row[4:6], row[6:8], row[8:10], row[10:12], held or (0.0, 0.0))

    def job(self, match: str) -> tuple[MatchJob, str]:
        """All that is needed to play a match again, and the engine that played it."""
        if not self.has(match):
            raise ArgumentError(f"{self.path}: it has no match '{match}'. Take an id from the report or --matches-csv.")
        _, red, blue, level, setup, seed, timeout = self._row("matches", match)[:_FIRST_OF_OUTCOME]
        (_, name, packed), (_, engine, settings) = self._row("levels", level), self._row("setups", setup)
        with self._errors(ValueError, TypeError, AttributeError):
            teams, values = (self._entrant(red), self._entrant(blue)), dict(json.loads(settings))
        stored = PackedLevel(name, level, packed or self._row("scenes", level)[1], not packed)
        return MatchJob(*teams, stored, gather_settings(None, values), seed, timeout), engine

    def labels(self, match: str) -> tuple[str, str]:
        """Red's and blue's names, with whatever tells them from other teams of the same name."""
        digests = [row[0] for row in self._run("SELECT id FROM teams").fetchall()]
        with self._errors(ValueError, TypeError, AttributeError, KeyError):
            entrants = {digest: self._entrant(digest) for digest in digests}
            red, blue = (stored_label(digest, entrants) for digest in self._row("matches", match)[1:3])
        return (red, blue) if red != blue else (red, f"{blue} #2")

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
        code = _code(error)
        if code in _UNWRITABLE:
            return self._unwritable()
        if code in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR):
            return FileError(
                f"{self.path}: the disk is full, over its quota or failing ({error}). "
                "The matches stored so far are kept. Make room and run this again."
            )
        if code in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED):
            return FileError(f"{self.path}: another program keeps the database locked. Close it and run this again.")
        return FileError(f"{self.path}: the database is damaged: {error}. Name another.")

    def _unwritable(self) -> FileError:
        if not Path(self.path).parent.is_dir():
            return FileError(f"{self.path}: cannot be written, because its folder does not exist. Make it first.")
        return FileError(
            f"{self.path}: cannot be written, because it or its folder is read-only. Use --db in another folder."
        )

    @contextlib.contextmanager
    def _errors(self, *others: type[Exception]) -> Iterator[None]:
        kinds: tuple[type[Exception], ...] = (sqlite3.Error, *others)
        try:
            yield
        except kinds as error:
            raise self._unusable(error) from None


def _code(error: Exception) -> int:
    """SQLite's primary result code, or 0."""
    return getattr(error, "sqlite_errorcode", 0) & 0xFF


@contextlib.contextmanager
def _connect(file: Path) -> Iterator[sqlite3.Connection]:
    with contextlib.closing(sqlite3.connect(file, timeout=_BUSY_SECONDS, isolation_level=None)) as sql:
        sql.executescript("PRAGMA user_version; PRAGMA cache_size = -512;")  # the first read recovers from a kill
        yield sql


@contextlib.contextmanager
def _connect_to_copy(path: PathLike) -> Iterator[sqlite3.Connection]:
    """SQLite must write beside a file to read its log, which it cannot do in a read-only folder."""
    with contextlib.ExitStack() as stack:
        try:
            copy = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="fieldcraft-")), "copy")
            for ending in ("", "-wal", "-journal"):
                with contextlib.suppress(FileNotFoundError):
                    shutil.copyfile(os.path.realpath(path) + ending, f"{copy}{ending}")
        except OSError as error:
            raise FileError(f"{path}: it is read-only, and no copy could be made to read: {error.strerror}.") from None
        yield stack.enter_context(_connect(copy))


def _check_header(path: PathLike, create: bool) -> None:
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
