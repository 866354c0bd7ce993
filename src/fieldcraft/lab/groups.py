"""How closely a group keeps together."""

import numpy as np
from numpy.typing import NDArray

from fieldcraft.primitives.tables import Floats


def group_distances(positions: Floats, present: NDArray[np.bool_]) -> tuple[Floats, Floats]:
    """Distances to the group's centroid and to the nearest neighbour, for each member at each moment with company.

    Args:
        positions: [moment, member, xy].
        present: [moment, member].
    """
    company = present.sum(axis=1) >= 2
    positions, present = positions[company], present[company]
    centroids = (positions * present[..., None]).sum(axis=1) / present.sum(axis=1, keepdims=True)
    nearest = np.full(present.shape, np.inf)
    for other in range(present.shape[1]):
        apart = np.linalg.norm(positions - positions[:, other, None], axis=2)
        apart[:, other] = apart[~present[:, other]] = np.inf
        nearest = np.minimum(nearest, apart)
    return np.linalg.norm(positions - centroids[:, None], axis=2)[present], nearest[present]
