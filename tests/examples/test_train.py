"""A few steps of the training example. Its libraries are not Fieldcraft's, so it is skipped without them."""

import importlib.util
import os
import runpy
from pathlib import Path

import numpy as np
import pytest

import fieldcraft as fc
from fieldcraft.env import parallel_env

SOURCE = Path(__file__).parents[2] / "examples" / "train.py"


def test_it_trains_and_its_team_plays_as_the_network_does(tmp_path, capsys):
    if not importlib.util.find_spec("stable_baselines3"):
        (pytest.fail if os.environ.get("FIELDCRAFT_REQUIRE_TRAINING") else pytest.skip)("needs stable-baselines3")
    team = tmp_path / "learned.py"
    model = runpy.run_path(str(SOURCE))["main"](["--steps", "16000", "--test-seeds", "1", "--out", str(team)])
    assert "in 2 matches on fresh seeds: 0.0% before training" in capsys.readouterr().out
    assert model.num_timesteps == 2 * 64 * 128
    assert model.ep_success_buffer

    env, match = parallel_env("keep", 2, "rookie", ticks_per_step=3), fc.Match("keep", team, "rookie", team_size=2)
    observations, start = env.reset(seed=0)[0], match.positions
    for _ in range(5):
        actions = {agent: model.predict(seen, deterministic=True)[0] for agent, seen in observations.items()}
        observations = env.step(actions)[0]
    while match.tick < env.match.tick:
        match.step()
    assert np.abs(match.positions - start)[:2].max() > 0.05
    assert match.positions == pytest.approx(env.match.positions, abs=1e-4)
