"""This module smooths a route under the true costs.

It pulls the string within the corridor, moves the corridor past any vertex that holds the route back, and repeats.
"""

import math

from fieldcraft.jit.decorators import kernel
from fieldcraft.navmesh.mesh import NONE, Mesh, head, tail
from fieldcraft.paths.field_dstar.corridor import add_portal, obstruction, step_round
from fieldcraft.paths.field_dstar.interpolation import weight_beyond
from fieldcraft.paths.funnel import cost_between, pull_string, refract, slides
from fieldcraft.primitives.geometry import Point, add, cross, distance, dot, norm, scale, sub, unit
from fieldcraft.primitives.tables import Floats, Table, position, put

_ROUNDS = 40
_PATIENCE = 2  # rounds without a gain
_WORTHWHILE = 1e-5  # of the route's cost
_LEAST_SLOPE = 1e-6  # of the weight: a bend that gains less for each unit that it moves is straight
_RELEASE = 0.05  # how far along its portal a waypoint starts once it is freed from a vertex


@kernel
def smooth_route(
    mesh: Mesh,
    portals: Table,
    spare: Table,
    count: int,
    waypoints: Table,
    start: Point,
    face: int,
    goal: Point,
    points: Floats,
    bound: float,
) -> tuple[int, float]:
    """Write the best route found from the corridor in `portals` into `points`, if it costs under `bound`.

    Returns its count, which is 0 if it does not, and its cost.
    """
    best, written, stalls, gain = math.inf, 0, 0, 0.0
    for _ in range(_ROUNDS):
        size = pull_string(mesh, portals, count, start, face, goal, waypoints)
        cost = cost_between(waypoints, 0, size - 1)
        stalls = stalls + 1 if cost >= best * (1.0 - _WORTHWHILE if gain > 0.0 else 1.0) else 0
        best = min(best, cost)
        if cost < bound:
            bound, written = cost, _write(waypoints, size, 0.25 * mesh.frame[0].tolerance, points)
        if stalls >= _PATIENCE:
            break
        gain = refract(mesh.edges, portals, waypoints, size)
        count, changed = _reroute(mesh, portals, count, waypoints, size, spare)
        if not changed and gain <= _WORTHWHILE * cost:
            break
        portals, spare = spare, portals
    return written, bound


@kernel
def _write(waypoints: Table, size: int, slack: float, points: Floats) -> int:
    """Copy the waypoints, without those that repeat a point or lie on a straight line over even ground."""
    count, last, weight = 0, position(waypoints[0]), 0.0
    for k in range(size):
        p = position(waypoints[k])
        if 0 < k < size - 1:
            ahead, behind = sub(position(waypoints[k + 1]), p), sub(p, last)
            is_straight = dot(behind, ahead) >= 0.0 and abs(cross(behind, ahead)) <= slack * norm(add(ahead, behind))
            if (is_straight and waypoints[k].weight == weight) or min(norm(ahead), norm(behind)) <= 4.0 * slack:
                continue
        count, last, weight = put(points, count, p), p, waypoints[k].weight
    return count


@kernel
def _reroute(mesh: Mesh, portals: Table, count: int, waypoints: Table, size: int, out: Table) -> tuple[int, bool]:
    """Copy the corridor to `out`, freeing the route from each vertex where that pays. Returns the count, and whether
    anything changed."""
    edges, tolerance = mesh.edges, mesh.frame[0].tolerance
    copied, total, changed = 0, 0, False
    k = 1
    while k < size - 1:
        held, corner, before = k, position(waypoints[k]), position(waypoints[k - 1])
        k += 1
        if slides(waypoints, held):
            continue
        while k < size - 1 and position(waypoints[k]) == corner:
            k += 1
        after = position(waypoints[k])
        first, last = _portals_at(mesh, portals, count, waypoints[held].portal, corner)
        if first < copied or min(distance(before, corner), distance(corner, after)) <= tolerance:
            continue
        if total + count - copied + len(mesh.weights) > len(out):
            break
        entry, way_out = _spoke_at(edges, portals[first].edge, corner), edges[portals[last].edge].twin
        clockwise, way_out = entry == portals[first].edge, _spoke_at(edges, way_out, corner)
        arriving, leaving = unit(sub(corner, before)), unit(sub(after, corner))
        for side in range(2):
            clockwise = not clockwise
            if side == 1 and waypoints[held - 1].weight == waypoints[held].weight and k == held + 1:
                break  # on even ground the funnel has already tried this side
            if obstruction(mesh, entry, way_out, clockwise) == 0:
                draft = total + first - copied
                end = _pass_beside(mesh, entry, way_out, clockwise, arriving, leaving, out, draft)
                if end != NONE:
                    total = _copy(mesh, portals, copied, first, out, total)
                    total = _copy(mesh, out, draft, end, out, total)
                    copied, changed = last + 1, True
                    break
    total = _copy(mesh, portals, copied, count, out, total)
    return total, changed or total != count


