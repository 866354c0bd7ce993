"""Turns SVG's shapes into lists of points, and its transforms and view boxes into matrices."""

import functools
import math
import re
from collections.abc import Iterator
from typing import Any

import numpy as np
import svgelements as svg

from fieldcraft.core.errors import LevelError
from fieldcraft.levels.formats.svg.styles import Style, length
from fieldcraft.levels.reading import curves
from fieldcraft.levels.reading.source_file import number, within
from fieldcraft.levels.reading.strokes import Subpath
from fieldcraft.levels.shapes import check_coordinates

Size = tuple[float, float]
Box = tuple[float, float, float, float]  # x, y, width and height

SHAPES = {"path", "rect", "circle", "ellipse", "line", "polyline", "polygon"}
_NUMBER = re.compile(r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?")
_ALIGNMENTS = {"min": 0.0, "mid": 0.5, "max": 1.0}
_ORIGINS = {"left": "0%", "top": "0%", "center": "50%", "right": "100%", "bottom": "100%"}


def diagonal(size: Size) -> float:
    """What a percentage is of, for a length that runs neither across nor down."""
    return math.hypot(*size) / math.sqrt(2)


def lengths(own: Style, size: Size, *keys: str, default: str = "0", font_size: float = 16) -> list[float]:
    """Attributes that run across and down by turns."""
    texts = [own.get(key, "").strip() for key in keys]
    return [
        length(default if text in ("", "auto", "null", "undefined") else text, size[i % 2], font_size)
        for i, text in enumerate(texts)
    ]


def outline(tag: str, own: Style, size: Size, font_size: float) -> list[Subpath]:
    if tag == "path":
        with within("the path's data"):
            path = svg.Path()
            path.parse(own.get("d", ""))
            return list(_subpaths(path))
    if tag in ("polygon", "polyline"):
        values = [float(word) for word in _NUMBER.findall(own.get("points", ""))]
        points = np.reshape(values[: len(values) // 2 * 2], (-1, 2))
        return [Subpath(points, tag == "polygon")] if len(points) > 1 else []
    get = functools.partial(lengths, own, size, font_size=font_size)
    if tag == "line":
        return [Subpath(np.reshape(get("x1", "y1", "x2", "y2"), (2, 2)))]
    radii = (
        [length(own.get("r", "0"), diagonal(size), font_size)] * 2 if tag == "circle" else get("rx", "ry", default="-1")
    )
    rx, ry = (radius if radius >= 0 else max(*radii, 0) for radius in radii)  # one stands for both
    if tag == "rect":
        x, y, width, height = get("x", "y", "width", "height")
    else:
        x, y = get("cx", "cy")
        x, y, width, height = x - rx, y - ry, 2 * rx, 2 * ry
    if not (width > 0 and height > 0):
        return []
    points = curves.rounded_box(x, y, width, height, rx, ry)
    if len(points) > 4 and tag == "rect":  # dashes start where its top side does
        points = np.roll(points, -int(np.lexsort(points.T)[0]), axis=0)
    return [Subpath(points, True)]


def _subpaths(path: Any) -> Iterator[Subpath]:
    points: list[Any] = []
    for segment in path:
        if isinstance(segment, svg.Move):
            if len(points) > 1:
                yield Subpath(np.array(points, float))
            points = []
        if segment.end is None:
            continue
        if isinstance(segment, svg.CubicBezier | svg.QuadraticBezier):
            controls = np.array([tuple(point) for point in segment], float)
            check_coordinates(controls, "a curve")
            if len(controls) == 3:
                controls = np.array([[3, 0, 0], [1, 2, 0], [0, 2, 1], [0, 0, 3]]) @ controls / 3
            points.extend(curves.bezier(controls, least=3)[:-1])
        elif isinstance(segment, svg.Arc):
            steps = math.ceil(min(abs(segment.sweep), 2 * math.pi) / (math.pi / 2) * curves.STEPS_PER_QUARTER - 1e-6)
            points.extend(segment.npoint(np.arange(1, steps) / steps) if steps > 1 else [])
        points.append((segment.end.x, segment.end.y))
        if isinstance(segment, svg.Close):
            yield Subpath(np.array(points, float), True)
            points = points[-1:]
    if len(points) > 1:
        yield Subpath(np.array(points, float))


def transform_of(own: Style, size: Size) -> curves.Matrix:
    try:
        terms = svg.Matrix(own["transform"], ppi=96, width=size[0], height=size[1])
    except Exception as error:  # the library's errors have no class of their own
        raise LevelError(f"a transform is malformed ({error!r}). Save it again.") from None
    matrix = curves.affine(
        *(number(term, "a transform") for term in (terms.a, terms.c, terms.b, terms.d, terms.e, terms.f))
    )
    if words := own.get("transform-origin", "").split()[:2]:
        words = [*words, "center"][:2]
        words = words[::-1] if words[0] in ("top", "bottom") or words[1] in ("left", "right") else words
        x, y = (length(_ORIGINS.get(word, word), side) for word, side in zip(words, size, strict=True))
        return curves.affine(x=x, y=y) @ matrix @ curves.affine(x=-x, y=-y)
    return matrix


def view_box(own: Style) -> Box | None:
    if not own.get("viewBox", "").strip():
        return None
    x, y, width, height = (number(word, "viewBox") for word in own["viewBox"].replace(",", " ").split())
    return x, y, width, height


def fitted(view: Box, port: Box, aspect: str) -> curves.Matrix:
    """From a view box to the viewport that shows it, by the rule in `preserveAspectRatio`."""
    scales = np.divide(port[2:], view[2:])
    if "none" not in aspect:
        scales[:] = scales.max() if "slice" in aspect else scales.min()
    aligned = re.search(r"x(min|mid|max)y(min|mid|max)", aspect.lower())
    shares = [_ALIGNMENTS[word] for word in (aligned.groups() if aligned else ("mid", "mid"))]
    x, y = port[:2] - scales * view[:2] + (port[2:] - scales * view[2:]) * shares
    return curves.affine(scales[0], 0, 0, scales[1], x, y)
