"""Measures what a level gives each side: distances, exposure, choke points and ground."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import shapely
from numpy.typing import ArrayLike

from fieldcraft.brain.link_map import costs_by_links
from fieldcraft.brain.settings import Settings
from fieldcraft.core.intervals import Z_95, wilson
from fieldcraft.game.setup.arena import Arena
from fieldcraft.navmesh.faces import faces_at, points_of
from fieldcraft.navmesh.mesh import NONE
from fieldcraft.paths.field_dstar.route import solve_field
from fieldcraft.paths.navigator import Navigator
from fieldcraft.paths.route import Route
from fieldcraft.primitives.tables import Floats
from fieldcraft.scenes.points import Coordinates, inner_points, outer_point
from fieldcraft.tactics.analysis import Analysis
from fieldcraft.tactics.spatial.rooms import portal_lines
from fieldcraft.tactics.spatial.scores import spots_at
from fieldcraft.viewer.report.self_play import SelfPlay

_TIED_SECONDS = 0.3  # ground that both sides reach within this of each other is neither's
_SAME_STOREY_METRES = 1.5
_FEWEST_MATCHES = 20  # for a mean to be taken as normally distributed


@dataclass(frozen=True)
class Measure:
    key: str
    name: str
    form: str  # formats a value
    values: tuple[float, float]
    favours: int | None  # the side, if the difference is large enough to matter

    def text(self, side: int) -> str:
        return self.form.format(self.values[side])


def _measure(key: str, name: str, form: str, values: ArrayLike, *, matters: float, less: bool = False) -> Measure:
    """`less` says that a lower value is the better."""
    red, blue = np.asarray(values, float).tolist()
    return Measure(key, name, form, (red, blue), None if abs(red - blue) < matters else int((blue < red) == less))


class Balance:
    """From the ground alone: who gets where first, and by what way."""

    def __init__(self, analysis: Analysis, nav: Navigator, arena: Arena, settings: Settings) -> None:
        self._analysis, self._arena = analysis, arena
        self._speed = settings.speed * analysis.level.scale
        self._fields = [solve_field(arena.mesh, (base.stand_x, base.stand_y), base.face) for base in arena.places[:2]]
        # The seconds by which red gets to each spot before blue.
        self.lead = self._lead(points_of(analysis._graph.spots, arena.mesh))
        self.routes: list[Floats] = []  # from each base to the flag, or to each zone in turn
        self.zone_seconds: Floats = np.zeros((0, 2))  # indexed [zone, side]: the run from the spawns
        self.measures: list[Measure] = []
        if arena.zones:
            self._measure_the_zones(nav)
        elif settings.mode == "ctf":
            self._measure_the_run(nav, settings)
        self._measure_the_ground()

    def _lead(self, points: Floats) -> Floats:
        """Of points in the inner frame; 0 where nobody gets."""
        mesh, links = self._arena.mesh, self._arena.links
        faces = faces_at(mesh, points)
        corners = mesh.edges.reshape(-1, 3)[faces]
        last_steps = np.hypot(corners["x"] - points[:, :1], corners["y"] - points[:, 1:2]) * mesh.weights[faces, None]
        red, blue = ((field[corners["vertex"]] + last_steps).min(axis=1) for field in self._fields)
        if len(links.links):
            by_links = (costs_by_links(links, base.face, slice(None))[faces] for base in self._arena.places[:2])
            red, blue = map(np.minimum, (red, blue), by_links)
        with np.errstate(invalid="ignore"):
            return np.where(faces == NONE, 0.0, np.nan_to_num(blue - red, posinf=0.0, neginf=0.0) / self._speed)

    def _exposure(self, points: ArrayLike) -> float:
        analysis = self._analysis
        found = spots_at(
            analysis._graph, analysis._walking, np.asarray(points, float)[:, : analysis.spots.points.shape[1]]
        )
        return float(analysis.spots.exposure[found].mean())

    def _ways_to(self, nav: Navigator, goal: Coordinates) -> Floats:
        """For each side: the seconds from its spawns and from its base, the way's exposure, and its choke points."""
        arena, outer = self._arena, partial(outer_point, nav.level)
        ways = [nav.path(outer(base.stand), outer(goal), snap=True, partial=True) for base in arena.bases]
        self.routes += [way.points[[0, *range(len(way.points))]] for way in ways]  # a line needs two points
        teams = [[*map(outer, team)] for team in arena.spawn_points]
        walks = [nav.paths(team, outer(goal), snap=True, partial=True).costs.mean() for team in teams]
        exposures, chokes = zip(*map(self._along, ways), strict=True)
        return np.array([np.divide(walks, self._speed), [way.cost / self._speed for way in ways], exposures, chokes])

    def _along(self, way: Route) -> tuple[float, int]:
        """The mean exposure of the legs that are walked, and the choke points that they pass."""
        level, layout = self._analysis.level, self._analysis._layout
        points = inner_points(level, way.points, "route")
        legs = np.delete(np.stack([points[:-1], points[1:]], axis=1), [link.index for link in way.links], axis=0)
        legs = legs[(legs[:, 0, :2] != legs[:, 1, :2]).any(axis=1)]
        if not len(legs):
            return self._exposure(points), 0
        samples = shapely.line_interpolate_point(
            shapely.multilinestrings(legs), np.linspace(0, 1, 200), normalized=True
        )
        gates = layout.portals[layout.portals["is_choke"]]
        passes = np.asarray(
            shapely.intersects(np.asarray(shapely.linestrings(portal_lines(gates)))[:, None], shapely.linestrings(legs))
        )
        if points.shape[1] == 3:
            nearest = np.clip(gates["z"][:, None], legs[..., 2].min(axis=1), legs[..., 2].max(axis=1))
            passes &= np.abs(nearest - gates["z"][:, None]) < _SAME_STOREY_METRES * level.scale
        return self._exposure(shapely.get_coordinates(samples, include_z=True)), int(passes.any(axis=1).sum())

    def _measure_the_zones(self, nav: Navigator) -> None:
        ways = np.array([self._ways_to(nav, zone.stand) for zone in self._arena.zones])
        self.zone_seconds, (out, _, exposures, chokes) = ways[:, 0], ways.mean(axis=0)
        self.measures += [
            _measure("seconds_to_zones", "Run to a zone", "{:.1f} s", out, matters=_noticed(out), less=True),
            _measure("route_exposure", "Exposure on the way", "{:.0%}", exposures, matters=0.08, less=True),
            _measure("route_chokepoints", "Choke points on the way", "{:.1f}", chokes, matters=2, less=True),
        ]

    def _measure_the_run(self, nav: Navigator, settings: Settings) -> None:
        out, home, exposures, chokes = self._ways_to(nav, self._arena.flag.stand)
        home /= settings.carrier_speed
        self.measures += [
            _measure("seconds_to_flag", "Run to the flag", "{:.1f} s", out, matters=_noticed(out), less=True),
            _measure("seconds_to_carry", "Carry it home", "{:.1f} s", home, matters=_noticed(home), less=True),
            _measure("route_exposure", "Exposure on the way", "{:.0%}", exposures, matters=0.08, less=True),
            _measure("route_chokepoints", "Choke points on the way", "{:.0f}", chokes, matters=2, less=True),
        ]

    def _measure_the_ground(self) -> None:
        spots, arena = self._analysis.spots, self._arena
        reached = spots.area[self.lead != 0].sum() or 1.0
        owned = [sign * self.lead > _TIED_SECONDS for sign in (1, -1)]
        ground = [spots.area[own].sum() / reached for own in owned]
        cover = [spots.area[own] @ spots.cover[own] / (spots.area[own].sum() or 1.0) for own in owned]
        spawns = [self._exposure(team) for team in arena.spawn_points]
        self.measures += [
            _measure("spawn_exposure", "Exposure at the spawns", "{:.0%}", spawns, matters=0.12, less=True),
            _measure("ground_share", "Ground reached first", "{:.0%}", ground, matters=0.1),
            _measure("ground_cover", "Cover on that ground", "{:.0%}", cover, matters=0.08),
        ]
        if arena.items:
            lead = self._lead(np.array([arena.standing_place(marker.stand)[0] for _, marker in arena.items]))
            items = [(sign * lead > _TIED_SECONDS).sum() for sign in (1, -1)]
            self.measures.append(_measure("items_first", "Items reached first", "{:.0f}", items, matters=2))


def _noticed(seconds: Floats) -> float:
    return max(0.2, 0.03 * float(seconds.mean()))


def measure_play(play: SelfPlay) -> list[Measure]:
    """A side is favoured only where chance is an unlikely cause."""
    measures = []
    for key, name, counts in (
        ("first_pickups", "First to take the flag", play.first_pickups),
        ("first_kills", "First to kill", play.first_kills),
    ):
        if counts.any():
            share = wilson(int(counts[0]), int(counts.sum()))
            red, blue = (counts / play.matches).tolist()
            favours = 0 if share.low > 0.5 else 1 if share.high < 0.5 else None
            measures.append(Measure(key, name, "{:.0%}", (red, blue), favours))
    if play.held:
        held = np.sum(play.held, axis=1)
        lead, means = held[:, 0] - held[:, 1], held.mean(axis=0).tolist()
        is_clear = len(lead) >= _FEWEST_MATCHES and abs(lead.mean()) > Z_95 * lead.std(ddof=1) / len(lead) ** 0.5
        favours = int(lead.mean() < 0) if is_clear else None
        measures.append(Measure("hill_seconds", "Hill held in a match", "{:.1f} s", (means[0], means[1]), favours))
    return measures
