"""The environments keep to PettingZoo's and Gymnasium's conventions."""

import copy
import functools
import pickle
import subprocess
import sys

import gymnasium
import numpy as np
import pettingzoo.test
import pytest
from gymnasium.utils.env_checker import check_env
from pettingzoo.utils import parallel_to_aec
from support.envs import YARD, Rusher, same, sampler, trajectory

import fieldcraft as fc
import fieldcraft.env
from fieldcraft.env import gym_env, parallel_env

pytestmark = pytest.mark.filterwarnings("error")

VARIANTS = {
    "self-play": {},
    "orders": {"actions": "order", "opponent": "veteran", "ticks_per_step": 3},
    "deathmatch": {"mode": "deathmatch", "opponent": "regular", "side": "blue", "kill_limit": 4},
    "both in deathmatch": {"mode": "deathmatch", "actions": "order", "team_size": 1, "kill_limit": 3},
    "hill": {"version": 1, "mode": "hill", "combat": "tactical", "actions": "order", "zone_time": 3, "step_noise": 9},
    "python": {"opponent": Rusher(), "team_mates": Rusher, "ticks_per_step": 2},
}
SHAPED = {"kill": 1, "damage_taken": -1, "progress": 0.1, "point": 1}
variants = pytest.mark.parametrize("variant", VARIANTS)


def make(variant, **more):
    return parallel_env(YARD, **{"team_size": 2, "time_limit": 20, "rewards": SHAPED, **VARIANTS[variant], **more})


@variants
def test_pettingzoos_tests_pass(variant):
    pettingzoo.test.parallel_api_test(make(variant), num_cycles=250)
    pettingzoo.test.parallel_seed_test(functools.partial(make, variant))
    pettingzoo.test.state_test(parallel_to_aec(make(variant)), make(variant))


def test_the_defaults_are_five_a_side_and_all_learn():
    env = parallel_env(level="keep", team_size=5, opponent=None)
    pettingzoo.test.parallel_api_test(env, num_cycles=50)
    assert env.possible_agents == [f"{side}_{k}" for side in ("red", "blue") for k in range(5)]
    assert parallel_env().possible_agents == env.possible_agents
    assert str(env) == "fieldcraft_v0"


def test_it_converts_to_an_environment_of_turns():
    pettingzoo.test.api_test(parallel_to_aec(make("self-play", render_mode="rgb_array")), num_cycles=250)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"level": YARD, "actions": "order", "mode": "deathmatch", "side": "blue"},
        {"level": YARD, "version": 1, "mode": "hill", "combat": "tactical", "render_mode": "rgb_array"},
    ],
)
def test_gymnasiums_checker_passes(options):
    check_env(gym_env(**options))


def test_gymnasium_makes_it_by_name():
    made, plain = gymnasium.make("fieldcraft.env:Fieldcraft-v1", level=YARD, team_size=2), gym_env(YARD, 2, version=1)
    assert same(made.reset(seed=3), plain.reset(seed=3))
    assert same(made.step(np.ones(4, np.float32)), plain.step(np.ones(4, np.float32)))
    assert plain.match.behaviours[0] is None
    assert all(plain.match.rules[1:])


@pytest.mark.skipif(not hasattr(pettingzoo, "make"), reason="this PettingZoo has no registry")
def test_so_does_pettingzoo():
    made = pettingzoo.make("parallel", "Fieldcraft-v1", level=YARD, team_size=2)
    assert same(made.reset(seed=3), parallel_env(YARD, 2, version=1).reset(seed=3))


@variants
def test_a_reseeded_environment_equals_a_fresh_one(variant):
    used, fresh = make(variant), make(variant)
    used.reset(seed=1)
    trajectory(used, 130, seed=5)
    assert same(used.reset(seed=7), fresh.reset(seed=7))
    assert same(trajectory(used, 300), trajectory(fresh, 300))
    assert used.match.settings["seed"] != 7, "the comparison never reached a second episode"


def test_a_seed_gives_the_match_of_that_seed():
    env = parallel_env("keep", seed=7)
    env.reset()
    assert np.array_equal(env.match.positions, fc.Match("keep", seed=7).positions)
    env.reset()
    assert not np.array_equal(env.match.positions, fc.Match("keep", seed=7).positions)
    unseeded = parallel_env(YARD), parallel_env(YARD)
    assert len({(each.reset(), each.match.settings["seed"])[1] for each in unseeded}) == 2


@variants
@pytest.mark.parametrize("clone", [copy.deepcopy, copy.copy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_taken_mid_episode_continues_identically(variant, clone):
    env = make(variant)
    env.reset(seed=2)
    trajectory(env, 12)
    twin = clone(env)
    expected = trajectory(env, 260, seed=1)
    del env  # the copy must hold no address of its tables
    assert same(trajectory(twin, 260, seed=1), expected)


def test_a_copy_can_be_taken_before_the_first_episode_and_after_rendering():
    env = gym_env(YARD, 2, render_mode="rgb_array")
    twin = pickle.loads(pickle.dumps(env))
    assert same(env.reset(seed=1), twin.reset(seed=1))
    assert same(env.render(), pickle.loads(pickle.dumps(env)).render())
    assert same(env.reset(), copy.deepcopy(twin).reset())


@variants
def test_what_is_returned_is_in_its_space_and_is_the_callers_to_keep(variant):
    env = make(variant)
    first, _ = env.reset(seed=0)
    kept, draw = copy.deepcopy(first), sampler(env)
    while env.agents:
        observations, rewards, *_ = env.step(draw())
        assert all(env.observation_space(agent).contains(seen) for agent, seen in observations.items())
        assert env.state_space.contains(env.state())
        assert all(type(reward) is float and np.isfinite(reward) for reward in rewards.values())
    assert same(first, kept)


def test_the_package_exports_little_and_is_not_loaded_unasked():
    assert all(getattr(fieldcraft.env, name).__doc__ for name in fieldcraft.env.__all__)
    script = """if True:
        import sys, fieldcraft as fc
        fc.Match
        assert not {"fieldcraft.env", "gymnasium", "pettingzoo"} & set(sys.modules)
        sys.modules["pettingzoo"] = None
        try:
            import fieldcraft.env
        except fc.FieldcraftError as error:
            print(error)"""
    said = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert "needs pettingzoo" in said
    assert "[rl]" in said
