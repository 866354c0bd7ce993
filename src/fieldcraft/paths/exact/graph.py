"""The graph that shortest paths run on: corners, joined where the line between them grazes both."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fieldcraft.core.geometry import Point, dot, norm, scale, sub
from fieldcraft.core.kernel import entry, kernel
from fieldcraft.core.tables import Ints, Row, Table, row_type
from fieldcraft.mesh.cones import ALL_ROOMS, View, new_view, shadow, spread
from fieldcraft.mesh.mesh import NONE
from fieldcraft.mesh.rooms import Rooms, bends_right, grazes

ARC = row_type(
    length=np.float64,
    end=np.int32,
    twin=np.int32,  # the same arc from its other end
    swing=np.float32,  # see `swing`
    most_swing=np.float32,  # that a taut path can leave with if it comes in along this arc
    to_right=np.bool_,  # whether the walls of the corner that it leaves lie to its right
)
BYTES_PER_ARC = 96  # at the peak, while they are sorted
SWING_MARGIN = 1e-4  # generous, because a path that is all but taut ties with the one that is


class Graph(NamedTuple):
    """The arcs of vertex v with its walls to their left start at first_arc[2v]; right, at first_arc[2v + 1]."""

    arcs: Table  # in order of swing
    first_arc: Ints


@kernel
def swing(corner: Row, heading: Point, to_right: bool) -> float:
    """How far a unit vector points away from the corner's wall on that side, from 0 (along it) to 2.

    A taut path leaves a corner with no more swing than it arrived with.
    """
    return 1.0 - dot((corner.out_x, corner.out_y) if to_right else (corner.back_x, corner.back_y), heading)


def corner_graph(layout: Rooms, tolerance: float, most_arcs: int) -> Graph | None:
    """The graph, or None if it has more than `most_arcs` arcs."""
    count = len(layout.corners)
    view, found = new_view(layout, len(layout.sides)), np.empty(count + 2**16, np.int64)
    listed, batches, vertex = np.full(count, NONE, np.int32), [found[:0]], 0
    while vertex < count:
        vertex, size = _find_pairs(layout, view, tolerance, vertex, listed, found)
        batches.append(found[:size].copy())
        if sum(map(len, batches)) > most_arcs:
            return None
    pairs = np.concatenate(batches)
    pairs = np.unique(np.concatenate([pairs, pairs % count * count + pairs // count]))  # rounding can favour one end
    starts, ends = (half.astype(np.int32) for half in np.divmod(pairs, count))
    arcs = np.empty(len(pairs), ARC)
    arcs["end"], arcs["twin"] = ends, np.argsort(ends, kind="stable")
    _measure(layout.corners, starts, arcs)
    groups = 2 * starts + arcs["to_right"]
    order = np.lexsort((arcs["swing"], groups))
    arcs["twin"] = np.argsort(order)[arcs["twin"]]
    return Graph(arcs[order], np.searchsorted(groups[order], np.arange(2 * count + 1)).astype(np.int32))


@entry
def _find_pairs(
    layout: Rooms, view: View, tolerance: float, first: int, listed: Ints, found: NDArray[np.int64]
) -> tuple[int, int]:
    """List arcs as start × vertices + end, from vertex `first` until `found` is full. Returns where both stopped."""
    corners, size = layout.corners, 0
    for vertex in range(first, len(corners)):
        if size + len(corners) > len(found):
            return vertex, size
        corner = corners[vertex]
        eye = (corner.x, corner.y)
        for half in range(0 if corner.side == NONE else 2):
            to_right = half == 1
            other_wall = (corner.back_x, corner.back_y) if to_right else (corner.out_x, corner.out_y)
            cones, seen = shadow(layout, view, ALL_ROOMS, corner, scale(other_wall, -1.0), to_right, tolerance, 0, 0)
            while True:
                for k in range(seen):
                    end = view.seen[k].corner
                    heading = sub((corners[end].x, corners[end].y), eye)
                    is_arc = grazes(corner, heading, tolerance) and grazes(corners[end], heading, tolerance)
                    if is_arc and corners[end].side != NONE and listed[end] != vertex and norm(heading) > 0.0:
                        listed[end], found[size] = vertex, vertex * len(corners) + end
                        size += 1
                if cones == 0:
                    break
                cones, seen = spread(layout.sides, view, ALL_ROOMS, view.cones[cones - 1], eye, tolerance, cones - 1, 0)
    return len(corners), size


@entry
def _measure(corners: Table, starts: Ints, arcs: Table) -> None:
    for a in range(len(arcs)):
        arc, corner = arcs[a], corners[starts[a]]
        heading = sub((corners[arc.end].x, corners[arc.end].y), (corner.x, corner.y))
        arc.length, arc.to_right = norm(heading), bends_right(corner, heading)
        arc.swing = swing(corner, scale(heading, 1.0 / arc.length), arc.to_right)
        arc.most_swing = swing(corner, scale(heading, -1.0 / arc.length), not arc.to_right) + SWING_MARGIN
