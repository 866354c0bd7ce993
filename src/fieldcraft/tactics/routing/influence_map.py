"""In the influence map, enemies raise the cost of the faces that they see and allies lower it (Cook, Street Smarts).

A match's bots and `Tactics` both weigh the ground here. Sight is swept afresh from each player to sample points all
over the walking mesh, so it needs no analysis and follows every door and obstacle. On a scene that
takes a ray for each sample, so a team's bots look sight up in their analysis instead.
"""

import math
from typing import NamedTuple

import numpy as np

from fieldcraft.jit.decorators import Direct, entry, kernel
from fieldcraft.navmesh.faces import middles_of, on_ground
from fieldcraft.navmesh.mesh import NONE, Mesh
from fieldcraft.primitives.tables import Floats, Ints, Row, Table, position, row_type
from fieldcraft.tactics.influences import THREAT
from fieldcraft.tactics.occluders import Occluders
from fieldcraft.tactics.players import NEAR_METRES, SIGHT_METRES
from fieldcraft.tactics.routing.costs import felt, force_of, rung
from fieldcraft.tactics.spatial.sampling import face_areas
from fieldcraft.tactics.spatial.spot_graph import SpotGraph, empty_graph, sees, spot_at
from fieldcraft.tactics.spatial.visibility import (
    Bands,
    VisibilityScratch,
    file_in_bands,
    find_visible,
    find_within,
    new_visibility_scratch,
)

_SAMPLE_SQUARE_METRES = 4.0
_MOST_CUTS = 4  # of a face's side
_TOUCHED = 1e-300  # tells a face whose influences cancel from one that has none

_SWEEP = row_type(x=np.float64, y=np.float64, z=np.float64, reach=np.float64, count=np.int64, age=np.int64)
_SWEEPS_KEPT = 16
_NO_GRAPH = empty_graph()


class Samples(NamedTuple):
    bands: Bands
    faces: Ints
    shares: Floats  # of its face
    spots: Ints = np.zeros(0, np.int32)  # that stand for them, where sight is to be looked up


class InfluenceScratch(NamedTuple):
    visibility: VisibilityScratch
    amounts: Floats  # of influence on each face; zero between queries
    touched: Ints  # the faces where it is not
    sweeps: Table  # the latest, since bots that plan together ask about the same enemies
    seen: Ints  # [sweep, k]: the samples that each found


class InfluenceMap:
    """The influence map of one state of a Navigator's level. Any thread may use it."""

    def __init__(self, mesh: Mesh, sight: Occluders, scale: float) -> None:
        self.mesh, self.sight, self._scale = mesh, sight, scale
        self.faces = np.flatnonzero(mesh.weights < math.inf).astype(np.int32)
        self.middles = middles_of(mesh)[self.faces]
        self.cheapest = float(mesh.weights[self.faces].min(initial=math.inf))
        self._samples = sample_faces(mesh, self.faces, self._scale)
        self._scratches: list[InfluenceScratch] = []  # those not in use

    def weigh(self, calm: Floats, weighting: Table, players: Table) -> tuple[Floats, float]:
        """`calm` with the players' part, and the least factor in that. Fills in the players' default ranges."""
        try:
            scratch = self._scratches.pop()
        except IndexError:
            scratch = new_influence_scratch(self.sight.mesh, self._samples, len(calm))
        weights = np.empty(len(calm))
        least = _WEIGH.call(
            self.sight, self._samples, _NO_GRAPH, scratch, calm, weighting, players, self._scale, weights
        )
        self._scratches.append(scratch)
        return weights, least


def sample_faces(mesh: Mesh, faces: Ints, scale: float) -> Samples:
    """The middles of the equal triangles that each face is cut into: one for a small face, up to 16 for a large one."""
    areas = face_areas(mesh)[faces]
    cuts = np.sqrt(np.abs(areas) / (_SAMPLE_SQUARE_METRES * scale**2)).round().clip(1, _MOST_CUTS)
    corners = np.column_stack([mesh.edges["x"], mesh.edges["y"]]).reshape(-1, 3, 2)
    points, owners, shares = [], [], []
    for n in range(1, _MOST_CUTS + 1):
        steps = [(i + t, j + t) for t in (1 / 3, 2 / 3) for i in range(n) for j in range(n) if i + j + 2 * t < n]
        blend, chosen = np.array([(u, v, n - u - v) for u, v in steps]) / n, faces[cuts == n]
        points.append((blend @ corners[chosen]).reshape(-1, 2))
        owners.append(np.repeat(chosen, n * n))
        shares.append(np.full(len(chosen) * n * n, 1 / (n * n)))
    sampled = np.concatenate(owners).astype(np.int32)
    every = on_ground(mesh, sampled, np.concatenate(points))
    height = max(np.ptp(every[:, 1]) / math.sqrt(len(every)) * 2, 1e-9) if len(every) else 1.0
    bands, order = file_in_bands(every, height)
    return Samples(bands, sampled[order], np.concatenate(shares)[order])


