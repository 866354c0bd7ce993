"""Crowds beside DetourCrowd, how their cost grows, and how they move in matches.

    python -m benchmarks.crowd [detour] [growth] [lone] [stuck]

FIELDCRAFT_TEST_DATA names the folder of public maps. Without it, only generated levels are used.
"""

import math
import os
import sys
import time
from pathlib import Path

import numpy as np
import shapely

import fieldcraft as fc
from benchmarks.peers import detour
from fieldcraft.crowd.state import MOVING

DATA = os.environ.get("FIELDCRAFT_TEST_DATA")
RADIUS, SPEED, DT = 0.4, 3.5, 0.05
AREA_EACH = 16.0  # m² of level for an agent


def spaced_points(nav, count, seed):
    """In the largest connected part, with no two bodies touching."""
    ground, rng, taken = max(nav._nav_data().region.geoms, key=lambda part: part.area), np.random.default_rng(seed), {}
    while len(taken) < count:
        cells = np.floor(rng.uniform(ground.bounds[:2], ground.bounds[2:], (count, 2)) / 1.5)
        points = (cells + rng.uniform(0.3, 0.7, (count, 2))) * 1.5
        inside = shapely.contains_xy(ground, *points.T)
        taken |= dict(zip(map(tuple, cells[inside]), points[inside], strict=True))
    return np.array(list(taken.values())[:count])


def scene(count):
    side = round(math.sqrt(count * AREA_EACH))
    nav = fc.Navigator(fc.Level(fc.load_level(f"random:1:outdoor:{side}x{side}").walkable), RADIUS)
    return nav, spaced_points(nav, count, 1), spaced_points(nav, count, 2)


def ours(nav, starts, goals, steps):
    """Microseconds and positions for each step. The first step plans every route."""
    crowd, micros, tracks = fc.Crowd(nav), [], []
    for start, goal in zip(starts, goals, strict=True):
        crowd.set_goal(crowd.add(start, speed=SPEED), goal)
    for _ in range(steps):
        began = time.perf_counter()
        crowd.step(DT)
        micros.append(1e6 * (time.perf_counter() - began))
        tracks.append(crowd.positions)
    return np.array(micros), np.array(tracks)


def overlaps(tracks):
    """The deepest, in radii, and the share of agent steps with one over a tenth of a radius."""
    deepest, count, sampled = 0.0, 0, tracks[::5]
    for positions in sampled:
        points = shapely.points(positions)
        i, j = shapely.STRtree(points).query(points, "dwithin", 2 * RADIUS)
        depth = 2 - np.linalg.norm(positions[i] - positions[j], axis=1)[i != j] / RADIUS
        deepest, count = max(deepest, depth.max(initial=0)), count + len(set(i[i != j][depth > 0.1]))
    return deepest, count / sampled.shape[0] / sampled.shape[1]


def beside_detour():
    print("| Agents | Crowd | µs a step, first 10 s | µs a step, whole run | Arrived | Deepest overlap | Overlapping |")
    print("|--:|---|--:|--:|--:|--:|--:|")
    with detour.program("detour_crowd.cpp", ["DetourCrowd", "Detour"]) as run:
        for count, seconds in ((100, 40), (1000, 80)):
            (nav, starts, goals), steps, first = scene(count), round(seconds / DT), round(10 / DT)
            ours(nav, starts[:2], goals[:2], 2)
            results = {"Fieldcraft": ours(nav, starts, goals, steps)}
            for sampling, name in enumerate(("DetourCrowd, default sampling", "DetourCrowd, lowest sampling")):
                rows = [(count, steps, DT, RADIUS, SPEED, sampling), *np.hstack([starts, goals]).tolist()]
                table = run(detour.mesh_text(nav._mesh()) + detour.as_text(rows))
                results[name] = table[:, 0], table[:, 1:].reshape(steps, count, 2)
            own = results["Fieldcraft"][0]
            for name, (micros, tracks) in results.items():
                arrived, (deepest, share) = np.linalg.norm(tracks[-1] - goals, axis=1) < RADIUS, overlaps(tracks)
                times = [
                    f"{micros[:n].mean():,.0f} (× {micros[:n].mean() / own[:n].mean():.1f})" for n in (first, steps)
                ]
                quality = f"{arrived.mean():.1%} | {deepest:.2f} r | {share:.2%}"
                print(f"| {count:,} | {name} | {' | '.join(times)} | {quality} |")


