"""Dia diagrams. Coordinates are centimetres, and y runs down, as on Dia's rulers."""

import math
from collections import Counter
from collections.abc import Iterator
from typing import Any
from xml.etree.ElementTree import Element

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from fieldcraft.core.checks import as_positive
from fieldcraft.core.errors import LevelError
from fieldcraft.levels.level import Level
from fieldcraft.levels.outline import Points
from fieldcraft.levels.reading import curves
from fieldcraft.levels.reading.assembly import assemble
from fieldcraft.levels.reading.markup import parse_xml
from fieldcraft.levels.reading.sketch import Piece, Sketch, lowered
from fieldcraft.levels.reading.source import Source, number, within

VERSION = 1  # of the meta data that describes a level which we wrote
_CAPTIONS = ("Text", "Image", "Outline")
_LINE_WIDTH = 0.1


class _Object:
    """An object or a group, and its attributes by name."""

    def __init__(self, element: Element) -> None:
        self.type = element.get("type", "").removeprefix("Standard - ")
        self.values = {child.get("name"): list(child) for child in element if child.tag == "attribute" and len(child)}

    def text(self, *names: str) -> str | None:
        return next((self.values[name][0].get("val") for name in names if name in self.values), None)

    def real(self, name: str, default: float | None = None) -> float:
        return number(self.text(name) or default, name)

    def points(self, name: str) -> Points:
        return np.array([_point(point.attrib["val"]) for point in self.values[name]])

    def meta(self) -> dict[str, str]:
        entries = list(self.values["meta"][0]) if "meta" in self.values else []
        # Dia writes a string between two hashes.
        return lowered({entry.attrib["name"]: (entry.findtext("string") or "").strip()[1:-1] for entry in entries})

    def matrix(self) -> curves.Matrix:
        terms = self.values["matrix"][0].attrib if "matrix" in self.values else {}
        return curves.affine(*(number(terms[key], key) for key in ("xx", "xy", "yx", "yy", "x0", "y0") if terms))


def read(source: Source) -> Level:
    markup = parse_xml(source.text())
    if markup.root.tag != "diagram":
        raise LevelError(f"this is not a Dia diagram: it starts with <{markup.root.tag}>.")
    sketch = Sketch(may_guess=True, grey_is_cost=True)
    boxed: Counter[str] = Counter()

    def visit(parent: Element, layer: Element, matrix: curves.Matrix, inherited: dict[str, str]) -> None:
        for element in parent:
            if element.tag not in ("object", "group"):
                continue
            with within(markup.place(element)):
                thing = _Object(element)
                meta, placed = inherited | thing.meta(), matrix @ thing.matrix()
                if "fieldcraft" in meta:
                    _read_header(meta, sketch)
                elif element.tag == "object" and (shape := _shape(thing, placed)) is not None:
                    piece = Piece(shape, markup.place(element), (layer.get("name", "Background"),), properties=meta)
                    piece.names = (meta["name"],) if meta.get("name") else ()
                    piece.visible = layer.get("visible") != "false"
                    piece.colour = _colour(thing) if shapely.get_dimensions(shape) == 2 else None
                    piece.width = thing.real("line_width", _LINE_WIDTH) * math.sqrt(abs(np.linalg.det(placed)))
                    sketch.add(piece, int(shapely.get_num_coordinates(shape)))
                    boxed.update([thing.type] if "elem_corner" in thing.values and " - " in thing.type else [])
            if element.tag == "group":
                visit(element, layer, placed, meta)

    for layer in markup.root.findall("layer"):
        visit(layer, layer, curves.affine(), {})
    level = assemble(sketch, source)
    if boxed:
        source.warn(
            f"{boxed.total()} objects such as '{next(iter(boxed))}' come from Dia's shape sheets, whose outlines are "
            "not in the file, so each is read as its box. For the true outline, use Objects > Convert to Path."
        )
    return level


def _read_header(meta: dict[str, str], sketch: Sketch) -> None:
    if meta["fieldcraft"] != str(VERSION):
        raise LevelError(f"the format's version is {meta['fieldcraft']!r}, not {VERSION}. Upgrade Fieldcraft.")
    sketch.scale = as_positive(number(meta.get("scale", 1), "scale"), "scale")
    sketch.y_down = meta.get("y_down") != "false"


def _shape(thing: _Object, matrix: curves.Matrix) -> BaseGeometry | None:
    has_arrow = any(thing.text(end) not in (None, "0") for end in ("start_arrow", "end_arrow"))
    if thing.type in _CAPTIONS or has_arrow:
        return None
    paths = [curves.moved(path, matrix) for path in _paths(thing) if len(path) > 1]
    if not paths:
        return None
    is_filled_path = thing.type == "Path" and int(thing.real("stroke_or_fill", 1)) & 2
    if thing.type in ("Polygon", "Beziergon") or "elem_corner" in thing.values or is_filled_path:
        return curves.filled(paths, even_odd=True)
    return shapely.MultiLineString(paths)


def _paths(thing: _Object) -> Iterator[Points]:
    if thing.type == "Path":
        yield from _subpaths(thing.values["bez_points"])
    elif "bez_points" in thing.values:
        points = thing.points("bez_points")
        points = np.vstack([points, points[:1]]) if thing.type == "Beziergon" else points
        yield np.vstack([points[:1], *(curves.bezier(points[i : i + 4]) for i in range(0, len(points) - 3, 3))])
    elif "elem_corner" in thing.values:
        (x, y), width, height = thing.points("elem_corner")[0], thing.real("elem_width"), thing.real("elem_height")
        radius = math.inf if thing.type == "Ellipse" else min(thing.real("corner_radius", 0), width / 2, height / 2)
        turn = curves.rotation(thing.real("angle", 0), x + width / 2, y + height / 2)
        outline = curves.rounded_box(x, y, width, height, radius, radius)
        yield curves.moved(outline, turn) if thing.real("angle", 0) else outline
    elif thing.type == "Arc" and thing.real("curve_distance", 0):
        yield _arc(thing.points("conn_endpoints"), thing.real("curve_distance"))
    elif thing.type == "Polygon":
        yield thing.points("poly_points")
    else:
        yield from (
            thing.points(key) for key in ("poly_points", "orth_points", "conn_endpoints") if key in thing.values
        )


def _subpaths(steps: list[Element]) -> Iterator[Points]:
    path: list[Any] = []
    for step in steps:
        points = [_point(step.attrib[key]) for key in ("p1", "p2", "p3") if key in step.attrib]
        if step.get("type") == "moveto" and path:
            yield np.array(path)
            path = []
        path.extend(curves.bezier([path[-1], *points]) if step.get("type") == "curveto" else points[:1])
    yield np.array(path)


def _arc(ends: Points, bulge: float) -> Points:
    """The arc whose middle lies `bulge` to the side of the chord."""
    start, end = (complex(*point) for point in ends)
    sweep = -4 * math.atan2(2 * bulge, abs(end - start))
    steps = max(2, math.ceil(abs(sweep) / (math.pi / 2) * curves.STEPS_PER_QUARTER))
    along = start + (end - start) * np.expm1(1j * np.linspace(0, sweep, steps + 1)) / np.expm1(1j * sweep)
    return np.column_stack([along.real, along.imag])


def _colour(thing: _Object) -> str | None:
    if thing.text("show_background") == "false":
        return "#ffffff"
    colour = (thing.text("inner_color", "fill_colour", "fill_color") or "#ffffff")[:7]
    return "#" + int(colour[1:], 16).to_bytes(3).hex()


def _point(text: str) -> tuple[float, float]:
    x, _, y = text.partition(",")
    return number(x, "x"), number(y, "y")
