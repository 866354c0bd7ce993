"""Shortest paths the slow, obvious way: every pair of corners, tested by Shapely."""

import itertools

import numpy as np
import shapely


def shortest_lengths(region, points):
    """A matrix of the true distances between `points`, none of which may be where two walls touch."""
    corners, repeats = np.unique(
        np.concatenate([ring.coords[:-1] for ring in shapely.get_rings(region.geoms)]), axis=0, return_counts=True
    )
    pinches = corners[repeats > 1]
    if len(pinches):  # plug them, as nothing passes between walls that touch
        plugs = shapely.buffer(shapely.points(pinches), 1e-8, quad_segs=1)
        region = region.difference(shapely.union_all(plugs))
        corners = np.unique(shapely.get_coordinates(region), axis=0)
    nodes = np.concatenate([np.array(points, float), corners])
    pairs = np.array(list(itertools.combinations(range(len(nodes)), 2)))
    roomy = region.buffer(1e-9, join_style="mitre")  # a line along a slanting wall strays by a rounding error
    shapely.prepare(roomy)
    i, j = pairs[shapely.covers(roomy, shapely.linestrings(nodes[pairs]))].T
    lengths = np.full((len(nodes), len(nodes)), np.inf)
    lengths[i, j] = lengths[j, i] = np.hypot(*(nodes[i] - nodes[j]).T)
    np.fill_diagonal(lengths, 0.0)
    for k in range(len(points), len(nodes)):
        lengths = np.minimum(lengths, lengths[:, k, None] + lengths[k])
    return lengths[: len(points), : len(points)]


def outline_points(region, count, seed):
    """Corners and points on the walls of a region, but none where two walls touch."""
    rng = np.random.default_rng(seed)
    rings = [np.array(ring.coords) for ring in shapely.get_rings(region.geoms)]
    tails, heads = np.concatenate([ring[:-1] for ring in rings]), np.concatenate([ring[1:] for ring in rings])
    chosen, shares = rng.integers(len(tails), size=4 * count), rng.choice([0, 0, 0.5, 0.3], (4 * count, 1))
    points = tails[chosen] + shares * (heads - tails)[chosen]
    return [tuple(p) for p in points.tolist() if (np.hypot(*(tails - p).T) < 1e-6).sum() < 2][:count]
