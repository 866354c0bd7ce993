"""Seeded, awkward levels for property tests."""

import numpy as np
import shapely
from shapely import affinity

import fieldcraft as fc


def blocks(seed, size=12, terrain=False):
    """Boxes on whole coordinates, so that walls touch and many corners line up."""
    rng = np.random.default_rng(seed)

    def box(largest):
        x, y = rng.integers(0, size, 2)
        width, height = rng.integers(1, largest + 1, 2)
        return shapely.box(x, y, x + width, y + height)

    patches = [(box(6), rng.choice([0.5, 2.0, 4.0])) for _ in range(4 if terrain else 0)]
    return fc.Level(shapely.box(0, 0, size, size), [box(2) for _ in range(size)], terrain=patches)


def rubble(seed, size=40, terrain=False):
    """Overlapping boxes at any angle."""
    rng = np.random.default_rng(seed)

    def box(largest):
        x, y = rng.uniform(0, size, 2)
        width, height = rng.uniform(1, largest, 2)
        return affinity.rotate(shapely.box(x, y, x + width, y + height), rng.uniform(0, 180))

    patches = [(box(size / 2), rng.uniform(0.4, 4)) for _ in range(5 if terrain else 0)]
    return fc.Level(shapely.box(0, 0, size, size), [box(size / 5) for _ in range(14)], terrain=patches)


def points_in(region, count, seed):
    """Uniform points of a Shapely region, as a list of tuples."""
    rng = np.random.default_rng(seed)
    found = []
    while len(found) < count:
        candidates = rng.uniform(region.bounds[:2], region.bounds[2:], (count, 2))
        found += map(tuple, candidates[shapely.contains_xy(region, *candidates.T)].tolist())
    return found[:count]


def standing_room(nav, obstacles=()):
    """Where the centre of a Navigator's agent may be among `obstacles`, by Shapely alone."""

    def grown(shape, distance):
        return shape.buffer(distance, join_style="mitre", mitre_limit=1.0) if distance else shape

    blocked = shapely.union_all([grown(shape, nav.radius) for shape in obstacles])
    return shapely.MultiPolygon(list(shapely.get_parts((grown(nav.level.walkable, -nav.radius) - blocked).buffer(0))))
