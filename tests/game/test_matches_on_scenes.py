import pickle

import numpy as np
import pytest
import shapely
from support.layered_paths import gaps_to_ground
from support.matches import of_kind, play, rule, team_file, teleport
from support.scenes import LIFT, box, bridge, bridge_geometry, building, building_geometry, scene_of, slab, y_up

import fieldcraft as fc
from benchmarks.peers.every_triangle import crosses_any
from fieldcraft.tactics.occluders import occluders_of

EYE = np.array([0, 0, 1.6])
TELEPORTER = fc.Link((38, 18, 0), (2, 10, 6), 1.0, kind="teleporter")


@pytest.fixture(scope="module")
def house():
    return building(max_drop=3.5, links=(LIFT, TELEPORTER))


def duel(scene, red, blue, **settings):
    match = fc.Match(scene, team_size=1, mode="deathmatch", items=False, view_angle=360, **settings)
    for bot, point in enumerate((red, blue)):
        teleport(match, bot, point)
        match.drive(bot)
    match.step()
    return match


@pytest.mark.parametrize("combat", ["classic", "tactical"])
def test_nobody_leaves_the_ground_but_by_a_link_or_shoots_through_it(house, combat):
    match = fc.Match(house, "commando", "veteran", mode="deathmatch", combat=combat, kill_limit=12, seed=3)
    triangles, feet, shots, stuck, alive, kinds = building_geometry(), [], 0, 0, 0, set()
    while not match.done:
        before, was_afoot = match.positions, match.alive & ~match.crossing
        match.step()
        afoot, now = match.alive & ~match.crossing, match.positions
        feet += list(now[afoot])
        assert np.abs(now - before)[afoot & was_afoot, 2].max(initial=0) < 0.9
        eyes = now + np.outer(np.where(match.crouching, 0.9, 1.6), (0, 0, 1))
        for shot in match.shots:
            if (match.alive | was_afoot)[[shot.bot, shot.target]].all():  # whoever dies on a link lies at its start
                assert not crosses_any(triangles, eyes[shot.bot], eyes[shot.target])
        bots = match._engine.world.bots
        shots, stuck, alive = shots + len(match.shots), stuck + bots["stuck"][match.alive].sum(), alive + afoot.sum()
        kinds |= set(bots["crossing"].tolist())
    assert match.result.reason == "kill_limit"
    assert np.abs(gaps_to_ground(triangles, np.array(feet[::7]))).max() < 0.3
    assert {round(z / 3) for _, _, z in feet} == {0, 1, 2}
    assert shots > 50
    assert len(kinds) > 2
    assert stuck <= 0.005 * alive


def test_sight_agrees_with_a_test_of_every_triangle(house):
    match, triangles = duel(house, (5, 5, 0), (9, 5, 0)), building_geometry()
    seen = []
    for a, b in fc.Navigator(house, 0.4).random_points(400, seed=1).reshape(-1, 2, 3):
        for bot, point in enumerate((a, b)):
            teleport(match, bot, point)
        match.step()
        a, b = match.positions + EYE
        seen.append(np.linalg.norm(a - b) <= 40 and not crosses_any(triangles, a, b))
        assert match.sight[0, 1] == match.sight[1, 0] == seen[-1]
    assert 20 < sum(seen) < 180


def test_high_ground_sees_over_a_wall():
    scene = scene_of(bridge_geometry(), box(5, 15, 0, 25, 15.3, 2.0))
    assert duel(scene, (15, 11.4, 3), (15, 19, 0)).sight[0, 1]
    assert not duel(scene, (15, 11.4, 0), (15, 19, 0)).sight[0, 1]


@pytest.mark.parametrize("mode", ["ctf", "deathmatch", "hill"])
def test_every_mode_is_played_out_with_markers_placed(house, mode):
    match = fc.Match(house, "soldier", "regular", mode=mode, time_limit=120)
    nav = fc.Navigator(house, 0.4)
    places = [*match.bases.values(), *match.zones, *(item.position for item in match.items)]
    assert all(nav.reachable(a, b) for a in places for b in places)
    result = match.run()
    assert result.winner is not None
    assert match.kills.sum() > 0
    assert mode != "hill" or max(match.scores.values()) > 0


