"""This module holds what a Navigator does differently on a flat level, where users' points need no turning."""

import math
from typing import Any

import numpy as np
import shapely
from shapely import MultiPolygon

from fieldcraft.core.checks import as_point, as_points
from fieldcraft.core.errors import ArgumentError
from fieldcraft.levels.data import Link
from fieldcraft.levels.level import Level
from fieldcraft.levels.shapes import merged
from fieldcraft.navmesh.dynamic import Span
from fieldcraft.navmesh.mesh import Mesh
from fieldcraft.navmesh.places import Location
from fieldcraft.navmesh.queries import Hit, closest_wall
from fieldcraft.paths.route import Route, Routes
from fieldcraft.primitives.tables import Floats

_OVERHANG = 0.5  # metres: how far off the floor the end of a link may be


class FlatSpace:
    """`SceneSpace` has the same methods, and documents them."""

    width = 2
    point = staticmethod(as_point)

    def __init__(self, level: Level) -> None:
        self.level = level

    def points(self, value: Any, name: str) -> Floats:
        return as_points(value, name)

    def outward(self, p: Location) -> Location:
        return p

    def outward_all(self, points: Floats) -> Floats:
        return points

    def finished(self, mesh: Mesh, route: Route, start: Location) -> Route:
        return route

    def all_finished(self, mesh: Mesh, routes: Routes, starts: Floats) -> Routes:
        return routes

    def shape(self, shape: Any, name: str) -> tuple[MultiPolygon, Span | None]:
        area = merged(shape, name)
        if area.is_empty:
            raise ArgumentError(f"The shape of {name} has no area. Give a polygon, or a line with a width.")
        return area, None

    def door_spans(self) -> dict[str, Span]:
        return {}

    def links(self, radius: float) -> tuple[Link, ...]:
        return self.level.links

    def link_slack(self, radius: float) -> float:
        return 2.0 * radius + _OVERHANG * self.level.scale

    def is_by_floor(self, p: Location) -> bool:
        return bool(shapely.dwithin(self.level.walkable, shapely.Point(p), self.link_slack(0.0)))

    def is_parted(self, p: Location, q: Location) -> bool:
        floor, length = self.level.walkable, math.dist(p, q)
        if not shapely.intersects_xy(floor, *p):
            return False
        inner = np.array([p, q]) + np.outer([1.0, -1.0], np.subtract(q, p)) * min(
            0.5, 16 * self.level._precision / length
        )
        return not floor.covers(shapely.LineString(inner))

    def ground_height(self, mesh: Mesh, p: Location) -> float | None:
        return 0.0 if shapely.intersects_xy(self.level.walkable, *p) else None

    def nearest_wall(self, mesh: Mesh, p: Location) -> Hit:
        return closest_wall(mesh, p)
