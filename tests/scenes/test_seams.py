import numpy as np
import pytest
from support.scenes import prism, ramp, scene_of, slab

from fieldcraft.navmesh.draping import heights_at


@pytest.mark.parametrize("slant", [0.2, 0.5, 1.3, 4.0])
@pytest.mark.parametrize("radius", [0.0, 0.4])
def test_no_face_takes_its_height_from_another_storey(slant, radius):
    """A ramp leads up to a deck, under whose slanting edges the lower floor is cut in two layers."""
    deck = prism([(10, 2, 3), (16, 2 - slant / 3, 3), (16 + slant, 18, 3), (10, 18 + slant / 3, 3)], 0.2)
    lower = [slab(0, 0, 30, 20, 0), slab(30, 0, 34, 20, 0), ramp(2, 8, 10, 12, 0, 3)]
    raised = [slab(-4, 0, 0, 20, -0.3), deck, slab(22, 6, 26, 14, 3), slab(16, 9, 22, 11, 3)]
    mesh = scene_of(*lower, *raised)._walking(radius)
    corners = np.column_stack([mesh.edges["x"], mesh.edges["y"]])
    along = np.linspace(corners, corners[mesh.edges["next"]], 400)
    heights = heights_at(mesh, np.tile(mesh.edges["face"], len(along)), along.reshape(-1, 2)).reshape(len(along), -1)
    assert len(mesh.rasters) > 1
    assert np.abs(np.diff(heights, axis=0)).max() < 0.5
