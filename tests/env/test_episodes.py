"""Actions, rewards and the ends of episodes."""

import copy
import math

import numpy as np
import pytest
from support.envs import YARD, Rusher, follow, named, same, sampler, trajectory
from support.matches import degrees_between, teleport

import fieldcraft as fc
from fieldcraft.env import gym_env, parallel_env

STILL = [0, 0, 0, 0]


def idle(env, **actions):
    return dict.fromkeys(env.agents, STILL) | actions


@pytest.mark.parametrize("options", [{}, {"opponent": "rookie", "side": "blue"}])
def test_an_action_reaches_the_agent_that_it_names(options):
    env = parallel_env("keep", 3, avoidance=False, **options)
    for agent in list(env.possible_agents):
        env.reset(seed=0)
        env.agents.reverse(), env.possible_agents.reverse()
        before = env.match.positions
        env.step(dict(sorted(idle(env, **{agent: [1, 0, 0, 0]}).items(), key=lambda pair: pair[0][::-1])))
        moved = np.flatnonzero((env.match.positions != before).any(axis=1))
        side, number = agent.split("_")
        assert moved[moved >= (3 if options else 0)].tolist() == [3 * (side == "blue") + int(number)]


def test_it_still_does_once_a_bot_is_dead_and_the_dead_share_the_win():
    env = parallel_env(YARD, 2, max_health=1)
    env.reset(seed=0)
    for bot, point in enumerate([(4, 1), (1, 8), (12, 1), (15, 8)]):
        teleport(env.match, bot, point)
    observations, _, terminated, _, _ = env.step(idle(env, blue_0=[0, 0, 0, 1]))
    assert env.match.alive.tolist() == [False, True, True, True]
    assert not any(terminated.values())
    assert named(observations["red_0"])["self.alive"] == 0
    while env.agents:
        place = "base" if env.match.carrier == 1 else "flag"
        actions = idle(env, red_0=[1, 0, 0, 1], red_1=follow(observations["red_1"], place))
        observations, rewards, terminated, truncated, infos = env.step(actions)
    assert env.match.positions[[0, 2, 3]].tolist() == [[4, 1], [12, 1], [15, 8]]
    assert rewards == {"red_0": 1, "red_1": 1, "blue_0": -1, "blue_1": -1}
    assert all(terminated.values())
    assert not any(truncated.values())
    assert infos["blue_1"] == {"outcome": -1, "reason": "capture"}


@pytest.mark.parametrize(
    ("ticks", "turn", "degrees"), [(1, 1, 27), (1, -0.5, -13.5), (4, 0.5, 54), (1, 9, 27), (9, -1, -179)]
)
def test_a_turn_is_a_share_of_what_a_step_allows(ticks, turn, degrees):
    env = gym_env("keep", 1, ticks_per_step=ticks)
    env.reset(seed=0)
    before = complex(*env.match.facings[0])
    env.step([0, 0, turn, 0])
    assert math.degrees(np.angle(complex(*env.match.facings[0]) / before)) == pytest.approx(degrees, abs=1e-2)
    assert env.match.tick == ticks


@pytest.mark.parametrize(("action", "step"), [((1, 0), 0.5), ((0, 0.5), 0.25j), ((-1, -1), -0.5 * (1 + 1j) / 2**0.5)])
def test_a_move_is_relative_to_the_facing_and_never_too_fast(action, step):
    env = gym_env("keep", 1)
    env.reset(seed=0)
    before, facing = complex(*env.match.positions[0]), complex(*env.match.facings[0])
    env.step([*action, 0, 0])
    assert (complex(*env.match.positions[0]) - before) / facing == pytest.approx(step)


