"""Reads GeoJSON, both native level files and other programs'."""

import re
import reprlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from fieldcraft.core.checks import as_positive
from fieldcraft.core.errors import LevelError, suggest
from fieldcraft.levels import limits
from fieldcraft.levels.data import MapObject
from fieldcraft.levels.formats.geography import apply_crs
from fieldcraft.levels.geojson_writer import VERSIONS
from fieldcraft.levels.level import Level
from fieldcraft.levels.reading.assembly import assemble
from fieldcraft.levels.reading.common_names import KINDS
from fieldcraft.levels.reading.curves import polygon
from fieldcraft.levels.reading.links import link_claim
from fieldcraft.levels.reading.naming import is_declared
from fieldcraft.levels.reading.parsed_map import MapFeature, ParsedMap, lowered
from fieldcraft.levels.reading.source_file import SourceFile, parse_json, too_deep, within
from fieldcraft.levels.shapes import check_coordinates
from fieldcraft.levels.tracing import Points

_CLASSES = ("class", "type", "category")  # properties that say what a feature with no kind is
_STOREYS = ("floor", "storey", "story", "level")
_NUMBERS = re.compile(r"-?\d{1,4}(\.\d+)?(; ?-?\d{1,4}(\.\d+)?)*")
_OUR_KEYS = {"kind", "team", "item", "cost", "open"}
_KEYS_OF_KINDS = {"link": {"link", "two_way", "name"}, "low wall": {"height"}}


def read(source: SourceFile) -> Level:
    return read_json(parse_json(source.text()), source)


def from_geojson(document: Any, name: str = "level") -> Level:
    """The level that `to_geojson` gave this for."""
    with within(name):
        return read_json(document, SourceFile(Path(f"{name}.geojson")))


def read_json(document: Any, source: SourceFile) -> Level:
    if not isinstance(document, dict) or not isinstance(document.get("type"), str):
        raise LevelError("this is not GeoJSON, a Tiled map or an LDtk project: it has no 'type'.")
    with within("'fieldcraft'"):
        header = document.get("fieldcraft") or {}
        if header.get("version", 1) not in VERSIONS:
            advice = "Upgrade Fieldcraft, or correct the number."
            raise LevelError(f"the format's version is {header['version']!r}, not 1 or 2. {advice}")
        parsed = ParsedMap(y_down=header.get("y_down") is True, scale=as_positive(header.get("scale", 1), "scale"))
        cell_size = as_positive(header["cell_size"], "cell_size") if "cell_size" in header else None
        parsed.objects = list(map(_stored_object, header.get("objects", ())))
    nodes: dict[MapFeature, Any] = {}
    listed = document["features"] if document["type"] == "FeatureCollection" else [document]
    ready = _plain_polygons(listed)
    for i, node in enumerate(listed, 1):
        with within(f"feature {i}"):
            for feature in _features(node, f"feature {i}", ready.get(i)):
                parsed.add(feature)
                nodes[feature] = node
    _keep_one_storey(parsed, source)

    parsed.may_guess = not any(
        is_declared(feature) and feature.properties["kind"] == "floor" for feature in parsed.features
    )
    apply_crs(document.get("crs"), parsed, source, is_native=bool(header))
    parsed.objects += filter(None, (_own_object(one, nodes[one], header.get("version", 1)) for one in parsed.features))
    level = assemble(parsed, source)
    if not parsed.may_guess:
        for feature in [one for one in parsed.of_kind(None) if not one.marker and not link_claim(one)][:1]:
            kind = feature.properties.get("kind")
            if kind is not None:
                raise LevelError(f"{feature.place}: there is no kind {kind!r}. {suggest(str(kind), KINDS)}")
            source.warn(f"{feature.place} has no 'kind', and is left out, as is any other such feature.")
    name = document.get("name") if header else None
    return level._with(name=name if isinstance(name, str) else level.name, _cell_size=cell_size)


def _stored_object(node: Any) -> MapObject:
    shapes = list(shapes_of(node["geometry"], 0))
    shape = shapely.GeometryCollection(shapes) if node["geometry"]["type"] == "GeometryCollection" else shapes[0]
    name, kind, layer = (str(node.get(key, "")) for key in ("name", "type", "layer"))
    return MapObject(name, shape, kind, layer, dict(node.get("properties", {})), node.get("id"))


def _own_object(feature: MapFeature, node: Any, version: int) -> MapObject | None:
    """A feature is one of the map's objects if its properties say more than what part of the level it is."""
    keys = feature.properties.keys() - _OUR_KEYS
    if version > 1:
        keys -= _KEYS_OF_KINDS.get(str(feature.properties.get("kind")), set())
    is_only_door = keys == {"name"} and feature.properties.get("kind") == "door"
    if not keys or is_only_door or not isinstance(feature.shape, BaseGeometry) or feature.shape.is_empty:
        return None
    kind = next((value for key in (*_CLASSES, "kind") if isinstance(value := feature.properties.get(key), str)), "")
    layer, own_id = feature.properties.get("layer"), node.get("id")
    layer, own_id = layer if isinstance(layer, str) else "", own_id if isinstance(own_id, int | str) else None
    return MapObject(feature.name, feature.shape, kind, layer, node["properties"], own_id)


