"""Plays a team against itself many times over, so that whatever difference remains is the level's."""

import logging
import time
from collections import Counter
from dataclasses import replace
from typing import Any

import numpy as np

from fieldcraft.brain.settings import Settings
from fieldcraft.core.errors import TeamError
from fieldcraft.core.intervals import Estimate, wilson
from fieldcraft.game.match import Match
from fieldcraft.levels.level import TEAMS
from fieldcraft.primitives.tables import Floats, Ints
from fieldcraft.replay.capture import capture
from fieldcraft.replay.recording import Recording
from fieldcraft.tactics.analysis import Analysis
from fieldcraft.tactics.spatial.scores import spots_at
from fieldcraft.viewer.hill import hill_history

_QUIET_SECONDS = 5.0  # between two lines of progress


class SelfPlay:
    """Arrays are indexed by side, and then by spot of the analysis."""

    def __init__(self, analysis: Analysis, team: str, settings: Settings, matches: int) -> None:
        self.matches, self.first_seed, self._analysis = matches, settings.seed, analysis
        self.wins, self.first_kills, self.first_pickups = np.zeros((3, 2), int)
        self.reasons: Counter[str] = Counter()
        self.seconds = 0.0
        self.held: list[Floats] = []  # on the hill: each match's seconds, indexed [zone, side]
        self.presence = np.zeros((2, len(analysis.spots)))  # seconds that living bots spent there
        self.deaths = np.zeros((2, len(analysis.spots)), int)
        self.death_points: list[tuple[Any, ...]] = []  # the side, and exactly where in the inner frame
        told = time.monotonic()
        for number in range(matches):
            seed = (settings.seed + number) % 2**63
            match = Match(analysis.level, team, team, record=True, **vars(replace(settings, seed=seed)))
            if fault := match.run().fault:
                raise TeamError(
                    f"The team forfeited the match of seed {seed}, which says nothing of the level. {fault}"
                )
            self._add(capture(match))
            if time.monotonic() - told > _QUIET_SECONDS:
                told = time.monotonic()
                logging.getLogger("fieldcraft").info("Played %d of %d matches.", number + 1, matches)

    def _add(self, recording: Recording) -> None:
        frames, header, result = recording.frames, recording.header, recording.header["result"]
        size, spots = frames["x"].shape[1] // 2, self.deaths.shape[1]
        self.team = recording.team_names[0]
        self.reasons[result["reason"]] += 1
        self.seconds += recording.ticks * header["tick_seconds"]
        if hill := hill_history(recording):
            self.held.append(hill.held)
        if result["winner"]:
            self.wins[TEAMS.index(result["winner"])] += 1
        for kind, tally in (("kill", self.first_kills), ("pickup", self.first_pickups)):
            events = recording.events(kind)
            first = set((events["bot"][events["tick"] == events["tick"][:1]] // size).tolist())
            if len(first) == 1:  # when both sides strike on one tick, neither was first
                tally[first.pop()] += 1

        places, kills = recording.points("frames"), recording.events("kill")
        for side in range(2):
            own = slice(side * size, (side + 1) * size)
            trodden = self._spots(places[:, own][frames["health"][:, own] > 0])
            self.presence[side] += header["tick_seconds"] * np.bincount(trodden, minlength=spots)
            fell = places[kills["tick"], kills["other"]][kills["other"] // size == side]
            self.deaths[side] += np.bincount(self._spots(fell), minlength=spots)
            self.death_points += [(side, *point) for point in fell.tolist()]

    def _spots(self, points: Floats) -> Ints:
        return spots_at(self._analysis._graph, self._analysis._walking, points)

    @property
    def draws(self) -> int:
        return self.matches - int(self.wins.sum())

    def win_rate(self, side: int) -> Estimate:
        """Of all the matches, draws included."""
        return wilson(int(self.wins[side]), self.matches)

    def share(self, side: int) -> Estimate:
        """Of the matches that were decided."""
        return wilson(int(self.wins[side]), int(self.wins.sum()))
