"""A `LevelReport` holds all that is known of a level: its analysis, its balance and the results of self-play."""

from functools import cached_property
from typing import Any

import numpy as np
import shapely
from numpy.typing import ArrayLike, NDArray

from fieldcraft.brain.settings import Settings
from fieldcraft.core.errors import LevelError
from fieldcraft.game.setup.arena import Arena
from fieldcraft.game.setup.arena_cache import arena_for
from fieldcraft.levels.level import TEAMS, Level
from fieldcraft.navmesh.surfaces import walking_region
from fieldcraft.paths.navigator import Navigator
from fieldcraft.primitives.tables import Floats, Table
from fieldcraft.scenes.points import Coordinates, outer_point, outer_points
from fieldcraft.scenes.scene import Scene
from fieldcraft.tactics.analysis import Analysis
from fieldcraft.tactics.spatial.features import Chokepoint
from fieldcraft.tactics.spatial.rooms import portal_middles
from fieldcraft.tactics.spatial.scores import spots_at
from fieldcraft.viewer.map_data import chokes_within
from fieldcraft.viewer.report.balance import Balance, Measure, measure_play
from fieldcraft.viewer.report.self_play import SelfPlay

_USES_OF_HEIGHT = ("crouch", "high_ground")
USES = ("cover", "ambush", "watch", "hiding")
_EVEN = 0.4, 0.6  # a level is called fair when red's share of the wins is surely within these
_LISTED = 8


