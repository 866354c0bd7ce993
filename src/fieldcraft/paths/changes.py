"""This module tracks what changes on a level while a game runs: doors, obstacles and added terrain."""

import reprlib
import threading
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
from shapely import MultiPolygon

from fieldcraft.core.checks import as_index, as_positive
from fieldcraft.core.errors import ArgumentError, suggest
from fieldcraft.levels.level import Level
from fieldcraft.levels.shapes import Shapes, merged
from fieldcraft.navmesh.build import build_mesh
from fieldcraft.navmesh.dynamic import DynamicMesh
from fieldcraft.navmesh.mesh import Mesh
from fieldcraft.navmesh.sight import Sight
from fieldcraft.navmesh.surfaces import seeing_region
from fieldcraft.paths.checks import as_flag
from fieldcraft.primitives.tables import Floats

Key: TypeAlias = str | int  # a door's name, or an obstacle's handle
Patch: TypeAlias = tuple[MultiPolygon, float]

_REMEMBERED = 256  # changes
_BEVEL = 1.5  # radii: no corner of a grown shape stands further out


@dataclass(frozen=True, eq=False)
class LevelState:
    """The scene between two changes. A key never comes to stand for another shape."""

    revision: int
    blockers: Mapping[Key, MultiPolygon]
    screens: Mapping[Key, MultiPolygon]  # the blockers that also stop sight
    patches: Mapping[int, Patch]
    journal: tuple[tuple[float, ...], ...] = ()  # the latest changes, as `since` gives them for a radius of 0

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

    def __init__(self, level: Level, now: LevelState | None = None) -> None:
        self.level = level
        self.doors = {door.name: merged(door.shape, door.name) for door in level.doors}
        shut: dict[Key, MultiPolygon] = {door.name: self.doors[door.name] for door in level.doors if not door.open}
        self.now = now or LevelState(0, shut, shut, {})
        self._sight: Sight | None = None
        self._lock, self._sight_lock = threading.Lock(), threading.Lock()

    def __reduce__(self) -> tuple[Any, ...]:
        return Changes, (self.level, self.now)

    def sight(self) -> Sight:
        """What can be seen as things are now."""
        sight, screens = self._sight, self.now.screens
        if sight is None or (sight.screens is not screens and sight.screens.keys() != screens.keys()):
            with self._sight_lock:
                sight = self._sight = None  # let go, so that the mesh can change in place
                if screens:
                    self._screened.catch_up(screens, {})
                sight = self._sight = Sight(self._screened.snapshot() if screens else self._unscreened, screens)
        return sight

    def expect_screens(self) -> None:
        """Do now the work that the first change to sight would bring."""
        with self._sight_lock:
            self._screened.catch_up(self.now.screens, {})

    @cached_property
    def _unscreened(self) -> Mesh:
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
        area, stops_sight = _area(shape, "the obstacle"), as_flag(stops_sight, "stops_sight")
        with self._lock:
            return self._block(self.now.revision + 1, area, stops_sight)

    def add_terrain(self, shape: Shapes, cost: float) -> int:
        patch = _area(shape, "the terrain"), as_positive(cost, "cost")
        with self._lock:
            return self._change(patch[0], True, patches={**self.now.patches, self.now.revision + 1: patch})

    def remove(self, handle: int) -> None:
        handle = as_index(handle, "handle")
        with self._lock:
            if handle not in self.now.blockers and handle not in self.now.patches:
                raise ArgumentError(f"No obstacle or terrain has the handle {handle}. Was it removed already?")
            self._take_away(handle)

    def _block(self, key: Key, area: MultiPolygon, stops_sight: bool) -> int:
        screens = {**self.now.screens, key: area} if stops_sight else self.now.screens
        return self._change(area, False, blockers={**self.now.blockers, key: area}, screens=screens)

    def _take_away(self, key: Key) -> None:
        now = self.now
        area = now.patches[key][0] if isinstance(key, int) and key in now.patches else now.blockers[key]
        self._change(
            area,
            True,
            blockers=_less(now.blockers, key),
            screens=_less(now.screens, key),
            patches=_less(now.patches, key),
        )

    def _change(self, area: MultiPolygon, eases: bool, **parts: Any) -> int:
        """The new revision, which also serves as the handle of what was added."""
        journal = (*self.now.journal[1 - _REMEMBERED :], (*area.bounds, float(eases)))
        self.now = replace(self.now, revision=self.now.revision + 1, journal=journal, **parts)
        return self.now.revision


def _less(items: Mapping[Any, Any], key: Key) -> Mapping[Any, Any]:
    if key not in items:
        return items
    rest = dict(items)
    del rest[key]
    return rest


def _area(shape: Shapes, name: str) -> MultiPolygon:
    area = merged(shape, name)
    if area.is_empty:
        raise ArgumentError(f"The shape of {name} has no area. Give a polygon, or a line with a width.")
    return area
