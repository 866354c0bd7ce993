import json
import sys
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image
from shapely import box
from support import layouts, maps

import fieldcraft as fc
from fieldcraft.cli.main import main
from fieldcraft.levels.geojson_writer import to_text


@pytest.fixture
def convert(monkeypatch, capsys, tmp_path):
    def run(*arguments):
        monkeypatch.chdir(tmp_path)
        monkeypatch.setattr(sys, "argv", ["fieldcraft", "convert", *map(str, arguments)])
        with pytest.raises(SystemExit) as end:
            main()
        return end.value.code, *capsys.readouterr()

    return run


@pytest.mark.parametrize("suffix", ["geojson", "mesh", "OBJ", "dia"])
@pytest.mark.parametrize("level", [fc.load_level("keep"), layouts.rubble(2, terrain=True), layouts.blocks(3)], ids=repr)
def test_each_output_reads_back_with_the_same_area_and_paths(convert, tmp_path, level, suffix):
    status, out, _ = convert(maps.write(tmp_path, "in.geojson", to_text(level)), f"out.{suffix}", "--json")
    assert status == 0
    assert json.loads(out)["area"] == level.area
    again = fc.load_level(tmp_path / f"out.{suffix}")
    assert again.walkable.symmetric_difference(level.walkable).area < 1e-5
    starts, goals = (layouts.points_in(level.walkable, 20, seed) for seed in (1, 2))
    before, after = (fc.Navigator(one).paths(starts, goals, planner="shortest") for one in (level, again))
    assert after.lengths == pytest.approx(before.lengths)
    if suffix != "mesh":
        assert after.costs == pytest.approx(before.costs)


def test_dia_keeps_doors_markers_scale_and_the_way_up(convert, tmp_path):
    convert("keep", "keep.dia", "--scale", "4")
    level, again = fc.load_level("keep"), fc.load_level(tmp_path / "keep.dia")
    assert (again.scale, again.y_down, again.flag, again.bases) == (4, False, level.flag, level.bases)
    assert again.spawns == level.spawns
    objects = ElementTree.parse(tmp_path / "keep.dia").findall(".//{*}object")
    assert len({thing.attrib["id"] for thing in objects}) == len(objects)  # Dia cannot open the file otherwise
    assert [(door.name, door.shape.bounds) for door in again.doors] == [
        (door.name, door.shape.bounds) for door in level.doors
    ]


def test_a_written_mesh_links_its_faces_as_the_format_says(convert, tmp_path):
    _, _, notes = convert("keep", "keep.mesh")
    assert "cannot hold the level's terrain costs" in notes
    lines = (tmp_path / "keep.mesh").read_text().splitlines()
    faces = np.loadtxt(lines[3 + int(lines[2].split()[0]) :], int)
    owner = {(face[2 + (i - 1) % 3], face[2 + i]): n for n, face in enumerate(faces, 1) for i in range(3)}
    assert all(face[5 + i] == owner.get((face[2 + i], face[2 + (i - 1) % 3]), 0) for face in faces for i in range(3))


def test_an_obj_faces_up_keeps_the_radius_and_lacks_shut_doors(convert, tmp_path):
    level = fc.Level(box(0, 0, 21, 10), doors=[fc.Door("a", box(10, 0, 11, 10), open=False)])
    convert(maps.write(tmp_path, "in.geojson", to_text(level)), "out.obj", "--radius", "1")
    assert fc.load_level(tmp_path / "out.obj").walkable.equals(box(1, 1, 9, 9) | box(12, 1, 20, 9))
    lines = [line.replace("//1", "").split() for line in (tmp_path / "out.obj").read_text().splitlines()]
    points, faces = (np.array([line[1:] for line in lines if line[0] == word], float) for word in "vf")
    a, b, c = points[faces.astype(int).T - 1]
    assert (np.cross(b - a, c - a)[:, 1] > 0).all()


def test_pictures(convert, tmp_path):
    assert convert("marsh", "a.png")[0] == convert("marsh", "a.svg", "--radius", "0.4")[0] == 0
    assert Image.open(tmp_path / "a.png").width == 1200
    assert (tmp_path / "a.svg").read_text().startswith("<svg")


def test_the_reading_options_arrive(convert, tmp_path):
    layers = (
        maps.tile_layer(name, [row]) for name, row in {"a": [1] * 9, "b": [0, 1], "c": [0, 0, 0, 1], "d": [1]}.items()
    )
    path = maps.write(tmp_path, "a.tmx", maps.tmx(*layers))
    _, _, notes = convert(
        path, "a.geojson", "--floor", "a", "--walls", "b", "--walls", "c", "--terrain", "d=2.5", "--up", "z"
    )
    level = fc.load_level(tmp_path / "a.geojson")
    assert (level.area, level.terrain[0][1]) == (7, 2.5)
    assert notes == f"note: {path}: this kind of level has no use for --up.\n"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["keep", "a.txt"], "must end in"),
        (["kep", "a.obj"], "Did you mean 'keep'"),
        (["keep", "a.obj", "--radius", "99"], "no room"),
        (["keep", "a.dia", "--radius", "1"], "no radius"),
        (["keep", "a.obj", "--terrain", "mud"], "NAME=COST"),
        (["keep", "a.obj", "--heights", "3"], "LOW,HIGH"),
        (["keep", "nowhere/a.png"], "folder does not exist"),
        (["a.svg", "./a.svg"], "will not write over"),
    ],
)
def test_a_mistake_exits_with_2_and_writes_nothing(convert, tmp_path, arguments, message):
    status, out, error = convert(*arguments)
    assert (status, out) == (2, "")
    assert message in error
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(("y_down", "bounds"), [(False, (0, -3, 4, -1)), (True, (0, 1, 4, 3))])
def test_an_obj_need_not_be_mirrored(convert, tmp_path, y_down, bounds):
    level = fc.Level([(0, 1), (4, 1), (0, 3)], y_down=y_down)
    assert convert(maps.write(tmp_path, "in.geojson", to_text(level)), "out.obj", "--no-mirror")[0] == 0
    lines = [line.replace("//1", "").split() for line in (tmp_path / "out.obj").read_text().splitlines()]
    points, faces = (np.array([line[1:] for line in lines if line[0] == word], float) for word in "vf")
    a, b, c = points[faces[0].astype(int) - 1]
    assert np.cross(b - a, c - a)[1] > 0
    assert (*points.min(axis=0)[::2], *points.max(axis=0)[::2]) == bounds
    assert convert("keep", "out.mesh", "--no-mirror")[0] == 2


def test_doors_are_named_by_an_option_and_the_reading_is_explained(convert, tmp_path):
    gates = '<objectgroup name="Gates"><object name="north" x="6" y="10" width="2" height="6"/></objectgroup>'
    town = maps.write(tmp_path, "town.tmx", maps.tmx(maps.tile_layer("Collision", ~maps.FREE), gates))
    status, out, notes = convert(town, "out.geojson", "--doors", "gates", "--explain", "--json")
    assert (status, json.loads(out)["area"]) == (0, maps.WALKABLE.area)
    assert "wall: cells in 'Collision', because of the layer's name 'Collision'" in notes
    assert "door: 1 shape ('north') in 'Gates', because of --doors 'gates'" in notes
    assert [door.name for door in fc.load_level(tmp_path / "out.geojson").doors] == ["north"]
