"""The baked index: hub labels, packed so that a query reads only those that a taut path could use."""

from typing import NamedTuple

import numpy as np

from fieldcraft.core.kernel import entry, kernel
from fieldcraft.core.tables import Ints, Table, row_type
from fieldcraft.mesh.mesh import NONE
from fieldcraft.mesh.rooms import Rooms
from fieldcraft.paths.exact.graph import BYTES_PER_ARC, Graph, corner_graph
from fieldcraft.paths.exact.labelling import BLOCK, Labels, label_corners

_HUB = row_type(distance=np.float64, hub=np.int32, swing=np.float32)
_STEP = row_type(vertex=np.int32, next=np.int32)

_BYTES_PER_CORNER = 700  # of working space
_BYTES_PER_LABEL, _BYTES_PER_ROW = 20.25, _HUB.itemsize + _STEP.itemsize


class Index(NamedTuple):
    """The labels of vertex v for paths with its walls to their left start at row first[2v]; right, at first[2v + 1]."""

    hubs: Table  # in order of swing
    steps: Table  # row for row: whose label it is, and the row of the next corner on the way to the hub
    first: Ints


def bake_index(layout: Rooms, tolerance: float, budget: float) -> Index | None:
    """The index, or None if making it would take more than `budget` bytes."""
    corners = np.flatnonzero(layout.corners["side"] != NONE).astype(np.int32)
    budget -= _BYTES_PER_CORNER * len(corners)
    graph = corner_graph(layout, tolerance, int(min(budget / BYTES_PER_ARC, 2**30)))
    if graph is None:
        return None
    budget -= 2 * graph.arcs.nbytes  # with the queue
    labels = label_corners(graph, corners, int(max(budget, 0) / _BYTES_PER_LABEL))
    if labels is None:
        return None
    rows = int(labels.lists["size"].sum()) + len(corners)
    if labels.counts[0].blocks * BLOCK * _BYTES_PER_LABEL + rows * _BYTES_PER_ROW > budget:
        return None
    index = Index(np.empty(rows, _HUB), np.empty(rows, _STEP), np.empty(2 * len(layout.corners) + 1, np.int32))
    _pack(graph, labels, np.zeros(len(graph.arcs), np.int32), index)
    return index


@entry
def _pack(graph: Graph, labels: Labels, places: Ints, index: Index) -> None:
    """A counting sort of each corner's labels by their first arc. Overwrites each label's hub with its new row."""
    row = 0
    for vertex in range(len(labels.lists)):
        own, block = labels.lists[vertex], labels.lists[vertex].first
        for done in range(0, own.size, BLOCK):
            for k in range(block * BLOCK, block * BLOCK + min(BLOCK, own.size - done)):
                if labels.entries[k].arc >= 0:
                    places[labels.entries[k].arc] += 1
            block = labels.next_block[block]
        for group in range(2 * vertex, 2 * vertex + 2):
            index.first[group] = row
            if own.size > 0:  # a corner is its own hub, whichever way the path bends
                _fill(index, row, vertex, own.rank, 0.0, -1.0, NONE)
                row += 1
            for a in range(graph.first_arc[group], graph.first_arc[group + 1]):
                places[a], row = row, row + places[a]
        block = own.first
        for done in range(0, own.size, BLOCK):
            for k in range(block * BLOCK, block * BLOCK + min(BLOCK, own.size - done)):
                label = labels.entries[k]
                if label.arc == NONE:
                    label.hub = index.first[2 * vertex]
                else:
                    swing = graph.arcs[label.arc].swing
                    _fill(index, places[label.arc], vertex, label.hub, label.distance, swing, labels.onward[k])
                    label.hub = places[label.arc]
                    places[label.arc] += 1
            block = labels.next_block[block]
    index.first[-1] = row
    for step in index.steps:
        if step.next != NONE:
            step.next = labels.entries[step.next].hub


@kernel
def _fill(index: Index, row: int, vertex: int, hub: int, distance: float, swing: float, onward: int) -> None:
    index.hubs[row].hub, index.hubs[row].distance, index.hubs[row].swing = hub, distance, swing
    index.steps[row].vertex, index.steps[row].next = vertex, onward
