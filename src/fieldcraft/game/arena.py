"""A level made ready for play. Arenas are cached and never change, so setting up another match costs little."""

import math
import threading
from collections import OrderedDict
from dataclasses import dataclass

import numpy as np
from shapely import MultiPolygon

from fieldcraft.core.errors import ArgumentError, SettingsError
from fieldcraft.core.geometry import Point
from fieldcraft.core.tables import Table
from fieldcraft.crowd.grounds import join
from fieldcraft.game.markers import Markers, markers_for, nearest_in
from fieldcraft.game.rays import face_at, rasterise
from fieldcraft.game.settings import Settings
from fieldcraft.game.state import Optics, Terrain
from fieldcraft.levels.level import Level
from fieldcraft.levels.shapes import merged
from fieldcraft.mesh.build import build_mesh
from fieldcraft.mesh.mesh import NONE, Mesh
from fieldcraft.mesh.surfaces import seeing_region, walking_mesh, walking_region
from fieldcraft.paths.field.route import field_spacing, solve_field
from fieldcraft.teams.knowledge import PLACE

_KEPT = 32
_KEPT_FACES = 400_000  # about 100 MB
_MAX_RASTER_CELLS = 10**8
# The settings that shape an arena.
_SHAPED_BY = (
    "bot_radius",
    "team_size",
    "flag_position",
    "pickup_distance",
    "return_distance",
    "sight",
    "raster_cell_size",
)


@dataclass(frozen=True)
class Arena:
    markers: Markers
    terrain: Terrain
    optics: Optics
    places: Table
    spawns: Table  # [side, bot], as places

    @property
    def mesh(self) -> Mesh:
        return self.terrain.grounds.joined

    def standing_place(self, point: Point) -> tuple[Point, int]:
        """The nearest point to `point` that bots can reach, and its face."""
        return _standing_place(self.mesh, self.markers, point)


_arenas: OrderedDict[tuple[object, ...], Arena] = OrderedDict()
_lock = threading.Lock()


def arena_for(level: Level, settings: Settings) -> Arena:
    key = (level._digest, *(getattr(settings, name) for name in _SHAPED_BY))
    with _lock:
        arena = _arenas[key] = _arenas.pop(key) if key in _arenas else _build(level, settings)
        while len(_arenas) > _KEPT or (
            len(_arenas) > 1 and sum(len(kept.mesh.weights) for kept in _arenas.values()) > _KEPT_FACES
        ):
            _arenas.popitem(last=False)
        return arena


def _build(level: Level, settings: Settings) -> Arena:
    shut = [merged(door.shape, door.name) for door in level.doors if not door.open]
    markers = markers_for(level, walking_region(level, settings.bot_radius * level.scale, shut), settings)
    region = MultiPolygon([markers.ground])
    mesh = walking_mesh(level, region, field_spacing(region))

    def row(point: Point, stand: Point) -> tuple[float, ...]:
        stand, face = _standing_place(mesh, markers, stand)
        return (*point, *stand, face)

    places = np.array([row(m.point, m.stand) for m in (*markers.bases, markers.flag, markers.flag)], PLACE)
    spawns = np.array([[row(point, point) for point in team] for team in markers.spawns], PLACE)
    fields = np.array([solve_field(mesh, (p.stand_x, p.stand_y), int(p.face)) for p in places[:-1]])
    seeing = build_mesh(seeing_region(level, shut), level._precision)
    return Arena(markers, Terrain(join([mesh]), fields), _optics(level, seeing, settings), places, spawns)


def _standing_place(mesh: Mesh, markers: Markers, point: Point) -> tuple[Point, int]:
    face = face_at(mesh, point)
    if face == NONE:
        point = nearest_in(markers.ground, point)
        face = face_at(mesh, point)
    if face == NONE:
        raise ArgumentError(f"No bot can stand at ({point[0]:g}, {point[1]:g}). Choose a point further from the wall.")
    return point, face


def _optics(level: Level, seeing: Mesh, settings: Settings) -> Optics:
    left, bottom, right, top = level.bounds
    density = 1 / (settings.raster_cell_size * level.scale)
    raster = np.array([left, bottom, density])
    if settings.sight == "exact":
        return Optics(seeing, np.zeros((0, 0), np.bool_), raster)
    shape = math.ceil((top - bottom) * density) + 1, math.ceil((right - left) * density) + 1
    if shape[0] * shape[1] > _MAX_RASTER_CELLS:
        raise SettingsError(
            f"{level.name}: a raster_cell_size of {settings.raster_cell_size:g} m makes {shape[0] * shape[1]:,} cells, "
            f"and the limit is {_MAX_RASTER_CELLS:,}. Raise it, or leave sight exact."
        )
    opaque = np.empty(shape, np.bool_)
    rasterise(seeing, opaque, raster)
    return Optics(seeing, opaque, raster)
