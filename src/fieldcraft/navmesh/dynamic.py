"""This module keeps a dynamic navmesh, on which obstacles and terrain come and go at a cost that is theirs alone."""

import math
import random
from collections.abc import Hashable, Mapping
from typing import Any, NamedTuple

import numpy as np
import shapely
from shapely import MultiPolygon

from fieldcraft.jit.decorators import Direct
from fieldcraft.navmesh.build import frame_for, grid_of
from fieldcraft.navmesh.carving import SHAPE, begin_change, cut_along, reconnect, repaint
from fieldcraft.navmesh.dynamic_grid import packed, refiled
from fieldcraft.navmesh.dynamic_polygons import DynamicPolygons
from fieldcraft.navmesh.editing import LINK, PIECE, USED, Cuts
from fieldcraft.navmesh.mesh import NONE, Mesh
from fieldcraft.navmesh.polygons import ConvexPolygons
from fieldcraft.navmesh.snapshots import Snapshots
from fieldcraft.primitives.tables import Floats, Table, lengthened

_ON_TOP = 2**62  # the rank of whatever blocks
_LEAST_SPARE = 2048  # rows
_SIDES_AT_ONCE = 32  # each looks through all the faces that the grid has not taken up yet
_BEGIN, _CUT_ALONG = Direct(begin_change), Direct(cut_along)
_REPAINT, _RECONNECT = Direct(repaint), Direct(reconnect)


class Span(NamedTuple):
    """The heights of a shape on a scene. It covers the ground from `low` to `high`, and stands from `foot` to `top`."""

    low: float
    high: float
    foot: float
    top: float


