"""Each method of `fieldcraft serve` gives what the library gives, and refuses what a client may not ask."""

import json
import math

import numpy as np
import pytest
import shapely
from support.commands import command  # noqa: F401
from support.scenes import slab
from support.serving import ODD, ROOM, RefusedError, as_json, damaged, in_process, levels_that_fault, request

import fieldcraft as fc
from fieldcraft.levels.geojson_writer import to_geojson
from fieldcraft.server.service.limits import ServiceLimits
from fieldcraft.server.service.methods import all_methods

CRATE = [[2, 4], [3, 4], [3, 5], [2, 5]]
DOOR = {"name": "gate", "shape": [[9, 7], [11, 7], [11, 10], [9, 10]]}
LINK = {"start": [8, 1], "end": [12, 1], "cost": 1, "two_way": True, "kind": "jump", "name": "over"}
ENDS = {"start": [1, 1], "goal": [19, 1]}
CAMPER = 'extends = "sentry"\n[[rule]]\nname = "wait"\nbefore = "patrol"\nbehaviour = "camp"\ntarget = "here"\n'


@pytest.fixture
def call():
    return in_process()


@pytest.mark.parametrize("goal", [(23, 30), (-5, -5)])
def test_a_path_is_that_of_the_command(call, command, goal):  # noqa: F811
    nav = call.make("navigator", level="keep", radius=0.4)
    printed = command("path", "keep", "--radius", 0.4, "--from", "48,30", f"--to={goal[0]},{goal[1]}")
    assert call("navigator.path", navigator=nav, start=[48, 30], goal=goal) == printed
    assert call("navigator.paths", navigator=nav, starts=[[48, 30]], goals=[goal] * 2) == {"routes": [printed] * 2}


def test_every_form_of_a_level_gives_the_same_way(call):
    document = to_geojson(fc.Level(ROOM["floor"], ROOM["walls"]))
    grid = [[int(not (9 <= x < 11 and y < 7)) for x in range(20)] for y in range(10)]
    outline = shapely.Polygon(ROOM["floor"]).difference(shapely.Polygon(ROOM["walls"][0])).__geo_interface__
    for level in (ROOM, document, f"\ufeff{json.dumps(document)}\r\n", {"grid": grid}, {"floor": outline}, outline):
        route = call("navigator.path", navigator=call.make("navigator", level=level), **ENDS)
        assert route["length"] == pytest.approx(22)


def test_doors_obstacles_and_terrain_change_the_way(call):
    nav = {"navigator": call.make("navigator", level=ROOM | {"doors": [DOOR]})}
    call("navigator.set_door", **nav, name="gate", open=False)
    assert call("navigator.path", **nav, **ENDS)["status"] == "unreachable"
    call("navigator.set_door", **nav, name="gate")
    crate = call("navigator.add_obstacle", **nav, shape=[[4, 3], [6, 3], [6, 5], [4, 5]])["handle"]
    assert call("navigator.path", **nav, **ENDS)["length"] > 22.1
    call("navigator.remove", **nav, handle=float(crate))
    assert call("navigator.path", **nav, **ENDS)["length"] == pytest.approx(22)
    call("navigator.add_terrain", **nav, shape=DOOR["shape"], cost=3)
    assert call("navigator.path", **nav, **ENDS)["cost"] > 25


def test_links_are_added_shut_and_allowed_by_kind(call):
    nav = {"navigator": call.make("navigator", level=ROOM | {"links": [LINK]})}

    def kinds(navigator=nav):
        return [leg["kind"] for leg in call("navigator.path", **navigator, **ENDS).get("links", [])]

    assert call("navigator.links", **nav) == {"links": [LINK]}
    assert kinds() == ["jump"]
    handle = call("navigator.add_link", **nav, start=[2, 1], end=[18, 1], cost=0, kind="teleporter")["handle"]
    assert kinds() == ["teleporter"]
    assert kinds(call("navigator.with_links", **nav, link_kinds=["jump"])) == ["jump"]
    call("navigator.set_link", **nav, link=float(handle), open=False)
    call("navigator.set_link", **nav, link=LINK, open=False)
    assert kinds() == []
    call("navigator.set_link", **nav, link="over")
    assert kinds() == ["jump"]


