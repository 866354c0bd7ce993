"""The `Navigator`: paths and spatial queries on one level, for one kind of agent."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np

from fieldcraft.core.checks import as_point, as_positive
from fieldcraft.core.geometry import Point
from fieldcraft.levels.level import Level
from fieldcraft.levels.shapes import Shapes
from fieldcraft.mesh.mesh import NONE, Mesh
from fieldcraft.mesh.nearest import ANY, component_at, nearest_border
from fieldcraft.paths.ground import AgentKind, Costs, Ground, as_costs
from fieldcraft.paths.route import COMPLETE, Route, Routes, Status
from fieldcraft.paths.scene import Scene


class Navigator:
    """Paths on one level, for one kind of agent."""

    def __init__(self, level: Level, radius: float = 0.0, *, terrain_costs: Mapping[int, float] | None = None) -> None:
        self._join(Scene(level), {}, as_positive(radius, "radius", or_zero=True), as_costs(level, terrain_costs))

    def _join(self, scene: Scene, family: dict[Any, Self], radius: float, costs: Costs) -> Self:
        self._scene, self._family, self._kind = scene, family, AgentKind(scene, radius, costs)
        self.level, self.radius = scene.level, radius
        return family.setdefault((radius, costs), self)

    def _relative(self, radius: float, costs: Costs) -> Self:
        known = self._family.get((radius, costs))
        return known or object.__new__(type(self))._join(self._scene, self._family, radius, costs)

    def with_radius(self, radius: float) -> Self:
        return self._relative(as_positive(radius, "radius", or_zero=True), self._kind.costs)

    def with_costs(self, terrain_costs: Mapping[int, float] | None) -> Self:
        return self._relative(self.radius, as_costs(self.level, terrain_costs))

    def path(
        self, start: Sequence[float], goal: Sequence[float], *, partial: bool = False, snap: bool = False
    ) -> Route:
        a, b, ground = as_point(start, "start"), as_point(goal, "goal"), self._ground()
        if snap:
            a, b = self.snap(a), self.snap(b)
        route = ground.exact.route(a, b)
        if partial and not route and (component := component_at(ground.mesh, *a)) != NONE:
            route = ground.exact.route(a, nearest_border(ground.mesh, *b, component)[1:])
            route.status = Status.PARTIAL
        return route

    def paths(self, starts: Any, goals: Any, *, partial: bool = False, snap: bool = False) -> Routes:
        starts, goals = np.broadcast_arrays(*(np.array(ends, float).reshape(-1, 2) for ends in (starts, goals)))
        routes = self._ground().exact.routes(starts, goals)
        if (partial or snap) and (routes._codes != COMPLETE).any():
            return Routes.of(
                r or self.path(a, b, partial=partial, snap=snap) for r, a, b in zip(routes, starts, goals, strict=True)
            )
        return routes

    def snap(self, point: Sequence[float]) -> Point:
        p, mesh = as_point(point, "point"), self._mesh()
        if component_at(mesh, *p) != NONE:
            return p
        gap, x, y = nearest_border(mesh, *p, ANY)
        return (x, y) if gap < math.inf else p

    def set_door(self, name: str, open: bool = True) -> None:
        self._scene.set_door(name, open)

    def add_obstacle(self, shape: Shapes) -> int:
        return self._scene.add_obstacle(shape)

    def add_terrain(self, shape: Shapes, cost: float) -> int:
        return self._scene.add_terrain(shape, cost)

    def remove(self, handle: int) -> None:
        self._scene.remove(handle)

    @property
    def _revision(self) -> int:
        return self._scene.now.revision

    def _ground(self) -> Ground:
        return self._kind.ground()

    def _mesh(self) -> Mesh:
        return self._kind.ground().mesh
