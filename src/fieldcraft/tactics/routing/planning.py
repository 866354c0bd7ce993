"""This module plans under tactical costs: it weighs the navmesh, searches it, and adds detours for items."""

import math
from array import array
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from fieldcraft.jit.decorators import interpreted
from fieldcraft.levels.level import Level
from fieldcraft.navmesh.mesh import Mesh
from fieldcraft.navmesh.places import Location
from fieldcraft.navmesh.queries import snapped
from fieldcraft.navmesh.raycast import GRAZE
from fieldcraft.navmesh.sight import Sight
from fieldcraft.paths.astar.edges import edge_planner
from fieldcraft.paths.field_dstar.planner import FieldPlanner, field_planner
from fieldcraft.paths.layers import CostLayer, layer_factors
from fieldcraft.paths.nav_data import NavData
from fieldcraft.paths.route import Route, Routes, Status
from fieldcraft.primitives.tables import Floats, Ints
from fieldcraft.scenes.points import Coordinates
from fieldcraft.tactics.ground import plain_inputs, plain_sight, sight_of
from fieldcraft.tactics.influences import ALLY, THREAT
from fieldcraft.tactics.players import SIGHT_METRES, Player, as_rows, as_table
from fieldcraft.tactics.routing.costs import CONSIDERATIONS, WEIGHTING, calm_factors, detour_rate
from fieldcraft.tactics.routing.guided_search import GuidedPlanner
from fieldcraft.tactics.routing.influence_map import InfluenceMap
from fieldcraft.tactics.routing.inspection import SceneLookout, exposure_along, price
from fieldcraft.tactics.routing.thick_line import search_edges
from fieldcraft.tactics.spatial.build import analyse
from fieldcraft.tactics.spatial.inputs import key_places
from fieldcraft.tactics.spatial.scores import spots_at
from fieldcraft.tactics.spatial.spot_graph import SpotGraph

_REACH_METRES = 0.5  # beyond its radius, how far an agent reaches for an item
_CALM_KEPT = 8


class CostInputs(NamedTuple):
    """The checked contents of a `Tactics`."""

    threats: list[Coordinates | Player]
    allies: list[Coordinates | Player]
    items: list[tuple[str, Coordinates, float]]  # with the need for each
    weights: dict[str, float]
    layers: Sequence[CostLayer]
    is_thick: bool