def test_other_costs_make_another_way(call):
    nav = {"navigator": call.make("navigator", level=ROOM | {"terrain": [{"shape": DOOR["shape"], "cost": 1.5}]})}
    assert call("navigator.reachable", **nav, **ENDS) == {"reachable": True}
    shy = call("navigator.with_costs", **nav, terrain_costs={"0": None})
    assert call("navigator.reachable", **shy, **ENDS) == {"reachable": False}


def test_a_crowd_moves_as_in_python(call):
    nav = call.make("navigator", level=ROOM, radius=0.4)
    crowd, own = call.make("crowd", navigator=nav), fc.Crowd(fc.Navigator(fc.Level(ROOM["floor"], ROOM["walls"]), 0.4))
    for y in (1, 3, 5):
        assert call("crowd.add", crowd=crowd, position=[1, y], speed=4) == {"agent": own.add((1, y), speed=4)}
    call("crowd.send", crowd=crowd, agents=[0, 1.0], goal=[18, 2])
    own.send([0, 1], (18, 2))
    own.set_goal(2, (18, 8))
    for frame in range(120):
        state = call("crowd.step", crowd=crowd, dt=0.1, goals=None if frame else {"2": [18, 8]})
        own.step(0.1)
        assert state["positions"] == own.positions.tolist()
    assert state["arrived"] == [True] * 3
    moved = [[1, 1], [1, 3], [1, 5]]
    state = call("crowd.steer", crowd=crowd, dt=0.1, positions=moved, goals={"0": [5, 1]})
    assert state["positions"] == moved
    assert state["velocities"][0][0] > 3
    unlimited = json.dumps(request("crowd.configure", {"crowd": crowd, "agent": 0, "acceleration": math.inf}))
    assert json.loads(call.exchange(unlimited.replace("Infinity", "1e999")))["result"] == {}


def test_an_analysis_is_that_of_python(call):
    analysis = {"analysis": call.make("analysis", navigator=call.make("navigator", level="keep", radius=0.4))}
    own = fc.Analysis(fc.Navigator(fc.load_level("keep"), 0.4))
    chokepoints = call("analysis.chokepoints", **analysis)["chokepoints"]
    assert [each["width"] for each in chokepoints] == [each.width for each in own.chokepoints] != []
    assert call("analysis.best_spots", **analysis, use="ambush")["points"] == own.best_spots("ambush").tolist()
    query = {"around": [48, 30], "within": 15, "weights": {"hidden": 2, "near": 1}, "count": 3}
    found = call("analysis.positions", **analysis, **query, threats=[{"position": [52, 30], "range": 20}])["positions"]
    wanted = own.positions(**query, threats=[fc.Player((52, 30), range=20)])
    assert [each["point"] for each in found] == as_json([each.point for each in wanted]) != []


def test_a_squad_acts_as_in_python(call):
    settings = {"skill": "normal", "speed": 4, "sight_range": 15}
    squad = call.make("squad", navigator=call.make("navigator", level="keep", radius=0.4), seed=3.0, **settings)
    own = fc.Squad(fc.Navigator(fc.load_level("keep"), 0.4), seed=3, **settings)
    bots, said = {"ann": {"position": [48, 30]}, "bob": {"position": [54, 30], "facing": [1, 0]}}, []
    for frame in range(200):
        news = {"enemies": {"thief": [23, 30], "ghost": None}, "noises": [[[23, 30], 40]] * (frame == 5)}
        result = call("squad.update", squad=squad, dt=0.1, bots=bots, **news)
        intents = own.update(0.1, {key: fc.Player(**bot) for key, bot in bots.items()}, **news)
        assert result["intents"] == as_json({key: intent._asdict() for key, intent in intents.items()})
        for key, intent in intents.items():
            bots[key] = as_json(
                {"position": bots[key]["position"] + 0.1 * np.array(intent.velocity), "facing": intent.facing}
            )
        said += [alert["kind"] for alert in result["alerts"]]
    assert said.index("suspicious") < said.index("spotted")
    assert call("squad.belief", squad=squad, enemy="thief")["points"] == own.belief("thief")[0].tolist()


@pytest.mark.parametrize("text", [CAMPER, "\ufeff" + CAMPER.replace("\n", "\r\n")])
def test_a_team_is_sent_as_text(call, text):
    squad = call.make("squad", navigator=call.make("navigator", level=ROOM), team=text)
    assert call("squad.update", squad=squad, dt=0.1, bots={"a": [1, 1]})["intents"]["a"]["rule"] == "wait"


