import numpy as np
import pytest
import shapely

import fieldcraft as fc
from fieldcraft.levels.load import bundled_levels

SIZES = ["", ":20x10", ":21x33", ":40", ":64x17", ":151x95"]
GENERATED = [f"random:{seed}:{style}{size}" for style in ("indoor", "outdoor") for size in SIZES for seed in range(4)]


def swapped(level, shape):
    x, y = level.flag
    turn = [-1, 1] if level.name == "quarry" else [-1, -1]
    return shapely.transform(shape, lambda points: (points - (x, y)) * turn + (x, y))


@pytest.mark.parametrize("name", [*bundled_levels(), *GENERATED])
def test_a_made_level_is_fair_and_playable(name):
    level = fc.load_level(name)
    doors = shapely.union_all([door.shape for door in level.doors])
    for shape in (level.walkable, level.pits, doors, *(shape for shape, _ in level.terrain)):
        assert shape.symmetric_difference(swapped(level, shape)).area < 1e-6
    red, blue = (shapely.multipoints([level.bases[team], *level.spawns[team]]) for team in ("red", "blue"))
    assert swapped(level, red).equals_exact(blue, 0)
    assert len(level.spawns["red"]) >= 5

    assert len(shapely.get_parts(level.walkable.buffer(-1.2))) == 1
    room = level.walkable.buffer(-0.4)
    assert room.geom_type == "Polygon"
    assert room.contains(red)
    assert room.contains(shapely.Point(level.flag))
    assert not (level.floor - level.walls).covers(shapely.LineString([level.bases["red"], level.flag]))


@pytest.mark.parametrize("name", bundled_levels())
def test_a_bundled_level_has_cover_a_pit_and_slow_ground(name):
    level = fc.load_level(name.upper())
    assert level.name == name
    assert len(level.walls.geoms) > 10
    assert level.pits.area > 50
    assert max(cost for _, cost in level.terrain) >= 2


def test_the_keeps_gates_are_open():
    assert [(door.name, door.open) for door in fc.load_level("keep").doors] == [
        ("west gate", True),
        ("east gate", True),
    ]


@pytest.mark.parametrize("style", ["indoor", "outdoor"])
def test_a_generated_level_has_the_size_asked_for(style):
    level = fc.load_level(f"random:3:200x120:{style}")
    assert np.allclose(level.bounds, (0, 0, 200, 120), atol=0.5)


def test_a_seed_gives_the_same_level_on_every_machine():
    assert fc.load_level("random:7:indoor")._digest == "c904d9585b3c1f05dbb37a770d2d900c"
    assert fc.load_level("random:7:outdoor")._digest == "54666435df661b543942190ae909ad98"
    assert len({fc.load_level(f"random:{seed}")._digest for seed in range(10)}) == 10


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("random", "random:SEED"),
        ("random:-1", "whole number"),
        ("random:1:indor", "Did you mean 'indoor'"),
        ("random:1:3x3", "from 20x10"),
        ("random:1:99999x50", "to 4000x4000"),
        ("random:1:50x50:60x60", "'60x60' is not understood"),
    ],
)
def test_a_bad_name_is_explained(name, message):
    with pytest.raises(fc.FieldcraftError, match=message):
        fc.load_level(name)
