"""The dynamic navmesh, through long runs of changes, against its own invariants and against Shapely."""

import gc
import math
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import shapely
from support.changes import SCENES, run_of_changes

import fieldcraft as fc
from fieldcraft.navmesh.build import compacted
from fieldcraft.navmesh.dynamic import DynamicMesh
from fieldcraft.navmesh.mesh import NONE, centroids
from fieldcraft.navmesh.queries import cast_rays
from fieldcraft.paths.field_dstar.planner import field_planner


def corners_of(mesh):
    return np.column_stack([mesh.edges["x"], mesh.edges["y"]]).reshape(-1, 3, 2)


def check_links(mesh):
    edges, tolerance = mesh.edges, mesh.frame[0].tolerance
    is_open = np.repeat(mesh.weights < math.inf, 3)
    assert (edges["twin"][~is_open] == NONE).all()
    assert (edges["component"][~is_open] == NONE).all()
    assert edges["length"][is_open].min(initial=1) > 0
    inner = np.flatnonzero(edges["twin"] != NONE)
    twins = edges[edges["twin"][inner]]
    assert (twins["twin"] == inner).all()
    assert (twins["vertex"] == edges["vertex"][edges["next"][inner]]).all()
    assert (mesh.vertices["x"][edges["vertex"]] == edges["x"])[is_open].all()

    fresh, faces = compacted(mesh), np.flatnonzero(mesh.weights < math.inf)
    for name in ("component", "vertex"):  # the same partition, under other numbers
        pairs = np.unique(np.column_stack([edges[name][is_open], fresh.edges[name]]), axis=0)
        assert len(pairs) == len(set(pairs[:, 0])) == len(set(pairs[:, 1]))
    assert (
        mesh.vertices["on_wall"][edges["vertex"][is_open]] == fresh.vertices["on_wall"][fresh.edges["vertex"]]
    ).all()
    sides = corners_of(mesh)[faces, 1:] - corners_of(mesh)[faces, :1]
    heights = np.linalg.det(sides) / edges["length"].reshape(-1, 3)[faces].max(axis=1)
    assert heights.min(initial=1) > 0
    thick = faces[heights > 8 * tolerance]
    assert (cast_rays(mesh, centroids(mesh)[thick])[0] == thick).all()


@pytest.mark.parametrize("scene", SCENES)
@pytest.mark.parametrize(("radius", "seed"), [(0, 0), (0.5, 1)])
def test_the_mesh_stays_sound_and_covers_just_the_open_ground(scene, radius, seed):
    for turn, (nav, _) in enumerate(run_of_changes(scene, radius, seed, 200)):
        mesh = nav._mesh()
        if turn % 5 == 0:
            check_links(mesh)
            area = shapely.area(shapely.polygons(corners_of(mesh)))[mesh.weights < math.inf].sum()
            assert area == pytest.approx(nav._nav_data().region.area, rel=1e-6)


@pytest.mark.parametrize("scene", SCENES)
def test_the_mesh_heals_and_its_memory_is_flat(scene):
    level, new_shape = SCENES[scene](0)
    base, rng = fc.Navigator(level)._mesh(), np.random.default_rng(0)
    dynamic = DynamicMesh(base)
    rows = len(dynamic.mesh.weights)
    for key in range(1000):
        dynamic.add(key, shapely.MultiPolygon([new_shape(rng)]), rng.choice([math.inf, 2.0]), key)
        if key >= 6:
            dynamic.remove(key - 6)
    dynamic.catch_up({}, {})
    assert len(dynamic.mesh.weights) == rows
    assert len(compacted(dynamic.snapshot()).weights) == len(base.weights)


def test_a_change_touches_only_its_neighbourhood():
    pillars = [shapely.box(x, y, x + 1, y + 1) for x in range(2, 100, 4) for y in range(2, 100, 4)]
    dynamic = DynamicMesh(fc.Navigator(fc.Level(shapely.box(0, 0, 100, 100), pillars))._mesh())
    before = dynamic.snapshot()
    dynamic.add("hut", shapely.MultiPolygon([shapely.box(50.5, 51.5, 53.5, 53.5)]), math.inf, 0)
    differs = (corners_of(before) != corners_of(dynamic.snapshot())[: len(before.weights)]).any(axis=(1, 2))
    assert 0 < np.abs(corners_of(before)[differs] - 52).max() < 8
    assert dynamic.cuts.used[0].touched < 50


