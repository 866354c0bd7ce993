"""Places missing bases and a missing flag: far apart, with room round them, the flag equally far from both.

Distance fields over a fine mesh find the places; true paths then even out what the fields' interpolation got wrong.
"""

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import shapely
from numpy.typing import ArrayLike, NDArray
from shapely import MultiPolygon, Polygon

from fieldcraft.game.setup.distance_map import ROOMY, DistanceMap, norms, point_of
from fieldcraft.levels.level import Level
from fieldcraft.navmesh.queries import snapped
from fieldcraft.paths.navigator import Navigator
from fieldcraft.paths.route import Route
from fieldcraft.paths.shortest import ExactPlanner
from fieldcraft.primitives.geometry import Point
from fieldcraft.primitives.tables import Floats

APART = 112.0  # metres on foot: the limit of 120, less the error of a field
FAR_ENOUGH = 0.84  # the walk between the bases, as a share of that in the first placement
_LEAST_SHARES = (FAR_ENOUGH,) * 40 + (0.7,) * 15 + (0.6,) * 15  # of it, in each attempt at another placement
_SHORTLIST = 50  # spots whose clearance is measured
_NOVEL = 1.0  # metres from an earlier base, if it is roomy
_MIRRORED_AREA = 8.0  # in squares of APART: a larger level is only looked at round its centre
_MATRICES = ([[-1, 0], [0, -1]], [[-1, 0], [0, 1]], [[1, 0], [0, -1]], [[0, 1], [1, 0]], [[0, -1], [-1, 0]])
_WORTH_SHARING = 40_000  # faces: paths are then found on the fields' mesh, since one of their own takes long to make
_SLACK = 0.002  # of the ground's area, or of its size, by which a symmetry may miss


class Placement(NamedTuple):
    red: Point
    blue: Point
    flag: Point


