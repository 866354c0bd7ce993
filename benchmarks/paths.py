"""Exact paths beside Detour, pyastar2d and tcod, on one thread; and what it costs to get ready.

    python -m benchmarks.paths [detour] [landmarks] [grids] [preparation] [changes] [buildings] [compile]

FIELDCRAFT_TEST_DATA names the folder of public maps. Without it, generated levels stand in.
Each query is timed in several rounds, taking turns with the peer, and its least time counts. Longer stretches
are timed by the processor's clock, which leaves out other programs' turns.
"""

import itertools
import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import shapely

import fieldcraft as fc
from benchmarks.peers import detour, grid_astar
from fieldcraft.levels.load import bundled_levels
from fieldcraft.paths.landmarks.placing import Landmarks
from fieldcraft.paths.scenario import read_scenario

DATA = os.environ.get("FIELDCRAFT_TEST_DATA")
MESHES = {
    "Iron Harvest": ("mesh/scene_mp_2p_01.mesh", "mesh/scene_mp_2p_01.mesh.scen"),
    "Aurora": ("mesh/aurora.mesh", "mesh/aurora.exact.scen"),
}
GRIDS = ["den312d", "brc202d", "AR0011SR", "AcrosstheCape"]
STAND_IN = "random:1:outdoor:200x200"
NEW = "unbaked, a new Navigator"  # which pays for its first query's tables, and for its landmarks
ROUNDS = 5
GRID_QUERIES = 40
BUILDINGS, STANDING, RADII = 10_000, 200, (0.4, 0.8, 1.5)

# Run in a new process, so that its memory and compile time are its own.
PREPARATION = """
import json, resource, sys, time
import fieldcraft as fc
small = fc.Navigator(fc.load_level("keep")); small.bake()
def memory(): return resource.getrusage(0).ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6
began = time.process_time()
nav = fc.Navigator(fc.load_level(sys.argv[1]))
built, before = time.process_time(), memory()
try:  # on Linux, forget the peak that loading reached
    open("/proc/self/clear_refs", "w").write("5")
    def memory(): return int(open("/proc/self/status").read().split("VmHWM:")[1].split()[0]) * 1024 / 1e6
    before = memory()
except OSError:
    pass
assert nav.bake()
windows, *labels = nav._nav_data().exact.index
kept = sum(table.nbytes for table in (*windows, *labels)) / 1e6
print(json.dumps([built - began, time.process_time() - built, memory() - before, kept]))
"""
FIRST_PATH = """
import json, time
began = time.process_time()
import fieldcraft as fc
level = fc.Level([(0, 0), (9, 0), (9, 9), (0, 9)], [[(3, 3), (6, 3), (6, 6), (3, 6)]], terrain=TERRAIN)
assert fc.Navigator(level).path((1, 1), (8, 8))
print(json.dumps(time.process_time() - began))
"""


def table(*rows):
    print("\n".join("| " + " | ".join(row) + " |" for row in (rows[0], ["---"] * len(rows[0]), *rows[1:])), end="\n\n")


def timed(function, *arguments, **keywords):
    began = time.process_time()
    result = function(*arguments, **keywords)
    return (time.process_time() - began) * 1e6, result


def each_timed(function, pairs):
    times = []
    for start, goal in pairs:
        began = time.perf_counter()
        function(start, goal)
        times.append(time.perf_counter() - began)
    return np.array(times) * 1e6


def as_pairs(starts, goals):
    return list(zip(map(tuple, starts.tolist()), map(tuple, goals.tolist()), strict=True))


def in_new_process(code, *arguments, **environment):
    command = [sys.executable, "-c", code, *arguments]
    return json.loads(subprocess.run(command, env=os.environ | environment, stdout=subprocess.PIPE, check=True).stdout)


def mesh_maps():
    if not DATA:
        level = fc.load_level(STAND_IN)
        yield STAND_IN, level, *fc.Navigator(level).random_points(2000, seed=1, near=level.flag).reshape(2, -1, 2)
    for name, (mesh, scenario) in MESHES.items() if DATA else ():
        yield name, fc.load_level(Path(DATA, mesh)), *read_scenario(Path(DATA, scenario))[:2]


