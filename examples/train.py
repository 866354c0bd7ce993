"""Train a side of two to beat `rookie`, then enter it in a tournament.

    python -m pip install stable-baselines3
    python examples/train.py

One small network drives both bots, with the low-level actions. It is saved as a Python team, `learned.py`, which holds
its weights and needs no PyTorch.
"""

import argparse
import base64
import io
import json
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import torch
from stable_baselines3 import PPO
from stable_baselines3.common.vec_env import VecEnv, VecMonitor

from fieldcraft.env import batch_env

TEAM_SIZE, OPPONENT, TICKS_PER_STEP = 2, "rookie", 3
MATCHES, ROLLOUT_STEPS = 64, 64
# A policy that acts by lot never wins, so the outcome alone would teach it nothing.
REWARDS = {"outcome": 1.0, "progress": 0.02, "damage_dealt": 1.0, "damage_taken": -0.5}
FRESH_SEEDS = 10**6  # training starts from small seeds, and draws the rest from all 2**63

TEAM = '''"""A policy trained by examples/train.py."""

import base64
import io

import numpy as np

import fieldcraft as fc
from fieldcraft.env import commands, observe


class Learned(fc.Team):
    name = "learned"

    def __init__(self):
        arrays = list(np.load(io.BytesIO(base64.b64decode(WEIGHTS))).values())
        self.layers = list(zip(arrays[::2], arrays[1::2], strict=True))

    def on_tick(self, view):
        if view.tick % {ticks} == 0:
            x = observe(view)
            for weights, bias in self.layers[:-1]:
                x = np.tanh(x @ weights.T + bias)
            weights, bias = self.layers[-1]
            return commands(view, x @ weights.T + bias, ticks_per_step={ticks})


WEIGHTS = "{weights}"
'''


class Batch(VecEnv):
    """A batch environment in Stable-Baselines3's own convention for vectors."""

    def __init__(self, env):
        self.env = env
        super().__init__(env.num_envs, env.single_observation_space, env.single_action_space)

    def reset(self):
        return self.env.reset(seed=self._seeds[0])[0]

    def step_async(self, actions):
        self.actions = actions

    def step_wait(self):
        observations, rewards, terminated, truncated, info = self.env.step(self.actions)
        done, infos = terminated | truncated, [{} for _ in rewards]
        for row in np.flatnonzero(done):
            infos[row]["terminal_observation"] = info["final_obs"][row]
            infos[row]["TimeLimit.truncated"] = truncated[row]
            infos[row]["is_success"] = info["final_info"]["outcome"][row] > 0
        return observations, rewards, done, infos

    def close(self):
        self.env.close()

    def get_attr(self, name, indices=None):
        return [getattr(self.env, name)] * self.num_envs

    def env_is_wrapped(self, wrapper, indices=None):
        return [False] * self.num_envs

    set_attr = env_method = None  # PPO calls neither


def save_team(model, path):
    layers = [*model.policy.mlp_extractor.policy_net.parameters(), *model.policy.action_net.parameters()]
    np.savez(file := io.BytesIO(), *(layer.detach().numpy() for layer in layers))
    text = TEAM.format(ticks=TICKS_PER_STEP, weights=base64.b64encode(file.getvalue()).decode())
    path.write_text(text, encoding="utf-8")


def share_of_wins(team, level, seeds):
    """In a tournament against the opponent, from both sides, on seeds that training never meets."""
    command = ["tournament", str(team), OPPONENT, "--level", level, "--seeds", str(seeds), "--workers", "1", "--json"]
    command += ["--set", f"team_size={TEAM_SIZE}", "--set", f"seed={FRESH_SEEDS}", "--db", str(team.with_suffix(".db"))]
    played = subprocess.run([sys.executable, "-m", "fieldcraft", *command], stdout=subprocess.PIPE, check=True)
    results = json.loads(played.stdout)
    return results["teams"]["learned"]["wins"] / results["matches"]


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--steps", type=int, default=1_000_000, help="of one bot")
    parser.add_argument("--level", default="keep")
    parser.add_argument("--seed", type=int, default=0, help="of the training")
    parser.add_argument("--test-seeds", type=int, default=200, help="each is played from both sides")
    parser.add_argument("--out", type=Path, default=Path("learned.py"), help="the team's file")
    options, began = parser.parse_args(arguments), time.monotonic()

    torch.set_num_threads(1)  # more only slow so small a network down
    env = batch_env(
        MATCHES,
        options.level,
        TEAM_SIZE,
        OPPONENT,
        ticks_per_step=TICKS_PER_STEP,
        rewards=REWARDS,
        autoreset_mode="SameStep",
        threads=1,
    )
    model = PPO(
        "MlpPolicy",
        VecMonitor(Batch(env)),
        learning_rate=lambda remaining: 1e-3 * max(remaining, 0.0),
        n_steps=ROLLOUT_STEPS,
        batch_size=1024,
        n_epochs=4,
        gamma=0.98,
        policy_kwargs={"log_std_init": -0.7},
        stats_window_size=1000,
        seed=options.seed,
        device="cpu",
        verbose=1,
    )
    save_team(model, options.out)
    before = share_of_wins(options.out, options.level, options.test_seeds)
    model.learn(options.steps, log_interval=10)
    save_team(model, options.out)
    after = share_of_wins(options.out, options.level, options.test_seeds)
    print(f"Wins against {OPPONENT} in {2 * options.test_seeds} matches on fresh seeds: ", end="")
    print(f"{before:.1%} before training, {after:.1%} after. It all took {time.monotonic() - began:.0f} s.")
    print(
        f"Watch it: fieldcraft play {options.level} --red {options.out} --blue {OPPONENT} --set team_size={TEAM_SIZE}"
    )
    return model


if __name__ == "__main__":
    main()
