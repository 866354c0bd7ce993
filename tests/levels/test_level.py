import math
import subprocess
import sys

import numpy as np
import pytest
import shapely
from shapely import box

import fieldcraft as fc

ROOM = [(0, 0), (10, 0), (10, 10), (0, 10)]


def test_overlapping_touching_and_crossing_walls_are_repaired():
    bow_tie = [(1, 1), (3, 3), (3, 1), (1, 3)]
    level = fc.Level(ROOM, [bow_tie, box(5, 5, 7, 7), box(6, 6, 8, 8), box(8, 6, 9, 7)])
    assert level.walkable.is_valid
    assert level.area == pytest.approx(100 - 2 - 7 - 1)


def test_the_digest_follows_all_that_bears_on_play():
    patch = box(1, 1, 2, 2)
    changes = [
        {},
        {"walls": patch},
        {"pits": patch},
        {"terrain": [(patch, 2)]},
        {"terrain": [(patch, 3)]},
        {"scale": 2},
    ]
    changes += [{"doors": [fc.Door("a", patch, is_open)]} for is_open in (True, False)]
    changes += [{"flag": (1, 1)}, {"bases": {"red": (1, 1)}}, {"spawns": {"red": [(1, 1)]}}, {"items": [("a", (1, 1))]}]
    changes += [{"zones": [(1, 1)]}, {"objects": [fc.MapObject("a", patch)]}]
    assert len({fc.Level(ROOM, **change)._digest for change in changes}) == len(changes)
    script = "import fieldcraft as fc; print(fc.load_level('keep')._digest)"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == fc.load_level("keep")._digest


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: fc.Level([]), "no area"),
        (lambda: fc.Level(None), "floor must be"),
        (lambda: fc.Level(ROOM, ROOM), "cover the whole floor"),
        (lambda: fc.Level(ROOM, [ROOM, [(0, 0), (1, math.nan), (1, 0)]]), r"walls\[1\] has a coordinate"),
        (lambda: fc.Level(ROOM, [shapely.LineString(ROOM)]), "Give it a width"),
        (lambda: fc.Level(ROOM, terrain=[box(0, 0, 1, 1)]), "must be a pair"),
        (lambda: fc.Level(ROOM, terrain=[(ROOM, 0)]), "above zero"),
        (lambda: fc.Level(ROOM, doors=[fc.Door("a", ROOM)] * 2), "Two doors"),
        (lambda: fc.Level(ROOM, doors=[ROOM]), "must be a Door"),
        (lambda: fc.Level(ROOM, bases={"rad": (1, 1)}), "Did you mean 'red'"),
        (lambda: fc.Level(ROOM, bases=[(1, 1)]), "must be a dict"),
        (lambda: fc.Level(ROOM, zones=[3]), "a zone must be a point"),
        (lambda: fc.Level(ROOM, objects=[fc.MapObject("a", (1, 1))]), "must be a MapObject"),
        (lambda: fc.Level(ROOM, objects=[fc.MapObject("a", shapely.Point())]), "empty shape"),
        (lambda: fc.Level.from_grid([1, 1]), "2-D"),
        (lambda: fc.Level.from_grid([[1, 1], [1]]), "same length"),
        (lambda: fc.Level.from_grid([[0]]), "No cell"),
        (lambda: fc.Level.from_grid([[1, 1]], costs=[[1]]), "must match"),
        (lambda: fc.Level.from_grid([[1, 1]], costs=[[1, -2]]), r"costs\[0, 1\] is -2"),
    ],
)
def test_a_bad_level_is_explained(make, message):
    with pytest.raises(fc.FieldcraftError, match=message):
        make()


def test_a_saved_level_plays_the_same_match_and_takes_the_files_name_if_it_has_none(tmp_path):
    cells = np.ones((30, 40))
    cells[5:25, 12] = cells[:18, 27] = 0
    for level, name in (fc.Level.from_grid(cells, costs=1 + np.eye(30, 40)), "Yard"), (fc.load_level("marsh"), "marsh"):
        level.save(tmp_path / "Yard.GeoJSON")
        again = fc.load_level(tmp_path / "Yard.GeoJSON")
        assert (again.name, fc.Match(again).run().hash) == (name, fc.Match(level).run().hash)


def test_a_level_is_saved_as_a_picture_and_as_nothing_else(tmp_path):
    for name, start in ("a.png", b"\x89PNG"), ("a.svg", b"<svg"):
        fc.Level(ROOM).save(tmp_path / name)
        assert (tmp_path / name).read_bytes().startswith(start)
    with pytest.raises(fc.FieldcraftError, match=r"a\.tmx: the name must end in one of \.geojson"):
        fc.Level(ROOM).save(tmp_path / "a.tmx")
    assert not (tmp_path / "a.tmx").exists()