class TacticalPlanner:
    """Plans with one `Tactics` on one state of the level. Any thread may use it."""

    def __init__(self, nav_data: NavData, name: str, inputs: CostInputs) -> None:
        self.nav_data, self.name, self._inputs = nav_data, name, inputs
        level, changes = nav_data.level, nav_data.agent_type.changes
        self._field, scale = field_planner(nav_data), level.scale
        sight = changes.sight() if isinstance(level, Level) else changes.scene_sight()
        self._influence = nav_data.cached(
            ("influence map", *sight.screens),
            lambda: InfluenceMap(self._field.mesh, sight_of(nav_data.agent_type), scale),
        )
        self._items = [(kind, nav_data.space.point(at, f"the {kind}"), need) for kind, at, need in inputs.items]
        self._players = as_table(
            as_rows(level, inputs.threats, "threats", THREAT) + as_rows(level, inputs.allies, "allies", ALLY)
        )
        self._weighting = np.frombuffer(array("d", map(inputs.weights.__getitem__, CONSIDERATIONS)), WEIGHTING)
        calm, self._calm_cheapest = self._calm_weights()
        self.weights, least = self._influence.weigh(calm, self._weighting, self._players)
        self._cheapest = least * self._calm_cheapest
        margin, graze = nav_data.radius + _REACH_METRES * scale, GRAZE * nav_data.mesh.frame[0].tolerance
        lookout = (
            sight
            if isinstance(sight, Sight)
            else SceneLookout(sight, self._influence.sight.eye, getattr(level, "up", "z"))
        )
        self.find_exposure = partial(exposure_along, lookout, self._players, margin, graze)

    def route(self, start: Location, goal: Location, steps: int | None, /) -> Route:
        route = self._leg(start, goal, steps)
        if self._items and route.status is Status.COMPLETE and self.name != "shortest":
            return self._with_detours(start, goal, route, steps)
        return route

    def routes(self, starts: Floats, goals: Floats, steps: int | None, /) -> Routes:
        pairs = zip(starts.tolist(), goals.tolist(), strict=True)
        return Routes._of(self.route(tuple(start), tuple(goal), steps) for start, goal in pairs)

    def best_end(
        self, start: Location, goal: Location, reach: float, ends: Floats, steps: int | None
    ) -> Location | None:
        if self.name == "shortest":
            return None
        weighted = FieldPlanner(self._field.mesh._replace(weights=self.weights), self._cheapest)
        route = weighted.within(start, goal, reach, ends, steps)
        return tuple(route.points[-1].tolist()) if route.status is Status.COMPLETE else None

    def along_edges(self, start: Location, goal: Location, steps: int | None, is_thick: bool) -> tuple[Route, int]:
        """The route by A* under either heuristic, and how many vertices it expanded."""
        players, slope = (self._players, self._calm_cheapest) if is_thick else (self._players[:0], self._cheapest)
        mesh = self._field.mesh._replace(weights=self.weights)
        return search_edges(mesh, start, goal, steps, slope, players, self._weighting)

    def _leg(self, start: Location, goal: Location, steps: int | None) -> Route:
        if self.name == "field":
            # A scout's work has no limit.
            field = self._field if steps else self.nav_data.cached("scouted", lambda: GuidedPlanner(self._field))
            return field.route(start, goal, steps, self.weights, self._cheapest)
        if self._inputs.is_thick:
            return self.along_edges(start, goal, steps, True)[0]
        if self.name == "edges":
            return edge_planner(self.nav_data).route(start, goal, steps, self.weights, self._cheapest)
        route = self.nav_data.exact.route(start, goal, steps)
        if route:
            route.cost = price(
                self._field.mesh._replace(weights=self.weights), route.points, start[2] if len(start) > 2 else 0.0
            )
        return route

    def _calm_weights(self) -> tuple[Floats, float]:
        """The weights with nobody about, and the least of them."""
        influence, nav_data, inputs = self._influence, self.nav_data, self._inputs
        calm, cheapest = influence.mesh.weights, influence.cheapest
        static = inputs.weights["exposure"], inputs.weights["cover"]
        if any(static) and len(influence.faces):
            known = nav_data.cached("calm weights", dict[tuple[float, float], Floats])
            if (found := known.get(static)) is None:
                graph, spots = nav_data.cached("spots of faces", lambda: _spots_of_faces(nav_data, influence))
                found = calm.copy()
                found[influence.faces] *= calm_factors(graph, spots, self._weighting[0])
                if len(known) >= _CALM_KEPT:
                    known.clear()
                known[static] = found
            calm = found
        if inputs.layers and len(influence.faces):
            calm = calm.copy()
            calm[influence.faces] *= layer_factors(inputs.layers, nav_data.space.outward_all(influence.middles))
            cheapest = float(calm[influence.faces].min())
        return calm, cheapest if cheapest < math.inf else 1.0

    def _with_detours(self, start: Location, goal: Location, direct: Route, steps: int | None) -> Route:
        """Put in the item of the best `detour_rate`, and go on while any gains. One of a kind is enough."""
        nav_data, scale = self.nav_data, self.nav_data.level.scale
        items = [
            (kind, stand, need * self._inputs.weights["items"] * scale)
            for kind, point, need in self._items
            if math.dist((stand := snapped(nav_data.mesh, point))[:2], point[:2])
            <= 1.5 * nav_data.radius + _REACH_METRES * scale
            and math.dist(stand[2:], point[2:]) <= self._influence.sight.eye
        ]
        legs = [direct]
        stops = [start, goal] if len(start) > 2 else [tuple(direct.points[k].tolist()) for k in (0, -1)]
        while choice := self._best_detour(stops, legs, items, steps):
            taken, stop, k, halves = choice
            legs[k : k + 1], stops[k + 1 : k + 1] = halves, [stop]
            items = [item for item in items if item[0] != taken]
        points = np.concatenate([legs[0].points, *(leg.points[1:] for leg in legs[1:])])
        if len(legs) > 1 and (moved := np.diff(points, axis=0).any(axis=1)).any():  # an item may lie at an end
            points = points[np.append(True, moved)]
        return Route(Status.COMPLETE, points, sum(leg.length for leg in legs), sum(leg.cost for leg in legs))

    def _best_detour(
        self, stops: list[Location], legs: list[Route], items: list[tuple[str, Location, float]], steps: int | None
    ) -> tuple[str, Location, int, list[Route]] | None:
        hopes, rate, scale = [], interpreted(detour_rate), self.nav_data.level.scale
        for k, leg in enumerate(legs):
            a, b = stops[k : k + 2]
            for kind, point, worth in items:
                there, onward = (
                    self._cheapest * math.dist(a[:2], point[:2]),
                    self._cheapest * math.dist(point[:2], b[:2]),
                )
                hopes.append((rate(worth, there, onward, leg.cost, scale), worth, kind, k, a, point, b))
        best, most = None, 0.0
        for hope, worth, kind, k, a, point, b in sorted(hopes, reverse=True):
            if hope <= most:
                break
            halves = [self._leg(a, point, steps), self._leg(point, b, steps)]
            gain = rate(worth, halves[0].cost, halves[1].cost, legs[k].cost, scale)
            if gain > most and halves[0].status is halves[1].status is Status.COMPLETE:
                best, most = (kind, point, k, halves), gain
        return best


def _spots_of_faces(nav_data: NavData, influence: InfluenceMap) -> tuple[SpotGraph, Ints]:
    """Exposure and cover are those of the level with its doors open and no obstacles, so a change costs no analysis."""
    kind, level = nav_data.agent_type, nav_data.level

    def graph() -> tuple[SpotGraph, Mesh]:
        walking = kind.mesh()
        inputs = plain_inputs(kind, walking, plain_sight(kind))
        return analyse(inputs, SIGHT_METRES * level.scale, key_places(level))[0], walking

    found, walking = kind.cached("spot graph", graph)
    return found, spots_at(found, walking, influence.middles)
