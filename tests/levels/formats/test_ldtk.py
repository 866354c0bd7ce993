import json

import numpy as np
import pytest
from shapely import box
from support import maps
from support.maps import ldtk, ldtk_entity, ldtk_layer, ldtk_level

import fieldcraft as fc

pytestmark = pytest.mark.filterwarnings("ignore:.*(one open space|SecretWall)")


def strip(*values, name="One", layer="Grid", **more):
    return ldtk_level(ldtk_layer(layer, cells=[values], size=8), name=name, size=(8 * len(values), 8), **more)


def test_values_are_known_by_name_number_colour_or_layer(load):
    text = ldtk(strip(0, 1, 2, 3, 4, 0, 4), values=["Walls", "water", None, "door"])
    level = load("a.ldtk", text)
    assert (level.area, level.scale, level.y_down) == (6 * 64, 8, True)
    assert [(door.name, door.shape.bounds[0]) for door in level.doors] == [("door 1", 32), ("door 2", 48)]
    level = load("a.json", text, pits="water", terrain={"value=3": 2})
    assert (level.pits.bounds, level.terrain[0][0].bounds) == ((16, 0, 24, 8), (24, 0, 32, 8))
    assert load("a.ldtk", text, walls="#ff0002").area == 5 * 64
    assert load("a.ldtk", ldtk(strip(2, 1, 2, 2, layer="Collisions"), values=[None, "floor"])).area == 3 * 64
    with pytest.raises(fc.FieldcraftError, match=r"(?s)not clear.*value=1"):
        load("a.ldtk", ldtk(strip(0, 1), values=[None]))


def test_values_must_be_whole_and_all_there(load):
    def with_values(*values):
        return ldtk(ldtk_level(ldtk_layer("Grid", cells=[[0, 0]], intGridCsv=values), size=(2, 1)))

    assert load("a.ldtk", with_values(0.0, 1.0)).area == 1
    with pytest.raises(fc.FieldcraftError, match="layer 'Grid': value 2 must be a whole number"):
        load("a.ldtk", with_values(0, 1.5))
    with pytest.raises(fc.FieldcraftError, match="1 values, but 2 × 1 are needed"):
        load("a.ldtk", with_values(0))


def test_layers_have_their_own_grids_and_offsets(load):
    fine = ldtk_layer("Collisions", cells=[[0, 1]], size=2, uid=2, __pxTotalOffsetY=3)
    level = load("a.ldtk", ldtk(ldtk_level(fine, ldtk_layer("Grid", cells=[[0, 0, 1]], size=8), size=(20, 8))))
    assert level.walkable.equals(box(0, 0, 16, 8) - box(2, 3, 4, 5))


def test_tiles_count_where_there_is_no_int_grid_or_an_option_names_them(load):
    stack = [{"px": [0, 0], "t": 0}, {"px": [0, 0], "t": 5}, {"px": [8, 0], "t": 5}]
    tiles = ldtk_layer("Wall_tops_walls", "Tiles", [[0] * 4], 8, gridTiles=stack, __tilesetDefUid=9)
    assert load("a.ldtk", ldtk(ldtk_level(tiles, size=(32, 8)))).area == 128
    both = ldtk(ldtk_level(tiles, ldtk_layer("Grid", cells=[[0, 0, 0, 1]], size=8), size=(32, 8)))
    assert load("a.ldtk", both).walkable.equals(box(0, 0, 24, 8))
    assert load("a.ldtk", both, walls="tile=0").walkable.equals(box(8, 0, 24, 8))
    tagged = {"tilesets": [{"uid": 9, "enumTags": [{"enumValueId": "Solid", "tileIds": [0]}]}]}
    assert load("a.ldtk", ldtk(ldtk_level(tiles | {"__identifier": "Art"}, size=(32, 8)), defs=tagged)).area == 192


