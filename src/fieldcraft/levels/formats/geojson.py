"""GeoJSON: the native level file, in plane coordinates, and other people's."""

import json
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
from fieldcraft.levels.formats.geographic import looks_geographic, project
from fieldcraft.levels.level import Level
from fieldcraft.levels.outline import Points
from fieldcraft.levels.reading.assembly import assemble
from fieldcraft.levels.reading.names import KINDS
from fieldcraft.levels.reading.sketch import Piece, Sketch, lowered
from fieldcraft.levels.reading.sorting import is_declared
from fieldcraft.levels.reading.source import Source, parse_json, too_deep, within
from fieldcraft.levels.shapes import check_coordinates

VERSION = 1
_NAMING = ("layer", "class", "type", "category", "name")  # properties that say what a feature with no kind is


def read(source: Source) -> Level:
    return read_document(parse_json(source.text()), source)


def from_geojson(document: Any, name: str = "level") -> Level:
    """The level that `to_geojson` gave this for."""
    with within(name):
        return read_document(document, Source(Path(f"{name}.geojson")))


def read_document(document: Any, source: Source) -> Level:
    if not isinstance(document, dict) or not isinstance(document.get("type"), str):
        raise LevelError("this is neither GeoJSON nor a Tiled map: it has no 'type'.")
    with within("'fieldcraft'"):
        header = document.get("fieldcraft") or {}
        if header.get("version", VERSION) != VERSION:
            advice = "Upgrade Fieldcraft, or correct the number."
            raise LevelError(f"the format's version is {header['version']!r}, not {VERSION}. {advice}")
        sketch = Sketch(y_down=header.get("y_down") is True, scale=as_positive(header.get("scale", 1), "scale"))
        cell_size = as_positive(header["cell_size"], "cell_size") if "cell_size" in header else None
    for i, feature in enumerate(document["features"] if document["type"] == "FeatureCollection" else [document], 1):
        with within(f"feature {i}"):
            _add_feature(sketch, feature, f"feature {i}")

    sketch.may_guess = not any(is_declared(piece) and piece.properties["kind"] == "floor" for piece in sketch.pieces)
    if source.options.project:
        project(sketch.pieces)
    elif not header and looks_geographic(sketch.pieces):
        source.warn("the coordinates look like longitude and latitude. Use --project to turn them into metres.")
    level = assemble(sketch, source)
    if not sketch.may_guess:
        for piece in [piece for piece in sketch.pieces if piece.kind is None][:1]:
            kind = piece.properties.get("kind")
            if kind is not None:
                raise LevelError(f"{piece.place}: there is no kind {kind!r}. {suggest(str(kind), KINDS)}")
            source.warn(f"{piece.place} has no 'kind', and is left out, as is any other such feature.")
    name = document.get("name") if header else None
    return level._with(name=name if isinstance(name, str) else level.name, _cell_size=cell_size)


def _add_feature(sketch: Sketch, feature: Any, place: str) -> None:
    is_feature = "geometry" in feature or feature["type"] == "Feature"
    properties = lowered(feature.get("properties") or {})
    names = tuple(value for key in _NAMING if isinstance(value := properties.get(key), str))
    # Another program's features make one layer, so that an option can pick them all.
    layers = () if "kind" in properties else ("features",)
    for shape in _shapes(feature["geometry"] if is_feature else feature, 0):
        sketch.add(Piece(shape, place, layers, names, properties), int(shapely.get_num_coordinates(shape)))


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


def to_text(level: Level) -> str:
    """The native file: one feature a line."""
    document = to_geojson(level)
    features = ",\n".join(json.dumps(feature) for feature in document.pop("features"))
    return f'{json.dumps(document)[:-1]}, "features": [\n{features}\n]}}\n'


def to_geojson(level: Level) -> dict[str, Any]:
    """The level as plain lists and dicts, from which `from_geojson` makes one that is exactly the same."""
    features: list[tuple[Any, dict[str, Any]]] = [
        *(
            (shape, {"kind": kind})
            for kind, shape in zip(KINDS, (level.floor, level.walls, level.pits), strict=False)
            if shape
        ),
        *((shape, {"kind": "terrain", "cost": cost}) for shape, cost in level.terrain),
        *((door.shape, {"kind": "door", "name": door.name, "open": door.open}) for door in level.doors),
        *((point, {"kind": "base", "team": team}) for team, point in level.bases.items()),
        *((point, {"kind": "spawn", "team": team}) for team, points in level.spawns.items() for point in points),
        *((point, {"kind": "flag"}) for point in [level.flag] if point),
        *((point, {"kind": "item", "item": item}) for item, point in level.items),
    ]
    header = {"version": VERSION, "scale": level.scale, "y_down": level.y_down}
    return {
        "type": "FeatureCollection",
        "name": level.name,
        "fieldcraft": header | ({"cell_size": level._cell_size} if level._cell_size else {}),
        "features": [
            {"type": "Feature", "properties": properties, "geometry": _geometry(shape)}
            for shape, properties in features
        ],
    }


def _geometry(shape: Any) -> dict[str, Any]:
    if isinstance(shape, tuple):
        return {"type": "Point", "coordinates": list(shape)}
    polygons = [[shapely.get_coordinates(ring).tolist() for ring in shapely.get_rings(part)] for part in shape.geoms]
    if len(polygons) == 1:
        return {"type": "Polygon", "coordinates": polygons[0]}
    return {"type": "MultiPolygon", "coordinates": polygons}
