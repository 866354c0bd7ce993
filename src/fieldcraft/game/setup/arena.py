"""An `Arena` is a level made ready for play. It never changes, so all the matches on that level share it."""

from collections.abc import Sequence

import numpy as np
from shapely import MultiPolygon

from fieldcraft.brain.blackboard import PLACE
from fieldcraft.brain.context import MapData, new_map_data, with_analysis, with_ways
from fieldcraft.brain.distance_fields import distance_fields
from fieldcraft.brain.perception.vision import face_at, occluders_for
from fieldcraft.brain.settings import Settings
from fieldcraft.core.errors import ArgumentError, LevelError, suggest
from fieldcraft.crowd.mesh_set import join
from fieldcraft.game.setup.markers import Marker, Markers, nearest_in
from fieldcraft.game.setup.supplies import spread_supplies
from fieldcraft.game.setup.zones import check_zones, place_zones
from fieldcraft.game.simulation.state import FIRST_ITEM, FLAG_HOME, FLAG_NOW, ITEMS
from fieldcraft.levels.level import TEAMS, Level
from fieldcraft.navmesh.mesh import NONE, Mesh
from fieldcraft.primitives.geometry import Point
from fieldcraft.primitives.tables import Table

_MAX_ITEMS = 200
SHAPED_BY = (
    *("mode", "items", "bot_radius", "team_size", "flag_position"),
    *("pickup_distance", "return_distance", "sight", "raster_cell_size", "zone_count", "zone_radius"),
)


class Arena:
    def __init__(self, level: Level, settings: Settings, markers: Markers, mesh: Mesh, seeing: Mesh) -> None:
        """`mesh` covers the markers' ground, and `seeing` all that sight crosses."""
        self._level, self.markers, self.mesh = level, markers, mesh
        self._region = MultiPolygon([markers.ground])
        self.spans = join([self.mesh]).spans
        self.occluders = occluders_for(level, seeing, settings)

        self.items, posts = self._supplies(settings)
        rows = [self._place(marker) for marker in (*markers.bases, markers.flag, markers.flag)]
        rows += [self._place(marker, ITEMS.index(item)) for item, marker in self.items]
        rows += [self._place(Marker(point, point)) for point in posts]
        self.zones = self._zones(settings)
        rows += [self._place(zone) for zone in self.zones]
        if self.zones:
            rows[FLAG_NOW] = rows[-len(self.zones)]
        self.places: Table = np.array(rows, PLACE)
        self.spawns = self._place_teams(markers.spawns)
        # A side respawns at its spawns, but anywhere in the area of play in a deathmatch whose level marks none.
        posts = [] if self.zones else posts
        marked = [level.spawns.get(team) for team in TEAMS]
        self.respawns = self._place_teams([own or posts or markers.spawns[k] for k, own in enumerate(marked)])

        fields, self.walks = distance_fields(self.mesh, self.places)
        self._plain = new_map_data(self.mesh, self.occluders, fields)
        self._analysed: dict[float, MapData] = {}

    def map_data(self, sight_range: float | None, has_belief: bool = False) -> MapData:
        """With the spatial analysis for that range of sight; without it for None."""
        if sight_range is None:
            return self._plain
        if sight_range not in self._analysed:
            from fieldcraft.tactics.spatial.build import graph_for  # most matches never need it

            graph = graph_for(self._level, self._region, self.mesh, self.occluders.mesh, sight_range, self.key_places)
            self._analysed[sight_range] = with_analysis(self._plain, graph)
        if has_belief and not self._analysed[sight_range].ways.size:
            self._analysed[sight_range] = with_ways(self._analysed[sight_range], self.places)
        return self._analysed[sight_range]

    @property
    def key_places(self) -> list[Point]:
        """The bases, the flag and the items, or the zones in place of the flag: what bots travel between."""
        places = np.delete(self.places[: FIRST_ITEM + len(self.items)], FLAG_NOW)
        if self.zones:
            places = np.concatenate([places[:FLAG_HOME], self.places[-len(self.zones) :], places[FLAG_NOW:]])
        return list(zip(places["stand_x"].tolist(), places["stand_y"].tolist(), strict=True))

    def standing_place(self, point: Point) -> tuple[Point, int]:
        """The nearest point to `point` that bots can reach, and its face."""
        point = float(point[0]), float(point[1])
        face = face_at(self.mesh, point)
        if face == NONE:
            point = nearest_in(self.markers.ground, point)
            face = face_at(self.mesh, point)
        if face == NONE:
            raise ArgumentError(f"No bot can stand at ({point[0]:g}, {point[1]:g}). Choose a point off the wall.")
        return point, face

    def _place(self, marker: Marker, item: int = NONE) -> tuple[float, ...]:
        stand, face = self.standing_place(marker.stand)
        return (*marker.point, *stand, face, item)

    def _place_teams(self, teams: Sequence[Sequence[Point]]) -> Table:
        """[side, point]; the shorter list is repeated."""
        count = max(map(len, teams))
        points = [[team[k % len(team)] for k in range(count)] for team in teams]
        return np.array([[self._place(Marker(point, point)) for point in team] for team in points], PLACE)

    def _zones(self, settings: Settings) -> list[Marker]:
        level, radius = self._level, settings.zone_radius * self._level.scale
        if settings.mode != "hill":
            return []
        if level.zones:
            return check_zones(level, self.markers, level.zones, radius)
        return [
            Marker((x, y), (x, y)) for x, y in place_zones(level, self.markers, radius, settings.zone_count).tolist()
        ]

    def _supplies(self, settings: Settings) -> tuple[list[tuple[str, Marker]], list[Point]]:
        level, markers = self._level, self.markers
        if not settings.items and settings.mode != "deathmatch":
            return [], []
        red, blue = (base.stand for base in markers.bases)
        spread, posts = spread_supplies(level, markers.ground, red, blue, markers.flag.stand)
        if not settings.items:
            return [], [point for _, point in spread]
        if len(level.items) > _MAX_ITEMS:
            raise LevelError(f"{level.name}: it has {len(level.items)} items, and a match takes {_MAX_ITEMS} at most.")
        items = []
        for name, point in level.items or spread:
            item = {"ammo": "ammunition"}.get(name.strip().lower(), name.strip().lower())
            if item not in ITEMS:
                raise LevelError(f"{level.name}: there is no item '{name}', at {point}. {suggest(name, ITEMS)}")
            items.append((item, markers.check(point, f"the {item}", settings.pickup_distance * level.scale)))
        return items, posts