def test_orders_mean_what_the_manual_says():
    env = parallel_env(YARD, 2, actions="order", max_damage=0, min_damage=0)
    attack, defend, move, flee, camp, sneak = range(6)
    here, flag, base, ahead, ally, enemy = 0, 1, 2, 7, 15, 16

    def outcome(action, steps=1):
        for _ in range(steps):
            env.step(dict.fromkeys(env.agents, (move, here, 0)) | {"red_0": (*action, 0)})
        return env.match.behaviours[0]

    env.reset(seed=0)
    assert not env.match.sight.any()
    assert [
        outcome(pair) for pair in [(attack, here), (defend, base), (defend, ally), (flee, base), (sneak, enemy)]
    ] == [*("move", "camp", "defend", "flee", "sneak")]
    teleport(env.match, 0, (1, 1)), teleport(env.match, 2, (12, 1))
    shooters = [shot.bot for _ in range(20) if outcome((camp, here)) for shot in env.match.shots]
    assert set(shooters) == {0}
    assert outcome((attack, base)) == "attack"
    env.reset(seed=0)
    outcome((move, flag), 25)
    assert env.match.carrier == 0
    env.reset(seed=0)
    before, facing = env.match.positions[0], env.match.facings[0]
    outcome((move, ahead + 2), 2)
    assert degrees_between(env.match.positions[0] - before, (-facing[1], facing[0])) < 45


def test_an_order_can_ask_for_footwork():
    def shots(footwork):
        env = parallel_env(YARD, 1, actions="order")
        env.reset(seed=0)
        teleport(env.match, 0, (1, 1)), teleport(env.match, 1, (12, 1))
        stays, shooters = (2, 0), []
        for _ in range(15):
            env.step({"red_0": (*stays, footwork), "blue_0": (*stays, 0)})
            shooters += [shot.bot for shot in env.match.shots]
        return set(shooters)

    assert (shots(0), shots(1)) == (set(), {0})  # moving is no reason to shoot, but a fight is


def test_a_bot_waiting_to_respawn_is_not_terminated():
    env = parallel_env(YARD, 1, "regular", mode="deathmatch", kill_limit=3, items=False)
    env.reset(seed=0)
    waits = []
    while env.agents:
        observations, _, terminated, truncated, infos = env.step(idle(env))
        assert terminated["red_0"] == env.match.done
        assert not truncated["red_0"]
        waits.append(named(observations["red_0"])["self.respawn_wait"])
        assert (waits[-1] > 0) == (not env.match.alive[0])
    assert np.count_nonzero(waits) == 2 * 30 + 1
    assert infos["red_0"] == {"outcome": -1, "reason": "kill_limit"}


@pytest.mark.parametrize("mode", ["ctf", "deathmatch"])
def test_the_time_limit_is_a_truncation_in_version_0(mode):
    env = parallel_env(YARD, 2, mode=mode, time_limit=1, ticks_per_step=4)
    env.reset(seed=0)
    for last in (False, False, True):
        _, rewards, terminated, truncated, infos = env.step(idle(env))
        assert set(truncated.values()) == {last}
        assert not any(terminated.values())
    assert (env.match.tick, env.agents, rewards["red_0"]) == (10, [], 0)
    assert infos["red_1"] == {"outcome": 0, "reason": "time_limit"}
    assert env.step({}) == ({}, {}, {}, {}, {})
    with pytest.raises(fc.FieldcraftError, match="is over"):
        env.step(dict.fromkeys(env.possible_agents, STILL))


