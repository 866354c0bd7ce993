"""The project as a user gets it: installed into a clean environment outside the checkout, and frozen into a game.

These run with `-m install`. FIELDCRAFT_TEST_PYTHON names another interpreter to try. The kernels come from the cache.
"""

import json
import os
import shlex
import shutil
import stat
import subprocess
import sys
import tomllib
import zipfile
from importlib.metadata import version
from pathlib import Path

import pytest

import fieldcraft as fc
from fieldcraft.jit.kernel_cache import kernel_directory

pytestmark = pytest.mark.install

ROOT = Path(__file__).parents[1]

# Between them they use every dependency.
AT_THE_LOWER_BOUNDS = (
    *("core/test_files.py", "levels/formats", "cli/test_play.py", "cli/test_systems.py", "env/test_versions.py"),
    "test_hashes.py::test_other_settings",
    "lab/tuning/test_tuning.py::test_tuning_wakes_a_sleeper_and_shows_it_on_matches_it_never_met[ctf-score]",
    "lab/experiments/test_talbot.py::test_pathing_writes_its_rows_and_its_plot",
    "lab/running/test_runner.py::test_dask_gives_the_same_results_with_no_shared_files_and_a_worker_lost",
)

SNAP = """
import numba
numba.__version__ = "{}"
import fieldcraft as fc
assert fc.Navigator(fc.Level([(0, 0), (9, 0), (0, 9)])).snap((1, 1)) == (1, 1)
"""

# Runs in the frozen game before its own code: it plays 100 frames, and says what had to be compiled.
SPECTATOR = """
import atexit, itertools, json, numba.core.event, pygame, sys

compiles, frames, get = numba.core.event.RecordingListener(), itertools.count(), pygame.event.get
numba.core.event.register("numba:compile", compiles)

def meddle(frame):
    "Shut a gate, and throw a stone."
    if frame == 40:
        sys._getframe(2).f_locals["nav"].set_door("west gate", False)
    return [pygame.event.Event(pygame.MOUSEBUTTONDOWN, button=1, pos=(300, 300))] * (frame == 40)

def events():
    if (frame := next(frames)) < 100:
        return get() + [pygame.event.Event(pygame.KEYDOWN, key=pygame.K_TAB)] * (frame == 20) + meddle(frame)
    pygame.image.save(pygame.display.get_surface(), "frame.png")
    return [pygame.event.Event(pygame.QUIT)]

pygame.event.get = events
atexit.register(lambda: print(json.dumps({"frames": next(frames), "compiles": len(compiles.buffer)})))
"""


def run(*command, cwd, status=0, **environment):
    clean = {key: value for key, value in os.environ.items() if key not in ("PYTHONPATH", "DISPLAY", "BROWSER")}
    done = subprocess.run(command, cwd=cwd, env=clean | environment, capture_output=True, text=True, timeout=900)
    assert done.returncode == status, done.stdout + done.stderr
    return done


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    """With a space and an accent in its name, as users' folders have."""
    (folder := tmp_path_factory.mktemp("home") / "my café").mkdir()
    return folder


@pytest.fixture(scope="module")
def python(home):
    run(os.environ.get("FIELDCRAFT_TEST_PYTHON", sys.executable), "-m", "venv", "venv", cwd=home)
    return home / "venv" / ("Scripts" if os.name == "nt" else "bin") / "python"


@pytest.fixture(scope="module")
def wheel(python, home):
    run(python, "-m", "pip", "wheel", "--no-deps", "--wheel-dir", "dist", ROOT, cwd=home)
    (built,) = home.glob("dist/*.whl")
    return built


@pytest.fixture(scope="module")
def compiled_wheel(home):
    if os.environ.get("FIELDCRAFT_TEST_PYTHON"):
        pytest.skip("its kernels serve only the Python that built them")
    return Path(run(sys.executable, ROOT / "scripts" / "build_wheel.py", home / "compiled", cwd=home).stdout.strip())


def install(python, source):
    """Returns the package's folder."""
    run(python, "-m", "pip", "uninstall", "--yes", "fieldcraft", cwd=python.parent)
    run(python, "-m", "pip", "install", source, cwd=python.parent)
    return Path(run(python, "-c", "print(__import__('fieldcraft').__path__[0])", cwd=python.parent).stdout.strip())


def set_writable(folder, writable):
    for path in (folder, *folder.rglob("*")):
        mode = path.stat().st_mode
        path.chmod(mode | stat.S_IWUSR if writable else mode & ~0o222)


def listing(folder):
    """Root may write to read-only folders, so the tests also look."""
    return {path: path.stat().st_mtime_ns for path in (folder, *folder.rglob("*"))}


def test_the_wheel_holds_every_file_of_the_package_and_no_other(wheel):
    source = ROOT / "src"
    files = {path.relative_to(source).as_posix() for path in source.rglob("*") if path.is_file()}
    with zipfile.ZipFile(wheel) as archive:
        packed = {name for name in archive.namelist() if ".dist-info/" not in name}
    assert packed == {name for name in files if "__pycache__" not in name}


