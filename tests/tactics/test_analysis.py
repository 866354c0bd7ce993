import math
import pickle

import numpy as np
import pytest
import shapely
from shapely import box
from support.floor_plans import screen, two_rooms
from support.layouts import blocks, points_in, rubble

import fieldcraft as fc
from fieldcraft.tactics.spatial import build as making
from fieldcraft.tactics.spatial import store
from fieldcraft.tactics.spatial.scores import spots_at, walks_from


@pytest.fixture(scope="module")
def door():
    return fc.Analysis(two_rooms(bases={"red": (3, 10), "blue": (37, 10)}), cache=False)


def score(analysis, name, point):
    return getattr(analysis.spots, name)[analysis.spot_at(point)]


@pytest.mark.parametrize("make", [blocks, rubble])
@pytest.mark.parametrize("seed", range(4))
def test_what_sees_what_agrees_with_shapely(make, seed):
    level = make(seed)
    analysis = fc.Analysis(level, sight_range=9, cache=False)
    points, eyes = analysis.spots.points, analysis.spots.points[::23]
    loose, tight = level.walkable.buffer(1e-5), level.walkable.buffer(-1e-5)
    shapely.prepare([loose, tight])
    for eye in eyes[shapely.contains_xy(tight, *eyes.T)]:
        seen = np.isin(np.arange(len(points)), analysis.visible_from(eye))
        lines = shapely.linestrings(np.stack(np.broadcast_arrays(eye, points + 1e-12), axis=1))
        in_range = shapely.length(lines) <= 9
        assert not (seen & ~(in_range & shapely.covers(loose, lines))).any()
        assert not (~seen & in_range & shapely.covers(tight, lines)).any()


def test_sight_crosses_a_pit_and_walking_does_not():
    analysis = fc.Analysis(fc.Level(box(0, 0, 30, 10), pits=[box(14, 0, 16, 10)]), places=[(1, 1)], cache=False)
    assert len(analysis.visible_from((2, 5))) == len(analysis.spots)
    assert analysis.unreachable.equals(box(16, 0, 30, 10))
    assert analysis.positions((13, 5), 20, {"near_place": 1}, place=(20, 5))[0].point[0] < 14


@pytest.mark.parametrize("make", [blocks, rubble])
@pytest.mark.parametrize("radius", [0.0, 0.3])
@pytest.mark.parametrize("seed", range(3))
def test_spots_cover_the_ground_and_are_connected_as_it_is(make, radius, seed):
    nav = fc.Navigator(make(seed), radius)
    analysis, region = fc.Analysis(nav, cache=False), nav._nav_data().region
    spots = analysis.spots
    assert spots.area.sum() == pytest.approx(region.area, rel=1e-4)
    for point in points_in(region, 30, seed):
        assert nav.path(point, spots.points[analysis.spot_at(point)]).length < 3 * spots.spacing
    first = int(spots.area.argmax())
    walks, true = walks_from(analysis._graph, first), nav.paths(spots.points[first], spots.points).lengths
    assert np.array_equal(np.isfinite(walks), np.isfinite(true))
    known = np.isfinite(true)
    assert (walks[known] >= true[known] - 1e-4).all()
    assert walks[known].sum() < 1.2 * true[known].sum()
    for name in ("cover", "exposure", "traffic", "ambush", "watch", "hiding"):
        assert 0 <= getattr(spots, name).min() <= getattr(spots, name).max() <= 1


def test_a_spot_is_never_behind_a_thin_wall():
    analysis = fc.Analysis(two_rooms(thickness=0.02), cache=False)
    for y in np.arange(0.5, 6, 0.25):
        assert analysis.spots.points[analysis.spot_at((19.95, y))][0] < 20
        assert analysis.spots.points[analysis.spot_at((20.05, y))][0] > 20


def test_a_passage_that_the_agent_only_just_fits_has_spots_all_along():
    analysis = fc.Analysis(fc.Navigator(fc.Level([box(0, 0, 20, 20), box(20, 5, 120, 5.801)]), 0.4), cache=False)
    for x in range(20, 120, 7):
        assert math.dist(analysis.spots.points[analysis.spot_at((x, 5.4))], (x, 5.4)) < 2 * analysis.spots.spacing


def test_a_point_in_a_long_thin_triangle_has_a_spot_near_it():
    nav = fc.Navigator(fc.load_level("keep"), 0.4)
    analysis, points = fc.Analysis(nav, cache=False), nav.random_points(50_000, seed=0)
    spots = analysis.spots.points[spots_at(analysis._graph, analysis._walking, points)]
    assert np.hypot(*(spots - points).T).max() < 4 * analysis.spots.spacing


