"""Reads SVG drawings, through svgelements. Coordinates are the drawing's user units, and y runs down."""

import io
import math
import re
from collections.abc import Iterator
from typing import Any
from xml.etree.ElementTree import Element, tostring

import numpy as np
import shapely
import svgelements as svg
from shapely.geometry.base import BaseGeometry

from fieldcraft.core.errors import LevelError
from fieldcraft.levels import limits
from fieldcraft.levels.level import Level
from fieldcraft.levels.reading import curves
from fieldcraft.levels.reading.assembly import assemble
from fieldcraft.levels.reading.parsed_map import MapFeature, ParsedMap, lowered
from fieldcraft.levels.reading.source_file import SourceFile, XmlDocument, number, parse_xml, too_deep, within
from fieldcraft.levels.shapes import check_coordinates
from fieldcraft.levels.tracing import Points

_SHAPES = {"path", "rect", "circle", "ellipse", "line", "polyline", "polygon"}
_DRAWN = {*_SHAPES, "svg", "g", "a", "switch", "use", "defs", "symbol", "style"}
_PLACE = "fieldcraft-place"  # an attribute that carries the line's number through the library
_MADE_UP_ID = re.compile(r"(g|layer|svg|use|path|rect|circle|ellipse|line|polyline|polygon)[\d-]+")


def read(source: SourceFile) -> Level:
    xml = parse_xml(source.text())
    root = xml.root
    if root.tag != "svg":
        raise LevelError(f"this is not an SVG drawing: it starts with <{root.tag}>.")
    with within(xml.place(root)):
        parsed = ParsedMap(page=_take_page(root), may_guess=True)
    _prepare(xml)
    _check_clones(root)
    try:
        drawing = svg.SVG.parse(io.StringIO(tostring(root, "unicode")), reify=False, parse_display_none=True)
    except Exception as error:  # the library's errors have no class of their own
        raise LevelError(f"a transform, length or colour is malformed ({error!r}). Save it again.") from None
    _collect(drawing, (), parsed)
    return assemble(parsed, source)


def _take_page(root: Element) -> BaseGeometry | None:
    """The page in user units. The root loses its viewBox, so that the library leaves those units alone."""
    if "viewBox" in root.attrib:
        x, y, width, height = (number(word, "viewBox") for word in root.attrib.pop("viewBox").replace(",", " ").split())
    else:
        sides = [root.get(side, "%") for side in ("width", "height")]
        if any("%" in side for side in sides):
            return None
        x, y, width, height = 0, 0, *(number(svg.Length(side).value(ppi=96), "the page's size") for side in sides)
    if not (width > 0 and height > 0):
        raise LevelError("the page has no size. Give the viewBox a width and a height.")
    root.attrib.update(width=repr(width), height=repr(height))
    return shapely.box(x, y, x + width, y + height)


def _prepare(xml: XmlDocument) -> None:
    """Keep only what draws a shape, so that the library opens no image and shows no marker or mask."""
    styles = list(xml.root.iter("style"))
    for element in list(xml.root.iter()):
        element[:] = [child for child in element if child.tag in _DRAWN and child.tag != "style"]
        element.set(_PLACE, xml.place(element))
        if element.tag in ("a", "switch"):
            element.tag = "g"
        if element.tag == "path":
            with within(f"{xml.place(element)}: the path's data"):  # the library would skip a fault in silence
                svg.Path().parse(element.attrib.setdefault("d", ""))
        for i, child in enumerate(element):
            if child.tag == "symbol":
                child.tag, element[i] = "g", Element("defs")
                element[i].append(child)
    xml.root[:0] = styles  # the library applies a style sheet only to what follows it


