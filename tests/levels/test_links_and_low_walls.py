import json
from pathlib import Path

import pytest
from shapely import LineString, Point, box
from support import maps

import fieldcraft as fc
from fieldcraft.navmesh.export import to_dia

SAMPLES = Path(__file__).parent / "samples"
FLOOR = box(0, 0, 24, 16)
JUMP = fc.Link((2.0, 2.0), (20.0, 2.0), 5.0, True, "jump")
WALL = maps.feature(box(11, 0, 13, 16), kind="wall")


def yard(**more):
    return fc.Level(FLOOR, [box(11, 0, 13, 16)], name="yard", **more)


def furnished():
    links = [JUMP, fc.Link((20, 9), (2, 9), 0, kind="teleporter", name="back"), fc.Link((1, 1), (99, 1), kind="Zip")]
    return yard(links=links, low_walls=[box(4, 4, 5, 8), (box(16, 4, 17, 8), 0.75), box(4, 10, 5, 12)])


def low_walls(level):
    return [(shape.bounds, round(height, 6)) for shape, height in level.low_walls]


@pytest.fixture
def load(tmp_path):
    return lambda name, content, **options: fc.load_level(maps.write(tmp_path, name, content), **options)


def test_they_are_saved_as_version_2_and_only_then(tmp_path):
    for level, version in [(yard(), 1), (furnished(), 2)]:
        level.save(path := tmp_path / "yard.geojson")
        assert json.loads(path.read_text())["fieldcraft"]["version"] == version
        assert fc.load_level(path)._digest == level._digest
    assert len({one._digest for one in (yard(), furnished(), yard(links=[JUMP]), yard(low_walls=box(4, 4, 5, 8)))}) == 4


def test_the_sample_of_version_2_opens():
    level = fc.load_level(SAMPLES / "version-2.geojson")
    assert (level.links, low_walls(level), level.objects) == (furnished().links, low_walls(furnished()), ())


def test_they_survive_a_trip_through_dia(load):
    level = load("yard.dia", to_dia(furnished()))
    assert (level.links, level.area, level.objects) == (furnished().links, furnished().area, ())
    assert {height: shape.area for shape, height in level.low_walls} == {1.1: 6, 0.75: 4}


def test_the_picture_shows_them():
    picture = furnished()._repr_svg_()
    assert "teleporter" in picture
    assert picture.count("#a9a69c") == 3


@pytest.mark.parametrize(
    ("keywords", "cause"),
    [
        ({"links": [((0, 0), (1, 1))]}, r"links\[0\] must be a Link"),
        ({"links": [fc.Link((0, 0, 0), (1, 1, 1))]}, r"the start of links\[0\]"),
        ({"links": [fc.Link((0, 0), (1, 1), -1)]}, r"the cost of links\[0\]"),
        ({"low_walls": [(box(1, 1, 2, 2), 0)]}, r"the height of low_walls\[0\]"),
        ({"low_walls": [LineString([(1, 1), (2, 2)])]}, "has no area"),
        ({"low_walls": 3}, "must be a list"),
    ],
)
def test_bad_ones_are_refused(keywords, cause):
    with pytest.raises(fc.FieldcraftError, match=cause):
        yard(**keywords)


TILED = maps.tmx(
    '<objectgroup name="Walls"><object id="1" x="11" y="0" width="2" height="16"/>'
    '<object id="2" name="Low wall" x="4" y="4" width="1" height="4"/></objectgroup>'
    '<objectgroup name="Things"><object id="3" class="jump" x="2" y="2"><polyline points="0,0 9,3 18,0"/><properties>'
    '<property name="cost" type="float" value="5"/><property name="two_way" type="bool" value="true"/>'
    "</properties></object></objectgroup>"
)
LDTK = maps.ldtk(
    maps.ldtk_level(
        maps.ldtk_layer(
            "Things",
            "Entities",
            entityInstances=[
                maps.ldtk_entity("Wall", 11, 0, 2, 16, iid="a"),
                maps.ldtk_entity("LowWall", 4, 4, 1, 4, iid="b"),
                maps.ldtk_entity("Jump", 1, 1, 2, 2, iid="c", destination={"entityIid": "d"}, cost=5, twoWay=True),
                maps.ldtk_entity("Landing", 20, 2, 0, 0, iid="d"),
            ],
        )
    )
)
SVG = maps.svg(
    '<g id="walls"><rect x="11" width="2" height="16"/></g><g id="low-walls"><rect x="4" y="4" width="1" height="4"/>'
    '</g><path class="jump" d="M2 2Q11 9 20 2" fill="none" stroke="black" marker-end="url(#head)" data-cost="5" '
    'data-two-way="true"/>'
)
GEOJSON = maps.collection(
    maps.feature(FLOOR, kind="floor"),
    WALL,
    maps.feature(box(4, 4, 5, 8), kind="wall", low=True),
    maps.feature(LineString([JUMP.start, JUMP.end]), kind="jump", cost=5, two_way=True),
)
DIA = maps.dia(
    floor=[maps.dia_box(0, 0, 24, 16)],
    walls=[maps.dia_box(11, 0, 13, 16), maps.dia_box(4, 4, 5, 8, meta={"name": "half wall"})],
    jumps=[maps.dia_object("Line", None, {"cost": 5}, conn_endpoints=[(2, 2), (20, 2)], start_arrow=3, end_arrow=3)],
)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("suffix", "content"),
    [("tmx", TILED), ("ldtk", LDTK), ("svg", SVG), ("geojson", GEOJSON), ("dia", DIA)],
    ids=lambda value: value[:7],
)
def test_each_format_gives_the_same_link_and_low_wall(load, suffix, content):
    level = load(f"yard.{suffix}", content)
    assert level.links == (JUMP,)
    assert low_walls(level) == [((4, 4, 5, 8), 1.1)]
    assert (level.area, level._see_through.area, level.terrain) == (348, 352, ())
    assert {"link", "low wall"} <= {line.partition(":")[0] for line in level.explain().splitlines()}


