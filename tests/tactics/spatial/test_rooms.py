import math

import numpy as np
import pytest
import shapely
from shapely import box
from support.floor_plans import moved, two_rooms, wall_with_doors
from support.layouts import blocks, rubble

import fieldcraft as fc


def chokes(ground):
    """Rows of x, y and width."""
    found = [(*choke.position, choke.width) for choke in fc.Analysis(ground, cache=False).chokepoints]
    return np.array(sorted(found, key=lambda row: np.round(row, 3).tolist())).reshape(-1, 3)


@pytest.mark.parametrize("width", [0.7, 1.0, 2.0, 3.3, 6.0])
@pytest.mark.parametrize("thickness", [0.1, 1.0, 2.7])
def test_a_doorway_is_found_once_with_its_true_width(width, thickness):
    assert chokes(two_rooms([(8, width)], thickness)) == pytest.approx(np.array([[20, 8, width]]), abs=1e-4)


@pytest.mark.parametrize(
    ("degrees", "factor", "shift"),
    [(0, 1, (0, 0)), (31, 1, (0, 0)), (45, 32, (0, 0)), (-77, 0.01, (5, 5)), (10, 1, (4e5, 5e6))],
)
def test_doorways_are_the_same_in_any_frame(degrees, factor, shift):
    doors = [(3, 1.5), (9, 2.0), (16, 3.0)]
    level, move = moved(two_rooms(doors), degrees, factor, shift)
    found = sorted(chokes(level).tolist(), key=lambda row: row[2])
    expected = [(*move((20, y)), width * factor) for y, width in doors]
    assert np.abs(np.array(found) - expected).max() < 1e-3 * factor


def test_a_doorway_in_a_corner():
    assert chokes(two_rooms([(1.25, 2.5)])) == pytest.approx(np.array([[20, 1.25, 2.5]]), abs=1e-4)


def test_every_door_of_a_grid_of_rooms():
    cells = np.ones((25, 25), bool)
    cells[::8], cells[:, ::8] = False, False
    cells[[8, 16], 3::8] = cells[5::8, [8, 16]] = True
    analysis = fc.Analysis(fc.Level.from_grid(cells), cache=False)
    assert [choke.width for choke in analysis.chokepoints] == pytest.approx([1.0] * 12)
    assert sorted(room.exits for room in analysis.rooms) == [2] * 4 + [3] * 4 + [4]


@pytest.mark.parametrize(
    "level",
    [
        fc.Level(box(0, 0, 40, 20)),
        fc.Level(box(0, 0, 3, 3)),
        fc.Level(box(0, 0, 200, 2)),
        fc.Level([(0, 0), (30, 0), (30, 10), (10, 10), (10, 30), (0, 30)]),
        fc.Level([(0, 0), (30, 1), (11, 17)]),
        fc.Level(shapely.Point(0, 0).buffer(15)),
        fc.Level(box(0, 0, 40, 30), [box(x, y, x + 1, y + 1) for x in (9, 19, 29) for y in (9, 20)]),
        moved(fc.Level(box(0, 0, 40, 20)), 23)[0],
    ],
    ids=["hall", "cupboard", "gallery", "L", "triangle", "round", "pillars", "turned"],
)
def test_a_hall_has_no_choke_point(level):
    analysis = fc.Analysis(level, cache=False)
    assert analysis.chokepoints == ()
    assert [(room.area, room.exits) for room in analysis.rooms] == [(pytest.approx(level.area), 0)]


def test_a_gap_that_the_agent_does_not_fit_is_a_wall():
    level = two_rooms([(5, 0.6), (15, 2)])
    assert len(chokes(level)) == 2
    assert chokes(fc.Navigator(level, 0.4)) == pytest.approx(np.array([[20, 15, 2]]), abs=1e-4)


def test_doors_count_as_they_stand():
    nav = fc.Navigator(with_a_door())
    assert len(chokes(nav)) == 2
    nav.set_door("south", open=False)
    assert chokes(nav)[:, 1] == pytest.approx([15])


def with_a_door():
    walls = wall_with_doors(20, 20, [(5, 2), (15, 2)])
    return fc.Level(box(0, 0, 40, 20), [walls], doors=[fc.Door("south", box(19.5, 4, 20.5, 6))])


