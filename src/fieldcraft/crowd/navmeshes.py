"""A `Crowd` walks on one navmesh for each radius, which is kept up to date with doors and obstacles."""

import math
from typing import Any

import numpy as np
import shapely

from fieldcraft.core.errors import ArgumentError
from fieldcraft.crowd.mesh_set import SPAN, MeshSet
from fieldcraft.crowd.placing import adapt, foresee
from fieldcraft.crowd.roster import Roster
from fieldcraft.jit.addresses import TupleArray
from fieldcraft.jit.decorators import Direct
from fieldcraft.navmesh.mesh import NONE, Mesh
from fieldcraft.navmesh.nearest import component_at
from fieldcraft.navmesh.queries import cast_rays, snapped
from fieldcraft.paths.field_dstar.planner import field_planner
from fieldcraft.paths.navigator import Navigator
from fieldcraft.primitives.geometry import Point
from fieldcraft.primitives.tables import Floats

_EXACT_RADII = 8  # each costs a mesh; further radii keep off the walls by the next of eight sizes an octave
_EVERYWHERE = (-1e100, -1e100, 1e100, 1e100, 1.0)
_TURNS = np.linspace(0.0, 2.0 * np.pi, 24, endpoint=False)
_RINGS = np.concatenate([k / 4 * np.column_stack([np.cos(_TURNS), np.sin(_TURNS)]) for k in range(1, 9)])
_LET_GO: Any = None  # in place of a mesh, while it is being changed
_ADAPT, _FORESEE = Direct(adapt), Direct(foresee)