def test_the_compiled_wheel_adds_only_kernels_and_says_what_they_need(wheel, compiled_wheel):
    with zipfile.ZipFile(wheel) as plain, zipfile.ZipFile(compiled_wheel) as compiled:
        added = set(compiled.namelist()) - set(plain.namelist())
        metadata = compiled.read(f"fieldcraft-{fc.__version__}.dist-info/METADATA").decode()
    assert {name.rpartition("/")[0] for name in added} == {f"fieldcraft/kernels/{kernel_directory().name}"}
    assert f"Requires-Dist: numba=={version('numba')}\n" in metadata
    assert wheel.name.endswith("-py3-none-any.whl")
    assert f"-cp{sys.version_info.major}{sys.version_info.minor}-" in compiled_wheel.name
    assert not compiled_wheel.name.endswith("-any.whl")


@pytest.mark.parametrize("source", ["git", "wheel"])
def test_a_match_plays_and_its_replay_opens(python, source, visit, tmp_path, request):
    """From the compiled wheel, with an empty cache and without compiling anything."""
    wheel = request.getfixturevalue("compiled_wheel") if source == "wheel" else None
    package = install(python, wheel or f"git+{ROOT.as_uri()}")
    cache = {"FIELDCRAFT_CACHE": str(tmp_path / "empty")} if wheel else {}
    assert python.parents[1] in package.parents
    set_writable(package, False)
    before = listing(package)

    def command(*arguments):
        return json.loads(run(python.with_name("fieldcraft"), *arguments, "--json", cwd=tmp_path, **cache).stdout)

    try:
        result = command("play", "--red", "veteran", "--seed", "7", "--replay", "match.replay")
        command("view", "match.replay", "--out", "match.html")
        command("team", "new", "mine.py")
        assert command("tournament", "mine.py", "rookie", "--level", "quarry", "--seeds", "1")["matches"] == 2
        command("play", "quarry", "--red", "commando", "--set", "mode=hill", "--set", "combat=tactical")
        command("play", "foundry", "--red", "commando", "--set", "mode=deathmatch", "--replay", "storeys.html")
        assert listing(package) == before
        assert not (tmp_path / "empty" / "kernels").exists()
    finally:
        set_writable(package, True)
    if source == "wheel":  # git has only what is committed
        assert result["hash"] == fc.Match("keep", "veteran", seed=7).run().hash
    page = visit(tmp_path / "match.html")
    page.keyboard.press("End")
    assert page.inner_text("#tick").split()[1] == str(result["ticks"])


def test_with_another_numba_the_compiled_wheel_says_why_it_compiles(python, compiled_wheel, tmp_path):
    install(python, compiled_wheel)
    cache = {"FIELDCRAFT_CACHE": str(tmp_path)}
    assert not run(python, "-c", SNAP.format(version("numba")), cwd=tmp_path, **cache).stderr
    assert "do not serve" in run(python, "-c", SNAP.format("0.68.99"), cwd=tmp_path, **cache).stderr


def test_it_works_with_the_lowest_version_of_everything_that_it_needs(wheel, tmp_path):
    if sys.version_info[:2] != (3, 11):
        pytest.skip("the oldest versions have no wheels for a later Python than 3.11")
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    extras = {name: needs for name, needs in project["optional-dependencies"].items() if name not in ("dev", "bench")}
    pins = [need.replace(">=", "==") for needs in (project["dependencies"], *extras.values()) for need in needs]
    run(sys.executable, "-m", "venv", "venv", cwd=tmp_path)
    python = tmp_path / "venv" / ("Scripts" if os.name == "nt" else "bin") / "python"
    wanted = f"{wheel}[{','.join(extras)}]", *pins, "pytest", "hypothesis"
    run(python, "-m", "pip", "install", "--no-compile", "--only-binary", ":all:", *wanted, cwd=tmp_path)
    options = "-q", "-p", "no:cacheprovider", "--basetemp", tmp_path / "temp"
    run(python, "-m", "pytest", *options, *(f"tests/{name}" for name in AT_THE_LOWER_BOUNDS), cwd=ROOT)


def test_the_remedy_for_a_missing_extra_works(python, wheel, tmp_path):
    install(python, wheel)
    use = [python, "-c", "from fieldcraft.env import parallel_env; parallel_env().reset(seed=0)"]
    remedy = run(*use, cwd=tmp_path, status=1).stderr.rpartition("Run: ")[2]
    run(*shlex.split(remedy, posix=os.name != "nt"), cwd=tmp_path)
    run(*use, cwd=tmp_path)


def test_the_example_runs_frozen_with_the_kernels_that_it_carries(python, wheel, tmp_path):
    install(python, wheel)
    run(python, "-m", "pip", "install", "pyinstaller", "pygame-ce", cwd=tmp_path)
    shutil.copy(ROOT / "examples" / "hunt.py", tmp_path)
    (tmp_path / "spectator.py").write_text(SPECTATOR)
    run(python, "-m", "PyInstaller", "hunt.py", "--runtime-hook", "spectator.py", cwd=tmp_path)
    game = shutil.move(tmp_path / "dist" / "hunt", tmp_path / "on another machine") / "hunt"

    headless = {"SDL_VIDEODRIVER": "dummy", "SDL_AUDIODRIVER": "dummy", "FIELDCRAFT_CACHE": str(tmp_path / "empty")}
    said = run(game, cwd=tmp_path, **headless).stdout.splitlines()[-1]
    assert json.loads(said) == {"frames": 101, "compiles": 0}
    assert not (tmp_path / "empty" / "kernels").exists()
