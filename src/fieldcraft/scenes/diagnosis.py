"""Says why a scene gave no ground or is too large: the wrong axis up, the wrong units, or its own shape."""

import math
from typing import NamedTuple

import numpy as np

from fieldcraft.navmesh.voxels.build import BuildSettings, TooLargeError, box_round, cell_that_fits
from fieldcraft.primitives.tables import Floats
from fieldcraft.scenes.frames import normals_of

_PLAINLY = 3.0  # times as much ground along the other axis
_SURELY = 10.0  # times as much, whatever the scene's shape
_VAST = 500.0  # heights across, beyond which the units are in doubt


class Outlook(NamedTuple):
    """A scene's size, and for four directions the area, as seen from there, that could be stood on if that were up."""

    width: float
    depth: float
    tallness: float
    up: float
    down: float
    north: float
    south: float


def outlook_of(triangles: Floats, slope: float) -> Outlook:
    normals, (low, high) = normals_of(triangles), box_round(triangles)
    seen = np.array([normals[:, 2], -normals[:, 2], normals[:, 1], -normals[:, 1]])
    is_level = seen >= math.cos(math.radians(slope)) * np.sqrt(np.einsum("ij,ij->i", normals, normals))
    return Outlook(*(high - low).tolist(), *(seen * is_level).sum(axis=1).tolist())


def wrong_axis(outlook: Outlook, up: str) -> tuple[str, bool] | None:
    """A remark if the scene seems to lie on its side, and whether that is beyond doubt.

    The two sides of a wall cancel out, and so do a room's opposite walls, but nothing cancels an open floor.
    """
    _, depth, tallness, level, _, north, south = outlook
    axis, other, opposite = ("z", south, north) if up == "y" else ("y", north, south)
    if other <= _PLAINLY * level or tallness <= depth:
        return None
    remark = (
        f"the wrong axis seems to be up. An area of {level:.4g} faces along {up}, and {other:.4g} along {axis}. "
        f"Use up='{axis}' (--up {axis})."
    )
    return remark, other > _SURELY * level or other - opposite > _PLAINLY * level or tallness > 2 * _PLAINLY * depth


def too_small(outlook: Outlook, settings: BuildSettings) -> str | None:
    if max(outlook.width, outlook.depth) >= 0.75 * settings.height:
        return None
    return (
        f"the units seem to be wrong. The scene is only {outlook.width:.3g} by {outlook.depth:.3g}, and the agent's "
        f"height is {settings.height:g}. Give the scene's units in a metre as scale (--scale)."
    )


def too_large(error: TooLargeError, triangles: Floats, settings: BuildSettings) -> str:
    width, depth, *_ = outlook_of(triangles, settings.slope)
    cell = cell_that_fits(triangles, settings.cell * math.sqrt(error.excess))
    digit = 10.0 ** (math.floor(math.log10(cell)) - 1)
    message = (
        f"the scene is too large for a cell of {settings.cell:g}: at {width:.6g} by {depth:.6g}, it has {error}. "
        f"A cell of {math.ceil(cell / digit) * digit:.6g} would fit (--cell)."
    )
    if max(width, depth) > _VAST * settings.height:
        message += " If its units are not metres, give the units in a metre as scale (--scale 100 for centimetres)."
    return message


def no_ground(triangles: Floats, floors: Floats, up: str, settings: BuildSettings, has_seeds: bool) -> str:
    """`floors` are those of the triangles that may be walked on."""
    outlook = outlook_of(triangles, settings.slope)
    if remark := wrong_axis(outlook, up):
        return f"there is no walkable ground, and {remark[0]}"
    if remark_on_units := too_small(outlook, settings):
        return f"there is no walkable ground, and {remark_on_units}"
    if not len(floors):
        return "there is no walkable ground: every triangle is a wall, a pit or left out. Check the names and costs."
    level = outlook_of(floors, settings.slope).up
    if level == 0:
        return (
            f"there is no walkable ground: with {up} up, every face is steeper than the slope of {settings.slope:g}°. "
            "Check --slope and --up."
        )
    if has_seeds:
        return "there is no walkable ground under the points that it must be reachable from. Check where they are."
    return (
        f"there is no walkable ground: an area of {level:.4g} is level enough, but none of it has headroom of "
        f"{settings.height:g} and is three cells of {settings.cell:g} wide. Check --height, --cell and --scale."
    )
