"""Lists the matches of a round robin, and plays those that its database lacks."""

import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from fieldcraft.brain.settings import FIELDS, Settings
from fieldcraft.core.errors import ArgumentError
from fieldcraft.core.progress import progress
from fieldcraft.lab.running.jobs import DEFAULT_TIMEOUT, MatchJob, Outcome, PackedLevel, digest_of, engine_digest
from fieldcraft.lab.running.runner import Runner
from fieldcraft.lab.tournament.database import Database
from fieldcraft.lab.tournament.entries import Entry
from fieldcraft.levels.level import Level
from fieldcraft.scenes.scene import Scene


class Pairing(NamedTuple):
    """The id is a hash of all that the match depends on, so a stale row is one whose id is no longer asked for."""

    id: str
    red: Entry
    blue: Entry
    level: PackedLevel
    seed: int


class Tournament:
    """Each pair plays each seed on each level twice, once from either side. Seeds count up from `settings.seed`."""

    def __init__(
        self,
        entries: Sequence[Entry],
        levels: Sequence[Level | Scene],
        settings: Settings,
        seeds: int,
        timeout: float = DEFAULT_TIMEOUT,
    ) -> None:
        if len(entries) < 2:
            raise ArgumentError("A tournament needs two teams or more. To play one against itself, name it twice.")
        if settings.seed + seeds - 1 > FIELDS["seed"].metadata["limits"][1]:
            raise ArgumentError(f"{seeds} seeds from {settings.seed} go past the largest. Set a smaller seed.")
        self.entries, self.settings, self.timeout = entries, settings, timeout
        self.levels = [PackedLevel.of(level) for level in {level._digest: level for level in levels}.values()]
        self.seeds = range(settings.seed, settings.seed + seeds)
        self._values = {name: value for name, value in vars(settings).items() if name != "seed"}
        self._setup = digest_of(engine_digest(), self._values)

    def __len__(self) -> int:
        return len(self.levels) * len(self.seeds) * len(self.entries) * (len(self.entries) - 1)

    def __iter__(self) -> Iterator[Pairing]:
        """A level at a time, since preparing one costs more than a match."""
        for level in self.levels:
            for seed in self.seeds:
                for red, blue in itertools.permutations(self.entries, 2):
                    timeout = self.timeout if red.entrant.is_python or blue.entrant.is_python else None
                    match = "m" + digest_of(red.digest, blue.digest, level.digest, self._setup, seed, timeout)[:15]
                    yield Pairing(match, red, blue, level, seed)

    def play(self, database: Database, runner: Runner) -> int:
        """Play and store what is missing. Returns how many that was."""
        missing, played = sum(not database.has(pairing.id) for pairing in self), 0
        if not missing:
            return 0
        with database.transaction():
            for entry in self.entries:
                database.add_team(entry.digest, entry.entrant)
            for level in self.levels:
                database.add_level(level)
            database.add_setup(self._setup, engine_digest(), self._values)
        playing: dict[int, Pairing] = {}

        def jobs() -> Iterator[MatchJob]:
            for pairing in self:
                if not database.has(pairing.id):
                    _, red, blue, level, seed = pairing
                    job = MatchJob(red.entrant, blue.entrant, level, self.settings, seed, self.timeout)
                    playing[id(job)] = pairing
                    yield job

        with progress("Matches", len(self), len(self) - missing) as advance:
            for finished in runner.play(jobs(), missing):
                with database.transaction():
                    for job, outcome in finished:
                        match, red, blue, level, seed = playing.pop(id(job))
                        keys = red.digest, blue.digest, level.digest, self._setup, seed, self.timeout
                        database.add_match(match, keys, outcome)
                for _ in finished:
                    advance()
                played += len(finished)
        return played

    def results(self, database: Database) -> Iterator[tuple[Pairing, Outcome]]:
        """In the order of the schedule, whatever the order of play."""
        return ((pairing, database.outcome(pairing.id)) for pairing in self)