def test_cover_by_direction():
    analysis = fc.Analysis(screen(), cache=False)
    north, south = 2, 6
    assert score(analysis, "sheltered", (30, 15.6))[[north, south]].tolist() == [True, False]
    assert score(analysis, "sheltered", (30, 17.4))[[north, south]].tolist() == [False, True]
    assert score(analysis, "cover", (30, 15.9)) == 1
    assert score(analysis, "cover", (30, 8)) == 0


def test_exposure_is_the_area_in_sight():
    nav = fc.Navigator(screen())
    spots = fc.Analysis(nav, cache=False).spots
    areas = np.array([nav.visibility_polygon(point, within=40).area for point in spots.points])
    assert np.abs(spots.exposure - areas / areas.max()).max() < 0.05


def test_traffic_runs_through_the_door_between_the_bases(door):
    assert score(door, "traffic", (20, 10)) > 0.8
    assert score(door, "traffic", (19, 1)) == 0
    assert door.chokepoints[0].traffic > 0.8
    assert score(door, "choke_distance", (10, 10)) == pytest.approx(10.5, abs=2)


def test_traffic_keeps_out_of_the_mud():
    level = two_rooms([(4, 2), (16, 2)], bases={"red": (3, 10), "blue": (37, 10)}, terrain=[(box(15, 0, 25, 8), 4)])
    busy, quiet = fc.Analysis(level, cache=False).chokepoints
    assert (busy.position[1], quiet.traffic) == (pytest.approx(16), 0)


def test_places_for_ambush_watching_and_hiding(door):
    nav = fc.Navigator(door.level)
    x, y = door.best_spots("ambush", 1)[0]
    assert abs(x - 20) < 3
    assert 1 < abs(y - 10) < 9  # beside the door, and out of the line through it
    watcher = door.best_spots("watch", 1)[0]
    assert math.dist(watcher, (20, 10)) > 5
    assert nav.lines_of_sight(watcher, [(17, 10), (23, 10)]).sum() == 1  # the way on its own side of the door

    closet = [box(0, 0, 40, 20), box(2, 20, 3.5, 22), box(2, 22, 9, 26)]
    analysis = fc.Analysis(fc.Level(closet), places=[(3, 10), (37, 10)], cache=False)
    assert analysis.best_spots("hiding", 1)[0][1] > 22
    assert analysis.best_spots("cover", 1)[0][1] > 20


def test_a_spot_that_traffic_reaches_from_both_sides_is_poor_to_hold():
    """A road with a side room, from whose mouth walkers are seen only as they pass."""
    level = fc.Level([box(0, 0, 70, 3), box(34, 3, 37, 14)])
    analysis = fc.Analysis(level, places=[(2, 1.5), (68, 1.5)], cache=False)
    assert score(analysis, "ambush", (20, 1.5)) == score(analysis, "watch", (35, 1.5)) == 0
    for use in ("ambush", "watch"):
        assert analysis.best_spots(use, 1)[0][1] > 4


def test_nothing_is_worth_holding_out_of_sight_of_all_traffic():
    level = fc.Level([box(0, 0, 40, 20), box(2, 20, 3.5, 26), box(2, 26, 12, 30)])
    analysis = fc.Analysis(level, places=[(10, 5), (37, 5)], cache=False)
    assert score(analysis, "ambush", (10, 28)) == score(analysis, "watch", (10, 28)) == 0
    assert analysis.spots.ambush.max() == analysis.spots.watch.max() == 1


def test_best_spots_keep_apart(door):
    points = door.best_spots("hiding", 6, apart=7)
    assert len(points) > 2
    assert min(math.dist(a, b) for k, a in enumerate(points) for b in points[:k]) > 7
    assert fc.Analysis(fc.Level(box(0, 0, 9, 9)), cache=False).best_spots("watch").shape == (0, 2)


def test_sight_lines_are_clear_long_and_end_on_the_ground():
    level = fc.Level(box(0, 0, 100, 30), [box(0, 4, 90, 26)], pits=[box(80, 26, 100, 30)])
    lines = fc.Analysis(level, cache=False).sight_lines(3)
    lengths = shapely.length(shapely.linestrings(lines))
    assert lengths[:2] == pytest.approx([100, 80], abs=0.3)
    assert shapely.covers(level.floor.difference(level.walls).buffer(1e-4), shapely.linestrings(lines)).all()
    assert shapely.distance(shapely.points(lines.reshape(-1, 2)), level.walkable).max() < 1e-4


