"""Meshes, point location and rays, against Shapely."""

import itertools

import numpy as np
import pytest
import shapely
from shapely import affinity
from support.layouts import blocks, points_in, rubble

import fieldcraft as fc
from fieldcraft.navmesh import triangulate as triangulation
from fieldcraft.navmesh.locate import depth, locate
from fieldcraft.navmesh.mesh import NONE
from fieldcraft.navmesh.raycast import raycast
from fieldcraft.navmesh.surfaces import walking_mesh, walking_region


def triangles(mesh):
    return shapely.polygons(np.column_stack([mesh.edges["x"], mesh.edges["y"]]).reshape(-1, 3, 2))


def slow_cost(level, p, q):
    rest, cost = shapely.LineString([p, q]), 0.0
    for shape, weight in reversed(level.terrain):
        cost += rest.intersection(shape).length * weight
        rest = rest.difference(shape)
    return cost + rest.length


@pytest.mark.parametrize("layout", [blocks, rubble])
@pytest.mark.parametrize("spacing", [None, 2.0])
@pytest.mark.parametrize("radius", [0.0, 0.3])
@pytest.mark.parametrize("large", [False, True])
def test_faces_tile_the_region_and_link_up(layout, spacing, radius, large, monkeypatch):
    if large:
        monkeypatch.setattr("fieldcraft.navmesh.triangulate._FITS_IN_CACHE", 0)
    for seed in range(6):
        level = layout(seed, terrain=seed > 1)
        region = walking_region(level, radius)
        mesh = walking_mesh(level, region, spacing)
        edges = mesh.edges
        assert shapely.area(triangles(mesh)).sum() == pytest.approx(region.area, rel=1e-7)
        assert edges["length"][edges["twin"] == NONE].sum() == pytest.approx(region.length, rel=1e-7)
        inner = np.flatnonzero(edges["twin"] != NONE)
        assert (edges["twin"][edges["twin"][inner]] == inner).all()
        assert (edges["vertex"][edges["twin"][inner]] == edges["vertex"][edges["next"][inner]]).all()
        assert edges["component"].max() + 1 == len(region.geoms)


def test_a_radius_keeps_the_whole_disc_off_the_walls():
    for seed in range(10):
        level = rubble(seed)
        region = walking_region(level, 0.7)
        assert region.distance(level.walkable.boundary) == pytest.approx(0.7, abs=1e-6)


@pytest.mark.parametrize("layout", [blocks, rubble])
def test_locate_agrees_with_shapely(layout):
    for seed in range(6):
        level = layout(seed, terrain=True)
        mesh = walking_mesh(level, level.walkable, 3.0)
        corners = map(tuple, shapely.get_coordinates(level.walkable).tolist())
        for p in [*points_in(level.floor.buffer(2), 200, seed), *corners]:
            face = locate(mesh, p)
            assert (face != NONE) == level.walkable.covers(shapely.Point(p))
            assert face == NONE or depth(mesh.edges, face, p) > -1e-7


def test_rays_are_stopped_and_priced_as_shapely_says():
    clear = 0
    for seed in range(8):
        level = rubble(seed, terrain=True)
        mesh = walking_mesh(level, level.walkable, 4.0 if seed % 2 else None)
        for p, q in itertools.pairwise(points_in(level.walkable, 120, seed)):
            ray, line = raycast(mesh, locate(mesh, p), p, q), shapely.LineString([p, q])
            assert ray.clear == level.walkable.covers(line)
            if ray.clear:
                clear += 1
                assert ray.cost == pytest.approx(slow_cost(level, p, q), rel=1e-6)
                assert depth(mesh.edges, ray.face, q) > -1e-7
            else:
                first_hit = shapely.Point(p).distance(line.intersection(level.walkable.boundary))
                assert ray.reach == pytest.approx(first_hit, abs=1e-6)
    assert clear > 100


