"""The environments on scenes, and on flat levels with links."""

import copy
import pickle

import numpy as np
import pytest
import shapely
from support import scenes
from support.envs import follow, named, same, sampler, trajectory

import fieldcraft as fc
from fieldcraft.env import batch_env, commands, gym_env, observe, parallel_env

STILL = np.array([0, 0, 0, -1.0])


def bridge(turn=np.array, up="z"):
    """Red starts under the flag, which is on the deck."""
    bases, flag = {"red": tuple(turn((15, 9, 0))), "blue": tuple(turn((28, 18, 0)))}, tuple(turn((15, 10, 3)))
    return scenes.scene_of(turn(scenes.bridge_geometry()), up=up, bases=bases, flag=flag)


def islands(kind):
    """The flag is on an island, with one link that leads there and another that leads back."""
    links = [fc.Link((9, 3), (15, 3), kind=kind), fc.Link((15, 17), (9, 17), kind=kind)]
    floor = shapely.union(shapely.box(0, 0, 10, 20), shapely.box(14, 0, 24, 20))
    return fc.Level(floor, bases={"red": (2, 10), "blue": (2, 19)}, flag=(22, 10), links=links)


def fetch_the_flag(level):
    """Red follows the paths that it observes. Returns its track and the last info."""
    env = parallel_env(level, 1, time_limit=90)
    (seen, _), track = env.reset(seed=0), []
    while env.agents:
        place = "base" if named(seen["red_0"])["self.carrying"] else "flag"
        seen, _, _, _, infos = env.step({"red_0": follow(seen["red_0"], place), "blue_0": STILL})
        track.append(env.match.positions[0])
    return np.array(track), infos["red_0"]


def test_the_observed_paths_lead_up_to_a_flag_overhead_and_back():
    track, info = fetch_the_flag(bridge())
    assert info == {"outcome": 1, "reason": "capture"}
    assert (track[:, 2].max(), track[-1, 2]) == pytest.approx((3, 0), abs=0.05)


@pytest.mark.parametrize("kind", ["jump", "drop", "teleporter"])
def test_the_observed_paths_lead_over_links(kind):
    track, info = fetch_the_flag(islands(kind))
    assert info == {"outcome": 1, "reason": "capture"}
    assert len(track) < 150


def test_the_observed_paths_win_the_flag_of_the_bundled_scene():
    assert fetch_the_flag("foundry")[1] == {"outcome": 1, "reason": "capture"}


def test_rays_and_paths_agree_with_the_navigator():
    scene = bridge()
    env = parallel_env(scene, 2, actions="order", mode="deathmatch", max_health=10**6)
    env.reset(seed=1)
    nav, draw = fc.Navigator(scene, env.match.settings["bot_radius"]), sampler(env)
    for _ in range(12):
        actions = draw()
        for _ in range(8):
            seen = named(env.step(actions)[0]["red_0"])
        here, facing = env.match.positions[0], complex(*env.match.facings[0, :2])
        for k in range(8):
            way = 10 * facing * 1j ** (k / 2)
            hit = nav.raycast(nav.snap(here), here + np.array([way.real, way.imag, 0]))
            run = 10 if hit is None else np.linalg.norm((hit.point - here)[:2])
            assert 10 * seen[f"ray.{k}"] == pytest.approx(run, abs=0.01)
        cost = nav.path(here, env.match.bases["blue"], snap=True).cost
        assert 20 / seen["path_to_enemy_base.nearness"] - 20 == pytest.approx(cost, rel=0.05, abs=2.5)


@pytest.mark.parametrize("actions", ["drive", "order"])
def test_a_policy_plays_alike_as_a_team_with_y_up(actions):
    scene = bridge(scenes.y_up, "y")
    env = parallel_env(scene, 2, "regular", actions=actions, time_limit=8)
    draw = sampler(env)
    chosen, seen = [list(draw().values()) for _ in range(80)], [list(env.reset(seed=3)[0].values())]
    while env.agents:
        seen.append(list(env.step(dict(zip(env.agents, chosen[len(seen) - 1], strict=True)))[0].values()))
    shown = []

    class Policy(fc.Team):
        def on_tick(self, view):
            shown.append(observe(view))
            return commands(view, chosen[view.tick], actions=actions)

    assert fc.Match(scene, Policy, "regular", team_size=2, time_limit=8, seed=3).run().fault is None
    assert np.array(shown) == pytest.approx(np.array(seen[:-1]), abs=1e-4)


@pytest.mark.parametrize("mode", ["ctf", "deathmatch", "hill"])
def test_a_batch_mixes_scenes_with_flat_levels(mode):
    envs = batch_env(2, ["foundry", "keep"], 3, "regular", mode=mode, version=1, time_limit=15, render_mode="rgb_array")
    envs.reset(seed=0)
    envs.action_space.seed(0)
    for _ in range(200):
        assert envs.step(envs.action_space.sample())[0] in envs.observation_space
    assert all(state in envs.state_space for state in envs.state())
    assert [frame.shape[2] for frame in envs.render()] == 6 * [3]


def test_a_copy_and_a_pickle_go_on_alike():
    env = parallel_env("foundry", 2, "regular")
    env.reset(seed=0)
    trajectory(env, 30)
    twins = [copy.copy(env), pickle.loads(pickle.dumps(env))]
    expected = trajectory(env, 30)
    assert all(same(trajectory(twin, 30), expected) for twin in twins)


def test_the_gymnasium_environment_takes_a_scene():
    env = gym_env("foundry")
    assert env.reset(seed=0)[0] in env.observation_space
    assert env.match.positions.shape == (10, 3)
