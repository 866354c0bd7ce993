"""A floor is all the ground of a level or a scene, up to its walls. A `Crowd` checks points and areas against it."""

import math
from typing import Protocol, cast

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from fieldcraft.crowd.places import nearest_on, probe
from fieldcraft.levels.level import Level
from fieldcraft.navmesh.draping import heights_at
from fieldcraft.paths.navigator import Navigator
from fieldcraft.primitives.geometry import Point3
from fieldcraft.scenes.scene import Scene


class Floor(Protocol):
    """Points are in the inner frame.

    Attributes:
        slack: how far from a wall, in plan, the floor may end.
        reach: how far above or below the ground a point may be.
    """

    slack: float
    reach: float

    def under(self, point: Point3) -> Point3 | None:
        """The point at the height of the ground, if it is on the floor."""

    def is_open_between(self, point: Point3, other: Point3) -> bool:
        """Whether a straight walk meets no wall. The first point may be on one."""

    def meets(self, area: BaseGeometry, low: float, high: float) -> bool:
        """Whether an area in plan has any floor between two heights."""


class LevelFloor:
    def __init__(self, nav: Navigator) -> None:
        level = cast(Level, nav.level)
        self._nav, self._walkable, self.slack, self.reach = nav, level.walkable, 8 * level._precision, 0.0
        shapely.prepare(self._walkable)

    def __reduce__(self) -> tuple[object, ...]:
        return LevelFloor, (self._nav,)

    def under(self, point: Point3) -> Point3 | None:
        is_inside = shapely.intersects_xy(self._walkable, *point[:2])
        return point if is_inside or self._walkable.dwithin(shapely.Point(point[:2]), self.slack) else None

    def is_open_between(self, point: Point3, other: Point3) -> bool:
        """An obstacle counts too, unless it covers the first point."""
        line, blockers = (
            shapely.LineString([point, other]),
            np.array([*self._nav._changes.now.blockers.values()], object),
        )
        if (shapely.intersects(blockers, line) & ~shapely.intersects_xy(blockers, *point[:2])).any():
            return False
        start = tuple(a + 1e-3 * (b - a) for a, b in zip(point, other, strict=True))
        return bool(self._walkable.covers(shapely.LineString([start, other])))

    def meets(self, area: BaseGeometry, low: float, high: float) -> bool:
        return bool(self._walkable.intersects(area))


class SceneFloor:
    """It is the navmesh for a radius of 0, which is built only when a point is too near a wall for the agents' own."""

    def __init__(self, nav: Navigator) -> None:
        scene = cast(Scene, nav.level)
        self._nav, self._scene, self.slack = nav, scene, 2.0 * scene.cell + 8 * scene._precision
        self.reach = float(scene._ground.rasters.table["reach"].max(initial=0.0))

    def __reduce__(self) -> tuple[object, ...]:
        return SceneFloor, (self._nav,)

    def under(self, point: Point3) -> Point3 | None:
        x, y, z = nearest_on(self._scene._walking(0.0), point) or (math.inf, math.inf, math.inf)
        is_near = math.dist((x, y), point[:2]) <= self.slack and abs(z - point[2]) <= self.reach
        return (point[0], point[1], z) if is_near else None

    def is_open_between(self, point: Point3, other: Point3) -> bool:
        mesh = self._scene._walking(0.0)
        return bool(probe(mesh, np.array([nearest_on(mesh, point) or point]), np.array([other]))[1][0])

    def meets(self, area: BaseGeometry, low: float, high: float) -> bool:
        mesh = self._scene._walking(0.0)
        corners = np.column_stack([mesh.edges["x"], mesh.edges["y"]]).reshape(-1, 3, 2)
        is_near = (corners.max(axis=1) >= area.bounds[:2]) & (corners.min(axis=1) <= area.bounds[2:])
        faces = np.flatnonzero(is_near.all(axis=1))
        shared = shapely.intersection(area, shapely.polygons(corners[faces]))
        points, owners = shapely.get_coordinates(shapely.segmentize(shared, self.reach), return_index=True)
        heights = heights_at(mesh, faces[owners].astype(np.int32), points)  # a face need not be plane
        return bool(((low <= heights) & (heights <= high)).any())
