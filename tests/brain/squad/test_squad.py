"""A squad in a small game of the tests' own."""

import copy
import math
import pickle

import numpy as np
import pytest
import shapely
from support.matches import degrees_between, rule, team_file
from support.stealth import Guards

import fieldcraft as fc

FLOOR, WALL = shapely.box(0, 0, 60, 30), shapely.box(29, 0, 31, 24)
HALL = fc.Level(FLOOR, [WALL])
SENSES = {"speed": 4, "sight_range": 15, "view_angle": 100}
FAR = {"thief": fc.Player((55, 3))}


def guards(team="sentry", positions=None, level=HALL, **more):
    return Guards(fc.Squad(fc.Navigator(level, 0.4), team, **SENSES | more), positions or {"ann": (5, 5)})


def test_a_guard_sees_within_its_cone_and_range_and_not_through_walls():
    for thief, seen in [((35, 5), False), ((25, 12), True), ((14, 5), False), ((20, 21), False)]:
        intent = guards(positions={"ann": (18, 5)}).frame(0.1, {"thief": fc.Player(thief)})["ann"]
        assert (intent.awareness == 1) == seen


def test_a_sentry_goes_from_patrol_to_suspicion_to_a_fight_and_back():
    game = guards(positions={"ann": (24, 20), "bob": (5, 5)}, routes={"round": [(24, 20), (5, 20), (5, 5)]})
    thief = {"thief": fc.Player((36, 20))}
    game.play(1, thief)
    assert {intent.rule for intent in game.intents.values()} == {"patrol"}
    game.frame(0.1, thief, [((36, 20), 25)])
    game.play(12, thief)
    assert game.said("ann")[:2] == ["suspicious", "investigating"]
    assert {"spotted", "calling"} <= set(game.said("ann"))
    assert "suspicious" not in game.said("bob")  # out of earshot, but it comes when it is called
    assert [intent.shoot for intent in game.intents.values()] == ["thief", "thief"]
    game.alerts.clear()
    game.play(70, {"thief": None})
    assert {"lost", "searching", "giving_up"} <= set(game.said("ann"))
    assert {intent.rule for intent in game.intents.values()} == {"patrol"}


@pytest.mark.parametrize(("carries", "heard"), [(20, False), (55, True)])
def test_a_noise_carries_on_foot(carries, heard):
    game = guards(positions={"ann": (25, 3)})
    game.frame(0.01, FAR)
    game.frame(0.01, FAR, [((35, 3), carries)])  # between two ticks
    game.play(0.2, FAR, 0.01)
    assert ("suspicious" in game.said("ann")) == heard
    points, chances = game.squad.belief("thief")
    assert (chances[np.linalg.norm(points - (35, 3), axis=1) < 4].sum() > 0.9) == heard


@pytest.mark.parametrize("team", ["sentry", "soldier", "veteran"])
def test_moving_an_unseen_enemy_changes_no_intent(team):
    level = fc.Level(FLOOR, [WALL, shapely.box(45, 0, 60, 12) - shapely.box(46, 1, 59, 11)])
    games = [guards(team, {"ann": (5, 5), "bob": (9, 9)}, level, seed=2) for _ in range(2)]
    for frame in range(900):
        noises, seen = [((20, 20), 30)] * (frame == 40), fc.Player((25, 27 - frame / 100))
        hidden = fc.Player((50, 5)), fc.Player((47 + frame % 11, 2 + frame % 7), facing=(0, 1), health=0.3)
        first, second = (game.frame(1 / 30, {"a": seen, "b": b}, noises) for game, b in zip(games, hidden, strict=True))
        assert first == second
    assert "spotted" in games[0].said("ann") + games[0].said("bob")


@pytest.mark.parametrize("frames", [[1 / 30], [1 / 60], [1 / 144], [0.004, 0.05, 0.011, 0.033], [0.25]])
def test_it_behaves_alike_at_any_frame_rate(frames):
    def spotted_at(frames):
        game = guards(routes={"round": [(5, 5), (25, 5), (40, 27), (50, 5)]}, skill="normal")
        while "spotted" not in game.said("ann"):
            for dt in frames:
                intent = game.frame(dt, {"thief": fc.Player((52, 2))})["ann"]
                assert math.hypot(*intent.velocity) <= 4 + 1e-9
                assert HALL.walkable.buffer(-0.25).contains(shapely.Point(game.positions["ann"]))
        return game.time

    assert spotted_at(frames) == pytest.approx(spotted_at([0.1]), abs=0.4 + 4 * max(frames))


