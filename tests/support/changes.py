"""Seeded runs of obstacles and terrain that come and go, on ground where edges and corners often coincide."""

import numpy as np
import shapely
from shapely import affinity
from support.layouts import rubble

import fieldcraft as fc

SIZE = 30  # tiles


def tiles(seed, tile=0.1, angle=0, terrain=0):
    """A level of boxes on a grid whose lines no float holds exactly, and a function that draws another such box."""

    def placed(shape):
        return affinity.rotate(affinity.scale(shape, tile, tile, origin=(0, 0)), angle, origin=(0, 0))

    def box(rng):
        (x, y), (width, height) = rng.integers(0, SIZE, 2), rng.integers(1, 6, 2)
        return placed(shapely.box(x, y, x + width, y + height))

    rng = np.random.default_rng(seed)
    walls, patches = [box(rng) for _ in range(12)], [(box(rng), 3.0) for _ in range(terrain)]
    return fc.Level(placed(shapely.box(0, 0, SIZE, SIZE)), walls, terrain=patches), box


def single_precision(seed):
    """Tiles as an engine with 32-bit floats gives them, which leaves needles a little wider than the tolerance."""
    level, box = tiles(seed, angle=17 * (seed % 2))
    return level, lambda rng: shapely.Polygon(shapely.get_coordinates(box(rng)).astype(np.float32))


def anyhow(seed):
    def shape(rng):
        disc = shapely.Point(rng.uniform(0, 40, 2)).buffer(rng.uniform(0.5, 5), int(rng.integers(1, 4)))
        return affinity.rotate(affinity.scale(disc, 1, rng.uniform(0.1, 2)), rng.uniform(0, 180))

    return rubble(seed, terrain=seed % 2), shape


SCENES = {"tiles": tiles, "slanting tiles": lambda seed: tiles(seed, 0.7, 31, terrain=6), "anyhow": anyhow}
TILE = {"tiles": 0.1, "slanting tiles": 0.7, "anyhow": 1.0, "single precision": 0.1}


def run_of_changes(scene, radius, seed, count, most=14):
    """After each change, yields the Navigator and what stands: shapes and their costs, with None for an obstacle.

    `radius` is in tiles.
    """
    level, new_shape = (SCENES | {"single precision": single_precision})[scene](seed)
    nav, rng, standing = fc.Navigator(level, radius * TILE[scene]), np.random.default_rng([seed, 1]), {}
    for _ in range(count):
        if rng.random() * most < len(standing) - most / 3:
            handle = list(standing)[rng.integers(len(standing))]
            nav.remove(handle)
            del standing[handle]
        else:
            shape, cost = new_shape(rng), [None, None, None, 0.1, 1.0, 7.0][rng.integers(6)]
            standing[nav.add_obstacle(shape) if cost is None else nav.add_terrain(shape, cost)] = shape, cost
        yield nav, list(standing.values())
