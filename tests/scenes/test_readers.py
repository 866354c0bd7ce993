"""glTF, OBJ and heightmap files give the geometry, the names and the markers that their authors meant."""

import http.server
import math
import threading

import numpy as np
import pytest
from PIL import Image
from support.scene_files import glb_bytes, gltf_bytes, gltf_document, obj_text, write_glb
from support.scenes import box, quad, slab, y_up

import fieldcraft as fc
from fieldcraft.navmesh.links import place_nearest

TILE = y_up(quad((0, 0, 0), (4, 0, 0), (4, 2, 0), (0, 2, 0)))


def extent(scene):
    corners = scene._outward(scene._occluders).reshape(-1, 3)
    return [*corners.min(axis=0), *corners.max(axis=0)]


def test_node_transforms_are_applied_from_child_to_parent(tmp_path):
    quarter_turn = [0, math.sqrt(0.5), 0, math.sqrt(0.5)]
    nodes = [
        {"children": [1, 2], "translation": [10, 5, 0], "rotation": quarter_turn},
        {"mesh": 0, "scale": [2, 1, 1]},
        {"name": "flag", "matrix": [1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 3, 0, -1, 1]},
    ]
    scene = fc.load_scene(write_glb(tmp_path / "a.glb", {"tile": TILE}, nodes))
    assert extent(scene) == pytest.approx([8, 5, -8, 10, 5, 0])
    assert scene.flag == pytest.approx((9, 5, -3))


@pytest.mark.filterwarnings("error")
def test_a_mirrored_instance_still_faces_up(tmp_path):
    nodes = [{"mesh": 0}, {"mesh": 0, "scale": [-1, 1, 1]}]
    assert fc.load_scene(write_glb(tmp_path / "a.glb", {"tile": TILE}, nodes)).area == pytest.approx(16, rel=0.1)


@pytest.mark.filterwarnings("error")
def test_a_strip_without_indices_in_an_interleaved_buffer(tmp_path):
    rows = np.array([(x, 0, z, 9, 9, 9) for x in (0, 2, 4, 6) for z in (-2, 0)], "<f4")  # a normal after each place
    document = {
        "asset": {"version": "2.0"},
        "nodes": [{"mesh": 0}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}, "mode": 5}]}],
        "accessors": [{"bufferView": 0, "componentType": 5126, "count": 8, "type": "VEC3"}],
        "bufferViews": [{"buffer": 0, "byteLength": rows.nbytes, "byteStride": 24}],
    }
    (tmp_path / "a.gltf").write_bytes(gltf_bytes(document, rows.tobytes()))
    scene = fc.load_scene(tmp_path / "a.gltf")
    assert (extent(scene), scene.area) == ([0, 0, -2, 6, 0, 0], pytest.approx(12, rel=0.1))


def test_empty_nodes_are_markers_and_links(tmp_path):
    places = {"Red Base": 1, "blue_spawn.001": 2, "blue_spawn.002": 3, "item health": 1.5, "ladder 1 start": 0.5}
    places |= {"ladder 1 end": 3.5, "camera": 9}
    empties = [{"name": name, "translation": [x, 0, -1]} for name, x in places.items()]
    scene = fc.load_scene(write_glb(tmp_path / "a.glb", {"tile": TILE}, empties=empties))
    assert (scene.bases, scene.spawns) == ({"red": (1, 0, -1)}, {"blue": ((2, 0, -1), (3, 0, -1))})
    assert scene.items == (("health", (1.5, 0, -1)),)
    assert scene.links == (fc.Link((0.5, 0, -1), (3.5, 0, -1), None, True, "ladder", "ladder 1"),)
    assert scene.find("CAMERA")[0].point == (9, 0, -1)


@pytest.mark.parametrize("suffix", [".glb", ".obj"])
def test_names_pick_terrain_doors_and_what_is_left_out(suffix, tmp_path):
    parts = {"hall": slab(0, 0, 6, 4, 0), "mud": slab(6, 0, 9, 4, 0), "pond": slab(9, 0, 12, 4, 0)}
    parts |= {"gate": box(3, 0, 0, 3.2, 4, 2), "sky": slab(0, 0, 12, 4, 9)}
    parts, path = {name: y_up(part) for name, part in parts.items()}, tmp_path / f"a{suffix}"
    path.write_bytes(glb_bytes(*gltf_document(parts)) if suffix == ".glb" else obj_text(parts).encode())
    scene = fc.load_scene(path, terrain={"mud": 3}, pits="pond", doors="gate", ignore="s*")
    assert scene.area == pytest.approx(36, rel=0.08)
    assert [(round(shape.area / 12), cost) for shape, cost in scene.terrain] == [(1, 3)]
    assert [(door.name, door.shape.bounds) for door in scene.doors] == [("gate", pytest.approx((3, 0, 3.2, 4)))]


