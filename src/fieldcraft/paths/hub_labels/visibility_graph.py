"""This module builds the reduced visibility graph: corners, joined where the line between them is tangent to both."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fieldcraft.jit.decorators import entry
from fieldcraft.navmesh.mesh import NONE
from fieldcraft.navmesh.polygons import ConvexPolygons, bends_right, grazes, next_spoke
from fieldcraft.paths.hub_labels.sectors import SLANT_MARGIN, Windows, sector_contains, slant
from fieldcraft.primitives.geometry import norm, scale, sub
from fieldcraft.primitives.tables import Ints, Table, row_type

ARC = row_type(
    length=np.float64,
    end=np.int32,
    twin=np.int32,  # the same arc from its other end
    wedge=np.int32,  # that it leaves by
    slant=np.float32,
    most_slant=np.float32,  # that a taut path can leave the other wedge with, if it comes in along this arc
)
BYTES_PER_ARC = 96  # at the peak, while they are sorted


class VisibilityGraph(NamedTuple):
    arcs: Table  # by wedge, then by slant
    first_arc: Ints  # of each wedge, and one more


def corner_graph(convex: ConvexPolygons, sectors: Windows, tolerance: float, most_arcs: int) -> VisibilityGraph | None:
    """The graph, or None if it has more than `most_arcs` arcs."""
    count = len(convex.corners)
    found = np.empty(count + 2**16, np.int64)
    listed, batches, corner = np.full(count, NONE, np.int32), [found[:0]], 0
    while corner < count:
        corner, size = _find_pairs(convex, sectors, tolerance, corner, listed, found)
        batches.append(found[:size].copy())
        if sum(map(len, batches)) > most_arcs:
            return None
    pairs = np.concatenate(batches)
    pairs = np.sort(np.concatenate([pairs, pairs % count * count + pairs // count]))  # rounding can favour one end
    starts, ends = (half.astype(np.int32) for half in np.divmod(pairs[np.diff(pairs, prepend=NONE) > 0], count))
    del pairs, batches
    arcs = np.empty(len(ends), ARC)
    arcs["end"], arcs["twin"] = ends, np.argsort(ends, kind="stable")
    _measure(convex.corners, starts, arcs)
    order = np.lexsort((arcs["slant"], arcs["wedge"]))
    arcs["twin"] = np.argsort(order)[arcs["twin"]]
    arcs = arcs[order]
    return VisibilityGraph(arcs, np.searchsorted(arcs["wedge"], np.arange(2 * count + 1)).astype(np.int32))


@entry
def _find_pairs(
    convex: ConvexPolygons, sectors: Windows, tolerance: float, first: int, listed: Ints, found: NDArray[np.int64]
) -> tuple[int, int]:
    """List arcs as start × corners + end, from corner `first` until `found` is full. Returns where both stopped."""
    corners, size = convex.corners, 0
    for start in range(first, len(corners)):
        if size + len(corners) > len(found):
            return start, size
        corner = corners[start]
        here, spoke, polygon = (corner.x, corner.y), corner.side + 0, corner.polygon + 0
        while spoke != NONE:
            for k in range(sectors.first[polygon], sectors.first[polygon + 1]):
                end = sectors.rows[k].wedge // 2
                is_new = listed[end] != start and sector_contains(sectors.rows[k], corners[end], here, tolerance)
                if is_new and grazes(corner, sub((corners[end].x, corners[end].y), here), tolerance):
                    listed[end], found[size] = start, start * len(corners) + end
                    size += 1
            spoke, polygon = next_spoke(convex, spoke, polygon)
    return len(corners), size


@entry
def _measure(corners: Table, starts: Ints, arcs: Table) -> None:
    for a in range(len(arcs)):
        arc, corner = arcs[a], corners[starts[a]]
        heading = sub((corners[arc.end].x, corners[arc.end].y), (corner.x, corner.y))
        arc.length, arc.wedge = norm(heading), 2 * starts[a] + bends_right(corner, heading)
        arc.slant = slant(corner, arc.wedge, heading)
        arc.most_slant = slant(corner, arc.wedge ^ 1, scale(heading, -1.0)) + SLANT_MARGIN
