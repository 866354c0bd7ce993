"""Defines the parts of a level. The modules that write and draw levels use these, so `Level` can import them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Protocol

import shapely
from shapely import MultiPolygon
from shapely.geometry.base import BaseGeometry

from fieldcraft.levels.shapes import Shape

Point = tuple[float, float]


@dataclass(frozen=True)
class Door:
    """A shape that stops bots and sight while it is shut.

    Attributes:
        name: for `Navigator.set_door`.
        open: whether it starts open.
    """

    name: str
    shape: Shape
    open: bool = True


@dataclass(frozen=True)
class Link:
    """A way from one place to another that is not a walk, such as a jump or a teleporter.

    Attributes:
        start, end: points of the level. On a scene they have three coordinates.
        cost: as a distance over plain ground. By default, the distance between the ends.
        two_way: whether it also leads from `end` to `start`.
        kind: any word. Bodies move in their own ways along a "jump", "pad", "drop", "ladder", "lift" and "teleporter".
        name: its own name, or "".
    """

    start: tuple[float, ...]
    end: tuple[float, ...]
    cost: float | None = None
    two_way: bool = False
    kind: str = "jump"
    name: str = ""


@dataclass(frozen=True)
class MapObject:
    """Something that the map's author placed, such as a spawn point, a trigger or a patrol route.

    Attributes:
        name: its own name, or "".
        shape: a Shapely point, line or polygon, in the level's coordinates.
        type: its class, or "".
        layer: the path of its layer, such as "Town/Triggers", or "".
        properties: its custom properties, by the names that the file gives them.
        id: what other objects' properties call it: a number in Tiled, a text in LDtk, or None.
    """

    name: str
    shape: BaseGeometry
    type: str = ""
    layer: str = ""
    properties: Mapping[str, Any] = field(default_factory=dict, hash=False)
    id: int | str | None = None

    @property
    def point(self) -> Point:
        """The middle of the box round it."""
        left, bottom, right, top = self.shape.bounds
        return (left + right) / 2, (bottom + top) / 2

    @property
    def points(self) -> tuple[Point, ...]:
        """Its vertices in the order drawn. Those of a polygon or a closed line end with the first again."""
        return tuple((x, y) for x, y in shapely.get_coordinates(self.shape).tolist())


class LevelData(Protocol):
    """The attributes of a `Level`, which documents them."""

    name: str
    scale: float
    y_down: bool
    bounds: tuple[float, float, float, float]
    floor: MultiPolygon
    walls: MultiPolygon
    pits: MultiPolygon
    low_walls: tuple[tuple[MultiPolygon, float], ...]
    terrain: tuple[tuple[MultiPolygon, float], ...]
    doors: tuple[Door, ...]
    links: tuple[Link, ...]
    bases: dict[str, Point]
    spawns: dict[str, tuple[Point, ...]]
    flag: Point | None
    items: tuple[tuple[str, Point], ...]
    zones: tuple[Point, ...]
    objects: tuple[MapObject, ...]
    _cell_size: float | None
