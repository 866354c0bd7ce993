"""Reads Dia diagrams. Coordinates are centimetres, and y runs down, as on Dia's rulers."""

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
from fieldcraft.levels.reading import curves
from fieldcraft.levels.reading.assembly import assemble
from fieldcraft.levels.reading.parsed_map import MapFeature, ParsedMap, lowered
from fieldcraft.levels.reading.source_file import SourceFile, number, parse_xml, within
from fieldcraft.levels.tracing import Points

VERSION = 1  # of the meta data that describes a level which we wrote
_CAPTIONS = ("Text", "Image", "Outline")
_LINE_WIDTH = 0.1


class _DiaObject:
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


def read(source: SourceFile) -> Level:
    xml = parse_xml(source.text())
    if xml.root.tag != "diagram":
        raise LevelError(f"this is not a Dia diagram: it starts with <{xml.root.tag}>.")
    parsed = ParsedMap(may_guess=True, grey_is_cost=True)
    boxed: Counter[str] = Counter()

    def visit(parent: Element, layer: Element, matrix: curves.Matrix, inherited: dict[str, str]) -> None:
        for element in parent:
            if element.tag not in ("object", "group"):
                continue
            with within(xml.place(element)):
                obj = _DiaObject(element)
                meta, placed = inherited | obj.meta(), matrix @ obj.matrix()
                if "fieldcraft" in meta:
                    _read_header(meta, parsed)
                elif element.tag == "object" and (shape := _shape(obj, placed)) is not None:
                    feature = MapFeature(shape, xml.place(element), (layer.get("name", "Background"),), properties=meta)
                    feature.names = (meta["name"],) if meta.get("name") else ()
                    feature.visible = layer.get("visible") != "false"
                    feature.colour = _colour(obj) if shapely.get_dimensions(shape) == 2 else None
                    feature.width = obj.real("line_width", _LINE_WIDTH) * math.sqrt(abs(np.linalg.det(placed)))
                    parsed.add(feature)
                    boxed.update([obj.type] if "elem_corner" in obj.values and " - " in obj.type else [])
            if element.tag == "group":
                visit(element, layer, placed, meta)

    for layer in xml.root.findall("layer"):
        visit(layer, layer, curves.affine(), {})
    level = assemble(parsed, source)
    if boxed:
        source.warn(
            f"{boxed.total()} objects such as '{next(iter(boxed))}' come from Dia's shape sheets, whose outlines are "
            "not in the file, so each is read as its box. For the true outline, use Objects > Convert to Path."
        )
    return level


def _read_header(meta: dict[str, str], parsed: ParsedMap) -> None:
    if meta["fieldcraft"] != str(VERSION):
        raise LevelError(f"the format's version is {meta['fieldcraft']!r}, not {VERSION}. Upgrade Fieldcraft.")
    parsed.scale = as_positive(number(meta.get("scale", 1), "scale"), "scale")
    parsed.y_down = meta.get("y_down") != "false"


def _shape(obj: _DiaObject, matrix: curves.Matrix) -> BaseGeometry | None:
    has_arrow = any(obj.text(end) not in (None, "0") for end in ("start_arrow", "end_arrow"))
    if obj.type in _CAPTIONS or has_arrow:
        return None
    paths = [curves.moved(path, matrix) for path in _paths(obj) if len(path) > 1]
    if not paths:
        return None
    is_filled_path = obj.type == "Path" and int(obj.real("stroke_or_fill", 1)) & 2
    if obj.type in ("Polygon", "Beziergon") or "elem_corner" in obj.values or is_filled_path:
        return curves.filled(paths, even_odd=True)
    return shapely.MultiLineString(paths)


def _paths(obj: _DiaObject) -> Iterator[Points]:
    if obj.type == "Path":
        yield from _subpaths(obj.values["bez_points"])
    elif "bez_points" in obj.values:
        points = obj.points("bez_points")
        points = np.vstack([points, points[:1]]) if obj.type == "Beziergon" else points
        yield np.vstack([points[:1], *(curves.bezier(points[i : i + 4]) for i in range(0, len(points) - 3, 3))])
    elif "elem_corner" in obj.values:
        (x, y), width, height = obj.points("elem_corner")[0], obj.real("elem_width"), obj.real("elem_height")
        radius = math.inf if obj.type == "Ellipse" else min(obj.real("corner_radius", 0), width / 2, height / 2)
        turn = curves.rotation(obj.real("angle", 0), x + width / 2, y + height / 2)
        outline = curves.rounded_box(x, y, width, height, radius, radius)
        yield curves.moved(outline, turn) if obj.real("angle", 0) else outline
    elif obj.type == "Arc" and obj.real("curve_distance", 0):
        yield _arc(obj.points("conn_endpoints"), obj.real("curve_distance"))
    elif obj.type == "Polygon":
        yield obj.points("poly_points")
    else:
        yield from (obj.points(key) for key in ("poly_points", "orth_points", "conn_endpoints") if key in obj.values)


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


def _colour(obj: _DiaObject) -> str | None:
    if obj.text("show_background") == "false":
        return "#ffffff"
    colour = (obj.text("inner_color", "fill_colour", "fill_color") or "#ffffff")[:7]
    return "#" + int(colour[1:], 16).to_bytes(3).hex()


def _point(text: str) -> tuple[float, float]:
    x, _, y = text.partition(",")
    return number(x, "x"), number(y, "y")
