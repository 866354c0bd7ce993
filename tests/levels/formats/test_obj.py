import math

import pytest
from shapely import box

import fieldcraft as fc

pytestmark = pytest.mark.filterwarnings("ignore:.*one open space")


def slab(x0, x1, first, last=None, up="y"):
    corners = [
        (x0, 0, first),
        (x1, 0, first if last is None else last),
        (x1, 2, first if last is None else last),
        (x0, 2, first),
    ]
    return (
        "".join(f"v {x} {h} {y}\n" if up == "y" else f"v {x} {y} {h}\n" for x, y, h in corners)
        + "f -4/1 -3/1 -2/1 -1/1\n"
    )


@pytest.mark.parametrize("up", ["y", "z"])
def test_an_obj_may_have_either_axis_up(load, up):
    level = load("a.obj", slab(0, 5, 1, up=up) + "usemtl cost_3\n" + slab(5, 9, 1, 3, up=up))
    assert level.walkable.equals(box(0, 0, 9, 2))
    assert [(shape.area, cost) for shape, cost in level.terrain] == [(8, 3)]
    assert level.y_down == (up == "y")
    with pytest.raises(fc.FieldcraftError, match="no ground is left"):
        load("a.obj", slab(0, 5, 1, up=up), up="z" if up == "y" else "y")


def test_storeys_need_a_range_and_a_ramp_is_cut_at_its_end(load):
    building = "o ground\n" + slab(0, 10, 0) + "o stairs\n" + slab(10, 18, 0, 4) + "o gallery\n" + slab(2, 6, 4)
    with pytest.raises(fc.FieldcraftError, match=r"storeys overlap in plan.*heights 0 and 4.*--heights=0,3"):
        load("a.obj", building)
    assert load("a.obj", building, heights=(0, 1)).walkable.equals(box(0, 0, 12, 2))
    assert load("a.obj", building, heights=(3, math.inf)).walkable.equals(box(2, 0, 6, 2) | box(16, 0, 18, 2))
    assert load("a.obj", building, ignore="gallery").area == 36
    assert load("a.obj", slab(0, 10, 0) + slab(2, 6, 0.01)).area == 20


@pytest.mark.parametrize(("height", "status"), [(0.2, "complete"), (3, "unreachable")])
def test_a_ledge_is_not_crossed(load, height, status):
    level = load("a.obj", slab(0, 5, 0) + slab(5, 9, height))
    assert fc.Navigator(level).path((1, 1), (8, 1)).status == status
