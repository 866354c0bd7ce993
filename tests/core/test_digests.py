import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest

import fieldcraft as fc


@pytest.fixture
def package(tmp_path):
    """A copy of `core`, beside a module that imports a helper and one that it does not import."""
    shutil.copytree(Path(fc.__file__).with_name("core"), tmp_path / "fieldcraft" / "core")
    for name, text in {"__init__": "", "main": "from fieldcraft.helper import x", "helper": "", "other": ""}.items():
        (tmp_path / "fieldcraft" / f"{name}.py").write_text(text)
    return tmp_path / "fieldcraft"


def digest(package, meanwhile=""):
    program = f"from fieldcraft.core.digests import *\n{meanwhile}\nprint(source_digest('fieldcraft.main'))"
    return subprocess.check_output([sys.executable, "-c", program], cwd=package.parent)


def test_a_digest_covers_what_is_imported_and_nothing_else(package):
    before = digest(package)
    (package / "other.py").write_text("x = 2")
    assert digest(package) == before
    (package / "helper.py").write_text("x = 2")
    assert digest(package) != before


def test_a_file_that_changed_under_the_running_program_matches_nothing(package):
    before = digest(package)
    assert digest(package, "time.sleep(0.05); Path('fieldcraft/helper.py').touch()") != before == digest(package)


def test_a_clock_that_is_wrong_changes_nothing(package):
    before = digest(package)
    os.utime(package / "helper.py", (time.time() + 1000,) * 2)
    assert digest(package) == before
