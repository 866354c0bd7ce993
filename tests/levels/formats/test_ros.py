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