def test_what_lies_beyond_a_gap_that_is_too_narrow_is_unreachable():
    level = two_rooms([(10, 0.6)], bases={"red": (3, 10)})
    assert fc.Analysis(level, cache=False).unreachable.is_empty
    lost = fc.Analysis(fc.Navigator(level, 0.4), cache=False).unreachable
    assert lost.area == pytest.approx(390, abs=2)
    assert lost.contains(shapely.Point(30, 10))


def test_the_tables_grow_with_the_area_and_no_faster():
    def size(side):
        tables = fc.Analysis(fc.Level(box(0, 0, side, side)), sight_range=10, cache=False)._graph
        return sum(table.nbytes for table in tables)

    assert size(120) < 4.5 * size(60)


@pytest.fixture
def made(tmp_path, monkeypatch):
    """A fresh folder for analyses, and a list that grows with each one that is really made."""
    calls, real = [], making._analyse
    monkeypatch.setattr(store, "cache_directory", lambda: tmp_path)
    monkeypatch.setattr(making, "_analyse", lambda *arguments: calls.append(1) or real(*arguments))
    return calls


def same(a, b):
    tables = zip([*a._graph, *a._layout], [*b._graph, *b._layout], strict=True)
    return all(x.dtype == y.dtype and np.array_equal(x, y) for x, y in tables)


def test_an_analysis_is_made_once(made):
    first, second = fc.Analysis(two_rooms()), fc.Analysis(two_rooms())
    assert len(made) == 1
    assert same(first, second)
    assert same(first, fc.Analysis(two_rooms(), cache=False))
    assert second.positions((5, 5), 5, {"cover": 1}) == first.positions((5, 5), 5, {"cover": 1})


def test_whatever_changes_the_answer_changes_the_file(made):
    fc.Analysis(two_rooms())
    fc.Analysis(two_rooms([(10, 2.1)]))
    fc.Analysis(two_rooms(), sight_range=10)
    fc.Analysis(two_rooms(), places=[(1, 1), (30, 1)])
    fc.Analysis(two_rooms(scale=2), sight_range=40)
    fc.Analysis(two_rooms(terrain=[(box(0, 0, 40, 20), 2)]))
    fc.Analysis(fc.Navigator(two_rooms(), 0.3))
    fc.Analysis(fc.Level(box(0, 0, 40, 20), pits=two_rooms().walls))
    assert len(made) == 8


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: data[:30],
        lambda data: data[:-1],
        lambda data: data[:5000] + bytes([data[5000] ^ 1]) + data[5001:],
        lambda data: data.replace(b"cache 1", b"cache 2"),
    ],
)
def test_a_damaged_file_is_replaced(made, tmp_path, damage):
    first = fc.Analysis(two_rooms())
    (file,) = tmp_path.glob("analyses/*")
    file.write_bytes(damage(file.read_bytes()))
    assert same(first, fc.Analysis(two_rooms()))
    fc.Analysis(two_rooms())
    assert len(made) == 2


def test_a_folder_that_cannot_be_made_costs_only_time(made, tmp_path):
    (tmp_path / "analyses").write_text("in the way")
    assert len(fc.Analysis(two_rooms()).chokepoints) == 1


def test_old_files_make_way(made, tmp_path, monkeypatch):
    monkeypatch.setattr(store, "MOST_BYTES", 1)
    for width in (2, 3, 3):
        fc.Analysis(two_rooms([(10, width)]))
    assert (len(made), len(list(tmp_path.glob("analyses/*")))) == (2, 1)


def test_an_analysis_can_be_sent_to_another_process(door):
    question = (5, 5), 9, {"cover": 1}
    expected = door.positions(*question)
    assert pickle.loads(pickle.dumps(door)).positions(*question) == expected


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda a: fc.Analysis("keep"), "load_level"),
        (lambda a: fc.Analysis(a.level, sight_range=0), "sight_range must be"),
        (lambda a: fc.Analysis(a.level, places=[(1, math.nan)]), r"places\[0\]"),
        (lambda a: fc.Analysis(fc.Navigator(a.level, 50)), "no room"),
        (lambda a: a.best_spots("ambsh"), "Did you mean 'ambush'"),
        (lambda a: a.sight_lines(-1), "count must be"),
        (lambda a: a.spot_at(3), "point must be"),
    ],
)
def test_mistakes_are_named(door, call, message):
    with pytest.raises(fc.FieldcraftError, match=message):
        call(door)
