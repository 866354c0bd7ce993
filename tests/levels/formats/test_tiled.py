import itertools
import json

import numpy as np
import pytest
import shapely
from shapely import Polygon, box
from support import maps

import fieldcraft as fc

H, V, D = 1 << 31, 1 << 30, 1 << 29
WEDGE = '<objectgroup><object x="0" y="0"><polygon points="0,0 6,0 0,2"/></object></objectgroup>'
TILESET = f'<tileset firstgid="1" name="set" tilewidth="10" tileheight="10"><tile id="0">{WEDGE}</tile></tileset>'


@pytest.fixture
def load(tmp_path):
    def load(*parts, size=(10, 10), tile=(10, 10), extra='orientation="orthogonal"', **options):
        return fc.load_level(
            maps.write(tmp_path, "a.tmx", maps.tmx(*parts, size=size, tile=tile, extra=extra)), **options
        )

    return load


def objects(name, body, extra=""):
    return f'<objectgroup name="{name}" {extra}>{body}</objectgroup>'


def same(shape, expected):
    return shape.symmetric_difference(expected).area < 1e-6


@pytest.mark.parametrize(
    "data",
    [
        "<data>" + "".join('<tile gid="5"/>' if wall else "<tile/>" for wall in ~maps.FREE.ravel()) + "</data>",
        *(
            f'<data encoding="base64" compression="{how}">\n {maps.packed(~maps.FREE, how)}\n</data>'
            for how in ("", "zlib", "gzip", "zstd")
        ),
    ],
    ids=["xml", "base64", "zlib", "gzip", "zstd"],
)
def test_every_encoding(load, data):
    level = load(
        f'<layer name="Collision" width="24" height="16" visible="0">{data}</layer>', size=(24, 16), tile=(32, 32)
    )
    assert shapely.transform(level.walkable, lambda points: points / 32).equals(maps.WALKABLE)
    assert (level.scale, maps.saved(level)["fieldcraft"]["cell_size"]) == (32, 32)


def test_an_infinite_map_reaches_as_far_as_its_tiles(load):
    chunks = "".join(f'<chunk {at} width="2" height="2">0,0,1,0</chunk>' for at in ('x="-2" y="-2"', 'x="2" y="0"'))
    level = load(f'<layer name="walls"><data encoding="csv">{chunks}</data></layer>', extra='infinite="1"')
    assert level.walkable.equals(box(-20, -10, 30, 20) - box(-20, -10, -10, 0) - box(20, 10, 30, 20))


def test_groups_pass_on_their_names_and_offsets(load):
    inner = maps.tile_layer("a", [[0, 2]], 'offsetx="1"') + objects("b", '<object x="50" y="50" width="5" height="6"/>')
    level = load(f'<group name="Walls" offsetx="2" offsety="3"><group name="c" offsety="10">{inner}</group></group>')
    assert same(level.walls, box(13, 13, 23, 23) | box(52, 63, 57, 69))


@pytest.mark.parametrize(
    ("flips", "corners"),
    [
        (0, [(0, 0), (6, 0), (0, 2)]),
        (H, [(10, 0), (4, 0), (10, 2)]),
        (V, [(0, 10), (6, 10), (0, 8)]),
        (H | V, [(10, 10), (4, 10), (10, 8)]),
        (D, [(0, 0), (0, 6), (2, 0)]),
        (D | H, [(10, 0), (10, 6), (8, 0)]),
        (D | V, [(0, 10), (0, 4), (2, 10)]),
        (D | H | V, [(10, 10), (10, 4), (8, 10)]),
    ],
)
@pytest.mark.parametrize("layer", ["Ground", "Walls", "Floor"])
def test_collision_shapes_follow_a_tiles_flips(load, flips, corners, layer):
    level = load(TILESET, maps.tile_layer(layer, [[0, 1 | flips, 1 | flips]]))
    assert same(level.walls, Polygon(np.add(corners, (10, 0))) | Polygon(np.add(corners, (20, 0))))
    assert level.floor.area == (200 if layer == "Floor" else 10000)


