"""What holds for every format."""

import contextlib
import gzip
import json
import pickle
import random
import re
import warnings

import numpy as np
import pytest
import shapely
from support import maps

import fieldcraft as fc
from fieldcraft.levels import limits

TEXTS = [name for name, content in maps.SAMPLES.items() if isinstance(content, str)]


@pytest.mark.parametrize("name", maps.SAMPLES)
def test_each_format_gives_the_same_level_and_path(tmp_path, name):
    with warnings.catch_warnings(action="error"):
        level = fc.load_level(maps.sample(tmp_path, name))
    assert level.walkable.equals(maps.WALKABLE)
    assert fc.Navigator(level).path(maps.START, maps.GOAL).length == pytest.approx(maps.LENGTH)
    assert level.y_down == (name not in ("native.geojson", "foreign.json", "faces.mesh", "robot.yaml"))
    assert maps.saved(pickle.loads(pickle.dumps(level))) == maps.saved(level)


@pytest.mark.parametrize("name", maps.SAMPLES)
def test_each_format_says_what_it_took_as_the_floor_and_why(tmp_path, name):
    assert re.search("^floor: .* because", fc.load_level(maps.sample(tmp_path, name)).explain(), re.MULTILINE)


@pytest.mark.parametrize("name", maps.SAMPLES)
def test_a_match_plays_on_each_format(tmp_path, name):
    result = fc.Match(fc.load_level(maps.sample(tmp_path, name), scale=0.5), team_size=3, seed=1).run()
    assert result.reason in ("capture", "elimination")


@pytest.mark.parametrize("name", TEXTS)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_marks_line_ends_capitals_and_accents_change_nothing(tmp_path, name, encoding):
    text = "\r\n" + maps.SAMPLES[name].replace("\n", "\r\n\r\n")
    path = maps.sample(tmp_path / "cartes d'été", f"forêt {name.upper()}", text.encode(encoding))
    assert maps.saved(fc.load_level(str(path))) == maps.saved(fc.load_level(maps.sample(tmp_path, name)))


