import io

from PIL import Image, ImageColor
from shapely import box

import fieldcraft as fc
from fieldcraft.levels import picture as colours


def colour_at(picture, point):
    x, y = picture.pixels(point)[0]
    return "#" + bytes(Image.open(io.BytesIO(picture.png())).getpixel((int(x), int(y)))).hex()


def test_a_level_is_drawn_in_its_colours():
    level = fc.Level(
        box(0, 0, 9, 9) - box(7, 7, 9, 9), box(1, 1, 3, 3), pits=box(5, 5, 12, 12), terrain=[(box(0, 0, 4, 9), 3)]
    )
    picture = colours.draw_level(level, size=200)
    expected = {(2, 2): colours.WALL, (8, 8): colours.WALL, (6, 6): colours.PIT, (6, 2): colours.GROUND}
    expected[2, 6] = colours.terrain_colour(3)
    assert {point: colour_at(picture, point) for point in expected} == expected
    assert sum(ImageColor.getrgb(colours.terrain_colour(3))) < sum(ImageColor.getrgb(colours.terrain_colour(2)))
