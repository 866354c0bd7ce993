"""Every benchmark beside its peer, one after another, as Markdown on stdout.

    python -m benchmarks                      all of them; leave the machine alone meanwhile
    python -m benchmarks match paths:detour   a whole benchmark, and one part of another
    python -m benchmarks --list

A benchmark is a module here whose docstring has a usage line, with its parts in brackets.
"""

import argparse
import ast
import os
import platform
import re
import runpy
import subprocess
import sys
import time
from importlib.metadata import version
from pathlib import Path

from benchmarks.peers.detour import MissingPeerError
from fieldcraft.core.system import core_count

FOLDER = Path(__file__).parent
SKIPPED = 3  # the exit status of a part that lacks its peer


def discover():
    """For each benchmark, what it measures and its parts. Nothing is imported, so that no peer is needed."""
    found = {}
    for path in sorted(FOLDER.glob("[!_]*.py")):
        about = ast.get_docstring(ast.parse(path.read_text(encoding="utf-8"))) or ""
        if usage := re.search(rf"python -m benchmarks\.{path.stem}\b(.*)", about):
            found[path.stem] = about.partition("\n")[0], re.findall(r"\[([\w-]+)\]", usage[1])
    return found


def choose(names, benchmarks):
    """Each job is a benchmark and, if it has parts, one of them."""
    jobs = [[name, *filter(None, [part])] for name, (_, parts) in benchmarks.items() for part in parts or [""]]
    chosen = []
    for name in names:
        matching = [job for job in jobs if name in (job[0], ":".join(job))]
        if not matching:
            raise SystemExit(f"There is no benchmark '{name}'. Choose from: {' '.join(map(':'.join, jobs))}")
        chosen += matching
    return chosen or jobs


def run_here(name, *parts):
    sys.argv[1:] = parts
    try:
        runpy.run_module(f"benchmarks.{name}", run_name="__main__", alter_sys=True)
    except MissingPeerError as error:
        print(f"Skipped: {error}")
        sys.exit(SKIPPED)
    except ModuleNotFoundError as error:
        if (error.name or "").partition(".")[0] in ("fieldcraft", "benchmarks"):
            raise
        print(f'Skipped: it needs {error.name}. In the repository, run: python -m pip install -e ".[dev,bench]"')
        sys.exit(SKIPPED)


def run_apart(job):
    """In a process of its own, so that no benchmark leaves another its memory or its warm tables."""
    print(f"\n## {': '.join(job)}\n", flush=True)
    began = time.monotonic()
    code = "import sys; from benchmarks.__main__ import run_here; run_here(*sys.argv[1:])"
    status = subprocess.run([sys.executable, "-X", "utf8", "-c", code, *job], cwd=FOLDER.parent, check=False).returncode
    print(f"{':'.join(job)} took {time.monotonic() - began:.0f} s.", file=sys.stderr)
    return status


def main(arguments=None):
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__.partition("\n")[0])
    parser.add_argument("names", nargs="*", metavar="NAME[:PART]", help="by default, all")
    parser.add_argument("--list", action="store_true", help="show the benchmarks and their parts")
    options, benchmarks = parser.parse_args(arguments), discover()
    if options.list:
        for name, (about, parts) in benchmarks.items():
            print(f"{name}{''.join(f' [{part}]' for part in parts)}\n    {about}")
        return 0

    jobs = choose(options.names, benchmarks)
    subprocess.run([sys.executable, "-m", "fieldcraft", "warm-up"], stdout=sys.stderr.fileno(), check=True)
    maps = "the public maps" if os.environ.get("FIELDCRAFT_TEST_DATA") else "generated levels in place of public maps"
    print(f"# Benchmarks\n\n{platform.platform()}, {core_count()} cores, Python {platform.python_version()}, ", end="")
    print(f"Numba {version('numba')}; {maps}.")
    statuses = {":".join(job): run_apart(job) for job in jobs}
    skipped = [name for name, status in statuses.items() if status == SKIPPED]
    failed = [name for name, status in statuses.items() if status not in (0, SKIPPED)]
    for verdict, names in (("Skipped for want of a peer", skipped), ("Failed", failed)):
        if names:
            print(f"\n{verdict}: {', '.join(names)}.")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