class AgentNavmeshes:
    """Attributes:
    navs, current: for each ground, its Navigator, and the mesh that the agents' faces refer to.
    cheapest: no ground weighs less.
    has_buried: whether obstacles may have left an agent no floor to step out on.
    """

    def __init__(self, nav: Navigator) -> None:
        self._nav, self._revision = nav, nav._revision
        self.navs: list[Navigator] = []
        self.current: list[Mesh] = []
        self._even: list[bool] = []
        self.cheapest, self.has_buried = 1.0, False
        shapely.prepare(nav.level.walkable)

    def __getstate__(self) -> dict[str, Any]:
        return {key: value for key, value in vars(self).items() if key not in ("meshes", "_array")}  # addresses

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        shapely.prepare(self._nav.level.walkable)
        if self.current:
            self._gather()

    @property
    def is_stale(self) -> bool:
        return self._revision != self._nav._revision

    def check_on_floor(self, point: Point, what: str) -> None:
        if self.current and self.current[0] is not _LET_GO and component_at(self.current[0], *point) != NONE:
            return
        floor, slack = self._nav.level.walkable, 8 * self._nav.level._precision
        if not shapely.intersects_xy(floor, *point) and not floor.dwithin(shapely.Point(point), slack):
            raise ArgumentError(
                f"{what} ({point[0]:g}, {point[1]:g}) is not on the floor. `Navigator.snap` gives the nearest point "
                "that is."
            )

    def check_all_on_floor(self, points: Floats, what: str) -> None:
        """`what` has a {} for the number of the point."""
        for k in np.flatnonzero(~shapely.intersects_xy(self._nav.level.walkable, *points.T)).tolist():
            self.check_on_floor((points[k, 0], points[k, 1]), what.format(k))

    def place(self, point: Point, radius: float, what: str) -> tuple[int, Point, int]:
        """The ground for an agent of this radius, `point` moved clear of the walls, and its face."""
        self.check_on_floor(point, what)
        known = [nav.radius for nav in self.navs]
        if radius not in known and len(known) >= _EXACT_RADII and radius > 0:
            radius = 2.0 ** (math.ceil(8 * math.log2(radius)) / 8)
        nav = self._nav.with_radius(radius)
        if radius not in known:
            nav._expect_changes()
        mesh = self.current[known.index(radius)] if radius in known else nav._mesh()
        clear = self._footing(mesh, point, radius)
        if clear is None:
            raise ArgumentError(f"There is no room for an agent of radius {radius:g} at ({point[0]:g}, {point[1]:g}).")
        if radius not in known:
            known.append(radius)
            self.navs.append(nav)
            self.current.append(mesh)
            self._even.append(True)
            self._weigh(len(known) - 1)
            self._gather()
        return known.index(radius), clear, int(cast_rays(mesh, np.array([clear]))[0][0])

    def beside(self, point: Point, ground: int) -> Point:
        """The nearest point to a goal where an agent can stand, on the same side of the wall if there is one near."""
        mesh = self.current[ground]
        return self._footing(mesh, point, self.navs[ground].radius) or snapped(mesh, point)

    def catch_up(self, roster: Roster) -> None:
        """Move over to the meshes as they are now. Agents step out from under obstacles, and ask for routes anew."""
        revision, self.has_buried = self._nav._revision, False
        for name in ("meshes", "_array"):  # a mesh that nobody holds is changed in place, and not copied
            vars(self).pop(name, None)
        for ground, nav in enumerate(self.navs):
            changes = nav._changed_since(self._revision)
            boxes = np.array([_EVERYWHERE] if changes is None else changes, float, order="C")
            is_beside_wall = self.current[ground] is not _LET_GO and _FORESEE.call(
                self.current[ground], roster.state.agents, ground, boxes
            )
            is_held = is_beside_wall and self._has_neighbours(boxes, nav.radius)
            before, self.current[ground] = self.current[ground] if is_held else nav._agent_type._plain.mesh, _LET_GO
            mesh = self.current[ground] = nav._mesh()
            self.has_buried |= _ADAPT.call(before, mesh, roster.state, ground, boxes, roster.lattice) > 0
            self._weigh(ground)
        self._revision = revision
        if self.current:
            self._gather()

    def _has_neighbours(self, boxes: Floats, radius: float) -> bool:
        """Whether other obstacles or shut doors stand by a change. If not, the level's own mesh knows every wall."""
        bounds = shapely.bounds(list(self._nav._changes.now.blockers.values())).reshape(-1, 4)
        low, high = boxes[:, :2].min(axis=0) - 3 * radius, boxes[:, 2:4].max(axis=0) + 3 * radius
        return bool(((bounds[:, :2] <= high) & (bounds[:, 2:] >= low)).all(axis=1).sum() > 1)

    def for_search(self, ground: int) -> Mesh:
        """Where terrain bends the routes, a search needs the finer faces of Field D*'s mesh."""
        return self.current[ground] if self._even[ground] else field_planner(self.navs[ground]._nav_data()).mesh

    def _weigh(self, ground: int) -> None:
        self._even[ground] = not self.navs[ground]._nav_data().weighted
        if not self._even[ground]:
            self.cheapest = float(self.current[ground].weights.min(initial=self.cheapest))

    def _gather(self) -> None:
        self._array = TupleArray(self.current)
        self.meshes = MeshSet(self.current[0], np.array([(even,) for even in self._even], SPAN), self._array.slots)

    def _footing(self, mesh: Mesh, point: Point, radius: float) -> Point | None:
        """The nearest point of the mesh, within two radii and with no wall between."""
        if component_at(mesh, *point) != NONE:
            return point
        clear, slack = snapped(mesh, point), 8 * self._nav.level._precision
        if component_at(mesh, *clear) == NONE or math.dist(clear, point) > 2 * radius + slack:
            return None
        if math.dist(clear, point) <= radius + slack or self._is_open_between(point, clear):
            return clear
        around = point + radius * _RINGS
        options = map(tuple, around[cast_rays(mesh, around)[0] != NONE].tolist())
        return next((option for option in options if self._is_open_between(point, option)), None)

    def _is_open_between(self, point: Point, other: Point) -> bool:
        """An obstacle that covers `point` itself does not count."""
        line, blockers = (
            shapely.LineString([point, other]),
            np.array([*self._nav._changes.now.blockers.values()], object),
        )
        if (shapely.intersects(blockers, line) & ~shapely.intersects_xy(blockers, *point)).any():
            return False
        start = np.add(point, 1e-3 * np.subtract(other, point))  # `point` may be on the wall itself
        return bool(self._nav.level.walkable.covers(shapely.LineString([start, other])))
