"""A built scene comes back whole from a .scene file, from bytes and from a pickle."""

import io
import json
import pickle
import zipfile
from pathlib import Path

import numpy as np
import pytest
from support import scenes

import fieldcraft as fc
from fieldcraft.core.archives import pack
from fieldcraft.scenes.archive import decode, encode

SAMPLE = Path(__file__).parents[1] / "samples/scene-1.scene"


def furnished():
    """What the sample was saved from: a ledge over a yard with a patch of mud, and one of everything."""
    parts = scenes.slab(0, 0, 8, 6, 0), scenes.slab(0, 0, 3, 6, 3), scenes.slab(8, 0, 10, 6, 0)
    return fc.load_scene(
        scenes.y_up(np.concatenate(parts)),
        cell=0.25,
        max_drop=4,
        costs=np.repeat([1, 1, 3], 12),
        doors=[fc.Door("gate", [(6, 0, 0), (6, 0, -6)], open=False)],
        links=[fc.Link((4, 0, -3), (2, 3, -3), 7, True, "ladder", "rungs")],
        bases={"red": (1, 0, -1), "blue": (9, 0, -5)},
        spawns={"red": [(1, 3, -1)]},
        flag=(5, 0, -3),
        items=[("health", (1, 3, -5))],
        zones=[(4, 0, -1)],
        name="ledge",
    )


def finished():
    floors = (
        scenes.quad((0, 0, 0), (4, 0, 0), (4, 3, 0), (0, 3, 0)),
        scenes.quad((4, 0, 0), (8, 0, 2), (8, 3, 2), (4, 3, 0)),
    )
    return scenes.scene_of(*floors, navmesh=True, slope_cost=1)


def facts(scene):
    mesh = scene._walking(0.3)
    arrays = [array.tobytes() for array in (mesh.edges, mesh.weights, mesh.layers, mesh.heights, scene._occluders)]
    return scene._digest, scene.name, scene.explain(), scene.bounds, scene._links_for(0.3), arrays


@pytest.mark.parametrize("make", [furnished, finished, lambda: scenes.bridge(reachable_from=((1, 1, 0),))])
def test_a_scene_comes_back_the_same(make, tmp_path):
    scene = fc.load_scene(make(), name="kept")
    scene.save(tmp_path / "saved.scene")
    for copy in fc.load_scene(tmp_path / "saved.scene"), decode(encode(scene)), pickle.loads(pickle.dumps(scene)):
        assert facts(copy) == facts(scene)
        assert encode(copy) == encode(scene)


def test_the_sample_of_version_1_opens_whole():
    scene = fc.load_scene(SAMPLE)
    assert (scene.name, scene.up, scene.cell, scene.max_drop, scene.flag) == ("ledge", "y", 0.25, 4, (5, 0, -3))
    assert scene.area == pytest.approx(9.5 * 5.5 + 2.5 * 5.5, rel=0.15)
    assert [storey.height for storey in scene.storeys] == pytest.approx([0, 3])
    assert scene.links == (fc.Link((4, 0, -3), (2, 3, -3), 7, True, "ladder", "rungs"),)
    assert {link.kind for link in scene._links_for(0.3)} == {"ladder", "drop"}
    assert [(door.name, door.open) for door in scene.doors] == [("gate", False)]
    assert [cost for _, cost in scene.terrain] == [3]
    assert (scene.bases["blue"], scene.spawns["red"]) == ((9, 0, -5), ((1, 3, -1),))
    assert (scene.items, scene.zones) == ((("health", (1, 3, -5)),), ((4, 0, -1),))


def test_a_saved_scene_takes_other_markers_but_not_another_agent():
    assert fc.load_scene(SAMPLE, flag=(1, 0, -1), cell=0.25).flag == (1, 0, -1)
    with pytest.raises(fc.FieldcraftError, match="built already, so its height cannot change"):
        fc.load_scene(SAMPLE, height=1)


def members_of(data):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def test_a_newer_version_is_refused_as_such():
    members = members_of(SAMPLE.read_bytes())
    header = json.dumps(json.loads(members["scene.json"]) | {"version": 2}).encode()
    with pytest.raises(fc.FieldcraftError, match="version 2, which is newer"):
        decode(pack(members | {"scene.json": header}))


@pytest.mark.parametrize("make", [furnished, finished])
def test_wrong_numbers_in_a_sound_archive_are_refused_or_harmless(make):
    """A checksum finds damage on the way, so these have right ones. No wrong index may reach a kernel."""
    members, rng, refused = members_of(encode(make())), np.random.default_rng(1), 0
    arrays = {name: np.load(io.BytesIO(data)) for name, data in members.items() if name.endswith(".npy")}
    names = [name for name, array in arrays.items() if array.size]
    for name in rng.choice(names, 120):
        array = arrays[name].copy()
        array.flat[rng.integers(array.size)] = rng.choice([-1, 0, 1, 2, 7, 40 if array.dtype.kind == "f" else 30_000])
        try:
            scene = decode(pack(members | {name: array}, level=0))
            assert scene.area > 0
        except fc.FieldcraftError:
            refused += 1
    assert 10 < refused < 120