@pytest.mark.parametrize("team", ["rookie", "regular", "brawler"])
@pytest.mark.parametrize("combat", ["classic", "tactical"])
def test_fed_the_percepts_of_a_match_it_gives_the_decisions_of_that_match(team, combat, tmp_path):
    """Each bot's own lot differs between the two, so the one rule of `regular` that reads it is left out."""
    team = team_file(tmp_path, f'extends = "{team}"\n' + 'remove = ["stand and fire"]' * (team == "regular"))
    match, level = fc.Match("keep", team, "rookie", seed=3, combat=combat), fc.load_level("keep")
    squad, compared = fc.Squad(fc.Navigator(level, 0.4), team, combat=combat), set()
    while not match.done:
        players = [
            fc.Player(at, facing=facing, health=health / 100)
            for at, facing, health in zip(match.positions, match.facings, match.health, strict=True)
        ]
        hits = [(shot.target if shot.damage else None, shot.bot) for shot in match.shots if shot.bot >= 5]
        more = {"hits": hits, "places": {"flag": match.flag}, "carrier": match.carrier}
        intents = squad.update(0.1, dict(enumerate(players[:5])), dict(enumerate(players[5:], 5)), **more)
        living = np.flatnonzero(match.alive[:5]).tolist()
        match.step()
        assert [intents[bot].rule for bot in living] == [match.rules[bot] for bot in living]
        compared |= {intents[bot].rule for bot in living}
    assert len(compared) >= 2


def test_bots_and_enemies_come_and_go_in_any_numbers():
    game, lots = guards("soldier", {"ann": (5, 5)}, record=True), np.random.default_rng(0)
    for frame in range(400):
        if frame % 9 == 0:
            keys = lots.choice(12, lots.integers(8), replace=False).tolist()
            game.positions = {key: game.positions.get(key, lots.uniform(1, 28, 2)) for key in keys}
            enemies = {
                ("foe", k): fc.Player(lots.uniform(1, 28, 2)) for k in range(lots.integers(6)) if lots.random() < 0.7
            }
        intents = game.frame(0.04, enemies)
        assert intents.keys() == game.positions.keys()
        assert {intent.shoot for intent in intents.values()} <= {None, *enemies}
    recording = fc.Replay(game.squad)._recording
    assert recording.ticks == 159
    assert {"7", "('foe', 0)"} <= set(recording.header["names"])


def test_the_game_can_do_the_seeing():
    game, thief = guards(positions={"ann": (25, 3)}), {"thief": fc.Player((34, 3))}
    game.play(0.5, thief, sightings={"ann": ["thief"]})
    assert game.intents["ann"].shoot == "thief"
    game = guards()
    game.play(0.5, {"thief": fc.Player((9, 5))}, sightings={})
    assert game.alerts == []


def test_a_hit_gives_the_shooter_away():
    game, thief = guards(positions={"ann": (15, 5)}), {"thief": fc.Player((5, 5))}
    game.frame(0.1, thief, hits=[("ann", "thief")])
    assert np.array_equal(game.squad.belief("thief")[0], [(5, 5)])
    game.play(1.5, thief)
    assert game.intents["ann"].shoot == "thief"


def test_a_hit_may_name_somebody_whom_it_has_taken_out_of_the_game():
    game, thief = guards(positions={"ann": (15, 5), "bob": (15, 25)}), {"thief": fc.Player((5, 5))}
    game.frame(0.1, thief)
    del game.positions["ann"]
    game.frame(0.1, thief, hits=[("ann", "thief")])
    assert np.array_equal(game.squad.belief("thief")[0], [(5, 5)])
    with pytest.raises(fc.FieldcraftError, match="no bot 'ann'"):
        game.frame(0.1, thief, hits=[("ann", "thief")])


def test_keys_and_numbers_may_be_of_any_kind():
    squad = guards(variables={"alarm": np.float32(1)}, routes={"round": [(5, 5)]}).squad
    bots = {np.int64(3): np.array([5, 9], np.float32), (1, 2): (9, 9), frozenset(): (9, 5)}
    assert squad.update(np.float32(0.016), bots).keys() == bots.keys()


@pytest.mark.parametrize("skill", ["easy", "hard", None])
def test_a_sentry_says_once_that_it_gives_up(skill):
    game = guards(skill=skill)
    game.frame(0.1, {"thief": None}, [((15, 5), 30)])
    game.play(65, {"thief": None})
    assert game.said("ann") == ["suspicious", "investigating", "searching", "giving_up"]


def test_a_bot_that_dies_between_ticks_has_no_rule():
    squad = guards().squad
    rules = [squad.update(0.01, {"ann": fc.Player((5, 5), health=health)})["ann"].rule for health in (1, 0)]
    assert rules == ["patrol", None]


def test_a_bad_skill_is_named_in_its_own_words():
    with pytest.raises(fc.FieldcraftError, match=r"skill\['reaction'\] must be a number from 0 to 60"):
        guards(skill={"reaction": 100})


def test_guards_without_routes_patrol_from_the_first_frame():
    assert guards().frame(0.01)["ann"].rule == "patrol"


