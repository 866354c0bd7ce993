"""This module interpolates Field D*'s cost across a face: to an edge whose ends have known costs, or to a corner."""

import math

from fieldcraft.jit.decorators import kernel
from fieldcraft.navmesh.mesh import NONE, tail
from fieldcraft.primitives.geometry import Point, distance
from fieldcraft.primitives.tables import Floats, Table

_FLAT = 1e4  # a front whose radius is this many edge lengths is as good as straight


@kernel
def weight_beyond(edges: Table, weights: Floats, e: int) -> float:
    """The weight of the face across edge e; infinite at a wall."""
    twin = edges[e].twin
    return math.inf if twin == NONE else weights[edges[twin].face]


@kernel
def in_edge_frame(edges: Table, e: int, p: Point) -> Point:
    """How far p lies along edge e from its tail, and how far inside it."""
    a, b = edges[e], edges[edges[e].next]
    ux, uy, px, py = b.x - a.x, b.y - a.y, p[0] - a.x, p[1] - a.y
    inverse = 1.0 / a.length
    return (ux * px + uy * py) * inverse, max(0.0, (ux * py - uy * px) * inverse)


@kernel
def through_edge(
    length: float, p: Point, weight: float, beyond: float, costs: Point, radii: Point
) -> tuple[float, float, float]:
    """The cost from p through the inside of an edge of its face, the radius of the front at p, and where it crosses.

    p is in the frame of the edge, and `costs` and `radii` belong to its tail and head. Between them the front is taken
    to be a circle: a straight one overestimates behind every corner, and needs a far finer mesh for the same routes.
    The cost is infinite if the best way leads through an end of the edge.
    """
    lead = (costs[0] - costs[1]) / weight
    if not abs(lead) < length or beyond == math.inf:
        return math.inf, 0.0, 0.0
    radius = max(radii[0] - 0.5 * lead, radii[1] + 0.5 * lead)
    if radius < 0.49 * length:  # no one circle fits
        radius = _FLAT * length
    elif beyond < weight:  # refraction flattens the front, entirely so where it runs along the border
        squared = lead * lead * weight * weight / (length * length)
        radius *= (weight - squared / weight) / max(beyond - squared / beyond, 1e-9 * beyond)
        radius = min(radius, _FLAT * length)
    x, y = p
    to_tail = radius + 0.5 * lead
    centre = 0.5 * length + lead * radius / length
    behind = math.sqrt(max(0.0, to_tail * to_tail - centre * centre))
    crossing, span = centre * y + x * behind, length * (y + behind)
    if not 0.0 < crossing < span:
        return math.inf, 0.0, 0.0
    radius = math.sqrt((x - centre) * (x - centre) + (y + behind) * (y + behind))
    return costs[0] + weight * (radius - to_tail), radius, crossing / span


@kernel
def to_corner(edges: Table, weights: Floats, corner: int, p: Point) -> tuple[float, int, float]:
    """The cost from p to the tail of edge `corner` in the same face.

    Where it pays to join a cheaper border at the critical angle, also that edge and the place on it; else NONE.
    """
    weight = weights[edges[corner].face]
    best, border, place = weight * distance(p, tail(edges, corner)), NONE, 0.0
    for side in range(2):
        e = corner if side == 0 else edges[corner].prev
        beyond = weight_beyond(edges, weights, e)
        if beyond < weight:
            length = edges[e].length
            x, y = in_edge_frame(edges, e, p)
            x = x if side == 0 else length - x
            normal = math.sqrt(weight * weight - beyond * beyond)
            run = x - y * beyond / normal
            cost = beyond * x + normal * y
            if 0.0 < run < length and cost < best:
                best, border, place = cost, e, run / length if side == 0 else 1.0 - run / length
    return best, border, place
