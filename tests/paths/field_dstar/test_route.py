"""The kernels that the game calls."""

import itertools

import numpy as np
import pytest
from shapely import LineString
from support.brute_force import shortest_lengths
from support.layouts import blocks, points_in, rubble

import fieldcraft as fc
from fieldcraft.navmesh.locate import locate
from fieldcraft.navmesh.mesh import centroids
from fieldcraft.navmesh.raycast import raycast
from fieldcraft.navmesh.surfaces import walking_mesh, walking_region
from fieldcraft.paths.field_dstar.route import field_spacing, find_route, new_search, solve_field

UNKNOWN = np.zeros(0)


def mesh_of(level, radius=0.0):
    region = walking_region(level, radius)
    return walking_mesh(level, region, field_spacing(region))


def route(mesh, search, a, b, known=UNKNOWN):
    points = np.empty((2000, 2))
    return points[: find_route(mesh, search, known, a, locate(mesh, a), b, locate(mesh, b), points)]


def traced(mesh, points):
    """The cost of a route, every leg of which must be clear."""
    cost, face = 0.0, locate(mesh, tuple(points[0]))
    for p, q in itertools.pairwise(map(tuple, points)):
        leg = raycast(mesh, face, p, q)
        assert leg.clear
        cost, face = cost + leg.cost, leg.face
    return cost


@pytest.mark.parametrize("shared", [False, True])
def test_even_ground_gives_nearly_the_shortest_route(shared):
    ratios = []
    for level in [rubble(0), rubble(1), blocks(2), blocks(3)]:
        mesh, ends = mesh_of(level), points_in(level.walkable, 20, 0)
        search, lengths = new_search(mesh), shortest_lengths(level.walkable, ends)
        for j, goal in enumerate(ends):
            known = solve_field(mesh, goal, locate(mesh, goal)) if shared else UNKNOWN
            for i in range(j):
                points = route(mesh, search, ends[i], goal, known)
                assert (len(points) > 0) == np.isfinite(lengths[i, j])
                if len(points):
                    ratios.append(traced(mesh, points) / lengths[i, j])
    assert min(ratios) > 1 - 1e-6
    assert np.mean(ratios) < 1.002
    assert np.quantile(ratios, 0.95) < 1.01


@pytest.mark.parametrize("seed", range(12))
def test_routes_are_clear_whatever_the_weights_and_the_ends(seed):
    rng = np.random.default_rng(seed)
    level = (blocks, rubble)[seed % 2](seed, terrain=True)
    mesh = mesh_of(level) if seed % 3 else walking_mesh(level, level.walkable)
    if seed % 4 < 2:
        mesh.weights[:] *= rng.uniform(0.5, 3, len(mesh.weights))
    if seed >= 8:
        mesh.weights[rng.random(len(mesh.weights)) < 0.15] = np.inf
    corners = np.column_stack([mesh.edges["x"], mesh.edges["y"]])
    places = np.concatenate([corners, (corners + corners[mesh.edges["next"]]) / 2, centroids(mesh)])
    search = new_search(mesh)
    for a, b in places[rng.integers(len(places), size=(100, 2))].tolist():
        a, b = tuple(a), tuple(b)
        points, face = route(mesh, search, a, b), locate(mesh, a)
        field = solve_field(mesh, b, locate(mesh, b))
        if face >= 0 and np.isfinite(field[mesh.edges[3 * face].vertex]):
            assert (tuple(points[0]), tuple(points[-1])) == (a, b)
            assert np.isfinite(traced(mesh, points))
        else:
            assert len(points) == 0


def test_a_route_does_not_depend_on_earlier_queries():
    level = rubble(4, terrain=True)
    mesh = mesh_of(level, 0.4)
    used = new_search(mesh)
    for a, b in itertools.pairwise(points_in(walking_region(level, 0.4), 40, 1)):
        assert np.array_equal(route(mesh, used, a, b), route(mesh, new_search(mesh), a, b))


def test_a_route_that_does_not_fit_gives_its_start_and_its_count():
    level = fc.Level([(0, 0), (20, 0), (20, 10), (0, 10)], [[(4, 0), (8, 0), (8, 7), (4, 7)]])
    mesh, a, b, points = mesh_of(level), (1.0, 1.0), (12.0, 1.0), np.zeros((3, 2))
    assert find_route(mesh, new_search(mesh), UNKNOWN, a, locate(mesh, a), b, locate(mesh, b), points[:2]) == 4
    assert points.tolist() == [[1, 1], [4, 7], [0, 0]]


def test_the_field_of_an_empty_hall_is_the_distance():
    mesh, goal = mesh_of(fc.Level([(0, 0), (30, 0), (30, 20), (0, 20)])), (7.3, 11.1)
    distances = np.hypot(mesh.vertices["x"] - goal[0], mesh.vertices["y"] - goal[1])
    assert solve_field(mesh, goal, locate(mesh, goal)) == pytest.approx(distances, rel=0.01)


@pytest.mark.parametrize("seed", range(3))
def test_ends_a_rounding_error_away_from_a_corner(seed):
    level, rng = rubble(seed, terrain=seed > 0), np.random.default_rng(seed)
    mesh = mesh_of(level)
    corners = np.column_stack([mesh.vertices["x"], mesh.vertices["y"]])[mesh.vertices["on_wall"]]
    ends = corners[rng.integers(len(corners), size=300)] + rng.uniform(-0.5, 0.5, (300, 2)) * mesh.frame["tolerance"]
    search, roomy = new_search(mesh), level.walkable.buffer(1e-6, join_style="mitre")
    routes = [route(mesh, search, a, b) for a, b in itertools.pairwise(map(tuple, ends.tolist()))]
    lines = [LineString(points) for points in routes if len(points)]
    assert len(lines) > 150
    assert all(roomy.covers(line) for line in lines)
