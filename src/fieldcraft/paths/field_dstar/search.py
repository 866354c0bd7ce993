"""This module is the Field D* search (Ferguson and Stentz, 2006), which leaves at each vertex its cost to a root."""

import math
from typing import NamedTuple

import numpy as np

from fieldcraft.jit.decorators import kernel
from fieldcraft.navmesh.mesh import NONE, Mesh, tail, turn
from fieldcraft.paths.field_dstar.interpolation import in_edge_frame, through_edge, to_corner, weight_beyond
from fieldcraft.primitives.geometry import Point, distance
from fieldcraft.primitives.heap import HEAP_ENTRY, sift_down, sift_up
from fieldcraft.primitives.tables import Floats, Ints, Table, row_type

UNSEEN, IDLE = -2, -1  # slots outside the queue: never listed in `seen`; listed, but not waiting

_REOPEN = 0.02  # a vertex is expanded again for a gain of this share of an edge's cost
_NEEDLE = 1e-3  # of another side of its face: an edge this short is all but a point
_TRUST = 0.995  # a field is only this sure not to overestimate
_DESCENT = 1e-3  # a vertex costs more than its cheaper parent by this share of an edge's cost, so descent always ends
_LEAST_STEP = 1e-11  # of the cost so far, or rounding would lose that share where ground is all but free

NODE = row_type(
    radius=np.float64,  # of the front: the distance to the last corner that it came round
    toll=np.float64,  # the cost on to a target in an adjoining face; infinite elsewhere
    slot=np.int32,  # in the queue
    parent=np.int32,  # the vertices that the cost was worked out from, or NONE
    other_parent=np.int32,
)
STATE = row_type(
    cheapest=np.float64,  # no face weighs less
    focus_x=np.float64,  # the search leans towards this disc
    focus_y=np.float64,
    focus_radius=np.float64,
    guide_lead=np.float64,  # the cost between the root of the guide and the focus
    root_x=np.float64,  # this and the next three are for a field that is kept
    root_y=np.float64,
    root_face=np.int64,
    disordered=np.bool_,  # the queue holds keys that are out of date
    queued=np.int64,
    seen=np.int64,
    expansions=np.int64,
)


class CostField(NamedTuple):
    costs: Floats  # for each vertex; infinite until the search reaches it
    nodes: Table
    queue: Table  # a binary heap, in which a vertex stands at most once
    seen: Ints  # the vertices to wipe before the next search
    state: Table  # one row
    guide: Floats  # empty, or another field's costs to a root near the focus


def new_field(vertex_count: int, cheapest: float) -> CostField:
    nodes, state = np.zeros(vertex_count, NODE), np.zeros(1, STATE)
    nodes["toll"], nodes["slot"], state["cheapest"] = math.inf, UNSEEN, cheapest
    costs = np.full(vertex_count, math.inf)
    queue, seen = np.zeros(vertex_count + 1, HEAP_ENTRY), np.zeros(vertex_count, np.int32)
    return CostField(costs, nodes, queue, seen, state, np.zeros(0))


@kernel
def restart(field: CostField, focus: Point, focus_radius: float) -> None:
    state = field.state[0]
    for k in range(state.seen):
        v = field.seen[k]
        field.costs[v], field.nodes[v].slot = math.inf, UNSEEN
    state.seen = state.queued = 0
    state.focus_x, state.focus_y, state.focus_radius = focus[0], focus[1], focus_radius


@kernel
def seed(mesh: Mesh, field: CostField, root: Point, face: int) -> None:
    for e in range(3 * face, 3 * face + 3):
        v, corner = mesh.edges[e].vertex, tail(mesh.edges, e)
        cost = to_corner(mesh.edges, mesh.weights, e, root)[0]
        if cost < field.costs[v]:
            node = field.nodes[v]
            field.costs[v], node.radius, node.parent, node.other_parent = cost, distance(root, corner), NONE, NONE
            enqueue(field, v, corner)


