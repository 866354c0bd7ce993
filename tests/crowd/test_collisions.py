"""A point slides about at random."""

import numpy as np
from support.layouts import points_in, rubble

from fieldcraft.crowd.collisions import slide
from fieldcraft.navmesh.locate import depth, locate
from fieldcraft.navmesh.surfaces import walking_mesh


def test_sliding_stays_on_the_floor_and_never_goes_further_than_asked():
    rng = np.random.default_rng(0)
    for seed in range(4):
        level = rubble(seed)
        mesh, p = walking_mesh(level, level.walkable, 3.0), points_in(level.walkable, 1, seed)[0]
        face, heading, slid = locate(mesh, p), rng.normal(size=2), 0
        for _ in range(3000):
            heading = 0.95 * heading + 0.3 * rng.normal(size=2)
            target = tuple(np.add(p, 0.5 * heading))
            q, face = slide(mesh, face, p, target)
            assert depth(mesh.edges, face, q) > -1e-7
            assert np.hypot(*np.subtract(q, p)) <= np.hypot(*np.subtract(target, p)) + 1e-8
            slid += q not in (p, target)
            p = q
        assert slid > 100
