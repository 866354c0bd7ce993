"""Doors, obstacles and terrain that change under a squad, against the Navigator's own answers."""

import copy
import math
import pickle

import numpy as np
import pytest
import shapely
from support.matches import rule, team_file
from support.stealth import Guards

import fieldcraft as fc
from fieldcraft.brain.distance_fields import distance_fields
from fieldcraft.brain.perception.vision import occluders_for
from fieldcraft.brain.squad import ground
from fieldcraft.navmesh.queries import cast_rays
from fieldcraft.tactics.spatial.scores import spots_at, walks_from

WALLS = [shapely.box(19.8, 0, 20.2, 20) - shapely.box(19, 4, 21, 6), shapely.box(6, 12, 12, 14)]
HOUSE = fc.Level(shapely.box(0, 0, 40, 20), WALLS, doors=[fc.Door("door", shapely.box(19.9, 4, 20.1, 6), open=True)])
SENSES = {"speed": 4, "sight_range": 15, "view_angle": 100}


def meddle(nav, lots, handles):
    """One change: the door, or a crate, a plank or some mud that comes or goes."""
    x, y, kind = *lots.uniform((0, 0), (38, 18)), lots.integers(6)
    if kind == 0:
        nav.set_door("door", not nav.door_is_open("door"))
    elif kind == 1 and handles:
        nav.remove(handles.pop(lots.integers(len(handles))))
    elif kind == 2:
        handles.append(nav.add_terrain(shapely.box(x, y, x + 4, y + 3), 2))
    else:
        width, height = lots.permutation([0.2, 7] if kind == 3 else lots.uniform(0.5, 3, 2))
        handles.append(nav.add_obstacle(shapely.box(x, y, x + width, y + height), stops_sight=bool(kind != 4)))


@pytest.mark.parametrize("seed", range(3))
def test_the_mended_spots_agree_with_the_navigator(seed):
    nav, lots, handles = fc.Navigator(HOUSE, 0.4), np.random.default_rng(seed), []
    squad = fc.Squad(nav, "commando", **SENSES, sight="raster")
    for _ in range(6):
        for _ in range(4):
            meddle(nav, lots, handles)
            squad.update(0.1 if lots.random() < 0.7 else 1e-6, {})
        squad.update(4, {})
        host, data = squad._host, squad._host.context.map_data
        graph, points = data.graph, np.column_stack([data.graph.spots["x"], data.graph.spots["y"]])
        assert np.allclose([nav.snap(p) for p in points], points, atol=1e-3)
        assert np.array_equal(cast_rays(data.walking, points)[0], graph.spots["face"])

        # No step is shorter than the true walk, and the spots are connected as the ground is.
        owners = np.repeat(np.arange(len(points)), graph.spots["end_step"] - graph.spots["first_step"])
        for a, (b, length) in zip(owners, graph.steps.tolist(), strict=True):
            assert length == math.inf if a == b else length >= math.dist(points[a], points[b]) - 1e-4
            if a < b and nav.raycast(points[a], points[b]):
                assert math.dist(points[a], points[b]) < length < 12
                assert nav.reachable(nav.snap(points[a]), nav.snap(points[b]))
        probes = nav.random_points(60, seed=seed)
        spots = spots_at(graph, data.walking, probes)
        walks = walks_from(graph, spots[0])[spots]
        assert (walks < math.inf).tolist() == [nav.reachable(probes[0], p) for p in probes]
        assert all(nav.path(p, points[spot], snap=True).length < 5 for p, spot in zip(probes, spots, strict=True))

        # What was left for later ticks has caught up.
        for eye in lots.integers(len(points), size=12):
            runs = graph.runs[graph.spots[eye]["first_run"] : graph.spots[eye]["end_run"]].tolist()
            seen = [k for k, p in enumerate(points) if math.dist(points[eye], p) <= 15]
            seen = {k for k in seen if nav.line_of_sight(points[eye], points[k])}
            assert len(seen ^ {k for first, end in runs for k in range(first, end)}) <= 1  # a ray may graze a corner
        fields = distance_fields(data.walking, host.state.board.places)[0]
        assert np.array_equal(host.context.guides[:, : fields.shape[1]], fields)
        assert np.array_equal(data.sight.opaque, occluders_for(HOUSE, nav._seeing(), host.settings).opaque)


