"""A distance field gives the cost of the way to one fixed place from every vertex of the walking mesh.

On a coarse mesh interpolation errs by a few per cent, most where two ways meet. That is enough to send one team round
the other side of a rock, and so to unbalance a symmetric level. So it gives only the order of the vertices, and their
costs are those of real routes, from corner to corner.
"""

import math
from functools import partial

import numpy as np
from numpy.typing import NDArray

from fieldcraft.brain.link_map import NO_LINKS, LinkMap, costs_by_links
from fieldcraft.core.system import run_all
from fieldcraft.jit.decorators import entry
from fieldcraft.navmesh.heights import height_at, raycast_to
from fieldcraft.navmesh.mesh import NONE, Mesh, turn
from fieldcraft.paths.field_dstar.route import solve_field
from fieldcraft.primitives.geometry import Point, distance
from fieldcraft.primitives.tables import Floats, Ints, Table, position, wide

_GOAL = -2  # as an anchor
_WORTH_THREADS = 20_000  # vertices


def distance_field(mesh: Mesh, goal: Point, face: int) -> Floats:
    """The cost to `goal` from every vertex."""
    costs = solve_field(mesh, goal, face)
    order = np.argsort(costs, kind="stable")[: np.isfinite(costs).sum()].astype(np.int32)
    anchors = np.full(len(costs), NONE, np.int32)
    pull_tight(mesh, (float(goal[0]), float(goal[1])), face, float(mesh.weights.min()), order, anchors, costs)
    return costs


@entry
def pull_tight(
    mesh: Mesh, goal: Point, goal_face: int, cheapest: float, order: Ints, anchors: Ints, costs: Floats
) -> None:
    """From the goal outwards, each vertex tries a straight line to its neighbours and to the anchors of theirs."""
    edges = mesh.edges
    for e in range(3 * goal_face, 3 * goal_face + 3):
        anchors[edges[e].vertex] = _GOAL
    for v in order:
        if anchors[v] != NONE:
            continue
        spoke = first = wide(mesh.vertices[v].edge)
        best, anchor, lowest, tried = math.inf, wide(v), math.inf, NONE
        while spoke != NONE:
            for u in (edges[edges[spoke].next].vertex, edges[edges[spoke].prev].vertex):
                lowest = min(lowest, math.inf if anchors[u] == NONE else costs[u])
                for via in (wide(anchors[u]), wide(u)):
                    if anchors[u] != NONE and via != tried:
                        end, left = (goal, 0.0) if via == _GOAL else (position(mesh.vertices[via]), costs[via])
                        if left + cheapest * distance(position(mesh.vertices[v]), end) >= best * (1.0 + 2e-9):
                            continue  # no ray could do better
                        z = height_at(mesh, goal_face if via == _GOAL else mesh.vertices[via].edge // 3, end)
                        ray = raycast_to(mesh, edges[spoke].face, position(mesh.vertices[v]), end, z)
                        if ray.clear and left + ray.cost < best * (1.0 + 1e-9):
                            best, anchor, tried = min(best, left + ray.cost), via, via
            spoke = turn(edges, spoke, first)
        # A descent needs a lower neighbour at every vertex.
        costs[v], anchors[v] = max(best, lowest * (1.0 + 1e-9)) if best < math.inf else costs[v], anchor


def distance_fields(mesh: Mesh, places: Table, links: LinkMap = NO_LINKS) -> tuple[Floats, NDArray[np.float32]]:
    """The cost of the walk to each place, [place, vertex], and the least of the way there, [face, place]."""
    fields = np.empty((len(places), len(mesh.vertices)))
    walks, corners = np.empty((len(mesh.weights), len(places)), np.float32), mesh.edges["vertex"].reshape(-1, 3).T
    is_new = [k == 0 or place != places[k - 1] for k, place in enumerate(places)]  # the flag repeats its start
    jobs = [partial(distance_field, mesh, (at.stand_x, at.stand_y), int(at.face)) for at in places[is_new]]
    solved = run_all(jobs, len(mesh.vertices) > _WORTH_THREADS)
    for k, place in enumerate(places):
        fields[k] = next(solved) if is_new[k] else fields[k - 1]
        walks[:, k] = or_by_links(np.minimum.reduce(fields[k][corners]), links, int(place.face))
    return fields, walks


def or_by_links(walks: Floats, links: LinkMap, goal: int) -> Floats:
    """The costs of walking from each face to one, or of a way over links where that is cheaper."""
    return np.minimum(walks, costs_by_links(links, slice(len(walks)), goal)) if len(links.links) else walks
