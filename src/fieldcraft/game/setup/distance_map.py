"""A `DistanceMap` gives walking distances over a fine mesh, and finds the spots that markers are placed on."""

import math

import numpy as np
import shapely
from shapely import MultiPolygon, Polygon

from fieldcraft.levels.level import Level
from fieldcraft.navmesh.mesh import NONE, Mesh, centroids
from fieldcraft.navmesh.queries import cast_rays
from fieldcraft.navmesh.surfaces import spacing_for, walking_mesh
from fieldcraft.paths.field_dstar.route import solve_field
from fieldcraft.primitives.geometry import Point
from fieldcraft.primitives.tables import Floats

ROOMY = 3.0  # metres from any wall
_FACES = 2000
_NO_WAY = 1e100  # the cost where there is none: finite, so that costs can be subtracted


def norms(vectors: Floats) -> Floats:
    """Not by `np.hypot`, since maths libraries differ in the last bit."""
    return np.asarray(np.sqrt((vectors * vectors).sum(axis=-1)))


def point_of(row: Floats) -> Point:
    return float(row[0]), float(row[1])


class DistanceMap:
    """Walking distances and clearance at the middle of every face of a piece of ground."""

    def __init__(self, level: Level, ground: Polygon) -> None:
        region = MultiPolygon([ground])
        self.mesh = walking_mesh(level, region, spacing_for(region, _FACES))
        self._plain = self.mesh._replace(weights=np.ones_like(self.mesh.weights)) if level.terrain else self.mesh
        self._solved: dict[tuple[bool, Point], Floats] = {}
        self._roomy = ROOMY * level.scale
        self.spots = centroids(self.mesh)
        edges = self.mesh.edges
        self._tails = np.column_stack([edges["x"], edges["y"]])
        walls = edges["twin"] == NONE
        segments = np.stack([self._tails[walls], self._tails[edges["next"][walls]]], axis=1)
        self._walls = shapely.STRtree(np.asarray(shapely.linestrings(segments)))

    def lengths_from(self, point: Point) -> Floats:
        return np.asarray(self._at_corners(self._plain, point).reshape(-1, 3).mean(axis=1))

    def costs_from(self, point: Point) -> Floats:
        """With terrain, unlike `lengths_from`."""
        return np.asarray(self.corner_costs(point).reshape(-1, 3).mean(axis=1))

    def length(self, start: Point, end: Point) -> float:
        return float(self.lengths_from(start)[self.nearest_spot(end)])

    def far_from(self, point: Point, limit: float) -> Point:
        lengths = self.lengths_from(point)
        lengths[lengths > max(limit, lengths.min())] = 0
        return self._roomiest(lengths, 0.1 * lengths.max())

    def far_from_image(self, point: Point, images: Floats, limit: float) -> Point:
        """A spot within a walk of `limit`, far from the point and from its own image among `images`."""
        lengths, spread = self.lengths_from(point), norms(images - self.spots)
        score = np.where(lengths <= max(limit, lengths.min()), lengths + spread / 2, 0)
        return self._roomiest(score, 0.1 * score.max())

    def midway(self, red: Point, blue: Point) -> Point:
        """Where the costs from the two are equal: a roomy spot that is not far out of the way."""
        points, costs = self.equidistant(self.corner_costs(red), self.corner_costs(blue))
        return point_of(points[np.argmax(self.clearance(points) - 0.3 * costs)]) if len(points) else red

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
        costs = self.costs_from(flag)
        wanted = costs[self.nearest_spot(base)]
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
            pairs.append((self.length(red, blue), red, blue))
        to_flag = self.lengths_from(flag)
        _, red, blue = max(pairs, key=lambda pair: min(pair[0], 2 * to_flag[self.nearest_spot(pair[2])]))
        return red, blue

    def nearest_spot(self, point: Point) -> int:
        if (face := int(cast_rays(self.mesh, np.array(point))[0][0])) != NONE:
            return face
        a, b = self._tails - point, self._tails[self.mesh.edges["next"]] - point
        inset = (a[:, 0] * b[:, 1] - a[:, 1] * b[:, 0]) / self.mesh.edges["length"]
        return int(inset.reshape(-1, 3).min(axis=1).argmax())

    def _at_corners(self, mesh: Mesh, point: Point) -> Floats:
        key = mesh is self._plain, point
        if key not in self._solved:
            self._solved[key] = np.minimum(solve_field(mesh, point, self.nearest_spot(point)), _NO_WAY)
        return np.asarray(self._solved[key][mesh.edges["vertex"]])

    def clearance(self, points: Floats) -> Floats:
        _, room = self._walls.query_nearest(shapely.points(points), return_distance=True, all_matches=False)
        return np.minimum(room, self._roomy)

    def _roomiest(self, score: Floats, slack: float) -> Point:
        """Of the spots that score within `slack` of the best."""
        good = np.flatnonzero(score >= score.max() - slack)
        return point_of(self.spots[good[np.argmax(self.clearance(self.spots[good]) + 0.05 * score[good])]])