class DynamicMesh:
    """A private copy of `base` that shapes are laid on and taken off. For one thread at a time.

    The mesh heals where a shape is taken off, so its size follows the shapes that stand, and not their history. Faces
    that are blocked or not in use weigh infinity, and have no twins and no component. With `convex`, the polygons of
    `base`, it keeps those too. No edge along a shape's outline is longer than `longest`. The tables start with
    about `room` times as many spare rows as `base` has rows.

    Attributes:
        mesh: the ground as it is now, with rows to spare.
        cheapest: no face weighs less.
        changed: the bounds of the shape that came or went last.
    """

    def __init__(
        self, base: Mesh, convex: ConvexPolygons | None = None, longest: float = math.inf, room: float = 1.0
    ) -> None:
        self._base, self._base_convex, self._longest, self._room = base, convex, longest, room
        self._plain_cheapest = float(base.weights.min(initial=math.inf))
        self._start()

    def _start(self) -> None:
        base, none = self._base, np.zeros(0, np.int32)
        faces, vertices = len(base.weights), len(base.vertices)
        used = np.zeros(1, USED)
        used["faces"], used["vertices"], used["permanent"], used["components"] = faces, vertices, vertices, faces
        used["cells"], used["longest"] = len(base.cells), self._longest
        base = base._replace(cells=lengthened(base.cells, 2 * len(base.cells)))
        self.mesh, self.cuts = base, Cuts(np.zeros(0, LINK), np.zeros(0, PIECE), *[none] * 6, used)  # type: ignore[call-arg]
        self._make_room(self._room)
        links = self.cuts.links[: 3 * faces]
        links["across"], links["site"] = base.edges["twin"], base.edges["vertex"]
        self.cuts.pieces["plain"][:faces] = base.weights
        self.cuts.pieces["layer"][: len(base.layers)] = base.layers
        self.polygons = None if self._base_convex is None else DynamicPolygons(self._base_convex, self.mesh)
        self.cheapest, self._grid_faces, self._tags = self._plain_cheapest, faces, random.Random(0)
        self._shapes = np.zeros(0, SHAPE)  # `left` is NaN in a row that is not in use
        self._rows: dict[Hashable, int] = {}
        self._outlines: dict[int, Floats] = {}
        self._spare_rows: list[int] = []
        self._snapshots, self._is_whole = Snapshots(), True

    def add(self, key: Hashable, area: MultiPolygon, weight: float, rank: int, span: Span | None = None) -> None:
        """Lay a shape on; one of infinite weight blocks, whatever its rank. Without a span it is on every storey."""
        if not self._spare_rows:
            count = len(self._shapes)
            self._shapes = lengthened(self._shapes, 2 * count + 16)
            self._shapes["left"][count:] = math.nan
            self._spare_rows = list(range(count, len(self._shapes)))
        row = self._rows[key] = self._spare_rows.pop()
        sides = self._outlines[row] = _sides_of(area)
        self.cheapest, self.changed = min(self.cheapest, weight), area.bounds
        rank = rank if weight < math.inf else _ON_TOP
        low, high = span[:2] if span else (-math.inf, math.inf)
        self._shapes[row] = (*self.changed, low, high, weight, rank, self._tags.getrandbits(62), len(sides))
        self._carve(sides)

    def remove(self, key: Hashable) -> None:
        row = self._rows.pop(key)
        left, bottom, right, top, _, _, weight, *_ = self._shapes[row].tolist()
        self.changed, self._shapes["left"][row] = (left, bottom, right, top), math.nan
        self._spare_rows.append(row)
        if weight == self.cheapest:
            self.cheapest = float(self._shapes["weight"][list(self._rows.values())].min(initial=self._plain_cheapest))
        self._carve(self._outlines.pop(row)[:0])

    def catch_up(
        self,
        blockers: Mapping[Any, MultiPolygon],
        patches: Mapping[int, tuple[MultiPolygon, float]],
        spans: Mapping[Any, Span] | None = None,
    ) -> None:
        """Add and remove shapes until just these stand. A patch's key is its rank."""
        if not self._is_whole:  # the last call was interrupted
            self._start()
        self._is_whole, spans = False, spans or {}
        for key in [key for key in self._rows if key not in blockers and key not in patches]:
            self.remove(key)
        for handle in [handle for handle in patches if handle not in self._rows]:
            self.add(handle, *patches[handle], handle, spans.get(handle))
        for key in [key for key in blockers if key not in self._rows]:
            self.add(key, blockers[key], math.inf, 0, spans.get(key))
        self._is_whole = True

    def warm_up(self) -> None:
        """Load every kernel that a change may need, with a change that leaves the ground as it is."""
        grid = self.mesh.frame[0]
        span = max(grid.columns, grid.rows) / grid.cells_per_unit
        self.add(None, MultiPolygon([shapely.box(grid.left - 2 * span, 0, grid.left - span, span)]), math.inf, 0)
        self.remove(None)
        self.mesh = packed(self.mesh, self.cuts)

    def snapshot(self) -> Mesh:
        """The mesh without its spare rows. Later changes leave it alone, at the cost of a copy if it is still held."""
        mesh, (faces, vertices, cells, *_) = self.mesh, self.cuts.used[0].tolist()
        tables = _changing(mesh)
        return _with_tables(
            mesh, self._snapshots.take(tables, (3 * faces, vertices, faces, cells, faces)[: len(tables)])
        )

    def _make_room(self, room: float = 1.0) -> None:
        mesh, cuts = self.mesh, self.cuts
        faces, vertices = (int((1 + room) * len(table)) + _LEAST_SPARE for table in (mesh.weights, mesh.vertices))
        edges, weights = lengthened(mesh.edges, 3 * faces), lengthened(mesh.weights, faces)
        self.mesh = mesh._replace(edges=edges, vertices=lengthened(mesh.vertices, vertices), weights=weights)
        if len(mesh.rasters):
            self.mesh = self.mesh._replace(layers=lengthened(mesh.layers, faces))
        self.cuts = Cuts(
            lengthened(cuts.links, 3 * faces),
            lengthened(cuts.pieces, faces),
            lengthened(cuts.copies, vertices, NONE),
            lengthened(cuts.spare_faces, faces),
            lengthened(cuts.spare_vertices, vertices),
            lengthened(cuts.touched, faces),
            lengthened(cuts.moved, faces),
            np.empty(faces + 1, np.int32),
            cuts.used,
        )

    def _carve(self, sides: Floats) -> None:
        """Cut along `sides`, and bring all within `changed` up to date. `cuts.touched` then lists what is different."""
        self.mesh = _with_tables(self.mesh, self._snapshots.writable(_changing(self.mesh)))
        low, high, near = self.changed[:2], self.changed[2:], np.empty(len(self._shapes), np.int32)
        near = near[: _BEGIN.call(self.mesh, self.cuts, self._shapes, low, high, near)]
        for first in range(0, len(sides), _SIDES_AT_ONCE):
            if first:
                self._refile()
            while not _CUT_ALONG.call(self.mesh, self.cuts, sides[first : first + _SIDES_AT_ONCE]):
                self._make_room()

        outlines = np.concatenate([sides[:0], *(self._outlines[row] for row in near.tolist())])
        while not _REPAINT.call(self.mesh, self.cuts, self._shapes.take(near), outlines, low, high):
            self._make_room()
        while not _RECONNECT.call(self.mesh, self.cuts):
            self._make_room()
        self._refile()
        if self.polygons:
            self.polygons.follow(self.mesh, self.cuts)

    def _refile(self) -> None:
        """Put the moved faces in their cells. The grid is made finer whenever the faces have doubled."""
        mesh, cuts = self.mesh, self.cuts
        if (faces := int(cuts.used["faces"][0])) > 2 * self._grid_faces:
            frame = frame_for(self._base.vertices, faces, mesh.frame[0].tolerance)
            mesh = mesh._replace(cells=grid_of(mesh.edges[: 3 * faces], frame), frame=frame)
            self._grid_faces, cuts.used["cells"] = faces, len(mesh.cells)
        self.mesh = refiled(mesh, cuts)


def _changing(mesh: Mesh) -> tuple[Table, ...]:
    """The tables that carving writes to."""
    return (*mesh[:4], mesh.layers) if len(mesh.rasters) else mesh[:4]


def _with_tables(mesh: Mesh, tables: list[Table]) -> Mesh:
    """The reverse of `_changing`."""
    return Mesh._make([*tables[:4], mesh.frame, tables[4] if len(tables) > 4 else mesh.layers, *mesh[6:]])


def _sides_of(area: MultiPolygon) -> Floats:
    """The outline as rows of x, y, x, y."""
    points = shapely.get_coordinates(area)
    sides = np.concatenate([points[:-1], points[1:]], axis=1)
    if (points[1:] == points[0]).all(axis=1).argmax() == len(sides) - 1:  # one ring, which is the usual case
        return sides
    ring = shapely.get_coordinates(shapely.get_rings(shapely.get_parts(area)), return_index=True)[1]
    return np.asarray(sides[ring[:-1] == ring[1:]])
