"""Matches beside MAgent2, and what it costs to start one.

    python -m benchmarks.match [ticks] [start] [wheel] [fairness] [markers]

FIELDCRAFT_TEST_DATA names the folder of public maps. Without it, a generated level stands in for den312d.
"""

import itertools
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path
from unittest import mock

import fieldcraft as fc

DATA = os.environ.get("FIELDCRAFT_TEST_DATA")
LEVEL = str(Path(DATA, "movingai/den312d.map")) if DATA else "random:1:indoor"
MAPS = [f"movingai/{name}.map" for name in ("den312d", "brc202d", "AR0011SR", "AcrosstheCape", "battleground")]
MAPS += ["movingai/Berlin_0_256.map", "movingai/16room_000.map"]
MAPS += [f"mesh/{name}.mesh" for name in ("arena-merged", "aurora", "scene_mp_2p_01")]
ROUNDS, SECONDS = 7, 1.0


def rate(play):
    """Ticks in a second of processor time. `play` sets up one episode, plays it and returns its ticks."""
    began, ticks = time.process_time(), 0
    while time.process_time() - began < SECONDS:
        ticks += play()
    return ticks / (time.process_time() - began)


def magent():
    from magent2.environments import battle_v4

    env = battle_v4.parallel_env(map_size=16, max_cycles=200)

    def play():
        env.reset()
        assert len(env.agents) == 12
        actions, steps = dict.fromkeys(env.agents, 0), 0
        while env.agents:
            env.step(actions)
            steps += 1
        return steps

    return play


def matches(team, **settings):
    level, seeds = fc.load_level(LEVEL), itertools.count()
    fc.Match(level, team, team, **settings)
    return lambda: fc.Match(level, team, team, seed=next(seeds), **settings).run().ticks


def ticks():
    from benchmarks.teams import extended  # not above: a child's peak memory in `start` begins at this process's

    players = {"MAgent2 battle_v4, 12 agents": magent()}
    players |= {f"{team}, 5 v 5": matches(team) for team in ("regular", "veteran")}
    players |= {f"{team}, 5 v 5 deathmatch": matches(team, mode="deathmatch") for team in ("regular", "veteran")}
    hill = {"mode": "hill", "combat": "tactical"}
    players |= {f"{team}, tactical hill": matches(team, **hill) for team in ("soldier", "commando")}
    players["commando, without look-ahead"] = matches(extended("commando", "[look_ahead]\nbudget = 0"))
    players["commando, with look-ahead"] = matches("commando")
    players["commando, deathmatch with look-ahead"] = matches("commando", mode="deathmatch")
    rounds = [[rate(play) for play in players.values()] for _ in range(ROUNDS)]
    medians = [statistics.median(column) for column in zip(*rounds, strict=True)]
    print("| Against itself | Ticks a second | × MAgent2 |\n|---|--:|--:|")
    for name, median in zip(players, medians, strict=True):
        print(f"| {name} | {median:,.0f} | {median / medians[0]:.1f} |")


def command(cache, *arguments, **variables):
    """Seconds from start to end, seconds on the processor, and peak megabytes."""
    began, environment = time.perf_counter(), {**os.environ, "FIELDCRAFT_CACHE": cache, **variables}
    child = subprocess.Popen(
        [sys.executable, "-m", "fieldcraft", *arguments], env=environment, stdout=subprocess.DEVNULL
    )
    _, status, usage = os.wait4(child.pid, 0)
    assert status == 0
    megabytes = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return time.perf_counter() - began, usage.ru_utime + usage.ru_stime, megabytes


