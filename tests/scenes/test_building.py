"""The voxel builder, against what the geometry says that a body can do."""

import numpy as np
import pytest
import shapely
from support import scenes
from support.scenes import box, ramp, scene_of, slab

import fieldcraft as fc
from fieldcraft.navmesh.export import triangles_of
from fieldcraft.navmesh.links import place_nearest


def part_at(scene, point, radius=0.3):
    """The connected part of the navmesh that holds the point, or None."""
    mesh = scene._walking(radius)
    place, face = place_nearest(mesh, point)
    return int(mesh.edges["component"][3 * face]) if np.allclose(place, point, atol=0.15) else None


def is_joined(scene, a, b, radius=0.3):
    assert part_at(scene, a, radius) is not None
    return part_at(scene, a, radius) == part_at(scene, b, radius)


@pytest.mark.parametrize("seed", range(4))
def test_the_mesh_is_the_floor_shrunk_by_the_radius(seed):
    rng, walls, free = np.random.default_rng(seed), [], shapely.box(0, 0, 20, 14)
    for x, y, angle in rng.uniform([2, 2, 0], [18, 12, 180], (6, 3)):
        foot = shapely.affinity.rotate(shapely.box(x - 1.5, y - 0.4, x + 1.5, y + 0.4), angle)
        walls.append(scenes.prism([(*corner, 1.5) for corner in foot.exterior.coords[:-1]], 1.5))
        free -= foot
    scene = scene_of(slab(0, 0, 20, 14, 0), *walls, costs=np.repeat([1, np.inf], [12, 72]))
    radius = rng.uniform(0.3, 0.9)
    mesh = shapely.union_all(shapely.polygons(triangles_of(scene._walking(radius))))
    assert free.buffer(-radius + 0.13).contains(mesh)
    assert mesh.contains(max(shapely.get_parts(free.buffer(-radius - 0.35)), key=shapely.area))


@pytest.mark.parametrize("shift", [0, 0.03, 0.06, 0.09])
def test_a_body_does_not_hang_over_a_ledge_wherever_the_cells_fall(shift):
    mesh = triangles_of(scene_of(slab(0, 0, 6 + shift, 4 + shift, 0))._walking(0.5)).reshape(-1, 2)
    margins = [*mesh.min(axis=0), *(np.add([6, 4], shift) - mesh.max(axis=0))]
    assert 0.5 <= min(margins) <= max(margins) <= 0.61


@pytest.mark.parametrize(("rise", "joined"), [(0.4, True), (0.45, False)])
def test_a_step_is_taken_up_to_the_climb(rise, joined):
    assert is_joined(scene_of(slab(0, 0, 4, 4, 0), box(4, 0, 0, 8, 4, rise)), (2, 2, 0), (6, 2, rise)) == joined


@pytest.mark.parametrize(("room", "joined"), [(1.8, True), (1.75, False)])
def test_a_beam_is_passed_under_down_to_the_height(room, joined):
    assert is_joined(scene_of(slab(0, 0, 8, 4, 0), box(3, 0, room, 5, 4, 3)), (1, 2, 0), (7, 2, 0)) == joined


@pytest.mark.parametrize(("slope", "joined"), [(37, True), (36, False)])
def test_a_ramp_is_climbed_up_to_the_slope(slope, joined):
    scene = scene_of(slab(0, 0, 3, 4, 0), ramp(3, 0, 7, 4, 0, 3), slab(7, 0, 10, 4, 3), slope=slope)
    assert is_joined(scene, (1, 2, 0), (9, 2, 3)) == joined


def test_a_doorway_lets_only_the_slim_through():
    scene = scene_of(slab(0, 0, 9, 5, 0), box(4, 0, 0, 4.2, 1.8, 3), box(4, 3.2, 0, 4.2, 5, 3))
    assert [is_joined(scene, (2, 2.5, 0), (7, 2.5, 0), radius) for radius in (0.5, 0.8)] == [True, False]


