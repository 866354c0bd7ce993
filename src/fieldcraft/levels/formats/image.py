"""Reads images, in which light pixels are floor and dark ones are walls. A pixel is a unit square; y runs down."""

import contextlib
import io
import struct
import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps, UnidentifiedImageError

from fieldcraft.core.errors import FieldcraftError, LevelError
from fieldcraft.levels import limits
from fieldcraft.levels.level import Level
from fieldcraft.levels.reading.assembly import assemble
from fieldcraft.levels.reading.cells import GridCells
from fieldcraft.levels.reading.curves import affine
from fieldcraft.levels.reading.options import ReadOptions
from fieldcraft.levels.reading.parsed_map import MapFeature, ParsedMap
from fieldcraft.levels.reading.source_file import SourceFile

_FORMATS = ("PNG", "PPM", "BMP", "GIF", "JPEG")
_MOST_COLOURS = 256  # beyond this, pixels are told apart as black and white only


def read(source: SourceFile) -> Level:
    colours, alpha = decode(source, upright=True)
    is_light = colours.astype(np.uint32) @ np.array([299, 587, 114], np.uint32) >= 127_500
    # A see-through background is whatever the drawing on it is not.
    clear = alpha < 128
    is_light[clear] = clear.all() or not is_light[~clear].all()
    packed: NDArray[Any] = colours.astype(np.uint32) @ np.array([1 << 17, 1 << 9, 2], np.uint32)
    packed[clear] = 1 << 25
    packed |= is_light
    values = np.unique(packed)
    if len(values) > _MOST_COLOURS:
        packed = is_light.astype(np.uint32) | 1 << 25
        values = np.unique(packed)

    if source.path.suffix.lower() == ".pgm" and (placing := source.path.with_suffix(".yaml")).is_file():
        source.warn(f"if this is a ROS map, give {placing.name} instead, for metres and for unknown cells as walls.")
    parsed = ParsedMap()
    for value in values.tolist():
        colour = None if value >> 25 else f"#{value >> 1:06x}"
        fallback = fallback_for(bool(value & 1), source.options)
        names = ("white",) if value & 1 else ("black",)
        parsed.add(MapFeature(GridCells(packed, value, affine()), classes=names, colour=colour, fallback=fallback))
    return assemble_cells(parsed, source)


def fallback_for(is_free: bool, options: ReadOptions) -> str:
    """The kind of a pixel that no option names. Naming one of floor and walls makes everything else the other."""
    if bool(options.walls) != bool(options.floor):
        return "floor" if options.walls else "wall"
    return "floor" if is_free else "wall"


def assemble_cells(parsed: ParsedMap, source: SourceFile) -> Level:
    first = parsed.features[0].shape
    assert isinstance(first, GridCells)
    parsed.page = GridCells(np.zeros(first.grid.shape, np.uint8), 0, first.frame)
    return assemble(parsed, source)


def decode(source: SourceFile, *, upright: bool) -> tuple[NDArray[Any], NDArray[Any]]:
    """Red, green and blue from 0 to 255, indexed [y, x, channel], and opacity, indexed [y, x].

    With `upright`, the image is turned as its EXIF data says, as viewers turn it and ROS does not.
    """
    with opened_image(source, upright=upright) as image:
        if image.mode.startswith("I"):  # 16 bits, which Pillow would clip
            pixels = np.asarray(Image.fromarray((np.asarray(image) >> 8).astype(np.uint8)).convert("RGBA"))
        else:
            pixels = np.asarray(image.convert("RGBA"))
    return pixels[..., :3], pixels[..., 3]


@contextlib.contextmanager
def opened_image(source: SourceFile, *, upright: bool, formats: tuple[str, ...] = ()) -> Iterator[Image.Image]:
    """Pillow decodes late, so its errors are put in words for as long as the image is open."""
    data, formats = source.data(), _FORMATS + formats
    try:
        with warnings.catch_warnings(action="ignore"), Image.open(io.BytesIO(data), formats=formats) as image:
            limits.check_limit(image.width * image.height, limits.CELLS, "pixels", "Shrink the image.")
            if upright:
                ImageOps.exif_transpose(image, in_place=True)
            yield image
    except FieldcraftError:
        raise
    except UnidentifiedImageError:
        raise LevelError("byte 0: this is no PNG, PGM, BMP, GIF or JPEG image, or its header is cut off.") from None
    except Image.DecompressionBombError:
        raise LevelError(f"there are more pixels than the limit of {limits.CELLS:,}. Shrink the image.") from None
    except (OSError, SyntaxError, ValueError, EOFError, struct.error) as error:
        raise LevelError(f"the image is damaged, or cut off at byte {len(data)} ({error}).") from None
