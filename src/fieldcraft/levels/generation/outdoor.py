"""Generates open country by dart throwing. Each obstacle gets a disc to itself, so lanes run between them all."""

import math
from collections import defaultdict

import numpy as np
import shapely
from shapely import Polygon, box
from shapely.geometry.base import BaseGeometry

from fieldcraft.levels.data import Point
from fieldcraft.levels.generation.layout import PortableRandom, SymmetricLayout, hollow, ring

_LANE = 2.75
_EDGE = 3.0  # how far the border may wander inwards
_BUCKET = 20.0  # more than two of the largest discs and a lane
# Twelve directions, written out because library trigonometry differs between machines.
_DIRECTIONS = np.array([(1, 0), (0.866, 0.5), (0.5, 0.866), (0, 1), (-0.5, 0.866), (-0.866, 0.5)])
_DIRECTIONS = np.concatenate([_DIRECTIONS, -_DIRECTIONS])


class _TakenGround:
    """The ground that is taken, in both halves."""

    def __init__(self) -> None:
        self._buckets: dict[tuple[int, int], list[tuple[float, float, float]]] = defaultdict(list)

    def take(self, x: float, y: float, radius: float) -> None:
        for sign in (1, -1):
            self._buckets[int(sign * x // _BUCKET), int(sign * y // _BUCKET)].append((sign * x, sign * y, radius))

    def is_free(self, x: float, y: float, radius: float) -> bool:
        column, row = int(x // _BUCKET), int(y // _BUCKET)
        near = [disc for i in (-1, 0, 1) for j in (-1, 0, 1) for disc in self._buckets[column + i, row + j]]
        reaches = [(x - u, y - v, radius + other + _LANE) for u, v, other in [*near, (-x, -y, radius)]]
        return all(dx * dx + dy * dy >= reach * reach for dx, dy, reach in reaches)


def outdoor(rng: PortableRandom, width: int, height: int, home: Point) -> SymmetricLayout:
    edge = _EDGE if min(width, height) >= 40 else 0.0
    x_reach, y_reach = width / 2 - edge, height / 2 - edge
    half = SymmetricLayout(
        base=(max(home[0], 3.5 - x_reach), home[1]), floor=[_border(rng, width / 2, height / 2, edge)]
    )
    discs = _TakenGround()
    discs.take(0, 0, 1)
    discs.take(*half.base, 2)

    # A rock on the line from the base to the flag keeps each out of the other's sight.
    distance = math.sqrt(half.base[0] * half.base[0] + half.base[1] * half.base[1])
    share = max(0.4, 1 - 9.5 / distance)
    x, y, radius = half.base[0] * share, half.base[1] * share, min(4.0, distance / 6, y_reach / 3)
    half.walls.append(_moved(_blob(rng, radius, 2), x, y))
    discs.take(x, y, radius)

    for radius, area_for_each in ((7.0, 260), (5.0, 70), (3.25, 25), (1.75, 80)):
        x_most, y_most = x_reach - radius - _LANE, y_reach - radius - _LANE
        for _ in range(width * height // area_for_each if min(x_most, y_most) > 0 else 0):
            x, y = rng.between(-x_most, 0), rng.between(-y_most, y_most)
            if discs.is_free(x, y, radius):
                discs.take(x, y, radius)
                _add_obstacle(rng, half, x, y, radius)
    for _ in range(width * height // 1800):
        mud = _moved(_blob(rng, rng.between(6, 11), 1), rng.between(-x_reach, 0), rng.between(-y_reach, y_reach))
        half.terrain.setdefault(rng.pick([1.5, 1.5, 2.5]), []).append(mud)
    return half


def _border(rng: PortableRandom, x: float, y: float, edge: float) -> Polygon:
    def along(low: float, high: float) -> list[float]:
        count = max(1, int((high - low) // 11))
        return [round(low + (high - low) * i / count) for i in range(count + 1)]

    if not edge:
        return box(-x, -y, 0, y)
    top = [(u, y - rng.between(0, edge)) for u in reversed(along(2 * edge - x, -edge))]
    side = [(rng.between(0, edge) - x, v) for v in reversed(along(2 * edge - y, y - 2 * edge))]
    bottom = [(u, rng.between(0, edge) - y) for u in along(2 * edge - x, -edge)]
    side[len(side) // 2] = (-x, side[len(side) // 2][1])  # so that the level has the size that was asked for
    return Polygon([(0, y), *top[1:], *side, *bottom[:-1], (0, -y)])


def _add_obstacle(rng: PortableRandom, half: SymmetricLayout, x: float, y: float, radius: float) -> None:
    kinds = (
        ["rock", "pond", "pond", "hut", "hut"] if radius > 6 else ["rock", "ruin", "pond" if radius > 4 else "fence"]
    )
    kind = rng.pick(kinds if radius > 2 else ["rock"])
    side = math.floor(radius * 0.7 * 4) / 4
    if kind == "pond":
        pond = _blob(rng, radius - 1, 1)
        half.pits.append(_moved(pond, x, y))
        half.terrain.setdefault(1.5, []).append(_moved(shapely.transform(pond, lambda points: points * 1.5), x, y))
        return
    shape: BaseGeometry = _blob(rng, radius, 1 if radius > 4 else 2)
    if kind == "hut":
        shape = hollow(-side, -side, side, side, box(-side, -2.5, 0, 0.5), box(0, 0, side, 3))
    elif kind == "ruin":
        shape = ring(-side, -side, side, -side, side, 1 - side, 1 - side, 1 - side, 1 - side, side, -side, side)
    elif kind == "fence":
        shape = box(0.25 - radius, -0.5, radius - 0.25, 0.5)
    flip, swap = [rng.pick([-1, 1]), rng.pick([-1, 1])], rng.pick([-1, 1])
    half.walls.append(_moved(shapely.transform(shape, lambda points: points[:, ::swap] * flip), x, y))


def _blob(rng: PortableRandom, radius: float, stride: int) -> BaseGeometry:
    """An uneven convex shape round (0, 0), with a corner in at most every `stride`th direction."""
    directions = _DIRECTIONS[rng.pick(range(stride)) :: stride]
    lengths = np.array([rng.between(0.625, 1, 1 / 64) for _ in directions]) * radius
    return Polygon(np.trunc(directions * lengths[:, None] * 8) / 8).convex_hull


def _moved(shape: BaseGeometry, x: float, y: float) -> BaseGeometry:
    offset = np.rint(np.array([x, y]) * 8) / 8
    return shapely.transform(shape, lambda points: points + offset)
