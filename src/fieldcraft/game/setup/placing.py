"""Places missing bases and a missing flag: far apart, with room round them, the flag equally far from both.

Distance fields over a fine mesh find the places; true paths then even out what the fields' interpolation got wrong.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import shapely
from numpy.typing import ArrayLike
from shapely import MultiPolygon, Polygon

from fieldcraft.levels.level import Level
from fieldcraft.navmesh.mesh import NONE, Mesh, centroids
from fieldcraft.navmesh.surfaces import spacing_for, walking_mesh
from fieldcraft.paths.field_dstar.route import solve_field
from fieldcraft.paths.navigator import Navigator
from fieldcraft.primitives.geometry import Point
from fieldcraft.primitives.tables import Floats

_APART = 112.0  # metres on foot: the limit of 120, less the error of a field
_ROOMY = 3.0  # metres from any wall
_FACES = 2000
_MIRRORED_AREA = 8.0  # in squares of _APART: a larger level is only looked at round its centre
_MATRICES = ([[-1, 0], [0, -1]], [[-1, 0], [0, 1]], [[1, 0], [0, -1]], [[0, 1], [1, 0]], [[0, -1], [-1, 0]])
_SLACK = 0.002  # of the ground's area, or of its size, by which a symmetry may miss


def place_fairly(
    level: Level, ground: Polygon, red: Point | None, blue: Point | None, flag: Point | None
) -> tuple[Point, Point, Point]:
    """Red's base, blue's base and the flag. Those given stay as they are."""
    given = [point for point in (red, blue, flag) if point]
    apart = _APART * level.scale
    if ground.area < _MIRRORED_AREA * apart**2 and (placed := _place_by_symmetry(level, ground, red, blue, flag)):
        return placed
    anchor = given[0] if given else _central_point(ground, apart)
    ground = ground if len(given) > 1 else around(ground, anchor, 1.2 * apart)
    distances, nav = DistanceMap(level, ground), Navigator(Level(ground, terrain=level.terrain))  # it is shrunk already
    if flag is None:
        red = red or distances.far_from(anchor, apart if blue else apart / 2)
        blue = blue or distances.far_from(red, apart)
        flag = distances.midway(red, blue)
        for _ in range(6):
            to_red, to_blue = nav.path(flag, red, snap=True), nav.path(flag, blue, snap=True)
            longer = max(to_red, to_blue, key=lambda route: route.cost)
            flag = _walk(longer.points, abs(to_red.cost - to_blue.cost) / 2 / max(longer.cost, 1e-300))
        return red, blue, flag

    bases = [red, blue]
    free = [base is None for base in bases]
    if red is None and blue is None:
        pair = list(distances.pair_around(flag, apart / 2))
    else:
        pair = [base or distances.opposite(anchor, flag, apart) for base in bases]
    for _ in range(4):
        routes = [nav.path(base, flag, snap=True) for base in pair]
        far = int(routes[1].cost > routes[0].cost)
        if free[far]:
            pair[far] = _walk(routes[far].points, 1 - routes[1 - far].cost / max(routes[far].cost, 1e-300))
    return pair[0], pair[1], flag


def _place_by_symmetry(
    level: Level, ground: Polygon, red: Point | None, blue: Point | None, flag: Point | None
) -> tuple[Point, Point, Point] | None:
    """The bases as each other's image and the flag as its own, if the level and the markers that it has allow that."""
    near, apart = 0.5 * level.scale, _APART * level.scale
    for symmetry in symmetries(level, ground):
        if any(a and b and math.dist(symmetry.image(a), b) > near for a, b in ((red, blue), (flag, flag))):
            continue
        flags = np.array([flag]) if flag else symmetry.fixed_points(ground, near)
        if not len(flags):
            continue
        distances = DistanceMap(level, ground)
        middle = _point(flags[np.argmax(distances.clearance(flags) - 0.1 * np.hypot(*(flags - symmetry.centre).T))])
        base = red or blue or distances.far_from_image(middle, symmetry, apart / 2)
        twin = _point(symmetry.image(base))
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
        reach = np.hypot(*np.subtract(ground.bounds[2:], self.centre))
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
        if np.hypot(*(symmetry.image(middle) - middle)) > _SLACK * size:
            continue  # which spares most levels the overlays
        shapes = [ground, level.pits, *map(shapely.union_all, by_cost.values())]
        misfits = (shape.symmetric_difference(shapely.transform(shape, symmetry.image)).area for shape in shapes)
        if all(misfit <= _SLACK * ground.area for misfit in misfits):
            yield symmetry


def _walk(points: Floats, share: float) -> Point:
    if len(points) > 1:
        points = shapely.get_coordinates(shapely.LineString(points).interpolate(share, normalized=True))
    return _point(points[0])


def _point(row: Floats) -> Point:
    return float(row[0]), float(row[1])


def _central_point(ground: Polygon, size: float) -> Point:
    """A point of the ground near its middle; on a large level, one with much ground close by."""
    middle = shapely.get_coordinates(ground.centroid)[0]
    tries = shapely.points([middle + size * np.array([x, y]) for x in (0, -1, 1) for y in (0, -1, 1)])
    starts = [_point(row) for row in shapely.get_coordinates(shapely.shortest_line(ground, tries))[::2]]
    if ground.area < size * size:
        return starts[0]
    return max(starts, key=lambda start: round(around(ground, start, size / 2).area / (size * size), 1))


