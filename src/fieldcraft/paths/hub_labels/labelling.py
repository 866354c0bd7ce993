"""This module computes hub labels by pruned landmark labelling (Akiba, Iwata and Yoshida, 2013).

Each corner gets a list of hubs with its distance to each, such that any two corners share a hub on the shortest path
between them. Corners become hubs one by one, and a search from a new hub stops wherever older hubs already serve.
The lists are short only if the busiest corners come first, so each round samples trees of the paths not yet served
and picks the corners that lie on most of them (after Delling, Goldberg, Pajor and Werneck, 2014).
"""

import math
from typing import NamedTuple

import numpy as np

from fieldcraft.jit.decorators import entry, kernel
from fieldcraft.navmesh.mesh import NONE
from fieldcraft.paths.hub_labels.visibility_graph import VisibilityGraph
from fieldcraft.primitives import heap
from fieldcraft.primitives.tables import Floats, Ints, Table, row_type

BLOCK = 16  # a list grows by this many entries at a time

LABEL = row_type(distance=np.float64, hub=np.int32, arc=np.int32)  # arc: the first on the way; NONE at the hub
_LIST = row_type(first=np.int32, last=np.int32, size=np.int32, rank=np.int32)  # first and last are blocks
_VISIT = row_type(distance=np.float64, arc=np.int32, node=np.int32)
_NODE = row_type(vertex=np.int32, parent=np.int32, paths=np.int32, sibling=np.int32, entry=np.int32)
_COUNTS = row_type(blocks=np.int64, hubs=np.int64, sampled=np.int64)

_SAMPLE = 8  # nodes of sampled trees, for each corner
_FADE = 0.2  # a round ends when the best corner left lies on this share of the paths that its first did
_SAME = 1.0 + 1e-13  # lengths within this ratio are equal


class Labels(NamedTuple):
    entries: Table
    onward: Ints  # for each entry, that of the next corner on the way to its hub
    next_block: Ints
    lists: Table  # one for each vertex
    counts: Table


class _Work(NamedTuple):
    visits: Table
    visited: Ints
    to_hub: Floats  # from the root of the tree being grown
    queue: Table
    ranking: Table
    nodes: Table  # the trees, parents first; `sibling` links the nodes of one vertex
    last_node: Ints
    shuffled: Ints  # the corners