def test_entities_are_objects_markers_and_doors(load):
    entities = [
        ldtk_entity(
            "Guard", 12, 8, 4, 6, (0.5, 1), "g", Name="Ann", beat=[{"cx": 2, "cy": 0}], boss={"entityIid": "b"}
        ),
        ldtk_entity("Base", 0, 0, 2, 2, team="Red"),
        ldtk_entity("Item", 4, 4, 2, 2, type="Health") | {"__tags": ["actor"]},
        ldtk_entity("Item", 4, 4, 2, 2, type="KeyA") | {"__tags": ["actor"]},
        ldtk_entity("Hill", 20, 2, 4, 4),
        ldtk_entity("Door", 8, 0, 1, 8, open=False),
        ldtk_entity("Door", 18, 0, 1, 8),
    ]
    things = ldtk_layer("Things", "Entities", size=8, entityInstances=entities)
    level = load("a.ldtk", ldtk(ldtk_level(things, ldtk_layer("Grid", cells=[[0, 0, 0, 1]], size=8), size=(32, 8))))
    (guard,) = level.find("guard")
    assert (guard.name, guard.layer, guard.id, guard.shape.bounds) == ("Ann", "Things", "g", (10, 2, 14, 8))
    assert guard.properties == {"Name": "Ann", "beat": [[20, 4]], "boss": "b"}
    assert level.items == (("health", (5, 5)),)
    assert (level.bases, level.zones) == ({"red": (1, 1)}, ((22, 4),))
    assert [(door.name, door.open) for door in level.doors] == [("door 1", False), ("door 2", True)]


@pytest.mark.parametrize(
    ("layout", "joined"),
    [("GridVania", (-8, 8, 32, 16)), ("LinearHorizontal", (8, 0, 48, 8)), ("LinearVertical", (0, 0, 24, 16))],
)
@pytest.mark.parametrize("in_worlds", [False, True])
def test_a_level_is_picked_by_name_and_several_are_joined(tmp_path, layout, joined, in_worlds):
    levels = [strip(1, 0, 0, name="West", worldX=-16, worldY=8), strip(0, 0, 0, name="East", worldX=8, worldY=8)]
    world = {"identifier": "Land", "worldLayout": layout, "levels": levels}
    path = maps.write(tmp_path, "a#1.ldtk", ldtk(worlds=[world]) if in_worlds else ldtk(*levels, worldLayout=layout))
    with pytest.warns(UserWarning, match="West', '.*East', and the first is read"):
        assert fc.load_level(path).walkable.equals(box(8, 0, 24, 8))
    west, both = fc.load_level(f"{path}#west"), fc.load_level(f"{path}#*")
    assert (west.name, west.area, both.area, both.walkable.bounds) == ("West", 128, 320, joined)
    assert len(both.walkable.geoms) == 1
    with pytest.raises(fc.FieldcraftError, match=r"no level 'Wesst'.*West"):
        fc.load_level(f"{path}#Wesst")


def test_levels_on_top_of_one_another_are_not_joined(tmp_path):
    path = maps.write(tmp_path, "a.ldtk", ldtk(strip(0, 1), strip(1, 0, name="Cellar", worldDepth=-1)))
    with pytest.raises(fc.FieldcraftError, match="different worlds or depths"):
        fc.load_level(f"{path}#*")
    with pytest.raises(fc.FieldcraftError, match="holds one level"):
        fc.load_level(f"{maps.sample(tmp_path, 'tiles.tmx')}#a")


def test_a_levels_own_file_finds_its_project(tmp_path):
    project = maps.sample(tmp_path, "apart.ldtk")
    assert fc.load_level(tmp_path / "apart/One.ldtkl").walkable.equals(maps.WALKABLE)
    project.rename(moved := tmp_path / "other.ldtk")
    with pytest.warns(UserWarning, match="have no names"):
        assert fc.load_level(tmp_path / "apart/One.ldtkl", walls="value=1").walkable.equals(maps.WALKABLE)
    (tmp_path / "apart/One.ldtkl").unlink()
    with pytest.raises(fc.FieldcraftError, match=r"level file 'apart/One\.ldtkl' is missing"):
        fc.load_level(moved)


@pytest.mark.parametrize("name", ["Typical_TopDown_example", "AutoLayers_1_basic"])
def test_ldtks_samples_are_their_empty_cells(data, name):
    path = data / f"ldtk/{name}.ldtk"
    for stored in json.loads(path.read_text(encoding="utf-8"))["levels"]:
        level = fc.load_level(f"{path}#{stored['identifier']}")
        (grid,) = (layer for layer in stored["layerInstances"] if layer["intGridCsv"])
        solid = np.count_nonzero(grid["intGridCsv"])
        secret = sum(one.shape.intersection(level.floor).area for one in level.find("SecretWall"))
        assert level.area == (len(grid["intGridCsv"]) - solid) * grid["__gridSize"] ** 2 - secret
        assert len(level.objects) == sum(len(layer["entityInstances"]) for layer in stored["layerInstances"])
