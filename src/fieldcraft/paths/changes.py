"""This module tracks what changes on a level while a game runs: doors, obstacles, added terrain and links."""

import reprlib
import threading
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
from shapely import MultiPolygon

from fieldcraft.core.checks import as_index, as_positive
from fieldcraft.core.errors import ArgumentError, suggest
from fieldcraft.levels.data import Link
from fieldcraft.levels.level import Level
from fieldcraft.levels.shapes import Shapes, merged
from fieldcraft.navmesh.build import build_mesh
from fieldcraft.navmesh.dynamic import DynamicMesh, Span
from fieldcraft.navmesh.mesh import Mesh
from fieldcraft.navmesh.scene_sight import SceneSight
from fieldcraft.navmesh.sight import Sight
from fieldcraft.navmesh.surfaces import seeing_region
from fieldcraft.paths.checks import as_flag
from fieldcraft.paths.links.state import NO_LINK_CHANGES, LinkChanges, LinkKey
from fieldcraft.paths.spaces.flat import FlatSpace
from fieldcraft.paths.spaces.layered import SceneSpace
from fieldcraft.primitives.tables import Floats
from fieldcraft.scenes.scene import Scene

Key: TypeAlias = str | int  # a door's name, or an obstacle's handle
Patch: TypeAlias = tuple[MultiPolygon, float]

_REMEMBERED = 256  # changes
_BEVEL = 1.5  # radii: no corner of a grown shape stands further out


@dataclass(frozen=True, eq=False)
class LevelState:
    """The level between two changes. A key never comes to stand for another shape."""

    revision: int
    blockers: Mapping[Key, MultiPolygon]
    screens: Mapping[Key, MultiPolygon]  # the blockers that also stop sight
    patches: Mapping[int, Patch]
    journal: tuple[tuple[float, ...], ...] = ()  # the latest changes, as `since` gives them for a radius of 0
    spans: Mapping[Key, Span] = field(default_factory=dict)  # on a scene, of all doors, obstacles and patches
    links: LinkChanges = NO_LINK_CHANGES

    def since(self, revision: int, radius: float) -> Floats | None:
        """A row for each change after `revision`, or None if there have been too many to remember.

        It holds the left, bottom, right and top of the ground that changed for an agent of this radius, and then 1 if
        a way may have opened or become cheaper, or else 0.
        """
        first = len(self.journal) - (self.revision - revision)
        if first < 0:
            return None
        rows: Floats = np.array(self.journal[first:]).reshape(-1, 5)
        rows += _BEVEL * radius * np.array([-1, -1, 1, 1, 0])
        return rows


