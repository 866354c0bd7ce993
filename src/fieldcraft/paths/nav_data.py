"""This module keeps the navigation data for each type of agent: its navmesh as the level stands after each change."""

import math
import threading
from collections.abc import Callable, Hashable, Mapping, Sequence
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
import shapely
from shapely import MultiPolygon
from shapely.geometry.base import BaseGeometry

from fieldcraft.core.transient import Transient
from fieldcraft.levels.shapes import united, without
from fieldcraft.navmesh.build import compacted
from fieldcraft.navmesh.dynamic import DynamicMesh, Span
from fieldcraft.navmesh.export import triangles_of
from fieldcraft.navmesh.mesh import Mesh
from fieldcraft.navmesh.polygons import ConvexPolygons
from fieldcraft.navmesh.regions import plan_areas
from fieldcraft.navmesh.surfaces import offset, spacing_for, walking_region, weighted_mesh
from fieldcraft.paths.changes import Changes, Key, LevelState, Patch
from fieldcraft.paths.checks import Costs
from fieldcraft.paths.links.graph import LinkGraph
from fieldcraft.paths.links.state import AgentLinks, Kinds, LinkChanges
from fieldcraft.paths.shortest import ExactPlanner
from fieldcraft.paths.spaces.draped_lookup import DrapedLookup
from fieldcraft.paths.spaces.flat_lookup import FlatLookup
from fieldcraft.scenes.scene import Scene

T = TypeVar("T")

_GROUNDS_KEPT = 4  # so that a door that swings to and fro builds nothing twice


class _Memo:
    def __init__(self) -> None:
        self._cache: dict[Hashable, Any] = {}
        self._cache_lock = threading.RLock()

    def cached(self, key: Hashable, make: Callable[[], T]) -> T:
        """What `make` returned the first time that `key` was asked for."""
        if key not in self._cache:
            with self._cache_lock:
                if key not in self._cache:
                    self._cache[key] = make()
        value: T = self._cache[key]
        return value


class NavData(_Memo):
    """One moment's ground for one kind of agent. It never changes, so any thread may use it.

    Attributes:
        blockers: the shut doors and the obstacles, grown by the radius.
        patches: the terrain that was added at run time, from the bottom up.
        lookup: on baked ground without terrain, the quickest way to a single route.
        spans: on a scene, the heights of both.
        mesh: the kind's region, weighted by all terrain. Faces under blockers are blocked, as in a `DynamicMesh`.
    """

    def __init__(
        self,
        agent_type: "AgentType",
        blockers: Mapping[Key, MultiPolygon],
        patches: Mapping[int, Patch],
        mesh: Mesh,
        convex: ConvexPolygons | None = None,
        spans: Mapping[Key, Span] | None = None,
    ) -> None:
        super().__init__()
        self.agent_type, self.level, self.radius = agent_type, agent_type.level, agent_type.radius
        self.transient_level = Transient(self.level)
        self.blockers, self.patches, self.mesh = blockers, patches, mesh
        self.space, self.spans = agent_type.changes.space, spans or {}
        self._graphs: dict[Kinds, tuple[LinkChanges, LinkGraph]] = {}
        self.contents = frozenset([*blockers, *patches])
        is_open = mesh.weights < math.inf
        self.weighted, self.is_empty = bool((is_open & (mesh.weights != 1.0)).any()), not is_open.any()
        self.exact: ExactPlanner = ExactPlanner(mesh, self.weighted, convex)
        self.lookup: FlatLookup | DrapedLookup | None = None

    @cached_property
    def compact(self) -> Mesh:
        """`mesh` without its blocked faces. It takes as long to make as the whole mesh is large."""
        return compacted(self.mesh)

    def link_graph(self, changes: LinkChanges, kinds: Kinds) -> LinkGraph:
        """The links of these kinds that are open on this ground."""
        known = self._graphs.get(kinds)
        if known is None or known[0] is not changes:
            links = self.agent_type.links.open_on(self.mesh, changes, kinds)
            known = self._graphs[kinds] = changes, LinkGraph(self.space, self.mesh, links)
        return known[1]

    def bake(self, budget: float) -> bool:
        """Returns whether `budget` bytes were enough."""
        if self.contents and self.exact.index is None:  # the index goes through every row of its mesh and polygons
            exact = ExactPlanner(self.compact, self.weighted)
            self.exact = exact if exact.bake(budget) else self.exact
        else:
            self.exact.bake(budget)
        exact = self.exact
        if exact.index is not None and self.lookup is None and not self.weighted:
            baked, level = (exact.mesh, exact.convex, exact.index), self.level
            self.lookup = DrapedLookup(*baked, level.up == "y") if isinstance(level, Scene) else FlatLookup(*baked)
        return exact.index is not None

    @cached_property
    def region(self) -> MultiPolygon:
        """Where the agent's centre may be. On a scene it is all storeys as seen from above."""
        if isinstance(self.level, Scene):
            return _outline(self.compact)
        if not self.blockers:
            return self.agent_type.region
        return without(self.agent_type.region, shapely.union_all(list(self.blockers.values())), self.level._precision)


