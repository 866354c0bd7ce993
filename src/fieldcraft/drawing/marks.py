"""Defines the marks that a picture is made of, and writes them as SVG.

Every length is in pixels, with y down. Colours are "#rrggbb" or "#rrggbbaa".
"""

from collections.abc import Iterable
from html import escape
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

Pixels: TypeAlias = NDArray[np.float64]  # (n, 2)


class AreaMark(NamedTuple):
    rings: list[tuple[Pixels, bool]]  # each with whether it is a shell; a ring comes after those round it
    colour: str


class LinesMark(NamedTuple):
    lines: list[Pixels]
    colour: str
    width: float


class DotMark(NamedTuple):
    x: float
    y: float
    radius: float
    colour: str


class TextMark(NamedTuple):
    x: float  # of the middle
    y: float
    text: str
    size: float
    colour: str
    halo: str


Mark: TypeAlias = AreaMark | LinesMark | DotMark | TextMark


def to_svg(marks: Iterable[Mark], width: int, height: int, background: str) -> str:
    head = (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}" '
        'fill-rule="evenodd" stroke-linejoin="round" stroke-linecap="round" font-family="sans-serif" '
        'text-anchor="middle">'
    )
    backdrop = f'<rect width="{width}" height="{height}" {_paint("fill", background)}/>'
    return "\n".join([head, backdrop, *map(_element, marks), "</svg>\n"])


def _element(mark: Mark) -> str:
    match mark:
        case AreaMark(rings, colour):
            return f'<path {_paint("fill", colour)} d="{"".join(_path(ring) + "Z" for ring, _ in rings)}"/>'
        case LinesMark(lines, colour, width):
            steps = "".join(map(_path, lines))
            return f'<path fill="none" {_paint("stroke", colour)} stroke-width="{width:g}" d="{steps}"/>'
        case DotMark(x, y, radius, colour):
            return f'<circle cx="{x:.2f}" cy="{y:.2f}" r="{radius:g}" {_paint("fill", colour)}/>'
        case TextMark(x, y, text, size, colour, halo):
            return (
                f'<text x="{x:.2f}" y="{y + 0.35 * size:.2f}" font-size="{size:g}" {_paint("fill", colour)} '
                f'{_paint("stroke", halo)} stroke-width="3" paint-order="stroke">{escape(text)}</text>'
            )


def _path(points: Pixels) -> str:
    return "M" + " ".join(f"{x:.2f},{y:.2f}" for x, y in points.tolist())


def _paint(part: str, colour: str) -> str:
    """Opacity stands apart, because some editors do not know eight-digit colours."""
    opacity = f' {part}-opacity="{int(colour[7:], 16) / 255:.3f}"' if len(colour) == 9 else ""
    return f'{part}="{escape(colour[:7])}"{opacity}'
