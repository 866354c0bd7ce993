"""Reads Dia diagrams. Coordinates are centimetres, and y runs down, as on Dia's rulers."""

import functools
import math
from collections import Counter
from collections.abc import Iterator
from typing import Any
from xml.etree.ElementTree import Element

import numpy as np
from shapely.geometry.base import BaseGeometry

from fieldcraft.core.checks import as_positive
from fieldcraft.core.errors import LevelError
from fieldcraft.levels.data import MapObject
from fieldcraft.levels.level import Level
from fieldcraft.levels.reading import curves
from fieldcraft.levels.reading.assembly import assemble
from fieldcraft.levels.reading.links import link_claim
from fieldcraft.levels.reading.paint import OPAQUE
from fieldcraft.levels.reading.parsed_map import MapFeature, ParsedMap, Stroke, is_area, lowered
from fieldcraft.levels.reading.source_file import SourceFile, number, parse_xml, within
from fieldcraft.levels.reading.strokes import Pen, Subpath, stroked
from fieldcraft.levels.tracing import Points

VERSIONS = ("1", "2")  # of the meta data that describes a level which we wrote; 2 has links or low walls
_CAPTIONS = {"Text": "text", "Outline": "text", "Image": "images"}
_OUR_KEYS = {"kind", "team", "item", "cost", "name", "open"}
_LINE_WIDTH = 0.1
_CAPS, _JOINS = {"1": "round", "2": "square"}, {"1": "round", "2": "bevel"}
_MITER_LIMIT = 10  # Cairo's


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

    def arrow_heads(self) -> list[bool]:
        """Whether it has one at its start, and whether at its end."""
        return [self.text(end) not in (None, "0") for end in ("start_arrow", "end_arrow")]

    def meta(self) -> dict[str, str]:
        entries = list(self.values["meta"][0]) if "meta" in self.values else []
        # Dia writes a string between two hashes.
        return {entry.attrib["name"]: (entry.findtext("string") or "").strip()[1:-1] for entry in entries}

    def matrix(self) -> curves.Matrix:
        terms = self.values["matrix"][0].attrib if "matrix" in self.values else {}
        return curves.affine(*(number(terms[key], key) for key in ("xx", "xy", "yx", "yy", "x0", "y0") if terms))


def read(source: SourceFile) -> Level:
    xml = parse_xml(source.text())
    if xml.root.tag != "diagram":
        raise LevelError(f"this is not a Dia diagram: it starts with <{xml.root.tag}>.")
    parsed = ParsedMap(may_guess=True, is_drawing=True, grey_is_cost=True)
    boxed: Counter[str] = Counter()
    is_ours = False

    def visit(parent: Element, layer: Element, matrix: curves.Matrix, inherited: dict[str, str]) -> None:
        nonlocal is_ours
        for element in parent:
            if element.tag not in ("object", "group"):
                continue
            with within(xml.place(element)):
                obj = _DiaObject(element)
                meta, placed = inherited | obj.meta(), matrix @ obj.matrix()
                if "fieldcraft" in lowered(meta):
                    _read_header(lowered(meta), parsed)
                    is_ours = True
                elif any(heads := obj.arrow_heads()):
                    arrow = MapFeature(_shaft(obj, placed), xml.place(element), (layer.get("name", "Background"),))
                    arrow.properties = {**({"two_way": True} if all(heads) else {}), **lowered(meta)}
                    arrow.name = arrow.properties.get("name", "")
                    if link_claim(arrow):
                        parsed.add(arrow)
                    else:
                        parsed.unread["arrows"] += 1
                elif element.tag == "object" and (feature := _feature(obj, placed, parsed.unread)):
                    feature.place, feature.layers = xml.place(element), (layer.get("name", "Background"),)
                    feature.properties, feature.visible = (
                        lowered(meta),
                        feature.visible and layer.get("visible") != "false",
                    )
                    feature.name = feature.properties.get("name", "")
                    parsed.add(feature)
                    if meta and isinstance(feature.shape, BaseGeometry) and not feature.shape.is_empty:
                        kind = feature.properties.get("type") or feature.properties.get("class", "")
                        parsed.objects.append(
                            MapObject(feature.name, feature.shape, kind, feature.layers[0], meta, element.get("id"))
                        )
                    boxed.update([obj.type] if "elem_corner" in obj.values and " - " in obj.type else [])
            if element.tag == "group":
                visit(element, layer, placed, meta)

    for layer in xml.root.findall("layer"):
        visit(layer, layer, curves.affine(), {})
    if is_ours:  # its borders and meta data only show the level
        ours = {"low walls": _OUR_KEYS | {"height"}}
        parsed.objects = [
            one for one in parsed.objects if lowered(one.properties).keys() - ours.get(one.layer, _OUR_KEYS)
        ]
        for feature in parsed.features:
            if feature.stroke and feature.opacity and is_area(feature):
                feature.stroke = None
    level = assemble(parsed, source)
    if boxed:
        source.warn(
            f"{boxed.total()} objects such as '{next(iter(boxed))}' come from Dia's shape sheets, whose outlines are "
            "not in the file, so each is read as its box. For the true outline, use Objects > Convert to Path."
        )
    return level


