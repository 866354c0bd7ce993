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
    with pytest.raises(fc.FieldcraftError, match=r"storeys overlap in plan.*heights 0 and 4.*--scene.*--heights=0,3"):
        load("a.obj", building)
    assert load("a.obj", building, heights=(0, 1)).walkable.equals(box(0, 0, 12, 2))
    assert load("a.obj", building, heights=(3, math.inf)).walkable.equals(box(2, 0, 6, 2) | box(16, 0, 18, 2))
    assert load("a.obj", building, ignore="gallery").area == 36
    assert load("a.obj", slab(0, 10, 0) + slab(2, 6, 0.01)).area == 20


@pytest.mark.parametrize(("height", "status"), [(0.2, "complete"), (3, "unreachable")])
def test_a_ledge_is_not_crossed(load, height, status):
    level = load("a.obj", slab(0, 5, 0) + slab(5, 9, height))
    assert fc.Navigator(level).path((1, 1), (8, 1)).status == status


def block(x0, y0, x1, y1, top, up="y"):
    points = [(x, h, y) if up == "y" else (x, -y, h) for x in (x0, x1) for h in (0, top) for y in (y0, y1)]
    faces = ["-8 -7 -5 -6", "-4 -2 -1 -3", "-8 -6 -2 -4", "-7 -3 -1 -5", "-8 -4 -3 -7", "-6 -5 -1 -2"]
    return "".join(f"v {x} {y} {z}\n" for x, y, z in points) + "".join(f"f {face}\n" for face in faces)


def sheet(x, foot, top):
    return f"v {x} {foot} 0\nv {x} {foot} 2\nv {x} {top} 2\nv {x} {top} 0\nf -4 -3 -2 -1\n"


@pytest.mark.parametrize("up", ["y", "z"])
@pytest.mark.parametrize(("floor", "walls", "options"), [("Floor", "Walls", {}), ("a", "b", {"walls": "b"})])
def test_tall_walls_do_not_outvote_the_floor(load, up, floor, walls, options):
    tall = "".join(block(0, y if up == "y" else -y, 8, (y + 0.1) * (1 if up == "y" else -1), 9, up) for y in (0, 1))
    level = load("a.obj", f"o {floor}\n{slab(0, 10, 0, up=up)}o {walls}\n{tall}", **options)
    assert (level.y_down, level.area) == (up == "y", pytest.approx(18.4))
    assert [(one.name, round(one.shape.area, 6)) for one in level.objects] == [(floor, 20), (walls, 1.6)]


def test_an_upright_wall_blocks_but_a_lintel_does_not(load):
    floor = "o Floor\n" + slab(0, 10, 0)
    assert len(load("a.obj", f"{floor}o Walls\n{sheet(3, 0, 2)}{sheet(6, 2.1, 3)}").walkable.geoms) == 2
    assert len(load("a.obj", f"{floor}o Fence\n{sheet(3, 0, 2)}", walls="fence").walkable.geoms) == 2
    with pytest.warns(UserWarning, match="upright faces stand"):
        load("a.obj", f"{floor}o Fence\n{sheet(3, 0, 2)}")


@pytest.mark.parametrize("name", [None, "walls", "north", "walls north"])
def test_a_face_may_be_in_several_groups(load, name):
    assert load("a.obj", f"{slab(0, 10, 0)}g walls north\n{block(4, 0, 5, 1, 0.4)}", walls=name).area == 19