@pytest.mark.parametrize("name", maps.SAMPLES)
def test_a_cut_off_file_names_itself_and_the_place(tmp_path, name):
    content = maps.SAMPLES[name]
    end = {"faces.obj": len(content) - 5, "robot.yaml": 12}.get(name, len(content) * 2 // 3)
    with pytest.raises(fc.FieldcraftError, match=rf"{name}: .*(line|byte) \d+"):
        fc.load_level(maps.sample(tmp_path, name, content[:end]))


ODD_VALUES = [
    b"-1",
    b"0",
    b"1e308",
    b"1e-320",
    b"NaN",
    b"99999999999",
    b"null",
    b"[]",
    b"{}",
    b'""',
    b"true",
    b"0.5",
    b"",
]


def damaged(content, dice):
    for _ in range(dice.choice([1, 1, 2, 4])):
        tokens = list(re.finditer(rb"[-\w.]+" if dice.random() < 0.7 else rb'"[^"]*"|[^\n]+', content))
        start = dice.randrange(len(content) + 1)
        start, end = (
            dice.choice(tokens).span() if tokens and dice.random() < 0.8 else (start, start + dice.choice([1, 9, 9999]))
        )
        others = [token[0] for token in tokens] or ODD_VALUES
        content = (
            content[:start]
            + dice.choice([dice.choice(ODD_VALUES), dice.choice(others), dice.randbytes(1)])
            + content[end:]
        )
    return content


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("name", [*maps.SAMPLES, *maps.COMPANIONS])
def test_a_damaged_file_gives_a_valid_level_or_our_error(tmp_path, name):
    content = (maps.SAMPLES | maps.COMPANIONS)[name]
    opened = maps.sample(
        tmp_path, {"stone.tsx": "tiles.tmx", "scan.pgm": "robot.yaml", "apart/One.ldtkl": "apart.ldtk"}.get(name, name)
    )
    dice = random.Random(name)
    for _ in range(120):
        maps.write(tmp_path, name, damaged(content if isinstance(content, bytes) else content.encode(), dice))
        with contextlib.suppress(fc.FieldcraftError):
            level = fc.load_level(opened)
            assert level.area > 0
            assert level.walkable.is_valid


RICH = {
    "hexagons.tmx": maps.tmx(
        maps.tile_layer("walls", ~maps.FREE[:5, 4:9]),
        '<objectgroup><object id="1" name="a" width="3" height="3"><text>b</text></object></objectgroup>',
        size=(5, 5),
        tile=(8, 8),
        extra='orientation="hexagonal" hexsidelength="4" staggeraxis="x" staggerindex="even"',
    ),
    "diamonds.tmx": maps.tmx(
        maps.tile_layer("walls", ~maps.FREE[:5, 4:9]), size=(5, 5), tile=(8, 4), extra='orientation="staggered"'
    ),
    "painted.svg": maps.svg(
        "<style>g > .a { stroke: rgb(0 0 0 / 90%); stroke-dasharray: 3 1 }</style>"
        '<clipPath id="c"><circle cx="9" cy="9" r="8"/></clipPath>'
        '<symbol id="s" viewBox="0 0 1 1"><path d="M0 0H1V1z"/>'
        '</symbol><g clip-path="url(#c)" opacity="0.9" transform="rotate(5)"><use href="#s" width="50%" height="9"/>'
        '<polyline class="a" points="1 1 9 2 1 3" stroke-width="0.5" stroke-linecap="round" fill="none"/></g>'
        '<rect id="floor" x="3" y="3" width="2" height="9" rx="1" fill="#fff" stroke="#000" stroke-miterlimit="2"/>'
    ),
    "storeys.geojson": maps.collection(
        *(maps.feature(shapely.box(0, 0, 9, 9), type="floor", level=i) for i in (0, 1)),
        maps.feature(shapely.box(1, 1, 2, 2), name="wall", level="0;1"),
        crs={"type": "name", "properties": {"name": "EPSG:3857"}},
    ),
    "house.obj": "o Floor\nv 0 0 0\nv 0 0 9\nv 9 0 9\nv 9 0 0\nf 1 2 3 4\ng walls north\nv 9 2 9\nv 0 2 0\nf 1 3 5 6\n",
}


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("name", RICH)
def test_a_damaged_file_that_uses_much_of_its_format_does_too(tmp_path, name):
    assert fc.load_level(maps.write(tmp_path, name, RICH[name])).area > 0
    dice = random.Random(name)
    for _ in range(150):
        with contextlib.suppress(fc.FieldcraftError):
            level = fc.load_level(maps.write(tmp_path, name, damaged(RICH[name].encode(), dice)))
            assert level.area > 0
            assert level.walkable.is_valid
            maps.saved(level)


CLONES = "".join(f'<g id="c{i + 1}">' + f'<use xlink:href="#c{i}"/>' * 10 + "</g>" for i in range(9))
HUGE_LAYER = '<layer name="walls" width="90000" height="90000"><data encoding="csv">1</data></layer>'
ZEROS = f'<data encoding="base64" compression="zlib">{maps.packed(np.zeros(10**6), "zlib")}</data>'
HEXAGONS = 'orientation="hexagonal" hexsidelength="4" staggeraxis="y" staggerindex="odd"'
PILE = [{"px": [0, 0], "t": i} for i in range(200)]
ELSEWHERE = maps.ldtk_level(layerInstances=None, externalRelPath="https://example.invalid/a.ldtkl")
BOMB = f'<layer name="walls" width="2" height="2">{ZEROS}</layer>'


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.map", "type octile\nheight 99999\nwidth 99999\nmap\n", "cells, over the limit"),
        ("a.mesh", "mesh 3 999999999 1", "vertices, over the limit"),
        ("a.pgm", "P5 9000 9000 255 ", "pixels, over the limit"),
        ("a.pgm", "P5 90000 90000 255 ", "more pixels than the limit"),
        ("a.tmx", maps.tmx(HUGE_LAYER), "over the limit"),
        ("a.tmx", maps.tmx(size=(90000, 90000)), "over the limit"),
        ("a.tmx", maps.tmx(BOMB), "unpacks to more than"),
        ("a.tmx", maps.tmx("<group>" * 200 + "</group>" * 200), "line 3: the nesting"),
        ("a.tmx", maps.tmx(size=(9000, 7000), tile=(8, 8), extra=HEXAGONS), "over the limit"),
        ("a.tmx", maps.tmx(size=(90000, 2), tile=(8, 8), extra='orientation="staggered"'), "over the limit"),
        ("a.ldtk", maps.ldtk(maps.ldtk_level(maps.ldtk_layer("a", __cWid=90000, __cHei=90000))), "over the limit"),
        ("a.ldtk", maps.ldtk(maps.ldtk_level(maps.ldtk_layer("a", "Tiles", gridTiles=PILE))), "over the limit"),
        ("a.ldtk", maps.ldtk(ELSEWHERE), "nothing is fetched"),
        ("a.ldtk", "[" * 100000, "nesting"),
        ("a.svg", maps.svg('<path id="wall" d="M0 0H9" stroke="red" stroke-dasharray="1e-6"/>'), "dashes, over the"),
        ("a.json", "[" * 100000, "nesting"),
        ("a.yaml", "[" * 3000, "nesting"),
        ("a.yaml", "a: &a [1, 1]\nb: [*a, *a]", "aliases are not expanded"),
        ("a.svg", maps.svg(f'<rect id="c0" width="1" height="1"/>{CLONES}'), "counting clones, over the limit"),
        ("a.svg", maps.svg('<g id="a"><use xlink:href="#a"/></g>'), "nesting"),
        *(
            (
                f"a.{suffix}",
                f'<!DOCTYPE a [<!ENTITY word {value}>]><a b="1">&word;</a>',
                "entity 'word' is not expanded",
            )
            for suffix in ("svg", "dia", "tmx")
            for value in ('"text"', 'SYSTEM "other.txt"')
        ),
        ("a.tmx", maps.tmx('<tileset firstgid="1" source="https://example.invalid/a.tsx"/>'), "nothing is fetched"),
        ("a.yaml", "image: https://example.invalid/a.pgm\nresolution: 1", "nothing is fetched"),
    ],
    ids=lambda value: value[:20],
)
def test_a_file_beyond_the_limits_is_refused(tmp_path, name, content, message):
    with pytest.raises(fc.FieldcraftError, match=message):
        fc.load_level(maps.write(tmp_path, name, content))


