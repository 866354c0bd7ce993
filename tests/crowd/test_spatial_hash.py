"""The spatial hash is compared with all pairs."""

import numpy as np
import pytest

from fieldcraft.crowd import state
from fieldcraft.crowd.spatial_hash import find_neighbours, index_agents


@pytest.mark.parametrize(("count", "size"), [(20, 8), (300, 40), (300, 400)])
def test_the_index_finds_the_nearest_neighbours_and_every_contact(count, size):
    rng = np.random.default_rng(count)
    agents, scratch = state.new_agents(count)[0], state.new_scratch(count)
    points = rng.uniform(-size, size, (count, 2))
    agents["x"], agents["y"], agents["state"] = *points.T, state.IDLE
    agents["radius"] = agents["girth"] = radii = rng.uniform(0.2, 0.6, count)
    gaps = np.linalg.norm(points[:, None] - points, axis=-1) - radii - radii[:, None] + np.diag([np.inf] * count)

    assert index_agents(agents, scratch, 0.1)[0] == count
    contacts = 0
    for k, i in enumerate(scratch.entries["agent"]):
        found, contacts = find_neighbours(agents[i], scratch, k, 0.5, contacts, None)
        nearest = [j for j in np.argsort(gaps[i])[: state.NEIGHBOURS] if gaps[i, j] < 8 * radii[i]]
        assert scratch.neighbours["agent"][:found].tolist() == nearest
    pairs = sorted(sorted(pair) for pair in scratch.contacts[:contacts].tolist())
    assert pairs == np.argwhere(np.triu(gaps < 0.5)).tolist()