@pytest.mark.parametrize("term", ["kill", "death", "damage_dealt", "damage_taken", "pickup", "capture", "item", "time"])
def test_each_term_is_what_the_events_add_up_to(term):
    options = {"actions": "order", "items": True, "rewards": {"outcome": 0, term: 3}, "ticks_per_step": 5}
    env, total = parallel_env(YARD, 2, time_limit=30, max_health=20, **options), 0
    kind = {"damage_dealt": "shot", "damage_taken": "shot", "death": "kill"}.get(term, term)
    for seed in range(4):
        env.reset(seed=seed)
        while env.agents:
            twin, expected, carrier = env.match.copy(), np.zeros(4), env.match.carrier
            twin.order(0, "move", "base" if carrier == 0 else "flag"), twin.order(1, "move", "item")
            twin.order(3, "move", "here")
            hunts = seed % 2 and twin.alive[0] and named(env._observations()["blue_0"])["enemy_0.carrying"]
            twin.order(2, "attack", 0) if hunts else twin.order(2, "move", "here")
            actions = {"red_0": [2, 2 if carrier == 0 else 1, 0], "red_1": [2, 5, 0], "blue_1": [2, 0, 0]}
            rewards = env.step(actions | {"blue_0": [0, 16, 0] if hunts else [2, 0, 0]})[1]
            while twin.tick < env.match.tick:
                twin.step()
                expected += 0.1 * (term == "time")
                for event in (event for event in twin.events if event.kind == kind):
                    earner = event.target if term in ("death", "damage_taken") else event.bot
                    expected[earner] += event.damage / 20 if kind == "shot" else 1
            assert list(rewards.values()) == pytest.approx(3 * expected)
            total += expected.sum()
    assert total > 0


def test_progress_is_the_metres_gained_on_the_flag_and_then_on_home():
    env = parallel_env("keep", 1, rewards={"outcome": 0, "progress": 1})
    observations, _ = env.reset(seed=0)
    nav, start, earned = fc.Navigator(env.match.level, 0.4), env.match.positions[0], 0
    while env.agents:
        place = "base" if env.match.carrier == 0 else "flag"
        observations, rewards, *_ = env.step(idle(env, red_0=follow(observations["red_0"], place)))
        earned += rewards["red_0"]
    out, back = (nav.path(end, env.match.level.flag).cost for end in (start, env.match.bases["red"]))
    assert earned == pytest.approx(out + back - 2 * 1 - 2, abs=3)  # less the distances of pick-up and return


BAD_DRIVES = [
    [0, 0, np.nan, 0],
    [np.inf, 0, 0, 0],
    [0, 0, 0],
    [STILL],
    1.0,
    None,
    "abcd",
    [0, 0, 0, None],
    [0, 0, [0], 0],
]
BAD_DRIVES += [[1j, 0, 0, 0], {"ahead": 1}, ["0"] * 4]
BAD_ORDERS = [[6, 0, 0], [0, 18, 0], [0, 0, 2], [-1, 0, 0], [0.5, 0, 0], [np.nan, 0, 0], [0, np.inf, 0], [2**70, 0, 0]]
BAD_ORDERS += [3, [0, 0], STILL]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("kind", "bad"), [("drive", BAD_DRIVES), ("order", BAD_ORDERS)])
def test_an_unsound_action_raises_and_leaves_the_episode_as_it_was(kind, bad):
    env = parallel_env(YARD, 2, actions=kind)
    env.reset(seed=0)
    trajectory(env, 5)
    twin, good = copy.deepcopy(env), sampler(env)()
    attempts = [(good | {"blue_1": action}, "The action of blue_1.* must be") for action in bad]
    attempts += [
        ({name: action for name, action in good.items() if name != "red_1"}, "no action for red_1"),
        (good | {"red_2": good["red_0"]}, "no agent 'red_2'"),
        ({}, "no action for red_0, red_1"),
        (list(good.values()), "a dict of actions"),
    ]
    for actions, message in attempts:
        with pytest.raises(fc.FieldcraftError, match=message):
            env.step(actions)
    assert same(trajectory(env, 30), trajectory(twin, 30))

    single = gym_env(YARD, 2, actions=kind)
    single.reset(seed=0)
    for action in bad:
        with pytest.raises(ValueError, match=r"The action.* must be"):
            single.step(action)
    assert single.match.tick == 0


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"actions": "orders"}, "Did you mean 'order'"),
        ({"side": "green"}, "red, blue"),
        ({"rewards": {"kills": 1}}, "Did you mean 'kill'"),
        ({"rewards": {"kill": math.nan}}, "finite"),
        ({"rewards": [1]}, "dict of weights"),
        ({"ticks_per_step": 0}, "ticks_per_step"),
        ({"render_mode": "human"}, "rgb_array"),
        ({"record": "yes"}, "True or False"),
        ({"opponent": "veterna"}, "Did you mean 'veteran'"),
        ({"team_size": 0}, "team_size"),
        ({"time_limt": 3}, "Did you mean 'time_limit'"),
    ],
)
def test_a_bad_option_is_named(options, message):
    with pytest.raises(fc.FieldcraftError, match=message):
        parallel_env(YARD, **options)