class Changes:
    """Each change replaces `now`, so a reader needs no lock."""

    def __init__(self, level: Level | Scene, now: LevelState | None = None) -> None:
        self.level = level
        self.space = SceneSpace(level) if isinstance(level, Scene) else FlatSpace(level)
        self.doors = {door.name: merged(door.shape, door.name) for door in level.doors}
        shut: dict[Key, MultiPolygon] = {door.name: self.doors[door.name] for door in level.doors if not door.open}
        self.now = now or LevelState(0, shut, shut, {}, spans={**self.space.door_spans()})  # type: ignore[dict-item]
        self.is_plain = isinstance(level, Level) and not level.links and not self.now.links.added  # flat, without links
        self._sight: Sight | None = None
        self._scene_sight: SceneSight | None = None
        self._lock, self._sight_lock = threading.Lock(), threading.Lock()

    def __reduce__(self) -> tuple[Any, ...]:
        return Changes, (self.level, self.now)

    def sight(self) -> Sight:
        """What can be seen on a flat level as things are now."""
        sight, screens = self._sight, self.now.screens
        if sight is None or (sight.screens is not screens and sight.screens.keys() != screens.keys()):
            with self._sight_lock:
                sight = self._sight = None  # let go, so that the mesh can change in place
                if screens:
                    self._screened.catch_up(screens, {})
                sight = self._sight = Sight(self._screened.snapshot() if screens else self._unscreened, screens)
        return sight

    def scene_sight(self) -> SceneSight:
        """What can be seen on a scene as things are now."""
        sight, now = self._scene_sight, self.now
        if sight is None or (sight.screens is not now.screens and sight.screens.keys() != now.screens.keys()):
            assert isinstance(self.level, Scene)
            sight = self._scene_sight = SceneSight(self.level._bvh, now.screens, now.spans)
        return sight

    def expect_screens(self) -> None:
        """Do now the work that the first change to sight would bring."""
        if isinstance(self.level, Scene):
            self.scene_sight()
            return
        with self._sight_lock:
            self._screened.catch_up(self.now.screens, {})

    @cached_property
    def _unscreened(self) -> Mesh:
        assert isinstance(self.level, Level)
        return build_mesh(seeing_region(self.level), self.level._precision)

    @cached_property
    def _screened(self) -> DynamicMesh:
        return DynamicMesh(self._unscreened)

    def is_open(self, name: str) -> bool:
        if not isinstance(name, str) or name not in self.doors:
            remedy = suggest(str(name), self.doors) if self.doors else "It has none."
            raise ArgumentError(f"{self.level.name} has no door {reprlib.repr(name)}. {remedy}")
        return name not in self.now.blockers

    def set_door(self, name: str, is_open: bool) -> None:
        is_open = as_flag(is_open, "open")
        with self._lock:
            if self.is_open(name) and not is_open:
                self._block(name, self.doors[name], stops_sight=True)
            elif is_open and not self.is_open(name):
                self._take_away(name)

    def add_obstacle(self, shape: Shapes, stops_sight: bool) -> int:
        (area, span), stops_sight = self.space.shape(shape, "the obstacle"), as_flag(stops_sight, "stops_sight")
        with self._lock:
            return self._block(self.now.revision + 1, area, stops_sight, spans=self._spans_with(span))

    def add_terrain(self, shape: Shapes, cost: float) -> int:
        (area, span), cost = self.space.shape(shape, "the terrain"), as_positive(cost, "cost")
        with self._lock:
            patches = {**self.now.patches, self.now.revision + 1: (area, cost)}
            return self._change(area.bounds, True, patches=patches, spans=self._spans_with(span))

    def add_link(self, link: Link) -> int:
        with self._lock:
            (added, shut), self.is_plain = self.now.links, False
            return self._relink(link, {**added, self.now.revision + 1: link}, shut)

    def set_links(self, links: Mapping[LinkKey, Link], is_open: bool) -> None:
        with self._lock:
            added, shut = self.now.links
            wanted = shut.difference(links) if is_open else shut.union(links)
            if wanted != shut:
                self._relink(next(iter(links.values())), added, wanted)

    def remove(self, handle: int) -> None:
        if isinstance(handle, Link):
            raise ArgumentError("remove takes the handle from add_link. Shut a Link with set_link(link, open=False).")
        handle = as_index(handle, "handle")
        with self._lock:
            added, shut = self.now.links
            if handle in added:
                self._relink(added[handle], _less(added, handle), shut - {handle})
            elif handle in self.now.blockers or handle in self.now.patches:
                self._take_away(handle)
            else:
                what = "obstacle or terrain" if self.now.links is NO_LINK_CHANGES else "obstacle, terrain or link"
                raise ArgumentError(f"No {what} has the handle {handle}. Was it removed already?")

    def _spans_with(self, span: Span | None) -> Mapping[Key, Span]:
        return self.now.spans if span is None else {**self.now.spans, self.now.revision + 1: span}

    def _relink(self, link: Link, added: Mapping[int, Link], shut: frozenset[LinkKey]) -> int:
        return self._change(2 * link.start[:2], False, links=LinkChanges(added, shut))

    def _block(self, key: Key, area: MultiPolygon, stops_sight: bool, **parts: Any) -> int:
        screens = {**self.now.screens, key: area} if stops_sight else self.now.screens
        return self._change(area.bounds, False, blockers={**self.now.blockers, key: area}, screens=screens, **parts)

    def _take_away(self, key: Key) -> None:
        now = self.now
        area = now.patches[key][0] if isinstance(key, int) and key in now.patches else now.blockers[key]
        self._change(
            area.bounds,
            True,
            blockers=_less(now.blockers, key),
            screens=_less(now.screens, key),
            patches=_less(now.patches, key),
            spans=now.spans if key in self.doors else _less(now.spans, key),
        )

    def _change(self, bounds: Iterable[float], eases: bool, **parts: Any) -> int:
        """The new revision, which also serves as the handle of what was added."""
        journal = (*self.now.journal[1 - _REMEMBERED :], (*bounds, float(eases)))
        self.now = replace(self.now, revision=self.now.revision + 1, journal=journal, **parts)
        return self.now.revision


def _less(items: Mapping[Any, Any], key: Key) -> Mapping[Any, Any]:
    if key not in items:
        return items
    rest = dict(items)
    del rest[key]
    return rest
