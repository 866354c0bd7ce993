"""This module spreads one A* search over the portals of a navmesh, from a goal to any number of starts.

It can stop after any step and go on in a later frame. Each portal keeps the apex and the two sides of a funnel, so
costs are those of taut strings, not of chains of midpoints. A start's corridor is then pulled taut exactly.
When the search comes to the end of a link, that link's start becomes a further seed.
"""

import math
from typing import NamedTuple

import numpy as np

from fieldcraft.jit.decorators import kernel
from fieldcraft.navmesh.heights import is_at_height
from fieldcraft.navmesh.mesh import NONE, Mesh, head, tail
from fieldcraft.paths.field_dstar.corridor import PORTAL
from fieldcraft.paths.funnel import WAYPOINT, pull_string, refract
from fieldcraft.primitives import heap
from fieldcraft.primitives.geometry import Point, cross, distance, dot, lerp, orient, sub
from fieldcraft.primitives.tables import Row, Table, position, row_type

PORTAL_STEPS = 4  # what one portal costs of the planning budget

# The best way known into a face through one of its half-edges. Left and right are as seen from the apex.
_LABEL = row_type(
    x=np.float64,  # the apex
    y=np.float64,
    cost=np.float64,  # of getting there
    left_x=np.float64,
    left_y=np.float64,
    right_x=np.float64,
    right_y=np.float64,
    key=np.float64,
    place=np.float32,  # where the way to the starts crosses it, from 0 at the tail to 1 at the head
    parent=np.int32,  # a half-edge, or a code below zero: ~face for the face of a seed, or as `_link_code` gives
    stamp=np.int32,
    closed=np.bool_,
)
_SEED = row_type(
    x=np.float64,
    y=np.float64,
    stamp=np.int32,
    link_stamp=np.int32,
    leaving=np.int32,  # the first of the links that start in the face, and of those that end in it
    arriving=np.int32,
)
_LINK = row_type(
    x=np.float64,
    y=np.float64,
    end_x=np.float64,
    end_y=np.float64,
    price=np.float64,  # of crossing
    cost=np.float64,  # from its start to the goal
    row=np.int32,  # the caller's number for it
    face=np.int32,
    next_leaving=np.int32,
    next_arriving=np.int32,
    closed=np.bool_,
)
_SEARCH = row_type(
    stamp=np.int64,
    queued=np.int64,
    steps=np.int64,  # left in this frame
    left=np.float64,  # the box round the starts
    bottom=np.float64,
    right=np.float64,
    top=np.float64,
    cheapest=np.float64,  # no ground weighs less
    tolls=np.int64,
    links=np.int64,
    link=np.int64,  # the one that the way last traced ends at, by the caller's number; or NONE
    width=np.int64,  # the waypoints that a route needed and had no room for
)
TOLL = row_type(
    ax=np.float64,
    ay=np.float64,
    bx=np.float64,
    by=np.float64,
    z=np.float64,
    opens=np.float64,  # no way crosses from a to b's line before it has cost this much
)
MOST_TOLLS = 32


class PortalSearch(NamedTuple):
    labels: Table
    seeds: Table  # for each face, the goal in it
    queue: Table
    tolls: Table
    links: Table
    portals: Table
    waypoints: Table
    state: Table


def new_portal_search(faces: int, links: int = 0) -> PortalSearch:
    labels, seeds = np.empty(3 * faces, _LABEL), np.empty(faces, _SEED)
    # This also maps their pages now, and not in the frame of a first order.
    labels["stamp"] = seeds["stamp"] = seeds["link_stamp"] = 0
    return PortalSearch(
        labels,
        seeds,
        np.empty(9 * faces + 5 * links, heap.HEAP_ENTRY),
        np.zeros(MOST_TOLLS, TOLL),
        np.empty(links, _LINK),
        np.empty(3 * faces, PORTAL),
        np.empty(6 * faces + 2, WAYPOINT),
        np.zeros(1, _SEARCH),
    )


