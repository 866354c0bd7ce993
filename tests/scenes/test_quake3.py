"""Quake III maps: small ones that the tests write, and the public arenas."""

import functools
import itertools
import struct
import warnings

import numpy as np
import pytest
import shapely
from support.quake3 import Bsp, small_arena

import fieldcraft as fc
from fieldcraft.navmesh.links import place_nearest
from fieldcraft.navmesh.voxels.jumps import PartGraph
from fieldcraft.scenes.formats.quake3.geometry import convex_faces

RADIUS = 12.8


@pytest.fixture(scope="module")
def arena(tmp_path_factory):
    return fc.load_scene(small_arena().save(tmp_path_factory.mktemp("maps") / "small.bsp"))


def is_ground(scene, point, within=6):
    return np.linalg.norm(np.subtract(place_nearest(scene._walking(0.0), point)[0], point)) < within


def share_joined(scene):
    mesh, graph = scene._walking(RADIUS), PartGraph()

    def part(point):
        return mesh.edges["component"][3 * place_nearest(mesh, point)[1]]

    for link in scene._links_for(RADIUS):
        graph.add(part(link.start), part(link.end), link.two_way)
    spawns = [part(point) for points in scene.spawns.values() for point in points]
    return np.mean([b in graph.joined_with(a) for a, b in itertools.combinations(spawns, 2)])


def two_spawns(*brushes, second=(560, 64, 24)):
    return Bsp(*brushes).add("info_player_deathmatch", (48, 64, 24)).add("info_player_deathmatch", second)


def test_a_map_brings_its_frame_and_markers(arena):
    assert (arena.name, arena.up, arena.scale, arena.height, arena.climb) == ("small", "z", 32, 56, 18)
    assert arena.spawns == {"red": ((64, 64, 0),), "blue": ((740, 220, 0),)}
    assert arena.bases == {"red": (40, 200, 0), "blue": (730, 270, 0)}
    assert dict(arena.items) == {"railgun": (96, 470, 192), "health": (384, 470, 192), "ammunition": (672, 470, 192)}
    assert arena.find("weapon_railgun")[0].point == (96, 470, 220)
    assert "1 weapon_railgun, as railgun" in arena.explain()


def test_pads_teleporters_lifts_and_drops_are_links(arena):
    links = {link.kind: link for link in arena.links}
    assert len(arena.links) == len(links) == 3
    assert (links["teleporter"].start, links["teleporter"].end) == ((384, 256, 0), (384, 430, 192))
    # The top of the flight is 272 above the pad and 140 further on. From there it falls 80.
    assert links["pad"].end == pytest.approx((96, 240 + 140 * (1 + (80 / 272) ** 0.5), 192), abs=8)
    assert (links["lift"].start[2], links["lift"].end[2], links["lift"].two_way) == (8, 192, True)
    drops = [link for link in arena._links_for(RADIUS) if link.kind == "drop"]
    assert {int(link.start[0] // 256) for link in drops if link.start[2] == 192} == {0, 1, 2}


def test_lava_the_sky_and_scenery_are_not_ground(arena):
    assert is_ground(arena, (280, 48, 0))
    assert not any(is_ground(arena, p, 30) for p in [(384, 48, 4), (384, 256, 516), (2100, 100, 0)])


def test_a_patch_is_curved_ground(arena):
    assert place_nearest(arena._walking(0.0), (640, 96, 20))[0][2] == pytest.approx(12, abs=1)


def test_a_clip_stops_bodies_but_not_sight(arena):
    assert not is_ground(arena, (208, 150, 0))
    assert not ((arena._occluders[..., 0] == 200) & (arena._occluders[..., 2] == 128)).any()


def test_a_brush_is_the_space_behind_its_planes():
    rng = np.random.default_rng(1)
    for _ in range(20):
        normals = np.vstack([np.eye(3), -np.eye(3), rng.normal(size=(6, 3))])
        planes = np.column_stack([normals / np.linalg.norm(normals, axis=1)[:, None], rng.uniform(40, 100, 12)])
        meetings = [
            np.linalg.solve(three[:, :3], three[:, 3])
            for three in map(np.array, itertools.combinations(planes, 3))
            if abs(np.linalg.det(three[:, :3])) > 1e-6
        ]
        corners = np.array([p for p in meetings if (planes[:, :3] @ p <= planes[:, 3] + 1e-6).all()])
        triangles, _ = convex_faces(planes, np.array([12], np.int64))
        assert np.linalg.norm(triangles.reshape(-1, 1, 3) - corners, axis=2).min(axis=1).max() < 0.02
        up = np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0])[:, 2] / 2
        assert up[up > 0].sum() == pytest.approx(shapely.multipoints(corners[:, :2]).convex_hull.area, rel=1e-3)


@pytest.mark.parametrize(("gap", "joined"), [(120, 1), (300, 0)])
def test_a_gap_is_jumped_if_a_player_can_and_must(tmp_path, gap, joined):
    islands = two_spawns((0, 0, -16, 200, 128, 0), (200 + gap, 0, -16, 640, 128, 0))
    scene = fc.load_scene(islands.save(tmp_path / "gap.bsp"))
    assert share_joined(scene) == joined
    assert [link.kind for link in scene.links] == ["jump"] * 2 * joined


