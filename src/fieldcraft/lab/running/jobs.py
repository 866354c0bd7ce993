"""A `MatchJob` is a match as plain data that any process can play, and an `Outcome` is what came of it."""

import contextlib
import functools
import hashlib
import itertools
import json
import random
import sys
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import numpy as np

from fieldcraft.brain.python.controller import Controller
from fieldcraft.brain.python.files import PythonFile
from fieldcraft.brain.rule_files.team import RuleTeam, team_from_sources
from fieldcraft.brain.settings import TICK_SECONDS, Settings, gather_settings
from fieldcraft.core.digests import source_digest
from fieldcraft.core.errors import TeamError
from fieldcraft.core.toml_files import TomlFile
from fieldcraft.game.match import Match
from fieldcraft.levels.formats.geojson import from_geojson
from fieldcraft.levels.geojson_writer import to_geojson
from fieldcraft.levels.level import TEAMS, Level
from fieldcraft.scenes import archive
from fieldcraft.scenes.scene import Scene

DEFAULT_TIMEOUT = 5.0
LARGEST_BATCH = 16

# Entered while a side's Python code runs. The second argument says whether that is its file being loaded.
Watch: TypeAlias = Callable[[int, bool], AbstractContextManager[object]]


def digest_of(*facts: object) -> str:
    return hashlib.sha256(json.dumps(facts).encode()).hexdigest()[:20]


@functools.cache
def engine_digest() -> str:
    """Changes with any code that a match depends on."""
    return f"{sys.modules['fieldcraft'].__version__}-{source_digest('fieldcraft.game.match')}"


@dataclass(frozen=True)
class Entrant:
    """A team as the text of its files.

    Attributes:
        class_name: None for rule files.
        values: for a rule file's parameters, in place of its own.
        fault: why it cannot play.
    """

    name: str
    sources: tuple[TomlFile, ...]
    class_name: str | None = None
    values: tuple[tuple[str, float], ...] = ()
    fault: str | None = None

    @classmethod
    def of(cls, team: RuleTeam, values: Mapping[str, float] | None = None) -> "Entrant":
        return cls(team.name, team.sources, values=tuple((values or {}).items()))

    @property
    def is_python(self) -> bool:
        return self.class_name is not None

    def load(self, side: int, watch: Watch) -> RuleTeam | Controller:
        if self.class_name is None:
            return team_from_sources(self.sources, dict(self.values))
        with watch(side, True):
            controller = Controller(PythonFile(self.sources[0].name, self.sources[0].text, self.class_name), side)
        controller.watch = functools.partial(watch, side, False)
        return controller


@dataclass(frozen=True)
class PackedLevel:
    """A level as compressed GeoJSON, or a scene as its saved file, which is how it is sent and how it is stored."""

    name: str
    digest: str
    packed: bytes = field(compare=False, repr=False)
    is_scene: bool = False

    @classmethod
    def of(cls, level: Level | Scene) -> "PackedLevel":
        if isinstance(level, Scene):
            return cls(level.name, level._digest, archive.encode(level), True)
        return cls(level.name, level._digest, zlib.compress(json.dumps(to_geojson(level)).encode()))

    @property
    def lacks_markers(self) -> bool:
        level = _unpack(self)
        return level.flag is None or len(level.bases) < 2


def _unpack(level: PackedLevel) -> Level | Scene:
    return _unpack_scene(level) if level.is_scene else _unpack_flat(level)


@functools.lru_cache(maxsize=32)
def _unpack_flat(level: PackedLevel) -> Level:
    return from_geojson(json.loads(zlib.decompress(level.packed)), level.name)


@functools.lru_cache(maxsize=4)  # they are large
def _unpack_scene(level: PackedLevel) -> Scene:
    return archive.decode(level.packed)


@functools.lru_cache(maxsize=32)
def changed_settings(settings: Settings) -> dict[str, Any]:
    """Those that give `settings` again. A match checks each that it is given, which is slow for all of them."""
    leading = ("mode", "combat", "sight_range")  # these change the defaults of others
    defaults = vars(gather_settings(None, {name: getattr(settings, name) for name in leading}))
    defaults = defaults | {name: getattr(Settings, name) for name in leading}
    return {name: value for name, value in vars(settings).items() if value != defaults[name]}


@dataclass(frozen=True)
class MatchJob:
    """A match to be played. `seed` wins over the one in `settings`."""

    red: Entrant
    blue: Entrant
    level: PackedLevel
    settings: Settings
    seed: int
    timeout: float = DEFAULT_TIMEOUT  # seconds that a Python team may think at a time
    record: bool = False

    @property
    def runs_python(self) -> bool:
        return (self.red.is_python or self.blue.is_python) and not (self.red.fault or self.blue.fault)


@dataclass(frozen=True)
class Outcome:
    """Pairs are red's, then blue's. `match` is there if the job asked for a recording."""

    winner: str | None
    reason: str
    ticks: int = 0
    hash: str = ""
    kills: tuple[int, int] = (0, 0)
    deaths: tuple[int, int] = (0, 0)
    seconds_alive: tuple[float, float] = (0.0, 0.0)
    faults: tuple[str | None, str | None] = (None, None)
    hill_seconds: tuple[float, float] = (0.0, 0.0)
    match: Match | None = field(default=None, compare=False)

    def points(self, side: int) -> float:
        """1 for a win, a half for a draw. Whoever forfeits gets nothing, even if both do."""
        return 0.0 if self.faults[side] else 0.5 if self.winner is None else float(self.winner == TEAMS[side])


Finished: TypeAlias = list[tuple[MatchJob, Outcome]]


def forfeit(faults: Mapping[int, str]) -> Outcome:
    winner = None if len(faults) == 2 else TEAMS[1 - next(iter(faults))]
    return Outcome(winner, "forfeit", faults=(faults.get(0), faults.get(1)))


def play(job: MatchJob, watch: Watch = lambda side, loading: contextlib.nullcontext()) -> Outcome:
    """Play it in this process."""
    entrants = job.red, job.blue
    faults, teams = {side: entrant.fault for side, entrant in enumerate(entrants) if entrant.fault}, []
    if job.runs_python:  # so that a team which uses the global generators can be played again too
        random.seed(job.seed)
        np.random.seed(job.seed % 2**32)  # noqa: NPY002
    for side, entrant in enumerate(() if faults else entrants):
        try:
            teams.append(entrant.load(side, watch))
        except TeamError as error:
            faults[side] = str(error)
    if faults:
        return forfeit(faults)

    level, overrides = _unpack(job.level), changed_settings(job.settings) | {"seed": job.seed}
    match = Match(level, *teams, record=job.record, **overrides)  # type: ignore[arg-type]
    result = match.run()
    kills, deaths, alive = map(match._totals, ("kills", "deaths", "ticks_alive"))
    held = match.scores
    match._controllers = []  # a finished match needs none, and they may not pickle
    return Outcome(
        *(result.winner, result.reason, result.ticks, result.hash, kills, deaths),
        seconds_alive=(round(alive[0] * TICK_SECONDS, 1), round(alive[1] * TICK_SECONDS, 1)),
        faults=(match._faults.get(0), match._faults.get(1)),
        hill_seconds=(held["red"], held["blue"]),
        match=match if job.record else None,
    )


def batches(jobs: Iterable[MatchJob], count: int, workers: int) -> Iterator[list[MatchJob]]:
    """Lists of jobs, which get smaller towards the end, so that the workers finish together."""
    source = iter(jobs)
    while batch := list(itertools.islice(source, max(1, min(LARGEST_BATCH, count // (4 * workers))))):
        count -= len(batch)
        yield batch