def _check_clones(root: Element) -> None:
    """Clones of clones multiply, and may refer to themselves."""
    by_id = {f"#{element.get('id')}": element for element in root.iter() if "id" in element.attrib}
    measured: dict[Element, tuple[int, int, int]] = {}

    def measure(element: Element, depth: int) -> tuple[int, int, int]:
        if depth > limits.NESTING:
            raise too_deep()
        if element not in measured:
            original = by_id.get(element.get("href", "")) if element.tag == "use" else None
            parts = [measure(part, depth + 1) for part in [*element, original] if part is not None]
            counts, sizes, heights = zip((1, len(element.get("d", element.get("points", ""))), 0), *parts, strict=True)
            measured[element] = sum(counts), sum(sizes), max(heights) + 1
        return measured[element]

    count, size, height = measure(root, 0)
    if height > limits.NESTING:
        raise too_deep()
    limits.check_limit(count, limits.SVG_ELEMENTS, "elements, counting clones")
    limits.check_limit(size, limits.FILE_BYTES, "bytes of path data, counting clones")


def _collect(node: Any, layers: tuple[str, ...], parsed: ParsedMap, visible: bool = True) -> None:
    own = node.values.get("attributes", {})
    name = own.get("label") or ("" if _MADE_UP_ID.fullmatch(own.get("id", "")) else own.get("id", ""))
    visible = visible and own.get("display") != "none"
    if isinstance(node, svg.Group | svg.Use):
        inner = (name, *layers) if name and not isinstance(node, svg.SVG) else layers
        for child in node:
            _collect(child, inner, parsed, visible)
    elif isinstance(node, svg.Shape):
        with within(own[_PLACE]):
            feature = _feature(node)
        feature.place, feature.layers, feature.visible = own[_PLACE], layers or ("drawing",), visible
        feature.names = (*own.get("class", "").split(), *filter(None, [name]))
        feature.properties = lowered({key[5:]: value for key, value in node.values.items() if key.startswith("data-")})
        parsed.add(feature)


def _feature(shape: Any) -> MapFeature:
    """What is painted: the inside of a filled shape, or else its stroke."""
    terms = shape.transform
    matrix = curves.affine(
        *(number(term, "a transform") for term in (terms.a, terms.c, terms.b, terms.d, terms.e, terms.f))
    )
    paths = [curves.moved(path, matrix) for path in _paths(shape) if len(path) > 1]
    is_stroked = shape.stroke is not None and shape.stroke.value is not None
    is_filled = shape.values.get("fill", "").strip().lower() != "none"
    if is_filled or not is_stroked:
        area = curves.filled(paths, even_odd=shape.values.get("fill-rule") == "evenodd")
        if not area.is_empty:
            plain = is_filled and "url(" not in shape.values.get("fill", "") and shape.fill.value is not None
            return MapFeature(area, colour=shape.fill.hexrgb if plain else None)
    width = number(shape.stroke_width, "stroke-width") * math.sqrt(abs(np.linalg.det(matrix))) if is_stroked else 0
    return MapFeature(shapely.MultiLineString(paths), width=max(width, 0))


def _paths(shape: Any) -> Iterator[Points]:
    path: list[Any] = []
    for segment in shape.segments(transformed=False):
        if isinstance(segment, svg.Move):
            yield np.array(path, float)
            path = []
        if segment.end is None:
            continue
        if isinstance(segment, svg.CubicBezier | svg.QuadraticBezier):
            controls = np.array([tuple(point) for point in segment], float)
            check_coordinates(controls, "a curve")
            if len(controls) == 3:
                controls = np.array([[3, 0, 0], [1, 2, 0], [0, 2, 1], [0, 0, 3]]) @ controls / 3
            path.extend(curves.bezier(controls)[:-1])
        elif isinstance(segment, svg.Arc):
            steps = math.ceil(min(abs(segment.sweep), 2 * math.pi) / (math.pi / 2) * curves.STEPS_PER_QUARTER - 1e-6)
            path.extend(segment.npoint(np.arange(1, steps) / steps) if steps > 1 else [])
        path.append((segment.end.x, segment.end.y))
    yield np.array(path, float)
