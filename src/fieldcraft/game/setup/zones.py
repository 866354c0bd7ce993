"""Places the zones of the hill mode, or checks those that a level marks.

The first zone is equally far from both sides. The rest come in pairs, in which one zone is as much nearer to red as the
other is to blue; on a symmetric level they are each other's image. Each is chosen greedily to be far from those before.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import shapely

from fieldcraft.game.setup.distance_map import DistanceMap
from fieldcraft.game.setup.markers import Marker, Markers
from fieldcraft.game.setup.placing import Symmetry, symmetries
from fieldcraft.game.setup.supplies import area_of_play
from fieldcraft.levels.level import Level
from fieldcraft.navmesh.queries import cast_rays
from fieldcraft.primitives.geometry import Point
from fieldcraft.primitives.tables import Floats

_APART = 5.0  # radii between centres, beyond which nothing is gained
OPEN = 0.5  # the share of a zone that should be floor in sight of its centre, if the level has such places
_CANDIDATES = 300  # on each side
_SPAWNS = 8  # of a side, from which its distances are averaged
# Rounded, because maths libraries differ in the last bit.
RAYS = np.round([(math.cos(k * math.tau / 24), math.sin(k * math.tau / 24)) for k in range(24)], 12)


class Sites(NamedTuple):
    """Candidates for a zone's centre. Lengths are in radii."""

    points: Floats
    openness: Floats
    lead: Floats  # how much sooner red is there
    walks: Floats  # the two sides' added up

    def take(self, rows: np.ndarray) -> "Sites":
        return Sites(*(column[rows] for column in self))


def check_zones(level: Level, markers: Markers, centres: Sequence[Point], radius: float) -> list[Marker]:
    """Raises `LevelError` for a zone whose centre is off the floor, or in sight of no ground that bots can reach."""
    return [
        markers.check(centre, f"zone {number}", radius if level.walkable.intersects(shapely.Point(centre)) else 0.0)
        for number, centre in enumerate(centres, 1)
    ]


def place_zones(level: Level, markers: Markers, radius: float, count: int) -> Floats:
    """The centres of `count` zones, in the order in which they go live. A bot can stand on each."""
    red, blue = (_central(spawns) for spawns in markers.spawns)
    distances, longest = area_of_play(level, markers.ground, red, blue, markers.flag.stand)
    symmetry = next((s for s in symmetries(level, markers.ground) if _swaps_sides(s, markers, radius)), None)
    middles, even, sites = _sites(distances, markers, symmetry, longest, radius)
    if symmetry:
        reds = thinned(sites.take(sites.lead >= 0))
        images = symmetry.image(reds.points)
        blues = Sites(images, _openness(distances, images, radius), -reds.lead, reds.walks)
    else:
        reds, blues = thinned(sites.take(sites.lead >= 0)), thinned(sites.take(sites.lead <= 0))
    return choose_zones((middles, even, reds, blues), np.concatenate(markers.spawns), radius, count, bool(symmetry))


def choose_zones(sites: Sequence[Sites], spawns: Floats, radius: float, count: int, are_images: bool) -> Floats:
    """`sites` are those for the first zone, those equally far from both sides, red's and blue's."""
    middles, _, reds, blues = sites

    def merit(these: Sites) -> Floats:
        gap = _gaps(these.points, np.reshape(zones, (-1, spawns.shape[1]))).min(axis=1, initial=math.inf) / radius
        from_spawns = _gaps(these.points, spawns).min(axis=1) / radius
        on_floor = np.where(these.openness > 0, 2 * these.openness, -math.inf)
        return np.asarray(_spread(gap) + 0.5 * _spread(from_spawns + 1) + on_floor - 0.15 * np.abs(these.lead))

    zones: list[Floats] = []
    zones.append(middles.points[np.argmax(merit(middles) - 0.2 * middles.walks)])
    while len(zones) + 2 <= count and len(reds.points) and len(blues.points):
        uneven = 8 * np.abs(reds.lead[:, None] + blues.lead) + 0.5 * np.abs(reds.walks[:, None] - blues.walks)
        scores = merit(reds)[:, None] + merit(blues) + _spread(_gaps(reds.points, blues.points) / radius) - uneven
        if are_images:
            scores[~np.eye(len(scores), dtype=bool)] = -math.inf
        if scores.max() == -math.inf:
            break
        a, b = divmod(int(scores.argmax()), scores.shape[1])
        pair = [reds.points[a], blues.points[b]]
        zones += pair if len(zones) % 4 == 1 else pair[::-1]  # red's, blue's, blue's, red's: neither is always first
    spare = Sites(*map(np.concatenate, zip(*sites, strict=True)))
    while len(zones) < count:  # one without a partner is equally far from both sides, unless it would overlap another
        zones.append(spare.points[np.argmax(merit(spare) - 8 * np.abs(spare.lead))])
    return np.array(zones)


