"""Placing the zones of the hill, and refusing ones that nobody can reach."""

import numpy as np
import pytest
import shapely
from support.layouts import rubble

import fieldcraft as fc
from fieldcraft.brain.settings import Settings
from fieldcraft.game.setup.markers import GivenMarkers
from fieldcraft.game.setup.zones import check_zones, place_zones
from fieldcraft.navmesh.surfaces import walking_region

HALL = shapely.box(0, 0, 80, 30)


def markers_of(level):
    given = GivenMarkers(level, walking_region(level, 0.4 * level.scale), Settings())
    return given.completed(next(given.placer.placements()), Settings())


def check(level, count=5):
    markers, radius, nav = markers_of(level), 5 * level.scale, fc.Navigator(level, 0.4 * level.scale)
    zones = place_zones(level, markers, radius, count)
    assert zones.shape == (count, 2)
    assert count == 1 or shapely.minimum_clearance(shapely.MultiPoint(zones)) >= 2 * radius
    assert len(np.unique(zones, axis=0)) == count
    red, blue = (np.array([nav.paths(own, zone).costs.mean() for zone in zones]) for own in markers.spawns)
    assert red[0] == pytest.approx(blue[0], rel=0.06)
    assert red.sum() == pytest.approx(blue.sum(), rel=0.04)
    for zone in zones:
        assert nav.visibility_polygon(zone, within=radius).intersection(markers.ground).area > 15 * level.scale**2
    return zones, blue - red


@pytest.mark.parametrize("size", [50, 400])
@pytest.mark.parametrize("seed", range(4))
def test_zones_are_apart_open_and_fair(seed, size):
    check(rubble(seed, size, terrain=seed % 2 == 1))


@pytest.mark.parametrize("name", ["movingai/den312d.map", "movingai/brc202d.map", "mesh/scene_mp_2p_01.mesh"])
def test_zones_on_public_maps(data, name):
    check(fc.load_level(data / name))


@pytest.mark.parametrize("name", ["keep", "quarry", "marsh", "random:1"])
def test_zones_on_the_bundled_levels(name):
    check(fc.load_level(name))


@pytest.mark.parametrize("count", [1, 2, 3, 4, 7])
def test_any_count_and_scale(count):
    check(fc.Level(shapely.box(0, 0, 2560, 1600), [shapely.box(700, 200, 800, 900)], scale=32), count)


@pytest.mark.parametrize("count", [2, 4])
def test_an_even_count_does_not_repeat_the_middle_of_a_symmetric_level(count):
    check(fc.load_level("keep"), count)
    corridor = fc.Level(shapely.box(0, 0, 90, 3))
    zones = place_zones(corridor, markers_of(corridor), 5.0, count)
    assert shapely.minimum_clearance(shapely.MultiPoint(zones)) >= 10
    assert len(np.unique(zones, axis=0)) == count


def test_a_symmetric_level_gets_its_middle_and_pairs_that_favour_each_side_first_in_turn():
    zones, lead = check(fc.Level(HALL, [shapely.box(20, 5, 24, 12), shapely.box(56, 18, 60, 25)]))
    assert zones[0] == pytest.approx([40, 15])
    assert zones[[1, 3]] + zones[[2, 4]] == pytest.approx(np.array([[80, 30]] * 2))
    assert np.sign(lead[1:]).tolist() == [1, -1, -1, 1]


@pytest.mark.parametrize(
    "level",
    [
        fc.Level(shapely.box(0, 0, 12, 11)),
        fc.Level(shapely.box(0, 0, 60, 1)),
        fc.Level(HALL, spawns={"red": [(5, 5), (70, 20)], "blue": [(5, 5), (70, 20)]}, flag=(40, 15)),
    ],
    ids=["cramped", "corridor", "shared spawns"],
)
def test_a_level_without_room_still_gets_zones_on_its_floor(level):
    markers = markers_of(level)
    zones = place_zones(level, markers, 5.0, 5)
    assert len(zones) == 5
    assert shapely.intersects_xy(markers.ground.buffer(1e-6), *zones.T).all()


@pytest.mark.parametrize(
    ("zone", "message"),
    [
        ((22, 8), r"zone 2 at \(22, 8\): it is not on the floor"),
        ((41, 26), r"zone 2 at \(41, 26\): it is not on the floor"),
        ((75, 15), r"zone 2 at \(75, 15\): no way wide enough"),
    ],
)
def test_a_marked_zone_that_nobody_can_reach_is_refused(zone, message):
    walls, pits = [shapely.box(20, 5, 24, 12), shapely.box(70, 0, 71, 30)], [shapely.box(40, 25, 42, 27)]
    level = fc.Level(HALL, walls, pits=pits)
    markers = markers_of(level)
    assert check_zones(level, markers, [(30, 0.1)], 5.0)[0].stand == pytest.approx((30, 0.4))
    with pytest.raises(fc.FieldcraftError, match=message):
        check_zones(level, markers, [(30, 15), zone], 5.0)
