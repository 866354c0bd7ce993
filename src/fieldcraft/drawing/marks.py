"""What a picture is made of. Every length is in pixels, with y down; colours are "#rrggbb" or "#rrggbbaa"."""

from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

Pixels: TypeAlias = NDArray[np.float64]  # (n, 2)


class Area(NamedTuple):
    rings: list[tuple[Pixels, bool]]  # each with whether it is a shell; a ring comes after those round it
    colour: str


class Lines(NamedTuple):
    lines: list[Pixels]
    colour: str
    width: float


class Dot(NamedTuple):
    x: float
    y: float
    radius: float
    colour: str


class Text(NamedTuple):
    x: float  # of the middle
    y: float
    text: str
    size: float
    colour: str
    halo: str


Mark: TypeAlias = Area | Lines | Dot | Text