def _sites(
    distances: DistanceMap, markers: Markers, symmetry: Symmetry | None, longest: float, radius: float
) -> tuple[Sites, Sites, Sites]:
    """The open places of the area of play: those for the first zone, those equally far from both sides, and all."""
    from_red, from_blue = (
        np.mean([distances.corner_costs(spawn) for spawn in own[:: math.ceil(len(own) / _SPAWNS)]], axis=0)
        for own in markers.spawns
    )
    to_red, to_blue = (costs.reshape(-1, 3).mean(axis=1) / radius for costs in (from_red, from_blue))
    lengths = sum(distances.lengths_from(_central(own)) for own in markers.spawns)
    inside = np.flatnonzero(lengths <= longest)
    inside = inside[:: math.ceil(len(inside) / (20 * _CANDIDATES))]
    spots, to_red, to_blue = distances.spots[inside], to_red[inside], to_blue[inside]
    sites = Sites(spots, _openness(distances, spots, radius), to_blue - to_red, to_red + to_blue)

    points, costs = distances.equidistant(from_red, from_blue)
    near = 2 * costs / radius <= sites.walks.max()
    points, walks = points[near], 2 * costs[near] / radius
    least = min(OPEN, float(np.quantile(sites.openness, 0.6)))
    even = Sites(points, _openness(distances, points, radius), np.zeros(len(points)), walks)
    if symmetry and len(fixed := symmetry.fixed_points(markers.ground, radius / 4)):
        nearest = _gaps(fixed, spots)
        usable = (nearest.min(axis=1) < radius) & (_openness(distances, fixed, radius) >= least / 2)
        if usable.any():
            points, walks = fixed[usable], sites.walks[nearest.argmin(axis=1)[usable]]
    middles = Sites(points, _openness(distances, points, radius), np.zeros(len(points)), walks)
    if not middles.openness.any():  # the sides start among each other
        middles = sites.take(np.abs(sites.lead) <= np.abs(sites.lead).min() + 0.1)
    middles = middles.take(middles.openness >= min(least, 0.7 * middles.openness.max()))
    return middles, even.take(even.openness >= least), sites.take(sites.openness >= least)


def _openness(distances: DistanceMap, centres: Floats, radius: float) -> Floats:
    """The share of each zone from which a bot could walk straight to its centre."""
    starts = np.repeat(centres, len(RAYS), axis=0)
    _, reaches = cast_rays(distances.mesh, starts, starts + radius * np.tile(RAYS, (len(centres), 1)))
    return np.asarray((np.minimum(reaches / radius, 1.0) ** 2).reshape(-1, len(RAYS)).mean(axis=1))


def _spread(gap: Floats) -> Floats:
    """The merit of this many radii between two centres. Under 2 they overlap, which outweighs all else."""
    return np.asarray(np.minimum(gap, _APART) + 100 * np.minimum(gap - 2.1, 0))


def _gaps(these: Floats, those: Floats) -> Floats:
    return np.asarray(np.sqrt(((these[:, None] - those) ** 2).sum(axis=2)))


def thinned(sites: Sites) -> Sites:
    return sites.take(np.arange(0, len(sites.points), math.ceil(len(sites.points) / _CANDIDATES) or 1))


def _central(spawns: Sequence[Point]) -> Point:
    return spawns[int(_gaps(np.array(spawns), np.array(spawns)).sum(axis=1).argmin())]


def _swaps_sides(symmetry: Symmetry, markers: Markers, radius: float) -> bool:
    red, blue = (np.mean(spawns, axis=0) for spawns in markers.spawns)
    return math.dist(symmetry.image(red), blue) < radius / 4