class Placer:
    """Finds ways to place the markers that are None. Those given stay as they are."""

    def __init__(self, level: Level, ground: Polygon, red: Point | None, blue: Point | None, flag: Point | None):
        self._level, self._ground, self._given = level, ground, (red, blue, flag)
        self._apart = APART * level.scale

    def placements(self) -> Iterator[Placement]:
        """The one with the bases furthest apart, and then others, each as unlike those before as may be.

        There is only one if both bases are given, or if the level's symmetry makes it fair.
        """
        red, blue, flag = self._given
        if red and blue and flag:
            yield Placement(red, blue, flag)
        elif self._ground.area < _MIRRORED_AREA * self._apart**2 and (
            placed := _place_by_symmetry(self._level, self._ground, red, blue, flag)
        ):
            yield Placement(*placed)
        else:
            yield self._evened(*self._first_bases)
            if not (red and blue):
                yield from itertools.starmap(self._evened, self._other_bases())

    def routes(self, placement: Placement) -> list[Floats]:
        """From the flag to each base."""
        return [self._nav.path(placement.flag, base, snap=True, partial=True).points for base in placement[:2]]

    def length(self, placement: Placement) -> float:
        """Of the walk from base to base."""
        return self._distances.length(placement.red, placement.blue)

    @cached_property
    def longest(self) -> float:
        """That `length` in the first placement."""
        return min(self._apart, self._distances.length(*self._first_bases))

    def can_shift(self, towards_blue: bool) -> bool:
        """Whether the flag may move that way, which the base behind it must follow."""
        return self._given[2] is None and self._given[0 if towards_blue else 1] is None

    def shifted(self, placement: Placement, towards_blue: bool, base: Floats, flag: Floats) -> Placement:
        """With the flag, and the base behind it, near these points."""
        moved = point_of(base)
        red, blue = (moved, placement.blue) if towards_blue else (placement.red, moved)
        return self._evened(red, blue, point_of(flag))

    @cached_property
    def _anchor(self) -> Point:
        return next(filter(None, self._given), None) or _central_point(self._ground, self._apart)

    @cached_property
    def area(self) -> Polygon:
        """The part of the ground that holds every placement."""
        several = sum(point is not None for point in self._given) > 1
        return self._ground if several else around(self._ground, self._anchor, 1.2 * self._apart)

    @cached_property
    def _distances(self) -> DistanceMap:
        return DistanceMap(self._level, self.area)

    @cached_property
    def _nav(self) -> Navigator:
        return Navigator(Level(self.area, terrain=self._level.terrain))  # it is shrunk already

    @cached_property
    def _planner(self) -> ExactPlanner:
        return ExactPlanner(self._distances.mesh, False)

    def _route(self, start: Point, goal: Point) -> Route:
        mesh = self._distances.mesh
        if self._level.terrain or len(mesh.weights) < _WORTH_SHARING:
            return self._nav.path(start, goal, snap=True)
        return self._planner.route(snapped(mesh, start), snapped(mesh, goal))

    @cached_property
    def _first_bases(self) -> tuple[Point, Point]:
        (red, blue, flag), distances, apart = self._given, self._distances, self._apart
        if flag is None:
            red = red or distances.far_from(self._anchor, apart if blue else apart / 2)
            return red, blue or distances.far_from(red, apart)
        if red is None and blue is None:
            return distances.pair_around(flag, apart / 2)
        other = distances.opposite(self._anchor, flag, apart)
        return red or other, blue or other

    def _other_bases(self) -> Iterator[tuple[Point, Point]]:
        """Each free base is the roomy spot that is furthest from all earlier ones, among those that suit."""
        (red, blue, flag), distances = self._given, self._distances
        spots, first, longest = distances.spots, self._first_bases, self.longest
        novelty = np.minimum(*(norms(spots - base) for base in first))
        to_flag = distances.costs_from(flag) if flag else None
        reaches = np.maximum(*map(distances.lengths_from, first))  # about the longest walk from each spot
        central = distances.lengths_from(self._anchor) <= (0.5 if flag else 0.7) * self._apart

        def pick(suits: NDArray[np.bool_]) -> Point | None:
            scores = np.where(suits, novelty, 0.0)
            best = np.argsort(-scores, kind="stable")[:_SHORTLIST]
            scores = scores[best] * distances.clearance(spots[best]) / (ROOMY * self._level.scale)
            if scores.max() < _NOVEL * self._level.scale:
                return None
            spot = point_of(spots[best[scores.argmax()]])
            np.minimum(novelty, norms(spots - spot), out=novelty)
            return spot

        start = None
        for attempt, share in enumerate(_LEAST_SHARES):
            shortest = longest * share
            suits = central & (reaches >= shortest if to_flag is None else to_flag >= shortest / 2)
            start = red or blue or (start if attempt % 2 else pick(suits))  # twice, as each needs a distance field
            if not start:
                continue
            lengths = distances.lengths_from(start)
            suits = (shortest <= lengths) & (lengths <= self._apart)
            if to_flag is not None:
                wanted = to_flag[distances.nearest_spot(start)]
                suits &= (1.03 * wanted <= to_flag) & (to_flag <= 1.15 * wanted)
            if end := pick(suits):
                yield (end, start) if blue else (start, end)

    def _evened(self, red: Point, blue: Point, guess: Point | None = None) -> Placement:
        """Moves the flag, or else a free base, until the true paths to the flag cost the same."""
        flag = self._given[2]
        if flag is None:
            flag = guess or self._distances.midway(red, blue)
            for _ in range(6):
                to_red, to_blue = self._route(flag, red), self._route(flag, blue)
                longer = max(to_red, to_blue, key=lambda route: route.cost)
                flag = _walk(longer.points, abs(to_red.cost - to_blue.cost) / 2 / max(longer.cost, 1e-300))
            return Placement(red, blue, flag)
        pair = [red, blue]
        for _ in range(4):
            routes = [self._route(base, flag) for base in pair]
            far = int(routes[1].cost > routes[0].cost)
            if self._given[far] is None:
                pair[far] = _walk(routes[far].points, 1 - routes[1 - far].cost / max(routes[far].cost, 1e-300))
        return Placement(pair[0], pair[1], flag)


