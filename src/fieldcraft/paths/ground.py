"""The level as one kind of agent finds it, and the meshes made from that."""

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
from fieldcraft.navmesh.mesh import NONE, Mesh
from fieldcraft.navmesh.surfaces import offset, walking_region, weighted_mesh
from fieldcraft.paths.changes import Changes, Key, Moment, Patch
from fieldcraft.paths.checks import Costs
from fieldcraft.paths.exact.planner import ExactPlanner
from fieldcraft.paths.field_dstar.sheet import Sheet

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


class Ground(_Memo):
    """One moment's ground for one kind of agent. It never changes, so any thread may use it.

    Attributes:
        blockers: the shut doors and the obstacles, grown by the radius.
        patches: the terrain that was added at run time, from the bottom up.
        mesh: what the blockers leave of the kind's region, weighted by all terrain.
    """

    def __init__(
        self, kind: "AgentKind", blockers: Mapping[Key, MultiPolygon], patches: Mapping[int, Patch], mesh: Mesh
    ) -> None:
        super().__init__()
        self.kind, self.level, self.radius = kind, kind.level, kind.radius
        self.transient_level = Transient(self.level)
        self.blockers, self.patches, self.mesh = blockers, patches, mesh
        self.weighted = bool((mesh.weights != 1.0).any())
        self.exact = ExactPlanner(mesh, self.weighted)

    @cached_property
    def region(self) -> MultiPolygon:
        """Where the agent's centre may be."""
        if not self.blockers:
            return self.kind.region
        return without(self.kind.region, shapely.union_all(list(self.blockers.values())), self.level._precision)


class AgentKind(_Memo):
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
        self._plain = Ground(self, {}, {}, weighted_mesh(self.region, self.terrain, self.level._precision))
        self._laid = self._plain  # what the sheet holds
        self._baked: Ground | None = None
        self._recent: dict[frozenset[Key], Ground] = {}
        self._lock = threading.Lock()
        moment = changes.now
        self._latest = moment, self._ground_at(moment)

    def __reduce__(self) -> tuple[Any, ...]:
        return AgentKind, (self.changes, self.radius, self.costs)

    def ground(self) -> Ground:
        """The ground as it is now."""
        moment, ground = self._latest
        if moment is not self.changes.now:
            with self._lock:
                moment = self.changes.now
                ground = self._ground_at(moment)
                self._latest = moment, ground
        return ground

    def bake(self, budget: float) -> bool:
        """Index the ground as it is now, within `budget` bytes. Returns whether that was enough."""
        ground = self.ground()
        if not ground.exact.bake(budget):
            return False
        with self._lock:
            self._baked = ground
            self._lend_index(self._latest[1])
        return True

    def _lend_index(self, ground: Ground) -> None:
        """More blockers can only lengthen a path, so a baked one that they leave clear is still the shortest."""
        ground.exact.guide = None
        for wider in (self._plain, self._baked):
            if wider and wider is not ground and wider.exact.index and wider.blockers.keys() <= ground.blockers.keys():
                ground.exact.guide = wider.exact

    def _ground_at(self, moment: Moment) -> Ground:
        contents = _contents(moment)
        kept = (ground for ground in (self._plain, self._baked) if ground and _contents(ground) == contents)
        ground = self._recent.pop(contents, None) or next(kept, None) or self._lay_out(moment)
        self._lend_index(ground)
        self._recent[contents] = ground
        if len(self._recent) > _GROUNDS_KEPT:
            del self._recent[next(iter(self._recent))]
        return ground

    def _lay_out(self, moment: Moment) -> Ground:
        """Cut what has changed into the sheet: no overlay, and no new triangulation."""
        laid, self._laid = self._laid, self._plain  # so that the next call starts afresh if this one is interrupted
        if laid is self._plain:
            self._sheet = Sheet(laid.mesh, _SPARE_FACES)
        grown: dict[Any, MultiPolygon] = {**self.doors, **laid.blockers}
        blockers = {
            key: grown[key] if key in grown else offset(shape, self.radius) for key, shape in moment.blockers.items()
        }
        for key in [*laid.blockers, *laid.patches]:
            if key not in blockers and key not in moment.patches:
                self._sheet.remove(key)
        for handle, (shape, cost) in moment.patches.items():
            if handle not in laid.patches:
                self._sheet.add(handle, shape, cost, handle)
        for key, shape in blockers.items():
            if key not in laid.blockers:
                self._sheet.add(key, shape, math.inf, 0)
        self._laid = Ground(self, blockers, moment.patches, _open_part(self._sheet, self.level._precision))
        return self._laid


def _contents(state: Moment | Ground) -> frozenset[Key]:
    return frozenset([*state.blockers, *state.patches])


def _open_part(sheet: Sheet, precision: float) -> Mesh:
    """The faces of a sheet that are not blocked, as a mesh of their own."""
    edges, vertices, weights = sheet.mesh[:3]
    kept = np.flatnonzero(weights[: sheet.cuts.used["faces"][0]] < math.inf)
    renumbered = np.full(len(weights) + 1, NONE, np.int32)
    renumbered[kept] = np.arange(len(kept))
    corners, twins = sheet.cuts.links["site"].reshape(-1, 3)[kept], edges["twin"].reshape(-1, 3)[kept]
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
