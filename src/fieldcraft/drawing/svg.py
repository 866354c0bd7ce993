"""Marks as SVG text."""

from collections.abc import Iterable
from html import escape

from fieldcraft.drawing.marks import Area, Dot, Lines, Mark, Pixels, Text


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
        case Area(rings, colour):
            return f'<path {_paint("fill", colour)} d="{"".join(_path(ring) + "Z" for ring, _ in rings)}"/>'
        case Lines(lines, colour, width):
            steps = "".join(map(_path, lines))
            return f'<path fill="none" {_paint("stroke", colour)} stroke-width="{width:g}" d="{steps}"/>'
        case Dot(x, y, radius, colour):
            return f'<circle cx="{x:.2f}" cy="{y:.2f}" r="{radius:g}" {_paint("fill", colour)}/>'
        case Text(x, y, text, size, colour, halo):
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