def around(ground: Polygon, point: Point, reach: float) -> Polygon:
    """The ground within `reach` of the point along each axis, and connected with it there."""
    window = shapely.box(point[0] - reach, point[1] - reach, point[0] + reach, point[1] + reach)
    parts = [part for part in shapely.get_parts(ground.intersection(window)) if isinstance(part, Polygon)]
    return min(parts, key=shapely.Point(point).distance)


class DistanceMap:
    """Walking distances and clearance at the middle of every face of a piece of ground."""

    def __init__(self, level: Level, ground: Polygon) -> None:
        region = MultiPolygon([ground])
        self.mesh = walking_mesh(level, region, spacing_for(region, _FACES))
        self._plain = self.mesh._replace(weights=np.ones_like(self.mesh.weights))
        self._roomy = _ROOMY * level.scale
        self.spots = centroids(self.mesh)
        edges = self.mesh.edges
        self._tails = np.column_stack([edges["x"], edges["y"]])
        walls = edges["twin"] == NONE
        segments = np.stack([self._tails[walls], self._tails[edges["next"][walls]]], axis=1)
        self._walls = shapely.STRtree(np.asarray(shapely.linestrings(segments)))

    def lengths_from(self, point: Point) -> Floats:
        return np.asarray(self._at_corners(self._plain, point).reshape(-1, 3).mean(axis=1))

    def far_from(self, point: Point, limit: float) -> Point:
        lengths = self.lengths_from(point)
        lengths[lengths > max(limit, lengths.min())] = 0
        return self._roomiest(lengths, 0.1 * lengths.max())

    def far_from_image(self, point: Point, symmetry: Symmetry, limit: float) -> Point:
        """A spot within a walk of `limit`, far from the point and from its own image."""
        lengths, spread = self.lengths_from(point), np.hypot(*(symmetry.image(self.spots) - self.spots).T)
        score = np.where(lengths <= max(limit, lengths.min()), lengths + spread / 2, 0)
        return self._roomiest(score, 0.1 * score.max())

    def midway(self, red: Point, blue: Point) -> Point:
        """Where the costs from the two are equal: a roomy spot that is not far out of the way."""
        points, costs = self.equidistant(self.corner_costs(red), self.corner_costs(blue))
        return _point(points[np.argmax(self.clearance(points) - 0.3 * costs)]) if len(points) else red

    def equidistant(self, from_red: Floats, from_blue: Floats) -> tuple[Floats, Floats]:
        """The points on edges where two sets of `corner_costs` are equal, and the cost there."""
        following, lead = self.mesh.edges["next"], from_red - from_blue
        crossed = np.flatnonzero((lead <= 0) & (lead[following] > 0))
        t = (lead[crossed] / (lead[crossed] - lead[following[crossed]]))[:, None]
        points = self._tails[crossed] * (1 - t) + self._tails[following[crossed]] * t
        return points, from_red[crossed] * (1 - t[:, 0]) + from_red[following[crossed]] * t[:, 0]

    def corner_costs(self, point: Point) -> Floats:
        """With terrain, at the three corners of each face in turn."""
        return self._at_corners(self.mesh, point)

    def opposite(self, base: Point, flag: Point, limit: float) -> Point:
        """A spot a little further from the flag than `base` is, and as far from `base` as the limit allows."""
        costs = self._at_corners(self.mesh, flag).reshape(-1, 3).mean(axis=1)
        wanted = costs[self._nearest_spot(base)]
        miss = np.abs(costs - 1.06 * wanted)
        lengths = self.lengths_from(base)
        score = np.minimum(lengths, 2 * limit - lengths) - 20 * np.maximum(miss - 0.03 * wanted, 0)
        return self._roomiest(score, 0.05 * wanted)

    def pair_around(self, flag: Point, limit: float) -> tuple[Point, Point]:
        """Two spots equally far from the flag. A long dead end has no partner, so shorter distances are tried too."""
        limit, pairs = min(limit / 1.1, self.lengths_from(flag).max()), []
        for share in (1.0, 0.85, 0.7, 0.55, 0.4):
            red = self.far_from(flag, share * limit)
            blue = self.opposite(red, flag, math.inf)
            pairs.append((self.lengths_from(red)[self._nearest_spot(blue)], red, blue))
        to_flag = self.lengths_from(flag)
        _, red, blue = max(pairs, key=lambda pair: min(pair[0], 2 * to_flag[self._nearest_spot(pair[2])]))
        return red, blue

    def _nearest_spot(self, point: Point) -> int:
        a, b = self._tails - point, self._tails[self.mesh.edges["next"]] - point
        inset = (a[:, 0] * b[:, 1] - a[:, 1] * b[:, 0]) / self.mesh.edges["length"]
        return int(inset.reshape(-1, 3).min(axis=1).argmax())

    def _at_corners(self, mesh: Mesh, point: Point) -> Floats:
        return np.asarray(solve_field(mesh, point, self._nearest_spot(point))[mesh.edges["vertex"]])

    def clearance(self, points: Floats) -> Floats:
        _, room = self._walls.query_nearest(shapely.points(points), return_distance=True, all_matches=False)
        return np.minimum(room, self._roomy)

    def _roomiest(self, score: Floats, slack: float) -> Point:
        """Of the spots that score within `slack` of the best."""
        good = np.flatnonzero(score >= score.max() - slack)
        return _point(self.spots[good[np.argmax(self.clearance(self.spots[good]) + 0.05 * score[good])]])