def test_a_change_needs_no_new_analysis(monkeypatch):
    nav = fc.Navigator(HOUSE, 0.4)
    game = Guards(fc.Squad(nav, **SENSES), {"ann": (5, 5)})
    monkeypatch.delattr(ground, "analyse")
    nav.set_door("door", False)
    nav.add_obstacle(shapely.box(8, 4, 9, 6))
    assert game.frame(0.1, {"thief": (12, 5)})["ann"].awareness == 0


def test_a_door_stops_sight_and_steps_in_the_very_frame_that_it_shuts(tmp_path):
    nav, thief = fc.Navigator(HOUSE, 0.4), {"thief": (26, 5)}
    team = team_file(tmp_path, rule("go", "flee", [30, 5], shoot="visible_enemy", face=[30, 5]))
    game = Guards(fc.Squad(nav, team, **SENSES), {"ann": (15, 5)})
    while game.positions["ann"][0] < 19.35:
        game.frame(0.01, thief)
    assert game.intents["ann"].shoot == "thief"
    nav.set_door("door", False)
    for _ in range(100):
        assert game.frame(0.01, thief)["ann"].shoot is None
        assert game.positions["ann"][0] < 19.51
    nav.set_door("door", True)
    game.play(4, thief)
    assert game.positions["ann"] == pytest.approx((30, 5), abs=0.1)


@pytest.mark.parametrize("team", ["sentry", "commando"])
def test_neither_a_noise_nor_the_belief_passes_a_shut_door(team):
    nav = fc.Navigator(HOUSE, 0.4)
    game = Guards(fc.Squad(nav, team, places={"flag": (35, 5)}, **SENSES | {"sight_range": 2}), {"ann": (2, 18)})
    nav.set_door("door", False)
    game.frame(0.1, {"thief": None}, [((21, 5), 100)])
    assert game.alerts == []
    game.frame(0.1, {"thief": None}, [((19, 5), 100)])
    for _ in range(100):
        game.frame(0.1, {"thief": None})
        assert game.squad.belief("thief")[0][:, 0].max() < 20
    nav.set_door("door", True)
    game.frame(0.1, {"thief": None}, [((19, 5), 100)])
    game.play(4, {"thief": None})
    assert game.squad.belief("thief")[0][:, 0].max() > 22


def test_a_door_that_starts_shut_opens_a_room_to_patrol():
    level = fc.Level(HOUSE.floor, WALLS, doors=[fc.Door("door", shapely.box(19.9, 4, 20.1, 6), open=False)])
    nav = fc.Navigator(level, 0.4)
    game = Guards(fc.Squad(nav, **SENSES), {"ann": (5, 5)})
    assert max(game.frame(0.1) and game.positions["ann"][0] for _ in range(300)) < 20
    nav.set_door("door", True)
    assert max(game.frame(0.1) and game.positions["ann"][0] for _ in range(300)) > 22


@pytest.mark.parametrize("team", ["sentry", "veteran"])
def test_guards_keep_out_of_all_that_comes_and_a_saved_game_goes_on_the_same(team):
    nav = fc.Navigator(HOUSE, 0.4)
    squad = fc.Squad(nav, team, places={"flag": (35, 5), "base": (2, 2), "enemy_base": (38, 18)}, **SENSES)
    games = [(nav, Guards(squad, {"ann": (5, 5), "bob": (30, 9)}), np.random.default_rng(5), [])]
    for frame in range(600):
        if frame in (0, 151, 302):  # the last two are saved between a change and the next update
            games.append(copy.deepcopy(games[0]) if frame == 151 else pickle.loads(pickle.dumps(games[0])))
        for nav, game, lots, handles in games:
            before = dict(game.positions)
            game.frame(0.05, {"thief": (25, 18)}, [(lots.uniform(1, 19, 2), 40)] * (frame % 50 == 0))
            for key, p in before.items():
                if math.dist(p, nav.snap(p)) < 1e-9:
                    assert math.dist(game.positions[key], nav.snap(game.positions[key])) < 0.15
            if frame % 25 < 2:
                meddle(nav, lots, handles)
        assert all(game.intents == games[0][1].intents for _, game, _, _ in games)


def test_covering_all_the_floor_is_an_error_that_can_be_undone():
    nav = fc.Navigator(HOUSE, 0.4)
    squad, lid = fc.Squad(nav), nav.add_obstacle(shapely.box(-1, -1, 41, 21))
    with pytest.raises(fc.FieldcraftError):
        squad.update(0.1, {"ann": (5, 5)})
    nav.remove(lid)
    assert squad.update(0.1, {"ann": (5, 5)})["ann"].rule == "patrol"