@kernel
def begin(search: PortalSearch, start: Point, cheapest: float) -> None:
    state = search.state[0]
    state.stamp, state.queued, state.tolls, state.links, state.cheapest = state.stamp + 1, 0, 0, 0, cheapest
    state.left, state.bottom, state.right, state.top = start[0], start[1], start[0], start[1]


@kernel
def add_start(search: PortalSearch, p: Point) -> None:
    state = search.state[0]
    state.left, state.right = min(state.left, p[0]), max(state.right, p[0])
    state.bottom, state.top = min(state.bottom, p[1]), max(state.top, p[1])


@kernel
def nearest_start(search: PortalSearch, p: Point) -> Point:
    state = search.state[0]
    return min(max(p[0], state.left), state.right), min(max(p[1], state.bottom), state.top)


@kernel
def add_link(search: PortalSearch, row: int, link: Row, face: int, end_face: int, price: float) -> None:
    """Let the way cross a link, for which there must be room. All come before the first seed."""
    state, k = search.state[0], search.state[0].links
    for seed in (search.seeds[face], search.seeds[end_face]):
        if seed.link_stamp != state.stamp:
            seed.link_stamp, seed.leaving, seed.arriving = state.stamp, NONE, NONE
    it = search.links[k]
    it.x, it.y, it.end_x, it.end_y, it.row, it.face = link.x, link.y, link.end_x, link.end_y, row, face
    it.price, it.cost, it.closed = price, math.inf, False
    it.next_leaving, search.seeds[face].leaving = search.seeds[face].leaving, k
    it.next_arriving, search.seeds[end_face].arriving = search.seeds[end_face].arriving, k
    span = distance(position(link), (link.end_x, link.end_y))
    state.links, state.cheapest = k + 1, price / span if price < state.cheapest * span else state.cheapest


@kernel
def add_seed(mesh: Mesh, search: PortalSearch, face: int, p: Point) -> None:
    """Make p a goal. A face takes one, and the starts must all be known."""
    seed = search.seeds[face]
    seed.x, seed.y, seed.stamp = p[0], p[1], search.state[0].stamp
    _spread_from(mesh, search, ~face, face, p, 0.0)


@kernel
def _spread_from(mesh: Mesh, search: PortalSearch, code: int, face: int, p: Point, cost: float) -> None:
    for e in range(3 * face, 3 * face + 3):
        _offer(mesh, search, e, code, p, p, cost, head(mesh.edges, e), tail(mesh.edges, e))
    _offer_links(mesh, search, face)


@kernel
def _link_code(search: PortalSearch, k: int) -> int:
    """Stands for link k where a half-edge could. It also turns such a code back into k."""
    return ~(len(search.seeds) + k) if k >= 0 else ~k - len(search.seeds)


@kernel
def _offer_links(mesh: Mesh, search: PortalSearch, face: int) -> None:
    """Price the links that end in a face, to which the search has found a new way."""
    state = search.state[0]
    k = search.seeds[face].arriving + 0 if state.links > 0 and search.seeds[face].link_stamp == state.stamp else NONE
    while k != NONE:
        link = search.links[k]
        cost = link.price + _best_entry(mesh, search, (link.end_x, link.end_y), face)[1]
        if cost < link.cost and not link.closed and state.queued < len(search.queue):
            key = cost + state.cheapest * distance(position(link), nearest_start(search, position(link)))
            link.cost, state.queued = cost, heap.push(search.queue, state.queued, key, _link_code(search, k))
        k, state.steps = link.next_arriving + 0, state.steps - 1


@kernel
def reach(mesh: Mesh, search: PortalSearch, p: Point, face: int, limit: float) -> tuple[bool, int, float]:
    """Search on until the best way to p is known, or sure to cost over `limit`, or the steps run out.

    Returns whether it is over, the half-edge by which the way enters the face (or a seed's code), and its cost.
    """
    state = search.state[0]
    entry, cost = _best_entry(mesh, search, p, face)
    slack = state.cheapest * distance(p, nearest_start(search, p))
    while state.queued > 0 and search.queue[0].key < min(cost, limit) + slack:
        if state.steps <= 0:
            return False, entry, cost
        e = search.queue[0].value
        state.queued = heap.pop(search.queue, state.queued)
        if _close(mesh, search, e) == face:
            entry, cost = _best_entry(mesh, search, p, face)
    return True, entry, cost


