"""Observations against a slow, obvious version, and what they must not show."""

import copy
import math

import numpy as np
import pytest
import shapely
from support.envs import YARD, follow, named, same, sampler
from support.matches import teleport

import fieldcraft as fc
from fieldcraft.env import commands, observation_names, observe, parallel_env
from fieldcraft.env.acting import decode_side
from fieldcraft.env.observing import observe_side
from fieldcraft.env.stepping import TO_REPORT
from fieldcraft.game.simulation.tick import run_ticks

POWERS = {"sidearm": 1, "rifle": 2, "shotgun": 3, "railgun": 4 / 2.4}


def views(level, team, every, **settings):
    """What a side with nothing but a rule file's orders would be shown, now and then through a match."""
    seen = []

    class Watcher(fc.Team):
        def on_tick(self, view):
            if view.tick % every == 0:
                seen.append(view)
            for bot in view.allies:
                goal = "item" if view.phase == "deathmatch" else "base" if bot.carrying else "flag"
                yield fc.Order(bot, "attack", bot.sees[0]) if bot.sees else fc.Order(bot, "move", goal)

    for seed in range(2):
        fc.Match(level, *(Watcher, team)[:: 1 - 2 * seed], team_size=3, seed=seed, **settings).run()
    return seen


def slowly(view, me):
    """The features that can be worked out from the public face of a view."""
    bot, metre = view.allies[me], view.level.scale
    ours = view.carrier in [ally.number for ally in view.allies]
    expected = {
        "match.time_left": 1 - view.time / view.settings["time_limit"],
        "match.we_have_flag": ours,
        "match.they_have_flag": view.carrier is not None and not ours,
        "match.flag_dropped": view.phase == "dropped",
        "self.alive": bot.alive,
    }
    if not bot.alive:
        return expected | {name: 0 for name in observation_names(3)[6:] if name != "self.respawn_wait"}

    def add(group, **values):
        expected.update({f"{group}.{name}": value for name, value in values.items()})

    def add_bearing(group, point):
        offset = (complex(*point) - complex(*bot.position)) / complex(*bot.facing)
        way = offset / (abs(offset) or 1)
        add(group, ahead=way.real, left=way.imag, nearness=20 / (20 + abs(offset) / metre))

    def add_bot(group, other):
        add(group, alive=1, health=other.health / 200, firepower=POWERS[other.weapon] / 3, carrying=other.carrying)
        if other is not bot and other.position:
            facing = complex(*other.facing or (0, 0)) / complex(*bot.facing)
            add_bearing(group, other.position), add(group, facing_ahead=facing.real, facing_left=facing.imag)

    def away(other):
        return math.dist(other.position or bot.position, bot.position)

    add_bot("self", bot)
    add("self", in_combat=bot.in_combat, adrenaline=bot.adrenaline / 100, boosted=bot.boosted, respawn_wait=0)
    if view.phase != "deathmatch":
        add_bearing("flag", view.flag)
    for k, ally in enumerate(sorted((ally for ally in view.allies if ally.alive and ally is not bot), key=away)):
        add_bot(f"ally_{k}", ally), add(f"ally_{k}", in_combat=ally.in_combat)
    for k, enemy in enumerate(sorted((e for e in view.enemies if e.alive), key=lambda e: (e.seen_ago, away(e)))):
        add_bot(f"enemy_{k}", enemy), add(f"enemy_{k}", news=1 / (1 + enemy.seen_ago), visible=enemy.number in bot.sees)
        if bot.weapon == "sidearm":
            add(f"enemy_{k}", in_range=enemy.position is not None and away(enemy) <= 25 * metre)
    empty = [name for name in observation_names(3) if name.startswith(("ally", "enemy", "flag."))]
    return {name: 0 for name in empty if "in_range" not in name} | expected


@pytest.mark.parametrize(
    ("level", "settings"), [("keep", {}), (fc.load_level("marsh", scale=2), {"mode": "deathmatch", "time_limit": 50})]
)
def test_the_features_are_what_the_view_says(level, settings):
    varied = set()
    for view in views(level, "rookie", 7, **settings):
        for me, observation in enumerate(observe(view)):
            seen, expected = named(observation), slowly(view, me)
            assert {name: seen[name] for name in expected} == pytest.approx(
                {name: float(value) for name, value in expected.items()}, abs=1e-6
            )
            varied |= {name for name in seen if seen[name]}
    assert {
        "enemy_0.visible",
        "ally_1.in_combat",
        "self.hit",
        "self.reloading",
        "ground.exposed_to",
        "match.lead",
    } <= varied
    assert ("path_to_item.nearness" in varied) == ("path_to_flag.nearness" not in varied) == bool(settings)