def _features(node: Any, place: str, ready: BaseGeometry | None) -> Iterator[MapFeature]:
    is_feature = "geometry" in node or node["type"] == "Feature"
    properties = lowered(node.get("properties") or {})
    layer, name, *types = (
        value if isinstance(value, str) else "" for value in map(properties.get, ("layer", "name", *_CLASSES))
    )
    classes = tuple(filter(None, [layer, *types]))
    # Another program's features make one layer, so that an option can pick them all.
    layers = () if "kind" in properties else ("features",)
    for shape in shapes_of(node["geometry"] if is_feature else node, 0) if ready is None else [ready]:
        yield MapFeature(shape, place, layers, classes, name, properties, has_type=any(types))


def _keep_one_storey(parsed: ParsedMap, source: SourceFile) -> None:
    """The plan of a building may hold all its storeys, one on top of another. What has no storey is on each."""
    storeys = {feature: _storey(feature) for feature in parsed.features}
    numbers = sorted({number for some in storeys.values() for number in some}, key=lambda one: (one < 0, abs(one)))
    listed = ", ".join(f"{number:g}" for number in sorted(numbers)[:20])
    chosen = next((number for number in numbers if f"{number:g}" == source.part.strip()), None)
    if source.part and chosen is None:
        found = f"The storeys are {listed}." if numbers else f"No feature has a number as its {' or '.join(_STOREYS)}."
        raise LevelError(f"there is no storey '{source.part}'. {found}")
    if chosen is None and len(numbers) > 1:
        plans: Any = [[one.shape for one in parsed.features if number in storeys[one]] for number in numbers[:2]]
        first, second = (shapely.box(*shapely.total_bounds(plan)) for plan in plans)
        is_stacked = shapely.area(shapely.intersection(first, second)) > shapely.area([first, second]).max() / 4
        chosen = numbers[0] if is_stacked and not any(map(is_declared, parsed.features)) else None
        taken = "all are read as one" if chosen is None else f"only {chosen:g} is read"
        source.warn(
            f"the features lie on the storeys {listed}, and {taken}. Pick one, as in {source.path.name}#{numbers[1]:g}"
        )
    if chosen is not None:
        parsed.features = [feature for feature in parsed.features if chosen in (storeys[feature] or [chosen])]


def _storey(feature: MapFeature) -> list[float]:
    """The storeys that a feature is on. OpenStreetMap writes several as "0;1"."""
    for key in _STOREYS:
        if key in feature.properties and _NUMBERS.fullmatch(written := str(feature.properties[key])):
            return [float(number) for number in written.split(";")]
    return []


def _plain_polygons(nodes: Any) -> dict[int, BaseGeometry]:
    """The polygons without holes, by their features' numbers, made at once. After a fault, `shapes_of` says where."""
    try:
        rings = {
            i: found[0]
            for i, node in enumerate(nodes, 1)
            if (geometry := node["geometry"]) and geometry["type"] == "Polygon"
            if len(found := geometry["coordinates"]) == 1 and len(found[0]) > 3
        }
        points = _points([position for ring in rings.values() for position in ring], 4)
    except (LevelError, LookupError, TypeError):
        return {}
    owners = np.repeat(np.arange(len(rings)), [len(ring) for ring in rings.values()])
    polygons: Any = shapely.polygons(shapely.linearrings(points, indices=owners))
    return dict(zip(rings, polygons, strict=True))


def shapes_of(geometry: Any, depth: int) -> Iterator[BaseGeometry]:
    if depth > limits.NESTING:
        raise too_deep()
    if geometry and geometry.get("coordinates") in ([], [[]]):  # which RFC 7946 allows
        yield from [shapely.Polygon()] * geometry["type"].endswith("Polygon")  # a level may hold empty terrain
        return
    match geometry and geometry["type"]:
        case None:
            pass
        case "GeometryCollection":
            for member in geometry["geometries"]:
                yield from shapes_of(member, depth + 1)
        case "Point":
            yield shapely.Point(_points([geometry["coordinates"]], 1)[0])
        case "MultiPoint":
            yield shapely.MultiPoint(_points(geometry["coordinates"], 1))
        case "LineString":
            yield shapely.LineString(_points(geometry["coordinates"], 2))
        case "MultiLineString":
            yield shapely.MultiLineString([_points(line, 2) for line in geometry["coordinates"] if line != []])
        case "Polygon":
            yield _polygon(geometry["coordinates"])
        case "MultiPolygon":
            yield shapely.MultiPolygon(
                [_polygon(rings) for rings in geometry["coordinates"] if rings not in ([], [[]])]
            )
        case other:
            raise LevelError(f"{reprlib.repr(other)} is not a type of GeoJSON geometry.")


def _polygon(rings: Any) -> shapely.Polygon:
    holes = [_points(ring, 3) for ring in rings[1:] if ring != []]
    return shapely.Polygon(_points(rings[0], 3), holes) if holes else polygon(_points(rings[0], 3))


def _points(positions: Any, least: int) -> Points:
    try:
        points = np.array([position[:2] for position in positions])
    except (TypeError, ValueError, KeyError):
        points = np.empty(0)
    if points.shape[1:] != (2,) or len(points) < least or points.dtype.kind not in "iuf":
        raise LevelError(f"{reprlib.repr(positions)} should be a list of {least} or more [x, y] positions.")
    check_coordinates(points, "it")
    return points.astype(float)
