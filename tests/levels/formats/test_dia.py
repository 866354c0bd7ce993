import math

import pytest
from shapely import box
from support import maps
from support.maps import dia_box, dia_object

import fieldcraft as fc

ROOM = [dia_box(0, 0, 20, 20)]


@pytest.fixture
def dia(tmp_path):
    return lambda **layers: fc.load_level(maps.write(tmp_path, "a.dia", maps.dia(**layers)))


@pytest.mark.parametrize(
    ("shape", "area", "bounds"),
    [
        (dia_box(2, 3, 10, 7, "Ellipse"), 8 * math.pi, (2, 3, 10, 7)),
        (dia_box(2, 3, 10, 7, corner_radius=1), 28 + math.pi, (2, 3, 10, 7)),
        (dia_box(2, 3, 10, 7, angle=90), 32, (4, 1, 8, 9)),
        (dia_object("Polygon", poly_points=[(1, 1), (3, 3), (3, 3), (3, 1), (1, 3)]), 2, (1, 1, 3, 3)),
        (dia_object("Beziergon", bez_points=[(1, 1), (1, 5), (5, 5), (5, 1), (4, 1), (2, 1)]), 9.6, (1, 1, 5, 4)),
        (dia_object("Line", conn_endpoints=[(1, 2), (9, 2)], line_width=0.5), 4, (1, 1.75, 9, 2.25)),
        (dia_object("Arc", conn_endpoints=[(4, 9), (8, 9)], curve_distance=2), 0.2 * math.pi, (3.95, 9, 8.05, 11.05)),
    ],
    ids=["ellipse", "rounded", "turned", "crossing", "beziergon", "line", "arc"],
)
def test_dias_shapes(dia, shape, area, bounds):
    walls = dia(floor=ROOM, walls=[shape]).walls
    assert walls.area == pytest.approx(area, rel=0.003)
    assert walls.bounds == pytest.approx(bounds, abs=0.01)


def test_a_dia_group_moves_its_members(dia):
    matrix = '<dia:attribute name="matrix"><dia:matrix xx="0" xy="-1" yx="1" yy="0" x0="10" y0="1"/></dia:attribute>'
    group = f"<dia:group>{matrix}<dia:group>{dia_box(0, 0, 4, 2)}</dia:group></dia:group>"
    assert dia(floor=ROOM, walls=[group]).walls.equals(box(8, 1, 10, 5))


def test_meta_data_comes_before_the_layer_and_the_layer_before_colour(dia):
    walls = [dia_box(1, 1, 2, 2, colour="#ffffff"), dia_box(3, 3, 5, 5, meta={"Kind": "terrain", "weight": "2,5"})]
    level = dia(Background=ROOM, Walls=walls, cost_4=[dia_box(6, 6, 9, 9, colour="#000000")])
    assert level.area == 399
    assert [(shape.area, cost) for shape, cost in level.terrain] == [(4, 2.5), (9, 4)]


@pytest.mark.parametrize("layer", ["Background", "Mesh"])
@pytest.mark.parametrize(
    "looks",
    [
        [{}, {"colour": "#808080ff"}, {"colour": "#000000"}, {"colour": "#404040"}],
        [{}, {"meta": {"weight": 2}}, {"colour": "#000000"}, {"meta": {"cost": 4}}],
    ],
)
def test_a_mesh_of_weighted_triangles(dia, layer, looks):
    corners = [(0, 0), (8, 0), (8, 8), (0, 8)]
    level = dia(
        **{
            layer: [
                dia_object("Polygon", poly_points=[corners[i - 1], corners[i], (4, 4)], **looks[i]) for i in range(4)
            ]
        }
    )
    assert level.area == 48
    assert [(shape.bounds, cost) for shape, cost in level.terrain] == [((0, 0, 8, 4), 2), ((0, 4, 8, 8), 4)]


def test_unnamed_shapes_are_judged_by_how_they_lie_and_that_is_said(dia):
    with pytest.warns(UserWarning, match="outer shape is read as the floor"):
        assert dia(Background=[dia_box(1, 1, 2, 2), *ROOM]).area == 399
    with pytest.warns(UserWarning, match="join up"):
        assert dia(Background=[*ROOM, dia_box(20, 0, 30, 1)]).area == 410
    with pytest.raises(fc.FieldcraftError, match="layers: 'a', 'b'"):
        dia(a=ROOM, b=[dia_box(1, 1, 2, 2)])


def test_walls_with_no_floor_get_one(dia):
    with pytest.warns(UserWarning, match="no shape is named as the floor"):
        assert dia(walls=ROOM).floor.equals(box(-1, -1, 21, 21))
    sides = [dia_box(0, 0, 9, 1), dia_box(0, 8, 9, 9), dia_box(0, 0, 1, 9), dia_box(8, 0, 9, 9), dia_box(4, 4, 5, 5)]
    with pytest.warns(UserWarning, match="no shape is named as the floor"):
        assert dia(walls=sides).area == 48


def test_an_unfilled_box_among_the_walls_is_its_outline(dia):
    hollow = dia_box(3, 3, 7, 7, border_width=0.2, show_background=False)
    level = dia(floor=ROOM, walls=[hollow])
    assert (level.area, len(level.walkable.geoms)) == (pytest.approx(396.8), 2)


def test_a_grey_patch_is_not_the_whole_floor(dia):
    walls = [dia_box(x, 0, x + 1, 20, colour="#000000") for x in (0, 19)]
    with pytest.warns(UserWarning, match="floor") as notes:
        level = dia(Background=[*walls, dia_box(5, 5, 7, 7, colour="#808080")])
    assert "'#808080' is not taken as the floor" in str(notes[0].message)
    assert level.walkable.covers(box(1, 0, 19, 20))
    assert [(shape.area, cost) for shape, cost in level.terrain] == [(4, 2)]


def test_shapes_with_meta_data_are_objects(dia):
    marks = [dia_box(4, 4, 6, 6, meta={"name": "Hill 1", "Music": "drums"})]
    level = dia(floor=ROOM, walls=[dia_box(1, 1, 2, 2)], Marks=marks)
    assert [(one.name, one.layer, one.properties["Music"]) for one in level.objects] == [("Hill 1", "Marks", "drums")]
    assert level.zones == ((5, 5),)
