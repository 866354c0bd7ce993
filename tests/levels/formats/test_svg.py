import math

import pytest
import shapely
from shapely import box
from support import maps

import fieldcraft as fc


@pytest.fixture
def svg(tmp_path):
    def load(body, page='viewBox="0 0 100 100" width="5cm" height="5cm"', **options):
        return fc.load_level(maps.write(tmp_path, "a.svg", maps.svg(body, page)), **options)

    return load


@pytest.mark.parametrize(
    ("body", "area", "bounds"),
    [
        (
            '<g transform="translate(50 10)"><rect width="8" height="4" transform="rotate(90) scale(2)"/></g>',
            128,
            (42, 10, 50, 26),
        ),
        ('<circle cx="20" cy="30" r="10" transform="matrix(2 0 0 1 0 0)"/>', 200 * math.pi, (20, 20, 60, 40)),
        ('<path d="m10,10 c0,40 40,40 40,0z"/>', 960, (10, 10, 50, 40)),
        ('<path d="M10 10Q30 70 50 10Z"/>', 800, (10, 10, 50, 40)),
        ('<path d="M10 50a20 20 0 0 1 40 0z"/>', 200 * math.pi, (10, 30, 50, 50)),
        ('<path d="M10 10h30v30h-30zM20 20h9v9h-9z"/>', 900, (10, 10, 40, 40)),
        ('<path d="M10 10h30v30h-30zM20 20v9h9v-9z"/>', 819, (10, 10, 40, 40)),
        ('<path style="fill-rule:evenodd" d="M10 10h30v30h-30zM20 20h9v9h-9z"/>', 819, (10, 10, 40, 40)),
        (
            '<path style="fill:none;stroke:#000;stroke-width:2" transform="scale(2)" d="M5 5h20v20h-20z"/>',
            640,
            (8, 8, 52, 52),
        ),
        ('<line x1="10" y1="10" x2="40" y2="10" stroke="red"/>', 30, (10, 9.5, 40, 10.5)),
        ('<symbol id="s"><rect width="2" height="2"/></symbol><use xlink:href="#s" x="7" y="9"/>', 4, (7, 9, 9, 11)),
        ('<marker><rect width="9" height="9"/></marker><text>a</text><polygon points="5,5 9,5 9,9"/>', 8, (5, 5, 9, 9)),
    ],
    ids=[
        "nested",
        "circle",
        "cubic",
        "quadratic",
        "arc",
        "nonzero",
        "hole",
        "evenodd",
        "stroke",
        "line",
        "clone",
        "unseen",
    ],
)
def test_svg_shapes_are_what_is_painted(svg, body, area, bounds):
    level = svg(f'<g inkscape:label="Collision" style="display:none">{body}</g>')
    assert level.floor.equals(box(0, 0, 100, 100))
    assert level.walls.area == pytest.approx(area, rel=0.003)
    assert level.walls.bounds == pytest.approx(bounds, abs=0.03)


def test_svg_keeps_its_user_units(svg):
    wall = '<rect class="wall" x="1" y="1" width="2" height="2"/>'
    assert svg(wall, 'viewBox="-5,-6,20,30" width="1in" height="9in"').walkable.equals(
        box(-5, -6, 15, 24) - box(1, 1, 3, 3)
    )
    assert svg(wall, 'width="1in" height="50"').bounds == (0, 0, 96, 50)


def test_svg_names_data_and_colours(svg):
    body = (
        '<rect id="floor" width="50" height="50" fill="none" stroke="black"/>'
        '<rect class="a" x="1" y="1" width="2" height="2"/><defs><style>.a{fill:#FF0000}</style></defs>'
        '<g data-cost="3"><rect x="9" y="9" width="5" height="5"/></g>'
        '<circle inkscape:label="flag" cx="7" cy="8" r="1"/>'
    )
    level = svg(body, walls="#ff0000")
    assert level.area == 2496
    assert [(shape.area, cost) for shape, cost in level.terrain] == [(25, 3)]
    assert level.flag == pytest.approx((7, 8))
    assert svg('<rect x="1" y="1" width="2" height="2"/>').walkable.equals(
        box(0, 0, 100, 100) - shapely.box(1, 1, 3, 3)
    )


def test_a_broken_svg_path_is_not_skipped(svg):
    with pytest.raises(fc.FieldcraftError, match="line 4: the path's data"):
        svg('<path id="wall" d="M 1 1 L 5 5 C 3"/>')
