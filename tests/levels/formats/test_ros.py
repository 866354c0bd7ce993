import math

import pytest
from shapely import box
from support import maps

pytestmark = pytest.mark.filterwarnings("ignore:.*one open space")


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


@pytest.mark.parametrize("yaw", ["-nan", "nan", ".NaN", "-nan(ind)"])
def test_a_yaw_that_is_no_number_is_none(load, tmp_path, yaw):
    maps.write(tmp_path, "scan.pgm", "P2 2 1 255 254 0")
    with pytest.warns(UserWarning, match="0 is used"):
        assert load("a.yaml", f"image: scan.pgm\nresolution: 1\norigin: [3, 2, {yaw}]").walkable.equals(box(3, 2, 4, 3))


@pytest.mark.parametrize(("pixels", "more"), [("254 205 0", ""), ("1 50 255", "negate: 1")])
def test_unexplored_ground_is_unknown_whatever_the_threshold(load, tmp_path, pixels, more):
    maps.write(tmp_path, "scan.pgm", f"P2 3 1 255 {pixels}")
    text = f"image: scan.pgm\nresolution: 1\nfree_thresh: 0.25\n{more}"
    with pytest.warns(UserWarning, match="read as unknown"):
        assert load("a.yaml", text).area == 1
    assert load("a.yaml", text, floor="free,unknown").area == 2
    with pytest.warns(UserWarning, match="is free by free_thresh"):
        assert load("a.yaml", f"{text}\nmode: scale").area == 2