def test_rules_use_the_games_own_names(tmp_path):
    team = team_file(
        tmp_path,
        rule("heal", "move", "medkit", "health < 0.5 and medkit_distance < 99")
        + rule("snipe", "camp", "tower", "weapon == rifle", face="vault")
        + rule("rush", "move", "vault", "alarm")
        + rule("walk", "move", "beat"),
    )
    names = {"places": {"vault": (50, 5), "tower": (5, 25)}, "routes": {"beat": [(5, 5), (15, 5), (15, 15)]}}
    names |= {"items": {"medkit": [(12, 5), (25, 25)]}, "weapons": {"pistol": {}, "rifle": {"range": 40}}}
    game = guards(team, variables={"alarm": False}, **names)
    track = [game.frame(0.1) and game.positions["ann"] for _ in range(130)]
    assert all(min(math.dist(p, corner) for p in track[20:]) < 0.1 for corner in names["routes"]["beat"])
    game.play(20, variables={"alarm": {"ann": True}})
    assert game.positions["ann"] == pytest.approx((50, 5), abs=0.1)
    game.play(4, places={"vault": (50, 15)})
    assert game.positions["ann"] == pytest.approx((50, 15), abs=0.1)

    game.positions["ann"], game.players = (
        np.array((5.0, 5.0)),
        lambda: {"ann": fc.Player(game.positions["ann"], health=0.3)},
    )
    game.play(12, items={"medkit": [False, True]})
    assert game.positions["ann"] == pytest.approx((25, 25), abs=0.1)
    game.players = lambda: {"ann": fc.Player(game.positions["ann"], weapon="rifle")}
    game.play(9)
    assert degrees_between(game.facings["ann"], (50, 15) - game.positions["ann"]) < 1
    assert math.dist(game.positions["ann"], (5, 25)) < 1.6


def test_a_file_can_declare_the_games_names_and_still_play_a_match(tmp_path):
    text = 'extends = "rookie"\n[game]\nplaces = ["vault"]\nvariables = ["alarm"]\n' + rule(
        "a", "move", "vault", "not alarm"
    )
    match = fc.Match("keep", team_file(tmp_path, text))
    match.step()
    assert match.rules[0] == "run at the flag"
    assert guards(team_file(tmp_path, text), places={"vault": (9, 9)}).frame(0.1)["ann"].rule == "a"
    with pytest.raises(fc.FieldcraftError, match=r"line 5: .*'vault' is not a target"):
        guards(team_file(tmp_path, rule("a", "move", "vault")))


def test_a_better_skill_reacts_sooner_aims_truer_and_remembers_longer():
    def trial(skill):
        game, thief, errors = guards(skill=skill, speed=0.01), {"thief": fc.Player((15, 5))}, []
        while len(errors) < 40:
            if aim := game.frame(0.1, thief)["ann"].aim:
                errors.append(degrees_between(aim, (15, 5) - game.positions["ann"]))
        reaction, game.time = game.time, 0
        while game.frame(0.1, {"thief": None})["ann"].rule != "patrol":
            pass
        return reaction, max(errors), -game.time

    assert (np.diff([trial(skill) for skill in ("hard", "normal", "easy")], axis=0) > 0).all()
    assert trial({"aim": 0})[1] < 0.01


def test_doors_and_obstacles_follow_the_navigator(tmp_path):
    level = fc.Level(FLOOR, [WALL - shapely.box(28, 4, 32, 6)], doors=[fc.Door("gate", shapely.box(29, 4, 31, 6))])
    nav = fc.Navigator(level, 0.4)
    game = Guards(fc.Squad(nav, team_file(tmp_path, rule("go", "move", [40, 5])), **SENSES), {"ann": (20, 5)})
    nav.set_door("gate", True)
    assert game.frame(0.1, {"thief": (34, 5)})["ann"].awareness == 1
    nav.set_door("gate", False)
    assert game.frame(0.1, {"thief": (34, 5)})["ann"].awareness == 0
    game.play(2)
    crate = shapely.box(27, 23, 33, 28)
    nav.add_obstacle(crate)
    track = shapely.LineString([game.frame(0.1) and game.positions["ann"] for _ in range(150)])
    assert min(track.distance(crate), track.distance(WALL)) > 0.3
    assert game.positions["ann"] == pytest.approx((40, 5), abs=0.1)


@pytest.mark.parametrize("clone", [copy.copy, copy.deepcopy, lambda squad: pickle.loads(pickle.dumps(squad))])
def test_a_saved_squad_goes_on_as_it_would_have(clone):
    game = guards(positions={"ann": (24, 20), "bob": (5, 5)}, skill="easy")
    game.frame(0.1, FAR, [((40, 20), 60)])
    game.play(2.03, FAR, 0.07)
    twin = copy.copy(game)
    twin.squad, twin.positions, twin.facings, twin.alerts = (
        clone(game.squad),
        dict(game.positions),
        dict(game.facings),
        [],
    )
    assert all(game.frame(0.03, FAR) == twin.frame(0.03, FAR) for _ in range(700))
    assert "spotted" in twin.said("ann") + twin.said("bob")


