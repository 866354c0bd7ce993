"""This module finds where a finished route is exposed to threats, and the cover points before and after."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import shapely
from numpy.typing import NDArray

from fieldcraft.jit.decorators import entry
from fieldcraft.navmesh.links import INSTANT, MOTIONS
from fieldcraft.navmesh.mesh import Mesh
from fieldcraft.navmesh.polylines import MOST_SKIPS, polyline_cost
from fieldcraft.navmesh.scene_sight import SceneSight
from fieldcraft.navmesh.sight import Sight
from fieldcraft.paths.route import LinkLeg, Stretch
from fieldcraft.primitives.tables import Floats, Table
from fieldcraft.scenes.frames import inward
from fieldcraft.tactics.influences import THREAT

_SAMPLES = 4  # in a margin, along a route on a scene


class SceneLookout(NamedTuple):
    sight: SceneSight
    eye: float  # above the ground
    up: str


def exposure_along(
    sight: Sight | SceneLookout, players: Table, margin: float, graze: float, points: Floats, links: Sequence[LinkLeg]
) -> tuple[tuple[Stretch, ...], Floats]:
    """The stretches that some threat has a line of fire to, and the hidden points `margin` before and after each."""
    threats = players[(players["kind"] == THREAT) & (players["strength"] > 0)]
    along = np.concatenate([[0.0], np.hypot.reduce(np.diff(points, axis=0), axis=1).cumsum()])
    skipped = [leg.index for leg in links if MOTIONS.get(leg.kind) == INSTANT]
    legs = np.delete(np.arange(len(points) - 1), skipped)
    if isinstance(sight, Sight):
        spans = _spans_in_plan(sight, threats, points, along, legs, graze)
    else:
        spans = _spans_in_space(sight, threats, inward(points, sight.up), along, legs, margin / _SAMPLES)
    joined: list[list[float]] = []
    for start, end in sorted(spans):
        if joined and start <= joined[-1][1] + graze:
            joined[-1][1] = max(joined[-1][1], end)
        else:
            joined.append([start, end])
    joined = [span for span in joined if span[1] - span[0] > 8 * graze]  # not the touch of a corner

    def at(distances: list[float]) -> Floats:
        return np.column_stack([np.interp(distances, along, values) for values in points.T])

    stretches = tuple(Stretch(a, b, at([a, *along[(along > a) & (along < b)], b])) for a, b in joined)
    cuts, stops = [0.0, *(end for span in joined for end in span), float(along[-1])], []
    for k in range(0, len(cuts) if joined else 0, 2):
        start, end = cuts[k : k + 2]  # of a hidden stretch
        inner = [start + margin] * (k > 0) + [end - margin] * (k + 2 < len(cuts))
        if end - start > graze:
            stops += inner if end - start > 2 * margin else [(start + end) / 2]
    return stretches, at(stops)


def _spans_in_plan(
    sight: Sight, threats: Table, points: Floats, along: Floats, legs: NDArray[np.intp], graze: float
) -> Iterator[tuple[float, float]]:
    """Exactly, by each threat's visibility polygon."""
    lines = shapely.linestrings(np.stack([points[legs], points[legs + 1]], axis=1))
    for t in threats:
        view = sight.polygon((float(t.x), float(t.y)), float(t.range)).buffer(graze, join_style="bevel")
        pieces, line = shapely.get_parts(shapely.intersection(lines, view), return_index=True)
        for piece, k in zip(pieces, legs[line], strict=True):
            if len(reached := np.hypot(*(shapely.get_coordinates(piece) - points[k]).T)):
                yield float(along[k] + reached.min()), float(min(along[k] + reached.max(), along[-1]))


def _spans_in_space(
    lookout: SceneLookout, threats: Table, points: Floats, along: Floats, legs: NDArray[np.intp], stride: float
) -> Iterator[tuple[float, float]]:
    """By a ray from eye to eye for each piece of a leg that is `stride` long."""
    sight, eye, _ = lookout
    for k in legs.tolist():
        cuts = np.linspace(along[k], along[k + 1], 2 + int((along[k + 1] - along[k]) / stride))
        middles = (cuts[:-1] + cuts[1:]) / 2
        heads = np.column_stack([np.interp(middles, along, values) for values in points.T]) + np.array([0, 0, eye])
        is_seen = np.zeros(len(heads), bool)
        for t in threats:
            eyes = np.tile([t.x, t.y, t.z + eye], (len(heads), 1))
            is_seen |= sight.lines(eyes, heads) & (np.linalg.norm(heads - eyes, axis=1) <= t.range)
        yield from zip(cuts[:-1][is_seen].tolist(), cuts[1:][is_seen].tolist(), strict=True)


@entry
def price(mesh: Mesh, points: Floats, z: float) -> float:
    """The cost of a route that was found on another mesh of the same ground; infinite if it crosses a blocked face."""
    return polyline_cost(mesh, points, z, MOST_SKIPS)
