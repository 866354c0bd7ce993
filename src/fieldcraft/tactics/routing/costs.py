"""Tactical weights for the faces of a walking mesh, and the detours that items are worth.

A face weighs terrain × (1 + exposure + lack of cover) × (1 + threats − allies). Each factor is rounded to a rung of a
short ladder, because a route is straightened sooner across a few even patches than across a gradient. Allies attract by
a discount, which is bounded, and items as via points, so no weight comes near zero.
"""

import math

import numpy as np

from fieldcraft.jit.decorators import kernel
from fieldcraft.navmesh.mesh import NONE, Mesh, tail
from fieldcraft.primitives.geometry import Point, distance, distance_squared
from fieldcraft.primitives.tables import Floats, Row, Table, position, row_type
from fieldcraft.tactics.influences import ALLY, ITEM, THREAT, danger
from fieldcraft.tactics.spatial.spot_graph import Pressures, SpotGraph, SpotScratch, spot_at

CONSIDERATIONS = {
    "threats": "the surcharge on ground under an enemy's full fire: 4 makes it five times as dear",
    "allies": "the discount on ground near an ally, from 0 to 0.5",
    "items": "the metres of detour that a wholly needed item is worth",
    "exposure": "the surcharge on the ground that is seen from the most places",
    "cover": "the surcharge on ground with no wall near",
}
WEIGHTING = row_type(**dict.fromkeys(CONSIDERATIONS, np.float64))

LADDER = (0.5, 0.75, 1.0, 1.5, 2.0, 3.0, 4.0, 6.0, 8.0, 12.0, 16.0, 24.0, 32.0, 48.0, 64.0)
# The rung for each eighth from 0 up: every point halfway between two rungs is a whole number of eighths.
_RUNGS = np.array(LADDER)[np.searchsorted(4 * np.add(LADDER[:-1], LADDER[1:]), np.arange(8 * LADDER[-1] + 1), "right")]
_LINGER_METRES = 10.0  # so that an item at the bot's feet does not outweigh every other
_TOUCHED = 1e-300  # tells a face whose pressures cancel from one that has none


