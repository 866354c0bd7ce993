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


BLOCK = '<rect x="5" y="5" width="10" height="10"/>'
BAR = '<rect x="45" width="10" height="100"/>'
GAP = '<rect x="44" y="40" width="12" height="20" fill="white"/>'


@pytest.mark.parametrize(
    ("body", "area"),
    [
        ('<rect x="30" y="30" width="40" height="40" style="fill-opacity:0;stroke:#000;stroke-width:2"/>', 9580),
        ('<rect x="30" y="30" width="40" height="2" stroke="black" stroke-width="6"/>', 9532),
        ('<path d="M50 3V47M50 53V97" stroke="black" stroke-width="6" stroke-linecap="square"/>', 9300),
        ('<path d="M50 2V9" transform="scale(1 10)" stroke="black" stroke-width="2"/>', 9760),
        ('<path d="M30.1 30.3L50.2 50.4L70.3 70.5" stroke="black" stroke-width="2"/>', 9786.3),
        ('<svg x="30" y="30" width="40" height="40" viewBox="0 0 1 1"><rect width="1" height="1"/></svg>', 8300),
        ('<rect x="30" y="30" width="40" height="40" opacity="0"/>', 9900),
        ('<rect width="100" height="100" fill="none"/>', 9900),
        (BAR + GAP, 9100),
    ],
)
@pytest.mark.parametrize("group", ["", 'id="walls"'])
@pytest.mark.filterwarnings("ignore:.*(cannot be seen|read as gaps)")
def test_walls_are_the_same_whether_named_or_black(svg, body, area, group):
    assert svg(f"<g {group}>{BLOCK}{body}</g>").area == pytest.approx(area, abs=0.01)


@pytest.mark.filterwarnings("ignore:.*one open space")
def test_named_walls_keep_their_doorways_but_count_beneath_the_floor(svg):
    floor = '<rect id="floor" width="100" height="100" fill="tan"/>'
    assert svg(f'<g id="walls">{BAR}{BLOCK}</g>{floor}').area == 8900
    assert svg(f'{floor}<g id="walls">{BAR}</g>{GAP}').area == 9200
    rock = '<rect id="wall" width="100" height="100"/>'
    assert svg(f'{rock}<rect id="floor" x="1" y="1" width="98" height="98" fill="tan"/>').area == 98**2
    assert svg(f'<g id="a">{BAR}{GAP}</g>', walls="a").area == 8960


@pytest.mark.parametrize(
    ("body", "note"),
    [
        ("<text>Hall</text>", r"text \(1\)"),
        ('<image href="plan.png"/>', "images"),
        ('<rect width="1" height="1" mask="url(#m)"/>', "masks"),
        ('<path d="M1 1H9" stroke="black" marker-end="url(#m)"/>', "markers"),
        ("<style>@media screen { rect { fill: none } }</style>", "style rules"),
        ('<rect width="3" height="3" fill="red"/>', "1 of the shapes"),
        ('<path d="M1 1H9" stroke="red"/>', "1 of the shapes"),
    ],
)
@pytest.mark.parametrize("walls", [BLOCK, f'<g id="walls">{BLOCK}</g>'])
@pytest.mark.filterwarnings("ignore:.*1 of the shapes")
def test_whatever_is_left_out_gets_a_note(svg, body, note, walls):
    with pytest.warns(UserWarning, match=note):
        svg(walls + body)


def test_illustrators_names_stay_with_their_own_elements(svg):
    doors = '<rect id="north" width="9" height="2"/><rect id="south" y="80" width="9" height="2" data-Key="red"/>'
    body = f'<g id="a" data-name="Walls">{BAR}</g><g id="Doors" data-name="Doors">{doors}</g>'
    level = svg(body, 'data-name="Layer 1" viewBox="0 0 100 100"')
    assert (level.area, [door.name for door in level.doors]) == (9000, ["north", "south"])
    assert [(one.layer, one.point, one.properties) for one in level.find("south")] == [
        ("Doors", (4.5, 81), {"Key": "red"})
    ]
