"""ORCA's linear program is compared with clipping in Shapely."""

import numpy as np
import pytest
import shapely

from fieldcraft.crowd import state
from fieldcraft.crowd.orca import nearest_allowed


def test_the_chosen_velocity_is_the_nearest_allowed_one():
    rng = np.random.default_rng(0)
    for _ in range(150):
        angles, bounds, want = rng.uniform(0, 2 * np.pi, 5), rng.uniform(-0.2, 0.9, 5), rng.uniform(-0.7, 0.7, 2)
        normals = np.column_stack([np.cos(angles), np.sin(angles)])
        allowed = shapely.Point(0, 0).buffer(1, 256)
        for normal, bound in zip(normals, bounds, strict=True):
            edge = shapely.LineString([bound * normal + k * np.array([-normal[1], normal[0]]) for k in (-3, 3)])
            allowed = allowed.intersection(edge.buffer(3, single_sided=True))
        best = nearest_allowed(np.array([*zip(*normals.T, bounds, strict=True)], state.HALF_PLANE), 5, tuple(want), 1.0)
        assert np.hypot(*best) <= 1 + 1e-9
        if not allowed.is_empty:
            assert best == pytest.approx(shapely.shortest_line(allowed, shapely.Point(want)).coords[0], abs=2e-3)