def test_rotated_objects_turn_about_their_anchors(load):
    body = '<object x="20" y="20" width="10" height="4" rotation="90"/>'
    body += '<object gid="2" x="50" y="50" width="20" height="6" rotation="90"/>'
    body += f'<object gid="{1 | H}" x="60" y="90" width="20" height="20"/>'
    expected = box(16, 20, 20, 30) | box(50, 50, 56, 70) | Polygon([(80, 70), (68, 70), (80, 74)])
    assert same(load(TILESET, objects("walls", body)).walls, expected)


def test_an_ellipse(load):
    level = load(objects("walls", '<object x="20" y="30" width="40" height="20"><ellipse/></object>'))
    assert level.walls.bounds == (20, 30, 60, 50)
    assert level.walls.area == pytest.approx(np.pi * 200, rel=0.002)


@pytest.mark.parametrize("radius", [0, 2])
def test_a_polyline_is_a_thin_wall(load, radius):
    level = load(objects("walls", '<object x="50" y="0"><polyline points="0,0 0,50 1,90"/></object>'))
    assert level.area == pytest.approx(10000)
    assert fc.Navigator(level, radius=radius).path((40, 10), (60, 10)).length > 160


def test_a_template_brings_its_own_tileset_and_yields_to_the_instance(load, tmp_path):
    maps.write(tmp_path, "art/set.tsx", TILESET)
    template = {"type": "template", "tileset": {"firstgid": 7, "source": "..\\art\\Set.tsx"}}
    maps.write(tmp_path, "kit/rock.tj", json.dumps(template | {"object": {"gid": 7, "width": 10, "height": 10}}))
    level = load(objects("things", '<object template="kit/rock.tj" x="20" y="30" width="20"/>'))
    assert same(level.walls, Polygon([(20, 20), (32, 20), (20, 22)]))
    with pytest.raises(fc.FieldcraftError, match=r"object 4: the template 'gone\.tx' is missing"):
        load(objects("things", '<object id="4" template="gone.tx"/>'))


def test_an_isometric_map_is_read_in_its_objects_coordinates(load):
    diamond = '<objectgroup><object x="0" y="0"><polygon points="20,30 40,40 20,50 0,40"/></object></objectgroup>'
    tall = f'<tileset firstgid="1" tilewidth="40" tileheight="50"><tile id="0">{diamond}</tile></tileset>'
    things = objects("walls", '<object x="100" y="100" width="20" height="40"/>', 'offsetx="20" offsety="10"')
    level = load(tall, maps.tile_layer("walls", [[0, 1, 0, 2]]), things, tile=(40, 20), extra='orientation="isometric"')
    assert level.scale == 20
    assert same(level.walkable, box(0, 0, 200, 200) - box(20, 0, 40, 20) - box(60, 0, 80, 20) - box(120, 100, 140, 140))


def test_classes_and_properties_say_what_things_are(load):
    def with_property(name, value):
        return f'<properties><property name="{name}" value="{value}"/></properties>'

    tiles = f'<tile id="1">{with_property("collides", "true")}</tile><tile id="2">{with_property("Cost", 3)}</tile>'
    tileset = f'<tileset firstgid="1" tilewidth="10" tileheight="10">{tiles}<tile id="3" class="Pit"/></tileset>'
    things = (
        f'<object name="gate" type="Door" x="0" y="50" width="9" height="2">{with_property("open", "false")}</object>'
        '<object name="Red base" x="5" y="95"><point/></object><object name="player spawn" x="1" y="1"/>'
        f'<object class="spawn" x="90" y="80" width="4" height="4">{with_property("team", "Blue")}</object>'
        '<object name="flag" x="50" y="60"><point/></object><object class="item" name="health" x="7" y="8"/>'
    )
    level = load(tileset, maps.tile_layer("Terrain", [[1, 2, 3, 4]]), objects("Things", things))
    assert level.walkable.equals(box(0, 0, 100, 100) - box(10, 0, 20, 10) - box(30, 0, 40, 10))
    assert level.pits.equals(box(30, 0, 40, 10))
    assert [(shape.bounds, cost) for shape, cost in level.terrain] == [((20, 0, 30, 10), 3)]
    assert [(door.name, door.open) for door in level.doors] == [("gate", False)]
    assert (level.bases, level.spawns, level.flag) == ({"red": (5, 95)}, {"blue": ((92, 82),)}, (50, 60))
    assert level.items == (("health", (7, 8)),)


