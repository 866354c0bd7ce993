"""`ParsedMap` holds the features that a reader found in a file, before they are classified as wall or floor."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import shapely
from numpy.typing import NDArray
from shapely.geometry.base import BaseGeometry

from fieldcraft.levels import limits
from fieldcraft.levels.reading.curves import Matrix


@dataclass(frozen=True, eq=False)
class GridCells:
    """The cells of a grid that hold one value. They are traced only once it is known which values go together."""

    grid: NDArray[Any]
    value: int
    frame: Matrix  # from cells to the level's coordinates


@dataclass(eq=False)
class MapFeature:
    """A shape or a set of cells, with all that the file says about it. `classify` sets `kind` and `cost`."""

    shape: BaseGeometry | GridCells
    place: str = ""
    layers: tuple[str, ...] = ()  # the innermost first
    names: tuple[str, ...] = ()  # its class and its own name
    properties: Mapping[str, Any] = field(default_factory=dict)  # with keys in lower case
    colour: str | None = None  # "#rrggbb"
    width: float = 0.0  # of a line
    visible: bool = True
    may_block: bool = True  # false for a tile whose collision shapes block in its place
    fallback: str | None = None  # its kind, if no name says otherwise
    kind: str | None = None
    cost: float | None = None


@dataclass
class ParsedMap:
    features: list[MapFeature] = field(default_factory=list)
    page: BaseGeometry | GridCells | None = None  # the floor, if no feature is
    y_down: bool = True
    scale: float = 1.0
    may_guess: bool = False  # whether colours and nesting may say what names do not
    grey_is_cost: bool = False
    vertices: int = 0

    def add(self, feature: MapFeature) -> None:
        self.features.append(feature)
        self.vertices += 0 if isinstance(feature.shape, GridCells) else int(shapely.get_num_coordinates(feature.shape))
        limits.check_limit(len(self.features), limits.SHAPES, "shapes or more")
        limits.check_limit(self.vertices, limits.VERTICES, "vertices or more")


def is_area(feature: MapFeature) -> bool:
    return isinstance(feature.shape, GridCells) or (
        shapely.get_dimensions(feature.shape) == 2 and not feature.shape.is_empty
    )


def lowered(properties: Mapping[str, Any]) -> dict[str, Any]:
    return {key.strip().lower(): value for key, value in properties.items()}
