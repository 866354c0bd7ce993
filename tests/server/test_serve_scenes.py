"""`fieldcraft serve` on 3D geometry that a client sends as data."""

import base64
import re

import numpy as np
import pytest
from support.scene_files import glb_bytes, gltf_bytes, gltf_document, obj_text
from support.scenes import STOREY, box, bridge_geometry, slab, y_up
from support.serving import ODD, RefusedError, as_json, damaged, in_process, levels_that_fault

import fieldcraft as fc
from fieldcraft.server.service.values import plain

BODY = {"height": 1.8, "climb": 0.4, "cell": 0.2}
BRIDGE = y_up(bridge_geometry())
UNDER, DECK, ROAD = y_up([(15, 10, 0), (15, 10, STOREY), (15, 2, 0)]).tolist()
LADDER = {"start": y_up((15, 7, 0)).tolist(), "end": y_up((15, 9, STOREY)).tolist(), "kind": "ladder"}


def in_base64(data):
    return base64.b64encode(data).decode()


@pytest.fixture
def call():
    return in_process()


@pytest.fixture
def nav(call):
    return {"navigator": call.make("navigator", level={"triangles": BRIDGE.tolist(), **BODY}, radius=0.4)}


@pytest.fixture
def own():
    return fc.Navigator(fc.load_scene(BRIDGE, **BODY), 0.4)


def test_every_form_of_a_scene_gives_the_way_that_python_does(call, own):
    vertices, indices = np.unique(BRIDGE.reshape(-1, 3), axis=0, return_inverse=True)
    forms = [
        {"triangles": BRIDGE.tolist()},
        {"vertices": BRIDGE.reshape(-1, 3).tolist()},
        {"vertices": vertices.tolist(), "triangles": indices.reshape(-1, 3).tolist()},
        {"triangles": indices.ravel().astype(float).tolist(), "vertices": vertices.ravel().tolist()},
        {"obj": obj_text({"bridge": BRIDGE})},
        {"glb": in_base64(glb_bytes(*gltf_document({"bridge": BRIDGE})))},
    ]
    wanted = own.path(UNDER, DECK)
    assert wanted.length > 20
    for form in forms:
        navigator = call.make("navigator", level=form | BODY, radius=0.4)
        route = call("navigator.path", navigator=navigator, start=UNDER, goal=DECK)
        assert route["length"] == pytest.approx(wanted.length, rel=0.01)
        assert route["points"][-1] == pytest.approx(DECK, abs=0.01)


def test_queries_and_changes_keep_to_their_storey(call, nav):
    def height(point):
        return call("navigator.ground_height", **nav, point=point)["height"]

    assert [height(UNDER), height(DECK), height([99, 0, 0])] == [pytest.approx(0), pytest.approx(STOREY), None]
    assert call("navigator.line_of_sight", **nav, start=[15, 1, -10], end=[15, 4, -10]) == {"visible": False}
    level = call("navigator.level", **nav)
    assert (level["up"], len(level["storeys"])) == ("y", 2)
    call("navigator.add_obstacle", **nav, shape=y_up([(14, 9, 0), (16, 9, 0), (16, 11, 0), (14, 11, 0)]).tolist())
    assert call("navigator.reachable", **nav, start=ROAD, goal=UNDER) == {"reachable": False}
    call("navigator.add_link", **nav, **LADDER)
    (leg,) = call("navigator.path", **nav, start=ROAD, goal=DECK)["links"]
    assert leg["kind"] == "ladder"
    with pytest.raises(RefusedError, match=r"-32602: .*\(x, y, z\)"):
        call("navigator.path", **nav, start=[15, 2], goal=DECK)


def test_a_file_brings_its_doors_and_a_bundled_scene_its_links(call):
    walls = np.concatenate([box(4.8, 0, 0, 5.2, 2, 3), box(4.8, 4, 0, 5.2, 6, 3)])
    text = obj_text({"floor": slab(0, 0, 10, 6, 0), "walls": walls, "gate": box(4.9, 2, 0, 5.1, 4, 3)})
    nav = {"navigator": call.make("navigator", level={"obj": text, "up": "z", "doors": ["gate"]}, radius=0.4)}
    for is_open in (True, False):
        call("navigator.set_door", **nav, name="gate", open=is_open)
        assert call("navigator.reachable", **nav, start=[1, 3, 0], goal=[9, 3, 0]) == {"reachable": is_open}
    links = call("navigator.links", navigator=call.make("navigator", level="foundry"))["links"]
    assert {"drop", "teleporter"} <= {link["kind"] for link in links}


def test_a_crowd_lets_the_game_animate_a_link(call, nav):
    call("navigator.add_link", **nav, **LADDER)
    crowd = call("crowd.create", **nav)
    call("crowd.configure_links", **crowd, kind="ladder", capacity=1.0, animated=True)
    call("crowd.add", **crowd, position=ROAD, speed=4)
    call("crowd.add", **crowd, position=[12, 0, -2], speed=4, link_kinds=[])
    call("crowd.send", **crowd, agents=[0, 1], goal=DECK)
    crossings = []
    for _ in range(150):
        state = call("crowd.step", **crowd, dt=0.1)
        for agent, link in state["crossings"].items():
            crossings.append((agent, link["kind"]))
            call("crowd.finish_crossing", **crowd, agent=int(agent))
    assert crossings == [("0", "ladder")]
    assert state["arrived"] == [True, True]
    assert [y for _, y, _ in state["positions"]] == pytest.approx([STOREY] * 2, abs=0.05)


