import numpy as np
import pytest
import shapely
from support.layered_paths import samples_along
from support.scenes import LIFT, box, bridge, bridge_geometry, building, building_geometry, scene_of, slab, y_up

import fieldcraft as fc
from benchmarks.peers.every_triangle import crosses_any

EYE = np.array([0, 0, 1.6])


@pytest.fixture(scope="module")
def analysis():
    return fc.Analysis(fc.Navigator(building(max_drop=3.5, links=(LIFT,)), 0.4), cache=False)


def test_what_a_spot_sees_agrees_with_a_test_of_every_triangle(analysis):
    points, triangles = analysis.spots.points, building_geometry()
    assert set(np.round(points[:, 2] / 3)) == {0, 1, 2}
    for spot in range(0, len(points), len(points) // 5):
        near = np.flatnonzero(np.linalg.norm(points - points[spot], axis=1) <= 40)
        seen = {k for k in near.tolist() if not crosses_any(triangles, points[spot] + EYE, points[k] + EYE)}
        assert set(analysis.visible_from(points[spot]).tolist()) - {spot} == seen - {spot}


def test_features_lie_on_their_storeys(analysis):
    for z in (0, 3, 6):
        assert analysis.spots.points[analysis.spot_at((25, 10, z))] == pytest.approx((25, 10, z), abs=1.7)
    assert {round(room.centre[2] / 3) for room in analysis.rooms} == {0, 1, 2}
    assert all(len(choke.position) == 3 for choke in analysis.chokepoints)
    assert all(branch.points.shape[1] == 3 for branch in analysis.medial_axis)
    assert analysis.unreachable.is_empty
    assert analysis.best_spots("high_ground", 1)[0, 2] > 2.5
    for a, b in analysis.sight_lines(3):
        assert np.linalg.norm(a - b) > 25
        assert not crosses_any(building_geometry(), a + EYE, b + EYE)


def test_a_floor_hides_a_position(analysis):
    threat = np.array([25, 10, 3.0])
    for z in (0, 3, 6):
        for position in analysis.positions((24, 10, z), 25, {"near": 1}, require=["hidden"], threats=[threat], count=3):
            assert crosses_any(building_geometry(), threat + EYE, position.point + EYE)
            assert z == 3 or np.linalg.norm(np.subtract(position.point, (24, 10, z))) < 3.5


def test_ground_is_unreachable_against_the_direction_of_a_link():
    parts, base = (slab(0, 0, 10, 10, 0), slab(20, 0, 26, 6, 3)), {"red": (5, 5, 0)}
    for ends, area in ((((9, 5, 0), (21, 3, 3)), 0), (((21, 3, 3), (9, 5, 0)), 36)):
        scene = scene_of(*parts, bases=base, links=[fc.Link(*ends)])
        assert fc.Analysis(scene, cache=False).unreachable.area == pytest.approx(area, abs=3)
    islands = shapely.MultiPolygon([shapely.box(0, 0, 10, 10), shapely.box(20, 0, 26, 6)])
    for ends, area in ((((9, 5), (21, 3)), 0), (((21, 3), (9, 5)), 36)):
        assert fc.Analysis(fc.Level(islands, links=[fc.Link(*ends)]), cache=False).unreachable.area == area


def test_the_analysis_is_the_same_whichever_axis_is_up():
    upright, turned = fc.Analysis(bridge(), cache=False), fc.Analysis(scene_of(y_up(bridge_geometry()), up="y"))
    assert np.array_equal(y_up(upright.spots.points), turned.spots.points)
    assert turned.spot_at(y_up((15, 10, 3))) == upright.spot_at((15, 10, 3))
    with pytest.raises(fc.FieldcraftError, match=r"\(x, y, z\)"):
        turned.spot_at((15, 10))


@pytest.mark.parametrize("planner", ["field", "edges"])
def test_a_route_keeps_under_a_roof_out_of_fire(planner):
    nav = fc.Navigator(scene_of(slab(0, 0, 40, 16, 0), slab(-2, 6, 42, 18, 3), box(19, 14, 3, 21, 16, 5)), 0.4)
    ends, tactics = ((2, 9, 0), (38, 9, 0)), fc.Tactics(threats=[(20, 15, 5)])
    assert nav.path(*ends, tactics=tactics, planner=planner).exposed == ()
    on_top = nav.path((2, 9, 3), (38, 9, 3), tactics=tactics, planner=planner)
    assert on_top.points[:, 2] == pytest.approx(3, abs=0.1)
    assert on_top.cost > 1.5 * on_top.length
    assert sum(stretch.end - stretch.start for stretch in on_top.exposed) > 30


def test_exposed_stretches_are_those_that_rays_find():
    nav, threat = fc.Navigator(bridge(), 0.4), np.array([15, 11, 3.0])
    route = nav.path((15, 1, 0), (15, 19, 0), tactics=fc.Tactics(threats=[threat]), planner="shortest")
    seen = [not crosses_any(bridge_geometry(), threat + EYE, p + EYE) for p in samples_along(route.points, 0.05)]
    assert len(route.exposed) == len(route.cover_points) == 2
    assert sum(part.end - part.start for part in route.exposed) == pytest.approx(np.mean(seen) * route.length, abs=0.5)


def test_a_detour_for_an_item_goes_to_its_storey():
    nav, item = fc.Navigator(bridge(), 0.4), (15, 10, 3)
    route = nav.path((1, 6, 0), (29, 6, 0), tactics=fc.Tactics(items=[("health", item)], health=0.1))
    assert np.linalg.norm(route.points - item, axis=1).min() < 0.1


def test_a_layer_is_given_points_in_the_frame_of_the_file():
    nav = fc.Navigator(scene_of(y_up(bridge_geometry()), up="y"), 0.4)
    ends, shy = y_up([(1, 10, 0), (29, 10, 0)]), fc.Tactics(layers=[lambda points: 1 + 9 * (points[:, 1] > 1)])
    assert nav.path(*ends, tactics=fc.Tactics()).points[:, 1].max() > 2.9
    assert nav.path(*ends, tactics=shy).points[:, 1].max() < 1


def test_a_teleporter_is_not_exposed():
    level = fc.Level(shapely.box(0, 0, 60, 20), links=[fc.Link((3, 10), (57, 10), 1.0, kind="teleporter")])
    route = fc.Navigator(level).path((1, 10), (59, 10), tactics=fc.Tactics(threats=[fc.Player((30, 12), range=10)]))
    assert (len(route.links), route.exposed) == (1, ())


def test_footwork_sees_no_fight_through_a_floor():
    footwork = fc.Footwork(fc.Navigator(building(), 0.4))
    assert footwork.step((25, 10, 0), [(20, 10, 3)]) is None
    step = footwork.step((25, 10, 3), [(20, 10, 0), (20, 10, 3)])
    assert (step.enemy, step.direction[2]) == (1, 0)
