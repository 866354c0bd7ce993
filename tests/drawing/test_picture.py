import io
from xml.etree import ElementTree

import pytest
from PIL import Image
from shapely import box

import fieldcraft as fc
from fieldcraft.drawing.picture import Picture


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


def test_only_png_and_svg_are_written(tmp_path):
    with pytest.raises(fc.FieldcraftError, match=r"\.png or \.svg"):
        Picture((0, 0, 1, 1)).save(tmp_path / "a.bmp")
    assert not list(tmp_path.iterdir())
