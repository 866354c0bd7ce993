"""Crowds beside DetourCrowd, their worst frames, how their cost grows, and how they move in matches.

    python -m benchmarks.crowd [detour] [battle] [physics] [buildings] [doors] [growth] [lone] [stuck]

FIELDCRAFT_TEST_DATA names the folder of public maps. Without it, only generated levels are used.
"""

import copy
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
FRAME = 1 / 30
ORDER, BUILD, DEMOLISH, ORDER_ONE = range(4)  # as in detour_battle.cpp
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
    crowd, micros, tracks = fc.Crowd(nav, budget=10**12), [], []
    for start, goal in zip(starts, goals, strict=True):
        crowd.set_goal(crowd.add(start, speed=SPEED), goal)
    for _ in range(steps):
        micros.append(timed(crowd.step, DT))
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
            fc.warm_up("crowds").result()  # or the first jam would be timed with the loading of its kernel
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


def battlefield():
    """500 units of three sizes in one camp, as rows of x, y, radius and speed; and points that all can reach."""
    level = fc.load_level(Path(DATA, "movingai", "AcrosstheCape.map") if DATA else "random:1:outdoor:300x300")
    nav = fc.Navigator(fc.Level(level.walkable), 0.5)
    ground = max(nav.with_radius(2.0)._nav_data().region.geoms, key=lambda part: part.area)
    places = np.random.default_rng(0).uniform(ground.bounds[:2], ground.bounds[2:], (20_000, 2))
    places = places[shapely.contains_xy(ground, *places.T)]
    camp, units = places[np.argsort(np.linalg.norm(places - places[0], axis=1))], np.zeros((0, 4))
    for x, y in camp:
        radius, speed = (2.0, 5.0) if len(units) < 20 else (1.0, 6.0) if len(units) < 100 else (0.5, 8.0)
        if len(units) < 500 and (np.hypot(units[:, 0] - x, units[:, 1] - y) > units[:, 2] + radius).all():
            units = np.vstack([units, (x, y, radius, speed)])
    return nav, units, places


def play_battle(nav, units, events, frames):
    """For each frame its microseconds, events included, and how many units move."""
    nav = fc.Navigator(nav.level, nav.radius)
    crowd, standing, rows = fc.Crowd(nav, flocking="none"), [], []
    for x, y, radius, speed in units:
        crowd.add((x, y), speed=speed, radius=radius)
    for frame in range(frames):
        due = events(frame, crowd)
        began = time.thread_time()
        for kind, a, b, c, d in due:
            if kind == ORDER:
                crowd.send(crowd.agents, (a, b))
            elif kind == ORDER_ONE:
                crowd.set_goal(c, (a, b))
            elif kind == BUILD:
                standing.append(nav.add_obstacle(shapely.box(a, b, c, d)))
            else:
                nav.remove(standing.pop(0))
        crowd.step(FRAME)
        rows.append((1e6 * (time.thread_time() - began), np.count_nonzero(np.hypot(*crowd.velocities.T) > 0.5)))
    return np.array(rows)


def detour_battle(run, nav, units, script, frames):
    """On one mesh, for the smallest radius, since a DetourCrowd has only one."""
    region = nav._nav_data().region
    left, bottom, right, top = region.bounds
    x, y = np.arange(left, right, 0.5) + 0.25, np.arange(bottom, top, 0.5) + 0.25
    grid = ["".join(map(str, row)) for row in shapely.contains_xy(region, x, y[:, None]).astype(int).tolist()]
    events = [(frame, *event) for frame, due in sorted(script.items()) for event in due]
    events = [
        (f, kind, a - 0.5, b - 0.5, c + 0.5, d + 0.5) if kind == BUILD else (f, kind, a, b, c, d)
        for f, kind, a, b, c, d in events
    ]
    rows = [(len(x), len(y), 0.5, left, bottom), grid, (len(units), frames, FRAME), *units.tolist(), *events]
    return run(detour.as_text(rows))


