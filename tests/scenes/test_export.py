"""An exported navmesh lies on the ground, faces up, and reads back as it was."""

import numpy as np
import pytest
import trimesh
from support import scenes
from support.commands import command  # noqa: F401
from support.scene_files import obj_text, write_glb

import fieldcraft as fc


def bridge_height(points):
    return np.interp(points[:, 0], [2, 10, 20, 28], [0, 3, 3, 0])


@pytest.mark.parametrize("suffix", [".obj", ".gltf", ".glb"])
def test_another_library_finds_it_on_the_ground_and_facing_up(suffix, tmp_path):
    scene = fc.load_scene(scenes.y_up(scenes.bridge_geometry()), climb=0.2)
    scene.save(tmp_path / f"walk{suffix}", radius=0.4)
    mesh = trimesh.load_scene(tmp_path / f"walk{suffix}").to_mesh()
    assert (mesh.face_normals[:, 1] > 0).all()
    points = trimesh.sample.sample_surface(mesh, 2000, seed=1)[0]
    errors = np.minimum(abs(points[:, 1]), abs(points[:, 1] - bridge_height(points)))
    assert np.quantile(errors, 0.99) < 0.15
    assert mesh.bounds.ravel() == pytest.approx([0.4, 0, -19.6, 29.6, 3, -0.4], abs=0.15)


@pytest.mark.parametrize("suffix", [".obj", ".glb"])
def test_it_reads_back_as_a_finished_navmesh_in_one_piece(suffix, tmp_path):
    scene = scenes.spiral()
    scene.save(tmp_path / f"walk{suffix}")
    back = fc.load_scene(tmp_path / f"walk{suffix}", **({"up": "z"} if suffix == ".obj" else {}))
    assert back.is_navmesh
    assert back.area == pytest.approx(scene.area, rel=1e-3)
    assert len({*back._walking(0).edges["component"]}) == len({*scene._walking(0).edges["component"]})


def test_gltf_keeps_markers_links_costs_and_the_frame(tmp_path):
    markers = {"bases": {"red": (1, 1, 0)}, "spawns": {"blue": ((2, 2, 0), (3, 1, 0))}, "flag": (5, 1, 0)}
    markers |= {"items": (("big_gun", (6, 1, 0)),), "zones": ((7, 2, 0),)}
    markers["links"] = (fc.Link((1, 2, 0), (7, 1, 0), 2.5, True, "teleporter", "portal"),)
    parts = scenes.slab(0, 0, 4, 3, 0), scenes.slab(4, 0, 8, 3, 0)
    scenes.scene_of(*parts, costs=np.repeat([1, 2.5], 12), scale=2, **markers).save(tmp_path / "walk.glb")
    back = fc.load_scene(tmp_path / "walk.glb")
    assert {name: getattr(back, name) for name in markers} == markers
    assert (back.up, back.scale, back.height, [cost for _, cost in back.terrain]) == ("z", 2, 1.8, [2.5])


def test_the_command_builds_saves_and_draws_a_scene(command, tmp_path):  # noqa: F811
    flag = {"name": "flag", "translation": [1, 0, -1]}
    write_glb(tmp_path / "bridge.glb", {"bridge": scenes.y_up(scenes.bridge_geometry())}, empties=[flag])
    built = command("convert", "bridge.glb", "bridge.scene", "--cell", 0.2, "--height", 1.5, "--max-drop", 4)
    assert built["storeys"] == pytest.approx([0, 3], abs=0.1)
    saved = fc.load_scene("bridge.scene")
    assert (saved.cell, saved.height, saved.max_drop, saved.area) == (0.2, 1.5, 4, built["area"])
    assert "on 2 storeys" in command("convert", "bridge.scene", "top.png", "--storey", 1, as_json=False)


def test_an_obj_file_is_flat_unless_it_is_called_a_scene(command, tmp_path):  # noqa: F811
    (tmp_path / "yard.obj").write_text(obj_text({"yard": scenes.quad((0, 0, 0), (9, 0, 0), (9, 9, 0), (0, 9, 0))}))
    assert "storeys" not in command("convert", "yard.obj", "yard.svg", "--up", "z")
    assert command("convert", "yard.obj", "yard.svg", "--up", "z", "--scene")["storeys"] == [0]
    for arguments, cause in [
        (["yard.svg", "--cell", 1], "flat level has no use for --cell. Add --scene"),
        (["yard.glb"], "is a flat level, and a .glb file is for scenes"),
        (["yard.svg", "--scene", "--smooth"], "scene has no use for --smooth"),
        (["yard.svg", "--scene", "--links", "jumps"], "scene has no use for --links"),
        (["yard.dia", "--scene"], "for a scene, the name must end in one of .scene"),
        (["yard.scene", "--scene", "--radius", 1], "serves every radius"),
        (["yard.glb", "--scene", "--radius", 20], "no room anywhere for a radius of 20"),
    ]:
        with pytest.raises(fc.FieldcraftError, match=cause):
            command("convert", "yard.obj", *arguments, "--up", "z")
