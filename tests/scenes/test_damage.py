"""A damaged file gives a scene or a `FieldcraftError`, and nothing else. The damage is seeded."""

import copy
import io
import json
import os
import random
import zipfile
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from support.scene_files import glb_bytes, gltf_bytes, gltf_document, obj_text
from support.scenes import box, slab, y_up

import fieldcraft as fc
from fieldcraft.core.archives import pack

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

TRIALS = int(os.environ.get("FIELDCRAFT_DAMAGE_TRIALS", "60"))
PARTS = {"floor": y_up(slab(0, 0, 5, 4, 0)), "crate": y_up(box(1, 1, 0, 2, 2, 1))}
SAVED = (Path(__file__).parents[1] / "samples/scene-1.scene").read_bytes()
STRANGE = [None, True, -1, 0, 1, 2, 0.5, 1e-300, 1e30, 10**40, "", "x", "\0", [], [0], [[]], {}, {"a": 1}]


def sound_gltf():
    document, binary = gltf_document(PARTS)
    document["nodes"][1] |= {"rotation": [0, 0, 0, 1], "scale": [1, 1, 1], "extras": {"cost": 2}}
    document["nodes"] += [{"name": f"jump {end}", "translation": [4, 0, -k]} for k, end in enumerate(("start", "end"))]
    document["nodes"].append({"children": [0, 1, 2, 3], "matrix": np.eye(4).ravel().tolist()})
    document["asset"]["extras"] = {"fieldcraft": {"up": "y", "scale": 1}}
    return document | {"scene": 0, "scenes": [{"nodes": [4]}]}, binary


def image(kind, dtype):
    Image.fromarray((np.add.outer(range(6), range(6)) / 2).astype(dtype)).save(file := io.BytesIO(), kind)
    return file.getvalue()


FILES = {
    "a.glb": glb_bytes(*sound_gltf()),
    "a.gltf": gltf_bytes(*sound_gltf()),
    "a.obj": obj_text(PARTS).encode(),
    "a.png": image("PNG", np.uint8),
    "a.tif": image("TIFF", np.float32),
    "a.scene": SAVED,
}


def is_refused(path, data):
    path.write_bytes(data)
    try:
        scene = fc.load_scene(path, **({} if path.suffix == ".scene" else {"cell": 0.25}))
        assert scene.area >= 0
        assert scene._digest
    except fc.FieldcraftError:
        return True
    return False


def garbled(data, rng):
    at, kind = rng.randrange(len(data)), rng.randrange(4)
    if kind == 0:
        return data[:at]
    length = rng.choice([1, 1, 4, 20])
    return data[:at] + [rng.randbytes(length), b"9" * length, b""][kind - 1] + data[at + length :]


def with_a_strange_value(document, rng):
    def slots(node):
        for key in node if isinstance(node, dict) else range(len(node)):
            yield node, key
            if isinstance(node[key], dict | list):
                yield from slots(node[key])

    document = copy.deepcopy(document)
    holder, key = rng.choice(list(slots(document)))
    holder[key] = rng.choice(STRANGE)
    if rng.random() < 0.15:
        del holder[key]
    return document


@pytest.mark.parametrize("name", FILES)
def test_garbled_bytes(name, tmp_path):
    rng = random.Random(name)
    assert not is_refused(tmp_path / name, FILES[name])
    assert is_refused(tmp_path / name, b"")
    assert sum(is_refused(tmp_path / name, garbled(FILES[name], rng)) for _ in range(TRIALS)) > TRIALS / 5


def test_strange_values_in_gltf(tmp_path):
    (document, binary), rng = sound_gltf(), random.Random(1)
    files = (glb_bytes(with_a_strange_value(document, rng), binary) for _ in range(3 * TRIALS))
    assert sum(is_refused(tmp_path / "a.glb", data) for data in files) > TRIALS


def test_strange_values_in_a_saved_scene(tmp_path):
    with zipfile.ZipFile(io.BytesIO(SAVED)) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    header, rng = json.loads(members["scene.json"]), random.Random(1)
    headers = (json.dumps(with_a_strange_value(header, rng)).encode() for _ in range(3 * TRIALS))
    assert sum(is_refused(tmp_path / "a.scene", pack(members | {"scene.json": text}, 0)) for text in headers) > TRIALS


@pytest.mark.parametrize("name", ["a.glb", "a.gltf", "a.scene"])
def test_a_file_that_is_cut_off_says_so(name, tmp_path):
    (tmp_path / name).write_bytes(FILES[name][:-40])
    with pytest.raises(fc.FieldcraftError, match=r"cut (off|short)"):
        fc.load_scene(tmp_path / name)