def test_ground_beyond_a_layer_called_floor_is_mentioned(load):
    layers = {"Grass": [9, 9, 9, 9, 9], "Floor": [1, 1, 1], "Walls": [0, 2]}
    with pytest.warns(UserWarning, match=r"(?s)beyond the floor.*'Grass'"):
        assert load(*(maps.tile_layer(name, [row]) for name, row in layers.items())).area == 200


def test_a_bad_tile_is_named(load):
    with pytest.raises(fc.FieldcraftError, match="line 3, layer 'a': tile 2 must be a whole number"):
        load(maps.tile_layer("a", [[1, 7]]).replace("7", "x"))


def test_whatever_a_shape_in_a_layer_of_walls_is_called_it_blocks(load):
    names = ["floor", "tree base", "flag"]
    body = "".join(f'<object name="{name}" x="{10 * i}" y="5" width="2" height="2"/>' for i, name in enumerate(names))
    assert load(objects("collision", body)).area == 10000 - 12


@pytest.mark.parametrize(
    ("options", "area"),
    [
        ({}, 9900),
        ({"walls": "TREES"}, 9800),
        ({"walls": ["trees", "collision"]}, 9700),
        ({"walls": "trees, collision"}, 9700),
        ({"walls": "tile=6"}, 9900),
        ({"walls": "*", "ignore": "Grass"}, 9700),
        ({"floor": "Grass"}, 400),
        ({"floor": "Grass", "pits": "Trees", "terrain": {"tile=6": 2}}, 300),
    ],
)
def test_options_say_the_rest(load, options, area):
    layers = {"Grass": [9, 9, 9, 9, 9], "Collision": [0, 4], "Trees": [0, 0, 5, 6], "Wall shadows": [0]}
    assert load(*(maps.tile_layer(name, [row]) for name, row in layers.items()), **options).area == area


def test_a_collision_shape_may_be_a_template_beside_its_tileset(load, tmp_path):
    maps.write(tmp_path, "art/half.tx", '<template><object width="5" height="10"/></template>')
    shapes = '<objectgroup><object template="half.tx" x="5" y="0" height="4"/></objectgroup>'
    maps.write(tmp_path, "art/set.tsx", TILESET.replace(WEDGE, shapes))
    level = load('<tileset firstgid="1" source="art/set.tsx"/>', maps.tile_layer("Rocks", [[0, 1]]))
    assert level.walls.equals(box(15, 0, 20, 4))


def test_objects_keep_their_names_classes_and_typed_properties(load, tmp_path):
    maps.write(tmp_path, "guard.tx", '<template><object type="Guard"><point/></object></template>')
    facts = '<property name="Life" type="int" value="3"/><property name="beat" type="object" value="2"/>'
    facts += '<property name="gear" type="class"><properties><property name="on" type="bool" value="true"/>'
    body = f'<object id="1" name="Ann" template="guard.tx" x="5" y="6"><properties>{facts}</properties></property>'
    body += '</properties></object><object id="2" x="1" y="1"><polyline points="0,0 4,0"/></object>'
    body += '<object id="3" width="8" height="2"><text>Keep out</text></object><object name="Zone B" x="70" y="80"/>'
    level = load(
        maps.tile_layer("walls", [[0, 0, 1]]), f'<group name="AI" offsetx="10">{objects("Cast", body)}</group>'
    )
    ann, beat, sign, _ = level.objects
    properties = {"Life": 3, "beat": 2, "gear": {"on": True}}
    assert ann == fc.MapObject("Ann", shapely.Point(15, 6), "Guard", "AI/Cast", properties, 1)
    assert level.find("GUARD") == (ann,)
    assert (beat.id, beat.points, sign.properties) == (2, ((11, 1), (15, 1)), {"text": "Keep out"})
    assert level.zones == ((80, 80),)


