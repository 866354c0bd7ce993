"""Reads GeoJSON, both native level files and other programs', and projects longitude and latitude into metres."""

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
from fieldcraft.levels.geojson_writer import VERSION
from fieldcraft.levels.level import Level
from fieldcraft.levels.reading.assembly import assemble
from fieldcraft.levels.reading.classification import is_declared
from fieldcraft.levels.reading.common_names import KINDS
from fieldcraft.levels.reading.parsed_map import MapFeature, ParsedMap, lowered
from fieldcraft.levels.reading.source_file import SourceFile, parse_json, too_deep, within
from fieldcraft.levels.shapes import check_coordinates
from fieldcraft.levels.tracing import Points

_NAMING = ("layer", "class", "type", "category", "name")  # properties that say what a feature with no kind is
_RADIUS, _ECCENTRICITY_SQUARED = 6378137.0, 6.69437999014e-3  # WGS 84
_FARTHEST = 500e3  # metres from the middle; lengths there are 0.3% short


def read(source: SourceFile) -> Level:
    return read_document(parse_json(source.text()), source)


def from_geojson(document: Any, name: str = "level") -> Level:
    """The level that `to_geojson` gave this for."""
    with within(name):
        return read_document(document, SourceFile(Path(f"{name}.geojson")))


def read_document(document: Any, source: SourceFile) -> Level:
    if not isinstance(document, dict) or not isinstance(document.get("type"), str):
        raise LevelError("this is neither GeoJSON nor a Tiled map: it has no 'type'.")
    with within("'fieldcraft'"):
        header = document.get("fieldcraft") or {}
        if header.get("version", VERSION) != VERSION:
            advice = "Upgrade Fieldcraft, or correct the number."
            raise LevelError(f"the format's version is {header['version']!r}, not {VERSION}. {advice}")
        parsed = ParsedMap(y_down=header.get("y_down") is True, scale=as_positive(header.get("scale", 1), "scale"))
        cell_size = as_positive(header["cell_size"], "cell_size") if "cell_size" in header else None
        objects = tuple(map(_stored_object, header.get("objects", ())))
    for i, node in enumerate(document["features"] if document["type"] == "FeatureCollection" else [document], 1):
        with within(f"feature {i}"):
            _add_feature(parsed, node, f"feature {i}")

    parsed.may_guess = not any(
        is_declared(feature) and feature.properties["kind"] == "floor" for feature in parsed.features
    )
    if source.options.project:
        project(parsed.features)
    elif not header and looks_geographic(parsed.features):
        source.warn("the coordinates look like longitude and latitude. Use --project to turn them into metres.")
    level = assemble(parsed, source)
    if not parsed.may_guess:
        for feature in [feature for feature in parsed.features if feature.kind is None][:1]:
            kind = feature.properties.get("kind")
            if kind is not None:
                raise LevelError(f"{feature.place}: there is no kind {kind!r}. {suggest(str(kind), KINDS)}")
            source.warn(f"{feature.place} has no 'kind', and is left out, as is any other such feature.")
    name = document.get("name") if header else None
    return level._with(name=name if isinstance(name, str) else level.name, _cell_size=cell_size, objects=objects)


def _stored_object(node: Any) -> MapObject:
    shapes = list(_shapes(node["geometry"], 0))
    shape = shapely.GeometryCollection(shapes) if node["geometry"]["type"] == "GeometryCollection" else shapes[0]
    name, kind, layer = (str(node.get(key, "")) for key in ("name", "type", "layer"))
    return MapObject(name, shape, kind, layer, dict(node.get("properties", {})))


def _add_feature(parsed: ParsedMap, node: Any, place: str) -> None:
    is_feature = "geometry" in node or node["type"] == "Feature"
    properties = lowered(node.get("properties") or {})
    names = tuple(value for key in _NAMING if isinstance(value := properties.get(key), str))
    # Another program's features make one layer, so that an option can pick them all.
    layers = () if "kind" in properties else ("features",)
    for shape in _shapes(node["geometry"] if is_feature else node, 0):
        parsed.add(MapFeature(shape, place, layers, names, properties))