def test_a_match_is_the_same_whichever_axis_is_up():
    scenes = bridge(), scene_of(y_up(bridge_geometry()), up="y")
    upright, turned = (fc.Match(scene, "commando", "soldier", mode="deathmatch", seed=2) for scene in scenes)
    events = [play(match, 150) for match in (upright, turned)]
    assert len(of_kind(events[0], "shot")) > 5
    assert np.array_equal(y_up([event.position for event in events[0]]), [event.position for event in events[1]])
    assert np.array_equal(y_up(upright.positions), turned.positions)
    assert np.array_equal(y_up(upright.facings), turned.facings)
    assert np.array_equal(y_up(upright.bases["red"]), turned.bases["red"])


def test_a_bot_goes_to_the_storey_that_it_is_sent_to(tmp_path):
    match = duel(bridge(), (1, 1, 0), (29, 19, 0), shoot_range=0.1)
    for goal in ((15, 10, 3), (15, 10, 0)):
        match.order(0, "move", goal)
        play(match, 100)
        assert match.positions[0] == pytest.approx(goal, abs=0.1)
    with pytest.raises(fc.FieldcraftError, match=r"\(x, y, z\)"):
        match.order(0, "move", (15, 10))
    with pytest.raises(fc.FieldcraftError, match=r"\(x, y, z\)"):
        fc.Match(bridge(), team_file(tmp_path, rule("go", "move", [15, 10])))
    ruled = fc.Match(
        bridge(), team_file(tmp_path, rule("go", "move", [15, 10, 3])), team_size=1, shoot_range=0.1, mode="hill"
    )
    ruled.drive(1)
    play(ruled, 100)
    assert ruled.positions[0] == pytest.approx((15, 10, 3), abs=0.1)


def test_a_bot_on_a_lift_can_be_shot(house):
    match = duel(house, LIFT.start, (38, 10, 0), max_health=1e4, shot_interval=0.1)
    match.order(0, "move", np.subtract(LIFT.end, (1, 0, 0)))
    match.drive(1, face=(-1, 0, 0), shoot=True)
    heights = []
    for _ in range(40):
        match.step()
        heights += [match.positions[0, 2] for shot in match.shots if shot.damage and match.crossing[0]]
    assert any(1 < z < 5 for z in heights)
    assert match.positions[0, 2] == pytest.approx(LIFT.end[2], abs=0.1)


def test_a_driven_bot_walks_off_a_ledge(house):
    match = duel(house, (28, 3, 3), (2, 10, 6))
    match.drive(0, move=(1, 0, 0))
    play(match, 25)
    assert match.positions[0, 2] == pytest.approx(0, abs=0.1)
    teleport(match, 0, (21, 6, 3))
    play(match, 25)
    assert match.positions[0] == pytest.approx((21.4, 6, 3), abs=0.2)


def test_a_copy_and_a_pickle_go_on_alike(house):
    match = fc.Match(house, "commando", "soldier", mode="deathmatch", time_limit=30)
    while not match.crossing.any():
        match.step()
    assert pickle.loads(pickle.dumps(match)).run() == match.copy().run() == match.run()


def test_a_flat_match_crosses_between_islands():
    islands = shapely.MultiPolygon([shapely.box(0, 0, 20, 20), shapely.box(30, 0, 50, 20)])
    links = [fc.Link((19, 3), (31, 3), kind="jump"), fc.Link((31, 17), (19, 17), 1.0, kind="teleporter")]
    level = fc.Level(islands, links=links, bases={"red": (2, 10), "blue": (48, 10)}, flag=(40, 10))
    match = fc.Match(level, team_size=1)
    match.drive(1)
    match.order(0, "move", "flag")
    while match.carrier is None:
        match.step()
    match.order(0, "move", "base")
    assert (match.run().winner, match.result.reason, match.positions.shape) == ("red", "capture", (2, 2))


def test_markers_that_cannot_be_reached_are_named():
    parts = bridge_geometry(), slab(40, 0, 44, 4, 0)
    with pytest.raises(fc.FieldcraftError, match=r"no way leads to the flag at \(42, 2, 0\)"):
        fc.Match(scene_of(*parts, flag=(42, 2, 0), bases={"red": (1, 1, 0), "blue": (29, 19, 0)}))
    scene = scene_of(*parts, items=[("health", (42, 2, 0)), ("rifle", (15, 10, 3))])
    with pytest.warns(UserWarning, match=r"left out: the health at \(42, 2, 0\)"):
        match = fc.Match(scene, mode="deathmatch")
    assert [(item.kind, item.position) for item in match.items] == [("rifle", (15, 10, 3))]