def growth():
    """Steps 2 to 200, while nearly everybody walks. Routes grow with the level, so planning is given apart."""
    scenes, costs = {count: scene(count) for count in (1000, 10_000)}, {1000: [], 10_000: []}
    for _ in range(3):
        for count, made in scenes.items():
            micros = ours(*made, 200)[0]
            costs[count].append((micros[1:].mean(), micros[0]))
    (small, small_plan), (large, large_plan) = (np.median(runs, axis=0) for runs in costs.values())
    print(f"A step: {small:,.0f} µs for 1,000 agents and {large:,.0f} µs for 10,000, which is × {large / small:.1f}.")
    print(f"Planning all their routes, once: {small_plan / 1000:,.0f} ms and {large_plan / 1000:,.0f} ms.")


def levels():
    public = (
        [
            Path(DATA, "movingai", f"{name}.map")
            for name in ("den312d", "brc202d", "AR0011SR", "Berlin_0_256", "16room_000")
        ]
        if DATA
        else []
    )
    return [fc.load_level(source) for source in [*public, *(f"random:{seed}" for seed in range(20 - len(public)))]]


def lone():
    ratios = []
    for level in levels()[:10]:
        nav = fc.Navigator(fc.Level(level.walkable), RADIUS)
        for start, goal in zip(spaced_points(nav, 10, 1), spaced_points(nav, 10, 2), strict=True):
            shortest = nav.path(start, goal).length
            track = ours(nav, [start], [goal], math.ceil(shortest / SPEED / DT) + 5)[1][:, 0]
            assert math.dist(track[-1], goal) < 0.01
            ratios.append(shapely.LineString([start, *track]).length / shortest)
    print(f"Track over shortest path, {len(ratios)} walks: mean {np.mean(ratios):.4f}, worst {max(ratios):.4f}.")


def stuck():
    """From the tracks: a bot is stuck for any 3 s in which it has somewhere to go and stays within 0.5 m."""
    stuck_ticks = all_ticks = matches = 0
    teams = ("regular", "veteran", "rookie", "streetsmart")
    for level in levels():
        for seed in range(50):
            game = {"mode": "deathmatch", "kill_limit": 10} if seed % 5 == 0 else {}
            match = fc.Match(level, teams[seed % 4], teams[seed // 4 % 4], seed=seed, **game)
            agents, history = match._engine.world.crowd.agents, []
            while not match.done:
                match.step()
                history.append((agents["x"] + 1j * agents["y"], agents["state"] == MOVING, match.alive))
            at, wants, alive = (np.array(column) for column in zip(*history, strict=True))
            windows = [np.lib.stride_tricks.sliding_window_view(each, 31, axis=0) for each in (at, wants)]
            begins = windows[1].all(axis=2) & (np.abs(windows[0] - windows[0][..., :1]).max(axis=2) < 0.5)
            stuck_ticks += sum(np.count_nonzero(np.convolve(bot, np.ones(31))) for bot in begins.T)
            all_ticks, matches = all_ticks + alive.sum(), matches + 1
    print(
        f"Stuck: {stuck_ticks / all_ticks:.4%} of {all_ticks / 36000:,.0f} hours of bot time, in {matches:,} matches."
    )


PARTS = {"detour": beside_detour, "growth": growth, "lone": lone, "stuck": stuck}

if __name__ == "__main__":
    for part in sys.argv[1:] or PARTS:
        PARTS[part]()
        print()