def test_nothing_works_before_the_first_reset():
    env = parallel_env(YARD, 1, render_mode="rgb_array")
    for attempt in (lambda: env.step({}), env.state, env.render, env.replay, lambda: env.reset(seed=-1)):
        with pytest.raises(fc.FieldcraftError, match=r"reset\(\) first|seed must"):
            attempt()


@pytest.mark.parametrize("source", ["rookie", "veteran", Rusher, "file"])
def test_the_opponent_plays_as_it_does_in_a_match(source, tmp_path):
    if source == "file":
        source = tmp_path / "bot.py"
        source.write_text("import fieldcraft\nfrom support.envs import Rusher\nclass Mine(Rusher): pass\n")
    env, match = (
        parallel_env("keep", 2, source, ticks_per_step=7),
        fc.Match("keep", "rookie", source, team_size=2, seed=4),
    )
    env.reset(seed=4)
    while env.agents:
        env.step(idle(env))
    match.drive(0), match.drive(1)
    assert env.match.result == match.run()
    assert env.match.result.winner == "blue"


def test_a_python_team_that_fails_forfeits_aloud():
    class Broken(fc.Team):
        def on_tick(self, view):
            return [] if view.tick < 4 else 1 / 0

    env = gym_env(YARD, 1, Broken, ticks_per_step=10)
    env.reset(seed=0)
    with pytest.warns(UserWarning, match="ZeroDivisionError"):
        assert env.step(STILL)[1:] == (1, True, False, {"outcome": 1, "reason": "forfeit"})
    assert env.match.tick == 4


@pytest.mark.parametrize("actions", ["drive", "order"])
def test_an_episode_is_saved_as_a_replay(actions, tmp_path):
    options = {"actions": actions, "mode": "deathmatch", "time_limit": 70, "kill_limit": 99, "rewards": {"kill": 1}}
    env, unrecorded = (
        parallel_env(YARD, 3, "veteran", **options),
        parallel_env(YARD, 3, "veteran", record=False, **options),
    )
    env.reset(seed=0), unrecorded.reset(seed=0)
    draw, track = sampler(env), [env.match.positions]
    while env.agents:
        chosen = draw()
        assert same(env.step(chosen), unrecorded.step(chosen))
        track.append(env.match.positions)
    env.replay().save(tmp_path / "episode.replay"), env.replay().save(tmp_path / "episode.html")
    replay = fc.load_replay(tmp_path / "episode.replay")
    assert replay.result == env.match.result
    assert np.allclose(replay.positions, track, atol=0.02)
    with pytest.raises(fc.FieldcraftError, match="record=True"):
        unrecorded.replay()


def test_a_frame_shows_the_bots_where_they_are():
    env = parallel_env(YARD, 1, render_mode="rgb_array", ticks_per_step=2)
    env.reset(seed=0)
    teleport(env.match, 0, (2, 9)), teleport(env.match, 1, (13, 1))
    frame = env.render()
    assert (frame.dtype, frame.shape, env.metadata["render_fps"]) == (np.uint8, (416, 640, 3), 5)
    for colour, (x, y) in [((0xD6, 0x45, 0x3D), (2, 9)), ((0x2F, 0x6F, 0xD0), (13, 1))]:
        middle = np.argwhere((frame == colour).all(axis=2)).mean(axis=0)
        assert middle == pytest.approx((12 + 38.5 * (10 - y), 12 + 38.5 * x), abs=5)
    with pytest.warns(UserWarning, match="render_mode"):
        assert parallel_env(YARD, 1).render() is None
