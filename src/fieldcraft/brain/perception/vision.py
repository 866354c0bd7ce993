"""Vision is a view cone and a line of sight, which is an exact ray or Bresenham's line on a raster.

The cone is measured in plan. The ray goes from eye to eye, so high ground sees over things and crouching hides.
"""

import math

import numpy as np
from numpy.typing import NDArray

from fieldcraft.brain.blackboard import facing
from fieldcraft.brain.settings import Settings
from fieldcraft.core.errors import SettingsError
from fieldcraft.jit.decorators import entry, kernel
from fieldcraft.levels.level import Level
from fieldcraft.navmesh.locate import locate
from fieldcraft.navmesh.mesh import NONE, Mesh
from fieldcraft.primitives.geometry import Point, Point3, distance_squared, dot, norm, scale, sub
from fieldcraft.primitives.tables import Floats, Row, position
from fieldcraft.scenes.scene import Scene
from fieldcraft.tactics.occluders import Occluders, eye_face, in_plan, occluders_of, passes_solids, sees_point
from fieldcraft.tactics.shots import is_partly_hidden

OUT_OF_VIEW, PARTLY, WHOLLY = range(3)  # how a bot has an enemy in view
_MAX_RASTER_CELLS = 10**8


@kernel
def in_cone(bot: Row, offset: Point, apart: float, situation: Row) -> bool:
    return bool(dot(facing(bot), offset) >= (situation.view_cos - 1e-9) * apart)


@kernel
def look(a: Row, b: Row, situation: Row, occluders: Occluders) -> tuple[int, int]:
    """How a has b in view, and b has a: range first, then the view cones, then one ray for the pair."""
    offset = sub(position(b), position(a))
    if not (a.alive and b.alive and dot(offset, offset) + (b.z - a.z) ** 2 <= situation.sight_range**2):
        return OUT_OF_VIEW, OUT_OF_VIEW
    apart = norm(offset)
    a_sees, b_sees = in_cone(a, offset, apart, situation), in_cone(b, scale(offset, -1.0), apart, situation)
    if not ((a_sees or b_sees) and in_sight(occluders, a, eye_of(occluders, b))):
        return OUT_OF_VIEW, OUT_OF_VIEW
    matters = situation.spot_time > 0.0 and situation.cover_spot_rate < 1.0
    return (
        OUT_OF_VIEW if not a_sees else PARTLY if matters and has_cover(occluders, a, b, situation) else WHOLLY,
        OUT_OF_VIEW if not b_sees else PARTLY if matters and has_cover(occluders, b, a, situation) else WHOLLY,
    )


@kernel
def eye_of(occluders: Occluders, body: Row) -> Point3:
    """Of a bot or a contact."""
    return body.x, body.y, body.z + (occluders.crouched_eye if body.crouching else occluders.eye)


@kernel
def eye_over(occluders: Occluders, place: Row) -> Point3:
    """Of someone who stands on a place or a spot."""
    return place.x, place.y, place.z + occluders.eye


@kernel
def has_cover(occluders: Occluders, bot: Row, enemy: Row, situation: Row) -> bool:
    """Whether an enemy is partly hidden from a bot."""
    bot.eye = face = eye_face(occluders, bot.eye, position(bot))
    eye, head = eye_of(occluders, bot), eye_of(occluders, enemy)
    return face != NONE and is_partly_hidden(occluders, face, eye, head, enemy.z, situation.radius)


@kernel
def is_clear(occluders: Occluders, bot: Row, q: Point3) -> bool:
    bot.eye = eye_face(occluders, bot.eye, position(bot))
    return sees_point(occluders, bot.eye, eye_of(occluders, bot), q)


@kernel
def can_touch(occluders: Occluders, bot: Row, thing: Row, reach: float) -> bool:
    """Near enough, on the same storey, and not through a wall."""
    if distance_squared(position(bot), position(thing)) > reach * reach or abs(bot.z - thing.z) > occluders.eye:
        return False
    bot.eye = eye_face(occluders, bot.eye, position(bot))
    return sees_point(occluders, bot.eye, eye_over(occluders, bot), eye_over(occluders, thing))


@kernel
def in_sight(occluders: Occluders, bot: Row, q: Point3) -> bool:
    if occluders.opaque.size == 0:
        return is_clear(occluders, bot, q)
    a, b = _cell(occluders.raster, position(bot)), _cell(occluders.raster, in_plan(q))
    # From the lesser cell, so that it is mutual.
    return bresenham_clear(occluders.opaque, a if a <= b else b, b if a <= b else a) and passes_solids(
        occluders, eye_of(occluders, bot), q
    )


@kernel
def _cell(raster: Floats, p: Point) -> tuple[int, int]:
    return int((p[0] - raster[0]) * raster[2]), int((p[1] - raster[1]) * raster[2])


@kernel
def bresenham_clear(opaque: NDArray[np.bool_], a: tuple[int, int], b: tuple[int, int]) -> bool:
    """Whether no cell strictly between a and b is opaque. The ends hold bots, whatever the raster says."""
    x, y = a
    width, height = abs(b[0] - x), abs(b[1] - y)
    step_x, step_y = (1 if b[0] > x else -1), (1 if b[1] > y else -1)
    error = width - height
    for _ in range(max(width, height) - 1):
        doubled = 2 * error
        if doubled > -height:
            error, x = error - height, x + step_x
        if doubled < width:
            error, y = error + width, y + step_y
        if opaque[y, x]:
            return False
    return True


@entry
def rasterise(mesh: Mesh, opaque: NDArray[np.bool_], raster: Floats) -> None:
    """A cell is opaque if its centre is."""
    for row in range(opaque.shape[0]):
        for column in range(opaque.shape[1]):
            centre = (raster[0] + (column + 0.5) / raster[2], raster[1] + (row + 0.5) / raster[2])
            opaque[row, column] = locate(mesh, centre) == NONE


@entry
def face_at(mesh: Mesh, point: Point) -> int:
    return locate(mesh, point)


def occluders_for(level: Level | Scene, seeing: Mesh | None, settings: Settings) -> Occluders:
    """`seeing` is a flat level's mesh for sight."""
    exact = occluders_of(level, seeing, settings.eye_height, settings.crouch_height)
    if settings.sight == "exact":
        return exact
    if seeing is None:
        raise SettingsError(f"{level.name}: a raster cannot hold storeys. Leave sight exact.")
    left, bottom, right, top = level.bounds
    density = 1 / (settings.raster_cell_size * level.scale)
    raster = np.array([left, bottom, density])
    shape = math.ceil((top - bottom) * density) + 1, math.ceil((right - left) * density) + 1
    if shape[0] * shape[1] > _MAX_RASTER_CELLS:
        raise SettingsError(
            f"{level.name}: a raster_cell_size of {settings.raster_cell_size:g} m makes {shape[0] * shape[1]:,} cells, "
            f"and the limit is {_MAX_RASTER_CELLS:,}. Raise it, or leave sight exact."
        )
    opaque = np.empty(shape, np.bool_)
    rasterise(seeing, opaque, raster)
    return exact._replace(opaque=opaque, raster=raster)
