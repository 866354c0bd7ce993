"""What a drawing holds, before anyone has said which of its shapes are walls."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import shapely
from numpy.typing import NDArray
from shapely.geometry.base import BaseGeometry

from fieldcraft.levels import limits
from fieldcraft.levels.reading.curves import Matrix


@dataclass(frozen=True, eq=False)
class Cells:
    """The cells of a grid that hold one value. They are traced only once it is known which values go together."""

    grid: NDArray[Any]
    value: int
    frame: Matrix  # from cells to the level's coordinates


@dataclass(eq=False)
class Piece:
    shape: BaseGeometry | Cells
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
class Sketch:
    pieces: list[Piece] = field(default_factory=list)
    page: BaseGeometry | Cells | None = None  # the floor, if no piece is
    y_down: bool = True
    scale: float = 1.0
    may_guess: bool = False  # whether colours and nesting may say what names do not
    grey_is_cost: bool = False
    vertices: int = 0

    def add(self, piece: Piece, vertices: int = 0) -> None:
        self.pieces.append(piece)
        self.vertices += vertices
        limits.check_limit(len(self.pieces), limits.SHAPES, "shapes or more")
        limits.check_limit(self.vertices, limits.VERTICES, "vertices or more")


def is_area(piece: Piece) -> bool:
    return isinstance(piece.shape, Cells) or (shapely.get_dimensions(piece.shape) == 2 and not piece.shape.is_empty)


def lowered(properties: Mapping[str, Any]) -> dict[str, Any]:
    return {key.strip().lower(): value for key, value in properties.items()}