@kernel
def _close(mesh: Mesh, search: PortalSearch, e: int) -> int:
    """Settle a half-edge or a link, and search on from it. Returns the face that it leads to, or NONE if it is old."""
    if e < 0:
        link = search.links[_link_code(search, e)]
        if link.closed:
            return NONE
        link.closed, face = True, link.face + 0
        _spread_from(mesh, search, e, face, position(link), link.cost)
    else:
        if search.labels[e].closed:
            return NONE
        search.labels[e].closed, face = True, mesh.edges[e].face + 0
        _expand(mesh, search, e)
        if search.state[0].links > 0:
            _offer_links(mesh, search, face)
    search.state[0].steps -= PORTAL_STEPS
    return int(face)


@kernel
def _best_entry(mesh: Mesh, search: PortalSearch, p: Point, face: int) -> tuple[int, float]:
    stamp, weight, entry, least = search.state[0].stamp, mesh.weights[face], ~face, math.inf
    if search.seeds[face].stamp == stamp:
        seed = position(search.seeds[face])
        least = _after_tolls(mesh, search, face, seed, p, weight * distance(seed, p))
    for e in range(3 * face, 3 * face + 3):
        label = search.labels[e]
        if label.stamp == stamp and label.closed:
            cost = _after_tolls(mesh, search, face, _crossing(mesh, label, e), p, _cost_to(label, weight, p))
            if cost < least:
                entry, least = e, cost
    k = search.seeds[face].leaving + 0 if search.seeds[face].link_stamp == stamp else NONE
    while k != NONE:
        link = search.links[k]
        cost = link.cost + weight * distance(position(link), p)
        if link.closed and cost < least:
            entry, least = _link_code(search, k), cost
        k = link.next_leaving + 0
    return entry, least


@kernel
def _crossing(mesh: Mesh, label: Row, e: int) -> Point:
    return lerp(tail(mesh.edges, e), head(mesh.edges, e), float(label.place))


@kernel
def _cost_to(label: Row, weight: float, p: Point) -> float:
    cost: float = label.cost
    return cost + weight * _taut(position(label), (label.left_x, label.left_y), (label.right_x, label.right_y), p)


@kernel
def _taut(apex: Point, left: Point, right: Point, p: Point) -> float:
    """The length of a string from the apex, through its funnel, to p."""
    if orient(apex, left, p) > 0.0:
        return distance(apex, left) + distance(left, p)
    if orient(apex, right, p) < 0.0:
        return distance(apex, right) + distance(right, p)
    return distance(apex, p)


@kernel
def _expand(mesh: Mesh, search: PortalSearch, e: int) -> None:
    edges, label, weight = mesh.edges, search.labels[e], mesh.weights[mesh.edges[e].face]
    apex, left, right = position(label), (label.left_x, label.left_y), (label.right_x, label.right_y)
    far, entered = tail(edges, edges[e].prev), _crossing(mesh, label, e)
    beyond_left, beyond_right = orient(apex, left, far) > 0.0, orient(apex, right, far) < 0.0
    if beyond_left:  # the exit on the left lies wholly in the shadow of the funnel's left side
        cost = label.cost + weight * distance(apex, left)
        _offer(mesh, search, edges[e].prev, e, entered, left, cost, tail(edges, e), far)
    else:
        _offer(mesh, search, edges[e].prev, e, entered, apex, label.cost, left, right if beyond_right else far)
    if beyond_right:
        cost = label.cost + weight * distance(apex, right)
        _offer(mesh, search, edges[e].next, e, entered, right, cost, far, head(edges, e))
    else:
        _offer(mesh, search, edges[e].next, e, entered, apex, label.cost, left if beyond_left else far, right)


