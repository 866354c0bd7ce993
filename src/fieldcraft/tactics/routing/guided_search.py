"""This module runs Field D* with a heuristic from a reverse A* search, as in Hierarchical A* (Holte et al., 1996).

Under fire the straight line says little about the cost to come, and Field D* spreads nearly everywhere. So a much
cheaper search along the edges goes first, from the goal, and its costs serve as the heuristic. That search has
its own adjacency lists and bucket queue (Dial, 1969), since with those of `paths.astar.edges` a tactical route takes
1.35 times as long (`python -m benchmarks.field twins`).
"""

import math
from typing import Any, NamedTuple

import numpy as np

from fieldcraft.jit.decorators import Direct, entry, kernel
from fieldcraft.navmesh.heights import locate_at
from fieldcraft.navmesh.mesh import NONE, Mesh, connected, tail
from fieldcraft.paths.field_dstar.planner import FieldPlanner
from fieldcraft.paths.field_dstar.queries import TARGET
from fieldcraft.paths.field_dstar.route import FieldSearch, new_search
from fieldcraft.paths.route import UNREACHABLE
from fieldcraft.primitives.geometry import Point, distance
from fieldcraft.primitives.tables import Floats, Ints, Table, position, row_type

_ARC = row_type(length=np.float32, to=np.int32, face=np.int32, other_face=np.int32)
_ENTRY = row_type(cost=np.float64, vertex=np.int32, next=np.int32)
_RING, _BUCKET = 2048, 0.1  # buckets, and the width of one in usual arcs
_INFLATION = 1.03  # the guide errs high by this much, which keeps Field D* close to the reverse search's way
_UNREACHED = 1e300  # finite, so that Field D* still goes there if it must


class Adjacency(NamedTuple):
    """The edges that leave vertex v are arcs[starts[v]:starts[v + 1]]."""

    arcs: Table
    starts: Ints
    usual_length: float


class BucketQueue(NamedTuple):
    """A queue in about the order of its keys. That will do for a guide, and costs far less than a heap."""

    heads: Ints  # a ring, each the latest entry of its bucket
    entries: Table


class GuidedPlanner(FieldPlanner):
    """For single routes under weights that are given with each."""

    def __init__(self, plain: FieldPlanner) -> None:
        super().__init__(plain.mesh)
        self._graph = _adjacency_of(plain.mesh)
        self._queues: list[BucketQueue] = []  # those not in use

    def _new_scratch(self) -> tuple[FieldSearch, Table]:
        search = new_search(self.mesh)
        return search._replace(field=search.field._replace(guide=np.empty(len(self.mesh.vertices)))), np.zeros(
            1, TARGET
        )

    def _solve(
        self, scratch: tuple[FieldSearch, Table], requests: Table, points: Floats, steps: int, *options: Any
    ) -> int:
        mesh, cheapest = options[-2:]
        try:
            queue = self._queues.pop()
        except IndexError:
            queue = BucketQueue(np.empty(_RING, np.int32), np.empty(2 * len(self._graph.arcs) + 4, _ENTRY))
        is_sealed = _REVERSE_SEARCH.call(mesh, self._graph, queue, requests, cheapest, scratch[0].field.guide)
        self._queues.append(queue)
        if is_sealed:
            requests[["status", "count", "length", "cost"]] = UNREACHABLE, 0, math.inf, math.inf
            return 1
        return super()._solve(scratch, requests, points, steps, *options)