def _shapes(geometry: Any, depth: int) -> Iterator[BaseGeometry]:
    if depth > limits.NESTING:
        raise too_deep()
    match geometry and geometry["type"]:
        case None:
            pass
        case "GeometryCollection":
            for member in geometry["geometries"]:
                yield from _shapes(member, depth + 1)
        case "Point":
            yield shapely.Point(_points([geometry["coordinates"]], 1)[0])
        case "MultiPoint":
            yield shapely.MultiPoint(_points(geometry["coordinates"], 1))
        case "LineString":
            yield shapely.LineString(_points(geometry["coordinates"], 2))
        case "MultiLineString":
            yield shapely.MultiLineString([_points(line, 2) for line in geometry["coordinates"]])
        case "Polygon":
            yield _polygon(geometry["coordinates"])
        case "MultiPolygon":
            yield shapely.MultiPolygon([_polygon(rings) for rings in geometry["coordinates"]])
        case other:
            raise LevelError(f"{reprlib.repr(other)} is not a type of GeoJSON geometry.")


def _polygon(rings: Any) -> shapely.Polygon:
    return (
        shapely.Polygon(_points(rings[0], 3), [_points(ring, 3) for ring in rings[1:]]) if rings else shapely.Polygon()
    )


def _points(positions: Any, least: int) -> Points:
    try:
        points = np.array([position[:2] for position in positions])
    except (TypeError, ValueError, KeyError):
        points = np.empty(0)
    if points.shape[1:] != (2,) or len(points) < least or points.dtype.kind not in "iuf":
        raise LevelError(f"{reprlib.repr(positions)} should be a list of {least} or more [x, y] positions.")
    check_coordinates(points, "it")
    return points.astype(float)


def looks_geographic(features: list[MapFeature]) -> bool:
    shapes: Any = [feature.shape for feature in features]
    points = shapely.get_coordinates(shapes)
    return bool(len(points) and (np.abs(points) <= (180, 90)).all() and np.ptp(points, axis=0).max() < 0.5)


def project(features: list[MapFeature]) -> None:
    """Move the features onto the plane that touches the Earth at their middle: x runs east from there, and y north."""
    shapes: Any = [feature.shape for feature in features]
    if shapely.get_num_coordinates(shapes).any():
        for feature, shape in zip(features, shapely.transform(shapes, _tangent), strict=True):
            feature.shape = shape


def _tangent(degrees: Points) -> Points:
    for x, y in degrees[(np.abs(degrees) > (360, 90)).any(axis=1)][:1]:
        raise LevelError(f"({x:g}, {y:g}) is no longitude and latitude. Leave --project out.")
    angles = np.radians(degrees)
    angles[:, 0] = (angles[:, 0] - angles[0, 0] + np.pi) % (2 * np.pi) - np.pi  # whole across the date line
    middle = (angles.min(axis=0) + angles.max(axis=0)) / 2
    longitude, latitude = np.vstack([angles, middle]).T
    longitude = longitude - middle[0]
    normal = _RADIUS / np.sqrt(1 - _ECCENTRICITY_SQUARED * np.sin(latitude) ** 2)
    ring = normal * np.cos(latitude)
    space = np.array([ring * np.cos(longitude), ring * np.sin(longitude), normal * np.sin(latitude)])
    space[2] *= 1 - _ECCENTRICITY_SQUARED
    outward, east, polar = space[:, :-1] - space[:, -1:]
    if max(np.abs(outward).max(), np.abs(east).max(), np.abs(polar).max()) > _FARTHEST:
        raise LevelError(
            f"the map is over {2 * _FARTHEST / 1e3:,.0f} km across, too wide to flatten. Cut it down, or leave "
            "--project out if its coordinates are not degrees."
        )
    return np.column_stack([east, polar * np.cos(middle[1]) - outward * np.sin(middle[1])])
