"""Walks an SVG drawing in the order that it is painted, and makes a feature of each shape."""

import functools
import re
from collections.abc import Iterator
from typing import Any, NamedTuple
from xml.etree.ElementTree import Element

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from fieldcraft.core.errors import LevelError
from fieldcraft.levels import limits
from fieldcraft.levels.data import MapObject
from fieldcraft.levels.formats.svg import geometry
from fieldcraft.levels.formats.svg.styles import INHERITED, Style, StyleSheets, colour_of, fraction, inherited, length
from fieldcraft.levels.level import Level
from fieldcraft.levels.reading import curves
from fieldcraft.levels.reading.assembly import assemble
from fieldcraft.levels.reading.common_names import kind_named
from fieldcraft.levels.reading.links import link_claim
from fieldcraft.levels.reading.paint import OPAQUE
from fieldcraft.levels.reading.parsed_map import MapFeature, ParsedMap, Stroke, lowered
from fieldcraft.levels.reading.source_file import SourceFile, XmlDocument, parse_xml, too_deep, within
from fieldcraft.levels.reading.strokes import Pen, Subpath, stroked
from fieldcraft.levels.shapes import polygons_of

_GROUPS = {"svg", "g", "a", "switch", "use"}
_UNREAD = {"text": "text", "flowRoot": "text", "foreignObject": "text", "image": "images"}
_MARKERS = ("marker", "marker-start", "marker-mid", "marker-end")
_MADE_UP_ID = re.compile(r"(g|layer|svg|use|path|rect|circle|ellipse|line|polyline|polygon)[\d-]+")
_CONVEX = ("rect", "circle", "ellipse")
_UNMOVED = curves.affine()
_REFERENCE = re.compile(r"""url\(\s*['"]?(#[^'")\s]*)""")


class _Ancestry(NamedTuple):
    """What an element takes from those round it."""

    matrix: curves.Matrix
    size: geometry.Size  # of the viewport
    style: Style
    data: dict[str, str]
    layers: tuple[str, ...] = ()
    opacity: float = 1.0
    is_hidden: bool = False
    clip: BaseGeometry | None = None


def read(source: SourceFile) -> Level:
    xml = parse_xml(source.text())
    if xml.root.tag != "svg":
        raise LevelError(f"this is not an SVG drawing: it starts with <{xml.root.tag}>.")
    return assemble(_DrawingReader(xml).parsed, source)


