"""What changes on a level while a game runs: doors, obstacles and added terrain."""

import reprlib
import threading
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import numpy as np
from shapely import MultiPolygon

from fieldcraft.core.checks import as_index, as_positive
from fieldcraft.core.errors import ArgumentError, suggest
from fieldcraft.levels.level import Level
from fieldcraft.levels.shapes import Shapes, merged

Key: TypeAlias = str | int  # a door's name, or an obstacle's handle
Patch: TypeAlias = tuple[MultiPolygon, float]


@dataclass(frozen=True, eq=False)
class Moment:
    """The scene between two changes. A key never comes to stand for another shape."""

    revision: int
    blockers: Mapping[Key, MultiPolygon]
    patches: Mapping[int, Patch]


class Scene:
    """Each change replaces `now`, so a reader needs no lock."""

    def __init__(self, level: Level, now: Moment | None = None) -> None:
        self.level = level
        self.doors = {door.name: merged(door.shape, door.name) for door in level.doors}
        self.now = now or Moment(0, {door.name: self.doors[door.name] for door in level.doors if not door.open}, {})
        self._lock = threading.Lock()

    def __reduce__(self) -> tuple[Any, ...]:
        return Scene, (self.level, self.now)

    def is_open(self, name: str) -> bool:
        if not isinstance(name, str) or name not in self.doors:
            remedy = suggest(str(name), self.doors) if self.doors else "It has none."
            raise ArgumentError(f"{self.level.name} has no door {reprlib.repr(name)}. {remedy}")
        return name not in self.now.blockers

    def set_door(self, name: str, is_open: bool) -> None:
        if not isinstance(is_open, bool | np.bool_):
            raise ArgumentError(f"open must be True or False, not {reprlib.repr(is_open)}.")
        with self._lock:
            if self.is_open(name) != is_open:
                others = _less(self.now.blockers, name)
                self._change(blockers=others if is_open else {**others, name: self.doors[name]})

    def add_obstacle(self, shape: Shapes) -> int:
        area = _area(shape, "the obstacle")
        with self._lock:
            return self._change(blockers={**self.now.blockers, self.now.revision + 1: area})

    def add_terrain(self, shape: Shapes, cost: float) -> int:
        patch = _area(shape, "the terrain"), as_positive(cost, "cost")
        with self._lock:
            return self._change(patches={**self.now.patches, self.now.revision + 1: patch})

    def remove(self, handle: int) -> None:
        handle = as_index(handle, "handle")
        with self._lock:
            if handle not in self.now.blockers and handle not in self.now.patches:
                raise ArgumentError(f"No obstacle or terrain has the handle {handle}. Was it removed already?")
            self._change(blockers=_less(self.now.blockers, handle), patches=_less(self.now.patches, handle))

    def _change(self, **parts: Any) -> int:
        """The new revision, which also serves as the handle of what was added."""
        self.now = replace(self.now, revision=self.now.revision + 1, **parts)
        return self.now.revision


def _less(items: Mapping[Any, Any], key: Key) -> dict[Any, Any]:
    return {other: value for other, value in items.items() if other != key}


def _area(shape: Shapes, name: str) -> MultiPolygon:
    area = merged(shape, name)
    if area.is_empty:
        raise ArgumentError(f"The shape of {name} has no area. Give a polygon, or a line with a width.")
    return area
