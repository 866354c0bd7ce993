"""Tactical weights on a Navigator's own mesh.

Sight is worked out afresh from each player, so it needs no analysis and follows every door and obstacle.
"""

import math
from typing import NamedTuple

import numpy as np

from fieldcraft.jit.decorators import entry
from fieldcraft.jit.direct import Direct
from fieldcraft.navmesh.mesh import Mesh, centroids
from fieldcraft.navmesh.visibility import Sight
from fieldcraft.primitives.tables import Floats, Ints, Table, position
from fieldcraft.tactics.influences import THREAT
from fieldcraft.tactics.players import NEAR_METRES, SIGHT_METRES
from fieldcraft.tactics.routing.costs import felt, force_of, press, settle
from fieldcraft.tactics.spatial.sampling import face_areas
from fieldcraft.tactics.spatial.spot_graph import Pressures, new_pressures
from fieldcraft.tactics.spatial.visibility import (
    Bands,
    VisibilityScratch,
    file_in_bands,
    find_visible,
    new_visibility_scratch,
)

_SAMPLE_SQUARE_METRES = 4.0
_MOST_CUTS = 4  # of a face's side


class Samples(NamedTuple):
    bands: Bands
    faces: Ints
    shares: Floats  # of its face


class Canvas:
    """The faces of one ground's mesh, with points all over them to be seen or not. Any thread may use it."""

    def __init__(self, mesh: Mesh, sight: Sight, scale: float) -> None:
        self.mesh, self.sight, self._scale = mesh, sight, scale
        # A cut mesh has spare rows, which weigh nothing.
        self.faces = np.flatnonzero((mesh.weights > 0) & (mesh.weights < math.inf)).astype(np.int32)
        self.middles = centroids(mesh)[self.faces]
        self.cheapest = float(mesh.weights[self.faces].min(initial=math.inf))
        self._samples = _samples(mesh, self.faces, self._scale)
        self._scratches: list[tuple[VisibilityScratch, Pressures]] = []  # those not in use

    def weigh(self, calm: Floats, weighting: Table, players: Table) -> tuple[Floats, float]:
        """`calm` with the players' part, and the least factor in that. Fills in the players' default ranges."""
        try:
            scratch = self._scratches.pop()
        except IndexError:
            scratch = new_visibility_scratch(self.sight.mesh, self._samples.bands), new_pressures(len(calm))
        weights = np.empty(len(calm))
        least = _WEIGH.call(self.sight.mesh, self._samples, *scratch, calm, weighting, players, self._scale, weights)
        self._scratches.append(scratch)
        return weights, least


def _samples(mesh: Mesh, faces: Ints, scale: float) -> Samples:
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
    every = np.concatenate(points)
    height = max(np.ptp(every[:, 1]) / math.sqrt(len(every)) * 2, 1e-9) if len(every) else 1.0
    bands, order = file_in_bands(every, height)
    return Samples(bands, np.concatenate(owners).astype(np.int32)[order], np.concatenate(shares)[order])


@entry
def _weigh_by_sight(
    seeing: Mesh,
    samples: Samples,
    horizon: VisibilityScratch,
    pressures: Pressures,
    calm: Floats,
    weighting: Table,
    players: Table,
    scale: float,
    weights: Floats,
) -> float:
    count, points = 0, samples.bands.points
    for k in range(len(players)):
        player = players[k]
        if player.range == 0.0:
            player.range = scale * (SIGHT_METRES if player.kind == THREAT else NEAR_METRES)
        force = force_of(player, weighting[0])
        if force != 0.0:
            for j in range(find_visible(seeing, horizon, samples.bands, position(player), player.range)):
                seen = horizon.found[j]
                pressure = force * samples.shares[seen] * felt(player, (points[seen, 0], points[seen, 1]))
                count = press(pressures, count, samples.faces[seen], pressure)
    return settle(pressures, count, calm, weights)


_WEIGH = Direct(_weigh_by_sight)
