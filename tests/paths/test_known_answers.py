"""Published and independently computed lengths."""

import numpy as np
import pytest

import fieldcraft as fc

GRIDS = ["den312d", "brc202d", "AR0011SR", "Berlin_0_256", "16room_000", "AcrosstheCape"]
MAPS = [
    ("mesh/scene_mp_2p_01.mesh", "mesh/scene_mp_2p_01.mesh.scen"),
    ("mesh/aurora.mesh", "mesh/aurora.exact.scen"),
    *((f"movingai/{name}.map", f"movingai/{name}.exact.scen") for name in GRIDS),
]


@pytest.mark.parametrize(("level", "scenario"), MAPS)
def test_exact_lengths(data, level, scenario):
    rows = np.loadtxt(data / scenario, skiprows=1, usecols=range(4, 9))
    nav = fc.Navigator(fc.load_level(data / level))
    assert nav.paths(rows[:, :2], rows[:, 2:4]).lengths == pytest.approx(rows[:, 4], rel=1e-6)
