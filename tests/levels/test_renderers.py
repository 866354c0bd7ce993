"""A drawing's walls are the pixels that a real renderer paints dark."""

import os
import random
import shutil
import subprocess

import numpy as np
import pytest
import shapely
from PIL import Image
from support import maps
from support.maps import dia_box, dia_object

import fieldcraft as fc

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
SIDE, ZOOM = 100, 4
BLOCK = '<rect x="2" y="2" width="6" height="6"/>'
SQUARE = 'x="30" y="30" width="40" height="40"'
ZIGZAG = 'd="M20 80L40 20L50 70L90 75" fill="none" stroke="#000" stroke-width="7"'
INNER = '<svg x="20" y="30" width="60" height="50" viewBox="2 0 4 2" {}><circle cx="4" cy="1" r="1.5"/></svg>'
SYMBOL = '<symbol id="s" viewBox="2 0 4 2"><circle cx="4" cy="1" r="1"/></symbol><use href="#s" {}/>'
DRAWINGS = [
    f'<rect {SQUARE}/><circle cx="50" cy="30" r="15" fill="#fff"/><rect x="48" width="4" height="90"/>',
    '<rect width="100" height="100"/><rect x="9" y="9" width="80" height="70" rx="9" fill="white"/>',
    *(
        f'<rect {SQUARE} stroke-width="6" {paint}/>'
        for paint in (
            'fill="white" stroke="black"',
            'fill="white" stroke="black" paint-order="stroke"',
            'stroke="white"',
            'stroke="black" stroke-opacity="0"',
            'fill="rgba(0,0,0,0)" stroke="rgb(0%, 0%, 0%)"',
            'fill="transparent" stroke="currentColor"',
            'fill="#00000000" stroke="hsl(0, 0%, 5%)"',
            'fill="red" stroke="black" fill-opacity="0"',
            'opacity="0.2"',
            'stroke="null" fill-opacity="null" opacity="null" rx="null"',
            'fill="none" stroke="#000" stroke-dasharray="null" stroke-opacity="null" stroke-linejoin="null"',
            'visibility="hidden"',
            'style="display: none"',
            'fill="none" stroke="black" stroke-dasharray="25 7 3" stroke-dashoffset="4"',
        )
    ),
    f'<rect {SQUARE}/><path d="M0 50H99" stroke="#fff" stroke-width="5"/>',
    f'<rect {SQUARE}/><rect width="50" height="50" fill="#fff" opacity="0.1"/>',
    f'<g visibility="hidden"><rect {SQUARE} visibility="visible"/><circle cx="80" cy="80" r="9"/></g>',
    *(f'<path {ZIGZAG} stroke-linejoin="{join}"/>' for join in ("miter", "round", "bevel")),
    *(f'<path {ZIGZAG} stroke-linecap="{cap}" stroke-miterlimit="9"/>' for cap in ("round", "square")),
    f'<path {ZIGZAG} stroke-dasharray="0 12" stroke-linecap="round"/>',
    f'<path {ZIGZAG} transform="skewX(-10) scale(1 0.4)"/>',
    '<path d="M20 20H60V60H20V20M80 80Z" fill="none" stroke="#000" stroke-width="8" stroke-linecap="round"/>',
    '<path d="M20 20H60V60Zl0 50" fill="none" stroke="#000" stroke-width="3%"/>',
    '<polygon points="20,20 80,30 30,80 70,70" fill-rule="evenodd"/>',
    '<rect x="10%" y="5mm" width="0.5in" height="2em" ry="6"/><ellipse cx="70" cy="70" rx="20" ry="8"/>',
    *(
        INNER.format(own)
        for own in ("", 'overflow="visible"', 'preserveAspectRatio="none"', 'preserveAspectRatio="xMaxYMin slice"')
    ),
    SYMBOL.format(""),
    SYMBOL.format('x="20" y="30" width="60" height="50"'),
    '<svg x="30" y="20" width="40" height="40"><circle r="50"/></svg><rect x="80%" width="9" height="50%"/>',
    f'<defs><g id="a"><rect {SQUARE} stroke-width="4"/></g></defs><use href="#a" x="9" fill="none" stroke="#000"/>',
    f'<clipPath id="c"><circle cx="30" cy="30" r="25"/></clipPath><g clip-path="url(#c)" transform="translate(9)">'
    f"<rect {SQUARE}/><path {ZIGZAG}/></g>",
    f'<clipPath id="c" clipPathUnits="objectBoundingBox"><path d="M0 0H1V1z"/></clipPath>'
    f'<rect {SQUARE} clip-path="url(#c)"/>',
    f'<linearGradient id="g"><stop stop-color="#000"/></linearGradient><rect {SQUARE} fill="url(#g)"/>',
    f'<switch><circle r="90" requiredExtensions="a"/><rect {SQUARE}/><circle r="50"/></switch>',
    f"<style>#g .a{{fill:none;stroke:#000}} .a{{fill:#000;stroke-width:4}}</style>"
    f'<g id="g"><rect class="a" {SQUARE}/></g>',
    f'<style>rect + rect[x="30"]{{fill:#fff !important}}</style><rect width="50" height="50"/>'
    f'<rect {SQUARE} style="fill:#000"/>',
]


