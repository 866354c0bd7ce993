"""The fast routines against slow, obvious ones."""

import numpy as np
import pytest
import shapely
from support.layouts import points_in, rubble

from fieldcraft.crowd import state
from fieldcraft.crowd.half_planes import nearest_allowed
from fieldcraft.crowd.neighbours import find_neighbours, index_agents
from fieldcraft.crowd.sliding import slide
from fieldcraft.navmesh.locate import depth, locate
from fieldcraft.navmesh.surfaces import walking_mesh


@pytest.mark.parametrize(("count", "size"), [(20, 8), (300, 40), (300, 400)])
def test_the_index_finds_the_nearest_neighbours_and_every_contact(count, size):
    rng = np.random.default_rng(count)
    agents, scratch = state.new_agents(count)[0], state.new_scratch(count)
    points = rng.uniform(-size, size, (count, 2))
    agents["x"], agents["y"], agents["state"] = *points.T, state.IDLE
    agents["radius"] = agents["girth"] = radii = rng.uniform(0.2, 0.6, count)
    gaps = np.linalg.norm(points[:, None] - points, axis=-1) - radii - radii[:, None] + np.diag([np.inf] * count)

    assert index_agents(agents, scratch, 0.1)[0] == count
    contacts = 0
    for k, i in enumerate(scratch.entries["agent"]):
        found, contacts = find_neighbours(agents[i], scratch, k, 0.5, contacts)
        nearest = [j for j in np.argsort(gaps[i])[: state.NEIGHBOURS] if gaps[i, j] < 8 * radii[i]]
        assert scratch.neighbours["agent"][:found].tolist() == nearest
    pairs = sorted(sorted(pair) for pair in scratch.contacts[:contacts].tolist())
    assert pairs == np.argwhere(np.triu(gaps < 0.5)).tolist()


def test_the_chosen_velocity_is_the_nearest_allowed_one():
    rng = np.random.default_rng(0)
    for _ in range(150):
        angles, bounds, want = rng.uniform(0, 2 * np.pi, 5), rng.uniform(-0.2, 0.9, 5), rng.uniform(-0.7, 0.7, 2)
        normals = np.column_stack([np.cos(angles), np.sin(angles)])
        allowed = shapely.Point(0, 0).buffer(1, 256)
        for normal, bound in zip(normals, bounds, strict=True):
            edge = shapely.LineString([bound * normal + k * np.array([-normal[1], normal[0]]) for k in (-3, 3)])
            allowed = allowed.intersection(edge.buffer(3, single_sided=True))
        best = nearest_allowed(np.array([*zip(*normals.T, bounds, strict=True)], state.LIMIT), 5, tuple(want), 1.0)
        assert np.hypot(*best) <= 1 + 1e-9
        if not allowed.is_empty:
            assert best == pytest.approx(shapely.shortest_line(allowed, shapely.Point(want)).coords[0], abs=2e-3)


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
