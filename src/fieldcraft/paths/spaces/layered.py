"""This module holds what a Navigator does differently on a scene.

Users' points have three coordinates in the file's frame. Inside, z is up and planners return routes in plan, so on the
way out a route is laid on the ground and turned back.
"""

import math
import reprlib
from typing import Any

import numpy as np
import shapely
from shapely import MultiPolygon

from fieldcraft.core.errors import ArgumentError
from fieldcraft.jit.decorators import Direct, entry, kernel
from fieldcraft.levels.data import Link
from fieldcraft.levels.shapes import merged
from fieldcraft.navmesh.dynamic import Span
from fieldcraft.navmesh.links import place_nearest
from fieldcraft.navmesh.mesh import NONE, Mesh
from fieldcraft.navmesh.places import Location, ground_at, ground_below
from fieldcraft.navmesh.polylines import drape
from fieldcraft.navmesh.queries import Hit, closest_wall_in_space
from fieldcraft.navmesh.scene_sight import first_surface
from fieldcraft.paths.route import Route, Routes
from fieldcraft.primitives.tables import Floats, Table
from fieldcraft.scenes.points import inner_point, inner_points, outer_point, outer_points
from fieldcraft.scenes.scene import Scene

_ROOM = 32  # rows for each corner of a batch's routes. Those that stay unwritten take no memory.


class SceneSpace:
    """Points that it is given are in the inner frame, and so are the ones that `point` and `points` return."""

    width = 3

    def __init__(self, scene: Scene) -> None:
        self.level, self._is_y_up = scene, scene.up == "y"
        self._idle: list[Floats] = []  # buffers to drape in; taking one and putting it back are atomic

    def point(self, value: Any, name: str) -> Location:
        return inner_point(self.level, value, name)

    def points(self, value: Any, name: str) -> Floats:
        return inner_points(self.level, value, name)

    def outward(self, p: Location) -> Location:
        return outer_point(self.level, p)

    def outward_all(self, points: Floats) -> Floats:
        return outer_points(self.level, points)

    def finished(self, mesh: Mesh, route: Route, start: Location) -> Route:
        """A planner's route from `start`, as users get it."""
        try:
            buffer = self._idle.pop()
        except IndexError:
            buffer = np.empty((256, 3))
        count, length = _LAY.call(mesh, route.points, start[2], self._is_y_up, buffer)
        if count > len(buffer):
            buffer = np.empty((2 * count, 3))
            count, length = _LAY.call(mesh, route.points, start[2], self._is_y_up, buffer)
        route.points, route.length = buffer[:count].copy(), length
        self._idle.append(buffer)
        return route

    def all_finished(self, mesh: Mesh, routes: Routes, starts: Floats) -> Routes:
        offsets, rows = np.zeros_like(routes._offsets), _ROOM * len(routes._points)
        while True:
            points = np.empty((rows, 3))
            _lay_all(mesh, routes._points, routes._offsets, starts, self._is_y_up, points, offsets, routes.lengths)
            if offsets[-1] <= rows:
                routes._points, routes._offsets = points[: offsets[-1]].copy(), offsets
                return routes
            rows = offsets[-1]

    def shape(self, shape: Any, name: str) -> tuple[MultiPolygon, Span]:
        """The outline in plan and the heights of a shape that is given as points round its foot, or as its corners."""
        if isinstance(shape, shapely.Polygon) and shape.has_z and not shape.interiors:
            shape = shapely.get_coordinates(shape, include_z=True)[:-1]
        try:
            points = self.points(shape, name)
        except ArgumentError:
            raise ArgumentError(
                f"On a scene, {name} must be a list of points (x, y, z) round its foot, not {reprlib.repr(shape)}."
            ) from None
        by_height = points[np.argsort(points[:, 2], kind="stable")]
        foot = by_height[np.unique(by_height[:, :2], axis=0, return_index=True)[1], 2]
        outline: Any = shapely.Polygon(points[:, :2]) if len(foot) > 2 else shapely.Polygon()
        if not outline.is_valid or len(points) > len(foot) + 1:
            outline = shapely.MultiPoint(points[:, :2]).convex_hull
        if not outline.area:
            raise ArgumentError(f"The shape of {name} has no area as seen from above. Is {self.level.up} up in it?")
        top = points[:, 2].max()
        return merged(outline, name), self._span(
            float(foot.min()), float(foot.max()), float(top) if top > foot.max() else None
        )

    def door_spans(self) -> dict[str, Span]:
        return {name: self._span(z, z, None) for name, z in self.level._door_heights.items()}

    def _span(self, lowest: float, highest: float, top: float | None) -> Span:
        """Of a shape whose foot is between two heights. Without a top it is as tall as an agent."""
        height = self.level.height
        top = highest + height if top is None else top
        return Span(lowest - height / 2, max(highest + height / 2, top - height / 2), lowest, top)

    def links(self, radius: float) -> tuple[Link, ...]:
        """The level's own, for an agent of this radius."""
        return self.level._links_for(radius)

    def link_slack(self, radius: float) -> float:
        """How far the end of a link may move, to where the agent can stand."""
        return radius + self.level.height

    def is_by_floor(self, p: Location) -> bool:
        place, face = place_nearest(self.level._walking(0.0), p)
        return face != NONE and math.dist(p, place) <= self.link_slack(0.0)

    def is_parted(self, p: Location, q: Location) -> bool:
        """Whether a wall stands between q and a point p that is on the ground near it."""
        z = max(p[2], q[2] + 0.5 * self.level.height)
        is_hidden = first_surface(self.level._bvh, (p[0], p[1], z), (q[0], q[1], z)) is not None
        return is_hidden and ground_at(self.level._walking(0.0), p)[0] != NONE

    def ground_height(self, mesh: Mesh, p: Location) -> float | None:
        face, _, z = ground_at(mesh, p)
        return z if face != NONE else ground_below(self.level._walking(0.0), p)

    def nearest_wall(self, mesh: Mesh, p: Location) -> Hit:
        point, normal, distance = closest_wall_in_space(mesh, p)
        return Hit(self.outward(point), self.outward(normal), distance)

    def outward_hit(self, hit: Hit | None) -> Hit | None:
        return hit and Hit(self.outward(hit.point), self.outward(hit.normal), hit.distance)


