"""An `Analysis` says what a level's shape means for those who fight on it, and answers position queries."""

import math
import reprlib
from collections.abc import Collection, Iterable, Mapping
from functools import cached_property

import numpy as np
import shapely
from numpy.typing import ArrayLike
from shapely import MultiPolygon

from fieldcraft.core.checks import as_index, as_point, as_positive
from fieldcraft.core.errors import ArgumentError, suggest
from fieldcraft.levels.level import Level
from fieldcraft.levels.shapes import polygons_of
from fieldcraft.navmesh.build import compacted
from fieldcraft.navmesh.mesh import NONE
from fieldcraft.navmesh.nearest import ANY, nearest_border
from fieldcraft.navmesh.queries import cast_rays
from fieldcraft.paths.checks import as_flag, as_length, as_points
from fieldcraft.paths.navigator import Navigator
from fieldcraft.primitives.geometry import Point
from fieldcraft.primitives.tables import Floats, Ints
from fieldcraft.tactics.influences import ALLY, CLAIM, PLACE, TARGET, THREAT
from fieldcraft.tactics.players import (
    BODY_METRES,
    NEAR_METRES,
    SIGHT_METRES,
    Place,
    Player,
    as_combat,
    as_row,
    as_rows,
    as_table,
)
from fieldcraft.tactics.positioning.positions import Position, as_query, best_positions
from fieldcraft.tactics.spatial import features, highlights
from fieldcraft.tactics.spatial.build import analyse, key_places
from fieldcraft.tactics.spatial.rooms import portal_lines
from fieldcraft.tactics.spatial.scores import spots_at
from fieldcraft.tactics.spatial.spot_graph import SpotScratch, new_scratch

_APART_METRES = 6.0
_TAKEN_METRES = 2.5
_ZONE_METRES = 5.0
_USES = ("ambush", "watch", "hiding", "cover")


