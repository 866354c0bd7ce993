"""Checks the bases, spawns and flag that a level marks, and has the rest placed."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import shapely
from shapely import MultiPolygon, Polygon

from fieldcraft.brain.settings import Settings
from fieldcraft.core.errors import LevelError
from fieldcraft.game.setup.distance_map import norms
from fieldcraft.game.setup.placing import Placement, Placer, around
from fieldcraft.levels.level import TEAMS, Level
from fieldcraft.levels.shapes import merged
from fieldcraft.primitives.geometry import Point
from fieldcraft.primitives.tables import Floats
from fieldcraft.scenes.points import inner_point

SPARE_SPAWNS = 1.6  # for each bot, where they are placed
_SPACINGS = (3.5, 2.1)  # of spawns, in radii; the second is for cramped levels


@dataclass(frozen=True)
class Marker:
    point: Any  # with two coordinates in a flat arena, and three in a linked one
    stand: Any  # the nearest point that a bot can stand on


@dataclass(frozen=True)
class Markers:
    bases: tuple[Marker, Marker]
    flag: Marker
    spawns: tuple[tuple[Point, ...], tuple[Point, ...]]
    ground: Polygon  # the connected part of the walking region that holds them all
    check: Callable[[Any, str, float], Marker]  # (point, what it is, from how far a bot can touch it)


class GivenMarkers:
    """The markers that a level has, checked. `region` is where a bot's centre may be."""

    def __init__(self, level: Level, region: MultiPolygon, settings: Settings) -> None:
        radius = settings.bot_radius * level.scale
        if region.is_empty:
            raise LevelError(
                f"{level.name}: there is no room anywhere for a bot of radius {settings.bot_radius:g} m. Lower "
                f"bot_radius, or check the level's scale, which is {level.scale:g} units in a metre."
            )
        self.level, self._check = level, (check := _MarkerCheck(level, region, settings.bot_radius))
        self._spawns = [
            [check.marker(point, f"a spawn of {team}", 2 * radius).stand for point in level.spawns.get(team, ())]
            for team in TEAMS
        ]
        self._marked: list[Marker | None] = []
        for team, own in zip(TEAMS, self._spawns, strict=True):
            point = level.bases.get(team, own[0] if own else None)
            self._marked.append(point and check.marker(point, f"{team}'s base", settings.return_distance * level.scale))
        point = inner_point(level, at, "flag_position")[:2] if (at := settings.flag_position) else level.flag
        self._marked.append(point and check.marker(point, "the flag", settings.pickup_distance * level.scale))
        self.ground = check.ground = check.ground or max(region.geoms, key=lambda part: part.area)
        self.has_bases = all(self._marked[:2])
        self.placer = Placer(level, self.ground, *(kept.stand if kept else None for kept in self._marked))

    def completed(self, placement: Placement, settings: Settings, ground: Polygon | None = None) -> Markers:
        """With the rest of the markers, and spawns, on all the ground or on a part that holds the placement."""
        level, ground = self.level, ground or self.ground
        red, blue, flag = (kept or Marker(at, at) for kept, at in zip(self._marked, placement, strict=True))
        radius = settings.bot_radius * level.scale
        reach = settings.pickup_distance * level.scale + radius if settings.mode == "ctf" else 0.0
        if self._marked[2] is None:
            flag = self._clear_of_spawns(flag, reach)
        teams = []
        for base, own in zip((red, blue), self._spawns, strict=True):
            # Spare spawns vary the opening. Without them, a hair's difference favours one side on every seed.
            wanted = max(settings.team_size, len(own)) if own else math.ceil(SPARE_SPAWNS * settings.team_size)
            points = _spawn_points(ground, base.stand, flag, reach, own, wanted, radius)
            if len(points) < settings.team_size:
                beyond = f", out of reach of the flag ({settings.pickup_distance:g} m)" if reach else ""
                raise LevelError(
                    f"{level.name}: there is room for only {len(points)} bots a side{beyond}. Lower team_size."
                )
            teams.append(points)
        return Markers((red, blue), flag, (teams[0], teams[1]), ground, self._check.marker)

    def _clear_of_spawns(self, flag: Marker, reach: float) -> Marker:
        """A placed flag gives way to the spawns that the level marks."""
        spawns = [*self._spawns[0], *self._spawns[1]]
        if all(math.dist(spawn, flag.point) >= reach for spawn in spawns):
            return flag
        free = self.ground.difference(shapely.MultiPoint(spawns).buffer(1.01 * reach))
        if free.is_empty:
            raise LevelError(f"{self.level.name}: there is no room for a flag out of reach of the spawns. Mark one.")
        point = nearest_in(free, flag.point)
        return Marker(point, point)


