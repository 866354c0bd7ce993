"""Works out the shape of a Tiled object, whether it lies in a map or is a tile's collision shape."""

import math
from dataclasses import dataclass

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from fieldcraft.levels.formats.tiled.documents import Node
from fieldcraft.levels.reading.curves import Matrix, affine, filled, polygon, rotation, rounded_box, transformed
from fieldcraft.levels.reading.source_file import number

_ORIGIN = shapely.Point(0, 0)


@dataclass(frozen=True)
class TiledView:
    """How objects' coordinates lie on the screen. In an isometric view a tile is a square of its height to them."""

    to_screen: Matrix
    from_screen: Matrix

    @classmethod
    def of(cls, isometric: bool, tile_width: float, tile_height: float) -> "TiledView":
        if not isometric:
            return cls(affine(), affine())
        wide = tile_width / tile_height
        return cls(affine(wide / 2, -wide / 2, 0.5, 0.5), affine(1 / wide, 1, -1 / wide, 1))

    def placing(self, obj: Node) -> Matrix:
        """From the screen round an object's anchor, before it is rotated, to objects' coordinates."""
        x, y, angle = (number(obj.get(key, 0), key) for key in ("x", "y", "rotation"))
        return affine(x=x, y=y) @ self.from_screen @ rotation(angle)


def size_of(obj: Node) -> tuple[float, float]:
    return number(obj.get("width", 0), "width"), number(obj.get("height", 0), "height")


def shape_of(obj: Node, view: TiledView) -> BaseGeometry:
    """The shape of an object that is not a tile."""
    width, height = size_of(obj)
    shape: BaseGeometry = _ORIGIN
    if "polygon" in obj or "polyline" in obj:
        corners = obj.get("polygon") or obj.get("polyline") or []
        points = np.array([(number(corner["x"], "x"), number(corner["y"], "y")) for corner in corners])
        if "polygon" in obj and len(points) > 2:
            shape = filled([points], even_odd=True)
        elif len(points) > 1:
            shape = shapely.LineString(points)
    elif width and height and not obj.get("point"):
        radius = math.inf if obj.get("ellipse") else min(width, height) / 2 if obj.get("capsule") else 0
        shape = polygon(rounded_box(0, 0, width, height, radius, radius))
    elif (width or height) and not obj.get("point"):
        shape = shapely.LineString([(0, 0), (width, height)])
    return transformed(shape, view.placing(obj) @ view.to_screen)