def label_corners(graph: VisibilityGraph, corners: Ints, most_entries: int) -> Labels | None:
    """The labels of `corners`, or None if they need more than `most_entries` entries."""
    vertices = len(graph.first_arc) // 2
    blocks = min(most_entries // BLOCK, len(corners) * (len(corners) // BLOCK + 2), 2**31 // BLOCK - 1)
    lists = np.zeros(vertices, _LIST)
    lists["rank"] = NONE
    entries, onward = np.empty(blocks * BLOCK, LABEL), np.empty(blocks * BLOCK, np.int32)
    labels = Labels(entries, onward, np.empty(blocks, np.int32), lists, np.zeros(1, _COUNTS))
    visits = np.zeros(vertices, _VISIT)
    visits["distance"] = math.inf
    work = _Work(
        visits,
        np.empty(vertices, np.int32),
        np.full(len(corners), math.inf),
        np.empty(len(graph.arcs) + 2, heap.HEAP_ENTRY),
        np.empty(len(corners) + 1, heap.HEAP_ENTRY),
        np.empty((_SAMPLE + 2) * len(corners), _NODE),
        np.empty(vertices, np.int32),
        np.random.default_rng(0).permutation(corners),
    )
    while labels.counts[0].hubs < len(corners):
        work.last_node[:] = NONE
        if not _add_hubs(graph, labels, work):
            return None
    return labels


@entry
def _add_hubs(graph: VisibilityGraph, labels: Labels, work: _Work) -> bool:
    """One round. Returns whether there was space for it."""
    size, ranked = _sample(graph, labels, work), 0
    for vertex in work.shuffled:
        if labels.lists[vertex].rank == NONE:
            ranked = heap.push(work.ranking, ranked, -_traffic(work, vertex), vertex)
    enough = -_FADE * work.ranking[0].key
    while ranked > 0 and -work.ranking[0].key >= enough:
        known, vertex = -work.ranking[0].key, work.ranking[0].value
        ranked = heap.pop(work.ranking, ranked)
        traffic = _traffic(work, vertex)
        if traffic < known:  # a hub chosen since has taken some of it
            ranked = heap.push(work.ranking, ranked, -traffic, vertex)
            continue
        _cut_trees(work, vertex)
        if labels.counts[0].blocks + len(work.shuffled) > len(labels.next_block):
            return False
        _grow_tree(graph, labels, work, vertex, size, True)
        labels.lists[vertex].rank = labels.counts[0].hubs
        labels.counts[0].hubs += 1
    return True


@kernel
def _sample(graph: VisibilityGraph, labels: Labels, work: _Work) -> int:
    """Grow trees from random corners, and count the paths through each node. Returns how many nodes there are."""
    counts, nodes, size = labels.counts[0], work.nodes, 0
    for _ in range(len(work.shuffled)):
        if size >= _SAMPLE * len(work.shuffled):
            break
        counts.sampled += 1
        root = work.shuffled[counts.sampled % len(work.shuffled)]
        if labels.lists[root].rank == NONE:
            size = _grow_tree(graph, labels, work, root, size, False)
    for k in range(size - 1, -1, -1):
        node = nodes[k]
        node.sibling, work.last_node[node.vertex] = work.last_node[node.vertex], k
        if node.parent != NONE:
            nodes[node.parent].paths += node.paths
    return size


@kernel
def _traffic(work: _Work, vertex: int) -> float:
    """The sampled paths through the vertex that no hub serves, less one tree's: any corner is busy near a root."""
    total, most, node = 0, 0, work.last_node[vertex]
    while node != NONE:
        if _is_alive(work.nodes, node):
            total, most = total + work.nodes[node].paths, max(most, work.nodes[node].paths)
        node = work.nodes[node].sibling
    return float(total - most)


@kernel
def _is_alive(nodes: Table, node: int) -> bool:
    while node != NONE and nodes[node].paths > 0:
        node = nodes[node].parent
    return node == NONE


@kernel
def _cut_trees(work: _Work, vertex: int) -> None:
    node = work.last_node[vertex]
    while node != NONE:
        if _is_alive(work.nodes, node):
            served, ancestor = work.nodes[node].paths, node
            while ancestor != NONE:
                work.nodes[ancestor].paths -= served
                ancestor = work.nodes[ancestor].parent
        node = work.nodes[node].sibling


@kernel
def _grow_tree(graph: VisibilityGraph, labels: Labels, work: _Work, root: int, first: int, as_hub: bool) -> int:
    """Dijkstra's search over taut paths, as far as no hub serves, into nodes[first:]. Returns their end."""
    visits, arcs, nodes, size, visited = work.visits, graph.arcs, work.nodes, first, 0
    _expose(labels, work.to_hub, root, True)
    visits[root].distance, visits[root].arc = 0.0, NONE
    queued = heap.push(work.queue, 0, 0.0, root)
    while queued > 0:
        reach, vertex = work.queue[0].key, work.queue[0].value
        queued = heap.pop(work.queue, queued)
        if reach > visits[vertex].distance:
            continue
        work.visited[visited] = vertex
        visited += 1
        if _is_served(labels, work.to_hub, vertex, reach * _SAME):
            continue
        node, back = nodes[size], visits[vertex].arc
        node.vertex, node.parent = vertex, NONE if back == NONE else visits[arcs[back].end].node
        if as_hub:
            node.entry = _append(labels, vertex, reach, back, NONE if back == NONE else nodes[node.parent].entry)
        node.paths, visits[vertex].node = 1, size
        size += 1
        low, high, most_slant = 2 * vertex, 2 * vertex + 2, math.inf
        if back != NONE:
            low = arcs[back].wedge ^ 1
            high, most_slant = low + 1, arcs[back].most_slant
        for a in range(graph.first_arc[low], graph.first_arc[high]):
            if arcs[a].slant > most_slant:
                break
            visit, further = visits[arcs[a].end], reach + arcs[a].length
            if further < visit.distance:
                visit.distance, visit.arc = further, arcs[a].twin
                queued = heap.push(work.queue, queued, further, arcs[a].end)
    for k in range(visited):
        visits[work.visited[k]].distance = math.inf
    _expose(labels, work.to_hub, root, False)
    return size


@kernel
def _append(labels: Labels, vertex: int, distance: float, arc: int, onward: int) -> int:
    own, counts = labels.lists[vertex], labels.counts[0]
    if own.size % BLOCK == 0:
        if own.size == 0:
            own.first = counts.blocks
        else:
            labels.next_block[own.last] = counts.blocks
        own.last = counts.blocks
        counts.blocks += 1
    k: int = own.last * BLOCK + own.size % BLOCK
    label = labels.entries[k]
    label.distance, label.hub, label.arc, labels.onward[k] = distance, counts.hubs, arc, onward
    own.size += 1
    return k


@kernel
def _is_served(labels: Labels, to_hub: Floats, vertex: int, within: float) -> bool:
    own = labels.lists[vertex]
    if own.rank != NONE:
        return True
    block = own.first
    for done in range(0, own.size, BLOCK):
        least = math.inf
        for k in range(block * BLOCK, block * BLOCK + min(BLOCK, own.size - done)):
            least = min(least, to_hub[labels.entries[k].hub] + labels.entries[k].distance)
        if least <= within:
            return True
        block = labels.next_block[block]
    return False


@kernel
def _expose(labels: Labels, to_hub: Floats, vertex: int, show: bool) -> None:
    own = labels.lists[vertex]
    block = own.first
    for done in range(0, own.size, BLOCK):
        for k in range(block * BLOCK, block * BLOCK + min(BLOCK, own.size - done)):
            to_hub[labels.entries[k].hub] = labels.entries[k].distance if show else math.inf
        block = labels.next_block[block]
