import pytest
import shapely

import fieldcraft as fc

pytestmark = pytest.mark.filterwarnings("ignore:.*one open space")


def test_a_version_2_mesh(load):
    text = "mesh 2 5 2  0 0 1 0  2 0 2 0 1  2 2 2 0 1  0 2 1 0  5 0 1 1  4 0 1 2 3 -1 -1 1 -1  3 1 4 2 0 -1 -1"
    assert load("a.mesh", text).walkable.equals(shapely.Polygon([(0, 0), (5, 0), (2, 2), (0, 2)]))
    with pytest.raises(fc.FieldcraftError, match="line 2: there is no vertex 9"):
        load("a.mesh", text.replace("3 1 4 2", "\n3 1 9 2"))


@pytest.mark.parametrize(("sign", "status"), [("", "complete"), ("-", "unreachable")])
def test_an_edge_between_walkable_faces_may_be_closed(load, sign, status):
    level = load("a.mesh", f"mesh 3 4 2  0 0 9 0 9 9 0 9  1 3 1 2 3 {sign}2 0 0  1 3 1 3 4 0 {sign}1 0")
    assert level.area == pytest.approx(81)
    assert fc.Navigator(level).path((7, 1), (1, 7)).status == status
