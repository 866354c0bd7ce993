import json

import pytest
import shapely
from shapely import box
from support import layouts, maps

import fieldcraft as fc
from fieldcraft.levels.formats.geojson import from_geojson
from fieldcraft.levels.geojson_writer import to_geojson

ROOM = [(0, 0), (10, 0), (10, 10), (0, 10)]


@pytest.mark.parametrize(
    "level",
    [
        fc.load_level("keep", scale=3),
        layouts.rubble(1, terrain=True),
        fc.Level.from_grid([[1, 0, 1], [1, 1, 1]], 0.1, [[2, 0, 2], [1, 5, 1]]),
        fc.Level(
            ROOM,
            terrain=[(box(0, 0, 1, 1), 2), (box(3, 3, 4, 4), 2), ([], 3), (box(0, 0, 1, 4), 1)],
            doors=[fc.Door("door", box(4, 0, 5, 9), open=False)],
            items=[("health", (1, 2))],
            flag=(0, 0),
            zones=[(2, 2), (7.5, 7)],
            objects=[
                fc.MapObject(
                    "beat", shapely.LineString([(1, 1), (0.1, 3)]), "Patrol", "AI/Routes", {"Waits": [1, 2.5]}
                ),
                fc.MapObject("", shapely.GeometryCollection([shapely.Point(1, 1), box(0, 0, 1, 1)])),
            ],
        ),
    ],
    ids=repr,
)
def test_geojson_gives_back_the_very_same_level(level):
    again = from_geojson(json.loads(json.dumps(to_geojson(level))))
    assert (maps.saved(again), again.name) == (maps.saved(level), level.name)
    assert (again.zones, again.objects) == (level.zones, level.objects)
    assert again.walkable.wkb == level.walkable.wkb
