"""Writes a level as native GeoJSON, which `formats/geojson.py` reads back exactly."""

import json
from typing import Any

import shapely

from fieldcraft.levels.data import LevelData, Link, MapObject

# Version 2 added links and low walls. A level without them is written as version 1, which older readers take.
VERSIONS = (1, 2)


def to_text(level: LevelData) -> str:
    """The text of the level file, with one feature on each line."""
    document = to_geojson(level)
    features = ",\n".join(json.dumps(feature) for feature in document.pop("features"))
    return f'{json.dumps(document)[:-1]}, "features": [\n{features}\n]}}\n'


def to_geojson(level: LevelData) -> dict[str, Any]:
    """The level as plain lists and dicts, from which `from_geojson` makes one that is exactly the same."""
    areas = {"floor": level.floor, "wall": level.walls, "pit": level.pits}
    features: list[tuple[Any, dict[str, Any]]] = [
        *((shape, {"kind": kind}) for kind, shape in areas.items() if shape),
        *((shape, {"kind": "low wall", "height": height}) for shape, height in level.low_walls),
        *((shape, {"kind": "terrain", "cost": cost}) for shape, cost in level.terrain),
        *((door.shape, {"kind": "door", "name": door.name, "open": door.open}) for door in level.doors),
        *((link, _link_properties(link)) for link in level.links),
        *((point, {"kind": "base", "team": team}) for team, point in level.bases.items()),
        *((point, {"kind": "spawn", "team": team}) for team, points in level.spawns.items() for point in points),
        *((point, {"kind": "flag"}) for point in [level.flag] if point),
        *((point, {"kind": "item", "item": item}) for item, point in level.items),
        *((point, {"kind": "zone"}) for point in level.zones),
    ]
    version = 2 if level.links or level.low_walls else 1
    header: dict[str, Any] = {"version": version, "scale": level.scale, "y_down": level.y_down}
    if level._cell_size:
        header["cell_size"] = level._cell_size
    if level.objects:  # not among the features, where an object that is also a wall would stand twice
        header["objects"] = [_object(one) for one in level.objects]
    return {
        "type": "FeatureCollection",
        "name": level.name,
        "fieldcraft": header,
        "features": [
            {"type": "Feature", "properties": properties, "geometry": _geometry(shape)}
            for shape, properties in features
        ],
    }


def _link_properties(link: Link) -> dict[str, Any]:
    properties = {"kind": "link", "link": link.kind, "two_way": link.two_way, "cost": link.cost, "name": link.name}
    return {key: value for key, value in properties.items() if value not in (None, "")}


def _object(one: MapObject) -> dict[str, Any]:
    written = json.dumps(dict(one.properties), default=str, skipkeys=True)
    return {
        "name": one.name,
        "type": one.type,
        "layer": one.layer,
        "id": one.id,
        "properties": json.loads(written, parse_constant=lambda _: None),  # JSON has no NaN
        "geometry": json.loads(json.dumps(one.shape.__geo_interface__)),
    }


def _geometry(shape: Any) -> dict[str, Any]:
    if isinstance(shape, Link):
        return {"type": "LineString", "coordinates": [list(shape.start), list(shape.end)]}
    if isinstance(shape, tuple):
        return {"type": "Point", "coordinates": list(shape)}
    polygons = [[shapely.get_coordinates(ring).tolist() for ring in shapely.get_rings(part)] for part in shape.geoms]
    if len(polygons) == 1:
        return {"type": "Polygon", "coordinates": polygons[0]}
    return {"type": "MultiPolygon", "coordinates": polygons}
