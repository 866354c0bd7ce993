"""The learning environments beside MAgent2, observations included.

    python -m benchmarks.env [steps] [pufferlib] [memory]

Every environment gets actions drawn by lot beforehand, and is reset when its episode ends. An agent step is one
learning agent's action and observation. Time is the processor's, but for the row with threads.
FIELDCRAFT_TEST_DATA names the folder of public maps, which adds den312d.
benchmarks/peers/pufferlib_snake.py says how to install PufferLib.
"""

import itertools
import os
import statistics
import subprocess
import sys
import time
import tracemalloc
from pathlib import Path

from benchmarks.peers.detour import MissingPeerError
from fieldcraft import load_level
from fieldcraft.core.system import core_count
from fieldcraft.env import batch_env, gym_env, parallel_env

DATA = os.environ.get("FIELDCRAFT_TEST_DATA")
LEVELS = {"keep": "keep"} | ({"den312d": str(Path(DATA, "movingai/den312d.map"))} if DATA else {})
ROUNDS, SECONDS = 7, 0.7
MATCHES, DRAWN = 64, 251


def by_name(env):
    """A function that takes one step of a PettingZoo environment, and returns how many agents acted."""
    env.reset(seed=0)
    for k, agent in enumerate(env.agents):
        env.action_space(agent).seed(k)
    drawn = itertools.cycle([{agent: env.action_space(agent).sample() for agent in env.agents} for _ in range(DRAWN)])

    def step():
        if not env.agents:
            env.reset()
        actions = next(drawn)
        if len(env.agents) < len(actions):  # MAgent2's dead leave
            actions = {agent: actions[agent] for agent in env.agents}
        env.step(actions)
        return len(actions)

    return step


def by_array(env):
    """Likewise for a Gymnasium environment, or a vector of them."""
    env.reset(seed=0)
    env.action_space.seed(0)
    drawn, rows = itertools.cycle([env.action_space.sample() for _ in range(DRAWN)]), getattr(env, "num_envs", 1)

    def step():
        _, _, terminated, truncated, _ = env.step(next(drawn))
        if rows == 1 and (terminated or truncated):
            env.reset()
        return rows

    return step


def rate(step, clock=time.process_time):
    began, count = clock(), 0
    while clock() - began < SECONDS:
        count += sum(step() for _ in range(10))
    return count / (clock() - began)


def steps():
    from magent2.environments import battle_v4

    players = {"MAgent2 `battle_v4`, `map_size=16`, 12 agents": by_name(battle_v4.parallel_env(map_size=16))}
    for name, level in LEVELS.items():
        players[f"PettingZoo, {name}, 10 learners"] = by_name(parallel_env(level))
        players[f"Batch, {name}, 10 learners, one core"] = by_array(batch_env(MATCHES, level, threads=1))
    players |= {
        f"Batch, keep, 10 learners, {core_count()} threads": by_array(batch_env(4 * MATCHES, threads=core_count())),
        "Batch, keep, 10 learners, deathmatch, one core": by_array(batch_env(MATCHES, mode="deathmatch", threads=1)),
        "Batch, keep, 10 learners, version 1, tactical hill, one core": by_array(
            batch_env(MATCHES, version=1, mode="hill", combat="tactical", threads=1)
        ),
        "Batch, keep, 10 learners, orders, one core": by_array(batch_env(MATCHES, actions="order", threads=1)),
        "Batch, keep, 5 against `veteran`, one core": by_array(batch_env(MATCHES, opponent="veteran", threads=1)),
        "Batch, 8 generated levels, 5 against `rookie`, one core": by_array(
            batch_env(MATCHES, [f"random:{seed}" for seed in range(8)], opponent="rookie", threads=1)
        ),
        "Batch, the scene foundry, 10 learners, one core": by_array(batch_env(MATCHES, "foundry", threads=1)),
        "PettingZoo, keep, 5 against `veteran`": by_name(parallel_env(opponent="veteran")),
        "Gymnasium, keep, 1 among `regular`": by_array(gym_env()),
    }
    clocks = [time.perf_counter if name.endswith("threads") else time.process_time for name in players]
    rounds = [list(map(rate, players.values(), clocks)) for _ in range(ROUNDS)]
    print(f"| 5 v 5; a batch has {MATCHES} matches, or with threads {4 * MATCHES} | Agent steps a second | × MAgent2 |")
    print("|---|--:|--:|")
    for k, name in enumerate(players):
        median, ratio = (
            statistics.median(row[k] for row in rounds),
            statistics.median(row[k] / row[0] for row in rounds),
        )
        print(f"| {name} | {median:,.0f} | {ratio:.1f} |")


def pufferlib():
    """Snake does far less: a step moves a head by one cell of a grid, and copies the 11 × 11 cells round it."""
    if not (python := os.environ.get("FIELDCRAFT_PUFFERLIB_PYTHON")):
        raise MissingPeerError("it needs FIELDCRAFT_PUFFERLIB_PYTHON. See benchmarks/peers/pufferlib_snake.py.")
    command = [python, Path(__file__).parent / "peers" / "pufferlib_snake.py", str(MATCHES), "10"]
    step, rounds = by_array(batch_env(MATCHES, threads=1)), []
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as peer:
        for _ in range(ROUNDS):
            print(SECONDS, file=peer.stdin, flush=True)
            rounds.append((float(peer.stdout.readline()), rate(step)))
    print(f"| {MATCHES} games of 10 agents, one core | Agent steps a second | × Snake |\n|---|--:|--:|")
    for k, name in enumerate(("PufferLib 2.0.2 Snake, 64 × 64 cells", "Batch, keep, 10 learners")):
        ratio = statistics.median(row[k] / row[0] for row in rounds)
        print(f"| {name} | {statistics.median(row[k] for row in rounds):,.0f} | {ratio:.2f} |")


def held(matches, level, **options):
    """The bytes that a batch has asked for, touched or not, once it has played for a while."""
    tracemalloc.start()
    env = batch_env(matches, level, threads=1, **options)
    env.reset(seed=0)
    for _ in range(200):
        env.step(env.action_space.sample())
    size = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    return size


def memory():
    print("| Batch, 5 v 5 | MB for each thread | kB for each further match | kB if on a level of its own |")
    print("|---|--:|--:|--:|")
    others = [load_level(f"random:{seed}") for seed in range(8)]
    batch_env(1).reset()  # loads the kernels
    variants = {"10 learners": {}, "deathmatch against `veteran`": {"mode": "deathmatch", "opponent": "veteran"}}
    for (name, level), (variant, options) in itertools.product(LEVELS.items(), variants.items()):
        levels = [level, *others]
        batch_env(len(levels), levels, **options)  # the levels themselves are prepared once, and shared
        one, many = (held(matches, level, **options) for matches in (1, 129))
        varied = (held(len(levels), levels, **options) - one) / len(others)
        print(f"| {name}, {variant} | {one / 1e6:.1f} | {(many - one) / 128 / 1e3:.0f} | {varied / 1e3:.0f} |")


PARTS = {"steps": steps, "pufferlib": pufferlib, "memory": memory}

if __name__ == "__main__":
    for part in sys.argv[1:] or PARTS:
        PARTS[part]()
        print()
