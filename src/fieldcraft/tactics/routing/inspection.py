"""This module finds where a finished route is exposed to threats, and the cover points before and after."""

import numpy as np
import shapely

from fieldcraft.jit.decorators import entry
from fieldcraft.navmesh.mesh import Mesh
from fieldcraft.navmesh.polylines import MOST_SKIPS, polyline_cost
from fieldcraft.navmesh.raycast import GRAZE
from fieldcraft.navmesh.sight import Sight
from fieldcraft.paths.route import Stretch
from fieldcraft.primitives.tables import Floats, Table
from fieldcraft.tactics.influences import THREAT


def exposure_along(sight: Sight, players: Table, margin: float, points: Floats) -> tuple[tuple[Stretch, ...], Floats]:
    """The stretches that some threat has a line of fire to, and the hidden points `margin` before and after each."""
    threats = players[(players["kind"] == THREAT) & (players["strength"] > 0)]
    graze = GRAZE * sight.mesh.frame[0].tolerance
    views = [sight.polygon((float(t.x), float(t.y)), float(t.range)).buffer(graze, join_style="bevel") for t in threats]
    along = np.concatenate([[0.0], np.hypot(*np.diff(points, axis=0).T).cumsum()])
    legs = shapely.linestrings(np.stack([points[:-1], points[1:]], axis=1))
    spans = []
    for view in views:
        pieces, leg = shapely.get_parts(shapely.intersection(legs, view), return_index=True)
        for piece, k in zip(pieces, leg, strict=True):
            if len(reached := np.hypot(*(shapely.get_coordinates(piece) - points[k]).T)):
                spans.append((float(along[k] + reached.min()), float(min(along[k] + reached.max(), along[-1]))))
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


@entry
def price(mesh: Mesh, points: Floats) -> float:
    """The cost of a route that was found on another mesh of the same ground; infinite if it crosses a blocked face."""
    return polyline_cost(mesh, points, 0.0, MOST_SKIPS)
