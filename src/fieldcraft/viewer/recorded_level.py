"""Builds the navmeshes of the level that a recording was played on, since a replay file holds none."""

from functools import cached_property

import numpy as np
import shapely
from shapely import MultiPolygon

from fieldcraft.game.setup.markers import nearest_in
from fieldcraft.levels.shapes import merged, polygons_of
from fieldcraft.navmesh.build import build_mesh
from fieldcraft.navmesh.mesh import Mesh
from fieldcraft.navmesh.surfaces import offset, seeing_region, walking_mesh, walking_region
from fieldcraft.paths.field_dstar.route import field_spacing
from fieldcraft.primitives.geometry import Point
from fieldcraft.primitives.tables import Floats
from fieldcraft.replay.recording import Recording

# A level beyond either limit is meshed and analysed only round the action, or its page would run to many megabytes.
_MOST_CORNERS, _MOST_SQUARE_METRES = 20_000, 100_000
_TILE_METRES = 32  # that part is whole tiles, so that matches on one level share an analysis
_SAMPLES = 200  # of the places where bots stood


class RecordedLevel:
    def __init__(self, recording: Recording) -> None:
        self.recording, self.level, self.settings = recording, recording.level, recording.header["settings"]
        self.sight_range = self.settings["sight_range"] * self.level.scale
        self._blocked = [merged(door.shape, door.name) for door in self.level.doors if not door.open]
        corners, area = shapely.get_num_coordinates(self.level.walkable), self.level.area / self.level.scale**2
        self.is_cropped = bool(corners > _MOST_CORNERS or area > _MOST_SQUARE_METRES)
        if self.is_cropped:
            tile = _TILE_METRES * self.level.scale
            reach = max([self.settings["sight_range"], *(weapon["range"] for weapon in recording.header["weapons"])])
            box = np.reshape(self.action(reach * self.level.scale), (2, 2)) / tile
            self._window = shapely.box(*np.floor(box[0]) * tile, *np.ceil(box[1]) * tile)

    def _cropped(self, region: MultiPolygon) -> MultiPolygon:
        if not self.is_cropped:
            return region
        return polygons_of(shapely.intersection(region, self._window, grid_size=self.level._precision))

    def action(self, margin: float) -> tuple[float, float, float, float]:
        """The box round all that the bots did and planned."""
        planned = np.column_stack([self.recording.tables["waypoints"][axis] for axis in "xy"])
        x, y = np.concatenate([self._trodden(), planned, np.reshape(self.places, (-1, 2))]).T
        return x.min() - margin, y.min() - margin, x.max() + margin, y.max() + margin

    def _trodden(self, bots: slice = slice(None)) -> Floats:
        """Where those bots stood while they were in the game; if none ever was, a point of the floor."""
        frames = self.recording.frames
        points = np.column_stack([frames[axis][:, bots][frames["health"][:, bots] > 0] for axis in "xy"])
        return points if len(points) else shapely.get_coordinates(self.level.walkable.representative_point())

    @property
    def places(self) -> list[Point]:
        header = self.recording.header
        points = [
            *(header["bases"] or ()),
            header["flag"],
            *header["zones"],
            *(item["position"] for item in header["items"]),
        ]
        return [(point[0], point[1]) for point in points if point]

    @cached_property
    def open(self) -> MultiPolygon:
        """From wall to wall."""
        return self._cropped(walking_region(self.level, 0.0, self._blocked))

    @cached_property
    def region(self) -> MultiPolygon:
        """Where the bots' centres could go. A squad's game may put its bots in several separate parts."""
        trodden = self._trodden(slice(self.recording.frames["x"].shape[1] // 2))
        samples = shapely.points(np.random.default_rng(0).choice(trodden, _SAMPLES))
        parts = shapely.get_parts(offset(self.open, -self.settings["bot_radius"] * self.level.scale) or self.open)
        return MultiPolygon(list(parts[np.unique(shapely.STRtree(parts).nearest(samples))]))

    @cached_property
    def walking(self) -> Mesh:
        return walking_mesh(self.level, self.region, field_spacing(self.region))

    @cached_property
    def seeing(self) -> Mesh:
        return build_mesh(self._cropped(seeing_region(self.level, self._blocked)), self.level._precision)

    def standing_places(self) -> list[Point]:
        return [nearest_in(self.region, point) for point in self.places]
