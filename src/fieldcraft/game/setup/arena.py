"""An `Arena` is a level made ready for play. It never changes, so all the matches on that level share it."""

import abc
import math
from collections.abc import Sequence

import numpy as np

from fieldcraft.brain.blackboard import PLACE
from fieldcraft.brain.context import MapData, new_map_data, with_analysis, with_ways
from fieldcraft.brain.distance_fields import distance_fields
from fieldcraft.brain.link_map import NO_LINKS, LinkMap
from fieldcraft.core.errors import LevelError, suggest
from fieldcraft.crowd.mesh_set import join
from fieldcraft.game.setup.markers import Marker
from fieldcraft.game.simulation.state import FIRST_ITEM, FLAG_HOME, FLAG_NOW, ITEMS
from fieldcraft.levels.level import Level
from fieldcraft.navmesh.faces import axes_of
from fieldcraft.navmesh.mesh import NONE, Mesh
from fieldcraft.primitives.geometry import Point3
from fieldcraft.primitives.tables import Floats, Table
from fieldcraft.scenes.points import Coordinates
from fieldcraft.scenes.scene import Scene
from fieldcraft.tactics.occluders import Occluders
from fieldcraft.tactics.spatial.inputs import AnalysisInputs

_MAX_ITEMS = 200
SHAPED_BY = (
    *("mode", "items", "bot_radius", "team_size", "flag_position", "eye_height", "crouch_height"),
    *("pickup_distance", "return_distance", "sight", "raster_cell_size", "zone_count", "zone_radius"),
)


class Arena(abc.ABC):
    """A subclass finds the ground and the markers, in the inner frame, and then calls `_lay_out`."""

    level: Level | Scene
    mesh: Mesh
    occluders: Occluders
    bases: tuple[Marker, Marker]
    flag: Marker
    items: list[tuple[str, Marker]]
    zones: list[Marker]
    links: LinkMap = NO_LINKS
    walk_error = math.inf  # as in the situation

    @abc.abstractmethod
    def standing_place(self, point: Sequence[float]) -> tuple[Point3, int]:
        """The nearest point to `point` that bots can reach, and its face."""

    @abc.abstractmethod
    def analysis_inputs(self) -> AnalysisInputs: ...

    def _lay_out(
        self,
        posts: Sequence[Coordinates],
        spawns: Sequence[Sequence[Coordinates]],
        respawns: Sequence[Sequence[Coordinates]],
    ) -> None:
        """`posts` are for patrols, and the others hold a list for each side."""
        self.spans = join([self.mesh]).spans
        rows = [self._place(marker) for marker in (*self.bases, self.flag, self.flag)]
        rows += [self._place(marker, ITEMS.index(item)) for item, marker in self.items]
        rows += [self._place(Marker(point, point)) for point in posts]
        rows += [self._place(zone) for zone in self.zones]
        if self.zones:
            rows[FLAG_NOW] = rows[-len(self.zones)]
        self.places: Table = np.array(rows, PLACE)
        self.spawn_points = spawns
        self.spawns, self.respawns = self._place_teams(spawns), self._place_teams(respawns)
        fields, self.walks = distance_fields(self.mesh, self.places, self.links)
        self._plain = new_map_data(self.mesh, self.occluders, fields, self.links)
        self._analysed: dict[float, MapData] = {}

    def map_data(self, sight_range: float | None, has_belief: bool = False) -> MapData:
        """With the spatial analysis for that range of sight; without it for None."""
        if sight_range is None:
            return self._plain
        if sight_range not in self._analysed:
            from fieldcraft.tactics.spatial.build import analyse  # most matches never need it

            graph, _ = analyse(self.analysis_inputs(), sight_range, self.key_places)
            self._analysed[sight_range] = with_analysis(self._plain, graph)
        if has_belief and not self._analysed[sight_range].ways.size:
            self._analysed[sight_range] = with_ways(self._analysed[sight_range], self.places)
        return self._analysed[sight_range]

    @property
    def key_places(self) -> Floats:
        """The bases, the flag and the items, or the zones in place of the flag: what bots travel between."""
        places = np.delete(self.places[: FIRST_ITEM + len(self.items)], FLAG_NOW)
        if self.zones:
            places = np.concatenate([places[:FLAG_HOME], self.places[-len(self.zones) :], places[FLAG_NOW:]])
        return np.column_stack([places["stand_x"], places["stand_y"], places["z"]][: len(axes_of(self.mesh))])

    def _place(self, marker: Marker, item: int = NONE) -> tuple[float, ...]:
        (x, y, z), face = self.standing_place(marker.stand)
        return (*marker.point[:2], z, x, y, face, item)

    def _place_teams(self, teams: Sequence[Sequence[Coordinates]]) -> Table:
        """[side, point]; the shorter list is repeated."""
        count = max(map(len, teams))
        points = [[team[k % len(team)] for k in range(count)] for team in teams]
        return np.array([[self._place(Marker(point, point)) for point in team] for team in points], PLACE)


def marked_items(level: Level | Scene) -> list[tuple[str, Coordinates]]:
    """The level's own, under the game's names."""
    if len(level.items) > _MAX_ITEMS:
        raise LevelError(f"{level.name}: it has {len(level.items)} items, and a match takes {_MAX_ITEMS} at most.")
    items: list[tuple[str, Coordinates]] = []
    for name, point in level.items:
        item = {"ammo": "ammunition"}.get(name.strip().lower(), name.strip().lower())
        if item not in ITEMS:
            raise LevelError(f"{level.name}: there is no item '{name}', at {point}. {suggest(name, ITEMS)}")
        items.append((item, point))
    return items