@kernel
def _offer(
    mesh: Mesh,
    search: PortalSearch,
    leaving: int,
    parent: int,
    entered: Point,
    apex: Point,
    cost: float,
    left: Point,
    right: Point,
) -> None:
    """Offer the face beyond half-edge `leaving` a way through this funnel."""
    edges, state, e = mesh.edges, search.state[0], mesh.edges[leaving].twin + 0
    if e == NONE:
        return
    label, weight = search.labels[e], mesh.weights[edges[leaving].face]
    is_known = label.stamp == state.stamp
    if (is_known and label.closed) or state.queued == len(search.queue):
        return
    a, b = tail(edges, e), head(edges, e)
    place = _best_place(apex, nearest_start(search, lerp(a, b, 0.5)), a, b)
    p = lerp(a, b, place)
    plain = cost + weight * _taut(apex, left, right, p)
    there = _after_tolls(mesh, search, edges[leaving].face, entered, p, plain)
    key = there + state.cheapest * distance(p, nearest_start(search, p))
    if is_known and key >= label.key:
        return
    back = search.labels[leaving]
    if back.stamp == state.stamp and back.closed and state.tolls == 0:
        gain_at_a = _cost_to(back, weight, a) - weight * _taut(apex, left, right, a)
        if max(gain_at_a, _cost_to(back, weight, b) - weight * _taut(apex, left, right, b)) < cost - 1e-9 * plain:
            return  # the search has come the other way, and was here first
    cost += there - plain
    if mesh.weights[edges[e].face] != weight:  # the funnel begins anew on other ground
        apex, cost, left, right = p, there, p, p
    elif apex in (left, right):
        left, right = a, b
    label.x, label.y, label.cost, label.key, label.place = apex[0], apex[1], cost, key, place
    label.left_x, label.left_y, label.right_x, label.right_y = left[0], left[1], right[0], right[1]
    label.parent, label.stamp, label.closed = parent, state.stamp, False
    state.queued = heap.push(search.queue, state.queued, key, e)


@kernel
def _best_place(source: Point, sink: Point, a: Point, b: Point) -> float:
    """Where the shortest way from `source` to `sink` that touches the segment does so, as a share of it."""
    span = sub(b, a)
    near, far = abs(cross(span, sub(source, a))), abs(cross(span, sub(sink, a)))
    share = near / (near + far) if near + far > 0.0 else 0.0
    return min(1.0, max(0.0, dot(sub(lerp(source, sink, share), a), span) / dot(span, span)))


@kernel
def _after_tolls(mesh: Mesh, search: PortalSearch, face: int, p: Point, q: Point, cost: float) -> float:
    """The cost at q, of a way that comes from p within one face."""
    for k in range(search.state[0].tolls):
        toll = search.tolls[k]
        if toll.opens > cost:
            share = crossing_share(p, q, (toll.ax, toll.ay), (toll.bx, toll.by))
            if share >= 0.0 and is_at_height(mesh, face, lerp(p, q, share), toll.z):
                cost = toll.opens
    return cost


@kernel
def crossing_share(p: Point, q: Point, a: Point, b: Point) -> float:
    """How far from p to q the segment from a to b is met, as a share; negative if it is not."""
    before, after = orient(a, b, p), orient(a, b, q)
    if (before > 0.0) == (after > 0.0) or (orient(p, q, a) > 0.0) == (orient(p, q, b) > 0.0):
        return -1.0
    return before / (before - after)


@kernel
def trace(mesh: Mesh, search: PortalSearch, p: Point, face: int, entry: int) -> int:
    """Write the way from p to its seed, or to its first link, into `search.waypoints`. Returns how many there are."""
    count = 0
    while entry >= 0:
        search.portals[count].edge, search.portals[count].place = entry, search.labels[entry].place
        entry, count = search.labels[entry].parent + 0, count + 1
    if ~entry < len(search.seeds):
        goal, search.state[0].link = position(search.seeds[~entry]), NONE
    else:
        link = search.links[_link_code(search, entry)]
        goal, search.state[0].link = position(link), link.row
    size = pull_string(mesh, search.portals, count, p, face, goal, search.waypoints)
    for _ in range(3):
        if refract(mesh.edges, search.portals, search.waypoints, size) <= 0.0:
            break
        size = pull_string(mesh, search.portals, count, p, face, goal, search.waypoints)
    search.state[0].steps -= count // 2 + 8
    return size
