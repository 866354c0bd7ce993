"""A `Crowd` walks on one navmesh for each type of agent, which is kept up to date with doors and obstacles."""

import math
from typing import Any

import numpy as np
import shapely

from fieldcraft.core.errors import ArgumentError
from fieldcraft.crowd.floors import Floor, LevelFloor, SceneFloor
from fieldcraft.crowd.frame import CrowdFrame
from fieldcraft.crowd.mesh_set import SPAN, MeshSet
from fieldcraft.crowd.places import nearest_on, place_at, probe
from fieldcraft.crowd.placing import adapt, foresee
from fieldcraft.crowd.roster import Roster
from fieldcraft.jit.addresses import TupleArray
from fieldcraft.jit.decorators import Direct
from fieldcraft.navmesh.mesh import NONE, Mesh
from fieldcraft.paths.field_dstar.planner import field_planner
from fieldcraft.paths.links.state import Kinds
from fieldcraft.paths.navigator import Navigator
from fieldcraft.primitives.geometry import Point3
from fieldcraft.primitives.tables import Floats

_EXACT_RADII = 8  # each costs a mesh; further radii keep off the walls by the next of eight sizes an octave
_EVERYWHERE = (-1e100, -1e100, 1e100, 1e100, 1.0)
_TURNS = np.linspace(0.0, 2.0 * np.pi, 24, endpoint=False)
_RINGS = np.concatenate([k / 4 * np.column_stack([np.cos(_TURNS), np.sin(_TURNS), 0 * _TURNS]) for k in range(1, 9)])
_LET_GO: Any = None  # in place of a mesh, while it is being changed
_ADAPT, _FORESEE = Direct(adapt), Direct(foresee)


class AgentNavmeshes:
    """Attributes:
    navs, current: for each ground, its Navigator and the mesh that the agents' faces refer to. A ground is a radius
        with the kinds of link allowed, where None stands for those of the crowd's Navigator.
    cheapest: no ground weighs less.
    has_buried: whether obstacles may have left an agent no floor to step out on.
    """

    def __init__(self, nav: Navigator) -> None:
        self._nav, self._revision = nav, nav._revision
        self.frame = CrowdFrame(nav.level)
        self.floor: Floor = LevelFloor(nav) if self.frame.is_flat else SceneFloor(nav)
        self._grounds: dict[tuple[float, Kinds], int] = {}
        self.navs: list[Navigator] = []
        self.current: list[Mesh] = []
        self._even: list[bool] = []
        self.cheapest, self.has_buried = 1.0, False

    def __getstate__(self) -> dict[str, Any]:
        return {key: value for key, value in vars(self).items() if key not in ("meshes", "_array")}  # addresses

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        if self.current:
            self._gather()

    @property
    def is_stale(self) -> bool:
        return self._revision != self._nav._revision

    def on_floor(self, point: Point3, what: str) -> Point3:
        """The point at the height of the ground, which it must be on."""
        if self.current and self.current[0] is not _LET_GO:
            part, place = place_at(self.current[0], point)
            if part != NONE:
                return place
        if (under := self.floor.under(point)) is None:
            raise ArgumentError(
                f"{what} {self.frame.text(point)} is not on the floor. "
                "`Navigator.snap` gives the nearest point that is."
            )
        return under

    def check_all_on_floor(self, points: Floats, what: str) -> None:
        """`what` has a {} for the number of the point."""
        is_known = self.current and self.current[0] is not _LET_GO
        for k in np.flatnonzero(probe(self.current[0], points)[0] == NONE).tolist() if is_known else range(len(points)):
            self.on_floor(tuple(points[k].tolist()), what.format(k))

    def place(self, point: Point3, radius: float, kinds: Kinds, what: str) -> tuple[int, Point3, int]:
        """The ground for such an agent, `point` moved clear of the walls, and its face."""
        radii = {nav.radius for nav in self.navs}
        if radius not in radii and len(radii) >= _EXACT_RADII and radius > 0:
            radius = 2.0 ** (math.ceil(8 * math.log2(radius)) / 8)
        if (radius, kinds) in self._grounds:
            return self._grounds[radius, kinds], *self.place_on(self._grounds[radius, kinds], point, what)
        nav = self._nav.with_radius(radius) if kinds is None else self._nav.with_radius(radius).with_links(kinds)
        nav._expect_changes()
        place = self._place_on(nav._mesh(), radius, point, what)
        ground = self._grounds[radius, kinds] = len(self.navs)
        self.navs.append(nav)
        self.current.append(nav._mesh())
        self._even.append(True)
        self._weigh(ground)
        self._gather()
        return ground, *place

    def place_on(self, ground: int, point: Point3, what: str) -> tuple[Point3, int]:
        """`point` moved clear of the walls, and its face."""
        return self._place_on(self.current[ground], self.navs[ground].radius, point, what)

    def _place_on(self, mesh: Mesh, radius: float, point: Point3, what: str) -> tuple[Point3, int]:
        part, clear = place_at(mesh, point)
        if part == NONE:
            if (footing := self._footing(mesh, self.on_floor(point, what), radius)) is None:
                raise ArgumentError(f"There is no room for an agent of radius {radius:g} at {self.frame.text(point)}.")
            clear = footing
        return clear, int(probe(mesh, np.array([clear]))[0][0])

    def beside(self, point: Point3, ground: int) -> Point3:
        """The nearest point to a goal where an agent can stand, on the same side of the wall if there is one near."""
        mesh = self.current[ground]
        return self._footing(mesh, point, self.navs[ground].radius) or nearest_on(mesh, point) or point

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

    def _footing(self, mesh: Mesh, point: Point3, radius: float) -> Point3 | None:
        """The nearest point of the mesh, within two radii and with no wall between."""
        floor, clear = self.floor, nearest_on(mesh, point)
        if clear is None or abs(clear[2] - point[2]) > floor.reach:
            return None
        if (gap := math.dist(clear[:2], point[:2])) == 0.0:
            return clear
        if gap > 2 * radius + floor.slack or place_at(mesh, clear)[0] == NONE:
            return None
        if gap <= radius + floor.slack or floor.is_open_between(point, clear):
            return clear
        around = point + radius * _RINGS
        options = (place_at(mesh, (x, y, z))[1] for x, y, z in around[probe(mesh, around)[0] != NONE].tolist())
        return next((option for option in options if floor.is_open_between(point, option)), None)
