"""Turns points between a file's frame and the inner one, in which z is up. Both are right-handed."""

import numpy as np
from numpy.typing import ArrayLike

from fieldcraft.primitives.tables import Floats


def inward(points: ArrayLike, up: str) -> Floats:
    """A new array of shape (..., 3). Where y is up, (x, y, z) becomes (x, -z, y)."""
    turned = np.array(points, float, order="C")
    if up == "y" and turned.size:
        turned[..., 1], turned[..., 2] = 0.0 - turned[..., 2], turned[..., 1].copy()
    return turned


def outward(points: ArrayLike, up: str) -> Floats:
    """The reverse of `inward`."""
    turned = np.array(points, float, order="C")
    if up == "y" and turned.size:
        turned[..., 2], turned[..., 1] = 0.0 - turned[..., 1], turned[..., 2].copy()
    return turned


def normals_of(triangles: Floats) -> Floats:
    """Each is as long as its triangle's area."""
    return np.asarray(np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0]) / 2)