def beside_detour():
    rows = []
    with detour.program("detour_paths.cpp") as run:
        for name, level, starts, goals in mesh_maps():
            navigators = {kind: fc.Navigator(level) for kind in (NEW, "unbaked", "baked")}
            navigators["baked"].bake()
            text = detour.mesh_text(navigators["baked"]._mesh()) + detour.as_text(np.hstack([starts, goals]).tolist())
            pairs, theirs = as_pairs(starts, goals), []
            singles, batches = ({kind: [] for kind in navigators} for _ in range(2))
            for _ in range(ROUNDS):
                lengths, times = run(text).T
                theirs.append(times)
                for kind, kept in navigators.items():
                    nav, other = (fc.Navigator(level), fc.Navigator(level)) if kind == NEW else (kept, kept)
                    singles[kind].append(each_timed(lambda a, b, nav=nav: nav.path(a, b, planner="shortest"), pairs))
                    total, routes = timed(other.paths, starts, goals, planner="shortest", threads=1)
                    batches[kind].append(total / len(pairs))
            peer, excess = np.min(theirs, axis=0), (lengths / routes.lengths)[lengths > 0] - 1
            too_long = f"{excess.mean():.1%} / {excess.max():.1%}"
            rows.append([name, "Detour, from C++", *spread(peer), f"{peer.max():.0f}", "", "", too_long])
            for kind in navigators:
                ours, batch = np.min(singles[kind], axis=0), min(batches[kind])
                ratios = f"{peer.mean() / ours.mean():.2f} / {peer.mean() / batch:.2f}"
                rows.append([name, kind, *spread(ours), f"{ours.max():.0f}", f"{batch:.1f}", ratios, "exact"])
    head = ["Map", "Planner", "Mean µs", "99th percentile µs", "Worst µs", "In a batch µs"]
    table([*head, "Speed ÷ Detour's, single / batch", "Too long, mean / worst"], *rows)


def landmarks():
    """What the unbaked search prepares by itself, and what it gains. A search with a cap on its steps uses none."""
    rows = []
    for name, level, starts, goals in mesh_maps():
        order = np.random.default_rng(1).permutation(len(starts))  # a scenario goes from short paths to long ones
        pairs, rounds = as_pairs(starts[order], goals[order]), []
        for _ in range(3):
            nav = fc.Navigator(level)
            placed, learning = nav._nav_data().exact.landmarks, []
            for pair in itertools.takewhile(lambda _, placed=placed: not placed.is_complete, itertools.cycle(pairs)):
                learning += each_timed(partial(nav.path, planner="shortest"), [pair]).tolist()
            plain, guided = (partial(nav.path, planner="shortest", max_steps=steps) for steps in (2**40, None))
            rounds.append([learning, each_timed(plain, pairs), each_timed(guided, pairs)])
        learning, *times = (np.min(each, axis=0) for each in zip(*rounds, strict=True))
        spent, _ = timed(Landmarks().earn, nav._mesh(), nav._nav_data().exact.convex, 1e12)
        cells = [f"{one.mean():.0f} / {one.max():.0f}" for one in (times[0], learning[1:], times[1])]
        cost = f"{len(learning)}", f"{spent / 1e3:.0f}", f"{placed.distances.nbytes / 1e6:.1f}"
        rows.append([name, f"{learning[0]:.0f}", *cells, *cost])
    heads = [f"{when}, mean / worst µs" for when in ("Without landmarks", "While placing them", "With them")]
    table(["Map", "First query µs", *heads, "Queries to place them", "Placing, in all, ms", "MB"], *rows)


def spread(times):
    return f"{times.mean():.1f}", f"{np.percentile(times, 99):.1f}"


def grid_maps():
    """Each with its cells, and pairs of cells that are connected."""
    for name in GRIDS if DATA else [STAND_IN]:
        level = fc.load_level(Path(DATA, "movingai", f"{name}.map") if DATA else name)
        y, x = np.mgrid[: int(level.bounds[3]), : int(level.bounds[2])] + 0.5
        walkable = shapely.contains_xy(level.walkable, x, y)
        level = fc.Level.from_grid(walkable)
        nav = fc.Navigator(level)
        starts, goals = np.floor(nav.random_points(8 * GRID_QUERIES, seed=1)).reshape(2, -1, 2)
        lengths = nav.paths(starts + 0.5, goals + 0.5).lengths
        chosen = np.flatnonzero((lengths > 0) & (lengths < np.inf))[:GRID_QUERIES]
        yield name, level, walkable, starts[chosen], goals[chosen], lengths[chosen]


def beside_grid_planners():
    rows = []
    for name, level, walkable, starts, goals, exact in grid_maps():
        plain, baked = fc.Navigator(level), fc.Navigator(level)
        baked.bake()
        cells, centres = as_pairs(starts.astype(int), goals.astype(int)), as_pairs(starts + 0.5, goals + 0.5)
        finders = {
            "pyastar2d": (grid_astar.pyastar2d_finder(walkable), cells),
            "tcod": (grid_astar.tcod_finder(walkable), cells),
            "unbaked": (lambda a, b, nav=plain: nav.path(a, b).points, centres),
            "baked": (lambda a, b, nav=baked: nav.path(a, b).points, centres),
        }
        rounds = [{kind: each_timed(*finder) for kind, finder in finders.items()} for _ in range(3)]
        times = {kind: np.min([one[kind] for one in rounds], axis=0) for kind in finders}
        quickest_peer = min(times["pyastar2d"].mean(), times["tcod"].mean())
        for kind, (find, pairs) in finders.items():
            excess = np.array([np.hypot(*np.diff(find(*pair), axis=0).T).sum() for pair in pairs]) / exact - 1
            speed, too_long = f"{quickest_peer / times[kind].mean():.2f}", f"{excess.mean():z.1%} / {excess.max():z.1%}"
            rows.append([name, kind, *spread(times[kind]), speed, too_long])
    head = ["Map", "Planner", "Mean µs", "99th percentile µs", "Speed ÷ the quicker peer's", "Too long, mean / worst"]
    table(head, *rows)


