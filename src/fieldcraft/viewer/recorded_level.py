"""Builds the navmeshes of the level that a recording was played on, since a replay file holds none."""

import abc
from collections.abc import Sequence
from functools import cached_property

import numpy as np
import shapely
from shapely import MultiPolygon

from fieldcraft.game.setup.markers import nearest_in
from fieldcraft.levels.level import Level
from fieldcraft.levels.shapes import merged, polygons_of
from fieldcraft.navmesh.build import build_mesh, compacted
from fieldcraft.navmesh.bvh_rays import clear_shares
from fieldcraft.navmesh.faces import standing_place
from fieldcraft.navmesh.mesh import Mesh
from fieldcraft.navmesh.queries import cast_rays
from fieldcraft.navmesh.surfaces import offset, seeing_region, walking_mesh, walking_region
from fieldcraft.paths.field_dstar.route import field_spacing
from fieldcraft.primitives.tables import Floats
from fieldcraft.replay.recording import Recording
from fieldcraft.scenes.points import Coordinates
from fieldcraft.scenes.scene import Scene
from fieldcraft.tactics.occluders import CROUCHED_EYE_METRES, EYE_METRES, Occluders, occluders_of
from fieldcraft.tactics.spatial.build import analyse
from fieldcraft.tactics.spatial.inputs import NO_LINK_ROWS, AnalysisInputs, flat_inputs, scene_inputs
from fieldcraft.tactics.spatial.rooms import RoomGraph
from fieldcraft.tactics.spatial.spot_graph import SpotGraph

# A level beyond either limit is meshed and analysed only round the action, or its page would run to many megabytes.
_MOST_CORNERS, _MOST_SQUARE_METRES = 20_000, 100_000
_TILE_METRES = 32  # that part is whole tiles, so that matches on one level share an analysis
_SAMPLES = 200  # of the places where bots stood


class RecordedLevel(abc.ABC):
    """Points are in the inner frame."""

    level: Level | Scene
    is_cropped = False

    def __init__(self, recording: Recording) -> None:
        self.recording, self.level, self.settings = recording, recording.level, recording.header["settings"]
        self.sight_range = self.settings["sight_range"] * self.level.scale
        self.radius = self.settings["bot_radius"] * self.level.scale

    @property
    @abc.abstractmethod
    def inputs(self) -> AnalysisInputs: ...

    @abc.abstractmethod
    def standing_places(self) -> Sequence[Coordinates]: ...

    @abc.abstractmethod
    def sight_lengths(self, feet: Floats, is_crouching: bool, ways: Floats) -> Floats:
        """How far a bot sees along each of some level unit vectors."""

    def analysis(self) -> tuple[SpotGraph, RoomGraph]:
        sight_range = max(self.sight_range, self.level.scale)  # bots may be blind, but an analysis cannot be
        return analyse(self.inputs, sight_range, self.standing_places())

    def action(self, margin: float) -> tuple[float, float, float, float]:
        """The box round all that the bots did and planned."""
        places = np.reshape(self.places, (-1, len(self.recording.axes)))
        x, y = np.concatenate([self._trodden(), self.recording.points("waypoints"), places]).T[:2]
        return x.min() - margin, y.min() - margin, x.max() + margin, y.max() + margin

    def _trodden(self, bots: slice = slice(None)) -> Floats:
        """Where those bots stood while they were in the game; if none ever was, a point of the floor."""
        points = self.recording.points("frames")[:, bots][self.recording.frames["health"][:, bots] > 0]
        if len(points):
            return points
        if isinstance(self.level, Scene):
            return np.asarray(self.level._surface[0][0])
        return shapely.get_coordinates(self.level.walkable.representative_point())

    @property
    def places(self) -> list[Coordinates]:
        header = self.recording.header
        points = [
            *(header["bases"] or ()),
            header["flag"],
            *header["zones"],
            *(item["position"] for item in header["items"]),
        ]
        return [tuple(point) for point in points if point]

    def _occluders(self, seeing: Mesh | None) -> Occluders:
        eyes = self.settings.get("eye_height", EYE_METRES), self.settings.get("crouch_height", CROUCHED_EYE_METRES)
        return occluders_of(self.level, seeing, *eyes)


class RecordedFlatLevel(RecordedLevel):
    level: Level

    def __init__(self, recording: Recording) -> None:
        super().__init__(recording)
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

    @cached_property
    def open(self) -> MultiPolygon:
        """From wall to wall."""
        return self._cropped(walking_region(self.level, 0.0, self._blocked))

    @cached_property
    def region(self) -> MultiPolygon:
        """Where the bots' centres could go. Links, or a squad's game, may put them in several separate parts."""
        trodden = self._trodden(slice(self.recording.frames["x"].shape[1] // 2))
        samples = shapely.points(np.random.default_rng(0).choice(trodden, _SAMPLES))
        parts = shapely.get_parts(offset(self.open, -self.radius) or self.open)
        ends = shapely.points(np.reshape([(link.start, link.end) for link in self.level.links], (-1, 2)))
        return MultiPolygon(
            list(parts[np.unique(shapely.STRtree(parts).nearest(np.append(np.asarray(samples), np.asarray(ends))))])
        )

    @cached_property
    def seeing(self) -> Mesh:
        region = seeing_region(self.level, self._blocked)
        return build_mesh(self.open if region is self.level.walkable else self._cropped(region), self.level._precision)

    @cached_property
    def inputs(self) -> AnalysisInputs:
        walking = walking_mesh(self.level, self.region, field_spacing(self.region))
        return flat_inputs(self.level, self.open, self.region, walking, self._occluders(self.seeing))

    def standing_places(self) -> Sequence[Coordinates]:
        return [nearest_in(self.region, (x, y)) for x, y in self.places]

    def sight_lengths(self, feet: Floats, is_crouching: bool, ways: Floats) -> Floats:
        starts = np.tile(feet, (len(ways), 1))
        return cast_rays(self.seeing, starts, starts + self.sight_range * ways)[1].clip(0, self.sight_range)


class RecordedScene(RecordedLevel):
    level: Scene

    @cached_property
    def inputs(self) -> AnalysisInputs:
        scene = self.level
        radius = self.radius if len(scene._walking(self.radius).weights) else 0.0
        walking = compacted(scene._walking(radius))
        return scene_inputs(scene, scene._walking, radius, walking, self._occluders(None), NO_LINK_ROWS)

    def standing_places(self) -> Sequence[Coordinates]:
        return [standing_place(self.inputs.walking, point)[0] for point in self.places]

    def sight_lengths(self, feet: Floats, is_crouching: bool, ways: Floats) -> Floats:
        sight = self.inputs.sight
        eyes = np.tile(np.add(feet, (0.0, 0.0, sight.crouched_eye if is_crouching else sight.eye)), (len(ways), 1))
        ends = eyes + self.sight_range * np.pad(ways, ((0, 0), (0, 1)))
        return np.asarray(self.sight_range * clear_shares(sight.solids, eyes, ends))


def recorded_level(recording: Recording) -> RecordedLevel:
    return (RecordedScene if isinstance(recording.level, Scene) else RecordedFlatLevel)(recording)
