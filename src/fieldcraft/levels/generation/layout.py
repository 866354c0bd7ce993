"""Provides what bundled and generated levels are built with: a symmetric layout, simple shapes and random choices."""

import random
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

import numpy as np
import shapely
from shapely import Polygon
from shapely.geometry.base import BaseGeometry

from fieldcraft.levels.data import Door, Point
from fieldcraft.levels.level import Level
from fieldcraft.levels.shapes import precision_for

T = TypeVar("T")

SPAWNS = [(1.75, 0), (1.25, 1.25), (1.25, -1.25), (0, 1.75), (0, -1.75), (-1.25, 1.25), (-1.25, -1.25), (-1.75, 0)]


class PortableRandom:
    """Random choices that are the same on every machine. They use only `random()`, which Python keeps stable."""

    def __init__(self, seed: int) -> None:
        self._next = random.Random(seed).random

    def chance(self, share: float) -> bool:
        return self._next() < share

    def between(self, low: float, high: float, step: float = 0.25) -> float:
        """One of low, low + step and so on, up to high."""
        return low + step * int(self._next() * (int((high - low) / step) + 1))

    def pick(self, choices: Sequence[T]) -> T:
        return choices[int(self._next() * len(choices))]

    def shuffled(self, values: Sequence[T]) -> list[T]:
        return sorted(values, key=lambda _: self._next())


@dataclass
class SymmetricLayout:
    """Red's half of a level, from which blue's is copied. The flag stands at (0, 0), and lengths are in metres."""

    base: Point
    mirrored: bool = False  # blue's half is a reflection of red's, not a half turn of it
    floor: list[BaseGeometry] = field(default_factory=list)
    walls: list[BaseGeometry] = field(default_factory=list)
    pits: list[BaseGeometry] = field(default_factory=list)
    terrain: dict[float, list[BaseGeometry]] = field(default_factory=dict)  # by cost; dearer ground lies on top
    doors: list[tuple[str, str, BaseGeometry]] = field(default_factory=list)  # red's name, blue's name, red's shape

    def level(self, name: str, width: float, height: float) -> Level:
        """Both halves, moved so that the level runs from (0, 0) to (width, height)."""
        middle = np.array([width / 2, height / 2])
        turns = {"red": np.array([1, 1]), "blue": np.array([-1, 1 if self.mirrored else -1])}
        precision = precision_for((0, 0, width, height))

        def placed(shape: BaseGeometry, team: str) -> BaseGeometry:
            return shapely.transform(shape, lambda points: points * turns[team] + middle)

        def whole(shapes: Iterable[BaseGeometry]) -> BaseGeometry:
            half = shapely.union_all(list(shapes), grid_size=precision)
            both = shapely.union(placed(half, "red"), placed(half, "blue"), grid_size=precision)
            # Normalised before and after, so that the vertices and their order do not depend on the version of GEOS.
            return both.normalize().simplify(0).normalize()

        doors = [Door(red, placed(shape, "red")) for red, _, shape in self.doors]
        doors += [Door(blue, placed(shape, "blue")) for _, blue, shape in self.doors]
        return Level(
            whole(self.floor),
            whole(self.walls),
            pits=whole(self.pits),
            terrain=[(whole(self.terrain[cost]), cost) for cost in sorted(self.terrain)],
            doors=doors,
            bases={team: self.base * turn + middle for team, turn in turns.items()},
            spawns={team: np.add(self.base, SPAWNS) * turn + middle for team, turn in turns.items()},
            flag=middle.tolist(),
            name=name,
        )


def ring(*coordinates: float) -> Polygon:
    """A polygon from x, y, x, y and so on."""
    return Polygon(list(zip(coordinates[::2], coordinates[1::2], strict=True)))


def bevelled(x0: float, y0: float, x1: float, y1: float, cut: float) -> Polygon:
    """A box with its corners cut off."""
    return ring(
        *(x0 + cut, y0, x1 - cut, y0, x1, y0 + cut, x1, y1 - cut),
        *(x1 - cut, y1, x0 + cut, y1, x0, y1 - cut, x0, y0 + cut),
    )


def square(x: float, y: float, side: float) -> Polygon:
    return shapely.box(x - side / 2, y - side / 2, x + side / 2, y + side / 2)


def hollow(x0: float, y0: float, x1: float, y1: float, *gaps: BaseGeometry, thickness: float = 1.0) -> BaseGeometry:
    """The walls of a room, less its doorways."""
    inside = shapely.box(x0 + thickness, y0 + thickness, x1 - thickness, y1 - thickness)
    return shapely.box(x0, y0, x1, y1).difference(shapely.union_all([inside, *gaps]))
