"""A squad's frame beside a match's tick, and how soon sentries find an intruder who hides.

python -m benchmarks.squad [frames] [changes] [search]
"""

import itertools
import math
import statistics
import sys
import time

import numpy as np
import shapely

import fieldcraft as fc
from fieldcraft.lab.statistics import bootstrap

LEVELS = [f"random:{seed}:{'indoor' if seed % 2 else 'outdoor'}" for seed in range(3000, 3020)]
SENSES = {"speed": 4.0, "sight_range": 15.0, "view_angle": 100.0}
DT, LONGEST, TRIALS, HIDES_WITHIN = 0.1, 120.0, 10, 25.0


def percepts(match):
    size = len(match.alive) // 2
    players = [
        fc.Player(at, facing=facing, health=health / 100)
        for at, facing, health in zip(match.positions, match.facings, match.health, strict=True)
    ]
    return dict(enumerate(players[:size])), dict(enumerate(players[size:], size))


def frames():
    """The squad is fed a match of its own team, so both do the same work; the match does it for two sides."""
    print("| Team | Bots | A match's tick, µs | An update, µs | Of that, arguments | Rest / tick | 99% | Worst |")
    print("|---|--:|--:|--:|--:|--:|--:|--:|")
    level = fc.load_level("keep")
    for team, size in [("sentry", 10), ("regular", 10), ("commando", 10), ("sentry", 50), ("commando", 50)]:
        game = {"mode": "deathmatch", "items": False, "combat": "tactical", "time_limit": 60, "kill_limit": 10**6}
        fc.Match(level, team, team, team_size=size, **game | {"time_limit": 1}).run()
        match, fed = fc.Match(level, team, team, team_size=size, **game), []
        began = time.thread_time()
        ticks = match.copy().run().ticks
        tick = (time.thread_time() - began) / ticks
        while not match.done:
            fed.append(percepts(match))
            match.step()
        squad, times, idle = fc.Squad(fc.Navigator(level, 0.4), team, mode="deathmatch", combat="tactical"), [], []
        squad.update(DT, *fed[0])
        for bots, enemies in fed[1:]:
            for dt, kept in ((DT / 2, times), (DT / 2, idle)):  # the tick falls in the first; the second only steers
                began = time.thread_time()
                squad.update(dt, bots, enemies)
                kept.append(time.thread_time() - began)
        mean, passing = statistics.mean(times), statistics.mean(idle)
        cells = [f"{1e6 * seconds:,.0f}" for seconds in (tick, mean, passing, np.quantile(times, 0.99), max(times))]
        cells.insert(3, f"{(mean - passing) / tick:.2f}")
        print(f"| {team} | {size} | {' | '.join(cells)} |")


def changes(sources=("keep", "random:1:outdoor:400x300")):
    """The worst update in the two seconds after a change, the Navigator's own share of the work included."""
    fc.warm_up("squads").result()
    print("| Level | Team | Making the squad, ms | Change | Worst update, median, ms | Worst of all |")
    print("|---|---|--:|---|--:|--:|")
    for source, team in itertools.product(sources, ("sentry", "commando")):
        level, crates = fc.load_level(source), []
        for _ in range(2):  # the first time stores the analysis
            nav, began = fc.Navigator(level, 0.4), time.thread_time()
            squad, making = fc.Squad(nav, team, **SENSES), time.thread_time() - began
        bots, worst = dict(enumerate(nav.random_points(10, seed=0))), {}
        for k, (x, y) in enumerate(nav.random_points(41, seed=1)):
            kind = "none" if k == 0 else "a door" if level.doors and k % 2 else "a crate"
            if kind == "a door":
                nav.set_door(level.doors[0].name, not nav.door_is_open(level.doors[0].name))
            elif kind == "a crate" and k % 8 == 0:
                nav.remove(crates.pop(0))
            elif kind == "a crate":
                crates.append(nav.add_obstacle(shapely.box(x, y, x + 1.2, y + 1.2)))
            times = []
            for _ in range(60):
                began = time.thread_time()
                intents = squad.update(1 / 30, bots, {"thief": None})
                times.append(time.thread_time() - began)
                bots = {key: at + np.array(intents[key].velocity) / 30 for key, at in bots.items()}
            worst.setdefault(kind, []).append(1e3 * max(times))
        for kind in sorted(worst.keys() - {"none"}):
            figures = f"{statistics.median(worst[kind]):.1f} | {max(worst[kind]):.1f}"
            print(f"| {source} | {team} | {1e3 * making:.0f} | {kind} | {figures} |")