class LevelReport:
    """A level that cannot be played on is analysed all the same, and `unplayable` says why it cannot."""

    def __init__(self, level: Level | Scene, settings: Settings, team: str, matches: int) -> None:
        self.level, self.settings = level, settings
        self.arena: Arena | None = None
        self.unplayable: str | None = None
        radius = settings.bot_radius * level.scale
        try:
            self.arena = arena_for(level, settings)
        except LevelError as error:
            if not (len(level._walking(radius).weights) if isinstance(level, Scene) else walking_region(level, radius)):
                raise
            self.unplayable = str(error)
        self._nav = Navigator(level, radius)
        sight_range = max(settings.sight_range, 1.0) * level.scale
        self.analysis = Analysis(
            self._nav,
            sight_range=sight_range,
            places=outer_points(level, self.arena.key_places) if self.arena else None,
        )
        self.play = SelfPlay(self.analysis, team, settings, matches) if self.arena and matches else None

    @cached_property
    def balance(self) -> Balance | None:
        return Balance(self.analysis, self._nav, self.arena, self.settings) if self.arena else None

    @cached_property
    def measures(self) -> list[Measure]:
        return (self.balance.measures if self.balance else []) + (measure_play(self.play) if self.play else [])

    @property
    def verdict(self) -> str | None:
        """The side that is favoured, or "fair" or "unclear"; None without matches."""
        if self.play is None:
            return None
        _, low, high = self.play.share(0)
        if low > 0.5 or high < 0.5:
            return "red" if low > 0.5 else "blue"
        return "fair" if _EVEN[0] <= low and high <= _EVEN[1] else "unclear"

    @cached_property
    def reach(self) -> shapely.MultiPolygon | None:
        """Where a bot's centre can get to from a base; without bases, the largest connected part.

        None on a scene or a level with links, where only the spots tell.
        """
        if (region := self.analysis._inputs.region) is None or self.level.links:
            return None
        parts = shapely.get_parts(region)
        chosen = {shapely.distance(parts, shapely.Point(base)).argmin() for base in self.bases.values()}
        reach = shapely.MultiPolygon(list(parts[sorted(chosen or {shapely.area(parts).argmax()})]))
        shapely.prepare(reach)
        return reach

    @cached_property
    def is_reached(self) -> NDArray[np.bool_]:
        """For each spot of the analysis."""
        if self.reach is None:
            return self.analysis._is_reached
        points = shapely.points(self.analysis.spots.points)
        return np.asarray(shapely.dwithin(self.reach, points, 16 * self.level._precision))

    @cached_property
    def choke_portals(self) -> Table:
        """Those that bots can get to."""
        analysis, chokes = self.analysis, chokes_within(self.analysis._layout, self.reach)
        if self.reach is not None:
            return chokes
        return chokes[
            self.is_reached[spots_at(analysis._graph, analysis._walking, portal_middles(chokes, analysis._walking))]
        ]

    @cached_property
    def chokepoints(self) -> list[Chokepoint]:
        """Those that bots can get to, the busiest first."""
        kept = {outer_point(self.level, point) for point in portal_middles(self.choke_portals, self.analysis._walking)}
        return [choke for choke in self.analysis.chokepoints if choke.position in kept]

    @cached_property
    def sight_lines(self) -> Floats:
        return (
            self.analysis._sight_lines(_LISTED, self.is_reached)
            if self.is_reached.any()
            else np.empty((0, 2, self.analysis.spots.points.shape[1]))
        )

    @property
    def uses_of_height(self) -> list[str]:
        """The scores of spots that only a level with storeys or low walls has."""
        return [use for use in _USES_OF_HEIGHT if getattr(self.analysis.spots, use).any()]

    @cached_property
    def best_spots(self) -> dict[str, Floats]:
        spots = self.analysis.spots
        area = spots.area[self.is_reached].sum() if self.reach is None else self.reach.area
        count = int(np.clip(area / self.level.scale**2 / 500, 3, 24))
        return {
            use: self.analysis._best_spots(use, count, None, among=self.is_reached)
            for use in (*USES, *self.uses_of_height)
        }

    @cached_property
    def unreachable(self) -> list[shapely.Polygon]:
        """The largest first."""
        return sorted(self.analysis.unreachable.geoms, key=lambda part: -part.area)

    @property
    def unreachable_area(self) -> float:
        if isinstance(self.level, Scene):  # in plan, its storeys would count as one
            return float(self.analysis.spots.area[~self.is_reached].sum())
        return sum(part.area for part in self.unreachable)

    @property
    def bases(self) -> dict[str, Coordinates]:
        if self.arena is None:
            return dict(self.level.bases)
        red, blue = self.arena.bases
        return {"red": outer_point(self.level, red.point), "blue": outer_point(self.level, blue.point)}

    @property
    def flag(self) -> Coordinates | None:
        if self.settings.mode != "ctf":
            return None
        if self.arena:
            return outer_point(self.level, self.arena.flag.point)
        return self.settings.flag_position or self.level.flag

    @property
    def zones(self) -> list[Coordinates]:
        """The hill's, in the order in which they go live; none in the other modes."""
        if self.settings.mode != "hill":
            return []
        return (
            [outer_point(self.level, zone.point) for zone in self.arena.zones] if self.arena else list(self.level.zones)
        )

    @cached_property
    def zone_facts(self) -> list[dict[str, Any]]:
        """Each zone's position, and each side's run to it and time in holding it, as far as those are known."""
        columns = {"seconds_to_reach": self.balance.zone_seconds} if self.balance else {}
        if self.play and self.play.held:
            columns["seconds_held"] = np.mean(self.play.held, axis=0)
        return [
            {"position": point}
            | {f"{team}_{key}": float(columns[key][k, side]) for key in columns for side, team in enumerate(TEAMS)}
            for k, point in enumerate(self.zones)
        ]

    @property
    def placed(self) -> dict[str, Coordinates]:
        """The bases, the flag and the zones, as far as neither the level nor the settings gave them."""
        placed = {f"{team} base": point for team, point in self.bases.items() if team not in self.level.bases}
        placed |= {f"zone {k}": point for k, point in enumerate(() if self.level.zones else self.zones, 1)}
        is_marked = self.level.flag or self.settings.flag_position
        return placed if is_marked or self.flag is None else placed | {"flag": self.flag}

    @property
    def items(self) -> list[tuple[str, Coordinates]]:
        return (
            [(item, outer_point(self.level, marker.point)) for item, marker in self.arena.items] if self.arena else []
        )

    def inner(self, points: ArrayLike) -> Floats:
        """The level's points as an array, with z up on a scene."""
        if isinstance(self.level, Scene):
            return self.level._inward(np.reshape(points, (-1, 3)))
        return np.asarray(points, float).reshape(-1, 2)

    def bounds(self, points: ArrayLike, margin: float = 0.0) -> list[float]:
        """The box in plan round some of the level's points; on a scene, the first one's height follows."""
        inner = self.inner(points)
        return [*inner[:, :2].min(axis=0) - margin, *inner[:, :2].max(axis=0) + margin, *inner[0, 2:]]

    def by_room(self, values: Table) -> Floats:
        """The sum of each room's spots' values."""
        room = self.analysis.spots.room
        return np.asarray(np.bincount(room[room >= 0], values[room >= 0], len(self.analysis.rooms)), float)

    @cached_property
    def room_exposure(self) -> Floats:
        spots = self.analysis.spots
        return self.by_room(spots.area * spots.exposure) / np.maximum(self.by_room(spots.area), 1e-300)

    @cached_property
    def room_deaths(self) -> Table:
        """[side, room]; zeros without matches."""
        deaths = self.play.deaths if self.play else np.zeros((2, len(self.analysis.spots)))
        return np.array([self.by_room(side) for side in deaths], int)