def test_an_empty_room_takes_many_obstacles_and_one_of_many_sides():
    nav = fc.Navigator(fc.Level(shapely.box(0, 0, 100, 100)))
    for x in range(2, 100, 4):
        for y in range(2, 100, 4):
            nav.add_obstacle(shapely.box(x, y, x + 1, y + 1))
        nav.path((0, 0), (100, 100))
    nav.add_obstacle(ring := shapely.Point(50, 50).buffer(30, 250) - shapely.Point(50, 50).buffer(29, 250))
    check_links(nav._mesh())
    fresh = fc.Navigator(fc.Level(shapely.box(0, 0, 100, 100), [ring, *nav._nav_data().blockers.values()]))
    starts, goals = fresh.random_points(100, seed=1), fresh.random_points(100, seed=2)
    assert nav.paths(starts, goals).lengths == pytest.approx(fresh.paths(starts, goals).lengths, rel=1e-7)
    cells, grid = nav._mesh().cells, nav._mesh().frame[0]
    assert np.diff(cells[: 2 * grid.columns * grid.rows])[::2].mean() < 8  # the grid has been made finer


@pytest.mark.parametrize("planner", ["shortest", "field", "edges"])
def test_a_change_is_made_in_place_unless_somebody_holds_the_old_ground(planner):
    def tables():
        nav.path((1, 1), (39, 39), planner=planner), nav.line_of_sight((1, 1), (39, 39))
        nav_data = nav._nav_data()
        return [
            nav_data.mesh.edges,
            nav_data.exact.convex.sides,
            field_planner(nav_data).mesh.edges,
            nav._seeing().edges,
        ]

    nav = fc.Navigator(fc.Level(shapely.box(0, 0, 40, 40)), 0.4)
    nav.add_obstacle(shapely.box(5, 5, 8, 8))
    gc.disable()  # so nothing may wait for the collector
    try:
        addresses = [table.ctypes.data for table in tables()]
        nav.add_obstacle(shapely.box(15, 15, 18, 18))
        assert [table.ctypes.data for table in tables()] == addresses
    finally:
        gc.enable()
    held = [table["x"][:] for table in tables()]
    copies = [column.copy() for column in held]
    nav.add_obstacle(shapely.box(4, 4, 20, 20))
    assert len(tables()[0]) > len(held[0])
    assert all((column == copy).all() for column, copy in zip(held, copies, strict=True))


@pytest.mark.parametrize("radius", [0, 0.4, 30])
def test_getting_ready_for_changes_changes_nothing(radius):
    nav = fc.Navigator(SCENES["anyhow"](1)[0], radius)
    points = fc.Navigator(nav.level).random_points(40, seed=0)
    for shape in (shapely.box(5, 5, 9, 30), shapely.box(20, 5, 29, 9)):
        before = nav.paths(points, points[0], planner="shortest").lengths
        nav._expect_changes()
        nav.add_obstacle(shapely.box(-9, -9, -8, -8))
        assert nav.paths(points, points[0], planner="shortest").lengths == pytest.approx(before)
        nav.add_obstacle(shape)


def test_threads_see_the_level_wholly_before_a_change_or_wholly_after_it():
    nav = fc.Navigator(fc.Level(shapely.box(0, 0, 20, 10)))
    nav.add_obstacle(shapely.box(1, 8, 2, 9))

    def walk(_):
        return {round(length, 9) for _ in range(100) for length in nav.paths([(2, 5)] * 50, (18, 5), threads=1).lengths}

    with ThreadPoolExecutor(2) as pool:
        walks = [pool.submit(walk, k) for k in range(2)]
        while not all(walk.done() for walk in walks):
            handle = nav.add_obstacle(shapely.box(6, 2, 14, 8))
            assert nav.path((2, 5), (18, 5)).length == 18
            nav.remove(handle)
            assert nav.path((2, 5), (18, 5)).length == 16
    assert walks[0].result() | walks[1].result() <= {16, 18}
