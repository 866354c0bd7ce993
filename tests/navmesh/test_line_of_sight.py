import numpy as np
import pytest

import fieldcraft as fc
from fieldcraft.navmesh.line_of_sight import common_exit, line_of_sight, line_of_sight_from, relocate
from fieldcraft.navmesh.locate import locate
from fieldcraft.navmesh.raycast import raycast


@pytest.mark.parametrize("lattice", [False, True], ids=["anywhere", "through corners"])
def test_a_line_of_sight_ends_where_a_raycast_does(lattice):
    rng = np.random.default_rng(0)
    nav = fc.Navigator(fc.Level.from_grid(rng.uniform(size=(16, 16)) > 0.15))
    nav.add_obstacle([(3, 3), (6, 4), (4, 7)])
    mesh, points = nav._mesh(), nav.random_points(3000, seed=0)
    points = np.round(2 * points) / 2 if lattice else points
    clear = before = 0
    for p, q in points.reshape(-1, 2, 2).tolist():
        p, q = tuple(p), tuple(q)
        face = locate(mesh, p)
        assert relocate(mesh, before, p) == relocate(mesh, face, p) == face
        if (before := face) >= 0:
            quick, slow = line_of_sight(mesh, face, p, q), raycast(mesh, face, p, q)
            assert (quick.clear, quick.wall) == (slow.clear, slow.wall)
            assert quick.share * np.hypot(*np.subtract(p, q)) == pytest.approx(slow.reach, abs=1e-6)
            clear += quick.clear
            aside = 0.1 * (q[1] - p[1]), 0.1 * (p[0] - q[0])
            reached = common_exit(mesh, face, p, tuple(np.add(q, aside)), tuple(np.subtract(q, aside)))
            onward = line_of_sight_from(mesh, face, reached, p, q)
            assert (onward.clear, onward.wall, onward.share) == (quick.clear, quick.wall, pytest.approx(quick.share))
    assert 200 < clear < 1000