def along(points, walked):
    lengths = np.concatenate([[0], np.linalg.norm(np.diff(points, axis=0), axis=1).cumsum()])
    return np.array([np.interp(walked, lengths, points[:, axis]) for axis in range(2)])


def scene(nav, lots):
    """A noise, the intruder's way to a place out of sight of it, and three guards who are 30 to 50 m off on foot."""

    def within(centre, least, most, fits):
        for point in nav.random_points(60, seed=int(lots.integers(2**31)), near=centre, within=most):
            route = nav.path(centre, point)
            if route and least <= route.length <= most and fits(point):
                yield route.points

    while True:
        noise = nav.random_points(1, seed=int(lots.integers(2**31)))[0]
        ways = list(within(noise, 5, HIDES_WITHIN, lambda point, noise=noise: not nav.line_of_sight(noise, point)))
        guards = [way[-1] for way in within(noise, 30, 50, lambda point, noise=noise: math.dist(noise, point) > 20)]
        if ways and len(guards) >= 3:
            return noise, ways[0], guards[:3]


def sees(nav, at, facing, intruder):
    offset = intruder - at
    apart = np.linalg.norm(offset)
    in_cone = offset @ facing >= math.cos(math.radians(SENSES["view_angle"] / 2)) * apart
    return apart <= SENSES["sight_range"] and in_cone and nav.line_of_sight(at, intruder)


class Sentries:
    def __init__(self, nav, noise, starts, seed, team="sentry"):
        self.squad, self.noises = fc.Squad(nav, team, seed=seed, **SENSES), [(noise, 60)]
        self.bodies = [(start, np.array([1.0, 0.0])) for start in starts]

    def step(self, intruder):
        bots = {key: fc.Player(at, facing=facing) for key, (at, facing) in enumerate(self.bodies)}
        intents, self.noises = self.squad.update(DT, bots, {"thief": fc.Player(intruder)}, self.noises), []
        self.bodies = [
            (at + DT * np.array(intents[k].velocity), intents[k].facing) for k, (at, _) in enumerate(self.bodies)
        ]


class Wanderers:
    """They walk to the noise, and then from one random point to another within `reach` of it."""

    def __init__(self, nav, noise, starts, seed, reach):
        self.nav, self.goals = nav, iter(nav.random_points(2000, seed=seed, near=noise, within=reach))
        self.bodies = [(start, np.array([1.0, 0.0])) for start in starts]
        self.walks = [[nav.path(start, noise), 0.0] for start in starts]

    def step(self, _):
        for k, walk in enumerate(self.walks):
            at, walk[1] = self.bodies[k][0], walk[1] + DT * SENSES["speed"]
            then = along(walk[0].points, walk[1])
            self.bodies[k] = then, (then - at) / np.linalg.norm(then - at) if any(then != at) else self.bodies[k][1]
            if walk[1] >= walk[0].length:
                walk[:] = self.nav.path(then, next(self.goals), snap=True), 0.0


def time_to_find(nav, guards, way):
    for frame in range(round(LONGEST / DT)):
        intruder = along(way, frame * DT * SENSES["speed"])
        if any(sees(nav, at, facing, intruder) for at, facing in guards.bodies):
            return frame * DT
        guards.step(intruder)
    return LONGEST


def search(levels=LEVELS, team="sentry", reaches=(10.0, 17.0, 25.0)):
    """Seconds until a guard has the intruder in view, counting a failure as 120. Intervals resample whole levels."""
    rows, lots = [], np.random.default_rng(0)
    for source in levels:
        nav, times = fc.Navigator(fc.load_level(source), 0.4), []
        for seed in range(TRIALS):
            noise, way, starts = scene(nav, lots)
            teams = [
                Sentries(nav, noise, starts, seed, team),
                *(Wanderers(nav, noise, starts, seed, r) for r in reaches),
            ]
            times.append([time_to_find(nav, guards, way) for guards in teams])
        rows.append(np.mean(times, axis=0))
    print("| Guards | Seconds | `sentry` takes this share of that |\n|---|--:|--:|")
    print(f"| `sentry` | {np.mean(rows, axis=0)[0]:.1f} | |")
    for k, reach in enumerate(reaches, 1):
        share = bootstrap(np.array(rows), lambda row, k=k: row[0] / row[k])
        print(f"| wander within {reach:g} m | {np.mean(rows, axis=0)[k]:.1f} | {share.text()} |")


PARTS = {"frames": frames, "changes": changes, "search": search}

if __name__ == "__main__":
    for part in sys.argv[1:] or PARTS:
        PARTS[part]()
        print()
