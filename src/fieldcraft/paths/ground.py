"""The level as one kind of agent finds it, and the meshes made from that."""

import math
import threading
from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any, TypeVar

import shapely
from shapely import MultiPolygon
from shapely.geometry.base import BaseGeometry

from fieldcraft.levels.shapes import without
from fieldcraft.mesh.mesh import Mesh
from fieldcraft.mesh.surfaces import offset, walking_region, weighted_mesh
from fieldcraft.paths.checks import Costs
from fieldcraft.paths.exact.planner import ExactPlanner
from fieldcraft.paths.scene import Key, Moment, Patch, Scene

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


class Ground(_Memo):
    """One moment's ground for one kind of agent. It never changes, so any thread may use it.

    Attributes:
        region: where the agent's centre may be: `base_region` less `blockers`.
        blockers: the shut doors and the obstacles, grown by the radius.
        doors: every door, grown by the radius.
        terrain: (shape, cost) pairs from the bottom up, ending with `patches`, which were added at run time.
    """

    def __init__(self, kind: "AgentKind", blockers: Mapping[Key, MultiPolygon], patches: Mapping[int, Patch]) -> None:
        super().__init__()
        self.kind, self.level, self.radius = kind, kind.level, kind.radius
        self.base_region, self.doors = kind.region, kind.doors
        self.blockers, self.patches = blockers, patches
        self.terrain = (*kind.terrain, *patches.values())
        self.region = kind.region
        if blockers:
            self.region = without(kind.region, shapely.union_all(list(blockers.values())), self.level._precision)
        self.mesh = self.build_mesh()
        self.weighted = bool((self.mesh.weights != 1.0).any())
        self.exact = ExactPlanner(self.mesh, self.weighted)

    def build_mesh(
        self, spacing: float | None = None, outlines: Sequence[BaseGeometry] = (), region: MultiPolygon | None = None
    ) -> Mesh:
        region = self.region if region is None else region
        return weighted_mesh(region, self.terrain, self.level._precision, spacing, outlines)


class AgentKind(_Memo):
    """A radius and a set of terrain costs, with the grounds lately made for them."""

    def __init__(self, scene: Scene, radius: float, costs: Costs) -> None:
        super().__init__()
        self.scene, self.level, self.radius, self.costs = scene, scene.level, radius, costs
        layers = [(shape, cost) for (shape, _), cost in zip(self.level.terrain, costs, strict=True)]
        self.terrain = tuple((shape, cost) for shape, cost in layers if cost < math.inf)
        self.region = walking_region(self.level, radius, _forbidden(layers))
        self.doors = {name: offset(shape, radius) for name, shape in scene.doors.items()}
        self._baked: Ground | None = None
        self._recent: dict[frozenset[Key], Ground] = {}
        self._lock = threading.Lock()
        self._latest = scene.now, self._ground_at(scene.now, self.doors)

    def ground(self) -> Ground:
        """The ground as it is now."""
        moment, ground = self._latest
        if moment is not self.scene.now:
            with self._lock:
                moment = self.scene.now
                ground = self._ground_at(moment, {**self.doors, **ground.blockers})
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
        baked = self._baked
        is_narrower = baked is not None and baked is not ground and baked.blockers.keys() <= ground.blockers.keys()
        ground.exact.guide = baked.exact if baked and is_narrower else None

    def _ground_at(self, moment: Moment, grown: Mapping[Any, MultiPolygon]) -> Ground:
        contents = frozenset([*moment.blockers, *moment.patches])
        ground = self._recent.pop(contents, None)
        if self._baked and contents == {*self._baked.blockers, *self._baked.patches}:
            ground = self._baked
        if ground is None:
            blockers = {key: grown.get(key) or offset(shape, self.radius) for key, shape in moment.blockers.items()}
            ground = Ground(self, blockers, moment.patches)
        self._lend_index(ground)
        self._recent[contents] = ground
        if len(self._recent) > _GROUNDS_KEPT:
            del self._recent[next(iter(self._recent))]
        return ground


def _forbidden(layers: Sequence[Patch]) -> list[BaseGeometry]:
    """The parts of the layers of infinite cost that no other layer covers."""
    area: BaseGeometry = MultiPolygon()
    for shape, cost in layers:
        if cost == math.inf:
            area = area.union(shape)
        elif not area.is_empty:
            area = area.difference(shape)
    return [] if area.is_empty else [area]