def test_size_is_limited_packed_and_unpacked(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "FILE_BYTES", 2**20)
    with pytest.raises(fc.FieldcraftError, match="unpacks to more than"):
        fc.load_level(maps.write(tmp_path, "a.dia", gzip.compress(bytes(2**21))))
    with pytest.raises(fc.FieldcraftError, match="larger than the limit"):
        fc.load_level(maps.write(tmp_path, "a.dia", bytes(2**21)))


@pytest.mark.parametrize("name", maps.SAMPLES)
def test_the_count_of_vertices_is_limited(tmp_path, monkeypatch, name):
    monkeypatch.setattr(limits, "VERTICES", 6)
    with pytest.raises(fc.FieldcraftError, match="over the limit of 6"):
        fc.load_level(maps.sample(tmp_path, name))


def test_a_level_with_no_walls_is_not_returned_in_silence(tmp_path):
    path = maps.write(tmp_path, "lawn.tmx", maps.tmx(maps.tile_layer("Grass", np.ones((16, 24)))))
    with pytest.raises(fc.FieldcraftError, match=r"(?s)--walls and --floor.*layers: 'Grass'"):
        fc.load_level(path)
    with pytest.raises(fc.FieldcraftError, match="no floor is left"):
        fc.load_level(path, walls="grass")
    with pytest.raises(fc.FieldcraftError, match="Did you mean 'Grass'"):
        fc.load_level(path, floor="Gras")
    with pytest.warns(UserWarning, match="no walls"):
        assert fc.load_level(path, floor="grass").area == 24 * 16


