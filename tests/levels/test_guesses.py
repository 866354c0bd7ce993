"""A guess from a name or a colour is checked against the rest of the file, and an option always wins."""

import numpy as np
import pytest
from shapely import box
from support import maps

import fieldcraft as fc

pytestmark = pytest.mark.filterwarnings("error", "ignore:.*(one open space|the option wins)")
RING = np.pad(np.zeros((4, 6), int), 1, constant_values=1)
PATCH = np.zeros((6, 8), int)
PATCH[1, 2:4] = 2
FRAME = "".join(
    f'<rect x="{x}" y="{y}" width="{width}" height="{height}"/>'
    for x, y, width, height in [(0, 0, 24, 1), (0, 15, 24, 1), (0, 0, 1, 16), (23, 0, 1, 16), (10, 0, 1, 11)]
)


@pytest.fixture
def inn(tmp_path):
    def load(*parts, **options):
        text = maps.tmx(maps.tile_layer("Collision", RING), *parts, size=(8, 6))
        return fc.load_level(maps.write(tmp_path, "a.tmx", text), **options)

    return load


@pytest.fixture
def svg(tmp_path):
    return lambda body, **options: fc.load_level(maps.write(tmp_path, "a.svg", maps.svg(body)), **options)


def thing(facts, layer="Triggers", inside=""):
    return (
        f'<objectgroup name="{layer}"><object {facts} x="2" y="1" width="2" height="1">{inside}</object></objectgroup>'
    )


def flagged(name, value="true"):
    return f'<properties><property name="{name}" value="{value}"/></properties>'


@pytest.mark.parametrize(
    "facts",
    [
        'name="Up to second floor"',
        'name="Hole in the wall"',
        'name="Second floor" type="stairs"',
        'name="Secret wall" type="event"',
        'name="Open door" type="event"',
    ],
)
@pytest.mark.parametrize("options", [{}, {"walls": "Collision"}])
def test_a_trigger_is_only_a_trigger(inn, facts, options):
    level = inn(thing(facts), **options)
    assert (level.area, level.doors) == (24, ())


@pytest.mark.parametrize(
    "part",
    [
        thing('name="Second floor"'),
        thing('name="Floor 2"'),
        thing('type="NextFloor"'),
        thing("", "Floor"),
        thing("", inside=flagged("walkable")),
        maps.tile_layer("Floor", PATCH),
        maps.tile_layer("Stairs 2nd floor", PATCH),
    ],
)
def test_a_floor_that_is_little_of_the_map_is_set_aside(inn, part):
    with pytest.warns(UserWarning, match="is not taken as the floor"):
        level = inn(part)
    assert level.area == 24
    assert "too little of the map" in level.explain()


def test_a_small_floor_stands_if_an_option_or_its_kind_says_so(inn):
    assert inn(maps.tile_layer("Floor", PATCH), floor="floor").area == 2
    assert inn(thing("", inside=flagged("kind", "floor"))).area == 2


@pytest.mark.parametrize("rock", [1, 3, 40])
def test_a_small_dungeon_in_a_large_map_keeps_its_floor(tmp_path, rock):
    floor = np.zeros((60, 80), int)
    floor[20:32, 20:32] = floor[25:27, 32:50] = floor[20:34, 50:60] = 1
    y, x = np.nonzero(floor)
    walls = np.maximum(*(np.abs(a[..., None] - b) for a, b in zip(np.indices(floor.shape), (y, x), strict=True))).min(2)
    layers = maps.tile_layer("Floor", floor), maps.tile_layer("Walls", (walls > 0) & (walls <= rock))
    assert fc.load_level(maps.write(tmp_path, "a.tmx", maps.tmx(*layers, size=(80, 60)))).area == floor.sum()


@pytest.mark.parametrize("name", ["ground_floor", "Floor 1", "floor"])
@pytest.mark.parametrize("more", ["", '<rect width="24" height="16" fill="white"/>'])
def test_a_layer_named_for_its_storey_holds_walls(svg, name, more):
    with pytest.warns(UserWarning, match="name of a storey"):
        assert svg(f'<g id="{name}">{more}{FRAME}</g>').area == 22 * 14 - 10
    assert svg(f'<g id="{name}">{FRAME}</g>', floor=name).area == 24 * 16 - 22 * 14 + 10


