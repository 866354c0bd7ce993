"""The slow and obvious test of sight in space, which shares no code with the BVH."""

import numpy as np


def crosses_any(triangles, a, b):
    """Whether a segment meets any triangle, by a test of each (Möller and Trumbore, 1997)."""
    u, v, offsets = triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0], a - triangles[:, 0]
    across, up = np.cross(b - a, v), np.cross(offsets, u)
    with np.errstate(divide="ignore", invalid="ignore"):
        s, t, share = np.array([(offsets * across).sum(1), up @ (b - a), (v * up).sum(1)]) / (u * across).sum(1)
        return bool(((s >= 0) & (t >= 0) & (s + t <= 1) & (share > 0) & (share < 1)).any())