def _read_header(meta: dict[str, str], parsed: ParsedMap) -> None:
    if meta["fieldcraft"] not in VERSIONS:
        raise LevelError(f"the format's version is {meta['fieldcraft']!r}, not 1 or 2. Upgrade Fieldcraft.")
    parsed.scale = as_positive(number(meta.get("scale", 1), "scale"), "scale")
    parsed.y_down = meta.get("y_down") != "false"


def _shaft(arrow: _DiaObject, matrix: curves.Matrix) -> BaseGeometry:
    """An arrow's line, from its tail to its head."""
    step = 1 if arrow.arrow_heads()[1] else -1
    return curves.lines([curves.moved(path[::step], matrix) for path in _paths(arrow) if len(path) > 1])


def _feature(obj: _DiaObject, matrix: curves.Matrix, unread: Counter[str]) -> MapFeature | None:
    paths = [] if obj.type in _CAPTIONS else [path for path in _paths(obj) if len(path) > 1]
    if not paths:
        unread[_CAPTIONS.get(obj.type, "objects with no outline")] += 1
        return None
    placed = [curves.moved(path, matrix) for path in paths]
    is_filled_path = obj.type == "Path" and int(obj.real("stroke_or_fill", 1)) & 2
    is_closed = bool(obj.type in ("Polygon", "Beziergon") or "elem_corner" in obj.values or is_filled_path)
    width = obj.real("border_width" if "border_width" in obj.values else "line_width", _LINE_WIDTH)
    ink, strength = _colour(obj.text("border_color", "line_color", "line_colour", "arc_color") or "#000000")
    if is_closed:
        feature = MapFeature(curves.filled(placed, even_odd=True), colour="#ffffff", opacity=0)
        if obj.text("show_background") != "false":
            fill = obj.text("inner_color", "fill_colour", "fill_color")
            feature.colour, feature.opacity = _colour(fill or "#ffffff")
    else:
        feature = MapFeature(curves.lines(placed), colour=ink, opacity=strength)
        if obj.real("corner_radius", 0) > 1e-9:
            unread["the rounding of lines' corners"] += 1
    is_bare_fill = is_filled_path and not int(obj.real("stroke_or_fill", 1)) & 1
    # Dia gives every shape a border of 1 mm, so on a filled one only a wider border is meant as part of it.
    if strength and not is_bare_fill and not (is_closed and feature.opacity and width < 1.001 * _LINE_WIDTH):
        cap, join = _CAPS.get(obj.text("line_caps") or "", "butt"), _JOINS.get(obj.text("line_join") or "", "miter")
        lines = [Subpath(path, is_closed or (obj.type == "Path" and (path[0] == path[-1]).all())) for path in paths]
        area = functools.partial(_stroke_area, lines, Pen(width, cap, join, _MITER_LIMIT), matrix)
        feature.stroke = Stroke(area, ink if strength >= OPAQUE else None)
        if obj.text("line_style") not in (None, "0"):
            unread["the gaps in dashed lines"] += 1
    feature.visible = bool(feature.opacity or feature.stroke)
    return feature


def _stroke_area(paths: list[Subpath], pen: Pen, matrix: curves.Matrix) -> BaseGeometry:
    """Dia draws a line of no width as a hairline."""
    if pen.width > 0:
        return curves.transformed(stroked(paths, pen), matrix)
    lines = [np.vstack([path.points, path.points[:1]]) if path.is_closed else path.points for path in paths]
    return curves.transformed(curves.lines(lines), matrix)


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


def _colour(text: str) -> tuple[str, float]:
    """A colour and its opacity, from #rrggbb or #rrggbbaa."""
    return "#" + int(text[1:7], 16).to_bytes(3).hex(), int(text[7:9] or "ff", 16) / 255


def _point(text: str) -> tuple[float, float]:
    x, _, y = text.partition(",")
    return number(x, "x"), number(y, "y")
