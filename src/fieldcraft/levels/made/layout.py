"""A symmetric level, of which only red's half is drawn. The flag stands at (0, 0), and lengths are in metres."""

from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np
import shapely
from shapely import Polygon
from shapely.geometry.base import BaseGeometry

from fieldcraft.levels.level import Door, Level
from fieldcraft.levels.shapes import precision_for

Point = tuple[float, float]

_SPAWNS = [(1.75, 0), (1.25, 1.25), (1.25, -1.25), (0, 1.75), (0, -1.75), (-1.25, 1.25), (-1.25, -1.25), (-1.75, 0)]


@dataclass
class Layout:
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
            spawns={team: np.add(self.base, _SPAWNS) * turn + middle for team, turn in turns.items()},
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