def new_influence_scratch(seeing: Mesh, samples: Samples, faces: int) -> InfluenceScratch:
    return InfluenceScratch(
        new_visibility_scratch(seeing, samples.bands),
        np.zeros(faces),
        np.empty(faces + 1, np.int32),
        np.zeros(_SWEEPS_KEPT, _SWEEP),
        np.empty((_SWEEPS_KEPT, len(samples.faces)), np.int32),
    )


@kernel
def weigh(
    sight: Occluders,
    samples: Samples,
    graph: SpotGraph,
    scratch: InfluenceScratch,
    calm: Floats,
    weighting: Row,
    players: Table,
    weights: Floats,
) -> float:
    """Fill in `weights`: `calm`, times the rung of each face's influence. Returns the least factor used, or 1."""
    count, points, least = 0, samples.bands.points, 1.0
    for k in range(len(players)):
        player = players[k]
        force = force_of(player, weighting)
        if force != 0.0:
            sweep = _sweep_from(sight, samples, graph, scratch, player)
            for seen in scratch.seen[sweep][: scratch.sweeps[sweep].count]:
                amount = force * samples.shares[seen] * felt(player, (points[seen, 0], points[seen, 1]))
                count = _deposit(scratch, count, samples.faces[seen], amount)
    for face in range(len(calm)):
        weights[face] = calm[face]
    for k in range(count):
        face = scratch.touched[k]
        factor = rung(1.0 + scratch.amounts[face])
        weights[face] *= factor
        scratch.amounts[face], least = 0.0, min(least, factor)
    return least


@kernel
def _sweep_from(sight: Occluders, samples: Samples, graph: SpotGraph, scratch: InfluenceScratch, player: Row) -> int:
    """The number of a kept sweep from this player. A new one replaces the least lately used."""
    sweeps, same, oldest = scratch.sweeps, NONE, 0
    for k in range(len(sweeps)):
        sweeps[k].age += 1
        is_there = sweeps[k].x == player.x and sweeps[k].y == player.y and sweeps[k].z == player.z
        same = k if is_there and sweeps[k].reach == player.range else same
        oldest = k if sweeps[k].age > sweeps[oldest].age else oldest
    if same == NONE:
        same, sweep = oldest, sweeps[oldest]
        sweep.x, sweep.y, sweep.z, sweep.reach = player.x, player.y, player.z, player.range
        if len(samples.spots):
            sweep.count = _look_up_visible(samples, graph, scratch.visibility.found, player)
        else:
            feet = (player.x, player.y, player.z)
            sweep.count = find_visible(sight, scratch.visibility, samples.bands, feet, player.range)
        for k in range(sweep.count):
            scratch.seen[same, k] = scratch.visibility.found[k]
    sweeps[same].age = 0
    return same


@kernel
def _look_up_visible(samples: Samples, graph: SpotGraph, found: Ints, player: Row) -> int:
    eye, count = spot_at(graph, player.face, position(player)), 0
    for j in range(find_within(found, samples.bands, (player.x, player.y, player.z), player.range) * (eye != NONE)):
        k = found[count] = found[j]
        count += sees(graph, eye, samples.spots[k])
    return count


@kernel
def _deposit(scratch: InfluenceScratch, count: int, face: int, amount: float) -> int:
    """Add to the influence on a face. Returns how many faces now have some."""
    before = scratch.amounts[face]
    after = before + amount
    scratch.amounts[face] = after if after != 0.0 else _TOUCHED
    scratch.touched[count] = face  # kept only if it is new, without a branch to mispredict
    return count + int(before == 0.0)


@entry
def _weigh_players(
    sight: Occluders,
    samples: Samples,
    graph: SpotGraph,
    scratch: InfluenceScratch,
    calm: Floats,
    weighting: Table,
    players: Table,
    scale: float,
    weights: Floats,
) -> float:
    for k in range(len(players)):
        if players[k].range == 0.0:
            players[k].range = scale * (SIGHT_METRES if players[k].kind == THREAT else NEAR_METRES)
    return weigh(sight, samples, graph, scratch, calm, weighting[0], players, weights)


_WEIGH = Direct(_weigh_players)