@kernel
def lay(mesh: Mesh, plan: Floats, z: float, is_y_up: bool, out: Floats) -> tuple[int, float]:
    """Drape a route into `out`, in the file's frame. Returns the rows that it needs, and its length if it fitted."""
    if len(plan) == 0:
        return 0, math.inf
    count, length = drape(mesh, plan, z, out), 0.0
    for k in range(min(count, len(out))):
        if is_y_up:
            out[k, 1], out[k, 2] = out[k, 2], 0.0 - out[k, 1]
        if k > 0:
            dx, dy, dz = out[k, 0] - out[k - 1, 0], out[k, 1] - out[k - 1, 1], out[k, 2] - out[k - 1, 2]
            length += math.sqrt(dx * dx + dy * dy + dz * dz)
    return count, length


@entry
def _lay_one(mesh: Mesh, plan: Floats, z: float, is_y_up: bool, out: Floats) -> tuple[int, float]:
    return lay(mesh, plan, z, is_y_up, out)


@entry
def _lay_all(
    mesh: Mesh, plan: Floats, first: Table, starts: Floats, is_y_up: bool, out: Floats, offsets: Table, lengths: Floats
) -> None:
    for k in range(len(starts)):
        count, lengths[k] = lay(mesh, plan[first[k] : first[k + 1]], starts[k, 2], is_y_up, out[offsets[k] :])
        offsets[k + 1] = offsets[k] + count


_LAY = Direct(_lay_one)
