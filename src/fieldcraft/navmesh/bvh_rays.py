"""This module casts rays against a scene's geometry for callers in Python."""

import numpy as np

from fieldcraft.jit.decorators import entry
from fieldcraft.navmesh.bvh import Bvh, first_hit
from fieldcraft.primitives.geometry import Point3
from fieldcraft.primitives.tables import Floats


@entry
def cast_ray(bvh: Bvh, a: Point3, b: Point3) -> tuple[float, int]:
    return first_hit(bvh, a, b)


def clear_shares(bvh: Bvh, starts: Floats, ends: Floats) -> Floats:
    """How much of the way from each start to its end is clear, from 0 to 1."""
    rays = zip(map(tuple, starts.tolist()), map(tuple, ends.tolist()), strict=True)
    return np.array([cast_ray(bvh, a, b)[0] for a, b in rays])