def shut_doors(level: Level) -> list[MultiPolygon]:
    return [merged(door.shape, door.name) for door in level.doors if not door.open]


def nearest_in(region: shapely.Geometry, point: Point) -> Point:
    x, y = shapely.shortest_line(region, shapely.Point(point)).coords[0]
    return x, y


class _MarkerCheck:
    """Checks markers one by one: each must be within reach, and connected with the first."""

    def __init__(self, level: Level, region: MultiPolygon, radius: float) -> None:
        self._level, self._parts, self._radius = level, shapely.get_parts(region), radius
        self.ground: Polygon | None = None
        self._first = ""  # the marker that the others must be connected with

    def marker(self, point: Point, what: str, reach: float) -> Marker:
        level, where = self._level, f"{what} at ({point[0]:g}, {point[1]:g})"
        ground = self.ground or self._parts[shapely.distance(self._parts, shapely.Point(point)).argmin()]
        stand = nearest_in(ground, point)
        way = shapely.LineString([point, stand]) if stand != point else shapely.Point(point)
        if math.dist(point, stand) >= reach or not level._see_through.covers(way):
            if not level.walkable.intersects(shapely.Point(point)):
                cause = "it is not on the floor"
            elif self.ground:
                rest = self._first or "the bases"
                cause = f"no way wide enough for a bot of radius {self._radius:g} m joins it to {rest}"
            else:
                cause = f"there is no room for a bot of radius {self._radius:g} m"
            raise LevelError(
                f"{level.name}: nobody can reach {where}: {cause}. The nearest point that bots can reach is "
                f"({stand[0]:.6g}, {stand[1]:.6g}); move it there, or open a way."
            )
        self.ground, self._first = ground, self._first or where
        return Marker(point, stand)


def _spawn_points(
    ground: Polygon, base: Point, flag: Marker, clear: float, given: Sequence[Point], count: int, radius: float
) -> tuple[Point, ...]:
    """The `given` points, then the free ones nearest to the base and `clear` of the flag: `count`, or all that fit."""
    chosen: tuple[Point, ...] = ()
    for spacing in _SPACINGS:
        if len(chosen) < count:
            chosen = _spaced(ground, base, flag, clear, given, count, spacing * radius)
    return chosen


def _spaced(
    ground: Polygon, base: Point, flag: Marker, clear: float, given: Sequence[Point], count: int, spacing: float
) -> tuple[Point, ...]:
    reach, chosen = spacing * (math.sqrt(count) + 1), list(given[:count])
    while len(chosen) < count:
        candidates = _candidates(around(ground, base, reach), base, flag.stand, spacing)
        for x, y in candidates[norms(candidates - flag.point) >= clear].tolist():
            if len(chosen) < count and all(math.dist((x, y), other) >= 0.99 * spacing for other in chosen):
                chosen.append((x, y))
        if reach >= np.abs(np.subtract(ground.bounds, (*base, *base))).max():
            break
        reach *= 2
    return tuple(chosen)


def _candidates(near: Polygon, base: Point, flag: Point, spacing: float) -> Floats:
    """A lattice that faces the flag, so that symmetric bases get symmetric teams; then the outline, for corridors."""
    corners = shapely.get_coordinates(near.segmentize(spacing / 4))
    steps = min(200, math.ceil(np.abs(corners - base).max() / spacing))
    ahead = np.subtract(flag, base) / math.dist(flag, base) if flag != base else np.array([1.0, 0.0])
    along, across = np.mgrid[-steps : steps + 1, -steps : steps + 1].reshape(2, -1)
    order = np.lexsort((across, -along, np.abs(along), along**2 + across**2))
    lattice = base + spacing * (along[order, None] * ahead + across[order, None] * np.array([-ahead[1], ahead[0]]))
    outline = corners[np.argsort(((corners - base) ** 2).sum(axis=1), kind="stable")]
    return np.concatenate([lattice[shapely.intersects_xy(near, *lattice.T)], outline])