def battle():
    """An order to all every 10 s, and every second a building, in a unit's way, goes up or comes down.

    Runs repeat exactly, so each frame counts at the least of three, which leaves out the machine's own hiccups.
    """
    (nav, units, places), frames = battlefield(), 1200
    worst = "Worst after an order | Worst after building | Worst after demolishing"
    print(f"| Orders | Crowd | Ordinary frame, µs | 99th percentile | {worst} | Moving 1 s after an order |")
    print("|---|---|--:|--:|--:|--:|--:|--:|")
    with detour.program("detour_battle.cpp", ["DetourCrowd", "DetourTileCache", "Detour"]) as run:
        for name, is_shared in (("One goal", True), ("A goal each", False)):
            rng, script = np.random.default_rng(1), {}

            def compose(frame, crowd, rng=rng, script=script, is_shared=is_shared):
                if frame % 300 == 0:
                    goals = rng.choice(places, len(units)).tolist()
                    each = [(ORDER_ONE, x, y, i, 0) for i, (x, y) in enumerate(goals)]
                    script[frame] = [(ORDER, *goals[0], 0, 0)] if is_shared else each
                elif frame % 30 == 0:
                    x, y = rng.choice(crowd.positions + crowd.velocities).tolist()
                    is_building = frame % 60 == 30
                    script[frame] = [(BUILD, x - 3, y - 3, x + 3, y + 3) if is_building else (DEMOLISH, 0, 0, 0, 0)]
                return script.get(frame, [])

            play_battle(nav, units, compose, frames)
            results = {
                "Fieldcraft": [play_battle(nav, units, lambda f, _, s=script: s.get(f, []), frames) for _ in range(3)],
                "DetourCrowd": [detour_battle(run, nav, units, script, frames) for _ in range(3)],
            }
            after = np.array([script[frame - frame % 30][0][0] for frame in range(frames)]) % ORDER_ONE
            for crowd, runs in results.items():
                micros, moving = np.min(runs, axis=0).T
                usual = np.median(micros)
                peaks = [np.percentile(micros, 99), *(micros[after == kind].max() for kind in (ORDER, BUILD, DEMOLISH))]
                cells = " | ".join(f"{peak:,.0f} (× {peak / usual:.1f})" for peak in peaks)
                print(f"| {name} | {crowd} | {usual:,.0f} | {cells} | {moving[30::300].mean() / len(units):.0%} |")


def physics():
    """What `set_positions` and `remove` cost beside a step, while nearly everybody walks."""
    for count in (100, 1000):
        nav, starts, goals = scene(count)
        crowd, rng, rows = fc.Crowd(nav), np.random.default_rng(0), []
        for start, goal in zip(starts, goals, strict=True):
            crowd.set_goal(crowd.add(start, speed=SPEED), goal)
        twin = copy.copy(crowd)
        for _ in range(200):
            nudged = crowd.positions + rng.uniform(-0.01, 0.01, (count, 2))
            rows.append([timed(twin.step, DT), timed(crowd.set_positions, nudged) + timed(crowd.step, DT)])
        plain, told = np.median(rows, axis=0)
        removal = np.median([timed(crowd.remove, agent) for agent in range(0, count, 2)])
        print(
            f"{count:,} agents: a step takes {plain:,.0f} µs. Setting all positions first adds {told / plain - 1:.0%}. "
            f"Removing an agent takes {removal:.0f} µs."
        )


def timed(function, *arguments):
    began = time.thread_time()
    function(*arguments)
    return 1e6 * (time.thread_time() - began)


def buildings():
    """The process's peak memory, while buildings come and go among 100 walkers, twenty standing at a time."""
    import resource  # which Windows lacks

    unit = 1 if sys.platform == "darwin" else 1024
    nav, starts, goals = scene(100)
    crowd, standing, rng, marks = fc.Crowd(nav), [], np.random.default_rng(0), []
    for k, start in enumerate(starts):
        crowd.add(start, speed=SPEED, radius=(0.2, 0.3, 0.4)[k % 3])
    for count in range(1, 10_001):
        x, y = rng.choice(starts) + rng.uniform(-1, 1, 2)
        standing.append(nav.add_obstacle(shapely.box(x, y, x + 1.5, y + 1.5)))
        if len(standing) > 20:
            nav.remove(standing.pop(0))
        crowd.set_goal(count % 100, rng.choice(goals))
        crowd.step(DT)
        if count in (1000, 2000, 5000, 10_000):
            marks.append(f"{resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e6:.1f} MB after {count:,}")
    print(f"Peak memory: {', '.join(marks)}.")


def doors():
    """200 agents stand before one door, with and without a second beside it."""

    def seconds(width, middles):
        gaps = shapely.union_all([shapely.box(-1, y - width / 2, 1, y + width / 2) for y in middles])
        level = fc.Level(shapely.box(-30, -25, 45, 25), [shapely.box(-0.5, -25, 0.5, 25) - gaps])
        crowd = fc.Crowd(fc.Navigator(level, RADIUS))
        crowd.send([crowd.add((-5 - 1.1 * (k // 14), 1.1 * (k % 14 - 6.5)), speed=SPEED) for k in range(200)], (30, 0))
        for step in range(20_000):
            if crowd.positions[:, 0].min() > 0.5:
                return step * DT
            crowd.step(DT)
        return math.inf

    for width in (1.2, 2.0, 3.0):
        one = seconds(width, [0])
        shares = ", ".join(f"{seconds(width, [0, apart]) / one:.2f} at {apart} m" for apart in (4, 8, 12))
        print(f"Doors {width} m wide: {one:.0f} s through one. With a second, that share of the time: {shares}.")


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


PARTS = {
    "detour": beside_detour,
    "battle": battle,
    "physics": physics,
    "buildings": buildings,
    "doors": doors,
    "growth": growth,
    "lone": lone,
    "stuck": stuck,
}

if __name__ == "__main__":
    for part in sys.argv[1:] or PARTS:
        PARTS[part]()
        print()