def test_an_analysis_is_that_of_python(call, nav, own):
    analysis, wanted = call.make("analysis", **nav), fc.Analysis(own)
    high = call("analysis.best_spots", analysis=analysis, use="high_ground")["points"]
    assert high == wanted.best_spots("high_ground").tolist()
    assert high[0][1] > 2
    for name in ("chokepoints", "medial_axis", "spots", "unreachable"):
        assert call(f"analysis.{name}", analysis=analysis) == as_json({name: plain(getattr(wanted, name))})
    assert call("analysis.rooms", analysis=analysis)["rooms"] != []


def test_a_squad_climbs_a_ladder_as_in_python(call, nav, own):
    call("navigator.add_link", **nav, **LADDER)
    own.add_link(**LADDER)
    squad = call.make("squad", **nav, routes={"ann": [DECK, ROAD]}, seed=1)
    mine, at, taken = fc.Squad(own, routes={"ann": [DECK, ROAD]}, seed=1), np.array(ROAD, float), []
    for _ in range(60):
        intent = call("squad.update", squad=squad, dt=0.1, bots={"ann": at.tolist()})["intents"]["ann"]
        assert intent == as_json(plain(mine.update(0.1, {"ann": at})["ann"]))
        taken += [intent["link"]["kind"]] if intent["link"] else []
        at = np.array(intent["link"]["end"]) if intent["link"] else at + 0.1 * np.array(intent["velocity"])
    assert taken[:1] == ["ladder"]


def test_a_player_who_crouches_behind_a_low_wall_is_not_seen(call):
    level = {"triangles": np.concatenate([slab(0, 0, 20, 6, 0), box(14, 0, 0, 14.4, 6, 1.2)]).tolist(), "up": "z"}
    navigator, guard = call.make("navigator", level=level, radius=0.4), {"position": [5, 3, 0], "facing": [1, 0, 0]}
    for crouching in (False, True):
        frame = {"squad": call.make("squad", navigator=navigator), "dt": 0.1, "bots": {"ann": guard}}
        thief = {"position": [15, 3, 0], "crouching": crouching}
        intents = [call("squad.update", **frame, enemies={"thief": thief})["intents"]["ann"] for _ in range(20)]
        assert any(intent["shoot"] for intent in intents) != crouching
        assert all(type(intent["crouch"]) is bool for intent in intents)


def test_a_scene_can_name_no_file(call, tmp_path, monkeypatch):
    """Each file is there and is good, so only the refusal keeps it from being read."""
    monkeypatch.chdir(tmp_path)
    document, binary = gltf_document({"bridge": BRIDGE})
    (tmp_path / "bridge.bin").write_bytes(binary)
    (tmp_path / "bridge.glb").write_bytes(glb_bytes(document, binary))
    (tmp_path / "bridge.obj").write_text(obj_text({"bridge": BRIDGE}))
    (tmp_path / "scene.glb").write_bytes(glb_bytes(document, binary))
    levels = ["bridge.glb", {"glb": "bridge.glb"}, {"obj": "bridge.obj"}, {"triangles": "bridge.obj"}]
    levels += [{"glb": in_base64(gltf_bytes(document, binary, uri))} for uri in ("bridge.bin", "./bridge.bin")]
    for level in levels:
        with pytest.raises(RefusedError, match=r"reads no|not its name|must be an array"):
            call("navigator.create", level=level)


def test_a_scene_that_is_too_large_is_refused_with_the_cell_that_fits():
    call, level = in_process(voxels=10_000), {"triangles": BRIDGE.tolist()}
    with pytest.raises(RefusedError, match=r"-32000: .* the limit 'voxels'") as caught:
        call("navigator.create", level=level)
    call("navigator.create", level=level | {"cell": float(re.search(r"of (\S+) would fit", str(caught.value))[1])})
    with pytest.raises(RefusedError, match=r"-32000: Too many triangles"):
        in_process(vertices=10)("navigator.create", level=level)


def test_a_damaged_scene_gets_a_clear_error(call):
    point, floor = [1, 0, -1], {"triangles": y_up(slab(0, 0, 4, 4, 0)).tolist(), "cell": 0.4}
    parts = {"bases": {"red": point}, "spawns": {"red": [point]}, "items": [["health", point]], "zones": [point]}
    parts |= {"links": [{"start": point, "end": [3, 0, -3]}], "doors": [{"name": "a", "shape": [point, [2, 0, -1]]}]}
    parts |= {"reachable_from": [point], "terrain": {"*": 2}, "costs": [1] * 12, "walls": ["x"], "flag": point}
    levels = [floor | each for key, value in (floor | parts).items() for each in damaged({key: value})]
    others = "vertices obj glb up scale height climb slope max_drop gap navmesh check floor pits ignore slope_cost"
    levels += [floor | {key: odd} for key in others.split() for odd in ODD]
    levels += [{key: odd} for key in ("vertices", "obj", "glb") for odd in [*ODD, "v 1\nf 1 2 3\n", "AAAA", "\ud800\n"]]
    assert levels_that_fault(call, levels) == []
