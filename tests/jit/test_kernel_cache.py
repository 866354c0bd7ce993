"""The kernels' cache, as separate runs of a program meet it."""

import os
import shutil
import subprocess
import sys

import pytest

PROGRAM = """
import sys
from fieldcraft.jit.decorators import entry

@entry
def double(x):
    return 2 * x

answers = [double(eval(argument)) for argument in sys.argv[1:]]
print(*answers, "compiled", sum(double.stats.cache_misses.values()))
"""


@pytest.fixture
def start(tmp_path):
    (tmp_path / "doubling.py").write_text(PROGRAM)

    def start(*arguments, program="doubling.py", **environment):
        environment = {**os.environ, "FIELDCRAFT_CACHE": str(tmp_path / "cache"), **environment}
        command = [sys.executable, tmp_path / program, *arguments]
        return subprocess.Popen(command, env=environment, text=True, stdout=subprocess.PIPE, stderr=subprocess.PIPE)

    return start


def said(process):
    out, errors = process.communicate(timeout=120)
    assert process.returncode == 0, errors
    return (out + errors).strip()


def test_two_first_runs_at_once_both_leave_sound_code(start, tmp_path):
    first, second = start("21", "0.25"), start("0.25", "21")
    assert said(first).startswith("42 0.5 compiled")
    assert said(second).startswith("0.5 42 compiled")
    assert len([path for path in (tmp_path / "cache").rglob("*") if path.is_file()]) == 2
    assert said(start("21", "0.25")) == "42 0.5 compiled 0"


def test_damaged_code_is_compiled_again_and_never_run(start, tmp_path):
    arguments, answers = ("21", "0.25", "1j", "True"), "42 0.5 2j 2"
    assert said(start(*arguments)) == f"{answers} compiled 4"
    cut, flipped, emptied, swapped = (tmp_path / "cache").rglob("*.bin")
    swapped.write_bytes(cut.read_bytes())
    cut.write_bytes(cut.read_bytes()[:400])
    data = bytearray(flipped.read_bytes())
    data[len(data) // 8] ^= 1
    flipped.write_bytes(data)
    emptied.write_bytes(b"")
    assert said(start(*arguments)) == f"{answers} compiled 4"
    assert said(start(*arguments)) == f"{answers} compiled 0"


def test_a_cache_that_cannot_be_written_is_mentioned_once_and_nothing_is_put_elsewhere(start, tmp_path):
    (tmp_path / "cache").write_text("a file, so that not even root can make a folder here")
    output = said(start("21", "0.25"))
    assert output.startswith("42 0.5 compiled 2")
    assert output.count("Set FIELDCRAFT_CACHE") == 1
    assert sorted(path.name for path in tmp_path.iterdir()) == ["cache", "doubling.py"]


def test_portable_code_serves_any_processor_from_any_folder_until_the_source_changes(start, tmp_path):
    assert said(start("21", NUMBA_CPU_NAME="generic")) == "42 compiled 1"
    moved = str(shutil.move(tmp_path / "cache", tmp_path / "moved"))
    (tmp_path / "elsewhere").mkdir()
    copy = tmp_path / "elsewhere" / "doubling.py"
    copy.write_text(PROGRAM)
    assert said(start("21", program=copy, FIELDCRAFT_CACHE=moved)) == "42 compiled 0"
    copy.write_text(PROGRAM.replace("2 * x", "3 * x"))
    assert said(start("21", program=copy, FIELDCRAFT_CACHE=moved)) == "63 compiled 1"