def _place_by_symmetry(
    level: Level, ground: Polygon, red: Point | None, blue: Point | None, flag: Point | None
) -> tuple[Point, Point, Point] | None:
    """The bases as each other's image and the flag as its own, if the level and the markers that it has allow that."""
    near, apart = 0.5 * level.scale, APART * level.scale
    for symmetry in symmetries(level, ground):
        if any(a and b and math.dist(symmetry.image(a), b) > near for a, b in ((red, blue), (flag, flag))):
            continue
        flags = np.array([flag]) if flag else symmetry.fixed_points(ground, near)
        if not len(flags):
            continue
        distances = DistanceMap(level, ground)
        middle = point_of(flags[np.argmax(distances.clearance(flags) - 0.1 * norms(flags - symmetry.centre))])
        base = red or blue or distances.far_from_image(middle, symmetry.image(distances.spots), apart / 2)
        twin = point_of(symmetry.image(base))
        if math.dist(base, twin) >= math.dist(base, middle) > 0 and ground.intersects(shapely.Point(twin)):
            return red or (twin if blue else base), blue or twin, middle
    return None


@dataclass(frozen=True)
class Symmetry:
    centre: Floats
    matrix: Floats

    def image(self, points: ArrayLike) -> Floats:
        return np.asarray(self.centre + np.subtract(points, self.centre) @ self.matrix)

    def fixed_points(self, ground: Polygon, step: float) -> Floats:
        """Points of the ground that are their own image, about `step` apart."""
        reach = norms(np.subtract(ground.bounds[2:], self.centre))
        along = step * np.arange(-int(reach / step), int(reach / step) + 1)[:, None]
        points = self.centre + along * (np.array([1.0, 0.5]) @ (np.eye(2) + self.matrix) / 2)
        return np.unique(points[shapely.intersects_xy(ground, *points.T)], axis=0)


def symmetries(level: Level, ground: Polygon) -> Iterator[Symmetry]:
    """The half turn and then the mirrors that leave the ground, its pits and its terrain as they are."""
    centre, size = np.reshape(ground.bounds, (2, 2)).mean(axis=0), ground.area**0.5
    middle = shapely.get_coordinates(ground.centroid)[0]
    by_cost: dict[float, list[MultiPolygon]] = {}
    for shape, cost in level.terrain:
        by_cost.setdefault(cost, []).append(shape)
    for matrix in _MATRICES:
        symmetry = Symmetry(centre, np.array(matrix, float))
        if norms(symmetry.image(middle) - middle) > _SLACK * size:
            continue  # which spares most levels the overlays
        shapes = [ground, level._seen_over, *map(shapely.union_all, by_cost.values())]
        misfits = (shape.symmetric_difference(shapely.transform(shape, symmetry.image)).area for shape in shapes)
        if all(misfit <= _SLACK * ground.area for misfit in misfits):
            yield symmetry


def _walk(points: Floats, share: float) -> Point:
    if len(points) > 1:
        points = shapely.get_coordinates(shapely.LineString(points).interpolate(share, normalized=True))
    return point_of(points[0])


def _central_point(ground: Polygon, size: float) -> Point:
    """A point of the ground near its middle; on a large level, one with much ground close by."""
    middle = shapely.get_coordinates(ground.centroid)[0]
    tries = shapely.points([middle + size * np.array([x, y]) for x in (0, -1, 1) for y in (0, -1, 1)])
    starts = [point_of(row) for row in shapely.get_coordinates(shapely.shortest_line(ground, tries))[::2]]
    if ground.area < size * size:
        return starts[0]
    return max(starts, key=lambda start: round(around(ground, start, size / 2).area / (size * size), 1))


def around(ground: Polygon, point: Point, reach: float) -> Polygon:
    """The ground within `reach` of the point along each axis, and connected with it there."""
    window = shapely.box(point[0] - reach, point[1] - reach, point[0] + reach, point[1] + reach)
    parts = [part for part in shapely.get_parts(ground.intersection(window)) if isinstance(part, Polygon)]
    return min(parts, key=shapely.Point(point).distance)