def program(name):
    """Without it tests skip, unless FIELDCRAFT_REQUIRE_RENDERERS is set."""
    give_up = pytest.fail if os.environ.get("FIELDCRAFT_REQUIRE_RENDERERS") else pytest.skip
    return shutil.which(name) or give_up(f"there is no {name} on PATH")


def check(level, picture, bounds):
    """Every pixel agrees, but for those that an outline crosses."""
    with Image.open(picture) as image:
        grey = np.asarray(
            Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA")).convert("L")
        )
    left, top, right, bottom = bounds
    pixel = (right - left) / grey.shape[1]
    y, x = np.indices(grey.shape) + 0.5
    x, y = left + x * pixel, top + y * (bottom - top) / grey.shape[0]
    wrong = shapely.contains_xy(level.walkable, x, y) == (grey < 128)
    spots = shapely.points(x[wrong], y[wrong])
    assert (grey < 128).any()
    # Where shapes abut, a renderer leaves a faint seam.
    is_clear = np.abs(grey[wrong] - 128.0) > 100
    astray = shapely.get_coordinates(spots[is_clear & ~shapely.dwithin(level.walkable.boundary, spots, 2 * pixel)])
    assert astray[:3].tolist() == []
    assert wrong.mean() < 0.01


def check_svg(folder, body):
    path = maps.write(folder, "a.svg", maps.svg(BLOCK + body, f'viewBox="0 0 {SIDE} {SIDE}" font-size="12"'))
    subprocess.run([program("rsvg-convert"), "-w", str(SIDE * ZOOM), "-o", folder / "a.png", path], check=True)
    check(fc.load_level(path), folder / "a.png", (0, 0, SIDE, SIDE))


@pytest.mark.parametrize("body", DRAWINGS, ids=range(len(DRAWINGS)))
def test_an_svg_reads_as_librsvg_paints_it(tmp_path, body):
    check_svg(tmp_path, body)


def random_shape(dice):
    def numbers(count, low=10, high=90):
        return [f"{dice.uniform(low, high):.1f}" for _ in range(count)]

    shape = dice.choice(
        [
            'rect x="{}" y="{}" width="{}" height="{}"'.format(*numbers(4, 10, 45)),
            'ellipse cx="{}" cy="{}" rx="{}" ry="{}"'.format(*numbers(2), *numbers(2, 9, 20)),
            f'{dice.choice(["polygon", "polyline"])} points="{" ".join(numbers(8))}"',
            'path d="M{} 20Q{} 50 {} 80"'.format(*numbers(3, 30, 70)),
        ]
    )
    choices = {
        "fill": ["none", "black", "white"],
        "stroke": ["none", "black", "black", "white"],
        "stroke-width": numbers(1, 1.5, 6),
        "stroke-linecap": ["butt", "round", "square"],
        "stroke-linejoin": ["miter", "round", "bevel"],
        "transform": [
            "scale(1)",
            "rotate(20 50 50)",
            "matrix(.8 .1 -.1 .8 20 0)",
        ],  # under a skew, Cairo misjudges mitres
    }
    return f"<{shape} " + " ".join(f'{key}="{dice.choice(values)}"' for key, values in choices.items()) + "/>"


@pytest.mark.parametrize("seed", range(25))
def test_so_does_a_heap_of_random_shapes(tmp_path, seed):
    dice = random.Random(seed)
    check_svg(tmp_path, "".join(random_shape(dice) for _ in range(6)) + BLOCK)


BLACK, CORNERS = {"colour": "#000000", "border_width": 0.001}, [(3, 12), (6, 3), (9, 11), (16, 12)]
DIAGRAMS = [
    [dia_box(3, 3, 9, 9, border_width=0.6, show_background=False)],
    [dia_box(3, 3, 12, 9, "Ellipse", border_width=1, colour="#000000")],
    [dia_box(3, 3, 12, 9, border_width=0.8, corner_radius=2)],
    [dia_box(3, 8, 17, 10, **BLACK), dia_box(8, 7, 11, 11, border_color="#ffffff", border_width=0.001)],
    [dia_object("Polygon", poly_points=CORNERS, line_width=0.5, show_background=False)],
    [dia_object("PolyLine", poly_points=CORNERS, line_width=0.7)],
    [dia_object("Arc", conn_endpoints=[(4, 9), (14, 9)], curve_distance=3, line_width=0.5)],
    [dia_object("BezierLine", bez_points=CORNERS, line_width=0.5)],
]


@pytest.mark.parametrize("shapes", DIAGRAMS, ids=range(len(DIAGRAMS)))
def test_a_diagram_reads_as_dia_paints_it(tmp_path, shapes):
    page = dia_box(0, 0, 20, 20, border_width=0.001, border_color="#ffffff")
    path = maps.write(tmp_path, "a.dia", maps.dia(Background=[page, dia_box(17, 17, 19, 19, **BLACK), *shapes]))
    command = [program("dia"), "--filter=cairo-png", f"--export={tmp_path / 'a.png'}", path]
    subprocess.run(command, check=True, capture_output=True, env=os.environ | {"HOME": str(tmp_path)})
    check(fc.load_level(path), tmp_path / "a.png", (0, 0, 20, 20))
