"""The tournament runner: what it adds to bare matches, what a second core gives, and its memory.

    python -m benchmarks.tournament [overhead] [cores] [memory]

Every figure is of a whole process, from its start to its end, with the kernels already compiled.
The runs take turns, and the least time of each counts. It needs a Unix, for the memory of a child process.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

TEAMS = ("rookie", "regular")
LEVEL = "keep"
TIMED_MATCHES = (3000, 15_000)  # a second of start-up, which no worker can share, weighs on the first
ROUNDS = 3

BARE = f"""
import sys
import fieldcraft as fc
level = fc.load_level({LEVEL!r})
for seed in range(int(sys.argv[1]) // 2):
    for red, blue in ({TEAMS!r}, {TEAMS[::-1]!r}):
        fc.Match(level, red, blue, seed=seed).run()
"""


def run(*arguments):
    """Seconds by the clock, seconds of processor, peak megabytes, and what it printed."""
    began = time.perf_counter()
    with subprocess.Popen(
        [sys.executable, *map(str, arguments)], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
    ) as p:
        printed = p.stdout.read()
        _, status, usage = os.wait4(p.pid, 0)
    assert status == 0, arguments
    megabytes = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6
    return time.perf_counter() - began, usage.ru_utime + usage.ru_stime, megabytes, printed


def tournament(matches, workers):
    with tempfile.TemporaryDirectory() as folder:
        options = ("--level", LEVEL, "--seeds", matches // 2, "--workers", workers, "--db", Path(folder, "t.db"))
        measured = run("-m", "fieldcraft", "tournament", *TEAMS, *options, "--json")
    assert json.loads(measured[3])["played"] == matches
    return measured


def timings(parts, matches):
    runs = {"one worker": lambda: tournament(matches, 1)}
    if "overhead" in parts:
        runs = {"a bare loop of matches": lambda: run("-c", BARE, matches), **runs}
    if "cores" in parts:
        runs["two workers"] = lambda: tournament(matches, 2)
    rounds = [{name: measure() for name, measure in runs.items()} for _ in range(ROUNDS)]
    clock, processor = ({name: min(one[name][k] for one in rounds) for name in runs} for k in (0, 1))

    print(f"| {matches:,} matches | Seconds | Processor seconds | Matches a second |\n|---|---|---|---|")
    for name in runs:
        print(f"| {name} | {clock[name]:.2f} | {processor[name]:.2f} | {matches / clock[name]:.0f} |")
    print()
    if "overhead" in parts:
        added = [times["one worker"] / times["a bare loop of matches"] - 1 for times in (clock, processor)]
        print(f"The runner adds {added[0]:.1%} by the clock, and {added[1]:.1%} of processor time.")
    if "cores" in parts:
        assert rounds[0]["one worker"][3] == rounds[0]["two workers"][3]
        print(f"Two workers are {clock['one worker'] / clock['two workers']:.2f} times as fast as one.")
    print()


def memory():
    print("| Matches | Peak memory of the largest process, with two workers |\n|---|---|")
    for matches in (1000, 10_000):
        print(f"| {matches:,} | {tournament(matches, 2)[2]:.1f} MB |")


if __name__ == "__main__":
    chosen = sys.argv[1:] or ["overhead", "cores", "memory"]
    tournament(2, 1)
    if {"overhead", "cores"} & set(chosen):
        for count in TIMED_MATCHES:
            timings(chosen, count)
    if "memory" in chosen:
        memory()