def test_a_client_can_name_no_file_and_run_no_python(call, tmp_path, monkeypatch):
    """Each file is there and is good, so only the refusal keeps it from being read."""
    monkeypatch.chdir(tmp_path)
    fc.load_level("keep").save("mine.geojson")
    for name in ("mine.toml", "mine", "a=b.toml"):
        (tmp_path / name).write_text(CAMPER)
    (tmp_path / "settings.toml").write_text("speed = 3")
    for name in ("mine.py", "a=b.py"):
        (tmp_path / name).write_text("open('ran', 'w').close()")
    nav = call.make("navigator", level=ROOM)
    for level in ("mine.geojson", str(tmp_path / "mine.geojson"), {"floor": "mine.geojson"}, {"grid": "mine.geojson"}):
        with pytest.raises(RefusedError, match="-32602"):
            call("navigator.create", level=level)
    names = ["mine.toml", "mine", str(tmp_path / "mine.toml"), "mine.py", "mine.py:Mine", "a=b.toml", "a=b.py:Mine"]
    for team in [*names, *(f"extends = '{name}'" for name in [*names, "../teams/sentry", "sentry.toml"])]:
        with pytest.raises(RefusedError, match=r"reads no files|only a bundled team|-32602: team"):
            call("squad.create", navigator=nav, team=team)
    with pytest.raises(RefusedError, match="-32602: team"):
        call("squad.create", navigator=nav, team=CAMPER + """when = "open('ran', 'w')"\n""")
    for option in ({"settings": "settings.toml"}, {"settings": {"settings": "settings.toml"}}, {"record": True}):
        with pytest.raises(RefusedError, match="-32602"):
            call("squad.create", navigator=nav, **option)
    assert not (tmp_path / "ran").exists()