def test_an_item_is_not_taken_from_the_storey_below():
    match = fc.Match(
        scene_of(bridge_geometry(), items=[("rifle", (15, 10, 3))]), team_size=1, mode="deathmatch", shoot_range=0.1
    )
    match.drive(1)
    teleport(match, 0, (15, 3, 0))
    for z, weapon in ((0, "sidearm"), (3, "rifle")):
        match.order(0, "move", (15, 10, z))
        play(match, 100)
        assert match.weapons[0] == weapon


@pytest.mark.parametrize("is_open", [True, False])
def test_a_shut_door_stops_bodies_and_sight_on_its_own_storey(is_open):
    scene = scene_of(bridge_geometry(), doors=[fc.Door("gate", [(15, 7.5, 3), (15, 12.5, 3)], open=is_open)])
    assert duel(scene, (12, 10, 0), (18, 10, 0)).sight[0, 1]
    match = duel(scene, (12, 10, 3), (18, 10, 3), shoot_range=0.1)
    assert match.sight[0, 1] == is_open
    match.drive(0, move=(1, 0, 0))
    play(match, 9)
    assert (match.positions[0, 0] > 15) == is_open


def test_noise_comes_through_a_link_and_not_through_a_floor():
    class Listener(fc.Team):
        heard = False

        def on_tick(self, view):
            self.heard |= bool(view.noises)

    for links in ((), (fc.Link((2, 10, 6), (2, 10, 3), 2.0, two_way=True, kind="ladder"),)):
        match = fc.Match(building(links=links), team := Listener(), team_size=1, mode="deathmatch", step_noise=14)
        teleport(match, 0, (3, 10, 3))
        teleport(match, 1, (4, 8, 6))
        match.drive(1, move=(0, 1, 0))
        play(match, 7)
        assert team.heard == bool(links)


def test_a_raster_is_refused():
    with pytest.raises(fc.FieldcraftError, match="storeys"):
        fc.Match(bridge(), sight="raster")


@pytest.mark.parametrize("stray", [(30, 15, 0), (34, 12, 0), (24, 20, 0)])
def test_a_placed_flag_gives_no_spawn_a_head_start(stray):
    spawns = {"red": [(3, 15, 0), stray], "blue": [(57, 15, 0), (57, 18, 0)]}
    bases = {"red": (2, 15, 0), "blue": (58, 15, 0)}
    match = fc.Match(scene_of(slab(0, 0, 60, 90, 0), cell=0.25, spawns=spawns, bases=bases), team_size=2)
    red, blue = np.linalg.norm(match.positions - match.flag, axis=1).reshape(2, 2).min(axis=1)
    assert red > 12
    assert blue < 2 * red


def test_a_flag_dropped_on_a_lift_can_be_fetched():
    scene = building(links=(LIFT,), flag=(27, 10, 6))
    match = fc.Match(scene, team_size=2, view_angle=360, min_damage=500, max_damage=500)
    for bot, point in enumerate([(27, 10, 6), (2, 10, 0), (38, 10, 0), (38, 18, 0)]):
        teleport(match, bot, point)
        match.drive(bot)
    match.order(0, "move", np.add(LIFT.start, (1, 0, 0)))
    while match.positions[0, 2] > 3 and not match.done:
        match.step()
    assert (match.carrier, match.crossing[0]) == (0, True)
    match.drive(2, face=(-1, 0, 0), shoot=True)
    play(match, 3)
    assert match.carrier is None
    match.drive(2)
    match.order(1, "move", "flag")
    while match.carrier is None and not match.done:
        match.step()
    assert match.carrier == 1


def test_a_refusal_names_what_to_change(house):
    with pytest.raises(fc.FieldcraftError, match=r"flag_position must be a point \(x, y, z\)"):
        fc.Match(house, flag_position=(35, 10))
    with pytest.raises(fc.FieldcraftError, match=r"out of reach of the flag.*too small"):
        fc.Match(scene_of(slab(0, 0, 3, 3, 0)), team_size=1)


@pytest.mark.parametrize(("standing", "crouching"), [(0.5, 0.9), (1.6, 4.0), (5.0, 0.9)])
def test_eyes_stay_under_the_ceiling_and_never_rise_in_a_crouch(house, standing, crouching):
    sight = occluders_of(house, None, standing, crouching)
    assert sight.crouched_eye <= sight.eye < house.height