class Analysis:
    """The spatial analysis of a level. It is made once and kept on disk, and any number of threads may share it.

    Points and distances are in the level's units. Defaults that are given in metres follow `level.scale`.

    Args:
        ground: a level; or a Navigator, whose radius, terrain costs, doors and obstacles count as they are now.
        sight_range: how far anybody sees; 40 m by default.
        places: the points that people travel between. By default the level's bases, flag and items, and if it has
            fewer than two, eight points far apart.
        cache: whether to use the folder on disk.

    Attributes:
        level: the one that was analysed.
        sight_range: the one that was used, in the level's units.
    """

    def __init__(
        self,
        ground: Level | Navigator,
        *,
        sight_range: float | None = None,
        places: ArrayLike | None = None,
        cache: bool = True,
    ) -> None:
        if not isinstance(ground, Level | Navigator):
            raise ArgumentError(
                f"An Analysis needs a Level or a Navigator, not {reprlib.repr(ground)}. Read a file with load_level()."
            )
        nav = Navigator(ground) if isinstance(ground, Level) else ground
        self.level = level = nav.level
        reach = SIGHT_METRES * level.scale if sight_range is None else as_positive(sight_range, "sight_range")
        self.sight_range = as_length(reach, "sight_range")
        self._places = key_places(level) if places is None else as_points(places, "places")
        standing, self._radius = nav._standing_data(), nav.radius
        self._region, self._walking, self._seeing = standing.region, standing.compact, compacted(nav._seeing())
        self._open = nav.with_radius(0.0)._nav_data().region
        self._graph, self._layout = analyse(
            level, self._open, self._region, self._walking, self._seeing, reach, self._places, as_flag(cache, "cache")
        )
        self._scratches: list[SpotScratch] = []  # those not in use

    @cached_property
    def chokepoints(self) -> tuple[features.Chokepoint, ...]:
        """Those that the agent fits through, the busiest first."""
        gates = self._layout.portals[self._layout.portals["is_choke"]]
        spots = spots_at(self._graph, self._walking, portal_lines(gates).mean(axis=1))
        return features.chokepoints_of(gates, self._graph.spots["traffic"][spots])

    @cached_property
    def rooms(self) -> tuple[features.Room, ...]:
        """The rooms and corridors, the largest first."""
        return features.rooms_of(self._layout)

    @cached_property
    def medial_axis(self) -> tuple[features.Branch, ...]:
        """The lines midway between the walls, without the twigs that only run into corners."""
        return features.branches_of(self._layout, 16 * self.level._precision)

    @cached_property
    def spots(self) -> features.Spots:
        """The sample points, with their exposure, cover, traffic and other scores."""
        return features.spots_of(self._graph.spots, float(self._graph.frame[0].spacing))

    @cached_property
    def unreachable(self) -> MultiPolygon:
        """The ground that the agent cannot reach from the first of the places; without any, from the largest part."""
        parts = shapely.get_parts(self._region)
        marked = len(self._places) > 0
        main = parts[
            (shapely.distance(parts, shapely.Point(self._places[0])) if marked else -shapely.area(parts)).argmin()
        ]
        lost = parts[~shapely.equals_exact(parts, main)]
        reach = 1.5 * self._radius  # out to the corners that the disc's centre keeps away from
        beyond = self._open.difference(main.buffer(reach, join_style="mitre") if reach else main)
        pieces = shapely.get_parts(polygons_of(beyond))
        holding = shapely.STRtree(shapely.point_on_surface(lost)).query(pieces, "intersects")[0]
        return MultiPolygon(list(pieces[np.unique(holding)]))

    def spot_at(self, point: Place) -> int:
        """The row of `spots` that stands for a point, which is never behind a wall from it."""
        p, _ = self._footing(as_point(point, "point"))
        return int(spots_at(self._graph, self._walking, np.array([p]))[0])

    def visible_from(self, point: Place) -> Ints:
        """The rows of `spots` that are in sight of `spot_at(point)`."""
        spot = self._graph.spots[self.spot_at(point)]
        runs = self._graph.runs[spot.first_run : spot.end_run].tolist()
        return np.array([other for first, end in runs for other in range(first, end)], np.int32)

    def best_spots(self, use: str, count: int = 10, *, apart: float | None = None) -> Floats:
        """Up to `count` points for "ambush", "watch", "hiding" or "cover", best first and 6 m `apart` by default."""
        if not isinstance(use, str) or use not in _USES:
            raise ArgumentError(f"There are no spots for {reprlib.repr(use)}. {suggest(str(use), _USES)}")
        return self._best_spots(use, as_index(count, "count"), apart, among=True)

    def _best_spots(self, use: str, count: int, apart: float | None, among: ArrayLike) -> Floats:
        scores = highlights.refuge(self._graph) if use == "cover" else self._graph.spots[use].astype(float)
        gap = _APART_METRES * self.level.scale if apart is None else as_length(apart, "apart")
        return highlights.peaks(self.spots.points, np.where(among, scores, 0.0), count, gap)

    def sight_lines(self, count: int = 10) -> Floats:
        """The longest lines of sight that differ from each other, whatever the sight range, as an (n, 2, 2) array."""
        return self._sight_lines(as_index(count, "count"), self.spots.points)

    def _sight_lines(self, count: int, through: Floats) -> Floats:
        apart = max(_APART_METRES * self.level.scale, math.sqrt(self._open.area) / 12)
        return highlights.longest_lines(self._seeing, self._open, through, count, apart)

    def positions(
        self,
        around: Place,
        within: float,
        weights: Mapping[str, float],
        *,
        require: Collection[str] | Mapping[str, float] = (),
        threats: Iterable[Place | Player] = (),
        allies: Iterable[Place | Player] = (),
        taken: Iterable[Place | Player] = (),
        enemy: Place | Player | None = None,
        place: Place | None = None,
        preferred_range: float | None = None,
        shoot_range: float | None = None,
        count: int = 1,
        place_radius: float | None = None,
        combat: str = "classic",
    ) -> list[Position]:
        """The `count` best places to stand, best first; an empty list if none qualifies.

        Args:
            around: where the walk starts.
            within: the longest walk.
            weights: for the terms that matter, such as {"hidden": 2, "near": 1}. A negative one counts against.
            require: the terms that must score 1, or a dict of the least that each may score.
            threats: for "hidden", "cover", "away", and the terms about shots, such as "offence" and "under_fire".
            allies: for "allies".
            taken: where allies stand or are going, for "free" and "crossfire". Each takes up 2.5 m all round.
            enemy: for "line_of_fire", "range" and "flank".
            place: for "overlooks", "near_place" and "in_place".
            preferred_range: the distance to keep from the enemy, for "range".
            shoot_range: of the asker's weapon, for "line_of_fire" and "offence"; by default the sight range.
            place_radius: for "in_place"; 5 m by default.
            combat: "classic" or "tactical", as in a match. In the latter, the terms about shots count partial cover
                for a body of the Navigator's radius, or of 0.4 m, and find the points from which to peek.
        """
        start, face = self._footing(as_point(around, "around"))
        within, scale = as_length(within, "within"), self.level.scale
        preferred = None if preferred_range is None else as_positive(preferred_range, "preferred_range")
        query = as_query(within, weights, require, preferred, enemy=enemy, place=place)
        listed = [
            *as_rows(threats, "threats", THREAT),
            *as_rows(allies, "allies", ALLY),
            *as_rows(taken, "taken", CLAIM),
        ]
        listed += [
            as_row(p, name, kind)
            for p, name, kind in ((enemy, "enemy", TARGET), (place, "place", PLACE))
            if p is not None
        ]
        rows = as_table(listed)
        reach = self.sight_range if shoot_range is None else as_positive(shoot_range, "shoot_range")
        rows["range"][rows["kind"] == TARGET] = query["reach"] = reach
        query["place_radius"] = (
            _ZONE_METRES * scale if place_radius is None else as_length(place_radius, "place_radius")
        )
        query["radius"] = self._radius or BODY_METRES * scale
        for name, value in as_combat(combat).items():
            query[name] = value
        usual = {ALLY: NEAR_METRES * scale, CLAIM: _TAKEN_METRES * scale, PLACE: within}
        rows["range"] = [own or usual.get(kind, self.sight_range) for own, kind in rows[["range", "kind"]].tolist()]
        near = spots_at(self._graph, self._walking, np.column_stack([rows["x"], rows["y"]]))
        rows["face"] = self._graph.spots["face"][near]

        count = as_index(count, "count", least=1)
        try:
            scratch = self._scratches.pop()
        except IndexError:
            scratch = new_scratch(self._graph)
        found = best_positions(self._graph, (self._walking, self._seeing), scratch, query, start, face, rows, count)
        self._scratches.append(scratch)
        return found

    def _footing(self, point: Point) -> tuple[Point, int]:
        """The nearest point where the agent can stand, and its face."""
        face = int(cast_rays(self._walking, np.array([point]))[0][0])
        if face == NONE:
            point = nearest_border(self._walking, *point, ANY)[2]
            face = int(cast_rays(self._walking, np.array([point]))[0][0])
        return point, face

    def __repr__(self) -> str:
        chokes = np.count_nonzero(self._layout.portals["is_choke"])
        return f"<Analysis of {self.level.name!r}: {len(self._layout.rooms)} rooms, {chokes} choke points>"
