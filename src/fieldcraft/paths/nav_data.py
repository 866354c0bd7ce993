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
from fieldcraft.levels.shapes import without
from fieldcraft.navmesh.build import linked_mesh
from fieldcraft.navmesh.dynamic import DynamicMesh
from fieldcraft.navmesh.mesh import NONE, Mesh
from fieldcraft.navmesh.surfaces import offset, walking_region, weighted_mesh
from fieldcraft.paths.changes import Changes, Key, LevelState, Patch
from fieldcraft.paths.checks import Costs
from fieldcraft.paths.shortest import ExactPlanner

T = TypeVar("T")

_GROUNDS_KEPT = 4  # so that a door that swings to and fro builds nothing twice
_SPARE_FACES = 512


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
        mesh: what the blockers leave of the kind's region, weighted by all terrain.
    """

    def __init__(
        self, agent_type: "AgentType", blockers: Mapping[Key, MultiPolygon], patches: Mapping[int, Patch], mesh: Mesh
    ) -> None:
        super().__init__()
        self.agent_type, self.level, self.radius = agent_type, agent_type.level, agent_type.radius
        self.transient_level = Transient(self.level)
        self.blockers, self.patches, self.mesh = blockers, patches, mesh
        self.weighted = bool((mesh.weights != 1.0).any())
        self.is_empty = not len(mesh.weights)
        self.exact = ExactPlanner(mesh, self.weighted)

    @cached_property
    def region(self) -> MultiPolygon:
        """Where the agent's centre may be."""
        if not self.blockers:
            return self.agent_type.region
        return without(self.agent_type.region, shapely.union_all(list(self.blockers.values())), self.level._precision)


class AgentType(_Memo):
    """A radius and a set of terrain costs, with the grounds lately made for them.

    Attributes:
        region: where the agent's centre may be with every door open and no obstacle.
        terrain: the level's (shape, cost) pairs at this agent's costs, less those that it keeps off.
        doors: every door, grown by the radius.
    """

    def __init__(self, changes: Changes, radius: float, costs: Costs) -> None:
        super().__init__()
        self.changes, self.level, self.radius, self.costs = changes, changes.level, radius, costs
        layers = [(shape, cost) for (shape, _), cost in zip(self.level.terrain, costs, strict=True)]
        self.terrain = tuple((shape, cost) for shape, cost in layers if cost < math.inf)
        self.region = walking_region(self.level, radius, _forbidden(layers))
        self.doors = {name: offset(shape, radius) for name, shape in changes.doors.items()}
        self._plain = NavData(self, {}, {}, weighted_mesh(self.region, self.terrain, self.level._precision))
        self._laid = self._plain  # what the dynamic mesh holds
        self._baked: NavData | None = None
        self._recent: dict[frozenset[Key], NavData] = {}
        self._lock = threading.Lock()
        moment = changes.now
        self._latest = moment, self._ground_at(moment)

    def __reduce__(self) -> tuple[Any, ...]:
        return AgentType, (self.changes, self.radius, self.costs)

    def nav_data(self) -> NavData:
        """The ground as it is now."""
        moment, nav_data = self._latest
        if moment is not self.changes.now:
            with self._lock:
                moment = self.changes.now
                nav_data = self._ground_at(moment)
                self._latest = moment, nav_data
        return nav_data

    def expect_changes(self) -> None:
        """Do now the work that the first change would bring."""
        with self._lock:
            self._lay_out(self.changes.now)

    def bake(self, budget: float) -> bool:
        """Index the ground as it is now, within `budget` bytes. Returns whether that was enough."""
        nav_data = self.nav_data()
        if not nav_data.exact.bake(budget):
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
        contents = _contents(moment)
        kept = (nav_data for nav_data in (self._plain, self._baked) if nav_data and _contents(nav_data) == contents)
        nav_data = self._recent.pop(contents, None) or next(kept, None) or self._lay_out(moment)
        self._lend_index(nav_data)
        self._recent[contents] = nav_data
        if len(self._recent) > _GROUNDS_KEPT:
            del self._recent[next(iter(self._recent))]
        return nav_data

    def _lay_out(self, moment: LevelState) -> NavData:
        """Cut what has changed into the dynamic mesh: no overlay, and no new triangulation."""
        laid, self._laid = self._laid, self._plain  # so that the next call starts afresh if this one is interrupted
        if laid is self._plain:
            self._dynamic = DynamicMesh(laid.mesh, _SPARE_FACES)
        grown: dict[Any, MultiPolygon] = {**self.doors, **laid.blockers}
        blockers = {
            key: grown[key] if key in grown else offset(shape, self.radius) for key, shape in moment.blockers.items()
        }
        for key in [*laid.blockers, *laid.patches]:
            if key not in blockers and key not in moment.patches:
                self._dynamic.remove(key)
        for handle, (shape, cost) in moment.patches.items():
            if handle not in laid.patches:
                self._dynamic.add(handle, shape, cost, handle)
        for key, shape in blockers.items():
            if key not in laid.blockers:
                self._dynamic.add(key, shape, math.inf, 0)
        self._laid = NavData(self, blockers, moment.patches, _open_part(self._dynamic, self.level._precision))
        return self._laid


def _contents(state: LevelState | NavData) -> frozenset[Key]:
    return frozenset([*state.blockers, *state.patches])


def _open_part(dynamic: DynamicMesh, precision: float) -> Mesh:
    """The faces of a dynamic mesh that are not blocked, as a mesh of their own."""
    edges, vertices, weights = dynamic.mesh[:3]
    kept = np.flatnonzero(weights[: dynamic.cuts.used["faces"][0]] < math.inf)
    renumbered = np.full(len(weights) + 1, NONE, np.int32)
    renumbered[kept] = np.arange(len(kept))
    corners, twins = dynamic.cuts.links["site"].reshape(-1, 3)[kept], edges["twin"].reshape(-1, 3)[kept]
    mesh = linked_mesh(np.column_stack([vertices["x"], vertices["y"]]), corners, renumbered[twins // 3], precision)
    mesh.weights[:] = weights[kept]
    return mesh


def _forbidden(layers: Sequence[Patch]) -> list[BaseGeometry]:
    """The parts of the layers of infinite cost that no other layer covers."""
    area: BaseGeometry = MultiPolygon()
    for shape, cost in layers:
        if cost == math.inf:
            area = area.union(shape)
        elif not area.is_empty:
            area = area.difference(shape)
    return [] if area.is_empty else [area]
