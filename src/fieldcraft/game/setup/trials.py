"""Chooses the fairest of several placements of the markers, by playing `regular` against itself on them.

Equal walks to the flag do not make a level even: the side that stands in the open as the other files round a corner
wins nearly always. So placements race, as in best-arm identification: the one that may still be fairest plays on, and
a new one enters when none looks fair. The budget counts ticks and faces, never time, and the seeds are fixed, so the
choice is the same on every machine.
"""

import contextlib
import hashlib
import heapq
import itertools
import math
import struct
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from shapely import MultiPolygon

from fieldcraft.brain.blackboard import OVER
from fieldcraft.brain.event_log import FRAME
from fieldcraft.brain.rule_files.team import load_team
from fieldcraft.brain.settings import Settings, gather_settings
from fieldcraft.core.cache import cache_directory, fetch, keep
from fieldcraft.core.digests import source_digest
from fieldcraft.core.errors import LevelError
from fieldcraft.game.setup.first_contact import promising
from fieldcraft.game.setup.flat_arena import FlatArena
from fieldcraft.game.setup.markers import GivenMarkers
from fieldcraft.game.setup.opening import new_context, new_world
from fieldcraft.game.setup.placing import Placement
from fieldcraft.game.simulation.tick import RUN_TICKS, MatchContext
from fieldcraft.navmesh.mesh import NONE, Mesh
from fieldcraft.navmesh.surfaces import walking_mesh
from fieldcraft.paths.field_dstar.route import field_spacing

_TEAM = "regular"
_FIRST_SEED = 2**40  # far from the seeds that users measure a level on
_STRIDE, _MOST_TICKS = 20, 600  # of a trial
_ROUND, _ENOUGH = 3, 200  # trials
_DEVIATION = 0.35  # of a trial's score
_TOLERANCE = 0.025  # of red's share of the wins
_PROMISING, _LOOKS = 0.15, 6  # an unevenness, and how many placements are looked at in search of a lower one
_MOST_FACES = 40_000  # in the area of play
_BUDGET = 62_000  # ticks. The rest of the work counts as these many:
_A_TRIAL, _A_PLACEMENT, _A_CONTENDER = 30, 450, 300
_A_FACE_PLACED, _A_FACE_ENTERED, _A_FACE_BUILT = 0.07, 0.2, 0.7


def fairest_placement(given: GivenMarkers, settings: Settings, mesh: Mesh, seeing: Mesh) -> Placement:
    """Trials are played with the default settings, so that changing a setting does not move the markers."""
    placements = given.placer.placements()
    if given.has_bases or settings.mode != "ctf":
        return next(placements)
    code = source_digest(__name__), load_team(_TEAM).sources[0].text
    facts = given.level._digest, settings.bot_radius, settings.flag_position, code
    path = cache_directory() / "markers" / f"{hashlib.sha256(ascii(facts).encode()).hexdigest()[:32]}.bin"
    if (kept := fetch(path)) is not None:
        return Placement(*struct.iter_unpack("<2d", kept))
    best = next(placements)
    if len(mesh.weights) <= _MOST_FACES or _share_in_play(given) * len(mesh.weights) <= _MOST_FACES:
        if (second := next(placements, None)) is None:
            return best
        plain = gather_settings(None, {"bot_radius": settings.bot_radius})
        best = _Race(given, itertools.chain([best, second], placements), plain, mesh, seeing).winner() or best
    keep(path, struct.pack("<6d", *itertools.chain(*best)))
    return best


def _share_in_play(given: GivenMarkers) -> float:
    return given.placer.area.area / given.ground.area


