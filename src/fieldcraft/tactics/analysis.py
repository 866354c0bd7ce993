"""An `Analysis` says what a level's shape means for those who fight on it, and answers position queries."""

import math
import reprlib
from collections.abc import Collection, Iterable, Mapping
from functools import cached_property

import numpy as np
import shapely
from numpy.typing import ArrayLike, NDArray
from shapely import MultiPolygon

from fieldcraft.core.checks import as_index, as_positive
from fieldcraft.core.errors import ArgumentError, suggest
from fieldcraft.levels.level import Level
from fieldcraft.levels.shapes import polygons_of, united
from fieldcraft.navmesh.export import triangles_of
from fieldcraft.navmesh.faces import points_of, standing_place
from fieldcraft.navmesh.mesh import Mesh
from fieldcraft.paths.checks import as_flag, as_length
from fieldcraft.paths.navigator import Navigator
from fieldcraft.primitives.tables import Floats, Ints
from fieldcraft.scenes.points import inner_point, inner_points, outer_points
from fieldcraft.scenes.scene import Scene
from fieldcraft.tactics.ground import inputs_of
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
from fieldcraft.tactics.spatial.build import analyse
from fieldcraft.tactics.spatial.inputs import key_places
from fieldcraft.tactics.spatial.rooms import portal_middles
from fieldcraft.tactics.spatial.sampling import face_areas
from fieldcraft.tactics.spatial.scores import spots_at, spots_in, walks_from
from fieldcraft.tactics.spatial.spot_graph import SpotScratch, new_scratch

_APART_METRES = 6.0
_TAKEN_METRES = 2.5
_ZONE_METRES = 5.0
_USES = ("ambush", "watch", "hiding", "cover", "crouch", "high_ground")


