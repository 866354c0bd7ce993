"""A scene that cannot be built says why, and the remedy that it names works."""

import re
import tracemalloc

import numpy as np
import pytest
from support import scenes
from support.scenes import box, quad, slab

import fieldcraft as fc
from fieldcraft.navmesh.voxels import build

FLOOR = quad((0, 0, 0), (9, 0, 0), (9, 9, 0), (0, 9, 0))
LEVELS = {
    "floor": FLOOR,
    "bridge": scenes.bridge_geometry(),
    "building": scenes.building_geometry(),
    "tower": scenes.tower_geometry(1),
    "spiral": scenes.spiral_geometry(),
}


@pytest.mark.parametrize("name", LEVELS)
def test_the_wrong_axis_is_named_both_ways(name):
    with pytest.raises(fc.FieldcraftError, match=r"wrong axis.*--up z"):
        fc.load_scene(LEVELS[name])
    with pytest.raises(fc.FieldcraftError, match=r"wrong axis.*--up y"):
        fc.load_scene(scenes.y_up(LEVELS[name]), up="z")


@pytest.mark.filterwarnings("error")
def test_a_tall_tower_and_a_long_corridor_are_not_taken_to_lie_on_their_sides():
    walls = [box(0, y, 0, 8, y + 0.2, 30) for y in (0, 8)] + [box(x, 0, 0, x + 0.2, 8, 30) for x in (0, 8)]
    assert len(scenes.scene_of(*walls, *(slab(0, 0, 8, 8, 3 * k) for k in range(10)), cell=0.2).storeys) == 10
    assert scenes.scene_of(slab(0, 0, 40, 3, 0), box(0, 0, 0, 40, 0.2, 4), box(0, 2.8, 0, 40, 3, 4)).area > 80


@pytest.mark.parametrize("factor", [0.001, 0.01, 0.0254, 39.37, 100, 1000])
def test_the_wrong_units_are_named(factor):
    with pytest.raises(fc.FieldcraftError, match=r"units.*--scale"):
        fc.load_scene(LEVELS["building"] * factor, up="z")


@pytest.mark.parametrize(
    ("geometry", "options", "cause"),
    [
        (scenes.ramp(0, 0, 9, 9, 0, 5), {"slope": 20}, "every face is steeper than the slope of 20°"),
        (slab(0, 0, 9, 0.15, 0), {}, "is three cells of 0.1 wide"),
        (FLOOR, {"costs": [np.inf, np.inf]}, "every triangle is a wall"),
        (FLOOR, {"reachable_from": [(50, 50, 0)]}, "under the points that it must be reachable from"),
    ],
)
def test_no_walkable_ground_has_its_cause(geometry, options, cause):
    with pytest.raises(fc.FieldcraftError, match=f"no walkable ground.*{cause}"):
        fc.load_scene(geometry, up="z", **options)


def test_a_scene_that_is_too_large_is_refused_before_any_work():
    tracemalloc.start()
    with pytest.raises(
        fc.FieldcraftError, match=r"too large for a cell of 0\.1.*limit of 12,000,000.*cell of 0\.2[45] "
    ):
        fc.load_scene(slab(0, 0, 800, 800, 0), up="z")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1e6


@pytest.mark.parametrize("size", [(60, 60, 1), (900, 4, 1), (20, 20, 3), (20, 20, 12), (50, 50, 8)])
def test_the_cell_that_is_named_does_fit(size, monkeypatch):
    for limit, count in ("MAX_COLUMNS", 60_000), ("MAX_FLOORS", 60_000), ("MAX_SPANS", 150_000):
        monkeypatch.setattr(build, limit, count)
    width, depth, storeys = size
    geometry = np.concatenate([slab(0, 0, width, depth, 3 * k) for k in range(storeys)])
    with pytest.raises(fc.FieldcraftError, match="too large") as refusal:
        fc.load_scene(geometry, up="z")
    cell = float(re.search(r"A cell of (\S+) would fit", str(refusal.value))[1])
    assert fc.load_scene(geometry, up="z", cell=cell).area > 0.5 * width * depth * storeys


def test_a_floor_that_faces_down_is_turned_over_with_a_warning():
    with pytest.warns(UserWarning, match="turned over"):
        assert fc.load_scene(FLOOR[:, ::-1], up="z").area == pytest.approx(81, rel=0.05)


@pytest.mark.parametrize(
    ("arguments", "options", "cause"),
    [
        ([[1, 2, 3]], {}, "A scene is a file"),
        ([np.eye(3), [[0, 1, 3]]], {}, "the corner 3"),
        ([np.eye(3), [[0, 1, 1.5]]], {}, "whole numbers"),
        ([np.zeros((0, 3, 3))], {}, "no triangles"),
        ([FLOOR * np.nan], {}, "finite number"),
        ([FLOOR], {"up": "x"}, "up"),
        ([FLOOR], {"slope": 90}, "under 90"),
        ([FLOOR], {"climb": 2}, "less than the height"),
        ([FLOOR], {"cell": 0}, "cell"),
        ([FLOOR], {"flag": (1, 2)}, r"point \(x, y, z\)"),
        ([FLOOR], {"pixel": 2}, "only a heightmap"),
        ([FLOOR], {"walls": "fence"}, "matches no object"),
        (["absent.glb"], {}, "absent.glb"),
        (["level.fbx"], {}, r"These can be read: \.gltf"),
    ],
)
def test_bad_arguments_are_named(arguments, options, cause):
    with pytest.raises(fc.FieldcraftError, match=cause):
        fc.load_scene(*arguments, **{"up": "z"} | options)