@kernel
def _copy(mesh: Mesh, portals: Table, first: int, last: int, out: Table, total: int) -> int:
    for k in range(first, last):
        total = add_portal(mesh, out, total, portals[k].edge, portals[k].place)
    return total


@kernel
def _spoke_at(edges: Table, e: int, corner: Point) -> int:
    """The edge of the same face that leaves `corner`, which is an end of e."""
    return e if tail(edges, e) == corner else edges[e].next


@kernel
def _portals_at(mesh: Mesh, portals: Table, count: int, k: int, corner: Point) -> tuple[int, int]:
    """The first and the last of the run of portals, about portal k, that the route passes at `corner`."""
    first = last = k
    while first > 0 and _passed_at(mesh, portals, first - 1, corner):
        first -= 1
    while last + 1 < count and _passed_at(mesh, portals, last + 1, corner):
        last += 1
    return first, last


@kernel
def _passed_at(mesh: Mesh, portals: Table, k: int, corner: Point) -> bool:
    e = portals[k].edge
    place = 0.0 if tail(mesh.edges, e) == corner else 1.0 if head(mesh.edges, e) == corner else -1.0
    return place >= 0.0 and (
        portals[k].place == place or mesh.weights[mesh.edges[e].face] == weight_beyond(mesh.edges, mesh.weights, e)
    )


@kernel
def _pass_beside(
    mesh: Mesh, spoke: int, last: int, clockwise: bool, arriving: Point, leaving: Point, out: Table, first: int
) -> int:
    """Draft portals in `out` that pass just beside a vertex. Returns where they end, or NONE if that would cost more.

    `slope` is what it costs to reach a point on the latest portal, for each unit of its distance from the vertex,
    beyond the cost of reaching the vertex. Snell's law carries it on, and fixes the ratio of those distances.
    """
    edges = mesh.edges
    end, slope, previous, reach, furthest, gains = first, 0.0, arriving, 1.0, 0.0, spoke == last
    while spoke != last:
        weight = mesh.weights[edges[spoke].face]
        portal, spoke = step_round(edges, spoke, clockwise)
        outward = scale(
            sub(head(edges, portal), tail(edges, portal)), (1.0 if clockwise else -1.0) / edges[portal].length
        )
        cosine, sine = dot(previous, outward), abs(cross(previous, outward))
        if end == first:
            slope = weight * cosine
        elif gains or slope <= -weight:  # it pays to join the last portal early and run along it to the vertex
            gains, reach = True, 0.0
        elif slope >= weight * cosine:  # this portal is best reached from the vertex itself
            slope, reach, furthest = weight, 1.0, 0.0
            for k in range(first, end):
                out[k].place = 0.0
        else:
            normal = math.sqrt(weight * weight - slope * slope)
            reach = min(reach / max(cosine - sine * slope / normal, 1e-3), 1e100)
            slope = slope * cosine + normal * sine
        out[end].edge, out[end].place = portal, reach / edges[portal].length
        end, previous, furthest = end + 1, outward, max(furthest, out[end].place)
    if not gains and slope >= mesh.weights[edges[last].face] * (dot(previous, leaving) - _LEAST_SLOPE):
        return NONE
    for k in range(first, end):
        place = _RELEASE * out[k].place / furthest
        out[k].place = place if clockwise else 1.0 - place
    return end