def test_rays_paths_and_ground_agree_with_the_navigator_and_the_analysis():
    errors = []
    for view in views("keep", "regular", 11):
        ground = fc.Match("keep", team_size=3)._engine.arena.markers.ground
        for bot, seen in zip(view.allies, map(named, observe(view)), strict=True):
            if not bot.alive:
                continue
            here, facing = complex(*bot.position), complex(*bot.facing)
            for k in range(8):
                way, run = facing * 1j ** (k / 2), 10 * seen[f"ray.{k}"]
                end, beyond = here + way * run, here + way * (run + 1e-3)
                assert ground.buffer(1e-5).covers(shapely.LineString([bot.position, (end.real, end.imag)]))
                assert run == pytest.approx(10) or not ground.contains(shapely.Point(beyond.real, beyond.imag))
            for name in ("flag", "base", "enemy_base"):
                cost = view.navigator.path(bot.position, getattr(view, name)).cost
                assert 20 / seen[f"path_to_{name}.nearness"] - 20 == pytest.approx(cost, rel=0.04, abs=2.5)
            spots, spot = view.analysis.spots, view.analysis.spot_at(bot.position)
            errors.append([seen["ground.exposure"] - spots.exposure[spot], seen["ground.cover"] - spots.cover[spot]])
    assert len(errors) > 50
    assert np.abs(errors).mean(axis=0).max() < 0.05


@pytest.mark.parametrize("level", ["keep", "marsh", "random:3:indoor"])
@pytest.mark.parametrize("ticks", [1, 3])
def test_the_path_leads_to_the_flag_wherever_that_lies(level, ticks):
    env, dice = parallel_env(level, 1, ticks_per_step=ticks, avoidance=False), np.random.default_rng(0)
    env.reset(seed=0)
    nav, arena = fc.Navigator(env.match.level, 0.4), env.match._engine.arena
    for seed in range(12):
        env.reset(seed=seed)
        start, goal = (
            arena.standing_place(dice.uniform(*np.reshape(nav.level.bounds, (2, 2))))[0][:2] for _ in range(2)
        )
        flag = env.match._engine.world.places[3]
        (flag.x, flag.y, _), flag.face = (flag.stand_x, flag.stand_y, _), _ = arena.standing_place(goal)
        teleport(env.match, 0, start)
        action, allowed = np.zeros(4), 1.5 * nav.path(start, goal, snap=True).cost / 0.5 + 4 * ticks
        while env.match.carrier is None:
            action = follow(env.step({"red_0": action, "blue_0": np.zeros(4)})[0]["red_0"], "flag")
            assert env.match.tick <= allowed, (seed, start, goal)


def observed_again(env):
    env._matches.progress["stage"] = TO_REPORT
    env._matches.observe()
    return env._observations()


