"""This module bakes the index: hub labels, packed so that a query reads only those that a taut path could use."""

import math
from typing import NamedTuple

import numpy as np

from fieldcraft.jit.decorators import entry, kernel
from fieldcraft.navmesh.mesh import NONE
from fieldcraft.navmesh.polygons import ConvexPolygons
from fieldcraft.paths.hub_labels.labelling import BLOCK, Labels, label_corners
from fieldcraft.paths.hub_labels.sectors import SECTOR, Windows, find_sectors
from fieldcraft.paths.hub_labels.visibility_graph import BYTES_PER_ARC, VisibilityGraph, corner_graph
from fieldcraft.primitives.tables import Ints, Table, row_type

_HUB = row_type(distance=np.float64, hub=np.uint32, slant=np.float32)
_STEP = row_type(corner=np.uint32, next=np.int32)

_BYTES_PER_CORNER = 700  # of working space
_BYTES_PER_LABEL = 21 + _HUB.itemsize + _STEP.itemsize  # as it is made, and as it is packed


class HubIndex(NamedTuple):
    sectors: Windows
    hubs: Table  # by wedge, then by slant. A wedge starts with its corner, whose infinite slant ends the one before.
    steps: Table  # row for row: whose label it is, and the row of the next corner on the way to the hub
    first: Ints  # of each wedge, and one more


def bake_index(convex: ConvexPolygons, tolerance: float, budget: float) -> HubIndex | None:
    """The index, or None if making it would take more than `budget` bytes."""
    corners = np.flatnonzero(convex.corners["side"] != NONE).astype(np.int32)
    budget -= _BYTES_PER_CORNER * len(corners)
    sectors = find_sectors(convex, tolerance, _how_many(budget, SECTOR.itemsize))
    if sectors is None:
        return None
    budget -= sectors.rows.nbytes
    graph = corner_graph(convex, sectors, tolerance, _how_many(budget, BYTES_PER_ARC))
    if graph is None:
        return None
    budget -= 1.5 * graph.arcs.nbytes  # with the queue
    labels = label_corners(graph, corners, _how_many(budget, _BYTES_PER_LABEL))
    if labels is None:
        return None
    rows = int(labels.lists["size"].sum()) + len(corners)
    first = np.empty(2 * len(convex.corners) + 1, np.int32)
    index = HubIndex(sectors, np.empty(rows + 1, _HUB), np.empty(rows, _STEP), first)
    index.hubs[-1] = math.inf, 0, math.inf
    _pack(graph, labels, np.zeros(len(graph.arcs), np.int32), index)
    return index


def _how_many(budget: float, each: float) -> int:
    return int(min(max(budget / each, 0), 2**30))


@entry
def _pack(graph: VisibilityGraph, labels: Labels, places: Ints, index: HubIndex) -> None:
    """A counting sort of each corner's labels by their first arc. Overwrites each label's hub with its new row."""
    row = 0
    for corner in range(len(labels.lists)):
        own, block = labels.lists[corner], labels.lists[corner].first
        for done in range(0, own.size, BLOCK):
            for k in range(block * BLOCK, block * BLOCK + min(BLOCK, own.size - done)):
                if labels.entries[k].arc >= 0:
                    places[labels.entries[k].arc] += 1
            block = labels.next_block[block]
        for wedge in range(2 * corner, 2 * corner + 2):
            index.first[wedge] = row
            if own.size > 0:  # a corner is its own hub, whichever way the path bends
                _fill(index, row, corner, own.rank, 0.0, math.inf, NONE)
                row += 1
            for a in range(graph.first_arc[wedge], graph.first_arc[wedge + 1]):
                places[a], row = row, row + places[a]
        block = own.first
        for done in range(0, own.size, BLOCK):
            for k in range(block * BLOCK, block * BLOCK + min(BLOCK, own.size - done)):
                label = labels.entries[k]
                if label.arc == NONE:
                    label.hub = index.first[2 * corner]
                else:
                    slant = graph.arcs[label.arc].slant
                    _fill(index, places[label.arc], corner, label.hub, label.distance, slant, labels.onward[k])
                    label.hub = places[label.arc]
                    places[label.arc] += 1
            block = labels.next_block[block]
    index.first[-1] = row
    for step in index.steps:
        if step.next != NONE:
            step.next = labels.entries[step.next].hub


@kernel
def _fill(index: HubIndex, row: int, corner: int, hub: int, distance: float, slant: float, onward: int) -> None:
    index.hubs[row].hub, index.hubs[row].distance, index.hubs[row].slant = hub, distance, slant
    index.steps[row].corner, index.steps[row].next = corner, onward
