"""Defines the parts of a level. The modules that write and draw levels use these, so `Level` can import them."""

from dataclasses import dataclass
from typing import Protocol

from shapely import MultiPolygon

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


class LevelData(Protocol):
    """The attributes of a `Level`, which documents them."""

    name: str
    scale: float
    y_down: bool
    bounds: tuple[float, float, float, float]
    floor: MultiPolygon
    walls: MultiPolygon
    pits: MultiPolygon
    terrain: tuple[tuple[MultiPolygon, float], ...]
    doors: tuple[Door, ...]
    bases: dict[str, Point]
    spawns: dict[str, tuple[Point, ...]]
    flag: Point | None
    items: tuple[tuple[str, Point], ...]
    _cell_size: float | None
