"""Places items, patrol points and respawn points on levels that do not mark them.

They come in pairs, each as far from red's base as its twin is from blue's, and are spread over the area of play.
"""

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np
import shapely
from shapely import Polygon

from fieldcraft.game.setup.distance_map import DistanceMap
from fieldcraft.game.setup.placing import around
from fieldcraft.levels.level import Level
from fieldcraft.primitives.geometry import Point
from fieldcraft.primitives.tables import Floats
from fieldcraft.scenes.points import Coordinates

Supplies: TypeAlias = tuple[list[tuple[str, Coordinates]], list[Coordinates]]

AREA_METRES = 130.0  # the most that the walks to the two bases add up to, unless they are further apart
_ROOM_METRES = 1.0
# Each stands for a pair. The first are the furthest from the bases and from each other.
_PLAN = ("railgun", "shotgun", "health", "rifle", "health", "adrenaline", "ammunition", "health", "health")
_PATROL_PAIRS = 5


def area_of_play(level: Level, ground: Polygon, red: Point, blue: Point, middle: Point) -> tuple[DistanceMap, float]:
    """A map that covers it, and the most that the walks from a point of it to the two bases add up to."""
    reach = max(AREA_METRES * level.scale, 2 * float(np.abs(np.subtract([red, blue], middle)).max()))
    near = around(ground, middle, reach)
    distances = DistanceMap(
        level, near if all(near.distance(shapely.Point(base)) < 1e-6 * reach for base in (red, blue)) else ground
    )
    through = distances.lengths_from(red) + distances.lengths_from(blue)
    return distances, max(AREA_METRES * level.scale, 1.1 * float(through.min()))


def spread_supplies(level: Level, ground: Polygon, red: Point, blue: Point, middle: Point) -> Supplies:
    """Items, and further points between them."""
    distances, longest = area_of_play(level, ground, red, blue, middle)
    to_red, to_blue = distances.lengths_from(red), distances.lengths_from(blue)
    inside = to_red + to_blue <= longest
    room = distances.clearance(distances.spots[inside]) / level.scale
    return spread_pairs(distances.spots[inside], room, to_red[inside], to_blue[inside], (red, blue))


def spread_pairs(
    spots: Floats, room: Floats, to_red: Floats, to_blue: Floats, bases: Sequence[Coordinates]
) -> Supplies:
    """Choose among `spots`, each of which has `room` metres round it and lies these walks from the bases."""
    usable = room >= min(_ROOM_METRES, np.median(room))
    spots, to_red, to_blue = spots[usable], to_red[usable], to_blue[usable]

    def gaps(point: Coordinates) -> Floats:
        return np.asarray(np.sqrt(((spots - point) ** 2).sum(axis=1)))

    def take(score: Floats) -> int:
        k = int(score.argmax())
        points.append(tuple(spots[k].tolist()))
        np.minimum(clear, gaps(points[-1]), out=clear)
        return k

    points: list[Coordinates] = []
    clear = np.minimum(gaps(bases[0]), gaps(bases[1]))
    for _ in range(len(_PLAN) + _PATROL_PAIRS):
        first = take(np.where(to_red <= to_blue, clear, 0.5 * clear))
        take(0.3 * clear - np.abs(to_red - to_blue[first]) - np.abs(to_blue - to_red[first]))
    items = [(_PLAN[k // 2], points[k]) for k in range(2 * len(_PLAN))]
    return items, points[len(items) :]
