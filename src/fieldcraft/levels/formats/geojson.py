"""The native level file: GeoJSON in plane coordinates."""

from typing import Any

import shapely
from shapely.geometry import shape as to_shape

from fieldcraft.core.errors import FieldcraftError, LevelError, suggest
from fieldcraft.levels.level import Door, Level
from fieldcraft.levels.source import Source

VERSION = 1
_KINDS = ("floor", "wall", "pit", "terrain", "door", "base", "spawn", "flag", "item")


def read(source: Source) -> Level:
    return from_geojson(source.json(), source.name)


def to_geojson(level: Level) -> dict[str, Any]:
    """The level as plain lists and dicts, from which `from_geojson` makes one that is exactly the same."""
    features: list[tuple[Any, dict[str, Any]]] = [
        *(
            (shape, {"kind": kind})
            for kind, shape in zip(_KINDS, (level.floor, level.walls, level.pits), strict=False)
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


def from_geojson(document: Any, name: str = "level") -> Level:
    try:
        header = document.get("fieldcraft", {})
        if header.get("version", 1) != VERSION:
            raise LevelError(f"this level has format version {header['version']}. Upgrade Fieldcraft to read it.")
        found: dict[str, list[Any]] = {kind: [] for kind in _KINDS}
        for i, feature in enumerate(document["features"]):
            properties, geometry = feature["properties"], to_shape(feature["geometry"])
            if properties["kind"] not in found:
                raise LevelError(
                    f"feature {i}: there is no kind '{properties['kind']}'. {suggest(properties['kind'], _KINDS)}"
                )
            found[properties["kind"]].append(
                (geometry.coords[0] if geometry.geom_type == "Point" else geometry, properties)
            )
        spawns: dict[str, list[Any]] = {}
        for point, properties in found["spawn"]:
            spawns.setdefault(properties["team"], []).append(point)
        return Level(
            [shape for shape, _ in found["floor"]],
            [shape for shape, _ in found["wall"]],
            pits=[shape for shape, _ in found["pit"]],
            terrain=[(shape, properties["cost"]) for shape, properties in found["terrain"]],
            doors=[
                Door(properties["name"], shape, properties.get("open", True)) for shape, properties in found["door"]
            ],
            bases={properties["team"]: point for point, properties in found["base"]},
            spawns=spawns,
            flag=found["flag"][0][0] if found["flag"] else None,
            items=[(properties["item"], point) for point, properties in found["item"]],
            name=document.get("name", name),
            scale=header.get("scale", 1.0),
            y_down=header.get("y_down", False),
        )._with(_cell_size=header.get("cell_size"))
    except FieldcraftError:
        raise
    except (KeyError, TypeError, ValueError, AttributeError) as error:
        raise LevelError(f"this is not a GeoJSON level: {error!r}.") from None


def _geometry(shape: Any) -> dict[str, Any]:
    if isinstance(shape, tuple):
        return {"type": "Point", "coordinates": list(shape)}
    polygons = [[shapely.get_coordinates(ring).tolist() for ring in shapely.get_rings(part)] for part in shape.geoms]
    if len(polygons) == 1:
        return {"type": "Polygon", "coordinates": polygons[0]}
    return {"type": "MultiPolygon", "coordinates": polygons}
