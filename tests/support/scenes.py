"""Small generated scenes. Geometry is an (n, 3, 3) array of triangles with z up, in metres."""

import functools
import math

import numpy as np

import fieldcraft as fc

STOREY = 3.0


def quad(a, b, c, d):
    """Anticlockwise from outside."""
    return np.array([[a, b, c], [a, c, d]], float)


def prism(top, thickness):
    """A convex polygon of points in space, anticlockwise from above, carried straight down."""
    top = np.array(top, float)
    under, count = top - [0, 0, thickness], len(top)
    caps = [[ring[0], ring[k], ring[k + 1]] for ring in (top, under[::-1]) for k in range(1, count - 1)]
    return np.concatenate([caps, *(quad(under[k - 1], under[k], top[k], top[k - 1]) for k in range(count))])


def box(x0, y0, z0, x1, y1, z1):
    return prism([(x0, y0, z1), (x1, y0, z1), (x1, y1, z1), (x0, y1, z1)], z1 - z0)


def slab(x0, y0, x1, y1, z):
    """A floor whose top is at z."""
    return box(x0, y0, z - 0.2, x1, y1, z)


def ramp(x0, y0, x1, y1, z0, z1):
    """From height z0 at x0 to z1 at x1."""
    return prism([(x0, y0, z0), (x1, y0, z1), (x1, y1, z1), (x0, y1, z0)], 0.2)


def stairs(x0, y0, x1, y1, z0, z1, steps=15):
    """As `ramp`, in steps."""
    x, z = np.linspace(x0, x1, steps + 1), np.linspace(min(z0, z1), max(z0, z1), steps + 1)[1:]
    tops = z if z1 > z0 else z[::-1]
    return np.concatenate([box(x[k], y0, top - 0.3, x[k + 1], y1, top) for k, top in enumerate(tops)])


def scene_of(*parts, **options):
    """By default with z up, a height of 1.8, a climb of 0.4 and a cell of 0.1."""
    return fc.load_scene(np.concatenate(parts), **{"up": "z", "height": 1.8, "climb": 0.4} | options)


def y_up(points):
    """The same geometry, or points, in a frame with y up."""
    return np.asarray(points, float)[..., [0, 2, 1]] * [1, 1, -1]


def bridge_geometry():
    """Ground 30 by 20 at z = 0. Along y = 8 to 12, ramps rise from x = 2 and 28 to a deck at z = 3, x = 10 to 20."""
    ramps = ramp(2, 8, 10, 12, 0, STOREY), ramp(20, 8, 28, 12, STOREY, 0)
    return np.concatenate([slab(0, 0, 30, 20, 0), slab(10, 8, 20, 12, STOREY), *ramps])


def spiral_geometry(turns=2.5, inner=0.5, outer=4.0, steps=24):
    """Ground from (-7, -7) to (7, 7), and a stair round the origin, anticlockwise from +x, of `STOREY` a turn."""

    def rim(k, radius, z):
        return radius * math.cos(2 * math.pi * k / steps), radius * math.sin(2 * math.pi * k / steps), z

    heights = [(k, (k + 1) * STOREY / steps) for k in range(round(turns * steps))]
    treads = [[rim(k, inner, z), rim(k, outer, z), rim(k + 1, outer, z), rim(k + 1, inner, z)] for k, z in heights]
    return np.concatenate([slab(-7, -7, 7, 7, 0), *(prism(tread, 0.2) for tread in treads)])


def on_spiral(turns, radius=2.5):
    """The point on the stair of `spiral_geometry` after so many turns."""
    angle = 2 * math.pi * turns
    return radius * math.cos(angle), radius * math.sin(angle), (math.floor(turns * 24) + 1) * STOREY / 24


def tower_geometry(seed, storeys=3):
    """Storeys of 20 by 14, `STOREY` apart, with random pillars and holes, joined by ramps along alternate sides."""
    rng, parts = np.random.default_rng(seed), [slab(0, 0, 20, 14, 0)]
    for k in range(storeys):
        z, (y0, y1) = k * STOREY, (11, 14) if k % 2 else (0, 3)
        for x, y, width, depth in rng.uniform([1, 4, 0.4, 0.4], [17, 8, 2.5, 2.0], (5, 4)):
            pillar = box(-width / 2, -depth / 2, z, width / 2, depth / 2, z + STOREY - 0.2)
            cos, sin = math.cos(angle := rng.uniform(0, math.pi)), math.sin(angle)
            parts.append(pillar @ np.array([[cos, sin, 0], [-sin, cos, 0], [0, 0, 1]]) + [x + 1, y + 1, 0])
        if k + 1 < storeys:
            x, hole, top = rng.uniform(3, 9), rng.uniform(3, 14), z + STOREY
            parts += [ramp(x, y0, x + 8, y1, z, top), slab(x + 8, y0, 20, y1, top)]
            parts += [slab(0, 3, hole, 11, top), slab(hole + 2, 3, 20, 11, top), slab(hole, 3, hole + 2, 6, top)]
            parts += [slab(hole, 8, hole + 2, 11, top), slab(0, 14 - y1, 20, 14 - y0, top)]
    return np.concatenate(parts)


def building_geometry():
    """Three storeys at z = 0, 3 and 6, in a yard from (0, 0) to (40, 20).

    The upper two span x = 0 to 30, and are open ledges at x = 30, where `LIFT` is. Stairs rise from x = 8 to 16:
    along y = 0 to 4 to the middle storey, and along y = 16 to 20 to the top one. Each storey has a wall at x = 22 with
    a doorway from y = 8 to 12.
    """
    parts = [slab(0, 0, 40, 20, 0), stairs(8, 0, 16, 4, 0, 3), stairs(8, 16, 16, 20, 3, 6)]
    parts += [slab(0, 4, 30, 20, 3), slab(16, 0, 30, 4, 3), slab(0, 0, 30, 16, 6), slab(16, 16, 30, 20, 6)]
    for z in (0, 3, 6):
        parts += [box(21.8, 0, z, 22.2, 8, z + 2.8), box(21.8, 12, z, 22.2, 20, z + 2.8)]
    return np.concatenate(parts)


LIFT = fc.Link((32.0, 10.0, 0.0), (28.5, 10.0, 6.0), two_way=True, kind="lift")


@functools.cache
def bridge(**options):
    return scene_of(bridge_geometry(), **options)


@functools.cache
def spiral(**options):
    return scene_of(spiral_geometry(), **options)


@functools.cache
def tower(seed, **options):
    return scene_of(tower_geometry(seed), **options)


@functools.cache
def building(**options):
    """Takes `max_drop=3.5` for drops off its ledges, and `links=(LIFT,)`."""
    return scene_of(building_geometry(), **options)