class Analysis:
    """The spatial analysis of a level. It is made once and kept on disk, and any number of threads may share it.

    Points and distances are in the level's units. Defaults that are given in metres follow `level.scale`.

    Args:
        ground: a level, a scene, or a Navigator, whose radius, terrain, doors and the rest count as they are now.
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
        ground: Level | Scene | Navigator,
        *,
        sight_range: float | None = None,
        places: ArrayLike | None = None,
        cache: bool = True,
    ) -> None:
        if not isinstance(ground, Level | Scene | Navigator):
            raise ArgumentError(
                f"An Analysis needs a Level or a Navigator, not {reprlib.repr(ground)}. Read a file with load_level()."
            )
        nav = ground if isinstance(ground, Navigator) else Navigator(ground)
        self.level = level = nav.level
        reach = SIGHT_METRES * level.scale if sight_range is None else as_positive(sight_range, "sight_range")
        self.sight_range = as_length(reach, "sight_range")
        self._places = key_places(level) if places is None else inner_points(level, places, "places")
        self._inputs, self._radius = inputs_of(nav), nav.radius
        self._walking = self._inputs.walking
        self._graph, self._layout = analyse(self._inputs, reach, self._places, as_flag(cache, "cache"))
        self._scratches: list[SpotScratch] = []  # those not in use

    @cached_property
    def chokepoints(self) -> tuple[features.Chokepoint, ...]:
        """Those that the agent fits through, the busiest first."""
        gates = self._layout.portals[self._layout.portals["is_choke"]]
        spots = spots_at(self._graph, self._walking, portal_middles(gates, self._walking))
        return features.chokepoints_of(self.level, gates, self._graph.spots["traffic"][spots])

    @cached_property
    def rooms(self) -> tuple[features.Room, ...]:
        """The rooms and corridors, the largest first."""
        return features.rooms_of(self.level, self._layout)

    @cached_property
    def medial_axis(self) -> tuple[features.Branch, ...]:
        """The lines midway between the walls, without the twigs that only run into corners."""
        return features.branches_of(self.level, self._layout)

    @cached_property
    def spots(self) -> features.Spots:
        """The sample points, with their exposure, cover, traffic and other scores."""
        return features.spots_of(self.level, self._graph.spots, float(self._graph.frame[0].spacing))

    @cached_property
    def unreachable(self) -> MultiPolygon:
        """In plan, the ground that cannot be reached from the first of the places, or else from the largest part."""
        ground, region = self._inputs.ground, self._inputs.region
        if isinstance(ground, Mesh):
            lost = triangles_of(self._walking)[~self._is_reached[self._graph.faces["spot"]]]
            return united(np.asarray(shapely.polygons(lost)))
        parts = shapely.get_parts(region)
        is_reached = np.zeros(len(parts), bool)
        is_reached[shapely.STRtree(parts).query_nearest(shapely.points(self.spots.points[self._is_reached]))[1]] = True
        main, lost = MultiPolygon(list(parts[is_reached])), parts[~is_reached]
        reach = 1.5 * self._radius  # out to the corners that the disc's centre keeps away from
        beyond = ground.difference(main.buffer(reach, join_style="mitre") if reach else main)
        pieces = shapely.get_parts(polygons_of(beyond))
        holding = shapely.STRtree(shapely.point_on_surface(lost)).query(pieces, "intersects")[0]
        return MultiPolygon(list(pieces[np.unique(holding)]))

    @cached_property
    def _is_reached(self) -> NDArray[np.bool_]:
        """For each spot."""
        spots = self._graph.spots
        if len(self._places):
            first = self._spot_at(self._places[0])
        else:
            components = self._walking.edges["component"][3 * spots["face"]]
            first = int((components == np.bincount(components, spots["area"]).argmax()).argmax())
        return walks_from(self._graph, first) < np.inf

    def spot_at(self, point: Place) -> int:
        """The row of `spots` that stands for a point, which is never behind a wall from it."""
        return self._spot_at(inner_point(self.level, point, "point"))

    def _spot_at(self, point: Place) -> int:
        place, face = standing_place(self._walking, point)
        return int(spots_in(self._graph, np.array([face]), np.array([place]))[0])

    def visible_from(self, point: Place) -> Ints:
        """The rows of `spots` that are in sight of `spot_at(point)`."""
        spot = self._graph.spots[self.spot_at(point)]
        runs = self._graph.runs[spot.first_run : spot.end_run].tolist()
        return np.array([other for first, end in runs for other in range(first, end)], np.int32)

    def best_spots(self, use: str, count: int = 10, *, apart: float | None = None) -> Floats:
        """Up to `count` points, best first and 6 m `apart` by default.

        Args:
            use: "ambush", "watch", "hiding", "cover", "crouch" or "high_ground".
        """
        if not isinstance(use, str) or use not in _USES:
            raise ArgumentError(f"There are no spots for {reprlib.repr(use)}. {suggest(str(use), _USES)}")
        return self._best_spots(use, as_index(count, "count"), apart, among=True)

    def _best_spots(self, use: str, count: int, apart: float | None, among: ArrayLike) -> Floats:
        scores = highlights.refuge(self._graph) if use == "cover" else self._graph.spots[use].astype(float)
        gap = _APART_METRES * self.level.scale if apart is None else as_length(apart, "apart")
        return highlights.peaks(self.spots.points, np.where(among, scores, 0.0), count, gap)

    def sight_lines(self, count: int = 10) -> Floats:
        """The longest lines of sight that differ from each other, whatever the sight range: [line, end, axis]."""
        return self._sight_lines(as_index(count, "count"), among=np.ones(len(self.spots), bool))

    def _sight_lines(self, count: int, among: NDArray[np.bool_]) -> Floats:
        ground, sight, eyes = (
            self._inputs.ground,
            self._inputs.sight,
            points_of(self._graph.spots[among], self._walking),
        )
        area = float(face_areas(ground).sum()) if isinstance(ground, Mesh) else ground.area
        apart = max(_APART_METRES * self.level.scale, math.sqrt(area) / 12)
        if isinstance(ground, Mesh):
            return outer_points(self.level, highlights.longest_views(self._graph, sight, eyes, count, apart))
        return highlights.longest_lines(sight.mesh, ground, eyes, count, apart)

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
        level, within, scale = self.level, as_length(within, "within"), self.level.scale
        start, face = standing_place(self._walking, inner_point(level, around, "around"))
        preferred = None if preferred_range is None else as_positive(preferred_range, "preferred_range")
        query = as_query(within, weights, require, preferred, enemy=enemy, place=place)
        listed = [
            *as_rows(level, threats, "threats", THREAT),
            *as_rows(level, allies, "allies", ALLY),
            *as_rows(level, taken, "taken", CLAIM),
        ]
        listed += [
            as_row(level, p, name, kind)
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
        near = spots_at(self._graph, self._walking, points_of(rows, self._walking))
        rows["face"] = self._graph.spots["face"][near]

        count = as_index(count, "count", least=1)
        try:
            scratch = self._scratches.pop()
        except IndexError:
            scratch = new_scratch(self._graph)
        found = best_positions(self._graph, self._inputs, scratch, query, start[:2], face, rows, count)
        self._scratches.append(scratch)
        return found

    def __repr__(self) -> str:
        chokes = np.count_nonzero(self._layout.portals["is_choke"])
        return f"<Analysis of {self.level.name!r}: {len(self._layout.rooms)} rooms, {chokes} choke points>"
