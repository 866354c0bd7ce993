import pytest
from shapely import box

import fieldcraft as fc

pytestmark = pytest.mark.filterwarnings("ignore:.*one open space")


def test_movingai_water_stops_bots_but_not_sight(load):
    level = load("a.map", "type octile\nheight 2\nwidth 4\nmap\n.GSW\n@OT.\n")
    assert level.walkable.equals(box(0, 0, 3, 1) | box(3, 1, 4, 2))
    assert level.pits.equals(box(3, 0, 4, 1))
    assert level.floor.area == 5
    with pytest.raises(fc.FieldcraftError, match=r"line 6, column 2: 'x' is no cell"):
        load("a.map", "type octile\nheight 2\nwidth 2\nmap\n..\n.x\n")
