import numpy as np
import pytest
import shapely

import fieldcraft as fc
from fieldcraft.navmesh.bvh import NO_BVH, build_bvh, first_hit, is_clear
from fieldcraft.navmesh.mesh import NONE


def slow_share(triangles, a, b):
    """Solves a + t (b - a) = p + u (q - p) + v (r - p) for every triangle."""
    p, q, r = triangles.transpose(1, 0, 2)
    systems = np.stack([q - p, r - p, np.broadcast_to(a - b, p.shape)], axis=2)
    usable = np.abs(np.linalg.det(systems)) > 1e-12
    u, v, t = np.linalg.solve(systems[usable], (a - p)[usable, :, None])[..., 0].T
    return t[(u >= 0) & (v >= 0) & (u + v <= 1) & (t > 0)].min(initial=1.0)


@pytest.mark.parametrize(("count", "offset"), [(1, 0), (7, 0), (400, 0), (400, 3e6)])
def test_segments_agree_with_a_test_of_every_triangle(count, offset):
    rng = np.random.default_rng(count)
    triangles = offset + rng.uniform(3, 7, (count, 1, 3)) + rng.normal(0, 8 / count**0.5, (count, 3, 3))
    bvh, blocked = build_bvh(triangles), 0
    for k, (a, b) in enumerate(offset + rng.uniform(0, 10, (400, 2, 3))):
        b[: k % 3] = a[: k % 3]  # some run along an axis or a plane
        expected = slow_share(triangles, a, b)
        share, triangle = first_hit(bvh, tuple(a), tuple(b))
        assert share == pytest.approx(expected, abs=1e-7)
        assert is_clear(bvh, tuple(a), tuple(b)) == (expected == 1) == (triangle == NONE)
        if triangle != NONE:
            assert slow_share(bvh.triangles[triangle : triangle + 1], a, b) == pytest.approx(expected)
            blocked += 1
    assert 0 < blocked < 400


def test_nothing_slips_through_shared_edges_or_corners():
    rng = np.random.default_rng(1)
    x, y = np.mgrid[:9, :9] * 0.1
    grid = np.stack([x, y, rng.uniform(0, 0.01, x.shape)], axis=2) + 1 / 3
    a, b, c, d = grid[:-1, :-1], grid[1:, :-1], grid[1:, 1:], grid[:-1, 1:]
    bvh = build_bvh(np.concatenate([np.stack([a, b, c], 2), np.stack([a, c, d], 2)]))
    for target in np.concatenate([a, (a + b) / 2, (a + c) / 2, (2 * a + d) / 3], axis=2)[1:, 1:].reshape(-1, 3):
        for way in [np.array([0.0, 0.0, 1.0]), *rng.uniform((-1, -1, 1), (1, 1, 2), (5, 3))]:
            assert not is_clear(bvh, tuple(target + way), tuple(target - way))


def test_equal_and_flat_triangles_and_none_at_all():
    floor = [[0.0, 0.0, 0.0], [4.0, 0.0, 0.0], [0.0, 4.0, 0.0]]
    bvh = build_bvh(np.array([floor] * 50 + [[[1.0, 1.0, 0.5]] * 3] * 50))
    assert first_hit(bvh, (1.0, 1.0, 1.0), (1.0, 1.0, -3.0))[0] == 0.25
    assert is_clear(bvh, (1.0, 1.0, 0.0), (1.0, 2.0, 2.0))  # from the surface
    assert is_clear(bvh, (-1.0, 1.0, 0.0), (5.0, 1.0, 0.0))  # along it
    assert is_clear(bvh, (1.0, 1.0, 0.0), (1.0, 1.0, 0.0))
    assert build_bvh(np.zeros((0, 3, 3))) is NO_BVH
    assert first_hit(NO_BVH, (0.0, 0.0, 0.0), (1.0, 1.0, 1.0)) == (1.0, NONE)


def test_a_low_wall_stops_walking_and_hides_only_what_is_below_its_top():
    level = fc.Level(shapely.box(0, 0, 20, 20), low_walls=[shapely.box(8, 0, 10, 20)], scale=2)
    assert (level.area, level._see_through.area) == (360, 400)
    bvh = build_bvh(level._occluders)
    assert is_clear(bvh, (1.0, 5.0, 3.2), (11.0, 5.0, 3.2))
    assert not is_clear(bvh, (1.0, 5.0, 3.2), (11.0, 5.0, 1.8))
    assert first_hit(bvh, (9.0, 5.0, 4.4), (9.0, 5.0, 0.0))[0] == pytest.approx(0.5)