def test_a_player_swims_out_of_a_pool(tmp_path):
    pool = (0, 0, -16, 640, 128, 0), (0, 0, 0, 128, 128, 160), (128, 0, 0, 640, 128, 150, "water")
    wet, dry = (two_spawns(*pool[:n], second=(560, 64, 24)) for n in (3, 2))
    for one in (wet, dry):
        one.entities[1]["origin"] = "48 64 184"
    assert share_joined(fc.load_scene(wet.save(tmp_path / "wet.bsp"))) == 1
    assert share_joined(fc.load_scene(dry.save(tmp_path / "dry.bsp"))) == 0


def test_what_hangs_over_the_void_is_left_out_with_a_note(tmp_path):
    void = two_spawns((0, 0, -16, 640, 128, 0), (0, 128, -416, 640, 400, -400)).add("item_quad", (300, 300, 50))
    void.add("trigger_hurt", brush=(0, 128, -400, 640, 400, -300, "trigger"))
    scene = fc.load_scene(void.save(tmp_path / "void.bsp"))
    assert (scene.items, scene._links_for(RADIUS)) == ((), ())
    assert "item_quad at (300, 300, 50) has no floor" in scene.explain()


def test_a_room_that_players_only_spawn_in_is_not_the_main_ground(tmp_path):
    arena = Bsp(
        (0, 0, -16, 640, 128, 0), (0, 0, 0, 128, 128, 300), (512, 0, 0, 640, 128, 300), (0, 600, -16, 99, 699, 0)
    )
    for x in (40, 80, 560, 600):
        arena.add("info_player_deathmatch", (x, 64, 324))
    arena.add("item_health", (320, 64, 20)).add("team_CTF_neutralflag", (50, 650, 20))
    scene = fc.load_scene(arena.save(tmp_path / "ledges.bsp"))
    assert (scene.items, scene.flag) == ((("health", (320, 64, 0)),), None)
    assert "no way leads there and back: the flag" in scene.explain()


def test_the_caller_overrides_the_map(tmp_path):
    scene = fc.load_scene(small_arena().save(tmp_path / "a.bsp"), items=[], flag=(300, 200, 0), cell=8)
    assert (scene.items, scene.flag, scene.cell) == ((), (300, 200, 0), 8)
    with pytest.raises(fc.FieldcraftError, match="always has z up"):
        fc.load_scene(tmp_path / "a.bsp", up="y")


def with_number(data, offset, number):
    return data[:offset] + struct.pack("<i", number) + data[offset + 4 :]


def in_lump(data, lump, offset, number):
    return with_number(data, struct.unpack_from("<i", data, 8 + 8 * lump)[0] + offset, number)


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda data: b"", "empty"),
        (lambda data: data[:100], "cut off"),
        (lambda data: data[:-10], "cut off"),
        (lambda data: b"VBSP" + data[4:], "Source engine"),
        (lambda data: b"PK\3\4" + data[4:], "pk3"),
        (lambda data: b"<html>" + data, "not a Quake III map"),
        (lambda data: with_number(data, 4, 38), "Quake II"),
        (lambda data: with_number(data, 4, 99), "version 99"),
        (lambda data: with_number(data, 8 + 8 * 2, 10**9), "lump of planes .* outside the file"),
        (lambda data: with_number(data, 8 + 8 * 8, -4), "lump of brushes has the offset -4"),
        (lambda data: with_number(data, 12 + 8 * 8, 13), "no whole number of rows"),
        (lambda data: in_lump(data, 9, 0, 5000), "brush side 0 points to row 5000 of the planes"),
        (lambda data: in_lump(data, 8, 4, -1), "brush 0 points to"),
        (lambda data: in_lump(data, 2, 0, -1), "plane 0 has no normal"),
        (lambda data: in_lump(data, 13, 96, 5), "patch of 5 by 3"),
        (lambda data: data.replace(b'"*1"', b'"*9"'), "the model '\\*9'"),
        (lambda data: data.replace(b"64 64 24", b"64 64 no"), "the origin '64 64 no'"),
        (lambda data: data.replace(b"info_player", b"info_camera").replace(b"team_", b"misc_"), "no spawns"),
    ],
)
def test_damage_is_named(tmp_path, damage, cause):
    (tmp_path / "bad.bsp").write_bytes(damage(small_arena().data()))
    with pytest.raises(fc.FieldcraftError, match=f"bad.bsp: .*{cause}"):
        fc.load_scene(tmp_path / "bad.bsp")


def test_random_damage_loads_or_raises_our_error(tmp_path):
    rng, data, refused = np.random.default_rng(3), small_arena().data(), 0
    numbers = functools.partial(
        rng.choice, [0, -1, 1, 7, 2**31 - 1, -(2**31), 0x7F800000, 0x47000000, 0xC3000000 - 2**32]
    )
    for k in range(120):
        offset, size = struct.unpack_from("<2i", data, 8 + 8 * rng.choice([0, 1, 2, 7, 8, 9, 10, 13]))
        at = int(rng.integers(144) if k % 8 == 0 else offset + rng.integers(size - 4))
        byte = data[:at] + rng.bytes(1) + data[at + 1 :]
        (tmp_path / "bad.bsp").write_bytes(byte if k % 2 else with_number(data, at - (at - offset) % 4, numbers()))
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore", UserWarning)
                assert fc.load_scene(tmp_path / "bad.bsp", cell=8).area > 0
        except fc.FieldcraftError:
            refused += 1
    assert 20 < refused < 110


@pytest.mark.parametrize("name", ["aggressor", "kaos2", "oa_spirit3"])
def test_the_spawns_of_public_arenas_are_joined(data, name):
    scene = fc.load_scene(data / "arenas" / f"{name}.bsp")
    assert "a spawn at" not in scene.explain()
    assert share_joined(scene) >= 0.95
