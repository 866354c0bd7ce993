"""Says why a scene gave no ground or is too large: the wrong axis up, the wrong units, or its own shape."""

import math

import numpy as np

from fieldcraft.navmesh.voxels.build import BuildSettings, TooLargeError
from fieldcraft.primitives.tables import Floats
from fieldcraft.scenes.frames import normals_of

_PLAINLY = 3.0  # times as much ground along the other axis
_VAST = 500.0  # heights across, beyond which the units are in doubt


def _facing(normals: Floats, direction: Floats, slope: float) -> float:
    """The area, as seen along `direction`, of what is level enough to stand on if that is up."""
    seen = normals @ direction
    return float(seen[seen >= math.cos(math.radians(slope)) * np.linalg.norm(normals, axis=1)].sum())


def wrong_axis(triangles: Floats, up: str, slope: float) -> tuple[str, bool] | None:
    """A remark if the scene seems to lie on its side, and whether that is beyond doubt.

    The two sides of a wall cancel out, and so do a room's opposite walls, but nothing cancels an open floor.
    """
    normals, sideways = normals_of(triangles), np.array([0.0, -1.0 if up == "y" else 1.0, 0.0])
    level = _facing(normals, np.array([0.0, 0.0, 1.0]), slope)
    other, opposite = _facing(normals, sideways, slope), _facing(normals, -sideways, slope)
    _, depth, tallness = np.ptp(triangles.reshape(-1, 3), axis=0)
    if other <= _PLAINLY * level or tallness <= depth:
        return None
    axis = "z" if up == "y" else "y"
    remark = (
        f"the wrong axis seems to be up. An area of {level:.4g} faces along {up}, and {other:.4g} along {axis}. "
        f"Use up='{axis}' (--up {axis})."
    )
    return remark, other - opposite > _PLAINLY * level or tallness > 2 * _PLAINLY * depth


def is_upside_down(triangles: Floats, slope: float) -> bool:
    """Whether the triangles are wound the other way round, so that the ground faces down and nothing up."""
    normals, sky = normals_of(triangles), np.array([0.0, 0.0, 1.0])
    return _facing(normals, sky, slope) == 0 < _facing(normals, -sky, slope)


def too_small(triangles: Floats, settings: BuildSettings) -> str | None:
    width, depth, _ = np.ptp(triangles.reshape(-1, 3), axis=0)
    if max(width, depth) >= 0.75 * settings.height:
        return None
    return (
        f"the units seem to be wrong. The scene is only {width:.3g} by {depth:.3g}, and the agent's height is "
        f"{settings.height:g}. Give the scene's units in a metre as scale (--scale)."
    )


def too_large(error: TooLargeError, triangles: Floats, settings: BuildSettings) -> str:
    width, depth, _ = np.ptp(triangles.reshape(-1, 3), axis=0)
    cell = settings.cell * math.sqrt(error.excess) * 1.02
    if error.is_plan:  # a long strip gains nothing once it is a few cells wide
        while (width / cell + 6) * (depth / cell + 6) > error.limit:
            cell *= 1.05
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
    if remark := wrong_axis(triangles, up, settings.slope):
        return f"there is no walkable ground, and {remark[0]}"
    if remark_on_units := too_small(triangles, settings):
        return f"there is no walkable ground, and {remark_on_units}"
    if not len(floors):
        return "there is no walkable ground: every triangle is a wall, a pit or left out. Check the names and costs."
    level = _facing(normals_of(floors), np.array([0.0, 0.0, 1.0]), settings.slope)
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