def calm_weights(graph: SpotGraph, terrain: Floats, weighting: Row) -> Floats:
    """The weights with nobody about: those of the terrain, raised for exposure and for lack of cover."""
    if not len(graph.spots) or not (weighting["exposure"] or weighting["cover"]):
        return terrain.copy()
    shares = graph.shares[: len(graph.shares) // 2]
    by_face = np.bincount(shares["face"], surcharges(graph, weighting)[shares["spot"]] * shares["share"], len(terrain))
    return terrain * calm_factors(by_face.astype(float))


def surcharges(graph: SpotGraph, weighting: Row) -> Floats:
    """For each spot."""
    exposure, cover = graph.spots["exposure"].astype(float), graph.spots["cover"].astype(float)
    return np.asarray(weighting["exposure"] * exposure + weighting["cover"] * (1.0 - cover))


def calm_factors(surcharge: Floats) -> Floats:
    """Rungs from 1 up. Only differences steer a route, and a common surcharge would blunt the search's heuristic."""
    factors = (1.0 + surcharge) / (1.0 + surcharge.min())
    return np.asarray(_RUNGS[(8.0 * factors.clip(0.0, LADDER[-1])).astype(int)])


@kernel
def weigh(
    graph: SpotGraph, scratch: SpotScratch, calm: Floats, weighting: Row, influences: Table, weights: Floats
) -> float:
    """Fill in `weights`: `calm`, with the threats and allies among `influences`. Returns the least factor, or 1."""
    count, pressures = 0, scratch.pressures
    for k in range(len(influences)):
        source = influences[k]
        force, eye = force_of(source, weighting), spot_at(graph, source.face, position(source))
        if force == 0.0 or eye == NONE:
            continue
        reach = source.range + graph.frame[0].spacing
        for r in range(graph.spots[eye].first_run, graph.spots[eye].end_run):
            run = graph.runs[r]
            if graph.spots[run.first].y > source.y + reach or graph.spots[run.end - 1].y < source.y - reach:
                continue
            for s in range(run.first, run.end):
                spot = graph.spots[s]
                pressure = force * felt(source, position(spot))
                if pressure != 0.0:
                    for j in range(spot.first_share, spot.end_share):
                        count = press(pressures, count, graph.shares[j].face, pressure * graph.shares[j].share)
    return settle(pressures, count, calm, weights)


@kernel
def force_of(source: Row, weighting: Row) -> float:
    """What a player adds to the factor of the ground at its feet."""
    weight = weighting.threats if source.kind == THREAT else -weighting.allies if source.kind == ALLY else 0.0
    force: float = weight * source.strength if source.range > 0.0 else 0.0
    return force


@kernel
def felt(source: Row, p: Point) -> float:
    """How much of a player's force reaches a point that it has a clear line to."""
    if source.kind == THREAT:
        return danger(source, p)
    return 1.0 if distance_squared(p, position(source)) <= source.range * source.range else 0.0


@kernel
def press(pressures: Pressures, count: int, face: int, pressure: float) -> int:
    """Add to the pressure on a face. Returns how many faces are now pressed."""
    before = pressures.amounts[face]
    after = before + pressure
    pressures.amounts[face] = after if after != 0.0 else _TOUCHED
    pressures.pressed[count] = face  # kept only if it is new, without a branch to mispredict
    return count + int(before == 0.0)


@kernel
def settle(pressures: Pressures, count: int, calm: Floats, weights: Floats) -> float:
    """Turn the pressures into weights, and release them. Returns the least factor used, or 1."""
    for face in range(len(calm)):
        weights[face] = calm[face]
    least = 1.0
    for k in range(count):
        face = pressures.pressed[k]
        factor = rung(1.0 + pressures.amounts[face])
        weights[face] *= factor
        pressures.amounts[face], least = 0.0, min(least, factor)
    return least


@kernel
def rung(factor: float) -> float:
    """The nearest number on LADDER."""
    return float(_RUNGS[int(8.0 * min(max(factor, 0.0), LADDER[-1]))])


@kernel
def pick_detour(
    graph: SpotGraph,
    mesh: Mesh,
    fields: Floats,
    weighting: Row,
    influences: Table,
    start: Point,
    face: int,
    goal: Point,
    goal_face: int,
    direct: float,
) -> int:
    """The item among `influences` whose worth exceeds its detour by most, for the time it takes to reach; or NONE.

    `fields` holds the cost of the way to each item from every vertex, and `direct` that of the way to the goal.
    """
    best, most = NONE, 0.0
    for k in range(len(influences)):
        item = influences[k]
        worth = weighting.items * item.strength * graph.frame[0].scale
        if item.kind == ITEM and worth > 0.0:
            there = _cost_to(mesh, fields[item.field], item, start, face)
            gain = worth - max(0.0, there + _cost_to(mesh, fields[item.field], item, goal, goal_face) - direct)
            rate = gain / (there + _LINGER_METRES * graph.frame[0].scale)
            if rate > most:
                best, most = k, rate
    return best


@kernel
def _cost_to(mesh: Mesh, field: Floats, item: Row, p: Point, face: int) -> float:
    """A field's value at p, from the corners of its face."""
    if face == item.face:
        return distance(p, position(item))
    total, weight = 0.0, 0.0
    for e in range(3 * face, 3 * face + 3):
        a, b = tail(mesh.edges, mesh.edges[e].next), tail(mesh.edges, mesh.edges[e].prev)
        area = abs((a[0] - p[0]) * (b[1] - p[1]) - (a[1] - p[1]) * (b[0] - p[0])) + _TOUCHED
        total, weight = total + area * field[mesh.edges[e].vertex], weight + area
    return total / weight if total < math.inf else math.inf
