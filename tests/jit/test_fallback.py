"""The fence round Numba's internals, and the fallback that does without them."""

import ast
import os
import subprocess
import sys
from pathlib import Path

import pytest

import fieldcraft as fc

DOCUMENTED = {"numba", "numba.extending.intrinsic", "numba.extending.overload", "numba.core.event"}
PROGRAM = """
import sys, numba
numba.__version__ = sys.argv[1]
from fieldcraft.jit.decorators import entry
from fieldcraft.primitives.geometry import distance

@entry
def measure(x):
    return distance((0.0, 0.0), (x, 4.0))

print(measure(3.0), sum(measure.stats.cache_misses.values()), "fieldcraft.jit.compiler" in sys.modules)
"""


def compiler_imports(path):
    names = set()
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import | ast.ImportFrom):
            parent = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            names |= {parent + alias.name for alias in node.names}
        elif isinstance(node, ast.Attribute) and ast.unparse(node) == "numba.core":
            names.add("numba.core")
    return {name for name in names if name.startswith(("numba", "llvmlite", "fieldcraft.jit.compiler"))}


def test_only_jit_imports_numba_and_only_its_compiler_the_internals():
    root = Path(fc.__file__).parent
    found = {path: compiler_imports(path) for path in root.rglob("*.py")}
    assert "llvmlite.ir" in found[root / "jit" / "compiler" / "intrinsics.py"]
    for path, names in found.items():
        if path.parent != root / "jit" / "compiler":
            assert names <= (DOCUMENTED if path.parent == root / "jit" else set()), path


def test_the_fallback_passes_the_tests_of_the_compiler(tmp_path):
    files = [Path(__file__).with_name(name) for name in ("test_decorators.py", "test_addresses.py")]
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", *files]
    environment = os.environ | {"FIELDCRAFT_PLAIN_NUMBA": "1", "FIELDCRAFT_CACHE": str(tmp_path)}
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout


@pytest.fixture
def run(tmp_path):
    (tmp_path / "program.py").write_text(PROGRAM)

    def run(version, switch=""):
        environment = os.environ | {"FIELDCRAFT_PLAIN_NUMBA": switch, "FIELDCRAFT_CACHE": str(tmp_path / "cache")}
        command = [sys.executable, tmp_path / "program.py", version]
        return subprocess.check_output(command, env=environment, text=True, stderr=subprocess.STDOUT).strip()

    return run


@pytest.mark.parametrize(("version", "switch"), [("0.68.1", "1"), ("1.2.0", "")])
def test_the_switch_or_an_unknown_numba_leaves_the_compiler_alone_and_code_is_still_cached(run, version, switch):
    assert run(version, switch) == "5.0 1 False"
    assert run(version, switch) == "5.0 0 False"


def test_a_cache_that_cannot_be_written_is_mentioned_and_nothing_is_put_elsewhere(run, tmp_path):
    (tmp_path / "cache").write_text("a file, so that not even root can make a folder here")
    output = run("1.2.0")
    assert (output.count("Set FIELDCRAFT_CACHE"), output.endswith("5.0 1 False")) == (1, True)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["cache", "program.py"]