class _DrawingReader:
    def __init__(self, xml: XmlDocument) -> None:
        self._xml = xml
        self._by_id = {f"#{one.get('id')}": one for one in reversed(list(xml.root.iter())) if "id" in one.attrib}
        _check_clones(xml.root, self._by_id)
        self.parsed = ParsedMap(may_guess=True, is_drawing=True)
        self._sheets = StyleSheets(xml.root, self.parsed.unread)
        self._visits = 0
        with within(xml.place(xml.root)):
            page, self._pixel = _page(xml.root.attrib)
        if page:
            self.parsed.page = shapely.box(page[0], page[1], page[0] + page[2], page[1] + page[3])
        start = _Ancestry(_UNMOVED, page[2:] if page else (1000, 1000), INHERITED, {})
        for element, own, scope in self._shapes(xml.root, start):
            with within(xml.place(element)):
                self._add(element, own, scope)

    def _shapes(
        self, element: Element, scope: _Ancestry, user: Style | None = None, in_clip: bool = False
    ) -> Iterator[tuple[Element, Style, _Ancestry]]:
        """Each shape in an element, with its style. `user` is the style of the <use> that shows the element."""
        tag = element.tag
        if tag not in geometry.SHAPES and tag not in _GROUPS and tag not in _UNREAD and not (tag == "symbol" and user):
            return
        self._visits += 1
        limits.check_limit(self._visits, limits.SVG_ELEMENTS, "elements, counting clones")
        with within(self._xml.place(element)):
            own = self._sheets.own(element)
            inner = self._entered(element, own, scope, user or {}, in_clip)
        if inner is None:
            return
        if tag in geometry.SHAPES:
            yield element, own, inner
        elif tag == "use" and (original := self._by_id.get(own.get("href", ""))) is not None:
            yield from self._shapes(original, inner, own, in_clip)
        elif tag in _UNREAD or tag == "use":
            self._mention(_UNREAD.get(tag, "clones of what is not in the file"), inner)
        else:
            for child in _shown(element):
                yield from self._shapes(child, inner, None, in_clip)

    def _entered(self, element: Element, own: Style, scope: _Ancestry, user: Style, in_clip: bool) -> _Ancestry | None:
        """The scope within an element, or None if it has no size."""
        tag, (matrix, size, style, data, layers, opacity, is_hidden, clip) = element.tag, scope
        if "transform" in own:
            matrix = matrix @ geometry.transform_of(own, size)
        if tag == "use":
            x, y = geometry.lengths(own, size, "x", "y")
            matrix = matrix @ curves.affine(x=x, y=y)
        # Illustrator gives every layer a data-name, which is no name for the shapes in it.
        data = data if "kind" in data or "name" not in data else {key: data[key] for key in data if key != "name"}
        data = data | {key[5:]: value for key, value in own.items() if key.startswith("data-")}
        if tag not in geometry.SHAPES and tag != "svg" and (name := _name(own)):
            layers = (name, *layers)
        opacity *= fraction(own.get("opacity", "1").strip())
        is_hidden = is_hidden or (own.get("display", "").strip() == "none" and tag != "symbol")
        scope = _Ancestry(matrix, size, inherited(style, own), data, layers, opacity, is_hidden, clip)
        for effect in ("mask", "filter"):
            if _REFERENCE.match(own.get(effect, "")):
                self._mention(f"{effect}s", scope)
        if "clip-path" in own and not in_clip:
            scope = self._clipped(element, own, scope)
        return _viewport(own, user, scope) if tag in ("svg", "symbol") and element is not self._xml.root else scope

    def _clipped(self, element: Element, own: Style, scope: _Ancestry) -> _Ancestry:
        reference = _REFERENCE.match(own["clip-path"].strip())
        path = self._by_id.get(reference[1]) if reference else None
        if path is None or path.tag != "clipPath":
            if own["clip-path"].strip() != "none":
                self._mention("clips", scope)
            return scope
        facts, matrix = self._sheets.own(path), scope.matrix
        if "transform" in facts:
            matrix = matrix @ geometry.transform_of(facts, scope.size)
        if facts.get("clipPathUnits") == "objectBoundingBox":
            lines = self._outline(element, own, scope) if element.tag in geometry.SHAPES else []
            if not lines:
                self._mention("clips", scope)
                return scope
            points = np.vstack([line.points for line in lines])
            (x, y), (width, height) = points.min(axis=0), np.ptp(points, axis=0)
            matrix = matrix @ curves.affine(width, 0, 0, height, x, y)
        if any("clip-path" in self._sheets.own(part) for part in path.iter()):
            self._mention("clips of clips", scope)
        start = _Ancestry(matrix, scope.size, inherited(INHERITED, facts), {})
        areas = [
            _filled(self._outline(shape, style, inner), inner, "clip-rule")
            for child in path
            for shape, style, inner in self._shapes(child, start, None, True)
            if _is_shown(inner)
        ]
        return _narrowed(scope, areas[0] if len(areas) == 1 else shapely.union_all(areas))

    def _mention(self, what: str, scope: _Ancestry) -> None:
        if _is_shown(scope) and scope.opacity:
            self.parsed.unread[what] += 1

    def _outline(self, element: Element, own: Style, scope: _Ancestry) -> list[Subpath]:
        return geometry.outline(element.tag, own, scope.size, float(scope.style["font-size"]))

    def _add(self, element: Element, own: Style, scope: _Ancestry) -> None:
        paths, style = self._outline(element, own, scope), scope.style
        if not paths:
            return
        fill, opacity = self._paint("fill", scope)
        ink, strength = self._paint("stroke", scope)
        stroke = (
            self._stroke(paths, own, scope, ink if strength * scope.opacity >= OPAQUE else None) if strength else None
        )
        shape: BaseGeometry | None = None
        is_convex = element.tag in _CONVEX and scope.matrix is _UNMOVED
        if opacity or not stroke:
            shape = (
                curves.polygon(curves.moved(paths[0].points, _UNMOVED))
                if is_convex
                else _filled(paths, scope, "fill-rule")
            )
        if shape is not None and (is_convex or shape.area > 1e-9 * shape.length**2):
            feature = MapFeature(shape, colour=fill if opacity else None, opacity=opacity * scope.opacity or 1.0)
            feature.visible = bool(opacity)
        else:  # an outline, or a line, whose fill has no area
            lines = [np.vstack([path.points, path.points[:1]]) if path.is_closed else path.points for path in paths]
            shape = curves.lines([curves.moved(line, scope.matrix) for line in lines])
            feature = MapFeature(shape, colour=ink if stroke else None, opacity=strength * scope.opacity or 1.0)
        if scope.clip is not None and not scope.clip.covers(shape):
            is_area = shape.area > 0
            feature.shape = shape = shapely.intersection(shape, scope.clip)
            if is_area:
                feature.shape = shape = polygons_of(shape)
        feature.visible = feature.visible and _is_shown(scope) and scope.opacity > 0
        feature.stroke, feature.place, feature.layers = stroke, self._xml.place(element), scope.layers or ("drawing",)
        feature.classes, feature.name = tuple(own.get("class", "").split()), _name(own)
        feature.properties = lowered(scope.data)
        self.parsed.add(feature)
        if element.tag not in _CONVEX and any(style[key] != "none" for key in _MARKERS) and not link_claim(feature):
            self._mention("markers on lines", scope)
        if (feature.name or feature.classes or scope.data) and not shape.is_empty:
            kind, layer = " ".join(feature.classes), "/".join(reversed(scope.layers))
            self.parsed.objects.append(MapObject(feature.name, shape, kind, layer, scope.data, own.get("id")))

    def _paint(self, key: str, scope: _Ancestry) -> tuple[str | None, float]:
        """The colour and the opacity of the fill or the stroke."""
        text = scope.style[key]
        if (reference := _REFERENCE.match(text)) and (server := self._by_id.get(reference[1])) is not None:
            # Inkscape's swatches are gradients of one colour.
            stops = [*server.iter("stop")] or [*self._by_id.get(server.get("href", ""), server).iter("stop")]
            colours = {self._sheets.own(stop).get("stop-color", "black") for stop in stops}
            text = colours.pop() if len(colours) == 1 else text
        colour, opacity = colour_of(scope.style["color"] if text.lower() == "currentcolor" else text)
        return colour, opacity * fraction(scope.style[f"{key}-opacity"])

    def _stroke(self, paths: list[Subpath], own: Style, scope: _Ancestry, colour: str | None) -> Stroke | None:
        style, matrix = scope.style, scope.matrix
        measure = functools.partial(length, whole=geometry.diagonal(scope.size), font_size=float(style["font-size"]))
        if (width := measure(style["stroke-width"])) <= 0:
            return None
        dashes = tuple(measure(word) for word in style["stroke-dasharray"].replace(",", " ").split() if word != "none")
        pen = Pen(
            width,
            style["stroke-linecap"] if style["stroke-linecap"] in ("round", "square") else "butt",
            style["stroke-linejoin"] if style["stroke-linejoin"] in ("round", "bevel") else "miter",
            max(length(style["stroke-miterlimit"]), 1),
            dashes if sum(dashes) > 0 and min(dashes) >= 0 else (),
            measure(style["stroke-dashoffset"]),
        )
        if own.get("vector-effect") == "non-scaling-stroke":  # its width is in the screen's pixels
            paths = [Subpath(curves.moved(path.points, matrix) / self._pixel, path.is_closed) for path in paths]
            matrix = curves.affine(self._pixel, 0, 0, self._pixel)
        order = [word for word in style["paint-order"].split() if word in ("fill", "stroke")]
        return Stroke(functools.partial(_stroke_area, paths, pen, matrix, scope.clip), colour, order[:1] == ["stroke"])


