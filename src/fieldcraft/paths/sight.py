"""What can be seen: over pits, but not through walls, shut doors or obstacles."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

from shapely import MultiPolygon, Polygon

from fieldcraft.levels.level import Level
from fieldcraft.navmesh.build import build_mesh
from fieldcraft.navmesh.polygons import Rooms, merge_faces
from fieldcraft.navmesh.surfaces import seeing_region
from fieldcraft.navmesh.visibility import visibility_polygon
from fieldcraft.primitives.geometry import Point


class Sight:
    def __init__(self, level: Level, screens: Mapping[Any, MultiPolygon]) -> None:
        self.screens = screens
        self.mesh = build_mesh(seeing_region(level, list(screens.values())), level._precision)

    @cached_property
    def _layout(self) -> Rooms:
        return merge_faces(self.mesh)

    def polygon(self, eye: Point, reach: float) -> Polygon:
        return visibility_polygon(self.mesh, self._layout, eye, reach)
