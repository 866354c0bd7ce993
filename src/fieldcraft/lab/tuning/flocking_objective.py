"""Judges the weights of `particles` flocking by how groups with bodies cross a level."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from fieldcraft.brain.settings import FORMAT_VERSION, TICK_SECONDS
from fieldcraft.core.digests import source_digest
from fieldcraft.core.files import PathLike
from fieldcraft.crowd.crowd import Crowd
from fieldcraft.lab.running.jobs import digest_of
from fieldcraft.lab.statistics import bootstrap, mean_of, widened
from fieldcraft.lab.tuning.search import ParameterRange, TrainingPlan, Validation
from fieldcraft.lab.walking_trials import draw_ends, group_distances
from fieldcraft.paths.navigator import Navigator
from fieldcraft.primitives.tables import Floats
from fieldcraft.scenes.points import Coordinates, outer_points

# lateness: the time until all have arrived, over that of a lone walker on the best route, less 1.
# spread: the mean distance to the centroid, over that in a disc of as many bots at the separation distance.
# crowding: the mean share of the separation distance that the nearest neighbour is short of.
# jitter: the mean change in a bot's acceleration from one tick to the next, in top speeds a second.
# The weights make the parts vary by about as much as each other over the range that is searched.
PARTS = {"lateness": 2.0, "spread": 1.0, "crowding": 4.0, "jitter": 1.0}

_WEIGHTS = np.array(list(PARTS.values()))
_HIGHEST = {"attraction": 2.0, "repulsion": 2.0, "alignment": 1.0}
_GROUP_SIZES = (5, 8, 12)
_PATIENCE = 3.0  # times the lone walker's time
_DISC = 0.35  # the mean distance to the centroid of n points a unit apart in a disc is about this × √n


class _Trip(NamedTuple):
    nav: Navigator
    starts: list[Coordinates]
    goal: Coordinates
    seconds: float  # for a lone walker


def _is_in_view(nav: Navigator, start: Coordinates, end: Coordinates) -> bool:
    """On a scene, a look along the floor would graze it, so a straight walk stands in."""
    return nav.raycast(start, end, sight=len(start) == 2) is None


class FlockingObjective:
    def __init__(self, plan: TrainingPlan) -> None:
        self._plan, settings = plan, plan.settings
        self._navs, self._test_navs = (
            [Navigator(level, settings.bot_radius * level.scale) for level in levels]
            for levels in (plan.levels, plan.test_levels)
        )
        self.space: Mapping[str, ParameterRange] = {
            name: ParameterRange(getattr(settings, name), 0.0, max(high, getattr(settings, name)))
            for name, high in _HIGHEST.items()
        }
        terms = " + ".join(f"{weight:g} × {name}" for name, weight in PARTS.items())
        self.statement = f"{terms}, with avoidance on; lower is better"
        self.digest = digest_of(source_digest(__name__), plan.facts)

    def warnings(self) -> list[str]:
        return []

    def train(self, candidates: Sequence[Mapping[str, float]], generation: int) -> list[float]:
        trips = self._trips(self._navs, self._plan.seeds_of(generation))
        return [float((self._parts(trips, values) @ _WEIGHTS).mean()) for values in candidates]

    def test(self, values: Mapping[str, float]) -> Validation:
        trips = self._trips(self._test_navs, self._plan.seeds_of(None))
        before = self._parts(trips, {name: weight.start for name, weight in self.space.items()})
        after = self._parts(trips, values)
        parts = {name: (float(before[:, k].mean()), float(after[:, k].mean())) for k, name in enumerate(PARTS)}
        costs = before @ _WEIGHTS, after @ _WEIGHTS
        gain, by_level = bootstrap(costs[0] - costs[1]), (costs[0] - costs[1]).reshape(len(self._test_navs), -1)
        wider = widened(gain, mean_of(by_level.mean(axis=1))) if len(by_level) > 1 else None
        return Validation(bootstrap(costs[0]), bootstrap(costs[1]), gain, len(trips), parts, wider)

    def text(self, values: Mapping[str, float], out: PathLike) -> str:
        lines = [f"# Tuned for {self.statement}.", f"version = {FORMAT_VERSION}", 'flocking = "particles"']
        return "\n".join([*lines, *(f"{name} = {value!r}" for name, value in values.items())]) + "\n"

    def _trips(self, navs: Sequence[Navigator], seeds: Sequence[int]) -> list[_Trip]:
        return [self._trip(nav, seed, _GROUP_SIZES[(k + seed) % 3]) for k, nav in enumerate(navs) for seed in seeds]

    def _trip(self, nav: Navigator, seed: int, size: int) -> _Trip:
        """The group starts scattered about a point, each member in sight of it."""
        (start, goal), settings, scale = draw_ends(nav, seed), self._plan.settings, nav.level.scale
        reach, lots = 0.6 * settings.separation_distance * scale * math.sqrt(size), np.random.default_rng(seed)
        starts = [start]
        for p in map(tuple, (start + outer_points(nav.level, lots.uniform(-reach, reach, (40 * size, 2)))).tolist()):
            is_free = all(math.dist(p, other) > 2.5 * nav.radius for other in starts)
            if len(starts) < size and is_free and nav.reachable(start, p) and _is_in_view(nav, start, p):
                starts.append(p)
        starts += [start] * (2 - len(starts))  # a cell too small for two: bodies push apart
        return _Trip(nav, starts, goal, max(TICK_SECONDS, nav.path(start, goal).cost / (settings.speed * scale)))

    def _parts(self, trips: Sequence[_Trip], values: Mapping[str, float]) -> Floats:
        return np.array([self._walk(trip, values) for trip in trips])

    def _walk(self, trip: _Trip, values: Mapping[str, float]) -> tuple[float, float, float, float]:
        settings, scale = self._plan.settings, trip.nav.level.scale
        separation, speed = settings.separation_distance * scale, settings.speed * scale
        crowd = Crowd(
            trip.nav, flocking="particles", avoidance=True, separation_distance=separation, budget=None, **values
        )
        for start in trip.starts:
            crowd.set_goal(crowd.add(start, speed=speed, group=0), trip.goal)
        track, travel = [crowd.positions], 0
        while len(track) < 4 or (len(track) * TICK_SECONDS < _PATIENCE * trip.seconds and not crowd.arrived.all()):
            crowd.step(TICK_SECONDS)
            track.append(crowd.positions)
            travel += not crowd.arrived.any()
        # Shape is judged on the way only: at the goal they all press together, whatever the weights.
        way = np.array(track[: max(4, travel)])
        to_centroid, to_nearest = group_distances(way, np.ones(way.shape[:2], np.bool_))
        return (
            (len(track) - 1) * TICK_SECONDS / trip.seconds - 1,
            to_centroid.mean() / (_DISC * math.sqrt(len(trip.starts)) * separation),
            np.maximum(0, 1 - to_nearest / separation).mean(),
            np.linalg.norm(np.diff(way, 3, axis=0), axis=2).mean() / (speed * TICK_SECONDS**2),
        )