def preparation():
    sources = {name: str(Path(DATA, mesh)) for name, (mesh, _) in MESHES.items()} if DATA else {STAND_IN: STAND_IN}
    rows = [[name, *(f"{value:.2f}" for value in in_new_process(PREPARATION, file))] for name, file in sources.items()]
    table(["Map", "Load and build s", "Bake s", "Bake's peak MB", "Index MB"], *rows)


def changes():
    """A whole call for a path that needs no search, and a new obstacle up to the first path that avoids it."""
    rows = []
    for name in bundled_levels():
        level = fc.load_level(name)
        for radius in (0.0, 0.4):
            nav = fc.Navigator(level, radius)
            places = nav.random_points(40, seed=1)
            near = as_pairs(places, places) * 50
            call = np.median(each_timed(lambda a, b, nav=nav: nav.path(a, b, planner="shortest"), near))
            cases = (("shortest", 4), (None, 4), ("shortest", 64), (None, 64))
            times = [[obstacle_time(nav, *place, *case) for place in places] for case in cases]
            rows.append([name, f"{radius:g}", f"{call:.1f}", *(f"{np.median(t) / 1e3:.2f}" for t in times)])
    heads = [f"{shape}, {planner} ms" for shape in ("New box", "64 sides") for planner in ("shortest", "default")]
    table(["Level", "Radius", "A call from Python µs", *heads], *rows)


def obstacle_time(nav, x, y, planner, sides):
    start, goal = nav.level.bases.values()
    added, handle = timed(nav.add_obstacle, shapely.Point(x, y).buffer(0.75, quad_segs=sides // 4))
    found, _ = timed(nav.path, start, goal, planner=planner)
    nav.remove(handle)
    return added + found


def buildings():
    """Buildings go up and come down, 200 standing at a time, and after each change three radii find a short path."""
    name = "AcrosstheCape" if DATA else STAND_IN
    nav = fc.Navigator(fc.load_level(Path(DATA, "movingai", f"{name}.map") if DATA else name), RADII[0])
    navigators = [nav.with_radius(radius) for radius in RADII]
    *places, start = navigators[-1].random_points(BUILDINGS + 1, seed=1)
    standing, times, resident = [], [], []

    def change(action, argument):
        result = action(argument)
        for one in navigators:
            one.path(start, start + 1, planner="shortest")
        return result

    nav.remove(change(nav.add_obstacle, shapely.box(*places[0], *(places[0] + 6))))  # compiles, and makes the tables
    for count, place in enumerate(places, 1):
        spent, handle = timed(change, nav.add_obstacle, shapely.box(*place, *(place + 6)))
        standing.append(handle)
        times += [spent, timed(change, nav.remove, standing.pop(0))[0]] if count > STANDING else [spent]
        if count in (BUILDINGS // 10, BUILDINGS):
            resident.append(resource.getrusage(0).ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6)
    regions = [fc.Level(one._nav_data().region) for one in navigators]
    afresh = sum(timed(lambda level=level: fc.Navigator(level).path(start, start + 1))[0] for level in regions)
    fresh, ends = fc.Navigator(regions[0]), nav.random_points(1000, seed=2).reshape(2, -1, 2)
    ours, theirs = np.min([[timed(one.paths, *ends, threads=1)[0] for one in (nav, fresh)] for _ in range(ROUNDS)], 0)
    head = ["Map", "A change, median ms", "99th percentile ms", "Worst ms", "Meshing afresh ms"]
    milliseconds = [f"{value / 1e3:.2f}" for value in (*np.percentile(times, [50, 99, 100]), afresh)]
    table(
        [*head, "Peak MB gained after the first tenth", "Path time ÷ a fresh mesh's"],
        [name, *milliseconds, f"{resident[1] - resident[0]:.1f}", f"{ours / theirs:.2f}"],
    )


def compiling():
    rows = []
    for kind, terrain in {"plain": "[]", "terrain": "[([(0, 4), (9, 4), (9, 5), (0, 5)], 2.0)]"}.items():
        with tempfile.TemporaryDirectory() as cache:
            times = [in_new_process(FIRST_PATH.replace("TERRAIN", terrain), FIELDCRAFT_CACHE=cache) for _ in range(2)]
        rows.append([kind, *(f"{seconds:.1f}" for seconds in times)])
    table(["Ground", "Import to first path, first ever s", "Afterwards s"], *rows)


PARTS = {
    "detour": beside_detour,
    "landmarks": landmarks,
    "grids": beside_grid_planners,
    "preparation": preparation,
    "changes": changes,
    "buildings": buildings,
    "compile": compiling,
}

if __name__ == "__main__":
    for part in sys.argv[1:] or PARTS:
        PARTS[part]()