@pytest.mark.parametrize("angle", [0, 31])
def test_rays_graze_corners_and_run_along_walls(angle):
    walls = [shapely.box(2, 2, 4, 4), shapely.box(5, 4, 7, 6), shapely.box(1, 6, 3, 7)]
    plain = fc.Level(shapely.box(0, 0, 8, 8), walls)
    lattice = [p for p in itertools.product(range(9), repeat=2) if plain.walkable.covers(shapely.Point(p))]

    def turned(shape):
        return affinity.rotate(shape, angle, origin=(0, 0))

    level = fc.Level(turned(plain.floor), [turned(wall) for wall in walls])
    mesh = walking_mesh(level, level.walkable, 2.0)
    moved = {p: turned(shapely.Point(p)).coords[0] for p in lattice}
    for p, q in itertools.permutations(lattice, 2):
        ray = raycast(mesh, locate(mesh, moved[p]), moved[p], moved[q])
        assert ray.clear == plain.walkable.covers(shapely.LineString([p, q])), (p, q)


def test_nothing_passes_between_walls_that_touch_at_a_corner():
    level = fc.Level(shapely.box(0, 0, 6, 6), [shapely.box(1, 3, 3, 5), shapely.box(3, 1, 5, 3)])
    mesh = walking_mesh(level, level.walkable)
    assert not raycast(mesh, locate(mesh, (2.0, 2.0)), (2.0, 2.0), (4.0, 4.0)).clear
    corner = locate(mesh, (3.0, 3.0))
    assert raycast(mesh, corner, (3.0, 3.0), (4.0, 4.0)).clear
    assert not raycast(mesh, corner, (3.0, 3.0), (2.0, 2.0)).clear


def test_a_ray_along_a_border_pays_for_the_cheaper_side():
    level = fc.Level(shapely.box(0, 0, 10, 10), terrain=[(shapely.box(0, 5, 10, 10), 3.0)])
    mesh = walking_mesh(level, level.walkable, 2.0)
    for p, q in itertools.permutations([(1.0, 5.0), (9.0, 5.0)]):
        assert raycast(mesh, locate(mesh, p), p, q).cost == pytest.approx(8.0)


def test_a_radius_too_large_for_the_level_leaves_an_empty_mesh():
    level = fc.Level(shapely.box(0, 0, 1, 1))
    assert locate(walking_mesh(level, walking_region(level, 2.0)), (0.5, 0.5)) == NONE


@pytest.mark.parametrize("radius", [0.2, 0.4, 0.5, 0.8])
def test_a_region_with_many_holes_shrinks_ring_by_ring_as_it_would_whole(radius, monkeypatch):
    level = fc.Level.from_grid(np.random.default_rng(1).random((40, 40)) > 0.25)
    whole = walking_region(level, radius)
    monkeypatch.setattr("fieldcraft.navmesh.surfaces._MANY_HOLES", 10)
    pieced = walking_region(level, radius)
    assert pieced.is_valid
    assert not pieced.equals_exact(whole, 0.0)
    assert pieced.symmetric_difference(whole).area < 1e-9 * whole.area
    assert len(pieced.geoms) == len(whole.geoms)


def test_a_large_mesh_skips_only_a_refinement_that_would_add_nothing(monkeypatch):
    monkeypatch.setattr(triangulation, "_FITS_IN_CACHE", 0)
    is_fine_already, verdicts = triangulation._is_fine_already, set()
    for seed, spacing in itertools.product(range(3), (2.0, 6.0, 9.0, 12.0, 20.0)):
        level = fc.Level.from_grid(np.random.default_rng(seed).random((30, 30)) > 0.25)
        region, meshes = walking_region(level, 0.4), []
        for verdict in (lambda *given: (verdicts.add(found := is_fine_already(*given)), found)[1], lambda *_: False):
            monkeypatch.setattr(triangulation, "_is_fine_already", verdict)
            meshes.append(triangulation.triangulate(region, (), level._precision, spacing))
        assert all(map(np.array_equal, *meshes))
    assert verdicts == {True, False}
