"""Renders marks as a PNG image. Pillow has no anti-aliasing, so the image is supersampled."""

import io
import math
from collections.abc import Iterable

import numpy as np
from PIL import Image, ImageColor, ImageDraw, ImageFont

from fieldcraft.drawing.marks import AreaMark, DotMark, LinesMark, Mark, Pixels, TextMark

_ZOOM = 3
_FAR = 1e6  # pixels: Pillow's integers overflow on points far outside the picture


def to_png(marks: Iterable[Mark], width: int, height: int, background: str) -> bytes:
    image = Image.new("RGB", (width * _ZOOM, height * _ZOOM), background)
    pen = ImageDraw.Draw(image, "RGBA")
    for mark in marks:
        if isinstance(mark, AreaMark | LinesMark):
            _stencil(image, mark)
        elif max(abs(mark.x), abs(mark.y)) < _FAR:
            _stamp(pen, mark)
    file = io.BytesIO()
    image.reduce(_ZOOM).save(file, "PNG")
    return file.getvalue()


def _stamp(pen: ImageDraw.ImageDraw, mark: DotMark | TextMark) -> None:
    x, y = mark.x * _ZOOM, mark.y * _ZOOM
    if isinstance(mark, DotMark):
        _disc(pen, x, y, mark.radius * _ZOOM, mark.colour)
    else:
        font = ImageFont.load_default(mark.size * _ZOOM)
        pen.text((x, y), mark.text, mark.colour, font, "mm", stroke_width=round(1.5 * _ZOOM), stroke_fill=mark.halo)


def _stencil(image: Image.Image, mark: AreaMark | LinesMark) -> None:
    """Paint through a mask, so that holes stay clear and a translucent line does not darken where it crosses itself."""
    paths = [ring for ring, _ in mark.rings] if isinstance(mark, AreaMark) else mark.lines
    if not paths:
        return
    points = np.concatenate(paths) * _ZOOM
    reach = 2 + (math.ceil(mark.width * _ZOOM) if isinstance(mark, LinesMark) else 0)
    low = np.clip(points.min(axis=0) - reach, 0, image.size).astype(int)
    high = np.clip(points.max(axis=0) + reach, 0, image.size).astype(int)
    mask = Image.new("L", tuple((high - low).tolist()))
    pen = ImageDraw.Draw(mask)
    red, green, blue, *alpha = ImageColor.getrgb(mark.colour)
    ink = alpha[0] if alpha else 255

    def flat(path: Pixels) -> list[float]:
        coordinates: list[float] = (path.clip(-_FAR, _FAR) * _ZOOM - low).ravel().tolist()
        return coordinates

    if isinstance(mark, AreaMark):
        for ring, is_shell in mark.rings:
            pen.polygon(flat(ring), ink if is_shell else 0)
    else:
        for line in map(flat, mark.lines):
            pen.line(line, ink, max(1, round(mark.width * _ZOOM)))
            if mark.width >= 2:
                for x, y in zip(line[::2], line[1::2], strict=True):
                    _disc(pen, x, y, mark.width * _ZOOM / 2 - 0.5, ink)
    image.paste((red, green, blue), (*low.tolist(), *high.tolist()), mask)


def _disc(pen: ImageDraw.ImageDraw, x: float, y: float, radius: float, colour: str | int) -> None:
    pen.ellipse((x - radius, y - radius, x + radius, y + radius), colour)
