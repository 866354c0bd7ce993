"""Reads a heightmap: an image in which each pixel is the height of a vertex of a square grid.

Seen from above, the scene looks as the image does, with its lower left pixel at the origin where z is up, and its upper
left one where y is. See-through pixels, and those that are not a number, are holes.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from fieldcraft.core.checks import as_positive
from fieldcraft.core.errors import LevelError
from fieldcraft.levels.formats.image import opened_image
from fieldcraft.levels.limits import check_limit
from fieldcraft.levels.reading.options import as_axis, as_range
from fieldcraft.levels.reading.source_file import SourceFile
from fieldcraft.primitives.tables import Floats
from fieldcraft.scenes.frames import outward
from fieldcraft.scenes.parsed import MAX_TRIANGLES, ParsedScene

_WHITE = 25.5  # metres, so that a step of eight-bit grey is 0.1 m
_COLOURFUL = 24  # of 255, between a pixel's channels


def read(source: SourceFile, options: Mapping[str, Any]) -> ParsedScene:
    with opened_image(source, upright=True, formats=("TIFF",)) as image:
        _check_size(image.width * image.height)
        mode = image.mode
        values = np.asarray(image if mode[0] in "FI" else image.convert("RGBA"), float)
    if mode == "F":  # an elevation model, whose values are heights already
        return _from_heights(values, options)
    if values.ndim == 2:
        shares = values / 65535
    else:
        is_seen = values[..., 3] >= 128
        if (np.ptp(values[is_seen, :3], axis=1) > _COLOURFUL).any():
            source.warn("the image has colours, and only their brightness is taken as height.")
        shares = np.where(is_seen, values[..., :3] @ [299, 587, 114] / 255_000, np.nan)
    black, white = as_range(options.get("heights", (0.0, _WHITE * as_positive(options.get("scale", 1.0), "scale"))))
    source.account.append(f"heights: black is at {black:g}, and white at {white:g}")
    return _from_heights(shares, {**options, "heights": (black, white)})


def _from_heights(values: Floats, options: Mapping[str, Any]) -> ParsedScene:
    """`values` are indexed [row, column]. They are heights, or if the options have "heights", shares of that range."""
    rows, columns = values.shape
    if min(rows, columns) < 2:
        raise LevelError(f"a heightmap needs two pixels each way at least, and this has {columns} by {rows}.")
    _check_size(values.size)
    up = as_axis(options.get("up", "y"))
    pixel = as_positive(options.get("pixel", options.get("scale", 1.0)), "pixel" if "pixel" in options else "scale")
    low, high = as_range(options.get("heights", (0.0, 1.0)))
    x, y = np.meshgrid(np.arange(columns), (rows - 1) * (up == "z") - np.arange(rows))
    points = outward(np.dstack([x * pixel, y * pixel, low + (high - low) * values]), up)
    a, b, c, d = points[1:, :-1], points[1:, 1:], points[:-1, 1:], points[:-1, :-1]
    triangles = np.stack([a, b, c, a, c, d], axis=2).reshape(-1, 3, 3)
    # However steep it is, its axis is beyond doubt.
    return ParsedScene(triangles[~np.isnan(triangles).any(axis=(1, 2))], options={"navmesh": False, "check": False})


def _check_size(pixels: int) -> None:
    check_limit(pixels, MAX_TRIANGLES // 2, "pixels", "Shrink the heightmap.")
