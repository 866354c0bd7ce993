"""The batch against the single environments."""

import copy
import pickle
import tracemalloc
import warnings

import gymnasium
import numpy as np
import pytest
from support.envs import YARD, Rusher, same

import fieldcraft as fc
from fieldcraft.env import batch_env, flow_field, gym_env, parallel_env

pytestmark = pytest.mark.filterwarnings("error")
SHAPED = {"damage_dealt": 1, "progress": 0.1}


def steps(env, count):
    env.action_space.seed(0)
    return tuple((*env.step(env.action_space.sample())[:4], env.state()) for _ in range(count))


@pytest.mark.parametrize(
    ("threads", "options"),
    [
        (1, {}),
        (2, {"actions": "order", "opponent": "veteran", "ticks_per_step": 4, "record": True}),
        (3, {"actions": "order", "mode": "deathmatch", "kill_limit": 2, "ticks_per_step": 2}),
        (2, {"opponent": Rusher, "side": "blue", "ticks_per_step": 3}),
    ],
)
def test_the_batch_equals_the_single_environment_step_for_step(threads, options):
    levels, options = [YARD, "keep"], {"team_size": 2, "time_limit": 14, "rewards": SHAPED, **options}
    batch = batch_env(5, levels, threads=threads, **options)
    singles, episodes = [parallel_env(levels[k % 2], **options) for k in range(5)], 0
    agents = batch.agents

    def rows(dicts):
        return [each[agent] for each in dicts for agent in agents]

    assert np.array_equal(batch.reset(seed=10)[0], rows(env.reset(seed=10 + k)[0] for k, env in enumerate(singles)))
    batch.action_space.seed(0)
    for _ in range(300):
        actions, expected = batch.action_space.sample(), []
        for env, own in zip(singles, actions.reshape(5, len(agents), -1), strict=True):
            if env.agents:
                expected.append(env.step(dict(zip(agents, own, strict=True))))
            else:
                nothing = dict.fromkeys(agents, 0)
                expected.append((env.reset()[0], nothing, nothing, nothing, {agent: {} for agent in agents}))
                episodes += 1
        *arrays, infos = batch.step(actions)
        *columns, told = zip(*expected, strict=True)
        for array, column in zip(arrays, columns, strict=True):
            assert np.array_equal(array, rows(column))
        assert infos.get("outcome", np.zeros(batch.num_envs)).tolist() == [i.get("outcome", 0) for i in rows(told)]
        assert all(np.array_equal(state, env.state()) for state, env in zip(batch.state(), singles, strict=True))
    assert episodes >= 10
    batch.close()


@pytest.mark.parametrize("mode", ["NextStep", "SameStep", "Disabled"])
@pytest.mark.parametrize("version", [0, 1])
def test_it_resets_as_gymnasiums_own_vector_does(mode, version):
    options = {"level": YARD, "team_size": 2, "time_limit": 4, "opponent": "rookie", "rewards": SHAPED}
    warnings.filterwarnings("ignore", ".*Fieldcraft-v0 is out of date")
    ours = gymnasium.make_vec(f"Fieldcraft-v{version}", 3, autoreset_mode=mode, **options)
    makers = [lambda: gym_env(version=version, **options)] * 3
    theirs, ends = gymnasium.vector.SyncVectorEnv(makers, autoreset_mode=mode), 0
    assert (ours.action_space, ours.observation_space) == (theirs.action_space, theirs.observation_space)
    assert ours.metadata["autoreset_mode"] == theirs.metadata["autoreset_mode"]
    assert same(ours.reset(seed=[4, 9, 2]), theirs.reset(seed=[4, 9, 2]))
    for _ in range(130):
        actions = ours.action_space.sample()
        result = ours.step(actions)
        assert same(result, theirs.step(actions))
        done = result[2] | result[3]
        ends += done.sum()
        if mode == "Disabled" and done.any():
            with pytest.raises(fc.FieldcraftError, match="reset_mask"):
                ours.step(actions)
            assert same(ours.reset(options={"reset_mask": done}), theirs.reset(options={"reset_mask": done}))
    assert ends >= 9


def test_gymnasiums_vector_wrappers_take_it():
    env = gymnasium.wrappers.vector.RecordEpisodeStatistics(batch_env(2, YARD, 2, time_limit=0.3, rewards={"time": 10}))
    env.reset(seed=0)
    infos = [env.step(np.zeros((8, 4)))[4] for _ in range(7)]
    assert [k for k, info in enumerate(infos) if info] == [2, 6]
    assert infos[6]["episode"]["r"].tolist() == [3] * 8


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_continues_identically(clone):
    env = batch_env(4, [YARD, "keep"], 2, "regular", threads=2, time_limit=3, rewards=SHAPED)
    env.reset(seed=0)
    steps(env, 30)  # some have just ended, and are yet to be reset
    twin = clone(env)
    assert same(steps(env, 70), steps(twin, 70))