@pytest.mark.parametrize(
    ("source", "keywords", "message"),
    [
        ("kepp", {}, "Did you mean 'keep'"),
        ("nowhere.tmx", {}, "no such file"),
        (".", {}, "folder"),
        (__file__, {}, "These can be read"),
        (7, {}, "a bundled name"),
        ("keep", {"scale": 0}, "scale"),
        ("keep", {"walls": 3}, "walls must be"),
        ("keep", {"terrain": {"mud": -1}}, "cost of 'mud'"),
        ("keep", {"up": "x"}, "'y' or 'z'"),
        ("keep", {"heights": (3, 1)}, "lower one first"),
    ],
)
def test_a_bad_argument_is_explained(source, keywords, message):
    with pytest.raises(fc.FieldcraftError, match=message):
        fc.load_level(source, **keywords)


def test_an_option_that_does_nothing_is_mentioned(tmp_path):
    with pytest.warns(UserWarning, match="no use for --walls"):
        level = fc.load_level(maps.sample(tmp_path, "grid.map"), walls="trees", scale=2)
    assert level.scale == 2
    assert fc.load_level(level) is level


AREAS = {"scene_mp_2p_01.mesh": 35111.69, "aurora.mesh": 493772, "den312d.map": 2445, "brc202d.map": 43151}
AREAS |= {"AR0011SR.map": 120458, "Berlin_0_256.map": 48147, "16room_000.map": 231854, "random512-25-0.map": 195313}


@pytest.mark.parametrize("name", AREAS)
def test_public_maps_have_their_known_areas(data, name):
    assert fc.load_level(next(data.rglob(name))).area == pytest.approx(AREAS[name], abs=0.005)


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_every_public_tiled_map_loads_with_any_layer_as_its_floor(data):
    loaded = {}
    for path in sorted(data.glob("tiled/**/*.tmx")) + sorted(data.glob("tiled/**/*.json")):
        text = path.read_text()
        if path.suffix == ".json" and "layers" not in json.loads(text):
            continue
        if not re.search('<layer|<objectgroup|"(tilelayer|objectgroup)"', text):
            with pytest.raises(fc.FieldcraftError, match="no geometry"):
                fc.load_level(path)
            continue
        with pytest.raises(fc.FieldcraftError, match="matches no shape") as refusal:
            fc.load_level(path, floor="?" * 99)
        layers = re.findall("'(.*?)'", re.search("layers: (.*)", str(refusal.value))[1])
        loaded[path] = {layer: fc.load_level(path, floor=layer).area for layer in layers}
    assert len(loaded) > 35
    twins = [path for path in loaded if path.suffix == ".tmx" and path.with_suffix(".json") in loaded]
    assert len(twins) > 8
    for path in twins:
        assert loaded[path] == pytest.approx(loaded[path.with_suffix(".json")], rel=1e-4), path


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_the_other_public_maps_load(data):
    for path in data.glob("dia/*.dia"):
        assert fc.load_level(path, floor="Background").area > 20
        assert fc.load_level(path, walls="Background").walls.area > 20
    assert fc.load_level(data / "ros/map.yaml").walkable.contains(shapely.Point(0.5, 0.5))
    assert fc.load_level(data / "obj/three-fps_navmesh.obj").area == pytest.approx(1572.35, abs=0.01)
    storeys = data / "obj/three-pathfinding_level.nav.obj"
    with pytest.raises(fc.FieldcraftError, match="storeys overlap") as refusal:
        fc.load_level(storeys)
    suggested = [float(end) for end in str(refusal.value).rpartition("=")[2].split(",")]
    assert fc.load_level(storeys, heights=suggested).area > 100


@pytest.mark.parametrize("suffix", [".glb", ".gltf", ".bsp", ".scene"])
def test_the_wrong_loader_names_the_right_one(tmp_path, suffix):
    (path := tmp_path / f"house{suffix}").touch()
    with pytest.raises(fc.FieldcraftError, match="Load it with load_scene"):
        fc.load_level(path)
    with pytest.raises(fc.FieldcraftError, match="with load_level"):
        fc.load_scene("keep")
