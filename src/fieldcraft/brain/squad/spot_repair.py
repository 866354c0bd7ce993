"""These kernels mend a spot graph round a change to its navmesh, so that a door or a crate needs no new analysis.

The spots keep their numbers and scores. One that is covered stands at the nearest open point until it is uncovered. A
step is measured again if the change lies near enough to matter, and one that is cut leads back to its own spot.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fieldcraft.jit.decorators import entry, kernel
from fieldcraft.navmesh.heights import has_heights, height_at, locate_at, nearest_place
from fieldcraft.navmesh.line_of_sight import line_of_sight, relocate
from fieldcraft.navmesh.mesh import NONE, Mesh, connected, head, tail
from fieldcraft.navmesh.nearest import ANY, nearest_wall, step_inside
from fieldcraft.paths.batches import UNLIMITED
from fieldcraft.paths.field_dstar.route import FieldSearch, follow_field, straight_cost
from fieldcraft.paths.field_dstar.search import clear_target, propagate, restart, seed, set_target
from fieldcraft.primitives.geometry import Point, along, distance, nearest_on_segment, sub
from fieldcraft.primitives.tables import Floats, Ints, Row, Table, position, wide
from fieldcraft.tactics.occluders import Occluders, eye_face, feet_of, lifted, sees_point
from fieldcraft.tactics.shots import distance_between
from fieldcraft.tactics.spatial.spot_graph import SpotGraph, spot_at
from fieldcraft.tactics.spatial.visibility import Bands, VisibilityScratch, find_visible

# In spacings.
_DETOUR = 4.0  # that a step may grow by before it is cut
_NEAR = 8.0  # from a change, beyond which no step of a spot can reach it
_BESIDE = 1.5  # from a change, within which it may part a spot from a face that the spot stands for


class Repair(NamedTuple):
    """What one repair works with."""

    plain: SpotGraph  # with every door open and no obstacle
    plain_mesh: Mesh
    mesh: Mesh  # as it is now, with every open face of weight 1
    search: FieldSearch
    points: Floats  # of a route
    touched: NDArray[np.bool_]  # the faces that are not as they were
    gaps: Floats  # from each spot to the nearest change; below 0 for one that the change has moved


@kernel
def footing(walking: Mesh, before: int, p: Point, z: float) -> tuple[Point, int]:
    """The nearest point to p, at height z, where a bot can stand, and its face."""
    face = locate_at(walking, p, z) if has_heights(walking) else relocate(walking, before, p)
    if face != NONE:
        return p, face
    if has_heights(walking):
        face, foot = nearest_place(walking, p, z, ANY)
        return foot, face
    wall = nearest_wall(walking, p, ANY)
    face, foot = (
        wide(walking.edges[wall].face),
        nearest_on_segment(p, tail(walking.edges, wall), head(walking.edges, wall)),
    )
    return step_inside(walking.edges, face, foot, 4.0 * walking.frame[0].tolerance), face


@entry
def mend_steps(graph: SpotGraph, repair: Repair, boxes: Floats) -> None:
    """Place the spots and measure the steps again, and fill in the gaps. A box is left, bottom, right and top."""
    spots, gaps, spacing = graph.spots, repair.gaps, graph.frame[0].spacing
    for a in range(len(spots)):
        spot, home = spots[a], position(repair.plain.spots[a])
        was = position(spot)
        gaps[a] = _gap(boxes, was)
        if repair.touched[spot.face] or (was != home and _gap(boxes, home) <= distance(was, home)):
            (spot.x, spot.y), spot.face = footing(repair.mesh, NONE, home, repair.plain.spots[a].z)
            spot.z = height_at(repair.mesh, spot.face, position(spot))
            gaps[a] = gaps[a] if position(spot) == was else -1.0
    for a in range(len(spots)):
        for k in range(spots[a].first_step, spots[a].end_step if gaps[a] <= _NEAR * spacing else 0):
            b, limit = wide(repair.plain.steps[k].spot), repair.plain.steps[k].length + _DETOUR * spacing
            is_done = b < a and gaps[b] <= _NEAR * spacing
            if not is_done and (min(gaps[a], gaps[b]) < 0.0 or gaps[a] + gaps[b] <= min(graph.steps[k].length, limit)):
                length = _walk(repair, position(spots[a]), spots[a].face, position(spots[b]), spots[b].face, limit)
                _set_step(graph, repair.plain, a, b, length)
                _set_step(graph, repair.plain, b, a, length)


@kernel
def _gap(boxes: Floats, p: Point) -> float:
    least = math.inf
    for k in range(len(boxes)):
        x, y = max(boxes[k, 0] - p[0], p[0] - boxes[k, 2], 0.0), max(boxes[k, 1] - p[1], p[1] - boxes[k, 3], 0.0)
        least = min(least, x * x + y * y)
    return math.sqrt(least)


@kernel
def _set_step(graph: SpotGraph, plain: SpotGraph, a: int, b: int, length: float) -> None:
    for k in range(graph.spots[a].first_step, graph.spots[a].end_step):
        if plain.steps[k].spot == b:
            graph.steps[k].spot, graph.steps[k].length = b if length < math.inf else a, length * (1.0 + 1e-6)


@kernel
def _walk(repair: Repair, p: Point, face: int, q: Point, q_face: int, limit: float) -> float:
    """The length of a route from p to q, or infinity if there is none within the limit."""
    mesh, field = repair.mesh, repair.search.field
    if distance(p, q) > limit or not connected(mesh, face, q_face):
        return math.inf
    if straight_cost(mesh, p, face, q, q_face) < math.inf:
        return distance(p, q)
    restart(field, p, 0.0)
    seed(mesh, field, q, q_face)
    propagate(mesh, field, min(set_target(mesh, field, p, face), limit), UNLIMITED)
    clear_target(mesh, field, face)
    count, length = follow_field(mesh, repair.search, field.costs, p, face, q, q_face, repair.points, limit, 1.01)
    return length if count > 0 else math.inf


@entry
def mend_shares(graph: SpotGraph, repair: Repair, faces: Table, shares: Table, met: Ints) -> int:
    """Write the spots that stand for each face. Returns the rows of `shares` used, or NONE if they are too few."""
    used, beside = 0, _BESIDE * graph.frame[0].spacing
    for face in range(len(faces)):
        if used + len(met) > len(shares):
            return NONE
        row, is_stale = faces[face], repair.touched[face]
        row.spot, row.first_share = 0, used
        if not is_stale:
            row.spot = graph.faces[face].spot
            for k in range(graph.faces[face].first_share, graph.faces[face].end_share):
                shares[used].spot, shares[used].share = graph.shares[k].spot, graph.shares[k].share
                used, is_stale = used + 1, is_stale or repair.gaps[graph.shares[k].spot] <= beside
        if is_stale and repair.mesh.weights[face] < math.inf:
            used = _share_out(graph, repair, face, shares, row.first_share, met)
            row.spot = shares[row.first_share].spot
        row.end_share = used
        for k in range(row.first_share, used):
            shares[k].face = face
    return used


@kernel
def _share_out(graph: SpotGraph, repair: Repair, face: int, shares: Table, first: int, met: Ints) -> int:
    """List the spots that stand for points all over a face, the middle first. Returns the end of the list."""
    edges, used = repair.mesh.edges, first
    corner = tail(edges, 3 * face)
    u, v = sub(tail(edges, 3 * face + 1), corner), sub(tail(edges, 3 * face + 2), corner)
    longest = max(edges[3 * face].length, edges[3 * face + 1].length, edges[3 * face + 2].length)
    cuts = int(2.0 * longest / graph.frame[0].spacing) + 1
    for k in range(-1, cuts * cuts):
        i, j = divmod(max(k, 0), cuts)
        if i + j < cuts:
            s, t = (1 / 3, 1 / 3) if k < 0 else ((i + 1 / 3) / cuts, (j + 1 / 3) / cuts)
            spot = _nearest_spot(graph, repair, along(along(corner, u, s), v, t), face, k < 0)
            if spot != NONE and met[spot] != face:
                met[spot], shares[used].spot, used = face, spot, used + 1
    for k in range(first, used):
        shares[k].share = 1.0 / (used - first)
    return used


@kernel
def _nearest_spot(graph: SpotGraph, repair: Repair, p: Point, face: int, must: bool) -> int:
    """Of the spot that stood for p and its neighbours, the nearest in a clear line; or, if it `must`, on foot."""
    plain = repair.plain
    foot, under = footing(repair.plain_mesh, NONE, p, height_at(repair.mesh, face, p))
    old = spot_at(plain, under, foot)
    best, least = NONE, math.inf
    for on_foot in range(1 + must):
        for k in range(plain.spots[old].first_step - 1, plain.spots[old].end_step):
            number = old if k < plain.spots[old].first_step else wide(plain.steps[k].spot)
            spot = graph.spots[number]
            way = distance(p, position(spot))
            if way < least and on_foot:
                way = _walk(repair, p, face, position(spot), spot.face, _NEAR * graph.frame[0].spacing)
            elif way < least and not line_of_sight(repair.mesh, face, p, position(spot)).clear:
                way = math.inf
            best, least = (number, way) if way < least else (best, least)
        if best != NONE:
            return best
    return old if must else NONE


@entry
def mend_sight(
    graph: SpotGraph, sight: Occluders, scratch: VisibilityScratch, homes: Bands, moved: Ints, eyes: Ints, used: int
) -> tuple[int, int]:
    """Write what each of `eyes` sees to the runs from `used` on. Returns how many it had room for, and the new `used`.

    The bands hold the spots where the analysis put them, so those that are `moved`, in order, get a ray each.
    """
    runs, reach = graph.runs, graph.frame[0].sight_range
    for done in range(len(eyes)):
        spot = graph.spots[eyes[done]]
        eye, count = position(spot), find_visible(sight, scratch, homes, feet_of(spot), reach)
        if used + count + len(moved) > len(runs):
            return done, used
        spot.first_run, face, k, m = used, eye_face(sight, NONE, eye), 0, 0
        while k < count or m < len(moved):
            is_moved = m < len(moved) and (k == count or moved[m] <= scratch.found[k])
            other = moved[m] if is_moved else scratch.found[k]
            k, m = k + (k < count and scratch.found[k] == other), m + is_moved
            if not is_moved or _sees_spot(sight, face, spot, graph.spots[other], reach):
                if used == spot.first_run or runs[used - 1].end != other:
                    runs[used].first, used = other, used + 1
                runs[used - 1].end = other + 1
        spot.end_run = used
    return len(eyes), used


@kernel
def _sees_spot(sight: Occluders, face: int, spot: Row, other: Row, reach: float) -> bool:
    eye, q = lifted(position(spot), spot.z + sight.eye), lifted(position(other), other.z + sight.eye)
    return distance_between(spot, other) <= reach and sees_point(sight, face, eye, q)
