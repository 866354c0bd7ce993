"""Keeping a wave alive: forgetting what a change has made wrong, and turning the search towards a new place."""

import math

from fieldcraft.core.geometry import Point
from fieldcraft.core.kernel import entry, kernel
from fieldcraft.core.tables import Ints
from fieldcraft.mesh.mesh import NONE, Mesh, tail, turn
from fieldcraft.paths.field.cutting import Cuts
from fieldcraft.paths.field.wave import IDLE, Wave, aim, drop_aim, enqueue, restart, seed, spread


@entry
def forget(mesh: Mesh, cuts: Cuts, wave: Wave, stack: Ints) -> None:
    """Wipe the costs at the touched faces and all that were worked out from them, and queue the rim of the hole.

    D* Lite raises such costs lazily, in the queue's order. With two parents to a vertex that order can leave a stale
    cost in use, and a wipe is many times cheaper than an expansion. Only the filling of the hole is lazy.
    """
    for stage in range(2):
        for k in range(3 * cuts.used[0].touched):
            v = cuts.links[3 * cuts.touched[k // 3] + k % 3].site
            while v != NONE:
                if stage == 0:
                    wave.costs[v] = math.inf
                else:
                    _wipe_dependents(mesh, wave, v, stack)
                v = cuts.copies[v]
    wave.state[0].disordered = True


@kernel
def _wipe_dependents(mesh: Mesh, wave: Wave, wiped: int, stack: Ints) -> None:
    edges, costs = mesh.edges, wave.costs
    stack[0], size = wiped, 1
    while size > 0:
        size -= 1
        spoke = first = mesh.vertices[stack[size]].edge
        while spoke != NONE:
            for corner in (edges[spoke].next, edges[spoke].prev):
                u = edges[corner].vertex
                if costs[u] == math.inf:
                    continue
                parent, other = wave.nodes[u].parent, wave.nodes[u].other_parent
                if (parent != NONE and costs[parent] == math.inf) or (other != NONE and costs[other] == math.inf):
                    costs[u], stack[size] = math.inf, u
                    size += 1
                elif wave.nodes[u].slot == IDLE:
                    enqueue(wave, u, tail(edges, corner))
            spoke = turn(edges, spoke, first)


@kernel
def settle(mesh: Mesh, wave: Wave, root: Point, root_face: int, p: Point, face: int, budget: int) -> bool:
    """Carry a kept wave on until the cost at p is final. False if the budget ran out first."""
    state = wave.state[0]
    if (state.root_x, state.root_y) != root or state.root_face != root_face:
        restart(wave, p, 0.0)
        state.root_x, state.root_y, state.root_face = root[0], root[1], root_face
    if state.disordered or (state.focus_x, state.focus_y) != p:
        state.focus_x, state.focus_y, state.focus_radius, state.disordered = p[0], p[1], 0.0, False
        waiting, state.queued = state.queued, 0
        for k in range(waiting):  # the heap grows back over the entries already read
            v = wave.queue[k].vertex
            wave.nodes[v].slot = IDLE
            if wave.costs[v] < math.inf:
                enqueue(wave, v, (mesh.vertices[v].x, mesh.vertices[v].y))
    seed(mesh, wave, root, root_face)
    done = spread(mesh, wave, aim(mesh, wave, p, face), budget)
    drop_aim(mesh, wave, face)
    return done