def _page(root: Style) -> tuple[geometry.Box | None, float]:
    """The page in user units, and how many of those a pixel is."""
    sides = [root.get(side, "%").replace("auto", "%") for side in ("width", "height")]
    size = None if any("%" in side for side in sides) else (length(sides[0]), length(sides[1]))
    page = geometry.view_box(root) or (size and (0, 0, *size))
    if page and not (page[2] > 0 and page[3] > 0):
        raise LevelError("the page has no size. Give the viewBox a width and a height.")
    return page, max(page[2] / size[0], page[3] / size[1]) if page and size and min(size) > 0 else 1.0


def _viewport(own: Style, user: Style, scope: _Ancestry) -> _Ancestry | None:
    """The scope within an inner <svg> or a <symbol>, to which a <use> may give another size."""
    sized = own | {side: user[side] for side in ("width", "height") if side in user}
    x, y = geometry.lengths(own, scope.size, "x", "y")
    width, height = geometry.lengths(sized, scope.size, "width", "height", default="100%")
    view = geometry.view_box(own)
    if min(width, height, *(view or ())[2:]) <= 0:
        return None
    if own.get("overflow") not in ("visible", "auto"):
        scope = _narrowed(scope, curves.transformed(shapely.box(x, y, x + width, y + height), scope.matrix))
    if not view:
        return scope._replace(matrix=scope.matrix @ curves.affine(x=x, y=y), size=(width, height))
    inner = geometry.fitted(view, (x, y, width, height), own.get("preserveAspectRatio", ""))
    return scope._replace(matrix=scope.matrix @ inner, size=view[2:])