def test_low_walls_of_tiles_stand_on_the_floor(load):
    layers = {"Floor": [[1, 0, 1, 1]], "Walls": [[0, 0, 0, 1]], "Low walls": [[0, 1, 0, 0]]}
    tiles = [maps.tile_layer(name, cells) for name, cells in layers.items()]
    level = load(
        "yard.tmx",
        maps.tmx('<tileset firstgid="1" tilewidth="16" tileheight="16"/>', *tiles, size=(4, 1), tile=(16, 16)),
    )
    assert low_walls(level) == [((16, 0, 32, 16), 17.6)]
    assert (level.area, level._see_through.area) == (2 * 256, 3 * 256)


def test_options_name_them_and_leave_the_other_walls(load):
    drawing = maps.svg(
        '<rect x="11" width="2" height="16"/><rect id="crate" x="4" y="4" width="1" height="4" fill="tan"/>'
        '<line id="rope" x1="2" y1="2" x2="20" y2="2" stroke="black"/>'
    )
    level = load("yard.svg", drawing, low_walls="crate", links="rope", scale=2)
    assert (low_walls(level), level.area) == ([((4, 4, 5, 8), 2.2)], 348)
    assert level.links == (fc.Link((2, 2), (20, 2), name="rope"),)
    assert not load("yard.svg", SVG, walls="*walls").low_walls


def test_what_only_shares_a_word_with_a_link_is_walked_as_before(load):
    line = LineString([(2, 2), (9, 2)])
    features = [
        maps.feature(line, layer="walls", name="ladder"),
        maps.feature(line, type="patrol", name="Lift"),
        maps.feature(box(2, 4, 3, 5), type="ladder", cost=3),
        maps.feature(line, type="item drop"),
    ]
    with pytest.warns(UserWarning, match="left out"):
        level = load("yard.geojson", maps.collection(maps.feature(FLOOR, layer="floor"), *features))
    assert (level.links, level.walls.is_empty, [cost for _, cost in level.terrain]) == ((), False, [3])


def test_references_by_name_and_the_ways_that_ladders_lead(load):
    features = [
        maps.feature(Point(2, 2), kind="teleporter", name="a", target="b"),
        maps.feature(Point(20, 2), kind="teleporter", name="b", target="a"),
        maps.feature(LineString([(2, 5), (20, 5)]), kind="ladder"),
        maps.feature(LineString([(2, 6), (20, 6)]), kind="ladder", one_way=True),
    ]
    level = load("yard.geojson", maps.collection(maps.feature(FLOOR, kind="floor"), WALL, *features))
    assert [(link.end, link.two_way) for link in level.links] == [
        ((20, 2), False),
        ((2, 2), False),
        ((20, 5), True),
        ((20, 6), False),
    ]


@pytest.mark.parametrize(
    ("feature", "note"),
    [
        (maps.feature(Point(2, 2), kind="teleporter", target="nowhere"), "not one object of this level"),
        (maps.feature(LineString([(2, 2), (40, 2)]), kind="jump"), "an end is not on the ground"),
        (maps.feature(box(4, 4, 5, 8), kind="wall", low=True, height=0.1), "in the level's units"),
    ],
)
def test_doubtful_ones_are_mentioned(load, feature, note):
    with pytest.warns(UserWarning, match=note):
        assert not load("yard.geojson", maps.collection(maps.feature(FLOOR, kind="floor"), WALL, feature)).links
