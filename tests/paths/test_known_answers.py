"""Published and independently computed answers."""

import json

import numpy as np
import pytest

import fieldcraft as fc
from fieldcraft.paths.scenario import read_scenario

GRIDS = ["den312d", "brc202d", "AR0011SR", "Berlin_0_256", "16room_000", "AcrosstheCape"]
MAPS = [
    ("mesh/scene_mp_2p_01.mesh", "mesh/scene_mp_2p_01.mesh.scen"),
    ("mesh/aurora.mesh", "mesh/aurora.exact.scen"),
    *((f"movingai/{name}.map", f"movingai/{name}.exact.scen") for name in GRIDS),
]


@pytest.mark.parametrize(("level", "scenario"), MAPS)
def test_exact_lengths_baked_and_not(data, level, scenario):
    starts, goals, answers, _ = read_scenario(data / scenario)
    nav = fc.Navigator(fc.load_level(data / level))
    assert nav.paths(starts, goals).lengths == pytest.approx(answers, rel=1e-6)
    assert nav.bake(max_megabytes=200)
    assert nav.paths(starts, goals).lengths == pytest.approx(answers, rel=1e-6)


def test_a_map_too_intricate_for_its_budget_is_still_exact(data):
    starts, goals, answers, _ = read_scenario(data / "movingai/random512-25-0.exact.scen")
    nav = fc.Navigator(fc.load_level(data / "movingai/random512-25-0.map"))
    with pytest.warns(RuntimeWarning, match="budget of 100 MB"):
        assert not nav.bake(max_megabytes=100)
    assert nav.paths(starts, goals).lengths == pytest.approx(answers, rel=1e-6)


@pytest.mark.parametrize(
    ("degrees", "scale", "shift"),
    [
        (0, 1, (0, 0)),
        (0, 1, (-1234.5, 987.25)),
        (90, 1, (0, 0)),
        (37, 1, (0, 0)),
        (211, 1e-3, (0.3, 0)),
        (73, 1e3, (5e4, 9)),
    ],
)
def test_layouts_that_break_path_finders(data, degrees, scale, shift):
    cosine, sine = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))

    def moved(points):
        return np.array(points, float) @ (scale * np.array([[cosine, sine], [-sine, cosine]])) + shift

    for case in json.loads((data.parent / "cases/paths.json").read_text()):
        terrain = [(moved(shape), cost) for shape, cost in case.get("terrain", [])]
        level = fc.Level(moved(case["floor"]), [moved(wall) for wall in case.get("walls", [])], terrain=terrain)
        nav = fc.Navigator(level, case.get("radius", 0) * scale)
        for _ in ("unbaked", "baked"):
            route = nav.path(moved(case["start"]), moved(case["goal"]))
            assert route.status == case["status"], case["name"]
            expected = pytest.approx(case.get("cost", np.inf), rel=0.01 if terrain else 1e-6)
            assert route.cost / scale == expected, case["name"]
            nav.bake()