def _shown(group: Element) -> list[Element]:
    """Its children, of which a <switch> shows the first that asks for nothing special."""
    if group.tag != "switch":
        return list(group)
    plain = [child for child in group if "requiredExtensions" not in child.attrib]
    drawn = [child for child in plain if child.tag in geometry.SHAPES or child.tag in _GROUPS or child.tag in _UNREAD]
    return [child for child in drawn if "en" in child.get("systemLanguage", "en")][:1]


def _name(own: Style) -> str:
    """Inkscape's label, or else the id. Where that says less, the data-name in which Illustrator keeps the name."""
    name = own.get("label") or ("" if _MADE_UP_ID.fullmatch(own.get("id", "")) else own.get("id", ""))
    other = own.get("data-name", "")
    return other if not name or ("label" not in own and kind_named(other) and not kind_named(name)) else name


def _is_shown(scope: _Ancestry) -> bool:
    return not scope.is_hidden and scope.style["visibility"] not in ("hidden", "collapse")


def _narrowed(scope: _Ancestry, area: Any) -> _Ancestry:
    clip = area if scope.clip is None else polygons_of(shapely.intersection(scope.clip, area))
    shapely.prepare(clip)
    return scope._replace(clip=clip)


def _filled(paths: list[Subpath], scope: _Ancestry, rule: str) -> BaseGeometry:
    rings = [curves.moved(path.points, scope.matrix) for path in paths]
    return curves.filled(rings, even_odd=scope.style[rule] == "evenodd")


def _stroke_area(paths: list[Subpath], pen: Pen, matrix: curves.Matrix, clip: BaseGeometry | None) -> BaseGeometry:
    area = curves.transformed(stroked(paths, pen), matrix)
    area = (
        area
        if matrix is _UNMOVED or area.is_valid
        else shapely.make_valid(area, method="structure", keep_collapsed=False)
    )
    return area if clip is None or clip.covers(area) else polygons_of(shapely.intersection(area, clip))


def _check_clones(root: Element, by_id: dict[str, Element]) -> None:
    """Clones of clones multiply, and may refer to themselves."""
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
