import io
from xml.etree import ElementTree

import pytest
from PIL import Image, ImageColor
from shapely import box

import fieldcraft as fc
from fieldcraft.drawing.picture import Picture
from fieldcraft.levels import picture as colours


def colour_at(picture, point):
    x, y = picture.pixels(point)[0]
    return "#" + bytes(Image.open(io.BytesIO(picture.png())).getpixel((int(x), int(y)))).hex()


def test_y_runs_as_the_level_says():
    up, down = (Picture((0, 0, 10, 5), y_down=y_down, size=148) for y_down in (False, True))
    assert up.pixels((1, 1)).tolist() == [[34, 64]]
    assert down.pixels((1, 1)).tolist() == [[34, 34]]


def test_an_island_in_a_hole_is_painted_and_the_hole_is_not():
    picture = Picture((0, 0, 10, 10), size=100)
    picture.polygon(box(4, 4, 6, 6) | (box(0, 0, 10, 10) - box(2, 2, 8, 8)), "#ff0000")
    picture.line([(1, 0), (1, 1e30)], "#0000ff80", 6)
    assert [colour_at(picture, (x, 5)) for x in (1, 3, 5, 9)] == ["#7f0080", "#ffffff", "#ff0000", "#ff0000"]


def test_a_label_stays_text():
    picture = Picture((0, 0, 1, 1))
    picture.label((0, 0), "<b>&\0")
    assert ElementTree.fromstring(picture.svg())[-1].text == "<b>& "


def test_a_level_is_drawn_in_its_colours():
    level = fc.Level(
        box(0, 0, 9, 9) - box(7, 7, 9, 9), box(1, 1, 3, 3), pits=box(5, 5, 12, 12), terrain=[(box(0, 0, 4, 9), 3)]
    )
    picture = colours.draw_level(level, size=200)
    expected = {(2, 2): colours.WALL, (8, 8): colours.WALL, (6, 6): colours.PIT, (6, 2): colours.GROUND}
    expected[2, 6] = colours.terrain_colour(3)
    assert {point: colour_at(picture, point) for point in expected} == expected
    assert sum(ImageColor.getrgb(colours.terrain_colour(3))) < sum(ImageColor.getrgb(colours.terrain_colour(2)))


def test_only_png_and_svg_are_written(tmp_path):
    with pytest.raises(fc.FieldcraftError, match=r"\.png or \.svg"):
        Picture((0, 0, 1, 1)).save(tmp_path / "a.bmp")
    assert not list(tmp_path.iterdir())