@pytest.mark.parametrize("options", [{"actions": "order"}, {"mode": "deathmatch"}])
def test_moving_an_unseen_enemy_changes_no_observation(options):
    env, dice, remembered = parallel_env("keep", 3, "regular", **options), np.random.default_rng(0), 0
    env.reset(seed=0)
    draw = sampler(env)
    for _ in range(60):
        for _ in range(9):
            ours = (env.step(draw()) if env.agents else env.reset())[0]
        match, twin = env.match, copy.deepcopy(env)
        for bot in range(3, 6):
            if match.alive[bot] and not match.sight[:3, bot].any() and bot != match.carrier:
                teleport(twin.match, bot, dice.uniform((0, 0), (96, 60)))
                twin.match._engine.world.bots[bot].health /= 2
                assert same(observed_again(twin), ours)
                assert not same(twin.state(), env.state())
                remembered += match._engine.world.boards[0].enemies[bot - len(match.alive) // 2].tick > 0
    assert remembered > 5


def test_nor_does_it_later_while_it_stays_unseen():
    env, twin = parallel_env("keep", 2), parallel_env("keep", 2)
    (seen, _), _ = env.reset(seed=0), twin.reset(seed=0)
    teleport(twin.match, 2, (90, 50))
    for _ in range(40):
        actions = {name: follow(seen[name], "flag") * name.startswith("red") for name in env.agents}
        seen, other = env.step(actions)[0], twin.step(actions | {"blue_0": [1, 0, 0.3, 0]})[0]
        assert [same(seen[name], other[name]) for name in env.agents] == [True, True, False, False]


def test_a_seen_enemy_and_the_carrier_do_show():
    env = parallel_env(YARD, 1)
    still = dict.fromkeys(env.possible_agents, np.zeros(4))
    for point, visible in [((13, 5), None), ((4, 5), 1), ((8, 5), 0)]:
        env.reset(seed=0)
        teleport(env.match, 0, (2, 5)), teleport(env.match, 1, point)
        seen = named(env.step(still)[0]["red_0"])
        assert seen["enemy_0.nearness"] == pytest.approx(0 if visible is None else 20 / (20 + point[0] - 2))
        assert (seen["enemy_0.visible"], seen["enemy_0.carrying"]) == (visible or 0, point == (8, 5))


def test_the_state_holds_every_bot_in_the_levels_frame():
    env = parallel_env(YARD, 2, items=True)
    env.reset(seed=0)
    state, match = env.state(), env.match
    bots, items = state[11:75].reshape(4, 16), state[75:].reshape(-1, 3)
    assert state[:11] == pytest.approx([1, 0, 0, 0, 0, 0, 0, -0.75, 0, 0.75, 0])
    assert bots[:, :2].tolist() == [[1, 0.5]] * 4
    assert bots[:, 11:13] == pytest.approx((match.positions - (8, 5)) / 8, abs=1e-6)
    assert bots[:, 13:15] == pytest.approx(match.facings, abs=1e-6)
    assert items[:, :2] * 8 + (8, 5) == pytest.approx(np.array([item.position for item in match.items]), abs=1e-5)


@pytest.mark.parametrize("side", ["red", "blue"])
@pytest.mark.parametrize("actions", ["drive", "order"])
@pytest.mark.parametrize("mode", ["ctf", "deathmatch"])
def test_a_team_made_with_the_encoder_plays_the_same_match_as_the_environment(side, actions, mode):
    settings = {"team_size": 3, "mode": mode, "time_limit": 40, "items": True}
    env = parallel_env("quarry", opponent="veteran", side=side, actions=actions, ticks_per_step=3, **settings)
    shown, chosen, draw = [env.reset(seed=5)[0]], [], sampler(env)
    while env.agents:
        chosen.append(draw())
        if actions == "drive":  # to where the fight is
            chosen[-1] = {
                name: follow(shown[-1][name], "enemy_base") + drawn * (0.3, 0.3, 1, 2)
                for name, drawn in chosen[-1].items()
            }
        shown.append(env.step(chosen[-1])[0])

    class Policy(fc.Team):
        def on_tick(self, view):
            step, late = divmod(view.tick, 3)
            if not late:
                assert np.array_equal(observe(view), list(shown[step].values()))
                return commands(view, list(chosen[step].values()), actions=actions, ticks_per_step=3)

    teams = (Policy, "veteran") if side == "red" else ("veteran", Policy)
    assert fc.Match("quarry", *teams, seed=5, **settings).run() == env.match.result


def test_the_encoder_checks_what_it_is_given():
    view = views(YARD, "rookie", 100)[0]
    for attempt, message in [
        (lambda: observe(fc.Match(YARD)), "Give the view"),
        (lambda: commands(view, np.zeros((2, 4))), r"shape \(3, 4\)"),
        (lambda: commands(view, np.full((3, 3), 50), actions="order"), "from 0 to 5"),
        (lambda: observation_names(0), "team_size"),
    ]:
        with pytest.raises(fc.FieldcraftError, match=message):
            attempt()


def test_the_environments_and_the_encoder_share_their_machine_code():
    parallel_env(YARD, 3).reset()
    view = views(YARD, "veteran", 100)[0]
    observe(view), commands(view, np.zeros((3, 4), np.float32).T.copy().T)
    assert [len(entry.signatures) for entry in (run_ticks, observe_side, decode_side)] == [1, 1, 1]
