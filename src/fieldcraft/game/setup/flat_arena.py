"""A `FlatArena` is the arena of a flat level without links, whose ground is one polygon."""

from collections.abc import Sequence

from shapely import MultiPolygon

from fieldcraft.brain.perception.vision import face_at, occluders_for
from fieldcraft.brain.settings import Settings
from fieldcraft.core.errors import ArgumentError
from fieldcraft.game.setup.arena import Arena, marked_items
from fieldcraft.game.setup.markers import Marker, Markers, nearest_in, shut_doors
from fieldcraft.game.setup.supplies import spread_supplies
from fieldcraft.game.setup.zones import check_zones, place_zones
from fieldcraft.levels.level import TEAMS, Level
from fieldcraft.navmesh.mesh import NONE, Mesh
from fieldcraft.navmesh.surfaces import walking_region
from fieldcraft.primitives.geometry import Point3
from fieldcraft.scenes.points import Coordinates
from fieldcraft.tactics.spatial.inputs import AnalysisInputs, flat_inputs


class FlatArena(Arena):
    level: Level

    def __init__(self, level: Level, settings: Settings, markers: Markers, mesh: Mesh, seeing: Mesh) -> None:
        """`mesh` covers the markers' ground, and `seeing` all that sight crosses."""
        self.level, self.markers, self.mesh = level, markers, mesh
        self.bases, self.flag, self.occluders = markers.bases, markers.flag, occluders_for(level, seeing, settings)
        self.items, posts = self._supplies(settings)
        self.zones = self._zones(settings)
        # A side respawns at its spawns, but anywhere in the area of play in a deathmatch whose level marks none.
        anywhere = [] if self.zones else posts
        respawns = [level.spawns.get(team) or anywhere or own for team, own in zip(TEAMS, markers.spawns, strict=True)]
        self._lay_out(posts, markers.spawns, respawns)

    def standing_place(self, point: Sequence[float]) -> tuple[Point3, int]:
        p = float(point[0]), float(point[1])
        face = face_at(self.mesh, p)
        if face == NONE:
            p = nearest_in(self.markers.ground, p)
            face = face_at(self.mesh, p)
        if face == NONE:
            raise ArgumentError(f"No bot can stand at ({p[0]:g}, {p[1]:g}). Choose a point off the wall.")
        return (*p, 0.0), face

    def analysis_inputs(self) -> AnalysisInputs:
        ground = walking_region(self.level, 0.0, shut_doors(self.level))
        return flat_inputs(self.level, ground, MultiPolygon([self.markers.ground]), self.mesh, self.occluders)

    def _zones(self, settings: Settings) -> list[Marker]:
        level, radius = self.level, settings.zone_radius * self.level.scale
        if settings.mode != "hill":
            return []
        if level.zones:
            return check_zones(level, self.markers, level.zones, radius)
        return [
            Marker((x, y), (x, y)) for x, y in place_zones(level, self.markers, radius, settings.zone_count).tolist()
        ]

    def _supplies(self, settings: Settings) -> tuple[list[tuple[str, Marker]], list[Coordinates]]:
        level, markers = self.level, self.markers
        if not settings.items and settings.mode != "deathmatch":
            return [], []
        red, blue = (base.stand for base in markers.bases)
        spread, posts = spread_supplies(level, markers.ground, red, blue, markers.flag.stand)
        if not settings.items:
            return [], [point for _, point in spread]
        reach = settings.pickup_distance * level.scale
        return [(item, markers.check(at, f"the {item}", reach)) for item, at in marked_items(level) or spread], posts