class _Contender:
    """A placement, and the trials played on it so far."""

    def __init__(self, given: GivenMarkers, placement: Placement, settings: Settings, mesh: Mesh, seeing: Mesh) -> None:
        self.placement, self._settings, self._scale = placement, settings, given.level.scale
        markers = given.completed(placement, settings, given.placer.area)
        self._arena = FlatArena(given.level, settings, markers, mesh, seeing)
        self._teams = load_team(_TEAM), load_team(_TEAM)
        self._context: MatchContext | None = None
        self.trials, self._total = 0, 0.0

    def bias(self, errors: float) -> float:
        """How far red's share of the wins seems to be from a half, plus that many standard errors."""
        return abs(self._total / self.trials - 0.5) + errors * _DEVIATION / math.sqrt(self.trials)

    def play(self, seed: int) -> int:
        """One more trial. Returns its ticks.

        It ends once half the bots are dead and nobody has the flag. What is left of each side then foretells the
        winner, in half the ticks and with less variance than playing on.
        """
        settings = replace(self._settings, seed=seed)
        world = new_world(self._arena, self._teams, settings, self._scale, False)
        situation, bots, size = world.situation[0], world.bots, settings.team_size
        self._context = self._context or new_context(self._arena, self._teams, situation)
        frames, alive = np.empty((0, 2 * size), FRAME), bots["alive"]
        while situation.phase != OVER and situation.tick < _MOST_TICKS:
            RUN_TICKS.call(world, self._context, frames, _STRIDE)
            if np.count_nonzero(alive) <= size and situation.carrier == NONE:
                break
        if situation.phase == OVER:
            lead = {0: 1.0, 1: -1.0}.get(int(world.referee[0].winner), 0.0)
        else:
            worth = (alive * (1.0 + bots["health"] / settings.max_health)).tolist()
            margin = 2.0 * (math.fsum(worth[:size]) - math.fsum(worth[size:]))
            lead = margin / math.sqrt(1.0 + margin * margin)
        self.trials, self._total = self.trials + 1, self._total + (1.0 + lead) / 2
        return int(situation.tick)


class _Race:
    """Shares the budget out among the placements."""

    def __init__(
        self, given: GivenMarkers, placements: Iterator[Placement], settings: Settings, mesh: Mesh, seeing: Mesh
    ) -> None:
        self._given, self._placements, self._settings = given, placements, settings
        self._mesh, self._seeing = mesh, seeing
        self._waiting: list[tuple[float, Placement]] = []  # a heap, the least uneven first
        self._contenders: list[_Contender] = []
        self._spent = 0.0

    def winner(self) -> Placement | None:
        """None if the level is too cramped for trials."""
        given, share = self._given, _share_in_play(self._given)
        if share < 0.7:  # distance fields over the rest would be wasted
            spacing = field_spacing(MultiPolygon([given.ground]))
            self._mesh = walking_mesh(given.level, MultiPolygon([given.placer.area]), spacing)
            self._spent += _A_FACE_BUILT * len(self._mesh.weights)
        seeds = itertools.count(_FIRST_SEED)
        with contextlib.suppress(LevelError):  # two teams of the default size do not fit
            while self._spent < _BUDGET and (contender := self._next()):
                self._spent += sum(contender.play(next(seeds)) + _A_TRIAL for _ in range(_ROUND))
        return min(self._contenders, key=lambda each: each.bias(1.5)).placement if self._contenders else None

    def _next(self) -> _Contender | None:
        """The one to play on, or None if one is proven."""
        if self._contenders and self._spent > 0.9 * _BUDGET:  # too late to prove a new one
            return min(self._contenders, key=lambda each: each.bias(0.0))
        best = min(self._contenders, key=lambda each: each.bias(-1.5), default=None)
        if best is None or best.bias(-1.5) > _TOLERANCE:
            return self._enter() or best
        return best if best.trials < _ENOUGH else None

    def _enter(self) -> _Contender | None:
        """The most promising of the placements seen so far and a few more."""
        given, faces = self._given, len(self._mesh.weights)
        reach = self._settings.shoot_range * given.level.scale
        for placement in itertools.islice(self._placements, _LOOKS):
            self._spent += _A_PLACEMENT + _A_FACE_PLACED * faces
            for promise in promising(given.placer, placement, reach, self._seeing):
                heapq.heappush(self._waiting, promise)
            if self._waiting[0][0] < _PROMISING:
                break
        if not self._waiting:
            return None
        self._spent += _A_CONTENDER + _A_FACE_ENTERED * faces
        _, placement = heapq.heappop(self._waiting)
        self._contenders.append(_Contender(given, placement, self._settings, self._mesh, self._seeing))
        return self._contenders[-1]