def _adjacency_of(mesh: Mesh) -> Adjacency:
    edges = mesh.edges
    weights = np.repeat(mesh.weights, 3)
    used = np.flatnonzero(weights < math.inf)
    twins, tails, heads = edges["twin"][used], edges["vertex"][used], edges["vertex"][edges["next"][used]]
    alone = ~np.isin(twins, used)  # so nothing else gives the way back
    others = np.where(alone, used, twins) // 3
    order = np.argsort(np.concatenate([tails, heads[alone]]), kind="stable")
    arcs = np.zeros(len(order), _ARC)
    for name, values in (("length", edges["length"][used]), ("face", used // 3), ("other_face", others)):
        arcs[name] = np.concatenate([values, values[alone]])[order]
    arcs["to"] = np.concatenate([heads, tails[alone]])[order]
    counts = np.bincount(np.concatenate([tails, heads[alone]]), minlength=len(mesh.vertices))
    usual = float(np.median(arcs["length"])) if len(arcs) else 1.0
    return Adjacency(arcs, np.append(0, counts.cumsum()).astype(np.int32), usual)


@entry
def _reverse_search(
    mesh: Mesh, graph: Adjacency, queue: BucketQueue, requests: Table, cheapest: float, guide: Floats
) -> bool:
    """Fill `guide` with about the cost from each vertex to the goal, as far as A* from there to the start gets.

    Returns whether it found that forbidden faces part the two.
    """
    start: Point = (requests[0].start_x, requests[0].start_y)
    goal: Point = (requests[0].goal_x, requests[0].goal_y)
    for v in range(len(guide)):
        guide[v] = _UNREACHED
    face, goal_face = locate_at(mesh, start, requests[0].start_z), locate_at(mesh, goal, requests[0].goal_z)
    if not connected(mesh, face, goal_face):
        return False
    edges, weights, slope, usual = mesh.edges, mesh.weights, _INFLATION * cheapest, mesh.weights[face]
    for k in range(0, len(graph.arcs), 1 + len(graph.arcs) // 16):  # the cheapest ground may be a tiny patch
        usual = min(usual, weights[graph.arcs[k].face])
    width = _BUCKET * graph.usual_length * usual
    for bucket in range(_RING):
        queue.heads[bucket] = NONE
    now, used, waiting = int(slope * distance(start, goal) / width), 0, 3
    for e in range(3 * goal_face, 3 * goal_face + 3):
        cost = guide[edges[e].vertex] = _INFLATION * weights[goal_face] * distance(goal, tail(edges, e))
        used = _push(queue, used, now, (cost + slope * distance(start, tail(edges, e))) / width, edges[e].vertex, cost)
    corners, bound = (edges[3 * face].vertex, edges[3 * face + 1].vertex, edges[3 * face + 2].vertex), math.inf
    while waiting > 0 and now * width < bound:
        if queue.heads[now % _RING] == NONE:
            now += 1
            continue
        queued = queue.entries[queue.heads[now % _RING]]
        queue.heads[now % _RING], waiting, v, here = queued.next, waiting - 1, queued.vertex, queued.cost
        if here > guide[v]:
            continue
        if v == corners[0] or v == corners[1] or v == corners[2]:
            bound = min(bound, here + _INFLATION * weights[face] * distance(start, position(mesh.vertices[v])))
        for k in range(graph.starts[v], graph.starts[v + 1]):
            arc = graph.arcs[k]
            cost = here + _INFLATION * arc.length * min(weights[arc.face], weights[arc.other_face])
            if cost < guide[arc.to] and used < len(queue.entries):
                key = cost + slope * distance(start, position(mesh.vertices[arc.to]))
                guide[arc.to], used, waiting = cost, _push(queue, used, now, key / width, arc.to, cost), waiting + 1
    if bound == math.inf:  # equal keys for all that it missed would have Field D* expand them in any order, many times
        for v in range(len(guide)):
            guide[v] = 0.0
    return bound == math.inf and used < len(queue.entries)


@kernel
def _push(queue: BucketQueue, used: int, now: int, bucket: float, vertex: int, cost: float) -> int:
    """A vertex that is due beyond the ring comes up early, and again if a cheaper way to it is found."""
    slot, queued = int(min(max(bucket, now), now + _RING - 1)) % _RING, queue.entries[used]
    queued.cost, queued.vertex, queued.next = cost, vertex, queue.heads[slot]
    queue.heads[slot] = used
    return used + 1


_REVERSE_SEARCH = Direct(_reverse_search)