class AgentType(_Memo):
    """A radius and a set of terrain costs, with the grounds lately made for them.

    Attributes:
        terrain: the level's (shape, cost) pairs at this agent's costs, less those that it keeps off. A scene has none:
            its costs are in its mesh.
        doors: every door, grown by the radius.
    """

    def __init__(self, changes: Changes, radius: float, costs: Costs) -> None:
        super().__init__()
        self.changes, self.level, self.radius, self.costs = changes, changes.level, radius, costs
        given = () if isinstance(self.level, Scene) else zip(self.level.terrain, costs, strict=True)
        self._layers = [(shape, cost) for (shape, _), cost in given]
        self.terrain = tuple((shape, cost) for shape, cost in self._layers if cost < math.inf)
        self.doors: dict[Key, MultiPolygon] = {name: offset(shape, radius) for name, shape in changes.doors.items()}
        self._plain = NavData(self, {}, {}, self.mesh())
        self.links = AgentLinks(changes.space, self._plain.mesh, radius)
        self._grown: dict[Key, MultiPolygon] = {}  # the blockers that the dynamic mesh holds
        self._idle: list[Any] = []  # the buffers of the exact planner on the dynamic mesh's last snapshot
        self._baked: NavData | None = None
        self._recent: dict[frozenset[Key], NavData] = {}
        self._lock = threading.Lock()
        moment = changes.now
        self._latest: tuple[LevelState | None, NavData] = moment, self._ground_at(moment)

    def __reduce__(self) -> tuple[Any, ...]:
        return AgentType, (self.changes, self.radius, self.costs)

    @cached_property
    def region(self) -> MultiPolygon:
        """Where the agent's centre may be with every door open and no obstacle; on a scene, as seen from above."""
        if isinstance(self.level, Scene):
            return _outline(self._plain.mesh)
        return walking_region(self.level, self.radius, _forbidden(self._layers))

    def mesh(self, spacing: float | None = None) -> Mesh:
        """A weighted mesh with every door open and no obstacle, refined to faces of about `spacing` a side."""
        if not isinstance(self.level, Scene):
            return weighted_mesh(self.region, self.terrain, self.level._precision, spacing)
        mesh = self.level._walking(self.radius, spacing)
        if not self.costs:
            return mesh
        weights = mesh.weights.copy()
        for (_, usual), cost in zip(self.level.terrain, self.costs, strict=True):
            weights[mesh.weights == usual] = cost
        return compacted(mesh._replace(weights=weights))

    def spacing(self, faces: int) -> float | None:
        """The side of the triangles that cover the ground with about this many faces; None if there is no ground."""
        if not isinstance(self.level, Scene):
            return spacing_for(self.region, faces) if self.region.area else None
        return math.sqrt(3.0 * float(plan_areas(triangles_of(self._plain.mesh)).sum()) / faces) or None

    def nav_data(self) -> NavData:
        """The ground as it is now."""
        moment, nav_data = self._latest
        if moment is not self.changes.now:
            with self._lock:
                self._latest = _, nav_data = None, self._plain  # let go, so that the mesh can change in place
                moment = self.changes.now
                nav_data = self._ground_at(moment)
                self._latest = moment, nav_data
        return nav_data

    def expect_changes(self) -> None:
        """Do now the work that the first change would bring."""
        with self._lock:
            self._dynamic.warm_up()
            for _ in range(2):  # to make a search's buffers, and to hand them on
                self._lay_out(self.changes.now).exact.route((0.0, 0.0), (0.0, 0.0))

    def bake(self, budget: float) -> bool:
        """Index the ground as it is now, within `budget` bytes. Returns whether that was enough."""
        nav_data = self.nav_data()
        if not nav_data.bake(budget):
            return False
        with self._lock:
            self._baked = nav_data
            self._lend_index(self._latest[1])
        return True

    def _lend_index(self, nav_data: NavData) -> None:
        """More blockers can only lengthen a path, so a baked one that they leave clear is still the shortest."""
        nav_data.exact.guide = None
        for wider in (self._plain, self._baked):
            if (
                wider
                and wider is not nav_data
                and wider.exact.index
                and wider.blockers.keys() <= nav_data.blockers.keys()
            ):
                nav_data.exact.guide = wider.exact

    def _ground_at(self, moment: LevelState) -> NavData:
        contents = frozenset([*moment.blockers, *moment.patches])
        doors = self.doors.keys()
        self._recent = {old: kept for old, kept in self._recent.items() if old ^ contents <= doors}
        kept = (nav_data for nav_data in (self._plain, self._baked) if nav_data and nav_data.contents == contents)
        nav_data = self._recent.pop(contents, None) or next(kept, None) or self._lay_out(moment)
        self._lend_index(nav_data)
        self._recent[contents] = nav_data
        if len(self._recent) > _GROUNDS_KEPT:
            del self._recent[next(iter(self._recent))]
        return nav_data

    @cached_property
    def _dynamic(self) -> DynamicMesh:
        return DynamicMesh(self._plain.mesh, self._plain.exact.convex)

    def _lay_out(self, moment: LevelState) -> NavData:
        """Cut what has changed into the dynamic mesh: no overlay, and no new triangulation."""
        grown = self._grown
        self._grown = blockers = {
            key: grown[key] if key in grown else self.doors.get(key) or offset(shape, self.radius)
            for key, shape in moment.blockers.items()
        }
        idle, self._idle = self._idle, []  # so that an interruption cannot leave them a change behind
        self._dynamic.catch_up(blockers, moment.patches, moment.spans)
        assert self._dynamic.polygons is not None
        convex, changed = self._dynamic.polygons.snapshot()
        nav_data = NavData(self, blockers, moment.patches, self._dynamic.snapshot(), convex, moment.spans)
        self._idle = nav_data.exact.inherit(idle, changed)
        return nav_data


def _outline(mesh: Mesh) -> MultiPolygon:
    return united(np.asarray(shapely.polygons(triangles_of(mesh))))


def _forbidden(layers: Sequence[Patch]) -> list[BaseGeometry]:
    """The parts of the layers of infinite cost that no other layer covers."""
    area: BaseGeometry = MultiPolygon()
    for shape, cost in layers:
        if cost == math.inf:
            area = area.union(shape)
        elif not area.is_empty:
            area = area.difference(shape)
    return [] if area.is_empty else [area]