def test_a_door_without_a_width_is_refused():
    for shape in [], [(1, 0, -1)]:
        with pytest.raises(fc.FieldcraftError, match="has no width"):
            fc.load_scene(TILE, doors=[fc.Door("gate", shape)])


@pytest.mark.parametrize("name", [["gate"], 3, ""])
def test_a_door_whose_name_is_no_text_is_refused(name):
    with pytest.raises(fc.FieldcraftError, match=r"doors\[0\] must be a Door"):
        fc.load_scene(TILE, doors=[fc.Door(name, [(1, 0, -1), (2, 0, -1)])])


def test_a_concave_face_of_an_obj_file_keeps_its_notch(tmp_path):
    ring = [(8, 0), (8, 3), (3, 3), (3, 8), (0, 8), (0, 0)]
    (tmp_path / "a.obj").write_text("".join(f"v {x} {y} 0\n" for x, y in ring) + "f 1 2 3 4 5 6\n")
    assert fc.load_scene(tmp_path / "a.obj", up="z", navmesh=True).area == 39


def test_a_buffer_is_read_from_within_the_folder_only(tmp_path):
    document, binary = gltf_document({"tile": TILE})
    (folder := tmp_path / "level" / "data").mkdir(parents=True)
    path = folder.parent / "a.gltf"
    for file in folder / "my tile.bin", tmp_path / "outside.bin":
        file.write_bytes(binary)
    path.write_bytes(gltf_bytes(document, binary, "data/my%20tile.bin"))
    assert extent(fc.load_scene(path)) == [0, 0, -2, 4, 0, 0]
    outside = tmp_path / "outside.bin"
    uris = ["../outside.bin", "%2e%2e/outside.bin", "data/../../outside.bin", "..\\outside.bin", "../absent.bin"]
    try:
        (folder / "link.bin").symlink_to(outside)
        uris += ["data/link.bin", "data/LINK.bin"]
    except OSError:  # Windows allows links only to some
        pass
    for uri in [*uris, str(outside), outside.as_uri()]:
        path.write_bytes(gltf_bytes(document, binary, uri))
        with pytest.raises(fc.FieldcraftError, match=r"outside the file's folder|is a URL"):
            fc.load_scene(path)


def test_no_url_is_fetched(tmp_path):
    requests = []

    class Recorder(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            requests.append(self.path)
            self.send_error(404)

    with http.server.HTTPServer(("127.0.0.1", 0), Recorder) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        url, (document, binary) = f"http://127.0.0.1:{server.server_port}/tile", gltf_document({"tile": TILE})
        document |= {"images": [{"uri": f"{url}.png"}], "textures": [{"source": 0}]}
        document["materials"] = [{"pbrMetallicRoughness": {"baseColorTexture": {"index": 0}}}]
        document["meshes"][0]["primitives"][0]["material"] = 0
        (tmp_path / "textured.gltf").write_bytes(gltf_bytes(document, binary))
        (tmp_path / "remote.gltf").write_bytes(gltf_bytes(document, binary, f"{url}.bin"))
        try:
            assert fc.load_scene(tmp_path / "textured.gltf").area > 6
            with pytest.raises(fc.FieldcraftError, match="nothing is fetched"):
                fc.load_scene(tmp_path / "remote.gltf")
        finally:
            server.shutdown()
    assert requests == []


@pytest.mark.parametrize(("dtype", "white"), [(np.uint8, 255), (np.uint16, 65535)])
@pytest.mark.parametrize("up", ["y", "z"])
def test_a_heightmap_lies_as_its_image_looks(up, dtype, white, tmp_path):
    shares = np.add.outer([0.4, 0.2, 0], np.linspace(0, 0.6, 4))  # brightest at the top right
    Image.fromarray(np.rint(shares * white).astype(dtype)).save(tmp_path / "hill.png")
    scene = fc.load_scene(tmp_path / "hill.png", up=up, pixel=4, heights=(1, 6))
    left, bottom, right, top = scene.bounds
    assert (left, right, top - bottom) == pytest.approx((0, 12, 8), abs=0.2)
    for x, y, z in (2, 2, 2), (10, 2, 4), (10, 6, 5):
        assert place_nearest(scene._walking(0), (x, bottom + y, z))[0][2] == pytest.approx(z, abs=0.05)


def test_a_heightmap_has_cliffs_and_holes(tmp_path):
    pixels = np.full((10, 30, 2), (0, 255), np.uint8)
    pixels[:, 10:, 0], pixels[:, 20:, 1] = 200, 0
    Image.fromarray(pixels).save(tmp_path / "cliff.png")
    scene = fc.load_scene(tmp_path / "cliff.png")
    assert scene.area == pytest.approx(2 * 81, rel=0.05)
    assert len({*scene._walking(0).edges["component"]}) == 2


def test_an_elevation_model_holds_heights(tmp_path):
    Image.fromarray(np.full((5, 5), 812.5, np.float32)).save(tmp_path / "dem.tif")
    assert [storey.height for storey in fc.load_scene(tmp_path / "dem.tif").storeys] == [812.5]
