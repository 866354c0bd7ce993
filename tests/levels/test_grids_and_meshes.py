"""MovingAI maps, images, ROS maps, `.mesh` and OBJ."""

import math

import numpy as np
import pytest
import shapely
from shapely import box
from support import maps

import fieldcraft as fc

pytestmark = pytest.mark.filterwarnings("ignore:.*one open space")


@pytest.fixture
def load(tmp_path):
    return lambda name, content, **options: fc.load_level(maps.write(tmp_path, name, content), **options)


def test_movingai_water_stops_bots_but_not_sight(load):
    level = load("a.map", "type octile\nheight 2\nwidth 4\nmap\n.GSW\n@OT.\n")
    assert level.walkable.equals(box(0, 0, 3, 1) | box(3, 1, 4, 2))
    assert level._see_through.area == 5
    with pytest.raises(fc.FieldcraftError, match=r"line 6, column 2: 'x' is no cell"):
        load("a.map", "type octile\nheight 2\nwidth 2\nmap\n..\n.x\n")


@pytest.mark.parametrize(
    "pixels",
    [
        maps.FREE,
        np.where(maps.FREE, 40000, 20000).astype(np.uint16),
        np.where(maps.FREE[..., None], [0, 0, 0, 0], [0, 0, 0, 255]).astype(np.uint8),
        np.where(maps.FREE[..., None], [255, 255, 255, 255], [255, 255, 255, 0]).astype(np.uint8),
        (maps.FREE[..., None] * 200 + np.random.default_rng(0).integers(0, 50, (16, 24, 3))).astype(np.uint8),
    ],
    ids=["1 bit", "16 bits", "black on nothing", "white on nothing", "noisy"],
)
def test_kinds_of_png(load, pixels):
    assert load("a.png", maps.image(pixels)).walkable.equals(maps.WALKABLE)


def test_colours_can_be_named(load):
    picture = maps.image(np.array([[[255, 255, 255], [0, 0, 255], [0, 0, 0], [0, 0, 0], [90, 60, 0]]], np.uint8))
    assert load("a.png", picture, walls="white").walkable.equals(box(1, 0, 5, 1))
    assert load("a.png", picture, floor="#000000").walkable.equals(box(2, 0, 4, 1))
    level = load("a.png", picture, pits="#0000FF", terrain={"#5a3c00": 2})
    assert level.walkable.equals(box(0, 0, 1, 1) | box(4, 0, 5, 1))
    assert level.pits.equals(box(1, 0, 2, 1))


def test_smoothing_rounds_a_disc(load):
    picture = maps.image(np.hypot(*np.mgrid[-40:41, -40:41]) > 30)
    rough, smooth = (load("a.png", picture, smooth=choice).walkable.geoms[0].interiors[0] for choice in (False, True))
    assert rough.length > 240
    assert smooth.length == pytest.approx(60 * math.pi, rel=0.02)


@pytest.mark.parametrize(
    ("more", "options", "expected"),
    [
        ("origin: [-1, 2, 0]", {}, box(-1, 2.5, -0.5, 3)),
        ("origin: [-1, 2, 0]", {"floor": "free,unknown"}, box(-1, 2.5, 0, 3)),
        (f"origin: [0, 0, {math.pi / 2}]", {}, box(-1, 0, -0.5, 0.5)),
        ("negate: 1", {}, box(0, 0, 1, 0.5)),
        ("mode: raw", {}, box(0, 0, 1, 0.5)),
    ],
)
def test_a_ros_map_lies_in_the_world(load, tmp_path, more, options, expected):
    maps.write(tmp_path, "scan.pgm", "P2\n# a comment\n2 2\n255\n254 205\n0 0\n")
    level = load("a.yaml", f"image: ./scan.pgm\nresolution: 5e-1\n{more}", **options)
    assert level.walkable.symmetric_difference(expected).area < 1e-9


def test_a_version_2_mesh(load):
    text = "mesh 2 5 2  0 0 1 0  2 0 2 0 1  2 2 2 0 1  0 2 1 0  5 0 1 1  4 0 1 2 3 -1 -1 1 -1  3 1 4 2 0 -1 -1"
    assert load("a.mesh", text).walkable.equals(shapely.Polygon([(0, 0), (5, 0), (2, 2), (0, 2)]))
    with pytest.raises(fc.FieldcraftError, match="line 2: there is no vertex 9"):
        load("a.mesh", text.replace("3 1 4 2", "\n3 1 9 2"))


@pytest.mark.parametrize(("sign", "status"), [("", "complete"), ("-", "unreachable")])
def test_an_edge_between_walkable_faces_may_be_closed(load, sign, status):
    level = load("a.mesh", f"mesh 3 4 2  0 0 9 0 9 9 0 9  1 3 1 2 3 {sign}2 0 0  1 3 1 3 4 0 {sign}1 0")
    assert level.area == pytest.approx(81)
    assert fc.Navigator(level).path((7, 1), (1, 7)).status == status


def slab(x0, x1, first, last=None, up="y"):
    corners = [
        (x0, 0, first),
        (x1, 0, first if last is None else last),
        (x1, 2, first if last is None else last),
        (x0, 2, first),
    ]
    return (
        "".join(f"v {x} {h} {y}\n" if up == "y" else f"v {x} {y} {h}\n" for x, y, h in corners)
        + "f -4/1 -3/1 -2/1 -1/1\n"
    )


@pytest.mark.parametrize("up", ["y", "z"])
def test_an_obj_may_have_either_axis_up(load, up):
    level = load("a.obj", slab(0, 5, 1, up=up) + "usemtl cost_3\n" + slab(5, 9, 1, 3, up=up))
    assert level.walkable.equals(box(0, 0, 9, 2))
    assert [(shape.area, cost) for shape, cost in level.terrain] == [(8, 3)]
    assert level.y_down == (up == "y")
    with pytest.raises(fc.FieldcraftError, match="no ground is left"):
        load("a.obj", slab(0, 5, 1, up=up), up="z" if up == "y" else "y")


def test_storeys_need_a_range_and_a_ramp_is_cut_at_its_end(load):
    building = "o ground\n" + slab(0, 10, 0) + "o stairs\n" + slab(10, 18, 0, 4) + "o gallery\n" + slab(2, 6, 4)
    with pytest.raises(fc.FieldcraftError, match=r"storeys overlap in plan.*heights 0 and 4.*--heights=0,3"):
        load("a.obj", building)
    assert load("a.obj", building, heights=(0, 1)).walkable.equals(box(0, 0, 12, 2))
    assert load("a.obj", building, heights=(3, math.inf)).walkable.equals(box(2, 0, 6, 2) | box(16, 0, 18, 2))
    assert load("a.obj", building, ignore="gallery").area == 36
    assert load("a.obj", slab(0, 10, 0) + slab(2, 6, 0.01)).area == 20


@pytest.mark.parametrize(("height", "status"), [(0.2, "complete"), (3, "unreachable")])
def test_a_ledge_is_not_crossed(load, height, status):
    level = load("a.obj", slab(0, 5, 0) + slab(5, 9, height))
    assert fc.Navigator(level).path((1, 1), (8, 1)).status == status