def test_a_python_team_commands_a_squad():
    class Chaser(fc.Team):
        def on_trigger(self, view):
            for bot in view.allies:
                yield fc.Order(bot, "attack", bot.sees[0]) if bot.sees else fc.Order(bot, "move", (50, 5))

    game = guards(Chaser, {"ann": (5, 5), "bob": (5, 9)}, record=True)
    game.play(25, FAR, 0.05)
    assert [(intent.shoot, intent.rule) for intent in game.intents.values()] == [("thief", None)] * 2
    assert len(fc.Replay(game.squad)._recording.events("decision")["tick"]) >= 4


def test_a_bot_that_the_game_holds_back_knows_that_it_is_stuck(tmp_path):
    squad = guards(team_file(tmp_path, rule("stuck", "camp", "here", "is_stuck") + rule("go", "move", [20, 5]))).squad
    rules = [squad.update(0.1, {"ann": (5, 5)})["ann"].rule for _ in range(35)]
    assert rules.index("stuck") == pytest.approx(31, abs=2)


@pytest.mark.parametrize("place", [(29.2, 5), (28.9, 5), (-0.3, 7), (300, 300)])
def test_a_body_in_a_wall_is_led_out(place):
    game = guards(positions={"ann": place}, routes={"home": [(20, 5)]})
    game.play(4, {"thief": (30.5, 20)}, 0.02)
    assert math.dist(game.positions["ann"], (20, 5)) < max(0.1, math.dist(place, (20, 5)) - 14)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        *[({"dt": dt}, "dt") for dt in (0, -1, math.nan, math.inf, "0.1", 1e6)],
        ({"bots": {"ann": (math.nan, 3)}}, r"bots\['ann'\]"),
        ({"bots": [fc.Player((3, 3))]}, "bots must be a dict"),
        ({"enemies": {"new": fc.Player((3, 3), weapon="bow")}}, "no weapon 'bow'"),
        ({"noises": [((3, math.nan), 20)]}, "a noise"),
        ({"noises": [((3, 3), -1)]}, "a noise's metres"),
        ({"noises": ((3, 3), 20)}, "a noise|pair"),
        ({"hits": [("cat", "thief")]}, "no bot 'cat'"),
        ({"sightings": {"ann": ["ghost"]}}, "no enemy 'ghost'"),
        ({"variables": {"alarn": 1}}, "no variable 'alarn'.*alarm"),
        ({"variables": {"alarm": math.nan}}, "the variable 'alarm'"),
        ({"places": {"valt": (3, 3)}}, "no place 'valt'.*vault"),
        ({"items": {"medkit": [True]}}, "no item 'medkit'"),
        ({"carrier": "ann"}, "no place 'flag'"),
    ],
)
def test_bad_input_is_named_and_changes_nothing(change, message):
    game, twin = (guards(places={"vault": (9, 9)}, variables={"alarm": 0}) for _ in range(2))
    assert game.frame(0.1, FAR) == twin.frame(0.1, FAR)
    good = {"dt": 0.1, "bots": {"ann": (9, 9), "new": (3, 3)}, "enemies": FAR, "noises": [((5, 9), 30)]}
    with pytest.raises(fc.FieldcraftError, match=message):
        game.squad.update(**good | change)
    assert all(game.frame(0.1, FAR) == twin.frame(0.1, FAR) for _ in range(20))


def test_a_level_in_pixels_plays_as_it_does_in_metres():
    def spotted_at(scale):
        level = fc.Level(
            *(shapely.affinity.scale(shape, scale, scale, origin=(0, 0)) for shape in (FLOOR, WALL)), scale=scale
        )
        squad = fc.Squad(fc.Navigator(level, 0.4 * scale), routes={"a": [(50 * scale, 5 * scale)]}, **SENSES)
        game = Guards(squad, {"ann": (5 * scale, 5 * scale)})
        while not game.alerts:
            game.frame(0.05, {"thief": (55 * scale, 3 * scale)})
        return game.time

    assert spotted_at(32) == pytest.approx(spotted_at(1), abs=0.2)


def test_guards_without_routes_spread_out_and_go_on_after_a_noise_that_nobody_made():
    game, gaps = guards(positions={"ann": (5, 5), "bob": (7, 5)}), []
    game.frame(0.1, noises=[((9, 9), 20)])
    for _ in range(30):
        game.play(1)
        gaps.append(math.dist(*game.positions.values()))
    assert {intent.rule for intent in game.intents.values()} == {"patrol"}
    assert np.median(gaps) > 8
