"""From a file to the first path: how long it takes, and how that grows with the number of walls.

    python -m benchmarks.levels

Each 1024 × 1024 grid is opened by a fresh process, with the kernels compiled; its time and memory are all of that
process's. Growth is measured in this process, so that start-up does not flatter it. Needs Linux or macOS.
"""

import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from PIL import Image

import fieldcraft as fc

SIDE = 1024
REPEATS = 3
FIRST_PATH = """
import resource, sys, time
import fieldcraft as fc
start = time.perf_counter()
level = fc.load_level(sys.argv[1])
loaded = time.perf_counter()
route = fc.Navigator(level).path((0.5, 0.5), (1023.5, 1023.5))
assert route.status == "complete", route.status
peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
import shapely
print(loaded - start, time.process_time(), peak, shapely.get_num_coordinates(level.walkable))
"""


def rooms(side, rng):
    """Rooms of 16 cells with a doorway in each wall, as in MovingAI's `16room` maps."""
    free = np.ones((side, side), bool)
    free[16::16] = free[:, 16::16] = False
    wall, room = np.meshgrid(np.arange(16, side, 16), np.arange(0, side, 16))
    free[wall, room + rng.integers(1, 16, wall.shape)] = free[room + rng.integers(1, 16, wall.shape), wall] = True
    return free


def caves(side, rng):
    """Ragged blobs, as in maps from games."""
    noise = Image.fromarray(rng.random((side // 12, side // 12), np.float32))
    return np.asarray(noise.resize((side, side), Image.Resampling.BICUBIC)) > 0.33


def scattered(share):
    """Single blocked cells, as in MovingAI's `random` maps: about as many corners as a grid can have."""
    return lambda side, rng: rng.random((side, side)) > share


def made(pattern, side):
    free = pattern(side, np.random.default_rng(1))
    free[:12, :12] = free[-12:, -12:] = True
    return free


def write_grid(path, free):
    height, width = free.shape
    if path.suffix == ".png":
        Image.fromarray(free).save(path)
    elif path.suffix == ".map":
        rows = "\n".join("".join(row) for row in np.where(free, ".", "@").tolist())
        path.write_text(f"type octile\nheight {height}\nwidth {width}\nmap\n{rows}\n")
    elif path.suffix == ".ldtk":
        layer = {"__identifier": "walls", "__type": "IntGrid", "__gridSize": 1, "__cWid": width, "__cHei": height}
        layer["intGridCsv"] = np.where(free, 0, 1).ravel().tolist()
        level = {"identifier": "grid", "pxWid": width, "pxHei": height, "layerInstances": [layer]}
        path.write_text(json.dumps({"defs": {}, "levels": [level]}))
    else:
        size, rows = f'width="{width}" height="{height}"', ",".join(np.where(free, "0", "1").ravel().tolist())
        layer = f'<layer name="walls" {size}><data encoding="csv">{rows}</data></layer>'
        path.write_text(f'<map orientation="orthogonal" {size} tilewidth="1" tileheight="1">{layer}</map>')
    return path


def write_boxes(path, count):
    """Boxes at any angle, some overlapping, as thick on the ground whatever their number. Returns the level's side."""
    rng, side = np.random.default_rng(1), round(10 * count**0.5)
    corners = np.array([1 + 1j, -1 + 1j, -1 - 1j, 1 - 1j, 1 + 1j])
    middles = rng.uniform(6, side - 6, (count, 2)) @ [1, 1j]
    walls = middles[:, None] + corners * (rng.uniform(1, 2.5, count) * np.exp(1j * rng.uniform(0, 7, count)))[:, None]
    features = [
        {
            "type": "Feature",
            "properties": {"kind": kind},
            "geometry": {"type": "Polygon", "coordinates": [np.column_stack([ring.real, ring.imag]).tolist()]},
        }
        for kind, ring in [("floor", (corners + 1 + 1j) * side / 2), *(("wall", wall) for wall in walls)]
    ]
    path.write_text(json.dumps({"type": "FeatureCollection", "features": features}))
    return side


def in_a_fresh_process(path):
    start = time.perf_counter()
    printed = subprocess.check_output([sys.executable, "-c", FIRST_PATH, path], text=True)
    return time.perf_counter() - start, *map(float, printed.split())


def in_this_process(path, side):
    start = time.process_time()
    route = fc.Navigator(fc.load_level(path)).path((0.5, 0.5), (side - 0.5, side - 0.5))
    assert route.status == "complete", route.status
    return time.process_time() - start


def first_paths(folder):
    print(f"| {SIDE} × {SIDE} grid | Corners | Loading, s | To first path, s | On the CPU, s | Peak memory, MB |")
    print("|---|--:|--:|--:|--:|--:|")
    cases = [("rooms", rooms, ".map"), *(("caves", caves, suffix) for suffix in (".map", ".png", ".tmx", ".ldtk"))]
    cases += [(f"{share:.0%} of cells at random", scattered(share), ".map") for share in (0.1, 0.25)]
    for title, pattern, suffix in cases:
        path = write_grid(folder / f"grid{suffix}", made(pattern, SIDE))
        whole, loading, busy, peak, corners = np.median([in_a_fresh_process(path) for _ in range(REPEATS)], axis=0)
        print(
            f"| {title}, `{suffix}` | {corners:,.0f} | {loading:.2f} | {whole:.2f} | {busy:.2f} | {peak:.0f} |",
            flush=True,
        )


def growth(folder):
    print("\n| Ten times the walls | Smaller, s | Larger, s | Ratio |\n|---|--:|--:|--:|")
    pairs = {}
    for title, pattern in (("caves", caves), ("10% of cells at random", scattered(0.1))):
        sides = (324, SIDE)
        pairs[f"{title}, 324² and 1024²"] = [
            (write_grid(folder / f"{title} {n}.map", made(pattern, n)), n) for n in sides
        ]
    for count in (200, 2000):
        files = {folder / f"{n}.geojson": n for n in (count, 10 * count)}
        pairs[f"GeoJSON, {count:,} and {10 * count:,} boxes"] = [
            (path, write_boxes(path, n)) for path, n in files.items()
        ]
    for title, pair in pairs.items():
        runs = [[in_this_process(*case) for case in pair] for _ in range(REPEATS)]
        small, large = map(statistics.median, zip(*runs, strict=True))
        print(f"| {title} | {small:.3f} | {large:.3f} | {large / small:.1f} |", flush=True)


def main():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        in_this_process(write_grid(folder / "warm.map", made(caves, 324)), 324)  # compiles, if need be
        first_paths(folder)
        growth(folder)


if __name__ == "__main__":
    main()