def test_a_black_floor_that_is_not_thin_is_a_floor(svg):
    assert svg('<path id="kitchen_floor" d="M0 0H20V5H10V10H0z"/>').area == 150


@pytest.mark.parametrize("white", ['x="2" y="2" width="5" height="2"', 'x="1" y="1" width="9" height="14"'])
def test_a_white_label_or_room_is_not_the_whole_floor(svg, white):
    assert svg(f'{FRAME}<rect {white} fill="#fff"/>').area == 22 * 14 - 10


def test_a_chance_floor_among_other_features_is_not_the_level(tmp_path):
    parts = [(box(0, 0, 30, 30), "Mall"), (box(5, 5, 7, 7), "Kiosk"), (box(20, 20, 24, 24), "Dance floor")]
    text = maps.collection(*(maps.feature(shape, name=name) for shape, name in parts))
    with pytest.warns(UserWarning, match="floor"):
        assert fc.load_level(maps.write(tmp_path, "a.geojson", text)).area == 896


@pytest.mark.parametrize(
    ("facts", "inside"),
    [
        *((f'{key}="{word}"', "") for key in ("name", "type") for word in ("door", "pit", "floor", "flag", "hill")),
        ("", flagged("walkable")),
        ("", flagged("collides", "false")),
        ("", flagged("kind", "door")),
    ],
)
def test_an_option_for_walls_beats_all_that_the_file_says(inn, facts, inside):
    level = inn(thing(facts, "Props", inside), walls="Props, Collision")
    assert (level.area, level.walls.area, level.doors, level.flag) == (22, 2, (), None)


def test_an_option_for_the_floor_beats_names_but_walls_still_stand_on_it(inn):
    ground = maps.tile_layer("Ground", 1 - RING)
    with pytest.warns(UserWarning, match="'Great wall', and the option wins"):
        assert inn(ground, thing('name="Great wall"', "Rooms"), floor="Ground, Rooms").area == 24
    assert inn(ground, thing("", "Rooms", flagged("collides")), floor="Ground, Rooms").area == 22
    assert inn(maps.tile_layer("Ground", np.roll(PATCH, 2, 0)), thing('name="floor"'), floor="Ground").area == 2


def test_a_longer_name_blocks_with_a_note_and_not_against_an_option(inn):
    with pytest.warns(UserWarning, match="because of their names, such as 'Secret wall'"):
        assert inn(thing('name="Secret wall"')).area == 22
    assert inn(thing('name="Secret wall"'), walls="Collision").area == 24


def test_a_room_that_is_a_marker_is_floor_too(svg):
    rooms = '<rect width="9" height="9"/><rect id="Red base" x="9" width="4" height="4"/>'
    rooms += '<rect id="hill" y="9" width="2" height="2"/>'
    for options in ({}, {"floor": "Navmesh"}):
        level = svg(f'<g id="Navmesh">{rooms}</g>', **options)
        assert (level.area, level.bases, level.zones) == (101, {"red": (11, 2)}, ((1, 10),))


def test_a_hill_with_a_cost_is_terrain_and_a_layer_may_hold_zones(inn):
    level = inn(thing('name="Hill"', inside=flagged("cost", 2)), thing("", "Hill zones"), thing('name="Danger zone"'))
    assert (len(level.terrain), level.zones) == (1, ((3, 1.5),))


def test_doors_by_option_are_ways_through_walls(inn):
    gates = np.zeros((6, 8), int)
    gates[0, 3] = gates[5, 2:4] = 5
    level = inn(maps.tile_layer("Gates", gates), thing('type="Hatch"'), doors="Gates, Hatch")
    assert sorted(door.shape.area for door in level.doors) == [1, 2, 2]
    assert len({door.name for door in level.doors}) == 3
    assert level.area == 27