def staggered_cell(column, row, side, axis, index):
    """The outline of a tile of 12 by 8 pixels, as Tiled draws its grid."""
    tip_x, tip_y = ((12 - side) / 2, 4) if axis == "x" else (6, (8 - side) / 2)
    is_shifted = (column if axis == "x" else row) % 2 == (index == "odd")
    x, y = (
        (column * (12 - tip_x), row * 8 + 4 * is_shifted)
        if axis == "x"
        else (column * 12 + 6 * is_shifted, row * (8 - tip_y))
    )
    half = [(0, 8 - tip_y), (0, tip_y), (tip_x, 0), (12 - tip_x, 0)]
    return Polygon(np.add(half + [(12 - a, 8 - b) for a, b in half], (x, y)))


@pytest.mark.parametrize(("orientation", "side"), [("hexagonal", 4), ("hexagonal", 2), ("staggered", 0)])
@pytest.mark.parametrize(("axis", "index"), list(itertools.product("xy", ["odd", "even"])))
@pytest.mark.parametrize("start", [(0, 0), (-3, -1), (2, 1)])
def test_hexagonal_and_staggered_maps_are_the_union_of_their_cells(load, orientation, side, axis, index, start):
    tiles = np.random.default_rng(1).integers(1, 5, (6, 7))
    cells = np.array(
        [[staggered_cell(x + start[0], y + start[1], side, axis, index) for x in range(7)] for y in range(6)]
    )
    chunk = f'<chunk x="{start[0]}" y="{start[1]}" width="7" height="6">{",".join(map(str, tiles.ravel()))}</chunk>'
    speck = '<objectgroup><object x="5" y="3" width="2" height="2"/></objectgroup>'
    level = load(
        f'<tileset firstgid="1" tilewidth="12" tileheight="8"><tile id="3">{speck}</tile></tileset>',
        f'<layer name="a"><data encoding="csv">{chunk}</data></layer>',
        tile=(12, 8),
        extra=f'orientation="{orientation}" hexsidelength="{side}" staggeraxis="{axis}" staggerindex="{index}"'
        ' infinite="1"',
        walls="tile=1",
        terrain={"tile=2": 3},
    )
    specks = shapely.buffer(shapely.centroid(cells[tiles == 4]), 1, cap_style="square")
    assert same(level.walkable, shapely.union_all(cells[tiles != 1]) - shapely.union_all(specks))
    assert same(level.terrain[0][0], shapely.union_all(cells[tiles == 2]))
    assert level.walkable.is_valid


def test_a_hexagonal_tile_turns_by_sixths(load):
    spot = '<objectgroup><object x="8" y="4" width="2" height="2"/></objectgroup>'
    for flags, degrees in [(D, 60), (1 << 28, 120), (H, 180), (H | D, 240)]:
        level = load(
            TILESET.replace(WEDGE, spot),
            maps.tile_layer("a", [[1 | flags]]),
            extra='orientation="hexagonal" hexsidelength="4"',
        )
        assert same(level.walls, shapely.affinity.rotate(box(8, 4, 10, 6), degrees, (5, 5)))


def test_an_unknown_orientation_is_refused(load):
    with pytest.raises(fc.FieldcraftError, match="'oblique' cannot be read"):
        load(extra='orientation="oblique"')