def test_rooms_corridors_and_dead_ends():
    floor = [box(0, 0, 14, 14), box(14, 6, 34, 8), box(34, 0, 50, 14), box(41, 14, 43.5, 30)]
    analysis = fc.Analysis(fc.Level(floor), cache=False)

    def room_at(point):
        return analysis.rooms[analysis.spots.room[analysis.spot_at(point)]]

    west, passage, east, alley = map(room_at, [(7, 7), (24, 7), (42, 7), (42, 25)])
    assert len(analysis.rooms) == 4
    assert [(room.kind, room.dead_end) for room in (west, passage, east, alley)] == [
        ("room", True),
        ("corridor", False),
        ("room", False),
        ("corridor", True),
    ]
    assert {analysis.rooms[k] for k in passage.neighbours} == {west, east}
    assert (west.centre, west.width) == (pytest.approx((7, 7), abs=0.3), pytest.approx(14, abs=0.1))
    assert passage.shape.symmetric_difference(floor[1]).area < 2
    assert [(*choke.position, choke.width) for choke in analysis.chokepoints] == [pytest.approx((24, 7, 2))]


def test_a_door_onto_a_corridor_of_its_own_width():
    level = fc.Level([box(0, 0, 40, 2), box(19, 2, 21, 2.5), box(12, 2.5, 28, 15)])
    assert chokes(level) == pytest.approx(np.array([[20, 2.25, 2]]), abs=1e-4)


def test_the_axis_of_a_ring_has_its_width_and_curvature():
    ring = shapely.Point(0, 0).buffer(12, quad_segs=64).difference(shapely.Point(0, 0).buffer(8, quad_segs=64))
    (branch,) = fc.Analysis(fc.Level(ring), cache=False).medial_axis
    assert branch.ends == (0, 0)
    assert np.hypot(*branch.points.T) == pytest.approx(10, abs=0.02)
    assert branch.widths == pytest.approx(4, abs=0.02)
    turns_left = shapely.LinearRing(branch.points).is_ccw
    assert np.median(branch.curvatures) == pytest.approx(0.1 if turns_left else -0.1, rel=0.03)


def test_the_axis_of_a_cross_has_four_straight_branches_that_meet():
    branches = fc.Analysis(fc.Level([box(-20, -2, 20, 2), box(-2, -20, 2, 20)]), cache=False).medial_axis
    long = [branch for branch in branches if math.dist(*branch.points[[0, -1]]) > 10]
    assert len(long) == 4
    assert max(np.abs(branch.curvatures).max() for branch in long) < 0.05
    assert len({end for branch in branches for end in branch.ends}) == len(branches) + 1  # a tree


@pytest.mark.parametrize("make", [blocks, rubble])
@pytest.mark.parametrize("seed", range(6))
def test_widths_are_true_and_rooms_tile_awkward_levels(make, seed):
    level = make(seed)
    analysis, walls = fc.Analysis(level, cache=False), level.walkable.boundary
    for choke in analysis.chokepoints:
        assert shapely.distance(shapely.points(choke.ends), walls).max() < 1e-4
        assert 2 * walls.distance(shapely.Point(choke.position)) == pytest.approx(choke.width, rel=0.05)
    points, widths = (np.concatenate([getattr(b, name) for b in analysis.medial_axis]) for name in ("points", "widths"))
    assert np.abs(2 * shapely.distance(shapely.points(points), walls) - widths).max() <= 0.5
    shapes = [room.shape for room in analysis.rooms]
    assert [shape.area for shape in shapes] == pytest.approx([room.area for room in analysis.rooms], abs=1e-4)
    assert shapely.union_all(shapes).area == pytest.approx(level.area)


def test_the_doors_of_a_public_map(data):
    """16room_000 is rooms of 15 by 15 cells; a door is a free cell in a line of wall."""
    rows = (data / "movingai/16room_000.map").read_text().splitlines()[4:]
    cells = np.array([[letter == "." for letter in row[:129]] for row in rows[:129]])
    cells[[0, -1]] = cells[:, [0, -1]] = False
    across, down = ~cells[1:-1, :-2] & ~cells[1:-1, 2:], ~cells[:-2, 1:-1] & ~cells[2:, 1:-1]
    doors = {(x + 1.5, y + 1.5) for y, x in np.argwhere(cells[1:-1, 1:-1] & (across | down)).tolist()}
    found = chokes(fc.Level.from_grid(cells))
    assert len(doors) > 50
    assert sorted(map(tuple, found[np.abs(found[:, 2] - 1) < 1e-6, :2].round(3).tolist())) == sorted(doors)
