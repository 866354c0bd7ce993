"""Version 1 beside version 0, and the hill and tactical combat in both."""

import math

import gymnasium
import numpy as np
import pettingzoo
import pytest
import shapely
from support.envs import YARD, follow, named, same, sampler
from support.matches import teleport

import fieldcraft as fc
from fieldcraft.env import batch_env, commands, gym_env, observation_names, observe, parallel_env

STILL = [0, 0, 0, 0]
ZONES = [(20, 15), (52, 24), (8, 25)]
FIELD = fc.Level(
    shapely.box(0, 0, 60, 30), [shapely.box(35, 10, 37, 30)], bases={"red": (5, 5), "blue": (55, 5)}, zones=ZONES
)
TACTICAL_HILL = {"mode": "hill", "combat": "tactical"}


def idle(env, **actions):
    return dict.fromkeys(env.agents, STILL) | actions


def staged(*points, level=FIELD, **options):
    env = parallel_env(level, len(points) // 2, **{"version": 1, **options})
    env.reset(seed=0)
    for bot, point in enumerate(points):
        teleport(env.match, bot, point)
    return env


@pytest.mark.parametrize("mode", ["ctf", "deathmatch", "hill"])
@pytest.mark.parametrize("version", [0, 1])
def test_the_time_limit_is_a_termination_from_version_1_on(version, mode):
    options = {"version": version, "mode": mode, "time_limit": 0.3, "ticks_per_step": 5}
    expected = version == 1, version == 0
    many, one, batch = parallel_env(YARD, 1, **options), gym_env(YARD, 1, **options), batch_env(2, YARD, 1, **options)
    many.reset(), one.reset(), batch.reset()
    _, _, terminated, truncated, infos = many.step(idle(many))
    assert (terminated["red_0"], truncated["red_0"]) == one.step(STILL)[2:4] == expected
    assert [flags.tolist() for flags in batch.step(np.zeros((4, 4)))[2:4]] == [[flag] * 4 for flag in expected]
    assert infos["red_0"]["reason"] == "time_limit"
    assert {env.metadata["name"] for env in (many, one, batch)} == {f"fieldcraft_v{version}"}
    assert one.spec.id == f"Fieldcraft-v{version}"


@pytest.mark.filterwarnings("ignore:.*out of date")
@pytest.mark.parametrize("version", [0, 1])
def test_the_registries_make_either(version):
    name, shape = f"Fieldcraft-v{version}", (len(observation_names(2, version)),)
    assert gymnasium.make(name, level=YARD, team_size=2).observation_space.shape == shape
    assert gymnasium.make_vec(name, 2, level=YARD, team_size=2).single_observation_space.shape == shape
    if hasattr(pettingzoo, "make"):
        assert pettingzoo.make("parallel", name, level=YARD, team_size=2).observation_space("red_0").shape == shape


@pytest.mark.parametrize("version", [2, -1, "v1", 0.5, None])
def test_a_version_that_there_is_not_is_refused(version):
    for attempt in (lambda: parallel_env(YARD, version=version), lambda: observation_names(2, version)):
        with pytest.raises(fc.FieldcraftError, match="version must be"):
            attempt()


@pytest.mark.parametrize("actions", ["drive", "order"])
@pytest.mark.parametrize("game", [{}, {"mode": "deathmatch"}, TACTICAL_HILL])
def test_version_1_only_adds_to_what_version_0_sees_and_does(game, actions):
    old, new = (parallel_env(YARD, 2, actions=actions, version=k, time_limit=15, **game) for k in (0, 1))
    old.reset(seed=1), new.reset(seed=1)
    draw, size = sampler(old), len(observation_names(2))
    assert observation_names(2, 1)[:size] == observation_names(2)
    while old.agents:
        chosen = draw()
        (before, earned, *_), (after, also_earned, *_) = old.step(chosen), new.step(chosen)
        assert same(before, {agent: seen[:size] for agent, seen in after.items()})
        assert same(old.state(), np.delete(new.state(), [11, 12, 13]))
        assert earned == also_earned
    assert old.match.result == new.match.result


@pytest.mark.parametrize("version", [0, 1])
def test_the_flag_features_lead_to_each_live_zone_in_turn(version):
    env = parallel_env(FIELD, 1, version=version, mode="hill", zone_time=15, time_limit=60)
    (observations, _), held = env.reset(seed=0), set()
    while env.agents:
        observations, rewards, *_ = env.step(idle(env, red_0=follow(observations["red_0"], "flag")))
        red, blue, match = named(observations["red_0"]), named(observations["blue_0"]), env.match
        assert red["flag.nearness"] == pytest.approx(20 / (20 + math.dist(match.positions[0], match.flag)))
        assert red["match.lead"] == -blue["match.lead"] == pytest.approx(match.scores["red"] / 60)
        assert red["match.we_have_flag"] == blue["match.they_have_flag"] == env.state()[5]
        assert env.state()[1:3] == pytest.approx([match.scores["red"] / 60, 0])
        if red["match.we_have_flag"]:
            held.add(match.flag)
    assert held == set(ZONES)
    assert rewards == {"red_0": 1, "blue_0": -1}


def test_version_1_sees_the_scores_the_clock_and_the_way_to_the_next_zone():
    env = staged((20, 14), (5, 5), (50, 24), (55, 5), mode="hill", zone_time=20, time_limit=50)
    nav = fc.Navigator(FIELD, 0.4)
    for _ in range(10):
        observations = env.step(idle(env))[0]
    seen = {agent: named(observation) for agent, observation in observations.items()}
    hill = {agent: [value for name, value in own.items() if name.startswith("hill.")] for agent, own in seen.items()}
    assert hill["red_0"] == pytest.approx([0.02, 0, 0.95, 0.5, 1])
    assert hill["red_1"] == pytest.approx([0.02, 0, 0.95, 0.5, 0])
    assert hill["blue_0"] == pytest.approx([0, 0.02, 0.95, 0, 0])
    assert seen["red_0"]["next_zone.nearness"] == pytest.approx(20 / (20 + math.dist((20, 14), ZONES[1])))
    walk = nav.path((20, 14), ZONES[1]).length
    assert seen["red_0"]["path_to_next_zone.nearness"] == pytest.approx(20 / (20 + walk), rel=0.02)
    assert env.state()[11:14] == pytest.approx([22 / 30, 9 / 30, 0.95])
    for _ in range(100):
        observations = env.step(idle(env, red_0=follow(observations["red_0"], "next_zone")))[0]
    assert math.dist(env.match.positions[0], ZONES[1]) < 2


def test_points_are_rewarded_to_the_whole_side_and_presence_to_the_bot():
    def totals(term):
        options = {"rewards": {"outcome": 0, term: 2}, "ticks_per_step": 3, "zone_time": 2, "time_limit": 5}
        env, total = staged((20, 14), (5, 5), (50, 24), (55, 5), mode="hill", **options), 0
        while env.agents:
            total += np.array(list(env.step(idle(env))[1].values())) / 2
        assert env.match.scores == {"red": 2, "blue": 2}
        return total

    assert totals("point") == pytest.approx([2, 2, 2, 2])
    assert totals("in_zone") == pytest.approx([2, 0, 2, 0], abs=0.11)


def test_a_zone_that_moves_is_no_progress_nor_its_loss():
    env = parallel_env(FIELD, 1, mode="hill", zone_time=0.5, time_limit=2, rewards={"progress": 1})
    env.reset(seed=0)
    while env.agents:
        assert env.step(idle(env))[1] == {"red_0": 0, "blue_0": 0}


def test_points_and_misses_add_up_to_those_of_a_real_match():
    for term in ("point", "point_conceded", "miss"):
        options = {"actions": "order", "rewards": {"outcome": 0, term: 1}, "time_limit": 60, **TACTICAL_HILL}
        env, earned, misses = parallel_env("quarry", 3, "rookie", side="blue", **options), 0, 0
        env.reset(seed=1)
        while env.agents:
            earned += env.step(dict.fromkeys(env.agents, (4, 1, 1)))[1]["blue_0"]
            misses += sum(shot.bot == 3 and shot.damage == 0 for shot in env.match.shots)
        scores = env.match.scores
        assert earned == pytest.approx({"point": scores["blue"], "point_conceded": scores["red"], "miss": misses}[term])
        assert earned > 0


def test_both_sides_see_a_dead_bot_wait_for_its_respawn():
    env = staged((10, 5), (14, 5), max_health=1, respawn_delay=2, mode="hill")
    while env.match.alive.all():
        observations = env.step(idle(env, red_0=[0, 0, 1, 1]))[0]
    for tick in range(20):
        red, blue = named(observations["red_0"]), named(observations["blue_0"])
        assert red["duel_0.respawn_wait"] == blue["self.respawn_wait"] == pytest.approx(1 - tick / 20)
        assert blue["hill.zone_time_left"] == red["hill.zone_time_left"] > 0
        observations = env.step(idle(env))[0]
    assert env.match.alive.all()


@pytest.mark.parametrize(
    ("combat", "blue", "ours", "theirs"),
    [("tactical", (30, 5), 0.5625, 0.5625), ("tactical", (38, 9.9), 0.5, 1), ("classic", (30, 5), 1, 1)],
)
def test_a_duel_holds_the_chances_of_a_hit(combat, blue, ours, theirs):
    red = (10, 5) if blue == (30, 5) else (18, 9.9)
    fading = 1 if blue == (30, 5) else 0.5625  # at 20 m
    env = staged(red, blue, combat=combat)
    for _ in range(15):
        seen = named(env.step(idle(env))[0]["red_0"])
    assert seen["enemy_0.visible"]
    assert (seen["duel_0.our_chance"], seen["duel_0.their_chance"]) == pytest.approx((ours * fading, theirs * fading))


def test_an_enemy_that_is_not_yet_spotted_changes_no_observation():
    near, far = (staged((10, 5), blue, **TACTICAL_HILL) for blue in [(30, 7), (50, 28)])
    told = [not same(near.step(idle(near))[0]["red_0"], far.step(idle(far))[0]["red_0"]) for _ in range(12)]
    assert told == sorted(told)
    assert told.index(True) >= 2


def test_a_noise_is_observed_and_orders_can_go_to_it_and_to_the_next_zone():
    env = staged((33, 20), (39, 28), mode="hill", actions="order", step_noise=60)
    assert env.action_space("red_0").nvec.tolist() == [6, 18, 2]
    move, here, next_zone, noise = 2, 0, 16, 17
    for _ in range(10):
        seen = named(env.step({"red_0": (move, here, 0), "blue_0": (move, next_zone, 0)})[0]["red_0"])
    assert not seen["enemy_0.news"]
    assert seen["noise.news"] > 0.6
    assert 20 / seen["noise.nearness"] - 20 == pytest.approx(math.dist(*env.match.positions), abs=2.5)
    for _ in range(100):
        env.step({"red_0": (move, noise, 0), "blue_0": (move, next_zone, 0)})
    assert math.dist(env.match.positions[1], ZONES[1]) < 2
    assert math.dist(env.match.positions[0], ZONES[1]) < 5

    old = staged((33, 20), (39, 28), mode="hill", actions="order", version=0)
    with pytest.raises(fc.FieldcraftError, match="from 0 to 15"):
        old.step(dict.fromkeys(old.agents, (move, next_zone, 0)))


@pytest.mark.parametrize("actions", ["drive", "order"])
def test_a_policy_of_version_1_plays_the_same_match_as_a_team_and_in_a_batch(actions):
    game = {"time_limit": 40, "zone_time": 8, "shot_noise": 50, **TACTICAL_HILL}

    def policy(observations):
        if actions == "drive":
            return [
                follow(seen, "next_zone" if seen[0] < 0.5 else "flag") + np.array([0, 0, 0, 2]) for seen in observations
            ]
        return [(4, (1, 18, 19)[int(7 * seen[-20:].sum()) % 3], 1) for seen in observations]

    class Learned(fc.Team):
        def on_tick(self, view):
            return commands(view, policy(observe(view, version=1)), actions=actions, version=1)

    envs = batch_env(2, ["quarry", FIELD], 2, "soldier", version=1, actions=actions, **game)
    observations, _ = envs.reset(seed=3)
    for _ in range(400):
        observations, _, terminated, _, _ = envs.step(policy(observations))
    assert terminated.all()
    for seed, match in enumerate(envs.matches, 3):
        assert match.result == fc.Match(match.level, Learned, "soldier", team_size=2, seed=seed, **game).run()


def test_a_frame_shows_who_holds_the_live_zone_and_the_scores():
    def tint(frame, point):
        red, _, blue = frame[round(12 + 10.27 * (30 - point[1])), round(12 + 10.27 * point[0])].tolist()
        return red - blue

    env = staged((5, 5), (20, 12), mode="hill", render_mode="rgb_array", ticks_per_step=10, zone_time=2, time_limit=4)
    env.step(idle(env))
    frame = env.render()
    ground = tint(frame, (45, 15))
    assert tint(frame, ZONES[0]) < ground - 30
    assert tint(frame, ZONES[1]) == ground
    assert (frame[6] == (0x2F, 0x6F, 0xD0)).all(axis=1).sum() == pytest.approx(640 / 4, abs=1)
    env.step(idle(env))
    assert tint(env.render(), ZONES[0]) == ground < tint(env.render(), ZONES[1]) - 30
