"""A `LevelReport` holds all that is known of a level: its analysis, its balance and the results of self-play."""

from functools import cached_property
from typing import Any

import numpy as np
import shapely
from numpy.typing import NDArray

from fieldcraft.brain.settings import Settings
from fieldcraft.core.errors import LevelError
from fieldcraft.game.setup.arena import Arena
from fieldcraft.game.setup.arena_cache import arena_for
from fieldcraft.levels.level import TEAMS, Level
from fieldcraft.navmesh.surfaces import walking_region
from fieldcraft.paths.navigator import Navigator
from fieldcraft.primitives.geometry import Point
from fieldcraft.primitives.tables import Floats, Table
from fieldcraft.tactics.analysis import Analysis
from fieldcraft.tactics.spatial.features import Chokepoint
from fieldcraft.viewer.report.balance import Balance, Measure, measure_play
from fieldcraft.viewer.report.self_play import SelfPlay

USES = ("cover", "ambush", "watch", "hiding")
_EVEN = 0.4, 0.6  # a level is called fair when red's share of the wins is surely within these
_LISTED = 8


class LevelReport:
    """A level that cannot be played on is analysed all the same, and `unplayable` says why it cannot."""

    def __init__(self, level: Level, settings: Settings, team: str, matches: int) -> None:
        self.level, self.settings = level, settings
        self.arena: Arena | None = None
        self.unplayable: str | None = None
        try:
            self.arena = arena_for(level, settings)
        except LevelError as error:
            if walking_region(level, settings.bot_radius * level.scale).is_empty:
                raise
            self.unplayable = str(error)
        self._nav = Navigator(level, settings.bot_radius * level.scale)
        sight_range = max(settings.sight_range, 1.0) * level.scale
        self.analysis = Analysis(
            self._nav, sight_range=sight_range, places=self.arena.key_places if self.arena else None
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
    def reach(self) -> shapely.MultiPolygon:
        """Where a bot's centre can get to from a base; without bases, the largest connected part."""
        parts = shapely.get_parts(self.analysis._inputs.region)
        chosen = {shapely.distance(parts, shapely.Point(base)).argmin() for base in self.bases.values()}
        reach = shapely.MultiPolygon(list(parts[sorted(chosen or {shapely.area(parts).argmax()})]))
        shapely.prepare(reach)
        return reach

    @cached_property
    def is_reached(self) -> NDArray[np.bool_]:
        """For each spot of the analysis."""
        points = shapely.points(self.analysis.spots.points)
        return np.asarray(shapely.dwithin(self.reach, points, 16 * self.level._precision))

    @cached_property
    def chokepoints(self) -> list[Chokepoint]:
        """Those that bots can get to, the busiest first."""
        return [choke for choke in self.analysis.chokepoints if self.reach.intersects(shapely.LineString(choke.ends))]

    @cached_property
    def sight_lines(self) -> Floats:
        return self.analysis._sight_lines(_LISTED, self.is_reached) if self.is_reached.any() else np.empty((0, 2, 2))

    @cached_property
    def best_spots(self) -> dict[str, Floats]:
        count = int(np.clip(self.reach.area / self.level.scale**2 / 500, 3, 24))
        return {use: self.analysis._best_spots(use, count, None, among=self.is_reached) for use in USES}

    @cached_property
    def unreachable(self) -> list[shapely.Polygon]:
        """The largest first."""
        return sorted(self.analysis.unreachable.geoms, key=lambda part: -part.area)

    @property
    def bases(self) -> dict[str, Point]:
        if self.arena is None:
            return dict(self.level.bases)
        red, blue = self.arena.bases
        return {"red": red.point, "blue": blue.point}

    @property
    def flag(self) -> Point | None:
        if self.settings.mode != "ctf":
            return None
        return self.arena.flag.point if self.arena else self.settings.flag_position or self.level.flag

    @property
    def zones(self) -> list[Point]:
        """The hill's, in the order in which they go live; none in the other modes."""
        if self.settings.mode != "hill":
            return []
        return [zone.point for zone in self.arena.zones] if self.arena else list(self.level.zones)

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
    def placed(self) -> dict[str, Point]:
        """The bases, the flag and the zones, as far as neither the level nor the settings gave them."""
        placed = {f"{team} base": point for team, point in self.bases.items() if team not in self.level.bases}
        placed |= {f"zone {k}": point for k, point in enumerate(() if self.level.zones else self.zones, 1)}
        is_marked = self.level.flag or self.settings.flag_position
        return placed if is_marked or self.flag is None else placed | {"flag": self.flag}

    @property
    def items(self) -> list[tuple[str, Point]]:
        return [(item, marker.point) for item, marker in self.arena.items] if self.arena else []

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
