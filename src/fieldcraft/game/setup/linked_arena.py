"""A `LinkedArena` is the arena of a scene, or of a flat level with links. It places the markers that the level lacks.

A way there may differ from the way back, so places are compared by the cost of both.
"""

import math
import warnings
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from fieldcraft.brain.perception.vision import occluders_for
from fieldcraft.brain.settings import Settings
from fieldcraft.core.errors import LevelError
from fieldcraft.game.setup.arena import Arena, marked_items
from fieldcraft.game.setup.distance_map import ROOMY, norms
from fieldcraft.game.setup.linked_ground import LinkedGround
from fieldcraft.game.setup.markers import SPARE_SPAWNS, Marker
from fieldcraft.game.setup.placing import APART
from fieldcraft.game.setup.supplies import AREA_METRES, spread_pairs
from fieldcraft.game.setup.zones import OPEN, Sites, choose_zones, thinned
from fieldcraft.levels.level import TEAMS, Level
from fieldcraft.levels.reading.source_file import LevelWarning
from fieldcraft.navmesh.build import compacted
from fieldcraft.navmesh.mesh import NONE
from fieldcraft.paths.navigator import Navigator
from fieldcraft.primitives.geometry import Point3
from fieldcraft.primitives.tables import Floats, Ints
from fieldcraft.scenes.points import Coordinates, inner_point, outer_point
from fieldcraft.scenes.scene import Scene
from fieldcraft.tactics.ground import screened
from fieldcraft.tactics.spatial.inputs import AnalysisInputs

_ELBOW = 2.5  # radii between two spawns
_EVEN = 0.5  # radii of a zone, by which one side may be nearer to one that counts as even
_CLEAR_METRES = 15.0  # of walking from any spawn, which a placed flag is worth moving for


