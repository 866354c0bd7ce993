import io
import math

import numpy as np
import pytest
from PIL import Image
from shapely import box
from support import maps

pytestmark = pytest.mark.filterwarnings("ignore:.*one open space")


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


@pytest.mark.parametrize("kind", ["JPEG", "PNG"])
@pytest.mark.parametrize(("orientation", "stored"), [(2, np.fliplr), (3, np.flip), (5, np.transpose), (6, np.rot90)])
def test_an_image_is_turned_as_viewers_turn_it(load, kind, orientation, stored):
    file, exif = io.BytesIO(), Image.Exif()
    exif[0x0112] = orientation
    Image.fromarray(stored(maps.FREE).astype(np.uint8) * 255).save(file, kind, exif=exif, quality=100)
    assert load(f"a.{kind}", file.getvalue()).walkable.equals(maps.WALKABLE)


def test_each_patch_of_a_colour_named_as_doors_is_one(load):
    red, white = [255, 0, 0], [255, 255, 255]
    level = load("a.png", maps.image(np.array([[white, red, white, red, red]], np.uint8)), doors="#ff0000")
    assert [(door.name, door.shape.bounds) for door in level.doors] == [
        ("door 1", (1, 0, 2, 1)),
        ("door 2", (3, 0, 5, 1)),
    ]
    assert level.area == 5
