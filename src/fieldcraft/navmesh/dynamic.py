"""This module keeps a dynamic navmesh, on which obstacles and terrain come and go at a cost that is theirs alone."""

import math
from collections.abc import Hashable, KeysView
from typing import Any, NamedTuple

import numpy as np
import shapely
from numpy.typing import NDArray
from shapely import MultiPolygon

from fieldcraft.jit.decorators import Direct
from fieldcraft.navmesh.carving import LINK, PIECE, SHAPE, USED, Cuts, carve
from fieldcraft.navmesh.mesh import NONE, Mesh
from fieldcraft.primitives.tables import Floats, Ints

_ON_TOP = 2**62  # the rank of whatever blocks
_CARVE = Direct(carve)


class _Shape(NamedTuple):
    bounds: tuple[float, float, float, float]
    weight: float
    rank: int
    sides: Floats


class DynamicMesh:
    """A private copy of `base`, with room for about `spare` more faces.

    Cuts stay when a shape is taken off. Once they have used up the room, the dynamic mesh is laid out afresh.

    Attributes:
        mesh: the ground as it is now. Find its faces with `locate_piece`; its components are those of `base`.
        cheapest: no face weighs less.
        changed: the bounds of the shape that came or went last.
    """

    def __init__(self, base: Mesh, spare: int) -> None:
        self._base, self._spare = base, spare
        self._plain_cheapest = self.cheapest = float(base.weights.min(initial=math.inf))
        self._live: dict[Hashable, _Shape] = {}
        self._lay_out()

    @property
    def keys(self) -> KeysView[Any]:
        """Of the shapes that lie on the dynamic mesh."""
        return self._live.keys()

    def snapshot(self) -> tuple[Mesh, Ints]:
        """A copy of the mesh that has no spare rows, and its `siblings`."""
        mesh, (faces, vertices, *_) = self.mesh, self.cuts.used[0].tolist()
        edges, corners = _padded(mesh.edges[: 3 * faces], 0), _padded(mesh.vertices[:vertices], 0)
        copy = Mesh(edges, corners, mesh.weights[:faces].copy(), mesh.cells, mesh.frame)
        return copy, self.cuts.siblings[:faces].copy()

    def add(self, key: Hashable, area: MultiPolygon, weight: float, rank: int) -> bool:
        """Lay a shape on; one of infinite weight blocks, whatever its rank.

        Returns True if only the faces in `cuts.touched` have changed, False if the dynamic mesh was laid out afresh.
        """
        shape = _Shape(area.bounds, weight, rank if weight < math.inf else _ON_TOP, _sides_of(area))
        self._live[key], self.cheapest, self.changed = shape, min(self.cheapest, weight), shape.bounds
        return self._carve_new(key, shape) or self._start_again()

    def remove(self, key: Hashable) -> bool:
        """Take a shape off. Returns what `add` does."""
        gone = self._live.pop(key)
        self.changed = gone.bounds
        if gone.weight == self.cheapest:
            self.cheapest = min([self._plain_cheapest, *(shape.weight for shape in self._live.values())])
        row = self._rows.pop(key)
        self._shapes["rank"][row] = -1
        return self._carve(row) or self._start_again()

    def _start_again(self) -> bool:
        while not (self._lay_out() and self.cuts.used["faces"][0] <= len(self._base.weights) + self._spare // 2):
            self._spare *= 2
        return False

    def _lay_out(self) -> bool:
        base, spare = self._base, self._spare
        edges, vertices = _padded(base.edges, 3 * spare), _padded(base.vertices, spare)
        self.mesh = Mesh(edges, vertices, _padded(base.weights, spare), base.cells, base.frame)
        faces = len(self.mesh.weights)
        links, pieces = np.empty(3 * faces, LINK), np.zeros(faces, PIECE)
        links["across"], links["site"], pieces["plain"] = edges["twin"], edges["vertex"], self.mesh.weights
        siblings, copies = np.full(faces, NONE, np.int32), np.full(len(vertices), NONE, np.int32)
        used = np.array([(len(base.weights), len(base.vertices), 0, 0)], USED)
        self.cuts = Cuts(siblings, links, pieces, copies, np.empty(faces, np.int32), used)
        self._shapes, self._sides = np.zeros(16, SHAPE), np.zeros((256, 4))
        self._shape_count = self._side_count = 0
        self._rows: dict[Hashable, int] = {}
        return all(self._carve_new(key, shape) for key, shape in self._live.items())

    def _carve_new(self, key: Hashable, shape: _Shape) -> bool:
        row, first, end = self._shape_count, self._side_count, self._side_count + len(shape.sides)
        if row > 2 * len(self._live) + 1024:  # a shape that comes and goes makes no new cuts, but piles up here
            return False
        if row == len(self._shapes):
            self._shapes = _padded(self._shapes, row)
        if end > len(self._sides):
            self._sides = _padded(self._sides, end)
        self._shapes[row], self._sides[first:end] = (*shape.bounds, shape.weight, shape.rank, first, end), shape.sides
        self._rows[key], self._shape_count, self._side_count = row, row + 1, end
        return self._carve(row)

    def _carve(self, row: int) -> bool:
        return _CARVE.call(self.mesh, self.cuts, self._shapes[: self._shape_count], self._sides, row)


def _sides_of(area: MultiPolygon) -> Floats:
    """The outline as rows of x, y, x, y."""
    points = shapely.get_coordinates(area)
    sides = np.concatenate([points[:-1], points[1:]], axis=1)
    if (points[1:] == points[0]).all(axis=1).argmax() == len(sides) - 1:  # one ring, which is the usual case
        return sides
    ring = shapely.get_coordinates(shapely.get_rings(shapely.get_parts(area)), return_index=True)[1]
    return np.asarray(sides[ring[:-1] == ring[1:]])


def _padded(table: NDArray[Any], rows: int) -> NDArray[Any]:
    longer = np.zeros((len(table) + rows, *table.shape[1:]), table.dtype)
    longer[: len(table)].view(np.uint8)[...] = table.view(np.uint8)  # NumPy copies records a field at a time
    return longer