def test_a_grating_is_crossed_only_with_a_gap():
    parts = [slab(0, 0, 2, 3, 0), slab(5, 0, 7, 3, 0), *(slab(x, 0, x + 0.1, 3, 0) for x in np.arange(2.3, 5, 0.4))]
    assert [is_joined(scene_of(*parts, gap=gap), (1, 1, 0), (6, 1, 0)) for gap in (0, 0.35)] == [False, True]


def test_a_spiral_stair_is_one_part_at_its_own_heights():
    points = [(6, 6, 0), *(scenes.on_spiral(turns) for turns in np.arange(0.02, 2.4, 0.125))]
    assert {part_at(scenes.spiral(), point) for point in points} == {part_at(scenes.spiral(), points[0])} != {None}


def test_drops_lead_down_off_open_ledges_and_no_further_than_asked():
    drops = scenes.building(max_drop=3.5)._links_for(0.4)
    assert scenes.building()._links_for(0.4) == ()
    assert all(drop.kind == "drop" and 0.4 < drop.start[2] - drop.end[2] <= 3.5 for drop in drops)
    assert {round(drop.start[2]) for drop in drops if drop.end[0] > 30} == {3}
    railed = scene_of(slab(0, 0, 9, 4, 0), slab(0, 0, 4, 4, 3), box(3.9, 0, 3, 4, 4, 4.2), max_drop=3.5)
    assert railed._links_for(0.4) == ()


def test_only_what_is_reached_is_kept():
    parts = slab(0, 0, 9, 4, 0), slab(0, 0, 4, 4, 3)
    cases = [((1, 1, 0), 0), ((1, 1, 3), 0), ((1, 1, 3), 4), ((1, 1, 0), 4)]
    built = [scene_of(*parts, reachable_from=[seed], max_drop=drop) for seed, drop in cases]
    assert [[round(storey.height) for storey in scene.storeys] for scene in built] == [[0], [3], [0, 3], [0]]


def test_frame_units_and_place_do_not_matter():
    geometry, area = scenes.bridge_geometry(), scenes.bridge().area
    assert scene_of(scenes.y_up(geometry), up="y").area == area
    assert scene_of(geometry + np.array([5e5, -4e6, 900])).area == pytest.approx(area, rel=0.005)
    in_centimetres = scene_of(geometry * 100, scale=100, height=180, climb=40)
    assert in_centimetres.area == pytest.approx(area * 1e4, rel=0.005)


@pytest.mark.parametrize("seed", range(12))
def test_a_heap_of_random_triangles_builds_a_sound_mesh(seed):
    rng = np.random.default_rng(seed)
    heap = rng.uniform(0, [12, 12, 7], (60, 1, 3)) + rng.normal(0, [2.5, 2.5, 0.5], (60, 3, 3))
    scene = scene_of(slab(0, 0, 12, 12, 0), heap, height=1, max_drop=2, cell=0.15)
    edges = scene._walking(0.2).edges
    inner = np.flatnonzero(edges["twin"] >= 0)
    assert (edges["twin"][edges["twin"][inner]] == inner).all()
    assert shapely.is_ccw(shapely.linearrings(triangles_of(scene._walking(0.2)))).all()
    assert 0.7 * scene.area < sum(storey.floor.area for storey in scene.storeys) < 1.0001 * scene.area


@pytest.mark.parametrize("name", ["three-pathfinding_level.nav.glb", "yuka_complex.nav.glb"])
def test_a_public_navmesh_is_used_as_it_is(name, data):
    import trimesh

    mesh, scene = trimesh.load_scene(data / "scenes" / name).to_mesh(), fc.load_scene(data / "scenes" / name)
    assert scene.is_navmesh
    assert scene.area == pytest.approx((mesh.area_faces * abs(mesh.face_normals[:, 1])).sum(), rel=1e-3)
    places = [place_nearest(scene._walking(0.5), point)[0] for point in scene._inward(mesh.triangles_center)]
    assert np.quantile(np.linalg.norm(scene._outward(places) - mesh.triangles_center, axis=1), 0.99) < 0.1
