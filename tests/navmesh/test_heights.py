import numpy as np
import pytest

from fieldcraft.levels.data import Link
from fieldcraft.navmesh.build import linked_mesh
from fieldcraft.navmesh.heights import height_at, locate_at, raycast_to
from fieldcraft.navmesh.links import along_link, attach_links, place_nearest
from fieldcraft.navmesh.mesh import LAYER, NONE


@pytest.fixture(scope="module")
def decks():
    """A level square of side 10, and over it one that rises from 3 to 5 along x."""
    square = [(0, 0), (10, 0), (10, 10), (0, 10)]
    corners = np.array([(0, 1, 2), (0, 2, 3), (4, 5, 6), (4, 6, 7)], np.int32)
    across = np.array([(NONE, NONE, 1), (0, NONE, NONE), (NONE, NONE, 3), (2, NONE, NONE)], np.int32)
    return linked_mesh(np.array(square * 2, float), corners, across, 1e-9)._replace(
        layers=np.array([0, 0, 1, 1], np.int32),
        rasters=np.array([(0, 0, 0.1, 2, 2, first, 9.0, 1.2) for first in (0, 4)], LAYER),
        heights=np.array([0, 0, 0, 0, 3, 5, 3, 5], np.float32),
    )


def test_a_height_picks_the_storey(decks):
    assert [locate_at(decks, (5.0, 1.0), z) for z in (0.5, 2.0, 4.5, 9.0)] == [0, NONE, 2, NONE]
    assert height_at(decks, 2, (2.5, 1.0)) == pytest.approx(3.5)


def test_a_ray_under_its_target_is_not_clear(decks):
    assert [raycast_to(decks, 0, (5.0, 1.0), (5.0, 9.0), z).clear for z in (0.0, 4.0)] == [True, False]


def test_the_nearest_place_is_nearest_in_space(decks):
    assert place_nearest(decks, (12, 5, 4))[0] == pytest.approx((10, 5, 5), abs=1e-4)
    assert place_nearest(decks, (12, 5, 1))[0] == pytest.approx((10, 5, 0), abs=1e-4)


@pytest.mark.parametrize("kind", ["jump", "drop", "lift", "teleporter", "rope"])
def test_a_body_goes_from_one_end_of_a_link_to_the_other(decks, kind):
    links = [Link((5, 5, 4), (5, 8, 0), two_way=True, kind=kind), Link((5, 5, 4), (50, 8, 0))]
    down, up = attach_links(decks, links, 0.5)
    assert down.cost == pytest.approx(5)
    assert along_link(down, 0.0) == pytest.approx((5, 5, 4)) == along_link(up, 1.0)
    assert along_link(down, 1.0) == pytest.approx((5, 8, 0)) == along_link(up, 0.0)