def star(points):
    """Nearly every side crosses nearly every other."""
    angles = 2 * math.pi * (points // 2) / points * np.arange(points)
    return (100 * np.column_stack([np.cos(angles), np.sin(angles)])).tolist()


def test_what_a_client_may_build_is_limited():
    call = in_process(
        objects=4, vertices=2000, cells=10_000, changes=2, agents=2, meshes=2, markers=3, bots=2, points=5
    )

    def refused(limit, method, **params):
        with pytest.raises(RefusedError, match=f"-32000: .* the limit '{limit}'"):
            call(method, **params)

    refused("vertices", "navigator.create", level={"floor": [[k, k % 2] for k in range(2001)]})
    refused("vertices", "navigator.create", level={"floor": star(1001)})
    refused("vertices", "navigator.create", level={"grid": (np.indices((90, 90)).sum(axis=0) % 2).tolist()})
    refused("cells", "navigator.create", level={"grid": [[1] * 101] * 100})
    refused("cells", "navigator.create", level="random:1:200x200")
    refused("markers", "navigator.create", level=ROOM | {"spawns": {"red": [[1, 1]] * 2}, "zones": [[1, 1]] * 2})
    refused("markers", "navigator.create", level=to_geojson(fc.Level(ROOM["floor"], zones=[(1, k) for k in range(4)])))
    vast = call.make("navigator", level={"floor": [[0, 0], [4000, 0], [0, 4000]]})
    refused("area", "analysis.create", navigator=vast)
    refused("area", "squad.create", navigator=vast)
    call("navigator.close", navigator=vast)
    nav = {"navigator": call.make("navigator", level=ROOM, radius=0.4)}
    refused("points", "navigator.paths", **nav, starts=[[1, 1]] * 6, goals=[[2, 2]])
    refused("points", "navigator.random_points", **nav, count=6)
    refused("vertices", "navigator.add_obstacle", **nav, shape=star(1001))
    call("navigator.add_obstacle", **nav, shape=CRATE)
    call("navigator.add_link", **nav, start=[8, 1], end=[12, 1])
    refused("changes", "navigator.add_link", **nav, start=[8, 2], end=[12, 2])
    refused("changes", "navigator.add_terrain", **nav, shape=CRATE, cost=2)
    crowd = call.make("crowd", **nav)
    call("crowd.add", crowd=crowd, position=[1, 1], speed=1, radius=0.2)
    refused("meshes", "crowd.add", crowd=crowd, position=[1, 1], speed=1, radius=0.3)
    refused("meshes", "navigator.with_radius", **nav, radius=0.3)
    refused("meshes", "squad.create", **nav, bot_radius=1)
    call("crowd.add", crowd=crowd, position=[5, 1], speed=1)
    refused("agents", "crowd.add", crowd=crowd, position=[1, 1], speed=1)
    refused("bots", "squad.update", squad=call.make("squad", **nav), dt=0.1, bots=dict.fromkeys("abc", (1, 1)))
    call.make("crowd", **nav)
    refused("objects", "crowd.create", **nav)
    call("crowd.close", crowd=crowd)
    assert call.make("crowd", **nav) != crowd
    with pytest.raises(RefusedError, match="near the limit 'megabytes'"):
        in_process(megabytes=20)("navigator.create", level=ROOM)


GOOD = {
    **ENDS,
    **dict.fromkeys(("point", "position", "around", "end", "velocity"), (5, 8)),
    **dict.fromkeys(("starts", "goals", "ends", "route"), ((1, 1), (5, 8))),
    **{"level": ROOM, "radius": 0.4, "shape": CRATE, "cost": 2, "name": "gate", "count": 2, "within": 5, "dt": 0.1},
    **{"speed": 3, "agent": 0, "leader": 1, "agents": [0], "group": "a", "other": "b", "use": "cover", "handle": 0},
    **{"weights": {"near": 1}, "bots": {"a": [1, 1]}, "enemy": "thief", "kind": "jump", "link": "over"},
}


def in_space(value):
    """The same JSON, with a height for each point."""
    if isinstance(value, dict):
        return {key: in_space(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [*value, 0] if len(value) == 2 and np.isscalar(value[0]) else list(map(in_space, value))
    return value


@pytest.mark.parametrize("is_scene", [False, True], ids=["flat", "scene"])
@pytest.mark.parametrize("kind", ["navigator", "crowd", "analysis", "squad"])
def test_any_odd_value_of_any_parameter_gets_an_answer_or_a_clear_error(call, kind, is_scene):
    good, level, markers = dict(GOOD), ROOM, {"doors": [DOOR], "links": [LINK]}
    if is_scene:
        good, markers = in_space(GOOD), in_space(markers)
        level = {"triangles": slab(0, 0, 20, 10, 0).tolist(), "up": "z", "cell": 0.25}
    good["navigator"] = call.make("navigator", level=level | markers, radius=0.4)
    if kind != "navigator":
        good[kind] = call.make(kind, navigator=good["navigator"])
    for position in good["starts"] * (kind == "crowd"):
        call("crowd.add", crowd=good[kind], position=position, speed=1)
    if kind == "squad":
        call("squad.update", squad=good[kind], dt=0.1, bots=good["bots"], enemies={"thief": None})
    faults = []
    methods = {
        name: f for name, f in all_methods(ServiceLimits()).items() if name.startswith(kind) and "close" not in name
    }
    for name in sorted(methods, key=lambda name: name.endswith("remove") - name.endswith("belief")):
        parameters = methods[name].__signature__.parameters
        needed = {key: good[key] for key, each in parameters.items() if each.default is each.empty and key != "others"}
        for key, value in [(kind, good[kind])][: kind in needed] + [(key, odd) for key in parameters for odd in ODD]:
            try:
                result = call(name, **needed | {key: value})
            except RefusedError as error:
                is_good = value == good[kind] and not name.endswith(("remove", "crossing", *["polygon"] * is_scene))
                faults += [(name, key, value, str(error))] * (is_good or str(error).startswith("-32603"))
            else:
                if kind in result:
                    call(f"{kind}.close", **{kind: result[kind]})
    assert faults == []


def test_a_damaged_level_gets_a_clear_error(call):
    markers = {"bases": {"red": [1, 1]}, "spawns": {"red": [[1, 1]]}, "flag": [1, 1], "items": [["health", [1, 1]]]}
    shapes = {"terrain": [{"shape": CRATE, "cost": 2}], "low_walls": [{"shape": CRATE, "height": 1}], "pits": [CRATE]}
    parts = ROOM | markers | shapes | {"doors": [DOOR], "links": [LINK], "name": "a", "scale": 1, "zones": [[1, 1]]}
    levels = [ROOM | each for key, value in parts.items() for each in damaged({key: value})]
    levels += damaged({"grid": [[1, 1]], "costs": [[1, 2]], "cell_size": 1})
    levels += damaged(
        {
            "type": "FeatureCollection",
            "features": [
                {"type": "Feature", "properties": {}, "geometry": {"type": "Polygon", "coordinates": [CRATE]}}
            ],
        }
    )
    assert levels_that_fault(call, levels) == []
