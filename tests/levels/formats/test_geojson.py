import json
import warnings

import numpy as np
import pytest
import shapely
from shapely import Point, box
from support import maps
from support.maps import collection, feature

import fieldcraft as fc

FLOOR, PILLAR = feature(box(0, 0, 10, 10), kind="floor"), box(1, 1, 2, 2)


@pytest.fixture
def load(tmp_path):
    return lambda text, **options: fc.load_level(maps.write(tmp_path, "a.geojson", text), **options)


@pytest.mark.parametrize(
    ("odd", "message"),
    [
        (feature(PILLAR, kind="wal"), "no kind 'wal'. Did you mean 'wall'"),
        (feature(PILLAR, kind="lava"), "no kind 'lava'"),
        (feature(PILLAR, kind="terrain"), "needs a 'cost'"),
        (feature(PILLAR, kind="terrain", cost=-1), "not -1"),
        (feature(PILLAR, kind="door", open="ajar"), "true or false"),
        (feature(Point(1, 1), kind="wall"), "needs an area"),
        (feature(Point(1, 1), kind="base"), "needs a 'team'"),
        (feature(Point(1, 1), kind="spawn", team="green"), "no team 'green'"),
        (feature(Point(1, 1), kind="item"), "needs an 'item'"),
        (feature(shapely.MultiPoint([(1, 1), (2, 2)]), kind="flag"), "second flag"),
        ({"type": "Feature", "geometry": {"type": "Polygon", "coordinates": [[[0, 0], [1]]]}}, "positions"),
        ({"type": "Feature", "geometry": {"type": "Circle"}}, "'Circle' is not a type"),
    ],
)
def test_a_fault_names_its_feature(load, odd, message):
    with pytest.raises(fc.FieldcraftError, match=f"a.geojson: feature 2: .*{message}"):
        load(collection(FLOOR, odd))


def test_a_newer_version_is_refused(load):
    with pytest.raises(fc.FieldcraftError, match="Upgrade"):
        load(collection(FLOOR, fieldcraft={"version": 3}))


def test_a_feature_with_no_kind_in_a_native_file_is_mentioned(load):
    with pytest.warns(UserWarning, match="feature 3 has no 'kind'"):
        assert load(collection(FLOOR, feature(PILLAR, kind="Wall"), feature(box(5, 5, 6, 6)))).area == 99


def test_a_bare_geometry_with_heights_is_a_floor(load):
    assert load(shapely.to_geojson(shapely.force_3d(maps.WALKABLE, 7))).walkable.equals(maps.WALKABLE)
    assert load(json.dumps(feature(maps.WALKABLE))).walkable.equals(maps.WALKABLE)


def test_properties_pick_features(load):
    text = collection(
        feature(box(0, 0, 10, 10), leisure="park"),
        feature(PILLAR, building="shed"),
        feature(box(5, 5, 7, 7), natural="water"),
    )
    level = load(text, floor="leisure=park", walls="building", pits="natural=WATER")
    assert (level.area, level.pits.area) == (95, 4)
    with pytest.warns(UserWarning, match=r"(?s)outer shape is read as the floor.*'building=shed'"):
        assert load(text).area == 95


def test_a_chance_name_does_not_hide_the_other_features(load):
    text = collection(feature(box(0, 0, 9, 9)), feature(PILLAR, name="Old Wall"), feature(box(5, 5, 7, 7), name="Inn"))
    with pytest.warns(UserWarning, match=r"(?s)1 of the shapes.*'Inn'"):
        assert load(text).area == 80


# The lengths of a degree of longitude and of latitude on WGS 84, as tabled.
@pytest.mark.parametrize(
    ("longitude", "latitude", "east", "north"), [(18, -30, 96486, 110852), (180, 60, 55800, 111412)]
)
def test_degrees_become_metres_on_request(load, longitude, latitude, east, north):
    square = box(-0.005, -0.005, 0.005, 0.005) - box(0, 0, 0.001, 0.001)
    text = collection(
        feature(shapely.transform(square, lambda points: np.add(points, (longitude + 180, latitude + 180)) % 360 - 180))
    )
    level = load(text, project=True)
    assert level.bounds == pytest.approx((-east / 200, -north / 200, east / 200, north / 200), rel=3e-4)
    assert not level.walkable.contains(Point(20, 20))


def test_degrees_are_noticed_and_metres_are_not_projected(load):
    with pytest.warns(UserWarning, match="--project"):
        assert load(collection(feature(box(18, -34, 18.01, -33.99) - box(18, -34, 18.001, -33.999)))).bounds[0] == 18
    with pytest.raises(fc.FieldcraftError, match="no longitude and latitude"):
        load(collection(feature(box(0, 0, 500, 500))), project=True)


@pytest.mark.parametrize("storey", [0, 1, "1", 2.0])
@pytest.mark.parametrize("options", [{}, {"floor": "floor"}])
def test_a_storeys_number_is_no_kind(load, storey, options):
    text = collection(
        feature(box(0, 0, 10, 10), type="floor", floor=storey), feature(PILLAR, type="wall", floor=storey)
    )
    assert load(text, **options).area == 99


def test_storeys_are_not_laid_on_one_another(load, tmp_path):
    floors = [feature(box(0, 0, 10, 10), type="floor", level=number) for number in (-1, 0, 1)]
    walls = feature(PILLAR, type="wall", level="0;1"), feature(box(5, 5, 7, 7), type="wall", level=1)
    with pytest.warns(UserWarning, match="storeys -1, 0, 1, and only 0 is read"):
        assert load(collection(*floors, *walls)).area == 99
    assert fc.load_level(f"{tmp_path}/a.geojson#1").area == 95
    with pytest.raises(fc.FieldcraftError, match="no storey '7'"):
        fc.load_level(f"{tmp_path}/a.geojson#7")


@pytest.mark.parametrize("kind", ["Point", "MultiPoint", "LineString", "MultiLineString", "Polygon", "MultiPolygon"])
def test_empty_coordinates_are_no_geometry(load, kind):
    empty = feature(PILLAR, kind="wall") | {"geometry": {"type": kind, "coordinates": []}}
    assert load(collection(FLOOR, feature(PILLAR, kind="wall"), empty)).area == 99


def test_the_crs_says_how_long_a_unit_is(load):
    def plan(name):
        x, y = 1113195, 8399738  # 60° north, where 200 units east are 100.25 m, and north 100.08 m
        return collection(
            feature(box(x, y, x + 200, y + 200) - box(x, y, x + 2, y + 2)), crs={"properties": {"name": name}}
        )

    level = load(plan("urn:ogc:def:crs:EPSG::3857"))
    assert (level.bounds[0], level.area / level.scale**2) == (1113195, pytest.approx(10032, abs=2))
    assert load(plan("EPSG:900913"), project=True).area == pytest.approx(10032, abs=2)
    with warnings.catch_warnings(action="error"):
        assert load(plan("EPSG:32633")).scale == 1
    with pytest.warns(UserWarning, match="'EPSG:2263' is not known"):
        load(plan("EPSG:2263"))


def test_features_with_properties_of_their_own_are_objects(load):
    well = feature(Point(3, 4), name="Well", type="prop", Depth=9) | {"id": 7}
    level = load(collection(feature(box(0, 0, 9, 9) - PILLAR), well, feature(Point(5, 5), kind="zone")))
    assert level.objects == (fc.MapObject("Well", Point(3, 4), "prop", "", well["properties"], 7),)
    assert level.zones == ((5, 5),)
