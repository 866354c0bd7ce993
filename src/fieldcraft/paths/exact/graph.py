"""The graph that shortest paths run on: corners, joined where the line between them grazes both."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fieldcraft.jit.decorators import entry
from fieldcraft.navmesh.mesh import NONE
from fieldcraft.navmesh.polygons import Rooms, bends_right, grazes, next_spoke
from fieldcraft.paths.exact.windows import SWING_MARGIN, Windows, shows, swing
from fieldcraft.primitives.geometry import norm, scale, sub
from fieldcraft.primitives.tables import Ints, Table, row_type

ARC = row_type(
    length=np.float64,
    end=np.int32,
    twin=np.int32,  # the same arc from its other end
    wing=np.int32,  # that it leaves by
    swing=np.float32,
    most_swing=np.float32,  # that a taut path can leave the other wing with, if it comes in along this arc
)
BYTES_PER_ARC = 96  # at the peak, while they are sorted


class Graph(NamedTuple):
    arcs: Table  # by wing, then by swing
    first_arc: Ints  # of each wing, and one more


def corner_graph(layout: Rooms, windows: Windows, tolerance: float, most_arcs: int) -> Graph | None:
    """The graph, or None if it has more than `most_arcs` arcs."""
    count = len(layout.corners)
    found = np.empty(count + 2**16, np.int64)
    listed, batches, corner = np.full(count, NONE, np.int32), [found[:0]], 0
    while corner < count:
        corner, size = _find_pairs(layout, windows, tolerance, corner, listed, found)
        batches.append(found[:size].copy())
        if sum(map(len, batches)) > most_arcs:
            return None
    pairs = np.concatenate(batches)
    pairs = np.sort(np.concatenate([pairs, pairs % count * count + pairs // count]))  # rounding can favour one end
    starts, ends = (half.astype(np.int32) for half in np.divmod(pairs[np.diff(pairs, prepend=NONE) > 0], count))
    del pairs, batches
    arcs = np.empty(len(ends), ARC)
    arcs["end"], arcs["twin"] = ends, np.argsort(ends, kind="stable")
    _measure(layout.corners, starts, arcs)
    order = np.lexsort((arcs["swing"], arcs["wing"]))
    arcs["twin"] = np.argsort(order)[arcs["twin"]]
    arcs = arcs[order]
    return Graph(arcs, np.searchsorted(arcs["wing"], np.arange(2 * count + 1)).astype(np.int32))


@entry
def _find_pairs(
    layout: Rooms, windows: Windows, tolerance: float, first: int, listed: Ints, found: NDArray[np.int64]
) -> tuple[int, int]:
    """List arcs as start × corners + end, from corner `first` until `found` is full. Returns where both stopped."""
    corners, size = layout.corners, 0
    for start in range(first, len(corners)):
        if size + len(corners) > len(found):
            return start, size
        corner = corners[start]
        here, spoke, room = (corner.x, corner.y), corner.side + 0, corner.room + 0
        while spoke != NONE:
            for k in range(windows.first[room], windows.first[room + 1]):
                end = windows.rows[k].wing // 2
                is_new = listed[end] != start and shows(windows.rows[k], corners[end], here, tolerance)
                if is_new and grazes(corner, sub((corners[end].x, corners[end].y), here), tolerance):
                    listed[end], found[size] = start, start * len(corners) + end
                    size += 1
            spoke, room = next_spoke(layout, spoke, room)
    return len(corners), size


@entry
def _measure(corners: Table, starts: Ints, arcs: Table) -> None:
    for a in range(len(arcs)):
        arc, corner = arcs[a], corners[starts[a]]
        heading = sub((corners[arc.end].x, corners[arc.end].y), (corner.x, corner.y))
        arc.length, arc.wing = norm(heading), 2 * starts[a] + bends_right(corner, heading)
        arc.swing = swing(corner, arc.wing, heading)
        arc.most_swing = swing(corner, arc.wing ^ 1, scale(heading, -1.0)) + SWING_MARGIN
