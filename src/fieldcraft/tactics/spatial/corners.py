"""This module lists the corners of walls that jut into the ground, which are what gives partial cover."""

import numpy as np

from fieldcraft.navmesh.faces import faces_at, on_ground
from fieldcraft.navmesh.mesh import NONE, Mesh
from fieldcraft.primitives.tables import Table
from fieldcraft.tactics.spatial.sampling import spans
from fieldcraft.tactics.spatial.scores import spots_at
from fieldcraft.tactics.spatial.spot_graph import CORNER, SpotGraph

_OUTWARDS = (1.0, 0.45)  # spacings from a corner, where the ground that it belongs to is looked for; the last wins


def find_corners(graph: SpotGraph, walking: Mesh, seeing: Mesh) -> Table:
    """The corners that a body can stand by, in order of their spots. Fills in the spots' spans of them.

    On a scene `seeing` is the open ground, which has corners at ledges too. Those are by no wall, and are left out.
    """
    edges = seeing.edges
    walls = edges[(edges["twin"] == NONE) & np.isfinite(seeing.weights[edges["face"]])]
    ends = edges[walls["next"]]
    tails, heads = np.column_stack([walls["x"], walls["y"]]), np.column_stack([ends["x"], ends["y"]])
    onward = (heads - tails) / np.maximum(walls["length"], 1e-300)[:, None]
    arriving = np.zeros((len(seeing.vertices), 2))
    arriving[ends["vertex"]] = onward
    back = -arriving[walls["vertex"]]
    juts = back[:, 0] * onward[:, 1] - back[:, 1] * onward[:, 0] > 1e-3  # the floor is on a wall's left
    tails, onward, back = tails[juts], onward[juts], back[juts]
    heights = on_ground(seeing, walls["face"][juts], tails)[:, 2:]

    outward = -(onward + back)
    outward *= graph.frame[0].spacing / np.sqrt((outward * outward).sum(axis=1, keepdims=True))
    owners = np.full(len(tails), NONE, np.int32)
    for spacings in _OUTWARDS:
        points = np.column_stack([tails + spacings * outward, heights])
        stands = faces_at(walking, points) != NONE
        owners[stands] = spots_at(graph, walking, points[stands])
    kept = np.flatnonzero((owners != NONE) & ((graph.spots["sheltered"][owners] != 0) | (heights.size == 0)))
    kept = kept[np.argsort(owners[kept], kind="stable")]
    graph.spots["first_corner"], graph.spots["end_corner"] = spans(owners[kept], len(graph.spots))
    return np.column_stack([tails, onward, back])[kept].view(CORNER).ravel()
