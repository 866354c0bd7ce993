import json
import math
import subprocess
import sys

import numpy as np
import pytest
import shapely
from shapely import box
from support import layouts

import fieldcraft as fc
from fieldcraft.levels.formats.geojson import from_geojson, to_geojson
from fieldcraft.levels.outline import trace_cells, trace_faces
from fieldcraft.levels.reading.smoothing import smoothed

ROOM = [(0, 0), (10, 0), (10, 10), (0, 10)]


def boxes(cells, size=1):
    y, x = np.nonzero(cells)
    return shapely.union_all(shapely.box(x * size, y * size, (x + 1) * size, (y + 1) * size))


def test_overlapping_touching_and_crossing_walls_are_repaired():
    bow_tie = [(1, 1), (3, 3), (3, 1), (1, 3)]
    level = fc.Level(ROOM, [bow_tie, box(5, 5, 7, 7), box(6, 6, 8, 8), box(8, 6, 9, 7)])
    assert level.walkable.is_valid
    assert level.area == pytest.approx(100 - 2 - 7 - 1)


@pytest.mark.parametrize("seed", range(40))
def test_a_traced_grid_is_the_union_of_its_cells(seed):
    rng = np.random.default_rng(seed)
    cells = rng.random((15, 19)) < rng.uniform(0.3, 0.9)
    costs = rng.choice([0.5, 1, 3, math.inf], cells.shape)
    level = fc.Level.from_grid(cells, cell_size=32, costs=costs)
    assert level.walkable.is_valid
    assert level.walkable.equals(boxes(cells & np.isfinite(costs), 32))
    assert [cost for _, cost in level.terrain] == [0.5, 3]
    assert all(shape.equals(boxes(cells & (costs == cost), 32)) for shape, cost in level.terrain)
    assert level._cell_size == 32


def test_the_compiled_walk_traces_the_same_outline(monkeypatch):
    cells = np.random.default_rng(0).random((60, 60)) < 0.6
    plain = trace_cells(cells)
    monkeypatch.setattr("fieldcraft.levels.outline._WORTH_COMPILING", 0)
    assert trace_cells(cells).wkb == plain.wkb
    assert plain.equals(boxes(cells))


def test_islands_in_holes_in_islands_are_traced():
    cells = np.maximum(*np.abs(np.mgrid[-7:8, -7:8])) % 2 == 1
    assert trace_cells(cells).is_valid
    assert trace_cells(cells).equals(boxes(cells))


@pytest.mark.parametrize("seed", range(20))
def test_traced_faces_are_their_union(seed):
    rng = np.random.default_rng(seed)
    triangles = shapely.get_parts(shapely.delaunay_triangles(shapely.multipoints(rng.integers(0, 30, (60, 2)))))
    triangles = list(triangles[rng.random(len(triangles)) < 0.6])
    triangles += [shapely.Polygon([(3, 3), (20, 5), (9, 22)])] * (seed % 2)
    points = np.concatenate([np.array(face.exterior.coords[:3])[:: rng.choice([-1, 1])] for face in triangles])
    region = trace_faces(points, np.arange(len(points)), np.full(len(triangles), 3))
    assert region.is_valid
    assert region.symmetric_difference(shapely.union_all(triangles)).area < 1e-9


def test_smoothing_makes_a_slope_of_stairs_and_keeps_square_corners():
    y, x = np.mgrid[:40, :120] + 0.5
    smooth = smoothed(trace_cells(y < 10 + x / 5))
    assert shapely.get_num_coordinates(smooth) <= 8
    assert smooth.symmetric_difference(shapely.Polygon([(0, 0), (120, 0), (120, 34), (0, 10)])).area < 3
    square = trace_cells(np.pad(np.zeros((1, 9), bool), 4, constant_values=True))
    assert smoothed(square).equals(square)


@pytest.mark.parametrize("seed", range(10))
def test_smoothing_neither_opens_nor_closes_a_way(seed):
    def touches(region):
        rings = shapely.get_rings(shapely.get_parts(region))
        points, uses = np.unique(np.concatenate([ring.coords[1:] for ring in rings]), axis=0, return_counts=True)
        return len(region.geoms), len(rings), points[uses > 1].tolist()

    rough = trace_cells(np.random.default_rng(seed).random((30, 30)) < 0.7)
    smooth = smoothed(rough)
    assert smooth.is_valid
    assert touches(smooth) == touches(rough)
    assert shapely.get_num_coordinates(smooth) < shapely.get_num_coordinates(rough)
    assert smooth.area == pytest.approx(rough.area, rel=0.04)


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
        ),
    ],
    ids=repr,
)
def test_geojson_gives_back_the_very_same_level(level):
    again = from_geojson(json.loads(json.dumps(to_geojson(level))))
    assert (again._digest, again.name, again.y_down) == (level._digest, level.name, level.y_down)
    assert again.walkable.wkb == level.walkable.wkb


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