@kernel
def set_target(mesh: Mesh, field: CostField, target: Point, face: int) -> float:
    """Make `propagate` stop once `target` is settled. Returns a bound on its cost from what is known already."""
    bound = math.inf
    for e in range(3 * face, 3 * face + 3):
        v = mesh.edges[e].vertex
        field.nodes[v].toll = min(field.nodes[v].toll, to_corner(mesh.edges, mesh.weights, e, target)[0])
        bound = min(bound, field.costs[v] + field.nodes[v].toll)
    return bound


@kernel
def clear_target(mesh: Mesh, field: CostField, face: int) -> None:
    for e in range(3 * face, 3 * face + 3):
        field.nodes[mesh.edges[e].vertex].toll = math.inf


@kernel
def propagate(mesh: Mesh, field: CostField, bound: float, budget: int) -> bool:
    """Expand vertices until none can lead to a target for less than `bound`. False if the budget ran out first."""
    state = field.state[0]
    while state.queued > 0 and field.queue[0].key < bound:
        if budget <= 0:
            return False
        budget -= 1
        state.expansions += 1
        v = dequeue(field)
        bound = min(bound, field.costs[v] + field.nodes[v].toll)
        _expand(mesh, field, v)
    return True


@kernel
def _expand(mesh: Mesh, field: CostField, v: int) -> None:
    """Offer the other two corners of each face round v a way straight to v, and one through the edge beside it."""
    edges, costs, nodes = mesh.edges, field.costs, field.nodes
    here = costs[v]
    carried = 0.0 if mesh.vertices[v].on_wall else nodes[v].radius
    spoke = first = mesh.vertices[v].edge
    while spoke != NONE:
        weight, back = mesh.weights[edges[spoke].face], edges[spoke].prev
        for side in range(2):
            corner, link, far = (edges[spoke].next, spoke, back) if side == 0 else (back, back, spoke)
            u, a, b = edges[corner].vertex, edges[far].vertex, edges[edges[far].next].vertex
            lower = min(costs[a], costs[b])
            if costs[u] <= (here if nodes[u].slot == IDLE else lower) or weight == math.inf:
                continue
            step, p = max(weight * edges[link].length, _LEAST_STEP * here), tail(edges, corner)
            cost, radius, other = here + step, carried + edges[link].length, NONE
            if abs(costs[a] - costs[b]) < weight * edges[far].length:
                local, beyond = in_edge_frame(edges, far, p), weight_beyond(edges, mesh.weights, far)
                ends, radii = (costs[a], costs[b]), (nodes[a].radius, nodes[b].radius)
                across, front, _ = through_edge(edges[far].length, local, weight, beyond, ends, radii)
                if across < cost:
                    cost, radius, other = max(across, lower + _DESCENT * step), front, a + b - v
            node = nodes[u]
            # Two vertices that all but coincide would go on lowering each other by a hair, so the long side counts.
            stride = weight * edges[far].length if edges[link].length < _NEEDLE * edges[far].length else 0.0
            if cost + (_REOPEN * max(step, stride) if node.slot == IDLE else 0.0) < costs[u]:
                costs[u], node.radius, node.parent, node.other_parent = cost, radius, v, other
                enqueue(field, u, p)
        spoke = turn(edges, spoke, first)


@kernel
def enqueue(field: CostField, v: int, p: Point) -> None:
    """Queue vertex v, which stands at p, by its cost and the least that the rest of the way to the focus can cost."""
    state = field.state[0]
    rest = max(0.0, distance(p, (state.focus_x, state.focus_y)) - state.focus_radius) * state.cheapest
    if len(field.guide):
        rest = max(rest, _TRUST * field.guide[v] - state.guide_lead)
    promote(field, v, field.costs[v] + rest)


@kernel
def promote(field: CostField, v: int, key: float) -> None:
    """Put vertex v in the queue, or move it forward after its key has fallen."""
    state, hole = field.state[0], field.nodes[v].slot + 0
    if hole == UNSEEN:
        field.seen[state.seen] = v
        state.seen += 1
    if hole < 0:
        hole = state.queued
        state.queued += 1
    sift_up(field.queue, field.nodes, hole, key, v)


@kernel
def dequeue(field: CostField) -> int:
    least: int = field.queue[0].value
    field.state[0].queued -= 1
    sift_down(field.queue, field.nodes, field.state[0].queued)
    field.nodes[least].slot = IDLE
    return least
