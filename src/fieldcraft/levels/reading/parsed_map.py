"""`ParsedMap` holds the features that a reader found in a file, before they are classified as wall or floor."""

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

import shapely
from shapely.geometry.base import BaseGeometry

from fieldcraft.levels import limits
from fieldcraft.levels.data import MapObject
from fieldcraft.levels.reading.cells import GridCells


class Stroke(NamedTuple):
    """The line that a drawing paints along a shape."""

    area: Callable[[], BaseGeometry]  # worked out only for what blocks
    colour: str | None  # None if it is faint or no plain colour
    is_under_fill: bool = False


class Reason(NamedTuple):
    """Why a feature has its kind. `explanation` turns it into words."""

    basis: Literal["option", "kind", "property", "class", "name", "layer", "colour", "other"]
    label: str


NO_REASON = Reason("other", "nothing says what it is")


@dataclass(eq=False)
class MapFeature:
    """A shape or a set of cells, with all that the file says about it. `classify` sets the last six fields."""

    shape: BaseGeometry | GridCells
    place: str = ""
    layers: tuple[str, ...] = ()  # the innermost first
    classes: tuple[str, ...] = ()
    name: str = ""
    properties: Mapping[str, Any] = field(default_factory=dict)  # with keys in lower case
    has_type: bool = False  # whether a class says what it is, as SVG's classes, which are for styling, do not
    colour: str | None = None  # "#rrggbb"
    opacity: float = 1.0  # of its fill
    stroke: Stroke | None = None
    visible: bool = True
    is_art: bool = False  # only an option can give it a part in the level
    is_counted: bool = False  # as a door with no name, it is numbered, and not joined to others of its class
    may_block: bool = True  # false for a tile whose collision shapes block in its place
    fallback: str | None = None  # its kind, if no name says otherwise
    kind: str | None = None  # one of `AREAS`, or "ignore"
    cost: float | None = None
    marker: str | None = None  # one of `MARKERS`. A room may be floor and a base at once.
    link: str | None = None  # the kind of link that it draws
    is_low: bool = False  # of a wall: whether bots can see over it
    reason: Reason = NO_REASON

    @property
    def names(self) -> tuple[str, ...]:
        return (*self.classes, self.name) if self.name else self.classes


@dataclass
class ParsedMap:
    features: list[MapFeature] = field(default_factory=list)
    objects: list[MapObject] = field(default_factory=list)
    page: BaseGeometry | GridCells | None = None  # the floor, if no feature is
    y_down: bool = True
    scale: float = 1.0
    may_guess: bool = False  # whether colours and nesting may say what names do not
    is_drawing: bool = False  # whether later shapes paint over earlier ones
    grey_is_cost: bool = False
    unread: Counter[str] = field(default_factory=Counter)  # what a drawing shows and the reader cannot use
    vertices: int = 0

    def add(self, feature: MapFeature) -> None:
        self.features.append(feature)
        self.vertices += 0 if isinstance(feature.shape, GridCells) else int(shapely.get_num_coordinates(feature.shape))
        limits.check_limit(len(self.features), limits.SHAPES, "shapes or more")
        limits.check_limit(self.vertices, limits.VERTICES, "vertices or more")

    def of_kind(self, kind: str | None) -> list[MapFeature]:
        return [feature for feature in self.features if feature.kind == kind]


def is_area(feature: MapFeature) -> bool:
    return isinstance(feature.shape, GridCells) or (
        shapely.get_dimensions(feature.shape) == 2 and not feature.shape.is_empty
    )


def is_triangle(feature: MapFeature) -> bool:
    return not isinstance(feature.shape, GridCells) and shapely.get_num_coordinates(feature.shape) == 4


def has_extent(feature: MapFeature) -> bool:
    return isinstance(feature.shape, GridCells) or bool(shapely.get_dimensions(feature.shape) > 0)


def lowered(properties: Mapping[str, Any]) -> dict[str, Any]:
    return {key.strip().lower(): value for key, value in properties.items()}
