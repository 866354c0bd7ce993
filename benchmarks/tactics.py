"""What the spatial analysis costs, and a tactical plan beside a plain Field D* plan, on one thread.

    python -m benchmarks.tactics [analysis] [plans] [heuristics]

FIELDCRAFT_TEST_DATA names the folder of public maps. Without it, only bundled and generated levels are measured.
Each plan is timed in several rounds, taking turns with the plain one, and its least time counts.
"""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

import numpy as np

import fieldcraft as fc
from fieldcraft.lab.experiments.heuristics import compare_heuristics

DATA = os.environ.get("FIELDCRAFT_TEST_DATA")
PUBLIC = {"den312d": "movingai/den312d.map", "Iron Harvest": "mesh/scene_mp_2p_01.mesh", "Aurora": "mesh/aurora.mesh"}
LEVELS = {name: name for name in ("keep", "marsh", "random:1:indoor")}
LEVELS |= {name: str(Path(DATA, file)) for name, file in PUBLIC.items() if DATA}
RADIUS, QUERIES, ROUNDS = 0.4, 150, 3

# Run in a new process, so that its peak memory is its own.
ANALYSIS = """
import json, pathlib, resource, sys, tempfile, time
import fieldcraft as fc
from fieldcraft.tactics.spatial import store
fc.Analysis(fc.load_level("quarry"), cache=False).positions((0, 0), 5, {})  # loads the machine code
level = fc.load_level(sys.argv[1])
with tempfile.TemporaryDirectory() as folder:
    store.cache_directory = lambda: pathlib.Path(folder)
    began, working = time.perf_counter(), time.process_time()
    nav = fc.Navigator(level, float(sys.argv[2]))
    analysis = fc.Analysis(nav)
    chokes = len(analysis.chokepoints)
    made, worked = time.perf_counter() - began, time.process_time() - working
    peak = resource.getrusage(0).ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6
    began = time.perf_counter()
    fc.Analysis(nav)
    loaded = time.perf_counter() - began
    size = sum(file.stat().st_size for file in pathlib.Path(folder).rglob("*.bin")) / 1e6
origins, began = nav.random_points(200, seed=0), time.thread_time()
for origin in origins:
    analysis.positions(origin, 15, {"hidden": 2, "cover": 1, "near": 1}, threats=[origin + 9, origin - 9])
picked = (time.thread_time() - began) / len(origins)
print(json.dumps([level.area, len(analysis.spots), chokes, made, worked, peak, size, loaded, picked]))
"""


def heading(*names):
    print("\n| " + " | ".join(names) + " |\n|---|" + "--:|" * (len(names) - 1))


def analysis():
    heading("Analysis", "Area", "Spots", "Choke points", "Time, s", "On the CPU, s", "Peak memory, MB", "File, MB",
            "From the file, ms", "A position, µs")  # fmt: skip
    for name, source in LEVELS.items():
        run = subprocess.run([sys.executable, "-c", ANALYSIS, source, str(RADIUS)], check=True, stdout=subprocess.PIPE)
        area, spots, chokes, made, worked, peak, size, loaded, picked = json.loads(run.stdout)
        print(
            f"| {name} | {area:,.0f} | {spots:,} | {chokes} | {made:.2f} | {worked:.2f} | {peak:.0f} | {size:.1f} "
            f"| {1e3 * loaded:.0f} | {1e6 * picked:.0f} |",
            flush=True,
        )


def mean_times(calls, queries):
    least = np.full((len(queries), len(calls)), np.inf)
    for _ in range(ROUNDS):
        for k, query in enumerate(queries):
            for j, call in enumerate(calls):
                began = time.thread_time()
                call(*query)
                least[k, j] = min(least[k, j], time.thread_time() - began)
    return least.mean(axis=0)


def plans():
    """Random pairs of connected points, with threats anywhere within 20 m of the shortest way between them."""
    heading("Plans", "Plain Field D*, µs", "1 threat", "3 threats", "3 threats, Tactics used again")
    for name, source in LEVELS.items():
        nav, rng, queries = fc.Navigator(fc.load_level(source), RADIUS), np.random.default_rng(0), []
        for k, start in enumerate(nav.random_points(QUERIES // (4 if name == "Aurora" else 1), seed=0).tolist()):
            goal = nav.random_points(1, seed=k, near=start)[0].tolist()
            corners = rng.choice(nav.path(start, goal, planner="shortest").points, 3)
            threats = [nav.random_points(1, seed=k + j, near=p, within=20)[0].tolist() for j, p in enumerate(corners)]
            queries.append((nav, start, goal, threats, fc.Tactics(threats=threats)))
        plain, *tactical = mean_times(
            [
                lambda nav, a, b, threats, kept: nav.path(a, b, planner="field"),
                lambda nav, a, b, threats, kept: nav.path(a, b, tactics=fc.Tactics(threats=threats[:1])),
                lambda nav, a, b, threats, kept: nav.path(a, b, tactics=fc.Tactics(threats=threats)),
                lambda nav, a, b, threats, kept: nav.path(a, b, tactics=kept),
            ],
            queries,
        )
        print(
            f"| {name} | {1e6 * plain:.0f} | " + " | ".join(f"× {t / plain:.2f}" for t in tactical) + " |", flush=True
        )


def heuristics():
    heading("A* along edges", "Expansions, admissible", "Thick line", "Its mean extra cost", "Its worst")
    for name, source in LEVELS.items():
        expansions, costs = compare_heuristics(fc.Navigator(fc.load_level(source), RADIUS), QUERIES, seed=0)
        (sound, thick), extra = expansions.mean(axis=0), costs[:, 1] / costs[:, 0] - 1
        print(f"| {name} | {sound:.0f} | {thick:.0f} | {extra.mean():.1%} | {extra.max():.1%} |", flush=True)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (analysis, plans, heuristics)}
    for chosen in sys.argv[1:] or parts:
        parts[chosen]()