def time_commands(rows, **variables):
    """Each row has a title, how often to run, and the arguments. They share a cache, which is empty at first."""
    print("| Command | Seconds | On the CPU, s | Peak MB |\n|---|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as cache:
        page = ("--seed", "1", "--replay", str(Path(cache, "replay.html")), "--no-open")
        for title, repeats, arguments in rows:
            runs = [command(cache, *arguments, *page * (arguments[0] == "play"), **variables) for _ in range(repeats)]
            seconds, on_the_cpu, memory = zip(*runs, strict=True)
            medians = " | ".join(f"{statistics.median(times):.2f}" for times in (seconds, on_the_cpu))
            print(f"| {title} | {medians} | {max(memory):.0f} |", flush=True)


def start():
    rows = [
        ("`play`, the first ever", 1, ["play"]),
        ("`play`", 5, ["play"]),
        ("`play` on a map without markers, first time", 1, ["play", LEVEL]),
        ("`play` on a map without markers", 5, ["play", LEVEL]),
        ("`play --red veteran`, first time", 1, ["play", "--red", "veteran"]),
        ("`play --red veteran`", 5, ["play", "--red", "veteran"]),
        ("`--help`", 5, ["--help"]),
    ]
    if DATA:
        intricate = ["play", str(Path(DATA, "movingai/random512-25-0.map"))]
        rows += [("`play` on random512-25-0, first time", 1, intricate), ("`play` on random512-25-0", 1, intricate)]
    time_commands(rows)


def wheel():
    """Builds the compiled wheel, which takes minutes unless its kernels are in the cache, and installs it apart."""
    with tempfile.TemporaryDirectory() as folder:
        build = [sys.executable, Path(__file__).parents[1] / "scripts" / "build_wheel.py", folder]
        built = subprocess.run(build, stdout=subprocess.PIPE, text=True, check=True).stdout.strip()
        installed = str(Path(folder, "installed"))
        subprocess.run([sys.executable, "-m", "pip", "install", "-q", "--no-deps", "-t", installed, built], check=True)
        rows = [("`play` from the wheel, the first ever", 1, ["play"]), ("`play` from the wheel", 5, ["play"])]
        time_commands(rows, PYTHONPATH=installed)


def fairness():
    print("| Level | Red's share of wins | Draws | Captures | `regular` beats `rookie` |\n|---|--:|--:|--:|--:|")
    for name in ("keep", "quarry", "marsh", "random:1", "random:2", "random:3"):
        level = fc.load_level(name)
        results = [fc.Match(level, seed=seed).run() for seed in range(1000)]
        count = Counter(fact for result in results for fact in (result.winner, result.reason))
        wins = sum(fc.Match(level, "regular", "rookie", seed=seed).run().winner == "red" for seed in range(500))
        wins += sum(fc.Match(level, "rookie", "regular", seed=seed).run().winner == "blue" for seed in range(500))
        shares = count["red"] / (1000 - count[None]), count[None] / 1000, count["capture"] / 1000, wins / 1000
        print(f"| {name} | {' | '.join(f'{share:.1%}' for share in shares)} |")


def markers():
    print("| Map | Red's share of wins | Metres between the bases | Seconds more, at first |\n|---|--:|--:|--:|")
    levels = [fc.load_level(Path(DATA, name)) for name in MAPS] if DATA else [fc.Level(fc.load_level(LEVEL).walkable)]
    fc.Match(fc.Level([(0, 0), (30, 0), (20, 20), (0, 10)])).run()  # loads the kernels
    with tempfile.TemporaryDirectory() as cache, mock.patch.dict(os.environ, FIELDCRAFT_CACHE=cache):
        for level in levels:
            began = time.process_time()
            bases = fc.Match(level).bases
            first = time.process_time()
            fc.Match(level, team_size=4)  # the same work again, but for placing the markers
            more = 2 * first - began - time.process_time()
            share = statistics.mean(fc.Match(level, seed=seed).run().winner == "red" for seed in range(400))
            apart = fc.Navigator(level, 0.4).path(*bases.values(), snap=True).length
            print(f"| {level.name} | {share:.0%} | {apart:.0f} | {more:.2f} |", flush=True)


PARTS = {"ticks": ticks, "start": start, "wheel": wheel, "fairness": fairness, "markers": markers}

if __name__ == "__main__":
    for part in sys.argv[1:] or PARTS:
        PARTS[part]()
        print()
