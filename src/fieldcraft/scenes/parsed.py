"""Defines what the reader of a scene's file hands over, in the file's own frame."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import shapely
from numpy.typing import NDArray

from fieldcraft.levels.data import MapObject
from fieldcraft.primitives.tables import Floats, Ints

# A triangle's flags. Only one that stops bodies can be a floor.
STOPS_BODIES, STOPS_SIGHT, FLOOR = 1, 2, 4
ORDINARY = STOPS_BODIES | STOPS_SIGHT | FLOOR
MAX_TRIANGLES = 5_000_000
EXPORTED = ("up", "scale", "height", "climb")  # the options that an exported glTF file carries


@dataclass(frozen=True)
class SceneObject(MapObject):
    """An object of a scene. Its shape is its place, or the least and the greatest corner of its geometry."""

    @property
    def point(self) -> Any:
        """The middle of the box round it, with three coordinates."""
        return tuple(np.mean(self.points, axis=0).tolist())

    @property
    def points(self) -> Any:
        return tuple(map(tuple, shapely.get_coordinates(self.shape, include_z=True).tolist()))


@dataclass(frozen=True)
class ScenePart:
    """Triangles that go by the same names."""

    name: str = ""  # of their object
    labels: tuple[str, ...] = ()  # their material, mesh, groups and parents
    properties: Mapping[str, Any] = field(default_factory=dict)

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(filter(None, (self.name, *self.labels))))


@dataclass
class ParsedScene:
    """
    Attributes:
        triangles: indexed [triangle, corner, axis], anticlockwise from outside.
        flags: of each triangle; by default, `ORDINARY`.
        solids: for each triangle, a number that it shares with the others round one convex solid, or -1. Nothing is
            floor within a solid.
        options: keywords of `load_scene` that the file gives. The caller's own override them.
        part_of: for each triangle, its place in `parts`.
        empties: the file's objects that have no geometry, whose names may make them markers.
        overhangs: whether its game lets bodies stand partly over a ledge, so that they may go a cell nearer to one.
        finish: takes the built scene and its `SourceFile`, and gives it back with markers and links on its ground.
    """

    triangles: Floats
    flags: NDArray[np.uint8] | None = None
    solids: Ints | None = None
    options: dict[str, Any] = field(default_factory=dict)
    parts: list[ScenePart] = field(default_factory=list)
    part_of: Ints | None = None
    empties: list[MapObject] = field(default_factory=list)
    name: str = "scene"
    overhangs: bool = False
    finish: Callable[[Any, Any], Any] | None = None
