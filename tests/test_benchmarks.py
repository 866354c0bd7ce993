"""The command that runs the benchmarks. It is given stand-ins, as the real ones take many minutes."""

import shutil
import subprocess
import sys
from pathlib import Path

BENCHMARKS = Path(__file__).parents[1] / "benchmarks"
STAND_IN = '''"""A stand-in.

    python -m benchmarks.toy [fine] [lonely] [unbuilt] [broken]
"""
import sys
from benchmarks.peers.detour import program

if sys.argv[1:] == ["fine"]:
    print("| measured |")
if sys.argv[1:] == ["lonely"]:
    import some_absent_peer
if sys.argv[1:] == ["unbuilt"]:
    program("absent.cpp").__enter__()
assert sys.argv[1:] != ["broken"]
'''


def run(folder, *arguments):
    return subprocess.run([sys.executable, "-m", "benchmarks", *arguments], cwd=folder, capture_output=True, text=True)


def test_every_benchmark_is_found():
    listed = {line.split()[0] for line in run(BENCHMARKS.parent, "--list").stdout.splitlines() if line[0] != " "}
    runnable = {path.stem for path in BENCHMARKS.glob("[!_]*.py") if "__main__" in path.read_text(encoding="utf-8")}
    assert listed == runnable >= {"match", "paths", "crowd"}


def test_a_missing_peer_is_named_and_the_rest_go_on(tmp_path):
    shutil.copytree(BENCHMARKS, tmp_path / "benchmarks")
    (tmp_path / "benchmarks" / "toy.py").write_text(STAND_IN)
    done = run(tmp_path, "toy")
    assert done.returncode == 1
    assert "## toy: fine\n\n| measured |" in done.stdout
    assert "it needs some_absent_peer" in done.stdout
    assert "Skipped for want of a peer: toy:lonely, toy:unbuilt." in done.stdout
    assert "Failed: toy:broken." in done.stdout
    assert "toy:fine" in run(tmp_path, "toy:fin").stderr
