"""Quake III maps: the time and memory that loading takes, and how many pairs of spawns are joined.

    python -m benchmarks.arenas [loading]

It runs on the .bsp files in the folder that `--maps FOLDER` names, or else on `arenas` in FIELDCRAFT_TEST_DATA, or
else on the bundled scene. Each map is opened by a fresh process, with the kernels compiled; its time and memory are
all of that process's, up to the first path. Needs Linux or macOS.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
from pathlib import Path

LOAD = """
import itertools, json, re, resource, sys, time
import fieldcraft as fc
try:
    scene = fc.load_scene(sys.argv[1])
    nav = fc.Navigator(scene, 0.4 * scene.scale)
    spawns = [nav.snap(point) for points in scene.spawns.values() for point in points]
    nav.path(spawns[0], spawns[-1])
    facts = {}
except fc.FieldcraftError as error:
    facts = {"refused": str(error).removeprefix(sys.argv[1] + ": ")}
peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
facts |= {"seconds": time.process_time(), "megabytes": peak}
if "refused" not in facts:
    # A spawn that the reader left out counts as joined to none.
    lost = re.findall("note: (a spawn|the info_player|the team_ctf_[a-z]+(player|spawn))", scene.explain())
    count = len(spawns) + len(lost)
    ways = {(a, b) for a, b in itertools.permutations(range(len(spawns)), 2) if nav.reachable(spawns[a], spawns[b])}
    pairs = max(count * (count - 1), 1)
    facts |= {"spawns": count, "joined": len(ways) / pairs, "links": len(scene.links), "storeys": len(scene.storeys)}
    facts["jumps"] = sum(link.kind in ("jump", "ladder") for link in scene.links)
print(json.dumps(facts))
"""


def maps_in(folder):
    if folder is None and (data := os.environ.get("FIELDCRAFT_TEST_DATA")):
        folder = Path(data) / "arenas"
    if folder is None:
        return [Path("foundry")]
    if not (maps := sorted(folder.rglob("*.bsp"))):
        raise SystemExit(f"There is no .bsp file in {folder}.")
    return maps


def load(path):
    return json.loads(subprocess.check_output([sys.executable, "-W", "ignore", "-c", LOAD, path], text=True))


def loading(maps):
    load(maps[0])  # compiles, if need be
    print("| Map | On the CPU, s | Peak memory, MB | Storeys | Links | Of which added | Spawns | Pairs joined |")
    print("|---|--:|--:|--:|--:|--:|--:|--:|")
    results = []
    for path in maps:
        results.append(facts := load(path))
        rest = "refused: {refused}" if "refused" in facts else "{storeys} | {links} | {jumps} | {spawns} | {joined:.0%}"
        print(
            f"| {path.stem} | {facts['seconds']:.1f} | {facts['megabytes']:.0f} | {rest.format(**facts)} |", flush=True
        )
    seconds, megabytes = ([facts[key] for facts in results] for key in ("seconds", "megabytes"))
    shares = [facts["joined"] for facts in results if "joined" in facts]
    print(
        f"\n{len(shares)} of {len(maps)} maps load, and in {sum(share >= 0.95 for share in shares)} at least 95% of "
        f"the ordered pairs of spawns are joined. The median takes {statistics.median(seconds):.1f} s and "
        f"{statistics.median(megabytes):.0f} MB, and the most is {max(seconds):.1f} s and {max(megabytes):.0f} MB."
    )


def run_parts(module, about, parts):
    parser = argparse.ArgumentParser(f"python -m benchmarks.{module}", description=about.partition("\n")[0])
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"of {', '.join(parts)}; by default, all")
    parser.add_argument("--maps", type=Path, metavar="FOLDER", help="a folder of .bsp files")
    options = parser.parse_args()
    if unknown := set(options.parts) - parts.keys():
        parser.error(f"there is no part {unknown.pop()!r}")
    for name in options.parts or parts:
        parts[name](maps_in(options.maps))


if __name__ == "__main__":
    run_parts("arenas", __doc__, {"loading": loading})