def test_unsound_actions_raise_and_leave_every_match_as_it_was():
    env = batch_env(3, YARD, 1, time_limit=0.1)
    env.reset(seed=0)
    steps(env, 1)
    twin, poisoned = copy.deepcopy(env), np.zeros((6, 4))
    poisoned[5, 2] = np.nan
    for actions, message in [
        (poisoned, "'turn' in row 5 must be finite, not nan"),
        (poisoned[:5], r"shape \(6, 4\)"),
        (None, "Got None"),
    ]:
        with pytest.raises(fc.FieldcraftError, match=message):
            env.step(actions)
    assert same(steps(env, 4), steps(twin, 4))


def test_bad_arguments_are_named():
    env = batch_env(2, YARD, 1)
    env.reset()
    for attempt, message in [
        (lambda: batch_env(0), "matches must be"),
        (lambda: batch_env(1, [YARD, YARD]), "levels for 1 matches"),
        (lambda: batch_env(1, threads=0), "threads must be"),
        (lambda: batch_env(1, autoreset_mode="same_step"), "SameStep"),
        (lambda: env.reset(seed=[1]), "each of the 2 matches"),
        (lambda: env.reset(seed=1.5), "seed must be"),
        (lambda: env.reset(options={"reset_mask": np.array([True, False, False, False])}), "reset together"),
        (lambda: env.replay(0), "record=True"),
    ]:
        with pytest.raises(fc.FieldcraftError, match=message):
            attempt()


def test_a_finished_episode_can_be_replayed_after_its_reset_and_each_row_is_drawn():
    env = batch_env(2, [YARD, "keep"], 1, time_limit=1, record=True, autoreset_mode="SameStep", render_mode="rgb_array")
    env.reset(seed=0)
    steps(env, 13)
    assert (env.replay(1).level.name, env.replay(1).result.ticks, env.matches[1].tick) == ("keep", 10, 3)
    frames = env.render()
    assert [same(frame, frames[0]) for frame in frames] == [True, True, False, False]


def held(matches, level, options):
    """The bytes that a batch asks for, once its levels have been prepared."""
    batch_env(matches, level, threads=1, **options).reset()
    tracemalloc.start()
    env = batch_env(matches, level, threads=1, **options)
    env.reset(seed=0)
    steps(env, 3)
    size = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    return size


@pytest.mark.parametrize("options", [{}, {"opponent": "veteran", "mode": "deathmatch"}])
def test_a_match_takes_under_a_megabyte_beyond_its_level(options):
    one = held(1, "keep", options)
    assert 10_000 < (held(41, "keep", options) - one) / 40 < 150_000
    assert (held(3, ["keep", "quarry", "marsh"], options) - one) / 2 < 1_000_000


def test_what_is_kept_of_paths_changes_no_observation(monkeypatch):
    def played():
        env = batch_env(4, "quarry", 2, "rookie", ticks_per_step=5)
        env.reset(seed=0)
        return steps(env, 80), env._matches._workspaces.values[0].flow.cached

    roomy, fields = played()
    assert (fields["face"] >= 0).sum() > 10
    monkeypatch.setattr(flow_field, "_KEPT_BYTES", 0), monkeypatch.setattr(flow_field, "_BYTES_A_MATCH", 0)
    cramped, fields = played()
    assert len(fields) == 1
    assert same(roomy, cramped)


@pytest.mark.parametrize("actions", ["drive", "order"])
@pytest.mark.parametrize(
    "settings",
    [
        {"sight_range": 0, "team_size": 1},
        {"team_size": 12, "avoidance": False, "sight": "raster", "view_angle": 360, "max_health": 0.01},
        {"mode": "deathmatch", "respawn_delay": 0.1, "shot_interval": 0.1, "speed": 100, "turn_rate": 36000},
        {"mode": "deathmatch", "items": False, "bot_radius": 0.01, "time_limit": 0.1},
        {"items": True, "flag_position": (5.5, 2.8), "pickup_distance": 3},
    ],
)
def test_at_the_limits_of_the_settings_everything_stays_in_its_space(settings, actions):
    env = batch_env(2, YARD, actions=actions, rewards=SHAPED, record=True, **settings)
    env.reset(seed=0)
    for observations, rewards, _, _, states in steps(env, 150):
        assert env.observation_space.contains(observations)
        assert all(map(env.state_space.contains, states))
        assert np.isfinite(rewards).all()
