"""The shapes of objects, in a map or in a tile."""

import math
from dataclasses import dataclass

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from fieldcraft.levels.formats.tiled.documents import Node
from fieldcraft.levels.reading.curves import Matrix, affine, filled, rotation, rounded_box, transformed
from fieldcraft.levels.reading.source import number


@dataclass(frozen=True)
class View:
    """How objects' coordinates lie on the screen. In an isometric view a tile is a square of its height to them."""

    to_screen: Matrix
    from_screen: Matrix

    @classmethod
    def of(cls, isometric: bool, tile_width: float, tile_height: float) -> "View":
        if not isometric:
            return cls(affine(), affine())
        wide = tile_width / tile_height
        return cls(affine(wide / 2, -wide / 2, 0.5, 0.5), affine(1 / wide, 1, -1 / wide, 1))

    def placing(self, thing: Node) -> Matrix:
        """From the screen round an object's anchor, before it is rotated, to objects' coordinates."""
        x, y, angle = (number(thing.get(key, 0), key) for key in ("x", "y", "rotation"))
        return affine(x=x, y=y) @ self.from_screen @ rotation(angle)


def size_of(thing: Node) -> tuple[float, float]:
    return number(thing.get("width", 0), "width"), number(thing.get("height", 0), "height")


def shape_of(thing: Node, view: View) -> BaseGeometry | None:
    """The shape of an object that is not a tile; None for text."""
    if "text" in thing:
        return None
    width, height = size_of(thing)
    shape: BaseGeometry = shapely.Point(0, 0)
    if "polygon" in thing or "polyline" in thing:
        corners = thing.get("polygon") or thing.get("polyline") or []
        points = np.array([(number(corner["x"], "x"), number(corner["y"], "y")) for corner in corners])
        if "polygon" in thing and len(points) > 2:
            shape = filled([points], even_odd=True)
        elif len(points) > 1:
            shape = shapely.LineString(points)
    elif width and height and not thing.get("point"):
        radius = math.inf if thing.get("ellipse") else min(width, height) / 2 if thing.get("capsule") else 0
        shape = shapely.Polygon(rounded_box(0, 0, width, height, radius, radius))
    elif (width or height) and not thing.get("point"):
        shape = shapely.LineString([(0, 0), (width, height)])
    return transformed(shape, view.placing(thing) @ view.to_screen)