class LinkedArena(Arena):
    def __init__(self, level: Level | Scene, settings: Settings) -> None:
        self.level, self._settings, self._left_out = level, settings, list[str]()
        spawns = [[self._inner(point) for point in level.spawns.get(team, ())] for team in TEAMS]
        flag = settings.flag_position or level.flag
        if settings.flag_position:
            inner_point(level, settings.flag_position, "flag_position")
        others = [*level.bases.values(), *([flag] if flag else []), *level.zones, *(at for _, at in level.items)]
        nav = Navigator(level, settings.bot_radius * level.scale)
        self._ground = ground = LinkedGround(nav, [*spawns[0], *spawns[1]], [*map(self._inner, others)])
        self.mesh, self.links, self.walk_error = ground.mesh, ground.links, ground.spacing
        if isinstance(level, Level):
            self.occluders = occluders_for(level, compacted(nav._seeing()), settings)
        else:
            self.occluders = screened(occluders_for(level, None, settings), nav._changes)

        is_ctf, spawns = settings.mode == "ctf", [self._usable_spawns(own) for own in spawns]
        self.bases = self._bases(
            [self._marked(level.bases.get(team), f"{team}'s base", is_ctf) for team in TEAMS], spawns
        )
        self._trips = [self._round_trips(base.stand) for base in self.bases]
        starts = [self._starts(side, spawns) for side in range(2)]
        self.flag = self._marked(flag, "the flag", is_ctf) or self._midway(starts)
        openings = [self._opening(side, starts[side]) for side in range(2)]
        self.items, posts = self._supplies()
        self.zones = self._zones(openings) if settings.mode == "hill" else []
        # Spawns that both sides share lie all over the level, which suits only a deathmatch.
        is_shared = settings.mode != "deathmatch" and bool(set(spawns[0]) & set(spawns[1]))
        anywhere = [] if self.zones else posts
        respawns = [near if is_shared else own or anywhere or near for own, near in zip(spawns, openings, strict=True)]
        self._lay_out(posts, openings, respawns)
        if self._left_out:
            listed = "; ".join([*dict.fromkeys(self._left_out)][:4]) + ("; and more" if len(self._left_out) > 4 else "")
            warnings.warn(f"{level.name}: bots cannot reach these, so they are left out: {listed}.", LevelWarning, 2)

    def standing_place(self, point: Sequence[float]) -> tuple[Point3, int]:
        return self._ground.standing_place(point)

    def analysis_inputs(self) -> AnalysisInputs:
        return self._ground.analysis_inputs(self.occluders)

    def _place(self, marker: Marker, item: int = NONE) -> tuple[float, ...]:
        return super()._place(Marker(marker.stand, marker.stand), item)

    def _inner(self, point: Coordinates) -> Point3:
        return inner_point(self.level, point, "a marker")

    def _where(self, point: Sequence[float]) -> str:
        return "({})".format(", ".join(f"{value:.6g}" for value in outer_point(self.level, point)))

    def _marked(self, given: Coordinates | None, what: str, is_needed: bool) -> Marker | None:
        """None if there is none, or if bots cannot reach it and the match can do without."""
        if given is None:
            return None
        point, ground = self._inner(given), self._ground
        if (face := ground.face_under(point)) != NONE and ground.is_main[face]:
            return Marker(point, ground.standing_place(point)[0])
        if is_needed:
            nearest = ground.spots[self._main[norms(ground.spots[self._main] - point).argmin()]]
            raise LevelError(
                f"{self.level.name}: no way leads to {what} at {self._where(point)} and back, for a bot of radius "
                f"{self._settings.bot_radius:g} m. Bots can reach {self._where(nearest)}; move it there, or add a link."
            )
        self._left_out.append(f"{what} at {self._where(point)}")
        return None

    def _usable_spawns(self, points: list[Point3]) -> list[Point3]:
        lost = [point for point in points if self._ground.face_under(point) == NONE]
        self._left_out += [f"the spawn at {self._where(point)}" for point in lost]
        return [self.standing_place(point)[0] for point in points if point not in lost]

    @cached_property
    def _main(self) -> Ints:
        return np.flatnonzero(self._ground.is_main).astype(np.int32)

    @cached_property
    def _room(self) -> Floats:
        """The metres round the middle of each main face, up to what counts as roomy."""
        return np.asarray(ROOMY * self._ground.reaches(self._main, ROOMY * self.level.scale).min(axis=1))

    def _round_trips(self, point: Sequence[float]) -> Floats:
        """Half the cost of the way to each main face and back, in metres."""
        return np.asarray(np.add(*self._ground.costs(point))[self._main] / (2 * self.level.scale))

    def _spot(self, scores: Floats) -> Marker:
        point = tuple(self._ground.spots[self._main[scores.argmax()]].tolist())
        return Marker(point, point)

    def _bases(self, marked: list[Marker | None], spawns: list[list[Point3]]) -> tuple[Marker, Marker]:
        """A missing one is by the side's own spawns, or else far from the other."""
        if not set(spawns[0]) & set(spawns[1]):
            for side in (side for side in range(2) if spawns[side] and not marked[side]):
                marked[side] = self._spot(
                    self._room - self._ground.costs(spawns[side][0])[0][self._main] / self.level.scale
                )
        red, blue = marked
        red = red or self._far_from(
            blue or self._spot(self._room - 0.01 * self._off_centre()), APART if blue else APART / 2
        )
        return red, blue or self._far_from(red, APART)

    def _off_centre(self) -> Floats:
        spots = self._ground.spots[self._main]
        return norms(spots - spots.mean(axis=0)) / self.level.scale

    def _far_from(self, marker: Marker, limit: float) -> Marker:
        trips = self._round_trips(marker.stand)
        return self._spot(0.2 * np.minimum(trips, 2 * limit - trips) + self._room)

    def _midway(self, starts: list[list[Point3]]) -> Marker:
        """Equally far from the bases. Spawns may lie anywhere, so a flag to be fetched also evens the race for it."""
        red, blue = self._trips
        scores = self._room - np.abs(red - blue) - 0.15 * (red + blue)
        if self._settings.mode == "ctf" and any(starts):
            red, blue = (self._first_arrivals(base, own) for base, own in zip(self.bases, starts, strict=True))
            scores += 2 * np.minimum(np.minimum(red, blue), _CLEAR_METRES) - 0.5 * np.abs(red - blue)
        return self._spot(scores)

    def _first_arrivals(self, base: Marker, starts: list[Point3]) -> Floats:
        """The metres to each main face from where a side's nearest bot may begin."""
        points = starts if len(starts) >= self._settings.team_size else [*starts, base.stand]
        return np.asarray(np.min([self._ground.costs(at)[0][self._main] for at in points], axis=0) / self.level.scale)

    def _starts(self, side: int, spawns: list[list[Point3]]) -> list[Point3]:
        """A side's spawns, but of shared ones only its nearer half."""
        ground = self._ground
        own, other = (ground.costs(self.bases[k].stand)[1] for k in (side, 1 - side))
        shared = sorted(set(spawns[0]) & set(spawns[1]))
        shared.sort(key=lambda point: own[face := ground.standing_place(point)[1]] - other[face])
        return [point for point in spawns[side] if point not in shared[len(shared) // 2 :]]

    def _opening(self, side: int, starts: list[Point3]) -> list[Coordinates]:
        """Where a side begins: at its `starts`, and then on the ground by its base."""
        settings, ground = self._settings, self._ground
        own, chosen = ground.costs(self.bases[side].stand)[1], list[Coordinates](starts)
        wanted = max(settings.team_size, len(chosen)) if chosen else math.ceil(SPARE_SPAWNS * settings.team_size)
        elbow = _ELBOW * settings.bot_radius * self.level.scale
        reach = settings.pickup_distance * self.level.scale + elbow if settings.mode == "ctf" else 0.0
        for face in self._main[np.argsort(own[self._main], kind="stable")].tolist():
            if len(chosen) >= wanted:
                break
            point = tuple(ground.spots[face].tolist())
            if math.dist(point, self.flag.stand) >= reach and all(math.dist(point, at) >= elbow for at in chosen):
                chosen.append(point)
        if len(chosen) < settings.team_size:
            beyond = f", out of reach of the flag ({settings.pickup_distance:g} m)" if reach else ""
            remedy = "Lower team_size." if chosen else "The level is too small for this mode, or its scale is wrong."
            raise LevelError(f"{self.level.name}: there is room for only {len(chosen)} bots a side{beyond}. {remedy}")
        return chosen

    @cached_property
    def _in_play(self) -> Ints:
        """Those of the main faces that make up the area of play."""
        through = np.add(*self._trips)
        return np.flatnonzero(through <= max(AREA_METRES, 1.1 * through.min())).astype(np.int32)

    def _supplies(self) -> tuple[list[tuple[str, Marker]], list[Coordinates]]:
        if not self._settings.items and self._settings.mode != "deathmatch":
            return [], []
        inside, scale = self._in_play, self.level.scale
        red, blue = (trips[inside] * scale for trips in self._trips)
        spots, bases = self._ground.spots[self._main[inside]], [base.stand for base in self.bases]
        spread, posts = spread_pairs(spots, self._room[inside], red, blue, bases)
        if not self._settings.items:
            return [], [point for _, point in spread]
        marked = [(item, self._marked(point, f"the {item}", False)) for item, point in marked_items(self.level)]
        return [(item, at) for item, at in marked if at] or [(item, Marker(at, at)) for item, at in spread], posts

    def _zones(self, openings: list[list[Coordinates]]) -> list[Marker]:
        if self.level.zones:
            marked = (self._marked(point, f"zone {number}", True) for number, point in enumerate(self.level.zones, 1))
            return [zone for zone in marked if zone]
        ground, faces, radius = self._ground, self._main[self._in_play], self._settings.zone_radius * self.level.scale
        red, blue = (np.mean([ground.costs(at)[0][faces] for at in own[:8]], axis=0) / radius for own in openings)
        sites = Sites(ground.spots[faces], (ground.reaches(faces, radius) ** 2).mean(axis=1), blue - red, red + blue)
        sites = sites.take(sites.openness >= min(OPEN, float(np.quantile(sites.openness, 0.6))))
        even = sites.take(np.abs(sites.lead) <= np.abs(sites.lead).min() + _EVEN)
        kinds = even, even, thinned(sites.take(sites.lead >= 0)), thinned(sites.take(sites.lead <= 0))
        centres = choose_zones(kinds, np.concatenate(openings), radius, self._settings.zone_count, False)
        return [Marker(centre, centre) for centre in map(tuple, centres.tolist())]
