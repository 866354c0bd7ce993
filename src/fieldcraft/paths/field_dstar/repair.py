"""This module is the Field D* repair, which replaces that of D* Lite (Koenig and Likhachev, 2002).

It invalidates the costs that a change has made wrong, and resumes the search towards wherever the agent now is.
"""

import math

from fieldcraft.jit.decorators import entry, kernel
from fieldcraft.navmesh.editing import Cuts
from fieldcraft.navmesh.heights import locate_at
from fieldcraft.navmesh.mesh import NONE, Mesh, connected, tail, turn
from fieldcraft.paths.field_dstar.corridor import best_exit
from fieldcraft.paths.field_dstar.search import (
    IDLE,
    CostField,
    clear_target,
    enqueue,
    propagate,
    restart,
    seed,
    set_target,
)
from fieldcraft.primitives.geometry import Point, distance
from fieldcraft.primitives.tables import Ints


@entry
def invalidate(mesh: Mesh, cuts: Cuts, field: CostField, stack: Ints) -> None:
    """Wipe the costs at the touched faces and all that were worked out from them, and queue the rim of the hole.

    D* Lite raises such costs lazily, in the queue's order. With two parents to a vertex that order can leave a stale
    cost in use, and a wipe is many times cheaper than an expansion. Only the filling of the hole is lazy.
    """
    for stage in range(2):
        for k in range(3 * cuts.used[0].touched):
            v = cuts.links[3 * cuts.touched[k // 3] + k % 3].site
            while v != NONE:
                if stage == 0:
                    field.costs[v] = math.inf
                else:
                    _wipe_dependents(mesh, field, v, stack)
                v = cuts.copies[v]
    field.state[0].disordered = True


@kernel
def _wipe_dependents(mesh: Mesh, field: CostField, wiped: int, stack: Ints) -> None:
    edges, costs = mesh.edges, field.costs
    stack[0], size = wiped, 1
    while size > 0:
        size -= 1
        spoke = first = mesh.vertices[stack[size]].edge
        while spoke != NONE:
            for corner in (edges[spoke].next, edges[spoke].prev):
                u = edges[corner].vertex
                if costs[u] == math.inf:
                    continue
                parent, other = field.nodes[u].parent, field.nodes[u].other_parent
                if (parent != NONE and costs[parent] == math.inf) or (other != NONE and costs[other] == math.inf):
                    costs[u], stack[size] = math.inf, u
                    size += 1
                elif field.nodes[u].slot == IDLE:
                    enqueue(field, u, tail(edges, corner))
            spoke = turn(edges, spoke, first)


@entry
def resume_search(
    mesh: Mesh, field: CostField, root: Point, root_z: float, p: Point, z: float, margin: float, budget: int
) -> float:
    """Carry a kept field on until the cost at p is final, and that of each place on a way from p within `margin` of it.

    Returns the cost at p, which is infinite if there is no way; or NaN if the budget ran out first.
    """
    root_face, face = locate_at(mesh, root, root_z), locate_at(mesh, p, z)
    if not connected(mesh, root_face, face):
        return math.inf
    state = field.state[0]
    if state.root_x != root[0] or state.root_y != root[1] or state.root_face != root_face:
        restart(field, p, 0.0)
        state.root_x, state.root_y, state.root_face = root[0], root[1], root_face
    if state.disordered or state.focus_x != p[0] or state.focus_y != p[1]:
        _refocus(mesh, field, p)
    seed(mesh, field, root, root_face)
    done = propagate(mesh, field, set_target(mesh, field, p, face), budget)
    clear_target(mesh, field, face)
    cost = best_exit(mesh, field.costs, face, NONE, p, math.inf)[0]
    if face == root_face:
        cost = min(cost, mesh.weights[face] * distance(p, root))
    if margin > 0.0:
        propagate(mesh, field, cost + margin, budget)
    return cost if done else math.nan


@kernel
def _refocus(mesh: Mesh, field: CostField, p: Point) -> None:
    """Give the queue new keys. It is only the rim of the search, so this is cheaper than letting them age."""
    state = field.state[0]
    state.focus_x, state.focus_y, state.focus_radius, state.disordered = p[0], p[1], 0.0, False
    waiting, state.queued = state.queued, 0
    for k in range(waiting):  # the heap grows back over the entries already read
        v = field.queue[k].value
        field.nodes[v].slot = IDLE
        if field.costs[v] < math.inf:
            enqueue(field, v, (mesh.vertices[v].x, mesh.vertices[v].y))
